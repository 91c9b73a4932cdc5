// Package app follows pull requests: whose they are, which task they name, who
// approved what, and what their check runs and comments say.
//
// A delivery only says "look at this commit again" ([Service.Note]). Each look
// ([Service.Judge]) reads the current state, so order and duplicates do not matter.
// What GitHub later rewrites is stored with the delivery.
package app

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"time"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
)

// A Service judges the pull requests of every installation.
type Service struct {
	App     *github.App
	Store   *store.Store
	Mirrors *git.Mirrors
	Library *sources.Library
	Log     *slog.Logger

	Key       ed25519.PrivateKey
	DrawKey   []byte // decides which pull requests are sampled
	PublicURL string
	Release   string

	EvidenceTimeout, EscalationTimeout time.Duration

	// Recorded, if set, is told of each new run.
	Recorded func(store.Run)

	organisations sync.Map // the last organisation's layer read, by installation
	caughtUp      sync.Map // a *catchUp, by repository
}

// A site is one repository, on GitHub and in its mirror.
type site struct {
	*Service
	store.Repository
	installation *github.Installation
	api          *github.Repo
	git          *git.Mirror
}

// locate returns a site without its mirror.
func (s *Service) locate(repository store.Repository) *site {
	installation := s.App.Installation(repository.Installation)
	return &site{Service: s, Repository: repository, installation: installation, api: installation.Repo(repository.Owner, repository.Name)}
}

func (s *Service) open(ctx context.Context, repository store.Repository) (at *site, err error) {
	at = s.locate(repository)
	at.git, err = s.Mirrors.Open(ctx, repository.ID, git.Remote{URL: at.api.CloneURL(), Token: at.installation.Token})
	return at, err
}

func (at *site) close() { at.git.Close() }

// errMoved ends a turn whose repository has another name or default branch than was stored. The next turn has the new ones.
var errMoved = errors.New("the repository was renamed, or has a new default branch")

// confirm holds the stored repository against what GitHub has just said of it.
func (at *site) confirm(ctx context.Context, live github.Repository) error {
	switch {
	case live.ID != at.ID:
		// Another repository has taken the name. The installation's list tells what became of this one.
		return errors.Join(errMoved, at.Store.Wake(ctx, store.Cause{Urgent: true}, InstallationSubject(at.Installation)))
	case live.Owner == at.Owner && live.Name == at.Name && live.DefaultBranch == at.DefaultBranch:
		return nil
	}
	// Once this is saved, the installation's list shows no change, and so wakes no survey.
	return errors.Join(errMoved, at.Store.Atomically(ctx, func(db *store.Store) error {
		return errors.Join(db.SaveRepository(ctx, stored(at.Installation, live)), db.Wake(ctx, store.Cause{Urgent: true}, at.Subject(store.Survey, "")))
	}))
}

func stored(installation int64, r github.Repository) store.Repository {
	return store.Repository{ID: r.ID, Installation: installation, Owner: r.Owner, Name: r.Name, DefaultBranch: r.DefaultBranch, Installed: true}
}

// InstallationSubject is the subject that lists an installation's repositories.
func InstallationSubject(id int64) store.Subject {
	return store.Subject{Installation: id, Kind: store.Installation, Scope: id}
}

// fetch brings branches and commits into the mirror.
func (at *site) fetch(ctx context.Context, branches, commits []string) (map[string]string, error) {
	tips, err := at.git.Fetch(ctx, branches, commits)
	if errors.Is(err, git.ErrAuth) {
		// Either the token has ended before its time, or the repository has moved.
		at.installation.ForgetToken()
		live, err := at.api.Get(ctx)
		if err == nil {
			err = at.confirm(ctx, live)
		}
		if err != nil {
			return nil, err
		}
		return at.git.Fetch(ctx, branches, commits)
	}
	return tips, err
}

// fetchCommits brings commits into the mirror, and reports whether GitHub still has them all.
func (at *site) fetchCommits(ctx context.Context, commits ...string) (bool, error) {
	_, err := at.fetch(ctx, nil, commits)
	if errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	return err == nil, err
}

// soonest returns the earliest of the times that are set.
func soonest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}
