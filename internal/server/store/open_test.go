package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"exitcheck/internal/rig/storetest"
)

func TestProcessesThatStartTogetherMigrateOnceAndShareASecret(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		folder := t.TempDir()
		secrets, errs := make([][]byte, 4), make([]error, 4)
		var starting sync.WaitGroup
		for i := range secrets {
			starting.Go(func() {
				var s *Store
				if s, errs[i] = Open(t.Context(), url, folder); errs[i] == nil {
					defer s.Close()
					secrets[i], errs[i] = s.Secret(t.Context(), "key")
				}
			})
		}
		starting.Wait()
		must(t, errs...)
		for _, secret := range secrets {
			if len(secret) < 32 || string(secret) != string(secrets[0]) {
				t.Errorf("secrets: %q", secrets)
			}
		}
	})
}

func TestOnlyItsOwnerCanReadTheDatabase(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	open(t, "", folder)
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(filepath.Join(folder, SQLiteFile+suffix))
		if must(t, err); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is %s", info.Name(), info.Mode())
		}
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		folder := t.TempDir()
		must(t, open(t, url, folder).exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`))
		if _, err := Open(t.Context(), url, folder); err == nil || !strings.Contains(err.Error(), "version 999") {
			t.Errorf("got %v", err)
		}
	})
}

func TestABadURLIsNotEchoed(t *testing.T) {
	for _, url := range []string{"mysql://me:hunter2@example.com/x", "postgres://me:hunter2@example.com:port/x", "me:hunter2@example.com"} {
		if _, err := Open(t.Context(), url, t.TempDir()); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "postgres://") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestOneProcessServesFromADataFolder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		folder := t.TempDir()
		must(t, open(t, url, folder).LockDataFolder(), open(t, url, t.TempDir()).LockDataFolder())
		if err := open(t, url, folder).LockDataFolder(); err == nil || !strings.Contains(err.Error(), "another process") {
			t.Errorf("got %v", err)
		}
	})
}

func TestADamagedFileIsNamed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	must(t, get(Open(t.Context(), "", folder))(t).Close())
	file := filepath.Join(folder, SQLiteFile)
	whole := get(os.ReadFile(file))(t)
	for _, part := range [][]byte{whole[:len(whole)/10], whole[len(whole)/10:]} {
		must(t, os.WriteFile(file, part, 0o600))
		if _, err := Open(t.Context(), "", folder); err == nil || !strings.Contains(err.Error(), file+" is damaged") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFullDiskIsGivenRoomOrElseFailsThePing(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, "", t.TempDir()), t.Context()
	allow := func(pages string) { get(s.writer.ExecContext(ctx, `PRAGMA max_page_count = `+pages))(t) }
	large := strings.Repeat("x", 1<<20)
	// So that even the ping's write needs a new page.
	must(t, s.exec(ctx, `CREATE TABLE ballast (b BLOB)`),
		s.exec(ctx, `CREATE TRIGGER weigh AFTER INSERT ON settings BEGIN INSERT INTO ballast VALUES (zeroblob(1000000)); END`))

	allow("1")
	if err := s.SaveSetting(ctx, "a", large); err == nil || !strings.Contains(err.Error(), "free some space") || s.Ping(ctx) == nil {
		t.Errorf("with no room, the write gave %v and the ping %v", err, s.Ping(ctx))
	}
	allow("100000")
	must(t, s.Ping(ctx))

	s.WhenFull(func() bool { allow("100000"); return true })
	allow("1")
	must(t, s.SaveSetting(ctx, "b", large))
	allow("1")
	must(t, s.Atomically(ctx, func(s *Store) error { return s.SaveSetting(ctx, "c", large) }))
	equal(t, column(t, s, `SELECT name FROM settings WHERE length(value) > 1000 ORDER BY name`), []string{"b", "c"})
}

func TestAReadOnlySessionIsKeptOnlyToRead(t *testing.T) {
	t.Parallel()
	url, ctx := storetest.Postgres(t), t.Context()
	s := open(t, url, t.TempDir())
	setDefault := func(value string) {
		storetest.Exec(t, url, `BEGIN READ WRITE; DO $$ BEGIN
			EXECUTE format('ALTER DATABASE %I SET default_transaction_read_only = `+value+`', current_database()); END $$; COMMIT`)
	}
	setDefault("on")
	s.writer.SetMaxIdleConns(0) // as a failover ends every session
	s.writer.SetMaxIdleConns(1)
	if s.Ping(ctx) == nil {
		t.Error("a database that can store nothing passed the ping")
	}
	must(t, get(OpenToRead(ctx, url, ""))(t).Close())
	setDefault("off")
	must(t, s.SaveSetting(ctx, "a", "1"))
}

func TestATransactionIsAllOrNothing(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx, failure := t.Context(), errors.New("no")
		err := s.Atomically(ctx, func(s *Store) error {
			must(t, s.SaveSetting(ctx, "a", "1"), s.Wake(ctx, urgent, commit(1, "a")))
			equal(t, get(s.Setting(ctx, "a"))(t), "1")
			return failure
		})
		equal(t, errors.Is(err, failure), true)
		equal(t, count(t, s, "settings")+count(t, s, "subjects")+count(t, s, "river_job"), 0)
	})
}

func TestAPanicEndsItsTransaction(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		func() {
			defer func() { _ = recover() }()
			_ = s.Atomically(t.Context(), func(s *Store) error { panic(s.SaveSetting(t.Context(), "a", "1")) })
		}()
		equal(t, s.writer.Stats().InUse, 0)
	})
}

func TestATransactionThatLosesADeadlockRunsAgain(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, storetest.Postgres(t), ""), t.Context()
	var holding sync.WaitGroup
	holding.Add(2)
	ended := make(chan error)
	for _, order := range [][2]string{{"a", "b"}, {"b", "a"}} {
		meet := sync.OnceFunc(func() { holding.Done(); holding.Wait() })
		go func() {
			ended <- s.Atomically(ctx, func(s *Store) error {
				err := s.SaveSetting(ctx, order[0], "")
				meet()
				return errors.Join(err, s.SaveSetting(ctx, order[1], ""), s.Ping(ctx))
			})
		}()
	}
	must(t, <-ended, <-ended)
}

func TestABackupIsOfOneMomentWhileWritesGoOn(t *testing.T) {
	t.Parallel()
	folder, ctx := filepath.Join(t.TempDir(), "dätä #1?"), t.Context()
	must(t, os.Mkdir(folder, 0o700))
	s := open(t, "", folder)
	writeBoth := func(value string) error {
		return s.Atomically(ctx, func(s *Store) error {
			return errors.Join(s.SaveSetting(ctx, "a", value), s.SaveSetting(ctx, "b", value))
		})
	}
	must(t, writeBoth("first"))
	stop, stopped := make(chan struct{}, 1), make(chan error)
	go func() {
		var err error
		for value := "x"; len(stop) == 0 && err == nil; value += "x" {
			err = writeBoth(value)
		}
		stopped <- err
	}()
	restored := t.TempDir()
	target := filepath.Join(restored, SQLiteFile)
	err := Backup(ctx, folder, target)
	stop <- struct{}{}
	must(t, err, <-stopped)
	equal(t, get(os.Stat(target))(t).Mode().Perm(), 0o600)
	equal(t, len(get(os.ReadDir(restored))(t)), 1)
	if values := column(t, open(t, "", restored), `SELECT value FROM settings`); len(values) != 2 || values[0] != values[1] {
		t.Errorf("the backup holds %q", values)
	}

	for want, err := range map[string]error{
		"replaces nothing": Backup(ctx, folder, filepath.Join(folder, SQLiteFile)),
		"--data-dir":       Backup(ctx, t.TempDir(), filepath.Join(restored, "other")),
		"cannot write":     Backup(ctx, folder, filepath.Join(restored, "absent", "other")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
