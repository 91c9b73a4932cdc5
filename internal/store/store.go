// Package store holds the only SQL. The same statements run on SQLite, for one
// process, and on PostgreSQL, for any number of replicas.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNotFound is the error for a row that is not there.
var ErrNotFound = sql.ErrNoRows

// A Store reads and writes the database, on its own or within one transaction.
type Store struct {
	*database
	prompt bool
	tx     *sql.Tx
	queued bool // the transaction holds a job
}

// Atomically runs work in a transaction, or in the one that is already open.
// Work may run again if it loses a deadlock.
func (s *Store) Atomically(ctx context.Context, work func(*Store) error) error {
	if s.tx != nil {
		return work(s)
	}
	const deadlock, tries = "40P01", 5
	for try := 1; ; try++ {
		err := s.transact(ctx, work)
		if cause, ok := errors.AsType[*pgconn.PgError](err); !ok || cause.Code != deadlock || try == tries {
			return err
		}
	}
}

func (s *Store) transact(ctx context.Context, work func(*Store) error) error {
	leave, err := s.line.wait(ctx, s.prompt)
	if err != nil {
		return err
	}
	defer leave()
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	// After a panic too, or SQLite's one writer would be gone for good.
	defer func() { _ = tx.Rollback() }()
	within := &Store{database: s.database, tx: tx}
	if err := work(within); err != nil {
		return err
	}
	if within.queued {
		defer s.bell.ring()
	}
	return tx.Commit()
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := one(ctx, s, scalar[int64], `SELECT count(*) FROM settings`)
	return err
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	if s.tx != nil {
		_, err := s.tx.ExecContext(ctx, query, args...)
		return err
	}
	leave, err := s.line.wait(ctx, s.prompt)
	if err != nil {
		return err
	}
	defer leave()
	_, err = s.writer.ExecContext(ctx, query, args...)
	return err
}

// all runs a query, and scans each row into the fields that columns points to.
// Outside a transaction it cannot write.
func all[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) ([]T, error) {
	run := s.reader.QueryContext
	if s.tx != nil {
		run = s.tx.QueryContext
	}
	rows, err := run(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []T
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

// one is all for a single row, or ErrNotFound.
func one[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) (item T, err error) {
	list, err := all(ctx, s, columns, query, args...)
	if err == nil && len(list) == 0 {
		return item, ErrNotFound
	} else if err != nil {
		return item, err
	}
	return list[0], nil
}

// orZero makes a row that is not there the zero value.
func orZero[T any](item T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return item, err
}

func scalar[T any](value *T) []any { return []any{value} }

// An instant is a time as the schema holds it.
type instant time.Time

func now() instant { return instant(time.Now()) }

func (t instant) Value() (driver.Value, error) {
	if time.Time(t).IsZero() {
		return int64(0), nil
	}
	return time.Time(t).UnixMicro(), nil
}

func (t *instant) Scan(src any) error {
	micros, ok := src.(int64)
	if !ok {
		return errors.New("a time is not a whole number")
	}
	if *t = (instant{}); micros != 0 {
		*t = instant(time.UnixMicro(micros).UTC())
	}
	return nil
}
