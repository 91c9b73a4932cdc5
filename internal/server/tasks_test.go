package server_test

import (
	"fmt"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

func taskFile(id string) string { return ".github/exitcheck/tasks/" + id + ".yml" }

func task(id, settings string) commit {
	return push(taskFile(id), fmt.Sprintf("version: 1\ntask: {%s}\nconditions: [scope: {allow: [src/]}]\n", settings))
}

func under(id string, content files) proposal {
	return proposal{By: agent, Body: "Task: " + id, Files: content}
}

func TestATaskAddsItsConditions(t *testing.T) {
	w, repo := start(t, "version: 1\nrequire_task: true\n")
	repo.Push("main", task("REQ-14", ""), task("REQ-142", ""))
	stays(t, w, repo.Open(inScope()), "failure", "is required, and none is named")
	stays(t, w, repo.Open(under("REQ-142", outOfScope)), "failure", "is out of scope", "Task `REQ-142`")
	stays(t, w, repo.Open(proposal{By: agent, Branch: "fix/req-142-iban", Files: files{"src/a": "a"}}), "success", "Task `REQ-142`")

	mistyped := repo.Open(under("REQ-1422", files{"src/b": "b"}))
	stays(t, w, mistyped, "failure", "`REQ-1422` is not a task")
	mistyped.SetBody("Task: REQ-142")
	stays(t, w, mistyped, "success", "Equivalent to an earlier run of this task")
}

func TestConditionsAreFixedBeforeTheWork(t *testing.T) {
	for name, c := range map[string]struct {
		want  string
		story func(*githubtest.Repo, *githubtest.Pull)
	}{
		"changed": {"and now `B-2` is", func(_ *githubtest.Repo, pr *githubtest.Pull) { pr.SetBody("Task: B-2") }},
		"dropped": {"is no longer named", func(_ *githubtest.Repo, pr *githubtest.Pull) { pr.SetBody("") }},
		"two": {"one of several tasks", func(_ *githubtest.Repo, pr *githubtest.Pull) {
			pr.Push(commit{Message: "More\n\nTask: B-2", Files: files{"src/b": "b"}})
		}},
		"edited": {"after this pull request was opened", func(repo *githubtest.Repo, _ *githubtest.Pull) { repo.Push("main", task("A-1", "title: New")) }},
		"edited by a commit that claims to be old": {"after this pull request was opened", func(repo *githubtest.Repo, _ *githubtest.Pull) {
			edit := task("A-1", "title: New")
			edit.Date = time.Now().AddDate(-1, 0, 0)
			repo.Push("main", edit)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, "version: 1\n")
			repo.Push("main", task("A-1", ""), task("B-2", ""))
			pr := repo.Open(under("A-1", inScope().Files))
			stays(t, w, pr, "success")
			c.story(repo, pr)
			pr.WaitCheck("action_required", c.want)
			w.Settle()
			pr.Approve(maintainer, "")
			stays(t, w, pr, "success")
		})
	}
}

func TestATaskSwappedBeforeTheServerLookedStillShows(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	repo.Push("main", task("A-1", ""), task("B-2", ""))
	w.Hold()
	pr := repo.Open(under("A-1", inScope().Files))
	pr.SetBody("Task: B-2")
	w.Shuffle()
	stays(t, w, pr, "action_required", "`A-1` was this pull request's task")
}

func TestATaskWrittenAfterThePullRequestNeedsAPerson(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	named, byBranch := repo.Open(under("A-1", files{"src/a": "a"})), repo.Open(proposal{By: agent, Branch: "a-1", Files: files{"src/b": "b"}})
	stays(t, w, named, "failure", "is not a task")
	repo.Push("main", task("A-1", ""))
	named.WaitCheck("action_required", "after this pull request was opened")
	byBranch.WaitCheck("action_required", "after this pull request was opened")
}

func TestDeletingItsFileRevokesATask(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	repo.Push("main", task("A-1", ""))
	named, byBranch := repo.Open(under("A-1", files{"src/a": "a"})), repo.Open(proposal{By: agent, Branch: "a-1", Files: files{"src/b": "b"}})
	stays(t, w, byBranch, "success")
	repo.Push("main", commit{Delete: []string{taskFile("A-1")}})
	named.WaitCheck("failure", "revoked")
	byBranch.WaitCheck("failure", "revoked")
}

func TestATasksBounds(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	w.Team("acme/robots", "worker")
	repo.Push("main", task("MINE-1", `assignees: ["agent[bot]", "@acme/robots"]`), task("OLD-1", "expires: 2020-01-31"), task("LATER-1", "after: [MINE-1]"))
	for i, c := range []struct{ id, by, state, text string }{
		{"MINE-1", agent, "success", ""},
		{"MINE-1", "worker", "success", ""},
		{"MINE-1", "other[bot]", "failure", "not to `other[bot]`"},
		{"OLD-1", agent, "failure", "expired at 2020-02-01 00:00 UTC"},
		{"LATER-1", agent, "failure", "comes after `MINE-1`, which is not a checkpoint"},
	} {
		p := under(c.id, files{"src/a": fmt.Sprint(i)})
		p.By = c.by
		stays(t, w, repo.Open(p), c.state, c.text)
	}
}

func TestATaskExpiresUnderAnAcceptedPullRequest(t *testing.T) {
	_, repo := start(t, "version: 1\n")
	repo.Push("main", task("A-1", "expires: "+time.Now().Add(4*time.Second).UTC().Format(time.RFC3339)))
	repo.Open(under("A-1", inScope().Files)).WaitCheck("failure", "expired")
}

func TestAttemptsAreCountedOverAllOfATasksPullRequests(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	repo.Push("main", task("A-1", "max_attempts: 2"))
	first := repo.Open(under("A-1", files{"a": "1"}))
	stays(t, w, first, "failure")
	first.ForcePush("main", push("src/a", "2"))
	stays(t, w, first, "success")

	second := repo.Open(under("A-1", files{"a": "3"}))
	stays(t, w, second, "failure")
	second.ForcePush("main", push("src/a", "4"))
	stays(t, w, second, "action_required", "has used up its 2 attempts")

	first.Check().Rerun(maintainer)
	stays(t, w, first, "success") // what came after it is not held against it
}

func TestAHeadWhoseCIDidNotRunUsesNoAttempt(t *testing.T) {
	for name, c := range map[string]struct{ path, conclusion, want string }{
		"the workflow is skipped":            {"src/a", "skipped", "success"},
		"the job that reports is skipped":    {"src/a", "success", "success"},
		"the build fails before any report":  {"src/a", "failure", "action_required"},
		"it is skipped, and is out of scope": {"a", "skipped", "action_required"},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, "version: 1\nevidence: {unit: {workflow: ci.yml, artifact: junit}}\n")
			repo.Push("main", push(taskFile("A-1"), "version: 1\ntask: {max_attempts: 1}\nconditions: [scope: {allow: [src/]}, acceptance: {evidence: [unit], tests: [pay.A]}]\n"))
			pr := repo.Open(under("A-1", files{c.path: "1"}))
			pr.Run("ci.yml").Complete(c.conclusion)
			stays(t, w, pr, "failure")

			pr.ForcePush("main", push("src/b", "2"))
			finish(pr.Run("ci.yml"), "A")
			stays(t, w, pr, c.want)
		})
	}
}

func TestOnlyAssigneesUseUpATasksAttempts(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	w.Team("acme/payers", "colleague")
	repo.Push("main", task("A-1", `max_attempts: 1, assignees: ["agent[bot]", "@acme/payers"]`))
	stays(t, w, repo.Open(proposal{By: "stranger", Body: "Task: A-1", Files: outOfScope}), "failure", "is assigned to")
	stays(t, w, repo.Open(under("A-1", files{"src/a": "a"})), "success")
	stays(t, w, repo.Open(proposal{By: "colleague", Body: "Task: A-1", Files: outOfScope}), "failure")
	stays(t, w, repo.Open(under("A-1", files{"src/b": "b"})), "action_required", "has used up its 1 attempt")
}

func TestAStackedChangeCountsOnlyOnceItsParentIsMerged(t *testing.T) {
	w, repo := start(t, scoped)
	parent := repo.Open(proposal{By: agent, Files: outOfScope})
	child := repo.Open(proposal{By: agent, Base: parent.Branch(), Files: inScope().Files})
	stays(t, w, parent, "failure")
	repo.WaitCheck(child.Head(), "exitcheck (preview)", "success")
	stays(t, w, child, "")

	parent.ForcePush("main", push("src/base.go", "package pay\n"))
	child.ForcePush(parent.Branch(), commit{Files: inScope().Files})
	stays(t, w, parent, "success")
	parent.Merge(githubtest.Squash, maintainer)
	repo.DeleteBranch(parent.Branch())
	if run := w.Run(stays(t, w, child, "success")); len(run.Projection.Changes) != 1 {
		t.Errorf("the squashed parent's files show again: %+v", run.Projection.Changes)
	}
}

func TestAMergedParentsCommitsClaimNothing(t *testing.T) {
	for _, method := range []githubtest.MergeMethod{githubtest.Squash, githubtest.Rebase} {
		t.Run(string(method), func(t *testing.T) {
			w, repo := start(t, "version: 1\n")
			repo.Push("main", task("A-1", ""), task("B-2", "after: [A-1]"))
			repo.Push("a", commit{By: agent, Message: "A\n\nTask: A-1\nEscalate: unsure", Files: files{"src/a": "a"}})
			parent := repo.Open(proposal{By: agent, Branch: "a"})
			repo.ForcePush("b", "a", commit{By: agent, Message: "B\n\nTask: B-2", Files: files{"src/b": "b"}})
			child := repo.Open(proposal{By: agent, Branch: "b", Base: "a"})
			parent.Push(push("src/more", "a"))
			stays(t, w, parent, "action_required")

			repo.ForcePush("c", "a", commit{By: agent, Files: files{"src/c": "c"}})
			stays(t, w, repo.Open(proposal{By: agent, Branch: "c"}), "action_required", "Task `A-1`", "unsure")

			parent.Approve(maintainer, "")
			stays(t, w, parent, "success")
			parent.Merge(method, maintainer)
			repo.DeleteBranch("a")
			child.WaitCheck("success", "Task `B-2`")
		})
	}
}

func TestARejectedHeadStaysAnAttempt(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*githubtest.Pull, *githubtest.Run)
		want string
	}{
		"the task is dropped": {func(pr *githubtest.Pull, _ *githubtest.Run) { pr.SetBody("") }, "action_required"},
		"CI starts again": {func(pr *githubtest.Pull, run *githubtest.Run) {
			run.RerunAll()
			pr.WaitCheck("in_progress")
		}, "action_required"},
		"unless CI then passes": {func(_ *githubtest.Pull, run *githubtest.Run) { finish(run.RerunAll(), "A") }, "success"},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, "version: 1\nevidence: {unit: {workflow: ci.yml, artifact: junit}}\n")
			repo.Push("main", push(taskFile("A-1"), "version: 1\ntask: {max_attempts: 1}\nconditions: [acceptance: {evidence: [unit], tests: [pay.A]}]\n"))
			pr := repo.Open(under("A-1", inScope().Files))
			run := finish(pr.Run("ci.yml"), "A!")
			stays(t, w, pr, "failure")
			c.then(pr, run)
			w.Settle()

			pr.Push(push("src/more.go", "package pay\n"))
			pr.SetBody("Task: A-1\n")
			finish(pr.Run("ci.yml"), "A")
			stays(t, w, pr, c.want)
		})
	}
}
