package git

import (
	"context"

	"exitcheck/change"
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
	l := listing{format: r.format, limit: r.maxPaths, recursive: true, onlyLinks: true, found: map[string]change.Entry{}}
	l.next = []folder{{id: tree + "^{tree}", wanted: selectPaths(nil)}}
	return l.found, l.walk(c)
}
