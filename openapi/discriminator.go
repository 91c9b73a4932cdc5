package openapi

import (
	"slices"
	"strings"
)

// discriminator adds the property that tells schemas apart, and the schema
// that each of its values selects. A schema without a mapping is selected by
// its name, so here the name of a component is on the wire, and so is a
// component that nothing refers to.
func (b *builder) discriminator(e *element, c conjunction, part object) {
	written := part.get("discriminator")
	property, o := written, object{}
	if written.isObject() {
		o = b.object(written)
		property = o.get("propertyName")
	}
	e.set("discriminator", b.literal(property), written)
	b.settings(e, o, "propertyName", "mapping", "defaultMapping")
	if fallback := o.get("defaultMapping"); fallback.isSet() {
		e.add(field{slot: slotSubschema, name: "defaultMapping", value: b.schema(b.mapped(fallback)), at: fallback})
	}

	var choices []entry
	mapped := map[node]bool{}
	for _, mapping := range b.entries(e, o, "mapping") {
		target := b.mapped(mapping.value)
		if !target.exists() {
			e.set("mapping "+mapping.key, b.literal(mapping.value), mapping.value)
			continue
		}
		choices = append(choices, entry{mapping.key, target})
		mapped[b.dereference(target)] = true
	}
	for _, named := range b.selectable(part) {
		if !mapped[b.dereference(named.value)] {
			choices = append(choices, named)
		}
	}

	// A schema that extends one of the choices can only be that choice or its heirs.
	extended := slices.DeleteFunc(slices.Clone(choices), func(choice entry) bool { return !c.seen[choice.value] })
	b.spend(len(choices) * len(extended))
	for _, choice := range choices {
		if !slices.ContainsFunc(extended, func(x entry) bool { return x.value != part.at && !b.lineage(choice.value)[x.value] }) {
			e.add(field{slot: slotMapping, name: choice.key, value: b.schema(choice.value), at: choice.value})
		}
	}
}

// mapped follows a value of a mapping: a reference, or the name of a component.
// One that points at nothing in its own file is common, and compares as text.
func (b *builder) mapped(value node) node {
	text := b.word(value)
	if named := b.child(b.components(), text); named.exists() {
		return named
	}
	if fragment, local := strings.CutPrefix(text, "#"); local {
		for _, start := range []node{value.file.root(), b.root.at} {
			target, err := b.descend(start, unescape(fragment), 0)
			if b.fail(err); target.exists() {
				return target
			}
		}
		return node{}
	}
	if !value.isString() || !strings.ContainsAny(text, "/#") && !isFileName(text) {
		return node{}
	}
	return b.follow(value)
}

func isFileName(text string) bool {
	return strings.HasSuffix(text, ".json") || strings.HasSuffix(text, ".yaml") || strings.HasSuffix(text, ".yml")
}

// selectable lists the named schemas that a discriminator chooses among: its
// alternatives, or else the components that extend its schema.
func (b *builder) selectable(part object) []entry {
	alternatives := slices.Concat(b.list(part.get("oneOf")), b.list(part.get("anyOf")))
	if len(alternatives) == 0 {
		return b.heirsOf(part.at)
	}
	var named []entry
	for _, n := range alternatives {
		if ref := b.plain(n).get("$ref"); ref.isString() {
			named = append(named, entry{referredName(b.word(ref)), b.follow(ref)})
		}
	}
	return named
}

func (b *builder) heirsOf(parent node) []entry {
	if b.heirs == nil {
		b.heirs = map[node][]entry{}
		for _, component := range b.object(b.components()).entries {
			self := b.dereference(component.value)
			for ancestor := range b.lineage(self) {
				if ancestor != self {
					b.heirs[ancestor] = append(b.heirs[ancestor], entry{component.key, self})
				}
			}
		}
	}
	b.spend(len(b.heirs[parent]))
	return b.heirs[parent]
}

// lineage is a schema and all that it extends.
func (b *builder) lineage(schema node) map[node]bool {
	if b.lineages[schema] == nil {
		b.lineages[schema] = b.conjunction(schema).seen
	}
	return b.lineages[schema]
}

// components is the object that holds the named schemas.
func (b *builder) components() node {
	pointer := "/components/schemas"
	if b.swagger {
		pointer = "/definitions"
	}
	section, err := b.descend(b.root.at, pointer, 0)
	b.fail(err)
	if ref := b.child(section, "$ref"); ref.isString() {
		return b.follow(ref)
	}
	return section
}
