package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// An autoApproval says whether the App approves a head. If the author's work could have been approved and is not, it says why.
type autoApproval struct {
	given  bool
	whyNot string
	retry  bool // GitHub may yet tell what is missing
}

// weighApproval decides whether an accepted head gets the App's approving review.
func (g *gatherer) weighApproval(ctx context.Context, run *artifacts.Run, conditions *checks.Conditions) (autoApproval, error) {
	lists := conditions.AutoApproved(run.Projection.Target)
	if run.Outcome != checks.Accept || run.Input.Preview || g.group != nil || len(lists) == 0 {
		return autoApproval{}, nil
	}
	if listed, err := g.isInAll(ctx, g.history.Author.Login, lists); err != nil || !listed {
		return autoApproval{}, err
	}
	if g.pull.HeadRepositoryID != g.ID {
		return autoApproval{whyNot: "its branch is in a fork"}, nil
	}
	if g.isUpperLayer() {
		return autoApproval{whyNot: "the layer below it is not merged yet"}, nil
	}
	if why := conditions.WhyNotUnread(run.Verdict, run.Projection.Target); why != "" {
		return autoApproval{whyNot: why}, nil
	}
	if g.pull.Draft { // GitHub refuses auto-merge on a draft, so the approval would come too early to start one
		return autoApproval{whyNot: "it is a draft"}, nil
	}
	if why, err := g.whoObjects(ctx); err != nil || why != "" {
		return autoApproval{whyNot: why}, err
	}

	// No delivery tells who pushed before the pull request was opened, but the branch's log does.
	log, err := g.api.Activities(ctx, g.pull.HeadRef, time.Time{})
	if err != nil {
		return autoApproval{}, err
	}
	created := slices.IndexFunc(log, func(a github.Activity) bool { return a.Before == "" })
	if created < 0 || log[0].After != g.head {
		return autoApproval{whyNot: "GitHub does not say who made all the pushes to its branch", retry: time.Since(g.pull.UpdatedAt) < time.Hour}, nil
	}
	pushers := g.history.Seen.Of(pull.SawPusher)
	for _, push := range log[:created+1] {
		pushers = append(pushers, push.Actor)
	}
	for _, pusher := range slices.Compact(slices.Sorted(slices.Values(pushers))) {
		if listed, err := g.isInAll(ctx, pusher, lists); err != nil || !listed {
			return autoApproval{whyNot: text.Name(pusher) + " has pushed to its branch, and is not in `auto_approve`"}, err
		}
	}
	return autoApproval{given: true}, nil
}

// whoObjects says how a person has spoken against the change, or nothing. An accept needs no review, but does not overrule one.
func (g *gatherer) whoObjects(ctx context.Context) (string, error) {
	reviews, err := g.api.Reviews(ctx, g.pull.Number)
	if err != nil {
		return "", err
	}
	if wasOverruled(reviews, g.head, g.history.Seen) {
		return "its approval of this commit was dismissed", nil
	}
	for _, review := range pull.Objections(reviewsOfOthers(reviews)) {
		if canWrite, err := g.api.CanWrite(ctx, review.By.Login); err != nil || canWrite {
			return text.Name(review.By.Login) + " has requested changes, and has not approved since", err
		}
	}
	return "", nil
}

func (rc *repoClient) isInAll(ctx context.Context, login string, lists [][]contract.Person) (bool, error) {
	for _, people := range lists {
		if pull.IsAmong(login, people) {
			continue
		}
		if teams, err := rc.teamsOf(ctx, login, people); err != nil || len(teams) == 0 {
			return false, err
		}
	}
	return true, nil
}

// approvalMarker starts the App's review. The head follows it, because GitHub may move a review to a newer commit.
const approvalMarker = "<!-- exitcheck approves "

func isOwnReview(byBot bool, body string) bool {
	return byBot && strings.HasPrefix(body, approvalMarker)
}

func markerOf(head string) string { return approvalMarker + head + " -->" }

func isApprovalOf(review github.Review, head string) bool {
	return review.User.Bot && strings.HasPrefix(review.Body, markerOf(head))
}

// wasOverruled reports whether anyone but the App has dismissed its approval of a head.
func wasOverruled(reviews []github.Review, head string, seen pull.Sightings) bool {
	return slices.ContainsFunc(reviews, func(r github.Review) bool {
		return isApprovalOf(r, head) && pull.ReviewState(r.State) != pull.Approved && !slices.Contains(seen.Of(pull.SawRetraction), fmt.Sprint(r.ID))
	})
}

// reviewIsDue reports whether a pull request should have the App's approval, or may have one to withdraw.
func reviewIsDue(p store.Pull, seen pull.Sightings) bool {
	return p.Open && (p.Judged.Notice.Approves != "" || len(seen.Of(pull.SawApproval)) > 0)
}

// review leaves the pull request with an approval of the App if its present head has earned one, and with no other.
func (s *Service) review(ctx context.Context, api *github.Repo, p store.Pull) error {
	seen, err := s.Store.Sightings(ctx, p.Repository, p.Number)
	if err != nil || !reviewIsDue(p, seen) {
		return err
	}
	reviews, err := api.Reviews(ctx, p.Number)
	if err != nil {
		return err
	}
	notice := p.Judged.Notice
	earned := notice.Approves == p.Head
	due := earned && !wasOverruled(reviews, p.Head, seen)
	for _, review := range reviews {
		switch {
		case !isOwnReview(review.User.Bot, review.Body), pull.ReviewState(review.State) != pull.Approved:
		case earned && isApprovalOf(review, p.Head):
			due = false
		default:
			if err := s.Store.See(ctx, p.Repository, p.Number, pull.Sighting{Kind: pull.SawRetraction, Value: fmt.Sprint(review.ID), At: time.Now()}); err != nil {
				return err
			}
			if err := api.Dismiss(ctx, p.Number, review.ID, "The pull request or its verdict has changed since this approval."); err != nil {
				return err
			}
		}
	}
	if !due {
		return nil
	}
	// It is noted first, so that a review which is given is never forgotten.
	if err := s.Store.See(ctx, p.Repository, p.Number, pull.Sighting{Kind: pull.SawApproval, Value: "given", At: time.Now()}); err != nil {
		return err
	}
	body := fmt.Sprintf("%s\nExitcheck accepted `%s` with no warning. [See the run](%s).", markerOf(p.Head), text.Short(p.Head), notice.RunURL)
	return api.Approve(ctx, p.Number, p.Head, body)
}
