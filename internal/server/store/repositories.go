package store

import (
	"context"
	"errors"
	"slices"

	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
)

// A Repository is one that the App is, or was, installed on.
type Repository struct {
	ID, Installation int64
	Owner, Name      string
	DefaultBranch    string
	Installed        bool

	// As last surveyed: each layer's guarded branches, and the default branch's tip.
	Guarded  []contract.Patterns
	Surveyed string
}

// FullName returns owner/name.
func (r Repository) FullName() string { return r.Owner + "/" + r.Name }

// Subject returns one of the repository's subjects.
func (r Repository) Subject(kind Kind, name string) Subject {
	return Subject{Installation: r.Installation, Kind: kind, Scope: r.ID, Name: name}
}

// Guards reports whether a branch was guarded at the last survey.
func (r Repository) Guards(branch string) bool {
	return slices.ContainsFunc(r.Guarded, func(patterns contract.Patterns) bool {
		return pull.Guards(patterns, branch, r.DefaultBranch)
	})
}

const selectRepositories = `SELECT id, installation, owner, name, default_branch, installed, guarded, surveyed FROM repositories `

func repositoryColumns(r *Repository) []any {
	return []any{&r.ID, &r.Installation, &r.Owner, &r.Name, &r.DefaultBranch, &r.Installed, inJSON(&r.Guarded), &r.Surveyed}
}

// Repository returns a repository by its id.
func (s *Store) Repository(ctx context.Context, id int64) (Repository, error) {
	return one(ctx, s, repositoryColumns, selectRepositories+`WHERE id = $1`, id)
}

// CoveredRepository is Repository, but does not find one that was removed from its installation.
func (s *Store) CoveredRepository(ctx context.Context, id int64) (Repository, error) {
	return one(ctx, s, repositoryColumns, selectRepositories+`WHERE id = $1 AND NOT removed`, id)
}

// SaveCovered records which repositories an installation covers, by its own list. Nothing else undoes a removal.
func (s *Store) SaveCovered(ctx context.Context, installation int64, listed []int64) error {
	absent := `coalesce(NOT id ` + among(listed) + `, TRUE)`
	return s.exec(ctx, `UPDATE repositories SET removed = `+absent+` WHERE installation = $1 AND removed <> `+absent, installation)
}

// SaveRemoved records that an installation has lost some repositories, ahead of its list.
func (s *Store) SaveRemoved(ctx context.Context, installation int64, removed ...int64) error {
	return s.exec(ctx, `UPDATE repositories SET removed = TRUE WHERE installation = $1 AND id `+among(removed), installation)
}

// RepositoryNamed returns a repository by owner/name, in any letter case.
func (s *Store) RepositoryNamed(ctx context.Context, fullName string) (Repository, error) {
	return one(ctx, s, repositoryColumns, selectRepositories+`WHERE lower(owner || '/' || name) = lower($1) ORDER BY installed DESC, id DESC`, text(fullName))
}

// Repositories returns those that an installation covers.
func (s *Store) Repositories(ctx context.Context, installation int64) ([]Repository, error) {
	return all(ctx, s, repositoryColumns, selectRepositories+`WHERE installation = $1 AND installed ORDER BY id`, installation)
}

// Installations returns those that cover any repository.
func (s *Store) Installations(ctx context.Context) ([]int64, error) {
	return all(ctx, s, scalar[int64], `SELECT DISTINCT installation FROM repositories WHERE installed OR NOT removed`)
}

// SaveRepository records a repository's installation, names and default branch.
func (s *Store) SaveRepository(ctx context.Context, r Repository) error {
	return s.exec(ctx, `
		INSERT INTO repositories (id, installation, owner, name, default_branch) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET installation = $2, owner = $3, name = $4, default_branch = $5, installed = TRUE`,
		r.ID, r.Installation, text(r.Owner), text(r.Name), text(r.DefaultBranch))
}

// SaveSurvey records what a survey found.
func (s *Store) SaveSurvey(ctx context.Context, r Repository) error {
	return s.exec(ctx, `UPDATE repositories SET guarded = $2, surveyed = $3 WHERE id = $1`, r.ID, inJSON(&r.Guarded), r.Surveyed)
}

// Uninstall notes that an installation no longer covers a repository. Its records stay,
// and if it comes back, its open pull requests are judged again.
func (s *Store) Uninstall(ctx context.Context, r Repository) error {
	return s.Atomically(ctx, func(s *Store) error {
		_, err := one(ctx, s, scalar[int64], `UPDATE repositories SET installed = FALSE, removed = TRUE, surveyed = '' WHERE id = $1 AND installation = $2 RETURNING id`,
			r.ID, r.Installation)
		if errors.Is(err, ErrNotFound) {
			return nil // another installation has it by now
		} else if err != nil {
			return err
		}
		return s.exec(ctx, `UPDATE pulls SET judged = '' WHERE repository = $1 AND is_open`, r.ID)
	})
}
