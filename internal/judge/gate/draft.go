package gate

import (
	"context"
	"slices"

	"exitcheck/contract"
	"exitcheck/internal/judge/git"
)

// LoadDraft is like [Load], with a draft in place of the repository's layer.
func LoadDraft(ctx context.Context, repo *git.Repo, commit string, organisation *File, draft File) (*Contract, error) {
	c, err := Load(ctx, repo, commit, organisation)
	if err != nil {
		return nil, err
	}
	c.layers = slices.DeleteFunc(c.layers, func(l contract.Layer) bool { return l.Level == contract.Repository })
	c.faults = slices.DeleteFunc(c.faults, func(f contract.Fault) bool { return organisation == nil || f.Path != organisation.Path })
	c.add(contract.Parse(contract.Repository, draft.Path, draft.Data))
	return c, nil
}

// HasRepositoryLayer reports whether the commit has a file for the repository's layer, sound or not.
func (c *Contract) HasRepositoryLayer() bool { return len(c.named(repositoryLayer)) > 0 }
