package git

import (
	"testing"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

func TestAnOverlayIsTheTreeThatGitWouldWrite(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		repo := gittest.New(t, "--object-format="+format)
		base := repo.Commit("Start", files{"a/x": "1", "a/y": "2", "a.b": "3", "file": "4", "gone/deep/z": "5", "folder/f": "6"})
		edits := files{"a/x": "new", "a-b/c/d": "new", "file/now": "new", "gone": removed, "folder": "new", "a.b/absent": removed}
		local := open(t, repo.Dir)
		entries := map[string]change.Entry{}
		for path, content := range edits {
			if entries[path] = (change.Entry{}); content != removed {
				entries[path] = change.Entry{Mode: change.Regular, ID: local.BlobID([]byte(content))}
			}
		}
		want := repo.Git("rev-parse", repo.Import("edited", edits, base)+"^{tree}")
		ok(t, local.Browse(t.Context(), func(b *Browser) error {
			tree := must(b.Overlay(base, entries))(t)
			equal(t, "tree", tree, want)
			equal(t, "changes", must(b.Changes(t.Context(), base, tree))(t), must(local.Changes(t.Context(), base, want))(t))
			equal(t, "list", must(b.List(t.Context(), tree, []string{"a"}, true))(t), must(local.List(t.Context(), want, []string{"a"}, true))(t))
			return nil
		}))
	}
}
