package sources

import (
	"context"

	"exitcheck/internal/server/github"
)

// testedTree returns the tree that a run checked out. That of a pull request is the merge
// with the tip of its day, which may have moved since. Any other is the head's.
func (c *Collector) testedTree(ctx context.Context, run github.WorkflowRun) (string, error) {
	if run.Event != "pull_request" {
		return c.Head, nil
	}
	history, err := c.history(ctx, c.Tip)
	if err != nil {
		return "", err
	}
	base := c.Tip
	for _, commit := range history {
		if !commit.Time.After(run.CreatedAt) {
			base = commit.ID
			break
		}
	}
	merge, err := c.Git.Merge(ctx, base, c.Head)
	return merge.Tree, err
}
