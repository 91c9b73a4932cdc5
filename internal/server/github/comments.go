package github

import (
	"context"

	gh "github.com/google/go-github/v66/github"
)

// A Comment is a comment in a pull request's conversation.
type Comment struct {
	ID    int64
	Body  string
	AppID int64 // of the App that made it; 0 if none did, or GitHub does not say
}

// commentReply adds the App, which go-github v66 lacks.
type commentReply struct {
	gh.IssueComment
	App struct{ ID int64 } `json:"performed_via_github_app"`
}

// Comments lists a pull request's comments, oldest first.
func (r *Repo) Comments(ctx context.Context, number int) ([]Comment, error) {
	return list(rawPages[commentReply](ctx, r.client, r.route.to("issues", decimal(number), "comments"), nil), func(c commentReply) Comment {
		return Comment{ID: c.GetID(), Body: c.GetBody(), AppID: c.App.ID}
	})
}

// CreateComment adds a comment to a pull request.
func (r *Repo) CreateComment(ctx context.Context, number int, body string) (id int64, err error) {
	created, err := write(ctx, func() (*gh.IssueComment, *gh.Response, error) {
		return r.client.Issues.CreateComment(ctx, r.owner, r.name, number, &gh.IssueComment{Body: &body})
	})
	return created.GetID(), err
}

// EditComment replaces a comment's body. One that was deleted is [ErrNotFound].
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, err := write(ctx, func() (*gh.IssueComment, *gh.Response, error) {
		return r.client.Issues.EditComment(ctx, r.owner, r.name, id, &gh.IssueComment{Body: &body})
	})
	return err
}
