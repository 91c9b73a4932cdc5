// Package reportpath finds the files of a repository that a report's paths mean.
//
// A tool writes paths from wherever it ran: /home/ci/shop/api/main.go, or
// main.go from inside api. One tool's paths mostly share that place, so each
// path votes for the places that would explain it.
package reportpath

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// maxNamesakes is how many files a path may mean and still be told apart.
const maxNamesakes = 64

// maxAmbiguous bounds the mounts of the paths that have several, for one tree.
// Past it, such a path is taken for no file of the tree.
const maxAmbiguous = 500_000

// A Path is a path with slashes, as a report has it.
type Path struct {
	Writer  string // paths with the same one vote together
	Written string
	Logical bool // it starts with the name of a package or a module, which need not be a folder
}

// A Tree is the files of a repository, and the paths that were written about them.
type Tree struct {
	Files []string
	Paths []Path
}

// A Match is what a path is taken to mean.
type Match struct {
	File      string   // the likeliest; empty if nothing is known
	Unsure    bool     // File is a guess, or not in the tree
	Tied      []string // the files that are as likely as File, it first, if there are several
	Namesakes []string // all the files that the path could mean, if there are several but not too many
}

// Resolve returns a match for each path of each tree. The trees vote together.
func Resolve(trees ...Tree) [][]Match {
	votes, mounts := ballot{}, make([][][]mount, len(trees))
	for i, t := range trees {
		index, ambiguous := newIndex(t), 0
		mounts[i] = make([][]mount, len(t.Paths))
		for j, p := range t.Paths {
			found := index.mounts(p)
			if len(found) > 1 {
				if ambiguous += len(found); ambiguous > maxAmbiguous {
					continue
				}
			}
			mounts[i][j] = found
			for _, m := range found {
				votes[m]++
			}
		}
	}
	matches := make([][]Match, len(trees))
	for i, t := range trees {
		usual := votes.usualMounts(mounts[i])
		for j, p := range t.Paths {
			matches[i] = append(matches[i], votes.choose(p.Written, mounts[i][j], usual[p.Writer]))
		}
	}
	return matches
}

// A mount turns a writer's paths into the repository's, by trading a prefix.
type mount struct{ writer, strip, add string }

func (m mount) apply(written string) string { return m.add + written[len(m.strip):] }

// An index knows the files of a tree that share a name with a written path.
type index struct {
	exists map[string]bool
	under  map[string][]string // for the end of a path, the folders that hold it
}

func newIndex(t Tree) index {
	wanted := map[string]bool{}
	for _, p := range t.Paths {
		wanted[Base(p.Written)] = true
	}
	x := index{map[string]bool{}, map[string][]string{}}
	for _, path := range t.Files {
		if !wanted[Base(path)] {
			continue
		}
		x.exists[path] = true
		for suffix := range Suffixes(path) {
			if suffix != path {
				x.under[suffix] = append(x.under[suffix], path[:len(path)-len(suffix)])
			}
		}
	}
	return x
}

// mounts returns every way in which a written path names a file of the tree.
func (x index) mounts(p Path) []mount {
	var found []mount
	searching := true
	for suffix := range Suffixes(p.Written) {
		strip := p.Written[:len(p.Written)-len(suffix)]
		if x.exists[suffix] {
			found = append(found, mount{p.Writer, strip, ""})
		}
		// A container may hold a sub-folder under any name, so a foreign path
		// can both lose and gain a prefix. Only its longest known end counts.
		if folders := x.under[suffix]; searching && (strip == "" || len(folders) <= maxNamesakes) {
			for _, folder := range folders {
				found = append(found, mount{p.Writer, strip, folder})
			}
		}
		searching = searching && (p.Logical || IsForeign(p.Written)) && !x.exists[suffix] && x.under[suffix] == nil
	}
	return found
}

// A ballot holds the votes for each mount.
type ballot map[mount]int

// compare puts the likelier mount first.
func (b ballot) compare(x, y mount) int {
	return cmp.Or(
		cmp.Compare(b[y], b[x]), cmp.Compare(min(len(x.add), 1), min(len(y.add), 1)),
		cmp.Compare(len(x.strip), len(y.strip)), strings.Compare(x.strip, y.strip), strings.Compare(x.add, y.add),
	)
}

// usualMounts returns the likeliest mount of each writer.
func (b ballot) usualMounts(ofPaths [][]mount) map[string]mount {
	usual := map[string]mount{}
	for _, mounts := range ofPaths {
		for _, m := range mounts {
			if best, ok := usual[m.writer]; !ok || b.compare(m, best) < 0 {
				usual[m.writer] = m
			}
		}
	}
	return usual
}

func (b ballot) choose(written string, mounts []mount, usual mount) Match {
	underUsual := b[usual] > 0 && strings.HasPrefix(written, usual.strip) && IsAbsolute(written) == IsAbsolute(usual.strip)
	if len(mounts) == 0 {
		// A generated file, an image, or no file at all.
		if underUsual && usual.add == "" {
			return Match{File: usual.apply(written), Unsure: written != ""}
		}
		return Match{Unsure: written != ""}
	}
	slices.SortFunc(mounts, b.compare)
	best := mounts[0]
	match := Match{File: best.apply(written), Unsure: best.add != "" && len(mounts) > 1}
	for _, m := range mounts {
		if len(mounts) > 1 && len(mounts) <= maxNamesakes {
			match.Namesakes = append(match.Namesakes, m.apply(written))
		}
		if match.Unsure && b[mounts[1]] == b[best] && b[m] == b[best] {
			match.Tied = append(match.Tied, m.apply(written))
		}
	}
	if underUsual && b[usual] > b[best] && len(best.strip) > len(usual.strip) {
		match.File, match.Unsure, match.Tied = usual.apply(written), true, nil // dist/index.js is generated, and is not index.js
	}
	return match
}

// IsAbsolute reports whether a path starts at the root of a disk, or is a URL.
func IsAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.Contains(path, ":/")
}

// IsForeign reports whether a path starts outside the folder in which the tool ran.
func IsForeign(path string) bool { return IsAbsolute(path) || strings.HasPrefix(path, "../") }

// Base returns what follows a path's last slash.
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Suffixes yields a path, and then what follows each of its slashes.
func Suffixes(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(path); {
			_, path, more = strings.Cut(path, "/")
		}
	}
}
