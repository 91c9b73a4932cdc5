package store

import (
	"bytes"
	"compress/gzip"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// asJSON is a column that holds a value as JSON.
type asJSON[T any] struct{ value *T }

func inJSON[T any](value *T) asJSON[T] { return asJSON[T]{value} }

func (c asJSON[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(c.value)
	return string(data), err
}

func (c asJSON[T]) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", src)
	}
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), c.value)
}

// text makes outside text fit for PostgreSQL, which takes neither NUL nor bytes that are not UTF-8.
func text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// maxKeyBytes is well under what PostgreSQL can index, and well over any name that GitHub allows.
const maxKeyBytes = 1000

// indexable makes outside text fit for an index.
func indexable(s string) string { return text(s[:min(len(s), maxKeyBytes)]) }

func compress(content io.Reader) ([]byte, error) {
	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // fails only for an unknown level
	if _, err := io.Copy(zipper, content); err != nil {
		return nil, err
	}
	err := zipper.Close()
	return packed.Bytes(), err
}

func decompress(packed []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	content, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}
