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
	mergedAt, err := rc.lastMerge(ctx, c.SHA, runs)
	if err != nil {
		return content, false, err
	}
	// A write that landed late, or was sent before the server heard of a merge, may hide what the check showed at the merge.
	if stood := c.Completed && shown >= 0 && !c.asked && runs[shown].ShownAt.Before(mergedAt); !stood && !mergedAt.IsZero() {
		all, err := rc.api.CheckRuns(ctx, c.SHA, c.Name, rc.App.ID())
		if then := ledger.CheckAtMerge(mergedAt, all); err != nil || then.ID != 0 {
			return then.Copy(c.SHA), err == nil && then.ID != c.ID, err
		}
	}
	// The check of another pull request with this head, such as one that was merged, is not withdrawn.
	previewed := func(p checkResult) bool { return shown < 0 || p.pull.Number == runs[shown].Number }
	if c.Name == report.RequiredCheck && slices.ContainsFunc(results, previewed) {
		return withdrawn.on(c, rc.PublicURL), true, nil
	}
	return superseded.on(c, rc.PublicURL), !c.Completed, nil
}

// lastMerge returns when a commit that has had a verdict was last merged, as a head or as a merge group, or the zero time.
func (rc *repoClient) lastMerge(ctx context.Context, sha string, runs []store.Run) (mergedAt time.Time, err error) {
	if !slices.ContainsFunc(runs, func(r store.Run) bool { return r.Verdict != checks.Wait }) {
		return mergedAt, nil
	}
	pulls, err := rc.Store.PullsWithHead(ctx, rc.ID, sha)
	if err != nil {
		return mergedAt, err
	}
	numbers := map[int]bool{}
	for _, p := range pulls {
		if !p.Open && p.Head == sha {
			numbers[p.Number] = true
		}
	}
	for _, r := range runs {
		if r.MergeGroup {
			numbers[r.Number] = true
		}
	}
	for number := range numbers {
		p, err := rc.api.Pull(ctx, number)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return mergedAt, err
		}
		if p.Merged && (p.HeadSHA == sha || p.MergeCommit == sha) && p.MergedAt.After(mergedAt) {
			mergedAt = p.MergedAt
		}
	}
	return mergedAt, nil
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
