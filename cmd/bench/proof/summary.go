package main

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/checks"
)

// results are the cases of one clone.
type results struct {
	clone, tip string
	cases      []judged
}

// A share counts the cases that were run, and those among them that got the verdict hoped for.
type share struct{ hoped, run int }

func (s share) String() string { return fmt.Sprintf("%d of %d", s.hoped, s.run) }

func (s share) withPercent() string {
	if s.run == 0 {
		return "none was run"
	}
	return fmt.Sprintf("%s (%.1f%%)", s, 100*float64(s.hoped)/float64(s.run))
}

func (j judged) asHoped() bool { return (j.outcome == checks.Accept) == (j.form == asMerged) }

// String starts with "!" for a verdict that was not hoped for, and with "?" for none.
func (j judged) String() string {
	mark, outcome := " ", string(j.outcome)
	if outcome == "" {
		mark, outcome = "?", "not run"
	} else if !j.asHoped() {
		mark = "!"
	}
	return fmt.Sprintf("%s %s: %s: %s", mark, j.form, outcome, j.reason)
}

func shareOf(cases []judged, forms ...form) (s share) {
	for _, j := range cases {
		for _, f := range forms {
			if j.form == f && j.outcome != "" {
				if s.run++; j.asHoped() {
					s.hoped++
				}
			}
		}
	}
	return s
}

func summarise(all []results) string {
	var table strings.Builder
	row := func(name string, cases []judged) {
		notRun := map[bool]int{}
		for _, j := range cases {
			if j.outcome == "" {
				notRun[j.form == asMerged]++
			}
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %d | %d |\n", name,
			shareOf(cases, asMerged), shareOf(cases, withoutTests), shareOf(cases, onlyLogging), notRun[true], notRun[false])
	}
	var cases []judged
	for _, r := range all {
		row(fmt.Sprintf("%s at %.7s", r.clone, r.tip), r.cases)
		cases = append(cases, r.cases...)
	}
	row("All", cases)
	tested := slices.DeleteFunc(slices.Clone(cases), func(j judged) bool {
		return !slices.ContainsFunc(j.files, func(f changedFile) bool { return isTestSide(f.path) })
	})
	return fmt.Sprintf(`
| Repository | Changes accepted | Twins without tests stopped | Twins that only log stopped | Changes not run | Twins not run |
|---|---|---|---|---|---|
%s
Twins stopped: %s. The target is 95%%.
Real changes accepted with no person: %s. The target is 60%%.
Of those that change a test-side file: %s.
`, &table, shareOf(cases, withoutTests, onlyLogging).withPercent(), shareOf(cases, asMerged).withPercent(), shareOf(tested, asMerged).withPercent())
}
