package stream

import (
	"bytes"
	"encoding/xml"
	"strings"
)

// leaf reads the next element if it is as plain as <line number="7" hits="0"/> or <testcase name="a"></testcase>. Some reports
// hold millions of those, and encoding/xml takes several times as long. It gets all the rest.
// The element's attributes are valid until the next call.
func (x *XML) leaf() (element xml.StartElement, ok bool) {
	const longest = 512
	ahead, _ := x.tags.Peek(longest) // an error comes again with the next read
	start, lines := 0, 0
	for ; start < len(ahead) && ahead[start] <= ' '; start++ {
		if ahead[start] == '\n' {
			lines++
		}
	}
	end := bytes.IndexByte(ahead, '>')
	if end < 0 || ahead[start] != '<' {
		return element, false
	}
	name, rest := cutName(string(ahead[start+1 : end]))
	for x.attributes = x.attributes[:0]; strings.HasPrefix(rest, " "); {
		var key string
		if key, rest = cutName(rest[1:]); key == "" {
			continue
		} else if !strings.HasPrefix(rest, `="`) {
			return element, false
		}
		n := len(`="`)
		for n < len(rest) && rest[n] != '"' && rest[n] != '&' && rest[n] != '<' && rest[n] >= ' ' {
			n++
		}
		if n == len(rest) || rest[n] != '"' {
			return element, false
		}
		x.attributes, rest = append(x.attributes, xml.Attr{Name: xml.Name{Local: key}, Value: rest[len(`="`):n]}), rest[n+1:]
	}
	switch end++; {
	case name == "":
		return element, false
	case rest == "" && bytes.HasPrefix(ahead[end:], []byte("</"+name+">")):
		end += len("</>") + len(name)
	case rest != "/":
		return element, false
	}
	x.leafLines += lines
	_, _ = x.tags.Discard(end) // cannot fail for bytes just seen
	return xml.StartElement{Name: xml.Name{Local: name}, Attr: x.attributes}, true
}

// cutName cuts the lower-case letters off the front of a text.
func cutName(text string) (name, rest string) {
	n := 0
	for n < len(text) && 'a' <= text[n] && text[n] <= 'z' {
		n++
	}
	return text[:n], text[n:]
}
