package openapi

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is one key or value of a file. The zero node is a value that is absent.
type node struct {
	file  *file
	index uint32
}

func (n node) exists() bool { return n.file != nil }

func (n node) token() token { return n.file.tokens[n.index] }

// raw is the value as JSON text.
func (n node) raw() string {
	if !n.exists() {
		return ""
	}
	return n.file.text[n.token().start:n.token().end]
}

func (n node) isObject() bool { return strings.HasPrefix(n.raw(), "{") }
func (n node) isArray() bool  { return strings.HasPrefix(n.raw(), "[") }
func (n node) isString() bool { return strings.HasPrefix(n.raw(), `"`) }
func (n node) isTrue() bool   { return n.raw() == "true" }
func (n node) isFalse() bool  { return n.raw() == "false" }

// isSet reports whether there is a value. A YAML key with nothing after it has none.
func (n node) isSet() bool { return n.exists() && n.raw() != "null" }

// text is the content of a string, or any other value as it is written.
func (n node) text() string {
	raw := n.raw()
	if !n.isString() {
		return raw
	}
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	// The only error left after parsing is invalid UTF-8, which is replaced.
	text, _ := jsontext.AppendUnquote(nil, raw)
	return string(text)
}

// children yields an array's values, or an object's keys and values in turn.
func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		if !n.exists() {
			return
		}
		for i := n.index + 1; i < n.token().next; i = n.file.tokens[i].next {
			if !yield(node{n.file, i}) {
				return
			}
		}
	}
}

// An entry is one key of an object, with its value.
type entry struct {
	key   string
	value node
}

// An object is the entries of a node, sorted by key.
type object struct {
	at      node
	entries []entry
}

// object reads the node's entries. Of two with one key the last counts, as it
// does in the JSON readers of JavaScript, Python and Java.
func (n node) object() object {
	if !n.isObject() {
		return object{at: n}
	}
	var entries []entry
	for key := n.index + 1; key < n.token().next; key = n.file.tokens[key+1].next {
		entries = append(entries, entry{node{n.file, key}.text(), node{n.file, key + 1}})
	}
	slices.Reverse(entries)
	return newObject(n, entries)
}

// newObject keeps the first of the entries with each key.
func newObject(at node, entries []entry) object {
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return object{at, slices.CompactFunc(entries, func(a, b entry) bool { return a.key == b.key })}
}

func (o object) get(key string) node {
	i, found := slices.BinarySearchFunc(o.entries, key, func(e entry, key string) int { return strings.Compare(e.key, key) })
	if !found {
		return node{}
	}
	return o.entries[i].value
}

func (o object) has(key string) bool { return o.get(key).isSet() }

func (o object) without(keys ...string) object {
	return object{o.at, slices.DeleteFunc(slices.Clone(o.entries), func(e entry) bool { return slices.Contains(keys, e.key) })}
}

// literal spells the value in the one way that all equal values share.
func (n node) literal() string {
	var parts []string
	switch {
	case n.isString():
		return strconv.Quote(n.text())
	case n.isArray():
		for item := range n.children() {
			parts = append(parts, item.literal())
		}
		return "[" + strings.Join(parts, ",") + "]"
	case n.isObject():
		for _, e := range n.object().entries {
			parts = append(parts, strconv.Quote(e.key)+":"+e.value.literal())
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	// Whole numbers stay as written: a float64 cannot tell large ones apart.
	raw := n.raw()
	number, err := strconv.ParseFloat(raw, 64)
	if err != nil || !strings.ContainsAny(raw, ".eE") {
		return raw
	}
	if size := math.Abs(number); size >= 1e-9 && size < 1e21 {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strconv.FormatFloat(number, 'g', -1, 64)
}

func (n node) line() int { return n.file.lineAt(int(n.token().start)) }

func (n node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", n.file.path, n.line(), fmt.Sprintf(format, args...))
}
