package stream

import (
	"bytes"
	"slices"
)

// Repeats reads on from the open element, if that closes itself, through the siblings that differ from it only in
// plain values. Most elements of a coverage report are like that, and this reads them twice as fast. It hands the
// values of two attributes of each to visit. It calls no Check, and drops the white space between them.
// It may stop at any of them, and leaves the rest to [XML.Children].
func (x *XML) Repeats(first, second string, visit func(first, second []byte) error) error {
	e := x.open[x.depth]
	i, j := e.index(first), e.index(second)
	if !e.empty || i < 0 || j < 0 || slices.ContainsFunc(e.attributes, func(a attribute) bool { return a.special }) {
		return nil
	}
	for {
		var one, other []byte
		rest, from := x.rest[skipSpace(x.rest, 0):], 0 // from is how far the element's own tag has matched
		for k := range e.attributes {
			a := &e.attributes[k]
			value, alike := bytes.CutPrefix(rest, e.tag[from:a.value])
			if !alike {
				return nil
			}
			end := 0
			for end < len(value) && classes[value[end]]&(special|endsQuoted) == 0 {
				end++
			}
			switch rest, from = value[end:], a.valueEnd; k {
			case i:
				one = value[:end]
			case j:
				other = value[:end]
			}
		}
		rest, alike := bytes.CutPrefix(rest, e.tag[from:])
		if !alike {
			return nil
		}
		x.rest = rest
		if err := visit(one, other); err != nil {
			return err
		}
	}
}
