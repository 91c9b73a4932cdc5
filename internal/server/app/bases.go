package app

import (
	"context"
	"errors"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// A verdict outlasts a push to its base, but not a rewind: merging would then bring back commits that were
// never judged. A delivery tells of a force push at once. Sweeps and surveys find those whose delivery was lost.

// judgedBases returns the open pull requests by guarded branch, and then by the tip that they were judged on.
func judgedBases(repository store.Repository, pulls []store.Pull) map[string]map[string][]store.Pull {
	bases := map[string]map[string][]store.Pull{repository.DefaultBranch: {}}
	for _, p := range pulls {
		if p.Judged.BaseTip == "" || !repository.Guards(p.BaseRef) {
			continue
		}
		if bases[p.BaseRef] == nil {
			bases[p.BaseRef] = map[string][]store.Pull{}
		}
		bases[p.BaseRef][p.Judged.BaseTip] = append(bases[p.BaseRef][p.Judged.BaseTip], p)
	}
	return bases
}

// needsSurvey reports whether the default branch, or the base of an open pull request, has a tip that no survey has seen.
func (rc *repoClient) needsSurvey(ctx context.Context, pulls []store.Pull) (bool, error) {
	for branch, byTip := range judgedBases(rc.Repository, pulls) {
		switch tip, err := rc.api.BranchTip(ctx, branch); {
		case errors.Is(err, github.ErrNotFound):
		case err != nil:
			return false, err
		case branch == rc.DefaultBranch && tip != rc.Surveyed, len(byTip) > 1, len(byTip) == 1 && byTip[tip] == nil:
			return true, nil
		}
	}
	return false, nil
}

// followBases wakes the pull requests whose base no longer holds the tip that they were judged on.
// The tips are those that are fetched already.
func (rc *repoClient) followBases(ctx context.Context, surveyed store.Repository, pulls []store.Pull, tips map[string]string) error {
	for branch, byTip := range judgedBases(surveyed, pulls) {
		tip := tips[branch]
		if tip == "" {
			fetched, err := rc.fetch(ctx, []string{branch}, nil)
			if errors.Is(err, git.ErrNoBranch) {
				continue // GitHub closes or retargets its pull requests
			} else if err != nil {
				return err
			}
			tip = fetched[branch]
		}
		for former, judged := range byTip {
			if err := rc.followBase(ctx, branch, former, tip, judged); err != nil {
				return err
			}
		}
	}
	return nil
}

func (rc *repoClient) followBase(ctx context.Context, branch, former, tip string, judged []store.Pull) error {
	if former == tip {
		return nil
	}
	held, err := rc.fetchCommits(ctx, former)
	if held {
		held, err = rc.git.IsAncestor(ctx, former, tip)
	}
	if err != nil && !errors.Is(err, git.ErrNoCommit) {
		return err
	}
	if held {
		return rc.Store.AdvanceBase(ctx, rc.ID, branch, former, tip)
	}
	var heads []store.Subject
	for _, p := range judged {
		heads = append(heads, rc.Subject(store.Commit, p.Head))
	}
	return rc.Store.Wake(ctx, store.Cause{Urgent: true}, heads...)
}
