package sources

import (
	"context"
	"errors"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/internal/server/github"
	"exitcheck/text"
)

// neverStarts says why a workflow cannot run for the head, continuing its name. It says
// nothing if the file is not there to read, or if the target's version or the head's can run.
func (c *Collector) neverStarts(ctx context.Context, file string) (why string, _ error) {
	for _, commit := range []string{c.Tip, c.Head} {
		data, err := c.workflowAt(ctx, commit, file)
		if err != nil {
			return "", err
		} else if data == nil {
			continue
		}
		w, unreadable := workflow.Parse(data)
		switch fork := c.Pull.HeadRepositoryID != c.Repository; {
		case unreadable != nil, len(w.On) == 0:
			return "", nil //nolint:nilerr // GitHub may read what this reader cannot
		case c.Group != nil && !w.RunsOn(workflow.MergeGroup, c.Branch):
			why = " does not run for merge groups, so add `merge_group` to its triggers"
		case c.Group == nil && !w.RunsOn(workflow.PullRequest, c.Branch) && (fork || !w.RunsOn(workflow.Push, c.Pull.HeadRef)):
			why = " does not run for pull requests into " + text.Code(c.Branch) + ", so add `pull_request` to its triggers"
		default:
			return "", nil
		}
	}
	return why, nil
}

// whyNotStarted says what may keep a workflow from starting, continuing its name. The check goes on
// waiting, because a ruleset can run a workflow from another repository, and one can be enabled again.
func (c *Collector) whyNotStarted(ctx context.Context, file string) (string, error) {
	path := []string{workflow.Folder + file}
	inTarget, errTarget := c.Git.List(ctx, c.Tip, path, false)
	inHead, errHead := c.Git.List(ctx, c.Head, path, false)
	switch err := errors.Join(errTarget, errHead); {
	case err != nil:
		return "", err
	case len(inTarget)+len(inHead) == 0:
		return ", but there is no " + text.Code(path[0]) + ". Add that workflow, or correct its name in the contract", nil
	case !c.Overdue:
		return "", nil
	}
	switch state, err := c.Repo.WorkflowState(ctx, file); {
	case err != nil && !errors.Is(err, github.ErrNotFound):
		return "", err
	case strings.HasPrefix(state, "disabled"):
		return ", which is disabled. Enable it under Actions, and then push a commit", nil
	}
	return ", which has not started. If its path filter leaves this change out, give the evidence a matching `when`", nil
}

// workflowAt returns a workflow's file in a commit, or nil if it is absent or too large.
func (c *Collector) workflowAt(ctx context.Context, commit, file string) ([]byte, error) {
	entries, err := c.Git.List(ctx, commit, []string{workflow.Folder + file}, false)
	entry := entries[workflow.Folder+file]
	if err != nil || !entry.IsFile() {
		return nil, err
	}
	blobs, err := c.Git.Read(ctx, []string{entry.ID}, maxWorkflow)
	return blobs[entry.ID], err
}
