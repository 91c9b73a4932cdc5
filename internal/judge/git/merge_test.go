package git

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	start := files{"a": fileOf("a"), "b": fileOf("b"), "lib/x": fileOf("x"), "lib/y": fileOf("y")}
	for name, c := range map[string]struct {
		ours, theirs       files
		changes, conflicts []string
		blobFetches        int
	}{
		"apart":     {files{"a": fileOf("a", 1)}, files{"b": fileOf("b", 1)}, []string{"~b"}, nil, 0},
		"same file": {files{"a": fileOf("a", 1), "b": fileOf("b", 1)}, files{"a": fileOf("a", 20)}, []string{"~a"}, nil, 1},
		"same line": {files{"a": "ours\n"}, files{"a": "theirs\n"}, []string{"~a"}, []string{"a"}, 1},
		"an edit follows a rename": {
			files{"a": removed, "safe/a2": fileOf("a", 1)}, files{"a": fileOf("a", 20)}, []string{"~safe/a2"}, nil, 1},
		"removed and edited": {files{"a": removed}, files{"a": fileOf("a", 1)}, []string{"+a"}, []string{"a"}, 0},
		"added to a moved folder": {
			files{"lib/x": removed, "lib/y": removed, "src/x": fileOf("x", 1), "src/y": fileOf("y", 1)},
			files{"lib/z": fileOf("z")}, []string{"+src/z"}, []string{"src/z"}, 1},
		"added to a split folder": {
			files{"lib/x": removed, "lib/y": removed, "one/x": fileOf("x"), "two/y": fileOf("y")},
			files{"lib/z": fileOf("z")}, []string{"+lib/z"}, []string{"lib"}, 0},
		"odd name": {files{"-\n\xff": "1"}, files{"-\n\xff": "2"}, []string{"~-\n\xff"}, []string{"-\n\xff"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			root := repo.Import("main", start)
			base, head := repo.Import("main", c.ours, root), repo.Import("topic", c.theirs, root)
			mirror := mirrorOf(t, repo, base, head)
			for _, r := range []*Repo{&open(t, repo.Dir).Repo, &mirror.Repo} {
				merge := must(r.Merge(t.Context(), base, head))(t)
				equal(t, "conflicts", merge.Conflicts, c.conflicts)
				equal(t, "changes", summary(t, r, base, merge.Tree), c.changes)
			}
			equal(t, "fetches of blobs", len(mirror.store.view().Packs)-1, c.blobFetches)
		})
	}
}

func TestMergeFetchesOnlyContestedBlobs(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"a": fileOf("a"), "b": fileOf("b"), "c": fileOf("c")})
	base := repo.Import("main", files{"a": fileOf("a", 1), "b": fileOf("b", 1), "new": "new"}, root)
	head := repo.Import("topic", files{"a": fileOf("a", 20), "c": fileOf("c", 1)}, root)
	mirror := mirrorOf(t, repo, base, head)
	merge := must(mirror.Merge(t.Context(), base, head))(t)
	equal(t, "merged text", contentAt(t, &mirror.Repo, merge.Tree, "a"), fileOf("a", 1, 20))
	equal(t, "blobs: three versions and the result", countBlobs(t, mirror), 4)
}

func countBlobs(t *testing.T, mirror *Mirror) int {
	t.Helper()
	return strings.Count(must(mirror.git("cat-file", "--batch-all-objects", "--batch-check").output(t.Context()))(t), " blob ")
}

func TestCrissCrossMergeShowsARevert(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"a": fileOf("a")})
	left, right := repo.Import("main", files{"a": fileOf("a", 1)}, root), repo.Import("topic", files{"a": fileOf("a", 20)}, root)
	base := repo.Import("main", files{"a": fileOf("a", 1, 20)}, left, right)
	head := repo.Import("topic", files{"a": fileOf("a", 20)}, right, left)
	mirror := mirrorOf(t, repo, base, head)
	merge := must(mirror.Merge(t.Context(), base, head))(t)
	equal(t, "fetches of blobs", len(mirror.store.view().Packs)-1, 1)
	equal(t, "merged text", contentAt(t, &mirror.Repo, merge.Tree, "a"), fileOf("a", 20))
}

func TestBloblessMergeEqualsFullMerge(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			path := func() string { return fmt.Sprintf("d%d/f%d", random.IntN(3), random.IntN(3)) }
			some := func() files {
				step := files{path(): removed, path(): removed}
				for range 3 {
					step[path()] = fileOf(fmt.Sprint("word", random.IntN(4)), 1+random.IntN(20))
				}
				return step
			}
			repo := gittest.New(t)
			base := repo.Import("main", some(), repo.Import("main", some()))
			base, head := repo.Import("main", some(), base), repo.Import("topic", some(), base)
			for range seed % 3 {
				base, head = repo.Import("main", some(), base, head), repo.Import("topic", some(), head, base)
			}
			got := must(mirrorOf(t, repo, base, head).Merge(t.Context(), base, head))(t)
			equal(t, "merge", got, must(open(t, repo.Dir).Merge(t.Context(), base, head))(t))
		})
	}
}

func TestUnrelatedHistories(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"a": "1"})
	base, head := repo.Import("main", files{"a": "2"}, root), repo.Import("topic", files{"b": "1"}, root)
	orphan := repo.Import("orphan", files{"c": "1"})

	local := open(t, repo.Dir)
	_, err := local.Merge(t.Context(), base, orphan)
	fails(t, err, ErrUnrelated, "")
	_, err = local.MergeBase(t.Context(), base, orphan)
	fails(t, err, ErrUnrelated, "")

	_, err = open(t, repo.Clone("--depth=1", "--no-single-branch").Dir).Merge(t.Context(), base, head)
	fails(t, err, ErrUnrelated, "git fetch --unshallow")
}
