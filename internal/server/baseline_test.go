package server_test

import (
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

func TestAnEarlierBaselineShowsWhatIsGoneButExcusesNothing(t *testing.T) {
	for name, end := range map[string]func(*githubtest.Run){
		"was cancelled": func(run *githubtest.Run) { run.Upload("junit", junit("A", "B")).Cancel() },
		"did not build": func(run *githubtest.Run) { run.Complete("failure") },
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, tested)
			finish(repo.Run("ci.yml", "main"), "A", "B!")
			repo.Push("main", push("src/mend.go", "package pay\n"))
			end(repo.Run("ci.yml", "main"))
			pr := repo.Open(inScope())
			run := finish(pr.Run("ci.yml"), "A", "B!")
			stays(t, w, pr, "action_required", "as it did on an earlier commit")
			finish(run.RerunAll(), "B")
			stays(t, w, pr, "action_required", "`pay.A` passed in the baseline")
			finish(run.RerunAll(), "A", "B")
			stays(t, w, pr, "success")
		})
	}
}

func TestTheLastAttemptOfABaselineCounts(t *testing.T) {
	w, repo := start(t, tested)
	run := finish(repo.Run("ci.yml", "main"), "A!")
	w.Settle()
	finish(run.RerunAll(), "A")
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A!")
	stays(t, w, pr, "failure", "`pay.A` fails")
}

func TestABaselineThatLostAShardIsNotWhole(t *testing.T) {
	w, repo := start(t, tested)
	repo.Run("ci.yml", "main").Upload("junit-1", junit("A")).Upload("junit-2", junit("B")).Complete("success")
	for _, content := range []string{"1", "2"} {
		repo.Push("main", push("a", content))
		repo.Run("ci.yml", "main").Upload("junit-1", junit("A")).Job("test (1)", "success").Job("test (2)", "failure").Complete("failure")
	}
	pr := repo.Open(inScope())
	pr.Run("ci.yml").Upload("junit-1", junit("A")).Complete("success")
	stays(t, w, pr, "action_required", "`pay.B` passed in the baseline")

	// A red run that has fewer shards on purpose is whole.
	repo.Push("main", push("a", "3"))
	repo.Run("ci.yml", "main").Upload("junit-1", junit("A", "C!")).Job("test (1)", "failure").Complete("failure")
	pr.Push(push("src/more.go", "package pay\n"))
	pr.Run("ci.yml").Upload("junit-1", junit("A", "C!")).Job("test (1)", "failure").Complete("failure")
	stays(t, w, pr, "success", "1 failed in the baseline too")
}

func TestARenamedBranchKeepsItsBaseline(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A", "B")
	w.Settle()
	repo.ForcePush("trunk", "main")
	repo.SetDefaultBranch("trunk")
	repo.DeleteBranch("main")
	pr := repo.Open(proposal{By: agent, Base: "trunk", Files: inScope().Files})
	finish(pr.Run("ci.yml"), "A")
	pr.WaitCheck("action_required") // a look that meets the rename halfway is tried again later
	stays(t, w, pr, "action_required", "`pay.B` passed in the baseline")
}

func TestARepositoryWithoutCodeNeedsNoBaseline(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success", "No baseline")
}

func TestAnOpenTaskStopsNoOtherWorkWhileItsCommitHasNoBaseline(t *testing.T) {
	w, repo := start(t, strings.Replace(tested, "[unit]", "[unit], strict: true", 1))
	finish(repo.Run("ci.yml", "main"), "A")
	repo.Push("main", push(".github/exitcheck/tasks/T-1.yml", "version: 1\nconditions: [acceptance: {evidence: [unit], tests: ['*T1']}]\n"))
	repo.Run("ci.yml", "main").Cancel()
	other := repo.Open(inScope())
	finish(other.Run("ci.yml"), "A", "T1!")
	stays(t, w, other, "success", "1 left to open tasks")

	work := repo.Open(proposal{By: agent, Body: "Task: T-1", Files: files{"src/t1.go": "package pay\n"}})
	finish(work.Run("ci.yml"), "A", "T1")
	stays(t, w, work, "success")
	work.Merge(githubtest.Squash, maintainer)
	w.Until("the task is done", func() bool {
		done, err := w.Store.Finished(t.Context(), repo.ID, "T-1")
		return err == nil && done
	})
	other.Push(push("src/more.go", "package pay\n"))
	finish(other.Run("ci.yml"), "A", "T1!")
	stays(t, w, other, "failure", "`pay.T1` fails")
}
