package stream

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// An XML walks the elements of a report. It never fetches a document type.
type XML struct {
	// Check, if set, is called at the end of each element.
	Check func() error

	name    string
	decoder *xml.Decoder
	meter   *meter
	tags    *tagMeter
	depth   int
	held    int // bytes in the tags of the open elements

	inLeaf     bool       // the open element was read whole by leaf
	leafLines  int        // that the decoder has not seen
	attributes []xml.Attr // of the last leaf
}

// XML reads the text as XML. The name, such as "JUnit report", is for errors.
func (t *Text) XML(name string) *XML {
	tags := &tagMeter{Reader: bufio.NewReaderSize(legalXML(t.reader), 64<<10)}
	decoder := xml.NewDecoder(tags)
	decoder.Entity = xml.HTMLEntity
	// Reports joined into one file repeat the declaration; the text is decoded already.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return &XML{name: name, decoder: decoder, meter: t.meter, tags: tags}
}

// Roots reads the whole text. It hands each outermost element to onRoot, which must
// read it to its end. An error has its line.
func (x *XML) Roots(onRoot func(xml.StartElement) error) error {
	rooted := false
	err := x.Children(nil, func(root xml.StartElement) error {
		rooted = true
		return onRoot(root)
	})
	if errors.Is(err, io.EOF) {
		if rooted {
			return nil
		}
		err = fmt.Errorf("the %s is cut off before its first element: check that the test command finished", x.name)
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("the %s is not well-formed XML: %.100s", x.name, syntax.Msg)
		if strings.HasPrefix(syntax.Msg, "unexpected EOF") {
			err = fmt.Errorf("the %s is cut off: check that the test command finished", x.name)
		}
	}
	line, _ := x.decoder.InputPos()
	return fmt.Errorf("line %d: %w", line+x.leafLines, err)
}

// Children reads to the end of the open element. It hands text to onText, which may
// be nil, and each child to onChild, which must read the child to its end.
func (x *XML) Children(onText func(string), onChild func(xml.StartElement) error) error {
	if x.inLeaf {
		x.inLeaf = false
		return x.ended()
	}
	if x.depth > maxDepth {
		return fmt.Errorf("elements nest deeper than the limit of %d", maxDepth)
	}
	x.depth++
	defer func() { x.depth-- }()
	// After a tag the decoder holds nothing back, unless the element has closed itself.
	afterTag := x.depth > 1 && x.tags.prior != '/'
	for {
		x.meter.nextPiece()
		if afterTag && onText == nil {
			if child, ok := x.leaf(); ok {
				x.inLeaf = true
				if err := onChild(child); err != nil {
					return err
				}
				continue
			}
		}
		afterTag = false
		x.tags.nextToken()
		token, err := x.decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			size := len(token.Name.Space) + len(token.Name.Local)
			for _, attr := range token.Attr {
				size += len(attr.Name.Local) + len(attr.Value)
			}
			if x.held += size; x.held > maxPiece {
				return fmt.Errorf("the tags around one element are longer than the limit of %d MiB", maxPiece>>20)
			}
			if err := onChild(token); err != nil {
				return err
			}
			x.held, afterTag = x.held-size, x.depth > 1
		case xml.CharData:
			if onText != nil {
				onText(string(token))
			}
		case xml.EndElement:
			return x.ended()
		}
	}
}

func (x *XML) ended() error {
	if x.Check != nil {
		return x.Check()
	}
	return nil
}

// Skip reads to the end of the open element.
func (x *XML) Skip(xml.StartElement) error { return x.Children(nil, x.Skip) }

// Content reads to the end of the open element, and returns the text within it, trimmed.
// Of a long text it keeps the start.
func (x *XML) Content() (string, error) {
	const kept = 16 << 10
	var content strings.Builder
	onText := func(text string) { content.WriteString(text[:min(len(text), kept-content.Len())]) }
	var onChild func(xml.StartElement) error
	onChild = func(xml.StartElement) error { return x.Children(onText, onChild) }
	err := x.Children(onText, onChild)
	return strings.TrimSpace(content.String()), err
}

// Attribute returns the value of an attribute, or "".
func Attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}
