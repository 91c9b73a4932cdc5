package git

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

func TestALargeTreesLinksAreKeptAndADamagedCopyIsNotUsed(t *testing.T) {
	t.Parallel()
	repo, many := gittest.New(t), files{}
	link := change.Entry{Mode: change.Symlink, ID: blob(repo, "../target")}
	small := commitEntry(repo, "a/link", link)
	for n := range manyFolders {
		many[fmt.Sprintf("folder%d/file", n)] = "x"
	}
	large := repo.Import("large", many, small)
	local, dir := open(t, repo.Dir), t.TempDir()
	local.keptLinks = linkCache(dir)
	links := func(tree string) {
		t.Helper()
		equal(t, "links", must(local.Links(t.Context(), tree))(t), map[string]change.Entry{"a/link": link})
	}

	links(small)
	equal(t, "files kept for a small tree", len(must(os.ReadDir(dir))(t)), 0)
	links(large)
	kept := must(os.ReadFile(filepath.Join(dir, large)))(t)
	local.maxPaths = 1 // which another walk would pass
	links(large)

	local.maxPaths = mostPaths
	for _, damaged := range [][]byte{nil, kept[:len(kept)-1], bytes.Replace(kept, []byte("a/link"), []byte("b/link"), 1)} {
		ok(t, os.WriteFile(filepath.Join(dir, large), damaged, 0o600))
		links(large)
	}
}
