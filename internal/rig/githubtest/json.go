package githubtest

import (
	"encoding/json"
	"fmt"
	"maps"
)

// object is a JSON object. GitHub's have up to a hundred fields and tell null
// from absent, which go-github's types cannot. GitHub's description checks
// them instead of the compiler.
type object map[string]any

// with adds fields to o.
func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// withURLs adds a NAME_url field for each name. Only their presence matters.
func (o object) withURLs(base string, names ...string) object {
	for _, name := range names {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

// objects renders a list, as [] when it is empty.
func objects[Item any](items []Item, render func(Item) object) []object {
	rendered := make([]object, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return rendered
}

// orNull renders a zero value as null.
func orNull[Value comparable](value Value) *Value {
	var zero Value
	if value == zero {
		return nil
	}
	return &value
}

func nodeID(kind string, id int64) string { return fmt.Sprintf("%s_kw%X", kind, id) }

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	must(err)
	return encoded
}
