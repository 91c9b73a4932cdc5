package checks

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strconv"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/formats/testreport"
)

// A departure is a test of the baseline whose id is gone for a reason.
type departure struct {
	ID          string `json:"id"`
	Now         string `json:"now,omitempty"`          // its id on the head
	Successor   string `json:"successor,omitempty"`    // the test that keeps its assertions
	RetiredWith string `json:"retired_with,omitempty"` // the deleted code that it tested
}

// A follower looks for the tests that are gone among those that are new.
type follower struct {
	gone, fresh []*testCase
	known       map[string]bool // whether the baseline has a new test's id, so that it has been told from its namesake already
	became      map[*testCase]*testCase
	retired     map[*testCase]departure
}

// followTests joins the two pairs of each test that has another id on the head. It also returns the tests that are retired.
func (r *reader) followTests(ctx context.Context, compared *testComparison, pairs []pair) ([]pair, map[*testCase]departure) {
	f := &follower{known: map[string]bool{}, became: map[*testCase]*testCase{}, retired: map[*testCase]departure{}}
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.head == nil }) {
		return pairs, nil
	}
	for _, p := range pairs {
		switch test := p.test(); {
		case p.base != nil && !compared.gone(p) || test.StandsFor != testreport.Itself || test.Broken || r.hidden().hides(test):
		case p.base == nil:
			f.fresh, f.known[test.Key()] = append(f.fresh, test), false
		default:
			f.gone = append(f.gone, test)
		}
	}
	for test := range baseOf(pairs) {
		if _, isFresh := f.known[test.Key()]; isFresh {
			f.known[test.Key()] = true
		}
	}
	if len(f.gone) > 0 && len(f.fresh) > 0 {
		now := stableIDs(inSuitesOf(f.fresh, headOf(pairs)))
		maps.DeleteFunc(now, func(test *testCase, _ string) bool { return f.known[test.Key()] })
		f.join(stableIDs(inSuitesOf(f.gone, baseOf(pairs))), now, func(*testCase) bool { return true })
	}
	if slices.ContainsFunc(f.gone, func(test *testCase) bool { return test.outcome != testreport.Skipped }) {
		f.followSources(r.fates(ctx), headOf(pairs))
	}

	taken := map[*testCase]bool{}
	for _, now := range f.became {
		taken[now] = true
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return taken[p.head] })
	for i, p := range pairs {
		if now := f.became[p.base]; now != nil {
			pairs[i].head = now
		}
	}
	return pairs, f.retired
}

func baseOf(pairs []pair) iter.Seq[*testCase] {
	return sideOf(pairs, func(p pair) *testCase { return p.base })
}

func headOf(pairs []pair) iter.Seq[*testCase] {
	return sideOf(pairs, func(p pair) *testCase { return p.head })
}

func sideOf(pairs []pair, side func(pair) *testCase) iter.Seq[*testCase] {
	return func(yield func(*testCase) bool) {
		for _, p := range pairs {
			if test := side(p); test != nil && !yield(test) {
				return
			}
		}
	}
}

// inSuitesOf returns those of all that share a suite with one of some, and so may be rows of the same table.
func inSuitesOf(some []*testCase, all iter.Seq[*testCase]) (found []*testCase) {
	suites := map[string]bool{}
	for _, test := range some {
		suites[test.Suite] = true
	}
	for test := range all {
		if suites[test.Suite] {
			found = append(found, test)
		}
	}
	return found
}

// join pairs gone and new tests that have one key, one to one, and on the same leg of a matrix first.
// Where several share a key, nothing tells which is which, so all the new ones must pass.
// An old failure is carried over only to the very same test.
func (f *follower) join(was, now map[*testCase]string, isSame func(*testCase) bool) {
	for _, leg := range []func(*testCase) string{(*testCase).leg, func(test *testCase) string { return test.report.evidence.name }} {
		gone, fresh := map[string][]*testCase{}, map[string][]*testCase{}
		for _, test := range f.gone {
			if key := was[test]; key != "" {
				gone[key+"\x00"+leg(test)] = append(gone[key+"\x00"+leg(test)], test)
			}
		}
		for _, test := range f.fresh {
			fresh[now[test]+"\x00"+leg(test)] = append(fresh[now[test]+"\x00"+leg(test)], test)
		}
		joined := map[*testCase]bool{}
		for key, old := range gone {
			found := fresh[key]
			alone := len(old) == 1 && len(found) == 1 && (old[0].outcome != testreport.Failed || isSame(old[0]))
			if !alone && slices.ContainsFunc(found, func(test *testCase) bool { return !test.passed() }) {
				continue
			}
			// If there are too few, one that ran must be left over.
			slices.SortStableFunc(old, func(a, b *testCase) int { return cmp.Compare(a.outcome, b.outcome) })
			for i := range min(len(old), len(found)) {
				f.became[old[i]], joined[old[i]], joined[found[i]] = found[i], true, true
			}
		}
		isJoined := func(test *testCase) bool { return joined[test] }
		f.gone, f.fresh = slices.DeleteFunc(f.gone, isJoined), slices.DeleteFunc(f.fresh, isJoined)
	}
}

func (t *testCase) passed() bool { return t.outcome == testreport.Passed }

func (t *testCase) leg() string {
	return t.report.evidence.name + "\x00" + t.report.Artifact + "\x00" + t.report.File
}

// followSources follows the tests that the change renames or moves, and retires those that it removes for a reason.
func (f *follower) followSources(fates []shortcuts.Fate, head iter.Seq[*testCase]) {
	var before, after, successors []*shortcuts.Written
	for _, fate := range fates {
		before, after, successors = append(before, fate.Was), append(after, fate.Now), append(successors, fate.Successor)
	}
	gone, fresh := locateTests(before, f.gone), locateTests(after, f.fresh)
	maps.DeleteFunc(fresh, func(test *testCase, at shortcuts.Location) bool {
		return f.known[test.Key()] && before[at.Index].Path == after[at.Index].Path
	})
	keys := func(found map[*testCase]shortcuts.Location) map[*testCase]string {
		keys := map[*testCase]string{}
		for test, at := range found {
			keys[test] = strconv.Itoa(at.Index) + " " + at.Row
		}
		return keys
	}
	f.join(keys(gone), keys(fresh), func(test *testCase) bool { return fates[gone[test].Index].Identical })

	// A successor counts if it ran, and all its rows passed.
	passes := map[*shortcuts.Written]bool{}
	successors = slices.Compact(slices.SortedFunc(slices.Values(slices.DeleteFunc(successors, isNil)), (*shortcuts.Written).Compare))
	if len(successors) > 0 {
		for test, at := range locateTests(successors, slices.Collect(head)) {
			soFar, seen := passes[successors[at.Index]]
			passes[successors[at.Index]] = test.passed() && (soFar || !seen)
		}
	}
	for _, test := range f.gone {
		at, found := gone[test]
		if !found || !test.passed() {
			continue
		}
		switch fate := fates[at.Index]; {
		case fate.RetiredWith != "":
			f.retired[test] = departure{RetiredWith: change.Quote(fate.RetiredWith)}
		case passes[fate.Successor]:
			f.retired[test] = departure{Successor: fate.Successor.Name}
		case fate.Holder && at.Row == "":
			f.retired[test] = departure{}
		}
	}
}

func isNil[T any](p *T) bool { return p == nil }

// locateTests finds the source of each reported test that has one among some.
func locateTests(written []*shortcuts.Written, tests []*testCase) map[*testCase]shortcuts.Location {
	reported := make([]shortcuts.Reported, len(tests))
	for i, test := range tests {
		reported[i] = shortcuts.Reported{ID: test.ID, Suite: test.Suite, Group: test.Group, File: test.testFile(), Run: test.leg() + "\x00" + test.Host}
	}
	found := map[*testCase]shortcuts.Location{}
	for i, at := range shortcuts.Locate(written, reported) {
		found[tests[i]] = at
	}
	return found
}

// fates reads from the source what the change does to the base's tests.
func (r *reader) fates(ctx context.Context) (fates []shortcuts.Fate) {
	r.withSources(ctx, func(files []shortcuts.File, tooLarge []string, repository shortcuts.Repository) {
		if len(tooLarge) == 0 { // what seems deleted may have moved there
			fates = shortcuts.Fates(files, repository)
		}
	})
	return fates
}

// estimateMissing finds in the source alone the tests that the condition would miss.
func (g *regression) estimateMissing(ctx context.Context, source Source) ([]Finding, error) {
	r := newReader(source, nil)
	var findings []Finding
	for _, fate := range r.fates(ctx) {
		if f := (Finding{Status: levelStatuses[g.Missing], Subject: fate.Was.Name, Message: "is gone", Path: change.Quote(fate.Was.Path)}); fate.Missing() {
			if fate.Skipped {
				f.Message = "is skipped"
			}
			findings = append(findings, f)
		}
	}
	return findings, r.err()
}
