package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// ShowFault puts a lasting fault on a commit's check, in place of whatever it said. That is no
// verdict: the check is pending, and fails only once the fault has outlasted the time to wait.
func (s *Service) ShowFault(ctx context.Context, repository store.Repository, turn store.Lease, fault error) error {
	p := checkResult{name: report.RequiredCheck, status: pending, summary: report.Summary{
		Title: "Exitcheck cannot judge this commit yet",
		Lead: []report.Text{
			report.Text("The cause: " + text.Code(fault.Error())),
			"This is no verdict on the change. Exitcheck keeps trying, and the Re-run button tries at once. If it lasts, tell whoever runs Exitcheck.",
		},
	}}
	if !turn.FailingSince.IsZero() && time.Since(turn.FailingSince) > s.EvidenceTimeout {
		p.status, p.summary.Title = failure, "Exitcheck cannot judge this commit"
	}
	// A fault's text often holds a port or a time, which is no reason to write it again.
	p.id = fmt.Sprintf("fault/%s/%s", p.status, shortDigest(digits.ReplaceAllString(fault.Error(), "")))
	return s.clientFor(repository).showWithoutVerdict(ctx, turn.Name, p)
}

// ShowCrashes fails the check of a commit that was set aside.
func (s *Service) ShowCrashes(ctx context.Context, repository store.Repository, turn store.Lease) error {
	return s.clientFor(repository).showWithoutVerdict(ctx, turn.Name, checkResult{name: report.RequiredCheck, id: fmt.Sprint("crashes/", turn.Crashes), status: failure, summary: report.Summary{
		Title: "Exitcheck crashed while judging this commit",
		Lead: []report.Text{
			report.Text(fmt.Sprintf("The server died %d times while it worked on this commit, the last time with nothing else in hand. "+
				"It has set the commit aside, so that other pull requests go on. This is no verdict on the change.", turn.Crashes)),
			"The likeliest cause is a file or a report too large for the server's memory. To try again, push a smaller change, or press Re-run. " +
				"Tell whoever runs Exitcheck: the server may need more memory.",
		},
	}})
}

// showWithoutVerdict writes the required check of a proposed commit. It needs no mirror, where the fault may lie.
func (rc *repoClient) showWithoutVerdict(ctx context.Context, sha string, p checkResult) error {
	if proposed, err := rc.isProposed(ctx, sha); err != nil || !proposed {
		return err
	}
	known, err := rc.readChecks(ctx, sha)
	if err != nil {
		return err
	}
	return rc.write(ctx, known[report.RequiredCheck], p)
}

// isProposed reports whether a commit was, when last seen, the head of an open pull request or of a live merge group.
func (rc *repoClient) isProposed(ctx context.Context, sha string) (bool, error) {
	pulls, err := rc.Store.PullsWithHead(ctx, rc.ID, sha)
	if err != nil {
		return false, err
	}
	groups, err := rc.Store.MergeGroups(ctx, rc.ID)
	return slices.ContainsFunc(pulls, func(p store.Pull) bool { return p.Open && p.Head == sha }) ||
		slices.ContainsFunc(groups, func(g store.MergeGroup) bool { return g.SHA == sha }), err
}
