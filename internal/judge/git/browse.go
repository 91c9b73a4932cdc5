package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
)

// A Browser reads a clone's trees through one run of git, where a [Repo] starts
// one for each call. It is for many small questions, one at a time.
type Browser struct {
	*Repo
	trees *catalogue
}

// Browse lends a Browser to work.
func (l *Local) Browse(ctx context.Context, work func(*Browser) error) error {
	return l.catalogue(ctx, func(c *catalogue) error { return work(&Browser{&l.Repo, c}) })
}

// List is like [Repo.List].
func (b *Browser) List(_ context.Context, tree string, paths []string, recursive bool) (map[string]change.Entry, error) {
	if err := b.format.check([]string{tree}); err != nil {
		return nil, err
	}
	l := listing{format: b.format, limit: b.maxPaths, recursive: recursive, found: map[string]change.Entry{}}
	l.next = []folder{{id: tree + "^{tree}", wanted: selectPaths(paths)}}
	return l.found, l.walk(b.trees)
}

// Changes is like [Repo.Changes].
func (b *Browser) Changes(_ context.Context, from, to string) ([]change.File, error) {
	if err := b.format.check([]string{from, to}); err != nil {
		return nil, err
	}
	c := comparison{format: b.format, limit: b.maxPaths, next: []folderPair{{"", from + "^{tree}", to + "^{tree}"}}}
	err := c.walk(b.trees)
	slices.SortFunc(c.files, func(a, b change.File) int { return strings.Compare(a.Path, b.Path) })
	return c.files, err
}

// BlobID returns the id that a file with this content would have.
func (l *Local) BlobID(content []byte) string {
	return l.format.id(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
}

// Overlay returns a tree that is another with entries put in, by path. The zero
// entry removes a file or a folder. The blobs need not exist.
func (b *Browser) Overlay(tree string, entries map[string]change.Entry) (string, error) {
	if err := b.format.check([]string{tree}); err != nil {
		return "", err
	}
	object, err := b.trees.object(tree + "^{tree}")
	if err != nil {
		return "", err
	}
	listed, err := b.format.parseTree(object)
	if err != nil {
		return "", err
	}
	children := map[string]change.Entry{}
	for _, e := range listed {
		children[string(e.name)] = e.entry()
	}
	beneath := map[string]map[string]change.Entry{}
	for path, entry := range entries {
		if name, rest, deeper := strings.Cut(path, "/"); !deeper {
			children[name] = entry
		} else if beneath[name] == nil {
			beneath[name] = map[string]change.Entry{rest: entry}
		} else {
			beneath[name][rest] = entry
		}
	}
	for name, inner := range beneath {
		was := b.format.emptyTree()
		if children[name].Mode == change.Folder {
			was = children[name].ID
		}
		id, err := b.Overlay(was, inner)
		if err != nil {
			return "", err
		}
		if id != was {
			children[name] = change.Entry{Mode: change.Folder, ID: id}
		}
	}
	return b.writeEntries(children)
}

func (w workspace) writeEntries(children map[string]change.Entry) (string, error) {
	var entries []treeEntry
	for name, entry := range children {
		id, err := hex.DecodeString(entry.ID)
		if err != nil {
			return "", err
		}
		if entry.Exists() {
			entries = append(entries, treeEntry{[]byte(name), id, entry.Mode})
		}
	}
	slices.SortFunc(entries, treeEntry.compare)
	var body []byte
	for _, e := range entries {
		body = fmt.Appendf(body, "%s %s\x00%s", strings.TrimPrefix(string(e.mode), "0"), e.name, e.id)
	}
	return w.writeObject("tree", body)
}
