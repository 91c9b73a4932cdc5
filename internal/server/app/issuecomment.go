package app

import (
	"context"
	"errors"
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// AnswerIssue tells whoever wrote an issue's block what is wrong with it, before an agent starts on it.
// It keeps one comment, and makes none for a sound block or for one that would not count anyway.
func (s *Service) AnswerIssue(ctx context.Context, repository store.Repository, number int) error {
	rc, err := s.open(ctx, repository)
	if err != nil {
		return err
	}
	defer rc.close()
	return unlessUnreadable(rc.answerIssue(ctx, number))
}

func (rc *repoClient) answerIssue(ctx context.Context, number int) error {
	live, err := rc.api.Issue(ctx, number)
	if err != nil || live.Closed || live.Pull {
		return err
	}
	issue, err := rc.issueBefore(ctx, live, endOfTime, "")
	if err != nil {
		return err
	}
	summary, sound := report.SoundBlock(), true
	if len(issue.Blocks) > 0 {
		tips, err := rc.fetch(ctx, []string{rc.DefaultBranch}, nil)
		if err != nil {
			return err
		}
		found, err := rc.contractAt(ctx, tips[rc.DefaultBranch])
		if err != nil {
			return err
		}
		_, err = found.IssueLayer(number, issue.Blocks)
		if faults, broken := errors.AsType[contract.Faults](err); broken || found.Absent() {
			summary, sound = report.BrokenBlock(faults, found.Absent()), false
		}
	}

	comments, err := rc.api.Comments(ctx, number)
	if err != nil {
		return err
	}
	body := commentOf(summary, report.Link{})
	switch at := slices.IndexFunc(comments, rc.isOwnComment); {
	case at < 0 && !sound:
		_, err = rc.api.CreateComment(ctx, number, body)
	case at >= 0 && comments[at].Body != body:
		err = rc.api.EditComment(ctx, comments[at].ID, body)
	}
	return err
}

func (s *Service) isOwnComment(c github.Comment) bool {
	return c.AppID == s.App.ID() && strings.HasPrefix(c.Body, commentMarker)
}
