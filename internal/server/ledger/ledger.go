// Package ledger keeps each guarded branch's chain of checkpoints, and audits it.
//
// [Service.Extend] gives every new first-parent commit one signed record, which names the
// record before it by digest. It reads the branch as it is now, so lost, late and doubled
// deliveries do not matter. [Page] lists a chain, [Audit] checks the server's chains,
// and [Export] writes them to a bundle that [Verify] checks with no server.
//
// The rules:
//
//   - A record is never changed. So if a commit may be a merge that GitHub does not
//     show yet, it is called a direct push only after [mergeWait].
//   - The run that counts is the one that the required check showed when the merge happened.
//   - Only an accepted, approved or waived merge finishes its task, and a force push
//     that removes the commit undoes that.
//   - Force pushes and deletions that GitHub reports are followed in turn, so the chain is
//     the same whether or not the server looked in between.
//   - Where a restore lost a run, the [Memo] on its check run takes its place.
package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const (
	// pollInterval bounds the delay after a lost delivery on a branch that sweeps do not look at.
	pollInterval = time.Hour

	// recordsAtOnce keeps a push of many commits from locking the database for long.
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

// An extender brings one branch's chain up to date, once.
type extender struct {
	*Service
	store.Repository
	branch string
	api    *github.Repo
	git    *git.Mirror

	last    store.Checkpoint  // zero before the start
	names   []string          // that the branch has and has had
	deleted bool              // as far as the chain says
	live    github.Repository // once asked for
}

// A draft is a record that is not yet numbered or signed.
type draft struct {
	artifacts.Checkpoint
	runID   string
	rewrite *store.Rewrite // the force push or deletion that it records
}

func draftOf(commit git.Commit, kind artifacts.Kind, door artifacts.Door, reason string) draft {
	return draft{Checkpoint: artifacts.Checkpoint{Commit: commit.ID, Tree: commit.Tree, Kind: kind, Door: door, Reason: reason}}
}

// Extend records a branch's new commits. It returns when to look again.
func (s *Service) Extend(ctx context.Context, repository store.Repository, branch string) (next time.Time, err error) {
	installation := s.App.Installation(repository.Installation)
	e := &extender{Service: s, Repository: repository, branch: branch, api: installation.Repo(repository.Owner, repository.Name)}
	// A chain goes on whatever the contract now says, or a push that lifts the guard would go unrecorded.
	if err := e.load(ctx); err != nil || e.last.Sequence == 0 && !repository.Guards(branch) {
		return next, err
	}
	if e.git, err = s.Mirrors.Open(ctx, repository.ID, git.Remote{URL: e.api.CloneURL(), Token: installation.Token}); err != nil {
		return next, err
	}
	defer e.git.Close()

	// Read before the tip, so that the tip is never older than a report.
	reports, err := e.unrecordedRewrites(ctx)
	if err != nil {
		return next, err
	}
	tip, err := e.tipOf(ctx, branch)
	if errors.Is(err, git.ErrAuth) && e.confirmRepository(ctx) == nil { // the API replaces a token that has ended
		if tip, err = e.tipOf(ctx, branch); errors.Is(err, git.ErrAuth) && installation.GitRefused(ctx) {
			return time.Now(), nil
		}
	}
	if err != nil {
		return next, err
	}
	next, err = e.followRewrites(ctx, tip, reports)
	if next.IsZero() && tip != "" && (branch != repository.DefaultBranch || !repository.Guards(branch)) {
		next = time.Now().Add(pollInterval)
	}
	return next, err
}

// load reads the chain's last record, and the branch's former names.
func (e *extender) load(ctx context.Context) (err error) {
	if e.last, err = e.Store.LastCheckpoint(ctx, e.ID, e.branch); err != nil {
		return err
	}
	events, err := e.Store.Events(ctx, e.ID, e.branch)
	e.names, e.deleted = []string{e.branch}, false
	for _, row := range events {
		if event, err := artifacts.OpenCheckpoint(row.Record); err == nil { // an audit shows one that is damaged
			e.noteEvent(*event)
		}
	}
	return err
}

func (e *extender) noteEvent(record artifacts.Checkpoint) {
	e.deleted = isDeleted(e.deleted, record.Kind)
	if record.Kind == artifacts.Renamed {
		e.names = append(e.names, record.FormerBranch)
	}
}

// isDeleted reports whether a branch is deleted after one more record.
func isDeleted(was bool, kind artifacts.Kind) bool {
	return kind == artifacts.Deleted || was && kind != artifacts.Recreated && kind != artifacts.Renamed
}

// tipOf returns nothing for a branch that does not exist.
func (e *extender) tipOf(ctx context.Context, branch string) (string, error) {
	tips, err := e.git.Fetch(ctx, []string{branch}, nil)
	if errors.Is(err, git.ErrNoBranch) {
		return "", nil
	}
	return tips[branch], err
}

// confirmRepository makes sure that the name still leads to this repository.
// The commits of another that has taken the name would look like side doors.
func (e *extender) confirmRepository(ctx context.Context) (err error) {
	if e.live.ID == 0 {
		e.live, err = e.api.Get(ctx)
	}
	if err == nil && e.live.ID != e.ID {
		return fmt.Errorf("%s is now another repository: %w", e.FullName(), github.ErrNotFound)
	}
	return err
}

// extend brings the chain to a tip. The report, if any, is of the force push that put the branch there.
func (e *extender) extend(ctx context.Context, tip string, report *store.Rewrite) (next time.Time, err error) {
	recreated := e.deleted
	if recreated {
		if err := e.appendEvent(ctx, artifacts.Checkpoint{Kind: artifacts.Recreated}, nil); err != nil {
			return next, err
		}
	}
	if e.last.SHA == tip {
		return next, nil
	}
	grew, err := e.inHistory(ctx, tip, e.last.SHA)
	if err == nil && !grew {
		err = e.recordForcePush(ctx, tip, report, recreated)
	}
	if err != nil {
		return next, err
	}
	line, err := e.git.FirstParents(ctx, tip, e.last.SHA, 0)
	if err != nil || len(line) == 0 {
		return next, err
	}
	slices.Reverse(line)
	drafts, next, err := e.draftRecords(ctx, line)
	if err == nil && slices.ContainsFunc(drafts, func(d draft) bool { return d.Kind == artifacts.SideDoor }) {
		err = e.confirmRepository(ctx)
	}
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

// start begins the chain at the earliest tip that is known, so that the first merge gets a record of its own.
func (e *extender) start(ctx context.Context, tip string) error {
	first, err := e.Store.FirstBase(ctx, e.ID, e.branch)
	if err != nil {
		return err
	}
	lost, err := e.beforeLostMerges(ctx)
	if err != nil {
		return err
	}
	known := []string{first, lost}
	// The last survey may be of the former default branch.
	if former, err := e.Store.Setting(ctx, defaultSetting(e.ID)); err != nil {
		return err
	} else if e.branch == e.DefaultBranch && (former == "" || former == e.branch) {
		known = append(known, e.Surveyed)
	}
	for _, seen := range known {
		if found, err := e.inHistory(ctx, tip, seen); err != nil {
			return err
		} else if found {
			tip = seen
		}
	}
	commit, err := e.commit(ctx, tip)
	if err != nil {
		return err
	}
	return e.append(ctx, draftOf(commit, artifacts.Start, "", "the branch's tip when Exitcheck first saw it; nothing is said of earlier commits"))
}

// inHistory reports whether a commit, which may be gone for good, is in the history of a tip.
func (e *extender) inHistory(ctx context.Context, tip, commit string) (bool, error) {
	if commit == "" || commit == tip {
		return commit == tip, nil
	}
	if present, err := e.fetchCommit(ctx, commit); !present {
		return false, err
	}
	return e.git.IsAncestor(ctx, commit, tip)
}

// fetchCommit brings a commit into the mirror, and reports whether GitHub still has it.
func (e *extender) fetchCommit(ctx context.Context, commit string) (bool, error) {
	_, err := e.git.Fetch(ctx, nil, []string{commit})
	if errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	return err == nil, err
}

func (e *extender) commit(ctx context.Context, id string) (git.Commit, error) {
	commits, err := e.git.FirstParents(ctx, id, "", 1)
	if err != nil {
		return git.Commit{}, err
	}
	return commits[0], nil
}

// appendEvent records something that brings no commit.
func (e *extender) appendEvent(ctx context.Context, record artifacts.Checkpoint, rewrite *store.Rewrite) error {
	last, err := artifacts.OpenCheckpoint(e.last.Record)
	if err != nil {
		return fmt.Errorf("record %d of %s: %w", e.last.Sequence, e.branch, err)
	}
	record.Commit, record.Tree = last.Commit, last.Tree
	return e.append(ctx, draft{Checkpoint: record, rewrite: rewrite})
}

var errChainMoved = errors.New("the chain has changed since it was read; try again")

// append signs and stores records, all or none, and wakes the pull requests whose tasks depend on them.
func (e *extender) append(ctx context.Context, drafts ...draft) error {
	last, now := e.last, time.Now().UTC().Truncate(time.Second)
	rows := make([]store.Checkpoint, len(drafts))
	for i, d := range drafts {
		d.Repository, d.RepositoryID, d.Branch, d.Sequence, d.RecordedAt = e.FullName(), e.ID, e.branch, last.Sequence+1, now
		if d.BundleVersion = bundleVersion; last.Sequence > 0 {
			d.Previous = artifacts.Digest(last.Record)
		}
		record, err := d.Sign(e.Key)
		if err != nil {
			return err
		}
		last = store.Checkpoint{
			Repository: e.ID, Branch: e.branch, Sequence: d.Sequence, SHA: d.Commit, Number: d.PullRequest,
			SideDoor: d.Kind == artifacts.SideDoor, Task: finishedTask(d.Checkpoint), Run: d.runID, Record: record, CreatedAt: now,
		}
		rows[i] = last
	}
	err := e.Store.Atomically(ctx, func(db *store.Store) error {
		if err := db.LockChains(ctx, e.ID); err != nil {
			return err
		}
		// A rename moves the chain from under the worker that has its former name.
		former := cmp.Or(drafts[0].FormerBranch, e.branch)
		if stored, err := db.LastCheckpoint(ctx, e.ID, former); err != nil || !bytes.Equal(stored.Record, e.last.Record) {
			return cmp.Or(err, errChainMoved)
		}
		if former != e.branch {
			if err := db.RenameChain(ctx, e.ID, former, e.branch); err != nil {
				return err
			}
		}
		for i, row := range rows {
			if err := e.markRecorded(ctx, db, drafts[i].rewrite); err != nil {
				return err
			}
			if err := e.markRemoved(ctx, db, drafts[i].Removed); err != nil {
				return err
			}
			if err := db.SaveCheckpoint(ctx, row); err != nil {
				return fmt.Errorf("record %d of %s: %w", row.Sequence, e.branch, err)
			}
		}
		if !slices.ContainsFunc(rows, func(row store.Checkpoint) bool { return row.Task != "" }) {
			return nil
		}
		return db.WakeWatchers(ctx, store.Cause{Urgent: true}, e.Repository, store.CheckpointTopic, store.Changed)
	})
	if err != nil {
		return err
	}
	e.last = last
	for _, d := range drafts {
		e.noteEvent(d.Checkpoint)
		level := slog.LevelInfo
		if d.Kind == artifacts.SideDoor {
			level = slog.LevelWarn
		}
		e.Log.Log(ctx, level, "recorded", "repository", e.FullName(), "branch", e.branch, "commit", d.Commit, "kind", d.Kind, "door", d.Door, "pull_request", d.PullRequest)
	}
	return nil
}
