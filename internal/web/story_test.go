package web_test

import (
	"testing"

	"exitcheck/internal/example"
	"exitcheck/internal/githubtest"
	"exitcheck/internal/server/servertest"
)

// iban puts runs of the example through the server, and returns the check run of each.
func iban(t *testing.T, w *servertest.World, names ...string) (*githubtest.Repo, map[string]githubtest.Check) {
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
	checks := map[string]githubtest.Check{}
	for _, name := range names {
		run, err := story.Run(name)
		if err != nil {
			t.Fatal(err)
		}
		pr := repo.Open(githubtest.Proposal{By: "Copilot", Title: run.Title, Body: "Task: " + example.Task, Files: run.Files})
		w.Settle()
		finish(pr.Run("ci.yml"), run.State)
		checks[name] = pr.Check()
	}
	return repo, checks
}
