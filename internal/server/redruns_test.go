package server_test

import (
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const lintAndTest = `jobs:
  lint:
    steps: [run: make lint]
  test:
    name: Unit tests
    steps:
      - run: make test
      - uses: actions/upload-artifact@v4
        with:
          name: junit-${{ matrix.os }}
`

func TestAFailedJobCountsOnlyIfItUploadsTheReport(t *testing.T) {
	const linux, windows = "Unit tests (linux)", "Unit tests (windows)"
	upload := func(run *githubtest.Run, os string, names ...string) *githubtest.Run {
		return run.Upload("junit-"+os, junit(names...))
	}
	t.Run("by the workflow's file", func(t *testing.T) {
		w, repo := start(t, tested)
		repo.Push("main", push(".github/workflows/ci.yml", lintAndTest))
		upload(upload(repo.Run("ci.yml", "main"), "linux", "A!"), "windows", "A").Complete("success")
		pr := repo.Open(inScope())
		// Here the uploads fall within the time of the linter's job.
		run := upload(upload(pr.Run("ci.yml"), "linux", "A"), "windows", "A").Job("lint", "failure").Job(linux, "success").Job(windows, "success").Complete("failure")
		stays(t, w, pr, "success")

		upload(upload(run.RerunAll(), "linux", "A").Job(linux, "success"), "windows", "A").Job(windows, "failure").Complete("failure")
		stays(t, w, pr, "action_required", "`Unit tests (windows)` failed, though")

		// An old failure accounts for one leg, and not for two.
		upload(upload(run.RerunAll(), "linux", "A!").Job(linux, "failure"), "windows", "A").Job(windows, "failure").Complete("failure")
		stays(t, w, pr, "action_required", "`Unit tests (windows)` failed, though")
		upload(run.RerunFailed(), "linux", "A!").Job(linux, "failure").Job(windows, "success").Complete("failure")
		stays(t, w, pr, "success", "1 failed in the baseline too")
	})
	t.Run("by its time", func(t *testing.T) {
		w, repo := start(t, tested)
		upload(repo.Run("ci.yml", "main"), "linux", "A").Complete("success")
		pr := repo.Open(inScope())
		run := upload(pr.Run("ci.yml").Job("lint", "failure"), "linux", "A").Job("test", "success").Complete("failure")
		stays(t, w, pr, "success")
		upload(run.RerunAll().Job("lint", "success"), "linux", "A").Job("test", "failure").Complete("failure")
		stays(t, w, pr, "action_required", "`test` failed, though")
		upload(run.RerunAll(), "linux", "A").Complete("failure")
		stays(t, w, pr, "action_required", "`ci.yml` failed, though")
	})
}

func TestDeletingARedRunDoesNotLetAGreenOneSpeak(t *testing.T) {
	for name, seen := range map[string]bool{"after it was judged": true, "before it was looked at": false} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, tested)
			finish(repo.Run("ci.yml", "main"), "A")
			pr := repo.Open(inScope())
			if w.Settle(); seen {
				red := finish(pr.Run("ci.yml"), "A!")
				stays(t, w, pr, "failure")
				red.Delete()
			} else {
				w.Hold()
				pr.Run("ci.yml").Upload("junit", junit("A!")).Complete("failure").Delete()
				w.Release()
				stays(t, w, pr, "failure", "was deleted")
			}
			finish(repo.Run("ci.yml", pr.Branch()), "A")
			stays(t, w, pr, "failure")
			neverPassed(t, repo, pr.Head())

			pr.Push(push("src/mend.go", "package pay\n"))
			finish(pr.Run("ci.yml"), "A")
			stays(t, w, pr, "success")
		})
	}
}

func TestARunThatSkipsADraftIsAwaited(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(proposal{By: agent, Draft: true, Files: inScope().Files})
	pr.Run("ci.yml").Complete("skipped")
	stays(t, w, pr, "in_progress", "skips drafts")
	pr.SetDraft(false)
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success")
}
