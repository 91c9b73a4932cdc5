package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
)

const (
	workers = 16

	// installationWorkers is the most of a process's workers that one installation can hold: see admit.
	installationWorkers = workers / 2

	// A worker renews its hold several times within the lease. One that has
	// died is noticed when the lease ends, however long its work would have taken.
	lease         = 30 * time.Second
	tick          = 250 * time.Millisecond
	fetchCooldown = 5 * time.Millisecond
)

// A job says that an installation has a subject to be looked at. Each job takes
// one, and commits another job if more remain, so installations take turns.
type job struct {
	Installation int64 `json:"installation"`
}

func (job) Kind() string { return "turn" }

func (s *Store) insertJob(ctx context.Context, installation int64) error {
	s.queued = true
	_, err := s.jobs.InsertTx(ctx, s.tx, job{installation}, nil)
	return err
}

// A Queue hands subjects to workers.
type Queue struct {
	store  *Store
	work   func(context.Context, Turn) Outcome
	log    *slog.Logger
	client *river.Client[*sql.Tx]

	isolation *isolation

	stopClock context.CancelFunc
	clock     sync.WaitGroup

	mu      sync.Mutex
	running map[int64]int // by installation
	busy    int
}

// Reserve makes this the one process that serves from the data folder. Two would delete each other's mirrors.
func (s *Store) Reserve() error {
	if locked, err := s.lone.TryLock(); err != nil || locked {
		return err
	}
	return errors.New("another process is serving from this data folder; stop it, or give each replica its own --data-dir and the same --database-url")
}

// Start starts working on subjects. On SQLite it takes back at once what an earlier process left unfinished.
func (s *Store) Start(ctx context.Context, log *slog.Logger, work func(context.Context, Turn) Outcome) (*Queue, error) {
	if s.dialect == goose.DialectSQLite3 {
		if err := s.Reserve(); err != nil {
			return nil, err
		}
		if err := errors.Join(s.rouse(ctx, time.Now().Add(24*time.Hour)), s.replaceLostJobs(ctx, time.Now())); err != nil {
			return nil, err
		}
	}

	q := &Queue{store: s, work: work, log: log, isolation: newIsolation(), running: map[int64]int{}}
	handlers := river.NewWorkers()
	river.AddWorker(handlers, river.WorkFunc(q.take))
	var err error
	q.client, err = river.NewClient(s.driver, &river.Config{
		ID:            rand.Text(), // the default would put the machine's name in backups
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers:       handlers,
		FetchCooldown: fetchCooldown,
		JobTimeout:    2 * time.Hour, // only so that the jobs of a dead process are cleared away; the lease frees their subjects
		Logger:        slog.New(warnings{log.Handler()}),

		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := q.client.Start(ctx); err != nil {
		return nil, fmt.Errorf("starting the queue: %w", err)
	}
	ctx, q.stopClock = context.WithCancel(ctx)
	q.clock.Go(func() { q.keepTime(ctx) })
	return q, nil
}

// Stop lets the turns in hand finish until ctx ends, and then cancels them. Their subjects stay wanted.
func (q *Queue) Stop(ctx context.Context) error {
	q.stopClock()
	q.clock.Wait()
	if q.client.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	return q.client.StopAndCancel(ctx)
}

func (q *Queue) keepTime(ctx context.Context) {
	ticks, leases := time.Tick(tick), time.Tick(lease/2)
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			err = briefly(ctx, func(ctx context.Context) error { return q.store.rouse(ctx, time.Now()) })
		case <-leases:
			err = briefly(ctx, func(ctx context.Context) error { return q.store.replaceLostJobs(ctx, time.Now().Add(-lease/2)) })
		}
		if err != nil {
			q.log.Warn("cannot wake subjects", "error", err)
		}
	}
}

// briefly lets bookkeeping finish though the queue is stopping, but does not wait long for a database that has gone silent.
func briefly(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/3)
	defer cancel()
	return work(ctx)
}

// admit gives an installation a worker while it holds fewer than are free.
// So one that is stuck takes half of them, a second half of the rest, and so on.
func (q *Queue) admit(installation int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.running[installation] >= workers-q.busy {
		return false
	}
	q.running[installation]++
	q.busy++
	return true
}

func (q *Queue) leave(installation int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running[installation]--
	q.busy--
}

func (q *Queue) take(ctx context.Context, j *river.Job[job]) error {
	// With no room the job can be dropped: each turn that ends commits another while subjects remain.
	if !q.admit(j.Args.Installation) {
		return nil
	}
	leave := sync.OnceFunc(func() { q.leave(j.Args.Installation) })
	defer leave()

	// The place comes before the claim, so that a subject which only waits for a trial to end is no suspect if it ends badly.
	if err := q.isolation.places.Acquire(ctx, 1); err != nil {
		return err
	}
	vacate := sync.OnceFunc(func() { q.isolation.places.Release(1) })
	defer vacate()

	turn, err := q.store.claim(ctx, j.Args.Installation)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	work := q.work
	if turn.Crashes > 0 && !turn.SetAside {
		vacate()
		work = q.try
	}
	outcome := q.hold(ctx, turn, work)
	vacate()
	leave()
	return briefly(ctx, func(ctx context.Context) error { return q.store.release(ctx, turn, outcome) })
}

// try works on a suspect.
func (q *Queue) try(ctx context.Context, turn Turn) (outcome Outcome) {
	q.log.WarnContext(ctx, "a process died with this subject in hand, so it runs alone", "subject", turn.String(), "crashes", turn.Crashes)
	save := func(how trial) error {
		return briefly(ctx, func(ctx context.Context) error { return q.store.saveTrial(ctx, turn.Subject, how) })
	}
	if err := q.isolation.try(ctx, turn.Crashes, save, func() { outcome = q.work(ctx, turn) }); err != nil {
		q.log.WarnContext(ctx, "cannot run a subject alone", "subject", turn.String(), "error", err)
		return Outcome{Result: Postponed, Next: time.Now().Add(tick)}
	}
	return outcome
}

// hold works on a turn while renewing its lease, and cancels the work before another worker could take over.
func (q *Queue) hold(ctx context.Context, turn Turn, work func(context.Context, Turn) Outcome) Outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	const margin = lease / 6
	expiry := time.AfterFunc(lease-margin, func() { cancel(errLost) })
	defer expiry.Stop()
	go func() {
		for renewals := time.Tick(margin); ; {
			select {
			case <-ctx.Done():
				return
			case at := <-renewals:
				if err := briefly(ctx, func(ctx context.Context) error { return q.store.renew(ctx, turn) }); err == nil {
					expiry.Reset(lease - margin - time.Since(at))
				} else if errors.Is(err, errLost) {
					cancel(err)
				}
			}
		}
	}()
	return work(ctx, turn)
}

// warnings leaves River's chatter out of the log.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
