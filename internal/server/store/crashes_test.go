package store

import (
	"testing"
	"time"
)

// die takes the waiting subject as a process that then dies does, and returns its record of crashes.
func die(t *testing.T, s *Store, during Company) CrashRecord {
	t.Helper()
	lease := get(s.Claim(t.Context(), 1))(t)
	must(t, s.SaveCompany(t.Context(), lease.Subject, during), s.WakeDue(t.Context(), time.Now().Add(time.Hour)))
	return lease.CrashRecord
}

func TestOnlyASubjectThatWasAloneIsBlamed(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, a := t.Context(), commit(1, "a")
		must(t, s.Wake(ctx, urgent, a))
		equal(t, die(t, s, ""), CrashRecord{})
		equal(t, die(t, s, ""), CrashRecord{Crashes: 1}) // it was waiting while another ran alone
		equal(t, die(t, s, AmongOthers), CrashRecord{Crashes: 1})
		equal(t, die(t, s, Alone), CrashRecord{Crashes: 2})
		lease := get(s.Claim(ctx, 1))(t)
		must(t, s.Release(ctx, lease, Outcome{Result: Done}), s.Wake(ctx, urgent, a))
		equal(t, die(t, s, ""), CrashRecord{Crashes: 3, SetAside: true})

		must(t, s.RetrySetAside(ctx, a))
		equal(t, die(t, s, Alone), CrashRecord{Crashes: 3})
		equal(t, die(t, s, ""), CrashRecord{Crashes: 4, SetAside: true})
		must(t, s.RetrySetAside(ctx, a), s.Release(ctx, get(s.Claim(ctx, 1))(t), Outcome{Result: Done}))
		equal(t, count(t, s, "suspects"), 0)
	})
}

func TestWorkThatHasNoCheckIsTriedAgainByItself(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, urgent, Subject{Installation: 1, Kind: Survey, Scope: 1}))
		die(t, s, "")
		die(t, s, Alone)
		if got := die(t, s, ""); !got.SetAside || !got.RetryAt.After(time.Now()) {
			t.Errorf("at first: %+v", got)
		}
		must(t, s.exec(ctx, `UPDATE suspects SET crashed_at = 1`))
		equal(t, die(t, s, Alone).SetAside, false)
		equal(t, die(t, s, "").SetAside, true)
	})
}

func TestALostLeaseIsNoCrash(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, urgent, commit(1, "a")))
		lease := get(s.Claim(ctx, 1))(t)
		must(t, s.WakeDue(ctx, time.Now().Add(time.Hour)), s.Release(ctx, lease, Outcome{Result: Postponed}))
		equal(t, get(s.Claim(ctx, 1))(t).CrashRecord, CrashRecord{})
	})
}
