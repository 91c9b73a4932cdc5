package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/pressly/goose/v3"
)

// A Kind is a kind of subject.
type Kind string

// The kinds of subject, with what their Scope and Name are.
const (
	Commit       Kind = "commit"       // repository, commit id: judge it and publish its check runs
	Comment      Kind = "comment"      // repository, pull request's number: bring its comment up to date
	Issue        Kind = "issue"        // repository, issue's number: answer its block if that is broken
	Survey       Kind = "survey"       // repository: read its contract, and wake what a change of it affects
	Sweep        Kind = "sweep"        // repository: find what deliveries did not tell
	Baseline     Kind = "baseline"     // repository, branch: keep its newest evidence
	Ledger       Kind = "ledger"       // repository, branch: extend its chain of checkpoints
	Installation Kind = "installation" // installation: list its repositories
	Upkeep       Kind = "upkeep"       // none, the maintenance job's name
)

// A Subject is something to look at again. Only one worker has it at a time, and
// however often it is woken meanwhile, it is looked at once more afterwards.
type Subject struct {
	Installation int64
	Kind         Kind
	Scope        int64
	Name         string
}

func (s Subject) String() string { return fmt.Sprintf("%s %d %s", s.Kind, s.Scope, s.Name) }

// A Cause says why subjects are woken. The zero Cause is background work, which yields to the urgent.
type Cause struct {
	Urgent   bool
	Delivery string
}

// Wake asks for the subjects to be looked at, and commits a job to do it. Background
// work never cuts short the pause of a subject that is failing, or two could wake each other for ever.
func (s *Store) Wake(ctx context.Context, cause Cause, subjects ...Subject) error {
	if len(subjects) == 0 {
		return nil
	}
	return s.Atomically(ctx, func(s *Store) error {
		var jobs []int64
		for _, subject := range subjects {
			at := now()
			// A subject that was already wanted has its job, and one that is held gets another when it is let go.
			needsJob, err := orZero(one(ctx, s, scalar[bool], `
				INSERT INTO subjects (kind, scope, name, installation, wanted_at, urgent, delivery) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (kind, scope, name) DO UPDATE SET installation = $4, urgent = subjects.urgent OR $6,
					delivery = coalesce(nullif($7, ''), subjects.delivery),
					wanted_at = CASE WHEN subjects.wanted_at > 0 AND subjects.installation = $4 THEN subjects.wanted_at ELSE $5 END
				WHERE $6 OR subjects.failures = 0 OR subjects.due_at = 0 OR subjects.installation <> $4
				RETURNING holder = '' AND wanted_at = $5`,
				subject.Kind, subject.Scope, subject.Name, subject.Installation, at, cause.Urgent, text(cause.Delivery)))
			if err != nil {
				return err
			}
			if needsJob {
				jobs = append(jobs, subject.Installation)
			}
		}
		return s.addJobs(ctx, jobs...)
	})
}

// WakeAt asks for a subject to be looked at no later than the given time, in the background.
func (s *Store) WakeAt(ctx context.Context, at time.Time, subject Subject) error {
	return s.exec(ctx, `
		INSERT INTO subjects (kind, scope, name, installation, due_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (kind, scope, name) DO UPDATE SET installation = $4,
			due_at = CASE WHEN subjects.due_at BETWEEN 1 AND $5 THEN subjects.due_at ELSE $5 END`,
		subject.Kind, subject.Scope, subject.Name, subject.Installation, instant(at))
}

// RetryNow ends the pauses of an installation's failing subjects.
func (s *Store) RetryNow(ctx context.Context, installation int64) error {
	return s.exec(ctx, `UPDATE subjects SET due_at = $2 WHERE installation = $1 AND failures > 0`, installation, now())
}

// LeaseTime is how long a lease lasts unless it is renewed. So a worker that has died is noticed
// within this time, however long its work would have taken.
const LeaseTime = 30 * time.Second

// A Lease is one worker's sole right to work on a subject.
type Lease struct {
	Subject
	Cause
	WantedAt     time.Time
	Failures     int // in a row, just before this lease
	FailingSince time.Time
	CrashRecord

	holder string
}

func leaseColumns(t *Lease) []any {
	return []any{&t.Installation, &t.Kind, &t.Scope, &t.Name, &t.Urgent, &t.Delivery, (*instant)(&t.WantedAt), &t.Failures, (*instant)(&t.FailingSince)}
}

// Claim leases an installation's urgent or else oldest subject, or returns ErrNotFound.
func (s *Store) Claim(ctx context.Context, installation int64) (lease Lease, err error) {
	locks := []string{""}
	if s.dialect == goose.DialectPostgres {
		// A row may be locked by a second waking, which commits no job, so the last rows are waited for.
		locks = []string{" FOR UPDATE SKIP LOCKED", " FOR UPDATE"}
	}
	err = s.Atomically(ctx, func(s *Store) error {
		for _, lock := range locks {
			lease, err = one(ctx, s, leaseColumns, `
				SELECT installation, kind, scope, name, urgent, delivery, wanted_at, failures, failing_since FROM subjects
				WHERE installation = $1 AND wanted_at > 0 AND holder = '' ORDER BY urgent DESC, wanted_at LIMIT 1`+lock, installation)
			if !errors.Is(err, ErrNotFound) {
				break
			}
		}
		if err != nil {
			return err
		}
		if lease.CrashRecord, err = s.crashRecord(ctx, lease.Subject); err != nil {
			return err
		}
		lease.holder = rand.Text()
		return s.exec(ctx, `
			UPDATE subjects SET wanted_at = 0, due_at = 0, urgent = FALSE, holder = $4, held_until = $5
			WHERE kind = $1 AND scope = $2 AND name = $3`,
			lease.Kind, lease.Scope, lease.Name, lease.holder, instant(time.Now().Add(LeaseTime)))
	})
	return lease, err
}

// ErrLeaseLost is the error for a lease that ran out before it was renewed.
var ErrLeaseLost = errors.New("another worker has taken over")

// Renew extends a lease by LeaseTime from now, or returns ErrLeaseLost.
func (s *Store) Renew(ctx context.Context, lease Lease) error {
	return s.Atomically(ctx, func(s *Store) error {
		_, err := one(ctx, s, scalar[string], `
			UPDATE subjects SET held_until = $5 WHERE kind = $1 AND scope = $2 AND name = $3 AND holder = $4 RETURNING holder`,
			lease.Kind, lease.Scope, lease.Name, lease.holder, instant(time.Now().Add(LeaseTime)))
		if errors.Is(err, ErrNotFound) {
			return ErrLeaseLost
		}
		return err
	})
}

// A Result says what the work on a subject achieved.
type Result string

// The results. Work that is postponed, as by a rate limit, adds no failure and clears none.
const (
	Done      Result = "done"
	Failed    Result = "failed"
	Postponed Result = "postponed"
)

// An Outcome is how the work on a subject ended.
type Outcome struct {
	Result Result
	Next   time.Time // when to look again, if nothing wakes the subject sooner; zero for never
}

// Release ends a lease, and adds a job if its installation has more subjects waiting.
func (s *Store) Release(ctx context.Context, lease Lease, outcome Outcome) error {
	failures, since := lease.Failures, lease.FailingSince
	switch outcome.Result {
	case Done:
		failures, since = 0, time.Time{}
	case Failed:
		failures, since = failures+1, cmp.Or(since, time.Now())
	}
	return s.Atomically(ctx, func(s *Store) error {
		// After a failure, a background waking is dropped: the retry will cover it.
		installation, err := one(ctx, s, scalar[int64], `
			UPDATE subjects SET holder = '', held_until = 0, failures = $5, failing_since = $6, urgent = urgent OR $8,
				due_at = CASE WHEN due_at > 0 AND ($7 = CAST(0 AS BIGINT) OR due_at < $7) THEN due_at ELSE $7 END,
				wanted_at = CASE WHEN $9 AND NOT urgent THEN 0 ELSE wanted_at END
			WHERE kind = $1 AND scope = $2 AND name = $3 AND holder = $4 RETURNING installation`,
			lease.Kind, lease.Scope, lease.Name, lease.holder, failures, instant(since), instant(outcome.Next),
			outcome.Result != Done && lease.Urgent, outcome.Result == Failed && !outcome.Next.IsZero())
		takenOver := errors.Is(err, ErrNotFound)
		if err != nil && !takenOver {
			return err
		}
		if (takenOver || lease.Crashes > 0) && !lease.SetAside { // the process survived, so the subject is not to blame
			if err := s.forgetCrashes(ctx, lease.Subject); err != nil {
				return err
			}
		}
		if takenOver {
			return s.addJobIfWaiting(ctx, lease.Installation)
		}
		err = s.exec(ctx, `DELETE FROM subjects WHERE kind = $1 AND scope = $2 AND name = $3 AND wanted_at = 0 AND due_at = 0`,
			lease.Kind, lease.Scope, lease.Name)
		if err == nil && installation != lease.Installation {
			err = s.addJobIfWaiting(ctx, installation)
		}
		if err != nil {
			return err
		}
		return s.addJobIfWaiting(ctx, lease.Installation)
	})
}

// WakeDue wakes the subjects that are due, and takes back those whose lease ends by the given time.
func (s *Store) WakeDue(ctx context.Context, heldUntil time.Time) error {
	const due = `due_at BETWEEN 1 AND $1 OR held_until BETWEEN 1 AND $2`
	at := now()
	if some, err := all(ctx, s, scalar[string], `SELECT kind FROM subjects WHERE `+due+` LIMIT 1`, at, instant(heldUntil)); len(some) == 0 {
		return err
	}
	return s.Atomically(ctx, func(s *Store) error {
		if err := s.countCrashes(ctx, heldUntil); err != nil {
			return err
		}
		installations, err := all(ctx, s, scalar[int64], `
			UPDATE subjects SET due_at = 0, wanted_at = CASE WHEN wanted_at > 0 THEN wanted_at ELSE $1 END,
				urgent = urgent OR held_until BETWEEN 1 AND $2,
				holder = CASE WHEN held_until > $2 THEN holder ELSE '' END,
				held_until = CASE WHEN held_until > $2 THEN held_until ELSE 0 END
			WHERE `+due+` RETURNING installation`, at, instant(heldUntil))
		if err != nil {
			return err
		}
		return s.addJobs(ctx, installations...)
	})
}

// A Backlog describes the work that is waiting.
type Backlog struct {
	Waiting, Running, Failing int
	Postponed                 int       // of the urgent
	Oldest                    time.Time // since when the oldest has waited
}

// Backlog measures the queue.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	return one(ctx, s, func(b *Backlog) []any {
		return []any{&b.Waiting, &b.Running, &b.Failing, &b.Postponed, (*instant)(&b.Oldest)}
	}, `
		SELECT count(*) FILTER (WHERE wanted_at > 0), count(*) FILTER (WHERE holder <> ''), count(*) FILTER (WHERE failures > 0),
			count(*) FILTER (WHERE urgent AND wanted_at = 0 AND failures = 0), coalesce(min(wanted_at) FILTER (WHERE wanted_at > 0), 0)
		FROM subjects`)
}

// Busy reports whether a subject is being worked on, waiting, failing, or due by a time.
func (s *Store) Busy(ctx context.Context, subject Subject, by time.Time) (bool, error) {
	return one(ctx, s, scalar[bool], `
		SELECT count(*) > 0 FROM subjects WHERE kind = $1 AND scope = $2 AND name = $3
			AND (wanted_at > 0 OR holder <> '' OR failures > 0 OR due_at BETWEEN 1 AND $4)`, subject.Kind, subject.Scope, subject.Name, instant(by))
}
