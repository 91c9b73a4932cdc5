package git

import (
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestTraceIsReadFromTheRemoteAsItIsNow(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"a.txt": "one\n"})
	mirror := mirrorOf(t, repo, head)
	if trace := must(mirror.Trace(t.Context(), head, 10))(t); trace != nil {
		t.Errorf("without a ref: got %q, want nil", trace)
	}
	for _, content := range []string{"first", "ten bytes.", ""} {
		repo.Git("update-ref", traceRefs+head, repo.Import("scratch", files{traceFile: content}))
		if trace := must(mirror.Trace(t.Context(), head, 10))(t); trace == nil || string(trace) != content {
			t.Errorf("got %q, want %q", trace, content)
		}
	}
	repo.Git("update-ref", traceRefs+head, repo.Import("scratch", files{traceFile: "eleven byte"}))
	_, err := mirror.Trace(t.Context(), head, 10)
	fails(t, err, ErrTooLarge, "limit of 10 bytes")

	_, err = mirror.Trace(t.Context(), "main", 10)
	fails(t, err, nil, "not a full sha1 object id")
	_, err = openMirror(t, newMirrors(t), 1, repo.Serve("another token")).Trace(t.Context(), head, 10)
	fails(t, err, ErrAuth, "refused")
}

func TestOddObjectsAreNoTrace(t *testing.T) {
	repo := gittest.New(t)
	head := repo.Commit("Start", files{"a.txt": "one\n"})
	mirror := mirrorOf(t, repo, head)
	holding := func(entry string) string {
		return repo.Git("commit-tree", "-m", "Trace", repo.Pipe(entry+"\t"+traceFile+"\n", "mktree", "--missing"))
	}
	repo.Git("tag", "--annotate", "--message", "Tag", "annotated", head)
	tree := repo.Git("rev-parse", "HEAD^{tree}")
	for name, id := range map[string]string{
		"a blob":         blob(repo, "{}"),
		"a tree":         tree,
		"a tag":          repo.Git("rev-parse", "annotated"),
		"the head":       head,
		"a folder":       holding("040000 tree " + tree),
		"a link":         holding("120000 blob " + blob(repo, "a.txt")),
		"a submodule":    holding("160000 commit " + noSuch),
		"a long message": repo.Pipe(strings.Repeat("x", maxTraceWrapping), "commit-tree", tree),
	} {
		t.Run(name, func(t *testing.T) {
			repo.Git("update-ref", traceRefs+head, id)
			_, err := mirror.Trace(t.Context(), head, 100)
			fails(t, err, ErrBadTrace, "exitcheck trace push")
		})
	}
}
