package sast

import (
	"cmp"
	"maps"
	"slices"

	"exitcheck/formats/reportpath"
)

// resolve gives each site of both trees its file in the repository. Both sides vote, so that a fixed finding still helps the head.
func resolve(trees ...*tree) (err error) {
	written := make([]reportpath.Tree, len(trees))
	for i, t := range trees {
		written[i].Files = slices.Collect(maps.Keys(t.edits))
		if t.Files != nil && len(t.files) > 0 {
			if written[i].Files, err = t.Files(); err != nil {
				return err
			}
		}
		for _, f := range t.files {
			written[i].Paths = append(written[i].Paths, reportpath.Path{Writer: f.tool, Written: f.written})
		}
	}
	for i, matches := range reportpath.Resolve(written...) {
		t, namesakes := trees[i], map[*file][]string{}
		edited := func(path string) bool { return t.edits[path] != nil }
		for j, match := range matches {
			// Of namesakes that are equally likely, the edited one is where a new finding would be.
			if at := slices.IndexFunc(match.Tied, edited); at >= 0 {
				match.File = match.Tied[at]
			}
			f := t.files[j]
			f.path, f.unsure = cmp.Or(match.File, f.path), match.Unsure
			f.edit = t.edits[f.path]
			if slices.ContainsFunc(match.Namesakes, edited) {
				namesakes[f] = match.Namesakes
			}
		}
		if err := t.confirm(namesakes); err != nil {
			return err
		}
	}
	return nil
}

// confirm lets a snippet choose among namesakes, for each site by itself: scans
// of two modules may each have written main.go.
func (t *tree) confirm(namesakes map[*file][]string) error {
	wanted := map[string]bool{}
	for _, s := range t.sites {
		if s.snippet != 0 {
			for _, path := range namesakes[s.file] {
				wanted[path] = true
			}
		}
	}
	if err := t.load(wanted); err != nil {
		return err
	}
	for i := range t.sites {
		s := &t.sites[i]
		var fitting []string
		for _, path := range namesakes[s.file] {
			if s.snippet != 0 && lineDigest(t.text(path, s.line)) == s.snippet {
				fitting = append(fitting, path)
			}
		}
		if len(fitting) == 1 {
			s.file = &file{tool: s.Tool, written: s.file.written, path: fitting[0], edit: t.edits[fitting[0]]}
		}
	}
	return nil
}
