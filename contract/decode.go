package contract

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

// A decoder fills structs from YAML. Unlike a general one, it goes on after a
// fault, and words each fault for the person who wrote the file.
type decoder struct {
	path     string
	recorded bool // it comes from a run artifact
	faults   Faults
	kind     *yaml.Node // the settings beneath a condition's kind, if those are being decoded
}

// A finisher checks, and completes, a value whose parts are all decoded.
type finisher interface{ finish() error }

// decode fills v from node. The name is what a message calls the value.
func (d *decoder) decode(node *yaml.Node, v reflect.Value, name string, tag reflect.StructTag) {
	before := len(d.faults)
	target := v.Addr().Interface()
	_, isText := target.(encoding.TextUnmarshaler)
	condition, isCondition := target.(*Condition)
	switch kind := v.Kind(); {
	case isCondition:
		d.condition(node, condition)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(node, v.Elem(), name, tag)
	case isText, kind != reflect.Slice && kind != reflect.Struct && kind != reflect.Map:
		if err := scalar(node, v, tag); err != nil {
			d.fault(node, "%s: %v", name, err)
		}
	case kind == reflect.Slice:
		items := itemsOf(node)
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), name, tag)
		}
	case node.Kind != yaml.MappingNode && !isNull(node):
		d.fault(node, "%s takes keys and values, as in {key: value}", name)
	case kind == reflect.Struct:
		d.fields(node, v, name, nil)
	default:
		d.entries(node, v, name, tag)
	}
	if f, ok := target.(finisher); ok && len(d.faults) == before {
		if err := f.finish(); err != nil {
			d.fault(node, "%s: %v", name, err)
		}
	}
}

// itemsOf lets one value stand for a list.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		return []*yaml.Node{node}
	}
	return node.Content
}

func (d *decoder) entries(node *yaml.Node, v reflect.Value, name string, tag reflect.StructTag) {
	v.Set(reflect.MakeMap(v.Type()))
	if isNull(node) {
		return
	}
	for key, value := range d.pairs(node) {
		entry := reflect.New(v.Type().Elem()).Elem()
		d.decode(value, entry, fmt.Sprintf("%s %q", name, key.Value), tag)
		v.SetMapIndex(reflect.ValueOf(key.Value), entry)
	}
}

// fields fills a struct. The others are keys that may stand beside its own.
func (d *decoder) fields(node *yaml.Node, v reflect.Value, name string, others []string) {
	known := keysOf(v.Type())
	for _, field := range known {
		if choices := strings.Fields(field.Tag.Get("oneof")); len(choices) > 0 && field.Type.Kind() == reflect.String {
			v.FieldByIndex(field.Index).SetString(choices[0])
		}
	}
	if isNull(node) {
		return
	}
	for key, value := range d.pairs(node) {
		if field, ok := known[key.Value]; ok {
			d.decode(value, v.FieldByIndex(field.Index), key.Value, field.Tag)
		} else if _, shared := keysOf(reflect.TypeFor[Condition]())[key.Value]; shared && node == d.kind {
			d.fault(key, "%q belongs beside %q, not among its settings; give it a line of its own, indented as %[2]q is", key.Value, name)
		} else if len(d.faults) < maxFaults {
			candidates := slices.AppendSeq(slices.Clone(others), maps.Keys(known))
			d.fault(key, "unknown key %.80q in %s; %s", key.Value, name, Suggest(key.Value, candidates))
		}
	}
}

// knownKeys holds the result of keysOf by type: finding it costs more than decoding a small file.
var knownKeys sync.Map

func keysOf(t reflect.Type) map[string]reflect.StructField {
	if keys, ok := knownKeys.Load(t); ok {
		return keys.(map[string]reflect.StructField)
	}
	keys := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("key"); key != "" {
			keys[key] = field
		}
	}
	knownKeys.Store(t, keys)
	return keys
}

func scalar(node *yaml.Node, v reflect.Value, tag reflect.StructTag) error {
	text := node.Value
	switch {
	case tag.Get("nested") != "":
		flow := *node
		flow.Style, flow.Anchor, flow.LineComment = yaml.FlowStyle, "", ""
		written, err := yaml.Marshal(&flow)
		v.SetString(strings.TrimSpace(string(written)))
		return err
	case node.Kind != yaml.ScalarNode:
		return fmt.Errorf("expected one value, not a list or keys; put quotes around text that holds brackets or a colon")
	case isNull(node):
		return fmt.Errorf("the value is missing; give one, or remove the key")
	}

	var err error
	switch target := v.Addr().Interface().(type) {
	case *time.Time:
		*target, err = parseExpiry(text)
	case encoding.TextUnmarshaler:
		err = target.UnmarshalText([]byte(text))
	case *bool:
		var known bool
		if *target, known = booleans[strings.ToLower(text)]; !known {
			err = fmt.Errorf("%.80q is neither true nor false", text)
		}
	case *int:
		least, _ := strconv.Atoi(tag.Get("min"))
		if *target, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil || *target < least {
			err = fmt.Errorf("%.80q is not a whole number of %d or more", text, least)
		}
	default:
		if choices := strings.Fields(tag.Get("oneof")); len(choices) > 0 {
			if text = strings.ToLower(text); !slices.Contains(choices, text) {
				return fmt.Errorf("%.80q is not one of: %s", node.Value, strings.Join(choices, ", "))
			}
		}
		v.SetString(text)
	}
	return err
}
