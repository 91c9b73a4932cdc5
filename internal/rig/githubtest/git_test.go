package githubtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGitServesABloblessMirror(t *testing.T) {
	w := newWorld(t)
	pr := w.repo.Open(Proposal{From: w.repo.Fork("outsider"), Files: Files{"src/iban.go": "package iban\n"}})
	mirror := t.TempDir()
	git(t, mirror, "clone", "--mirror", "--filter=blob:none", cloneURL(w.repo, w.token), ".")

	equal(t, git(t, mirror, "rev-parse", "refs/pull/1/head"), pr.Head())
	equal(t, git(t, mirror, "log", "-1", "--format=%P", "refs/pull/1/merge"), w.repo.SHA("main")+" "+pr.Head())
	missing := func() int {
		return strings.Count(git(t, mirror, "rev-list", "--objects", "--all", "--missing=print"), "?")
	}
	equal(t, missing(), 3)
	blob := git(t, mirror, "rev-parse", pr.Head()+":src/iban.go")
	git(t, mirror, "-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none", "origin", blob)
	equal(t, missing(), 2)
	equal(t, git(t, mirror, "cat-file", "blob", blob), "package iban")
}

func TestGitChecksTheToken(t *testing.T) {
	w := newWorld(t)
	reaches := func(url string) bool {
		_, err := tryGit(t.TempDir(), "ls-remote", url)
		return err == nil
	}
	other := w.Repo("rival/secrets")
	equal(t, reaches(cloneURL(w.repo, w.token)), true)
	equal(t, reaches(w.repo.CloneURL()), false)
	equal(t, reaches(cloneURL(other, w.token)), false)
	equal(t, reaches(other.MakePublic().CloneURL()), true)
	w.ExpireTokens()
	equal(t, reaches(cloneURL(w.repo, w.token)), false)
}

func TestCommitsAreWhatGitWouldWrite(t *testing.T) {
	w := newWorld(t)
	w.repo.Push("main", Commit{
		By: "maintainer", Author: "Someone Else <else@example.com>", Message: "Add odd things",
		Files:  Files{"a.b": "", "a/b": "", "a0": "", "caf\xe9\n": "", "link": "a/b", "lib": strings.Repeat("1", 40), "run": ""},
		Modes:  map[string]string{"link": Symlink, "lib": Submodule, "run": Executable, "README.md": Executable},
		Delete: []string{"src/pay.go"},
	}, Commit{Files: Files{"run": "edited"}})

	dir := w.repo.Dir()
	git(t, dir, "fsck", "--strict")
	equal(t, strings.Split(git(t, dir, "ls-tree", "-r", "--format=%(objectmode) %(path)", "main"), "\n"), []string{
		"100755 README.md", "100644 a.b", "100644 a/b", "100644 a0", `100644 "caf\351\n"`, "160000 lib", "120000 link", "100755 run",
	})
	equal(t, git(t, dir, "log", "-1", "--format=%ae %cn %s", "main~"), "else@example.com maintainer Add odd things")
}

func TestMergesAgreeWithGit(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(1, 2))
	files := Files{"a": "a\n", "d/a": "1\n2\n3\n", "d/b": "b\n", "e/f/a": "f\n"}
	base := w.repo.Push("base", Commit{Files: files})
	changes := []Commit{
		{Files: Files{"a": "x\n"}}, {Files: Files{"d/a": "0\n1\n2\n3\n"}}, {Files: Files{"d/a": "1\n2\n3\n4\n"}},
		{Files: Files{"d/new": "new\n"}}, {Files: Files{"n/one": "1\n"}}, {Files: Files{"n/two": "2\n"}}, {Files: Files{"n": "file\n"}},
		{Delete: []string{"d/a"}}, {Delete: []string{"d/b"}}, {Delete: []string{"e"}}, {Files: Files{"e/f/b": "more\n"}},
		{Delete: []string{"d/a"}, Files: Files{"moved": files["d/a"]}},
		{Delete: []string{"d"}, Files: Files{"g/a": files["d/a"], "g/b": files["d/b"]}},
		{Delete: []string{"a"}, Files: Files{"a/inner": "inner\n"}},
	}
	outcomes := map[bool]int{}
	for range 60 {
		i, j := random.IntN(len(changes)), random.IntN(len(changes))
		ours, theirs := w.repo.ForcePush("ours", base, changes[i]), w.repo.ForcePush("theirs", base, changes[j])
		tree, clean := w.repo.store.merge(w.repo.resolve(ours), w.repo.resolve(theirs))
		want, err := tryGit(w.repo.Dir(), "merge-tree", "--write-tree", ours, theirs)
		if clean != (err == nil) || clean && tree != want {
			t.Errorf("%v with %v: got %q, git gives %s", changes[i], changes[j], tree, want)
		}
		outcomes[clean]++
	}
	equal(t, len(outcomes), 2)
}

func TestEachMergeMethodLeavesItsOwnHistory(t *testing.T) {
	for method, want := range map[MergeMethod]string{
		MergeCommit: "Merge pull request #1 from acme/change-1|GitHub\nMove on|developer",
		Squash:      "Change 1 (#1)|GitHub\nMove on|developer",
		Rebase:      "Second|maintainer\nChange 1|maintainer",
	} {
		t.Run(string(method), func(t *testing.T) {
			w := newWorld(t)
			pr := w.open("a")
			pr.Push(Commit{Message: "Second", Files: Files{"README.md": "ONE\ntwo\nthree\nfour\nfive\n"}})
			w.repo.Push("main", Commit{Message: "Move on", Files: Files{"README.md": "one\ntwo\nthree\nfour\nFIVE\n"}})
			tip := pr.Merge(method, "maintainer")

			equal(t, git(t, w.repo.Dir(), "log", "-2", "--first-parent", "--format=%s|%cn", "main"), want)
			equal(t, git(t, w.repo.Dir(), "show", "main:README.md", "main:a"), "ONE\ntwo\nthree\nfour\nFIVE\nnew")
			merged := got(w.api.PullRequests.ListPullRequestsWithCommit(t.Context(), owner, name, tip, nil))
			equal(t, merged[0].GetMergeCommitSHA(), tip)
			equal(t, w.pull(pr).GetMergedBy().GetLogin(), "maintainer")
		})
	}
}

func BenchmarkFiveHundredPullRequests(b *testing.B) {
	for b.Loop() {
		s := ok(Start(Options{}))
		repo := s.Repo("acme/payments")
		repo.Push("main", Commit{Files: Files{"README.md": ""}})
		s.Install("acme")
		for i := range 500 {
			pr := repo.Open(Proposal{Files: Files{fmt.Sprint("src/", i): "new"}})
			pr.Run("ci.yml").Upload("reports", Files{"unit.xml": "<testsuite/>"}).Complete("success")
			if i%5 == 0 {
				pr.Merge(Squash, "")
			}
		}
		must(s.Close())
	}
}
