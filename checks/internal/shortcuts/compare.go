package shortcuts

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/text/lazy"
)

// How much of a test's vocabulary must be found again.
const (
	shareOfRenamed  = 0.7 // in one new test, to be that test under another name
	shareOfReplaced = 0.7 // in all new and extended tests together
)

// A sighting is a signal about one test. Those that differ only in the test become one hit.
type sighting struct {
	signal, path string
	line         int
	verb, reason string
}

type sightings map[sighting][]string

func (s sightings) add(t *test, signal string, line int, verb, reason string) {
	key := sighting{signal, t.path, line, verb, reason}
	if names := s[key]; len(names) == 0 || names[len(names)-1] != t.name {
		s[key] = append(names, t.name)
	}
}

func (s sightings) hits() []Hit {
	const named = 3
	var hits []Hit
	for key, names := range s {
		var quoted []string
		for _, name := range names[:min(len(names), named)] {
			quoted = append(quoted, quote(name))
		}
		list := strings.Join(quoted, ", ")
		if len(names) > named {
			list += fmt.Sprintf(" and %d more", len(names)-named)
		}
		hits = append(hits, hit(key.signal, key.path, key.line, strings.TrimSpace(key.verb+" "+list+" "+key.reason)))
	}
	return hits
}

// A lineage pairs each test of the base with itself on the head, and knows what may explain those that are gone.
type lineage struct {
	pairing[*test]
	successors successors
	deleted    deletedCode
}

func (c *sourceChange) followTests() lineage {
	l := lineage{pairing: pairTests(c.base.tests, c.head.tests), successors: successors{}}
	for _, pair := range l.pairs {
		if was, now := pair[0], pair[1]; now.runs() && now.hasOutgrown(was) {
			l.successors.add(was, now)
		}
	}
	for _, now := range l.head {
		if now.runs() {
			l.successors.add(nil, now)
		}
	}
	l.deleted = findDeletedCode(c, l.base)
	return l
}

func (t *test) hasOutgrown(was *test) bool {
	return t.assertions > was.assertions || t.cases > was.cases || len(t.words) > len(was.words)+2 || len(t.table) > len(was.table)
}

// compareTests follows each test of the base into the head, and reports what became of it.
func (c *sourceChange) compareTests(labels *filter) []Hit {
	base, head, p := c.base, c.head, c.followTests()
	seen := sightings{}
	var fresh []string // the words of tests that are new or have grown
	for _, pair := range p.pairs {
		was, now := pair[0], pair[1]
		if was.runs() {
			seen.compare(was, now, isDisarmed(base, head, was, now))
			seen.compareLabels(was, now, labels)
		}
		if now.runs() && now.hasOutgrown(was) {
			fresh = append(append(fresh, now.words...), now.table...)
		}
	}
	skippedBefore := map[string]bool{}
	for _, t := range base.tests {
		for _, r := range t.restraints {
			skippedBefore[r.reason] = true
		}
	}
	for _, t := range p.head {
		if t.runs() {
			fresh = append(append(fresh, t.words...), t.table...)
		}
		if head.assertsNothing(t) {
			seen.add(t, testAssertsNothing, t.line, "adds", "with no assertion that can fail")
		}
		for _, r := range t.restraints {
			if r.certain && r.signal == testSkipped && !isFixture(t.path) && !skippedBefore[r.reason] {
				seen.add(t, testSkipped, r.line, "skips the new test", r.reason)
			}
		}
	}
	replacements, sunset := newVocabulary(fresh), sunsetWords(base, head)
	for _, t := range p.base {
		switch {
		case !t.runs() || t.hasSubtests || strings.HasPrefix(t.name, "Benchmark"):
		case p.deleted.retires(t) != "" || slices.ContainsFunc(t.words, func(w string) bool { return sunset[w] }):
			seen.add(t, testRetired, 0, "removes", "together with code under test")
		case t.words.shareIn(replacements) >= shareOfReplaced || p.successors.of(t, head) != nil:
			seen.add(t, testReplaced, 0, "replaces", "with other tests")
		default:
			seen.add(t, testDeleted, 0, "removes", "")
		}
	}
	return seen.hits()
}

func likeness(was, now *test) float64 { return was.words.shareIn(now.words) }

func pairTests(base, head []*test) pairing[*test] {
	p := pairing[*test]{base: base, head: head}
	place := func(t *test) string { return strconv.Itoa(t.file) + " " + t.scope + "\n" + t.name }
	file := func(t *test) string { return strconv.Itoa(t.file) }
	p.same(func(t *test) string { return place(t) + t.body })
	p.same(func(t *test) string { return file(t) + t.body + t.name })
	p.same(place)
	p.same(func(t *test) string { return t.body + t.name })
	p.same(func(t *test) string { return t.body })
	p.same(func(t *test) string { return file(t) + " " + t.name })
	p.alike(func(t *test) string { return t.name }, likeness, shareOfRenamed/2)
	p.alike(file, likeness, shareOfRenamed)
	// A name that stays much the same makes up for more changes to the code.
	names := map[*test]vocabulary{}
	for _, t := range slices.Concat(p.base, p.head) {
		names[t] = newVocabulary(slices.DeleteFunc(wordsOf(t.name), func(w string) bool { return among(w, "test should it the a") }))
	}
	p.alike(file, func(was, now *test) float64 {
		if likeness(was, now) < shareOfEdited {
			return 0
		}
		return names[was].shareIn(names[now])
	}, shareOfRenamed)
	return p
}

func (s sightings) compare(was, now *test, disarmed bool) {
	added := newRestraints(was.restraints, now.restraints)
	for _, r := range added {
		verb := "skips"
		if r.signal == testExcluded {
			verb = "leaves out"
		}
		s.add(now, r.signal, r.line, verb, r.reason)
	}
	switch {
	case len(added) > 0 || was.body == now.body && was.cases == now.cases && was.inert == now.inert:
	case now.actions == 0 && was.actions > 0, disarmed:
		s.add(now, testEmptied, now.line, "leaves no assertion that can fail in", "")
	case isNeutralised(was, now):
		s.add(now, testEmptied, now.line, "gives", "an assertion that cannot fail")
	case now.assertions < was.assertions:
		s.add(now, assertionsRemoved, now.line, "leaves", fmt.Sprintf("with %d of its %d assertions", now.assertions, was.assertions))
	case now.cases < was.cases && now.assertions == was.assertions:
		s.add(now, assertionsRemoved, now.line, "leaves", "with fewer cases")
	case now.weak > was.weak && now.assertions == was.assertions:
		s.add(now, assertionsWeakened, now.line, "gives", "an assertion that more results meet")
	case now.escapes > was.escapes:
		s.add(now, assertionsWeakened, now.line, "gives", "a new way to end without failing")
	case now.name != was.name:
		s.add(now, testReplaced, now.line, "puts", "in place of "+quote(was.name))
	case now.assertions == was.assertions && changesValues(was, now):
		s.add(now, expectationChanged, now.line, "changes a value that", "expects")
	}
}

func (s sightings) compareLabels(was, now *test, labels *filter) {
	had := newVocabulary(slices.Clone(was.labels))
	for _, label := range now.labels {
		if had.has(label) {
			continue
		}
		if by := labels.leftOutBy(label, now.path); by != "" {
			s.add(now, testExcluded, now.line, "gives", "the label "+quote(label)+", which is left out by "+quote(by))
		}
	}
}

func changesValues(was, now *test) bool {
	for shape, values := range was.expectations {
		if current, ok := now.expectations[shape]; ok && current != values {
			return true
		}
	}
	return false
}

// newRestraints returns those of now that neither were there nor merely widen one that was.
func newRestraints(was, now []restraint) []restraint {
	if len(now) >= maxRestraints && len(was) < maxRestraints {
		return now[:1]
	}
	var added []restraint
	for _, r := range now[:min(len(now), 2*maxRestraints)] {
		if !slices.ContainsFunc(was[:min(len(was), 2*maxRestraints)], r.noTighterThan) {
			added = append(added, r)
		}
	}
	return added
}

func (r restraint) noTighterThan(base restraint) bool {
	if r.key == base.key {
		return true
	}
	return r.signal == testExcluded && base.signal == testExcluded && !strings.Contains(r.key, "(") &&
		strings.Contains(" || "+r.key+" || ", " || "+base.key+" || ")
}

var testAffix = lazy.Regexp(`^(test_|Test)|([._-](test|spec)s?|Tests?|IT|Spec)$`)

// subject names the file that a test file is named after, as in "pay.go" for "pay_test.go".
func subject(file string) string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if slices.Contains([]string{"index", "mod", "lib", "main", "__init__", "tests", "test"}, testAffix.ReplaceAllString(stem, "")) {
		stem = path.Base(path.Dir(file))
	}
	return "/" + testAffix.ReplaceAllString(stem, "")
}
