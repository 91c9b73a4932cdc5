package stream

import (
	"bytes"
	"encoding/xml"
	"strings"
)

// leaf reads the next element if it is as plain as <line number="7" hits="0"/>. Some reports
// hold millions of those, and encoding/xml takes several times as long. It gets all the rest.
// The element's attributes are valid until the next call.
func (x *XML) leaf() (element xml.StartElement, ok bool) {
	const longest = 256
	ahead, _ := x.tags.Peek(longest) // an error comes again with the next read
	ahead = ahead[:bytes.IndexByte(ahead, '>')+1]
	tag := bytes.TrimLeft(ahead, " \t\r\n")
	if !bytes.HasPrefix(tag, []byte("<")) || !bytes.HasSuffix(tag, []byte("/>")) {
		return element, false
	}
	name, rest, _ := strings.Cut(string(tag[1:len(tag)-2]), " ")
	for x.attributes = x.attributes[:0]; rest != ""; rest = strings.TrimLeft(rest, " ") {
		key, quoted, _ := strings.Cut(rest, `="`)
		value, after, closed := strings.Cut(quoted, `"`)
		if !closed || !isPlainName(key) || strings.ContainsAny(value, "&<\r") {
			return element, false
		}
		x.attributes, rest = append(x.attributes, xml.Attr{Name: xml.Name{Local: key}, Value: value}), after
	}
	if !isPlainName(name) {
		return element, false
	}
	x.leafLines += bytes.Count(ahead, []byte("\n"))
	_, _ = x.tags.Discard(len(ahead)) // cannot fail for bytes just seen
	return xml.StartElement{Name: xml.Name{Local: name}, Attr: x.attributes}, true
}

func isPlainName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}
