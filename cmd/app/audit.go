package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

type auditCommand struct {
	Repository string `arg:"" optional:"" help:"OWNER/NAME (default: every repository, or with --repo the clone's)."`
	Branch     string `placeholder:"NAME" help:"One guarded branch (default: all)."`
	Repo       string `placeholder:"DIR" help:"A clone, just fetched, to find commits that the chain lacks."`
	Format     string `enum:"text,json,csv" default:"text" help:"text, json or csv."`
	Export     string `placeholder:"FILE" help:"Also write a bundle: a zip with the records, runs, evidence, keys and a CSV."`
	Key        string `placeholder:"FILE" help:"The public keys to trust, in PEM (default: those in the database)."`
	storageFlags
}

func (auditCommand) Help() string {
	return `It reads the server's database, and may run while the server does. Exit status: 0 if all is clean; 1 if a chain is damaged or a commit came in by a side door that nobody has acknowledged; 2 if it cannot look.

Example:

	exitcheck audit acme/payments --repo . --export audit.zip
	exitcheck verify audit.zip --key keys.pem`
}

func (c auditCommand) Run(ctx context.Context, out io.Writer) error {
	keys, err := trustedKeys(c.Key)
	if err != nil {
		return err
	}
	db, err := store.OpenToRead(ctx, c.DatabaseURL, c.DataDir)
	if err != nil {
		return err
	}
	defer db.Close()
	scope := ledger.Scope{Repository: c.Repository, Branch: c.Branch, Keys: keys}
	if c.Repo != "" {
		if scope.Clone, err = git.Open(ctx, c.Repo); err != nil {
			return err
		}
		defer scope.Clone.Close()
	}
	audit, err := ledger.Audit(ctx, db, scope)
	if err != nil {
		return err
	}
	if c.Export != "" {
		if err := exportBundle(ctx, db, audit, c.Export); err != nil {
			return fmt.Errorf("--export %s: %w", c.Export, err)
		}
	}
	if err := c.print(out, audit); err != nil {
		return err
	}
	switch n := audit.Counts(); {
	case n.Damage > 0 || n.SideDoors > n.Acknowledged:
		return exitStatus(1)
	case n.Unchecked > 0:
		return exitStatus(cannot)
	}
	return nil
}

func (c auditCommand) print(out io.Writer, audit *ledger.Report) (err error) {
	switch c.Format {
	case "json":
		err = printJSON(out, struct {
			ledger.Counts
			*ledger.Report
		}{audit.Counts(), audit})
	case "csv":
		_, err = out.Write(audit.CSV())
		fmt.Fprint(os.Stderr, audit.Summary()) // a table has no row for a record that is missing
	default:
		_, err = io.WriteString(out, audit.Text())
	}
	return err
}

// exportBundle leaves a whole bundle or none.
func exportBundle(ctx context.Context, db *store.Store, audit *ledger.Report, name string) error {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; give a name such as audit.zip")
	}
	file, err := os.CreateTemp(filepath.Dir(name), ".exitcheck-bundle-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(ledger.Export(ctx, db, audit, file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// verifyBundle checks the file if it is a bundle. Like a rejected run, a side door is truly recorded, and so verifies.
func (c verifyCommand) verifyBundle(ctx context.Context, out io.Writer, keys []ed25519.PublicKey) (isBundle bool, err error) {
	info, err := os.Stat(c.File)
	if err != nil || !info.Mode().IsRegular() {
		return false, nil // reading it as an artifact gives the error
	}
	file, err := os.Open(c.File)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if !ledger.IsBundle(file) {
		return false, nil
	}
	scope := ledger.Scope{Keys: keys}
	if c.Repo != "" {
		if scope.Clone, err = git.Open(ctx, c.Repo); err != nil {
			return true, err
		}
		defer scope.Clone.Close()
	}
	audit, err := ledger.Verify(ctx, file, info.Size(), scope)
	if err != nil {
		return true, fmt.Errorf("%s: %w", c.File, err)
	}
	_, err = io.WriteString(out, audit.Text())
	damaged := "the bundle is damaged"
	if len(keys) > 0 {
		damaged += ", or a key that signed it was not given; a server's /keys has all of its own"
	}
	switch n := audit.Counts(); {
	case n.Damage > 0:
		return true, notVerified(errors.New(damaged))
	case n.Unchecked > 0:
		return true, exitStatus(cannot)
	}
	return true, err
}

// verifyCheckpoint checks the data if it is one record of a chain.
func (c verifyCommand) verifyCheckpoint(ctx context.Context, out io.Writer, data []byte, keys []ed25519.PublicKey) (isCheckpoint bool, err error) {
	record, differs := artifacts.OpenCheckpoint(data, keys...)
	if errors.Is(differs, artifacts.ErrNotCheckpoint) {
		return false, nil
	}
	if differs == nil && c.Repo != "" {
		if differs, err = hasCommit(ctx, c.Repo, record); err != nil {
			return true, err
		}
	}
	if differs != nil {
		return true, notVerified(differs)
	}
	fmt.Fprintln(out, report.Visible(fmt.Sprintf("Verified: record %d of %s %s says of %s: %s.",
		record.Sequence, record.Repository, record.Branch, record.Commit, ledger.Entry{Checkpoint: *record}.Description())))
	if len(keys) > 0 {
		fmt.Fprintf(out, "  The signature holds, by a key in %s.\n", c.Key)
	} else {
		fmt.Fprintln(out, "  The signature holds, by the key in the record, so the signer is unproven: pass --key.")
	}
	if c.Repo != "" {
		fmt.Fprintln(out, "  The repository has that commit, with that tree.")
	}
	fmt.Fprintln(out, "  Its run and its place in the chain are checked only in a bundle.")
	if record.Run != "" {
		fmt.Fprintln(out, "  run artifact", report.Visible(record.Run))
	}
	_, err = fmt.Fprintln(out, "  checkpoint  ", artifacts.Digest(data))
	return true, err
}

func hasCommit(ctx context.Context, dir string, record *artifacts.Checkpoint) (differs, err error) {
	clone, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer clone.Close()
	ref, err := clone.Resolve(ctx, record.Commit)
	if errors.Is(err, git.ErrNoCommit) {
		return fmt.Errorf("the repository has no commit %s: fetch it", record.Commit), nil
	} else if err != nil {
		return nil, err
	}
	commits, err := clone.FirstParents(ctx, ref.Commit, "", 1)
	if err == nil && commits[0].Tree != record.Tree {
		differs = fmt.Errorf("commit %s has another tree than the record says", record.Commit)
	}
	return differs, err
}
