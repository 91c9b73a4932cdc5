package git

import (
	"errors"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

func ids(commits []Commit) []string {
	var list []string
	for _, commit := range commits {
		list = append(list, commit.ID)
	}
	return list
}

func TestHistory(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"dir/rules": "1", ":(glob)*": "1", "--all": "1"})
	side := repo.Import("topic", files{"dir/rules": "2"}, root)
	second := repo.Import("main", files{"other": "1"}, root)
	merge := repo.Import("main", files{"dir/rules": "2"}, second, side)
	tip := repo.Import("main", files{"other": "2"}, merge)
	mirror, ctx := mirrorOf(t, repo, tip), t.Context()

	equal(t, "merge base", must(mirror.MergeBase(ctx, second, side))(t), root)
	equal(t, "an ancestor", must(mirror.IsAncestor(ctx, side, tip))(t), true)
	equal(t, "itself", must(mirror.IsAncestor(ctx, tip, tip))(t), true)
	equal(t, "a sibling", must(mirror.IsAncestor(ctx, side, second))(t), false)
	equal(t, "commits", ids(must(mirror.Commits(ctx, root, tip))(t)), []string{tip, merge, second, side})
	equal(t, "no commits", ids(must(mirror.Commits(ctx, tip, side))(t)), nil)
	equal(t, "first parents", ids(must(mirror.FirstParents(ctx, tip, "", 0))(t)), []string{tip, merge, second, root})
	equal(t, "with a limit", ids(must(mirror.FirstParents(ctx, tip, "", 2))(t)), []string{tip, merge})
	equal(t, "with a stop", ids(must(mirror.FirstParents(ctx, tip, side, 0))(t)), []string{tip, merge, second})
	for path, want := range map[string]string{"dir/rules": merge, "dir": merge, "other": tip, ":(glob)*": root, "--all": root} {
		equal(t, "last change of "+path, must(mirror.LastChange(ctx, tip, path))(t).ID, want)
	}
	_, err := mirror.LastChange(ctx, tip, "*")
	fails(t, err, errNoPath, `"*"`)
	equal(t, "changes", summary(t, &mirror.Repo, root, tip), []string{"~dir/rules", "+other"})
	equal(t, "entries", len(must(mirror.List(ctx, tip, nil, true))(t)), 4)
	equal(t, "blobs fetched", countBlobs(t, mirror), 0)

	_, err = mirror.IsAncestor(ctx, noSuch, tip)
	fails(t, err, ErrNoCommit, noSuch)
	if _, err = mirror.IsAncestor(ctx, tip, noSuch); err == nil || errors.Is(err, ErrNoCommit) {
		t.Errorf("a tip that is missing is a fault, got %v", err)
	}
	for _, revision := range []string{"", "main", "--all", tip[:12], tip + "^"} {
		_, err = mirror.Commits(ctx, root, revision)
		fails(t, err, nil, "not a full sha1 object id")
	}
}

func TestCommitFields(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Commit("Start", files{".mailmap": "Other <other@example.com> <author@example.com>\n"})
	tree := repo.Git("rev-parse", "HEAD^{tree}")
	commit := func(parent, rest string) string {
		header := "tree " + tree + "\nparent " + parent + "\nauthor Author <author@example.com> 1 +0000\ncommitter Bot <bot@example.com> 1800000000 +0200\n"
		return repo.Pipe(header+rest, "hash-object", "-t", "commit", "-w", "--literally", "--stdin")
	}
	latin := commit(root, "encoding ISO-8859-1\n\nCaf\xe9\n\nTask: REQ-1\n")
	cut := commit(latin, "\nSeen\x00unseen\n")
	author, bot, when := Person{"Author", "author@example.com"}, Person{"Bot", "bot@example.com"}, time.Unix(1800000000, 0)
	equal(t, "commits", must(open(t, repo.Dir).Commits(t.Context(), root, cut))(t), []Commit{
		{cut, tree, []string{latin}, author, bot, when, "Seen"},
		{latin, tree, []string{root}, author, bot, when, "Café\n\nTask: REQ-1\n"},
	})
}
