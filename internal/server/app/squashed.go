package app

import (
	"context"
	"errors"
	"slices"

	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
)

// maxCommitsTraced bounds the search for other pull requests' heads among a pull request's commits.
const maxCommitsTraced = 250

// unmerged leaves out the commits that another pull request has merged. After a squash or a rebase git does not
// know that, so a change stacked on it would go on naming its parent's task and repeating its call for a person.
func (j *judgement) unmerged(ctx context.Context, commits []git.Commit) ([]git.Commit, error) {
	claims := gate.Claims{Commits: commits}
	if claims.Asked() == "" && len(claims.Naming(j.contract.Tasks()).Named)+len(claims.Naming(nil).Unknown) == 0 {
		return commits, nil
	}
	asked, merged := map[int]bool{j.pull.Number: true}, map[string]bool{}
	for _, commit := range commits[max(0, len(commits)-maxCommitsTraced):] {
		others, err := j.Store.PullsWithHead(ctx, j.ID, commit.ID)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			if asked[other.Number] {
				continue
			}
			asked[other.Number] = true
			landed, err := j.mergedBy(ctx, other.Number)
			if err != nil {
				return nil, err
			}
			for _, each := range landed {
				merged[each.ID] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(commits), func(c git.Commit) bool { return merged[c.ID] }), nil
}

// mergedBy returns the commits of a pull request whose merge the target holds, as far as the target lacks them.
func (j *judgement) mergedBy(ctx context.Context, number int) ([]git.Commit, error) {
	other, err := j.api.Pull(ctx, number)
	if errors.Is(err, github.ErrNotFound) || err == nil && (!other.Merged || other.MergeCommit == "") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, err := j.fetch(ctx, nil, []string{other.MergeCommit, other.HeadSHA}); errors.Is(err, git.ErrNoCommit) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if held, err := j.git.IsAncestor(ctx, other.MergeCommit, j.tip); err != nil || !held {
		return nil, err
	}
	return j.git.Commits(ctx, j.tip, other.HeadSHA)
}
