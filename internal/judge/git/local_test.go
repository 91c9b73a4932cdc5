package git

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"exitcheck/internal/rig/gittest"
)

// fingerprint returns the digest of every file under dir.
func fingerprint(t *testing.T, dir string) map[string][32]byte {
	t.Helper()
	digests := map[string][32]byte{}
	ok(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			digests[path] = sha256.Sum256(must(os.ReadFile(path))(t))
		}
		return err
	}))
	return digests
}

func TestEveryKindOfCloneOpensAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]func(*testing.T, *gittest.Repo) string{
		"sub-folder": func(_ *testing.T, r *gittest.Repo) string { return filepath.Join(r.Dir, "sub") },
		"sha256":     func(_ *testing.T, r *gittest.Repo) string { return r.Dir },
		"bare":       func(_ *testing.T, r *gittest.Repo) string { return r.Clone("--bare").Dir },
		"shallow":    func(_ *testing.T, r *gittest.Repo) string { return r.Clone("--depth=2", "--no-single-branch").Dir },
		"borrowing":  func(_ *testing.T, r *gittest.Repo) string { return r.Clone("--reference", r.Dir).Dir },
		"linked": func(t *testing.T, r *gittest.Repo) string {
			dir := filepath.Join(t.TempDir(), "linked")
			r.Git("worktree", "add", "--detach", dir)
			return dir
		},
		"odd path": func(t *testing.T, r *gittest.Repo) string {
			dir := filepath.Join(t.TempDir(), "é a"+string(os.PathListSeparator)+"b")
			r.Git("clone", r.Dir, dir)
			return dir
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			format := "sha1"
			if name == "sha256" {
				format = name
			}
			repo := gittest.New(t, "--object-format="+format)
			repo.Commit("First", nil)
			root := repo.Commit("Second", files{"sub/a": fileOf("a")})
			repo.Import("topic", files{"sub/a": removed, "b": fileOf("a", 20)}, root)
			repo.Commit("Third", files{"sub/a": fileOf("a", 1)})
			dir := place(t, repo)
			want := []string{"sub/a>b -20,1+20,1"}
			if name != "bare" {
				repo.At(repo.At(dir).Git("rev-parse", "--show-toplevel")).Write(files{"new": "1\n"})
			}
			before := []map[string][32]byte{fingerprint(t, dir), fingerprint(t, repo.Dir)}

			local, ctx := open(t, dir), t.Context()
			base, head := must(local.Snapshot(ctx))(t), must(local.Resolve(ctx, "topic"))(t).Commit
			merge := must(local.Merge(ctx, base, head))(t)
			equal(t, "edits", describe(must(local.Edits(ctx, base, merge.Tree, nil))(t)), want)
			equal(t, "merged text", contentAt(t, &local.Repo, merge.Tree, "b"), fileOf("a", 1, 20))
			equal(t, "has the untracked file", len(must(local.List(ctx, base, []string{"new"}, false))(t)) == 1, name != "bare")
			equal(t, "files", []map[string][32]byte{fingerprint(t, dir), fingerprint(t, repo.Dir)}, before)

			ok(t, local.Close())
			_, err := os.Stat(local.dir)
			fails(t, err, fs.ErrNotExist, "")
		})
	}
}

func TestOpenRefusesWhatIsNoRepository(t *testing.T) {
	t.Parallel()
	_, err := Open(t.Context(), t.TempDir())
	fails(t, err, nil, "is not in a git repository")
	_, err = Open(t.Context(), filepath.Join(t.TempDir(), "absent"))
	fails(t, err, fs.ErrNotExist, "is not a git repository")
}

func TestAPartialCloneSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	root := repo.Import("main", files{"a": fileOf("a")})
	base, head := repo.Import("main", files{"a": fileOf("a", 1)}, root), repo.Import("topic", files{"a": fileOf("a", 20)}, root)
	local := open(t, repo.Clone("--filter=blob:none", "--no-checkout").Dir)
	equal(t, "changes", summary(t, &local.Repo, base, head), []string{"~a"})
	_, err := local.Merge(t.Context(), base, head)
	fails(t, err, nil, "partial clone")
	_, err = local.Edits(t.Context(), base, head, nil)
	fails(t, err, nil, "partial clone")
}

func TestResolve(t *testing.T) {
	t.Parallel()
	origin := gittest.New(t, "--initial-branch=trunk")
	first := origin.Commit("First", nil)
	remote := origin.Import("feature/x", nil, first)
	repo := origin.Clone()
	second := repo.Commit("Second", nil)
	repo.Git("tag", "--message", "Release", "v1", first)
	repo.Git("tag", "trunk", remote)
	repo.Git("branch", "origin/trunk", remote)
	local := open(t, repo.Dir)
	for rev, want := range map[string]Ref{
		"HEAD": {second, "trunk"}, "trunk": {second, "trunk"}, "refs/heads/trunk": {second, "trunk"},
		"origin/trunk": {first, "trunk"}, "origin/HEAD": {first, "trunk"}, "refs/remotes/origin/trunk": {first, "trunk"},
		"feature/x": {remote, "feature/x"}, "origin/feature/x": {remote, "feature/x"},
		"v1": {first, ""}, "HEAD~1": {first, ""}, first: {first, ""}, first[:10]: {first, ""},
	} {
		equal(t, rev, must(local.Resolve(t.Context(), rev))(t), want)
	}
	for _, rev := range []string{"", "absent", "feature", "--all", "^HEAD", "HEAD~1..HEAD", "tr*", noSuch} {
		_, err := local.Resolve(t.Context(), rev)
		fails(t, err, ErrNoCommit, rev)
	}
	equal(t, "default branch", must(local.DefaultBranch(t.Context()))(t), Ref{first, "trunk"})
	repo.Git("switch", "--detach", first)
	equal(t, "detached HEAD", must(local.Resolve(t.Context(), "HEAD"))(t), Ref{first, ""})
}

func TestHeadKeepsItsBranchDuringARebase(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"--merge", "--apply"} {
		repo := gittest.New(t)
		repo.Import("REQ-1", files{"a": "theirs\n"}, repo.Commit("Start", files{"a": "1\n"}))
		repo.Commit("Edit", files{"a": "ours\n"})
		fails(t, repo.Command("rebase", backend, "main", "REQ-1").Run(), nil, "exit status 1")
		equal(t, backend, must(open(t, repo.Dir).Resolve(t.Context(), "HEAD"))(t).Branch, "REQ-1")
	}
}

func TestDefaultBranchWithoutOrigin(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	local := open(t, repo.Dir)
	_, err := local.DefaultBranch(t.Context())
	fails(t, err, ErrNoBranch, "main or master")
	_, err = local.Resolve(t.Context(), "HEAD")
	fails(t, err, ErrNoCommit, "first commit")
	for _, branch := range []string{"master", "main"} {
		tip := repo.Import(branch, nil)
		equal(t, "default branch", must(local.DefaultBranch(t.Context()))(t), Ref{tip, branch})
	}
}

func TestOrigin(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	local := open(t, repo.Dir)
	equal(t, "without a remote", local.Origin(t.Context()), "")
	for url, want := range map[string]string{
		"https://example.com/acme/pay.js.git":     "acme/pay.js",
		"https://user:pass@example.com/acme/pay/": "acme/pay",
		"git@example.com:acme/pay.git":            "acme/pay",
		"ssh://git@example.com:22/acme/pay":       "acme/pay",
		"https://example.com/pay.git":             "",
		"/srv/acme/pay.git":                       "",
		"file:///srv/acme/pay.git":                "",
		"C:/acme/pay":                             "",
	} {
		repo.Git("config", "remote.origin.url", url)
		equal(t, url, local.Origin(t.Context()), want)
	}
}

func TestNothingAltersWhatGitShowsOrMakesItRunAnything(t *testing.T) {
	repo := gittest.New(t)
	root := repo.Commit("Start", files{"a": fileOf("a"), ".gitattributes": "* filter=x diff=x merge=x\n"})
	head := repo.Import("topic", files{"a": fileOf("a", 3, 20)}, root)
	module := gittest.New(t)
	module.Commit("Start", files{"m": "1", ".gitattributes": "* filter=x\n"})
	ok(t, os.Rename(module.Dir, filepath.Join(repo.Dir, "module")))
	base := repo.Commit("Edit", files{"a": fileOf("a", 1)})
	repo.Git("replace", head, root)

	home := repo.At(t.TempDir())
	marker := filepath.Join(home.Dir, "ran")
	program := "touch '" + filepath.ToSlash(marker) + "'"
	settings := "[filter \"x\"]\nclean = " + program + "\nrequired\n[merge \"x\"]\ndriver = " + program +
		"\n[diff \"x\"]\ntextconv = " + program + "\n[diff]\nexternal = " + program + "\nnoprefix\ninterHunkContext = 50\n" +
		"[core]\nuseReplaceRefs\nbigFileThreshold = 1\nfsmonitor = " + program + "\n[i18n]\nlogOutputEncoding = UTF-16\n"
	home.Write(files{".gitconfig": settings, ".config/git/attributes": "* -diff merge=union\n"})
	repo.Write(files{
		".git/config": settings, "module/.git/config": settings, "module/m": "2", "new": "1\n",
		".git/info/grafts": head + "\n", ".git/info/attributes": "* -diff -merge\n",
		".git/hooks/post-index-change": "#!/bin/sh\n" + program + "\n",
	})
	ok(t, os.Chmod(filepath.Join(repo.Dir, ".git/hooks/post-index-change"), 0o755))
	for name, value := range map[string]string{
		"HOME": home.Dir, "XDG_CONFIG_HOME": "", "GIT_DIR": home.Dir, "GIT_INDEX_FILE": marker, "GIT_OBJECT_DIRECTORY": home.Dir,
		"GIT_EXTERNAL_DIFF": program, "GIT_DIFF_OPTS": "-u9", "GIT_TRACE": marker, "GIT_CONFIG_PARAMETERS": "'core.bigfilethreshold=1'",
	} {
		t.Setenv(name, value)
	}

	local, ctx := open(t, repo.Dir), t.Context()
	equal(t, "parent", must(local.Resolve(ctx, "topic^"))(t).Commit, root)
	equal(t, "commits", ids(must(local.Commits(ctx, base, head))(t)), []string{head})
	merge := must(local.Merge(ctx, base, head))(t)
	equal(t, "conflicts", merge.Conflicts, nil)
	equal(t, "edits", describe(must(local.Edits(ctx, base, merge.Tree, nil))(t)), []string{"a>a -3,1+3,1 -20,1+20,1"})
	equal(t, "working tree", summary(t, &local.Repo, base, must(local.Snapshot(ctx))(t)), []string{"+new"})
	_, err := os.Stat(marker)
	fails(t, err, fs.ErrNotExist, "")
}
