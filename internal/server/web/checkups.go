package web

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"exitcheck/internal/server/doctor"
)

const (
	// checkupLife is how long a checkup is shown again. It bounds the calls that reloading a page can cause.
	checkupLife = 15 * time.Second
	// checkupWait is how long a page waits for a checkup, before it says that it is still looking.
	checkupWait    = 20 * time.Second
	checkupTimeout = 3 * time.Minute
)

// checkups are the latest looks at the set-up.
type checkups struct {
	app          *recent[appState]
	repositories *recent[doctor.Report]
}

func newCheckups() checkups { return checkups{newRecent[appState](), newRecent[doctor.Report]()} }

// recent runs slow work once for all who ask, one piece at a time, and keeps each result briefly.
type recent[Result any] struct {
	turn    *semaphore.Weighted
	mu      sync.Mutex
	entries map[int64]*checkup[Result]
}

type checkup[Result any] struct {
	done   chan struct{}
	result Result
	err    error
	ended  time.Time // under the lock; zero until then
}

func newRecent[Result any]() *recent[Result] {
	return &recent[Result]{turn: semaphore.NewWeighted(1), entries: map[int64]*checkup[Result]{}}
}

// get returns nil if the work has not ended within the wait. It then goes on, for a later call to find.
func (c *recent[Result]) get(ctx context.Context, key int64, now func() time.Time, wait time.Duration, work func(context.Context) (Result, error)) *checkup[Result] {
	c.mu.Lock()
	maps.DeleteFunc(c.entries, func(_ int64, e *checkup[Result]) bool { return !e.ended.IsZero() && now().Sub(e.ended) >= checkupLife })
	entry := c.entries[key]
	if entry == nil {
		entry = &checkup[Result]{done: make(chan struct{})}
		c.entries[key] = entry
		go func() {
			defer close(entry.done)
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkupTimeout)
			defer cancel()
			if entry.err = c.turn.Acquire(ctx, 1); entry.err == nil {
				entry.result, entry.err = work(ctx)
				c.turn.Release(1)
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			entry.ended = now()
		}()
	}
	c.mu.Unlock()
	select {
	case <-entry.done:
		return entry
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return nil
}

// forgetIf drops the results that are known to be out of date.
func (c *recent[Result]) forgetIf(outdated func(Result) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(_ int64, e *checkup[Result]) bool { return !e.ended.IsZero() && e.err == nil && outdated(e.result) })
}
