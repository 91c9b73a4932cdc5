package doctor_test

import (
	"fmt"
	"net/http"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/doctor"
)

func TestTheChecklistTicksOnlyWhatIsDone(t *testing.T) {
	w := newWorld(t, githubtest.Options{})
	w.request.Target = "acme/shop"
	w.installation.Drop(w.gh.Repo("acme/other")) // so that the organisation's layer is unknown
	after := func(what, want string) {
		t.Helper()
		report := w.examine()
		steps := report.Checklist()
		got := fmt.Sprint([]doctor.State{steps[doctor.Install].State, steps[doctor.Contract].State, steps[doctor.Workflow].State, steps[doctor.Enforce].State, steps[doctor.Require].State})
		if got != "["+want+"]" {
			t.Errorf("after %s the steps are %s, want %s:\n%s", what, got, want, report.Text())
		}
	}
	w.repo.Push("main", githubtest.Commit{Delete: []string{layerFile, ciFile}})
	after("installing", "ok warning warning warning warning")
	w.contract("mood: observe\n")
	after("a broken contract", "ok problem warning warning problem")
	w.contract("mode: observe\n" + regression)
	after("the contract alone", "ok ok problem warning warning")
	w.push(files{ciFile: "on: [pull_request, push]\n"})
	w.ci()
	after("a run of the workflow", "ok ok ok warning warning")
	w.contract(regression)
	after("enforcing", "ok ok ok ok problem")
	w.repo.AddRuleset(ruleset{Checks: pinned, UpToDate: true}) // whose bypass list is hidden, as it always is
	after("the ruleset", "ok ok ok ok ok")
	w.contract("")
	after("emptying the contract", "ok ok ok warning ok")
	w.fail("/rulesets", http.StatusBadRequest)
	after("a failed call", "ok ok ok warning unknown")
	w.installation.Suspend()
	after("a suspension", "problem warning warning warning warning")
}
