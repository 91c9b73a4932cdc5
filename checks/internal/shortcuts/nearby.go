package shortcuts

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"slices"

	"exitcheck/change"
)

const (
	maxNeighbours = 500 // unchanged files of product code that are searched for a habit or a name
	batchOfFiles  = 100 // are read at once, since a search may end early
)

// neighbours yields the unchanged product code that is nearest to some files.
func (c *sourceChange) neighbours(places []string) iter.Seq2[string, []byte] {
	nearest, entries := c.nearest(places, false)
	return c.read(nearest[:min(len(nearest), maxNeighbours)], entries)
}

// read yields unchanged files with their contents, which are nil if they are too large.
func (c *sourceChange) read(files []string, entries map[string]change.Entry) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for batch := range slices.Chunk(files, batchOfFiles) {
			var wanted []change.Entry
			for _, file := range batch {
				wanted = append(wanted, entries[file])
			}
			for i, content := range c.repository.Read(wanted) {
				if !yield(batch[i], content) {
					return
				}
			}
		}
	}
}

// nearest lists the unchanged files, of tests or of product code, in the languages of some places. The closest come first.
func (c *sourceChange) nearest(places []string, ofTests bool) ([]string, map[string]change.Entry) {
	if c.repository == nil || len(places) == 0 {
		return nil, nil
	}
	languages, near := map[syntax]bool{}, map[string]bool{}
	for _, place := range places {
		languages[familyOf(place)], near[subject(place)] = true, true
		for folder := range folders(place) {
			near[folder] = true
		}
	}
	changed := map[string]bool{}
	for _, f := range c.files {
		changed[f.To] = true
	}
	entries, closeness := c.repository.Files(), map[string]int{}
	for file, entry := range entries {
		lang := languageOf(file)
		if lang == nil || !languages[familyOf(file)] || changed[file] || !entry.IsFile() || lang.isTestFile(file) != ofTests || isVendored(file) || !ofTests && isFixture(file) {
			continue
		}
		for folder := range folders(file) {
			if near[folder] {
				closeness[file] += 2
			}
		}
		if near[path.Dir(file)] || near[subject(file)] {
			closeness[file]++
		}
	}
	return slices.SortedFunc(maps.Keys(closeness), func(a, b string) int {
		return cmp.Or(cmp.Compare(closeness[b], closeness[a]), cmp.Compare(a, b))
	}), entries
}

// familyOf is equal for two source files if one may test the other.
func familyOf(file string) syntax {
	if languageOf(file) == &kotlin {
		return java.syntax
	}
	return languageOf(file).syntax
}
