package document

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

// XML reads the root element. An element's fields are its children, and
// namespaces are dropped. Text that came as UTF-16 must already be UTF-8.
func XML(text []byte) (*Node, error) {
	// Attributes need no space between them.
	if bytes.Count(text, []byte("=")) > maxNodes {
		return nil, errTooMany
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity // Maven knows these too
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	top := newRoot(element)
	open, texts := []*Node{top}, [][]byte{nil}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if last > maxDepth {
				return nil, errTooDeep
			}
			line, _ := decoder.InputPos()
			opened := open[last].add(token.Name.Local, line, element)
			for _, attribute := range token.Attr {
				opened.add(attribute.Name.Local, line, scalar).text = attribute.Value
				opened.attributes++
			}
			open, texts = append(open, opened), append(texts, nil)
		case xml.CharData:
			texts[last] = append(texts[last], token...)
		case xml.EndElement:
			open[last].text = string(bytes.TrimSpace(texts[last]))
			open, texts = open[:last], texts[:last]
		}
	}
	if len(top.children) != 1 {
		return nil, errors.New("the file must hold one root element")
	}
	return top.children[0], nil
}
