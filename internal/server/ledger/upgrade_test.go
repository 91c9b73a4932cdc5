package ledger_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pressly/goose/v3"

	"exitcheck/internal/judge/pull"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

// The files in testdata/v1 were written by the release that had only the first migration, and are never made again.
// They hold an accepted task, a waiver, a rejected pull request, and a direct push that a force push removed.
var released = ledger.Counts{Records: 6, SideDoors: 2}

var releasedTables = []string{
	"settings", "public_keys", "repositories", "subjects", "watches", "pulls", "heads", "sightings", "approvals", "merge_groups",
	"runs", "files", "run_files", "check_runs", "evidence", "pull_evidence", "checkpoints",
}

func TestABundleOfVersion1Verifies(t *testing.T) {
	bundle := unzip(must(os.ReadFile("testdata/v1/audit.zip")))
	audit := must(bundle.verify(t, ledger.Scope{}))
	if contains(t, audit.Text(), "index is not signed"); audit.Counts() != released {
		t.Error(audit.Text())
	}
	delete(bundle, "chains/2/000002.json")
	contains(t, must(bundle.verify(t, ledger.Scope{})).Text(), "Damaged: record 2: it is missing")
}

// A table is the columns and rows of one.
type table struct {
	Columns []string
	Rows    [][]any
}

func readTable(db *sql.DB, name, columns string) (read table) {
	rows := must(db.Query("SELECT " + columns + " FROM " + name))
	defer rows.Close()
	read.Columns = must(rows.Columns())
	for types := must(rows.ColumnTypes()); rows.Next(); {
		row, into := make([]any, len(types)), make([]any, len(types))
		for i := range row {
			into[i] = &row[i]
		}
		must(0, rows.Scan(into...))
		for i, value := range row {
			if number, ok := value.(int64); ok && types[i].DatabaseTypeName() == "BOOLEAN" {
				row[i] = number != 0
			}
		}
		read.Rows = append(read.Rows, row)
	}
	must(0, rows.Err())
	slices.SortFunc(read.Rows, func(a, b []any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return read
}

// releasedDatabase returns the fixture in a data folder or, given a URL, its rows in PostgreSQL under the first migration.
func releasedDatabase(t *testing.T, databaseURL string) (folder string, raw *sql.DB, tables map[string]table) {
	t.Helper()
	folder, tables = t.TempDir(), map[string]table{}
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/v1/exitcheck.db.gz")))))
	must(0, os.WriteFile(filepath.Join(folder, store.SQLiteFile), must(io.ReadAll(packed)), 0o600))
	raw = must(sql.Open("sqlite", filepath.Join(folder, store.SQLiteFile)))
	t.Cleanup(func() { _ = raw.Close() })
	for _, name := range releasedTables {
		tables[name] = readTable(raw, name, "*")
	}
	if databaseURL == "" {
		return folder, raw, tables
	}

	must(0, raw.Close())
	raw = must(sql.Open("pgx", databaseURL))
	must(must(goose.NewProvider(goose.DialectPostgres, raw, os.DirFS("../store/migrations"))).UpTo(t.Context(), 1))
	for name, table := range tables {
		var places []string
		for i := range table.Columns {
			places = append(places, fmt.Sprint("$", i+1))
		}
		for _, row := range table.Rows {
			must(raw.Exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, strings.Join(table.Columns, ", "), strings.Join(places, ", ")), row...))
		}
	}
	return t.TempDir(), raw, tables
}

func TestAReleasedDatabaseUpgradesWhole(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		ctx := t.Context()
		folder, raw, tables := releasedDatabase(t, databaseURL)
		exported := func(db *store.Store) *ledger.Report {
			var data bytes.Buffer
			must(0, ledger.Export(ctx, db, must(ledger.Audit(ctx, db, ledger.Scope{})), &data))
			return must(unzip(data.Bytes()).verify(t, ledger.Scope{}))
		}

		unmigrated := must(store.OpenToRead(ctx, databaseURL, folder))
		if audit := exported(unmigrated); audit.Counts() != released {
			t.Errorf("before the upgrade:\n%s", audit.Text())
		}
		must(0, unmigrated.Close())

		db := must(store.Open(ctx, databaseURL, folder))
		defer db.Close()
		for name, before := range tables {
			if name == "evidence" || name == "subjects" { // a cache and a queue, which a migration may renew
				continue
			}
			if differs := cmp.Diff(before, readTable(raw, name, strings.Join(before.Columns, ", "))); differs != "" {
				t.Errorf("%s:\n%s", name, differs)
			}
		}
		repository := must(db.RepositoryNamed(ctx, "acme/payments"))
		open := must(db.OpenPulls(ctx, repository.ID))
		if len(open) != 1 || len(must(db.Sightings(ctx, repository.ID, open[0].Number)).Of(pull.SawMark)) == 0 || !must(db.Finished(ctx, repository.ID, "T-1")) {
			t.Errorf("the open pull request, its mark or the finished task is lost: %+v", open)
		}
		removed := must(db.Checkpoint(ctx, repository.ID, "release", 2)).SHA
		if rewrites := must(db.Rewrites(ctx, repository.ID, "release")); len(rewrites) != 1 || rewrites[0].OldTip != removed {
			t.Errorf("the recorded force push would be recorded again: %+v", rewrites)
		}

		must(0, ledger.PublishKey(ctx, db, serverKey))
		must(ledger.Acknowledge(ctx, db, serverKey,
			ledger.Acknowledgement{Repository: "acme/payments", Branch: "release", Records: []ledger.Span{{From: 1, To: 3}}, By: "dana", Reason: "A mistake"}))
		if audit := exported(db); audit.Counts() != (ledger.Counts{Records: 7, SideDoors: 2, Acknowledged: 2}) || strings.Contains(audit.Text(), "not signed") {
			t.Errorf("after the upgrade:\n%s", audit.Text())
		}
	})
}
