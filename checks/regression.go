package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/formats/testreport"
	"exitcheck/text"
)

func init() { register[regression, regressionFacts]("regression", "Regression tests") }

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
	evidenceGaps
	Passed  int        `json:"passed"`
	Skipped int        `json:"skipped"`
	Failing []failing  `json:"failing,omitempty"`
	Lost    []testFact `json:"lost,omitempty"`    // passed in the baseline; now gone or skipped
	Dropped []testFact `json:"dropped,omitempty"` // likewise, but failed there

	Followed []departure `json:"followed,omitempty"` // they have other ids now
	Retired  []departure `json:"retired,omitempty"`

	// Uncompared is the evidence that has no whole baseline, or none yet, to show which tests are gone.
	Uncompared []string `json:"uncompared,omitempty"`

	// Outcomes is a digest of how each of the baseline's tests fares on the head.
	Outcomes string `json:"outcomes"`
}

type failing struct {
	testFact
	Evidence string        `json:"evidence"`
	Baseline baselineState `json:"baseline"`
	Task     string        `json:"task,omitempty"` // the open task that is to make it pass
}

// baselineState is what the baseline tells of a test that fails.
type baselineState string

const (
	failedBefore  baselineState = "failed"
	failedEarlier baselineState = "failed earlier" // in a stale baseline, so it may have been mended since
	wasFine       baselineState = "not failed"
	unknownPast   baselineState = "unknown"
)

func (g *regression) prepare(d *declaration) (err error) {
	g.needs, err = d.need(g.Evidence, TestReports, true)
	return err
}

func (g *regression) describe(d *Description) { d.EstimateMissing = g.estimateMissing }

func (g *regression) project(ctx context.Context, r *reader) (regressionFacts, error) {
	ready, gaps, err := r.gather(ctx, g.needs)
	facts := regressionFacts{evidenceGaps: gaps}
	if err != nil {
		return facts, err
	}
	for _, evidence := range ready {
		if !evidence.hasBaseline() && !evidence.baseline.Needless || evidence.baseline.Lacks != "" {
			facts.Uncompared = append(facts.Uncompared, evidence.name)
		}
	}
	compared := r.compareTests(ctx, ready, g.Flaky == "pass")
	pairs := g.considered(compared.pairs)
	var retired map[*testCase]departure
	if gaps.whole() {
		pairs, retired = r.followTests(ctx, compared, pairs)
	}
	record := r.testFacts(ctx)

	var fates outcomeDigest
	var failures, missing []pair
	for _, p := range pairs {
		was, now := p.outcomes()
		if now == testreport.Failed {
			failures = append(failures, p)
		}
		if p.base == nil || g.Partial && !compared.suites[p.base.Suite] {
			continue
		}
		fates[now] = append(fates[now], p.base.Test)
		if p.head != nil && p.head.ID != p.base.ID {
			facts.Followed = append(facts.Followed, departure{ID: p.base.ID, Now: p.head.ID})
		}
		switch reason, isRetired := retired[p.base]; {
		case !gaps.whole() || !compared.gone(p) && now != testreport.Skipped:
		case isRetired:
			reason.ID = p.base.ID
			facts.Retired = append(facts.Retired, reason)
		case was != testreport.Skipped:
			missing = append(missing, p)
		}
	}
	for _, p := range withoutSubtests(missing) {
		if p.base.passed() {
			facts.Lost = append(facts.Lost, record(p))
		} else {
			facts.Dropped = append(facts.Dropped, record(p))
		}
	}
	counts := countOnHead(pairs)
	facts.Passed, facts.Skipped, facts.Outcomes = counts[testreport.Passed], counts[testreport.Skipped], fates.sum()

	tasks, err := r.tasksToMend(ctx, failures, pairs)
	unbuilt := brokenInBaseline(pairs)
	for _, p := range failures {
		facts.Failing = append(facts.Failing, failing{record(p), p.head.report.evidence.name, pastOf(p, unbuilt), tasks[p.head]})
	}
	facts.Failing = withoutParents(facts.Failing, func(f failing) testFact { return f.testFact }, func(parent, child failing) bool {
		return parent.Evidence == child.Evidence && parent.Baseline == child.Baseline && parent.Task == child.Task
	})
	return facts, err
}

// withoutSubtests leaves out each missing test whose parent is missing from the same report, since it went with that.
func withoutSubtests(missing []pair) []pair {
	type place struct {
		report    *testReport
		suite, id string
	}
	listed := map[place]bool{}
	for _, p := range missing {
		listed[place{p.base.report, p.base.Suite, p.base.ID}] = true
	}
	return slices.DeleteFunc(missing, func(p pair) bool {
		for at, letter := range p.base.ID {
			if letter == '/' && p.head == nil && listed[place{p.base.report, p.base.Suite, p.base.ID[:at]}] {
				return true
			}
		}
		return false
	})
}

// countOnHead counts the head's tests by outcome. A matrix has each test once, with the outcome that says most.
func countOnHead(pairs []pair) (counts [testreport.Failed + 1]int) {
	tests := make([]*testCase, 0, len(pairs))
	for test := range headOf(pairs) {
		if test.StandsFor == testreport.Itself {
			tests = append(tests, test)
		}
	}
	slices.SortFunc(tests, func(a, b *testCase) int { return cmp.Or(a.Compare(b.Test), cmp.Compare(b.outcome, a.outcome)) })
	for i, test := range tests {
		if i == 0 || test.Compare(tests[i-1].Test) != 0 {
			counts[test.outcome]++
		}
	}
	return counts
}

// An outcomeDigest holds the baseline's tests by their outcome on the head.
type outcomeDigest [testreport.Failed + 1][]*testreport.Test

func (d outcomeDigest) sum() string {
	return digestOfSorted(func(yield func(string) bool) {
		for _, outcome := range []testreport.Outcome{testreport.Absent, testreport.Failed, testreport.Passed, testreport.Skipped} { // by name
			slices.SortFunc(d[outcome], (*testreport.Test).Compare)
			for _, test := range d[outcome] {
				if !yield(outcome.String() + " " + test.ID) {
					return
				}
			}
		}
	})
}

func brokenInBaseline(pairs []pair) map[string]bool {
	suites := map[string]bool{}
	for _, p := range pairs {
		if p.base != nil && p.base.Broken {
			suites[p.base.Suite] = true
		}
	}
	return suites
}

// failedAlike reports whether a test that fails did so in the baseline of the same evidence, and no less badly.
func (p pair) failedAlike() bool {
	return p.base != nil && p.base.outcome == testreport.Failed && p.base.report.evidence == p.head.report.evidence && (p.head.retried || !p.base.retried)
}

func pastOf(p pair, unbuilt map[string]bool) baselineState {
	switch evidence := p.head.report.evidence; {
	case p.failedAlike() && evidence.baseline.Stale:
		return failedEarlier
	case p.failedAlike():
		return failedBefore
	case !evidence.hasBaseline() || p.base == nil && (unbuilt[p.head.Suite] || evidence.baseline.Lacks != ""):
		return unknownPast
	}
	return wasFine
}

// considered leaves out the tests that are ignored.
func (g *regression) considered(pairs []pair) []pair {
	if len(g.Ignore) == 0 {
		return pairs
	}
	ignores := func(id string) bool { return matchAny(g.Ignore, id) }
	var failed []*testCase
	for _, p := range pairs {
		if _, now := p.outcomes(); now == testreport.Failed {
			failed = append(failed, p.head)
		}
	}
	parents := failedThrough(failed, func(test *testCase) bool { return ignores(test.ID) })
	// A test that breaks off takes the rest of its suite with it, so only a whole suite can be ignored broken.
	return slices.DeleteFunc(pairs, func(p pair) bool {
		test := p.test()
		return (parents[test.ID] != nil || ignores(test.ID)) && (p.head == nil || !test.Broken || ignores(test.Suite) || ignores(test.Suite+"."))
	})
}

// failedThrough finds the tests whose failed subtests are all excused, each with one of those. Go fails a test along with its subtests.
func failedThrough(failed []*testCase, excused func(*testCase) bool) map[string]*testCase {
	parents, blamed := map[string]*testCase{}, map[string]bool{}
	for _, test := range slices.SortedStableFunc(slices.Values(failed), func(a, b *testCase) int { return len(b.ID) - len(a.ID) }) {
		at := strings.LastIndex(test.ID, "/")
		if at <= len(test.Suite) {
			continue
		}
		parent, cause := test.ID[:at], parents[test.ID]
		if excused(test) {
			cause = test
		}
		if blamed[parent] = blamed[parent] || cause == nil; blamed[parent] {
			cause = nil
		}
		parents[parent] = cause
	}
	return parents
}

func (g *regression) decide(facts regressionFacts, sc inputs) assessment {
	j := facts.judge()
	if j.skipped {
		return j
	}
	facts.awaitBaseline(&j, sc, true)

	forgiven, left := 0, 0
	for _, test := range facts.Failing {
		f := test.finding()
		switch {
		case test.Task != "":
			left++
			continue
		case g.Strict || test.Broken || test.Baseline == wasFine:
		case test.Baseline == failedBefore:
			forgiven++
			continue
		case facts.awaitsBaseline(test.Evidence, sc):
			continue
		case test.Baseline == failedEarlier:
			f.Status, f.Message = Escalated, f.Message+", as it did on an earlier commit, but the commit that CI tested has no baseline to show that it still did"
		default:
			f.Status, f.Message = Escalated, f.Message+", and no baseline shows whether it did before"
		}
		if len(g.needs) > 1 && !strings.Contains(test.Where, test.Evidence) {
			f.Message += " (in " + text.Code(test.Evidence) + ")"
		}
		j.findings = append(j.findings, f)
	}
	missing := levelStatuses[g.Missing]
	for was, tests := range map[string][]testFact{"passed": facts.Lost, "failed": facts.Dropped} {
		for _, test := range tests {
			f := test.finding()
			f.Status, f.Message = missing, was+" in the baseline, and now "+f.Message
			j.findings = append(j.findings, f)
		}
	}
	stops := len(j.findings)
	for _, name := range facts.Uncompared {
		if !facts.awaitsBaseline(name, sc) {
			f := Finding{Status: missing, Subject: name, Message: "has no baseline, so nothing shows whether a test is gone"}
			if missing == Failed { // no change could mend it
				f.Status = Escalated
			}
			j.findings = append(j.findings, f)
		}
	}
	if facts.Passed == 0 && facts.Skipped > 0 && forgiven+left == 0 && stops == 0 {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: g.needs[0].Name, Message: "holds only skipped tests"})
	}

	j.digested = []string{"outcomes of the baseline's tests " + facts.Outcomes}
	j.summary = fmt.Sprintf("%d pass", facts.Passed)
	if facts.Skipped > 0 {
		j.summary += fmt.Sprintf(", %d skipped", facts.Skipped)
	}
	if forgiven > 0 {
		j.summary += fmt.Sprintf(", %d failed in the baseline too", forgiven)
	}
	if left > 0 {
		j.summary += fmt.Sprintf(", %d left to open tasks", left)
	}
	if len(facts.Followed) > 0 {
		j.summary += fmt.Sprintf(", %d followed to a new id", len(facts.Followed))
	}
	if len(facts.Retired) > 0 {
		j.summary += fmt.Sprintf(", %d retired", len(facts.Retired))
	}
	j.notes = append(j.notes, retirementNotes(facts.Retired)...)
	return j
}

// retirementNotes names the retired tests, with one note for each reason.
func retirementNotes(retired []departure) (notes []string) {
	const most = 10
	byReason := map[string][]string{}
	for _, test := range retired {
		if test.RetiredWith != "" {
			reason := "Retired with " + text.Code(test.RetiredWith) + ", which is deleted: "
			byReason[reason] = append(byReason[reason], test.ID)
		} else if test.Successor != "" {
			reason := "Retired in favour of " + text.Code(test.Successor) + ": "
			byReason[reason] = append(byReason[reason], test.ID)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason))[:min(len(byReason), most)] {
		notes = append(notes, reason+text.List(slices.Compact(byReason[reason]))+".")
	}
	if more := len(byReason) - most; more > 0 {
		notes = append(notes, "The run artifact has the other retired tests.")
	}
	return notes
}
