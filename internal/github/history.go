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
		var page []struct {
			ID                 int64
			Ref, Before, After string
			Type               ActivityType `json:"activity_type"`
			Timestamp          time.Time
			Actor              *gh.User
		}
		resp, err := r.client.call(ctx, http.MethodGet, r.route.to("activity"), query, nil, &page)
		if _, empty := refused(err, http.StatusConflict); !query.Has("after") && (empty || errors.Is(err, ErrNotFound)) {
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
	branch, err := get[struct{ Name string }](ctx, r.client, r.route.to("branches", former), nil)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return branch.Name, nil
}

// RecentlyClosed lists up to limit closed pull requests that were updated since a time,
// the most recently updated first.
func (r *Repo) RecentlyClosed(ctx context.Context, since time.Time, limit int) ([]Pull, error) {
	var pulls []Pull
	filter := filterOf(map[string]string{"state": "closed", "sort": "updated", "direction": "desc"})
	err := walk(ctx, r.client, r.route.to("pulls"), filter, func(page []pullReply) (int, bool) {
		for _, reply := range page {
			p := plainPull(reply)
			if p.UpdatedAt.Before(since) || len(pulls) == limit {
				return len(page), true
			}
			pulls = append(pulls, p)
		}
		return len(page), len(pulls) == limit
	})
	return pulls, err
}
