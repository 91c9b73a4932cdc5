package store

import (
	"context"
	"testing"
	"time"
)

// die takes the waiting subject as a process that then dies does, and returns what was held against it.
func die(t *testing.T, s *Store, during trial) Suspicion {
	t.Helper()
	turn := get(s.claim(t.Context(), 1))(t)
	must(t, s.saveTrial(t.Context(), turn.Subject, during), s.rouse(t.Context(), time.Now().Add(time.Hour)))
	return turn.Suspicion
}

func TestOnlyASubjectThatWasAloneIsBlamed(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, a := t.Context(), commit(1, "a")
		must(t, s.Wake(ctx, urgent, a))
		equal(t, die(t, s, ""), Suspicion{})
		equal(t, die(t, s, ""), Suspicion{Crashes: 1}) // it was waiting for another's trial
		equal(t, die(t, s, amongOthers), Suspicion{Crashes: 1})
		equal(t, die(t, s, alone), Suspicion{Crashes: 2})
		turn := get(s.claim(ctx, 1))(t)
		must(t, s.release(ctx, turn, Outcome{Result: Done}), s.Wake(ctx, urgent, a))
		equal(t, die(t, s, ""), Suspicion{Crashes: 3, SetAside: true})

		must(t, s.Pardon(ctx, a))
		equal(t, die(t, s, alone), Suspicion{Crashes: 3})
		equal(t, die(t, s, ""), Suspicion{Crashes: 4, SetAside: true})
		must(t, s.Pardon(ctx, a), s.release(ctx, get(s.claim(ctx, 1))(t), Outcome{Result: Done}))
		equal(t, count(t, s, "suspects"), 0)
	})
}

func TestWorkThatHasNoCheckIsTriedAgainByItself(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, urgent, Subject{Installation: 1, Kind: Survey, Scope: 1}))
		die(t, s, "")
		die(t, s, alone)
		if got := die(t, s, ""); !got.SetAside || !got.RetryAt.After(time.Now()) {
			t.Errorf("at first: %+v", got)
		}
		must(t, s.exec(ctx, `UPDATE suspects SET crashed_at = 1`))
		equal(t, die(t, s, alone).SetAside, false)
		equal(t, die(t, s, "").SetAside, true)
	})
}

func TestALostLeaseIsNoCrash(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, urgent, commit(1, "a")))
		turn := get(s.claim(ctx, 1))(t)
		must(t, s.rouse(ctx, time.Now().Add(time.Hour)), s.release(ctx, turn, Outcome{Result: Postponed}))
		equal(t, get(s.claim(ctx, 1))(t).Suspicion, Suspicion{})
	})
}

func TestATrialClaimsToBeAloneOnlyWhileItIs(t *testing.T) {
	t.Parallel()
	i, saved := newIsolation(), make(chan trial, 10)
	try := func(work func()) {
		must(t, i.try(t.Context(), 1, func(how trial) error { saved <- how; return nil }, work))
	}
	try(func() { equal(t, receive(t, saved) == alone && !i.places.TryAcquire(1), true) })
	equal(t, receive(t, saved), amongOthers)

	// A suspect that hangs lets the others go on.
	i.alone = time.Millisecond
	try(func() {
		must(t, i.places.Acquire(context.Background(), 1))
		equal(t, []trial{<-saved, <-saved}, []trial{alone, amongOthers})
	})

	// That other turn is still in hand, and the next suspect does not wait for ever.
	i.drain = time.Millisecond
	try(func() { equal(t, receive(t, saved), amongOthers) })
	equal(t, i.places.TryAcquire(workers-1) && i.trials.TryAcquire(1), true)
}
