package example

import (
	"maps"
	"path"
	"slices"

	"exitcheck/internal/rig/githubtest"
)

// Agent is the account that opens the runs' pull requests.
const Agent = "coding-agent[bot]"

// Begin puts the starting commit on a stand-in repository's default branch, and has CI report on it.
func (e *Example) Begin(repo *githubtest.Repo, by string) {
	repo.Push("main", githubtest.Commit{By: by, Message: "Add the payment API, its contract and " + Task, Files: e.Start.Files})
	e.Start.Report(repo.Run(path.Base(Workflow), "main"))
}

// Tighten puts the stricter commit on the default branch, and has CI report on it.
func (e *Example) Tighten(repo *githubtest.Repo, by string) {
	repo.Push("main", githubtest.Commit{By: by, Message: "Require proof, and look for shortcuts", Files: e.Stricter.Files})
	e.Stricter.Report(repo.Run(path.Base(Workflow), "main"))
}

// Propose opens a run's pull request. CI has yet to report on it.
func (e *Example) Propose(repo *githubtest.Repo, run Run) *githubtest.Pull {
	commit := githubtest.Commit{By: Agent, Message: run.Title + "\n\nTask: " + run.Task, Files: run.Files}
	for file := range e.Start.Files {
		if _, kept := run.Files[file]; !kept {
			commit.Delete = append(commit.Delete, file)
		}
	}
	repo.Push(run.Name, commit)
	return repo.Open(githubtest.Proposal{By: Agent, Branch: run.Name, Title: run.Title, Body: run.Story})
}

// Report uploads a state's recorded evidence, and ends the workflow run.
func (s State) Report(run *githubtest.Run) {
	for _, name := range slices.Sorted(maps.Keys(s.Artifacts)) {
		run.Upload(name, s.Artifacts[name])
	}
	run.Complete("success")
}
