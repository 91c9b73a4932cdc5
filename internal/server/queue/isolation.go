package queue

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"exitcheck/internal/server/store"
)

// All other work waits while a subject runs alone, so neither step may take long. Both times
// double with each crash, until they cover a subject that is slow to crash the process.
const (
	drainTimeout  = 10 * time.Second // for other work to end
	aloneTimeout  = 30 * time.Second // for the subject's own work
	mostDoublings = 5
)

// An isolation lets a subject have the process to itself, to find out whether it caused a crash.
type isolation struct {
	slots        *semaphore.Weighted // one for each subject being worked on; first come, first served
	exclusive    *semaphore.Weighted // only one subject is isolated at a time
	drain, alone time.Duration
}

func newIsolation() *isolation {
	return &isolation{slots: semaphore.NewWeighted(workers), exclusive: semaphore.NewWeighted(1), drain: drainTimeout, alone: aloneTimeout}
}

// run runs work alone, as far as the timeouts allow. What it has last saved says Alone
// only while that is true. The caller must hold no slot.
func (i *isolation) run(ctx context.Context, crashes int, save func(store.Company) error, work func()) error {
	doublings := min(crashes-1, mostDoublings)
	if err := i.exclusive.Acquire(ctx, 1); err != nil {
		return err
	}
	draining, cancel := context.WithTimeout(ctx, i.drain<<doublings)
	defer cancel()
	if i.slots.Acquire(draining, workers) != nil {
		err := i.slots.Acquire(ctx, 1)
		if i.exclusive.Release(1); err != nil {
			return err
		}
		defer i.slots.Release(1)
		if err = save(store.AmongOthers); err == nil {
			work()
		}
		return err
	}

	defer i.slots.Release(1)
	admitOthers := func() { i.slots.Release(workers - 1); i.exclusive.Release(1) }
	if err := save(store.Alone); err != nil {
		admitOthers()
		return err
	}
	endIsolation := sync.OnceFunc(func() {
		_ = save(store.AmongOthers) // without a database the work loses its lease
		admitOthers()
	})
	defer endIsolation()
	defer time.AfterFunc(i.alone<<doublings, endIsolation).Stop()
	work()
	return nil
}
