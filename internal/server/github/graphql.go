package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"exitcheck/text"
)

// reservedPoints of GraphQL's hourly budget are left for what only GraphQL can tell.
const reservedPoints = 500

// variables are those that any query takes. Each starts at a repository.
type variables struct {
	Owner  string `json:"owner"`
	Name   string `json:"name"`
	Number int    `json:"number,omitempty"`
	Ref    string `json:"ref,omitempty"`
}

type queryRequest struct {
	Query     string    `json:"query"`
	Variables variables `json:"variables"`
}

// A connection is the first page of a list.
type connection[Node any] struct {
	TotalCount int
	Nodes      []Node
}

func (c connection[Node]) whole() bool { return len(c.Nodes) == c.TotalCount }

// query returns what GraphQL says of the repository. A partial answer is an error.
func query[Fields any](ctx context.Context, r *Repo, source string, given variables) (*Fields, error) {
	given.Owner, given.Name = r.owner, r.name
	client := r.installation.graph
	req, err := client.NewRequest(http.MethodPost, "../graphql", queryRequest{source, given}) // beside /api/v3, or at the root
	if err != nil {
		return nil, err
	}
	var reply struct {
		Errors []struct{ Type, Message string }
		Data   struct{ Repository *Fields }
	}
	resp, err := client.Do(ctx, req, &reply)
	if reply, err = read(reply, resp, err); err != nil {
		return nil, err
	}
	if len(reply.Errors) > 0 {
		kind := map[string]error{"NOT_FOUND": ErrNotFound, "FORBIDDEN": ErrForbidden}[reply.Errors[0].Type]
		return nil, errors.Join(kind, fmt.Errorf("GitHub answered %s", text.Name(reply.Errors[0].Message)))
	} else if reply.Data.Repository == nil {
		return nil, errorIn(resp, errNotJSON)
	}
	return reply.Data.Repository, nil
}

// watchPoints notes when GraphQL's budget runs low.
func (i *Installation) watchPoints(status int, quota Quota) {
	i.app.observer(0)(status, quota)
	if quota.Remaining >= 0 && quota.Remaining < reservedPoints {
		i.graphLowUntil.Store(min(quota.Reset.Unix(), time.Now().Add(longestWait).Unix()))
	}
}

// spareREST asks GraphQL for what REST can tell too, since each has a budget of its own. It returns nil if
// there is no whole answer, for whatever reason. The caller then asks REST, whose errors are the ones that count.
func spareREST[Fields any](ctx context.Context, r *Repo, source string, given variables) *Fields {
	// While REST is held back, the work could not be finished, and a secondary limit holds for both.
	if time.Now().Unix() < r.installation.graphLowUntil.Load() || r.installation.limit.check() != nil {
		return nil
	}
	fields, _ := query[Fields](ctx, r, source, given)
	return fields
}
