package faulttest

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

func TestFailedDeliveriesAreAskedForAgainOnce(t *testing.T) {
	t.Parallel()
	// GitHub's clock is behind, so by the server's own these deliveries would look long dealt with.
	w := start(t, scoped, func(_ *server.Config, o *githubtest.Options) { o.Lag, o.PageSize = time.Hour, 2 })
	w.chore("redelivery")
	w.Disrupt(githubtest.DeliveryFaults{Drop: 1})
	pr := w.open("Makefile")
	failed := 0
	for _, delivery := range w.Deliveries() {
		if delivery.Status == 0 {
			failed++
		}
	}
	w.Disrupt(githubtest.DeliveryFaults{})
	w.chore("redelivery")
	pr.WaitCheck("failure")
	w.Wait("the redeliveries to be listed", func() bool {
		return len(slices.DeleteFunc(w.Deliveries(), func(d githubtest.Delivery) bool { return !d.Redelivery })) >= failed
	})
	w.chore("redelivery")
	if asked := w.Calls().Matching("POST /attempts"); len(asked) != failed {
		t.Errorf("%d deliveries failed, and the server asked for:%s", failed, asked)
	}
}

func TestAfterAnOutageAPullRequestDoesNotQueueBehindCIsNews(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Disrupt(githubtest.DeliveryFaults{Drop: 1})
	tip := w.repo.SHA("main")
	for job := range 250 {
		w.repo.PostCheck(tip, "github-actions", fmt.Sprint(job), "queued")
	}
	pr := w.open("Makefile")
	failed := len(slices.DeleteFunc(w.Deliveries(), func(d githubtest.Delivery) bool { return d.Status != 0 }))
	w.Disrupt(githubtest.DeliveryFaults{})
	w.chore("redelivery")
	pr.WaitCheck("failure")

	asked := func() int { return len(w.Calls().Matching("POST /attempts")) }
	w.Wait("the redeliveries to be listed", func() bool {
		return len(slices.DeleteFunc(w.Deliveries(), func(d githubtest.Delivery) bool { return !d.Redelivery })) >= 200
	})
	if w.chore("redelivery"); asked() != failed {
		t.Errorf("%d deliveries failed, and in two rounds the server asked for %d", failed, asked())
	}
}

func TestAServerThatWasDownCatchesUp(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.Stop()
	// Only the delivery tells that this was once an agent's.
	pr := w.repo.Open(proposal{By: "person", Body: "Generated with Claude Code", Files: files{"Makefile": "all:"}})
	pr.SetBody("All my own work.")
	w.Start()
	pr.WaitCheck("failure", "out of scope")
}

func TestTheSweepFindsWhatNoDeliveryEverTold(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	after := func(step string, pr *githubtest.Pull, state string) {
		t.Helper()
		if w.chore("sweep"); pr.Check().State() != state {
			t.Fatalf("after %s, want %s: %s", step, state, pr.Check())
		}
		w.chore("sweep") // so that the App's own comment is not what the next one notices
	}
	pr := w.open("src/db/1.sql")
	after("opening", pr, "in_progress")
	run := finish(pr.Run("ci.yml"), true)
	after("CI", pr, "action_required")
	pr.Approve(maintainer, "")
	w.Disrupt(githubtest.DeliveryFaults{})
	pr.Label("bug") // which tells of a later state, and is no reason to judge
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	after("an approval", pr, "success")
	finish(run.RerunAll(), false)
	after("a re-run", pr, "failure")
	pr.Push(commit{Files: files{"src/b.go": ""}})
	after("a push", pr, "in_progress")
	pr.Close()
	after("closing", pr, "cancelled")
	if watched, err := w.Store.WatchedCI(t.Context(), w.repo.ID); len(watched) > 0 || err != nil {
		t.Errorf("still watched: %v %v", watched, err)
	}
}

func TestTheSweepFindsAnotherAppsCheckANewContractAndADeadMergeGroup(t *testing.T) {
	t.Parallel()
	w := start(t, "version: 1\nconditions: [ci: {checks: [{name: lint, app: linter}]}]")
	pr := w.open("Makefile")
	w.repo.PostCheck(pr.Head(), "linter", "lint", "success")
	pr.WaitComment("Accepted")
	group := pr.Enqueue(githubtest.Squash)
	group.WaitCheck("in_progress")
	w.chore("sweep")
	if groups, err := w.Store.MergeGroups(t.Context(), w.repo.ID); len(groups) != 1 {
		t.Fatalf("the live group was ended: %v", err)
	}

	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	w.repo.PostCheck(pr.Head(), "linter", "lint", "failure")
	w.chore("sweep")
	pr.WaitCheck("failure", "lint")
	group.Dequeue()
	w.repo.Push("main", commit{Files: files{".github/exitcheck.yml": scoped}})
	w.chore("sweep")
	group.WaitCheck("cancelled")
	pr.WaitCheck("failure", "out of scope")
}

func TestAnIdleSweepCostsNoRateLimit(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	finish(w.open("src/a.go").Run("ci.yml"), true)
	w.open("src/b.go")
	w.Settle()
	w.chore("sweep")
	spent, before := w.Installation("acme").Spent(), len(w.Calls())
	w.chore("sweep")
	calls := w.Calls()[before:]
	if w.Installation("acme").Spent() != spent || len(calls) != 6 || len(calls.Matching("GET rest")) != 6 {
		t.Errorf("spent %d on:%s", w.Installation("acme").Spent()-spent, calls)
	}
}

func TestTheChoresKeepThemselvesGoing(t *testing.T) {
	t.Parallel()
	w := start(t, scoped, func(c *server.Config, _ *githubtest.Options) { c.SweepInterval = 2 * time.Second })
	w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /app/installations", Times: 4})
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	w.open("Makefile").WaitCheck("failure")
	w.open("src/a.go").WaitCheck("success")
}

func TestDeliveriesInAnyOrderGiveTheLastHeadsVerdict(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Disrupt(githubtest.DeliveryFaults{Double: 0.5})
	w.Hold()
	pr := w.open("src/a.go")
	finish(pr.Run("ci.yml"), true)
	pr.Close()
	pr.Reopen()
	pr.Push(commit{Files: files{"src/b.go": ""}})
	finish(pr.Run("ci.yml"), false)
	w.Shuffle()
	w.recovers()
	w.onlyShowed(pr, "failure")
}

func (w *world) deliver(event, secret string, body []byte) int {
	w.t.Helper()
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	status, _ := send(w.t, http.MethodPost, w.Config.PublicURL+"/webhook", http.Header{
		"Content-Type": {"application/json"}, "X-Github-Event": {event}, "X-Github-Delivery": {"guid"},
		"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))},
	}, body)
	return status
}

const installed = `{"action": "created", "installation": {"id": 1, "account": {"login": "acme"}}}`

func TestTheWebhooksAnswers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	secret := w.WebhookSecret()
	for want, got := range map[int]int{
		http.StatusAccepted:         w.deliver("installation", secret, []byte(installed)),
		http.StatusOK:               w.deliver("ping", secret, []byte(`{}`)),
		http.StatusUnauthorized:     w.deliver("installation", "another secret", []byte(installed)),
		http.StatusBadRequest:       w.deliver("pull_request", secret, []byte(`{"action":`)),
		http.StatusMethodNotAllowed: statusOf(t, w.Config.PublicURL+"/webhook"),
	} {
		if got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestRealDeliveriesAreTakenIn(t *testing.T) {
	t.Parallel()
	payloads, _ := filepath.Glob("../../../../shared/github/webhooks/*.json")
	if len(payloads) == 0 && os.Getenv("EXITCHECK_TEST_ALL") == "1" {
		t.Fatal("../shared/github/webhooks is absent")
	} else if len(payloads) == 0 {
		t.Skip("../shared/github/webhooks is absent")
	}
	storetest.Each(t, func(t *testing.T, url string) {
		w := newWorld(t, on(url))
		for _, payload := range payloads {
			body, err := os.ReadFile(payload)
			must(t, err)
			event, _, _ := strings.Cut(filepath.Base(payload), ".")
			want := http.StatusAccepted
			if slices.Contains([]string{"ping", "issue_comment"}, event) { // no verdict depends on these
				want = http.StatusOK
			}
			if got := w.deliver(event, w.WebhookSecret(), body); got != want {
				t.Errorf("%s: got %d, want %d", filepath.Base(payload), got, want)
			}
		}
		// This GitHub knows none of their installations, so the work must come to an end.
		w.recovers()
		pull, err := w.Store.Pull(t.Context(), helloWorld(t, w.Store), 2)
		if pull.Head == "" || strings.Contains(w.log.String(), `"level":"ERROR"`) {
			t.Errorf("an error was logged, or no pull request was stored: %v", err)
		}
	})
}

func helloWorld(t *testing.T, db *store.Store) int64 {
	t.Helper()
	repository, err := db.RepositoryNamed(t.Context(), "Codertocat/Hello-World")
	must(t, err)
	return repository.ID
}

func TestTheSecretIsRotatedWhileServing(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	file, old := filepath.Join(t.TempDir(), "secret"), w.WebhookSecret()
	must(t, os.WriteFile(file, []byte(old), 0o600))
	w.Stop()
	var err error
	w.Config.Credentials.Secrets, err = server.SecretsIn(file)
	must(t, err)
	w.Start()

	must(t, os.WriteFile(file, []byte("\uFEFF"+old+"\r\nthe new secret\r\n"), 0o600))
	w.open("src/a.go").WaitCheck("success")
	w.SetWebhookSecret("the new secret")
	must(t, os.WriteFile(file, nil, 0o600)) // as for a moment while it is replaced
	w.open("src/b.go").WaitCheck("success")
	must(t, os.WriteFile(file, []byte("the new secret"), 0o600))
	w.open("src/c.go").WaitCheck("success")
	if status := w.deliver("installation", old, []byte(installed)); status != http.StatusUnauthorized {
		t.Errorf("the old secret got %d", status)
	}
	if strings.Contains(w.log.String(), "the new secret") || slices.ContainsFunc(w.Deliveries(), func(d githubtest.Delivery) bool {
		return d.Event == "pull_request" && d.Status != http.StatusAccepted
	}) {
		t.Error("a delivery was refused, or the secret was logged")
	}
}
