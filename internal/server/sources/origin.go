package sources

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/formats/workflow"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

const workflowsFolder = workflow.Folder

// headRun returns the run of a workflow that counts for the head. If there is
// none, the refusal says why the nearest does not, continuing "whose run".
func (c *Collector) headRun(ctx context.Context, workflow string) (_ *github.WorkflowRun, refusal string, err error) {
	runs, err := c.runs.get("head "+workflow, func() ([]github.WorkflowRun, error) { return c.runsOfHead(ctx, workflow) })
	if err != nil {
		return nil, "", err
	}
	// Not pull_request_target: that runs the base's code, whatever head it reports.
	events := []string{"pull_request", "push"}
	if c.Group != nil {
		events = []string{"merge_group"}
	}
	var stopped *github.WorkflowRun
	for _, event := range events {
		var found runChooser[github.WorkflowRun]
		for i, run := range runs {
			if run.Event != event || run.HeadSHA != c.Head || !isOf(run, workflow) || c.Group == nil && !c.fromHeadBranch(run) {
				continue
			}
			var base testedBase
			if event == "pull_request" {
				if base, err = c.inferBase(ctx, run.CreatedAt, c.fromSameBranch); err != nil {
					return nil, "", err
				}
			}
			if base.refusal == "" && canBeIgnored(run) {
				stopped = cmp.Or(stopped, &runs[i])
			} else if found.offer(&runs[i], base, run.Conclusion) {
				break
			}
		}
		if refusal = cmp.Or(refusal, found.refusal); found.run != nil {
			return found.run, "", nil
		}
	}
	return stopped, refusal, nil
}

// runsOfHead lists the head's runs, newest first, with those that were deleted after they ended. Else deleting a red run would let a green one speak.
func (c *Collector) runsOfHead(ctx context.Context, workflow string) ([]github.WorkflowRun, error) {
	runs, err := c.Repo.WorkflowRuns(ctx, workflow, github.RunFilter{HeadSHA: c.Head})
	if err != nil {
		return nil, err
	}
	known, err := c.store.WorkflowRuns(ctx, c.Repository, c.Head, workflow)
	for _, run := range runs {
		saved := slices.ContainsFunc(known, func(was store.WorkflowRun) bool { return was.ID == run.ID && was.Attempt >= run.Attempt })
		if err == nil && !saved && run.Status == "completed" && !awaitsApproval(run) && run.HeadSHA == c.Head && isOf(run, workflow) {
			err = c.store.SaveWorkflowRun(ctx, c.Repository, store.WorkflowRun{
				ID: run.ID, Attempt: run.Attempt, SHA: run.HeadSHA, Workflow: workflow, Event: run.Event,
				Branch: run.HeadBranch, HeadRepository: run.HeadRepositoryID, Conclusion: run.Conclusion, CreatedAt: run.CreatedAt,
			})
		}
	}
	for _, was := range known {
		if !slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.ID == was.ID }) {
			runs = append(runs, github.WorkflowRun{
				ID: was.ID, Attempt: was.Attempt, HeadSHA: was.SHA, Path: workflowsFolder + workflow, Event: was.Event, Status: "completed",
				HeadBranch: was.Branch, HeadRepositoryID: was.HeadRepository, Conclusion: was.Conclusion, CreatedAt: was.CreatedAt,
			})
		}
	}
	slices.SortStableFunc(runs, func(a, b github.WorkflowRun) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return runs, err
}

// canBeIgnored reports whether a run says nothing, so that another may speak. A
// later attempt never does: stopping it would wipe out the failure of the first.
func canBeIgnored(run github.WorkflowRun) bool {
	return run.Attempt <= 1 && (run.Conclusion == "cancelled" || run.Conclusion == "skipped")
}

// A runChooser picks the run that counts: the newest that can only have tested the
// present base, or else the worst of those that may have tested another guarded one.
type runChooser[Run any] struct {
	run     *Run
	green   bool
	refusal string // of the newest that does not count
}

// offer takes runs from the newest back, and reports whether the choice is final.
func (c *runChooser[Run]) offer(run *Run, base testedBase, conclusion string) bool {
	if base.refusal != "" {
		c.refusal = cmp.Or(c.refusal, base.refusal)
		return false
	}
	if green := conclusion == "success"; !base.shared || c.run == nil || c.green && !green {
		c.run, c.green = run, green
	}
	return !base.shared
}

func isOf(run github.WorkflowRun, workflow string) bool {
	return run.Path == workflowsFolder+workflow
}

func (c *Collector) fromHeadBranch(run github.WorkflowRun) bool {
	sameRepository := c.Pull.HeadRepositoryID == 0 || run.HeadRepositoryID == c.Pull.HeadRepositoryID
	return sameRepository && run.HeadBranch == c.Pull.HeadRef
}

// testedBase is what can be told of the base that CI merged the head into. GitHub
// does not say which it was, and the base supplies both code and workflows.
type testedBase struct {
	refusal string // why it may have been one that is not to be trusted, continuing "whose run"
	shared  bool   // it may have been another guarded branch
}

// inferBase infers the base of CI that started at the given time, from the pull requests that could have started it.
func (c *Collector) inferBase(ctx context.Context, started time.Time, otherPulls func(context.Context) ([]github.Pull, error)) (base testedBase, err error) {
	if c.Group != nil || started.IsZero() {
		return base, nil
	}
	if base.refusal, err = c.predatesBase(ctx, started); err != nil || base.refusal != "" {
		return base, err
	}
	others, err := otherPulls(ctx)
	for _, other := range others {
		closedBefore := !other.Open && other.ClosedAt.Before(started) && !started.Before(c.Pull.CreatedAt)
		if other.CreatedAt.After(started) || closedBefore {
			continue
		}
		moved, err := c.retargetedSince(ctx, other, started)
		switch {
		case err != nil:
			return base, err
		case !moved && other.BaseRef == c.Pull.BaseRef && other.StackedOn == c.Pull.StackedOn:
		case moved || other.StackedOn != "" || !c.Guards(other.BaseRef) || started.Before(c.Pull.CreatedAt):
			return testedBase{refusal: "was made while this head was also proposed to another branch, " + text.Code(cmp.Or(other.StackedOn, other.BaseRef))}, nil
		default:
			base.shared = true
		}
	}
	return base, err
}

// predatesBase refuses what was made before the pull request's last retarget.
func (c *Collector) predatesBase(ctx context.Context, made time.Time) (refusal string, err error) {
	if moved, err := c.retargetedSince(ctx, c.Pull, made); err != nil || moved || !c.Retargeted.Before(made) {
		return "was made before this pull request was given another base", err
	}
	return c.lowerMoves.get(c.Head, func() (string, error) { return c.strayedBelow(ctx) })
}

// strayedBelow refuses a layer's runs if, since its head was pushed, a layer below has held anything that the head does not.
// CI merges the head into those branches, where an agent can put a forged workflow for a moment.
func (c *Collector) strayedBelow(ctx context.Context) (refusal string, err error) {
	for _, layer := range c.Below {
		refusal = "may have tested commits of " + text.Code(layer.HeadRef) + " that this layer does not hold"
		if moved, err := c.retargetedSince(ctx, layer, c.Pushed.Add(time.Second)); err != nil || moved {
			return refusal, err
		}
		pushes, err := c.Repo.Activities(ctx, layer.HeadRef, c.Pushed.Add(time.Second))
		if err != nil {
			return "", err
		}
		tips := []string{layer.HeadSHA}
		for _, push := range pushes {
			tips = append(tips, push.Before, push.After)
		}
		for _, tip := range slices.DeleteFunc(tips, func(tip string) bool { return tip == "" }) {
			if held, err := c.holds(ctx, c.Head, tip); !held {
				return refusal, err
			}
		}
	}
	return "", nil
}

// fromSameBranch lists the other pull requests that could have started a workflow run, which names its branch.
func (c *Collector) fromSameBranch(ctx context.Context) ([]github.Pull, error) {
	if c.Pull.HeadOwner == "" {
		return nil, nil
	}
	return c.otherPulls.get(c.Pull.HeadRef, func() ([]github.Pull, error) {
		return c.Repo.OthersFromBranch(ctx, c.Pull)
	})
}

// withSameHead lists the other pull requests that could have started a check run, which names only its commit.
func (c *Collector) withSameHead(ctx context.Context) ([]github.Pull, error) {
	pulls, err := c.fromSameBranch(ctx)
	if err != nil {
		return nil, err
	}
	return c.otherPulls.get("head "+c.Head, func() ([]github.Pull, error) {
		known, err := c.store.PullsWithHead(ctx, c.Repository, c.Head)
		for _, was := range known {
			if was.Number == c.Pull.Number || slices.ContainsFunc(pulls, func(p github.Pull) bool { return p.Number == was.Number }) {
				continue
			}
			if pull, err := c.Repo.Pull(ctx, was.Number); err == nil {
				pulls = append(pulls, pull)
			} else if !errors.Is(err, github.ErrNotFound) {
				return nil, err
			}
		}
		return pulls, err
	})
}

func (c *Collector) retargetedSince(ctx context.Context, pull github.Pull, since time.Time) (bool, error) {
	if pull.UpdatedAt.Before(since) {
		return false, nil // a retarget is an update
	}
	times, err := c.retargets.get(pull.Number, func() ([]time.Time, error) { return c.Repo.Retargets(ctx, pull.Number) })
	return slices.ContainsFunc(times, func(at time.Time) bool { return !at.Before(since) }), err
}
