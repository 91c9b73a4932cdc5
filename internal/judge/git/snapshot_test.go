package git

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

func TestSnapshot(t *testing.T) {
	t.Parallel()
	pointer := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 5\n", sha256.Sum256([]byte("large")))
	start := files{
		"a": "a\n", "dir/b": "b\n", "other/c": "c\n", "run.bat": "one\r\n", "big.bin": pointer, "plain": pointer,
		".gitignore": "*.log\n", ".gitattributes": "*.bin filter=lfs -text\n*.bat text eol=crlf\n",
	}
	type steps = [][]string
	for name, c := range map[string]struct {
		git   steps
		write files
		then  func(*testing.T, *gittest.Repo)
		want  []string
	}{
		"clean":            {},
		"edits":            {write: files{"a": "A\n", "dir/b": removed, "new/-é *": "", "x.log": ""}, want: []string{"~a", "-dir/b", "+new/-é *"}},
		"excluded":         {write: files{".git/info/exclude": "mine\n", "mine": ""}},
		"file and folder":  {write: files{"a": removed, "a/x": "", "dir": removed}, then: writing(files{"dir": ""}), want: []string{"-a", "+a/x", "+dir", "-dir/b"}},
		"staged, undone":   {git: steps{{"rm", "a"}}, write: files{"a": "a\n"}},
		"intent to add":    {write: files{"x.log": "1"}, then: running("add", "--force", "--intent-to-add", "x.log"), want: []string{"+x.log"}},
		"assume-unchanged": {git: steps{{"update-index", "--assume-unchanged", "a", "dir/b", "other/c"}}, write: files{"a": "A\n", "dir": removed}, want: []string{"~a", "-dir/b"}},
		"skip-worktree":    {git: steps{{"update-index", "--skip-worktree", "a", "dir/b", "other/c"}}, write: files{"a": "A\n", "dir": removed}, want: []string{"~a", "-dir/b"}},
		"sparse":           {git: steps{{"sparse-checkout", "set", "dir"}}},
		"sparse index":     {git: steps{{"sparse-checkout", "set", "--sparse-index", "dir"}}, write: files{"dir/b": "B\n"}, want: []string{"~dir/b"}},
		"outside sparse":   {git: steps{{"sparse-checkout", "set", "--sparse-index", "dir"}}, write: files{"other/c": "C\n"}, want: []string{"~other/c"}},
		"split index":      {git: steps{{"update-index", "--split-index"}}, write: files{"a": "A\n"}, want: []string{"~a"}},
		"autocrlf":         {git: steps{{"config", "core.autocrlf", "true"}}, write: files{"a": "a\r\n"}},
		"no autocrlf":      {write: files{"a": "a\r\n"}, want: []string{"~a"}},
		"eol attribute":    {write: files{"run.bat": "one\r\n"}},
		"LFS":              {write: files{"big.bin": "large"}},
		"LFS, changed":     {write: files{"big.bin": "LARGE", "plain": "large"}, want: []string{"~big.bin", "~plain"}},
		"no file modes":    {git: steps{{"config", "core.fileMode", "false"}}, then: makeExecutable},
		"file modes":       {then: makeExecutable, want: []string{"~a"}},
		"folder to link": {write: files{"dir": removed, "other/b": "b\n"}, want: []string{"+dir", "-dir/b", "+other/b"},
			then: func(t *testing.T, r *gittest.Repo) { ok(t, os.Symlink("other", filepath.Join(r.Dir, "dir"))) }},
		"a linked working tree within": {git: steps{{"worktree", "add", ".claude/worktrees/w"}}},
		"one that is staged":           {git: steps{{"worktree", "add", "w"}, {"add", "w"}}, want: []string{"+w"}},
		"a repository within": {write: files{"inner/x": ""}, want: []string{"+inner"},
			then: func(_ *testing.T, r *gittest.Repo) {
				r.Git("init", "inner")
				r.At(filepath.Join(r.Dir, "inner")).Commit("Start", nil)
			}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := gittest.New(t)
			head := repo.Commit("Start", start)
			for _, args := range c.git {
				repo.Git(args...)
			}
			repo.Write(c.write)
			if c.then != nil {
				c.then(t, repo)
			}
			before, local := fingerprint(t, repo.Dir), open(t, repo.Dir)
			snapshot := must(local.Snapshot(t.Context()))(t)
			equal(t, "changes", summary(t, &local.Repo, head, snapshot), c.want)
			equal(t, "is HEAD", snapshot == head, c.want == nil)
			equal(t, "files", fingerprint(t, repo.Dir), before)
		})
	}
}

func writing(f files) func(*testing.T, *gittest.Repo) {
	return func(_ *testing.T, r *gittest.Repo) { r.Write(f) }
}

func running(args ...string) func(*testing.T, *gittest.Repo) {
	return func(_ *testing.T, r *gittest.Repo) { r.Git(args...) }
}

func makeExecutable(t *testing.T, r *gittest.Repo) { ok(t, os.Chmod(filepath.Join(r.Dir, "a"), 0o755)) }

func TestSnapshotOfAMergeHasBothParentsAndOneID(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	topic := repo.Import("topic", files{"a": "theirs\n"}, repo.Commit("Start", files{"a": "1\n"}))
	head := repo.Commit("Edit", files{"a": "ours\n"})
	fails(t, repo.Command("merge", "topic").Run(), nil, "exit status 1")
	repo.Write(files{"a": "both\n"})

	local := open(t, repo.Dir)
	snapshot := must(local.Snapshot(t.Context()))(t)
	equal(t, "parents", must(local.FirstParents(t.Context(), snapshot, "", 1))(t)[0].Parents, []string{head, topic})
	equal(t, "text", contentAt(t, &local.Repo, snapshot, "a"), "both\n")
	ok(t, os.Chtimes(filepath.Join(repo.Dir, "a"), time.Unix(1, 0), time.Unix(1, 0)))
	equal(t, "a second snapshot", must(open(t, repo.Dir).Snapshot(t.Context()))(t), snapshot)
}

func TestSnapshotBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Write(files{"a": "1\n"})
	local := open(t, repo.Dir)
	equal(t, "text", contentAt(t, &local.Repo, must(local.Snapshot(t.Context()))(t), "a"), "1\n")
}

func TestSnapshotRefusesARepositoryWithinThatHasNoCommits(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Git("init", "inner")
	repo.Write(files{"inner/hidden": ""})
	_, err := open(t, repo.Dir).Snapshot(t.Context())
	fails(t, err, nil, `"inner" is a repository without commits`)
}

func TestSnapshotFollowsTheUsersIgnoreFileAndLineEndings(t *testing.T) {
	for name, settings := range map[string]files{
		"named":   {".gitconfig": "[core]\nexcludesFile = ~/ignored\nautocrlf\n", "ignored": ".idea\n"},
		"default": {".config/git/ignore": ".idea\n", ".config/git/attributes": "* text=auto\n"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := gittest.New(t)
			head := repo.Commit("Start", files{"a": "1\n"})
			repo.Write(files{"a": "1\r\n", ".idea/state": ""})
			home := repo.At(t.TempDir())
			home.Write(settings)
			t.Setenv("HOME", home.Dir)
			t.Setenv("XDG_CONFIG_HOME", "")
			t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home.Dir, ".gitconfig"))
			equal(t, "snapshot", must(open(t, repo.Dir).Snapshot(t.Context()))(t), head)
		})
	}
}
