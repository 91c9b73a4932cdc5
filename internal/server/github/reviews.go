package github

import (
	"context"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A Review is a review as GitHub shows it now.
type Review struct {
	ID          int64
	User        Account
	State       string // in lower case, as in a delivery: approved, changes_requested, commented, dismissed, pending
	CommitID    string // may be empty, and GitHub may have moved it to a newer head
	SubmittedAt time.Time
	Body        string
}

// Reviews lists a pull request's reviews, oldest first.
func (r *Repo) Reviews(ctx context.Context, number int) ([]Review, error) {
	return list(func(page *gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return r.client.PullRequests.ListReviews(ctx, r.owner, r.name, number, page)
	}, func(review *gh.PullRequestReview) Review {
		return Review{
			ID:          review.GetID(),
			User:        toAccount(review.GetUser()),
			State:       strings.ToLower(review.GetState()),
			CommitID:    review.GetCommitID(),
			SubmittedAt: review.GetSubmittedAt().Time,
			Body:        review.GetBody(),
		}
	})
}

// Approve submits an approving review of a commit.
func (r *Repo) Approve(ctx context.Context, number int, commit, body string) error {
	_, err := write(ctx, func() (*gh.PullRequestReview, *gh.Response, error) {
		return r.client.PullRequests.CreateReview(ctx, r.owner, r.name, number, &gh.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("APPROVE")})
	})
	return err
}

// Dismiss dismisses a review.
func (r *Repo) Dismiss(ctx context.Context, number int, review int64, why string) error {
	_, err := write(ctx, func() (*gh.PullRequestReview, *gh.Response, error) {
		return r.client.PullRequests.DismissReview(ctx, r.owner, r.name, number, review, &gh.PullRequestReviewDismissalRequest{Message: &why})
	})
	return err
}

// RequestReviewers asks users, by login, and teams, by slug, for a review. If one
// of them is the author or has no access, nobody is asked: that is [ErrInvalid].
func (r *Repo) RequestReviewers(ctx context.Context, number int, users, teams []string) error {
	if len(users)+len(teams) == 0 {
		return nil
	}
	_, err := write(ctx, func() (*gh.PullRequest, *gh.Response, error) {
		return r.client.PullRequests.RequestReviewers(ctx, r.owner, r.name, number, gh.ReviewersRequest{Reviewers: users, TeamReviewers: teams})
	})
	return err
}
