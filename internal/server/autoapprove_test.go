package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

const trusting = "auto_approve: [\"agent[bot]\"]\n"

func approvals(t *testing.T, w *servertest.World, pr *githubtest.Pull, want int) {
	t.Helper()
	if w.Settle(); len(pr.AppApprovals()) != want {
		t.Fatalf("the App has %d approvals, want %d: %v", len(pr.AppApprovals()), want, pr.Comments())
	}
}

func TestTheAppsApprovalFollowsTheHeadAndTheVerdict(t *testing.T) {
	w, repo := start(t, tested+trusting)
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	approvals(t, w, pr, 0)
	run := finish(pr.Run("ci.yml"), "A")
	approvals(t, w, pr, 1)

	finish(run.RerunAll(), "A!")
	approvals(t, w, pr, 0)
	if check := stays(t, w, pr, "failure"); strings.Contains(check.Summary, "does not count") {
		t.Errorf("the App's own review is taken for a person's: %s", check.Summary)
	}
	finish(run.RerunAll(), "A")
	approvals(t, w, pr, 1)

	pr.Push(push("src/more.go", "package pay\n"))
	approvals(t, w, pr, 0)
	finish(pr.Run("ci.yml"), "A")
	approvals(t, w, pr, 1)

	pr.AppApprovals()[0].Dismiss(maintainer)
	pr.WaitComment("its approval of this commit was dismissed")
	finish(pr.Run("ci.yml"), "A", "B") // which makes another run of the same head
	approvals(t, w, pr, 0)
}

func TestADraftIsApprovedOnceItIsReady(t *testing.T) {
	w, repo := start(t, scoped+trusting)
	pr := repo.Open(proposal{By: agent, Draft: true, Files: inScope().Files})
	pr.WaitComment("because it is a draft")
	approvals(t, w, pr, 0)
	pr.SetDraft(false)
	approvals(t, w, pr, 1)
	pr.SetDraft(true)
	approvals(t, w, pr, 0)
	pr.SetDraft(false) // the App withdrew the approval itself, so it may give it again
	approvals(t, w, pr, 1)
}

func TestTheAppDoesNotApproveOverARequestForChanges(t *testing.T) {
	w, repo := start(t, scoped+trusting)
	pr := repo.Open(inScope())
	pr.RequestChanges("stranger", "No.")
	approvals(t, w, pr, 1)
	pr.RequestChanges(maintainer, "No.")
	approvals(t, w, pr, 0)
	pr.Push(push("src/more.go", "package pay\n"))
	approvals(t, w, pr, 0)
	pr.WaitComment("Accepted", "`maintainer` has requested changes")
	pr.Approve(maintainer, "")
	approvals(t, w, pr, 1)
}

func TestWhatEarnsNoApproval(t *testing.T) {
	for name, c := range map[string]struct {
		contract, says string
		open           func(*servertest.World, *githubtest.Repo) *githubtest.Pull
	}{
		"nobody is listed": {contract: scoped},
		"a warning":        {contract: "version: 1\nconditions: [{scope: {allow: [docs/]}, on_fail: warn}]\n" + trusting, says: "`Scope` has a warning"},
		"observing":        {contract: scoped + trusting + "mode: observe\n", says: "only observes"},
		"a mark alone": {contract: scoped + trusting, open: func(_ *servertest.World, repo *githubtest.Repo) *githubtest.Pull {
			return repo.Open(proposal{By: maintainer, Branch: "copilot/fix", Files: inScope().Files})
		}},
		"a fork": {scoped + trusting, "in a fork", func(_ *servertest.World, repo *githubtest.Repo) *githubtest.Pull {
			return repo.Open(proposal{By: agent, From: repo.Fork("stranger"), Files: inScope().Files})
		}},
		"another's push before it was opened": {scoped + trusting, "`stranger` has pushed", func(_ *servertest.World, repo *githubtest.Repo) *githubtest.Pull {
			repo.Push("work", commit{By: "stranger", Files: files{"src/first.go": ""}})
			return repo.Open(proposal{By: agent, Branch: "work", Files: inScope().Files})
		}},
		"the organisation's layer lists nobody": {contract: scoped + trusting, open: func(w *servertest.World, repo *githubtest.Repo) *githubtest.Pull {
			organisation(w, scoped)
			return repo.Open(inScope())
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, c.contract)
			if c.open == nil {
				c.open = func(*servertest.World, *githubtest.Repo) *githubtest.Pull { return repo.Open(inScope()) }
			}
			pr := c.open(w, repo)
			pr.WaitComment("Accepted", c.says)
			approvals(t, w, pr, 0)
		})
	}
}

func TestGitHubCountsTheApprovalOnlyOfAnAppThatCanWriteCode(t *testing.T) {
	w, repo := start(t, scoped+trusting)
	organisation(w, "version: 1\n"+trusting)
	repo.AddRuleset(githubtest.Ruleset{Checks: []githubtest.Required{{Name: githubtest.CheckName}}, Approvals: 1})
	pr := repo.Open(inScope())
	pr.EnableAutoMerge(agent)
	if approvals(t, w, pr, 1); pr.Merged() {
		t.Fatal("it was merged on the App's review")
	}
	w.Installation("acme").Grant("contents", "write")
	pr.Push(push("src/more.go", ""))
	w.Wait("the merge", pr.Merged)
}

func TestOnlyWholeProofEarnsAnApproval(t *testing.T) {
	w, repo := start(t, `version: 1
evidence:
  unit: {workflow: ci.yml, artifact: unit}
  old-tests: {workflow: ci.yml, artifact: old-tests}
  old-code: {workflow: ci.yml, artifact: old-code}
conditions:
  - proof: {evidence: [unit], old_tests: [old-tests], old_code: [old-code]}
`+trusting)
	report := func(a, b string) files {
		var events string
		for test, action := range map[string]string{"TestA": a, "TestB": b} {
			if action != "" {
				events += fmt.Sprintf(`{"Action":%q,"Package":"pay","Test":%q}`+"\n", action, test)
			}
		}
		return files{"tests.json": events + fmt.Sprintf(`{"Action":%q,"Package":"pay"}`, map[bool]string{true: "fail", false: "pass"}[a == "fail" || b == "fail"])}
	}
	unbuilt := files{"tests.json": `{"Action":"output","Package":"pay","Output":"FAIL\tpay [build failed]\n"}` + "\n" + `{"Action":"fail","Package":"pay"}`}
	const source = "package pay\n\nfunc %s(t *testing.T) {\n\tif Fee() != %d {\n\t\tt.Fatal()\n\t}\n}\n"
	repo.Push("main", push("a_test.go", fmt.Sprintf(source, "TestA", 1)))
	repo.Run("ci.yml", "main").Upload("unit", report("pass", "")).Complete("success")
	for _, c := range []struct {
		oldTests, oldCode files
		says              string
		want              int
	}{
		{report("pass", ""), report("pass", "fail"), "Accepted", 1},
		{report("fail", ""), report("fail", "fail"), "has a warning", 0},
		{unbuilt, report("pass", "fail"), "could not see everything", 0},
	} {
		pr := repo.Open(proposal{By: agent, Files: files{
			"fee.go": "package pay\n\nfunc Fee() int { return base * 2 }\n", "a_test.go": fmt.Sprintf(source, "TestA", 2), "b_test.go": fmt.Sprintf(source, "TestB", 2),
		}})
		pr.Run("ci.yml").Upload("unit", report("pass", "pass")).Upload("old-tests", c.oldTests).Upload("old-code", c.oldCode).Complete("success")
		stays(t, w, pr, "success")
		pr.WaitComment(c.says)
		approvals(t, w, pr, c.want)
	}
}
