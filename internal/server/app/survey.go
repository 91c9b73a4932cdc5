package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
)

// bulkInterval spaces out the judgements that one change of a contract causes, as GitHub asks of bulk writes.
const bulkInterval = time.Second

// maxChainsStarted bounds the chains that one survey starts. Other guarded branches get theirs with their next push.
const maxChainsStarted = 100

// contractAt loads the contract at the default branch's tip.
func (rc *repoClient) contractAt(ctx context.Context, tip string) (*gate.Contract, error) {
	organisation, err := rc.organisation(ctx)
	if err != nil {
		return nil, err
	}
	return gate.Load(ctx, &rc.git.Repo, tip, organisation)
}

// Survey reads a repository's contract, and wakes the open pull requests that another one judged, or whose base was rewound.
func (s *Service) Survey(ctx context.Context, repository store.Repository) error {
	rc, err := s.open(ctx, repository)
	if err != nil {
		return err
	}
	defer rc.close()
	tips, err := rc.fetch(ctx, []string{rc.DefaultBranch}, nil)
	if errors.Is(err, git.ErrNoBranch) {
		return nil // it is empty
	} else if err != nil {
		return err
	}
	found, err := rc.contractAt(ctx, tips[rc.DefaultBranch])
	if err != nil {
		return err
	}
	pulls, err := s.Store.OpenPulls(ctx, rc.ID)
	if err != nil {
		return err
	}
	groups, err := s.Store.MergeGroups(ctx, rc.ID)
	if err != nil {
		return err
	}

	surveyed := rc.Repository
	surveyed.Surveyed = found.Commit
	if !found.Broken() {
		surveyed.Guarded = nil
		for _, layer := range found.Layers() {
			surveyed.Guarded = append(surveyed.Guarded, layer.Branches)
		}
	}
	guarded, err := rc.newlyGuarded(ctx, surveyed)
	if err != nil {
		return err
	}
	if err := rc.followBases(ctx, surveyed, pulls, tips); err != nil {
		return err
	}
	// What a layer means depends on the repository's name and default branch, as well as on its text.
	setting, identity := fmt.Sprint("surveyed as ", rc.ID), rc.FullName()+" "+rc.DefaultBranch
	former, err := s.Store.Setting(ctx, setting)
	if err != nil {
		return err
	}
	moved := former != "" && former != identity

	return s.Store.Atomically(ctx, func(db *store.Store) error {
		err, next := errors.Join(db.SaveSurvey(ctx, surveyed), db.SaveSetting(ctx, setting, identity)), time.Now()
		for i, branch := range guarded {
			err = errors.Join(err, db.WakeAt(ctx, next.Add(bulkInterval/10*time.Duration(i)), rc.Subject(store.Ledger, branch)))
		}
		var now []store.Subject
		for _, p := range pulls {
			if !moved && p.Judged.Stamp == stampOf(found, p.Judged.Tasks, p.HeadRef) {
				continue
			}
			if p.Judged.Stamp != "" { // else it is being judged for the first time, perhaps by the old contract
				next = next.Add(bulkInterval)
			}
			err = errors.Join(err, db.WakeAt(ctx, next.Add(-bulkInterval), rc.Subject(store.Commit, p.Head)))
			for _, group := range groups {
				if group.Number == p.Number {
					now = append(now, rc.Subject(store.Commit, group.SHA))
				}
			}
		}
		if surveyed.Guards(rc.DefaultBranch) && (moved || surveyed.Surveyed != rc.Surveyed || !rc.Guards(rc.DefaultBranch)) {
			now = append(now, rc.Subject(store.Ledger, rc.DefaultBranch), rc.Subject(store.Baseline, rc.DefaultBranch))
		}
		return errors.Join(err, db.Wake(ctx, store.Cause{Urgent: true}, now...))
	})
}

// newlyGuarded returns the branches, besides the default one, that a survey finds guarded for the first time.
// Their chains must start now, or the next push would be taken for the start.
func (rc *repoClient) newlyGuarded(ctx context.Context, surveyed store.Repository) ([]string, error) {
	named := slices.Concat(surveyed.Guarded...)
	if len(named) == 0 || slices.Equal(named, slices.Concat(rc.Guarded...)) {
		return nil, nil
	}
	branches, err := rc.api.Branches(ctx)
	branches = slices.DeleteFunc(branches, func(branch string) bool {
		return branch == rc.DefaultBranch || !surveyed.Guards(branch) || rc.Guards(branch)
	})
	return branches[:min(len(branches), maxChainsStarted)], err
}

// stampOf identifies the layers for a pull request that names the tasks and comes from the branch.
func stampOf(found *gate.Contract, tasks []string, branch string) string {
	tasks = slices.Concat(tasks, pull.Claims{Branch: branch}.Tasks(found.Tasks()).Named)
	return found.Stamp(slices.Compact(slices.Sorted(slices.Values(tasks)))...)
}

// surveyAll has each of the installation's repositories surveyed, leaving time for the pull requests of those before it.
// Merge groups do not wait for their turn, since they are about to merge.
func (rc *repoClient) surveyAll(ctx context.Context) error {
	repositories, err := rc.Store.Repositories(ctx, rc.Installation)
	next := time.Now()
	for _, repository := range repositories {
		pulls, errPulls := rc.Store.OpenPulls(ctx, repository.ID)
		groups, errGroups := rc.Store.MergeGroups(ctx, repository.ID)
		err = errors.Join(err, errPulls, errGroups, rc.Store.WakeAt(ctx, next, repository.Subject(store.Survey, "")))
		for _, group := range groups {
			err = errors.Join(err, rc.Store.Wake(ctx, store.Cause{Urgent: true}, repository.Subject(store.Commit, group.SHA)))
		}
		next = next.Add(bulkInterval/10 + bulkInterval*time.Duration(len(pulls)))
	}
	return err
}

// KeepBaseline reads a guarded branch's newest evidence, so that it outlives its artifacts.
func (s *Service) KeepBaseline(ctx context.Context, repository store.Repository, branch string) error {
	rc, err := s.open(ctx, repository)
	if err != nil {
		return err
	}
	defer rc.close()
	tips, err := rc.fetch(ctx, []string{rc.DefaultBranch, branch}, nil)
	if errors.Is(err, git.ErrNoBranch) {
		return nil
	} else if err != nil {
		return err
	}
	found, err := rc.contractAt(ctx, tips[rc.DefaultBranch])
	if err != nil {
		return err
	}
	_, conditions, err := found.Compile(ctx, "")
	if faults := (contract.Faults{}); errors.As(err, &faults) {
		return nil // pull requests show that
	} else if err != nil {
		return err
	}

	needs := slices.DeleteFunc(conditions.Needs(), func(need checks.Need) bool { return !need.Baseline || need.Workflow == "" })
	watches := s.Store.Watches(rc.Subject(store.Baseline, branch))
	for _, need := range needs {
		watches.Keep(store.BaselineTopic(branch, need.Workflow), false)
	}
	if err := watches.Commit(ctx); err != nil {
		return err
	}
	return rc.reportReader().CacheBaselines(ctx, needs, branch, tips[branch])
}

func (rc *repoClient) reportReader() sources.Reader {
	return sources.Reader{Cache: rc.Reports, Repo: rc.api, Repository: rc.ID, Git: rc.git}
}
