package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// What one sweep of a repository reads of CI.
const (
	fewestRunsSwept, mostRunsSwept = 100, 1000 // of each workflow, the newest
	runsSweptPerPull               = 4
	mostHeadsSwept                 = 20 // for their check runs and statuses, which have no list of the whole repository
)

// Sweep finds the changes in a repository whose deliveries were missed. While nothing has changed its calls cost no rate limit.
func (s *Service) Sweep(ctx context.Context, repository store.Repository) error {
	rc := s.clientFor(repository)
	known, err := s.Store.OpenPulls(ctx, rc.ID)
	if err != nil {
		return err
	}
	open, err := rc.api.OpenPulls(ctx)
	if err != nil {
		return err
	}
	var stale []store.Subject
	if due, err := rc.needsSurvey(ctx, known); err != nil && len(open) > 0 {
		return err
	} else if due {
		stale = append(stale, rc.Subject(store.Survey, ""))
	}

	unlisted := map[int]store.Pull{}
	for _, p := range known {
		unlisted[p.Number] = p
	}
	var changed []store.Pull
	for _, live := range open {
		if was := unlisted[live.Number]; was.Judged.Digest != digestOf(live) {
			changed, stale = append(changed, storedPull(rc.ID, live)), append(stale, rc.Subject(store.Commit, live.HeadSHA))
			if was.Head != "" {
				stale = append(stale, rc.Subject(store.Commit, was.Head))
			}
		}
		delete(unlisted, live.Number)
	}
	for _, closed := range unlisted {
		stale = append(stale, rc.Subject(store.Commit, closed.Head), rc.Subject(store.Ledger, closed.BaseRef))
	}
	// A fault in reading CI must not keep a new pull request from getting the check that names that fault.
	ci, errCI := rc.sweepCI(ctx, known)
	err = s.Store.Atomically(ctx, func(db *store.Store) (err error) {
		woken := slices.Clone(stale)
		for _, p := range changed {
			err = errors.Join(err, db.SavePull(ctx, p, ""))
		}
		for _, p := range ci {
			err, woken = errors.Join(err, db.SaveSwept(ctx, rc.ID, p.Number, p.Swept)), append(woken, rc.Subject(store.Commit, p.Head))
		}
		return errors.Join(err, db.Wake(ctx, store.Cause{}, woken...))
	})
	return errors.Join(err, errCI, rc.sweepGroups(ctx))
}

// sweepCI returns the pull requests whose CI is not as the last sweep saw it. A re-run changes nothing else that GitHub lists.
func (rc *repoClient) sweepCI(ctx context.Context, pulls []store.Pull) ([]store.Pull, error) {
	watched, err := rc.Store.WatchedCI(ctx, rc.ID)
	if err != nil {
		return nil, err
	}
	workflows := map[string]bool{}
	for _, p := range pulls {
		for _, file := range watched[p.Head].Workflows {
			workflows[file] = true
		}
	}
	states := map[string][]byte{} // by commit
	for _, file := range slices.Sorted(maps.Keys(workflows)) {
		runs, err := rc.api.WorkflowRuns(ctx, file, github.RunFilter{Limit: min(max(runsSweptPerPull*len(pulls), fewestRunsSwept), mostRunsSwept)})
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			states[run.HeadSHA] = fmt.Appendln(states[run.HeadSHA], run.ID, run.Attempt, run.Status == "completed", run.Conclusion)
		}
	}

	var changed []store.Pull
	asked := 0
	for _, p := range pulls {
		if ci := watched[p.Head]; len(ci.Checks)+len(ci.Statuses) > 0 && asked < mostHeadsSwept {
			asked++
			if states[p.Head], err = rc.appendChecks(ctx, states[p.Head], p.Head, ci); err != nil {
				return nil, err
			}
		}
		if digest := shortDigest(string(states[p.Head])); len(states[p.Head]) > 0 && digest != p.Swept {
			p.Swept = digest
			changed = append(changed, p)
		}
	}
	return changed, nil
}

// appendChecks adds the state of the check runs and statuses that are watched on a commit.
func (rc *repoClient) appendChecks(ctx context.Context, state []byte, sha string, ci store.CI) (_ []byte, err error) {
	var runs []github.CheckRun
	var statuses []github.Status
	if len(ci.Checks) > 0 {
		runs, err = rc.api.CheckRuns(ctx, sha, "", 0)
	}
	if len(ci.Statuses) > 0 && err == nil {
		statuses, err = rc.api.Statuses(ctx, sha)
	}
	for _, run := range runs {
		if slices.Contains(ci.Checks, run.Name) {
			state = fmt.Appendln(state, run.ID, run.Conclusion)
		}
	}
	for _, status := range statuses {
		if slices.Contains(ci.Statuses, strings.ToLower(status.Name)) {
			state = fmt.Appendln(state, status.ID)
		}
	}
	return state, err
}

// sweepGroups ends the merge groups whose branches are gone.
func (rc *repoClient) sweepGroups(ctx context.Context) error {
	groups, err := rc.Store.MergeGroups(ctx, rc.ID)
	if err != nil {
		return err
	}
	for _, group := range groups {
		tip, err := rc.api.BranchTip(ctx, strings.TrimPrefix(group.Ref, "refs/heads/"))
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return err
		}
		if group.Alive = tip == group.SHA; group.Alive {
			continue
		}
		err = rc.Store.Atomically(ctx, func(db *store.Store) error {
			return errors.Join(db.SaveMergeGroup(ctx, group), db.Wake(ctx, store.Cause{}, rc.Subject(store.Commit, group.SHA)))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// digestOf identifies what a pull request says of itself. A review shows in the time.
func digestOf(p github.Pull) string {
	return artifacts.Digest(fmt.Appendf(nil, "%q %q %q %q %d", p.HeadSHA, p.BaseRef+p.StackedOn, p.Body, slices.Sorted(slices.Values(p.Labels)), p.UpdatedAt.Unix()))
}

func storedPull(repository int64, p github.Pull) store.Pull {
	return store.Pull{Repository: repository, Number: p.Number, Head: p.HeadSHA, HeadRef: p.HeadRef, BaseRef: p.BaseRef, Open: p.Open, UpdatedAt: p.UpdatedAt}
}

// List brings an installation's repositories up to date, and has each one swept.
func (s *Service) List(ctx context.Context, installation int64) error {
	live, err := s.App.Installation(installation).Repositories(ctx)
	if err != nil && !errors.Is(err, github.ErrGone) {
		return err
	}
	var covered []int64
	for _, r := range live {
		covered = append(covered, r.ID)
	}
	live = slices.DeleteFunc(live, func(r github.Repository) bool { return r.Archived && r.Name != organisationRepository })
	return s.Store.Atomically(ctx, func(db *store.Store) error {
		known, err := db.Repositories(ctx, installation)
		gone := map[int64]store.Repository{}
		for _, repository := range known {
			gone[repository.ID] = repository
		}
		var subjects []store.Subject
		for _, r := range live {
			was, is := gone[r.ID], storedRepository(installation, r)
			if delete(gone, r.ID); was.FullName() != is.FullName() || was.DefaultBranch != is.DefaultBranch {
				err = errors.Join(err, db.SaveRepository(ctx, is))
				subjects = append(subjects, is.Subject(store.Survey, ""))
			}
			subjects = append(subjects, is.Subject(store.Sweep, ""))
		}
		for _, repository := range gone {
			err = errors.Join(err, db.Uninstall(ctx, repository))
			if repository.Name == organisationRepository {
				for _, r := range live {
					subjects = append(subjects, storedRepository(installation, r).Subject(store.Survey, ""))
				}
			}
		}
		return errors.Join(err, db.SaveCovered(ctx, installation, covered), db.Wake(ctx, store.Cause{}, subjects...))
	})
}
