package evidence

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/report"
	"exitcheck/internal/store"
	"exitcheck/testreport"
)

// How far back a baseline is sought.
const (
	maxCommitsBack = 1000
	maxRunsListed  = 100
	maxRunsRead    = 5
)

// baseline finds the reports for the base commit that the head's run tested, or for the nearest earlier one that has them.
func (c *Collector) baseline(ctx context.Context, need checks.Need, headRun github.WorkflowRun) (checks.Evidence, error) {
	// A pull request's run tests the merge with the tip of its day; a push's run tests the head as it is.
	from, before, err := c.Tip, headRun.CreatedAt, error(nil)
	switch headRun.Event {
	case "push":
		from, err = c.Git.MergeBase(ctx, c.Tip, c.Head)
		fallthrough
	case "merge_group":
		before = time.Time{}
	}
	topic := store.BaselineTopic(c.Branch, need.Workflow)
	if err == nil {
		err = c.Watches.Add(ctx, topic)
	}
	if err != nil {
		return checks.Evidence{}, err
	}
	defer c.Watches.Drop(topic)

	history, err := c.history(ctx, from)
	if err != nil {
		return checks.Evidence{}, err
	}
	runs, err := c.branchRuns(ctx, need.Workflow, from, before)
	if err != nil {
		return checks.Evidence{}, err
	}
	kept, err := c.store.Baselines(ctx, c.Repository, keyOf(need), c.Branch, maxCommitsBack)
	if err != nil {
		return checks.Evidence{}, err
	}

	nearest := checks.Evidence{Missing: "has no run of " + report.Code(need.Workflow) + " on " + report.Code(c.Branch) + " to come from"}
	tried := 0
	for _, commit := range history {
		evidence, running, err := c.baselineAt(ctx, need, commit.ID, runs, kept, before)
		switch {
		case err != nil:
			return checks.Evidence{}, err
		case running:
			c.Watches.Keep(topic, true)
			return stillRunning(commit.ID), nil
		case evidence.Origin.Commit == "":
			continue
		case evidence.Missing == "" && built(evidence):
			return evidence, nil
		case nearest.Missing != "" && (tried == 0 || evidence.Missing == ""):
			nearest = evidence
		}
		if tried++; tried == maxRunsRead {
			break
		}
	}
	if tried == 0 {
		nearest.Needless, err = c.predatesTests(ctx, from, need.Workflow)
	}
	return nearest, err
}

// predatesTests reports whether a commit has neither the workflow nor any code, as in a repository that was just made.
func (c *Collector) predatesTests(ctx context.Context, commit, workflow string) (bool, error) {
	if found, err := c.Git.List(ctx, commit, []string{workflowsFolder + workflow}, false); err != nil || len(found) > 0 {
		return false, err
	}
	files, err := c.Git.List(ctx, commit, nil, true)
	for name, entry := range files {
		extension := strings.ToLower(path.Ext(strings.TrimPrefix(path.Base(name), ".")))
		plain := extension == ".md" || extension == "" && entry.Mode == change.Regular // such as LICENSE or .gitignore
		if !plain && !strings.HasPrefix(name, ".github/") {
			return false, err
		}
	}
	return true, err
}

func stillRunning(sha string) checks.Evidence {
	return checks.Evidence{Pending: "is still running, for commit " + report.Code(sha[:7])}
}

// baselineAt returns the reports for one commit of the branch, with no origin if it has none.
func (c *Collector) baselineAt(ctx context.Context, need checks.Need, sha string, runs []github.WorkflowRun, kept []store.Evidence, before time.Time) (found checks.Evidence, running bool, err error) {
	// What was kept comes first: it outlives its artifacts and its run, and a re-run does not unpin it.
	for _, entry := range kept {
		if entry.SHA == sha && (before.IsZero() || !entry.RunAt.After(before)) {
			found, err = c.cached(ctx, entry, func() (Reports, bool, error) { return Reports{Missing: "is no longer kept"}, false, nil })
			if err != nil || found.Missing == "" && built(found) {
				return found, false, err
			}
			break
		}
	}
	for _, run := range runs {
		switch {
		case run.HeadSHA != sha || awaitsApproval(run):
		case run.Status != "completed":
			running = true
		case ranThrough(run):
			found, err = c.read(ctx, need, run, c.Branch)
			return found, false, err
		}
	}
	return found, running, nil
}

// built reports whether every package of a baseline got as far as running tests.
func built(e checks.Evidence) bool {
	return !slices.ContainsFunc(e.Tests, func(tests []testreport.Test) bool {
		return slices.ContainsFunc(tests, func(t testreport.Test) bool { return t.Broken })
	})
}

func (c *Collector) history(ctx context.Context, from string) ([]git.Commit, error) {
	return c.histories.get(from, func() ([]git.Commit, error) { return c.Git.FirstParents(ctx, from, "", maxCommitsBack) })
}

// branchRuns lists a workflow's runs for the target branch: those of pushes and, unless one of them is for the wanted commit, of merge groups.
func (c *Collector) branchRuns(ctx context.Context, workflow, wanted string, before time.Time) ([]github.WorkflowRun, error) {
	return c.runs.get("base "+workflow, func() ([]github.WorkflowRun, error) {
		return c.Shelf.branchRuns(ctx, workflow, c.Branch, wanted, before)
	})
}

func (s Shelf) branchRuns(ctx context.Context, workflow, branch, wanted string, before time.Time) ([]github.WorkflowRun, error) {
	runs, err := s.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{Branch: branch, Event: "push", CreatedBefore: before, Limit: maxRunsListed})
	if err == nil && !slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.HeadSHA == wanted && ranThrough(run) }) {
		var queued []github.WorkflowRun
		queued, err = s.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{Event: "merge_group", CreatedBefore: before, Limit: maxRunsListed})
		runs = append(runs, queued...)
	}
	return slices.DeleteFunc(runs, func(run github.WorkflowRun) bool {
		ofBranch := run.Event == "push" && run.HeadBranch == branch || run.Event == "merge_group" && strings.HasPrefix(run.HeadBranch, "gh-readonly-queue/"+branch+"/")
		return !ofBranch || !isOf(run, workflow) || run.HeadRepositoryID != s.Repository
	}), err
}

// Keep reads a branch's newest reports before their artifacts can expire.
func (s Shelf) Keep(ctx context.Context, needs []checks.Need, branch, tip string) error {
	var listed memo[string, []github.WorkflowRun]
	var failed error
	for _, need := range needs {
		runs, err := listed.get(need.Workflow, func() ([]github.WorkflowRun, error) {
			return s.branchRuns(ctx, need.Workflow, branch, tip, time.Time{})
		})
		at := slices.IndexFunc(runs, func(run github.WorkflowRun) bool { return run.HeadSHA == tip && ranThrough(run) })
		if at < 0 {
			at = slices.IndexFunc(runs, ranThrough)
		}
		if at >= 0 && err == nil {
			_, err = s.read(ctx, need, runs[at], branch)
		}
		failed = errors.Join(failed, err)
	}
	return failed
}
