package store

import (
	"context"
	"time"
)

// A process that dies cannot say why. So each subject that it had in hand becomes a suspect, whose next
// turn is a trial: it runs alone. A suspect whose turn ends is cleared. One that is alone when a
// process dies again is blamed.

// A trial is how a suspect's turn is running. It is empty until the turn begins.
type trial string

const (
	alone       trial = "alone"
	amongOthers trial = "among others"
)

// A Suspicion is what is held against a subject. The zero value is nothing.
type Suspicion struct {
	Crashes int // of processes that were working on it

	// SetAside says that it is to blame for them, and must not be worked on until RetryAt.
	// A commit has no such time: anyone can propose one, so it waits for [Store.Pardon].
	SetAside bool
	RetryAt  time.Time
}

// suspectHolders makes suspects of the subjects whose holder has not been heard from since the given time.
func (s *Store) suspectHolders(ctx context.Context, heldUntil time.Time) error {
	return s.exec(ctx, `
		INSERT INTO suspects (kind, scope, name, crashes, crashed_at) SELECT kind, scope, name, 1, CAST($2 AS BIGINT) FROM subjects WHERE held_until BETWEEN 1 AND $1
		ON CONFLICT (scope, kind, name) DO UPDATE SET crashes = suspects.crashes + 1, crashed_at = excluded.crashed_at,
			blamed = suspects.blamed OR suspects.trial = $3, trial = ''
		WHERE suspects.trial <> ''`, instant(heldUntil), now(), alone)
}

func (s *Store) suspicion(ctx context.Context, subject Subject) (Suspicion, error) {
	var crashed time.Time
	found, err := orZero(one(ctx, s, func(s *Suspicion) []any { return []any{&s.Crashes, &s.SetAside, (*instant)(&crashed)} },
		`SELECT crashes, blamed, crashed_at FROM suspects WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name))
	if found.SetAside && subject.Kind != Commit {
		const firstPause, longestPause = 30 * time.Second, 24 * time.Hour
		found.RetryAt = crashed.Add(min(firstPause<<min(2*(found.Crashes-2), 12), longestPause))
		found.SetAside = time.Now().Before(found.RetryAt)
	}
	return found, err
}

func (s *Store) saveTrial(ctx context.Context, subject Subject, how trial) error {
	return s.exec(ctx, `UPDATE suspects SET trial = $4 WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name, how)
}

func (s *Store) acquit(ctx context.Context, subject Subject) error {
	return s.exec(ctx, `DELETE FROM suspects WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name)
}

// Pardon gives a subject that was set aside one more turn, alone.
func (s *Store) Pardon(ctx context.Context, subject Subject) error {
	return s.exec(ctx, `UPDATE suspects SET blamed = FALSE WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name)
}
