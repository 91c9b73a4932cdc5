package web_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/server/store"
	"exitcheck/internal/server/web"
)

func TestWhatTheFirstReleaseStoredIsShown(t *testing.T) {
	t.Parallel()
	w, folder := world(t), t.TempDir()
	repo := w.Repo("acme/payments", scoped)
	packed, err := os.ReadFile("../ledger/testdata/v1/exitcheck.db.gz")
	must(t, err)
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(unpacked)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(folder, store.SQLiteFile), data, 0o600))

	// The copy's repository takes the id that this GitHub gave it.
	raw, err := sql.Open("sqlite", filepath.Join(folder, store.SQLiteFile))
	must(t, err)
	for _, table := range strings.Fields("runs checkpoints pulls heads approvals sightings check_runs") {
		_, err = raw.Exec("UPDATE "+table+" SET repository = ?", repo.ID)
		must(t, err)
	}
	_, err = raw.Exec("UPDATE repositories SET id = ?", repo.ID)
	must(t, err)
	must(t, raw.Close())
	db, err := store.Open(t.Context(), "", folder)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	runs, err := db.Runs(t.Context(), store.RunFilter{Repositories: []int64{repo.ID}}, 100)
	must(t, err)

	pages := replicaOf(t, w, func(c *web.Config) { c.Store = db })
	pages.advance(-time.Since(runs[0].CreatedAt))
	v := signIn(t, w, pages.URL, maintainer)
	for _, run := range runs {
		v.get("/runs/" + run.ID).is(http.StatusOK).has(run.Overview.Headline)
	}
	v.get("/repos/acme/payments").has("stopped by")
	v.get("/repos/acme/payments/tasks/t-1").has("Task T-1 has a checkpoint")
	v.get("/repos/acme/payments/checkpoints").has("waived by").lacks("damaged")
	v.get("/waiting").has("Nothing is waiting")
	v.get("/orgs/acme").has("A person took part 50% 1 of 2")
}
