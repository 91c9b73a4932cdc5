package openapi

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An element is a part of what goes over the wire: the API, an operation, a
// parameter, a schema. Elements form a graph, cyclic where schemas are, in
// which every spelling of the same thing has become one.
type element struct {
	at     node
	fields []field // sorted by slot and name
	class  int32   // equal for elements that are the same on the wire; see classify
}

// A field is one fact about an element. Slot, name, text and value are what is
// compared. Several fields with one slot and name are a set.
type field struct {
	slot  slot
	name  string
	text  string   // a literal, or
	value *element // a part
	label string   // what the description calls it, where that is not the name
	at    node
}

// A slot is a kind of field, in the words that messages use for it.
type slot string

const (
	slotOperation slot = "operation"
	slotWebhook   slot = "webhook"
	slotCallback  slot = "callback"
	slotServer    slot = "server"
	slotVariable  slot = "server variable"

	slotParameter slot = "parameter"
	slotBody      slot = "request body"
	slotStatus    slot = "response status"
	slotHeader    slot = "header"
	slotMediaType slot = "media type"
	slotEncoding  slot = "encoding"

	slotSecurity slot = "security requirement"
	slotScheme   slot = "security scheme"
	slotScope    slot = "scope"
	slotFlow     slot = "OAuth flow"
	slotOffered  slot = "OAuth scope"

	slotSchema    slot = "schema"
	slotProperty  slot = "property"
	slotEnum      slot = "enum value"
	slotOneOf     slot = "oneOf alternative"
	slotAnyOf     slot = "anyOf alternative"
	slotMapping   slot = "discriminator value"
	slotSubschema slot = "subschema"  // named by its keyword
	slotKeyword   slot = "constraint" // a schema's literal, named by its keyword
	slotSetting   slot = "setting"    // any other literal, named by its key
)

func (e *element) add(f field) { e.fields = append(e.fields, f) }

func (e *element) set(name, text string, at node) {
	e.add(field{slot: slotSetting, name: name, text: text, at: at})
}

func compareFields(a, b field) int {
	return cmp.Or(cmp.Compare(a.slot, b.slot), strings.Compare(a.name, b.name))
}

// in returns the fields in one slot. The value of a literal is nil, and has none.
func (e *element) in(s slot) []field {
	if e == nil {
		return nil
	}
	start := sort.Search(len(e.fields), func(i int) bool { return e.fields[i].slot >= s })
	end := sort.Search(len(e.fields), func(i int) bool { return e.fields[i].slot > s })
	return e.fields[start:end]
}

// find returns the first field with the slot and name, or the zero field.
func (e *element) find(s slot, name string) field {
	if i, found := slices.BinarySearchFunc(e.fields, field{slot: s, name: name}, compareFields); found {
		return e.fields[i]
	}
	return field{}
}

func (e *element) isRequired() bool { return e.find(slotSetting, "required").text == "true" }

// isProse reports whether a key of an OpenAPI object or a schema leaves the
// wire alone. It is never asked of a name that the author chose.
func isProse(key string) bool {
	switch key {
	case "description", "summary", "title", "example", "examples", "externalDocs", "$comment", "tags", "operationId", "links":
		return true
	}
	return isExtension(key)
}

func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }

// A builder makes the elements of one description. A mistake that leaves the
// description comparable, such as an unknown key or a value of the wrong type,
// becomes a setting.
type builder struct {
	*source
	elements  []*element
	pending   []func() // elements still to fill: a queue, so that no chain of references grows the stack
	schemas   map[schemaKey]*element
	callbacks map[[2]node]*element
	flows     map[node]*element
	lineages  map[node]map[node]bool
	choices   map[node]choices
	heirs     map[node][]entry

	servers, security []field // what an operation inherits
}

func (b *builder) element(at node) *element {
	b.spend(stepsPerElement)
	e := &element{at: at}
	b.elements = append(b.elements, e)
	return e
}

// finish fills the pending elements and puts all fields in order.
func (b *builder) finish() {
	for i := 0; i < len(b.pending) && b.err == nil; i++ {
		b.pending[i]()
		b.pending[i] = nil
	}
	for _, e := range b.elements {
		slices.SortStableFunc(e.fields, compareFields)
	}
}

// settings adds every entry that is neither prose nor read by the caller.
func (b *builder) settings(e *element, o object, read ...string) {
	b.spend(len(o.entries))
	for _, entry := range o.entries {
		if entry.value.isSet() && !entry.value.isFalse() && !isProse(entry.key) && !slices.Contains(read, entry.key) && b.spend(stepsPerField) {
			e.set(entry.key, b.literal(entry.value), entry.value)
			b.referredBy(e, entry.value)
		}
	}
	if o.at.isSet() && !o.at.isObject() {
		e.set("value", b.literal(o.at), o.at)
	}
}

// referredBy adds what the references inside a literal point at, so that a
// change behind a key that is not understood is still seen.
func (b *builder) referredBy(e *element, literal node) {
	if !literal.isObject() && !literal.isArray() {
		return
	}
	if ref := b.plain(literal).get("$ref"); ref.isString() {
		e.add(field{slot: slotSubschema, name: "$ref " + b.word(ref), value: b.schema(literal), at: ref})
		return
	}
	for child := range literal.children() {
		b.referredBy(e, child)
	}
}

// entries reads a map of names under a key. What is no map becomes a setting.
func (b *builder) entries(e *element, o object, key string) []entry {
	named := b.object(o.get(key))
	if named.at.isSet() && !named.at.isObject() && named.at.raw() != "[]" {
		e.set(key, b.literal(named.at), named.at)
	}
	if !b.spend(stepsPerField * len(named.entries)) {
		return nil
	}
	return named.entries
}

// items reads a list under a key. What is no list becomes a setting.
func (b *builder) items(e *element, o object, key string) []node {
	n := o.get(key)
	if n.isObject() {
		n = b.object(n).at
	}
	if n.isSet() && !n.isArray() && !n.isFalse() && n.raw() != "{}" {
		e.set(key, b.literal(n), n)
		return nil
	}
	items := b.list(n)
	if !b.spend(stepsPerField * len(items)) {
		return nil
	}
	return items
}
