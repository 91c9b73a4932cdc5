package sast

import (
	"maps"
	"slices"
	"sort"

	"exitcheck/change"
	"exitcheck/formats/reportpath"
)

// A tree is one side of a comparison.
type tree struct {
	Side
	isHead bool
	edits  map[string]*change.Edit // by their path on this side
	sites  []site
	files  []*file          // one for each tool and written path
	lines  map[string]lines // of the files that were read
}

// A file is a path that a tool wrote, and what it is taken to mean.
type file struct {
	tool, written string
	path          string
	edit          *change.Edit
	number        int32 // its place among the tree's files
	unsure        bool  // path is a guess, or not in the tree
}

func newTree(side Side, edits []change.Edit, isHead bool) *tree {
	t := &tree{Side: side, isHead: isHead, edits: map[string]*change.Edit{}, lines: map[string]lines{}}
	for i := range edits {
		path := edits[i].From
		if isHead {
			path = edits[i].To
		}
		if path != "" {
			t.edits[path] = &edits[i]
		}
	}
	files := map[[2]string]*file{}
	add := func(finding *Finding, at Place) {
		f := files[[2]string{finding.Tool, at.Path}]
		if f == nil {
			f = &file{tool: finding.Tool, written: at.Path, path: at.Path, edit: t.edits[at.Path], number: int32(len(t.files))}
			files[[2]string{finding.Tool, at.Path}] = f
			t.files = append(t.files, f)
		}
		t.sites = append(t.sites, site{Finding: finding, file: f, line: at.Line, snippet: at.Snippet})
	}
	t.sites = make([]site, 0, len(side.Findings))
	for i := range side.Findings {
		finding := &side.Findings[i]
		add(finding, Place{finding.Path, finding.Line, finding.Snippet})
		for _, at := range finding.Also {
			add(finding, at)
		}
	}
	// Tools write by rule. All that follows goes by file, and is several times faster in that order.
	slices.SortFunc(t.sites, func(a, b site) int { return int(a.file.number - b.file.number) })
	return t
}

// mayDisguiseEdit reports whether a written path may mean an edited file that it does not equal.
func (t *tree) mayDisguiseEdit() bool {
	tails := map[string]bool{}
	for path := range t.edits {
		for suffix := range reportpath.Suffixes(path) {
			tails[suffix] = tails[suffix] || suffix != path
		}
	}
	for _, f := range t.files {
		if tails[f.written] || reportpath.IsForeign(f.written) {
			return true
		}
		for suffix := range reportpath.Suffixes(f.written) {
			if suffix != f.written && t.edits[suffix] != nil {
				return true
			}
		}
	}
	return false
}

// headPath is the file's path after the edits. A removed file has one that no other has.
func (f *file) headPath() string {
	switch {
	case f.edit == nil:
		return f.path
	case f.edit.To == "":
		return "\x00" + f.path
	}
	return f.edit.To
}

// hasHunks reports whether the file's lines can be followed and have to be.
func (f *file) hasHunks() bool { return f.edit != nil && len(f.edit.Hunks) > 0 }

// span returns the first line of a hunk on this side, and the line after its last.
func (t *tree) span(h change.Hunk) (start, end int) {
	if t.isHead {
		return h.New, h.New + h.Added
	}
	return h.Old, h.Old + h.Removed
}

// hunkAt returns the index of the hunk that holds a line, or none.
func (t *tree) hunkAt(f *file, line int) int32 {
	if !f.hasHunks() {
		return none
	}
	endsBelow := func(i int) bool { _, end := t.span(f.edit.Hunks[i]); return end > line }
	if i := sort.Search(len(f.edit.Hunks), endsBelow); i < len(f.edit.Hunks) {
		if start, _ := t.span(f.edit.Hunks[i]); start <= line {
			return int32(i)
		}
	}
	return none
}

// headLine returns where a line that no hunk holds is after the edits.
func (t *tree) headLine(s *site) int {
	if t.isHead || !s.file.hasHunks() {
		return s.line
	}
	line, _ := s.file.edit.NewLine(s.line)
	return line
}

// load reads, in one batch, those of the files that have not been read.
func (t *tree) load(paths map[string]bool) error {
	maps.DeleteFunc(paths, func(path string, _ bool) bool { _, read := t.lines[path]; return read })
	if t.Contents == nil || len(paths) == 0 {
		return nil
	}
	contents, err := t.Contents(slices.Sorted(maps.Keys(paths)))
	if err != nil {
		return err
	}
	for path := range paths {
		t.lines[path] = newLines(contents[path])
	}
	return nil
}

// text returns the start of a line of a loaded file, or nil.
func (t *tree) text(path string, line int) []byte { return t.lines[path].start(line) }
