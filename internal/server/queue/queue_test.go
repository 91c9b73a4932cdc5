package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/riverqueue/river"

	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server/store"
)

var urgent = store.Cause{Urgent: true}

func commit(installation int64, name string) store.Subject {
	return store.Subject{Installation: installation, Kind: store.Commit, Scope: installation, Name: name}
}

// both runs a test on a new store of each kind.
func both(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Helper()
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) { test(t, open(t, url, t.TempDir())) })
}

func open(t *testing.T, url, folder string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), url, folder)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// start works the queue until the test ends.
func start(t *testing.T, s *store.Store, work func(context.Context, store.Lease) store.Outcome) *Queue {
	t.Helper()
	q, err := Start(t.Context(), s, slog.New(slog.NewTextHandler(t.Output(), nil)), work)
	must(t, err)
	t.Cleanup(func() { must(t, q.Stop(context.Background())) })
	return q
}

// leases works the queue, and passes on each lease.
func leases(t *testing.T, s *store.Store) <-chan store.Lease {
	t.Helper()
	taken := make(chan store.Lease, 100)
	start(t, s, func(_ context.Context, lease store.Lease) store.Outcome {
		taken <- lease
		return store.Outcome{Result: store.Done}
	})
	return taken
}

// receive gives up before the next search for lost jobs, which would hide that one was lost.
func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(store.LeaseTime/2 - time.Second):
		t.Fatal("waited in vain")
	}
	return value
}

func TestConcurrentWakingsNeitherOverlapNorGetLost(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		replicas := []*store.Store{open(t, url, t.TempDir())}
		if url != "" {
			replicas = append(replicas, open(t, url, ""))
		}
		const subjects, senders, each = 20, 8, 60
		var mu sync.Mutex
		busy, changes, seen := map[string]bool{}, map[string]int{}, map[string]int{}
		progress := make(chan struct{}, 1)
		for _, s := range replicas {
			start(t, s, func(ctx context.Context, lease store.Lease) store.Outcome {
				mu.Lock()
				if busy[lease.Name] {
					t.Errorf("two workers have %s", lease.Subject)
				}
				busy[lease.Name] = true
				state := changes[lease.Name]
				mu.Unlock()
				_ = s.SaveSetting(ctx, lease.Name, "work that takes a moment")
				mu.Lock()
				busy[lease.Name], seen[lease.Name] = false, state
				mu.Unlock()
				select {
				case progress <- struct{}{}:
				default:
				}
				return store.Outcome{Result: store.Done}
			})
		}

		var sending sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(sender)))
				for range each {
					var woken []store.Subject
					mu.Lock()
					for range 1 + random.IntN(2) {
						n := random.Int64N(subjects)
						woken = append(woken, commit(1+n%3, fmt.Sprint(n)))
						changes[fmt.Sprint(n)]++
					}
					mu.Unlock()
					if err := replicas[sender%len(replicas)].Wake(t.Context(), store.Cause{Urgent: random.IntN(2) == 0}, woken...); err != nil {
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

func TestTimersKeepTheEarliest(t *testing.T) {
	both(t, func(t *testing.T, s *store.Store) {
		ctx, taken := t.Context(), leases(t, s)
		later, soon := time.Now().Add(time.Hour), time.Now().Add(100*time.Millisecond)
		must(t, s.WakeAt(ctx, later, commit(1, "later")), s.WakeAt(ctx, later, commit(1, "a")))
		must(t, s.Atomically(ctx, func(s *store.Store) error {
			return errors.Join(s.WakeAt(ctx, soon, commit(1, "a")), s.WakeAt(ctx, later, commit(1, "a")))
		}))
		if lease := receive(t, taken); lease.Name != "a" || lease.Urgent || time.Now().Before(soon) {
			t.Errorf("got %+v", lease)
		}
	})
}

func TestInstallationsThatAreStuckLeaveRoomForAnother(t *testing.T) {
	both(t, func(t *testing.T, s *store.Store) {
		const served = 4
		taken := make(chan int64, 1000)
		start(t, s, func(_ context.Context, lease store.Lease) store.Outcome {
			if taken <- lease.Installation; lease.Installation != served {
				<-t.Context().Done()
			}
			return store.Outcome{Result: store.Done}
		})
		for stuck, share := range []int{workers / 2, workers / 4, workers / 8} {
			for i := range 2 * workers {
				must(t, s.Wake(t.Context(), urgent, commit(int64(1+stuck), fmt.Sprint(i))))
			}
			for range share {
				equal(t, receive(t, taken), int64(1+stuck))
			}
		}
		must(t, s.Wake(t.Context(), store.Cause{}, commit(served, "a")))
		equal(t, receive(t, taken), served)
	})
}

func TestStoppingLetsWorkFinishAndThenCancelsIt(t *testing.T) {
	both(t, func(t *testing.T, s *store.Store) {
		began := make(chan struct{}, 1)
		q := start(t, s, func(ctx context.Context, _ store.Lease) store.Outcome {
			began <- struct{}{}
			<-ctx.Done()
			return store.Outcome{Result: store.Postponed, Next: time.Now()}
		})
		must(t, s.Wake(t.Context(), urgent, commit(1, "a")))
		receive(t, began)
		grace, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		must(t, q.Stop(grace))
		if grace.Err() == nil {
			t.Error("the work was cancelled at once")
		}
		equal(t, receive(t, leases(t, s)).Name, "a")
	})
}

func TestWorkGoesOnAfterPostgresDropsEveryConnection(t *testing.T) {
	t.Parallel()
	url := storetest.Postgres(t)
	s := open(t, url, "")
	taken := leases(t, s)
	must(t, s.Wake(t.Context(), urgent, commit(1, "before")))
	receive(t, taken)
	must(t, s.WakeAt(t.Context(), time.Now().Add(2*time.Second), commit(1, "after")))
	storetest.Exec(t, url, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	equal(t, receive(t, taken).Name, "after")
}

func TestWorkLeftByADeadProcessResumes(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		s, ctx := open(t, url, t.TempDir()), t.Context()
		must(t, s.Wake(ctx, urgent, commit(1, "held"), commit(2, "its job was taken")))
		_, err := s.Claim(ctx, 1)
		must(t, err)
		if url != "" { // a replica cannot know that the other is dead, so time must pass
			must(t, s.WakeDue(ctx, time.Now().Add(store.LeaseTime)))
		}
		jobs, err := s.NewRiverClient(river.Config{})
		must(t, err)
		_, err = jobs.JobDeleteMany(ctx, river.NewJobDeleteManyParams().UnsafeAll())
		must(t, err)
		taken := leases(t, s)
		equal(t, receive(t, taken).Installation+receive(t, taken).Installation, 3)
	})
}

func TestASubjectIsRecordedAsAloneOnlyWhileItIs(t *testing.T) {
	t.Parallel()
	i, saved := newIsolation(), make(chan store.Company, 10)
	try := func(work func()) {
		must(t, i.run(t.Context(), 1, func(how store.Company) error { saved <- how; return nil }, work))
	}
	try(func() { equal(t, receive(t, saved) == store.Alone && !i.slots.TryAcquire(1), true) })
	equal(t, receive(t, saved), store.AmongOthers)

	// A subject that hangs lets the others go on.
	i.alone = time.Millisecond
	try(func() {
		must(t, i.slots.Acquire(context.Background(), 1))
		equal(t, []store.Company{<-saved, <-saved}, []store.Company{store.Alone, store.AmongOthers})
	})

	// That other work is still under way, and the next subject does not wait for ever.
	i.drain = time.Millisecond
	try(func() { equal(t, receive(t, saved), store.AmongOthers) })
	equal(t, i.slots.TryAcquire(workers-1) && i.exclusive.TryAcquire(1), true)
}
