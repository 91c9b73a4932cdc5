// Package app connects the judge to GitHub and to the database.
//
// A webhook delivery only asks for a commit to be judged again ([Service.Receive]). What GitHub may rewrite
// later is stored with it. [Service.Judge] then reads the current state, so the order of deliveries, and
// duplicates, do not matter. For each pull request it takes these steps:
//
//	gather     history.go, situation.go and reviews.go fill in a [pull.History]
//	conclude   judge.go applies the rules of package pull, and package gate gives the verdict
//	record     record.go signs and stores the run
//	publish    publish.go writes the check run, and comment.go the comment
package app

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"time"

	"exitcheck/checks"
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
	Reports *sources.Cache
	Memo    *checks.Memo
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

// A repoClient is one repository, on GitHub and in its mirror.
type repoClient struct {
	*Service
	store.Repository
	installation *github.Installation
	api          *github.Repo
	git          *git.Mirror
}

// clientFor returns a client without its mirror.
func (s *Service) clientFor(repository store.Repository) *repoClient {
	installation := s.App.Installation(repository.Installation)
	return &repoClient{Service: s, Repository: repository, installation: installation, api: installation.Repo(repository.Owner, repository.Name)}
}

func (s *Service) open(ctx context.Context, repository store.Repository) (rc *repoClient, err error) {
	rc = s.clientFor(repository)
	rc.git, err = s.Mirrors.Open(ctx, repository.ID, git.Remote{URL: rc.api.CloneURL(), Token: rc.installation.Token})
	return rc, err
}

func (rc *repoClient) close() { rc.git.Close() }

// errMoved ends a turn whose repository has another name or default branch than was stored. The next turn has the new ones.
var errMoved = errors.New("the repository was renamed, or has a new default branch")

// checkIdentity holds the stored repository against what GitHub has just said of it.
func (rc *repoClient) checkIdentity(ctx context.Context, live github.Repository) error {
	switch {
	case live.ID != rc.ID:
		// Another repository has taken the name. The installation's list tells what became of this one.
		return errors.Join(errMoved, rc.Store.Wake(ctx, store.Cause{Urgent: true}, InstallationSubject(rc.Installation)))
	case live.Owner == rc.Owner && live.Name == rc.Name && live.DefaultBranch == rc.DefaultBranch:
		return nil
	}
	// Once this is saved, the installation's list shows no change, and so wakes no survey.
	return errors.Join(errMoved, rc.Store.Atomically(ctx, func(db *store.Store) error {
		return errors.Join(db.SaveRepository(ctx, storedRepository(rc.Installation, live)), db.Wake(ctx, store.Cause{Urgent: true}, rc.Subject(store.Survey, "")))
	}))
}

func storedRepository(installation int64, r github.Repository) store.Repository {
	return store.Repository{ID: r.ID, Installation: installation, Owner: r.Owner, Name: r.Name, DefaultBranch: r.DefaultBranch, Installed: true}
}

// InstallationSubject is the subject that lists an installation's repositories.
func InstallationSubject(id int64) store.Subject {
	return store.Subject{Installation: id, Kind: store.Installation, Scope: id}
}

// fetch brings branches and commits into the mirror.
func (rc *repoClient) fetch(ctx context.Context, branches, commits []string) (map[string]string, error) {
	tips, err := rc.git.Fetch(ctx, branches, commits)
	if !errors.Is(err, git.ErrAuth) {
		return tips, err
	}
	// The API tells whether the repository has moved, and replaces a token that has ended before its time.
	live, err := rc.api.Get(ctx)
	if err == nil {
		err = rc.checkIdentity(ctx, live)
	}
	if err != nil {
		return nil, err
	}
	for {
		if tips, err = rc.git.Fetch(ctx, branches, commits); !errors.Is(err, git.ErrAuth) || !rc.installation.GitRefused(ctx) {
			return tips, err
		}
	}
}

// fetchCommits brings commits into the mirror, and reports whether GitHub still has them all.
func (rc *repoClient) fetchCommits(ctx context.Context, commits ...string) (bool, error) {
	_, err := rc.fetch(ctx, nil, commits)
	if errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	return err == nil, err
}

// soonest returns the earlier of the times that are set.
func soonest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
