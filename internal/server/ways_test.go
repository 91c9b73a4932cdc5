package server_test

import (
	"fmt"
	"testing"
	"time"

	"exitcheck/internal/judge/pull"
	"exitcheck/internal/rig/githubtest"
)

func TestANewTokenThatIsRefusedIsKept(t *testing.T) {
	w, repo := start(t, scoped)
	w.Settle()
	before := len(w.Tokens())
	w.RefuseNewTokens(2)
	w.ExpireTokens()
	repo.Open(inScope()).WaitCheck("success")
	if minted := len(w.Tokens()) - before; minted != 1 {
		t.Errorf("%d tokens were minted", minted)
	}
}

func TestAStaleSearchGivesNoOlderBaseline(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A", "Retired")
	repo.StallSearch()
	repo.Push("main", push("src/retire.go", "package pay\n"))
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success")
}

func TestARunOnAnOldTestMergeHasThatBasesBaseline(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	repo.Push("main", push("src/b_test.go", "package pay\n"))
	finish(repo.Run("ci.yml", "main"), "A", "B")
	finish(pr.RunOnLabel("ci.yml"), "A")
	stays(t, w, pr, "success")

	w.Advance(13 * time.Hour) // the next look makes GitHub remake the test merge
	for range 2 {
		pr.Check().Rerun(maintainer)
		stays(t, w, pr, "success")
	}
	finish(pr.RunOnLabel("ci.yml"), "A")
	stays(t, w, pr, "action_required", "`pay.B` passed in the baseline")
}

const built = "version: 1\nconditions: [ci: {checks: [{status: ci/jenkins, creator: Jenkins}]}]\n"

func TestAStatusCountsOnlyFromItsCreator(t *testing.T) {
	w, repo := start(t, built)
	pr := repo.Open(inScope())
	repo.PostStatus(pr.Head(), agent, "ci/jenkins", "success")
	stays(t, w, pr, "in_progress", "The status of that name from `agent[bot]` does not count")
	for _, step := range [][3]string{
		{"jenkins", "failure", "failure"}, {agent, "success", "failure"}, {"jenkins", "pending", "in_progress"},
		{"jenkins", "success", "success"}, {agent, "failure", "success"}, {"jenkins", "error", "failure"},
	} {
		repo.PostStatus(pr.Head(), step[0], "CI/Jenkins", step[1])
		stays(t, w, pr, step[2])
	}

	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	repo.PostStatus(pr.Head(), "jenkins", "ci/jenkins", "success")
	w.Sweep()
	stays(t, w, pr, "success")
}

func TestAnAuthorsOwnStatusNeverCounts(t *testing.T) {
	w, repo := start(t, built+"applies_to: everyone\n")
	pr := repo.Open(proposal{By: "jenkins", Files: inScope().Files})
	repo.PostStatus(pr.Head(), "jenkins", "ci/jenkins", "success")
	stays(t, w, pr, "failure", "cannot vouch for it")
}

func TestAStatusOfABuildOnAnotherBaseDoesNotCount(t *testing.T) {
	w, repo := start(t, built)
	repo.ForcePush("other", "main", push("src/other", "other"))
	pr := repo.Open(proposal{By: agent, Base: "other", Files: inScope().Files})
	repo.PostStatus(pr.Head(), "jenkins", "ci/jenkins", "pending")
	pr.Retarget("main")
	repo.PostStatus(pr.Head(), "jenkins", "ci/jenkins", "success")
	stays(t, w, pr, "in_progress", "was given another base")
}

func TestAWaitThatCannotEndFailsAtOnce(t *testing.T) {
	t.Run("default setup", func(t *testing.T) {
		w, repo := start(t, "version: 1\nevidence: {scan: {code_scanning: CodeQL}}\nconditions: [sast: {evidence: [scan]}]\napplies_to: everyone\n")
		clean := githubtest.Analysis{SARIF: `{"runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": []}]}`, Default: true}
		repo.Analyse(clean)
		pr := repo.Open(inScope())
		stays(t, w, pr, "in_progress")
		pr.Analyse(clean)
		stays(t, w, pr, "success")
		pr.Enqueue(githubtest.Squash).WaitCheck("failure", "default setup does not analyse merge groups")
		forked := repo.Open(proposal{By: agent, From: repo.Fork("stranger"), Files: files{"src/b": "b"}})
		stays(t, w, forked, "failure", "does not analyse pull requests from forks")
		stays(t, w, repo.Open(proposal{By: "dependabot[bot]", Files: files{"src/c": "c"}}), "failure", "Dependabot's pull requests")
	})
	t.Run("triggers", func(t *testing.T) {
		const file = ".github/workflows/ci.yml"
		w, repo := start(t, tested)
		repo.Push("main", push(file, "on: {push: {branches: [main]}}\njobs: {test: {}}\n"))
		stays(t, w, repo.Open(inScope()), "failure", "does not run for pull requests into `main`")
		mend := repo.Open(proposal{By: agent, Files: files{file: "on: [push, pull_request]\njobs: {test: {}}\n"}})
		stays(t, w, mend, "in_progress", "is awaited")
		mend.Enqueue(githubtest.Squash).WaitCheck("failure", "add `merge_group` to its triggers")
	})
}

func TestAWaitSaysWhyItsWorkflowDoesNotStart(t *testing.T) {
	w, repo := start(t, tested)
	stays(t, w, repo.Open(inScope()), "in_progress", "there is no `.github/workflows/ci.yml`")

	repo.Push("main", push(".github/workflows/ci.yml", "on: [push, pull_request]\njobs: {test: {}}\n"))
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(proposal{By: agent, Files: files{"src/b": "b"}})
	lookAfterAMinute := func() {
		if err := w.Store.SaveClocks(t.Context(), repo.ID, pr.Number, pr.Head(), pull.Clocks{WaitingSince: time.Now().Add(-pull.FirstPoll)}); err != nil {
			t.Fatal(err)
		}
		pr.SetBody(fmt.Sprint(w.Now()))
	}
	stays(t, w, pr, "in_progress", "is awaited from `ci.yml`.")
	lookAfterAMinute()
	stays(t, w, pr, "in_progress", "which has not started")
	repo.DisableWorkflow("ci.yml")
	lookAfterAMinute()
	stays(t, w, pr, "in_progress", "which is disabled")
}
