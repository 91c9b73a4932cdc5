package faulttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

func TestMetricsAndLogsTellWhatHappened(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	rejected := w.open("Makefile")
	rejected.WaitComment("Rejected")
	w.Settle()
	hang := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /pulls/"})
	w.open("src/a.go")
	hang.WaitHit()
	metrics := string(w.Get("/metrics"))
	hang.Lift()
	for _, want := range []string{
		`exitcheck_verdicts_total{verdict="reject"} 1`, `exitcheck_verdicts_total{verdict="accept"} 0`,
		`exitcheck_queue_depth{state="running"} 1`, `exitcheck_queue_depth{state="failing"} 0`, "exitcheck_queue_age_seconds 0",
		`exitcheck_latency_seconds_count{result="done",subject="commit"} 1`, `exitcheck_delivery_seconds_count{code="202"}`,
		`exitcheck_github_calls_total{code="201"}`, fmt.Sprintf(`exitcheck_github_calls_remaining{installation="%d"} 49`, w.Installation("acme").ID),
	} {
		if !strings.Contains(metrics, want) || strings.Contains(metrics, "acme") {
			t.Fatalf("want %s, and no name, in:\n%s", want, metrics)
		}
	}

	type entry struct{ Msg, Run, Delivery string }
	opened := w.Deliveries()[slices.IndexFunc(w.Deliveries(), func(d githubtest.Delivery) bool { return d.Event == "pull_request" })]
	var logged []entry
	for line := range strings.Lines(w.log.String()) {
		logged = append(logged, entry{})
		must(t, json.Unmarshal([]byte(line), &logged[len(logged)-1]))
	}
	if want := (entry{"judged", rejected.Check().ExternalID, opened.GUID}); !slices.Contains(logged, want) {
		t.Errorf("the log lacks %+v", want)
	}
}

func TestWithoutItsDatabaseAReplicaIsNotReadyAndLosesNothing(t *testing.T) {
	t.Parallel()
	databaseURL := storetest.Postgres(t)
	w := start(t, scoped, on(databaseURL))
	w.Get("/readyz")
	address, err := url.Parse(databaseURL)
	must(t, err)
	name, admin := address.Path[1:], os.Getenv("EXITCHECK_TEST_POSTGRES")
	storetest.Exec(t, admin, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS FALSE")
	storetest.Exec(t, admin, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '"+name+"'")

	w.Get("/healthz")
	w.Get("/metrics")
	if status := statusOf(t, w.Config.PublicURL+"/readyz"); status != http.StatusServiceUnavailable {
		t.Errorf("/readyz: %d", status)
	}
	pr := w.open("Makefile")
	if !slices.ContainsFunc(w.Deliveries(), func(d githubtest.Delivery) bool {
		return d.Event == "pull_request" && d.Status == http.StatusInternalServerError
	}) {
		t.Error("a delivery that could not be stored was not listed as failed")
	}

	storetest.Exec(t, admin, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS TRUE")
	w.Until("the database to be found again", func() bool {
		return statusOf(t, w.Config.PublicURL+"/readyz") == http.StatusOK && isAtRest(t, w.Store)
	})
	w.chore("redelivery")
	pr.WaitCheck("failure")
}

func TestABackupIsRestored(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		w := start(t, scoped, on(databaseURL))
		pr := w.open("src/a.go")
		kept := pr.WaitCheck("success")
		pr.WaitComment("Accepted")
		w.Settle()

		folder, restoredURL := t.TempDir(), ""
		if databaseURL == "" {
			command(t, 0, "signing key", "backup", filepath.Join(folder, store.SQLiteFile), "--data-dir", w.Config.DataDir)
		} else {
			dump := filepath.Join(t.TempDir(), "dump")
			command(t, 2, "pg_dump", "backup", dump, "--database-url", databaseURL)
			storetest.Client(t, "pg_dump", "--format=custom", "--file="+dump, databaseURL)
			restoredURL = storetest.Postgres(t)
			storetest.Client(t, "pg_restore", "--no-owner", "--exit-on-error", "--dbname="+restoredURL, dump)
		}

		// The verdict comes back to the one in the backup, but GitHub now shows a run that the backup lacks.
		pr.SetBody("Escalate: I am not sure")
		pr.WaitCheck("action_required")
		pr.SetBody("I am sure.")
		pr.WaitComment(pr.WaitCheck("success").DetailsURL)
		later := w.open("Makefile")
		later.WaitComment("Rejected")
		w.Stop()

		command(t, 0, "again: 1", "rejudge", "--data-dir", folder, "--database-url", restoredURL)
		w.Config.DataDir, w.Config.DatabaseURL = folder, restoredURL
		restored, err := store.Open(t.Context(), restoredURL, folder)
		must(t, err, w.Store.Close())
		w.Store = restored
		w.Start()
		defer w.Stop() // before the restored database is dropped
		w.recovers()
		w.Run(kept)
		for _, pr := range []*githubtest.Pull{pr, later} {
			w.Run(pr.Check())
			if pr.WaitComment(pr.Check().DetailsURL); len(pr.Comments()) != 1 {
				t.Errorf("comments: %+v", pr.Comments())
			}
		}
		command(t, 2, "--data-dir", "rejudge", "--data-dir", t.TempDir())
	})
}

func TestRetentionNeverBreaksTheChain(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		w := newWorld(t, on(databaseURL), func(_ *server.Config, o *githubtest.Options) { o.Lag = time.Hour })
		w.repo = w.Repo("acme/payments", tested)
		baseline := finish(w.repo.Run("ci.yml", "main"), false)
		merged, abandoned, open := w.open("src/a.go"), w.open("src/b.go"), w.open("src/c.go")
		var runs []*githubtest.Run
		for _, pr := range []*githubtest.Pull{merged, abandoned, open} {
			runs = append(runs, finish(pr.Run("ci.yml"), false)) // which passes only against the baseline
			pr.WaitComment("Accepted")
		}
		abandoned.Close()
		merged.Merge(githubtest.Squash, maintainer)
		w.recovers()
		w.chore("pruning")
		w.Run(abandoned.Check())

		w.Stop()
		w.Config.Retention = time.Nanosecond
		w.Start()
		w.recovers()
		if status, _ := send(t, http.MethodGet, abandoned.Check().DetailsURL+"/artifact", asMaintainer(w.Server), nil); status != http.StatusNotFound {
			t.Errorf("the abandoned run: %d", status)
		}
		w.Run(merged.Check())
		w.Run(open.Check())
		if entries := chainHolds(t, w.Store); len(entries) != 2 || entries[1].Run == "" || !strings.Contains(merged.Check().Summary, entries[1].Run) {
			t.Errorf("the chain: %+v", entries)
		}

		baseline.Expire()
		runs[2].Expire()
		open.Check().Rerun(maintainer)
		w.recovers()
		w.onlyShowed(open, w.states(open)[:slices.Index(w.states(open), "success")+1]...)
		abandoned.Reopen()
		w.recovers()
		if run := w.Run(abandoned.Check()); run.Outcome != "accept" {
			t.Errorf("once reopened: %s", abandoned.Check())
		}
	})
}

// chainHolds audits a database, exports it with its evidence, and returns the records.
func chainHolds(t *testing.T, db *store.Store) (entries []ledger.Entry) {
	t.Helper()
	audit, err := ledger.Audit(t.Context(), db, ledger.Scope{})
	must(t, err)
	must(t, ledger.Export(t.Context(), db, audit, io.Discard))
	if audit.Counts().Damage > 0 || len(audit.NotKept) > 0 {
		t.Errorf("evidence not kept: %q\n%s", audit.NotKept, audit.Text())
	}
	for _, chain := range audit.Chains {
		entries = append(entries, chain.Entries...)
	}
	return entries
}
