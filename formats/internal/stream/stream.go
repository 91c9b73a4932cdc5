// Package stream reads a report as text, piece by piece and within limits. It is the
// plumbing that the readers of tests, coverage and mutants share.
package stream

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of one report.
const (
	maxBytes      = 1 << 30  // of text
	maxPiece      = 64 << 20 // bytes in a line, a JSON value, an XML tag or the text between two tags
	maxDepth      = 200      // XML elements within each other
	maxAttributes = 1000     // of one XML element
)

// chunk is how many bytes are read at a time.
const chunk = 64 << 10

var errLongPiece = fmt.Errorf("a line, tag or text is longer than the limit of %d MiB: make the test print less", maxPiece>>20)

// A Text is a report, decoded to UTF-8.
type Text struct {
	// First is the first byte that is not white space, or 0 if none comes soon.
	First byte

	name   string
	reader *bufio.Reader
	meter  *meter
	ahead  *readAhead
	line   []byte
}

// Open starts to read a report, which must be closed unless there is an error. Its name, such as "test report", is for errors.
func Open(r io.Reader, name string) (*Text, error) {
	raw := bufio.NewReaderSize(r, chunk)
	declared, err := declaredEncoding(raw)
	if err != nil {
		return nil, err
	}
	t := &Text{name: name, ahead: newReadAhead(transform.NewReader(raw, transform.Chain(unicode.BOMOverride(declared.NewDecoder()), validUTF8{})))}
	t.meter = &meter{name: name, source: t.ahead}
	t.reader = bufio.NewReaderSize(t.meter, chunk)

	// White space is not consumed, to keep line numbers right.
	start, err := t.reader.Peek(t.reader.Size())
	if len(start) >= 4 && (start[0] == 0 && start[2] == 0 || start[1] == 0 && start[3] == 0) && max(start[0], start[1]) > 0 {
		start, err = nil, fmt.Errorf("the %s seems to be UTF-16 without a byte order mark: save it as UTF-8", name)
	}
	for _, b := range start {
		if b > ' ' {
			t.First = b
			return t, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the %s is empty: check that the test command ran and wrote it", name)
	}
	if err != nil {
		t.Close()
	}
	return t, err
}

// validUTF8 replaces the bytes that are not UTF-8. The library goes byte by byte, so it is asked only where there are any.
type validUTF8 struct{ transform.NopResetter }

func (validUTF8) Transform(to, from []byte, atEOF bool) (written, read int, err error) {
	if len(from) <= len(to) && utf8.Valid(from) {
		return copy(to, from), len(from), nil
	}
	return unicode.UTF8.NewDecoder().Transform(to, from, atEOF)
}

// Close returns once the report's source is no longer read.
func (t *Text) Close() { t.ahead.close() }

// Start returns up to 64 KiB without reading past them. They are valid until the next read.
func (t *Text) Start() []byte {
	start, _ := t.reader.Peek(t.reader.Buffered()) // cannot fail for bytes that are buffered
	return start
}

// Line returns the next line with its ending, which is valid until the next call.
// The last one, which may be empty, comes with [io.EOF].
func (t *Text) Line() ([]byte, error) {
	t.meter.nextPiece()
	for t.line = t.line[:0]; ; {
		part, err := t.reader.ReadSlice('\n')
		if t.line = append(t.line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return t.line, err
		}
	}
}

// A meter holds a stream to maxBytes, and each piece of it to maxPiece.
type meter struct {
	name         string
	source       io.Reader
	total, piece int
	err          error // kept, since a bufio.Reader gives an error only once
}

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.err != nil:
		return 0, m.err
	case m.total > maxBytes:
		return 0, fmt.Errorf("the %s is larger than the limit of %d GiB: split it", m.name, maxBytes>>30)
	case m.piece > maxPiece:
		return 0, errLongPiece
	}
	n, err := m.source.Read(p)
	m.total, m.piece, m.err = m.total+n, m.piece+n, err
	return n, err
}

func (m *meter) nextPiece() { m.piece = 0 }
