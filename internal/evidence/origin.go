package evidence

import (
	"context"
	"slices"
	"time"

	"exitcheck/internal/github"
	"exitcheck/internal/report"
)

// headRun returns the run of a workflow that counts for the head. If there is
// none, the refusal says why the nearest does not, continuing "whose run".
func (c *Collector) headRun(ctx context.Context, workflow string) (chosen *github.WorkflowRun, refusal string, err error) {
	runs, err := c.runs.get("head "+workflow, func() ([]github.WorkflowRun, error) {
		return c.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{HeadSHA: c.Head})
	})
	if err != nil {
		return nil, "", err
	}
	// Not pull_request_target: that runs the base's code, whatever head it reports.
	events := []string{"pull_request", "push"}
	if c.Group != nil {
		events = []string{"merge_group"}
	}
	for _, event := range events {
		for i, run := range runs {
			if run.Event != event || run.HeadSHA != c.Head || !isOf(run, workflow) || c.Group == nil && !c.fromHeadBranch(run) {
				continue
			}
			if event == "pull_request" {
				why, err := c.refusal(ctx, run.CreatedAt)
				if err != nil {
					return nil, "", err
				} else if why != "" {
					refusal = why
					continue
				}
			}
			// A run that was cancelled or skipped says nothing, so an earlier one may speak.
			if run.Status != "completed" || ranThrough(run) || awaitsApproval(run) {
				return &runs[i], "", nil
			}
			if chosen == nil {
				chosen = &runs[i]
			}
		}
	}
	return chosen, refusal, nil
}

func isOf(run github.WorkflowRun, workflow string) bool {
	return run.Path == ".github/workflows/"+workflow
}

func (c *Collector) fromHeadBranch(run github.WorkflowRun) bool {
	sameRepository := c.Pull.HeadRepositoryID == 0 || run.HeadRepositoryID == c.Pull.HeadRepositoryID
	return sameRepository && run.HeadBranch == c.Pull.HeadRef
}

// refusal says why CI that started at the given time may have tested the head against
// another base than the present one, and nothing if it cannot have. GitHub does not
// tell which base a run merged, and the base supplies both code and workflows.
func (c *Collector) refusal(ctx context.Context, started time.Time) (string, error) {
	if c.Group != nil || started.IsZero() {
		return "", nil
	}
	if moved, err := c.retargetedSince(ctx, c.Pull, started); err != nil || moved || !c.Retargeted.Before(started) {
		return "was made before this pull request was given another base", err
	}
	if c.Pull.HeadOwner == "" {
		return "", nil
	}
	siblings, err := c.siblings.get(c.Pull.HeadRef, func() ([]github.Pull, error) {
		return c.Repo.PullsFromBranch(ctx, c.Pull.HeadOwner, c.Pull.HeadRef)
	})
	for _, other := range siblings {
		closedBefore := !other.Open && other.ClosedAt.Before(started) && !started.Before(c.Pull.CreatedAt)
		if other.Number == c.Pull.Number || other.CreatedAt.After(started) || closedBefore {
			continue
		}
		moved, err := c.retargetedSince(ctx, other, started)
		switch {
		case err != nil:
			return "", err
		case !moved && other.BaseRef == c.Pull.BaseRef:
		case moved || !c.Guards(other.BaseRef) || started.Before(c.Pull.CreatedAt):
			return "was made while this head was also proposed to another branch, " + report.Code(other.BaseRef), nil
		}
	}
	return "", err
}

func (c *Collector) retargetedSince(ctx context.Context, pull github.Pull, since time.Time) (bool, error) {
	if pull.UpdatedAt.Before(since) {
		return false, nil // a retarget is an update
	}
	times, err := c.retargets.get(pull.Number, func() ([]time.Time, error) { return c.Repo.Retargets(ctx, pull.Number) })
	return slices.ContainsFunc(times, func(at time.Time) bool { return !at.Before(since) }), err
}
