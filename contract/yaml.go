package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"exitcheck/text/lazy"
)

// Limits on a layer once its aliases are expanded.
const (
	maxDepth  = 32
	maxValues = 500_000
)

var syntaxError = lazy.Regexp(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// jsonEscape finds the two escapes that JSON has and the YAML reader lacks. It steps over an escaped backslash.
var jsonEscape = lazy.Regexp(`\\(?:[\\/]|u[dD][89abAB]..\\u[dD]...)`)

func asYAML(escape []byte) []byte {
	var text string
	if json.Unmarshal(slices.Concat([]byte(`"`), escape, []byte(`"`)), &text) != nil || text == `\` {
		return escape
	}
	return []byte(text)
}

// document parses one YAML document, and replaces its aliases by what they stand for.
func (d *decoder) document(text []byte) *yaml.Node {
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) {
			d.faultAt(i+1, "this line is not UTF-8; save the file as UTF-8")
			return nil
		}
	}

	if json.Valid(text) {
		text = jsonEscape.Compiled().ReplaceAllFunc(text, asYAML)
	}

	var first yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	err := documents.Decode(&first)
	for err == nil {
		var next yaml.Node
		if err = documents.Decode(&next); err == nil && !isNull(next.Content[0]) {
			d.fault(&next, `a second YAML document starts here; remove the "---"`)
			return nil
		}
	}
	if !errors.Is(err, io.EOF) {
		d.syntax(err, text)
		return nil
	}
	if len(first.Content) == 0 || first.Content[0].Kind != yaml.MappingNode {
		d.faultAt(1, `the file holds no keys; start it with "version: 1"`)
		return nil
	}
	budget := maxValues
	if !d.expand(&first, 0, &budget) {
		return nil
	}
	return first.Content[0]
}

func (d *decoder) syntax(err error, text []byte) {
	line, message := 1, err.Error()
	if parts := syntaxError.FindStringSubmatch(message); parts != nil {
		line, _ = strconv.Atoi(parts[1])
		message = parts[2]
	}
	mend := "check the indentation, brackets and quotes"
	switch {
	case strings.Contains(message, "anchor"), strings.Contains(message, "alphabetic or numeric"), strings.Contains(message, "tag"):
		mend = `put quotes around a pattern that starts with "*" or "!"`
	case strings.Contains(message, "tab"), bytes.Contains(text, []byte("\n\t")):
		mend = "indent with spaces, not tabs"
	case strings.Contains(message, "cannot start any token"):
		mend = `put quotes around a value that starts with "@" or another symbol`
	}
	d.faultAt(line, "not valid YAML: %s; %s", message, mend)
}

func (d *decoder) expand(node *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 {
		d.fault(node, "aliases expand past the limit of %d values; repeat less", maxValues)
		return false
	}
	if depth > maxDepth {
		d.fault(node, "values or aliases nest deeper than the limit of %d levels", maxDepth)
		return false
	}
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		d.fault(node, "YAML reads %s as a tag; put quotes around it", node.Tag)
		return false
	}
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		if !d.expand(node.Content[i], depth+1, budget) {
			return false
		}
	}
	return true
}

// pairs yields the keys and values of a mapping: its own, then those merged in with "<<".
func (d *decoder) pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		seen := map[string]*yaml.Node{}
		for queue := []*yaml.Node{mapping}; len(queue) > 0; queue = queue[1:] {
			node := queue[0]
			if node.Kind != yaml.MappingNode {
				d.fault(node, `"<<" merges keys and values; give it an alias of those`)
				continue
			}
			for i := 0; i < len(node.Content); i += 2 {
				key, value := node.Content[i], node.Content[i+1]
				switch earlier := seen[key.Value]; {
				case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
					queue = append(queue, value.Content...)
				case key.Tag == "!!merge":
					queue = append(queue, value)
				case earlier == nil:
					seen[key.Value] = key
					if !yield(key, value) {
						return
					}
				case node == mapping:
					d.fault(key, "%q is already set on line %d; keep one", key.Value, earlier.Line)
				}
			}
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }
