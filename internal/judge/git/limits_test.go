package git

import (
	"bufio"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

func TestASmallPushThatStandsForMuchIsRefused(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Import("main", files{"a": "a\n"})
	lines := repo.Import("main", files{"a": strings.Repeat("\n", 48<<20)})
	mirror := openMirror(t, newMirrors(t), 1, repo.Serve(token))
	must(mirror.Fetch(t.Context(), nil, []string{base, lines}))(t)

	if runtime.GOOS == "linux" {
		// Edits keeps such a file from git. If anything like it got through, git's own limit would hold.
		edits := must(mirror.Edits(t.Context(), base, lines, nil))(t)
		equal(t, "edits", describe(edits), []string{"a>a binary"})
		edits[0].Binary = false
		fails(t, mirror.compareLines(t.Context(), edits), ErrTooLarge, "git diff-tree takes more than 1.0 GiB")
	}

	file := repo.Git("rev-parse", base+":a")
	wide := must(mirror.writeTree(change.Regular, map[string]string{strings.Repeat("x", maxTreeBytes): file}))(t)
	_, err := mirror.List(t.Context(), wide, nil, false)
	fails(t, err, ErrTooLarge, "32 MiB")

	tree, mode := file, change.Regular
	for range 2 {
		entries := map[string]string{}
		for i := range 500 {
			entries[fmt.Sprint(i)] = tree
		}
		tree, mode = must(mirror.writeTree(mode, entries))(t), change.Folder
	}
	_, err = mirror.Changes(t.Context(), base, tree)
	fails(t, err, ErrTooLarge, "200000 paths")

	const person = "A <a@example.com> 1 +0000"
	wordy := must(mirror.writeObject("commit", fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n",
		mirror.format.emptyTree(), base, person, strings.Repeat("x", maxMirrorOutput))))(t)
	_, err = mirror.Commits(t.Context(), base, wordy)
	fails(t, err, ErrTooLarge, "64 MiB")

	equal(t, "changes afterwards", len(must(mirror.Changes(t.Context(), base, lines))(t)), 1)
}

func TestAMergeOfBillionsOfPathsIsStopped(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"a": "a\n"})
	local := open(t, repo.Dir)
	// The sides differ in every folder, so git would have to enter each.
	side := func(name string) string {
		tree := must(local.writeTree(change.Regular, map[string]string{name: repo.Git("rev-parse", root+":a")}))(t)
		for range 5 {
			entries := map[string]string{}
			for i := range 100 {
				entries[fmt.Sprint(i)] = tree
			}
			tree = must(local.writeTree(change.Folder, entries))(t)
		}
		return must(local.writeObject("commit", fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n", tree, root, "A <a@example.com> 1 +0000")))(t)
	}
	_, err := local.Merge(t.Context(), side("ours"), side("theirs"))
	fails(t, err, ErrTooLarge, "200000 paths")
}

func TestAFolderCountsWithAllItsBytesEachTimeItIsCompared(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	local := open(t, repo.Dir)
	const padding = 1000 // git reads a mode with any number of zeros before it
	padded := must(local.writeTree(change.Mode(strings.Repeat("0", padding))+change.Regular, map[string]string{"a": local.BlobID(nil)}))(t)
	tree := must(local.writeTree(change.Folder, map[string]string{"one": padded, "two": padded}))(t)
	for _, reading := range []string{"from git", "from the cache"} {
		c := comparison{format: local.format, limit: mostPaths, next: []folderPair{{"", local.format.emptyTree(), tree}}, walked: maxWalkedBytes - 2*padding}
		t.Log(reading)
		fails(t, local.catalogue(t.Context(), func(objects *catalogue) error {
			if reading == "from the cache" {
				ok(t, objects.trees([]string{padded}, func(int, *parsedTree) error { return nil }))
			}
			return c.walk(objects)
		}), ErrTooLarge, "the list of the folders that differ")
	}
}

func TestHunksAreCounted(t *testing.T) {
	t.Parallel()
	patch := "diff --git a/0 b/0\n" + strings.Repeat("@@ -1 +1 @@\n", mostHunks+1)
	fails(t, readPatch(bufio.NewReader(strings.NewReader(patch)), make([]change.Edit, 1)), ErrTooLarge, "hunks")
}
