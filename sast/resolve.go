package sast

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A tool writes paths from wherever it ran: /home/ci/shop/api/main.go, or
// main.go from inside api. One tool's paths mostly share that place, so each
// path votes for the places that would explain it.

// maxNamesakes is how many files a path may mean and still be told apart.
const maxNamesakes = 64

// maxAmbiguous bounds the mounts of the paths that have several, for one tree. Past it, such
// a path is taken for no file of the tree, and its findings are compared by count.
const maxAmbiguous = 500_000

// A mount turns a tool's paths into the repository's, by trading a prefix.
type mount struct{ tool, strip, add string }

func (m mount) apply(written string) string { return m.add + written[len(m.strip):] }

// isForeign reports whether a path starts outside the folder that was scanned.
func isForeign(path string) bool { return isAbsolute(path) || strings.HasPrefix(path, "../") }

// A ballot holds the votes of both sides, so that a fixed finding still helps the head.
type ballot struct {
	mounts map[*file][]mount
	votes  map[mount]int
}

// resolve gives each site of both trees its file in the repository.
func resolve(trees ...*tree) error {
	b := ballot{map[*file][]mount{}, map[mount]int{}}
	for _, t := range trees {
		index, err := t.index()
		if err != nil {
			return err
		}
		ambiguous := 0
		for _, f := range t.files {
			mounts := index.mounts(f)
			if len(mounts) > 1 {
				if ambiguous += len(mounts); ambiguous > maxAmbiguous {
					continue
				}
			}
			b.mounts[f] = mounts
			for _, m := range mounts {
				b.votes[m]++
			}
		}
	}
	for _, t := range trees {
		usual := b.usualMounts(t)
		for _, f := range t.files {
			b.choose(t, f, usual[f.tool])
		}
		if err := b.confirm(t); err != nil {
			return err
		}
	}
	return nil
}

// An index knows the files of a tree that share a name with a written path.
type index struct {
	exists map[string]bool
	under  map[string][]string // for the end of a path, the folders that hold it
}

func (t *tree) index() (index, error) {
	paths := slices.Collect(maps.Keys(t.edits))
	if t.Files != nil && len(t.files) > 0 {
		var err error
		if paths, err = t.Files(); err != nil {
			return index{}, err
		}
	}
	wanted := map[string]bool{}
	for _, f := range t.files {
		wanted[baseName(f.written)] = true
	}
	x := index{map[string]bool{}, map[string][]string{}}
	for _, path := range paths {
		if !wanted[baseName(path)] {
			continue
		}
		x.exists[path] = true
		for suffix := range suffixes(path) {
			if suffix != path {
				x.under[suffix] = append(x.under[suffix], path[:len(path)-len(suffix)])
			}
		}
	}
	return x, nil
}

// mounts returns every way in which a written path names a file of the tree.
func (x index) mounts(f *file) []mount {
	var found []mount
	searching := true
	for suffix := range suffixes(f.written) {
		strip := f.written[:len(f.written)-len(suffix)]
		if x.exists[suffix] {
			found = append(found, mount{f.tool, strip, ""})
		}
		// A container may hold a sub-folder under any name, so a foreign path
		// can both lose and gain a prefix. Only its longest known end counts.
		if folders := x.under[suffix]; searching && (strip == "" || len(folders) <= maxNamesakes) {
			for _, folder := range folders {
				found = append(found, mount{f.tool, strip, folder})
			}
		}
		searching = searching && isForeign(f.written) && !x.exists[suffix] && x.under[suffix] == nil
	}
	return found
}

// compare puts the likelier mount first.
func (b ballot) compare(x, y mount) int {
	return cmp.Or(
		cmp.Compare(b.votes[y], b.votes[x]), compareFlags(x.add != "", y.add != ""),
		cmp.Compare(len(x.strip), len(y.strip)), strings.Compare(x.strip, y.strip), strings.Compare(x.add, y.add),
	)
}

// usualMounts returns the likeliest mount of each tool on one side.
func (b ballot) usualMounts(t *tree) map[string]mount {
	usual := map[string]mount{}
	for _, f := range t.files {
		for _, m := range b.mounts[f] {
			if best, ok := usual[f.tool]; !ok || b.compare(m, best) < 0 {
				usual[f.tool] = m
			}
		}
	}
	return usual
}

func (b ballot) choose(t *tree, f *file, usual mount) {
	mounts := b.mounts[f]
	underUsual := b.votes[usual] > 0 && strings.HasPrefix(f.written, usual.strip) && isAbsolute(f.written) == isAbsolute(usual.strip)
	if len(mounts) == 0 {
		// A generated file, an image, or no file at all.
		if f.unsure = f.written != ""; underUsual && usual.add == "" {
			f.path = usual.apply(f.written)
		}
		return
	}
	best := slices.MinFunc(mounts, b.compare)
	for _, m := range mounts {
		// Of namesakes that are equally likely, the edited one is where a new finding would be.
		if best.add != "" && b.votes[m] == b.votes[best] && t.edits[m.apply(f.written)] != nil &&
			(t.edits[best.apply(f.written)] == nil || b.compare(m, best) < 0) {
			best = m
		}
	}
	f.unsure = best.add != "" && len(mounts) > 1
	if underUsual && b.votes[usual] > b.votes[best] && len(best.strip) > len(usual.strip) {
		best, f.unsure = usual, true // dist/index.js is generated, and is not index.js
	}
	f.path = best.apply(f.written)
	f.edit = t.edits[f.path]
}

// confirm lets a snippet choose among namesakes, for each site by itself: scans
// of two modules may each have written main.go.
func (b ballot) confirm(t *tree) error {
	namesakes, wanted := map[*file][]string{}, map[string]bool{}
	for _, f := range t.files {
		var paths []string
		for _, m := range b.mounts[f] {
			paths = append(paths, m.apply(f.written))
		}
		edited := func(path string) bool { return t.edits[path] != nil }
		if len(paths) > 1 && len(paths) <= maxNamesakes && slices.ContainsFunc(paths, edited) {
			namesakes[f] = paths
		}
	}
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
