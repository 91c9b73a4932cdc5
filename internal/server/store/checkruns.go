package store

import (
	"context"
	"time"
)

// A CheckRun is what was last written to one of the App's checks on a commit.
type CheckRun struct {
	Repository int64
	SHA, Name  string
	ID         int64
	ExternalID string // identifies its content
	Completed  bool
	SentAt     time.Time

	// UnsureUntil, if set, says that a write may have landed unseen, or may yet until then.
	UnsureUntil time.Time

	doubts int
}

// CheckRuns returns the App's checks on a commit.
func (s *Store) CheckRuns(ctx context.Context, repository int64, sha string) ([]CheckRun, error) {
	return all(ctx, s, func(c *CheckRun) []any {
		return []any{&c.Repository, &c.SHA, &c.Name, &c.ID, &c.ExternalID, &c.Completed, (*instant)(&c.SentAt), (*instant)(&c.UnsureUntil), &c.doubts}
	}, `SELECT repository, sha, name, id, external_id, completed, sent_at, unsure_until, doubts FROM check_runs
		WHERE repository = $1 AND sha = $2 ORDER BY name`, repository, sha)
}

// SaveCheckRun records a check's state. A doubt that was raised since it was read stays.
func (s *Store) SaveCheckRun(ctx context.Context, c CheckRun) error {
	return s.exec(ctx, `
		INSERT INTO check_runs (repository, sha, name, id, external_id, completed, sent_at, unsure_until) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (repository, sha, name) DO UPDATE SET id = $4, external_id = $5, completed = $6, sent_at = $7,
			unsure_until = CASE WHEN check_runs.doubts = $9 OR excluded.unsure_until > 0 THEN excluded.unsure_until ELSE 1 END`,
		c.Repository, c.SHA, c.Name, c.ID, text(c.ExternalID), c.Completed, instant(c.SentAt), instant(c.UnsureUntil), c.doubts)
}

// ForgetCheckRuns makes the next judgement of a commit write its completed checks anew, changed or not.
func (s *Store) ForgetCheckRuns(ctx context.Context, repository int64, sha string) error {
	return s.exec(ctx, `UPDATE check_runs SET external_id = '' WHERE repository = $1 AND sha = $2 AND completed`, repository, sha)
}

// doubting marks checks as unsure, and leaves a later time as it is.
const doubting = `UPDATE check_runs SET doubts = doubts + 1, unsure_until = CASE WHEN unsure_until > 0 THEN unsure_until ELSE 1 END `

// DoubtCheckRuns makes the next judgement of a commit ask GitHub what its checks say.
func (s *Store) DoubtCheckRuns(ctx context.Context, repository int64, sha string) error {
	return s.exec(ctx, doubting+`WHERE repository = $1 AND sha = $2`, repository, sha)
}
