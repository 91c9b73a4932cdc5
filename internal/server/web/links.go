package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"exitcheck/artifacts"
	"exitcheck/contract"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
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
		if s.isKnownReader(r, record.Repository) {
			return linkedRun{record, true}, nil
		}
		if open, err := s.opensByLink(r.Context(), record); open || err != nil {
			return linkedRun{Run: record}, err
		}
	}

	switch who, err := s.identify(r); {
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

// isKnownReader reports whether the request is from someone who can read a repository.
// It does not wait long for GitHub, since the link alone may be enough.
func (s *site) isKnownReader(r *http.Request, repository int64) bool {
	ctx, cancel := context.WithTimeout(r.Context(), briefWait)
	defer cancel()
	who, err := s.identify(r.WithContext(ctx))
	return err == nil && who.reads(repository)
}

// opensByLink reports whether a run is for anyone who has its link.
func (s *site) opensByLink(ctx context.Context, record store.Run) (bool, error) {
	repository, err := s.Store.CoveredRepository(ctx, record.Repository)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	is := func(public bool) bool {
		said, err := s.visibility.isPublic(ctx, repository)
		if err != nil {
			s.Log.WarnContext(ctx, "GitHub does not say whether a repository is public, so a run needs a sign-in", "repository", repository.FullName(), "error", err)
		}
		return err == nil && said == public
	}
	const public, private = true, false
	if s.RunLinks != OpenLinks && !is(public) {
		return false, nil
	}
	// The organisation's file may be private, and a public repository's links are on its pull requests for all to see.
	whole, err := s.holdsWholeOrganisationLayer(ctx, record)
	return err == nil && (!whole || s.RunLinks == OpenLinks && is(private)), err
}

// holdsWholeOrganisationLayer reports whether a run dates from before that layer was cut to an excerpt.
func (s *site) holdsWholeOrganisationLayer(ctx context.Context, record store.Run) (bool, error) {
	if err := s.rendering.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer s.rendering.Release(1)
	run, err := s.openRun(ctx, record)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(run.Contract, func(l artifacts.Layer) bool { return l.Level == contract.Organisation && l.Digest == "" }), nil
}

// visibility asks GitHub whether repositories are public. It caches nothing,
// because the delivery that tells of a change may be late or lost.
type visibility struct {
	app     *github.App
	asking  singleflight.Group
	limiter *rate.Limiter
}

func newVisibility(app *github.App) *visibility {
	// Strangers cause these calls. They are conditional, and a third of GitHub's secondary limit at most.
	const perSecond, burst = 5, 50
	return &visibility{app: app, limiter: rate.NewLimiter(perSecond, burst)}
}

func (v *visibility) isPublic(ctx context.Context, repository store.Repository) (bool, error) {
	public, err, _ := v.asking.Do(strconv.FormatInt(repository.ID, 10), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefWait) // others may be waiting for the same answer
		defer cancel()
		if err := v.limiter.Wait(ctx); err != nil {
			return false, err
		}
		live, err := v.app.Installation(repository.Installation).Repo(repository.Owner, repository.Name).Get(ctx)
		if err == nil && live.ID != repository.ID {
			err = errors.New("another repository has taken its name")
		}
		return !live.Private, err
	})
	return public.(bool), err
}
