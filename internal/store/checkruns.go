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

	// UnsureUntil, if set, says that a write may have landed unseen, or may yet until then.
	UnsureUntil time.Time
}

// CheckRuns returns the App's checks on a commit.
func (s *Store) CheckRuns(ctx context.Context, repository int64, sha string) ([]CheckRun, error) {
	return all(ctx, s, func(c *CheckRun) []any {
		return []any{&c.Repository, &c.SHA, &c.Name, &c.ID, &c.ExternalID, &c.Completed, (*instant)(&c.UnsureUntil)}
	}, `SELECT repository, sha, name, id, external_id, completed, unsure_until FROM check_runs WHERE repository = $1 AND sha = $2 ORDER BY name`, repository, sha)
}

// SaveCheckRun records a check's state.
func (s *Store) SaveCheckRun(ctx context.Context, c CheckRun) error {
	return s.exec(ctx, `
		INSERT INTO check_runs (repository, sha, name, id, external_id, completed, unsure_until) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (repository, sha, name) DO UPDATE SET id = $4, external_id = $5, completed = $6, unsure_until = $7`,
		c.Repository, c.SHA, c.Name, c.ID, text(c.ExternalID), c.Completed, instant(c.UnsureUntil))
}

// ForgetCheckRuns makes the next judgement of a commit write its completed checks anew, changed or not.
func (s *Store) ForgetCheckRuns(ctx context.Context, repository int64, sha string) error {
	return s.exec(ctx, `UPDATE check_runs SET external_id = '' WHERE repository = $1 AND sha = $2 AND completed`, repository, sha)
}

// DoubtCheckRuns makes the next judgement of a commit ask GitHub what its checks say.
func (s *Store) DoubtCheckRuns(ctx context.Context, repository int64, sha string) error {
	return s.exec(ctx, `UPDATE check_runs SET unsure_until = $3 WHERE repository = $1 AND sha = $2 AND unsure_until < $3`, repository, sha, now())
}
