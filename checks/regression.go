package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"exitcheck/testreport"
	"exitcheck/text"
)

// regression requires that no test fails, or disappears, because of the change.
type regression struct {
	Evidence []string      `key:"evidence"`
	Ignore   []testPattern `key:"ignore"`
	Strict   bool          `key:"strict"`
	Partial  bool          `key:"partial"`
	Missing  string        `key:"missing" oneof:"escalate warn reject"`
	Flaky    string        `key:"flaky" oneof:"fail pass"`

	needs []Need
}

type regressionFacts struct {
	gaps
	Passed  int        `json:"passed"`
	Skipped int        `json:"skipped"`
	Failing []failing  `json:"failing,omitempty"`
	Lost    []testFact `json:"lost,omitempty"` // passed in the baseline; now gone or skipped

	// Outcomes is a digest of how each of the baseline's tests fares on the head.
	Outcomes string `json:"outcomes"`
}

type failing struct {
	testFact
	Evidence string `json:"evidence"`
	Baseline past   `json:"baseline"`
}

// past is what the baseline tells of a test that fails.
type past string

const (
	failedBefore past = "failed"
	wasFine      past = "not failed"
	unknownPast  past = "unknown"
)

func (g *regression) prepare(d *declaration) (err error) {
	g.needs, err = d.need(g.Evidence, TestReports, true)
	return err
}

func (g *regression) project(ctx context.Context, r *reader) (regressionFacts, error) {
	ready, gaps, err := r.gather(ctx, g.needs)
	facts := regressionFacts{gaps: gaps}
	record := r.testFacts(ctx)

	// Failures are compared within each evidence, since one may be Linux and another
	// Windows. Lost tests are sought in all of it, since a test may move between them.
	head, baseline, ran := map[string]testreport.Test{}, map[string]testreport.Test{}, map[string]bool{}
	for _, evidence := range ready {
		now, before := g.considered(evidence.head), g.considered(evidence.baseline)
		unbuilt := brokenSuites(before)
		spread := sync.OnceValue(func() map[string]bool { return spreading(evidence.baseline.Tests, evidence.head.Tests, before) })
		for _, id := range slices.Sorted(maps.Keys(now)) {
			test, was := now[id], wasFine
			head[id], ran[test.Suite] = worse(head[id], test), true
			switch {
			case test.Outcome != testreport.Failed:
				continue
			case before[id].Outcome == testreport.Failed && !spread()[id]:
				was = failedBefore
			case !evidence.hasBaseline() || before[id].Outcome == "" && unbuilt[test.Suite]:
				was = unknownPast
			}
			facts.Failing = append(facts.Failing, failing{record(test), evidence.name, was})
		}
		for id, test := range before {
			baseline[id] = worse(baseline[id], test)
		}
	}
	for _, test := range head {
		switch test.Outcome {
		case testreport.Passed:
			facts.Passed++
		case testreport.Skipped:
			facts.Skipped++
		}
	}

	var fates []string
	broken := brokenSuites(head)
	for _, id := range slices.Sorted(maps.Keys(baseline)) {
		before, now := baseline[id], head[id].Outcome
		if g.Partial && !ran[before.Suite] {
			continue
		}
		fates = append(fates, string(now)+" "+id)
		// Where a suite broke, that is the finding, and not each test that it took along.
		if before.Outcome == testreport.Passed && (now == "" && !broken[before.Suite] || now == testreport.Skipped) && gaps.whole() {
			facts.Lost = append(facts.Lost, testFact{ID: id, Outcome: now})
		}
	}
	facts.Outcomes = digestOf(fates)
	return facts, err
}

// spreading returns the failed tests that now fail in more places and pass in fewer. One id can
// stand for several cases, as in a matrix, and an old failure of one must not excuse another.
func spreading(baseline, head [][]testreport.Test, before map[string]testreport.Test) map[string]bool {
	gained := map[string]map[testreport.Outcome]int{}
	count := func(reports [][]testreport.Test, step int) {
		for _, report := range reports {
			for _, test := range report {
				if before[test.ID].Outcome != testreport.Failed {
					continue
				}
				if gained[test.ID] == nil {
					gained[test.ID] = map[testreport.Outcome]int{}
				}
				gained[test.ID][test.Outcome] += step
			}
		}
	}
	count(baseline, -1)
	count(head, +1)
	spread := map[string]bool{}
	for id, more := range gained {
		spread[id] = more[testreport.Failed] > 0 && more[testreport.Passed] < 0
	}
	return spread
}

// considered returns the outcomes of the tests that are not ignored.
func (g *regression) considered(evidence Evidence) map[string]testreport.Test {
	if evidence.Pending != "" || evidence.Missing != "" {
		return nil
	}
	tests := outcomes(evidence.Tests, g.Flaky == "pass")
	if len(g.Ignore) == 0 {
		return tests
	}
	// Go fails a test along with its subtests: excused holds those whose failed subtests are all ignored.
	excused := map[string]bool{}
	failed := slices.DeleteFunc(slices.Collect(maps.Keys(tests)), func(id string) bool { return tests[id].Outcome != testreport.Failed })
	slices.SortFunc(failed, func(a, b string) int { return len(b) - len(a) })
	for _, id := range failed {
		if at := strings.LastIndex(id, "/"); at > len(tests[id].Suite) {
			others, seen := excused[id[:at]]
			excused[id[:at]] = (others || !seen) && (excused[id] || g.ignores(id))
		}
	}
	// A test that breaks off takes the rest of its suite with it, so only a whole suite can be ignored broken.
	maps.DeleteFunc(tests, func(id string, test testreport.Test) bool {
		return (excused[id] || g.ignores(id)) && (!test.Broken || g.ignores(test.Suite) || g.ignores(test.Suite+"."))
	})
	return tests
}

func (g *regression) ignores(id string) bool {
	return slices.ContainsFunc(g.Ignore, func(p testPattern) bool { return p.match(id) })
}

func brokenSuites(tests map[string]testreport.Test) map[string]bool {
	suites := map[string]bool{}
	for _, test := range tests {
		if test.Broken {
			suites[test.Suite] = true
		}
	}
	return suites
}

func (g *regression) decide(facts regressionFacts, sc scene) judgement {
	j := facts.judge()
	if j.skipped {
		return j
	}
	facts.awaitBaseline(&j, sc, true)

	forgiven := 0
	for _, test := range facts.Failing {
		f := test.finding()
		switch {
		case g.Strict || test.Broken || test.Baseline == wasFine:
		case test.Baseline == failedBefore:
			forgiven++
			continue
		case facts.awaitsBaseline(test.Evidence, sc):
			continue
		default:
			f.Status, f.Message = Escalated, "fails, and no baseline shows whether it did before"
		}
		if len(g.needs) > 1 {
			f.Message += " (in " + text.Code(test.Evidence) + ")"
		}
		j.findings = append(j.findings, f)
	}
	for _, test := range facts.Lost {
		f := test.finding()
		f.Message = "passed in the baseline, and now " + f.Message
		f.Status = map[string]Status{"escalate": Escalated, "warn": Warned, "reject": Failed}[g.Missing]
		j.findings = append(j.findings, f)
	}
	if facts.Passed == 0 && facts.Skipped > 0 && len(j.findings)+forgiven == 0 {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: g.needs[0].Name, Message: "holds only skipped tests"})
	}

	j.share = []string{"outcomes of the baseline's tests " + facts.Outcomes}
	j.summary = fmt.Sprintf("%d pass", facts.Passed)
	if facts.Skipped > 0 {
		j.summary += fmt.Sprintf(", %d skipped", facts.Skipped)
	}
	if forgiven > 0 {
		j.summary += fmt.Sprintf(", %d failed in the baseline too", forgiven)
	}
	return j
}
