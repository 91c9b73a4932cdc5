package doctor_test

import (
	"net/http"
	"strings"
	"testing"

	"exitcheck"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/doctor"
)

func manifest(replacements ...string) githubtest.Options {
	return githubtest.Options{Manifest: strings.NewReplacer(replacements...).Replace(exitcheck.Manifest())}
}

func TestPermissions(t *testing.T) {
	tell(t, "permissions", []story{
		{"as asked", nothing, want("ok|app", "ok|acme")},
		{"not accepted", func(w *world) { w.installation.Withhold("statuses") }, want("ok", "problem|acme|statuses: write|/settings/installations/")},
		{"an organisation withholds members", func(w *world) { w.installation.Withhold("members") }, want("ok", "problem|members: read")},
		{"a person has no members", func(w *world) {
			w.gh.User("solo")
			w.gh.Install("solo").Withhold("members")
			w.request.Target = "solo"
		}, want("ok", "ok|solo")},
	})
	tellWith(t, manifest("statuses: write", "statuses: read", "contents: read", "contents: write"), "permissions", []story{
		{"too little and too much", nothing, want("problem|app|statuses: write", "warning|app|contents: write", "problem|acme", "warning|acme")},
	})
}

func TestEvents(t *testing.T) {
	tell(t, "events", []story{{"as asked", nothing, want("ok|app", "ok|acme")}})
	tellWith(t, manifest("  - check_suite\n", ""), "events", []story{{"implied by a permission", nothing, want("ok", "ok")}})
	tellWith(t, manifest("  - workflow_run\n", ""), "events", []story{{"one short", nothing, want("problem|app|workflow_run", "problem|acme|workflow_run")}})
}

func TestWebhook(t *testing.T) {
	// No step follows these, so nothing is sent to them.
	at := func(url string) func(*world) { return func(w *world) { w.gh.DeliverTo(url) } }
	tell(t, "webhook", []story{
		{"sound", at("https://example.com/webhook"), want("ok|https://example.com/webhook")},
		{"none", nothing, want("problem|no active webhook")},
		{"another path", at("https://example.com/"), want("warning|/webhook")},
		{"unencrypted", at("http://example.com/webhook"), want("warning|unencrypted")},
		{"credentials are left out", at("https://me:secret@example.com/webhook?key=secret"), want("ok|go to https://example.com/webhook, signed")},
		{"the public URL", func(w *world) {
			w.gh.DeliverTo("https://example.com/gate/webhook")
			w.request.PublicURL = "https://example.com/gate/"
		}, want("ok")},
		{"another server's", func(w *world) {
			w.gh.DeliverTo("https://old.example.com/webhook")
			w.request.PublicURL = "https://example.com"
		}, want("warning|not to https://example.com/webhook")},
		{"an address that was registered with a mistake", func(w *world) {
			w.gh.DeliverTo("https://example.com/webhook/webhook")
			w.request.PublicURL = "https://example.com/webhook"
		}, want("problem|ends in /webhook|--public-url", "ok")},
		{"unsigned and unverified", func(w *world) {
			w.gh.DeliverTo(w.hookURL)
			w.gh.SetWebhookSecret("")
			w.gh.SkipCertificateCheck()
		}, want("warning|certificate", "problem|no secret")},
		{"unreadable", func(w *world) { w.fail("/hook/config", http.StatusBadRequest) }, want("failed")},
	})
}

func (w *world) deliver(statuses ...int32) {
	w.gh.DeliverTo(w.hookURL)
	for _, status := range statuses {
		w.answer.Store(status)
		w.repo.Push("main", githubtest.Commit{})
	}
}

func TestDeliveries(t *testing.T) {
	tellWith(t, githubtest.Options{PageSize: 2}, "deliveries", []story{
		{"none", nothing, want("unknown|no delivery")},
		{"arriving", func(w *world) { w.deliver(202, 200) }, want("ok|arrived")},
		{"failing", func(w *world) { w.deliver(202, 401, 404, 413, 403, 502) }, want(
			"warning|401|in another way|secret", "warning|403|proxy", "warning|404|URL", "warning|413|25 MB", "problem|502|log")},
		{"recovered", func(w *world) { w.deliver(500, 202) }, want("warning|500|the newest arrived")},
		{"not reached", func(w *world) {
			w.gh.Disrupt(githubtest.DeliveryFaults{Drop: 1})
			w.deliver(202)
		}, want("problem|no answer (failed to connect to host)|its log shows nothing")},
		{"sent again", func(w *world) {
			w.deliver(500)
			w.answer.Store(http.StatusAccepted)
			failed := w.gh.Deliveries()
			for _, delivery := range failed {
				if err := w.request.App.Redeliver(w.Context(), delivery.ID); err != nil {
					w.Fatal(err)
				}
			}
			w.gh.Wait("the redeliveries", func() bool { return len(w.gh.Deliveries()) == 2*len(failed) })
		}, want("ok")},
		{"arrived, and failed when sent again", func(w *world) {
			w.deliver(202)
			w.answer.Store(http.StatusUnauthorized)
			sent := w.gh.Deliveries()
			if err := w.request.App.Redeliver(w.Context(), sent[len(sent)-1].ID); err != nil {
				w.Fatal(err)
			}
			w.gh.Wait("the redelivery", func() bool { return len(w.gh.Deliveries()) > len(sent) })
		}, want("problem|401|secret")},
		{"unreadable", func(w *world) { w.fail("/hook/deliveries", http.StatusBadRequest) }, want("failed")},
	})
}

func TestInstallation(t *testing.T) {
	target := func(name string) func(*world) { return func(w *world) { w.request.Target = name } }
	tell(t, "installation", []story{
		{"all of them", func(w *world) {
			w.gh.Repo("Beta/site")
			w.gh.Install("Beta")
		}, want("ok|acme", "ok|Beta")},
		{"in any letter case", target("ACME/Shop"), want("ok|acme")},
		{"none", func(w *world) { w.installation.Remove() }, want("problem|any account")},
		{"another owner", target("other"), want("problem|not installed on other")},
		{"another repository", target("acme/shoop"), want("problem|does not cover shoop")},
		{"suspended", func(w *world) { w.installation.Suspend() }, want("problem|suspended")},
		{"unreadable", func(w *world) { w.fail("/installation/repositories", http.StatusBadRequest) }, want("failed")},
	})
	tell(t, "repository", []story{
		{"empty", func(w *world) { w.gh.Repo("acme/new") }, want("warning|acme/new|empty")},
		{"one of several", func(w *world) {
			w.gh.Repo("acme/new")
			w.request.Target = "acme/shop"
		}, nil},
		{"no access to code", func(w *world) { w.installation.Withhold("contents") }, want("failed|app.yml")},
		{"rate limited", func(w *world) {
			w.gh.Inject(githubtest.Fault{Kind: githubtest.PrimaryLimit, Calls: "/matching-refs", For: 1 << 40})
		}, want("failed|once the rate limit has ended")},
	})
}

func TestItCannotBegin(t *testing.T) {
	w := newWorld(t, githubtest.Options{})
	for _, target := range []string{"a/b/c", "/shop", "acme/", "https://me:secret@example.com/acme/shop"} {
		w.request.Target = target
		if _, err := doctor.Examine(w.Context(), w.request); err == nil || !strings.Contains(err.Error(), "OWNER/NAME") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", target, err)
		}
	}
	w.request.Target = ""
	w.fail("/app", http.StatusUnauthorized)
	if _, err := doctor.Examine(w.Context(), w.request); err == nil || !strings.Contains(err.Error(), "private key") {
		t.Errorf("with a refused key: %v", err)
	}
}

// healthy makes a world in which everything is declared, and all of it holds.
func (w *world) healthy() {
	w.deliver()
	w.repo.Grant("write", "lead")
	w.contract(`approvers: [lead]
evidence: {unit: {workflow: ci.yml}, scan: {code_scanning: CodeQL}}
conditions:
  - acceptance: {evidence: unit, tests: "cart.*"}
  - sast: {evidence: scan}
  - scope: {allow: src}
  - ci: {checks: [name: build]}
`, files{ciFile: "on: [pull_request, push, merge_group]\njobs: {build: {}}\n"})
	w.branch("topic")
	w.ci()
	w.repo.Analyse(githubtest.Analysis{SARIF: sarif, Workflow: "ci.yml"})
	w.repo.PostCheck("main", "github-actions", "build", "success")
	w.repo.AddRuleset(ruleset{Name: "Gate", Checks: pinned, MergeQueue: true, ShowBypass: true})
}

// Whichever call fails, the report says that it is incomplete, and invents no problem.
func TestNoFailureGoesUnsaid(t *testing.T) {
	w := newWorld(t, githubtest.Options{})
	w.healthy()
	if report := w.examine(); report.Count(doctor.OK) != len(report.Lines) {
		t.Fatalf("all should be well:\n%s", report.Text())
	}
	tried := map[string]bool{}
	for _, call := range w.gh.Calls() {
		path, _, _ := strings.Cut(call.Path, "?")
		if tried[path] || call.Method != http.MethodGet || call.Kind == githubtest.Download {
			continue
		}
		tried[path] = true
		fault := w.gh.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: path, Status: http.StatusBadRequest})
		if report, err := doctor.Examine(t.Context(), w.request); err == nil && (!report.Incomplete() || report.Count(doctor.Problem) > 0) {
			t.Errorf("with %s failing:\n%s", path, report.Text())
		}
		fault.Lift()
	}
	t.Logf("%d routes", len(tried))
}
