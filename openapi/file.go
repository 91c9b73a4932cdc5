package openapi

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file is JSON text with an index of its keys and values, which takes a
// fraction of the memory of a tree. YAML is first written as JSON, line for line.
type file struct {
	path     string
	text     string
	tokens   []token
	newlines []int32 // filled when a line is first asked for
}

// A token is a key or value: its place in the text, and the index of the first
// token that is not inside it.
type token struct{ start, end, next uint32 }

func (f *file) root() node { return node{f, 0} }

func (f *file) lineAt(offset int) int {
	if f.newlines == nil {
		f.newlines = append(make([]int32, 0, 1+strings.Count(f.text, "\n")), -1)
		end := 0
		for line := range strings.Lines(f.text) {
			if end += len(line); strings.HasSuffix(line, "\n") {
				f.newlines = append(f.newlines, int32(end-1))
			}
		}
	}
	line, _ := slices.BinarySearch(f.newlines, int32(offset))
	return line
}

// decode takes over the data. Text that needs no decoding is not copied, and
// the two copies saved are a third of the memory that a large comparison takes.
func decode(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), unsafe.String(unsafe.SliceData(data), len(data))) // these decoders replace, and never fail
	return text
}

func parse(ctx context.Context, name, text string) (*file, error) {
	extension := strings.ToLower(path.Ext(name))
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		// YAML in flow style begins like JSON.
		if f, err := parseJSON(ctx, name, text); err == nil || extension != ".yaml" && extension != ".yml" {
			return f, err
		}
	}
	converted, err := yamlToJSON(ctx, name, text)
	switch {
	case err == nil:
		return parseJSON(ctx, name, converted)
	case extension == ".json":
		return parseJSON(ctx, name, text) // for the error in the terms of JSON
	}
	return nil, err
}

func parseJSON(ctx context.Context, name, text string) (*file, error) {
	const usualBytesPerToken = 24
	f := &file{path: name, text: text, tokens: make([]token, 0, len(text)/usualBytesPerToken)}
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var open []int
	for len(f.tokens) == 0 || len(open) > 0 {
		start := int(decoder.InputOffset())
		read, err := decoder.ReadToken()
		if err != nil {
			return nil, f.syntaxError(err)
		}
		end := uint32(decoder.InputOffset())
		kind := read.Kind()
		if kind == '}' || kind == ']' {
			closed := &f.tokens[open[len(open)-1]]
			closed.end, closed.next = end, uint32(len(f.tokens))
			open = open[:len(open)-1]
			continue
		}
		for text[start] <= ' ' || text[start] == ',' || text[start] == ':' {
			start++
		}
		if kind == '{' || kind == '[' {
			open = append(open, len(f.tokens))
		}
		f.tokens = append(f.tokens, token{uint32(start), end, uint32(len(f.tokens) + 1)})
		switch {
		case len(open) > maxDepth:
			return nil, tooDeep(name, f.lineAt(start))
		case len(f.tokens) > maxValues:
			return nil, tooManyValues(name)
		case ctx.Err() != nil:
			return nil, ctx.Err()
		}
	}
	if rest := strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); rest != "" {
		return nil, fmt.Errorf("%s:%d: text follows the end of the JSON; remove it", name, f.lineAt(len(text)-len(rest)))
	}
	return f, nil
}

func (f *file) syntaxError(err error) error {
	offset := len(f.text)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w", f.path, f.lineAt(offset), err)
}

func tooDeep(name string, line int) error {
	return fmt.Errorf("%s:%d: values nest deeper than the limit of %d levels; move inner schemas behind a $ref", name, line, maxDepth)
}

func tooManyValues(name string) error {
	return fmt.Errorf("%s: the description holds more than the limit of %d keys and values; split it", name, maxValues)
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: the description is larger than the limit of %d MiB; split it", name, maxBytes>>20)
}
