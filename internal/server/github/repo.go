package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A Repo makes the calls on one repository. They go on working after a rename.
type Repo struct {
	installation *Installation
	client       *gh.Client
	owner, name  string // escaped
	route        route
}

// A Repository keeps its ID through a rename or a transfer.
type Repository struct {
	ID                int64
	Owner, Name       string
	DefaultBranch     string
	Private, Archived bool
	OwnerIsPerson     bool
}

func toRepository(r *gh.Repository) Repository {
	return Repository{
		ID:            r.GetID(),
		Owner:         r.GetOwner().GetLogin(),
		Name:          r.GetName(),
		DefaultBranch: r.GetDefaultBranch(),
		Private:       r.GetPrivate() || r.GetVisibility() == "internal",
		Archived:      r.GetArchived(),
		OwnerIsPerson: r.GetOwner().GetType() == "User",
	}
}

// An Account is a person or a bot. It is zero where GitHub knows none.
type Account struct {
	ID    int64
	Login string
	Bot   bool
}

func toAccount(u *gh.User) Account {
	return Account{ID: u.GetID(), Login: u.GetLogin(), Bot: u.GetType() == "Bot" || strings.HasSuffix(u.GetLogin(), "[bot]")}
}

// CloneURL returns the repository's address for git. It holds no credential.
func (r *Repo) CloneURL() string {
	return fmt.Sprintf("%s/%s/%s.git", r.installation.app.webURL, r.owner, r.name)
}

// Get describes the repository, under the name that it has now.
func (r *Repo) Get(ctx context.Context) (Repository, error) {
	repository, err := read(r.client.Repositories.Get(ctx, r.owner, r.name))
	return toRepository(repository), err
}

// BranchTip returns the commit that a branch is at, or [ErrNotFound].
func (r *Repo) BranchTip(ctx context.Context, branch string) (sha string, err error) {
	if err := checkNames(branch); err != nil { // go-github escapes a ref itself, but would follow ".."
		return "", err
	}
	ref, err := read(r.client.Git.GetRef(ctx, r.owner, r.name, "heads/"+branch))
	if _, empty := hasStatus(err, http.StatusConflict); empty {
		return "", fmt.Errorf("branch %q: %w, as the repository is empty", branch, ErrNotFound)
	}
	return ref.GetObject().GetSHA(), err
}

// CommitPeople returns the accounts that a commit's addresses belong to. Whoever
// makes a commit can write any address, so they are a claim and no proof.
func (r *Repo) CommitPeople(ctx context.Context, sha string) (author, committer Account, err error) {
	// The pages are of the commit's files, which are not wanted.
	commit, err := read(r.client.Repositories.GetCommit(ctx, r.owner, r.name, escape(sha), &gh.ListOptions{PerPage: 1}))
	return toAccount(commit.GetAuthor()), toAccount(commit.GetCommitter()), err
}

// CanWrite reports whether login can write to the repository now. An unknown user cannot.
func (r *Repo) CanWrite(ctx context.Context, login string) (canWrite bool, err error) {
	level, err := read(r.client.Repositories.GetPermissionLevel(ctx, r.owner, r.name, escape(login)))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	// GitHub folds "maintain" and custom roles into these.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}
