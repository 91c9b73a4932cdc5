package openapi

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Two schemas can allow the same values in other words. The functions here find
// the differences that change only the words.

func (e *element) keyword(name string) field { return e.find(slotKeyword, name) }

func (e *element) has(keyword string) bool { return e.keyword(keyword).slot != "" }

func (e *element) isType(name string) bool { return e.keyword("type").text == `"`+name+`"` }

func (e *element) alternatives() []field { return slices.Concat(e.in(slotOneOf), e.in(slotAnyOf)) }

// with returns an element at the same place with other fields.
func (e *element) with(fields ...[]field) *element {
	all := slices.Concat(fields...)
	slices.SortStableFunc(all, compareFields)
	return &element{at: e.at, fields: all}
}

// typesIn reads the value of a type keyword, as [typeLiteral] writes it.
func typesIn(literal string) []string {
	return slices.Sorted(strings.SplitSeq(strings.Trim(literal, "[]"), ","))
}

func allowsType(types []string, t string) bool {
	_, found := slices.BinarySearch(types, t)
	return found || t == `"integer"` && allowsType(types, `"number"`)
}

// typeOf returns the type of a value, both as literals.
func typeOf(value string) string {
	switch number, err := strconv.ParseFloat(value, 64); {
	case err == nil && number == math.Trunc(number):
		return `"integer"`
	case err == nil:
		return `"number"`
	}
	return map[byte]string{'"': `"string"`, '[': `"array"`, '{': `"object"`, 't': `"boolean"`, 'f': `"boolean"`, 'n': `"null"`}[value[0]]
}

// admitsAll reports whether one keyword of a schema is sure to allow every value of an enum. An absent one does.
func admitsAll(schema *element, keyword field, values []field) bool {
	types := typesIn(keyword.text)
	return keyword.slot == "" || !slices.ContainsFunc(values, func(value field) bool {
		if keyword.name == "type" {
			return !allowsType(types, typeOf(value.name)) && (value.name != "null" || !schema.has("nullable"))
		}
		return !isBound(keyword) || !withinBound(keyword, value.name)
	})
}

func withinBound(bound field, value string) bool {
	size, err := strconv.ParseFloat(value, 64)
	switch {
	case strings.HasSuffix(bound.name, "Length"):
		word, err := strconv.Unquote(value)
		if size = float64(utf8.RuneCountInString(word)); err != nil {
			return true // it bounds only strings
		}
	case !strings.HasSuffix(bound.name, "imum"):
		return false
	case err != nil:
		return true // it bounds only numbers
	}
	size *= boundSigns[bound.name]
	return size < slack(bound) || size == slack(bound) && !strings.HasPrefix(bound.name, "exclusive")
}

// isIdle reports whether a keyword changes nothing, because what travels is
// limited to an enum, and the side that takes it allows every value there.
func (d *differ) isIdle(c comparison, p pair) bool {
	given, taker, keyword := c.before, c.after, p.after
	if c.received {
		given, taker, keyword = c.after, c.before, p.before
	}
	values := given.in(slotEnum)
	return len(values) > 0 && (keyword.name == "type" || isBound(keyword)) && d.spend(weight(values)) && admitsAll(taker, keyword, values)
}

// allowsNullUnsaid reports whether a schema allows null without saying so, as one that allows anything does.
// A schema that describes an object or a list is taken to mean one, even without a type.
func allowsNullUnsaid(e *element) bool {
	listed := len(e.in(slotEnum)) == 0 || e.find(slotEnum, "null").slot != ""
	return listed && !e.has("type") && !e.has("schema") && len(e.in(slotEnum))+len(e.in(slotKeyword)) == len(e.fields)
}

// asEnum returns a choice among fixed values, as in oneOf: [{const: a}, {const: b}],
// as the enum that it means, if the other side has an enum.
func asEnum(e, other *element) *element {
	choices := e.alternatives()
	if len(choices) == 0 || len(e.in(slotEnum)) > 0 || len(other.in(slotEnum)) == 0 || len(e.in(slotOneOf)) > 0 && len(e.in(slotAnyOf)) > 0 {
		return e
	}
	var values []field
	for _, choice := range choices {
		own := choice.value.in(slotEnum)
		if len(own) == 0 || slices.ContainsFunc(choice.value.fields, func(f field) bool {
			return f.slot != slotEnum && (f.slot != slotKeyword || f.name != "type" || !admitsAll(choice.value, f, own))
		}) {
			return e
		}
		values = append(values, own...)
	}
	if e.has("nullable") && other.find(slotEnum, "null").slot != "" {
		values = append(values, field{slot: slotEnum, name: "null", at: e.at})
	}
	slices.SortStableFunc(values, compareFields)
	listed := len(values)
	if values = slices.CompactFunc(values, func(x, y field) bool { return x.name == y.name }); len(values) < listed && choices[0].slot == slotOneOf {
		return e // a oneOf refuses a value that two alternatives allow
	}
	return e.with(e.without(choices[0].slot).fields, values)
}

// asAnyOf returns a oneOf as an anyOf, if the other side has one. What a oneOf
// says beyond that becomes a keyword, unless no value can meet two alternatives.
func asAnyOf(e, other *element) *element {
	choices := slices.Clone(e.in(slotOneOf))
	if len(choices) == 0 || len(e.in(slotAnyOf)) > 0 || len(other.in(slotOneOf)) > 0 || len(other.in(slotAnyOf)) == 0 {
		return e
	}
	var rest []field
	if !exclusive(choices) {
		rest = append(rest, field{slot: slotKeyword, name: "oneOf", text: "exactly one alternative", at: choices[0].at})
	}
	for i := range choices {
		choices[i].slot = slotAnyOf
	}
	return e.with(e.without(slotOneOf).fields, choices, rest)
}

// exclusive reports whether the alternatives are all of different types.
func exclusive(choices []field) bool {
	var types []string
	for _, choice := range choices {
		if !choice.value.has("type") {
			return false
		}
		types = append(types, typesIn(strings.ReplaceAll(choice.value.keyword("type").text, "integer", "number"))...)
		if choice.value.has("nullable") {
			types = append(types, `"null"`)
		}
	}
	return len(slices.Compact(slices.Sorted(slices.Values(types)))) == len(types)
}
