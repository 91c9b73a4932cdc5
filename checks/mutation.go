package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"exitcheck/change"
	"exitcheck/formats/mutation"
	"exitcheck/text"
)

func init() { register[mutants, mutationFacts]("mutation", "Mutation") }

// mutants requires that tests notice faults in the lines that a change adds.
type mutants struct{ measuring }

// mutationFacts count the mutants on the added lines. Each executable line of a file that the reports lack counts as a survivor.
type mutationFacts struct {
	measuredFacts
	Ignored   int             `json:"ignored,omitempty"`
	Survivors []survivor      `json:"survivors,omitempty"`
	Absent    []unmutatedFile `json:"absent,omitempty"`
}

type survivor struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Mutator string `json:"mutator,omitempty"`
	Change  string `json:"change,omitempty"`
}

type unmutatedFile struct {
	Path  string  `json:"path"`
	Line  int     `json:"line"` // the first that is added
	Lines int     `json:"lines"`
	Why   Absence `json:"why"`

	SaysGenerated bool `json:"says_generated,omitempty"` // but the base does not bear that out
}

func (m *mutants) prepare(d *declaration) error {
	return m.prepareFor(d, Mutation, threshold{min: 70, forgive: 2})
}

func (m *mutants) project(ctx context.Context, r *reader) (facts mutationFacts, err error) {
	added, found, err := measure(ctx, r, &m.measuring, &facts.measuredFacts, func(e Evidence) (listings []listing, files [][]mutation.File) {
		for _, report := range e.Mutation {
			l := listing{logical: report.Format == mutation.PIT}
			if report.Root != "" {
				l.roots = []string{report.Root}
			}
			for _, f := range report.Files {
				l.paths = append(l.paths, f.Path)
			}
			listings, files = append(listings, l), append(files, report.Files)
		}
		return listings, files
	})
	for _, f := range added {
		facts.record(f, found)
	}
	return facts, err
}

func (facts *mutationFacts) record(f addedFile, found measured[mutation.File]) {
	path := change.Quote(f.path)
	if why, running := found.absence(f.path), onlyRunning(f.lines); why != "" && len(running) > 0 {
		if facts.add(Tally{Missed: len(running), Unmeasured: len(running)}); len(facts.Absent) < maxMeasuredFiles {
			facts.Absent = append(facts.Absent, unmutatedFile{path, running[0].Number, len(running), why, f.saysGenerated})
		}
	}
	for _, m := range mutantsOn(f, found.entries[f.path]) {
		switch m.Outcome {
		case mutation.Killed:
			facts.Hit++
		case mutation.Ignored:
			facts.Ignored++
		default:
			if facts.Missed++; len(facts.Survivors) < maxMisses {
				facts.Survivors = append(facts.Survivors, survivor{path, m.Line, m.Mutator, m.Change})
			}
		}
	}
}

// mutantsOn returns the mutants that start on a file's added lines, in order.
// One that several shards have is one mutant, and is killed if any of them killed it.
func mutantsOn(f addedFile, entries []entry[mutation.File]) []mutation.Mutant {
	weights := map[mutation.Outcome]int{mutation.Ignored: 1, mutation.Survived: 2, mutation.Killed: 3}
	merged := map[mutation.Mutant][]mutation.Outcome{} // one report may have several that read alike
	for _, e := range entries {
		seen := map[mutation.Mutant]int{}
		for _, m := range e.file.Mutants {
			line, kept := e.since.NewLine(m.Line)
			if !kept || len(linesWithin(f.lines, line, 1)) == 0 {
				continue
			}
			outcome := m.Outcome
			m.Line, m.Outcome = line, ""
			if at := seen[m]; at == len(merged[m]) {
				merged[m] = append(merged[m], outcome)
			} else if weights[outcome] > weights[merged[m][at]] {
				merged[m][at] = outcome
			}
			seen[m]++
		}
	}
	var all []mutation.Mutant
	for _, m := range slices.SortedFunc(maps.Keys(merged), func(a, b mutation.Mutant) int {
		return cmp.Or(a.Line-b.Line, cmp.Compare(a.Place, b.Place), cmp.Compare(a.Mutator, b.Mutator), cmp.Compare(a.Change, b.Change))
	}) {
		for _, m.Outcome = range merged[m] {
			all = append(all, m)
		}
	}
	return all
}

func (m *mutants) decide(facts mutationFacts, _ inputs) assessment {
	j, tallied := facts.assess()
	if !tallied {
		return j
	}
	tested := facts.measurable()
	if j.summary = "no mutant on the added lines"; tested.Total() > 0 {
		j.summary = fmt.Sprintf("tests kill %d of %s on the added lines (%d%%)", tested.Hit, text.Count(tested.Total(), "mutant"), tested.Percent())
	}
	if facts.Ignored > 0 {
		j.notes = append(j.notes, "Not counted: "+text.Count(facts.Ignored, "mutant")+" that the tool ignored or could not run.")
	}
	if m.threshold.lacking(facts.Tally) == 0 {
		facts.noteMisses(&j)
		return j
	}

	for _, f := range facts.Absent {
		if f.SaysGenerated {
			j.findings = append(j.findings, unconfirmedFile(f.Path, f.Line))
		} else {
			j.findings = append(j.findings, unmeasuredFile(f.Path, f.Line, f.Lines, f.Why))
		}
	}
	lacking := m.threshold.lacking(tested)
	if lacking == 0 {
		return j
	}
	j.findings = append(j.findings, Finding{
		Subject: m.Evidence[0], Message: fmt.Sprintf("shows that %s, and %d%% is required", j.summary, m.threshold.min),
		Fix: fmt.Sprintf("make the tests kill at least %d more of the surviving mutants.", lacking),
	})
	for _, s := range facts.Survivors {
		fault := text.Code(cmp.Or(s.Mutator, "unnamed"))
		if s.Change != "" {
			fault += ": " + text.Code(s.Change)
		}
		j.findings = append(j.findings, Finding{
			Subject: s.Path, Path: s.Path, Line: s.Line,
			Message: "has a mutant that no test notices (" + fault + ")",
			Fix:     "add a test that fails if this line is mutated (" + fault + ").",
		})
	}
	return j
}

// noteMisses names what the threshold lets through.
func (facts mutationFacts) noteMisses(j *assessment) {
	var places, files []string
	for _, s := range facts.Survivors {
		places = append(places, fmt.Sprintf("%s:%d", s.Path, s.Line))
	}
	for _, f := range facts.Absent {
		files = append(files, f.Path)
	}
	if len(places) > 0 {
		j.notes = append(j.notes, "Mutants survive, but within the limit: "+text.List(slices.Compact(places))+".")
	}
	if len(files) > 0 {
		j.notes = append(j.notes, "Not mutated, but within the limit: "+text.List(files)+".")
	}
}
