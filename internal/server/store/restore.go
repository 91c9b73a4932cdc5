package store

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// LastJudged returns when a repository's newest run was made. A restore can have lost only what came later.
func (s *Store) LastJudged(ctx context.Context, repository int64) (time.Time, error) {
	at, err := orZero(one(ctx, s, scalar[instant], `SELECT created_at FROM runs WHERE repository = $1 ORDER BY created_at DESC LIMIT 1`, repository))
	return time.Time(at), err
}

func lostMergeSetting(repository int64, branch string) string {
	return fmt.Sprintf("first lost merge %d %q", repository, branch)
}

// SaveFirstLostMerge notes the earliest pull request into a branch that was merged on a run which the database lacks.
func (s *Store) SaveFirstLostMerge(ctx context.Context, repository int64, branch string, number int) error {
	return s.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, lostMergeSetting(repository, branch), strconv.Itoa(number))
}

// FirstLostMerge returns that pull request's number, or 0.
func (s *Store) FirstLostMerge(ctx context.Context, repository int64, branch string) (int, error) {
	value, err := s.Setting(ctx, lostMergeSetting(repository, branch))
	if value == "" {
		return 0, err
	}
	return strconv.Atoi(value)
}

// SaveLostAttempt stores a verdict under a task that is known only from a check run.
func (s *Store) SaveLostAttempt(ctx context.Context, r Run) error {
	return s.exec(ctx, `
		INSERT INTO lost_attempts (repository, number, head, created_at, task, verdict, gist) VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		r.Repository, r.Number, r.Head, instant(r.CreatedAt), indexable(r.Task), r.Verdict, inJSON(&r.Overview))
}

// LostAttempts is [Store.Attempts] for the verdicts that are known only from check runs. They have no artifact, and so no digest.
func (s *Store) LostAttempts(ctx context.Context, repository int64, number int, task string) ([]Run, error) {
	return all(ctx, s, func(r *Run) []any {
		r.ID, r.Repository = "lost", repository
		return []any{&r.Number, &r.Head, (*instant)(&r.CreatedAt), &r.Task, &r.Verdict, inJSON(&r.Overview)}
	}, `SELECT number, head, created_at, task, verdict, gist FROM lost_attempts
		WHERE repository = $1 AND (number = $2 OR task = $3) ORDER BY created_at`, repository, number, indexable(task))
}
