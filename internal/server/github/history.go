package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// An ActivityType says how a branch was changed.
type ActivityType string

// The types that Exitcheck tells apart. The others only add commits.
const (
	ForcePush      ActivityType = "force_push"
	BranchDeletion ActivityType = "branch_deletion"
)

// An Activity is one change of a branch, from the repository's activity log.
type Activity struct {
	ID            int64
	Type          ActivityType
	Branch        string
	Before, After string // empty where the branch did not exist
	Actor         string
	At            time.Time
}

// activityReply is read by hand, because go-github v66 lacks the activity log.
type activityReply struct {
	ID                 int64
	Ref, Before, After string
	Type               ActivityType `json:"activity_type"`
	Timestamp          time.Time
	Actor              *gh.User
}

// maxActivityPages is 3,000 changes.
const maxActivityPages = 30

// Activities lists the changes of one branch, or of all, since a time, the newest first.
// Where GitHub has no activity log, as on an old Enterprise Server, there are none.
func (r *Repo) Activities(ctx context.Context, branch string, since time.Time) ([]Activity, error) {
	query := url.Values{"per_page": {decimal(perPage)}}
	if branch != "" {
		query.Set("ref", "refs/heads/"+branch)
	}
	var activities []Activity
	// This list ignores page numbers, so walk cannot read it.
	for range maxActivityPages {
		page, resp, err := rawCall[[]activityReply](ctx, r.client, http.MethodGet, r.route.to("activity"), query, nil)
		page, err = read(page, resp, err)
		if _, empty := hasStatus(err, http.StatusConflict); !query.Has("after") && (empty || errors.Is(err, ErrNotFound)) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		for _, a := range page {
			if a.Timestamp.Before(since) {
				return activities, nil
			}
			if name, isBranch := strings.CutPrefix(a.Ref, "refs/heads/"); isBranch {
				activities = append(activities, Activity{a.ID, a.Type, name, commitOrNone(a.Before), commitOrNone(a.After), a.Actor.GetLogin(), a.Timestamp})
			}
		}
		if resp.After == "" {
			break
		}
		query.Set("after", resp.After)
	}
	return activities, nil
}

func commitOrNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// BranchName returns the name that a branch has now, or nothing if it was deleted. GitHub redirects
// a renamed branch's former name. It also redirects a deleted "master" to the default branch.
func (r *Repo) BranchName(ctx context.Context, former string) (string, error) {
	branch, err := read(r.client.Repositories.GetBranch(ctx, r.owner, r.name, former, 0)) // the transport follows redirects
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	return branch.GetName(), err
}

// RecentlyClosed lists up to limit closed pull requests that were updated since a time,
// the most recently updated first.
func (r *Repo) RecentlyClosed(ctx context.Context, since time.Time, limit int) ([]Pull, error) {
	var pulls []Pull
	filter := url.Values{"state": {"closed"}, "sort": {"updated"}, "direction": {"desc"}}
	err := walk(rawPages[pullReply](ctx, r.client, r.route.to("pulls"), filter), func(reply pullReply) bool {
		if reply.GetUpdatedAt().Before(since) || len(pulls) == limit {
			return false
		}
		pulls = append(pulls, toPull(reply))
		return len(pulls) != limit
	})
	return pulls, err
}
