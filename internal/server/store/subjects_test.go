package store

import (
	"errors"
	"testing"
	"time"

	"exitcheck/internal/rig/storetest"
)

var urgent = Cause{Urgent: true}

func commit(installation int64, name string) Subject {
	return Subject{Installation: installation, Kind: Commit, Scope: installation, Name: name}
}

func TestAClaimWaitsForARowThatIsBeingWokenAgain(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, storetest.Postgres(t), ""), t.Context()
	must(t, s.Wake(ctx, urgent, commit(1, "a")))
	claimed := make(chan error, 1)
	must(t, s.Atomically(ctx, func(tx *Store) error {
		err := tx.Wake(ctx, urgent, commit(1, "a"))
		go func() { _, err := s.Claim(ctx, 1); claimed <- err }()
		const blocked = `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`
		for len(claimed) == 0 && !get(one(ctx, s, scalar[bool], blocked))(t) {
			<-time.After(time.Millisecond)
		}
		return err
	}))
	must(t, <-claimed)
}

func TestTheUrgentGoFirstAndThenTheOldest(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, Cause{}, commit(1, "old"), commit(1, "new")))
		must(t, s.Wake(ctx, Cause{Urgent: true, Delivery: "d1"}, commit(1, "urgent"), commit(2, "another's")))
		must(t, s.Wake(ctx, Cause{}, commit(1, "urgent"), commit(1, "old")))
		first := get(s.Claim(ctx, 1))(t)
		equal(t, []string{first.Name, first.Delivery, get(s.Claim(ctx, 1))(t).Name, get(s.Claim(ctx, 1))(t).Name}, []string{"urgent", "d1", "old", "new"})
		if _, err := s.Claim(ctx, 1); !errors.Is(err, ErrNotFound) {
			t.Errorf("a fourth claim: %v", err)
		}
		backlog := get(s.Backlog(ctx))(t)
		equal(t, backlog, Backlog{Waiting: 1, Running: 3, Oldest: backlog.Oldest})
		if backlog.Oldest.Before(first.WantedAt) {
			t.Errorf("the oldest has waited since %v", backlog.Oldest)
		}
	})
}

func TestALeaseThatEndsIsTakenOver(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, Cause{}, commit(1, "a")))
		dead := get(s.Claim(ctx, 1))(t)
		lapse := func() { must(t, s.exec(ctx, `UPDATE subjects SET held_until = 1`)) }
		lapse()
		must(t, s.Renew(ctx, dead), s.WakeDue(ctx, time.Now()))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Running: 1})

		lapse()
		must(t, s.WakeDue(ctx, time.Now()))
		heir := get(s.Claim(ctx, 1))(t)
		if err := s.Renew(ctx, dead); !errors.Is(err, ErrLeaseLost) || !heir.Urgent {
			t.Errorf("renewing a lost lease: %v; the heir: %+v", err, heir)
		}
		must(t, s.Release(ctx, dead, Outcome{Result: Done}))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Running: 1})
		must(t, s.Release(ctx, heir, Outcome{Result: Done}))
		equal(t, count(t, s, "subjects"), 0)
	})
}

func TestFailuresAreCountedAndOnlyUrgentNewsEndsTheirPause(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, a, later := t.Context(), commit(1, "a"), time.Now().Add(time.Hour)
		must(t, s.Wake(ctx, urgent, a))
		lease := get(s.Claim(ctx, 1))(t)
		must(t, s.Wake(ctx, Cause{}, a), s.Release(ctx, lease, Outcome{Failed, later}), s.Wake(ctx, Cause{}, a))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Failing: 1})

		must(t, s.Wake(ctx, urgent, a))
		must(t, s.Release(ctx, get(s.Claim(ctx, 1))(t), Outcome{Postponed, later}), s.RetryNow(ctx, 1), s.WakeDue(ctx, time.Now()))
		if lease = get(s.Claim(ctx, 1))(t); lease.Failures != 1 || lease.FailingSince.IsZero() || !lease.Urgent {
			t.Errorf("after a failure and a postponement: %+v", lease)
		}
		must(t, s.Release(ctx, lease, Outcome{Done, later}), s.Wake(ctx, urgent, a))
		if lease = get(s.Claim(ctx, 1))(t); lease.Failures != 0 || !lease.FailingSince.IsZero() {
			t.Errorf("after a success: %+v", lease)
		}
		must(t, s.Release(ctx, lease, Outcome{Postponed, later}))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Postponed: 1})
	})
}

func TestASubjectThatMovesToAnotherInstallationGetsAJobThere(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, moved := t.Context(), commit(1, "a")
		moved.Installation = 2
		must(t, s.Wake(ctx, urgent, commit(1, "a")), s.Wake(ctx, urgent, moved))
		equal(t, count(t, s, "river_job"), 2)
		must(t, s.exec(ctx, `DELETE FROM river_job`))
		lease := get(s.Claim(ctx, 2))(t)
		must(t, s.Wake(ctx, urgent, commit(1, "a")), s.Release(ctx, lease, Outcome{Result: Done}))
		equal(t, count(t, s, "river_job"), 1)
	})
}

func TestOnlyCommittedJobsAreAnnounced(t *testing.T) {
	t.Parallel()
	s, ctx, undone := open(t, "", t.TempDir()), t.Context(), errors.New("undone")
	err := s.Atomically(ctx, func(s *Store) error { return errors.Join(s.Wake(ctx, urgent, commit(1, "a")), undone) })
	equal(t, errors.Is(err, undone), true)
	must(t, s.Wake(ctx, urgent, commit(2, "b")))
	equal(t, len(s.NewJobs()), 1)
	equal(t, <-s.NewJobs(), Job{Installation: 2})
}
