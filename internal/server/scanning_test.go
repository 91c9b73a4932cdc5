package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const scanned = "version: 1\nevidence:\n  codeql: {code_scanning: CodeQL}\nconditions:\n  - sast: {evidence: [codeql]}\n"

func sarif(lines ...int) string {
	var results []string
	for _, line := range lines {
		results = append(results, fmt.Sprintf(`{"ruleId":"go/sql-injection","level":"error","message":{"text":"tainted"},
			"locations":[{"physicalLocation":{"artifactLocation":{"uri":"src/pay.go"},"region":{"startLine":%d}}}]}`, line))
	}
	return `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"CodeQL"}},"results":[` + strings.Join(results, ",") + `]}]}`
}

func TestCodeScanningAsASource(t *testing.T) {
	w, repo := start(t, scanned)
	repo.Push("main", push("src/pay.go", "package pay\nold()\n"))
	repo.Analyse(githubtest.Analysis{SARIF: sarif(2), Category: "go"})
	repo.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "js"})

	pr := repo.Open(proposal{By: agent, Files: files{"src/pay.go": "package pay\n\nold()\n"}})
	stays(t, w, pr, "in_progress", "awaited from code scanning")
	pr.Analyse(githubtest.Analysis{SARIF: sarif(3), Category: "go"})
	stays(t, w, pr, "in_progress", "the category `js`")
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "js"})
	stays(t, w, pr, "success", "1 in the baseline too")

	pr.Push(push("src/pay.go", "package pay\n\nold()\nfresh()\n"))
	stays(t, w, pr, "in_progress") // the analyses are of the head before
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "js"})
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "go", Error: "the build failed"})
	stays(t, w, pr, "failure", "the build failed")
	pr.Analyse(githubtest.Analysis{SARIF: sarif(3, 4), Category: "go"})
	stays(t, w, pr, "failure", "`src/pay.go:4`")

	repo.DisableCodeScanning()
	stays(t, w, repo.Open(inScope()), "failure", "code scanning is off")
}

func TestAnotherWorkflowsAnalysisDoesNotCount(t *testing.T) {
	w, repo := start(t, scanned)
	repo.Analyse(githubtest.Analysis{SARIF: sarif()})
	pr := repo.Open(inScope())
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Workflow: "mine.yml"})
	stays(t, w, pr, "in_progress", "which does not analyse `main`")
	pr.Analyse(githubtest.Analysis{SARIF: sarif(1)})
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Workflow: "mine.yml"})
	stays(t, w, pr, "failure", "`src/pay.go:1`")
	neverPassed(t, repo, pr.Head())
}

func TestAnAnalysisFromBeforeARetargetDoesNotCount(t *testing.T) {
	for _, ref := range []string{"merge", "head"} {
		t.Run(ref, func(t *testing.T) {
			w, repo := start(t, scanned)
			repo.Analyse(githubtest.Analysis{SARIF: sarif()})
			repo.ForcePush("mine", "main")
			pr := repo.Open(proposal{By: agent, Base: "mine", Files: inScope().Files})
			pr.Analyse(githubtest.Analysis{SARIF: sarif(), Ref: ref})
			pr.Retarget("main")
			stays(t, w, pr, "in_progress", "given another base")
			pr.Analyse(githubtest.Analysis{SARIF: sarif(), Ref: ref})
			stays(t, w, pr, "success")
		})
	}
}

func TestALateAnalysisOfTheBaseIsAwaited(t *testing.T) {
	w, repo := start(t, scanned)
	repo.Analyse(githubtest.Analysis{SARIF: sarif()})
	repo.Push("main", push("src/pay.go", "old()\n"))
	late := repo.Run("codeql.yml", "main")
	pr := repo.Open(proposal{By: agent, Files: files{"src/more.go": "package pay\n"}})
	pr.Analyse(githubtest.Analysis{SARIF: sarif(1)})
	stays(t, w, pr, "in_progress", "has a baseline that is still running")
	repo.Analyse(githubtest.Analysis{SARIF: sarif(1)})
	late.Complete("success")
	stays(t, w, pr, "success", "1 in the baseline too")
}

func TestACategoryThatTheBaseGaveUpIsNotAwaited(t *testing.T) {
	w, repo := start(t, scanned)
	repo.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "go"})
	repo.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "js"})
	repo.Push("main", push("a", "1"))
	repo.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "go"})
	repo.Run("codeql.yml", "main").Complete("success")
	pr := repo.Open(inScope())
	pr.Analyse(githubtest.Analysis{SARIF: sarif(), Category: "go"})
	stays(t, w, pr, "success")
}
