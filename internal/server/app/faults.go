package app

import (
	"context"
	"errors"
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
	p := checkResult{status: pending, summary: report.Summary{
		Title: "Exitcheck cannot judge this commit yet",
		Lead: []report.Text{
			report.Text("The cause: " + text.Code(fault.Error())),
			"This is no verdict on the change. Exitcheck keeps trying. If it lasts, tell whoever runs Exitcheck.",
		},
	}}
	if !turn.FailingSince.IsZero() && time.Since(turn.FailingSince) > s.EvidenceTimeout {
		p.status, p.summary.Title = failure, "Exitcheck cannot judge this commit"
	}
	// A fault's text often holds a port or a time, which is no reason to write it again.
	p.id = fmt.Sprintf("fault/%s/%s", p.status, shortDigest(digits.ReplaceAllString(fault.Error(), "")))
	return s.clientFor(repository).showWithoutVerdict(ctx, turn.Name, fault, p)
}

// ShowCrashes fails the check of a commit that was set aside.
func (s *Service) ShowCrashes(ctx context.Context, repository store.Repository, turn store.Lease) error {
	return s.clientFor(repository).showWithoutVerdict(ctx, turn.Name, nil, checkResult{id: fmt.Sprint("crashes/", turn.Crashes), status: failure, summary: report.Summary{
		Title: "Exitcheck crashed while judging this commit",
		Lead: []report.Text{
			report.Text(fmt.Sprintf("The server died %d times while it worked on this commit, the last time with nothing else in hand. "+
				"It has set the commit aside, so that other pull requests go on. This is no verdict on the change.", turn.Crashes)),
			"The likeliest cause is a file or a report too large for the server's memory. To try again, push a smaller change, or press Re-run. " +
				"Tell whoever runs Exitcheck: the server may need more memory.",
		},
	}})
}

// showWithoutVerdict writes the check of a proposed commit, and ends the pending ones of any other. It needs no mirror, where
// the fault may lie, so the last survey says whether that is the required check or a preview. A required check that stands is always replaced.
func (rc *repoClient) showWithoutVerdict(ctx context.Context, sha string, fault error, p checkResult) error {
	targets, err := rc.targetsOf(ctx, sha)
	if err != nil {
		return err
	}
	known, err := rc.readChecks(ctx, sha)
	if err != nil {
		return err
	}
	if write, ok := errors.AsType[unanswered](fault); ok && known[write.name].ExternalID == write.externalID {
		return nil // only the reply was lost, and the check shows this turn's result
	}
	if len(targets) == 0 {
		_, err = rc.publish(ctx, known, nil)
		return err
	}
	required := known[report.RequiredCheck]
	guarded := func(branch string) bool {
		return branch == rc.DefaultBranch && len(rc.Guarded) == 0 || rc.Guards(branch)
	}
	if p.name = report.PreviewCheck; slices.ContainsFunc(targets, guarded) || required.ID != 0 && required.ExternalID != withdrawn.id {
		p.name = report.RequiredCheck
	}
	return rc.write(ctx, known[p.name], p.on(known[p.name], rc.PublicURL))
}

// targetsOf returns the branches to which a commit was, when last seen, proposed by an open pull request or a live merge group.
func (rc *repoClient) targetsOf(ctx context.Context, sha string) (targets []string, err error) {
	pulls, errPulls := rc.Store.PullsWithHead(ctx, rc.ID, sha)
	for _, p := range pulls {
		if p.Open && p.Head == sha {
			targets = append(targets, p.BaseRef)
		}
	}
	groups, errGroups := rc.Store.MergeGroups(ctx, rc.ID)
	for _, g := range groups {
		if g.SHA == sha {
			targets = append(targets, g.Branch)
		}
	}
	return targets, errors.Join(errPulls, errGroups)
}
