package openapi

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A pair is a field of the base and the field of the head that took its place.
// The zero field stands for one that was added or removed.
type pair struct{ before, after field }

func (p pair) added() bool   { return p.before.slot == "" }
func (p pair) removed() bool { return p.after.slot == "" }

// isRenamed reports whether a media type stands in for another.
func (p pair) isRenamed() bool {
	return p.before.slot == slotMediaType && !p.removed() && p.before.name != p.after.name
}

// field is the side that exists, the head's if both do.
func (p pair) field() field {
	if p.removed() {
		return p.before
	}
	return p.after
}

// differing pairs the fields of two elements, and leaves out those that are the same.
func differing(before, after []field) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for len(before)+len(after) > 0 {
			var next field
			if len(before) == 0 || len(after) > 0 && compareFields(after[0], before[0]) < 0 {
				next = after[0]
			} else {
				next = before[0]
			}
			var was, is []field
			was, before = cutSet(before, next)
			is, after = cutSet(after, next)
			if len(was) == 1 && len(is) == 1 && was[0].text == is[0].text && was[0].class() == is[0].class() {
				continue
			}
			for _, p := range matchSet(was, is) {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// matchSet pairs the members of a set. After the equal ones, it tries ever
// weaker likenesses, and takes a match only where there is no other, so that
// the order of the members never decides.
func matchSet(before, after []field) []pair {
	content := func(f field) string { return strconv.Itoa(int(f.class())) + " " + f.text }
	before, after = dropEqual(before, after, func(f field) string { return content(f) + " " + f.label })
	before, after = dropEqual(before, after, content)

	var pairs []pair
	for _, likeness := range []func(field) string{tags, func(f field) string { return f.label }, shape, kind} {
		if len(before) == 0 || len(after) == 0 {
			break
		}
		was, is := groupBy(before, likeness), groupBy(after, likeness)
		unique := func(f field) bool {
			key := likeness(f)
			return key != "" && len(was[key]) == 1 && len(is[key]) == 1
		}
		for _, f := range after {
			if unique(f) {
				pairs = append(pairs, pair{was[likeness(f)][0], f})
			}
		}
		before, after = slices.DeleteFunc(before, unique), slices.DeleteFunc(after, unique)
	}
	for _, f := range before {
		pairs = append(pairs, pair{before: f})
	}
	for _, f := range after {
		pairs = append(pairs, pair{after: f})
	}
	return pairs
}

// dropEqual returns copies of both lists without the members that the other has too.
func dropEqual(before, after []field, key func(field) string) ([]field, []field) {
	without := func(fields, others []field) []field {
		counts := map[string]int{}
		for _, f := range others {
			counts[key(f)]++
		}
		return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
			counts[key(f)]--
			return counts[key(f)] >= 0
		})
	}
	return without(before, after), without(after, before)
}

func groupBy(fields []field, key func(field) string) map[string][]field {
	groups := map[string][]field{}
	for _, f := range fields {
		groups[key(f)] = append(groups[key(f)], f)
	}
	return groups
}

// tags are the properties with one possible value, by which alternatives are told apart.
func tags(f field) string {
	var found strings.Builder
	for _, property := range f.value.in(slotProperty) {
		if values := property.value.find(slotSchema, "").value.in(slotEnum); len(values) == 1 {
			found.WriteString(property.name + "=" + values[0].name[:min(len(values[0].name), maxQuoted)] + " ")
		}
	}
	return found.String()
}

func shape(f field) string {
	var names strings.Builder
	for _, property := range f.value.in(slotProperty) {
		names.WriteString(property.name + " ")
	}
	return names.String()
}

// kind is the weakest likeness. Alternatives must share a type, and a
// requirement of nothing is unlike any other.
func kind(f field) string {
	switch {
	case f.slot == slotOneOf || f.slot == slotAnyOf:
		return "type " + f.value.keyword("type").text
	case isAnonymous(f), f.name == "x-extensible-enum", f.name == "dependentRequired":
		return ""
	}
	return string(f.slot)
}

func isAnonymous(f field) bool { return f.slot == slotSecurity && len(f.value.fields) == 0 }
