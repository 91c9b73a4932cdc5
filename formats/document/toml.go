package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlReader struct {
	ends   lines
	fields map[tomlField]*Node
}

type tomlField struct {
	table *Node
	key   string
}

// TOML reads a TOML document.
func TOML(text []byte) (*Node, error) {
	// Each dot in a key makes a table.
	if bytes.Count(text, []byte(".")) > maxNodes {
		return nil, errTooMany
	}
	reader := tomlReader{linesOf(text), map[tomlField]*Node{}}
	root := newRoot(table)
	current, depth := root, 0
	var parser unstable.Parser
	parser.Reset(text)
	for root.Err() == nil && parser.NextExpression() {
		switch expression := parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			reader.set(current, expression, depth)
		case unstable.Table:
			current, depth = reader.walk(root, expression, 0)
			current.become(table)
		case unstable.ArrayTable:
			current, depth = reader.walk(root, expression, 0)
			current.become(list)
			current = current.add("", reader.line(expression.Child()), table)
		default:
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		// The parser has a higher limit of its own, which it meets before any value is seen here.
		if strings.Contains(syntax.Message, "nest") {
			return nil, errTooDeep
		}
		// The highlight is a slice of the text, so their capacities differ by its offset.
		return nil, fmt.Errorf("line %d: %w", reader.ends.at(cap(text)-cap(syntax.Highlight)), syntax)
	}
	return root, errors.Join(parser.Error(), root.Err())
}

func (n *Node) become(s shape) {
	if n.shape == null {
		n.shape = s
	}
	n.is(s)
}

func (r tomlReader) line(n *unstable.Node) int { return r.ends.at(int(n.Raw.Offset)) }

// walk follows a dotted key, making what is missing.
func (r tomlReader) walk(n *Node, keyed *unstable.Node, depth int) (*Node, int) {
	for keys := keyed.Key(); keys.Next(); depth++ {
		if depth > maxDepth {
			n.Fail(errTooDeep.Error())
			break
		}
		if n.shape == list && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
		n.become(table)
		field := tomlField{n, string(keys.Node().Data)}
		if r.fields[field] == nil {
			r.fields[field] = n.add(field.key, r.line(keys.Node()), null)
		}
		n = r.fields[field]
	}
	return n, depth
}

func (r tomlReader) set(in *Node, pair *unstable.Node, depth int) {
	n, depth := r.walk(in, pair, depth)
	if n.shape != null {
		n.Line = r.line(pair.Value().Next())
		n.Fail(n.Key + " is given twice")
	}
	r.fill(n, pair.Value(), depth)
}

func (r tomlReader) fill(n *Node, value *unstable.Node, depth int) {
	if depth > maxDepth {
		n.Fail(errTooDeep.Error())
		return
	}
	switch value.Kind {
	case unstable.Array:
		n.shape = list
		for items := value.Children(); items.Next(); {
			r.fill(n.add("", max(n.Line, r.line(items.Node())), null), items.Node(), depth+1)
		}
	case unstable.InlineTable:
		n.shape = table
		for pairs := value.Children(); pairs.Next(); {
			r.set(n, pairs.Node(), depth)
		}
	default:
		n.shape, n.text = scalar, string(value.Data)
	}
}
