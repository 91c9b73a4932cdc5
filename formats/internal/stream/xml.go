package stream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An XML walks the elements of a report, and requires it to be well-formed. It never fetches a document type.
// It does not use encoding/xml, which is several times slower and refuses characters that tests print.
type XML struct {
	// Check, if set, is called at the end of each element.
	Check func() error

	name   string
	source *Text
	window []byte // what was last read from the source
	rest   []byte // the end of that, which is yet to be walked
	lines  int    // before the window
	text   []byte

	open  []*Element // by depth; the first stands for the document
	depth int
	held  int // bytes in the tags of the open elements
}

// XML reads the text as XML. The name, such as "JUnit report", is for errors.
func (t *Text) XML(name string) *XML {
	return &XML{name: name, source: t, open: []*Element{{}}}
}

// Roots reads the whole text. It hands each outermost element to onRoot, which must
// read it to its end. An error has its line.
func (x *XML) Roots(onRoot func(*Element) error) error {
	rooted := false
	err := x.Children(nil, func(root *Element) error {
		rooted = true
		return onRoot(root)
	})
	switch how, isMalformed := errors.AsType[malformed](err); {
	case isMalformed:
		err = fmt.Errorf("the %s is not well-formed XML: %w", x.name, how)
	case !errors.Is(err, io.EOF):
	case x.depth > 0 || bytes.HasPrefix(x.rest, []byte("<")):
		x.rest, err = nil, fmt.Errorf("the %s is cut off: check that the test command finished", x.name)
	case !rooted:
		x.rest, err = nil, fmt.Errorf("the %s is cut off before its first element: check that the test command finished", x.name)
	default:
		return nil
	}
	return fmt.Errorf("line %d: %w", x.linesWalked()+1, err)
}

func (x *XML) linesWalked() int {
	return x.lines + bytes.Count(x.window[:len(x.window)-len(x.rest)], []byte("\n"))
}

// Children reads to the end of the open element. It hands text to onText, which may
// be nil, and each child to onChild, which must read the child to its end.
func (x *XML) Children(onText func(string), onChild func(*Element) error) (err error) {
	for ended := x.open[x.depth].empty; !ended; {
		if onText == nil {
			x.rest = x.rest[skipSpace(x.rest, 0):]
		}
		length := 0
		switch rest := x.rest; {
		case len(rest) > 0 && rest[0] != '<':
			length, err = x.readText(rest, onText)
		case len(rest) < 2:
			err = errShort
		case rest[1] == '/':
			length, err = x.open[x.depth].readEnd(rest)
			ended = err == nil
		case rest[1] != '!' && rest[1] != '?':
			err = x.readChild(onChild)
		case bytes.HasPrefix(rest, []byte("<![CDATA[")):
			if length, err = lengthOf(rest, "<![CDATA[", "]]>"); err == nil && onText != nil {
				x.text, err = appendText(x.text[:0], rest[len("<![CDATA["):length-len("]]>")], true)
				onText(string(x.text))
			}
		default:
			length, err = lengthOfAside(rest)
		}
		if err == nil {
			x.rest = x.rest[length:]
		} else if !errors.Is(err, errShort) {
			return err
		} else if err = x.readOn(); err != nil {
			return err
		}
	}
	if x.Check != nil {
		return x.Check()
	}
	return nil
}

func (x *XML) readText(data []byte, onText func(string)) (length int, err error) {
	if length = bytes.IndexByte(data, '<'); length < 0 {
		return 0, errShort
	} else if bytes.Contains(data[:length], []byte("]]>")) { // what a test printed may have ended a CDATA section early
		return 0, malformed("a text has a ]]> that ends no CDATA section")
	}
	if x.text, err = appendText(x.text[:0], data[:length], false); err == nil && onText != nil {
		onText(string(x.text))
	}
	return length, err
}

func (x *XML) readChild(onChild func(*Element) error) error {
	if x.depth+1 == len(x.open) {
		x.open = append(x.open, &Element{})
	}
	child := x.open[x.depth+1]
	length, err := child.read(x.rest)
	switch {
	case err != nil:
		return err
	case x.depth == maxDepth:
		return fmt.Errorf("elements nest deeper than the limit of %d", maxDepth)
	case x.held+length > maxPiece:
		return fmt.Errorf("the tags around one element are longer than the limit of %d MiB", maxPiece>>20)
	}
	x.rest, x.depth, x.held = x.rest[length:], x.depth+1, x.held+length
	if err := onChild(child); err != nil {
		return err
	}
	if x.depth, x.held = x.depth-1, x.held-length; length > chunk {
		*child = Element{} // or else each depth could keep a tag of any size
	}
	return nil
}

// readOn at least doubles what is yet to be walked, so that a long piece is looked at only a few times.
func (x *XML) readOn() error {
	kept := len(x.rest)
	if kept > maxPiece {
		return errLongPiece
	}
	x.lines = x.linesWalked()
	wanted := min(max(kept, chunk), maxPiece+1-kept)
	x.window = slices.Grow(append(x.window[:0], x.rest...), wanted)
	x.source.meter.nextPiece()
	n, err := io.ReadFull(x.source.reader, x.window[kept:kept+wanted])
	x.window = x.window[:kept+n]
	if x.rest = x.window; n > 0 {
		return nil // the meter gives any error again
	}
	return err
}

// Skip reads to the end of the open element.
func (x *XML) Skip(*Element) error { return x.Children(nil, x.Skip) }

// Content reads to the end of the open element, and returns the text within it, trimmed.
// Of a long text it keeps the start.
func (x *XML) Content() (string, error) {
	const kept = 16 << 10
	var content strings.Builder
	onText := func(text string) { content.WriteString(text[:min(len(text), kept-content.Len())]) }
	var onChild func(*Element) error
	onChild = func(*Element) error { return x.Children(onText, onChild) }
	err := x.Children(onText, onChild)
	return strings.TrimSpace(content.String()), err
}
