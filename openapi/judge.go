package openapi

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// enter returns the stance inside a pair of parts.
func (c comparison) enter(p pair) stance {
	s, inner := c.stance, c.stance
	inner.property, inner.required, inner.orNull, inner.sentIn = false, false, false, ""
	switch f := p.after; f.slot {
	case slotStatus:
		inner.received, inner.response = !s.received, true
	case slotCallback:
		inner.received = !s.received
	case slotParameter, slotHeader:
		if inner.parameter = true; f.slot == slotParameter && !s.received {
			inner.sentIn, _, _ = strings.Cut(f.name, " ")
		}
	case slotMediaType:
		inner.parameter = false
	case slotProperty:
		inner.harmless = s.harmless || s.leavesOut(p.before) && s.leavesOut(p.after)
		inner.property, inner.required = true, p.before.value.isRequired() || p.after.value.isRequired()
	case slotOneOf, slotAnyOf:
		inner.orNull = c.before.has("nullable") && c.after.has("nullable")
	case slotSchema:
		inner.property, inner.required = s.property, s.required
	case slotSubschema:
		keyword, _, _ := strings.Cut(f.name, " ")
		inner.opaque = s.opaque || slices.Contains([]string{"not", "if", "contains", "$dynamicAnchor"}, keyword)
	}
	return inner
}

// barring is the keyword that keeps a property from travelling in this direction. The API
// writes what is readOnly, so a webhook's request holds it just as a response does.
func (s stance) barring() string {
	if s.received {
		return "writeOnly"
	}
	return "readOnly"
}

// leavesOut reports whether a property never travels in this direction.
func (s stance) leavesOut(property field) bool {
	return property.slot == slotProperty && property.value.find(slotSchema, "").value.keyword(s.barring()).text == "true"
}

// narrowingBreaks reports the verdict on a change that only allows less, if
// narrows is set, or only allows more: a client must be able to send all that
// it could, and must receive nothing new.
func (s stance) narrowingBreaks(narrows bool) bool { return narrows != s.received }

// memberBreaks judges a property, parameter, header or body that came or went. A client
// may send, or count on, one that is optional.
func (s stance) memberBreaks(removed, required bool) bool {
	return removed || required && !s.received
}

// breaks reports whether a difference can break a client of the base. Whatever
// no rule shows to be compatible does.
func (d *differ) breaks(c comparison, p pair) bool {
	f := p.field()
	changed := !p.added() && !p.removed()
	switch {
	case c.harmless, c.leavesOut(f), f.name == "deprecated" && (f.slot == slotSetting || f.slot == slotKeyword):
		return false
	case c.opaque:
		return true
	}
	switch f.slot {
	case slotCallback, slotServer:
		return p.removed()
	case slotParameter, slotHeader, slotProperty, slotBody:
		return c.memberBreaks(p.removed(), f.value.isRequired())
	case slotStatus:
		return p.removed() && (c.received || !isFailure(f.name, c.after))
	case slotMediaType:
		// A client chooses among the media types, unless it is the one being called.
		return p.removed() || c.received != c.response
	case slotSecurity:
		return d.securityBreaks(c, p)
	case slotEnum, slotOneOf, slotAnyOf, slotMapping, slotFlow, slotOffered:
		return c.narrowingBreaks(p.removed())
	case slotScheme, slotScope:
		return c.narrowingBreaks(p.added())
	case slotSubschema:
		return !slices.Contains(narrowing, f.name) || c.narrowingBreaks(p.added())
	case slotKeyword:
		if f.name == "nullable" && (c.orNull || p.added() && allowsNullUnsaid(c.before) || p.removed() && allowsNullUnsaid(c.after)) || d.isIdle(c, p) {
			return false
		}
		if f.name == "readOnly" || f.name == "writeOnly" {
			// In one direction the property comes or goes, and in the other nothing happens.
			return f.name == c.barring() && c.memberBreaks(p.after.text == "true", c.required)
		}
		if f.name == "schema" && p.added() && c.property {
			return true // a property that allows no value is gone
		}
		if f.name == "x-extensible-enum" {
			return p.removed() && !c.received
		}
		if !changed && slices.Contains(narrowing, f.name) {
			return c.narrowingBreaks(p.added())
		}
		if narrows, nested := nestedTypes(p); nested {
			return c.narrowingBreaks(narrows)
		}
		// Any single value can be read as text, but a parameter that repeats cannot.
		if f.name == "type" && c.parameter && changed && (!isScalar(c.before) || !isScalar(c.after)) {
			return true
		}
		if order, shifted := shiftedBound(c, f.name); shifted {
			return order != 0 && c.narrowingBreaks(order < 0)
		}
		return d.keywordBreaks(c, p)
	case slotSetting:
		switch {
		case f.name == "bearerFormat":
			return false
		case changed || f.text != "true":
			return true
		case f.name == "required":
			return c.narrowingBreaks(p.added())
		case f.name == "allowEmptyValue" || f.name == "allowReserved":
			return c.narrowingBreaks(p.removed())
		}
	}
	return true
}

// narrowing are the keywords whose presence can only allow less.
var narrowing = []string{
	"schema", "enum", "oneOf", "anyOf", "allOf", "not", "contains", "then", "else",
	"items", "additionalItems", "unevaluatedItems", "itemSchema", "contentSchema",
	"additionalProperties", "unevaluatedProperties", "propertyNames", "dependentRequired",
}

// nestedTypes reports whether one list of types holds the other, and whether the new one is the smaller.
func nestedTypes(p pair) (narrows, nested bool) {
	if p.before.name != "type" || p.after.name != "type" {
		return false, false
	}
	holds := func(outer, inner string) bool {
		types := typesIn(outer)
		return !slices.ContainsFunc(typesIn(inner), func(t string) bool { return !allowsType(types, t) })
	}
	narrows = holds(p.before.text, p.after.text)
	return narrows, narrows || holds(p.after.text, p.before.text)
}

// shiftedBound reports whether a bound went from inclusive to exclusive or
// back, which is two differences with one verdict. The order is below zero if that narrows.
func shiftedBound(c comparison, keyword string) (order int, shifted bool) {
	for _, names := range numericBounds {
		if !slices.Contains(names[:], keyword) {
			continue
		}
		only := func(e *element) field {
			inclusive, exclusive := e.keyword(names[0]), e.keyword(names[1])
			if inclusive.slot != "" && exclusive.slot != "" {
				return field{}
			}
			return cmp.Or(inclusive, exclusive)
		}
		if was, is := only(c.before), only(c.after); isBound(was) && isBound(is) && was.name != is.name {
			whole := c.before.isType("integer") && c.after.isType("integer")
			return cmp.Compare(furthest(is, whole), furthest(was, whole)), true
		}
	}
	return 0, false
}

// furthest is the slack of the last number that a bound allows.
func furthest(bound field, whole bool) float64 {
	limit := slack(bound)
	if strings.HasPrefix(bound.name, "exclusive") {
		limit = math.Nextafter(limit, math.Inf(-1))
	}
	if whole {
		return math.Floor(limit)
	}
	return limit
}

// isFailure reports whether a status is an error, which no client needs to get.
func isFailure(status string, operation *element) bool {
	if status == "default" {
		return slices.ContainsFunc(operation.in(slotStatus), func(f field) bool { return strings.HasPrefix(f.name, "2") })
	}
	return strings.HasPrefix(status, "4") || strings.HasPrefix(status, "5")
}

// securityBreaks judges a requirement that came or went. One that went does no
// harm if another asks for no more than it did.
func (d *differ) securityBreaks(c comparison, p pair) bool {
	others := c.after
	if c.received {
		others = c.before
	}
	if p.removed() == c.received {
		return false
	}
	held := p.field().value.fields
	for _, other := range others.in(slotSecurity) {
		if !d.spend(stepsPerPair + weight(held) + weight(other.value.fields)) {
			break
		}
		if !slices.ContainsFunc(slices.Collect(differing(held, other.value.fields)), func(p pair) bool { return !p.removed() }) {
			return false
		}
	}
	return true
}
