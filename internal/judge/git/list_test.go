package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

func TestList(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	tip := repo.Import("main", files{"top": "", "a/b/c": "", "a/d": "", "ab": "", "*": "", "-\n\xff/x": ""})
	local := open(t, repo.Dir)
	for _, c := range []struct {
		paths     []string
		recursive bool
		want      []string
	}{
		{nil, false, []string{"*", "-\n\xff", "a", "ab", "top"}},
		{nil, true, []string{"*", "-\n\xff/x", "a/b/c", "a/d", "ab", "top"}},
		{[]string{"a"}, false, []string{"a"}},
		{[]string{"a/"}, false, []string{"a/b", "a/d"}},
		{[]string{"a", "a/b/", "a/d"}, false, []string{"a", "a/b/c", "a/d"}},
		{[]string{"a", "top"}, true, []string{"a/b/c", "a/d", "top"}},
		{[]string{"a/", "a/b/c"}, true, []string{"a/b/c", "a/d"}},
		{[]string{"*", "-\n\xff/x"}, false, []string{"*", "-\n\xff/x"}},
		{[]string{"absent", "top/", "top/x", "../top", "/top", "A", ":/top", "a\x00"}, true, nil},
	} {
		found := must(local.List(t.Context(), tip, c.paths, c.recursive))(t)
		equal(t, fmt.Sprintf("%q, recursive %v", c.paths, c.recursive), slices.Sorted(maps.Keys(found)), c.want)
	}
	_, err := local.List(t.Context(), noSuch, nil, false)
	fails(t, err, nil, "not in the repository")
}

func TestModesLinksAndSubmodulesShow(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	base := repo.Commit("Start", files{"x": "x", ".gitmodules": "[submodule \"x\"]\npath = x\nignore = all\n"})
	id := blob(repo, "x")
	before, local := change.Entry{Mode: change.Regular, ID: id}, open(t, repo.Dir)
	for _, after := range []change.Entry{{Mode: change.Executable, ID: id}, {Mode: change.Symlink, ID: id}, {Mode: change.Submodule, ID: noSuch}} {
		head := commitEntry(repo, "x", after)
		equal(t, "changes", must(local.Changes(t.Context(), base, head))(t), []change.File{{Path: "x", Before: before, After: after}})
		equal(t, "entry", must(local.List(t.Context(), head, []string{"x"}, true))(t)["x"], after)
	}
	_, err := local.Changes(t.Context(), id, base)
	fails(t, err, nil, id)
}

func TestTreesThatStandForTooManyPathsAreRefused(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	local := open(t, repo.Dir)
	local.maxPaths = 1000
	empty := must(local.writeTree(change.Regular, nil))(t)
	tree, mode := blob(repo, ""), change.Regular
	for range 2 {
		entries := map[string]string{}
		for i := range 130 {
			entries[fmt.Sprint(i)] = tree
		}
		tree, mode = must(local.writeTree(mode, entries))(t), change.Folder
	}
	_, err := local.Changes(t.Context(), empty, tree)
	fails(t, err, ErrTooLarge, "1000 paths")
	base := must(local.commit(empty, nil, 0))(t)
	_, err = local.Merge(t.Context(), base, must(local.commit(tree, []string{base}, 0))(t))
	fails(t, err, ErrTooLarge, "1000 paths")
	_, err = local.List(t.Context(), tree, nil, true)
	fails(t, err, ErrTooLarge, "1000 paths")
}

func TestChangesEqualGitsOwn(t *testing.T) {
	t.Parallel()
	random, repo := rand.New(rand.NewPCG(1, 0)), gittest.New(t)
	local, names := open(t, repo.Dir), []string{"a", "a.b", "a0", "A", "\xff"}
	from := repo.Import("main", nil)
	for range 25 {
		step := files{}
		for range 8 {
			var parts []string
			for range 1 + random.IntN(3) {
				parts = append(parts, names[random.IntN(len(names))])
			}
			step[strings.Join(parts, "/")] = []string{"1", "2", removed}[random.IntN(3)]
		}
		to := repo.Import("main", step, from)
		var want []string
		for record := range slices.Chunk(records(repo.Git("diff-tree", "-r", "-z", "--name-status", from, to)), 2) {
			want = append(want, map[string]string{"A": "+", "D": "-", "M": "~"}[record[0]]+record[1])
		}
		equal(t, "changes", summary(t, &local.Repo, from, to), want)
		from = to
	}
}

func TestRead(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	many := files{"empty": "", "at the limit": "\x00\n345", "over": "123456"}
	for i := range 3000 { // more questions than a pipe holds
		many[fmt.Sprintf("n/%04d", i)] = fmt.Sprint(i)
	}
	tip := repo.Import("main", many)
	mirror := mirrorOf(t, repo, tip)
	var wanted []string
	want := map[string][]byte{}
	for path, entry := range must(mirror.List(t.Context(), tip, nil, true))(t) {
		if wanted = append(wanted, entry.ID, entry.ID); path != "over" {
			want[entry.ID] = []byte(many[path])
		}
	}
	room := int64(0)
	for _, blob := range want {
		room += int64(len(blob))
	}
	equal(t, "blobs", must(mirror.Read(t.Context(), wanted, room))(t), want)
	equal(t, "fetches of blobs", len(mirror.store.view().Packs)-1, 1)

	_, err := mirror.Read(t.Context(), []string{tip}, 5)
	fails(t, err, nil, "is a commit, not a blob")
	_, err = mirror.Read(t.Context(), []string{noSuch}, 5)
	fails(t, err, nil, noSuch)
	_, err = mirror.Read(t.Context(), []string{strings.Repeat("\n", 40)}, 5)
	fails(t, err, nil, "not a full")
}
