package store

import (
	"context"
	"io"
	"strconv"
	"time"

	"exitcheck/text/lazy"
)

const (
	// pruneBatch keeps each deletion short, since on SQLite deliveries wait for it.
	pruneBatch = 100

	// keptBaselines leaves a branch some to fall back on, should its newest not have built.
	keptBaselines = 5
)

// DropIdleWatches deletes the watches of commits that nothing proposes, and those of repositories that the App has left.
func (s *Store) DropIdleWatches(ctx context.Context) error {
	return s.exec(ctx, `
		DELETE FROM watches AS w WHERE NOT EXISTS (SELECT 1 FROM subjects WHERE kind = w.kind AND scope = w.repository AND name = w.name)
		AND (repository IN (SELECT id FROM repositories WHERE NOT installed)
			OR kind = $1
			AND NOT EXISTS (SELECT 1 FROM pulls WHERE repository = w.repository AND head = w.name AND is_open)
			AND NOT EXISTS (SELECT 1 FROM merge_groups WHERE repository = w.repository AND sha = w.name AND alive))`, Commit)
}

// inUse holds for a row, called stale, of a pull request that is open or has changed since the time $1.
const inUse = `EXISTS (SELECT 1 FROM pulls WHERE repository = stale.repository AND number = stale.number AND (is_open OR updated_at >= $1))`

// Prune deletes the records from before a time, and returns how many runs were among them. It keeps
//
//   - the run of each checkpoint, with its reports, and the approvals of its pull request;
//   - all of a pull request that is open, or was closed since;
//   - the runs on each head that was rejected under a task, which count as its attempts;
//   - the newest baselines of each branch;
//   - what a pull request has ever shown, since it can be reopened and its marks only ever add.
func (s *Store) Prune(ctx context.Context, before time.Time) (runs int, err error) {
	// A branch that has yet to be recorded may have checkpoints to come.
	runs, err = s.deleteAll(ctx, before, "runs", "id", `created_at < $1 AND NOT `+inUse+`
		AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE run = stale.id)
		AND NOT EXISTS (SELECT 1 FROM runs WHERE repository = stale.repository AND head = stale.head AND task <> '' AND verdict = 'reject')
		AND NOT EXISTS (SELECT 1 FROM subjects WHERE kind = '`+string(Ledger)+`' AND scope = stale.repository AND failures > 0)`)
	if err != nil {
		return runs, err
	}
	const headIsGone = `NOT EXISTS (SELECT 1 FROM heads WHERE repository = stale.repository AND sha = stale.sha)`
	for _, rule := range []struct{ table, columns, condition string }{
		{"approvals", "repository, number, id", `given_at < $1 AND NOT ` + inUse + `
			AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE repository = stale.repository AND number = stale.number)`},
		{"pull_evidence", "repository, run, number", `NOT ` + inUse},
		{"heads", "repository, sha, number", `first_seen < $1 AND NOT ` + inUse},
		{"merge_groups", "repository, sha", `NOT alive AND NOT ` + inUse + ` AND ` + headIsGone},
		{"check_runs", "repository, sha, name", `sent_at < $1 AND ` + headIsGone},
		{"suspects", "scope, kind, name", `crashed_at < $1 AND NOT EXISTS (SELECT 1 FROM heads WHERE repository = stale.scope AND sha = stale.name)`},
		{"workflow_runs", "repository, sha, id", `created_at < $1 AND ` + headIsGone},
		{"evidence", "repository, need, run, attempt", `run_at < $1
			AND NOT EXISTS (SELECT 1 FROM pull_evidence WHERE repository = stale.repository AND run = stale.run)
			AND (branch = '' OR run_at < (SELECT run_at FROM evidence WHERE repository = stale.repository AND need = stale.need AND branch = stale.branch
				ORDER BY run_at DESC LIMIT 1 OFFSET ` + strconv.Itoa(keptBaselines-1) + `))`},
	} {
		if _, err := s.deleteAll(ctx, before, rule.table, rule.columns, rule.condition); err != nil {
			return runs, err
		}
	}
	if err := s.exec(ctx, `UPDATE pulls SET notice = '' WHERE NOT is_open AND updated_at < $1 AND notice <> ''`, instant(before)); err != nil {
		return runs, err
	}
	if err := s.exec(ctx, `DELETE FROM run_files AS stale WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = stale.run)`); err != nil {
		return runs, err
	}
	if err := s.renewReports(ctx, before); err != nil {
		return runs, err
	}
	_, err = s.deleteAll(ctx, before, "files", "digest", `created_at < $1 AND NOT EXISTS (SELECT 1 FROM run_files WHERE digest = stale.digest)`)
	return runs, err
}

// deleteAll deletes, in batches, the rows that meet a condition. That calls the row stale, and the time $1.
func (s *Store) deleteAll(ctx context.Context, before time.Time, table, columns, condition string) (deleted int, err error) {
	for batch := pruneBatch; batch == pruneBatch && err == nil; deleted += batch {
		err = s.Atomically(ctx, func(s *Store) error {
			// The condition is stated twice, because PostgreSQL tests only the outer one again on a row that changes meanwhile.
			rows, err := all(ctx, s, scalar[int], `DELETE FROM `+table+` AS stale WHERE `+condition+`
				AND (`+columns+`) IN (SELECT `+columns+` FROM `+table+` AS stale WHERE `+condition+` LIMIT $2) RETURNING 1`, instant(before), pruneBatch)
			batch = len(rows)
			return err
		})
	}
	return deleted, err
}

// maxFileList is room for the digests of any piece of evidence, which come before what was parsed.
const maxFileList = 64 << 20

var digests = lazy.Regexp(`sha256:[0-9a-f]{64}`)

// renewReports keeps the reports that old evidence was parsed from, since a run to come may rest on them.
func (s *Store) renewReports(ctx context.Context, before time.Time) error {
	kept, err := all(ctx, s, func(e *Evidence) []any { return []any{&e.Repository, &e.Need, &e.Run, &e.Attempt} },
		`SELECT repository, need, run, attempt FROM evidence WHERE run_at < $1`, instant(before))
	if err != nil {
		return err
	}
	for _, evidence := range kept {
		stored, err := s.Parsed(ctx, evidence)
		if err != nil {
			return err
		}
		parsed, err := io.ReadAll(io.LimitReader(stored, maxFileList))
		if err != nil {
			return err
		}
		for _, digest := range digests.Compiled().FindAll(parsed, -1) {
			if err := s.exec(ctx, `UPDATE files SET created_at = $2 WHERE digest = $1 AND created_at < $3`, string(digest), now(), instant(before)); err != nil {
				return err
			}
		}
	}
	return nil
}
