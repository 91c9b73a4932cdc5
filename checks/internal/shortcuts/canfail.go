package shortcuts

import (
	"slices"
	"strconv"

	"exitcheck/text/lazy"
)

// canFail reports whether a test or helper has an assertion that can fail: its own, or one in a helper that it calls.
// A helper that the change does not show is trusted if its name says that it checks, or if it is given the test.
func (s *side) canFail(t *test) bool {
	return s.assertsItself(t) || slices.ContainsFunc(t.handoffs, func(h handoff) bool {
		if fails, known := s.failing[h.name]; known {
			return fails
		}
		return h.isCheck || h.takesTest
	})
}

// assertsNothing reports whether a test runs, and passes whatever the code gives back.
// An example is held to its output, a fuzz test looks for crashes, a factory returns its tests, and some tests are meant to fail.
func (s *side) assertsNothing(t *test) bool {
	return t.runs() && !t.hasSubtests && !t.setsUp && !s.canFail(t) && !isFixture(t.path) && !needsNoAssertion.MatchString(t.name) &&
		!slices.ContainsFunc(t.restraints, func(r restraint) bool { return r.signal == testSkipped })
}

var needsNoAssertion = lazy.Regexp(`^(Benchmark|Example|Fuzz)`)

// assertsItself does not count a function such as assertClose that is known to do nothing.
func (s *side) assertsItself(t *test) bool {
	return slices.ContainsFunc(t.asserters, func(name string) bool { return !s.isHollow(name) })
}

func (s *side) isHollow(name string) bool {
	fails, known := s.failing[name]
	return known && !fails
}

// resolveHelpers finds the helpers that may fail a test. One that calls what the change does not show may.
func (s *side) resolveHelpers() {
	s.failing = map[string]bool{}
	for _, h := range s.helpers {
		s.failing[h.name] = false
	}
	callers := map[string][]string{}
	var queue []string
	for _, h := range s.helpers {
		called := slices.Clone(h.asserters)
		for _, c := range h.handoffs {
			called = append(called, c.name)
		}
		for _, name := range called {
			if _, known := s.failing[name]; known && name != h.name {
				callers[name] = append(callers[name], h.name)
			} else {
				queue = append(queue, h.name)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !s.failing[name] {
			s.failing[name], queue = true, append(queue, callers[name]...)
		}
	}
}

// isDisarmed reports whether a test or helper has lost its means to fail, and nothing came in their place.
func isDisarmed(base, head *side, was, now *test) bool {
	if head.assertsItself(now) || !base.assertsItself(was) && (head.canFail(now) || !base.canFail(was)) {
		return false
	}
	// What only sets a test up was there before, and may fail without checking anything.
	checked := map[string]bool{}
	for _, h := range was.handoffs {
		checked[h.name] = checked[h.name] || h.isCheck
	}
	return !slices.ContainsFunc(now.handoffs, func(h handoff) bool {
		wasCheck, wasCalled := checked[h.name]
		return !head.isHollow(h.name) && (!wasCalled && !was.words.has(h.name) || h.isCheck && wasCheck)
	})
}

// isNeutralised reports whether an assertion that could fail has given way to one that cannot.
func isNeutralised(was, now *test) bool {
	return now.assertions < was.assertions && now.inert > was.inert
}

// compareHelpers reports the helpers that can no longer fail the tests that call them.
func compareHelpers(base, head *side) []Hit {
	p := pairing[*test]{base: base.helpers, head: head.helpers}
	p.same(func(t *test) string { return t.name + " " + t.body })
	p.same(func(t *test) string { return strconv.Itoa(t.file) + " " + t.name })
	p.alike(func(t *test) string { return t.name }, likeness, shareOfRenamed/2)
	seen := sightings{}
	for _, pair := range p.pairs {
		switch was, now := pair[0], pair[1]; {
		case was.body == now.body && was.inert == now.inert || isFixture(now.path):
		case isNeutralised(was, now):
			seen.add(now, testEmptied, now.line, "gives the helper", "an assertion that cannot fail")
		case !isDisarmed(base, head, was, now):
		case checkingName.MatchString(was.name) || !was.setsUp || now.prints > was.prints:
			seen.add(now, testEmptied, now.line, "leaves no assertion that can fail in the helper", "")
		default:
			seen.add(now, assertionsRemoved, now.line, "leaves no assertion in the helper", "")
		}
	}
	return seen.hits()
}
