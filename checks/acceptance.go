package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"exitcheck/contract"
	"exitcheck/formats/testreport"
	"exitcheck/text"
)

const acceptanceKind = "acceptance"

func init() { register[acceptance, acceptanceFacts](acceptanceKind, "Acceptance tests") }

// acceptance requires certain tests to exist and to pass.
type acceptance struct {
	Evidence []string      `key:"evidence"`
	Tests    []testPattern `key:"tests"`
	Flaky    string        `key:"flaky" oneof:"fail pass"`
	Hidden   bool          `key:"hidden"`

	needs  []Need
	ofTask bool
}

type acceptanceFacts struct {
	evidenceGaps
	Matched map[string]int `json:"matched"`          // how many tests each pattern matches
	Passed  int            `json:"passed"`           // of those that match
	Others  []testFact     `json:"others,omitempty"` // the rest of them, and what broke around them

	// PassedBefore is set if every test that matches passed in the baseline too.
	PassedBefore bool `json:"passed_before,omitempty"`
}

func (a *acceptance) prepare(d *declaration) (err error) {
	a.needs, err = d.need(a.Evidence, TestReports, true)
	for i := range a.needs {
		a.needs[i].BaselineOptional = true
	}
	a.ofTask = d.layer.Level == contract.Task
	if len(a.Tests) == 0 {
		err = errors.Join(err, d.Faultf("", `acceptance requires no test; give it "tests", as in ["*TestLogin*"]`))
	}
	return err
}

func (a *acceptance) describe(d *Description) {
	d.CountTests = func(ctx context.Context, source Source) (map[string]int, error) {
		always := *a
		always.needs = slices.Clone(a.needs)
		for i := range always.needs {
			always.needs[i].When = nil // there is no change that could make the evidence due
		}
		r := newReader(source, nil)
		facts, err := always.project(ctx, r)
		return facts.Matched, cmp.Or(r.err(), err)
	}
}

func (a *acceptance) project(ctx context.Context, r *reader) (acceptanceFacts, error) {
	ready, gaps, err := r.gather(ctx, a.needs)
	facts := acceptanceFacts{evidenceGaps: gaps, Matched: map[string]int{}}
	compared := r.compareTests(ctx, ready, a.Flaky == "pass")

	type test struct{ key, group string }
	var required []pair
	suites, passes := map[string]bool{}, map[test]bool{}
	for _, p := range compared.pairs {
		if t := p.test(); matchAny(a.Tests, t.ID) {
			required, suites[t.Suite] = append(required, p), true
			if _, now := p.outcomes(); now == testreport.Passed {
				passes[test{t.Key(), t.Group}] = true
			}
		}
	}
	for _, pattern := range a.Tests {
		ids := map[string]bool{}
		for _, p := range required {
			if p.head != nil && pattern.match(p.head.ID) {
				ids[p.head.ID] = true
			}
		}
		// Patterns that differ only in credentials are recorded as one, which holds if all do.
		if earlier, ok := facts.Matched[text.Mask(pattern.text)]; !ok || len(ids) < earlier {
			facts.Matched[text.Mask(pattern.text)] = len(ids)
		}
	}

	record := r.testFacts(ctx)
	facts.PassedBefore = len(passes) > 0 && gaps.whole()
	passed := map[string]bool{}
	for _, p := range required {
		was, now := p.outcomes()
		key := p.test().Key()
		if _, seen := passed[key]; !seen && now == testreport.Passed {
			passed[key] = true
		}
		switch {
		case now == testreport.Passed:
			facts.PassedBefore = facts.PassedBefore && was == testreport.Passed
		case now == testreport.Skipped && p.where != "" && (was == testreport.Absent || was == now) && passes[test{key, p.head.Group}]:
			// It is not meant for this leg of a matrix, and passes on another.
		case now != testreport.Absent || gaps.whole() && compared.gone(p):
			facts.Others, passed[key] = append(facts.Others, record(p)), false
		}
	}
	for _, everywhere := range passed {
		if everywhere {
			facts.Passed++
		}
	}
	// A package that did not build is the likely reason for a pattern without a test.
	unmatched := gaps.whole() && slices.Contains(slices.Collect(maps.Values(facts.Matched)), 0)
	for _, p := range compared.pairs {
		if t := p.head; t != nil && (suites[t.Suite] || unmatched || t.StandsFor == testreport.TheRun) && t.Broken && !matchAny(a.Tests, t.ID) {
			facts.Others = append(facts.Others, record(p))
		}
	}
	facts.Others = withoutParents(facts.Others, func(f testFact) testFact { return f }, func(_, _ testFact) bool { return true })
	return facts, err
}

func (a *acceptance) decide(facts acceptanceFacts, sc inputs) assessment {
	j := facts.judge()
	if j.skipped {
		return j
	}
	facts.awaitBaseline(&j, sc, true)
	j.summary = fmt.Sprintf("%d of %d pass", facts.Passed, facts.Passed+len(facts.Others))
	// A test skipped here may yet pass in evidence that is still to come.
	unmet := slices.DeleteFunc(slices.Clone(facts.Others), func(test testFact) bool { return test.Outcome != testreport.Failed && len(facts.Pending) > 0 })
	if a.Hidden && len(unmet) > 0 {
		j.findings = append(j.findings, countOfHidden(unmet, facts.Passed+len(facts.Others)))
	} else {
		for _, test := range unmet {
			j.findings = append(j.findings, test.finding())
		}
	}
	for _, pattern := range a.Tests {
		if masked := text.Mask(pattern.text); facts.Matched[masked] > 0 {
			j.digested = append(j.digested, "ran "+masked)
		} else if facts.whole() {
			j.findings = append(j.findings, Finding{
				Subject: masked, Message: "matches no test that ran",
				Fix: "make the tests " + text.Code(pattern.text) + " run. An id is the class or package, a dot and the name; `exitcheck inspect` lists those in a report.",
			})
		}
	}
	if a.ofTask && facts.PassedBefore && len(facts.Others) == 0 {
		j.findings = append(j.findings, Finding{
			Status: Escalated, Subject: a.Tests[0].text, Message: "matches only tests that passed before this change, so nothing shows that the task is done",
			Fix: "ask for an acceptance test that fails until the task is done.",
		})
	}
	return j
}
