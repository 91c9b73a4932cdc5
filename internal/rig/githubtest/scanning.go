package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Analysis is an upload to code scanning.
type Analysis struct {
	SARIF    string // each of its runs becomes one analysis, of the tool that it names
	Ref      string // a branch or a whole ref
	SHA      string // default the commit at Ref
	Category string
	Workflow string // that uploaded it; default "codeql.yml"
	Default  bool   // it comes from the default setup, and from no workflow
	Error    string // why the analysis failed
}

type scanning struct {
	disabled bool
	analyses []*analysis
	alerts   map[string]int // numbers, by tool, rule and place
}

type analysis struct {
	Analysis
	id      int64
	repo    *Repo
	run     sarifRun
	created time.Time
}

// Analyse uploads an analysis, by default of the default branch. The App gets no delivery.
func (r *Repo) Analyse(upload Analysis) {
	defer r.server.step()()
	r.analyse(upload)
}

// Analyse uploads an analysis of the test merge, or with the Ref "head" of the
// head. Code scanning then completes a check run on the head, named after the tool.
func (p *Pull) Analyse(upload Analysis) {
	defer p.server.step()()
	if upload.Ref != "head" {
		p.mustTestMerge()
	}
	upload.Ref = p.ref(cmp.Or(upload.Ref, "merge"))
	for _, run := range p.repo.analyse(upload) {
		p.repo.postCheck(p.head, p.server.app("github-advanced-security"), run.Tool.Driver.Name, "success")
	}
}

// DisableCodeScanning makes its routes answer 403.
func (r *Repo) DisableCodeScanning() {
	defer r.server.edit()()
	r.scanning.disabled = true
}

func (r *Repo) analyse(upload Analysis) []sarifRun {
	s := r.server
	var log sarifLog
	if err := json.Unmarshal([]byte(upload.SARIF), &log); err != nil || len(log.Runs) == 0 {
		s.fatalf("code scanning needs SARIF with a run: %v", err)
	}
	upload.Ref = wholeRef(cmp.Or(upload.Ref, r.defaultBranch))
	upload.SHA, upload.Workflow = r.mustResolve(cmp.Or(upload.SHA, upload.Ref)).id, cmp.Or(upload.Workflow, "codeql.yml")
	for _, run := range log.Runs {
		r.scanning.analyses = append(r.scanning.analyses, &analysis{upload, s.newID(), r, r.withAlerts(run), s.clock.now()})
	}
	return log.Runs
}

func wholeRef(ref string) string {
	if strings.HasPrefix(ref, "refs/") {
		return ref
	}
	return heads + ref
}

func (a *analysis) json() object {
	driver, uploader := a.run.Tool.Driver, workflowsFolder+a.Workflow
	if a.Default {
		uploader = "dynamic/github-code-scanning/codeql"
	}
	return object{
		"id": a.id, "ref": a.Ref, "commit_sha": a.SHA, "category": a.Category, "created_at": a.created,
		"analysis_key": uploader + ":analyze", "environment": "{}", "error": a.Error, "warning": "",
		"results_count": len(a.run.Results), "rules_count": len(driver.Rules), "deletable": true,
		"tool":     object{"name": driver.Name, "version": orNull(cmp.Or(driver.SemanticVersion, driver.Version)), "guid": nil},
		"sarif_id": fmt.Sprintf("00000000-0000-0000-0000-%012x", a.id),
		"url":      fmt.Sprint(a.repo.apiURL(), "/code-scanning/analyses/", a.id),
	}
}

func scanningDisabled() reply {
	return errorReply(http.StatusForbidden, "Code scanning is not enabled for this repository.")
}

func (s *Server) listAnalyses(q *request) reply {
	switch {
	case q.repo.scanning.disabled:
		return scanningDisabled()
	case len(q.repo.scanning.analyses) == 0:
		return errorReply(http.StatusNotFound, "no analysis found")
	}
	ref, pull := q.query("ref"), q.query("pr")
	analyses := filter(q.repo.scanning.analyses, func(a *analysis) bool {
		return q.wants("tool_name", a.run.Tool.Driver.Name) && (ref == "" || wholeRef(ref) == a.Ref) &&
			(pull == "" || strings.HasPrefix(a.Ref, "refs/pull/"+pull+"/"))
	})
	if q.query("direction") != "asc" {
		slices.Reverse(analyses)
	}
	return listReply(q, "", analyses, (*analysis).json)
}

func (s *Server) getAnalysis(q *request) reply {
	if q.repo.scanning.disabled {
		return scanningDisabled()
	}
	id := q.id("analysis_id")
	found := find(q.repo.scanning.analyses, func(a *analysis) bool { return a.id == id })
	if found == nil || !strings.Contains(q.Header.Get("Accept"), sarifType) {
		return itemReply(found, (*analysis).json)
	}
	return rawReply(sarifType, encode(sarifLog{Version: "2.1.0", Runs: []sarifRun{found.run}}))
}
