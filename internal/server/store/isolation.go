package store

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// All other work stands still for a trial, so a turn that hangs must not make it last. Both
// times double with each crash, until they cover a subject that is slow to do its harm.
const (
	drainPatience = 10 * time.Second // for the turns in hand to end
	alonePatience = 30 * time.Second // for the suspect's own
	mostDoublings = 5
)

// An isolation lets a suspect have the process to itself.
type isolation struct {
	places       *semaphore.Weighted // one for each turn at work; first come, first served
	trials       *semaphore.Weighted // one at a time
	drain, alone time.Duration
}

func newIsolation() *isolation {
	return &isolation{places: semaphore.NewWeighted(workers), trials: semaphore.NewWeighted(1), drain: drainPatience, alone: alonePatience}
}

// try runs a suspect's turn, alone as far as patience allows. At each moment, what it has last saved
// claims no more than is true. The caller holds no place.
func (i *isolation) try(ctx context.Context, crashes int, save func(trial) error, work func()) error {
	doublings := min(crashes-1, mostDoublings)
	if err := i.trials.Acquire(ctx, 1); err != nil {
		return err
	}
	draining, cancel := context.WithTimeout(ctx, i.drain<<doublings)
	defer cancel()
	if i.places.Acquire(draining, workers) != nil {
		err := i.places.Acquire(ctx, 1)
		if i.trials.Release(1); err != nil {
			return err
		}
		defer i.places.Release(1)
		if err = save(amongOthers); err == nil {
			work()
		}
		return err
	}

	defer i.places.Release(1)
	admitOthers := func() { i.places.Release(workers - 1); i.trials.Release(1) }
	if err := save(alone); err != nil {
		admitOthers()
		return err
	}
	endTrial := sync.OnceFunc(func() {
		_ = save(amongOthers) // without a database the turn loses its lease
		admitOthers()
	})
	defer endTrial()
	defer time.AfterFunc(i.alone<<doublings, endTrial).Stop()
	work()
	return nil
}
