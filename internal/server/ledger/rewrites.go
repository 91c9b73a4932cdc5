package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// activityLag is how late GitHub may list a change in its activity log.
const activityLag = 2 * time.Minute

// followRewrites takes the chain through the force pushes and deletions that were reported, and on to the tip, if there is one.
func (e *extender) followRewrites(ctx context.Context, tip string, reports []store.Rewrite) (next time.Time, err error) {
	switch {
	case e.last.Sequence == 0 && tip == "":
		return next, nil
	case e.last.Sequence == 0:
		if err := e.inheritOrStart(ctx, tip); err != nil {
			return next, err
		}
	case tip == "" && !e.deleted:
		if moved, err := e.moveToNewName(ctx); moved || err != nil {
			return next, err
		}
	}
	if reports, err = e.readActivityLog(ctx, tip, reports); err != nil {
		return next, err
	}
	for len(reports) > 0 {
		at, err := e.nextRewrite(ctx, reports)
		if err != nil {
			return next, err
		}
		if at < 0 {
			at, err = 0, e.recordLate(ctx, reports[0])
		} else {
			next, err = e.recordRewrite(ctx, reports[at])
		}
		if err != nil || !next.IsZero() {
			return next, err
		}
		reports = slices.Delete(reports, at, at+1)
	}
	if tip != "" {
		return e.extend(ctx, tip, nil)
	} else if !e.deleted {
		err = e.appendEvent(ctx, artifacts.Checkpoint{Kind: artifacts.Deleted}, &store.Rewrite{OldTip: e.last.SHA})
	}
	return next, err
}

// readActivityLog asks the activity log about a branch that has lost commits or is gone, unless a delivery has told why.
func (e *extender) readActivityLog(ctx context.Context, tip string, reports []store.Rewrite) ([]store.Rewrite, error) {
	if len(reports) > 0 || tip == "" && e.deleted {
		return reports, nil
	}
	if tip != "" {
		if grew, err := e.inHistory(ctx, tip, e.last.SHA); grew || err != nil {
			return nil, err
		}
	}
	if err := e.confirmRepository(ctx); err != nil {
		return nil, err
	}
	activities, err := e.api.Activities(ctx, e.branch, e.last.CreatedAt.Add(-activityLag))
	if err != nil {
		return nil, err
	}
	// What came after the tip was read is left for the next time.
	if at := slices.IndexFunc(activities, func(a github.Activity) bool { return a.After == tip }); at >= 0 {
		for _, activity := range activities[at:] {
			if _, err := saveActivity(ctx, e.Store, e.ID, activity); err != nil {
				return nil, err
			}
		}
		return e.unrecordedRewrites(ctx)
	}
	return nil, nil
}

// nextRewrite finds the first report whose commits still exist and whose old tip follows from the chain's end, or returns -1.
func (e *extender) nextRewrite(ctx context.Context, reports []store.Rewrite) (int, error) {
	for i, report := range reports {
		follows, err := e.fetchCommit(ctx, report.OldTip)
		if follows && report.NewTip != "" {
			follows, err = e.fetchCommit(ctx, report.NewTip)
		}
		if follows {
			follows, err = e.inHistory(ctx, report.OldTip, e.last.SHA)
		}
		if follows || err != nil {
			return i, err
		}
	}
	return -1, nil
}

func (e *extender) recordRewrite(ctx context.Context, report store.Rewrite) (next time.Time, err error) {
	if next, err = e.extend(ctx, report.OldTip, nil); err != nil || !next.IsZero() {
		return next, err
	}
	if report.NewTip == "" {
		return next, e.appendEvent(ctx, artifacts.Checkpoint{Kind: artifacts.Deleted, PushedBy: report.Pusher}, &report)
	}
	if grew, err := e.inHistory(ctx, report.NewTip, report.OldTip); err != nil {
		return next, err
	} else if grew { // it was forced, but took nothing away
		return next, e.markRecorded(ctx, e.Store, &report)
	}
	return e.extend(ctx, report.NewTip, &report)
}

// recordLate records a rewrite that the chain has already gone past, or whose commits GitHub no longer has.
func (e *extender) recordLate(ctx context.Context, report store.Rewrite) error {
	record := artifacts.Checkpoint{
		Kind: artifacts.SideDoor, Door: artifacts.ForcePush, PushedFrom: report.OldTip, PushedTo: report.NewTip, PushedBy: report.Pusher,
		Reason: fmt.Sprintf("GitHub reports an earlier force push, from %.12s to %.12s", report.OldTip, report.NewTip),
	}
	if report.NewTip == "" {
		if kept, err := e.inHistory(ctx, e.last.SHA, report.OldTip); err != nil {
			return err
		} else if kept {
			return e.markRecorded(ctx, e.Store, &report)
		}
		record.Reason = fmt.Sprintf("GitHub reports that the branch was once deleted at %.12s, a commit that it no longer has", report.OldTip)
	}
	return e.appendEvent(ctx, record, &report)
}

// markRecorded notes that the chain has dealt with a rewrite, if there is one.
func (e *extender) markRecorded(ctx context.Context, db *store.Store, report *store.Rewrite) error {
	if report == nil {
		return nil
	}
	_, err := db.SaveRewrite(ctx, e.ID, store.Rewrite{
		Source: store.FromChain, ID: rand.Text(), Branch: e.branch, OldTip: report.OldTip, NewTip: report.NewTip, At: time.Now(),
	})
	return err
}

// unrecordedRewrites returns the rewrites since the chain's start that it has not dealt with, the oldest first. The sources share
// no id, and one rewrite can happen twice, so each source's nth from a commit is taken for the same one.
func (e *extender) unrecordedRewrites(ctx context.Context) ([]store.Rewrite, error) {
	all, err := e.Store.Rewrites(ctx, e.ID, e.branch)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	start, err := e.Store.Checkpoint(ctx, e.ID, e.branch, 1)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	type rewrite struct {
		from     string
		deletion bool
	}
	counts := map[store.RewriteSource]map[rewrite]int{store.FromChain: {}, store.FromDelivery: {}, store.FromActivityLog: {}}
	covered := counts[store.FromChain]
	for _, r := range all {
		if r.Source == store.FromChain {
			covered[rewrite{r.OldTip, r.NewTip == ""}]++
		}
	}
	return slices.DeleteFunc(all, func(r store.Rewrite) bool {
		if r.Source == store.FromChain || r.At.Before(start.CreatedAt) {
			return true
		}
		key := rewrite{r.OldTip, r.NewTip == ""}
		if counts[r.Source][key]++; counts[r.Source][key] <= covered[key] {
			return true
		}
		covered[key]++
		return false
	}), err
}

func saveActivity(ctx context.Context, db *store.Store, repository int64, a github.Activity) (isNew bool, err error) {
	if a.Type != github.ForcePush && a.Type != github.BranchDeletion {
		return false, nil
	}
	return db.SaveRewrite(ctx, repository, store.Rewrite{
		Source: store.FromActivityLog, ID: strconv.FormatInt(a.ID, 10), Branch: a.Branch, OldTip: a.Before, NewTip: a.After, Pusher: a.Actor, At: a.At,
	})
}

// Sweep wakes the chains of which GitHub's activity log tells more than deliveries did.
func (s *Service) Sweep(ctx context.Context, repository store.Repository) error {
	chains, err := s.Store.Chains(ctx, repository.ID)
	if err != nil {
		return err
	}
	tips := map[string]string{}
	for _, chain := range chains {
		last, err := s.Store.LastCheckpoint(ctx, repository.ID, chain.Branch)
		if err != nil {
			return err
		}
		tips[chain.Branch] = last.SHA
	}
	var woken []store.Subject
	if branch := repository.DefaultBranch; tips[branch] != "" {
		err = s.rememberDefault(ctx, repository, branch)
	} else if repository.Guards(branch) {
		woken = append(woken, repository.Subject(store.Ledger, branch))
	}
	if err != nil || len(chains) == 0 {
		return errors.Join(err, s.Store.Wake(ctx, store.Cause{}, woken...))
	}

	setting := fmt.Sprint("activity read up to ", repository.ID)
	read, err := s.Store.Setting(ctx, setting)
	if err != nil {
		return err
	}
	since, err := time.Parse(time.RFC3339, read)
	if err != nil {
		since = slices.MinFunc(chains, func(a, b store.Chain) int { return a.UpdatedAt.Compare(b.UpdatedAt) }).UpdatedAt
	}
	activities, err := s.App.Installation(repository.Installation).Repo(repository.Owner, repository.Name).Activities(ctx, "", since.Add(-activityLag))
	if err != nil {
		return err
	}
	return s.Store.Atomically(ctx, func(db *store.Store) (err error) {
		woken, seen := slices.Clone(woken), map[string]bool{}
		for _, a := range activities {
			stale := !seen[a.Branch] && a.After != "" && a.After != tips[a.Branch] && (tips[a.Branch] != "" || repository.Guards(a.Branch))
			if seen[a.Branch] = true; tips[a.Branch] != "" {
				isNew, failed := saveActivity(ctx, db, repository.ID, a)
				stale, err = stale || isNew, errors.Join(err, failed)
			}
			if stale {
				woken = append(woken, repository.Subject(store.Ledger, a.Branch))
			}
		}
		if len(activities) > 0 {
			err = errors.Join(err, db.SaveSetting(ctx, setting, activities[0].At.UTC().Format(time.RFC3339)))
		}
		return errors.Join(err, db.Wake(ctx, store.Cause{}, woken...))
	})
}
