package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// scans finds a tool's analyses in code scanning: the newest of each category, for the head and for its base.
func (c *Collector) scans(ctx context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
	// An App is not told of an analysis, but one is always followed by the end of a workflow or a check run.
	if err := c.Watches.Add(ctx, store.ActivityTopic(c.Head)); err != nil {
		return head, baseline, err
	}
	c.Watches.Keep(store.ActivityTopic(c.Head), true)
	tool := text.Code(need.CodeScanning)
	ofBranch, err := c.Repo.Analyses(ctx, "refs/heads/"+c.Branch, need.CodeScanning)
	var found scan
	var refusal string
	if err == nil {
		found, refusal, err = c.headScan(ctx, need.CodeScanning, ofBranch)
	}
	awaited := "is awaited from code scanning by " + tool
	switch skipped := c.skippedByDefaultSetup(ofBranch); {
	case errors.Is(err, github.ErrScanningOff):
		return checks.Evidence{Missing: "is missing: code scanning is off in this repository"}, baseline, nil
	case err != nil:
		return head, baseline, err
	case len(found.analyses) == 0 && skipped != "":
		why := "is missing: code scanning's default setup does not analyse " + skipped + ". Run " + tool + " from a workflow instead"
		return checks.Evidence{Missing: why, Skipped: true}, baseline, nil
	case len(found.analyses) == 0:
		why := c.whyNoRun(refusal)
		if why == "" && len(ofBranch) == 0 {
			why = ". No tool of that name has analysed " + text.Code(c.Branch) + " either"
		}
		return checks.Evidence{Pending: awaited + why}, baseline, nil
	case len(found.analyses) < need.Expect:
		return checks.Evidence{Pending: fmt.Sprintf("%s, which has %d of its %d categories", awaited, len(found.analyses), need.Expect)}, baseline, nil
	}

	earlier, running, err := c.baseScan(ctx, found.base, ofBranch)
	if err != nil {
		return head, baseline, err
	}
	for _, category := range slices.Sorted(maps.Keys(earlier)) {
		if _, ok := found.analyses[category]; !ok {
			return checks.Evidence{Pending: awaited + ", for the category " + text.Code(category)}, baseline, nil
		}
	}
	switch head, err = c.readAnalyses(ctx, need, found.analyses); {
	case err != nil || head.Missing != "":
	case running:
		baseline = stillRunning(found.base)
	case len(earlier) == 0:
		baseline.Missing = "needs an analysis of " + text.Code(c.Branch) + " by " + tool + ", and there is none"
	default:
		baseline, err = c.readAnalyses(ctx, need, earlier)
	}
	return head, baseline, err
}

// skippedByDefaultSetup names the kind of this head, if the target's analyses come from a setup that never runs for that kind.
func (c *Collector) skippedByDefaultSetup(ofBranch []github.Analysis) string {
	switch {
	case len(ofBranch) == 0 || !strings.HasPrefix(ofBranch[0].AnalysisKey, "dynamic/"):
	case c.Group != nil:
		return "merge groups"
	case c.Pull.HeadRepositoryID != c.Repository:
		return "pull requests from forks"
	case c.Pull.Author.Login == "dependabot[bot]":
		return "Dependabot's pull requests"
	}
	return ""
}

// A scan is the head's analyses by category, and the base commit that they were made on.
type scan struct {
	analyses map[string]github.Analysis
	base     string
}

// headScan finds the head's analyses. The refusal says why one did not count, continuing "whose run".
func (c *Collector) headScan(ctx context.Context, tool string, ofBranch []github.Analysis) (found scan, refusal string, err error) {
	refs := []string{fmt.Sprintf("refs/pull/%d/merge", c.Pull.Number), fmt.Sprintf("refs/pull/%d/head", c.Pull.Number)}
	if c.Group != nil {
		refs = []string{c.Group.Ref}
	} else if c.Pull.HeadRepositoryID == c.Repository {
		refs = append(refs, "refs/heads/"+c.Pull.HeadRef)
	}
	found.analyses = map[string]github.Analysis{}
	var bases listCache[string, string]
	for _, ref := range refs {
		analyses, err := c.Repo.Analyses(ctx, ref, tool)
		if err != nil {
			return found, "", err
		}
		for _, analysis := range analyses {
			on, err := bases.get(analysis.CommitSHA, func() (string, error) { return c.baseOf(ctx, analysis.CommitSHA) })
			if err != nil {
				return found, "", err
			} else if on == "" {
				break // the rest are older still
			}
			why, err := c.scanRefusal(ctx, ref, analysis, ofBranch)
			if err != nil {
				return found, "", err
			}
			if _, newer := found.analyses[analysis.Category]; !newer && why == "" {
				found.analyses[analysis.Category], found.base = analysis, cmp.Or(found.base, on)
			}
			refusal = cmp.Or(refusal, why)
		}
		if len(found.analyses) > 0 {
			break
		}
	}
	return found, refusal, nil
}

// scanRefusal says why an analysis of the head does not count. Any workflow can upload under
// a tool's name, so only those count that also analyse the target, if any does.
func (c *Collector) scanRefusal(ctx context.Context, ref string, analysis github.Analysis, ofBranch []github.Analysis) (string, error) {
	from := uploader(analysis)
	switch {
	case len(ofBranch) > 0 && !slices.ContainsFunc(ofBranch, func(a github.Analysis) bool { return uploader(a) == from }):
		return "came from " + text.Code(from) + ", which does not analyse " + text.Code(c.Branch), nil
	case strings.HasPrefix(ref, "refs/pull/"):
		return c.predatesBase(ctx, analysis.CreatedAt)
	}
	return "", nil
}

// uploader returns the path of the workflow that made an analysis, or the key that other CI gave it.
func uploader(analysis github.Analysis) string {
	path, _, _ := strings.Cut(analysis.AnalysisKey, ":")
	return path
}

// baseOf returns the base of an analysed commit, if that is the head or a merge of the head into the target branch.
func (c *Collector) baseOf(ctx context.Context, sha string) (string, error) {
	if sha == c.Head {
		return c.Git.MergeBase(ctx, c.Tip, c.Head)
	}
	base, _, err := c.builtOn(ctx, sha)
	return base, err
}

// baseScan returns the analyses of the nearest commit, from the base back, that has them all,
// and whether those of the base itself are still being made.
func (c *Collector) baseScan(ctx context.Context, base string, analyses []github.Analysis) (found map[string]github.Analysis, running bool, err error) {
	byCommit := map[string]map[string]github.Analysis{}
	for _, analysis := range slices.Backward(analyses) {
		if analysis.Error != "" {
			continue
		}
		if byCommit[analysis.CommitSHA] == nil {
			byCommit[analysis.CommitSHA] = map[string]github.Analysis{}
		}
		byCommit[analysis.CommitSHA][analysis.Category] = analysis
	}
	history, err := c.history(ctx, base)
	history = slices.DeleteFunc(slices.Clone(history), func(commit git.Commit) bool { return byCommit[commit.ID] == nil })
	if err != nil {
		return nil, false, err
	}
	if len(history) > 0 {
		found = byCommit[history[0].ID]
	}
	fewer := len(history) > 1 && len(found) < len(byCommit[history[1].ID])
	if byCommit[base] != nil && !fewer {
		return found, false, nil
	}

	if err := c.Watches.Add(ctx, store.ActivityTopic(base)); err != nil {
		return nil, false, err
	}
	if fewer {
		// Either a category was given up, or its analysis has failed or is yet to come.
		before := byCommit[history[1].ID]
		runs, err := c.scanRuns(ctx, history[0].ID, before)
		if err != nil {
			return nil, false, err
		}
		if len(runs) == 0 || slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.Conclusion != "success" }) {
			found = before
		}
	}
	runs, err := c.scanRuns(ctx, base, found)
	return found, slices.ContainsFunc(runs, func(run github.WorkflowRun) bool { return run.Status != "completed" && !awaitsApproval(run) }), err
}

// scanRuns lists the runs, on a commit of the target, of the workflows that made some analyses.
func (c *Collector) scanRuns(ctx context.Context, sha string, analyses map[string]github.Analysis) (all []github.WorkflowRun, err error) {
	for _, analysis := range analyses {
		if workflow, ok := strings.CutPrefix(uploader(analysis), workflowsFolder); ok {
			runs, err := c.runs.get("base "+sha+" "+workflow, func() ([]github.WorkflowRun, error) { return c.runsOnCommit(ctx, workflow, sha) })
			if err != nil {
				return nil, err
			}
			all = append(all, runs...)
		}
	}
	return slices.DeleteFunc(all, func(run github.WorkflowRun) bool { return run.Event != "push" || run.HeadBranch != c.Branch }), nil
}

func (c *Collector) readAnalyses(ctx context.Context, need checks.Need, analyses map[string]github.Analysis) (checks.Evidence, error) {
	entry := store.Evidence{Repository: c.Repository, Need: keyOf(need), Attempt: len(analyses)}
	var wanted []remote
	for _, category := range slices.Sorted(maps.Keys(analyses)) {
		analysis := analyses[category]
		if analysis.Error != "" {
			return checks.Evidence{Missing: "comes from an analysis that failed: " + text.Code(analysis.Error)}, nil
		}
		if analysis.ID > entry.Run {
			entry.Run, entry.SHA, entry.RunAt = analysis.ID, analysis.CommitSHA, analysis.CreatedAt
		}
		wanted = append(wanted, remote{name: fmt.Sprintf("analysis-%d.sarif", analysis.ID), save: func(w io.Writer, limit int64) error {
			return c.Repo.SARIF(ctx, analysis, w, limit)
		}})
	}
	need.Expect = 1
	found, err := c.cached(ctx, entry, func() (parsed, bool, error) {
		reports, err := c.fetch(ctx, need, wanted)
		return reports, reports.Missing == "", err
	})
	return found.Evidence, err
}
