package openapi

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A schema that allows few values can be spelled in many ways: as an enum, a choice among
// constants, a boolean, a short range. To compare two of them, each value is tried.

// Limits on what is tried. Past one, the schemas are compared keyword by keyword.
const (
	maxRange   = 256 // integers between two bounds
	maxChoices = 4   // choices within each other
)

// tryValues reports whether the side that takes a value surely allows all that the side that gives
// it does, or surely refuses one. Neither holds unless the side that gives allows few.
func (d *differ) tryValues(c comparison) (keepsAll, losesOne bool) {
	given, taker := c.before, c.after
	if c.received {
		given, taker = taker, given
	}
	values, keepsAll := d.valuesOf(given, 0)
	if !keepsAll || c.opaque || c.harmless {
		return false, false
	}
	// What both sides say alike keeps the same values out of both.
	for p := range differing(given.fields, taker.fields) {
		if !isTried(p.field()) {
			return false, false
		}
	}
	for _, value := range values {
		gives, sureOfGiven := d.admits(given, value, 0)
		takes, sure := d.admits(taker, value, 0)
		// Tools disagree on whether a nullable enum must list null.
		mayGive := gives || !sureOfGiven || value == "null" && given.has("nullable")
		keepsAll, losesOne = keepsAll && (takes || !mayGive), losesOne || gives && sure && !takes
	}
	return keepsAll, losesOne
}

// isTried reports whether [differ.admits] knows all that a field does.
func isTried(f field) bool {
	return f.slot == slotEnum || f.slot == slotOneOf || f.slot == slotAnyOf ||
		f.slot == slotKeyword && (isScalarBound(f) || slices.Contains([]string{"type", "nullable", "default", "deprecated"}, f.name))
}

func isScalarBound(f field) bool {
	// A float cannot tell larger whole numbers apart.
	return isBound(f) && math.Abs(slack(f)) < 1<<53 && (strings.HasSuffix(f.name, "Length") || strings.HasSuffix(f.name, "imum"))
}

// valuesOf returns, as literals, at least the values that a schema allows. It reports false if they are not few.
func (d *differ) valuesOf(e *element, depth int) (values []string, finite bool) {
	if depth > maxChoices || !d.spend(1+len(e.fields)) {
		return nil, false
	}
	if e.has("nullable") {
		values = append(values, "null")
	}
	if listed := e.in(slotEnum); len(listed) > 0 {
		for _, value := range listed {
			values = append(values, value.name)
		}
		return values, true
	}
	if choices := e.alternatives(); len(choices) > 0 {
		for _, choice := range choices {
			more, finite := d.valuesOf(choice.value, depth+1)
			if !finite {
				return nil, false
			}
			values = append(values, more...)
		}
		return values, true
	}
	switch {
	case e.isType("null"):
		return []string{"null"}, true
	case e.isType("boolean"):
		return append(values, "true", "false"), true
	case !e.isType("integer"):
		return nil, false
	}
	least, most := math.Inf(-1), math.Inf(1)
	for _, f := range e.in(slotKeyword) {
		if isScalarBound(f) && strings.HasSuffix(f.name, "inimum") {
			least = max(least, -furthest(f, true))
		} else if isScalarBound(f) && strings.HasSuffix(f.name, "aximum") {
			most = min(most, furthest(f, true))
		}
	}
	for n := least; most-least < maxRange && n <= most; n++ {
		values = append(values, strconv.Itoa(int(n)))
	}
	return values, most-least < maxRange
}

// admits reports whether a schema allows a value. It is not sure if an alternative has a keyword that is not tried.
func (d *differ) admits(e *element, value string, depth int) (admits, sure bool) {
	if depth > maxChoices || !d.spend(1+len(value)/bytesPerStep+len(e.in(slotKeyword))) ||
		depth > 0 && slices.ContainsFunc(e.fields, func(f field) bool { return !isTried(f) }) {
		return false, false
	}
	if len(e.in(slotEnum)) > 0 && e.find(slotEnum, value).slot == "" {
		return false, true
	}
	if value == "null" && e.has("nullable") {
		return true, true
	}
	for _, f := range e.in(slotKeyword) {
		if (f.name == "type" || isScalarBound(f)) && !admitsAll(e, f, []field{{name: value}}) {
			return false, true
		}
	}
	for _, s := range []slot{slotOneOf, slotAnyOf} {
		met := 0
		for _, choice := range e.in(s) {
			meets, sure := d.admits(choice.value, value, depth+1)
			if !sure {
				return false, false
			} else if meets {
				met++
			}
		}
		if len(e.in(s)) > 0 && (met == 0 || met > 1 && s == slotOneOf) {
			return false, true
		}
	}
	return true, true
}
