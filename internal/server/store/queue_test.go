package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"exitcheck/internal/rig/storetest"
)

var urgent = Cause{Urgent: true}

func commit(installation int64, name string) Subject {
	return Subject{Installation: installation, Kind: Commit, Scope: installation, Name: name}
}

// start works the queue until the test ends.
func start(t *testing.T, s *Store, work func(context.Context, Turn) Outcome) *Queue {
	t.Helper()
	q := get(s.Start(t.Context(), slog.New(slog.NewTextHandler(t.Output(), nil)), work))(t)
	t.Cleanup(func() { must(t, q.Stop(t.Context())) })
	return q
}

// turns works the queue, and passes on each turn.
func turns(t *testing.T, s *Store) <-chan Turn {
	t.Helper()
	taken := make(chan Turn, 100)
	start(t, s, func(_ context.Context, turn Turn) Outcome { taken <- turn; return Outcome{Result: Done} })
	return taken
}

// receive gives up before lost jobs are replaced, which would hide that one was lost.
func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(lease - 2*time.Second):
		t.Fatal("waited in vain")
	}
	return value
}

func TestConcurrentWakingsNeitherOverlapNorGetLost(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		replicas := []*Store{open(t, url, t.TempDir())}
		if url != "" {
			replicas = append(replicas, open(t, url, ""))
		}
		const subjects, senders, each = 20, 8, 60
		var mu sync.Mutex
		busy, changes, seen := map[string]bool{}, map[string]int{}, map[string]int{}
		progress := make(chan struct{}, 1)
		for _, s := range replicas {
			start(t, s, func(ctx context.Context, turn Turn) Outcome {
				mu.Lock()
				if busy[turn.Name] {
					t.Errorf("two workers have %s", turn.Subject)
				}
				busy[turn.Name] = true
				state := changes[turn.Name]
				mu.Unlock()
				_ = s.SaveSetting(ctx, turn.Name, "work that takes a moment")
				mu.Lock()
				busy[turn.Name], seen[turn.Name] = false, state
				mu.Unlock()
				select {
				case progress <- struct{}{}:
				default:
				}
				return Outcome{Result: Done}
			})
		}

		var sending sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(sender)))
				for range each {
					var woken []Subject
					mu.Lock()
					for range 1 + random.IntN(2) {
						n := random.Int64N(subjects)
						woken = append(woken, commit(1+n%3, fmt.Sprint(n)))
						changes[fmt.Sprint(n)]++
					}
					mu.Unlock()
					if err := replicas[sender%len(replicas)].Wake(t.Context(), Cause{Urgent: random.IntN(2) == 0}, woken...); err != nil {
						t.Error(err)
					}
				}
			})
		}
		sending.Wait()
		for {
			mu.Lock()
			caughtUp := fmt.Sprint(seen) == fmt.Sprint(changes)
			mu.Unlock()
			if caughtUp {
				return
			}
			receive(t, progress)
		}
	})
}

func TestAClaimWaitsForARowThatIsBeingWokenAgain(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, storetest.Postgres(t), ""), t.Context()
	must(t, s.Wake(ctx, urgent, commit(1, "a")))
	claimed := make(chan error, 1)
	must(t, s.Atomically(ctx, func(tx *Store) error {
		err := tx.Wake(ctx, urgent, commit(1, "a"))
		go func() { _, err := s.claim(ctx, 1); claimed <- err }()
		const blocked = `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`
		for len(claimed) == 0 && !get(one(ctx, s, scalar[bool], blocked))(t) {
			<-time.After(time.Millisecond)
		}
		return err
	}))
	must(t, receive(t, claimed))
}

func TestTheUrgentGoFirstAndThenTheOldest(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		must(t, s.Wake(ctx, Cause{}, commit(1, "old"), commit(1, "new")))
		must(t, s.Wake(ctx, Cause{Urgent: true, Delivery: "d1"}, commit(1, "urgent"), commit(2, "another's")))
		must(t, s.Wake(ctx, Cause{}, commit(1, "urgent"), commit(1, "old")))
		first := get(s.claim(ctx, 1))(t)
		equal(t, []string{first.Name, first.Delivery, get(s.claim(ctx, 1))(t).Name, get(s.claim(ctx, 1))(t).Name}, []string{"urgent", "d1", "old", "new"})
		if _, err := s.claim(ctx, 1); !errors.Is(err, ErrNotFound) {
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
		dead := get(s.claim(ctx, 1))(t)
		lapse := func() { must(t, s.exec(ctx, `UPDATE subjects SET held_until = 1`)) }
		lapse()
		must(t, s.renew(ctx, dead), s.rouse(ctx, time.Now()))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Running: 1})

		lapse()
		must(t, s.rouse(ctx, time.Now()))
		heir := get(s.claim(ctx, 1))(t)
		if err := s.renew(ctx, dead); !errors.Is(err, errLost) || !heir.Urgent {
			t.Errorf("renewing a lost lease: %v; the heir: %+v", err, heir)
		}
		must(t, s.release(ctx, dead, Outcome{Result: Done}))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Running: 1})
		must(t, s.release(ctx, heir, Outcome{Result: Done}))
		equal(t, count(t, s, "subjects"), 0)
	})
}

func TestWorkLeftByADeadProcessResumes(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		s, ctx := open(t, url, t.TempDir()), t.Context()
		must(t, s.Wake(ctx, urgent, commit(1, "held"), commit(2, "its job was taken")))
		get(s.claim(ctx, 1))(t)
		must(t, s.exec(ctx, `DELETE FROM river_job`))
		if url != "" { // a replica cannot know that the other is dead, so time must pass
			must(t, s.exec(ctx, `UPDATE subjects SET held_until = 1 WHERE held_until > 0`), s.replaceLostJobs(ctx, time.Now()))
		}
		taken := turns(t, s)
		equal(t, receive(t, taken).Installation+receive(t, taken).Installation, 3)
	})
}

func TestTimersKeepTheEarliest(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, taken := t.Context(), turns(t, s)
		later, soon := time.Now().Add(time.Hour), time.Now().Add(100*time.Millisecond)
		must(t, s.WakeAt(ctx, later, commit(1, "later")), s.WakeAt(ctx, later, commit(1, "a")))
		must(t, s.Atomically(ctx, func(s *Store) error {
			return errors.Join(s.WakeAt(ctx, soon, commit(1, "a")), s.WakeAt(ctx, later, commit(1, "a")))
		}))
		if turn := receive(t, taken); turn.Name != "a" || turn.Urgent || time.Now().Before(soon) {
			t.Errorf("got %+v", turn)
		}
	})
}

func TestFailuresAreCountedAndOnlyUrgentNewsEndsTheirPause(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, a, later := t.Context(), commit(1, "a"), time.Now().Add(time.Hour)
		must(t, s.Wake(ctx, urgent, a))
		turn := get(s.claim(ctx, 1))(t)
		must(t, s.Wake(ctx, Cause{}, a), s.release(ctx, turn, Outcome{Failed, later}), s.Wake(ctx, Cause{}, a))
		equal(t, get(s.Backlog(ctx))(t), Backlog{Failing: 1})

		must(t, s.Wake(ctx, urgent, a))
		must(t, s.release(ctx, get(s.claim(ctx, 1))(t), Outcome{Postponed, later}), s.Hasten(ctx, 1), s.rouse(ctx, time.Now()))
		if turn = get(s.claim(ctx, 1))(t); turn.Failures != 1 || turn.FailingSince.IsZero() || !turn.Urgent {
			t.Errorf("after a failure and a postponement: %+v", turn)
		}
		must(t, s.release(ctx, turn, Outcome{Done, later}), s.Wake(ctx, urgent, a))
		if turn = get(s.claim(ctx, 1))(t); turn.Failures != 0 || !turn.FailingSince.IsZero() {
			t.Errorf("after a success: %+v", turn)
		}
		must(t, s.release(ctx, turn, Outcome{Postponed, later}))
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
		turn := get(s.claim(ctx, 2))(t)
		must(t, s.Wake(ctx, urgent, commit(1, "a")), s.release(ctx, turn, Outcome{Result: Done}))
		equal(t, count(t, s, "river_job"), 1)
	})
}

func TestInstallationsThatAreStuckLeaveRoomForAnother(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		const served = 4
		taken := make(chan int64, 1000)
		start(t, s, func(_ context.Context, turn Turn) Outcome {
			if taken <- turn.Installation; turn.Installation != served {
				<-t.Context().Done()
			}
			return Outcome{Result: Done}
		})
		for stuck, share := range []int{workers / 2, workers / 4, workers / 8} {
			for i := range 2 * workers {
				must(t, s.Wake(t.Context(), urgent, commit(int64(1+stuck), fmt.Sprint(i))))
			}
			for range share {
				equal(t, receive(t, taken), int64(1+stuck))
			}
		}
		must(t, s.Wake(t.Context(), Cause{}, commit(served, "a")))
		equal(t, receive(t, taken), served)
	})
}

func TestStoppingLetsATurnFinishAndThenCancelsIt(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		began := make(chan struct{}, 1)
		q := start(t, s, func(ctx context.Context, _ Turn) Outcome {
			began <- struct{}{}
			<-ctx.Done()
			return Outcome{Postponed, time.Now()}
		})
		must(t, s.Wake(t.Context(), urgent, commit(1, "a")))
		receive(t, began)
		grace, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		must(t, q.Stop(grace))
		if grace.Err() == nil {
			t.Error("the turn was cancelled at once")
		}
		equal(t, receive(t, turns(t, s)).Name, "a")
	})
}

func TestWorkGoesOnAfterPostgresDropsEveryConnection(t *testing.T) {
	t.Parallel()
	url := storetest.Postgres(t)
	s := open(t, url, "")
	taken := turns(t, s)
	must(t, s.Wake(t.Context(), urgent, commit(1, "before")))
	receive(t, taken)
	must(t, s.WakeAt(t.Context(), time.Now().Add(2*time.Second), commit(1, "after")))
	storetest.Exec(t, url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	equal(t, receive(t, taken).Name, "after")
}
