package store

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A line orders the writes to SQLite. Left to database/sql, the one connection goes
// to a waiter picked at random, and a delivery can lose that draw many times over.
type line struct {
	front *semaphore.Weighted // first come, first served
	back  *semaphore.Weighted // lets one patient write at a time into the front
}

func newLine() *line { return &line{semaphore.NewWeighted(1), semaphore.NewWeighted(1)} }

// Promptly returns the store for writes that someone is waiting for, as GitHub
// waits for the answer to a delivery. At most one other kind of write goes before them.
func (s *Store) Promptly() *Store { return &Store{database: s.database, prompt: true} }

// wait returns when it is a write's turn. PostgreSQL has no line.
func (l *line) wait(ctx context.Context, prompt bool) (leave func(), err error) {
	switch {
	case l == nil:
		return func() {}, nil
	case prompt:
		return func() { l.front.Release(1) }, l.front.Acquire(ctx, 1)
	}
	if err := l.back.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if err := l.front.Acquire(ctx, 1); err != nil {
		l.back.Release(1)
		return nil, err
	}
	return func() { l.front.Release(1); l.back.Release(1) }, nil
}
