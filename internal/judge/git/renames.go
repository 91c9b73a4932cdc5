package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"exitcheck/change"
)

// renameLimit bounds the search for files that were both moved and edited: past
// its square in pairs, only those that kept their name are found.
const renameLimit = 1000

// renames pairs removed files with added ones, by their indexes in files.
type renames struct {
	files          []change.File
	removed, added []int       // not yet paired
	sourceOf       map[int]int // for each added file that is paired
	moved          map[int]bool
}

// followRenames turns changed files into edits, without hunks.
func (r *Repo) followRenames(ctx context.Context, files []change.File, sizes map[string]int64) ([]change.Edit, error) {
	n := renames{files: files, sourceOf: map[int]int{}, moved: map[int]bool{}}
	for i, file := range files {
		if file.Removed() {
			n.removed = append(n.removed, i)
		} else if file.Added() {
			n.added = append(n.added, i)
		}
	}
	n.pairIdentical(path.Base)
	n.pairIdentical(func(string) string { return "" })
	n.drop(func(i int) bool {
		entry := soleEntry(files[i])
		return !entry.IsFile() || sizes[entry.ID] > maxCompareBytes
	})
	if err := n.pairSimilar(ctx, r.workspace); err != nil {
		return nil, err
	}

	var edits []change.Edit
	for i, file := range files {
		edit := change.Edit{From: file.Path, To: file.Path, Before: file.Before, After: file.After}
		source, renamed := n.sourceOf[i]
		switch {
		case n.moved[i]:
			continue
		case renamed:
			edit.From, edit.Before = files[source].Path, files[source].Before
		case file.Added():
			edit.From = ""
		case file.Removed():
			edit.To = ""
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

// soleEntry returns the one side of a file that is added or removed.
func soleEntry(file change.File) change.Entry {
	if file.Added() {
		return file.After
	}
	return file.Before
}

func (n *renames) pair(source, target int) { n.sourceOf[target], n.moved[source] = source, true }

// drop takes files out of the search.
func (n *renames) drop(unwanted func(i int) bool) {
	n.removed, n.added = slices.DeleteFunc(n.removed, unwanted), slices.DeleteFunc(n.added, unwanted)
}

// pairIdentical pairs files of one kind and content whose paths have the same trait.
func (n *renames) pairIdentical(trait func(path string) string) {
	type key struct {
		id, trait string
		isFile    bool
	}
	keyOf := func(i int) key {
		entry := soleEntry(n.files[i])
		return key{entry.ID, trait(n.files[i].Path), entry.IsFile()}
	}
	sources := map[key][]int{}
	for _, i := range n.removed {
		k := keyOf(i)
		sources[k] = append(sources[k], i)
	}
	for _, i := range n.added {
		if k := keyOf(i); len(sources[k]) > 0 {
			n.pair(sources[k][0], i)
			sources[k] = sources[k][1:]
		}
	}
	n.drop(func(i int) bool {
		_, renamed := n.sourceOf[i]
		return renamed || n.moved[i]
	})
}

// pairSimilar lets git pair the rest, in two trees that hold nothing else.
func (n *renames) pairSimilar(ctx context.Context, w workspace) error {
	if len(n.removed) == 0 || len(n.added) == 0 {
		return nil
	}
	indexAt := map[string]int{}
	var trees []string
	for folder, side := range [][]int{n.removed, n.added} {
		entries := map[string]string{}
		for name, i := range n.shortNames(side) {
			entries[name] = soleEntry(n.files[i]).ID
			indexAt[strconv.Itoa(folder)+"/"+name] = i
		}
		tree, err := w.writeTree(change.Regular, entries)
		if err != nil {
			return err
		}
		if tree, err = w.writeTree(change.Folder, map[string]string{strconv.Itoa(folder): tree}); err != nil {
			return err
		}
		trees = append(trees, tree)
	}
	output, err := w.git("diff-tree", "-r", "-z", "--name-status", "--find-renames", "-l"+strconv.Itoa(renameLimit), "--diff-filter=R", trees[0], trees[1], "--").output(ctx)
	if err != nil {
		return err
	}
	for record := range slices.Chunk(records(output), 3) {
		if len(record) < 3 || !strings.HasPrefix(record[0], "R") {
			return fmt.Errorf("git diff-tree printed %q in place of a rename", record)
		}
		n.pair(indexAt[record[1]], indexAt[record[2]])
	}
	return nil
}

// shortNames names files so that they fit in one folder. A name that is unique
// is kept, behind a mark, because git tries files of the same name first.
func (n *renames) shortNames(side []int) map[string]int {
	uses := map[string]int{}
	for _, i := range side {
		uses[path.Base(n.files[i].Path)]++
	}
	names := make(map[string]int, len(side))
	for _, i := range side {
		if base := path.Base(n.files[i].Path); uses[base] == 1 {
			names["="+base] = i
		} else {
			names[strconv.Itoa(i)] = i
		}
	}
	return names
}
