package store

import (
	"context"
	"strings"
	"time"
)

// A Checkpoint is one signed record of a branch's chain, with the columns that index it.
type Checkpoint struct {
	Repository int64
	Branch     string
	Sequence   int
	SHA        string
	Number     int // of the pull request
	SideDoor   bool
	Removed    bool   // from the branch, by a later force push
	Task       string // that it finished
	Run        string // the run's id
	Record     []byte
	CreatedAt  time.Time
}

const selectCheckpoints = `SELECT repository, branch, sequence, sha, number, side_door, removed, task, run, record, created_at
	FROM checkpoints WHERE repository = $1 AND branch = $2 `

func checkpointColumns(c *Checkpoint) []any {
	return []any{&c.Repository, &c.Branch, &c.Sequence, &c.SHA, &c.Number, &c.SideDoor, &c.Removed, &c.Task, &c.Run, &c.Record, (*instant)(&c.CreatedAt)}
}

// A Chain sums up one branch's records.
type Chain struct {
	Branch             string
	Records, SideDoors int
	UpdatedAt          time.Time
}

// Chains returns a repository's chains, by branch.
func (s *Store) Chains(ctx context.Context, repository int64) ([]Chain, error) {
	return all(ctx, s, func(c *Chain) []any { return []any{&c.Branch, &c.Records, &c.SideDoors, (*instant)(&c.UpdatedAt)} }, `
		SELECT branch, count(*), count(*) FILTER (WHERE side_door), max(created_at) FROM checkpoints
		WHERE repository = $1 GROUP BY branch ORDER BY branch`, repository)
}

// Audited returns the repositories that have a chain or may be due one, installed or not, by name.
// An audit migrates nothing, so it reads only the columns that every release's database has.
func (s *Store) Audited(ctx context.Context) ([]Repository, error) {
	return all(ctx, s, func(r *Repository) []any {
		return []any{&r.ID, &r.Installation, &r.Owner, &r.Name, &r.DefaultBranch, &r.Installed, inJSON(&r.Guarded), &r.Surveyed}
	}, `SELECT id, installation, owner, name, default_branch, installed, guarded, surveyed FROM repositories
		WHERE surveyed <> '' OR id IN (SELECT repository FROM checkpoints) ORDER BY owner, name, id`)
}

// Checkpoint returns one record of a chain.
func (s *Store) Checkpoint(ctx context.Context, repository int64, branch string, sequence int) (Checkpoint, error) {
	return one(ctx, s, checkpointColumns, selectCheckpoints+`AND sequence = $3`, repository, text(branch), sequence)
}

// LastCheckpoint returns a chain's newest record, or the zero Checkpoint.
func (s *Store) LastCheckpoint(ctx context.Context, repository int64, branch string) (Checkpoint, error) {
	return orZero(one(ctx, s, checkpointColumns, selectCheckpoints+`ORDER BY sequence DESC LIMIT 1`, repository, text(branch)))
}

// isEvent holds for a record that brings no commit: any other is the start, a side door or a merge.
const isEvent = `(sequence > 1 AND NOT side_door AND number = 0)`

// Events returns the records of a chain that bring no commit, such as a rename, the oldest first.
func (s *Store) Events(ctx context.Context, repository int64, branch string) ([]Checkpoint, error) {
	return all(ctx, s, checkpointColumns, selectCheckpoints+`AND `+isEvent+` ORDER BY sequence`, repository, text(branch))
}

// LastRecorded returns when a chain last recorded a commit.
func (s *Store) LastRecorded(ctx context.Context, repository int64, branch string) (time.Time, error) {
	row, err := one(ctx, s, checkpointColumns, selectCheckpoints+`AND NOT `+isEvent+` ORDER BY sequence DESC LIMIT 1`, repository, text(branch))
	return row.CreatedAt, err
}

// LockChains makes other writers of a repository's chains wait until this transaction ends.
func (s *Store) LockChains(ctx context.Context, repository int64) error {
	return s.exec(ctx, `UPDATE repositories SET id = id WHERE id = $1`, repository)
}

// RenameChain files a chain under its branch's new name. The records themselves do not change.
func (s *Store) RenameChain(ctx context.Context, repository int64, former, name string) error {
	return s.Atomically(ctx, func(s *Store) error {
		if err := s.exec(ctx, `UPDATE checkpoints SET branch = $3 WHERE repository = $1 AND branch = $2`, repository, text(former), text(name)); err != nil {
			return err
		}
		// GitHub may report a rename as a deletion of the former name.
		if err := s.exec(ctx, `DELETE FROM rewrites WHERE repository = $1 AND branch = $2 AND new_tip = ''`, repository, text(former)); err != nil {
			return err
		}
		return s.exec(ctx, `UPDATE rewrites SET branch = $3 WHERE repository = $1 AND branch = $2`, repository, text(former), text(name))
	})
}

// RecordedCommits returns the commits of a chain that no force push has removed, the oldest first.
func (s *Store) RecordedCommits(ctx context.Context, repository int64, branch string) ([]string, error) {
	return all(ctx, s, scalar[string], `
		SELECT sha FROM checkpoints WHERE repository = $1 AND branch = $2 AND NOT removed GROUP BY sha ORDER BY min(sequence)`, repository, text(branch))
}

// SaveCheckpoint adds a record. It fails if the chain already has one in that place.
func (s *Store) SaveCheckpoint(ctx context.Context, c Checkpoint) error {
	return s.exec(ctx, `
		INSERT INTO checkpoints (repository, branch, sequence, sha, number, side_door, task, run, record, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		c.Repository, text(c.Branch), c.Sequence, c.SHA, c.Number, c.SideDoor, text(c.Task), c.Run, c.Record, instant(c.CreatedAt))
}

// MarkRemoved notes that a force push took a commit off a branch, and reports whether it had finished a task.
func (s *Store) MarkRemoved(ctx context.Context, repository int64, branch, sha string) (hadTask bool, err error) {
	err = s.Atomically(ctx, func(s *Store) error {
		tasks, err := all(ctx, s, scalar[string], `
			UPDATE checkpoints SET removed = TRUE WHERE repository = $1 AND branch = $2 AND sha = $3 AND NOT removed RETURNING task`, repository, text(branch), sha)
		hadTask = strings.Join(tasks, "") != ""
		return err
	})
	return hadTask, err
}

// Finished reports whether a task has a checkpoint in a repository, on a commit that is still on its branch.
func (s *Store) Finished(ctx context.Context, repository int64, task string) (bool, error) {
	return one(ctx, s, scalar[bool], `SELECT count(*) > 0 FROM checkpoints WHERE repository = $1 AND lower(task) = lower($2) AND NOT removed`, repository, text(task))
}

// FinishedTasks returns all the tasks for which [Store.Finished] is true.
func (s *Store) FinishedTasks(ctx context.Context, repository int64) ([]string, error) {
	return all(ctx, s, scalar[string], `SELECT DISTINCT task FROM checkpoints WHERE repository = $1 AND task > '' AND NOT removed`, repository)
}

// UnrecordedPulls returns the pull requests into a branch that its chain does not hold:
// those that are open, and those closed since a time. The most recently updated is first.
func (s *Store) UnrecordedPulls(ctx context.Context, repository int64, branch string, since time.Time) ([]Pull, error) {
	return all(ctx, s, pullColumns, selectPulls+`
		WHERE repository = $1 AND base_ref = $2 AND (is_open OR updated_at >= $3) AND NOT EXISTS (
			SELECT 1 FROM checkpoints c WHERE c.repository = $1 AND c.number = pulls.number AND NOT c.removed)
		ORDER BY updated_at DESC, number`, repository, text(branch), instant(since))
}

// FirstBase returns the tip that a guarded branch had at the first run for it, or nothing.
func (s *Store) FirstBase(ctx context.Context, repository int64, branch string) (string, error) {
	return orZero(one(ctx, s, scalar[string], `
		SELECT base FROM runs WHERE repository = $1 AND branch = $2 AND NOT preview AND NOT merge_group ORDER BY created_at LIMIT 1`, repository, text(branch)))
}
