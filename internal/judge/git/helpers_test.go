package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"exitcheck/change"
	"exitcheck/internal/rig/gittest"
)

type files = gittest.Files

const (
	removed = gittest.Removed
	token   = "ghs_12345_secret.token-value"
	noSuch  = "0123456789012345678901234567890123456789"
)

// must returns a result, or ends the test: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		ok(t, err)
		return value
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fails checks an error's words, and its kind unless that is nil.
func fails(t testing.TB, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %v with %q", err, kind, words)
	}
}

func open(t testing.TB, dir string) *Local {
	t.Helper()
	local := must(Open(t.Context(), dir))(t)
	t.Cleanup(func() { ok(t, local.Close()) })
	return local
}

func remoteAt(url string) Remote {
	return Remote{url, func(context.Context) (string, error) { return token, nil }}
}

func newMirrors(t testing.TB) *Mirrors {
	t.Helper()
	return must(NewMirrors(t.TempDir(), 0))(t)
}

func openMirror(t testing.TB, mirrors *Mirrors, id int64, url string) *Mirror {
	t.Helper()
	mirror := must(mirrors.Open(t.Context(), id, remoteAt(url)))(t)
	t.Cleanup(mirror.Close)
	return mirror
}

// mirrorOf returns a fresh mirror that has the commits.
func mirrorOf(t testing.TB, repo *gittest.Repo, commits ...string) *Mirror {
	t.Helper()
	mirror := openMirror(t, newMirrors(t), 1, repo.Serve(token))
	must(mirror.Fetch(t.Context(), nil, commits))(t)
	return mirror
}

// summary lists the changes as "+added", "-removed" and "~changed".
func summary(t testing.TB, r *Repo, from, to string) []string {
	t.Helper()
	var lines []string
	for _, file := range must(r.Changes(t.Context(), from, to))(t) {
		mark := "~"
		if file.Added() {
			mark = "+"
		} else if file.Removed() {
			mark = "-"
		}
		lines = append(lines, mark+file.Path)
	}
	return lines
}

func contentAt(t testing.TB, r *Repo, tree, path string) string {
	t.Helper()
	id := must(r.List(t.Context(), tree, []string{path}, false))(t)[path].ID
	return string(must(r.Read(t.Context(), []string{id}, 1<<20))(t)[id])
}

// fileOf returns twenty lines that are like no other word's, with some of them edited.
func fileOf(word string, edited ...int) string {
	lines := make([]string, 20)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %d of %s\n", i+1, word)
	}
	for _, number := range edited {
		lines[number-1] = fmt.Sprintf("edit %d of %s\n", number, word)
	}
	return strings.Join(lines, "")
}

// commitEntry commits one entry that a working tree could not portably hold.
func commitEntry(repo *gittest.Repo, path string, entry change.Entry) string {
	repo.Git("update-index", "--add", "--replace", "--cacheinfo", string(entry.Mode), entry.ID, path)
	repo.Git("commit", "--quiet", "--message", "Set an entry")
	return repo.Git("rev-parse", "HEAD")
}

func blob(repo *gittest.Repo, content string) string {
	return repo.Pipe(content, "hash-object", "-w", "--stdin")
}
