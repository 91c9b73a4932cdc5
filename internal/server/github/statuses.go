package github

import (
	"context"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A Status is one commit status. It never changes: a later one of its name takes its place.
type Status struct {
	ID            int64
	Name, Creator string
	State         string // pending, success, failure or error
	CreatedAt     time.Time
}

// Statuses lists every status of a commit, the newest first.
func (r *Repo) Statuses(ctx context.Context, sha string) ([]Status, error) {
	return list(func(page *gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		return r.client.Repositories.ListStatuses(ctx, r.owner, r.name, escape(sha), page)
	}, func(s *gh.RepoStatus) Status {
		return Status{ID: s.GetID(), Name: s.GetContext(), Creator: s.GetCreator().GetLogin(), State: s.GetState(), CreatedAt: s.GetCreatedAt().Time}
	})
}
