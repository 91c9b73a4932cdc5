package sast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"exitcheck/change"
)

// A Side is the findings for one tree, with ways to look at that tree. Either
// function is called only when needed, and may be nil.
type Side struct {
	Findings []Finding
	// Files lists every path of the tree. Without it, only the paths of the
	// edits are known.
	Files func() ([]string, error)
	// Contents returns those files of the tree, by path, and may leave out one
	// that is too large. Without it, only snippets and fingerprints can show
	// that code has moved.
	Contents func(paths []string) (map[string][]byte, error)
}

// New returns the findings of the head that the baseline does not account for,
// ordered by path and line. Edits lead from the baseline's tree to the head's.
// A path is made relative to the repository where the tree allows.
//
// A finding of the baseline accounts for at most one of the head, of the same
// tool and rule and no graver, that is:
//
//   - on the same line, followed through the edits and renames;
//   - on an edited form of that line, in the same hunk;
//   - on the same code, moved with a line beside it, or moved alone in its file;
//   - elsewhere in a file that has no edit, with the same message and snippet,
//     since CI may have scanned a slightly different tree;
//   - anywhere in a file that cannot be told from another of its name;
//   - for one with no line, or on line 1 as in a manifest: in the same file,
//     with the same message but for its numbers.
//
// A finding that names an advisory which the other does not is never the same.
// Each location of a finding counts by itself. Suppressions play no part: a
// new finding is new though suppressed, and an old one stays old when it gains
// or loses a suppression.
func New(baseline, head Side, edits []change.Edit) ([]Finding, error) {
	if len(head.Findings) == 0 {
		return nil, nil
	}
	var m matcher
	both(func() { m.before = newTree(baseline, edits, false) }, func() { m.after = newTree(head, edits, true) })
	// Listing a tree costs as much as the repository is large. It cannot matter
	// if no path could be an edited file in disguise and nothing is new.
	if !m.before.mayDisguiseEdit() && !m.after.mayDisguiseEdit() {
		if fresh, err := m.unmatched(); len(fresh) == 0 || err != nil {
			return nil, err
		}
	}
	if err := resolve(m.before, m.after); err != nil {
		return nil, fmt.Errorf("finding the files that a scan names: %w", err)
	}
	fresh, err := m.unmatched()
	if err != nil {
		return nil, err
	}
	findings := slices.Grow([]Finding(nil), len(fresh))
	for _, s := range fresh {
		finding := *s.Finding
		finding.Path, finding.Line, finding.Snippet, finding.Also = s.file.path, s.line, s.snippet, nil
		findings = append(findings, finding)
	}
	return findings, nil
}

// both does the work for the two sides at once.
func both(before, after func()) {
	var other sync.WaitGroup
	other.Go(before)
	after()
	other.Wait()
}

// A site is one location of one finding.
type site struct {
	*Finding
	file    *file
	line    int
	snippet uint64
	hunk    int32 // the index of the hunk that changes the line, or none
	matched bool
}

// anchorless reports whether the line says nothing. Tools that scan a
// manifest, an image or a whole file put every finding on line 1.
func (s *site) anchorless() bool { return s.line <= 1 }

// code identifies the flagged code as far as the tool does, or is 0.
func (s *site) code() uint64 { return cmp.Or(s.snippet, s.Fingerprint) }

// compareSites orders the sites of one path. It leaves tied only those that nothing
// tells apart, so that the order of a report cannot decide which of them is new.
func compareSites(a, b *site) int {
	if a.line != b.line {
		return cmp.Compare(a.line, b.line)
	}
	return cmp.Or(
		strings.Compare(a.Tool, b.Tool), strings.Compare(a.Rule, b.Rule),
		cmp.Compare(b.Severity.rank(), a.Severity.rank()), strings.Compare(a.Message, b.Message), strings.Compare(a.Advisories, b.Advisories),
		cmp.Compare(a.snippet, b.snippet), cmp.Compare(a.Fingerprint, b.Fingerprint),
		compareFlags(a.Suppressed, b.Suppressed),
		strings.Compare(a.file.written, b.file.written), compareFlags(a.file.unsure, b.file.unsure),
	)
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// placed returns the tree's sites in order, none of them matched, each with its hunk.
func (t *tree) placed() []*site {
	byPath := map[string][]*site{}
	for i := range t.sites {
		s := &t.sites[i]
		s.matched, s.hunk = false, t.hunkAt(s.file, s.line)
		byPath[s.file.path] = append(byPath[s.file.path], s)
	}
	sites := make([]*site, 0, len(t.sites))
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		slices.SortFunc(byPath[path], compareSites)
		sites = append(sites, byPath[path]...)
	}
	return sites
}
