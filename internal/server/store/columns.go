package store

import (
	"bytes"
	"compress/gzip"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/klauspost/compress/zstd"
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
	return fastjson.Unmarshal([]byte(text), c.value, asWritten)
}

// asWritten reads what encoding/json wrote, but in one pass where that takes two.
var asWritten = fastjson.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// text makes outside text fit for PostgreSQL, which takes neither NUL nor bytes that are not UTF-8.
func text(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// maxKeyBytes is well under what PostgreSQL can index, and well over any name that GitHub allows.
const maxKeyBytes = 1000

// indexable makes outside text fit for an index.
func indexable(s string) string { return text(s[:min(len(s), maxKeyBytes)]) }

// idlePackers keeps a few for reuse. Each takes milliseconds to make, and a sync.Pool would drop them at every collection.
var idlePackers = make(chan *zstd.Encoder, 4)

var errTooLarge = errors.New("it is too large to store")

// A boundedBuffer refuses to grow past a limit.
type boundedBuffer struct {
	data  []byte
	limit int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(p) > b.limit-len(b.data) {
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func copyOf(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}

// compress packs what is written, and gives errTooLarge once that takes more than limit bytes.
func compress(write func(io.Writer) error, limit int) ([]byte, error) {
	var packer *zstd.Encoder
	select {
	case packer = <-idlePackers:
	default:
		packer, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // the options are valid
	}
	defer func() {
		packer.Reset(nil)
		select {
		case idlePackers <- packer:
		default:
		}
	}()
	packed := boundedBuffer{limit: limit}
	packer.Reset(&packed)
	if err := write(packer); err != nil {
		return nil, err
	}
	err := packer.Close()
	return packed.data, err
}

// unpack also reads gzip, which release 348f38d stored.
func unpack(packed []byte, err error) (io.Reader, error) {
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(packed, []byte("\x1f\x8b")):
		return gzip.NewReader(bytes.NewReader(packed))
	}
	return zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1)) // with no goroutine, it needs no closing
}

func decompress(packed []byte, err error) ([]byte, error) {
	content, err := unpack(packed, err)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}
