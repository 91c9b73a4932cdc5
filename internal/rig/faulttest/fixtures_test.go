package faulttest

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

var writeFixtures = flag.String("write-fixtures", "", "the folder of testdata to write this release's fixtures to")

// What a folder of fixtures holds for each database: the database, its keys, and the run artifacts that it served, by id.
const (
	postgresDump = "dump.sql"
	keysFile     = "keys.pem"
	runsFolder   = "runs"
)

func fixturesOf(release, databaseURL string) string {
	return filepath.Join(release, map[bool]string{true: "sqlite", false: "postgres"}[databaseURL == ""])
}

func TestWriteFixtures(t *testing.T) {
	if *writeFixtures == "" {
		t.Skip("only with -write-fixtures NAME")
	}
	storetest.Each(t, func(t *testing.T, databaseURL string) {
		w := start(t, tested+"waivers: [maintainer]\n", on(databaseURL))
		w.repo.Push("main", commit{By: maintainer, Files: files{".github/exitcheck/tasks/REQ-1.yml": "version: 1\ntask: {title: Add a table, max_attempts: 3}\n"}})
		finish(w.repo.Run("ci.yml", "main"), true)
		var pulls []*githubtest.Pull
		reach := func(p proposal, passes bool, state string) *githubtest.Pull {
			p.By = agent
			pr := w.repo.Open(p)
			pr.WaitCheck(map[bool]string{true: "in_progress", false: state}[p.Files["Makefile"] == ""])
			finish(pr.Run("ci.yml"), passes)
			pr.WaitCheck(state)
			w.recovers()
			pulls = append(pulls, pr)
			return pr
		}
		merge := func(pr *githubtest.Pull) {
			pr.WaitCheck("success")
			pr.Merge(githubtest.Squash, maintainer)
			w.recovers()
		}
		approved := reach(proposal{Body: "Task: REQ-1", Files: files{"src/db/1.sql": "CREATE TABLE a (b TEXT);"}}, true, "action_required")
		approved.Approve(maintainer, "")
		merge(approved)
		waived := reach(proposal{Files: files{"Makefile": "all:"}}, true, "failure")
		waived.Approve(maintainer, "Waive: the build needs it")
		merge(waived)
		reach(proposal{Files: files{"src/pay.go": "package pay"}}, false, "failure")

		folder := fixturesOf(filepath.Join("testdata", *writeFixtures), databaseURL)
		must(t, os.RemoveAll(folder), os.MkdirAll(filepath.Join(folder, runsFolder), 0o755))
		must(t, os.WriteFile(filepath.Join(folder, keysFile), w.Get("/keys"), 0o644))
		for _, pr := range pulls {
			for _, check := range w.repo.CheckHistory(pr.Head(), githubtest.CheckName) {
				must(t, os.WriteFile(filepath.Join(folder, runsFolder, check.ExternalID+".json"), w.Get(check.DetailsURL+"/artifact"), 0o644))
			}
		}
		w.Stop()
		// An upgrade finds work in the queue.
		repository, err := w.Store.Repository(t.Context(), w.repo.ID)
		must(t, err, w.Store.Wake(t.Context(), store.Cause{Urgent: true}, repository.Subject(store.Commit, pulls[2].Head())))
		if databaseURL == "" {
			must(t, store.Backup(t.Context(), w.Config.DataDir, filepath.Join(folder, store.SQLiteFile)))
		} else {
			storetest.Client(t, "pg_dump", "--no-owner", "--no-privileges", "--file="+filepath.Join(folder, postgresDump), databaseURL)
		}
	})
}

// Once a release is out, its fixtures are never written again.
func TestWhatEarlierReleasesWroteStillOpens(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob("testdata/*")
	if len(releases) == 0 {
		t.Fatal("testdata holds no fixtures")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, databaseURL string) { opens(t, fixturesOf(release, databaseURL), databaseURL) })
		})
	}
}

func opens(t *testing.T, folder, databaseURL string) {
	read := func(path ...string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, filepath.Join(path...)))
		must(t, err)
		return data
	}
	w := newWorld(t, on(databaseURL), func(c *server.Config, _ *githubtest.Options) {
		if databaseURL == "" {
			must(t, os.WriteFile(filepath.Join(c.DataDir, store.SQLiteFile), read(store.SQLiteFile), 0o600))
		} else {
			storetest.Client(t, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file="+filepath.Join(folder, postgresDump), databaseURL)
		}
	})
	w.recovers()
	// This stand-in counts its ids from the same start, so its first repository has the id of the fixture's.
	w.Server.Repo("elsewhere/unused").Grant("read", maintainer)

	keys, err := artifacts.ParsePublicKeys(read(keysFile))
	must(t, err)
	runs, err := os.ReadDir(filepath.Join(folder, runsFolder))
	must(t, err)
	var shown []string
	for _, file := range runs {
		data := read(runsFolder, file.Name())
		run, err := artifacts.Open(data, keys...)
		must(t, err)
		must(t, run.Replay())
		if !bytes.Equal(w.Get("/runs/"+strings.TrimSuffix(file.Name(), ".json")+"/artifact"), data) {
			t.Errorf("the server gives other bytes for %s", file.Name())
		}
		shown = append(shown, string(run.Outcome))
		for _, result := range run.Conditions {
			if result.Status == checks.Approved || result.Status == checks.Waived {
				shown = append(shown, string(result.Status))
			}
		}
	}
	if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(shown))), " "); got != "accept approved escalate reject wait waived" {
		t.Errorf("the run artifacts show: %s", got)
	}

	var standings []string
	for _, entry := range chainHolds(t, w.Store) {
		if entry.Run != "" {
			standings = append(standings, entry.Description())
		}
	}
	if len(standings) != 2 || !strings.Contains(standings[0], "approved") || !strings.Contains(standings[1], "waived") {
		t.Errorf("the checkpoints: %q", standings)
	}

	w.repo = w.Repo("globex/shop", scoped)
	w.Run(w.open("src/a.go").WaitCheck("success"))
}
