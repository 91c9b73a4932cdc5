package store

import (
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
	Survey       Kind = "survey"       // repository: see what a change of its contract affects
	Sweep        Kind = "sweep"        // repository: find what deliveries did not tell
	Baseline     Kind = "baseline"     // repository, branch: keep its newest evidence
	Ledger       Kind = "ledger"       // repository, branch: extend its chain of checkpoints
	Installation Kind = "installation" // installation: list its repositories
	Upkeep       Kind = "upkeep"       // none, the chore's name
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

// Wake asks for the subjects to be looked at, and commits a job to do it.
func (s *Store) Wake(ctx context.Context, cause Cause, subjects ...Subject) error {
	if len(subjects) == 0 {
		return nil
	}
	return s.Atomically(ctx, func(s *Store) error {
		jobs := map[int64]int{}
		for _, subject := range subjects {
			at := now()
			// A subject that was already wanted has its job, and one that is held gets another when it is let go.
			needsJob, err := one(ctx, s, scalar[bool], `
				INSERT INTO subjects (kind, scope, name, installation, wanted_at, urgent, delivery) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (kind, scope, name) DO UPDATE SET installation = $4, urgent = subjects.urgent OR $6, delivery = $7,
					wanted_at = CASE WHEN subjects.wanted_at > 0 THEN subjects.wanted_at ELSE $5 END
				RETURNING holder = '' AND wanted_at = $5`,
				subject.Kind, subject.Scope, subject.Name, subject.Installation, at, cause.Urgent, text(cause.Delivery))
			if err != nil {
				return err
			}
			if needsJob && jobs[subject.Installation] < installationWorkers {
				jobs[subject.Installation]++
				if err := s.insertJob(ctx, subject.Installation); err != nil {
					return err
				}
			}
		}
		return nil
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

// A Turn is one worker's hold on a subject.
type Turn struct {
	Subject
	Cause
	WantedAt     time.Time
	Failures     int // of the turns just before this one
	FailingSince time.Time

	holder string
}

// claim takes an installation's most pressing subject, or returns ErrNotFound.
func (s *Store) claim(ctx context.Context, installation int64) (turn Turn, err error) {
	lock := ""
	if s.dialect == goose.DialectPostgres {
		lock = " FOR UPDATE SKIP LOCKED"
	}
	err = s.Atomically(ctx, func(s *Store) error {
		turn, err = one(ctx, s, func(t *Turn) []any {
			return []any{&t.Installation, &t.Kind, &t.Scope, &t.Name, &t.Urgent, &t.Delivery, (*instant)(&t.WantedAt), &t.Failures, (*instant)(&t.FailingSince)}
		}, `SELECT installation, kind, scope, name, urgent, delivery, wanted_at, failures, failing_since FROM subjects
			WHERE installation = $1 AND wanted_at > 0 AND holder = '' ORDER BY urgent DESC, wanted_at LIMIT 1`+lock, installation)
		if err != nil {
			return err
		}
		turn.holder = rand.Text()
		return s.exec(ctx, `
			UPDATE subjects SET wanted_at = 0, due_at = 0, urgent = FALSE, holder = $4, held_until = $5
			WHERE kind = $1 AND scope = $2 AND name = $3`,
			turn.Kind, turn.Scope, turn.Name, turn.holder, instant(time.Now().Add(lease)))
	})
	return turn, err
}

var errLost = errors.New("another worker has taken over")

// renew extends a turn's hold.
func (s *Store) renew(ctx context.Context, turn Turn) error {
	return s.Atomically(ctx, func(s *Store) error {
		_, err := one(ctx, s, scalar[string], `
			UPDATE subjects SET held_until = $5 WHERE kind = $1 AND scope = $2 AND name = $3 AND holder = $4 RETURNING holder`,
			turn.Kind, turn.Scope, turn.Name, turn.holder, instant(time.Now().Add(lease)))
		if errors.Is(err, ErrNotFound) {
			return errLost
		}
		return err
	})
}

// An Outcome is how a turn ended.
type Outcome struct {
	Next   time.Time // when to look again, if nothing wakes the subject sooner; zero for never
	Failed bool
}

// release ends a turn, and commits a job for whatever its installation still wants.
func (s *Store) release(ctx context.Context, turn Turn, outcome Outcome) error {
	failures, since := 0, time.Time{}
	if outcome.Failed {
		if failures, since = turn.Failures+1, turn.FailingSince; since.IsZero() {
			since = time.Now()
		}
	}
	return s.Atomically(ctx, func(s *Store) error {
		err := s.exec(ctx, `
			UPDATE subjects SET holder = '', held_until = 0, failures = $5, failing_since = $6, urgent = urgent OR $8,
				due_at = CASE WHEN due_at > 0 AND ($7 = CAST(0 AS BIGINT) OR due_at < $7) THEN due_at ELSE $7 END
			WHERE kind = $1 AND scope = $2 AND name = $3 AND holder = $4`,
			turn.Kind, turn.Scope, turn.Name, turn.holder, failures, instant(since), instant(outcome.Next), outcome.Failed && turn.Urgent)
		if err != nil {
			return err
		}
		err = s.exec(ctx, `DELETE FROM subjects WHERE kind = $1 AND scope = $2 AND name = $3 AND holder = '' AND wanted_at = 0 AND due_at = 0`,
			turn.Kind, turn.Scope, turn.Name)
		if err != nil {
			return err
		}
		more, err := orZero(one(ctx, s, scalar[string], `SELECT kind FROM subjects WHERE installation = $1 AND wanted_at > 0 AND holder = '' LIMIT 1`, turn.Installation))
		if more == "" {
			return err
		}
		return s.insertJob(ctx, turn.Installation)
	})
}

// rouse wakes the subjects that are due, and takes back those whose holder has not been heard from since the given time.
func (s *Store) rouse(ctx context.Context, heldUntil time.Time) error {
	const due = `due_at BETWEEN 1 AND $1 OR held_until BETWEEN 1 AND $2`
	at := now()
	if some, err := all(ctx, s, scalar[string], `SELECT kind FROM subjects WHERE `+due+` LIMIT 1`, at, instant(heldUntil)); len(some) == 0 {
		return err
	}
	return s.Atomically(ctx, func(s *Store) error {
		installations, err := all(ctx, s, scalar[int64], `
			UPDATE subjects SET due_at = 0, wanted_at = CASE WHEN wanted_at > 0 THEN wanted_at ELSE $1 END,
				urgent = urgent OR held_until BETWEEN 1 AND $2,
				holder = CASE WHEN held_until > $2 THEN holder ELSE '' END,
				held_until = CASE WHEN held_until > $2 THEN held_until ELSE 0 END
			WHERE `+due+` RETURNING installation`, at, instant(heldUntil))
		jobs := map[int64]int{}
		for _, installation := range installations {
			if jobs[installation]++; jobs[installation] <= installationWorkers && err == nil {
				err = s.insertJob(ctx, installation)
			}
		}
		return err
	})
}

// replaceLostJobs commits a job for each installation with subjects left waiting. A process can die between taking a job and claiming a subject.
func (s *Store) replaceLostJobs(ctx context.Context, wantedBefore time.Time) error {
	installations, err := all(ctx, s, scalar[int64],
		`SELECT DISTINCT installation FROM subjects WHERE wanted_at > 0 AND wanted_at <= $1 AND holder = ''`, instant(wantedBefore))
	for _, installation := range installations {
		err = errors.Join(err, s.Atomically(ctx, func(s *Store) error {
			var err error
			for i := 0; i < installationWorkers && err == nil; i++ {
				err = s.insertJob(ctx, installation)
			}
			return err
		}))
	}
	return err
}

// A Backlog describes the work that is waiting.
type Backlog struct {
	Waiting, Running, Failing int
	Oldest                    time.Time // since when the oldest has waited
}

// Backlog measures the queue.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	return one(ctx, s, func(b *Backlog) []any { return []any{&b.Waiting, &b.Running, &b.Failing, (*instant)(&b.Oldest)} }, `
		SELECT count(*) FILTER (WHERE wanted_at > 0), count(*) FILTER (WHERE holder <> ''), count(*) FILTER (WHERE failures > 0),
			coalesce(min(wanted_at) FILTER (WHERE wanted_at > 0), 0)
		FROM subjects`)
}
