package web

import (
	"strings"

	"exitcheck/change"
	"exitcheck/checks"
)

// maxCoverage is how many conditions' lines a page draws.
const maxCoverage = 3

// A coverageView draws the lines that a change adds, as one coverage condition found them.
type coverageView struct {
	checks.Tally
	Name     string
	Files    []coveredFileView
	Unlisted int
}

type coveredFileView struct {
	checks.CoveredFile
	Name string
	Rows []sourceRow
}

type sourceRow struct {
	Number int
	Text   string
	State  string // "hit", "missed", or empty for a line that does not count
	Gap    bool   // lines are left out above it
}

// Coverage returns a view for each coverage condition that counted any line.
func (v *runView) Coverage() (views []coverageView) {
	for name, facts := range checks.CoverageOf(v.Verdict, v.Projection) {
		if len(views) < maxCoverage && len(facts.Files) > 0 {
			views = append(views, coverageView{facts.Tally, name, mapped(facts.Files, coveredFileOf), facts.Unlisted})
		}
	}
	return views
}

func coveredFileOf(f checks.CoveredFile) coveredFileView {
	view := coveredFileView{CoveredFile: f, Name: change.Unquote(f.Path)}
	for i, line := range f.Lines {
		row := sourceRow{Number: line.Number, Text: strings.ReplaceAll(line.Text, "\t", "    "), Gap: i > 0 && line.Number > f.Lines[i-1].Number+1}
		if line.Run != nil {
			row.State = map[bool]string{true: "hit", false: "missed"}[*line.Run]
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}
