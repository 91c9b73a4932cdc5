package github

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	gh "github.com/google/go-github/v66/github"
	lru "github.com/hashicorp/golang-lru/v2"
)

// An Installation calls GitHub for one account, with a token, a cache and a
// rate limit of its own.
type Installation struct {
	app    *App
	tokens *tokenSource
	limit  *rateLimit // REST's
	client *gh.Client
	graph  *gh.Client   // for GraphQL, which has a rate limit of its own
	stream roundTripper // for downloads: not cached, not held in memory, and a 302 is not followed

	graphLowUntil atomic.Int64               // the second at which GraphQL's budget is full again, if it is low
	bots          *lru.Cache[int64, Account] // the authors that REST has named
}

const maxBots = 1000

// Installation returns the one client of that installation. It makes no call.
func (a *App) Installation(id int64) *Installation {
	a.mu.Lock()
	defer a.mu.Unlock()
	if known, ok := a.installations[id]; ok {
		return known
	}
	limit := a.newRateLimit()
	// The budget shown with a new token is the App's, not the installation's.
	tokens := a.newTokenSource(id, withRateLimit(limit, a.observer(0), a.network.buffered))
	authorized := func(next roundTripper) roundTripper {
		return tokens.withToken(withRateLimit(limit, a.observer(id), next))
	}
	bots, _ := lru.New[int64, Account](maxBots) // only a size below 1 is an error
	i := &Installation{
		bots:   bots,
		limit:  limit,
		app:    a,
		tokens: tokens,
		client: a.newClient(authorized(a.network.buffered)),
		stream: withValidNames(a.network.withRetries(withRedirects(renameRedirects, authorized(a.network.stream)))),
	}
	i.graph = a.newClient(tokens.withToken(withRateLimit(a.newRateLimit(), i.watchPoints, a.network.buffered)))
	a.installations[id] = i
	return i
}

// Token returns a token for git, good for a minute at least.
func (i *Installation) Token(ctx context.Context) (string, error) {
	t, err := retry(ctx, i.app.network.pause, func() (*token, error) { return i.tokens.token(ctx) })
	if err != nil {
		return "", err
	}
	return t.text, nil
}

// GitRefused is for when git has refused the token. If the token is so new that git may not know it yet, it
// pauses and reports that another try is worth it. Otherwise the next call gets a new token.
func (i *Installation) GitRefused(ctx context.Context) (tryAgain bool) {
	t, err := i.tokens.token(ctx)
	if err != nil {
		return false
	}
	if t.await(ctx, i.app.network.tokenSettles) {
		return true
	}
	if ctx.Err() == nil {
		i.tokens.replace(t)
	}
	return false
}

// ForgetToken makes the next call get a new token. Use it when the installation's permissions or repositories have changed.
func (i *Installation) ForgetToken() { i.tokens.forget() }

// Repositories lists the repositories that the installation covers.
func (i *Installation) Repositories(ctx context.Context) ([]Repository, error) {
	return list(func(page *gh.ListOptions) ([]*gh.Repository, *gh.Response, error) {
		reply, resp, err := i.client.Apps.ListRepos(ctx, page)
		return cmp.Or(reply, &gh.ListRepositories{}).Repositories, resp, err
	}, toRepository)
}

// IsTeamMember reports whether login is in the team, given by its slug, or in a
// team beneath it. Someone only invited is not, and an unknown team has no members.
func (i *Installation) IsTeamMember(ctx context.Context, org, team, login string) (bool, error) {
	membership, err := read(i.client.Teams.GetTeamMembershipBySlug(ctx, escape(org), escape(team), escape(login)))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return membership.GetState() == "active", err
}

// Repo returns the calls on one repository. It makes no call.
func (i *Installation) Repo(owner, name string) *Repo {
	return &Repo{installation: i, client: i.client, owner: escape(owner), name: escape(name), route: route{"repos", owner, name}}
}
