package main

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // to fill the database of either build

	"exitcheck/artifacts"
)

const pageRepositories, pagePulls, runsPerPull = 20, 20_000, 5

func pageRows(b bench) []row {
	now, before := b.withManyRuns(), b.released().withManyRuns()
	defer now.stop()
	defer before.stop()
	var rows []row
	for _, page := range []struct{ work, path, holds string }{
		{"The organisation's page with 100,000 runs, beside " + lastRelease, "/orgs/acme", "Regression tests"},
		{"… `/api/v1/runs`", "/api/v1/runs", `"next_cursor"`},
	} {
		view := now.viewer(page.path, page.holds)
		first := view()
		ours, theirs := race(view, before.viewer(page.path, page.holds))
		if rows = append(rows, fraction(page.work, ours.wall, theirs.wall, 5)); len(rows) == 1 {
			rows = append(rows, row{work: "… the first view after a start", figure: first.wall.String()})
		}
	}
	return rows
}

// withManyRuns starts a server whose database holds two months of pull requests. Each has five runs on two heads, and every other one is merged.
func (b bench) withManyRuns() *world {
	w := b.serve(testedContract)
	var repositories []int64
	for n := range pageRepositories {
		repo := w.Repo(fmt.Sprint("acme/service-", n)).Grant("maintain", viewer)
		repositories = append(repositories, repo.ID)
	}
	w.settle()
	key := must(artifacts.ParsePrivateKey(must(os.ReadFile(filepath.Join(w.data, "signing-key.pem")))))
	db := must(sql.Open("sqlite", filepath.Join(w.data, "exitcheck.db")+"?_pragma=busy_timeout(60000)"))
	defer db.Close()
	tx := must(db.Begin())
	addRun := must(tx.Prepare(`INSERT INTO runs (id, repository, number, head, base, branch, merge_group, preview, task, verdict, projection_digest, fingerprint, digest, gist, created_at)
		VALUES ($1, $2, $3, $4, $4, 'main', FALSE, FALSE, '', $5, $6, $6, $6, $7, $8)`))
	defer addRun.Close()
	addMerge := must(tx.Prepare(`INSERT INTO checkpoints (repository, branch, sequence, sha, number, task, run, record, created_at) VALUES ($1, 'main', $2, $3, $2, '', $4, $5, $6)`))
	defer addMerge.Close()
	const span = 60 * 24 * time.Hour
	for n, start := 0, time.Now().Add(-span); n < pagePulls; n++ {
		repository, number, at := repositories[n%pageRepositories], 1+n/pageRepositories, start.Add(span/pagePulls*time.Duration(n))
		var id, head string
		for i, verdict := range [runsPerPull]string{"wait", "reject", "wait", "escalate", "accept"} {
			id, head = hashOf(n, i, 26), hashOf(n, min(i/2, 1), 40)
			stopped := map[string]string{"reject": `"stopped":["Regression tests"],`, "escalate": `"stopped":["Dependencies"],`}[verdict]
			gist := fmt.Sprintf(`{"title":"Validate the IBAN of payment %d","headline":"1 of 3 conditions is open","author":"agent[bot]","agent":"agent[bot]",%s"took":250000000}`, n, stopped)
			must(addRun.Exec(id, repository, number, head, verdict, "sha256:"+hashOf(n, i, 64), gist, at.Add(time.Duration(i)*time.Second).UnixMicro()))
		}
		if n/pageRepositories%2 == 0 {
			merge := artifacts.Checkpoint{Repository: "acme/service", Commit: head, Tree: head, Kind: artifacts.Accepted, PullRequest: number, MergedBy: "agent[bot]", MergedAt: at}
			must(addMerge.Exec(repository, number, head, id, must(merge.Sign(key)), at.UnixMicro()))
		}
	}
	check(tx.Commit())
	return w
}

func hashOf(a, b, digits int) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, a, b)))[:digits]
}

const viewer = "maintainer"

// viewer signs in, and returns a contender that reads a page.
func (w *world) viewer(path, holds string) func() usage {
	w.BrowseAs(viewer)
	browser := http.Client{Jar: must(cookiejar.New(nil))}
	get := func(path string) string {
		response, err := browser.Get(w.address + path)
		check(err)
		defer response.Body.Close()
		require(response.StatusCode == http.StatusOK, "%s: %s", path, response.Status)
		return string(must(io.ReadAll(response.Body)))
	}
	get("/sign-in")
	return func() usage {
		start := time.Now()
		require(strings.Contains(get(path), holds), "%s lacks %s", path, holds)
		return usage{wall: since(start)}
	}
}
