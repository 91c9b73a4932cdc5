package contract

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kinds are the keys that name a kind of condition, in order.
var kinds []string

// RegisterKind makes a key name a kind of condition. Package checks calls it for each kind, when it is initialised.
func RegisterKind(key string) {
	at, _ := slices.BinarySearch(kinds, key)
	kinds = slices.Insert(kinds, at, key)
}

// A Condition is one entry of a layer's "conditions".
type Condition struct {
	Kind string

	// Withheld says that a record leaves the condition out, since it did not apply. See [Layer.Excerpt].
	Withheld bool

	Name         string   `key:"name"`
	Hint         string   `key:"hint"`
	OnFail       string   `key:"on_fail" oneof:"reject escalate warn"`
	When         Patterns `key:"when"`
	Branches     Patterns `key:"branches"`
	Repositories Patterns `key:"repositories"`
	Labels       []string `key:"labels"` // of the task's issue; "!" excludes one

	path     string
	settings *yaml.Node
}

// Decode fills settings, a struct, from the keys beneath the condition's kind.
// A field is named by its "key" tag. A "oneof" tag lists a string's values, the
// default first, and a "min" tag bounds a number. The error is a [Faults].
func Decode[S any](c Condition, settings *S) error {
	d := &decoder{path: c.path, kind: c.settings}
	d.decode(c.settings, reflect.ValueOf(settings).Elem(), c.Kind, "")
	return d.err()
}

// Faultf returns a [Faults] for the line on which the condition's settings hold
// the given key or value, or else for the line on which they start.
func (c Condition) Faultf(near, format string, args ...any) error {
	d := &decoder{path: c.path}
	at := c.settings
	for queue := []*yaml.Node{at}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		if queue[0].Kind == yaml.ScalarNode && queue[0].Value == near && near != "" {
			at = queue[0]
			break
		}
	}
	d.fault(at, format, args...)
	return d.err()
}

// condition decodes the keys that all conditions share, and sets aside the one that names the kind.
func (d *decoder) condition(node *yaml.Node, c *Condition) {
	oneKind := "a condition has one kind, as in \"- scope: {allow: [src/]}\"; the kinds are " + strings.Join(kinds, ", ")
	if node.Kind == yaml.ScalarNode && slices.Contains(kinds, node.Value) {
		d.fault(node, "%q needs its settings, even if empty: write \"- %s: {}\"", node.Value, node.Value)
		return
	}
	if node.Kind != yaml.MappingNode {
		d.fault(node, "%s", oneKind)
		return
	}

	if d.recorded && len(node.Content) == 2 && node.Content[0].Value == withheldKey && slices.Contains(kinds, node.Content[1].Value) {
		c.Kind, c.Withheld = node.Content[1].Value, true
		return
	}

	c.path = d.path
	shared := &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	for key, value := range d.pairs(node) {
		switch {
		case !slices.Contains(kinds, key.Value):
			shared.Content = append(shared.Content, key, value)
		case c.Kind != "":
			d.fault(key, "this condition is already of kind %q; start another with \"- %s:\"", c.Kind, key.Value)
		default:
			c.Kind, c.settings = key.Value, value
		}
	}

	before := len(d.faults)
	d.fields(shared, reflect.ValueOf(c).Elem(), "a condition", kinds)
	switch {
	case c.Kind == "" && len(d.faults) == before:
		d.fault(node, "%s", oneKind)
	case c.Kind != "" && isNull(c.settings) && len(d.faults) > before:
		d.fault(c.settings, "%q has no settings; if the keys below are its own, indent them further", c.Kind)
	}
}
