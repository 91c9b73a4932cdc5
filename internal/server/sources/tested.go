package sources

import (
	"context"
	"errors"
	"time"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
)

// testedTree returns the tree that a run checked out. That of a pull request is the merge
// with the tip of its day, which may have moved since. Any other is the head's.
func (c *Collector) testedTree(ctx context.Context, run github.WorkflowRun) (string, error) {
	if run.Event != "pull_request" {
		return c.Head, nil
	}
	base, err := c.testMergeBase(ctx, run)
	if err == nil && base == "" {
		base, err = c.tipAt(ctx, run.CreatedAt)
	}
	if err != nil {
		return "", err
	}
	merge, err := c.Git.Merge(ctx, base, c.Head)
	return merge.Tree, err
}

func (c *Collector) tipAt(ctx context.Context, moment time.Time) (string, error) {
	history, err := c.history(ctx, c.Tip)
	for _, commit := range history {
		if !commit.Time.After(moment) {
			return commit.ID, nil
		}
	}
	return c.Tip, err
}

// testMergeBase returns the commit of the target that a pull request's run merged the head into, or "" if that is not known.
// GitHub remakes the test merge only on a push or after 12 hours, so a run that a label started may test an old base.
// The present test merge is the run's if it is older than the run. What it shows is stored, since it will be replaced.
func (c *Collector) testMergeBase(ctx context.Context, run github.WorkflowRun) (string, error) {
	if c.UpToDate {
		return c.Tip, nil
	}
	base, err := c.store.TestedBase(ctx, c.Repository, c.Head, run.ID)
	if base != "" {
		return c.ifOnTarget(ctx, base)
	}
	if err != nil {
		return "", err
	}
	present, err := c.Repo.Pull(ctx, c.Pull.Number) // read after the run, or its merge could be an earlier one
	if err != nil || present.MergeCommit == "" {
		return "", err
	}
	base, made, err := c.builtOn(ctx, present.MergeCommit)
	if err != nil || base == "" || made.After(run.CreatedAt) {
		return "", err
	}
	return base, c.store.SaveTestedBase(ctx, c.Repository, c.Head, run.ID, base)
}

// builtOn returns the commit of the target that a test merge of the head was built on, and when it was made.
// For any other commit it returns "". A layer's test merge is built on that of the layer below.
func (c *Collector) builtOn(ctx context.Context, merge string) (base string, made time.Time, err error) {
	if _, err := c.Git.Fetch(ctx, nil, []string{merge}); errors.Is(err, git.ErrNoCommit) {
		return "", made, nil
	} else if err != nil {
		return "", made, err
	}
	merges, err := c.Git.FirstParents(ctx, merge, "", len(c.Below)+1)
	if err != nil || len(merges[0].Parents) != 2 || merges[0].Parents[1] != c.Head {
		return "", made, err
	}
	for _, each := range merges {
		if len(each.Parents) == 0 {
			break
		}
		if base, err = c.ifOnTarget(ctx, each.Parents[0]); err != nil || base != "" {
			break
		}
	}
	return base, merges[0].Time, err
}

// ifOnTarget returns a commit if the target holds it, and otherwise "".
func (c *Collector) ifOnTarget(ctx context.Context, commit string) (string, error) {
	if held, err := c.holds(ctx, c.Tip, commit); !held {
		return "", err
	}
	return commit, nil
}

// holds reports whether a commit is in the history of a tip. One that was never fetched is not.
func (c *Collector) holds(ctx context.Context, tip, commit string) (bool, error) {
	held, err := c.Git.IsAncestor(ctx, commit, tip)
	if errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	return held, err
}
