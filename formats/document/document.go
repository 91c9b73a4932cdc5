// Package document reads JSON, YAML, TOML and XML into one kind of tree that
// keeps line numbers.
//
// A nil *Node is an absent value, so lookups chain. Asking a node for a shape
// that it does not have gives nothing and is remembered: a reader walks the
// tree without checks, and returns [Node.Err] at the end.
package document

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on one document.
const (
	maxDepth   = 200
	maxAliased = 200_000   // values that YAML aliases stand for
	maxNodes   = 1_000_000 // that a library may build before anything can stop it
)

// ErrLimit is in the error for a document that is past a limit, and not malformed.
var ErrLimit = errors.New("the limit")

var (
	errTooDeep = fmt.Errorf("values are nested deeper than %w of %d levels", ErrLimit, maxDepth)
	errTooMany = fmt.Errorf("the file may hold more than %w of %d keys and values", ErrLimit, maxNodes)
)

type shape uint8

const (
	null shape = iota
	scalar
	list
	table
	element // of XML, which may be read as any of the others
)

var shapeNames = [...]string{scalar: "a single value", list: "a list", table: "a table of names and values"}

// A Node is one value.
type Node struct {
	Key  string // in its table
	Line int

	shape      shape
	isBlock    bool   // its text starts on the next line
	attributes uint32 // how many of its first children are attributes
	text       string
	children   []*Node
	fault      *error // shared by the whole document
}

func newRoot(s shape) *Node { return &Node{Line: 1, shape: s, fault: new(error)} }

func (n *Node) add(key string, line int, s shape) *Node {
	child := &Node{Key: key, Line: line, shape: s, fault: n.fault}
	n.children = append(n.children, child)
	return child
}

// Err returns the first fault found in the node's document.
func (n *Node) Err() error { return *n.fault }

// Fail records a fault at the node.
func (n *Node) Fail(problem string) {
	if *n.fault == nil {
		*n.fault = fmt.Errorf("line %d: %s", n.Line, problem)
	}
}

func (n *Node) is(s shape) bool {
	if n == nil || n.shape == null {
		return false
	}
	if n.shape != s && n.shape != element {
		n.Fail(strings.TrimSpace(n.Key + " must be " + shapeNames[s]))
		return false
	}
	return true
}

// IsTable reports whether the node has named values.
func (n *Node) IsTable() bool { return n != nil && n.shape == table }

// IsList reports whether the node is a list.
func (n *Node) IsList() bool { return n != nil && n.shape == list }

// IsElement reports whether the node is of XML, and so may have text, fields and attributes.
func (n *Node) IsElement() bool { return n != nil && n.shape == element }

// Attributes returns those of an element.
func (n *Node) Attributes() []*Node { return n.children[:n.attributes:n.attributes] }

// TextLine returns the line on which a single value starts.
func (n *Node) TextLine() int {
	if n.isBlock {
		return n.Line + 1
	}
	return n.Line
}

// Text returns a single value as it was written.
func (n *Node) Text() string {
	if !n.is(scalar) {
		return ""
	}
	return n.text
}

// Fields returns the values of a table, in order.
func (n *Node) Fields() []*Node {
	if !n.is(table) {
		return nil
	}
	return slices.Clip(n.children[n.attributes:])
}

// Items returns the values of a list.
func (n *Node) Items() []*Node {
	if !n.is(list) {
		return nil
	}
	return slices.Clip(n.children[n.attributes:])
}

// Each returns the values of a list, or else the node alone.
func (n *Node) Each() []*Node {
	if n == nil || n.IsList() {
		return n.Items()
	}
	return []*Node{n}
}

// Texts returns the single values in a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Each() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Get follows keys through tables. Of two equal keys the last counts, as it does for npm.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		fields := n.Fields()
		n = nil
		for _, field := range slices.Backward(fields) {
			if field.Key == key {
				n = field
				break
			}
		}
	}
	return n
}

// lines turns offsets into line numbers.
type lines []int

func linesOf(text []byte) lines {
	var ends lines
	for offset, b := range text {
		if b == '\n' {
			ends = append(ends, offset)
		}
	}
	return ends
}

func (l lines) at(offset int) int {
	before, _ := slices.BinarySearch(l, offset)
	return before + 1
}
