package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"exitcheck/internal/server/store"
)

type backupCommand struct {
	File string `arg:"" help:"The copy to make. It must not exist."`
	storageFlags
}

func (c backupCommand) Run(ctx context.Context, out io.Writer) error {
	if c.DatabaseURL != "" {
		return errors.New(`this command is for SQLite; back up PostgreSQL with: pg_dump --format=custom --file=FILE "$EXITCHECK_DATABASE_URL"`)
	}
	if err := store.Backup(ctx, c.DataDir, c.File); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, `Wrote %s. To restore it, make it %s in an empty data folder, and run "exitcheck rejudge".
Keep the signing key, the App's private key and the webhook secret too: they are not in it.
`, c.File, store.SQLiteFile)
	return err
}

type rejudgeCommand struct{ storageFlags }

// openExisting opens the server's database to write to it, and never makes one.
func (f storageFlags) openExisting(ctx context.Context) (*store.Store, error) {
	if _, err := os.Stat(filepath.Join(f.DataDir, store.SQLiteFile)); f.DatabaseURL == "" && err != nil {
		return nil, fmt.Errorf("%w; give the server's --data-dir or --database-url", err)
	}
	return store.Open(ctx, f.DatabaseURL, f.DataDir)
}

func (c rejudgeCommand) Run(ctx context.Context, out io.Writer) error {
	db, err := c.openExisting(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	count, err := db.Rejudge(ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Open pull requests queued for the server to judge again: %d\n", count)
	return err
}
