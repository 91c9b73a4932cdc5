// Package ledger keeps each guarded branch's chain of checkpoints, and audits it.
//
// [Service.Extend] gives every new first-parent commit one signed record, which names the
// record before it by digest. It reads the branch as it is now, so lost, late and doubled
// deliveries do not matter. [Page] lists a chain, [Audit] checks the server's chains,
// and [Export] writes them to a bundle that [Verify] checks with no server.
//
// The rules:
//
//   - A record is never changed. So a commit that may be a merge which GitHub does not
//     show yet is waited for, for [patience], before it is called a direct push.
//   - The run that counts is the one that stood on the required check when the merge happened.
//   - Only an accepted, approved or waived merge finishes its task, and a force push
//     that removes the commit undoes that.
package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

const (
	// poll bounds the delay after a lost delivery on a branch that sweeps do not look at.
	poll = time.Hour

	// recordsAtOnce keeps a push of many commits from holding the database for long.
	recordsAtOnce = 500
)

// A Service extends the chains.
type Service struct {
	App     *github.App
	Store   *store.Store
	Mirrors *git.Mirrors
	Key     ed25519.PrivateKey
	Log     *slog.Logger
}

// An extension is one look at one branch.
type extension struct {
	*Service
	store.Repository
	branch string
	api    *github.Repo
	git    *git.Mirror
	last   store.Checkpoint // zero before the start
}

// A draft is a record that has yet to get its place.
type draft struct {
	artifacts.Checkpoint
	runID string
}

func draftOf(commit git.Commit, kind artifacts.Kind, door artifacts.Door, reason string) draft {
	return draft{Checkpoint: artifacts.Checkpoint{Commit: commit.ID, Tree: commit.Tree, Kind: kind, Door: door, Reason: reason}}
}

// Extend records a branch's new commits. It returns when to look again.
func (s *Service) Extend(ctx context.Context, repository store.Repository, branch string) (next time.Time, err error) {
	newest, err := s.Store.Checkpoints(ctx, repository.ID, branch, 0, 1)
	// A chain goes on whatever the contract now says, or a push that lifts the guard would go unrecorded.
	if err != nil || len(newest) == 0 && !repository.Guards(branch) {
		return next, err
	}
	installation := s.App.Installation(repository.Installation)
	e := &extension{Service: s, Repository: repository, branch: branch, api: installation.Repo(repository.Owner, repository.Name)}
	if len(newest) > 0 {
		e.last = newest[0]
	}
	if e.git, err = s.Mirrors.Open(ctx, repository.ID, git.Remote{URL: e.api.CloneURL(), Token: installation.Token}); err != nil {
		return next, err
	}
	defer e.git.Close()

	tips, err := e.git.Fetch(ctx, []string{branch}, nil)
	switch {
	case errors.Is(err, git.ErrNoBranch):
		return next, nil
	case errors.Is(err, git.ErrAuth):
		installation.ForgetToken()
	}
	if err != nil {
		return next, err
	}
	next, err = e.extend(ctx, tips[branch])
	if next.IsZero() && (branch != repository.DefaultBranch || !repository.Guards(branch)) {
		next = time.Now().Add(poll)
	}
	return next, err
}

func (e *extension) extend(ctx context.Context, tip string) (next time.Time, err error) {
	if e.last.Sequence == 0 {
		if err := e.start(ctx, tip); err != nil {
			return next, err
		}
	}
	if e.last.SHA == tip {
		return next, nil
	}
	grew, err := e.holds(ctx, tip, e.last.SHA)
	if err == nil && !grew {
		err = e.rewind(ctx, tip)
	}
	if err != nil {
		return next, err
	}
	line, err := e.git.FirstParents(ctx, tip, e.last.SHA, 0)
	if err != nil || len(line) == 0 {
		return next, err
	}
	slices.Reverse(line)
	drafts, next, err := e.place(ctx, line)
	if err != nil {
		return next, err
	}
	for i := 0; !grew && i < len(drafts) && drafts[i].Door == artifacts.DirectPush; i++ {
		drafts[i].Door = artifacts.ForcePush
	}
	for len(drafts) > 0 && err == nil {
		n := min(len(drafts), recordsAtOnce)
		for drafts[n-1].PartOf != "" { // a merge is recorded whole
			n++
		}
		drafts, err = drafts[n:], e.append(ctx, drafts[:n]...)
	}
	return next, err
}

// start begins the chain at the earliest tip that is known, so that the merge which woke it is not taken on trust.
func (e *extension) start(ctx context.Context, tip string) error {
	first, err := e.Store.FirstBase(ctx, e.ID, e.branch)
	if err != nil {
		return err
	}
	known := []string{first}
	if e.branch == e.DefaultBranch {
		known = append(known, e.Surveyed)
	}
	for _, seen := range known {
		if held, err := e.holds(ctx, tip, seen); err != nil {
			return err
		} else if held {
			tip = seen
		}
	}
	commit, err := e.commit(ctx, tip)
	if err != nil {
		return err
	}
	return e.append(ctx, draftOf(commit, artifacts.Start, "", "the branch's tip when Exitcheck first saw it; nothing is said of earlier commits"))
}

// holds reports whether a commit, which may be gone for good, is in the history of a tip.
func (e *extension) holds(ctx context.Context, tip, commit string) (bool, error) {
	if commit == "" || commit == tip {
		return commit == tip, nil
	}
	if present, err := e.has(ctx, commit); !present {
		return false, err
	}
	return e.git.IsAncestor(ctx, commit, tip)
}

// has brings a commit into the mirror, unless GitHub no longer has it.
func (e *extension) has(ctx context.Context, commit string) (bool, error) {
	_, err := e.git.Fetch(ctx, nil, []string{commit})
	if errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	return err == nil, err
}

func (e *extension) commit(ctx context.Context, id string) (git.Commit, error) {
	commits, err := e.git.FirstParents(ctx, id, "", 1)
	if err != nil {
		return git.Commit{}, err
	}
	return commits[0], nil
}

// append signs and stores records, all or none, and wakes the pull requests whose tasks depend on them.
func (e *extension) append(ctx context.Context, drafts ...draft) error {
	last, now := e.last, time.Now().UTC().Truncate(time.Second)
	rows := make([]store.Checkpoint, len(drafts))
	for i, d := range drafts {
		d.Repository, d.RepositoryID, d.Branch, d.Sequence, d.RecordedAt = e.FullName(), e.ID, e.branch, last.Sequence+1, now
		if last.Sequence > 0 {
			d.Previous = artifacts.Digest(last.Record)
		}
		record, err := d.Sign(e.Key)
		if err != nil {
			return err
		}
		last = store.Checkpoint{
			Repository: e.ID, Branch: e.branch, Sequence: d.Sequence, SHA: d.Commit, Number: d.PullRequest,
			SideDoor: d.Kind == artifacts.SideDoor, Task: finishes(d.Checkpoint), Run: d.runID, Record: record, CreatedAt: now,
		}
		rows[i] = last
	}
	err := e.Store.Atomically(ctx, func(db *store.Store) error {
		for i, row := range rows {
			if err := e.undo(ctx, db, drafts[i].Removed); err != nil {
				return err
			}
			if err := db.SaveCheckpoint(ctx, row); err != nil {
				return fmt.Errorf("record %d of %s: %w", row.Sequence, e.branch, err)
			}
		}
		if !slices.ContainsFunc(rows, func(row store.Checkpoint) bool { return row.Task != "" }) {
			return nil
		}
		return db.Tell(ctx, store.Cause{Urgent: true}, e.Repository, store.CheckpointTopic, store.Changed)
	})
	if err != nil {
		return err
	}
	e.last = last
	for _, d := range drafts {
		level := slog.LevelInfo
		if d.Kind == artifacts.SideDoor {
			level = slog.LevelWarn
		}
		e.Log.Log(ctx, level, "recorded", "repository", e.FullName(), "branch", e.branch, "commit", d.Commit, "kind", d.Kind, "door", d.Door, "pull_request", d.PullRequest)
	}
	return nil
}
