package store

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A writeLock orders the writes to SQLite. Without it, database/sql gives the one connection to a
// waiter picked at random, so a delivery could wait behind any number of background writes.
type writeLock struct {
	all    *semaphore.Weighted // first come, first served
	normal *semaphore.Weighted // lets only one write without priority at a time wait for all
}

func newWriteLock() *writeLock { return &writeLock{semaphore.NewWeighted(1), semaphore.NewWeighted(1)} }

// WithPriority returns the store for writes that someone is waiting for, as GitHub waits
// for the answer to a delivery. At most one write without priority goes before them.
func (s *Store) WithPriority() *Store { return &Store{database: s.database, priority: true} }

// lock waits until a write may go ahead. On PostgreSQL the lock is nil, and nothing waits.
func (l *writeLock) lock(ctx context.Context, priority bool) (unlock func(), err error) {
	switch {
	case l == nil:
		return func() {}, nil
	case priority:
		return func() { l.all.Release(1) }, l.all.Acquire(ctx, 1)
	}
	if err := l.normal.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := l.all.Acquire(ctx, 1); err != nil {
		l.normal.Release(1)
		return nil, err
	}
	return func() { l.all.Release(1); l.normal.Release(1) }, nil
}
