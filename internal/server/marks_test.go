package server_test

import (
	"testing"

	"exitcheck/internal/rig/githubtest"
)

// outOfScope is rejected by the contract called scoped, if that applies.
var outOfScope = files{"Makefile": "all:\n"}

func TestTellingAgentsFromPeople(t *testing.T) {
	w, repo := start(t, scoped+`agents:
  include: {logins: [Build-User], branches: ["auto/**"], labels: [AI]}
  exempt: ["release[bot]", exempt-person]
`)
	for name, c := range map[string]struct {
		proposal
		commit
		applies bool
	}{
		"a person":                   {},
		"a person who is called so":  {proposal: proposal{By: "devin", Branch: "devin/fix"}},
		"a person who writes of one": {proposal: proposal{Body: "I asked Claude and Copilot.\nTask: tidy the Makefile"}},
		"Dependabot, quoting one":    {proposal: proposal{By: "dependabot[bot]", Body: "Generated with [Claude Code]\nTask: REQ-1"}, commit: commit{By: "dependabot[bot]"}},
		"an exempt bot":              {proposal: proposal{By: "release[bot]"}, commit: commit{By: "release[bot]"}},

		"any other bot":                     {proposal: proposal{By: "new-agent[bot]"}, applies: true},
		"a branch's prefix":                 {proposal: proposal{Branch: "codex/fix"}, applies: true},
		"the description":                   {proposal: proposal{Body: "🤖 Generated with [Claude Code](https://example.com)"}, applies: true},
		"a trailer":                         {commit: commit{Message: "Fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>"}, applies: true},
		"a commit's author":                 {commit: commit{Author: "Cursor Agent <cursoragent@cursor.com>"}, applies: true},
		"a named task":                      {proposal: proposal{Body: "Task: REQ-1"}, applies: true},
		"an included login":                 {proposal: proposal{By: "build-user"}, applies: true},
		"an included branch":                {proposal: proposal{Branch: "auto/a/b"}, applies: true},
		"an included label":                 {proposal: proposal{Labels: []string{"ai"}}, applies: true},
		"an agent's commit under an exempt": {proposal: proposal{By: "release[bot]"}, commit: commit{Author: "Claude <noreply@anthropic.com>"}, applies: true},
	} {
		if c.Branch == "" {
			c.Branch = "topic-" + w.Now().Format("150405")
		}
		c.commit.Files = files{"Makefile": name}
		repo.Push(c.Branch, c.commit)
		pr := repo.Open(c.proposal)
		w.Settle()
		if got := pr.Check(); (got.State() == "failure") != c.applies || !c.applies && (got.State() != "success" || len(pr.Comments()) > 0) {
			t.Errorf("%s: want the contract to apply: %t; got %s", name, c.applies, got)
		}
	}
}

func TestAMarkCannotBeTakenBack(t *testing.T) {
	w, repo := start(t, scoped+"agents: {include: {labels: [ai]}}\n")
	for name, c := range map[string]struct{ mark, unmark func(*githubtest.Pull) }{
		"description": {
			func(pr *githubtest.Pull) { pr.SetBody("Generated with Claude Code") },
			func(pr *githubtest.Pull) { pr.SetBody("By hand.") },
		},
		"label": {func(pr *githubtest.Pull) { pr.Label("ai") }, func(pr *githubtest.Pull) { pr.Unlabel("ai") }},
		"trailer": {
			func(pr *githubtest.Pull) {
				pr.Push(commit{Message: "More\n\nCo-authored-by: aider <aider@aider.chat>", Files: files{"b": "b"}})
				w.Settle()
			},
			func(pr *githubtest.Pull) { pr.ForcePush("main", commit{Files: files{"Makefile": "rewritten"}}) },
		},
		"push": {
			func(pr *githubtest.Pull) {
				pr.Push(commit{By: agent, Author: maintainer, Committer: maintainer, Files: files{"b": "b"}})
			},
			func(pr *githubtest.Pull) { pr.Push(push("c", "c")) },
		},
	} {
		pr := repo.Open(proposal{Files: files{"Makefile": name}})
		stays(t, w, pr, "success", "no mark of an agent")
		w.Hold() // the server looks only once the mark is gone again
		if name == "trailer" {
			w.Release() // a commit's marks are not in a delivery
		}
		c.mark(pr)
		c.unmark(pr)
		w.Release()
		stays(t, w, pr, "failure")
	}
}

func TestExemptExcusesOnlyThatAccountsOwnWork(t *testing.T) {
	w, repo := start(t, scoped+"applies_to: everyone\nagents: {exempt: [\"release[bot]\"]}\n")
	stays(t, w, repo.Open(proposal{By: maintainer, Files: outOfScope}), "failure")
	pr := repo.Open(proposal{By: "release[bot]", Files: files{"CHANGES": "1.0"}})
	stays(t, w, pr, "success", "`release[bot]` is exempt")
	pr.Push(commit{By: maintainer, Author: "release[bot]", Committer: "release[bot]", Files: outOfScope})
	stays(t, w, pr, "failure")
}
