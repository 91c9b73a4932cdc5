package openapi

import (
	"cmp"
	"slices"
)

// A conjunction is the schema objects that one value must satisfy together: a
// schema, what its $ref points at, the members of its allOf, and theirs in turn.
type conjunction struct {
	parts []object
	seen  map[node]bool
	null  nullability
}

// nullability is what schemas say of null. Of two the greater counts.
type nullability int

const (
	nullUnsaid nullability = iota
	nullAllowed
	nullRefused
	nullDeclared // by a schema that says nothing else of the type, as in allOf: [$ref, {nullable: true}]
)

func (n nullability) allows() bool { return n == nullAllowed || n == nullDeclared }

func (b *builder) conjunction(nodes ...node) conjunction {
	var c conjunction
	for _, n := range nodes {
		c.null = max(c.null, b.gather(&c, n, 0))
	}
	return c
}

func (b *builder) gather(c *conjunction, n node, depth int) nullability {
	if !n.isSet() || c.seen[n] {
		return nullUnsaid
	}
	if depth > maxDepth {
		b.fail(n.errorf("$ref and allOf nest deeper than the limit of %d levels", maxDepth))
		return nullUnsaid
	}
	if c.seen == nil {
		c.seen = map[node]bool{}
	}
	c.seen[n] = true
	return b.gatherObject(c, b.plain(n), depth)
}

func (b *builder) gatherObject(c *conjunction, o object, depth int) nullability {
	var inner []node
	for _, keyword := range []string{"$ref", "$dynamicRef"} {
		if o.get(keyword).isString() {
			inner = append(inner, b.follow(o.get(keyword)))
			o = o.without(keyword)
		}
	}
	if o.get("allOf").isArray() {
		inner = append(inner, b.list(o.get("allOf"))...)
		o = o.without("allOf")
	}
	orNull, oneOfNull := false, false
	for _, keyword := range []string{"oneOf", "anyOf"} {
		alternatives, null := b.alternatives(o, keyword)
		orNull = orNull || null
		oneOfNull = oneOfNull || null && keyword == "oneOf"
		if len(alternatives) == 1 && !o.has("discriminator") {
			inner = append(inner, alternatives[0])
			o = o.without(keyword)
		}
	}
	c.parts = append(c.parts, o)

	null := nullUnsaid
	for _, n := range inner {
		null = max(null, b.gather(c, n, depth+1))
	}
	types := b.ownTypes(o)
	switch {
	case saysNullable(o) && len(types) == 0 && len(inner) == 0 && !o.has("oneOf") && !o.has("anyOf"):
		return nullDeclared
	case saysNullable(o):
		return nullAllowed
	case len(types) > 0 && !slices.Contains(types, "null"):
		return nullRefused
	case oneOfNull && null == nullAllowed && len(types) == 0:
		return nullRefused // a oneOf refuses a value that two alternatives allow
	case orNull, null == nullDeclared, len(types) > 0 && null != nullRefused:
		return nullAllowed
	}
	return null
}

func saysNullable(o object) bool { return o.get("nullable").isTrue() || o.get("x-nullable").isTrue() }

// alternatives lists the members of a oneOf or anyOf apart from {type: null},
// and reports whether that was among them.
func (b *builder) alternatives(o object, keyword string) (others []node, null bool) {
	if !o.get(keyword).isArray() {
		return nil, false
	}
	all := b.list(o.get(keyword))
	for _, n := range all {
		if slices.Equal(b.onlyTypes(n), []string{"null"}) {
			null = true
		} else {
			others = append(others, n)
		}
	}
	if len(others) == 0 {
		return all, null
	}
	return others, null
}

// onlyTypes returns the types of a schema that says nothing else.
func (b *builder) onlyTypes(n node) []string {
	o := b.plain(b.dereference(n))
	if slices.ContainsFunc(o.entries, func(e entry) bool { return e.key != "type" && !isAnnotation(e.key) }) {
		return nil
	}
	return b.ownTypes(o)
}

func (b *builder) ownTypes(o object) []string {
	written := o.get("type")
	if written.exists() && !written.isArray() {
		return []string{b.word(written)}
	}
	var types []string
	for _, t := range b.list(written) {
		types = append(types, b.word(t))
	}
	return types
}

// dereference skips schemas that are nothing but a $ref.
func (b *builder) dereference(n node) node {
	for range maxDepth {
		o := b.plain(n)
		ref := o.get("$ref")
		if !ref.isString() || slices.ContainsFunc(o.entries, func(e entry) bool { return e.key != "$ref" && !isAnnotation(e.key) }) {
			return n
		}
		n = b.follow(ref)
	}
	b.fail(endlessReference(n))
	return node{}
}

// isAnnotation reports whether a keyword of a schema leaves the wire alone.
// The two extensions stand in for what Swagger 2.0 and enum cannot say, and
// $defs counts only through what refers to it.
func isAnnotation(keyword string) bool {
	switch keyword {
	case "x-nullable", "x-extensible-enum":
		return false
	case "$schema", "$id", "$anchor", "$dynamicAnchor", "$defs", "definitions":
		return true
	}
	return isProse(keyword)
}

// values lists what the parts give for one keyword.
func (c conjunction) values(keyword string) []node {
	var values []node
	for _, part := range c.parts {
		if value := part.get(keyword); value.isSet() {
			values = append(values, value)
		}
	}
	return values
}

// isEmpty reports whether every value satisfies the schemas.
func (c conjunction) isEmpty() bool {
	return !slices.ContainsFunc(c.parts, func(part object) bool {
		return !part.at.isObject() && !part.at.isTrue() ||
			slices.ContainsFunc(part.entries, func(e entry) bool { return !isAnnotation(e.key) })
	})
}

func (b *builder) isScalar(schema node) bool {
	types, _ := b.types(b.conjunction(schema))
	return len(types) > 0 && !slices.Contains(types, "array") && !slices.Contains(types, "object")
}

// isBinary reports whether a schema says "any bytes" and nothing else.
func (b *builder) isBinary(schema node) bool {
	o := b.plain(b.dereference(schema))
	for _, e := range o.entries {
		switch e.key + " " + e.value.shortText() {
		case "type string", "type file", "format binary", "contentMediaType " + octetStream:
		default:
			if !isAnnotation(e.key) {
				return false
			}
		}
	}
	return o.has("format") || o.has("contentMediaType") || o.get("type").text() == "file"
}

// alternativeName is what a reader would call a member of a oneOf or anyOf.
func (b *builder) alternativeName(n node) string {
	o := b.plain(n)
	if o.get("$ref").isString() {
		return referredName(b.word(o.get("$ref")))
	}
	return b.word(cmp.Or(o.get("title"), o.get("type")))
}
