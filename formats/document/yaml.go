package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// YAML reads a stream of documents, as a list. Aliases and merge keys are expanded.
func YAML(text []byte) (*Node, error) {
	if mostYAMLNodes(text) > maxNodes {
		return nil, errTooMany
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root := newRoot(list)
	var reader yamlReader
	for {
		var parsed yaml.Node
		if err := decoder.Decode(&parsed); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		for _, content := range parsed.Content {
			if err := reader.read(content, root.add("", content.Line, null), 0, false); err != nil {
				return nil, err
			}
		}
	}
}

// mostYAMLNodes counts the marks that can each bring a key and a value.
func mostYAMLNodes(text []byte) int {
	marks := 0
	for _, mark := range []string{":", ",", "[", "{", "?", "- ", "-\t", "-\n", "-\r"} {
		marks += bytes.Count(text, []byte(mark))
	}
	return 2 * marks
}

type yamlReader struct{ aliased int }

func (r *yamlReader) read(from *yaml.Node, n *Node, depth int, inAlias bool) error {
	if depth > maxDepth {
		return errTooDeep
	}
	if inAlias {
		// A long value costs its readers as much as many short ones.
		if r.aliased += 1 + (len(from.Value)+len(n.Key))/64; r.aliased > maxAliased {
			return fmt.Errorf("YAML aliases stand for more than %w of %d values", ErrLimit, maxAliased)
		}
	}
	switch from.Kind {
	case yaml.AliasNode:
		return r.read(from.Alias, n, depth+1, true)
	case yaml.SequenceNode:
		n.shape = list
		for _, item := range from.Content {
			if err := r.read(item, n.add("", item.Line, null), depth+1, inAlias); err != nil {
				return err
			}
		}
	case yaml.MappingNode:
		n.shape = table
		return r.readFields(from, n, depth, inAlias)
	default:
		if from.Tag == "!!binary" {
			return fmt.Errorf("line %d: a binary value is not read; write it as text", from.Line)
		}
		if from.Tag != "!!null" {
			n.shape, n.text, n.isBlock = scalar, from.Value, from.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
		}
	}
	return nil
}

func (r *yamlReader) readFields(from *yaml.Node, n *Node, depth int, inAlias bool) error {
	var merged []*Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		key := from.Content[i]
		if key.Kind != yaml.ScalarNode || key.Tag == "!!binary" {
			return fmt.Errorf("line %d: a key must be plain text", key.Line)
		}
		field := n.add(key.Value, key.Line, null)
		if err := r.read(from.Content[i+1], field, depth+1, inAlias); err != nil {
			return err
		}
		if key.Tag == "!!merge" {
			n.children = n.children[:len(n.children)-1]
			// The last of equal keys counts, so what has least say goes first.
			for _, source := range slices.Backward(field.Each()) {
				merged = append(merged, source.Fields()...)
			}
		}
	}
	n.children = append(merged, n.children...)
	return nil
}
