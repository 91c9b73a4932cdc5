// Package queue runs the server's work. A [Queue] hands out the subjects that were woken,
// and a [Worker] does what each needs and decides what follows a fault.
//
// River delivers jobs to workers, retries a job whose bookkeeping fails, and runs the periodic
// search for lost jobs. Three things are done here, on the store's table of subjects:
//
//   - One worker for each subject. River's unique jobs always count a running job as a duplicate,
//     so a delivery that came during the work on its commit would be dropped.
//   - Leases. River has no heartbeat: it rescues a dead process's job only once the longest
//     time that a job may take has passed, which is an hour here.
//   - Timers and pauses after a failure. River starts scheduled jobs every five seconds, and only
//     on its leader, which a crash removes for 15 seconds or more. The first retry here is after half a second.
package queue

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"exitcheck/internal/server/store"
)

const (
	// workers is how many subjects a process works on at once. One installation gets at most half: see admit.
	workers = 2 * store.JobsPerInstallation

	// tick is how often timers and leases are looked at.
	tick = 250 * time.Millisecond
)

// A workFunc works on one subject.
type workFunc = func(context.Context, store.Lease) store.Outcome

// A Queue hands subjects to workers.
type Queue struct {
	store     *store.Store
	work      workFunc
	log       *slog.Logger
	client    *river.Client[*sql.Tx]
	isolation *isolation

	stopWatching context.CancelFunc
	cancelWork   context.CancelFunc
	background   sync.WaitGroup

	mu      sync.Mutex
	running map[int64]int // by installation
	busy    int
}

// lostJobSearch is the periodic job that runs [store.Store.ReplaceLostJobs].
type lostJobSearch struct{}

func (lostJobSearch) Kind() string { return "replace_lost_jobs" }

// Start starts working on subjects.
func Start(ctx context.Context, db *store.Store, log *slog.Logger, work workFunc) (*Queue, error) {
	if err := db.Resume(ctx); err != nil {
		return nil, err
	}
	q := &Queue{store: db, work: work, log: log, isolation: newIsolation(), running: map[int64]int{}}
	handlers := river.NewWorkers()
	river.AddWorker(handlers, river.WorkFunc(func(ctx context.Context, job *river.Job[store.Job]) error { return q.run(ctx, job.Args) }))
	river.AddWorker(handlers, river.WorkFunc(func(ctx context.Context, _ *river.Job[lostJobSearch]) error {
		return withShortTimeout(ctx, db.ReplaceLostJobs)
	}))
	search := func() (river.JobArgs, *river.InsertOpts) { return lostJobSearch{}, &river.InsertOpts{MaxAttempts: 1} }
	var err error
	q.client, err = db.NewRiverClient(river.Config{
		ID:      rand.Text(), // the default would put the machine's name in backups
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}},
		Workers: handlers,
		Logger:  slog.New(warnings{log.Handler()}),

		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(store.LeaseTime/2), search, &river.PeriodicJobOpts{RunOnStart: true})},
		JobTimeout:   2 * longestWork, // only so that the jobs of a dead process are cleared away; the lease frees their subjects

		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	ctx, q.cancelWork = context.WithCancel(context.WithoutCancel(ctx))
	if err := q.client.Start(ctx); err != nil {
		q.cancelWork()
		return nil, fmt.Errorf("starting the queue: %w", err)
	}
	watching, stop := context.WithCancel(ctx)
	q.stopWatching = stop
	q.background.Go(func() { q.watch(ctx, watching.Done()) })
	return q, nil
}

// Stop lets the work that is under way finish until ctx ends, and then cancels it. Its subjects stay in the queue.
func (q *Queue) Stop(ctx context.Context) error {
	q.stopWatching()
	defer q.cancelWork()
	stopped := make(chan error, 1)
	go func() {
		err := q.client.Stop(context.WithoutCancel(ctx))
		q.background.Wait()
		stopped <- err
	}()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
		q.cancelWork()
	}
	select {
	case err := <-stopped:
		return err
	case <-time.After(5 * time.Second):
		return errors.New("some work did not end when it was cancelled")
	}
}

// watch wakes the subjects whose timer or lease has run out, and starts new jobs early, until the queue stops.
func (q *Queue) watch(ctx context.Context, stopping <-chan struct{}) {
	for ticks := time.Tick(tick); ; {
		select {
		case <-stopping:
			return
		case job := <-q.store.NewJobs():
			q.background.Go(func() { q.runEarly(ctx, job) })
		case <-ticks:
			if err := withShortTimeout(ctx, func(ctx context.Context) error { return q.store.WakeDue(ctx, time.Now()) }); err != nil {
				q.log.Warn("cannot wake subjects", "error", err)
			}
		}
	}
}

// runEarly runs a job before River has found it, so that River's run of it usually has nothing to do.
// On SQLite, River looks for jobs every 50 ms, which is about as long as a whole verdict takes.
// Making it poll every 10 ms cost an idle server a tenth of a core.
func (q *Queue) runEarly(ctx context.Context, job store.Job) {
	defer func() {
		if cause := recover(); cause != nil {
			q.log.ErrorContext(ctx, "panic", "installation", job.Installation, "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	q.mu.Lock()
	crowded := q.busy >= workers/2
	q.mu.Unlock()
	if crowded {
		return // other jobs may be waiting, and River keeps them in order
	}
	if err := q.run(ctx, job); err != nil && ctx.Err() == nil {
		q.log.WarnContext(ctx, "cannot claim or release a subject", "installation", job.Installation, "error", err)
	}
}

// withShortTimeout lets bookkeeping finish though the queue is stopping, but does not wait long for a database that does not answer.
func withShortTimeout(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), store.LeaseTime/3)
	defer cancel()
	return work(ctx)
}

// admit gives an installation a worker while it has none, or fewer than are free. So one that is stuck
// takes half of them, a second half of the rest, and so on. River's own limit is only for a whole queue.
func (q *Queue) admit(installation int64) (leave func(), admitted bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if held := q.running[installation]; held > 0 && held >= workers-q.busy {
		return nil, false
	}
	q.running[installation]++
	q.busy++
	return sync.OnceFunc(func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.running[installation]--
		q.busy--
	}), true
}

// run works on one subject of the job's installation, if it has any waiting.
func (q *Queue) run(ctx context.Context, job store.Job) error {
	leave, admitted := q.admit(job.Installation)
	if !admitted {
		return nil // each of the installation's leases adds a job when it ends, while subjects remain
	}
	defer leave()

	// The slot is taken before the subject. Otherwise a crash would count against a subject that only waited while another ran alone.
	if err := q.isolation.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	freeSlot := sync.OnceFunc(func() { q.isolation.slots.Release(1) })
	defer freeSlot()

	lease, err := q.store.Claim(ctx, job.Installation)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	work := q.work
	if lease.Crashes > 0 && !lease.SetAside {
		freeSlot()
		work = q.workAlone
	}
	outcome := q.whileRenewing(ctx, lease, work)
	freeSlot()
	leave()
	return withShortTimeout(ctx, func(ctx context.Context) error { return q.store.Release(ctx, lease, outcome) })
}

// workAlone works on a subject that may have crashed a process.
func (q *Queue) workAlone(ctx context.Context, lease store.Lease) (outcome store.Outcome) {
	q.log.WarnContext(ctx, "a process died while it worked on this subject, so the subject runs alone", "subject", lease.String(), "crashes", lease.Crashes)
	save := func(company store.Company) error {
		return withShortTimeout(ctx, func(ctx context.Context) error { return q.store.SaveCompany(ctx, lease.Subject, company) })
	}
	if err := q.isolation.run(ctx, lease.Crashes, save, func() { outcome = q.work(ctx, lease) }); err != nil {
		q.log.WarnContext(ctx, "cannot run a subject alone", "subject", lease.String(), "error", err)
		return store.Outcome{Result: store.Postponed, Next: time.Now().Add(tick)}
	}
	return outcome
}

// whileRenewing runs work and keeps renewing its lease. If that fails, it cancels the work before another worker could take over.
func (q *Queue) whileRenewing(ctx context.Context, lease store.Lease, work workFunc) store.Outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	const margin = store.LeaseTime / 6
	expiry := time.AfterFunc(store.LeaseTime-margin, func() { cancel(store.ErrLeaseLost) })
	defer expiry.Stop()
	go func() {
		for renewals := time.Tick(margin); ; {
			select {
			case <-ctx.Done():
				return
			case at := <-renewals:
				if err := withShortTimeout(ctx, func(ctx context.Context) error { return q.store.Renew(ctx, lease) }); err == nil {
					expiry.Reset(store.LeaseTime - margin - time.Since(at))
				} else if errors.Is(err, store.ErrLeaseLost) {
					cancel(err)
				}
			}
		}
	}()
	return work(ctx, lease)
}

// warnings passes on only River's warnings and errors.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
