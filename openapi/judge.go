package openapi

import (
	"cmp"
	"slices"
	"strings"
)

// enter returns the stance inside a pair of parts.
func (c comparison) enter(p pair) stance {
	s, inner := c.stance, c.stance
	inner.required, inner.orNull = false, false
	switch f := p.after; f.slot {
	case slotStatus:
		inner.received, inner.response = !s.received, true
	case slotCallback:
		inner.received = !s.received
	case slotParameter, slotHeader:
		inner.parameter = true
	case slotMediaType:
		inner.parameter = false
	case slotProperty:
		inner.unsent = s.unsent || s.leavesOut(p.before) && s.leavesOut(p.after)
		inner.required = p.before.value.isRequired() || p.after.value.isRequired()
	case slotOneOf, slotAnyOf:
		inner.orNull = c.before.find(slotKeyword, "nullable").slot != "" && c.after.find(slotKeyword, "nullable").slot != ""
	case slotSchema:
		inner.required = s.required
	case slotSubschema:
		keyword, _, _ := strings.Cut(f.name, " ")
		inner.opaque = s.opaque || slices.Contains([]string{"not", "if", "contains", "$dynamicAnchor"}, keyword)
	}
	return inner
}

// leavesOut reports whether a property never travels in this direction.
func (s stance) leavesOut(property field) bool {
	keyword := "readOnly"
	if s.response {
		keyword = "writeOnly"
	}
	return property.slot == slotProperty && property.value.find(slotSchema, "").value.find(slotKeyword, keyword).text == "true"
}

// narrowingBreaks reports the verdict on a change that only allows less, if
// narrows is set, or only allows more: a client must be able to send all that
// it could, and must receive nothing new.
func (s stance) narrowingBreaks(narrows bool) bool { return narrows != s.received }

// breaks reports whether a difference can break a client of the base. Whatever
// no rule shows to be compatible does.
func (d *differ) breaks(c comparison, p pair) bool {
	f := p.field()
	changed := !p.added() && !p.removed()
	switch {
	case c.unsent, c.leavesOut(f), f.name == "deprecated" && (f.slot == slotSetting || f.slot == slotKeyword):
		return false
	case c.opaque:
		return true
	}
	switch f.slot {
	case slotCallback, slotServer:
		return p.removed()
	case slotParameter, slotHeader, slotProperty, slotBody:
		return d.advisor.memberBreaks(c.stance, p)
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
		if f.name == "nullable" && c.orNull {
			return false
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
		if narrows, shifted := shiftedBound(c, f.name); shifted {
			return c.narrowingBreaks(narrows)
		}
		return d.advisor.keywordBreaks(c, p)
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
		types := strings.Split(strings.Trim(outer, "[]"), ",")
		slices.Sort(types)
		return !slices.ContainsFunc(strings.Split(strings.Trim(inner, "[]"), ","), func(t string) bool {
			_, found := slices.BinarySearch(types, t)
			return !found
		})
	}
	narrows = holds(p.before.text, p.after.text)
	return narrows, narrows || holds(p.after.text, p.before.text)
}

// shiftedBound reports whether a bound went from inclusive to exclusive or
// back, which is two differences with one verdict, and whether that narrows.
func shiftedBound(c comparison, keyword string) (narrows, shifted bool) {
	for _, names := range numericBounds {
		if !slices.Contains(names[:], keyword) {
			continue
		}
		only := func(e *element) field {
			inclusive, exclusive := e.find(slotKeyword, names[0]), e.find(slotKeyword, names[1])
			if inclusive.slot != "" && exclusive.slot != "" {
				return field{}
			}
			return cmp.Or(inclusive, exclusive)
		}
		if was, is := only(c.before), only(c.after); isBound(was) && isBound(is) && was.name != is.name {
			return slack(is) < slack(was) || slack(is) == slack(was) && is.name == names[1], true
		}
	}
	return false, false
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
