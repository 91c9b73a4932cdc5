package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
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
	return attempt(ctx, r, []string{tree}, func() (links map[string]change.Entry, err error) {
		err = r.catalogue(ctx, func(c *catalogue) error {
			links, err = r.links(c, tree)
			return err
		})
		return links, err
	})
}

// Links is like [Repo.Links].
func (b *Browser) Links(_ context.Context, tree string) (map[string]change.Entry, error) {
	if err := b.format.check([]string{tree}); err != nil {
		return nil, err
	}
	return b.links(b.trees, tree)
}

func (r *Repo) links(c *catalogue, tree string) (map[string]change.Entry, error) {
	if links, ok := r.keptLinks.load(tree); ok {
		return links, nil
	}
	l := listing{format: r.format, limit: r.maxPaths, recursive: true, onlyLinks: true, found: map[string]change.Entry{}}
	l.next = []folder{{id: tree + "^{tree}", wanted: selectPaths(nil)}}
	err := l.walk(c)
	if err == nil && l.folders >= manyFolders {
		r.keptLinks.save(tree, l.found)
	}
	return l.found, err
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

// load reads what save wrote: the number of links, and the id and the path of each. Each ends in a NUL.
func (dir linkCache) load(tree string) (links map[string]change.Entry, ok bool) {
	if dir == "" {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(string(dir), tree))
	fields := records(string(data))
	if err != nil || len(fields) == 0 || fields[0] != strconv.Itoa(len(fields)-1) {
		return nil, false
	}
	links = map[string]change.Entry{}
	for _, field := range fields[1:] {
		id, path, _ := strings.Cut(field, " ")
		links[path] = change.Entry{Mode: change.Symlink, ID: id}
	}
	return links, true
}

func (dir linkCache) save(tree string, links map[string]change.Entry) {
	if dir == "" {
		return
	}
	data := fmt.Appendf(nil, "%d\x00", len(links))
	for path, link := range links {
		data = fmt.Appendf(data, "%s %s\x00", link.ID, path)
	}
	entries, _ := os.ReadDir(string(dir))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepLinks {
			_ = os.Remove(filepath.Join(string(dir), entry.Name()))
		}
	}
	_ = writeFile(filepath.Join(string(dir), tree), data)
}
