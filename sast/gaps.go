package sast

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/formats/reportpath"
)

// IsEmpty reports whether a run lists no rule and no result. That is a clean
// run of some tools, and a run without rules of others.
func (r Run) IsEmpty() bool { return r.Rules == 0 && r.Results == 0 }

// LoadedNoRules returns the tools with an empty run that the baseline gives no reason to
// take for clean: there the tool lists rules that found nothing, so it lists all that it
// loads, or it lists rules and has a finding in code that no edit touches.
func LoadedNoRules(baseline, head Report, edits []change.Edit) []string {
	newlyEmpty, listsSome, expected := map[string]int{}, map[string]bool{}, map[string]bool{}
	finds, edited := map[string]bool{}, editedNames(edits)
	for _, run := range head.Runs {
		if run.IsEmpty() {
			newlyEmpty[run.Tool]++
		}
		finds[run.Tool] = finds[run.Tool] || run.Results > 0
	}
	for _, run := range baseline.Runs {
		if run.IsEmpty() {
			newlyEmpty[run.Tool]--
		}
		listsSome[run.Tool] = listsSome[run.Tool] || run.Rules > 0
		expected[run.Tool] = expected[run.Tool] || run.UnusedRules > 0
	}
	// Findings that one run of several lost cannot be told from those that another still has.
	for _, f := range baseline.Findings {
		if listsSome[f.Tool] && !finds[f.Tool] && f.Line > 1 && len(edited[reportpath.Base(f.Path)]) == 0 {
			expected[f.Tool] = true
		}
	}
	var tools []string
	for tool, runs := range newlyEmpty {
		if runs > 0 && expected[tool] {
			tools = append(tools, tool)
		}
	}
	slices.Sort(tools)
	return tools
}

// NewFileErrors divides the head's errors, one for each tool and file. An error is old if the baseline
// has one for the same file and no edit touches it, so that it hides nothing that the change made.
func NewFileErrors(baseline, head Report, edits []change.Edit) (fresh, old []FileError) {
	type file struct{ tool, name string }
	had, edited := map[file]int{}, editedNames(edits)
	for _, e := range distinctErrors(baseline) {
		had[file{e.Tool, reportpath.Base(e.Path)}]++
	}
	for _, e := range distinctErrors(head) {
		f := file{e.Tool, reportpath.Base(e.Path)}
		if had[f]--; had[f] >= 0 && !slices.ContainsFunc(edited[f.name], func(path string) bool { return mayBeSameFile(path, e.Path) }) {
			old = append(old, e)
		} else {
			fresh = append(fresh, e)
		}
	}
	return fresh, old
}

func distinctErrors(report Report) []FileError {
	sorted := slices.SortedFunc(slices.Values(report.FileErrors), func(a, b FileError) int {
		return cmp.Or(strings.Compare(a.Tool, b.Tool), strings.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(sorted, func(a, b FileError) bool { return a.Tool == b.Tool && a.Path == b.Path })
}

// editedNames returns the paths that the edits touch, by their last element.
func editedNames(edits []change.Edit) map[string][]string {
	paths := map[string][]string{}
	for _, edit := range edits {
		for _, path := range slices.Compact([]string{edit.From, edit.To}) {
			if path != "" {
				paths[reportpath.Base(path)] = append(paths[reportpath.Base(path)], path)
			}
		}
	}
	return paths
}

// mayBeSameFile compares a path of the repository with one of the same name that a tool wrote from
// another folder. A foreign path may have both lost and gained a prefix.
func mayBeSameFile(path, written string) bool {
	return reportpath.IsForeign(written) || strings.HasSuffix("/"+path, "/"+written) || strings.HasSuffix(written, "/"+path)
}
