package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/store"
	"exitcheck/internal/server/web"
)

func TestTheExamplesRunsAndTask(t *testing.T) {
	t.Parallel()
	w := world(t, openLinks)
	made := iban(t, w, "by-hand", "library", "other-names")
	stranger := visit(t, w.Config.PublicURL)
	artifact := stranger.get(made["library"].DetailsURL + "/artifact").is(http.StatusOK)
	page := stranger.get(made["library"].DetailsURL).is(http.StatusOK).has(
		"acme/payments", "Rejected: 1 of 7 conditions fails (Dependencies)", "To pass", "github.com/almerlucke/go-iban", "Conditions", "is not on the allowlist",
		"Attempts before this one", "Accepted at", "pull request #1", "Evidence", "head", "baseline", "Observed", "src/payments/go.mod",
		"Claimed", "No trace came", "Contract", ".github/exitcheck.yml", "version: 1", "REQ-142.yml", "Input state", w.Run(made["library"]).Input.Head[:7],
		artifacts.Digest([]byte(artifact.body)), "exitcheck verify --key keys.pem")
	stranger.get(page.links("/keys")[0]).has("PUBLIC KEY")

	// The link opens this run, and tells neither itself to others nor others to its holder.
	page.lacks(idOf(made["by-hand"]), idOf(made["other-names"]), "/repos/")
	onGitHub := func(link string) bool { return strings.HasPrefix(link, w.URL+"/") }
	if links := slices.DeleteFunc(page.links("/runs/"), onGitHub); !slices.Equal(links, []string{"/runs/" + idOf(made["library"]) + "/artifact"}) {
		t.Errorf("links to runs: %v", links)
	}
	for name, want := range map[string]string{"Referrer-Policy": "no-referrer", "Cache-Control": "no-store", "X-Robots-Tag": "noindex", "Content-Security-Policy": "default-src 'none'"} {
		if !strings.Contains(page.header.Get(name), want) || !strings.Contains(artifact.header.Get(name), want) {
			t.Errorf("%s: want %s, got %q and %q", name, want, page.header.Get(name), artifact.header.Get(name))
		}
	}
	stranger.get("/runs/" + idOf(made["library"]) + "x").is(http.StatusNotFound)
	signIn(t, w, w.Config.PublicURL, "outsider").get(made["library"].DetailsURL).is(http.StatusOK).lacks(idOf(made["by-hand"]), "/repos/")

	member := signIn(t, w, w.Config.PublicURL, maintainer)
	page = member.get(made["library"].DetailsURL).lacks("has a later run", "superseded")
	if len(page.links(idOf(made["by-hand"]))) != 1 {
		t.Errorf("a member has no link to the attempt before: %v", page.links("/"))
	}
	member.get(page.links("/tasks/")[0]).is(http.StatusOK).has(
		"3 attempts, 2 projections", "2 equivalent attempts", "#3", "#1", "Equivalent to no other", "that another lacks", "go-iban", "stopped by Dependencies", "#2").lacks("Waiting:")
	member.get("/repos/acme/payments/tasks/REQ-143").is(http.StatusNotFound)
}

func TestApprovalsAreShownWithWhatTheySettle(t *testing.T) {
	t.Parallel()
	w := world(t, openLinks)
	pr := propose(w, w.Repo("acme/payments", scoped).Grant("read", "reader"), "Add a table", "src/db/1.sql")
	pr.Approve("reader", "")
	w.Settle()
	member := signIn(t, w, w.Config.PublicURL, maintainer)
	escalated := pr.Check()
	member.get(escalated.DetailsURL).has("Escalated", "For a person to decide", "Approvals", "Does not count: reader has no write access")
	pr.Approve(maintainer, "")
	w.Settle()
	member.get(pr.Check().DetailsURL).has("Accepted", "Approvals", "maintainer approved Counts for Migrations")
	member.get(escalated.DetailsURL).has("has a later run: Accepted")
	visit(t, w.Config.PublicURL).get(escalated.DetailsURL).has("This run is superseded").lacks("later run", idOf(pr.Check()))

	// The link needs nothing of GitHub, even for someone whose access is due to be asked for again.
	w.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "/user"})
	member.get(replicaOf(t, w, func(c *web.Config) { c.RunLinks = web.OpenLinks }).URL + "/runs/" + idOf(escalated)).is(http.StatusOK).lacks("later run")
}

func TestLongListsAreCutWithTotals(t *testing.T) {
	t.Parallel()
	w := world(t, openLinks)
	run := artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Reject, Conditions: []checks.Result{{Name: "Scope", Status: checks.Failed}}}}
	session := artifacts.Session{Agent: "claude", Models: []string{"some-model"}, Prompts: []string{"Fix it"}, Omitted: 7}
	for i := range 5000 {
		path := fmt.Sprint("file-", i)
		run.Conditions[0].Findings = append(run.Conditions[0].Findings, checks.Finding{Subject: path, Message: "is out of scope", Status: checks.Failed})
		run.Projection.Changes = append(run.Projection.Changes, change.File{Path: path})
		session.Calls = append(session.Calls, artifacts.Call{Tool: "Edit", Paths: []string{path}})
	}
	session.Calls[4999].Decision = "deny"
	run.Claimed.Trace = &artifacts.Trace{Sessions: []artifacts.Session{session}}
	page := visit(t, w.Config.PublicURL).get(plant(t, w, w.Repo("acme/payments", scoped), "long", run, time.Now(), store.Overview{})).has(
		"To pass", "and 4,975 more, of 5,000 in all", "Conditions", "and 4,975 more, of 5,000 in all",
		"Observed", "5,000 changed paths", "and 4,900 more", "Claimed", "claude", "some-model", "Fix it",
		"The hook objected 1 time deny Edit file-4999", "5,007 tool calls", "and 4,907 more, of 5,007 in all")
	if len(page.body) > 64<<10 {
		t.Errorf("the page has %d bytes", len(page.body))
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", scoped)
	member := signIn(t, w, w.Config.PublicURL, maintainer)
	run := plantHostile(t, w, repo)
	propose(w, repo, hostile, "src/db/1.sql")
	for _, address := range []string{
		run, "/waiting", "/orgs/acme", "/repos/acme/payments", "/repos/acme/payments?branch=" + url.QueryEscape(hostile),
	} {
		page := member.get(address).is(http.StatusOK).has(`<script>alert(1)</script><b id=injected>\u202e`).lacks("<script", "<img src=x", "\u202e", `href="javascript`, "ZgotmplZ")
		if strings.Contains(page.text(), "hunter2") {
			t.Errorf("%s shows a password", address)
		}
	}
	member.get(member.get("/repos/acme/payments").links("/tasks/")[0]).is(http.StatusOK).has("1 attempt")
}
