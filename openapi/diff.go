package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A stance is all that a verdict needs to know of the way to a difference.
type stance struct {
	received  bool // the client receives this, rather than sends it
	response  bool // it is part of a response, whoever sends that
	parameter bool // it is written as text in a URL or header
	property  bool // it is a property, or the schema of one
	required  bool // and that property is required
	harmless  bool // it never travels this way, as what is readOnly is not sent, or its schema loses no value
	orNull    bool // it is an alternative of a choice that allows null already
	opaque    bool // it is under a keyword such as not, where wider may mean narrower

	sentIn string // for a parameter that the client sends, and none of its parts: path, query, header or cookie
}

// A comparison is two elements of different classes, seen in one stance. It is
// worked out once, however many operations reach it.
type comparison struct {
	before, after *element
	stance
}

type outcome struct {
	comparison
	known       bool
	differences []difference
	inner       []edge
	visitor     int // the last walk that came here
}

type edge struct {
	via   field
	quiet bool // the only media type need not be named
	to    *outcome
}

// A difference is one field added, removed or changed.
type difference struct {
	pair
	breaking bool
	at       node // in the head
}

// A step is the way by which a walk came to an outcome.
type step struct {
	*edge
	from int // index of the step before; -1 at the start
}

type differ struct {
	*budget
	outcomes map[comparison]*outcome
	answers  map[question]answer // of oasdiff
	walks    int
	steps    []step
	changes  []Change
}

// apiSubject stands in place of an operation for what all operations inherit.
const apiSubject = "the API"

func diffWires(b *budget, before, after wire) ([]Change, error) {
	classify(b, slices.Concat(before.elements, after.elements))
	if b.err != nil {
		return nil, b.err
	}
	d := &differ{budget: b, outcomes: map[comparison]*outcome{}, answers: map[question]answer{}}
	// Servers that both sides inherit are reported once, not for each operation.
	movedServers := before.api.at.exists() && before.servers.class != after.servers.class
	if movedServers {
		d.walk(apiSubject, comparison{before: before.servers, after: after.servers})
	}
	for p := range differing(before.api.fields, after.api.fields) {
		name := p.field().label
		if p.added() || p.removed() {
			d.report(name, difference{p, p.removed(), cmp.Or(p.after.at, after.api.at)}, stance{}, nil)
			continue
		}
		was, is := p.before.value, p.after.value
		if movedServers && before.isInherited(was) && after.isInherited(is) {
			was, is = was.without(slotServer), is.without(slotServer)
		}
		d.walk(name, comparison{was, is, stance{received: p.after.slot == slotWebhook}})
	}
	if b.err != nil {
		return nil, b.err
	}
	slices.SortFunc(d.changes, func(x, y Change) int {
		return cmp.Or(strings.Compare(x.Operation, y.Operation), strings.Compare(x.Rule, y.Rule), strings.Compare(x.Message, y.Message),
			strings.Compare(x.Path, y.Path), cmp.Compare(x.Line, y.Line), cmp.Compare(rank(x), rank(y)))
	})
	return slices.Compact(d.changes), nil
}

func rank(c Change) int {
	if c.Breaking {
		return 0
	}
	return 1
}

func (w wire) isInherited(operation *element) bool {
	return slices.Equal(operation.in(slotServer), w.servers.fields)
}

func (e *element) without(s slot) *element {
	return &element{at: e.at, fields: slices.DeleteFunc(slices.Clone(e.fields), func(f field) bool { return f.slot == s })}
}

// walk reports every difference that one operation reaches. It goes breadth
// first, so each is reported once, by the shortest way to it.
func (d *differ) walk(operation string, start comparison) {
	d.walks++
	d.steps = append(d.steps[:0], step{&edge{quiet: true, to: d.outcome(start)}, -1})
	for i := 0; i < len(d.steps); i++ {
		o := d.steps[i].to
		if !o.known {
			d.workOut(o)
		}
		if !d.spend(1 + len(o.inner)) {
			return
		}
		for _, found := range o.differences {
			d.report(operation, found, o.stance, d.trail(i))
		}
		for j := range o.inner {
			if e := &o.inner[j]; e.to.visitor != d.walks {
				e.to.visitor = d.walks
				d.steps = append(d.steps, step{e, i})
			}
		}
	}
}

// trail lists the fields that lead to a step, innermost first.
func (d *differ) trail(i int) []field {
	var trail []field
	for ; i >= 0 && d.spend(1); i = d.steps[i].from {
		if e := d.steps[i].edge; !e.quiet {
			trail = append(trail, e.via)
		}
	}
	return trail
}

func (d *differ) report(operation string, found difference, s stance, trail []field) {
	if len(d.changes) == maxChanges {
		d.fail(fmt.Errorf("%w: there are more than the limit of %d changes; make fewer at once", errTooComplex, maxChanges))
	}
	if !d.spend(stepsPerPlace * len(trail)) {
		return
	}
	d.changes = append(d.changes, Change{
		Operation: subject(operation), Rule: rule(found.pair, s), Message: message(found.pair, trail), Breaking: found.breaking,
		Path: found.at.file.path, Line: found.at.line(),
	})
}

func (d *differ) outcome(c comparison) *outcome {
	if d.outcomes[c] == nil {
		d.outcomes[c] = &outcome{comparison: c}
	}
	return d.outcomes[c]
}

func (d *differ) workOut(o *outcome) {
	o.known = true
	c := o.comparison
	if one, repeats := asOneValue(c); repeats {
		was, is := c.before.find(slotSchema, "").value.keyword("type"), c.after.find(slotSchema, "").value.keyword("type")
		c.after, o.differences = one, append(o.differences, difference{pair{was, is}, o.opaque, is.at})
	}
	if !d.spend(stepsPerPair + weight(c.before.fields) + weight(c.after.fields)) {
		return
	}
	keepsAll, losesOne := d.tryValues(c)
	c.harmless = c.harmless || keepsAll
	c.before, c.after = asEnum(c.before, c.after), asEnum(c.after, c.before)
	c.before, c.after = asAnyOf(c.before, c.after), asAnyOf(c.after, c.before)
	var pairs []pair
	for p := range differing(aligned(c.before, c.after)) {
		if !d.spend(2 * stepsPerPair) {
			return
		}
		pairs = append(pairs, p)
	}
	for _, p := range d.renameMediaTypes(o.stance, pairs) {
		if p.before.value == nil || p.after.value == nil {
			o.differences = append(o.differences, difference{p, d.breaks(c, p), cmp.Or(p.after.at, o.after.at)})
			continue
		}
		if p.isRenamed() {
			o.differences = append(o.differences, difference{p, false, p.after.at})
		}
		quiet := p.after.slot == slotSchema || p.after.slot == slotMediaType && len(o.after.in(slotMediaType)) == 1
		inner := comparison{o.before, o.after, c.stance}.enter(p)
		inner.opaque = inner.opaque || losesOne && p.after.slot == slotOneOf // a wider alternative may overlap another
		o.inner = append(o.inner, edge{p.after, quiet, d.outcome(comparison{p.before.value, p.after.value, inner})})
	}
	// Differences that are each harmless may lose a value together, as when two alternatives of a oneOf now allow it.
	if losesOne && !c.parameter && len(o.inner) == 0 && len(o.differences) > 0 && !slices.ContainsFunc(o.differences, func(found difference) bool { return found.breaking }) {
		o.differences[0].breaking = true
	}
}

// weight is the cost of pairing fields, which looks into the members of a set.
func weight(fields []field) int {
	steps := 0
	for set := range sets(fields) {
		for _, f := range set {
			steps += 1 + (len(f.name)+len(f.text)+len(f.label))/bytesPerStep
			if f.value != nil && (len(set) > 1 || f.name == "" && f.slot != slotSchema) {
				for _, inner := range f.value.fields {
					steps += 1 + len(inner.name)/bytesPerStep
				}
			}
		}
	}
	return steps
}

// aligned returns the fields of two elements in a form in which each
// difference between them can be judged by itself.
func aligned(before, after *element) (was, is []field) {
	// A schema that allows nothing has no parts to compare.
	switch old, now := before.keyword("schema"), after.keyword("schema"); {
	case old.text == "false" && now.text == "":
		return []field{old}, nil
	case now.text == "false" && old.text == "":
		return nil, []field{now}
	}
	before, after = asAlternative(before, after), asAlternative(after, before)
	for _, s := range []slot{slotEnum, slotOneOf, slotAnyOf} {
		before, after = asConstraint(before, after, s), asConstraint(after, before, s)
	}
	return before.fields, after.fields
}

// asAlternative returns e as a choice of one, if the other side is a choice among schemas with at most a type beside it.
func asAlternative(e, other *element) *element {
	isNullable := func(f field) bool { return f.slot == slotKeyword && f.name == "nullable" }
	isType := func(f field) bool { return f.slot == slotKeyword && f.name == "type" }
	choices := other.alternatives()
	if len(choices) == 0 || len(e.alternatives()) > 0 || len(e.fields) == 0 ||
		slices.ContainsFunc(other.fields, func(f field) bool { return f.slot != choices[0].slot && !isNullable(f) && !isType(f) }) {
		return e
	}
	choice := e
	if e.has("nullable") {
		choice = e.with(slices.DeleteFunc(slices.Clone(e.fields), isNullable))
	}
	beside := slices.DeleteFunc(slices.Clone(e.fields), func(f field) bool { return !isNullable(f) && (!other.has("type") || !isType(f)) })
	return e.with(beside, []field{{slot: choices[0].slot, value: choice, at: e.at}})
}

// asConstraint folds the choices in a slot into one constraint if the other
// side has none: to add the first enum values narrows, while to add more widens.
func asConstraint(e, other *element, s slot) *element {
	choices := e.in(s)
	if len(choices) == 0 || len(other.in(s)) > 0 {
		return e
	}
	var names []string
	for _, choice := range choices {
		names = append(names, cmp.Or(choice.name, choice.label, "…"))
	}
	keyword, _, _ := strings.Cut(string(s), " ")
	return e.with(e.without(s).fields, []field{{slot: slotKeyword, name: keyword, text: "[" + strings.Join(names, ",") + "]", at: choices[0].at}})
}
