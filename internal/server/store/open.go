package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	sqlite3 "modernc.org/sqlite/lib"
)

//go:embed migrations/*.sql
var migrations embed.FS

// SQLiteFile is the name of the default database, in the data folder.
const SQLiteFile = "exitcheck.db"

const (
	postgresConnections = 16
	lockPoll            = 50 * time.Millisecond
)

type database struct {
	writer, reader *sql.DB // one pool, on PostgreSQL
	dialect        goose.Dialect
	driver         riverdriver.Driver[*sql.Tx]
	jobs           *river.Client[*sql.Tx] // only inserts
	folderLock     *flock.Flock           // held by the one process that serves from the data folder
	newJobs        chan Job               // on SQLite
	writeLock      *writeLock             // on SQLite
	makeRoom       func() bool            // on SQLite
	full           atomic.Bool            // a write has found no room since the last ping
	histories      *historyCache
	closers        []func() error
}

// Open opens the database at a postgres:// URL or, given none, SQLite in the folder.
// It brings the schema up to date, and refuses one from a later release.
func Open(ctx context.Context, databaseURL, folder string) (*Store, error) {
	file := filepath.Join(folder, SQLiteFile)
	db := &database{folderLock: flock.New(file + ".lock"), histories: newHistoryCache()}
	db.closers = append(db.closers, db.folderLock.Close)
	var err error
	switch scheme, _, _ := strings.Cut(databaseURL, "://"); scheme {
	case "":
		err = db.openSQLite(file)
	case "postgres", "postgresql":
		// A session on a standby would stay in the pool, refusing writes, long after a failover had ended.
		err = db.openPostgres(ctx, databaseURL, pgconn.ValidateConnectTargetSessionAttrsReadWrite)
	default:
		err = errors.New("the database's URL must start with postgres://; leave it out for SQLite in the data folder")
	}
	if err == nil {
		err = db.migrate(ctx)
	}
	if isSQLite(err, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) {
		err = fmt.Errorf("%s is damaged (%w); restore a backup", file, err)
	}
	s := &Store{database: db}
	if err == nil {
		db.jobs, err = s.NewRiverClient(river.Config{Logger: slog.New(slog.DiscardHandler)})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the database: %w", err), db.Close())
	}
	return s, nil
}

// OpenToRead is Open for an audit: it creates nothing and migrates nothing, so it is safe beside a running server.
func OpenToRead(ctx context.Context, databaseURL, folder string) (*Store, error) {
	s := &Store{database: &database{histories: newHistoryCache()}}
	var err error
	switch scheme, _, _ := strings.Cut(databaseURL, "://"); scheme {
	case "":
		file := filepath.Join(folder, SQLiteFile)
		if info, err := os.Stat(file); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
			return nil, fmt.Errorf("there is no database at %s; give the server's --data-dir or --database-url", file)
		}
		err = s.openSQLite(file)
	case "postgres", "postgresql":
		err = s.openPostgres(ctx, databaseURL, nil)
	default:
		err = errors.New("its URL must start with postgres://; leave it out for SQLite in the data folder")
	}
	if err == nil {
		_, err = s.Chains(ctx, 0)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("reading the server's database: %w", err), s.Close())
	}
	return s, nil
}

// LockDataFolder makes this the one process that serves from the data folder. Two would delete each other's mirrors.
func (s *Store) LockDataFolder() error {
	if locked, err := s.folderLock.TryLock(); err != nil || locked {
		return err
	}
	return errors.New("another process is serving from this data folder; stop it, or give each replica its own --data-dir and the same --database-url")
}

// Close closes the database.
func (db *database) Close() error {
	var err error
	for _, closer := range slices.Backward(db.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func sqliteSource(file string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?_pragma=busy_timeout(10000)"
}

func (db *database) openSQLite(file string) (err error) {
	if file, err = filepath.Abs(file); err != nil {
		return err
	}
	// It holds secrets and runs' links. SQLite would let all read it, and gives its journals the same mode.
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = created.Close() // nothing was written; whatever else is wrong, SQLite will say
	}
	// A delivery is answered only once it is on disk, hence FULL.
	source := sqliteSource(file) + "&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	if db.writer, err = sql.Open("sqlite", source+"&_txlock=immediate"); err != nil {
		return err
	}
	db.closers = append(db.closers, db.writer.Close)
	db.writer.SetMaxOpenConns(1)
	if db.reader, err = sql.Open("sqlite", source+"&_pragma=query_only(1)"); err != nil {
		return err
	}
	db.closers = append(db.closers, db.reader.Close)
	db.reader.SetMaxOpenConns(4)
	db.reader.SetMaxIdleConns(4)

	db.dialect, db.driver, db.writeLock = goose.DialectSQLite3, riversqlite.New(db.writer), newWriteLock()
	db.newJobs = make(chan Job, JobsPerInstallation)
	return nil
}

func (db *database) openPostgres(ctx context.Context, databaseURL string, validate pgconn.ValidateConnectFunc) error {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return errors.New("its URL cannot be read; write postgres://USER@HOST:PORT/NAME, and give the password in PGPASSWORD") // the cause may quote the password
	}
	if validate != nil {
		config.ConnConfig.ValidateConnect = validate
	}
	db.writer = stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		// A replica that is cut off in a transaction would hold its rows until TCP gave up, hours later.
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '1min'`)
		return err
	}))
	db.writer.SetMaxOpenConns(postgresConnections)
	db.writer.SetMaxIdleConns(postgresConnections)
	db.reader, db.closers = db.writer, append(db.closers, db.writer.Close)

	config.MaxConns = 1
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	db.closers = append(db.closers, func() error { listener.Close(); return nil })
	db.dialect, db.driver = goose.DialectPostgres, riverdatabasesql.NewWithPgxListener(db.writer, listener)
	return nil
}

func (db *database) migrate(ctx context.Context) error {
	lock := db.lockPostgresSchema
	if db.dialect == goose.DialectSQLite3 {
		lock = db.lockSQLiteSchema
	}
	release, err := lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	schema, err := goose.NewProvider(db.dialect, db.writer, files)
	if err != nil {
		return err
	}
	current, known, err := schema.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its schema is version %d, and this release knows only up to %d; run the newer release, or restore a backup", current, known)
	}
	queue, err := rivermigrate.New(db.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := queue.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	_, err = schema.Up(ctx)
	return err
}

// lockSQLiteSchema does for the commands that open one SQLite file what lockPostgresSchema does.
func (db *database) lockSQLiteSchema(ctx context.Context) (release func(), err error) {
	lock := flock.New(strings.TrimSuffix(db.folderLock.Path(), ".lock") + ".migration.lock")
	_, err = lock.TryLockContext(ctx, lockPoll)
	return func() { _ = lock.Close() }, err // it ends with the process anyway
}

// lockPostgresSchema makes replicas that start together migrate one after the other. goose has such a lock,
// but it would not cover River's migrations. It polls, since a session that waits for the lock would block an index being built.
func (db *database) lockPostgresSchema(ctx context.Context) (release func(), err error) {
	const lock = 0x65786974 // "exit"
	conn, err := db.writer.Conn(ctx)
	for held := false; err == nil; time.Sleep(lockPoll) {
		if err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock($1)`, lock).Scan(&held); held {
			return func() {
				_, _ = conn.ExecContext(context.WithoutCancel(ctx), `SELECT pg_advisory_unlock($1)`, lock) // it ends with the session anyway
				_ = conn.Close()
			}, nil
		} else if err != nil {
			_ = conn.Close()
		}
	}
	return nil, err
}
