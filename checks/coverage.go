package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"exitcheck/change"
	"exitcheck/formats/coverage"
	"exitcheck/text"
)

const coverageKind = "coverage"

func init() { register[lineCoverage, CoverageFacts](coverageKind, "Coverage") }

// lineCoverage requires that tests run the lines that a change adds.
type lineCoverage struct{ measuring }

// CoverageFacts say which of the executable lines that a change adds were run.
type CoverageFacts struct {
	measuredFacts
	Files    []CoveredFile `json:"files,omitempty"`    // those with the most uncovered lines first
	Unlisted int           `json:"unlisted,omitempty"` // further files
}

// A CoveredFile is a file that gains executable lines.
type CoveredFile struct {
	Path string `json:"path"` // quoted
	Tally
	Absent        Absence      `json:"absent,omitempty"`
	SaysGenerated bool         `json:"says_generated,omitempty"` // but the base does not bear that out
	Uncovered     []Stretch    `json:"uncovered,omitempty"`      // at least the first
	Lines         []SourceLine `json:"lines,omitempty"`          // the added ones, as far as there is room
	Undrawn       int          `json:"undrawn,omitempty"`        // further added lines
}

// A Stretch is uncovered lines, with no covered or old code between them.
type Stretch struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

func (s Stretch) String() string {
	if s.First == s.Last {
		return fmt.Sprintf("line %d", s.First)
	}
	return fmt.Sprintf("lines %d to %d", s.First, s.Last)
}

func (c *lineCoverage) prepare(d *declaration) error {
	return c.prepareFor(d, Coverage, threshold{min: 80, forgive: 10})
}

func (c *lineCoverage) project(ctx context.Context, r *reader) (facts CoverageFacts, err error) {
	added, found, err := measure(ctx, r, &c.measuring, &facts.measuredFacts, func(e Evidence) (listings []listing, files [][]coverage.File) {
		for _, report := range e.Coverage {
			l := listing{roots: report.Roots, imports: report.Format == coverage.Go, logical: report.Format == coverage.Go || report.Format == coverage.JaCoCo}
			for _, f := range report.Files {
				l.paths = append(l.paths, f.Path)
			}
			listings, files = append(listings, l), append(files, report.Files)
		}
		return listings, files
	})
	facts.record(added, found)
	return facts, err
}

// record counts every file, and lists and draws those that there is room for.
func (facts *CoverageFacts) record(added []addedFile, found measured[coverage.File]) {
	type judged struct {
		CoveredFile
		source addedFile
		states map[int]coverage.State
	}
	var files []judged
	for _, f := range added {
		file, states := coverageOf(f, found)
		if facts.add(file.Tally); file.Total() > 0 {
			files = append(files, judged{file, f, states})
		}
	}
	slices.SortFunc(files, func(a, b judged) int { return cmp.Or(b.Missed-a.Missed, cmp.Compare(a.Path, b.Path)) })
	facts.Unlisted = max(0, len(files)-maxMeasuredFiles)
	stretches, drawing := maxMisses, newDrawing()
	for _, f := range files[:len(files)-facts.Unlisted] {
		f.Uncovered = f.Uncovered[:min(len(f.Uncovered), max(stretches, 1))]
		stretches -= len(f.Uncovered)
		f.Lines, f.Undrawn = drawing.draw(f.source, f.states)
		facts.Files = append(facts.Files, f.CoveredFile)
	}
}

// coverageOf merges what the reports say of a file's added lines. If none has the file, all are uncovered.
func coverageOf(f addedFile, found measured[coverage.File]) (CoveredFile, map[int]coverage.State) {
	file, states := CoveredFile{Path: change.Quote(f.path), Absent: found.absence(f.path), SaysGenerated: f.saysGenerated}, map[int]coverage.State{}
	openIn, hunk := -1, 0 // the hunk whose last stretch can still grow
	for _, l := range onlyRunning(f.lines) {
		state := coverage.Unlisted
		if file.Absent != "" {
			state = coverage.Uncovered
		}
		for _, e := range found.entries[f.path] {
			if tested, kept := e.since.OldLine(l.Number); kept {
				state = max(state, e.file.Line(tested))
			} else {
				state = max(state, coverage.Uncovered)
			}
		}
		for l.Number >= f.hunks[hunk].New+f.hunks[hunk].Added {
			hunk++
		}
		switch states[l.Number] = state; state {
		case coverage.Covered:
			file.Hit, openIn = file.Hit+1, -1
		case coverage.Uncovered:
			if file.Missed++; openIn != hunk {
				file.Uncovered, openIn = append(file.Uncovered, Stretch{First: l.Number}), hunk
			}
			file.Uncovered[len(file.Uncovered)-1].Last = l.Number
		}
	}
	if file.Absent == otherLanguage || file.Absent == ambiguousPath || f.saysGenerated {
		file.Unmeasured = file.Missed
	}
	return file, states
}

func (c *lineCoverage) decide(facts CoverageFacts, _ inputs) assessment {
	j, tallied := facts.assess()
	if !tallied {
		return j
	}
	if j.summary = "no executable line is added"; facts.Total() > 0 {
		j.summary = fmt.Sprintf("tests run %d of %s (%d%%)", facts.Hit, text.Count(facts.Total(), "added line"), facts.Percent())
	}
	if c.threshold.lacking(facts.Tally) == 0 {
		facts.noteUncovered(&j)
		return j
	}

	measurable := facts.measurable()
	lacking := c.threshold.lacking(measurable)
	overall := Finding{Status: Escalated, Subject: c.Evidence[0], Message: fmt.Sprintf("shows that %s, and %d%% is required", j.summary, c.threshold.min)}
	if lacking > 0 {
		overall.Status, overall.Fix = Failed, fmt.Sprintf("make the tests run at least %d more of the uncovered lines, and assert what they do.", lacking)
	}
	j.findings = append(j.findings, overall)
	for _, f := range facts.Files {
		if f.Unmeasured > 0 || lacking > 0 {
			j.findings = append(j.findings, f.findings()...)
		}
	}
	return j
}

func (f CoveredFile) findings() (found []Finding) {
	for _, lines := range f.Uncovered {
		switch {
		case f.SaysGenerated:
			return []Finding{unconfirmedFile(f.Path, lines.First)}
		case f.Unmeasured > 0:
			return []Finding{unmeasuredFile(f.Path, lines.First, f.Missed, f.Absent)}
		case f.Absent != "":
			return []Finding{{
				Subject: f.Path, Path: f.Path, Line: lines.First,
				Message: "adds " + text.Count(f.Missed, "line") + " of code and is in no report, so none of them counts as run",
				Fix:     "add a test that loads this file and runs its new code. If one does, make the report include the file.",
			}}
		}
		found = append(found, Finding{
			Subject: f.Path, Path: f.Path, Line: lines.First,
			Message: fmt.Sprintf("adds %s, which no test runs", lines), Fix: fmt.Sprintf("add a test that runs %s.", lines),
		})
	}
	return found
}

// noteUncovered names the lines that the threshold lets through.
func (facts CoverageFacts) noteUncovered(j *assessment) {
	var places []string
	for _, f := range facts.Files {
		for _, lines := range f.Uncovered {
			at := fmt.Sprintf("%s:%d", f.Path, lines.First)
			if lines.Last > lines.First {
				at += fmt.Sprintf("-%d", lines.Last)
			}
			places = append(places, at)
		}
	}
	if len(places) > 0 {
		j.notes = append(j.notes, "Not run by any test, but within the limit: "+text.List(places)+".")
	}
}
