package main

import (
	"os"
	"path/filepath"

	"exitcheck/internal/rig/githubtest"
)

// databaseRows takes what 20 more heads add to the database's files.
func databaseRows(b bench) []row {
	const heads, tests = 20, 10_000
	perHead := func(build bench) count {
		stored := func(heads int) (bytes int64) {
			w := build.serve(testedContract)
			defer w.stop()
			w.repo.Push("main", githubtest.Commit{Files: files{"NEWS.md": "More tests."}})
			w.repo.Run("ci.yml", "main").Upload("junit", files{"junit.xml": junit(tests, 0, false)}).Complete("success")
			for n := 1; n <= heads; n++ {
				pr := w.propose(n)
				pr.Run("ci.yml").Upload("junit", files{"junit.xml": junit(tests, n, false)}).Complete("success")
				pr.WaitCheck("success")
			}
			w.settle()
			w.stop()
			for _, file := range must(filepath.Glob(filepath.Join(w.data, "*.db*"))) {
				bytes += must(os.Stat(file)).Size()
			}
			return bytes
		}
		return count((stored(1+heads) - stored(1)) / heads / 1000)
	}
	return []row{under("KB in the database for a head with 10,000 tests, beside "+lastRelease, perHead(b), perHead(b.released()), 50)}
}
