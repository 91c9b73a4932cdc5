package main

import (
	"os"

	"exitcheck/internal/rig/githubtest"
)

// The limits of one piece of evidence.
const mostTests, mostFindings = 2_000_000, 300_000

func limitRows(b bench) []row {
	judge := b.tested(mostTests)
	now, before := judge(b)(), judge(b.released())()
	scan, baseline, head := b.scanned(gosec, mostFindings-findingsPerFile)
	return []row{
		under("Memory for 2,000,000 tests and their baseline, beside "+lastRelease, now.peak, before.peak, 1<<30),
		below("Memory for 300,000 findings and their baseline", scan().peak, 1<<30),
		below("Memory of a server that gets four such heads at once, and twelve with 100,000 tests", b.crowded(baseline, head).peak, 2<<30),
	}
}

// crowded has a server judge heads with reports at the limits, in one repository, and heads with large ones in another organisation's.
func (b bench) crowded(baselineScan, headScan string) usage {
	const atLimits, large, largeTests = 4, 12, 100_000
	const contract = `version: 1
evidence: {unit: {workflow: ci.yml, artifact: junit}, scan: {workflow: ci.yml, artifact: scan}}
conditions: [regression: {evidence: [unit]}, sast: {evidence: [scan]}]
`
	w := b.serve(testedContract)
	defer w.stop()
	finish := func(run *githubtest.Run, tests, n int, scan string) {
		if run.Upload("junit", files{"junit.xml": junit(tests, n, n > 0)}); scan != "" {
			run.Upload("scan", files{"scan.sarif": string(must(os.ReadFile(scan)))})
		}
		run.Complete("success")
	}
	other := w.Repo("other/payments")
	other.Push("main", githubtest.Commit{Files: files{contractPath: testedContract}})
	w.Install("other")
	w.Hold()
	finish(other.Run("ci.yml", "main"), largeTests, 0, "")
	w.repo.Push("main", githubtest.Commit{Files: files{contractPath: contract}})
	finish(w.repo.Run("ci.yml", "main"), mostTests, 0, baselineScan)
	var pulls []*githubtest.Pull
	for n := 1; n <= atLimits; n++ {
		pulls = append(pulls, w.propose(n))
		finish(pulls[n-1].Run("ci.yml"), mostTests, n, headScan)
	}
	for n := 1; n <= large; n++ {
		pulls = append(pulls, other.Open(githubtest.Proposal{By: "agent[bot]", Files: files{sourcePath(n): "package p\n"}}))
		finish(pulls[len(pulls)-1].Run("ci.yml"), largeTests, n, "")
	}
	w.Release()
	for _, pr := range pulls {
		pr.WaitCheck("failure", "Suite0Test.handlesCase0")
	}
	return w.stop()
}
