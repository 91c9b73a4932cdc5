package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup copies the SQLite database in a folder, as it is at one moment, to a new file that only its
// owner can read. A server may be using it. It does not migrate, so any release can back up any other's.
func Backup(ctx context.Context, folder, target string) error {
	source, err := filepath.Abs(filepath.Join(folder, SQLiteFile))
	if err != nil {
		return err
	}
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; give the server's data folder with --data-dir", source)
	}
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("%s exists, and a backup replaces nothing; choose another name", target)
	}
	db, err := sql.Open("sqlite", sqliteSource(source)+"&mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()

	// Under another name until it is whole, so that a failed backup cannot be taken for a good one.
	unfinished, err := os.CreateTemp(filepath.Dir(target), ".unfinished-backup")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", target, errors.Unwrap(err))
	}
	defer os.Remove(unfinished.Name())
	name, err := filepath.Abs(unfinished.Name()) // SQLite would take a name that starts with "file:" for a URL
	if err == nil {
		_, err = db.ExecContext(ctx, `VACUUM INTO $1`, name)
	}
	if err = errors.Join(err, unfinished.Sync(), unfinished.Close()); err != nil {
		return fmt.Errorf("copying %s to %s: %w", source, target, err)
	}
	return os.Rename(unfinished.Name(), target)
}

// Rejudge wakes every open pull request, and doubts what its checks and its comment say,
// since GitHub may have seen writes that a restored database has not. It returns how many there are.
func (s *Store) Rejudge(ctx context.Context) (int, error) {
	heads, err := all(ctx, s, func(head *Subject) []any { return []any{&head.Installation, &head.Kind, &head.Scope, &head.Name} }, `
		SELECT installation, '`+string(Commit)+`', repository, head FROM pulls JOIN repositories ON id = repository WHERE is_open AND installed
		ORDER BY updated_at DESC`)
	if err != nil {
		return 0, err
	}
	return len(heads), s.Atomically(ctx, func(s *Store) error {
		return errors.Join(
			s.exec(ctx, doubting+`WHERE (repository, sha) IN (SELECT repository, head FROM pulls WHERE is_open)`),
			s.exec(ctx, `UPDATE suspects SET blamed = FALSE`),
			s.exec(ctx, `UPDATE pulls SET comment_digest = '' WHERE is_open`),
			s.Wake(ctx, Cause{}, heads...))
	})
}
