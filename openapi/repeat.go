package openapi

import (
	"slices"
	"strings"
)

// asOneValue returns a parameter that has become a list as what it says of a list of one value,
// which is all that a client of the base sends. It reports false for any other change.
func asOneValue(c comparison) (*element, bool) {
	single, list := c.before.find(slotSchema, ""), c.after.find(slotSchema, "")
	if c.sentIn == "" || single.value == nil || list.value == nil || !list.value.isType("array") || !isScalar(single.value) {
		return nil, false
	}
	isJoiner := func(f field) bool {
		return f.slot == slotSetting && (f.name == "explode" || f.name == "style" && strings.HasSuffix(f.text, `Delimited"`))
	}
	// Where values are joined rather than repeated, an old one may hold the separator.
	if (c.sentIn != "query" || slices.ContainsFunc(c.after.fields, isJoiner)) && mayHoldSeparator(single.value) {
		return nil, false
	}
	item, own := &element{at: list.value.at}, []field(nil)
	for _, f := range list.value.fields {
		switch {
		case isItems(f):
			item = f.value
		case f.slot != slotKeyword:
			return nil, false
		case f.name == "nullable" || f.name == "default" || f.name == "deprecated":
			own = append(own, f)
		case f.name != "type" && f.name != "uniqueItems" && f.name+f.text != "minItems1" && (f.name != "maxItems" || slack(f) < 1):
			return nil, false
		}
	}
	list.value = item.with(item.fields, slices.DeleteFunc(own, func(f field) bool { return item.has(f.name) }))
	rest := slices.DeleteFunc(slices.Clone(c.after.fields), func(f field) bool { return f.slot == slotSchema || isJoiner(f) })
	return c.after.with(rest, []field{list}), true
}

func isScalar(schema *element) bool {
	isCompound := func(t string) bool { return t == `"array"` || t == `"object"` }
	if values := schema.in(slotEnum); len(values) > 0 {
		return !slices.ContainsFunc(values, func(value field) bool { return isCompound(typeOf(value.name)) })
	}
	return schema.has("type") && !slices.ContainsFunc(typesIn(schema.keyword("type").text), isCompound)
}

func mayHoldSeparator(schema *element) bool {
	if values := schema.in(slotEnum); len(values) > 0 {
		return slices.ContainsFunc(values, func(value field) bool { return strings.ContainsAny(value.name, ", |") })
	}
	return allowsType(typesIn(schema.keyword("type").text), `"string"`) &&
		!slices.Contains([]string{`"uuid"`, `"date"`, `"date-time"`}, schema.keyword("format").text)
}
