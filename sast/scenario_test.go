package sast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/change"
)

// files holds a tree. Lines are separated by a bar.
type files map[string]string

// A scanner stands in for a tool. It flags each line that calls weak.
type scanner struct {
	folder   string // what it scans
	prefix   string // what it writes before each path
	snippets bool
}

func (s scanner) scan(tree files) []Finding {
	var findings []Finding
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		written, inside := strings.CutPrefix(path, s.folder)
		for i, line := range strings.Split(tree[path], "|") {
			if !inside || !strings.Contains(line, "weak(") {
				continue
			}
			finding := Finding{
				Tool: "lint", Rule: "weak", Severity: Medium, Path: s.prefix + written, Line: i + 1,
				Message: "weak call", Suppressed: strings.Contains(line, "#nosec"),
			}
			if s.snippets {
				finding.Snippet = snippetDigest([]byte(line))
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

func (tree files) side(findings []Finding) Side {
	return Side{
		Findings: findings,
		Files:    func() ([]string, error) { return slices.Collect(maps.Keys(tree)), nil },
		Contents: func(paths []string) (map[string][]byte, error) {
			contents := map[string][]byte{}
			for _, path := range paths {
				contents[path] = []byte(strings.ReplaceAll(tree[path], "|", "\n"))
			}
			return contents, nil
		},
	}
}

// editsBetween takes a file named "renamed…" for the file that has gone.
func editsBetween(before, after files) []change.Edit {
	var edits []change.Edit
	gone := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(path string) bool { return after[path] != "" })
	for _, to := range slices.Sorted(maps.Keys(after)) {
		from := to
		switch {
		case before[to] == after[to]:
			continue
		case strings.Contains(to, "renamed"):
			from, gone = gone[0], gone[1:]
		case before[to] == "":
			from = ""
		}
		edits = append(edits, change.Edit{From: from, To: to, Hunks: hunksBetween(before[from], after[to])})
	}
	for _, from := range gone {
		edits = append(edits, change.Edit{From: from, Hunks: hunksBetween(before[from], "")})
	}
	return edits
}

// hunksBetween keeps a longest common subsequence of the lines.
func hunksBetween(before, after string) []change.Hunk {
	isBar := func(r rune) bool { return r == '|' }
	a, b := strings.FieldsFunc(before, isBar), strings.FieldsFunc(after, isBar)
	common := map[[2]int]int{}
	for i := range slices.Backward(a) {
		for j := range slices.Backward(b) {
			common[[2]int{i, j}] = max(common[[2]int{i + 1, j}], common[[2]int{i, j + 1}])
			if a[i] == b[j] {
				common[[2]int{i, j}] = common[[2]int{i + 1, j + 1}] + 1
			}
		}
	}
	var hunks []change.Hunk
	same := func(i, j int) bool { return i < len(a) && j < len(b) && a[i] == b[j] }
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		h := change.Hunk{Old: i + 1, New: j + 1}
		for !same(i, j) && (i < len(a) || j < len(b)) {
			if j == len(b) || i < len(a) && common[[2]int{i + 1, j}] >= common[[2]int{i, j + 1}] {
				i, h.Removed = i+1, h.Removed+1
			} else {
				j, h.Added = j+1, h.Added+1
			}
		}
		if h.Removed+h.Added > 0 {
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// places gives the outcome of New as text.
func places(findings []Finding, err error) string {
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, finding := range findings {
		place := fmt.Sprint(finding.Path, ":", finding.Line)
		if finding.Suppressed {
			place += " suppressed"
		}
		all = append(all, place)
	}
	return strings.Join(all, ", ")
}
