package stream

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"exitcheck/text"
)

// A JSON walks the outer objects and arrays of a report, and decodes the values within them one by one.
// Null reads as an empty object or array.
type JSON struct {
	name    string
	decoder *jsontext.Decoder
	meter   *meter
}

// JSON reads the text as one JSON value, by calling read.
func (t *Text) JSON(read func(*JSON) error) error {
	j := &JSON{t.name, jsontext.NewDecoder(t.reader, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), t.meter}
	err := read(j)
	if err == nil {
		if _, err = j.decoder.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = fmt.Errorf("a second %s follows the first: write each to a file of its own", t.name)
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = fmt.Errorf("the %s is cut off: check that the test command finished", t.name)
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("the %s is not valid JSON: %w", t.name, syntax.Err)
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		err = j.wrongType(wrong.JSONPointer)
	}
	return fmt.Errorf("byte %d: %w", j.decoder.InputOffset(), err)
}

func (j *JSON) wrongType(at jsontext.Pointer) error {
	return fmt.Errorf("the %s has a value of the wrong type at %q", j.name, text.Cut(string(at), 200))
}

// Object calls member for each name. It must read the value.
func (j *JSON) Object(member func(name string) error) error {
	return j.each('{', '}', func() error {
		name, err := j.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(name.String())
	})
}

// Array calls element for each element. It must read the element.
func (j *JSON) Array(element func() error) error { return j.each('[', ']', element) }

func (j *JSON) each(opening, closing jsontext.Kind, read func() error) error {
	first, err := j.decoder.ReadToken()
	if err != nil || first.Kind() == 'n' {
		return err
	} else if first.Kind() != opening {
		return j.wrongType(j.decoder.StackPointer())
	}
	for j.decoder.PeekKind() != closing {
		j.meter.nextPiece()
		if err := read(); err != nil {
			return err
		}
	}
	_, err = j.decoder.ReadToken()
	return err
}

// Decode reads the next value into a pointer.
func (j *JSON) Decode(into any) error { return json.UnmarshalDecode(j.decoder, into) }

// Skip reads past the next value. Each member of an object is a piece of its own.
func (j *JSON) Skip() error {
	if j.decoder.PeekKind() == '{' {
		return j.Object(func(string) error { return j.decoder.SkipValue() })
	}
	return j.decoder.SkipValue()
}
