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
	peeked, _ := x.tags.Peek(longest) // an error comes again with the next read
	ahead := peeked[:bytes.IndexByte(peeked, '>')+1]
	tag, opens := bytes.CutPrefix(bytes.TrimLeft(ahead, " \t\r\n"), []byte("<"))
	tag, closes := bytes.CutSuffix(tag, []byte("/>"))
	if after, ends := bytes.CutPrefix(peeked[len(ahead):], []byte("</")); opens && !closes && ends {
		tag = tag[:len(tag)-1]
		name, _, _ := bytes.Cut(tag, []byte(" "))
		if closes = len(after) > len(name) && bytes.HasPrefix(after, name) && after[len(name)] == '>'; closes {
			ahead = peeked[:len(ahead)+len("</>")+len(name)]
		}
	}
	if !opens || !closes {
		return element, false
	}
	name, rest, _ := strings.Cut(string(tag), " ")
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
	for i := range len(name) {
		if name[i] < 'a' || name[i] > 'z' {
			return false
		}
	}
	return name != ""
}
