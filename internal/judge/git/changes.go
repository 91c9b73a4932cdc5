package git

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"exitcheck/change"
)

// Changes returns every path that differs between two commits or trees, in byte
// order. It needs no blobs, and so detects no renames.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]change.File, error) {
	return attempt(ctx, r, []string{from, to}, func() ([]change.File, error) {
		files, err := r.changes(ctx, from, to)
		if err != nil {
			return nil, err
		}
		return files, r.account(ctx, int64(len(files))*bytesPerChange)
	})
}

// changes walks the trees itself. Git diff-tree collects every path before it
// prints one, so it runs out of memory before any limit could stop it.
func (r *Repo) changes(ctx context.Context, from, to string) ([]change.File, error) {
	c := comparison{format: r.format, limit: r.maxPaths, next: []folderPair{{"", from + "^{tree}", to + "^{tree}"}}}
	if err := r.catalogue(ctx, c.walk); err != nil {
		return nil, err
	}
	slices.SortFunc(c.files, func(a, b change.File) int { return strings.Compare(a.Path, b.Path) })
	return c.files, nil
}

// A folderPair is the two trees of a folder that differs. An absent one is the empty tree.
type folderPair struct{ prefix, before, after string }

type comparison struct {
	format           objectFormat
	limit            pathLimit
	files            []change.File
	next             []folderPair
	paths, pathBytes int
	walked           int64
}

// walk reads the folders one depth at a time.
func (c *comparison) walk(objects *catalogue) error {
	for len(c.next) > 0 {
		level := c.next
		c.next = nil
		var ids []string
		for _, pair := range level {
			ids = append(ids, pair.before, pair.after)
		}
		var before []treeEntry
		err := objects.trees(ids, func(i int, tree *parsedTree) error {
			if c.walked += int64(tree.size); c.walked > maxWalkedBytes {
				return tooManyBytes("the list of the folders that differ", maxWalkedBytes)
			}
			if i%2 == 0 {
				before = tree.entries
				return nil
			}
			return c.compare(level[i/2].prefix, before, tree.entries)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) compare(prefix string, before, after []treeEntry) error {
	for len(before)+len(after) > 0 {
		var was, is treeEntry
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].compare(after[0]) < 0:
			was, before = before[0], before[1:]
		case len(before) == 0 || before[0].compare(after[0]) > 0:
			is, after = after[0], after[1:]
		default:
			was, is, before, after = before[0], after[0], before[1:], after[1:]
		}
		if was.mode != is.mode || !bytes.Equal(was.id, is.id) {
			if err := c.note(prefix, was, is); err != nil {
				return err
			}
		}
	}
	return nil
}

// note takes a name whose entries differ. Those that exist are both folders, or neither is.
func (c *comparison) note(prefix string, was, is treeEntry) error {
	present := is
	if is.mode == "" {
		present = was
	}
	path := prefix + string(present.name)
	if present.mode == change.Folder {
		c.next = append(c.next, folderPair{path + "/", c.treeOf(was), c.treeOf(is)})
	} else {
		c.files = append(c.files, change.File{Path: path, Before: was.entry(), After: is.entry()})
	}
	c.paths, c.pathBytes = c.paths+1, c.pathBytes+len(path)
	return min(c.limit, mostChangedPaths).check(c.paths, c.pathBytes)
}

func (c *comparison) treeOf(folder treeEntry) string {
	if folder.mode == "" {
		return c.format.emptyTree()
	}
	return folder.entry().ID
}

func hasBlob(e change.Entry) bool { return e.IsFile() || e.Mode == change.Symlink }

// blobsOf returns the blobs on both sides of the files.
func blobsOf(files ...change.File) []string {
	var ids []string
	for _, file := range files {
		if hasBlob(file.Before) {
			ids = append(ids, file.Before.ID)
		}
		if hasBlob(file.After) {
			ids = append(ids, file.After.ID)
		}
	}
	return ids
}
