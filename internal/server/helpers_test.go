package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

type (
	files    = githubtest.Files
	commit   = githubtest.Commit
	proposal = githubtest.Proposal
)

const (
	agent      = "agent[bot]"
	maintainer = servertest.Maintainer

	scoped = "version: 1\nconditions:\n  - scope: {allow: [src/]}\n"
	tested = `version: 1
evidence:
  unit: {workflow: ci.yml, artifact: "junit*"}
conditions:
  - regression: {evidence: [unit]}
`
)

// start gives a test its own world, with one repository.
func start(t *testing.T, contract string, options ...servertest.Option) (*servertest.World, *githubtest.Repo) {
	t.Helper()
	t.Parallel()
	w := servertest.New(t, options...)
	return w, w.Repo("acme/payments", contract)
}

// inScope is an agent's pull request that the contract called scoped accepts.
func inScope() proposal { return proposal{By: agent, Files: files{"src/pay.go": "package pay\n"}} }

func push(path, content string) commit { return commit{Files: files{path: content}} }

// junit writes a report. A name that ends in "!" fails.
func junit(names ...string) files {
	var cases strings.Builder
	for _, name := range names {
		name, failed := strings.CutSuffix(name, "!")
		fmt.Fprintf(&cases, `<testcase classname="pay" name=%q>%s</testcase>`, name, map[bool]string{true: `<failure message="wrong"/>`}[failed])
	}
	return files{"report.xml": "<testsuite>" + cases.String() + "</testsuite>"}
}

func finish(run *githubtest.Run, names ...string) *githubtest.Run {
	return run.Upload("junit", junit(names...)).Complete("success")
}

// stays requires that, once the server is idle, the pull request's check is in a state and holds the texts.
func stays(t *testing.T, w *servertest.World, pr *githubtest.Pull, state string, texts ...string) githubtest.Check {
	t.Helper()
	w.Settle()
	check := pr.Check()
	for _, text := range append(texts, "") {
		if check.State() != state || !strings.Contains(check.Title+check.Summary, text) {
			t.Fatalf("want %s with %q, got %s", state, text, check)
		}
	}
	return check
}

func neverPassed(t *testing.T, repo *githubtest.Repo, sha string) {
	t.Helper()
	for _, check := range repo.CheckHistory(sha, githubtest.CheckName) {
		if check.State() == "success" || check.State() == "neutral" {
			t.Errorf("the check once passed: %s", check)
		}
	}
}

// costOf returns the calls that a step causes.
func costOf(w *servertest.World, step func()) githubtest.Calls {
	w.Settle()
	before := len(w.Calls())
	step()
	w.Settle()
	return w.Calls()[before:]
}
