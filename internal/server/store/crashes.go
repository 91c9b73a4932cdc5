package store

import (
	"context"
	"time"
)

// A process that dies cannot say why. So a crash is counted against each subject that it was working
// on, and each of those runs alone the next time. If that run ends, the count is forgotten. If the
// process dies again while the subject is alone, the subject is set aside.

// A Company says what else a process works on beside a subject that has a crash counted against it.
type Company string

// Until the work begins, the stored value is empty.
const (
	Alone       Company = "alone"
	AmongOthers Company = "among others"
)

// A CrashRecord is what is known of the processes that died while they worked on a subject.
type CrashRecord struct {
	Crashes int

	// SetAside says that the subject caused them, and must not be worked on until RetryAt.
	// A commit has no such time: anyone can propose one, so it waits for [Store.RetrySetAside].
	SetAside bool
	RetryAt  time.Time
}

// countCrashes counts a crash against each subject whose lease ends by the given time.
func (s *Store) countCrashes(ctx context.Context, heldUntil time.Time) error {
	return s.exec(ctx, `
		INSERT INTO suspects (kind, scope, name, crashes, crashed_at) SELECT kind, scope, name, 1, CAST($2 AS BIGINT) FROM subjects WHERE held_until BETWEEN 1 AND $1
		ON CONFLICT (scope, kind, name) DO UPDATE SET crashes = suspects.crashes + 1, crashed_at = excluded.crashed_at,
			blamed = suspects.blamed OR suspects.trial = $3, trial = ''
		WHERE suspects.trial <> ''`, instant(heldUntil), now(), Alone)
}

func (s *Store) crashRecord(ctx context.Context, subject Subject) (CrashRecord, error) {
	var crashed time.Time
	found, err := orZero(one(ctx, s, func(s *CrashRecord) []any { return []any{&s.Crashes, &s.SetAside, (*instant)(&crashed)} },
		`SELECT crashes, blamed, crashed_at FROM suspects WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name))
	if found.SetAside && subject.Kind != Commit {
		const firstPause, longestPause = 30 * time.Second, 24 * time.Hour
		found.RetryAt = crashed.Add(min(firstPause<<min(2*(found.Crashes-2), 12), longestPause))
		found.SetAside = time.Now().Before(found.RetryAt)
	}
	return found, err
}

// SaveCompany records whether a subject is running alone, so that it is known if the process dies.
func (s *Store) SaveCompany(ctx context.Context, subject Subject, company Company) error {
	return s.exec(ctx, `UPDATE suspects SET trial = $4 WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name, company)
}

func (s *Store) forgetCrashes(ctx context.Context, subject Subject) error {
	return s.exec(ctx, `DELETE FROM suspects WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name)
}

// RetrySetAside lets a subject that was set aside run once more, alone.
func (s *Store) RetrySetAside(ctx context.Context, subject Subject) error {
	return s.exec(ctx, `UPDATE suspects SET blamed = FALSE WHERE scope = $1 AND kind = $2 AND name = $3`, subject.Scope, subject.Kind, subject.Name)
}
