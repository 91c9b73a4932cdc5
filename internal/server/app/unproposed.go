package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

// lastWord returns what to write, if anything, to a check that no proposal has a result for.
func (rc *repoClient) lastWord(ctx context.Context, c check, results []checkResult) (content github.Check, due bool, err error) {
	if c.ID == 0 {
		return content, false, nil
	}
	runs, err := rc.Store.RunsOfHead(ctx, rc.ID, c.SHA)
	if err != nil {
		return content, false, err
	}
	shown := slices.IndexFunc(runs, func(r store.Run) bool { return r.ID == ledger.ParseExternalID(c.ExternalID).Run })

	// The check of another pull request with this head, such as one that was merged, is not withdrawn.
	previewed := func(p checkResult) bool { return shown < 0 || p.pull.Number == runs[shown].Number }
	withdraw := c.Name == report.RequiredCheck && slices.ContainsFunc(results, previewed)

	// A write that landed late, or was sent before the server heard of a merge, may hide what the check showed at the merge.
	if settled := c.Completed && shown >= 0 && !c.asked; !settled {
		if then, err := rc.checkAtMerge(ctx, c, runs); err != nil || then.ID != 0 {
			return then.Copy(c.SHA), err == nil && then.ID != c.ID, err
		}
	}
	if withdraw {
		return withdrawn.on(c, rc.PublicURL), true, nil
	}
	return superseded.on(c, rc.PublicURL), !c.Completed, nil
}

// checkAtMerge returns the completed check run on which a commit was last merged, as a head or as a merge group, or the zero one.
func (rc *repoClient) checkAtMerge(ctx context.Context, c check, runs []store.Run) (none github.CheckRun, err error) {
	if !slices.ContainsFunc(runs, func(r store.Run) bool { return r.Verdict != checks.Wait }) {
		return none, nil
	}
	pulls, err := rc.Store.PullsWithHead(ctx, rc.ID, c.SHA)
	if err != nil {
		return none, err
	}
	numbers := map[int]bool{}
	for _, p := range pulls {
		if !p.Open && p.Head == c.SHA {
			numbers[p.Number] = true
		}
	}
	for _, r := range runs {
		if r.MergeGroup {
			numbers[r.Number] = true
		}
	}
	var mergedAt time.Time
	for number := range numbers {
		p, err := rc.api.Pull(ctx, number)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return none, err
		}
		if p.Merged && (p.HeadSHA == c.SHA || p.MergeCommit == c.SHA) && p.MergedAt.After(mergedAt) {
			mergedAt = p.MergedAt
		}
	}
	if mergedAt.IsZero() {
		return none, nil
	}
	shown, err := rc.api.CheckRuns(ctx, c.SHA, c.Name, rc.App.ID())
	return ledger.CheckAtMerge(mergedAt, shown), err
}

// withdrawn takes the place of a required check whose pull request is now only previewed.
var withdrawn = checkResult{id: "unguarded", status: cancelled, summary: report.Summary{
	Title: "The target branch is not guarded",
	Lead: []report.Text{"The contract does not guard the branch that this pull request now targets, so the earlier result is withdrawn. " +
		"The check `" + report.PreviewCheck + "` has today's. If the branch requires this check, add the branch to `branches` in the contract, or stop requiring it."},
}}

var superseded = checkResult{id: "superseded", status: cancelled, summary: report.Summary{
	Title: "No longer proposed",
	Lead:  []report.Text{"The pull request has another head or another base, or was closed, before this commit had a verdict."},
}}
