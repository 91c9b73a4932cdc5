package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
)

// BlobID returns the id that a file with this content would have.
func (l *Local) BlobID(content []byte) string {
	return l.format.id(append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...))
}

// Overlay returns a tree that is another with entries put in, by path. The zero
// entry removes a file or a folder. The blobs need not exist.
func (l *Local) Overlay(ctx context.Context, tree string, entries map[string]change.Entry) (string, error) {
	return attempt(ctx, &l.Repo, []string{tree}, func() (id string, err error) {
		err = l.catalogue(ctx, func(c *catalogue) error {
			id, err = l.overlay(c, tree, entries)
			return err
		})
		return id, err
	})
}

func (w workspace) overlay(c *catalogue, tree string, entries map[string]change.Entry) (string, error) {
	object, err := c.object(tree + "^{tree}")
	if err != nil {
		return "", err
	}
	listed, err := w.format.parseTree(object)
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
		was := w.format.emptyTree()
		if children[name].Mode == change.Folder {
			was = children[name].ID
		}
		id, err := w.overlay(c, was, inner)
		if err != nil {
			return "", err
		}
		if id != was {
			children[name] = change.Entry{Mode: change.Folder, ID: id}
		}
	}
	return w.writeEntries(children)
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
