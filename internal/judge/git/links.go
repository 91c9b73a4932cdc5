package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
)

const (
	// manyFolders is the size from which a tree's links are kept, since finding them means reading every folder.
	manyFolders = 500
	keepLinks   = 7 * 24 * time.Hour
)

// Links returns every symbolic link of a tree or commit, by path. It needs no blobs.
func (r *Repo) Links(ctx context.Context, tree string) (map[string]change.Entry, error) {
	return attempt(ctx, r, []string{tree}, func() (map[string]change.Entry, error) {
		if links, ok := r.keptLinks.load(tree); ok {
			return links, nil
		}
		l := listing{format: r.format, limit: r.maxPaths, recursive: true, onlyLinks: true, found: map[string]change.Entry{}}
		l.next = []folder{{id: tree + "^{tree}", wanted: selectPaths(nil)}}
		err := r.catalogue(ctx, l.walk)
		if err == nil && l.folders >= manyFolders {
			r.keptLinks.save(tree, l.found)
		}
		return l.found, err
	})
}

// A linkCache is a folder outside any repository, with a file for each tree. If it is empty, nothing is kept.
// It is free to fail: what cannot be read is listed again.
type linkCache string

func userLinkCache() linkCache {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return linkCache(filepath.Join(dir, "exitcheck", "links"))
}

// load reads what save wrote: the id and the path of each link, each ending in a NUL, and then a checksum.
func (dir linkCache) load(tree string) (links map[string]change.Entry, ok bool) {
	if dir == "" {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(string(dir), tree))
	listed := data[:max(0, len(data)-sha256.Size)]
	if err != nil || !bytes.Equal(data, withChecksum(tree, listed)) {
		return nil, false
	}
	links = map[string]change.Entry{}
	for _, record := range records(string(listed)) {
		id, path, _ := strings.Cut(record, " ")
		links[path] = change.Entry{Mode: change.Symlink, ID: id}
	}
	return links, true
}

func withChecksum(tree string, listed []byte) []byte {
	sum := sha256.Sum256(append([]byte(tree), listed...))
	return slices.Concat(listed, sum[:])
}

func (dir linkCache) save(tree string, links map[string]change.Entry) {
	if dir == "" {
		return
	}
	var listed []byte
	for path, link := range links {
		listed = fmt.Appendf(listed, "%s %s\x00", link.ID, path)
	}
	entries, _ := os.ReadDir(string(dir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepLinks {
			_ = os.Remove(filepath.Join(string(dir), entry.Name()))
		}
	}
	_ = writeFile(filepath.Join(string(dir), tree), withChecksum(tree, listed))
}
