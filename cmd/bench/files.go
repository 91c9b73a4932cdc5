package main

import (
	"fmt"
	"os"
	"strings"
)

const forbiddenModule = "example.com/unheard/of"

func fileRows(b bench) []row {
	const total, changed = 100_000, 20
	repo := b.monorepo("monorepo", total, changed)
	ours, theirs := race(b.rejection(repo, forbiddenModule), func() usage {
		base, first := b.timed(repo, "git", "merge-base", "main", "topic")
		paths, second := b.timed(repo, "git", "diff-tree", "-r", "--raw", base, "topic")
		require(strings.Count(paths, "\n")+1 == changed, "git diff-tree lists other than %d files:\n%s", changed, paths)
		return first.then(second)
	})
	now, before := race(b.rejection(repo, forbiddenModule), b.released().rejection(repo, forbiddenModule))
	first, firstBefore := race(func() usage {
		check(os.RemoveAll(b.file("home")))
		return b.rejection(repo, forbiddenModule)()
	}, b.released().rejection(repo, forbiddenModule))
	return []row{
		within("20 files changed among 100,000", ours.wall, theirs.wall, 6),
		fraction("… beside "+lastRelease, now.wall, before.wall, 2),
		beside("… the first time on that base, beside "+lastRelease, first.wall, firstBefore.wall, "", false),
	}
}

// monorepo changes files all over the tree, and adds two modules to a go.mod of 80, of which one is allowed.
func (b bench) monorepo(name string, total, changed int) string {
	const contract = `conditions:
  - scope: {allow: [services/, go.mod], deny: ["**/secrets/**"]}
  - protected: {paths: ["**/*_acceptance_test.go", db/migrations/]}
  - dependencies: {allow: {go: ["golang.org/x/**"]}}
`
	manifest := "module example.com/monorepo\n\ngo 1.26\n\nrequire (\n"
	for n := range 80 {
		manifest += fmt.Sprintf("\texample.com/vendor%d/library v1.%[1]d.0\n", n)
	}
	base := files{"go.mod": manifest + ")\n"}
	change := files{"go.mod": manifest + "\tgolang.org/x/text v0.30.0\n\t" + forbiddenModule + " v1.0.0\n)\n"}
	for n := range total - 1 {
		base[sourcePath(n)] = fmt.Sprintf("package p\n\nfunc F%d() {}\n", n)
	}
	for n := range changed - 1 {
		path := sourcePath(n * (total / changed))
		change[path] = base[path] + "\nfunc Added() {}\n"
	}
	return b.repository(name, contract, base, change)
}
