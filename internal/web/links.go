package web

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

// RunLinks says whom a link to a private repository's run lets in. The zero value means [SignedInLinks].
type RunLinks string

// The values of --run-links.
const (
	SignedInLinks RunLinks = "signed-in" // those who can read the repository
	OpenLinks     RunLinks = "open"      // anyone who has the link
)

// briefWait is how long a run's link waits for GitHub, where there is another way to answer.
const briefWait = 3 * time.Second

// The answers to a stranger. They are the same whether or not the run exists.
var (
	errRunSignedOut = &refusal{http.StatusUnauthorized, "Sign in to see this run",
		"Runs are shown to those who can read the repository on GitHub. A program sends a person's GitHub token as `Authorization: Bearer TOKEN`."}
	errRunNoSignIn = &refusal{http.StatusUnauthorized, "This run needs a token",
		"Send a person's GitHub token as `Authorization: Bearer TOKEN`. To let people sign in, the admin starts the server with `--client-id` and `--client-secret-file`."}
)

// A linkedRun is a run that the request may see.
type linkedRun struct {
	store.Run
	member bool // the request is from someone who can read the repository, and so may see its other runs
}

// followLink returns the run that a link names, if the request may see it.
func (s *site) followLink(r *http.Request) (linkedRun, error) {
	record, err := s.Store.Run(r.Context(), param(r, "id"))
	exists := err == nil
	if !exists && !errors.Is(err, store.ErrNotFound) {
		return linkedRun{}, err
	}
	if exists {
		if s.readsPromptly(r, record.Repository) {
			return linkedRun{record, true}, nil
		}
		if open, err := s.opensByLink(r.Context(), record.Repository); open || err != nil {
			return linkedRun{Run: record}, err
		}
	}

	switch who, err := s.caller(r); {
	case errors.Is(err, errSignedOut) && s.RunLinks == OpenLinks && !exists:
		return linkedRun{}, errNotFound
	case errors.Is(err, errSignedOut) && s.ClientID == "":
		return linkedRun{}, errRunNoSignIn
	case errors.Is(err, errSignedOut):
		return linkedRun{}, errRunSignedOut
	case err != nil:
		return linkedRun{}, err
	case !exists || !who.reads(record.Repository):
		return linkedRun{}, errNotFound
	}
	return linkedRun{record, true}, nil
}

// readsPromptly does not wait long for GitHub, since the link alone may be enough.
func (s *site) readsPromptly(r *http.Request, repository int64) bool {
	ctx, cancel := context.WithTimeout(r.Context(), briefWait)
	defer cancel()
	who, err := s.caller(r.WithContext(ctx))
	return err == nil && who.reads(repository)
}

// opensByLink reports whether a repository's runs are for anyone who has their links.
func (s *site) opensByLink(ctx context.Context, id int64) (bool, error) {
	repository, err := s.Store.CoveredRepository(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if s.RunLinks == OpenLinks {
		return true, nil
	}
	public, err := s.visibility.isPublic(ctx, repository)
	if err != nil {
		s.Log.WarnContext(ctx, "GitHub does not say whether a repository is public, so its runs need a sign-in", "repository", repository.FullName(), "error", err)
	}
	return public, nil
}

// visibility asks GitHub whether repositories are public. It remembers nothing,
// because the delivery that tells of a change may be late or lost.
type visibility struct {
	app    *github.App
	asking singleflight.Group
	pace   *rate.Limiter
}

func newVisibility(app *github.App) *visibility {
	// Strangers cause these calls. They are conditional, and a third of GitHub's secondary limit at most.
	const perSecond, burst = 5, 50
	return &visibility{app: app, pace: rate.NewLimiter(perSecond, burst)}
}

func (v *visibility) isPublic(ctx context.Context, repository store.Repository) (bool, error) {
	public, err, _ := v.asking.Do(strconv.FormatInt(repository.ID, 10), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefWait) // others may be waiting for the same answer
		defer cancel()
		if err := v.pace.Wait(ctx); err != nil {
			return false, err
		}
		live, err := v.app.Installation(repository.Installation).Repo(repository.Owner, repository.Name).Get(ctx)
		return err == nil && live.ID == repository.ID && !live.Private, err // another repository may have taken the name
	})
	return public.(bool), err
}
