package web_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

func onEachDatabase(t *testing.T, test func(*testing.T, *servertest.World)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		test(t, world(t, func(c *server.Config, o *githubtest.Options) { c.DatabaseURL, o.PageSize = databaseURL, 1 }))
	})
}

func TestARepositoryThatOneCannotReadLeavesNoTrace(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		propose(w, w.Repo("acme/payments", scoped).Grant("read", "reader"), "Pay", "src/db/1.sql")
		reader := signIn(t, w, w.Config.PublicURL, "reader")
		addresses := []string{
			"/", "/orgs/acme", "/orgs/other", "/repos/acme/payments", "/repos/acme/secret", "/repos/ACME/Secret?verdict=nonsense", "/repos/acme/secret/checkpoints",
			"/repos/acme/secret/tasks/T-1", "/orgs/other?days=0", "/api/v1/runs", "/api/v1/runs?task=T-1", "/api/v1/runs?repository=acme/secret",
			"/api/v1/runs/hidden", "/api/v1/checkpoints?repository=acme/secret",
		}
		answers := func(v *visitor) (list []string) {
			for _, address := range addresses {
				page := v.get(address)
				list = append(list, fmt.Sprint(page.status, page.body))
			}
			return list
		}
		stranger := visit(t, w.Config.PublicURL)
		before, strangersBefore := answers(reader), answers(stranger)

		secret := w.Repo("acme/secret", scoped)
		propose(w, secret, "Secret plans", "src/db/1.sql")
		propose(w, w.Repo("other/secret", scoped), "Secret plans", "Makefile")
		plant(t, w, secret, "hidden", artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Reject}, Input: artifacts.Input{Task: "T-1", PullRequest: 9}}, time.Now(), store.Overview{})

		reader = signIn(t, w, w.Config.PublicURL, "reader") // so that GitHub is asked again
		after, strangersAfter, members := answers(reader), answers(stranger), answers(signIn(t, w, w.Config.PublicURL, maintainer))
		for i, address := range addresses {
			if before[i] != after[i] || strangersBefore[i] != strangersAfter[i] || !strings.HasPrefix(strangersAfter[i], "401") {
				t.Errorf("%s changed, or is open to all:\n%s\n%s\n%s", address, before[i], after[i], strangersAfter[i])
			}
			if strings.HasPrefix(members[i], "404") {
				t.Errorf("%s is not found even by a member", address)
			}
		}
		reader.get("/waiting").has("Pay").lacks("ecret")
	})
}

func TestWaitingForAPerson(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		payments, ledger := w.Repo("acme/payments", scoped), w.Repo("acme/ledger", scoped)
		v := signIn(t, w, w.Config.PublicURL, maintainer)
		v.get("/waiting").has("Nothing is waiting")

		first := propose(w, ledger, "First", "src/db/1.sql")
		second := propose(w, payments, "Second", "src/db/2.sql")
		closed, approved, mended := propose(w, payments, "Closed", "src/db/3.sql"), propose(w, payments, "Approved", "src/db/4.sql"), propose(w, payments, "Mended", "src/db/5.sql")
		propose(w, payments, "Rejected", "Makefile")
		closed.Close()
		approved.Approve(maintainer, "")
		mended.Push(githubtest.Commit{By: agent, Files: files{"src/a.go": "a"}, Delete: []string{"src/db/5.sql"}})
		first.Approve("nobody", "") // a new run, and still the oldest escalation
		w.Settle()
		v.get("/waiting").has("First", "acme/ledger #1", "Migrations", "Second", "acme/payments #1").lacks("Closed", "Approved", "Mended", "Rejected", "overdue")
		v.get("/").has("ledger 1 waiting for a person", "payments 1 waiting for a person")

		w.Config.EscalationTimeout = time.Nanosecond
		restart(w)
		v.base = w.Config.PublicURL
		second.Check().Rerun(maintainer)
		second.WaitCheck("failure", "nobody decided")
		v.get("/waiting").has("First", "Second overdue")

		w.Installation("acme").Drop(ledger)
		w.Settle()
		v.get("/waiting").has("Second").lacks("First")
	})
}

// plantMany stores runs 1 to n. Tens of them share one instant, as replicas could make them.
func plantMany(t *testing.T, w *servertest.World, repo *githubtest.Repo, n int) {
	for i := 1; i <= n; i++ {
		run := artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Accept}, Input: artifacts.Input{PullRequest: i, Head: fmt.Sprint(i)}}
		if i%2 == 0 {
			run.Outcome, run.Input.Task, run.Input.Branch = checks.Reject, "T-1", "release/1"
		}
		plant(t, w, repo, fmt.Sprintf("run%03d", i), run, time.Date(2026, 1, 1, i/10, 0, 0, 0, time.UTC), store.Overview{Title: fmt.Sprintf("Change %d.", i)})
	}
}

func TestARepositorysRunsAreFilteredAndPaged(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		repo := w.Repo("acme/payments", scoped)
		v := signIn(t, w, w.Config.PublicURL, maintainer)
		v.get("/repos/acme/payments").has("No run yet")
		plantMany(t, w, repo, 64)

		first := v.get("/repos/acme/payments?verdict=reject&task=&branch=&pull_request=").has("Change 64.", "Change 6.").lacks("Change 63.", "Change 4.", "Newest")
		v.get(first.links("cursor=")[0]).has("Change 4.", "Change 2.", "Newest").lacks("Change 6.", "Change 3.", "Older")
		for query, want := range map[string]int{
			"": 30, "pull_request=7": 1, "pull_request=8&task=T-1&branch=release/1": 1, "pull_request=7&task=T-1": 0, "pull_request=8&branch=main": 0, "task=%00%ff": 0,
		} {
			if got := v.get("/repos/acme/payments?" + query).is(http.StatusOK).links("/runs/"); len(got) != want {
				t.Errorf("%s: want %d runs, got %v", query, want, got)
			}
		}
		v.get("/repos/acme/payments?verdict=maybe").is(http.StatusBadRequest).has("verdict takes accept")

		repo.Rename("pay")
		w.Settle()
		v.get("/repos/Acme/PAY").has("Change 64.")
	})
}

// chain gives a repository a start, a checkpoint, a direct push and a merge past a rejection.
func chain(w *servertest.World, repo *githubtest.Repo) {
	propose(w, repo, "Round the fee", "src/fee.go").Merge(githubtest.Squash, maintainer)
	w.Settle()
	repo.Push("main", githubtest.Commit{By: maintainer, Files: files{"NOTES": "quick"}})
	w.Settle()
	propose(w, repo, "Speed up the build", "Makefile").Merge(githubtest.Squash, maintainer)
	w.Until("four records", func() bool {
		chains, err := w.Store.Chains(context.Background(), repo.ID)
		return err == nil && len(chains) == 1 && chains[0].Records == 4
	})
}

func TestTheChainMarksSideDoors(t *testing.T) {
	t.Parallel()
	w := world(t)
	chain(w, w.Repo("acme/payments", scoped))
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	page := v.get("/repos/acme/payments/checkpoints").has(
		"main", "4 signed records", "2 side doors", "side door: bypass", "#2 merged by maintainer", "side door: direct push", "accepted", "#1", "start of the chain")
	if flagged := strings.Count(page.body, "item flagged"); flagged != 2 {
		t.Errorf("%d records are marked", flagged)
	}
	v.get(page.links("/runs/")[1]).has("Accepted", "Round the fee")
	v.get("/repos/acme/payments/checkpoints?cursor=2").has("start of the chain").lacks("direct push")
	v.get("/repos/acme/payments/checkpoints?branch=other").is(http.StatusNotFound)
}

func TestTheOrganisationsCharts(t *testing.T) {
	t.Parallel()
	w := world(t)
	payments, ledger := w.Repo("acme/payments", scoped), w.Repo("acme/ledger", "version: 1\nmode: observe\nconditions: [scope: {allow: [src/]}]")
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	v.get("/orgs/acme").has("2 repositories", "no attempt in the last 30 days")

	pr := propose(w, payments, "Pay", "Makefile")
	pr.Push(githubtest.Commit{By: agent, Files: files{"src/db/1.sql": "a"}, Delete: []string{"Makefile"}})
	w.Settle()
	pr.Approve(maintainer, "")
	propose(w, ledger, "Build", "Makefile")
	payments.Open(proposal{By: maintainer, Files: files{"Makefile": "a person's"}})
	w.Settle()
	plant(t, w, payments, "old", artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Reject}}, time.Now().AddDate(0, 0, -40), store.Overview{})

	v.get("/orgs/ACME").has("Attempts 3 Accepted 2 Escalated 1 Rejected 1", "Verdicts over time",
		"Attempts to accept", "1.5 2 of 2", "Conditions that stop most", "Migrations 1 Scope 1",
		"would have stopped", "ledger Scope 1 1 of 1", "CI 0 attempts none", "People 1 pull request", "Exitcheck 3 attempts")
	v.get("/orgs/acme?days=90").has("Attempts 4 Accepted 2 Escalated 1 Rejected 2")
	v.get("/orgs/acme?days=1000").is(http.StatusBadRequest).has("1 to 366")
}
