package openapi

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// keywords adds the literal constraints of a schema, each in one spelling.
func (b *builder) keywords(e *element, c conjunction) {
	var found []field
	add := func(name, text string, at node) {
		found = append(found, field{slot: slotKeyword, name: name, text: text, at: at})
	}
	types, typed := b.types(c)
	if numbers := slices.Contains(types, "number"); len(types) > 1 {
		types = slices.DeleteFunc(types, func(t string) bool { return t == "null" || t == "integer" && numbers })
	}
	if typed.exists() {
		add("type", typeLiteral(types), typed)
	}
	if c.null.allows() && !slices.Equal(types, []string{"null"}) {
		add("nullable", "true", cmp.Or(append(c.values("nullable"), typed, e.at)...))
	}
	for _, part := range c.parts {
		if !part.at.isObject() && !part.at.isTrue() {
			add("schema", b.literal(part.at), part.at)
		}
		if part.get("type").text() == "file" {
			add("format", `"binary"`, part.at)
		}
		for _, bound := range numericBounds {
			name, limit, exclusive := bound[0], part.get(bound[0]), part.get(bound[1])
			if exclusive.isTrue() {
				name = bound[1]
			} else if exclusive.isSet() && !exclusive.isFalse() {
				add(bound[1], b.literal(exclusive), exclusive)
			}
			if limit.isSet() {
				add(name, b.literal(limit), limit)
			}
		}
		for _, entry := range part.entries {
			if merged[entry.key] || isAnnotation(entry.key) || !entry.value.isSet() {
				continue
			}
			if entry.key != "default" {
				b.referredBy(e, entry.value)
			}
			if name, text := respell(entry.key, b.literal(entry.value)); name != "" && b.spend(stepsPerField) {
				add(name, text, entry.value)
			}
		}
	}
	slices.SortStableFunc(found, tightestFirst)
	e.fields = append(e.fields, slices.CompactFunc(found, func(x, y field) bool {
		return x.name == y.name && (x.text == y.text || isBound(x) && isBound(y))
	})...)
}

// respell gives a keyword as 3.0 spells it, or no name if it states the default.
func respell(keyword, text string) (string, string) {
	switch keyword + " " + text {
	case `contentEncoding "base64"`:
		return "format", `"byte"`
	case `contentMediaType "` + octetStream + `"`:
		return "format", `"binary"`
	case "minLength 0", "minItems 0", "minProperties 0", "minContains 1", "xml {}",
		"uniqueItems false", "readOnly false", "writeOnly false", "deprecated false":
		return "", ""
	}
	return keyword, text
}

var numericBounds = [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}}

// boundSigns is 1 for an upper bound and -1 for a lower one.
var boundSigns = map[string]float64{
	"maximum": 1, "exclusiveMaximum": 1, "maxLength": 1, "maxItems": 1, "maxProperties": 1,
	"minimum": -1, "exclusiveMinimum": -1, "minLength": -1, "minItems": -1, "minProperties": -1,
}

func isBound(f field) bool {
	if boundSigns[f.name] == 0 {
		return false
	}
	_, err := strconv.ParseFloat(f.text, 64)
	return err == nil
}

// slack is greater for a bound that allows more.
func slack(f field) float64 {
	if !isBound(f) {
		return 0
	}
	limit, _ := strconv.ParseFloat(f.text, 64)
	return boundSigns[f.name] * limit
}

func tightestFirst(x, y field) int {
	return cmp.Or(strings.Compare(x.name, y.name), cmp.Compare(slack(x), slack(y)), strings.Compare(x.text, y.text))
}

// types returns the sorted types that every part allows, and where the first is stated.
func (b *builder) types(c conjunction) (types []string, at node) {
	for _, part := range c.parts {
		places := [...]node{part.get("type"), part.get("oneOf"), part.get("anyOf")}
		for i, stated := range [...][]string{b.ownTypes(part), b.typeUnion(part, "oneOf"), b.typeUnion(part, "anyOf")} {
			if stated == nil {
				continue
			}
			if file := slices.Index(stated, "file"); file >= 0 {
				stated[file] = "string"
			}
			slices.Sort(stated)
			if at.exists() {
				types = commonTypes(types, stated)
			} else {
				types, at = slices.Compact(stated), places[i]
			}
		}
	}
	return types, at
}

func commonTypes(x, y []string) []string {
	allows := func(types []string, t string) bool {
		_, found := slices.BinarySearch(types, t)
		return found || t == "integer" && slices.Contains(types, "number")
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(x, y))))
	return slices.DeleteFunc(all, func(t string) bool { return !allows(x, t) || !allows(y, t) })
}

// typeUnion returns the types of a oneOf or anyOf that is how 3.0 spells a list of types.
func (b *builder) typeUnion(part object, keyword string) []string {
	alternatives, _ := b.alternatives(part, keyword)
	var types []string
	for _, n := range alternatives {
		only := b.onlyTypes(n)
		if len(only) != 1 {
			return nil
		}
		types = append(types, only[0])
	}
	// A oneOf refuses a value that two alternatives allow.
	slices.Sort(types)
	overlap := len(slices.Compact(slices.Clone(types))) < len(types) || slices.Contains(types, "integer") && slices.Contains(types, "number")
	if keyword == "oneOf" && overlap {
		return nil
	}
	return types
}

func typeLiteral(types []string) string {
	quoted := make([]string, len(types))
	for i, t := range types {
		quoted[i] = strconv.Quote(t)
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// enum adds the values that every enum and const allows.
func (b *builder) enum(e *element, c conjunction) {
	var allowed map[string]node
	restrict := func(values []node) {
		if !b.spend(2 * stepsPerField * len(values)) {
			return
		}
		both := map[string]node{}
		for _, value := range values {
			if text := b.literal(value); allowed == nil || allowed[text].exists() {
				both[text] = value
			}
		}
		allowed = both
	}
	wrapped := c.null.allows()
	for _, part := range c.parts {
		for _, value := range b.items(e, part, "x-extensible-enum") {
			e.add(field{slot: slotKeyword, name: "x-extensible-enum", text: b.literal(value), at: value})
		}
		values := b.items(e, part, "enum")
		if len(values) > 0 {
			restrict(values)
		}
		if part.get("const").exists() {
			restrict([]node{part.get("const")})
		} else if len(values) == 0 {
			continue
		}
		wrapped = wrapped && !saysNullable(part) && !slices.Contains(b.ownTypes(part), "null")
	}
	// An enum inside a nullable schema allows null without listing it.
	if allowed != nil && wrapped {
		allowed["null"] = e.at
	}
	// To list both booleans says no more than their type.
	if len(allowed) == 2 && allowed["true"].exists() && allowed["false"].exists() && !c.null.allows() && slices.ContainsFunc(e.fields, func(f field) bool { return f.name == "type" && f.text == `"boolean"` }) {
		return
	}
	if allowed != nil && len(allowed) == 0 {
		e.add(field{slot: slotKeyword, name: "schema", text: "false", at: e.at})
	}
	for _, text := range slices.Sorted(maps.Keys(allowed)) {
		e.add(field{slot: slotEnum, name: text, at: allowed[text]})
	}
}
