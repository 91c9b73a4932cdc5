package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"exitcheck/testreport"
	"exitcheck/text"
)

// acceptance requires certain tests to exist and to pass.
type acceptance struct {
	Evidence []string      `key:"evidence"`
	Tests    []testPattern `key:"tests"`
	Flaky    string        `key:"flaky" oneof:"fail pass"`

	needs []Need
}

type acceptanceFacts struct {
	gaps
	Matched map[string]int `json:"matched"`          // how many tests each pattern matches
	Passed  int            `json:"passed"`           // of those that match
	Others  []testFact     `json:"others,omitempty"` // the rest of them, and what broke around them
}

func (a *acceptance) prepare(d *declaration) (err error) {
	a.needs, err = d.need(a.Evidence, TestReports, false)
	if len(a.Tests) == 0 {
		err = errors.Join(err, d.Faultf("", `acceptance requires no test; give it "tests", as in ["*TestLogin*"]`))
	}
	return err
}

func (a *acceptance) project(ctx context.Context, r *reader) (acceptanceFacts, error) {
	ready, gaps, err := r.gather(ctx, a.needs)
	facts := acceptanceFacts{gaps: gaps, Matched: map[string]int{}}
	var reports [][]testreport.Test
	for _, evidence := range ready {
		reports = append(reports, evidence.head.Tests...)
	}
	tests := outcomes(reports, a.Flaky == "pass")

	required, suites := map[string]bool{}, map[string]bool{}
	for _, pattern := range a.Tests {
		matched := 0
		for id, test := range tests {
			if pattern.match(id) {
				matched++
				required[id], suites[test.Suite] = true, true
			}
		}
		// Patterns that differ only in credentials are recorded as one, which holds if all do.
		if earlier, ok := facts.Matched[text.Mask(pattern.text)]; !ok || matched < earlier {
			facts.Matched[text.Mask(pattern.text)] = matched
		}
	}
	// A package that did not build is the likely reason for a pattern without a test.
	unmatched := gaps.whole() && slices.Contains(slices.Collect(maps.Values(facts.Matched)), 0)
	record := r.testFacts(ctx)
	for _, id := range slices.Sorted(maps.Keys(tests)) {
		switch test := tests[id]; {
		case required[id] && test.Outcome == testreport.Passed:
			facts.Passed++
		case required[id], test.Broken && (suites[test.Suite] || unmatched):
			facts.Others = append(facts.Others, record(test))
		}
	}
	return facts, err
}

func (a *acceptance) decide(facts acceptanceFacts, _ scene) judgement {
	j := facts.judge()
	if j.skipped {
		return j
	}
	j.summary = fmt.Sprintf("%d of %d pass", facts.Passed, facts.Passed+len(facts.Others))
	for _, test := range facts.Others {
		// A test skipped here may yet pass in evidence that is still to come.
		if test.Outcome == testreport.Failed || len(facts.Pending) == 0 {
			j.findings = append(j.findings, test.finding())
		}
	}
	for _, pattern := range a.Tests {
		if masked := text.Mask(pattern.text); facts.Matched[masked] > 0 {
			j.share = append(j.share, "ran "+masked)
		} else if facts.whole() {
			j.findings = append(j.findings, Finding{
				Subject: masked, Message: "matches no test that ran",
				Fix: "make the tests " + text.Code(pattern.text) + " run. An id is the class or package, a dot and the name; `exitcheck inspect` lists those in a report.",
			})
		}
	}
	return j
}
