package app

import (
	"context"
	"errors"
	"slices"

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
	if c.Name == report.RequiredCheck && slices.ContainsFunc(results, previewed) {
		return withdrawn.on(c, rc.PublicURL), true, nil
	}
	if hasVerdict := c.Completed && shown >= 0; !hasVerdict && len(results) == 0 {
		pass, err := rc.passAtMerge(ctx, c, runs)
		if err != nil || pass.ID != 0 {
			return pass.Copy(c.SHA), err == nil && pass.ID != c.ID, err
		}
	}
	return superseded.on(c, rc.PublicURL), !c.Completed, nil
}

// passAtMerge returns the check run on which a commit was merged, or the zero one.
// What was written before the server heard of the merge, such as the notice of a fault, may have hidden it.
func (rc *repoClient) passAtMerge(ctx context.Context, c check, runs []store.Run) (github.CheckRun, error) {
	at := slices.IndexFunc(runs, func(r store.Run) bool { return r.Verdict == checks.Accept })
	if at < 0 {
		return github.CheckRun{}, nil
	}
	p, err := rc.api.Pull(ctx, runs[at].Number)
	if errors.Is(err, github.ErrNotFound) || err == nil && (!p.Merged || c.SHA != p.HeadSHA && c.SHA != p.MergeCommit) {
		return github.CheckRun{}, nil
	} else if err != nil {
		return github.CheckRun{}, err
	}
	shown, err := rc.api.CheckRuns(ctx, c.SHA, c.Name, rc.App.ID())
	return ledger.PassAt(p.MergedAt, shown), err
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
