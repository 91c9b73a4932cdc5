package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// Comment makes a pull request's one comment show its latest verdict, gives or withdraws the App's
// approval, and asks those who must decide for a review, once. It returns when to run again.
func (s *Service) Comment(ctx context.Context, repository store.Repository, number int) (time.Time, error) {
	api := s.clientFor(repository).api
	p, err := s.Store.Pull(ctx, repository.ID, number)
	if err != nil {
		return time.Time{}, err
	}
	// A fault in one must not hold up the others.
	errReviews := errors.Join(s.review(ctx, api, p), s.requestReviews(ctx, api, p))
	next, err := s.comment(ctx, api, p)
	err = errors.Join(err, errReviews)
	if !p.Open && (errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrNotFound)) {
		return time.Time{}, nil // it is locked or deleted, and nobody is waiting
	} else if err != nil || !next.IsZero() {
		return next, err
	}
	// A judgement that ended meanwhile may have seen no comment to bring up to date.
	if p, err = s.Store.Pull(ctx, repository.ID, number); commentIsDue(p) {
		next = time.Now()
	}
	return next, err
}

// commentIsDue reports whether a pull request has, or should have, a comment that may not show its notice.
func commentIsDue(p store.Pull) bool {
	notice := p.Judged.Notice
	return notice.Body != "" && (notice.Worthy || p.Comment != store.PullComment{}) && p.Comment.Digest != shortDigest(notice.Body)
}

func (s *Service) comment(ctx context.Context, api *github.Repo, p store.Pull) (next time.Time, err error) {
	if !commentIsDue(p) {
		return next, nil
	}
	notice, digest := p.Judged.Notice, shortDigest(p.Judged.Notice.Body)
	// A write in doubt could still land, as a second comment or over a newer text.
	if settled := p.Comment.TriedAt.Add(maxWriteDelay); time.Now().Before(settled) {
		return settled, nil
	}

	if p.Comment.ID == 0 {
		comments, err := api.PullComments(ctx, p.Number)
		if err != nil {
			return next, err
		}
		if at := slices.IndexFunc(comments, s.isOwnComment); at >= 0 && comments[at].Body == notice.Body {
			p.Comment = store.PullComment{ID: comments[at].ID, Digest: digest}
			return next, s.Store.SaveComment(ctx, p)
		} else if at >= 0 {
			p.Comment.ID = comments[at].ID
		} else if !notice.Worthy {
			p.Comment = store.PullComment{}
			return next, s.Store.SaveComment(ctx, p)
		}
	}

	p.Comment.Digest, p.Comment.TriedAt = "", time.Now()
	if err := s.Store.SaveComment(ctx, p); err != nil {
		return next, err
	}
	if p.Comment.ID == 0 {
		p.Comment.ID, err = api.CreateComment(ctx, p.Number, notice.Body)
	} else if err = api.EditComment(ctx, p.Comment.ID, notice.Body); errors.Is(err, github.ErrNotFound) {
		p.Comment = store.PullComment{} // someone deleted it
		return time.Now(), s.Store.SaveComment(ctx, p)
	}
	if p.Comment.TriedAt = (time.Time{}); github.Uncertain(err) {
		p.Comment.TriedAt = time.Now()
	} else if err == nil {
		p.Comment.Digest = digest
	}
	return next, errors.Join(err, s.Store.SaveComment(context.WithoutCancel(ctx), p))
}

func (s *Service) requestReviews(ctx context.Context, api *github.Repo, p store.Pull) error {
	seen, err := s.Store.Sightings(ctx, p.Repository, p.Number)
	if err != nil {
		return err
	}
	asked := seen.Of(pull.SawRequest)
	for _, reviewer := range p.Judged.Notice.Reviewers {
		if slices.Contains(asked, reviewer) {
			continue
		}
		// Each is asked alone, since GitHub refuses a whole list for one who has no access.
		users, teams := []string{reviewer}, []string(nil)
		if _, team, isTeam := contract.Person(reviewer).Team(); isTeam {
			users, teams = nil, []string{team}
		}
		if err := api.RequestReviewers(ctx, p.Number, users, teams); errors.Is(err, github.ErrInvalid) {
			s.Log.WarnContext(ctx, "an approver cannot be asked for a review", "approver", reviewer, "error", err)
		} else if err != nil {
			return err
		}
		if err := s.Store.See(ctx, p.Repository, p.Number, pull.Sighting{Kind: pull.SawRequest, Value: reviewer, At: time.Now()}); err != nil {
			return err
		}
		asked = append(asked, reviewer)
	}
	return nil
}
