package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"exitcheck/checks"
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/report"
	"exitcheck/internal/store"
)

// scans finds a tool's analyses in code scanning: the newest of each category, for the head and for its base.
func (c *Collector) scans(ctx context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
	// An App is not told of an analysis, but one is always followed by the end of a workflow or a check run.
	if err := c.Watches.Add(ctx, store.ActivityTopic(c.Head)); err != nil {
		return head, baseline, err
	}
	c.Watches.Keep(store.ActivityTopic(c.Head), true)
	tool := report.Code(need.CodeScanning)
	found, base, err := c.headAnalyses(ctx, need.CodeScanning)
	switch {
	case errors.Is(err, github.ErrScanningOff):
		return checks.Evidence{Missing: "is missing: code scanning is off in this repository"}, baseline, nil
	case err != nil:
		return head, baseline, err
	case len(found) < need.Expect:
		return checks.Evidence{Pending: "is awaited from code scanning by " + tool}, baseline, nil
	}

	earlier, err := c.baseAnalyses(ctx, need.CodeScanning, base)
	if err != nil {
		return head, baseline, err
	}
	for _, category := range slices.Sorted(maps.Keys(earlier)) {
		if _, ok := found[category]; !ok {
			return checks.Evidence{Pending: "is awaited from code scanning by " + tool + ", for the category " + report.Code(category)}, baseline, nil
		}
	}
	if head, err = c.readAnalyses(ctx, need, found); err != nil || head.Missing != "" {
		return head, baseline, err
	}
	if len(earlier) == 0 {
		return head, checks.Evidence{Missing: "has no analysis by " + tool + " of " + report.Code(c.Branch) + " to come from"}, nil
	}
	baseline, err = c.readAnalyses(ctx, need, earlier)
	return head, baseline, err
}

// headAnalyses returns the head's analyses by category, and the base commit that they were made on.
func (c *Collector) headAnalyses(ctx context.Context, tool string) (found map[string]github.Analysis, base string, err error) {
	refs := []string{fmt.Sprintf("refs/pull/%d/merge", c.Pull.Number), fmt.Sprintf("refs/pull/%d/head", c.Pull.Number)}
	if c.Group != nil {
		refs = []string{c.Group.Ref}
	} else if c.Pull.HeadRepositoryID == c.Repository {
		refs = append(refs, "refs/heads/"+c.Pull.HeadRef)
	}
	var bases memo[string, string]
	for _, ref := range refs {
		analyses, err := c.Repo.Analyses(ctx, ref, tool)
		if err != nil {
			return nil, "", err
		}
		found = map[string]github.Analysis{}
		for _, analysis := range analyses {
			on, err := bases.get(analysis.CommitSHA, func() (string, error) { return c.baseOf(ctx, analysis.CommitSHA) })
			if err != nil {
				return nil, "", err
			} else if on == "" {
				break // the rest are older still
			}
			if _, newer := found[analysis.Category]; !newer {
				found[analysis.Category], base = analysis, cmp.Or(base, on)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found, base, nil
}

// baseOf returns the base of an analysed commit, if that is the head or a merge of the head into the target branch.
func (c *Collector) baseOf(ctx context.Context, sha string) (string, error) {
	if sha == c.Head {
		return c.Git.MergeBase(ctx, c.Tip, c.Head)
	}
	if _, err := c.Git.Fetch(ctx, nil, []string{sha}); errors.Is(err, git.ErrNoCommit) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	commits, err := c.Git.FirstParents(ctx, sha, "", 1)
	if err != nil || len(commits[0].Parents) != 2 || commits[0].Parents[1] != c.Head {
		return "", err
	}
	if onBranch, err := c.Git.IsAncestor(ctx, commits[0].Parents[0], c.Tip); err != nil || !onBranch {
		return "", err
	}
	return commits[0].Parents[0], nil
}

// baseAnalyses returns the analyses of the nearest commit, from the base back, that lacks none of its predecessor's categories.
func (c *Collector) baseAnalyses(ctx context.Context, tool, base string) (map[string]github.Analysis, error) {
	analyses, err := c.Repo.Analyses(ctx, "refs/heads/"+c.Branch, tool)
	if err != nil {
		return nil, err
	}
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
	switch {
	case len(history) == 0:
		return nil, err
	case len(history) > 1 && len(byCommit[history[0].ID]) < len(byCommit[history[1].ID]):
		return byCommit[history[1].ID], nil // the nearest is still being analysed
	}
	return byCommit[history[0].ID], nil
}

func (c *Collector) readAnalyses(ctx context.Context, need checks.Need, analyses map[string]github.Analysis) (checks.Evidence, error) {
	entry := store.Evidence{Repository: c.Repository, Need: keyOf(need), Attempt: len(analyses)}
	var wanted []remote
	for _, category := range slices.Sorted(maps.Keys(analyses)) {
		analysis := analyses[category]
		if analysis.Error != "" {
			return checks.Evidence{Missing: "comes from an analysis that failed: " + report.Code(analysis.Error)}, nil
		}
		if analysis.ID > entry.Run {
			entry.Run, entry.SHA, entry.RunAt = analysis.ID, analysis.CommitSHA, analysis.CreatedAt
		}
		wanted = append(wanted, remote{name: fmt.Sprintf("analysis-%d.sarif", analysis.ID), save: func(w io.Writer, limit int64) error {
			return c.Repo.SARIF(ctx, analysis.ID, w, limit)
		}})
	}
	need.Expect = 1
	return c.cached(ctx, entry, func() (Reports, bool, error) {
		reports, err := c.fetch(ctx, need, wanted)
		return reports, reports.Missing == "", err
	})
}
