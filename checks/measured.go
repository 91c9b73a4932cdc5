package checks

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/formats/reportpath"
	"exitcheck/text"
)

// A listing is the paths of one report of coverage or of mutants.
type listing struct {
	paths   []string
	roots   []string // the folders from which they start, as far as it says
	logical bool     // they start with packages, not folders
	imports bool     // they start with Go's import paths
}

// measured holds what reports say of the files that a change adds to. T is a report's entry for one file.
type measured[T any] struct {
	entries   map[string][]entry[T] // by the path in the merged tree
	ambiguous map[string]bool       // the files that a report's path may or may not mean
	families  map[string]bool       // of the languages in the reports
}

// An entry is what one report says of a file, with the way from the tree that CI tested to the merged one.
type entry[T any] struct {
	file  T
	since change.Edit
}

// An Absence is why the reports say nothing of a file.
type Absence string

// The absences.
const (
	notListed     Absence = "file"      // the reports have others of its language
	otherLanguage Absence = "language"  // they have none
	ambiguousPath Absence = "ambiguous" // they have a path that could mean it, or another file
)

func (m measured[T]) absence(path string) Absence {
	switch {
	case len(m.entries[path]) > 0:
		return ""
	case m.ambiguous[path]:
		return ambiguousPath
	case len(m.families) > 0 && !m.families[shortcuts.Family(path)]:
		return otherLanguage
	}
	return notListed
}

// measure returns the code that a change adds, and what the evidence says of it. It returns none if there is nothing
// to count, and the facts say why. Reports returns the reports of one piece of evidence, each with an entry for each path.
func measure[T any](ctx context.Context, r *reader, settings *measuring, facts *measuredFacts, reports func(Evidence) ([]listing, [][]T)) ([]addedFile, measured[T], error) {
	m, s := measured[T]{map[string][]entry[T]{}, map[string]bool{}, map[string]bool{}}, sides{settings.Paths, usualTests}
	added, left, err := r.addedCode(ctx, s)
	facts.leftOutFiles, facts.AddsCode = left, slices.ContainsFunc(added, func(f addedFile) bool { return len(onlyRunning(f.lines)) > 0 })
	if err != nil || !facts.AddsCode {
		return nil, m, err
	}
	ready, gaps, err := r.gather(ctx, settings.needs)
	for _, evidence := range ready {
		for _, report := range evidence.head.Mutation {
			if report.Unfinished > 0 {
				gaps.Missing[evidence.name] = "comes from a run that did not finish: " + text.CountAs(report.Unfinished, "mutant is", "mutants are") + " still to be tested"
			}
		}
	}
	if facts.evidenceGaps = gaps; err != nil || !gaps.whole() || gaps.Due == 0 {
		return nil, m, err
	}
	for _, evidence := range ready {
		tested := cmp.Or(evidence.head.Tested, r.Head, r.Merged)
		since, err := r.editsSince(ctx, tested, s, added)
		if err != nil {
			return nil, m, err
		}
		listings, files := reports(evidence.head)
		matches, err := r.resolveListings(ctx, tested, listings)
		if err != nil {
			return nil, m, err
		}
		for i, l := range listings {
			places := l.roots
			if i < len(evidence.head.Reports) {
				places = append(slices.Clip(places), evidence.head.Reports[i].File)
			}
			for j, written := range l.paths {
				m.families[shortcuts.Family(written)] = true
				match := matches[0]
				matches = matches[1:]
				if len(match.Tied) > 0 {
					match.File = nearest(match.Tied, written, places)
				}
				if edit, ok := since[match.File]; ok {
					m.entries[edit.To] = append(m.entries[edit.To], entry[T]{files[i][j], edit})
				}
				for _, tied := range match.Tied {
					m.ambiguous[since[tied].To] = m.ambiguous[since[tied].To] || match.File == ""
				}
			}
		}
	}
	return added, m, nil
}

// editsSince returns, by its path in the tested tree, how each added file differs in the merged one. It does if the base has moved.
func (r *reader) editsSince(ctx context.Context, tested string, s sides, added []addedFile) (map[string]change.Edit, error) {
	edits, err := r.Git.Edits(ctx, tested, r.Merged, s.isSource)
	byTarget, since := map[string]change.Edit{}, map[string]change.Edit{}
	for _, edit := range edits {
		byTarget[edit.To] = edit
	}
	for _, f := range added {
		if edit, differs := byTarget[f.path]; !differs {
			since[f.path] = change.Edit{From: f.path, To: f.path}
		} else if edit.From != "" && !edit.Binary {
			since[edit.From] = edit
		}
	}
	return since, err
}

// resolveListings returns a match in the tree for each path of each listing, in order.
func (r *reader) resolveListings(ctx context.Context, tree string, listings []listing) ([]reportpath.Match, error) {
	files, err := r.paths(ctx, tree)()
	var modules map[string]string
	if err == nil && slices.ContainsFunc(listings, func(l listing) bool { return l.imports }) {
		modules, err = r.goModules(ctx, tree, files)
	}
	var paths []reportpath.Path
	for i, l := range listings {
		for _, written := range l.paths {
			p := reportpath.Path{Writer: strconv.Itoa(i), Written: written, Logical: l.logical}
			if len(l.roots) == 1 && !reportpath.IsAbsolute(written) {
				p.Written = path.Join(l.roots[0], written)
			}
			for module := path.Dir(written); l.imports && p.Logical && len(module) > 1; module = path.Dir(module) {
				if folder := modules[module]; folder != "" {
					p.Written, p.Logical = path.Join(folder, written[len(module):]), false
				}
			}
			paths = append(paths, p)
		}
	}
	return reportpath.Resolve(reportpath.Tree{Files: files, Paths: paths})[0], err
}

// goModules returns the folder of each module of a tree, by its name. It leaves out a name that several have.
func (r *reader) goModules(ctx context.Context, tree string, files []string) (map[string]string, error) {
	manifests, err := r.files(ctx, tree, slices.DeleteFunc(slices.Clone(files), func(file string) bool { return path.Base(file) != "go.mod" }))
	folders := map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(manifests)) {
		name, folder := modfile.ModulePath(manifests[file]), path.Dir(file)
		if _, taken := folders[name]; taken {
			folder = ""
		}
		folders[name] = folder
	}
	return folders, err
}

// nearest chooses among the files that a path could mean by the places that its report names or lies in:
// src/index.ts in web/coverage/lcov.info is web/src/index.ts. It returns "" unless just one fits.
func nearest(files []string, written string, places []string) string {
	fitting := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		folder, ok := strings.CutSuffix(file, written)
		for suffix := range reportpath.Suffixes(folder) {
			// An artifact drops the folders that all its files share.
			fits := func(place string) bool {
				return strings.HasPrefix(place, suffix) || strings.HasSuffix(place+"/", "/"+folder)
			}
			if ok && suffix != "" && slices.ContainsFunc(places, fits) {
				return false
			}
		}
		return true
	})
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}
