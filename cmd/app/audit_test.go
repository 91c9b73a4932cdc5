package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

// TestAudit runs the commands beside a live server. In acme/clean one change was accepted;
// in acme/payments one was waived, and then a commit was pushed directly.
func TestAudit(t *testing.T) {
	t.Parallel()
	const contract = "version: 1\nwaivers: [maintainer]\nconditions: [scope: {allow: [src/]}]"
	w := servertest.New(t)
	clean, payments := w.Repo("acme/clean", contract), w.Repo("acme/payments", contract)
	pr := clean.Open(githubtest.Proposal{By: "agent[bot]", Files: githubtest.Files{"src/a.txt": "a\n"}})
	pr.WaitCheck("success")
	pr.Merge(githubtest.Squash, servertest.Maintainer)

	pr = payments.Open(githubtest.Proposal{By: "agent[bot]", Files: githubtest.Files{"a.txt": "a\n"}})
	pr.WaitCheck("failure")
	pr.Approve(servertest.Maintainer, "Waive: =1+1, in the café")
	pr.WaitCheck("success")
	pr.Merge(githubtest.MergeCommit, servertest.Maintainer)
	payments.Push("main", githubtest.Commit{Files: githubtest.Files{"b.txt": "b\n"}})
	w.Settle()
	record, err := w.Store.Checkpoint(t.Context(), payments.ID, "main", 2)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{"keys.pem": w.Get("/keys"), "record.json": record.Record}

	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "audit.txtar")},
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, gitEnvironment...)
			env.Vars = append(env.Vars, "EXITCHECK_DATA_DIR="+w.Config.DataDir, "DATA="+w.Config.DataDir, "CLEAN="+clean.Dir(), "PAYMENTS="+payments.Dir())
			for name, content := range files {
				if err := os.WriteFile(filepath.Join(env.WorkDir, name), content, 0o600); err != nil {
					return err
				}
			}
			return nil
		},
	})
}
