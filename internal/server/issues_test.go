package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const inSrc = "Keep it in one folder.\n\n```exitcheck\nversion: 1\nconditions: [scope: {allow: [src/]}]\n```\n"

func fixing(issue *githubtest.Issue, changed files) proposal {
	return proposal{By: agent, Body: fmt.Sprint("Fixes #", issue.Number), Files: changed}
}

func TestAnIssueIsATaskFromItsWritingToItsCheckpoint(t *testing.T) {
	w, repo := start(t, "version: 1\nrequire_task: true\n")
	issue := repo.OpenIssue(maintainer, "Tidy up", strings.Replace(inSrc, "conditions", "task: {max_attempts: 2}\nconditions", 1)).Label(maintainer, "chore")
	pr := repo.Open(fixing(issue, outOfScope))
	stays(t, w, pr, "failure", "is out of scope", "Task `#1`")
	pr.ForcePush("main", push("src/a", "1"))
	run := w.Run(stays(t, w, pr, "success"))
	if got := run.Projection.Target.Issues[0]; run.Input.Task != "#1" || got.Title != "Tidy up" || !strings.Contains(got.Text, "one folder") ||
		got.BlockBy != maintainer || got.Labels[0].By != maintainer {
		t.Errorf("the run records %q and %+v", run.Input.Task, got)
	}

	second := repo.Open(fixing(issue, outOfScope))
	stays(t, w, second, "failure")
	second.ForcePush("main", push("src/b", "1"))
	stays(t, w, second, "action_required", "has used up its 2 attempts")

	next := repo.Open(fixing(repo.OpenIssue(maintainer, "Next", "```exitcheck\n{version: 1, task: {after: ['#1']}}\n```"), files{"src/c": "1"}))
	stays(t, w, next, "failure", "comes after `#1`, which is not closed yet")
	pr.Merge(githubtest.Squash, maintainer)
	next.WaitCheck("success")
	stays(t, w, second, "failure", "is closed, so its task is finished")
	w.Until("a checkpoint of the task", func() bool {
		done, err := w.Store.Finished(t.Context(), repo.ID, "#1")
		return done && err == nil
	})
}

func TestAnIssueCountsAsItStoodBeforeTheWork(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	issue := repo.OpenIssue(maintainer, "Tidy up", inSrc)
	good, bad := repo.Open(fixing(issue, inScope().Files)), repo.Open(fixing(issue, outOfScope))
	stays(t, w, good, "success")
	issue.SetBody(maintainer, "Anything goes.")
	stays(t, w, bad, "failure", "is out of scope")
	stays(t, w, good, "action_required", "after this pull request was opened")
	good.Approve(maintainer, "")
	stays(t, w, good, "success")
	issue.SetBody(maintainer, "Something else again.")
	stays(t, w, good, "action_required")
}

func TestDroppingAnIssueShedsNothing(t *testing.T) {
	w, repo := start(t, "version: 1\nconditions: [{labels: [docs], scope: {allow: [docs/]}}]\n")
	withBlock := repo.Open(fixing(repo.OpenIssue(maintainer, "Tidy up", inSrc), outOfScope))
	labelled := repo.Open(fixing(repo.OpenIssue(maintainer, "Reword", "").Label(maintainer, "Docs"), outOfScope))
	mistyped := repo.Open(proposal{By: agent, Body: "Fixes #99", Files: outOfScope})
	stays(t, w, mistyped, "action_required", "no such issue")
	for _, pr := range []*githubtest.Pull{withBlock, labelled, mistyped} {
		pr.SetBody("Done.")
	}
	stays(t, w, withBlock, "action_required", "no longer named")
	stays(t, w, labelled, "failure", "is out of scope")
	stays(t, w, mistyped, "success")
}

func TestWhichIssuesAreJudged(t *testing.T) {
	w, repo := start(t, "version: 1\napplies_to: everyone\n")
	repo.Push("main", task("A-1", "title: A"))
	plain := repo.OpenIssue("stranger", "It crashes", "Often.")
	repo.OpenIssue(maintainer, "Tidy up", inSrc)
	repo.OpenIssue(maintainer, "Tidy more", inSrc)
	repo.OpenIssue("stranger", "Tidy", inSrc)
	repo.OpenIssue(maintainer, "Broken", "```exitcheck\nversion: 1\nconditions: [scope: {alow: [src/]}]\n```")
	repo.OpenIssue(maintainer, "Hidden", inSrc).SetBody(agent, "Nothing.").EraseRevision(0)
	for _, c := range []struct {
		by, body, want, text string
		changed              files
	}{
		{maintainer, "Fixes #2", "success", "", outOfScope},
		{maintainer, "Task: #2", "failure", "is out of scope", outOfScope},
		{agent, fmt.Sprintf("Fixes #%d, and closes acme/payments#2.", plain.Number), "failure", "Task `#2`", outOfScope},
		{agent, "Fixes other/payments#2", "success", "", outOfScope},
		{agent, "Task: A-1\n\nFixes #1", "success", "Task `A-1`", inScope().Files},
		{agent, "Fixes #2, fixes #3", "action_required", "several tasks", inScope().Files},
		{agent, "Fixes #4", "action_required", "`stranger`, who has no write access", outOfScope},
		{agent, "Fixes #5", "action_required", "its line 2 is not valid", inScope().Files},
		{agent, "Fixes #6", "action_required", "deleted from its history", inScope().Files},
		{agent, "Fixes #7", "success", "", outOfScope}, // which is a pull request
	} {
		stays(t, w, repo.Open(proposal{By: c.by, Body: c.body, Files: c.changed}), c.want, c.text)
	}
}

func TestAnInstallationThatCannotReadIssuesKeepsWorking(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	repo.Push("main", task("A-1", "title: A"))
	w.Installation("acme").Withhold("issues")
	issue := repo.OpenIssue(maintainer, "Tidy up", inSrc)
	stays(t, w, repo.Open(proposal{By: agent, Body: "Task: A-1\nFixes #1", Files: inScope().Files}), "success", "no permission to read issues")
	named := repo.Open(proposal{By: agent, Body: fmt.Sprint("Task: #", issue.Number), Files: outOfScope})
	stays(t, w, named, "action_required", "no permission to read issues")
	w.Installation("acme").AcceptPermissions()
	named.WaitCheck("failure", "is out of scope")
}

func TestABrokenBlockIsAnsweredOnItsIssue(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	const broken = "```exitcheck\nversion: 1\nconditions: [acceptance: {evidence: [unit], tests: [A]}]\n```"
	sound, strangers := repo.OpenIssue(maintainer, "Sound", inSrc), repo.OpenIssue("stranger", "Broken", broken)
	issue := repo.OpenIssue(maintainer, "Broken", broken)
	issue.WaitComment("cannot be used", "Line 2 of the block", "is not declared")
	issue.SetBody(maintainer, inSrc).WaitComment("are mended")
	if w.Settle(); len(sound.Comments())+len(strangers.Comments()) != 0 || len(issue.Comments()) != 1 {
		t.Errorf("comments: %v %v %v", sound.Comments(), strangers.Comments(), issue.Comments())
	}
}

func TestAnOpenIssuesFailingTestsStopNoOtherWork(t *testing.T) {
	w, repo := start(t, strings.Replace(tested, "[unit]}", "[unit], strict: true}", 1))
	finish(repo.Run("ci.yml", "main"), "A", "B!")
	issue := repo.OpenIssue(maintainer, "Make B pass", "```exitcheck\nversion: 1\nconditions: [acceptance: {evidence: [unit], tests: [pay.B]}]\n```")
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A", "B!")
	stays(t, w, pr, "success", "left to open tasks")
	issue.Close(maintainer)
	pr.Check().Rerun(maintainer)
	stays(t, w, pr, "failure")
}

const liftable = "version: 1\nconditions: [{labels: ['!refactor'], scope: {allow: [src/]}}]\n"

func TestTheCheckSaysWhyALabelLiftsNothing(t *testing.T) {
	w, repo := start(t, liftable)
	issue := repo.OpenIssue(maintainer, "Move it", "").Label(maintainer, "refactor")
	pr := repo.Open(fixing(issue, outOfScope))
	w.Run(stays(t, w, pr, "failure", "`refactor`, which does not switch a condition off", "has yet to assign the issue"))
	issue.Assign(maintainer, agent)
	if check := stays(t, w, pr, "success"); strings.Contains(check.Summary, "does not switch") {
		t.Errorf("the label is said not to work: %s", check.Summary)
	}
	pr.SetBody(fmt.Sprint("Fixes #1, and fixes #", repo.OpenIssue(maintainer, "More", "").Number))
	stays(t, w, pr, "failure", "has also named an issue under which the condition applies")
}

func TestAnAgentCannotReopenAnIssueToUseItAgain(t *testing.T) {
	w, repo := start(t, liftable+"require_task: true\n")
	issue := repo.OpenIssue(maintainer, "Move it", "").Label(maintainer, "refactor").Assign(maintainer, agent).Close(maintainer).Reopen(agent)
	pr := repo.Open(fixing(issue, outOfScope))
	stays(t, w, pr, "failure", "is out of scope", "is no task until a person with write access assigns it")
	issue.Assign(maintainer, agent)
	stays(t, w, pr, "success")
}

func TestARenamedLabelIsNotPassedOver(t *testing.T) {
	w, repo := start(t, "version: 1\nconditions: [{labels: [docs], scope: {allow: [docs/]}}, {labels: ['!free'], scope: {allow: [src/]}}]\n")
	gains := repo.OpenIssue(maintainer, "Reword", "").Label(maintainer, "documentation")
	loses := repo.OpenIssue(maintainer, "Move it", "").Label(maintainer, "free").Assign(maintainer, agent)
	repo.RenameLabel("documentation", "docs")
	repo.RenameLabel("free", "gratis")
	stays(t, w, repo.Open(fixing(gains, inScope().Files)), "action_required", "`docs`, which does not count, because GitHub does not say who added it")
	stays(t, w, repo.Open(fixing(loses, outOfScope)), "failure", "the label has been removed or renamed")
	stays(t, w, repo.Open(fixing(loses, inScope().Files)), "success")
}

func TestATaskAfterAnUnreadableIssueIsJudgedAgainOnceItCanBeRead(t *testing.T) {
	w, repo := start(t, "version: 1\n")
	repo.OpenIssue(maintainer, "First", "").Close(maintainer)
	repo.Push("main", push(".github/exitcheck/tasks/A-1.yml", "{version: 1, task: {after: ['#1']}}"))
	w.Installation("acme").Withhold("issues")
	pr := repo.Open(proposal{By: agent, Body: "Task: A-1", Files: inScope().Files})
	stays(t, w, pr, "failure", "comes after `#1`")
	w.Installation("acme").AcceptPermissions()
	pr.WaitCheck("success")
}
