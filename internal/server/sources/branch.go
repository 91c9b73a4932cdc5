package sources

import (
	"context"
	"fmt"
	"io"
	"slices"

	"exitcheck/checks"
	"exitcheck/internal/server/github"
)

// Runs lists the latest runs of a workflow from which a branch's baseline could come, and that were not stopped.
func (s Reader) Runs(ctx context.Context, workflow, branch, tip string) ([]github.WorkflowRun, error) {
	runs, err := s.branchRuns(ctx, workflow, branch, tip)
	return slices.DeleteFunc(runs, func(run github.WorkflowRun) bool { return run.Status == "completed" && !ranToEnd(run) }), err
}

// TryRun reads a completed run's reports as a judgement would, without the cache.
func (s Reader) TryRun(ctx context.Context, need checks.Need, run github.WorkflowRun) (checks.Evidence, error) {
	reports, err := s.download(ctx, need, run)
	return reports.Evidence(checks.Origin{Commit: run.HeadSHA, URL: run.URL, Run: run.ID, Attempt: run.Attempt}), err
}

// TryAnalysis is TryRun for one analysis of code scanning.
func (s Reader) TryAnalysis(ctx context.Context, need checks.Need, analysis github.Analysis) (checks.Evidence, error) {
	need.Expect = 1
	save := func(w io.Writer, limit int64) error { return s.Repo.SARIF(ctx, analysis, w, limit) }
	reports, err := s.fetch(ctx, need, []remote{{name: fmt.Sprintf("analysis-%d.sarif", analysis.ID), save: save}})
	return reports.Evidence(checks.Origin{Commit: analysis.CommitSHA}), err
}
