// Package gittest builds real repositories for tests, and serves them over HTTP.
//
//	repo := gittest.New(t)
//	base := repo.Commit("Start", gittest.Files{"a.txt": "one\n"})
//	repo.Git("switch", "-c", "topic")
//	head := repo.Commit("Edit", gittest.Files{"a.txt": gittest.Removed, "b.txt": "two\n"})
//
// The user's git settings have no effect, and the clock is fixed, so the same
// steps give the same ids. Any failure ends the test.
package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// Files maps paths to contents.
type Files map[string]string

// Removed stands in Files for a path that is to be deleted.
const Removed = "\x00removed"

// A Repo is a repository in a temporary folder, whose first branch is main.
type Repo struct {
	Dir   string
	t     testing.TB
	ticks *atomic.Int64
}

// New makes an empty repository. Any options go to git init.
func New(t testing.TB, options ...string) *Repo {
	t.Helper()
	r := &Repo{Dir: t.TempDir(), t: t, ticks: new(atomic.Int64)}
	r.Git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, options...)...)
	return r
}

// Clone clones the repository as from a server. Any options go to git clone.
func (r *Repo) Clone(options ...string) *Repo {
	r.t.Helper()
	clone := r.At(r.t.TempDir())
	r.Git(slices.Concat([]string{"clone", "--quiet", "--template=", "--no-local", "--upload-pack=git -c uploadpack.allowFilter upload-pack"}, options, []string{r.Dir, clone.Dir})...)
	return clone
}

// At returns a Repo for another folder, such as a linked working tree.
func (r *Repo) At(dir string) *Repo { return &Repo{Dir: dir, t: r.t, ticks: r.ticks} }

// now is a clock that moves on by one second each time that it is read.
func (r *Repo) now() string { return fmt.Sprintf("%d +0000", 1767225600+r.ticks.Add(1)) }

// Command returns a git command in the repository, for one that may fail.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	now := r.now()
	cmd.Dir = r.Dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_") }),
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		"GIT_AUTHOR_NAME=Author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_AUTHOR_DATE="+now,
		"GIT_COMMITTER_NAME=Committer", "GIT_COMMITTER_EMAIL=committer@example.com", "GIT_COMMITTER_DATE="+now,
		"GIT_CONFIG_COUNT=3",
		"GIT_CONFIG_KEY_0=maintenance.auto", "GIT_CONFIG_VALUE_0=false",
		"GIT_CONFIG_KEY_1=core.excludesFile", "GIT_CONFIG_VALUE_1=/dev/null",
		"GIT_CONFIG_KEY_2=core.attributesFile", "GIT_CONFIG_VALUE_2=/dev/null")
	return cmd
}

// Git runs git and returns its output without the last newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is like Git, with input.
func (r *Repo) Pipe(input string, args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n")
}

// Write changes the working tree.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for _, name := range removalsFirst(files) {
		path := filepath.Join(r.Dir, name)
		var err error
		if files[name] == Removed {
			err = os.RemoveAll(path)
		} else if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, []byte(files[name]), 0o644)
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

// removalsFirst lets one step replace a file with a folder.
func removalsFirst(files Files) []string {
	var removed, written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if files[name] == Removed {
			removed = append(removed, name)
		} else {
			written = append(written, name)
		}
	}
	return append(removed, written...)
}

// Commit writes the files, commits the whole working tree and returns the commit's id.
func (r *Repo) Commit(message string, files Files) string {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return r.Git("rev-parse", "HEAD")
}

// Import moves a branch to a new commit, whose tree is the first parent's with the
// files changed, and returns its id. It leaves the working tree alone, so it is
// quick for many files and takes names that a file system would not.
func (r *Repo) Import(branch string, files Files, parents ...string) string {
	r.t.Helper()
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\nmark :1\ncommitter Committer <committer@example.com> %s\ndata 7\nImport\n", branch, r.now())
	verb := "from"
	for _, parent := range parents {
		fmt.Fprintf(&script, "%s %s\n", verb, parent)
		verb = "merge"
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, name := range removalsFirst(files) {
		if content := files[name]; content == Removed {
			fmt.Fprintf(&script, "D \"%s\"\n", quote.Replace(name))
		} else {
			fmt.Fprintf(&script, "M 100644 inline \"%s\"\ndata %d\n%s\n", quote.Replace(name), len(content), content)
		}
	}
	return r.Pipe(script.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force")
}
