package git

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"exitcheck/change"
)

// List returns entries of a tree or commit by path, and needs no blobs.
//
// "a/b" gives that entry, "a/" gives the folder's children, and no paths at all
// give the root's. If recursive, each folder among these gives way to all that
// is beneath it, folders aside. A path that is absent gives nothing.
func (r *Repo) List(ctx context.Context, tree string, paths []string, recursive bool) (map[string]change.Entry, error) {
	// The trees are walked here because ls-tree takes paths only as arguments,
	// which limits their number and bytes, and tries each on every entry.
	return attempt(ctx, r, []string{tree}, func() (map[string]change.Entry, error) {
		l := listing{format: r.format, limit: r.maxPaths, recursive: recursive, found: map[string]change.Entry{}}
		l.next = []folder{{id: tree + "^{tree}", wanted: selectPaths(paths)}}
		return l.found, r.catalogue(ctx, l.walk)
	})
}

// A selection is what is wanted at and beneath one path.
type selection struct {
	itself, children bool
	named            map[string]*selection
}

func selectPaths(paths []string) *selection {
	root := &selection{children: len(paths) == 0}
	for _, path := range paths {
		at := root
		for {
			name, rest, more := strings.Cut(path, "/")
			if path == "" {
				at.children = true
				break
			}
			if at.named == nil {
				at.named = map[string]*selection{}
			}
			if at.named[name] == nil {
				at.named[name] = &selection{}
			}
			at, path = at.named[name], rest
			if !more {
				at.itself = true
				break
			}
		}
	}
	return root
}

// A folder is a tree that is still to be read.
type folder struct {
	prefix, id string
	wanted     *selection
}

type listing struct {
	format    objectFormat
	limit     pathLimit
	recursive bool
	onlyLinks bool
	found     map[string]change.Entry
	next      []folder
	pathBytes int
	folders   int
}

// walk reads the folders one depth at a time.
func (l *listing) walk(c *catalogue) error {
	for len(l.next) > 0 {
		level := l.next
		l.next = nil
		ids := make([]string, len(level))
		for i, f := range level {
			ids[i] = f.id
		}
		var err error
		if l.onlyLinks {
			err = c.contents(ids, func(i int, tree []byte) error { return l.searchForLinks(level[i], tree) })
		} else {
			err = c.trees(ids, func(i int, tree *parsedTree) error { return l.read(level[i], tree.entries) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// searchForLinks skips plain files unparsed. It reads every tree of a repository, and nearly all entries are such.
func (l *listing) searchForLinks(f folder, tree []byte) error {
	for bytes.HasPrefix(tree, []byte("100644 ")) {
		end := bytes.IndexByte(tree, 0)
		if end < 0 || len(tree) < end+1+l.format.size() {
			return errMalformedTree
		}
		tree = tree[end+1+l.format.size():]
	}
	entries, err := l.format.parseTree(tree)
	if err != nil {
		return err
	}
	return l.read(f, slices.DeleteFunc(entries, func(e treeEntry) bool { return e.mode != change.Symlink && e.mode != change.Folder }))
}

func (l *listing) read(f folder, entries []treeEntry) error {
	for _, e := range entries {
		named := f.wanted.named[string(e.name)]
		if named == nil && !f.wanted.children {
			continue
		}
		path := f.prefix + string(e.name)
		l.take(path, e.entry(), f.wanted.children, named)
		l.pathBytes += len(path)
		if err := l.limit.check(len(l.found)+l.folders, l.pathBytes); err != nil {
			return err
		}
	}
	return nil
}

func (l *listing) take(path string, entry change.Entry, withSiblings bool, named *selection) {
	chosen := withSiblings || named.itself
	isFolder := entry.Mode == change.Folder
	if chosen && isFolder && l.recursive {
		named = &selection{children: true}
	} else if chosen {
		l.found[path] = entry
	}
	if isFolder && named != nil && (named.children || named.named != nil) {
		l.next = append(l.next, folder{path + "/", entry.ID, named})
		l.folders++
	}
}
