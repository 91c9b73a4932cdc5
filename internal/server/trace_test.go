package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/gittest"
)

func traceBy(model string) string {
	return fmt.Sprintf(`{"version": 1, "sessions": [{"agent": "claude", "models": [%q], "prompts": ["Validate the IBAN"],
		"calls": [{"tool": "Write", "paths": ["src/pay.go"]}]}]}`, model)
}

// traced opens a pull request whose head has a trace by the time that the server hears of it.
func traced(t *testing.T, gh *githubtest.Server, repo *githubtest.Repo, proposed proposal, trace string) *githubtest.Pull {
	t.Helper()
	gh.Hold()
	defer gh.Release()
	pr := repo.Open(proposed)
	pushTrace(t, repo, pr.Head(), trace)
	return pr
}

func pushTrace(t *testing.T, repo *githubtest.Repo, head, trace string) {
	t.Helper()
	clone := gittest.New(t)
	clone.Git("remote", "add", "origin", repo.Dir())
	local, err := git.Open(t.Context(), clone.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	if _, err := local.PushTrace(t.Context(), "origin", git.Ref{Commit: head}, []byte(trace)); err != nil {
		t.Fatal(err)
	}
}

func TestATraceIsRecordedAsAClaimAndShown(t *testing.T) {
	w, repo := start(t, "version: 1\nrequire_trace: true\n")
	repo.Push("main", task("A-1", "agent: {model: small}"))
	check := stays(t, w, traced(t, w.Server, repo, under("A-1", inScope().Files), traceBy("small")), "success")
	if trace := w.Run(check).Claimed.Trace; trace == nil || trace.Sessions[0].Calls[0].Tool != "Write" {
		t.Errorf("the run artifact claims %+v", trace)
	}
	if page := string(w.Get(check.DetailsURL)); !strings.Contains(page, "Validate the IBAN") {
		t.Errorf("the run's page lacks the prompt:\n%s", page)
	}
}

func TestATraceCanOnlyMakeAVerdictWorse(t *testing.T) {
	w, repo := start(t, scoped)
	repo.Push("main", task("A-1", "agent: {model: small}"))
	stays(t, w, traced(t, w.Server, repo, under("A-1", inScope().Files), traceBy("large")), "action_required", "`large` did the work")
	stays(t, w, traced(t, w.Server, repo, under("A-1", outOfScope), traceBy("small")), "failure", "is out of scope")
	stays(t, w, traced(t, w.Server, repo, under("A-1", files{"src/b": "b"}), "not JSON"), "success")
}

func TestARequiredTraceMustBeThereAndReadable(t *testing.T) {
	w, repo := start(t, "version: 1\nrequire_trace: true\n")
	stays(t, w, traced(t, w.Server, repo, proposal{By: agent, Files: files{"a": "a"}}, "not JSON"), "action_required", "the trace is malformed")

	pr := repo.Open(inScope())
	stays(t, w, pr, "action_required", "the head has none", "exitcheck trace push")
	pushTrace(t, repo, pr.Head(), traceBy("small"))
	pr.Check().Rerun(maintainer)
	stays(t, w, pr, "success")

	pr.Push(push("src/more.go", "package pay\n"))
	stays(t, w, pr, "action_required", "the head has none")
}
