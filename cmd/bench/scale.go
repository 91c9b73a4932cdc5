package main

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"exitcheck/internal/rig/githubtest"
)

// scaleRows takes the usual size for the baseline of ten times that.
func scaleRows(b bench) []row {
	var rows []row
	add := func(what string, usual int, large, small usage) {
		rows = append(rows,
			within(fmt.Sprintf("Ten times %s %s", count(usual), what), large.wall, small.wall, 12),
			within("… memory", large.peak, small.peak, 12))
	}
	for _, c := range []struct {
		what    string
		usual   int
		prepare func(n int) func() usage
	}{
		{"files, 20 changed", 10_000, func(n int) func() usage {
			return b.rejection(b.monorepo(fmt.Sprint("files", n), n, n/500), forbiddenModule)
		}},
		{"tests", 10_000, func(n int) func() usage { return b.tested(n)(b) }},
		{"findings", 2000, func(n int) func() usage { judge, _, _ := b.scanned(codeQL, n); return judge }},
		{"dependencies", 1500, b.locked},
	} {
		large, small := race(c.prepare(10*c.usual), c.prepare(c.usual))
		add(c.what, c.usual, large, small)
	}
	add("open pull requests", burstPulls, b.backlog(10*burstPulls), b.backlog(burstPulls))
	return rows
}

// tested makes two reports, and returns a contender for each build that is to judge them.
func (b bench) tested(tests int) func(bench) func() usage {
	name := fmt.Sprint("tests", tests)
	repo := b.repository(name, strings.TrimPrefix(testedContract, "version: 1\n"), nil, files{sourcePath(0): "package p\n"})
	head, base := b.write(name+"-head.xml", junit(tests, 1, true)), b.write(name+"-base.xml", junit(tests, 0, false))
	return func(build bench) func() usage {
		return build.rejection(repo, "com.example.payments.Suite0Test.handlesCase0", "--evidence", "unit="+head, "--baseline", "unit="+base)
	}
}

// junit writes a report as Surefire does, with times that depend on the run.
func junit(tests, run int, firstFails bool) string {
	const perSuite = 20
	var report strings.Builder
	report.WriteString("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n")
	for suite := range tests / perSuite {
		class := fmt.Sprintf("com.example.payments.Suite%dTest", suite)
		fmt.Fprintf(&report, "<testsuite name=%q tests=\"%d\">\n", class, perSuite)
		for n := range perSuite {
			outcome := ""
			if firstFails && suite+n == 0 {
				outcome = `<failure message="expected 422 but was 200"/>`
			}
			fmt.Fprintf(&report, "  <testcase name=\"handlesCase%d\" classname=%q time=\"0.%03d\">%s</testcase>\n", n, class, (suite*n+run)%1000, outcome)
		}
		report.WriteString("</testsuite>\n")
	}
	return report.String() + "</testsuites>\n"
}

// locked updates every tenth package of a package-lock.json, and adds one that is not allowed.
func (b bench) locked(packages int) func() usage {
	project := func(updated bool) files {
		var direct, entries []string
		add := func(name, version, needs string) {
			hash := sha512.Sum512([]byte(name + version))
			entries = append(entries, fmt.Sprintf(`"node_modules/%s": {"version": %q, "resolved": "https://npm.example.com/%[1]s/-/%[1]s-%[2]s.tgz", `+
				`"integrity": "sha512-%s", "license": "MIT", "dependencies": {%s}}`, name, version, base64.StdEncoding.EncodeToString(hash[:]), needs))
		}
		for n := range packages {
			version := "1.0.0"
			if updated && n%10 == 0 {
				version = "1.1.0"
			}
			if n%30 == 0 {
				direct = append(direct, fmt.Sprintf(`"library-%d": "^1.0.0"`, n))
			}
			add(fmt.Sprint("library-", n), version, fmt.Sprintf(`"library-%d": "^1.0.0", "library-%d": "^1.0.0"`, (n+1)%packages, (n+packages/2)%packages))
		}
		if updated {
			direct = append(direct, `"unheard-of": "^1.0.0"`)
			add("unheard-of", "1.0.0", "")
		}
		manifest := `{"name": "shop", "dependencies": {` + strings.Join(direct, ",\n") + "}}"
		return files{
			"package.json":      manifest,
			"package-lock.json": `{"name": "shop", "lockfileVersion": 3, "packages": {"": ` + manifest + ",\n" + strings.Join(entries, ",\n") + "}}",
		}
	}
	return b.rejection(b.repository(fmt.Sprint("packages", packages), "conditions: [dependencies: {}]", project(false), project(true)), "unheard-of")
}

// backlog tells a server of pull requests whose CI has ended, all at once, and waits for every verdict and comment.
func (b bench) backlog(open int) usage {
	w := b.serve(testedContract)
	defer w.stop()
	var pulls []*githubtest.Pull
	w.Hold()
	for n := 1; n <= open; n++ {
		pr := w.propose(n)
		pr.Run("ci.yml").Upload("junit", testReport(n)).Complete("success")
		pulls = append(pulls, pr)
	}
	start := time.Now()
	w.Release()
	w.settle()
	took := since(start)
	requireVerdicts(pulls)
	used := w.stop()
	used.wall = took
	return used
}
