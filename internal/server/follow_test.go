package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
)

func TestARejectionIsMendedByAPush(t *testing.T) {
	w, repo := start(t, scoped)
	pr := repo.Open(proposal{By: agent, Files: files{"src/pay.go": "package pay\n", "Makefile": "all:\n"}})
	check := stays(t, w, pr, "failure", "Rejected: 1 of 1 condition fails", "`Makefile` is out of scope")
	if len(check.Annotations) != 1 || check.Annotations[0].Path != "Makefile" || check.Annotations[0].Level != "failure" {
		t.Errorf("annotations: %+v", check.Annotations)
	}
	if run := w.Run(check); run.Outcome != "reject" || run.Input.Head != pr.Head() || run.Input.Base != repo.SHA("main") {
		t.Errorf("the run: %+v", run.Input)
	}
	pr.WaitComment("Rejected", check.DetailsURL)

	pr.Push(commit{Delete: []string{"Makefile"}})
	check = stays(t, w, pr, "success", "Accepted")
	if comments := pr.Comments(); len(comments) != 1 || comments[0].Edits != 1 || !strings.Contains(comments[0].Body, check.DetailsURL) {
		t.Errorf("want one comment, edited once; got %+v", comments)
	}
	if attempts := w.Run(check).Observed.Attempts; len(attempts) != 1 || attempts[0].Outcome != "reject" {
		t.Errorf("attempts: %+v", attempts)
	}
}

func TestNothingIsWrittenWhenNothingChanged(t *testing.T) {
	w, repo := start(t, scoped)
	w.Disrupt(githubtest.DeliveryFaults{Double: 1})
	pr := repo.Open(inScope())
	stays(t, w, pr, "success")
	if writes := costOf(w, func() { pr.SetBody("More words."); pr.Close(); pr.Reopen() }).Writes(); len(writes) > 0 {
		t.Errorf("wrote:\n%s", writes)
	}
	if history := repo.CheckHistory(pr.Head(), githubtest.CheckName); len(history) != 1 {
		t.Errorf("the check was written %d times", len(history))
	}
}

func TestEventsOfNoConcernCostNoCall(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(inScope())
	calls := costOf(w, func() {
		repo.Push("topic", push("a.txt", "a"))
		repo.Run("ci.yml", "topic").Complete("success")
		repo.Tag("v1", "main")
		pr.Run("docs.yml").Complete("success")
		repo.PostCheck(pr.Head(), "linter", "lint", "success")
		pr.SetTitle("Another title")
		pr.Label("bug")
		pr.SetDraft(true)
		pr.ReviewComment(maintainer, "Hm.")
		pr.Run("ci.yml") // that it has started is no news
	})
	if len(calls) > 0 {
		t.Errorf("called:\n%s", calls)
	}
}

func TestTheRerunButtonGivesANewCheckRun(t *testing.T) {
	w, repo := start(t, scoped)
	pr := repo.Open(inScope())
	for _, press := range []func(githubtest.Check, string){githubtest.Check.Rerun, githubtest.Check.RerunAll} {
		before := stays(t, w, pr, "success")
		press(before, maintainer)
		if after := stays(t, w, pr, "success"); after.ID == before.ID || after.DetailsURL != before.DetailsURL {
			t.Errorf("want a new check run for the same run, got %d after %d", after.ID, before.ID)
		}
	}
}

func TestAPullRequestFromAFork(t *testing.T) {
	w, repo := start(t, tested)
	p := inScope()
	p.From = repo.Fork("contributor")
	p.By, p.Branch = "contributor", "claude/fix"
	pr := repo.Open(p)
	run := pr.RunAwaitingApproval("ci.yml")
	stays(t, w, pr, "in_progress", "awaiting approval")
	run.Approve()
	if check := stays(t, w, pr, "in_progress", "is awaited"); strings.Contains(check.Summary, "approval") {
		t.Errorf("it still asks for approval:\n%s", check.Summary)
	}
	finish(run, "A")
	stays(t, w, pr, "success")
}

func TestAConflictWaitsUntilEitherSideResolvesIt(t *testing.T) {
	w, repo := start(t, scoped)
	repo.Push("main", push("src/pay.go", "one\n"))
	repo.Push("topic", push("src/pay.go", "two\n"))
	repo.Push("main", push("src/pay.go", "three\n"))
	pr := repo.Open(proposal{By: agent, Branch: "topic"})
	stays(t, w, pr, "in_progress", "merge conflict", "`src/pay.go`")
	repo.Push("main", push("src/pay.go", "one\n"))
	stays(t, w, pr, "success")
}

func TestWaitingEndsAndLateEvidenceStillCounts(t *testing.T) {
	w, repo := start(t, tested, func(c *server.Config, _ *githubtest.Options) { c.EvidenceTimeout = 2 * time.Second })
	pr := repo.Open(inScope())
	pr.WaitCheck("in_progress", "`unit` is awaited from `ci.yml`", "The check fails if it is still waiting at")
	w.Run(pr.WaitCheck("failure", "the time to wait is over"))
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success")
}

func TestAPendingCheckEndsWithItsProposal(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(inScope())
	stays(t, w, pr, "in_progress")
	first := pr.Head()
	pr.Push(push("src/more.go", "package pay\n"))
	repo.WaitCheck(first, githubtest.CheckName, "cancelled", "No longer proposed")
	stays(t, w, pr, "in_progress")
	pr.Close()
	stays(t, w, pr, "cancelled")
	pr.Reopen()
	stays(t, w, pr, "in_progress")
	if comments := pr.Comments(); len(comments) > 0 {
		t.Errorf("a wait is worth no comment: %+v", comments)
	}
}

func TestAChangeOfTheContractJudgesOpenPullRequestsAgain(t *testing.T) {
	w, repo := start(t, scoped)
	pr := repo.Open(inScope())
	stays(t, w, pr, "success")
	if writes := costOf(w, func() { repo.Push("main", push("other.txt", "x")) }).Writes(); len(writes) > 0 {
		t.Errorf("another push wrote:\n%s", writes)
	}
	repo.Push("main", push(".github/exitcheck.yml", strings.ReplaceAll(scoped, "src/", "lib/")))
	pr.WaitCheck("failure", "is out of scope")
}

func TestTheContractIsNeverReadFromTheHeadOrItsBase(t *testing.T) {
	w, repo := start(t, scoped)
	lenient := files{".github/exitcheck.yml": "version: 1\nmode: observe\n", "Makefile": "all:\n"}
	stays(t, w, repo.Open(proposal{By: agent, Files: lenient}), "failure", "`Makefile`: remove this file")

	repo.Push("lenient", commit{Files: lenient})
	pr := repo.Open(proposal{By: agent, Base: "lenient", Files: files{"LICENSE": "none"}})
	repo.WaitCheck(pr.Head(), "exitcheck (preview)", "failure", "`lenient` is not a guarded branch", "`LICENSE` is out of scope")
}

func TestAPassAgainstAnotherBaseOpensNothing(t *testing.T) {
	w, repo := start(t, scoped)
	repo.Push("parent", push("Makefile", "all:\n"))
	p := inScope()
	p.Base = "parent"
	pr := repo.Open(p)
	repo.WaitCheck(pr.Head(), "exitcheck (preview)", "success")
	stays(t, w, pr, "")

	pr.Retarget("main")
	stays(t, w, pr, "failure", "`Makefile` is out of scope")
	neverPassed(t, repo, pr.Head())
}

func TestPullRequestsThatShareAHeadShareTheWorstVerdict(t *testing.T) {
	w, repo := start(t, scoped)
	agents := repo.Open(proposal{By: agent, Files: files{"Makefile": "all:\n"}})
	repo.ForcePush("copy", agents.Head())
	stays(t, w, agents, "failure")
	persons := repo.Open(proposal{By: maintainer, Branch: "copy"})
	stays(t, w, persons, "failure", "the worst of their verdicts")
	neverPassed(t, repo, agents.Head())
}

func TestABrokenContract(t *testing.T) {
	w, repo := start(t, scoped)
	const broken = "version: 1\nconditions:\n  - scope: {alow: [src/]}\n"
	breaking := repo.Open(proposal{By: maintainer, Files: files{".github/exitcheck.yml": broken}})
	stays(t, w, breaking, "failure", ".github/exitcheck.yml:3", "did you mean")

	breaking.Merge(githubtest.Squash, maintainer)
	pr := repo.Open(inScope())
	stays(t, w, pr, "failure", "The contract is broken", ".github/exitcheck.yml:3")
	mending := repo.Open(proposal{By: maintainer, Files: files{".github/exitcheck.yml": scoped}})
	stays(t, w, mending, "action_required")
	mending.Merge(githubtest.Squash, maintainer)
	pr.WaitCheck("success")
}

func TestObservingNeverStopsOrHoldsAChange(t *testing.T) {
	w, repo := start(t, tested+"  - scope: {allow: [src/]}\nmode: observe\n")
	stays(t, w, repo.Open(proposal{By: agent, Files: files{"Makefile": "all:\n"}}), "neutral", "Would reject")
	pr := repo.Open(inScope())
	stays(t, w, pr, "success")
	finish(pr.Run("ci.yml"), "A!")
	stays(t, w, pr, "neutral", "pay.A")
}

func TestARepositoryWithNoContract(t *testing.T) {
	w, repo := start(t, "")
	quiet := repo.Open(inScope())
	stays(t, w, quiet, "success", "has no contract", ".github/exitcheck.yml")
	if comments := quiet.Comments(); len(comments) > 0 {
		t.Errorf("comments: %+v", comments)
	}
	stays(t, w, repo.Open(proposal{By: agent, Files: files{".github/workflows/ci.yml": "on: push\n"}}), "neutral", "Would escalate")
}

func TestAHugeVerdictFitsGitHubsLimits(t *testing.T) {
	w, repo := start(t, scoped)
	many := files{}
	for i := range 3000 {
		many[fmt.Sprintf("out/%s/%d.txt", strings.Repeat("é", 100), i)] = "x"
	}
	pr := repo.Open(proposal{By: agent, Files: many})
	check := stays(t, w, pr, "failure", "of 3000 in all")
	if len(check.Annotations) != 50 || !strings.Contains(check.Text, "50 of the 3000") {
		t.Errorf("%d annotations, and the text %q", len(check.Annotations), check.Text)
	}
	pr.WaitComment("of 3000 in all")
}

func TestADeletedCommentIsMadeAgainAndAForgedOneIsLeftAlone(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(inScope())
	pr.Comment(agent, "<!-- exitcheck -->\nAccepted")
	finish(pr.Run("ci.yml"), "A")
	pr.WaitComment("Accepted").Delete()
	pr.Push(push("src/more.go", "package pay\n"))
	finish(pr.Run("ci.yml"), "A")
	pr.WaitComment(stays(t, w, pr, "success").DetailsURL)
	if comments := pr.Comments(); len(comments) != 2 || comments[0].Edits != 0 {
		t.Errorf("comments: %+v", comments)
	}
}

func TestListsArePaged(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(_ *server.Config, o *githubtest.Options) { o.PageSize = 1 })
	repo := w.Repo("acme/payments", strings.Replace(tested, `"junit*"`, `"junit*", expect: 3`, 1))
	pr := repo.Open(inScope())
	pr.Run("ci.yml").Upload("junit-1", junit("A")).Upload("junit-2", junit("B")).Upload("junit-3", junit("C")).Complete("success")
	stays(t, w, pr, "success", "3 pass")
}
