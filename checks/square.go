package checks

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/formats/testreport"
	"exitcheck/text/lazy"
)

// A testRun is one corner of the square: the tests of one side on the code of one side.
type testRun struct {
	ready []gathered // each with its reports as the head

	failedBelow map[string]bool // the tests that have a subtest which fails
	unbuilt     map[string]bool // the suites that did not build or load
	lostFile    bool            // a file did not load, and the report does not say which tests it has
	brokeOff    bool            // something kept tests from running
}

var hasSubtests = lazy.Regexp(`^\.(Test|Fuzz)[^ /]*/`)

// addParents adds the tests that hold a subtest. Go reports them too, and fails them along with it.
func addParents(parents map[string]bool, test testreport.Test) {
	for id := test.ID; hasSubtests.MatchString(strings.TrimPrefix(id, test.Suite)); {
		id = id[:strings.LastIndex(id, "/")]
		parents[id] = true
	}
}

func newTestRun(ready []gathered) *testRun {
	r := &testRun{ready: withoutBystanders(ready), failedBelow: map[string]bool{}, unbuilt: map[string]bool{}}
	for test := range r.tests {
		if test.Outcome != testreport.Failed {
			continue
		}
		r.brokeOff = r.brokeOff || test.Broken
		r.unbuilt[test.Suite] = r.unbuilt[test.Suite] || test.StandsFor == testreport.ItsSuite
		r.lostFile = r.lostFile || test.StandsFor == testreport.AFile
		addParents(r.failedBelow, test)
	}
	return r
}

// withoutBystanders drops the tests that another one's crash cut off. Like those that never started, they show nothing.
func withoutBystanders(ready []gathered) []gathered {
	isBystander := func(test testreport.Test) bool { return test.Bystander }
	ready = slices.Clone(ready)
	for i := range ready {
		reports := slices.Clone(ready[i].head.Tests)
		for j, report := range reports {
			if slices.ContainsFunc(report, isBystander) {
				reports[j] = slices.DeleteFunc(slices.Clone(report), isBystander)
			}
		}
		ready[i].head.Tests = reports
	}
	return ready
}

// baselineOf returns the run that the baselines of some evidence make.
func baselineOf(ready []gathered) *testRun {
	var baselines []gathered
	for _, g := range ready {
		if g.hasBaseline() {
			baselines = append(baselines, gathered{name: g.name, head: g.baseline})
		}
	}
	return newTestRun(baselines)
}

func (r *testRun) tests(yield func(testreport.Test) bool) {
	for _, g := range r.ready {
		for _, report := range g.head.Tests {
			for _, test := range report {
				if !yield(test) {
					return
				}
			}
		}
	}
}

func (r *testRun) ran() bool { return len(r.ready) > 0 }

// fails reports whether a test of the run failed by itself, and not through a subtest or with its whole suite.
func (r *testRun) fails(test *testCase) bool {
	return test != nil && test.outcome == testreport.Failed && test.StandsFor == testreport.Itself && !r.failedBelow[test.ID]
}

// didNotBuild reports whether a test that the run lacks is absent because it did not build or load.
func (r *testRun) didNotBuild(test *testCase) bool { return r.unbuilt[test.Suite] || r.lostFile }

// against pairs each test of the run, as head, with itself in another, as base. A test that passes on a retry has passed.
func (r *testRun) against(other *testRun) []pair {
	var both []gathered
	for _, g := range r.ready {
		both = append(both, gathered{name: g.name, head: g.head, baseline: Evidence{Missing: "is not compared"}})
	}
	for _, g := range other.ready {
		both = append(both, gathered{name: g.name, baseline: g.head})
	}
	return compareTests(both, true).pairs
}

// counterparts finds a test of the run in another.
func (r *testRun) counterparts(other *testRun) func(*testCase) *testCase {
	found, byKey := map[*testreport.Test]*testCase{}, map[string]*testCase{}
	for _, p := range r.against(other) {
		if p.head != nil && p.base != nil {
			found[p.head.Test] = p.base
			byKey[p.head.Key()+"\x00"+p.head.Group] = p.base
		}
	}
	// A crossed run is often made on one leg of the matrix, and then stands for all.
	return func(test *testCase) *testCase { return cmp.Or(found[test.Test], byKey[test.Key()+"\x00"+test.Group]) }
}

// A Corner counts the tests of one of proof's four runs.
type Corner struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Unbuilt int `json:"unbuilt,omitempty"` // suites and files that did not build or load
}

// corner returns nil for a run that was not made.
func (r *testRun) corner() *Corner {
	if !r.ran() {
		return nil
	}
	var c Corner
	for _, p := range r.against(&testRun{}) {
		switch {
		case p.head.outcome == testreport.Passed:
			c.Passed++
		case r.fails(p.head):
			c.Failed++
		case p.head.outcome == testreport.Failed && p.head.StandsFor != testreport.Itself:
			c.Unbuilt++
		}
	}
	return &c
}

// A square holds the four runs of a change.
type square struct {
	baseline, oldTests *testRun // the base's tests, on the base's code and on the change's
	oldCode, head      *testRun // the change's tests, likewise
}

func (s square) staleBaseline() bool {
	return slices.ContainsFunc(s.baseline.ready, func(g gathered) bool { return g.head.Stale || g.head.Distant })
}
