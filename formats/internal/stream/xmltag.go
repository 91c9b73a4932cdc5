package stream

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// The classes of a byte.
const (
	space = 1 << iota
	inName
	startsName
	special    // in a text, it may stand for something else
	endsQuoted // it may end a value, or spoil it
)

var classes = func() (table [256]uint8) {
	for b := range table {
		switch {
		case b|0x20 >= 'a' && b|0x20 <= 'z', b == '_', b == ':', b >= 0x80:
			table[b] = inName | startsName
		case b >= '0' && b <= '9', b == '-', b == '.':
			table[b] = inName
		case b == ' ', b == '\t', b == '\n', b == '\r':
			table[b] = space
		case b == '"', b == '\'', b == '<':
			table[b] = endsQuoted
		}
		if b < ' ' && b != '\t' && b != '\n' || b == '&' || b == 0xEF { // that starts U+FFFE and U+FFFF
			table[b] |= special
		}
	}
	return table
}()

// errShort says that a piece of XML goes on beyond what was read so far.
var errShort = errors.New("the XML goes on")

// malformed says how a text is not well-formed XML.
type malformed string

func (m malformed) Error() string { return string(m) }

// An Element is a start tag. It is valid until the next one at its depth is read.
type Element struct {
	Name string // without its prefix

	written    string // the name, with it
	tag        []byte // as written, and then each value that is not what it stands for
	attributes []attribute
	empty      bool // it closes itself
}

// An attribute holds where its name, without a prefix, and its value lie in the tag.
type attribute struct {
	name, nameEnd, value, valueEnd int
	special                        bool
}

// Attribute returns the value of an attribute, or "".
func (e *Element) Attribute(name string) string { return string(e.Bytes(name)) }

// Bytes is Attribute without a copy.
func (e *Element) Bytes(name string) []byte {
	if i := e.index(name); i >= 0 {
		return e.tag[e.attributes[i].value:e.attributes[i].valueEnd]
	}
	return nil
}

func (e *Element) index(name string) int {
	return slices.IndexFunc(e.attributes, func(a attribute) bool { return string(e.tag[a.name:a.nameEnd]) == name })
}

// skipSpace returns the first position, from at, that is not white space.
func skipSpace(data []byte, at int) int {
	for at < len(data) && classes[data[at]]&space != 0 {
		at++
	}
	return at
}

// nameAt returns where the name at a position ends, and where it starts once its prefix is dropped.
func nameAt(data []byte, at int) (local, end int, err error) {
	for local, end = at, at; end < len(data) && classes[data[end]]&inName != 0; end++ {
		if data[end] == ':' {
			local = end + 1
		}
	}
	if end == len(data) {
		return 0, 0, errShort
	} else if classes[data[at]]&startsName == 0 {
		return 0, 0, errNoName
	}
	return local, end, nil
}

var errNoName error = malformed("a tag lacks a name here; in a text, < must be written as &lt;")

// read reads the start tag at the front of data, and returns its length.
func (e *Element) read(data []byte) (int, error) {
	local, at, err := nameAt(data, 1)
	if err != nil {
		return 0, err
	}
	if string(data[1:at]) != e.written {
		e.written = string(data[1:at])
		e.Name = e.written[local-1:]
	}
	for e.attributes = e.attributes[:0]; ; {
		if at = skipSpace(data, at); at == len(data) || at+1 == len(data) && data[at] == '/' {
			return 0, errShort
		}
		if e.empty = data[at] == '/' && data[at+1] == '>'; e.empty {
			return at + 2, e.keep(data[:at+2])
		} else if data[at] == '>' {
			return at + 1, e.keep(data[:at])
		}
		if at, err = e.readAttribute(data, at); err != nil {
			return 0, err
		}
	}
}

func (e *Element) readAttribute(data []byte, at int) (end int, err error) {
	if len(e.attributes) == maxAttributes {
		return 0, fmt.Errorf("an element has more than the limit of %d attributes", maxAttributes)
	}
	name, nameEnd, err := nameAt(data, at)
	if err != nil {
		return 0, err
	}
	equals := skipSpace(data, nameEnd)
	quote := skipSpace(data, equals+1)
	if quote >= len(data) {
		return 0, errShort
	} else if data[equals] != '=' || data[quote] != '"' && data[quote] != '\'' {
		return 0, malformed(fmt.Sprintf("the attribute %.40s has no value in quotes", data[name:nameEnd]))
	}
	var seen uint8
	for end = quote + 1; end < len(data); end++ {
		class := classes[data[end]]
		if seen |= class; class&endsQuoted == 0 {
			continue
		} else if data[end] == data[quote] {
			e.attributes = append(e.attributes, attribute{name, nameEnd, quote + 1, end, seen&special != 0})
			return end + 1, nil
		} else if data[end] == '<' {
			return 0, malformed(fmt.Sprintf("the attribute %.40s has a < that is not written as &lt;", data[name:nameEnd]))
		}
	}
	return 0, errShort
}

// keep copies the tag, since the bytes that it was read from give way to its content.
func (e *Element) keep(tag []byte) (err error) {
	e.tag = append(e.tag[:0], tag...)
	for i := range e.attributes {
		if a, start := &e.attributes[i], len(e.tag); a.special {
			if e.tag, err = appendText(e.tag, tag[a.value:a.valueEnd], false); err != nil {
				return err
			}
			a.value, a.valueEnd = start, len(e.tag)
		}
	}
	return nil
}

// readEnd reads the element's end tag at the front of data, and returns its length.
func (e *Element) readEnd(data []byte) (int, error) {
	_, end, err := nameAt(data, len("</"))
	closing := skipSpace(data, end)
	switch {
	case err != nil:
		return 0, err
	case closing == len(data):
		return 0, errShort
	case data[closing] != '>':
		return 0, malformed(fmt.Sprintf("the end tag %.40s lacks its >", data[:end]))
	case e.written == "":
		return 0, malformed(fmt.Sprintf("%.40s> closes no element", data[:end]))
	case string(data[len("</"):end]) != e.written:
		return 0, malformed(fmt.Sprintf("element <%.40s> closed by %.40s>", e.written, data[:end]))
	}
	return closing + 1, nil
}

// lengthOf returns the length of what starts with an opening and ends with a closing.
func lengthOf(data []byte, opening, closing string) (int, error) {
	if end := bytes.Index(data[len(opening):], []byte(closing)); end >= 0 {
		return len(opening) + end + len(closing), nil
	}
	return 0, errShort
}

// lengthOfAside returns the length of the comment, instruction or document type at the front of data.
func lengthOfAside(data []byte) (int, error) {
	switch {
	case data[1] == '?':
		return lengthOf(data, "<?", "?>")
	case bytes.HasPrefix(data, []byte("<!--")):
		length, err := lengthOf(data, "<!--", "-->")
		if err == nil && bytes.Contains(data[len("<!--"):length-len("->")], []byte("--")) {
			err = malformed("a comment holds --")
		}
		return length, err
	case len(data) >= len("<![CDATA[") && classes[data[2]]&startsName == 0:
		return 0, errNoName
	}
	for at, depth := 0, 0; at < len(data); {
		length, err := 1, error(nil)
		switch rest := data[at:]; {
		case bytes.HasPrefix(rest, []byte("<!--")):
			length, err = lengthOf(rest, "<!--", "-->")
		case rest[0] == '"', rest[0] == '\'':
			length, err = lengthOf(rest, string(rest[:1]), string(rest[:1]))
		case rest[0] == '<':
			depth++
		case rest[0] == '>':
			depth--
		}
		if at += length; err != nil || depth == 0 {
			return at, err
		}
	}
	return 0, errShort
}
