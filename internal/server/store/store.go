// Package store holds the only SQL. The same statements run on SQLite, for one
// process, and on PostgreSQL, for any number of replicas.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNotFound is the error for a row that is not there.
var ErrNotFound = sql.ErrNoRows

// A Store reads and writes the database, on its own or within one transaction.
type Store struct {
	*database
	priority bool
	tx       *sql.Tx
	added    []Job // in the transaction
}

// Atomically runs work in a transaction, or in the one that is already open.
// Work may run again if it loses a deadlock or meets a full disk.
func (s *Store) Atomically(ctx context.Context, work func(*Store) error) error {
	if s.tx != nil {
		return work(s)
	}
	const deadlock, tries = "40P01", 5
	for try := 1; ; try++ {
		err := s.write(ctx, func() error { return s.transact(ctx, work) })
		if cause, ok := errors.AsType[*pgconn.PgError](err); !ok || cause.Code != deadlock || try == tries {
			return err
		}
	}
}

func (s *Store) transact(ctx context.Context, work func(*Store) error) error {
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
	if err := tx.Commit(); err != nil {
		return err
	}
	s.announce(within.added)
	return nil
}

// Ping reports whether the database answers and, once its disk has been full, whether it takes writes again.
func (s *Store) Ping(ctx context.Context) error {
	if s.full.Load() {
		if err := s.SaveSetting(ctx, "had room at", time.Now().Format(time.RFC3339Nano)); err != nil {
			return err
		}
		s.full.Store(false)
	}
	_, err := one(ctx, s, scalar[int64], `SELECT count(*) FROM settings`)
	return err
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	if s.tx != nil {
		_, err := s.tx.ExecContext(ctx, query, args...)
		return err
	}
	return s.write(ctx, func() error {
		_, err := s.writer.ExecContext(ctx, query, args...)
		return err
	})
}

// WhenFull names what can free space on SQLite's disk, and reports whether it did. Call it before the store is shared.
func (s *Store) WhenFull(makeRoom func() bool) { s.makeRoom = makeRoom }

// write runs a write under the write lock. If the disk is full, it tries again for as long as space can be freed.
func (s *Store) write(ctx context.Context, try func() error) error {
	unlock, err := s.writeLock.lock(ctx, s.priority)
	if err != nil {
		return err
	}
	defer unlock()
	for err = try(); isSQLite(err, sqlite3.SQLITE_FULL); err = try() {
		if s.makeRoom == nil || !s.makeRoom() {
			s.full.Store(true)
			return fmt.Errorf("%w: free some space on the data folder's disk", err)
		}
	}
	return err
}

func isSQLite(err error, codes ...int) bool {
	cause, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, cause.Code())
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
