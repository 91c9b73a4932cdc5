package server_test

import (
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

func TestAMergeGroupIsJudgedOnItsOwnEvidence(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success")

	group := pr.Enqueue(githubtest.MergeCommit)
	group.WaitCheck("in_progress", "is awaited")
	finish(group.Run("ci.yml"), "A!")
	if run := w.Run(group.WaitCheck("failure", "`pay.A` fails")); !run.Input.MergeGroup || run.Input.PullRequest != pr.Number {
		t.Errorf("the run: %+v", run.Input)
	}
	stays(t, w, pr, "success")
}

func TestAMergeGroupPassesOnlyIfTheEntriesAheadDo(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	first := repo.Open(inScope()).Enqueue(githubtest.Squash)
	behind := repo.Open(proposal{By: maintainer, Files: files{"docs.md": "A person's."}})
	second := behind.Enqueue(githubtest.Squash)
	second.WaitCheck("in_progress", "an entry ahead")

	run := finish(first.Run("ci.yml"), "A!")
	second.WaitCheck("failure", "an entry ahead of this one that is not accepted")
	neverPassed(t, repo, second.Head())
	finish(run.RerunAll(), "A")
	if changes := w.Run(second.WaitCheck("success")).Projection.Changes; len(changes) != 1 || changes[0].Path != "docs.md" {
		t.Errorf("want only its own entry, got %+v", changes)
	}
}

func TestAMergeGroupKeepsItsPullRequestsApproval(t *testing.T) {
	w, repo, pr := escalated(t)
	review := pr.Approve("dba", "")
	stays(t, w, pr, "success")
	repo.Open(proposal{By: maintainer, Files: files{"db/schema.sql": strings.Replace(schema, "-- end", "-- the end", 1)}}).Enqueue(githubtest.Squash)
	group := pr.Enqueue(githubtest.Rebase)
	group.WaitCheck("success", "Approved by `dba`")
	review.Dismiss(maintainer)
	group.WaitCheck("action_required", "Nobody can approve a merge group")
}

func TestAnEntryAheadThatFailsVoidsNoApproval(t *testing.T) {
	w, repo := start(t, scoped+"  - approval: {}\n")
	pr := repo.Open(inScope())
	stays(t, w, pr, "action_required")
	pr.Approve(maintainer, "")
	repo.Open(proposal{By: agent, Files: outOfScope}).Enqueue(githubtest.Squash)
	check := pr.Enqueue(githubtest.Squash).WaitCheck("failure", "an entry ahead", "Approved by `maintainer`")
	if strings.Contains(check.Summary, "Escalate:") || strings.Contains(check.Summary, "Not stopping") {
		t.Errorf("it says more than what the queue will do:\n%s", check.Summary)
	}
}

func TestAMergeGroupIsJudgedByTodaysContract(t *testing.T) {
	w, repo := start(t, scoped)
	pr := repo.Open(inScope())
	stays(t, w, pr, "success")
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	repo.Push("main", push(".github/exitcheck.yml", strings.ReplaceAll(scoped, "src/", "lib/")))
	w.Disrupt(githubtest.DeliveryFaults{})
	pr.Enqueue(githubtest.Squash).WaitCheck("failure", "is out of scope")
}

func TestADestroyedGroupIsNotLeftPending(t *testing.T) {
	_, repo := start(t, tested)
	group := repo.Open(inScope()).Enqueue(githubtest.Squash)
	group.WaitCheck("in_progress")
	group.Dequeue()
	group.WaitCheck("cancelled")
}

func TestAMergeGroupFollowsItsPullRequest(t *testing.T) {
	w, repo := start(t, scoped+"self_approval: true\n")
	pr := repo.Open(inScope())
	group := pr.Enqueue(githubtest.Squash)
	group.WaitCheck("success")
	w.Settle()
	pr.SetBody("Escalate: this rounds the wrong way")
	group.WaitCheck("action_required", "this rounds the wrong way")
	stays(t, w, pr, "action_required").Press("approve", maintainer)
	group.WaitCheck("success", "Approved by")
}

func TestAMergeGroupIsJudgedAgainWhenTheOrganisationsLayerChanges(t *testing.T) {
	w, repo := start(t, scoped)
	dotGitHub := organisation(w, "version: 1\n")
	pr := repo.Open(inScope())
	group := pr.Enqueue(githubtest.Squash)
	group.WaitCheck("success")
	w.Settle()

	dotGitHub.Push("main", push("exitcheck.yml", "version: 1\nconditions: [protected: {paths: [src/]}]\n"))
	group.WaitCheck("failure", "is protected")
}
