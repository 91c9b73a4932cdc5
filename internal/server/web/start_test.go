package web_test

import (
	"net/http"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

const (
	layerFile = ".github/exitcheck.yml"
	tested    = "version: 1\nevidence: {unit: {workflow: ci.yml}}\nconditions: [regression: {evidence: unit}]\n"
)

func TestTheChecklistTicksItself(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", "")
	w.Repo("acme/secret", scoped)
	repo.Grant("read", "reader")
	r := replicaOf(t, w)
	stranger, v := visit(t, r.URL), signIn(t, w, r.URL, "reader")
	stranger.get("/start").is(http.StatusOK).has("Install the App Done", "Sign in to see the checklists").lacks("payments", "acme")
	stranger.get("/repos/acme/payments/start").is(http.StatusUnauthorized).has("only members of its organisation")
	v.get("/repos/acme/secret/start").is(http.StatusNotFound)
	checklist := v.get(v.get("/").links("/start")[0]).lacks("secret").links("payments/start")[0]
	look := func() page {
		w.Settle()
		r.advance(time.Minute)
		return v.get(checklist).is(http.StatusOK)
	}

	look().has("1 of 5", "Write a contract To do", "there is no contract", "Have CI upload the evidence To do", "exitcheck init --write")
	repo.Push("main", githubtest.Commit{Files: files{layerFile: tested + "mode: observe"}})
	look().has("2 of 5", "Write a contract Done", "evidence Needs a fix", "ci.yml is not in .github/workflows")
	repo.Push("main", githubtest.Commit{Files: files{layerFile: tested, ".github/workflows/ci.yml": "on: [push, pull_request]"}})
	repo.Run("ci.yml", "main").Upload("unit", files{"unit.xml": `<testsuite><testcase name="adds"/></testsuite>`}).Complete("success")
	look().has("4 of 5", "Enforce the contract Done", "Require the check Needs a fix", "Download the ruleset")
	repo.AddRuleset(githubtest.Ruleset{Checks: []githubtest.Required{{Name: "exitcheck", App: githubtest.AppID}}, UpToDate: true})
	look().has("5 of 5").lacks("Download the ruleset")

	// Reloading spends none of the rate limit.
	before := len(w.Calls().Matching("/rulesets"))
	v.get(checklist).has("5 of 5")
	if after := len(w.Calls().Matching("/rulesets")); after != before {
		t.Errorf("a reload made %d calls", after-before)
	}
}

func TestTheChecklistKeepsTheOrganisationsLayerToItsReaders(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Repo("acme/.github", "", files{"exitcheck.yml": "version: 1\nconditions: [protected: {paths: [takeover/]}]"})
	w.Repo("acme/payments", scoped).Grant("read", "reader")
	signIn(t, w, w.Config.PublicURL, maintainer).get("/repos/acme/payments/start").has("takeover")
	signIn(t, w, w.Config.PublicURL, "reader").get("/repos/acme/payments/start").has("Write a contract Done", "only those who can read").lacks("takeover")
}

func TestTheStepsAreShownWhileGitHubIsDown(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Repo("acme/payments", scoped)
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	w.Inject(githubtest.Fault{Kind: githubtest.Fail})
	for _, path := range []string{"/start", "/repos/acme/payments/start"} {
		v.get(path).is(http.StatusOK).has("GitHub does not answer", "exitcheck init", "Download the ruleset").lacks("Done", "To do")
	}
}
