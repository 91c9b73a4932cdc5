package ledger

import (
	"context"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/store"
)

// maxRewritten is the most commits that a force push gets a record each for. Past it, it has replaced the history.
const maxRewritten = 10_000

// recordForcePush records a force push, at the commit that it took the branch back to.
func (e *extender) recordForcePush(ctx context.Context, tip string, report *store.Rewrite, recreated bool) error {
	if err := e.confirmRepository(ctx); err != nil {
		return err
	}
	recorded, err := e.Store.RecordedCommits(ctx, e.ID, e.branch)
	if err != nil {
		return err
	}
	former := e.last.SHA
	if present, err := e.fetchCommit(ctx, former); err != nil {
		return err
	} else if !present {
		former = "" // GitHub has collected it
	}
	fork, met, err := e.forkPoint(ctx, tip, former, recorded)
	if err != nil {
		return err
	}
	reason := "a force push took the branch back to this commit"
	if !met {
		reason = "a force push replaced the branch's history; nothing is said of the commits before this one"
	}
	d := draftOf(fork, artifacts.SideDoor, artifacts.ForcePush, reason)
	switch {
	case recreated:
		d.Reason = "the branch was made again, without commits that it had before"
	case report != nil:
		d.rewrite, d.PushedFrom, d.PushedTo, d.PushedBy = report, report.OldTip, report.NewTip, report.Pusher
	default:
		d.rewrite = &store.Rewrite{OldTip: e.last.SHA, NewTip: tip} // its report may yet come
	}
	if d.Removed, err = e.removedCommits(ctx, tip, fork.ID, former, recorded); err != nil {
		return err
	}
	return e.append(ctx, d)
}

// removedCommits returns the recorded commits that a tip no longer has.
func (e *extender) removedCommits(ctx context.Context, tip, fork, former string, recorded []string) ([]string, error) {
	if former == "" {
		return recorded[slices.Index(recorded, fork)+1:], nil
	}
	dropped, err := e.git.Commits(ctx, tip, former)
	isDropped := map[string]bool{}
	for _, commit := range dropped {
		isDropped[commit.ID] = true
	}
	return slices.DeleteFunc(recorded, func(id string) bool { return !isDropped[id] }), err
}

// forkPoint finds where a tip's first parents meet the branch as it was. If they do not, it returns the tip.
func (e *extender) forkPoint(ctx context.Context, tip, former string, recorded []string) (forkPoint git.Commit, met bool, err error) {
	line, err := e.git.FirstParents(ctx, tip, former, maxRewritten)
	if err != nil {
		return forkPoint, false, err
	}
	isRecorded := setOf(recorded)
	if at := slices.IndexFunc(line, func(c git.Commit) bool { return isRecorded[c.ID] }); at >= 0 {
		return line[at], true, nil
	}
	if len(line) > 0 {
		parents := line[len(line)-1].Parents
		if len(parents) == 0 || len(line) == maxRewritten {
			return line[0], false, nil
		}
		tip = parents[0]
	}
	forkPoint, err = e.commit(ctx, tip)
	return forkPoint, true, err
}

// markRemoved takes commits off the branch. If one had finished a task, whatever may have counted on that is judged again.
func (e *extender) markRemoved(ctx context.Context, db *store.Store, removed []string) error {
	undone := false
	for _, commit := range removed {
		hadTask, err := db.MarkRemoved(ctx, e.ID, e.branch, commit)
		if err != nil {
			return err
		}
		undone = undone || hadTask
	}
	if !undone {
		return nil
	}
	// A pull request stops watching for checkpoints once it has those that it needs, so waking the watchers would miss it.
	pulls, err := db.OpenPulls(ctx, e.ID)
	if err != nil {
		return err
	}
	groups, err := db.MergeGroups(ctx, e.ID)
	if err != nil {
		return err
	}
	var subjects []store.Subject
	for _, p := range pulls {
		if len(p.Judged.Tasks) > 0 || p.Judged.Stamp == "" {
			subjects = append(subjects, e.Subject(store.Commit, p.Head))
		}
	}
	for _, group := range groups {
		subjects = append(subjects, e.Subject(store.Commit, group.SHA))
	}
	return db.Wake(ctx, store.Cause{Urgent: true}, subjects...)
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
