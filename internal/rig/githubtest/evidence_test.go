package githubtest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v66/github"
)

func (w *world) artifacts(run *Run) []*github.Artifact {
	return got(w.api.Actions.ListWorkflowRunArtifacts(w.t.Context(), owner, name, run.ID, nil)).Artifacts
}

func (w *world) signedURL(a *github.Artifact) string {
	return got(w.api.Actions.DownloadArtifact(w.t.Context(), owner, name, a.GetID(), 0)).String()
}

func (w *world) download(a *github.Artifact) []byte {
	return w.get(w.signedURL(a), "Authorization", "").body
}

func TestFindingWorkflowRuns(t *testing.T) {
	w := newWorld(t)
	w.repo.Push("main", Commit{Files: Files{".github/workflows/idle.yml": ""}})
	pr := w.open("a")
	baseline := w.repo.Run("ci.yml", "main").Cancel()
	head := pr.Run("ci.yml").Complete("success")
	target := pr.RunTarget("label.yml")
	waiting := pr.RunAwaitingApproval("ci.yml")
	group := pr.Enqueue(MergeCommit).Run("ci.yml")
	w.repo.Run("ci.yml", "main").Delete()
	moment := got(w.api.Actions.GetWorkflowRunByID(t.Context(), owner, name, head.ID)).GetCreatedAt().Format(time.RFC3339)

	for path, want := range map[string][]*Run{
		"runs":                                         {group, waiting, target, head, baseline},
		"runs?head_sha=" + pr.Head():                   {waiting, head},
		"runs?head_sha=" + w.repo.SHA("main"):          {target, baseline},
		"runs?status=action_required":                  {waiting},
		"runs?status=in_progress&event=merge_group":    {group},
		"runs?created=%3C" + moment:                    {baseline},
		"runs?created=%3C%3D" + moment:                 {head, baseline},
		"runs?created=%3E" + moment:                    {group, waiting, target},
		"runs?created=2020-01-01.." + moment:           {head, baseline},
		"workflows/ci.yml/runs?branch=main&event=push": {baseline},
		"workflows/idle.yml/runs":                      {},
	} {
		t.Run(path, func(t *testing.T) {
			listed := decoded[github.WorkflowRuns](w.get(repoPath + "/actions/" + path).body)
			equal(t, each(listed.WorkflowRuns, (*github.WorkflowRun).GetID), each(want, func(r *Run) int64 { return r.ID }))
		})
	}
	equal(t, w.get(repoPath+"/actions/workflows/missing.yml/runs").status, 404)
	equal(t, head.Tested(), w.repo.SHA("refs/pull/1/merge"))
	waiting.Approve().Complete("failure")
	equal(t, got(w.api.Actions.GetWorkflowRunByID(t.Context(), owner, name, waiting.ID)).GetRunAttempt(), 2)
}

func TestArtifactsAcrossAttempts(t *testing.T) {
	w := newWorld(t)
	run := w.repo.Run("ci.yml", "main")
	reports := func() []string {
		return each(w.artifacts(run), func(a *github.Artifact) string {
			content := w.download(a)
			return string(ok(fs.ReadFile(ok(zip.NewReader(bytes.NewReader(content), int64(len(content)))), "unit.xml")))
		})
	}
	run.Upload("reports", Files{"unit.xml": "overwritten"}).Upload("reports", Files{"unit.xml": "first"}).Complete("failure")
	run.RerunFailed().Upload("reports", Files{"unit.xml": "second"}).Complete("success")
	equal(t, reports(), []string{"second", "first"})
	equal(t, len(w.artifacts(run.RerunAll())), 0)

	raw := w.artifacts(run.UploadRaw("unit.xml", []byte("<testsuite/>")))[0]
	equal(t, string(w.download(raw)), "<testsuite/>")
	equal(t, w.get(w.signedURL(raw)+"x", "Authorization", "").status, 403)
	run.Expire()
	equal(t, w.artifacts(run)[0].GetExpired(), true)
	equal(t, w.get(raw.GetArchiveDownloadURL()).status, 410)
}

const sarifWithExtras = `{"version": "2.1.0", "runs": [{
	"tool": {"driver": {"name": "Scanner", "rules": [{"id": "R1", "properties": {"security-severity": "7.5", "secret": 1}}]}},
	"invocations": [{"executionSuccessful": true}],
	"results": [{"ruleId": "R1", "message": {"text": "wrong"}, "suppressions": [{"kind": "inSource"}],
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": "a"}, "region": {"startLine": 3, "snippet": {"text": "x"}}}}]}]}]}`

func TestCodeScanningGivesBackASubset(t *testing.T) {
	w := newWorld(t)
	const analyses = repoPath + "/code-scanning/analyses"
	equal(t, w.get(analyses).status, 404)
	pr := w.open("a")
	w.repo.Analyse(Analysis{SARIF: sarifWithExtras})
	pr.Analyse(Analysis{SARIF: sarifWithExtras})
	pr.Analyse(Analysis{SARIF: sarifWithExtras, Ref: "head"})

	main, merge := w.repo.SHA("main"), w.repo.SHA("refs/pull/1/merge")
	list := func(query string) []*github.ScanningAnalysis {
		return decoded[[]*github.ScanningAnalysis](w.get(analyses + "?" + query).body)
	}
	for query, want := range map[string][]string{
		"tool_name=Scanner": {pr.Head(), merge, main}, "tool_name=Other": {}, "ref=main": {main}, "ref=refs/pull/1/merge": {merge}, "pr=1": {pr.Head(), merge},
	} {
		equal(t, each(list(query), (*github.ScanningAnalysis).GetCommitSHA), want)
	}
	id := list("")[0].GetID()
	equal(t, got(w.api.CodeScanning.GetAnalysis(t.Context(), owner, name, id)).GetResultsCount(), 1)
	sarif := string(w.get(fmt.Sprint(analyses, "/", id), "Accept", sarifType).body)
	contains(t, sarif, `"security-severity":"7.5"`, `"startLine":3`, `"github/alertNumber":1`)
	for _, dropped := range []string{"secret", "invocations", "suppressions", "snippet"} {
		equal(t, strings.Contains(sarif, dropped), false)
	}
	w.repo.DisableCodeScanning()
	equal(t, w.get(analyses).status, 403)
}
