package main

import (
	"path"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/internal/rig/example"
	"exitcheck/internal/rig/servertest"
)

func TestCheckAndTheServerAgree(t *testing.T) {
	t.Parallel()
	iban, err := example.Load()
	if err != nil {
		t.Fatal(err)
	}
	w := servertest.New(t)
	repo := w.Repo("acme/payments", "")
	iban.Begin(repo, servertest.Maintainer)
	baseline := evidenceFlags(t, "--baseline", iban.Start)

	for _, run := range iban.Runs {
		pull := iban.Propose(repo, run)
		run.Report(pull.Run(path.Base(example.Workflow)))
		w.Settle()
		served := w.Run(pull.Check())
		local, _ := runJSON[checks.Verdict](t, slices.Concat(
			[]string{"check", "--repo", repo.Dir(), "--head", run.Name}, baseline, evidenceFlags(t, "--evidence", run.State))...)
		if diff := cmp.Diff(served.Verdict, local); diff != "" || string(local.Outcome) != run.Verdict {
			t.Errorf("%s: want %s from both (-server +check):\n%s", run.Name, run.Verdict, diff)
		}
	}
}
