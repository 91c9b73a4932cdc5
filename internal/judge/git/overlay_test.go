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
		tree := must(local.Overlay(t.Context(), base, entries))(t)
		equal(t, "tree", tree, want)
		equal(t, "the new file", must(local.List(t.Context(), tree, []string{"a/x"}, false))(t)["a/x"], entries["a/x"])
	}
}
