package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A schemaKey names the schema objects that an element was merged from.
type schemaKey struct {
	first node
	rest  string
}

// schema returns the element for a value that must satisfy all of the nodes.
// It is filled later, so a cycle finds it here.
func (b *builder) schema(nodes ...node) *element {
	var distinct []node
	for _, n := range nodes {
		if n = b.dereference(n); n.exists() {
			distinct = append(distinct, n)
		}
	}
	slices.SortFunc(distinct, func(x, y node) int {
		return cmp.Or(strings.Compare(x.file.path, y.file.path), cmp.Compare(x.index, y.index))
	})
	if distinct = slices.Compact(distinct); len(distinct) == 0 {
		return b.element(b.root.at)
	}
	var rest []byte
	for _, n := range distinct[1:] {
		rest = fmt.Appendf(rest, "%p:%d ", n.file, n.index)
	}
	key := schemaKey{distinct[0], string(rest)}
	e := b.schemas[key]
	if e == nil {
		e = b.element(key.first)
		b.schemas[key] = e
		b.pending = append(b.pending, func() { b.fillSchema(e, b.conjunction(distinct...)) })
	}
	return e
}

// schemaField makes the schema of a parameter, property or media type. To have
// none is to have one that allows everything.
func (b *builder) schemaField(schema, owner node) field {
	if !schema.isSet() {
		return field{slot: slotSchema, value: b.element(owner), at: owner}
	}
	return field{slot: slotSchema, value: b.schema(schema), at: schema}
}

// merged are the keywords that fillSchema reads itself. Any other is a literal.
var merged = map[string]bool{
	"type": true, "nullable": true, "x-nullable": true, "enum": true, "const": true, "x-extensible-enum": true,
	"minimum": true, "maximum": true, "exclusiveMinimum": true, "exclusiveMaximum": true,
	"properties": true, "required": true, "patternProperties": true, "dependentSchemas": true, "dependentRequired": true,
	"additionalProperties": true, "unevaluatedProperties": true, "propertyNames": true,
	"items": true, "prefixItems": true, "additionalItems": true, "unevaluatedItems": true, "contentSchema": true,
	"oneOf": true, "anyOf": true, "discriminator": true, "not": true, "if": true, "then": true, "else": true, "contains": true,
}

func (b *builder) fillSchema(e *element, c conjunction) {
	b.keywords(e, c)
	b.enum(e, c)
	b.properties(e, c)
	// A schema that allows everything still marks what it meets as evaluated.
	tracksEvaluation := len(c.values("unevaluatedProperties"))+len(c.values("unevaluatedItems")) > 0
	for _, keyword := range []string{"additionalProperties", "propertyNames", "items", "additionalItems", "contentSchema"} {
		schemas := slices.DeleteFunc(c.values(keyword), node.isArray)
		if len(schemas) > 0 && (tracksEvaluation || !b.conjunction(schemas...).isEmpty()) {
			e.add(field{slot: slotSubschema, name: keyword, value: b.schema(schemas...), at: schemas[0]})
		}
	}
	for _, group := range unmergeable {
		holders := slices.DeleteFunc(slices.Clone(c.parts), func(part object) bool { return !slices.ContainsFunc(group, part.has) })
		for _, part := range holders {
			holder := e
			if len(holders) > 1 {
				holder = b.element(part.at)
				e.add(field{slot: slotSubschema, name: "allOf", value: holder, at: part.at})
			}
			for _, keyword := range group {
				if part.has(keyword) {
					b.applicator(holder, c, part, keyword)
				}
			}
		}
	}
	for _, part := range c.parts {
		b.positions(e, part)
		// A $dynamicRef elsewhere may land on these without any reference to them.
		for _, definition := range b.plain(part.get("$defs")).entries {
			if anchor := b.plain(definition.value).get("$dynamicAnchor"); anchor.isString() {
				e.add(field{slot: slotSubschema, name: "$dynamicAnchor " + b.word(anchor), value: b.schema(definition.value), at: anchor})
			}
		}
	}
}

// unmergeable are groups of keywords that mean something only within one schema
// object. Where several objects have a group, each stays a member of an allOf.
var unmergeable = [][]string{
	{"oneOf"}, {"anyOf"}, {"discriminator"}, {"not"}, {"if", "then", "else"}, {"contains"},
	{"patternProperties"}, {"dependentSchemas"}, {"unevaluatedProperties"}, {"unevaluatedItems"},
}

func (b *builder) applicator(e *element, c conjunction, part object, keyword string) {
	value := part.get(keyword)
	switch keyword {
	case "oneOf", "anyOf":
		if b.typeUnion(part, keyword) != nil {
			return
		}
		alternatives, _ := b.alternatives(part, keyword)
		if len(alternatives) == 0 {
			e.set(keyword, b.literal(value), value)
		}
		in := slotOneOf
		if keyword == "anyOf" {
			in = slotAnyOf
		}
		for _, n := range alternatives {
			if !b.spend(stepsPerField) {
				return
			}
			e.add(field{slot: in, label: b.alternativeName(n), value: b.schema(n), at: n})
		}
	case "discriminator":
		b.discriminator(e, c, part)
	case "patternProperties", "dependentSchemas":
		for _, entry := range b.entries(e, part, keyword) {
			e.add(field{slot: slotSubschema, name: keyword + " " + entry.key, value: b.schema(entry.value), at: entry.value})
		}
	default:
		e.add(field{slot: slotSubschema, name: keyword, value: b.schema(value), at: value})
	}
}

// positions adds the schemas of a tuple, which older drafts give as items.
func (b *builder) positions(e *element, part object) {
	tuple := b.items(e, part, "prefixItems")
	if part.get("items").isArray() {
		tuple = append(tuple, b.items(e, part, "items")...)
	}
	for i, n := range tuple {
		e.add(field{slot: slotSubschema, name: "prefixItems " + strconv.Itoa(i), value: b.schema(n), at: n})
	}
}

func (b *builder) properties(e *element, c conjunction) {
	declared, required := map[string][]node{}, map[string]node{}
	for _, part := range c.parts {
		for _, property := range b.entries(e, part, "properties") {
			declared[property.key] = append(declared[property.key], property.value)
		}
		for _, name := range b.items(e, part, "required") {
			required[b.word(name)] = name
		}
		for _, dependent := range b.entries(e, part, "dependentRequired") {
			if !dependent.value.isArray() {
				e.set("dependentRequired "+dependent.key, b.literal(dependent.value), dependent.value)
			}
			for _, name := range b.list(dependent.value) {
				if !b.spend(stepsPerField + len(dependent.key)/bytesPerStep) {
					return
				}
				e.add(field{slot: slotKeyword, name: "dependentRequired", text: dependent.key + ": " + b.word(name), at: name})
			}
		}
	}
	names := slices.Sorted(maps.Keys(declared))
	b.shutOut(e, c, names)
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if declared[name] == nil {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if !b.spend(2 * stepsPerField) {
			return
		}
		at, schemas := required[name], declared[name]
		schema := field{slot: slotSchema}
		if len(schemas) > 0 {
			schema.at, schema.value = schemas[0], b.schema(schemas...)
		} else {
			schema = b.schemaField(node{}, at)
		}
		property := b.element(schema.at)
		property.add(schema)
		if at.exists() {
			property.set("required", "true", at)
		}
		e.add(field{slot: slotProperty, name: name, value: property, at: schema.at})
	}
}

// shutOut records what merging would lose: additionalProperties or
// unevaluatedProperties in one member of an allOf applies to the properties
// that only other members declare.
func (b *builder) shutOut(e *element, c conjunction, names []string) {
	if len(c.parts) == 1 {
		return
	}
	for _, part := range c.parts {
		for _, keyword := range []string{"additionalProperties", "unevaluatedProperties"} {
			rest := part.get(keyword)
			if !rest.isSet() || b.conjunction(rest).isEmpty() || !b.spend(len(names)) {
				continue
			}
			seen := conjunction{parts: []object{part}}
			if keyword == "unevaluatedProperties" {
				seen = b.conjunction(part.at)
			}
			own := map[string]bool{}
			for _, properties := range seen.values("properties") {
				for _, property := range b.object(properties).entries {
					own[property.key] = true
				}
			}
			for _, name := range names {
				if !own[name] && b.spend(stepsPerField+len(name)/bytesPerStep) {
					e.add(field{slot: slotSubschema, name: keyword + " for " + name, value: b.schema(rest), at: rest})
				}
			}
		}
	}
}
