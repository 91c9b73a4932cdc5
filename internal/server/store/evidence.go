package store

import (
	"context"
	"io"
	"math"
	"time"
)

// Evidence names the parsed reports of one attempt of a workflow run, or of one analysis.
type Evidence struct {
	Repository int64
	Need       string // a digest of what was read, and as which format
	Run        int64
	Attempt    int
	SHA        string
	Branch     string // of which it is a baseline, if any
	URL        string
	RunAt      time.Time
}

// SaveEvidence keeps parsed reports beyond the expiry of their artifacts.
func (s *Store) SaveEvidence(ctx context.Context, e Evidence, write func(io.Writer) error) error {
	packed, err := compress(write, math.MaxInt)
	if err != nil {
		return err
	}
	return s.exec(ctx, `
		INSERT INTO evidence (repository, need, run, attempt, sha, branch, url, run_at, parsed) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT DO NOTHING`,
		e.Repository, e.Need, e.Run, e.Attempt, e.SHA, text(e.Branch), text(e.URL), instant(e.RunAt), packed)
}

// Parsed returns what SaveEvidence kept, or ErrNotFound.
func (s *Store) Parsed(ctx context.Context, e Evidence) (io.Reader, error) {
	return unpack(one(ctx, s, scalar[[]byte], `SELECT parsed FROM evidence WHERE repository = $1 AND need = $2 AND run = $3 AND attempt = $4`,
		e.Repository, e.Need, e.Run, e.Attempt))
}

// KeepEvidence records that a pull request's verdict rests on a workflow run or an analysis, so that its evidence is kept.
func (s *Store) KeepEvidence(ctx context.Context, repository int64, number int, run int64) error {
	return s.exec(ctx, `INSERT INTO pull_evidence (repository, run, number) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, repository, run, number)
}

// Baselines lists the newest kept baselines, of whichever branch.
func (s *Store) Baselines(ctx context.Context, repository int64, need string, limit int) ([]Evidence, error) {
	return all(ctx, s, func(e *Evidence) []any {
		return []any{&e.Repository, &e.Need, &e.Run, &e.Attempt, &e.SHA, &e.Branch, &e.URL, (*instant)(&e.RunAt)}
	}, `SELECT repository, need, run, attempt, sha, branch, url, run_at FROM evidence
		WHERE repository = $1 AND need = $2 AND branch <> '' ORDER BY run_at DESC, attempt DESC LIMIT $3`, repository, need, limit)
}

// A WorkflowRun is the last attempt of a run that was seen to end.
type WorkflowRun struct {
	ID             int64
	Attempt        int
	SHA, Workflow  string
	Event, Branch  string
	HeadRepository int64
	Conclusion     string
	CreatedAt      time.Time
}

// SaveWorkflowRun remembers a run, unless a later attempt of it is known.
func (s *Store) SaveWorkflowRun(ctx context.Context, repository int64, r WorkflowRun) error {
	return s.exec(ctx, `
		INSERT INTO workflow_runs (repository, sha, id, attempt, workflow, event, branch, head_repository, conclusion, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (repository, sha, id) DO UPDATE SET attempt = excluded.attempt, conclusion = excluded.conclusion
		WHERE excluded.attempt > workflow_runs.attempt`,
		repository, r.SHA, r.ID, r.Attempt, text(r.Workflow), text(r.Event), text(r.Branch), r.HeadRepository, text(r.Conclusion), instant(r.CreatedAt))
}

// WorkflowRuns lists the remembered runs of a workflow on a commit.
func (s *Store) WorkflowRuns(ctx context.Context, repository int64, sha, workflow string) ([]WorkflowRun, error) {
	return all(ctx, s, func(r *WorkflowRun) []any {
		return []any{&r.SHA, &r.ID, &r.Attempt, &r.Workflow, &r.Event, &r.Branch, &r.HeadRepository, &r.Conclusion, (*instant)(&r.CreatedAt)}
	}, `SELECT sha, id, attempt, workflow, event, branch, head_repository, conclusion, created_at FROM workflow_runs
		WHERE repository = $1 AND sha = $2 AND workflow = $3 ORDER BY id DESC`, repository, sha, text(workflow))
}

// SaveTestedBase records the commit that a remembered run merged its head into.
func (s *Store) SaveTestedBase(ctx context.Context, repository int64, sha string, run int64, base string) error {
	return s.exec(ctx, `UPDATE workflow_runs SET tested_base = $4 WHERE repository = $1 AND sha = $2 AND id = $3`, repository, sha, run, base)
}

// TestedBase returns what [Store.SaveTestedBase] recorded, or "".
func (s *Store) TestedBase(ctx context.Context, repository int64, sha string, run int64) (string, error) {
	return orZero(one(ctx, s, scalar[string], `SELECT tested_base FROM workflow_runs WHERE repository = $1 AND sha = $2 AND id = $3`, repository, sha, run))
}
