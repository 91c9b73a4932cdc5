package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/githubtest"
)

// unattended tells the same task as an issue of another repository, in which an accept merges by itself.
func (s *story) unattended() {
	const name, taskFile, layerFile = "acme/billing", ".github/exitcheck/tasks/" + example.Task + ".yml", ".github/exitcheck.yml"
	workflow, task := path.Base(example.Workflow), s.Start.Files[taskFile]
	setUp := func(files map[string]string) githubtest.Files {
		files = maps.Clone(files)
		delete(files, taskFile)
		files[layerFile] += fmt.Sprintf("\nauto_approve: [%q]\n", example.Agent)
		return files
	}
	repo := s.gh.Repo(name).Grant("write", maintainer)
	repo.AddRuleset(githubtest.Ruleset{Name: "Exitcheck", Checks: []githubtest.Required{{Name: report.RequiredCheck, App: githubtest.AppID}}})
	repo.Push("main", githubtest.Commit{By: maintainer, Message: "Add the payment API and its contract", Files: setUp(s.Start.Files)})
	s.Start.Report(repo.Run(workflow, "main"))

	s.heading("In %s, the maintainer writes the task as an issue, assigns it, and leaves", name)
	issue := repo.OpenIssue(maintainer, "Reject an invalid IBAN with status 422", "```exitcheck\n"+task+"```\n").Assign(maintainer, example.Agent)
	fmt.Fprintf(s.out, "Issue #%d holds the task's conditions, and the contract names %s under auto_approve.\n", issue.Number, example.Agent)

	var pull *githubtest.Pull
	for i, patch := range []string{"library", "by-hand"} {
		attempt := must(s.Run(patch))
		s.heading("Attempt %d at issue #%d: %s", i+1, issue.Number, attempt.Story)
		commit := githubtest.Commit{By: example.Agent, Message: attempt.Title, Files: setUp(attempt.Files)}
		if pull == nil {
			repo.Push("iban", commit)
			pull = repo.Open(githubtest.Proposal{By: example.Agent, Branch: "iban", Title: attempt.Title, Body: fmt.Sprintf("Fixes #%d", issue.Number)})
		} else {
			pull.ForcePush("main", commit)
		}
		attempt.Report(pull.Run(workflow))
		s.show(pull, checks.Outcome(attempt.Verdict))
	}

	s.heading("The App approves, and GitHub merges")
	s.gh.Wait("the App's approval", func() bool { return len(pull.AppApprovals()) == 1 })
	pull.EnableAutoMerge(example.Agent)
	s.gh.Wait("the merge, which closes the issue", func() bool { return pull.Merged() && issue.Closed() })
	record := s.awaitCheckpoint(name, pull.Number)
	fmt.Fprintf(s.out, "Pull request #%d is merged by %s, and issue #%d is closed.\n", pull.Number, record.MergedBy, issue.Number)
	fmt.Fprintf(s.out, "Checkpoint %d records task %s as %s, with no person's approval.\n", record.Sequence, record.Task, record.Kind)
}

type checkpoint struct {
	Sequence    int    `json:"sequence"`
	Kind        string `json:"kind"`
	Task        string `json:"task"`
	PullRequest int    `json:"pull_request"`
	MergedBy    string `json:"merged_by"`
}

// awaitCheckpoint asks the server's API until it lists the merge. Nothing on GitHub tells when that is.
func (s *story) awaitCheckpoint(repository string, number int) checkpoint {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var listed struct{ Checkpoints []checkpoint }
		check(json.Unmarshal(s.download(s.server+"/api/v1/checkpoints?repository="+repository), &listed))
		if at := slices.IndexFunc(listed.Checkpoints, func(c checkpoint) bool { return c.PullRequest == number }); at >= 0 {
			return listed.Checkpoints[at]
		}
	}
	panic(abandoned(fmt.Sprintf("the merge of pull request %d has no checkpoint after a minute", number)))
}
