package web_test

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server/store"
)

// iban puts runs of the example through the server, and returns the check run of each.
func iban(t *testing.T, w *servertest.World, names ...string) map[string]githubtest.Check {
	t.Helper()
	story, err := example.Load()
	if err != nil {
		t.Fatal(err)
	}
	finish := func(run *githubtest.Run, state example.State) {
		for name, files := range state.Artifacts {
			run.Upload(name, files)
		}
		run.Complete("success")
		w.Settle()
	}
	repo := w.Repo("acme/payments", "", story.Start.Files)
	finish(repo.Run("ci.yml", "main"), story.Start)
	made := map[string]githubtest.Check{}
	for _, name := range names {
		run, err := story.Run(name)
		if err != nil {
			t.Fatal(err)
		}
		pr := repo.Open(githubtest.Proposal{By: "Copilot", Title: run.Title, Body: "Task: " + example.Task, Files: run.Files})
		w.Settle()
		finish(pr.Run("ci.yml"), run.State)
		made[name] = pr.Check()
	}
	return made
}

// plant stores a run that no story could cheaply make, and returns its page's path.
func plant(t *testing.T, w *servertest.World, repo *githubtest.Repo, id string, run artifacts.Run, at time.Time, overview store.Overview) string {
	t.Helper()
	run.Input.Head = fmt.Sprintf("%.20x", sha256.Sum256([]byte(run.Input.Head)))
	signed, err := run.Sign(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	must(t, err)
	must(t, w.Store.SaveRun(t.Context(), store.Run{
		ID: id, Repository: repo.ID, Number: run.Input.PullRequest, Head: run.Input.Head, Base: repo.SHA("main"), Branch: cmp.Or(run.Input.Branch, "main"), Task: run.Input.Task,
		Verdict: run.Outcome, ProjectionDigest: artifacts.Digest([]byte(run.ProjectionDigest)), Digest: artifacts.Digest(signed), Overview: overview, CreatedAt: at,
	}, signed, nil))
	return "/runs/" + id
}

// hostile is outside text that tries to be markup, to turn the line around, and to stretch the page.
var hostile = `"><img src=x onerror=alert(1)><script>alert(1)</script><b id=injected>` + "\u202e" + strings.Repeat("W", 150) + " https://user:hunter2@example.com/"

// plantHostile puts that text in every place that a pull request, its CI or its contract can fill.
func plantHostile(t *testing.T, w *servertest.World, repo *githubtest.Repo) string {
	t.Helper()
	list := []string{hostile}
	origin := checks.Origin{Commit: hostile, URL: "javascript:alert(1)", Files: map[string]string{hostile: hostile}}
	finding := checks.Finding{Subject: hostile, Message: hostile, Path: hostile, Line: 1, Fix: hostile, Status: checks.Failed}
	issue := checks.Issue{Title: hostile, Text: hostile, Writers: list, BlockBy: hostile, AssignedBy: hostile, Labels: []checks.Label{{Name: hostile, By: hostile}}}
	call := artifacts.Call{Tool: hostile, Paths: list, Programs: list, Decision: hostile, Reason: hostile}
	return plant(t, w, repo, "hostile", artifacts.Run{
		Verdict: checks.Verdict{Outcome: checks.Reject, Conditions: []checks.Result{
			{Name: hostile, Layer: contract.Repository, Status: checks.Failed, Findings: []checks.Finding{finding}, Hint: hostile, Notes: list},
		}},
		Input:    artifacts.Input{Repository: hostile, PullRequest: 99, URL: "javascript:alert(1)", Branch: hostile, Task: hostile},
		Contract: []artifacts.Layer{{Level: contract.Repository, Path: hostile, Text: "version: 1\r\n# " + hostile}},
		Claimed: artifacts.Claimed{Title: hostile, Marks: list, Log: "javascript:alert(1)", Trace: &artifacts.Trace{Sessions: []artifacts.Session{
			{Agent: hostile, Task: hostile, Models: list, Prompts: list, Permissions: list, Calls: []artifacts.Call{call}},
		}}},
		Projection: checks.Projection{Target: checks.Target{Issues: []checks.Issue{issue}}, Changes: []change.File{{Path: hostile}}, Evidence: []checks.Receipt{{Name: hostile, Head: origin, Baseline: origin}}},
		Situation: checks.Situation{
			Asked: hostile, Author: checks.Account{Login: hostile}, Reviews: []checks.Review{{By: checks.Account{Login: hostile}, Waiver: hostile, Void: hostile}},
		},
	}, time.Now(), store.Overview{Title: hostile, Headline: "Rejected", Measures: store.Measures{Agent: hostile, Stopped: list, Observed: list}})
}
