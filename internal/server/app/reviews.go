package app

import (
	"context"
	"errors"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
)

// readReviews reads each approval and refusal of the pull request, with what its author was shown and may do today.
func (g *gatherer) readReviews(ctx context.Context, projected *gate.Projected) error {
	candidates, err := g.readCandidates(ctx)
	if err != nil {
		return err
	}
	for _, c := range candidates {
		if c.Unsaved {
			err = g.Store.SaveApproval(ctx, g.ID, g.pull.Number, c.Approval)
		}
		if err == nil && c.Shown.Run != "" {
			err = g.readShown(ctx, &c, projected.Input.ChangeDigest)
		}
		if err != nil {
			return err
		}
		if r := c.Review; c.Refuses {
			g.history.Refusals = append(g.history.Refusals, checks.Review{By: r.By, At: r.At, Change: r.Change})
		} else {
			g.history.Reviews = append(g.history.Reviews, r)
		}
	}
	teams := projected.Conditions.Teams()
	return errors.Join(g.readAccess(ctx, g.history.Reviews, teams), g.readAccess(ctx, g.history.Refusals, teams))
}

func (g *gatherer) readCandidates(ctx context.Context) ([]pull.Candidate, error) {
	listed, err := g.api.Reviews(ctx, g.pull.Number)
	if err != nil {
		return nil, err
	}
	stored, err := g.Store.Approvals(ctx, g.ID, g.pull.Number)
	if err != nil {
		return nil, err
	}
	live, firstSeen := reviewsOfOthers(listed), map[string]time.Time{}
	for _, r := range live {
		if _, known := firstSeen[r.Commit]; known || r.State != pull.Approved {
			continue
		}
		if head, err := g.Store.Head(ctx, g.ID, g.pull.Number, r.Commit); err != nil {
			return nil, err
		} else if head.SHA != "" {
			firstSeen[head.SHA] = head.FirstSeen
		}
	}
	h := g.history
	h.Now = time.Now() // a review that has only just been listed may be newer than this judgement
	return append(h.Candidates(g.branch, live, stored, firstSeen), h.RequestsForChanges(g.branch, live)...), nil
}

// reviewsOfOthers leaves out the App's own.
func reviewsOfOthers(listed []github.Review) (reviews []pull.Review) {
	for _, r := range listed {
		if !isOwnReview(r.User.Bot, r.Body) {
			reviews = append(reviews, pull.Review{
				ID: r.ID, UserID: r.User.ID, By: checks.Account{Login: r.User.Login, Bot: r.User.Bot},
				State: pull.ReviewState(r.State), Body: r.Body, Commit: r.CommitID, SubmittedAt: r.SubmittedAt,
			})
		}
	}
	return reviews
}

// readShown adds the change, the contract and the findings that an approver was shown.
func (g *gatherer) readShown(ctx context.Context, c *pull.Candidate, changeDigest string) error {
	run, err := g.openRun(ctx, c.Shown.Digest)
	if err != nil {
		return err
	}
	r := &c.Review
	r.Change, r.Contract, r.Shown = run.Input.ChangeDigest, run.Input.ContractDigest, run.ShownToday()
	if r.Void == "" && r.Change != changeDigest {
		r.Change, err = g.changeToday(ctx, c.Shown, r.Change)
	}
	if err == nil && r.Void == "" && r.Change == changeDigest && !c.Refuses {
		r.Pushed, err = g.pushedByApprover(ctx, c.Approval)
	}
	return err
}

// changeToday returns the digest of what merging an approved head would do now. So a clean update from the base
// keeps an approval, even if the base edited the same files. If the base has lost commits, the old digest
// stands, because the old head would bring in commits that nobody was shown.
func (g *gatherer) changeToday(ctx context.Context, shown pull.Attempt, oldDigest string) (string, error) {
	if there, err := g.fetchCommits(ctx, shown.Head, shown.Base); !there {
		return oldDigest, err
	}
	if advanced, err := g.git.IsAncestor(ctx, shown.Base, g.base); err != nil || !advanced {
		return oldDigest, err
	}
	merge, err := g.git.Merge(ctx, g.base, shown.Head)
	if err != nil || len(merge.Conflicts) > 0 {
		return oldDigest, err
	}
	changes, err := g.git.Changes(ctx, g.base, merge.Tree)
	return checks.ChangeDigest(changes), err
}

// pushedByApprover reports whether an approver pushed the head that they approved. If no webhook told, it goes by the commit.
func (g *gatherer) pushedByApprover(ctx context.Context, approval pull.Approval) (bool, error) {
	head, err := g.Store.Head(ctx, g.ID, g.pull.Number, approval.Head)
	if err != nil || head.Pusher != "" {
		return head.Pusher == approval.Login, err
	}
	author, committer, err := g.api.CommitPeople(ctx, approval.Head)
	if errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrInvalid) {
		return false, nil
	}
	return committer.Login == approval.Login || author.Login == approval.Login && committer.Login == "web-flow", err
}

// readAccess adds whether each reviewer can write today, and which of the teams they are in.
func (rc *repoClient) readAccess(ctx context.Context, reviews []checks.Review, teams []contract.Person) (err error) {
	known := map[string]checks.Review{}
	for i := range reviews {
		r := &reviews[i]
		if r.Void != "" || r.By.Bot {
			continue
		}
		if first, ok := known[r.By.Login]; ok {
			r.CanWrite, r.By.Teams = first.CanWrite, first.By.Teams
			continue
		}
		if r.CanWrite, err = rc.api.CanWrite(ctx, r.By.Login); err == nil && r.CanWrite {
			r.By.Teams, err = rc.teamsOf(ctx, r.By.Login, teams)
		}
		if err != nil {
			return err
		}
		known[r.By.Login] = *r
	}
	return nil
}

// teamsOf returns the teams, in a list of people and teams, that an account is in.
func (rc *repoClient) teamsOf(ctx context.Context, login string, people []contract.Person) ([]contract.Person, error) {
	var teams []contract.Person
	for _, person := range people {
		organisation, team, isTeam := person.Team()
		if !isTeam {
			continue
		}
		if member, err := rc.installation.IsTeamMember(ctx, organisation, team, login); err != nil {
			return nil, err
		} else if member {
			teams = append(teams, person)
		}
	}
	return teams, nil
}
