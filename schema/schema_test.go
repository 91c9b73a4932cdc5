// Package schema_test holds the published JSON Schemas, and the manual's examples, to the code.
package schema_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

// A node is the part of a schema that names keys and values.
type node struct {
	Ref           string           `json:"$ref"`
	Defs          map[string]*node `json:"$defs"`
	Properties    map[string]*node
	PropertyNames *node
	Additional    json.RawMessage `json:"additionalProperties"`
	Items         *node
	AnyOf         []*node
	Required      []string
	Enum          []string
	Default       string
}

func load(t *testing.T, name string) *node {
	t.Helper()
	var root node
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &root
}

// resolve follows references, and takes the one value that may stand for a list.
func (root *node) resolve(n *node) *node {
	switch {
	case n.Ref != "":
		return root.resolve(root.Defs[strings.TrimPrefix(n.Ref, "#/$defs/")])
	case len(n.AnyOf) > 0 && n.Properties == nil:
		return root.resolve(n.AnyOf[0])
	}
	return n
}

// offered gives the parser a wrong value at a path, and returns the words that it offers instead.
func offered(path []string, wrong string) []string {
	level, text := contract.Organisation, wrong
	for _, key := range slices.Backward(path) {
		text = fmt.Sprintf("{%s: %s}", key, text)
	}
	if len(path) > 0 && path[0] == "task" {
		level = contract.Task
	}
	layer, err := contract.Parse(level, "c.yml", []byte("{version: 1, "+text[1:]))
	if err == nil {
		_, err = checks.Compile(layer)
	}
	list := regexp.MustCompile(`(?m)"x{30}".*(?:one of:?|, of:|did you mean) (.*)$`).FindStringSubmatch(fmt.Sprint(err))
	if list == nil {
		return nil
	}
	return strings.Split(strings.Trim(list[1], `"?`), ", ")
}

func TestTheContractSchemaKnowsWhatTheParserKnows(t *testing.T) {
	root, wrong := load(t, "contract.schema.json"), strings.Repeat("x", 30)
	hold := func(path []string, probe string, inSchema []string) []string {
		inParser := offered(path, probe)
		if !slices.Equal(slices.Sorted(slices.Values(inParser)), slices.Sorted(slices.Values(inSchema))) {
			t.Errorf("at %q the parser knows %q, and the schema %q", path, inParser, inSchema)
		}
		return inParser
	}
	var walk func(n *node, path []string)
	walk = func(n *node, path []string) {
		n, key := root.resolve(n), "name"
		switch {
		case n.Enum != nil:
			if inParser := hold(path, wrong, n.Enum); n.Default != "" && slices.Index(inParser, n.Default) != 0 {
				t.Errorf("at %q the default is the first of %q, not %s", path, inParser, n.Default)
			}
		case n.PropertyNames != nil:
			hold(path, "{"+wrong+": warn}", n.PropertyNames.Enum)
			key = n.PropertyNames.Enum[0]
		case n.Properties != nil:
			hold(path, "{"+wrong+": 1}", slices.Collect(maps.Keys(n.Properties)))
		case len(path) > 0 && len(offered(path, wrong)) > 1:
			t.Errorf("at %q the schema lists no values", path)
		}
		for name, child := range n.Properties {
			walk(child, append(slices.Clip(path), name))
		}
		if entry := new(node); json.Unmarshal(n.Additional, entry) == nil {
			walk(entry, append(slices.Clip(path), key))
		} else if n.Properties != nil && string(n.Additional) != "false" {
			t.Errorf("at %q the schema takes unknown keys", path)
		}
	}
	walk(root, nil)
}

func TestTheArtifactSchemaKnowsWhatARunHolds(t *testing.T) {
	root := load(t, "run-artifact.schema.json")
	var walk func(n *node, of reflect.Type, path string)
	walk = func(n *node, of reflect.Type, path string) {
		switch n = root.resolve(n); {
		case of == reflect.TypeFor[time.Time](), of == reflect.TypeFor[json.RawMessage]():
		case of == reflect.TypeFor[change.File](): // it writes itself
			walk(n, reflect.TypeOf(struct {
				Path   string       `json:"path"`
				Before change.Entry `json:"before,omitzero"`
				After  change.Entry `json:"after,omitzero"`
			}{}), path)
		case of.Kind() == reflect.Pointer:
			walk(n, of.Elem(), path)
		case of.Kind() == reflect.Slice && n.Items == nil:
			t.Errorf("%s is a list", path)
		case of.Kind() == reflect.Slice:
			walk(n.Items, of.Elem(), path)
		case of.Kind() == reflect.Struct:
			unseen := maps.Clone(n.Properties)
			for _, field := range reflect.VisibleFields(of) {
				key, _, optional := strings.Cut(field.Tag.Get("json"), ",")
				switch delete(unseen, key); {
				case field.Anonymous || !field.IsExported() || key == "-":
				case n.Properties[key] == nil:
					t.Errorf("the schema lacks %s.%s (%s)", path, key, field.Name)
				case slices.Contains(n.Required, key) == optional:
					t.Errorf("%s.%s is optional: %t", path, key, optional)
				default:
					walk(n.Properties[key], field.Type, path+"."+key)
				}
			}
			for key := range unseen {
				t.Errorf("only the schema has %s.%s", path, key)
			}
		}
	}
	walk(root.Properties["predicate"], reflect.TypeFor[artifacts.Run](), "predicate")
}
