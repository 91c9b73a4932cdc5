package checks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"exitcheck/contract"
	"exitcheck/formats/testreport"
	"exitcheck/text"
)

// hiddenTests are those that an acceptance condition hides. No condition may record more of them than their outcomes.
type hiddenTests struct {
	patterns []testPattern
	evidence map[string]bool // where they run
	numbers  map[string]int  // by key, in the order in which they were recorded
}

// hiddenIn finds the hidden tests when it is first called. They are hidden whether or not their condition
// applies, and also in the pull requests of other tasks, where they fail until their own task is done.
func (c *Conditions) hiddenIn(ctx context.Context, r *reader) func() *hiddenTests {
	return sync.OnceValue(func() *hiddenTests {
		h, layers := &hiddenTests{evidence: map[string]bool{}, numbers: map[string]int{}}, c.layers
		if r.OpenTasks != nil {
			open, err := r.OpenTasks(ctx)
			r.fail(err)
			layers = slices.Concat(layers, open)
		}
		for _, layer := range layers {
			for _, declared := range layer.Conditions {
				var settings acceptance
				if declared.Kind == acceptanceKind && contract.Decode(declared, &settings) == nil && settings.Hidden {
					h.patterns = append(h.patterns, settings.Tests...)
					for _, name := range settings.Evidence {
						h.evidence[name] = true
					}
				}
			}
		}
		// Evidence without a baseline that is read beside theirs is a crossed run of the same tests.
		for _, condition := range c.list {
			if slices.ContainsFunc(condition.needs, func(need Need) bool { return need.Baseline && h.evidence[need.Name] }) {
				for _, need := range condition.needs {
					h.evidence[need.Name] = h.evidence[need.Name] || !need.Baseline
				}
			}
		}
		return h
	})
}

// hides holds for a hidden test and its subtests. It also holds for whatever broke where they run, since a compiler or a crash quotes them.
func (h *hiddenTests) hides(test *testCase) bool {
	if (test.Broken || test.StandsFor != testreport.Itself) && h.evidence[test.report.evidence.name] {
		return true
	}
	for id := test.ID; !matchAny(h.patterns, id); {
		parent := strings.LastIndexAny(id, "/[(")
		if parent <= len(test.Suite) || len(h.patterns) == 0 {
			return false
		}
		id = id[:parent]
	}
	return true
}

// record gives a test a number in place of its name.
func (h *hiddenTests) record(p pair) testFact {
	key := p.test().Key()
	if h.numbers[key] == 0 {
		h.numbers[key] = len(h.numbers) + 1
	}
	_, outcome := p.outcomes()
	return testFact{ID: fmt.Sprintf("hidden test %d", h.numbers[key]), Outcome: outcome, Broken: p.head != nil && p.head.Broken}
}

// receipt numbers the reports of hidden tests, which some runners name after their classes.
func (h *hiddenTests) receipt(r Receipt) Receipt {
	for _, origin := range []*Origin{&r.Head, &r.Baseline} {
		if h.evidence[r.Name] && len(origin.Files) > 0 {
			digests := slices.Sorted(maps.Values(origin.Files))
			origin.Files = map[string]string{}
			for i, digest := range digests {
				origin.Files[fmt.Sprintf("hidden report %d", i+1)] = digest
			}
		}
	}
	return r
}

// countOfHidden is the one finding for all the hidden tests that do not pass.
func countOfHidden(unmet []testFact, total int) Finding {
	f := Finding{
		Subject: "hidden tests", Message: fmt.Sprintf("are not met: %d of %d %s not pass", len(unmet), total, text.Plural(len(unmet), "does", "do")),
		Fix: "check the change against each point of the requirement. These tests are hidden, so their names and messages are not shown.",
	}
	if slices.ContainsFunc(unmet, func(test testFact) bool { return test.Broken }) {
		f.Fix += " Some did not build or did not run to their end, so check the names and signatures that the requirement gives."
	}
	return f
}
