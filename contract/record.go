package contract

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/text"
)

// withheldKey stands, in a recorded layer, for a condition that the record leaves out.
const withheldKey = "withheld"

// Reopen reads a layer as a run artifact recorded it. The digest is that of [Layer.Digest].
func Reopen(level Level, name, recorded, digest string) (Layer, error) {
	layer, err := (&decoder{path: name, recorded: true}).layer(level, []byte(recorded))
	layer.Text, layer.Digest = recorded, digest
	return layer, err
}

// withoutSecrets masks a layer's text, which must still parse to the same conditions. So it leaves
// what runs over a quote, and a regular expression that only describes credentials.
func withoutSecrets(source string, root *yaml.Node) string {
	var expressions []string
	for queue := []*yaml.Node{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		for i, key := range queue[0].Content {
			if queue[0].Kind == yaml.MappingNode && i%2 == 0 && key.Value == "forbid" {
				list := queue[0].Content[i+1]
				for _, item := range append([]*yaml.Node{list}, list.Content...) {
					expressions = append(expressions, item.Value, strings.ReplaceAll(item.Value, `\`, `\\`))
				}
			}
		}
	}
	return text.MaskExcept(source, func(secret string) bool {
		within := func(expression string) bool { return strings.Contains(expression, secret) }
		return strings.ContainsAny(secret, `'"`) || regexp.QuoteMeta(secret) != secret && slices.ContainsFunc(expressions, within)
	})
}

// Excerpt returns the part of an organisation's layer that applies to one change. The file may be
// private and speak of other repositories, while a run artifact goes to whoever can read this one.
//
// The excerpt has the settings that a verdict depends on, the evidence that is named, and the conditions for
// which applies is true, without their filters. Of each other condition it has only the kind. It has no comments.
func (l Layer) Excerpt(repository string, evidence []string, applies func(index int) bool) (Layer, error) {
	d := &decoder{path: l.Path}
	root := d.document([]byte(l.Text))
	if root == nil {
		return l, d.err()
	}
	only := func(mapping *yaml.Node, keep func(key string) bool) *yaml.Node {
		kept := &yaml.Node{Kind: yaml.MappingNode}
		for key, value := range d.pairs(mapping) {
			if keep(key.Value) {
				kept.Content = append(kept.Content, d.bare(key), d.bare(value))
			}
		}
		return kept
	}
	excerpt := only(root, func(key string) bool {
		return slices.Contains([]string{"version", "mode", "applies_to", "require_task", "require_trace", "approvers", "waivers", "self_approval", "controls", "auto_approve"}, key)
	})
	add := func(key string, value *yaml.Node) { excerpt.Content = append(excerpt.Content, scalarNode(key), value) }
	if !l.Lists(repository) {
		add("enforce_in", &yaml.Node{Kind: yaml.SequenceNode})
	}
	for key, value := range d.pairs(root) {
		switch {
		case key.Value == "evidence" && len(l.Evidence) > 0:
			add(key.Value, only(value, func(name string) bool { return slices.Contains(evidence, name) }))
		case key.Value == "conditions" && len(l.Conditions) > 0:
			list := &yaml.Node{Kind: yaml.SequenceNode}
			for i, item := range itemsOf(value) {
				kept := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalarNode(withheldKey), scalarNode(l.Conditions[i].Kind)}}
				if applies(i) {
					kept = only(item, func(key string) bool {
						return key != "repositories" && key != "branches" && key != "when" && key != "labels"
					})
				}
				list.Content = append(list.Content, kept)
			}
			add(key.Value, list)
		}
	}
	var written bytes.Buffer
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	if err := encoder.Encode(excerpt); err != nil {
		return l, err
	}
	return Reopen(l.Level, l.Path, written.String(), l.Digest)
}

func scalarNode(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

// bare copies a node without its comments and anchors, and without what a merge overrides.
func (d *decoder) bare(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	if node.Kind == yaml.MappingNode {
		for key, value := range d.pairs(node) {
			copied.Content = append(copied.Content, d.bare(key), d.bare(value))
		}
		return copied
	}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, d.bare(child))
	}
	return copied
}
