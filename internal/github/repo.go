package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// A Repo makes the calls on one repository. They go on working after a rename.
type Repo struct {
	installation *Installation
	client       *client
	owner, name  string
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

func plainRepository(r *gh.Repository) Repository {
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

func plainAccount(u *gh.User) Account {
	return Account{ID: u.GetID(), Login: u.GetLogin(), Bot: u.GetType() == "Bot" || strings.HasSuffix(u.GetLogin(), "[bot]")}
}

// CloneURL returns the repository's address for git. It holds no credential.
func (r *Repo) CloneURL() string {
	return r.installation.app.webURL + "/" + route{r.owner, r.name + ".git"}.String()
}

// Get describes the repository, under the name that it has now.
func (r *Repo) Get(ctx context.Context) (Repository, error) {
	repository, err := get[gh.Repository](ctx, r.client, r.route, nil)
	return plainRepository(repository), err
}

// BranchTip returns the commit that a branch is at, or [ErrNotFound].
func (r *Repo) BranchTip(ctx context.Context, branch string) (sha string, err error) {
	ref, err := get[gh.Reference](ctx, r.client, r.route.to("git", "ref", "heads").to(strings.Split(branch, "/")...), nil)
	if _, empty := refused(err, http.StatusConflict); empty {
		return "", fmt.Errorf("branch %q: %w, as the repository is empty", branch, ErrNotFound)
	}
	return ref.GetObject().GetSHA(), err
}

// CommitPeople returns the accounts that a commit's addresses belong to. Whoever
// makes a commit can write any address, so they are a claim and no proof.
func (r *Repo) CommitPeople(ctx context.Context, sha string) (author, committer Account, err error) {
	// The pages are of the commit's files, which are not wanted.
	commit, err := get[gh.RepositoryCommit](ctx, r.client, r.route.to("commits", sha), url.Values{"per_page": {"1"}})
	return plainAccount(commit.GetAuthor()), plainAccount(commit.GetCommitter()), err
}

// Permission reports whether login can write to the repository now. An unknown user cannot.
func (r *Repo) Permission(ctx context.Context, login string) (canWrite bool, err error) {
	level, err := get[gh.RepositoryPermissionLevel](ctx, r.client, r.route.to("collaborators", login, "permission"), nil)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	// GitHub folds "maintain" and custom roles into these.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}
