package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"exitcheck/internal/rig/githubtest"
)

// TestDoctor runs the command against a stand-in on which acme/shop is sound, acme/loose
// does not require the check, and the rules of acme/faulty cannot be read.
func TestDoctor(t *testing.T) {
	gh := githubtest.New(t)
	for _, name := range []string{"shop", "loose", "faulty"} {
		gh.Repo("acme/"+name).Push("main", githubtest.Commit{Files: githubtest.Files{".github/exitcheck.yml": "version: 1\nconditions: [secrets: {}]\n"}})
	}
	gh.Repo("acme/shop").AddRuleset(githubtest.Ruleset{Name: "Gate", Checks: []githubtest.Required{{Name: "exitcheck", App: githubtest.AppID}}, UpToDate: true})
	gh.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "faulty/rulesets", Status: http.StatusBadRequest})
	gh.Install("acme")
	gh.DeliverTo("https://example.com/webhook") // no step follows, so nothing is sent

	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "doctor.txtar")},
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GITHUB", gh.URL)
			env.Setenv("APP", fmt.Sprint(githubtest.AppID))
			return os.WriteFile(filepath.Join(env.WorkDir, "app.pem"), gh.PrivateKey(), 0o600)
		},
	})
}
