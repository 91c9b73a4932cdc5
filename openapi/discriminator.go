package openapi

import (
	"maps"
	"path"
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

	all := b.choicesOf(part, o)
	// A schema that extends one of the choices can only be that choice or its heirs.
	possible := all.entries
	for _, other := range c.parts {
		if narrower := all.extending[other.at]; other.at != part.at && len(narrower) > 0 && len(narrower) < len(possible) {
			possible = narrower
		}
	}
	if !b.spend(stepsPerField * (len(possible) + len(all.unresolved.fields))) {
		return
	}
	e.fields = append(e.fields, all.unresolved.fields...)
	for _, choice := range possible {
		e.add(field{slot: slotMapping, name: choice.key, value: b.schema(choice.value), at: choice.value})
	}
}

// choices are what one discriminator selects. They are worked out once, since
// each of a thousand heirs may inherit the discriminator.
type choices struct {
	entries    []entry
	extending  map[node][]entry // for each choice, itself and those that extend it
	unresolved element          // settings for the mappings that point at nothing
}

func (b *builder) choicesOf(part, discriminator object) choices {
	all, known := b.choices[part.at]
	if known {
		return all
	}
	all.extending = map[node][]entry{}
	add := func(value string, schema node) {
		all.entries = append(all.entries, entry{value, schema})
		all.extending[schema] = []entry{}
	}
	for _, mapping := range b.entries(&all.unresolved, discriminator, "mapping") {
		if target := b.dereference(b.mapped(mapping.value)); target.exists() {
			add(mapping.key, target)
		} else {
			all.unresolved.set("mapping "+mapping.key, b.literal(mapping.value), mapping.value)
		}
	}
	mapped := maps.Clone(all.extending)
	for _, named := range b.selectable(part) {
		if target := b.dereference(named.value); mapped[target] == nil {
			add(named.key, target)
		}
	}
	for _, choice := range all.entries {
		for ancestor := range b.lineage(choice.value) {
			if all.extending[ancestor] != nil {
				all.extending[ancestor] = append(all.extending[ancestor], choice)
			}
		}
	}
	b.choices[part.at] = all
	return all
}

// mapped follows a value of a mapping: a reference, or the name of a component.
// One that points at nothing in its own file is common, and compares as text.
func (b *builder) mapped(value node) node {
	text := b.word(value)
	if named := b.child(b.components(), text); named.exists() {
		return named
	}
	if fragment, local := strings.CutPrefix(text, "#"); local {
		if target := b.descend(value.file.root(), unescape(fragment), 0); target.exists() {
			return target
		}
		return b.descend(b.root.at, unescape(fragment), 0)
	}
	if !value.isString() || !strings.ContainsAny(text, "/#") && !slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(text)) {
		return node{}
	}
	return b.follow(value)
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
	if !b.spend(len(b.lineages[schema])) {
		return nil
	}
	return b.lineages[schema]
}

// components is the object that holds the named schemas.
func (b *builder) components() node {
	pointer := "/components/schemas"
	if b.swagger {
		pointer = "/definitions"
	}
	section := b.descend(b.root.at, pointer, 0)
	if ref := b.child(section, "$ref"); ref.isString() {
		return b.follow(ref)
	}
	return section
}
