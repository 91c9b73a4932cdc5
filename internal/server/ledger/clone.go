package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
)

// compare walks the branch in a clone, and lists the commits that the chain lacks.
func (c *Chain) compare(ctx context.Context, clone *git.Local) error {
	if c.Earlier {
		return nil
	}
	// A local branch may hold commits that were never pushed.
	tip, err := clone.Resolve(ctx, "refs/remotes/origin/"+c.Branch)
	if errors.Is(err, git.ErrNoCommit) && !c.deleted {
		tip, err = clone.Resolve(ctx, "refs/heads/"+c.Branch)
	}
	switch {
	case c.deleted && errors.Is(err, git.ErrNoCommit):
		c.Compared = true
		return nil
	case errors.Is(err, git.ErrNoCommit):
		c.Unchecked = append(c.Unchecked, "the clone has no such branch: fetch it, or choose another with --branch")
		return nil
	case err != nil || len(c.Entries) == 0:
		return err
	}

	// A chain has no record of commits from before its start, or before the one that a force push went back to.
	var since string
	for _, e := range c.Entries {
		if e.Kind == artifacts.Start || len(e.Removed) > 0 {
			since = e.Commit
		}
	}
	if _, err := clone.Resolve(ctx, since); since == "" || errors.Is(err, git.ErrNoCommit) {
		since = ""
	} else if err != nil {
		return err
	}
	line, err := clone.FirstParents(ctx, tip.Commit, since, 0)
	if err != nil {
		return err
	}
	recorded, last := c.commits(), c.Entries[len(c.Entries)-1]
	var unrecorded []string
	for _, commit := range slices.Backward(line) {
		if !recorded[commit.ID] {
			unrecorded = append(unrecorded, commit.ID)
		}
	}
	switch {
	case since == "" && len(unrecorded) == len(line):
		c.Unchecked = append(c.Unchecked, "the clone's branch has no commit of the chain: fetch its whole history, or it is of another repository")
	case len(unrecorded) == 0 && tip.Commit != last.Commit && last.Damage == "" && !c.deleted:
		c.Unchecked = append(c.Unchecked, fmt.Sprintf(
			"the chain ends at %.12s, and the clone's branch at the earlier %.12s: fetch, and if that stays so, a force push went unrecorded", last.Commit, tip.Commit))
	default:
		c.Unrecorded, c.Compared = unrecorded, true
	}
	return nil
}

// commits returns all that have a record.
func (c *Chain) commits() map[string]bool {
	commits := map[string]bool{}
	for _, e := range c.Entries {
		commits[e.Commit] = true
	}
	return commits
}

func (c *Chain) describeUnrecorded() string {
	if len(c.Unrecorded) == 1 {
		return fmt.Sprintf("commit %.12s has no record", c.Unrecorded[0])
	}
	return fmt.Sprintf("%d commits have no record, from %.12s to %.12s", len(c.Unrecorded), c.Unrecorded[0], c.Unrecorded[len(c.Unrecorded)-1])
}
