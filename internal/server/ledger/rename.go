package ledger

import (
	"context"
	"fmt"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
)

// No delivery tells of a rename, so the worker of either name may be the first to notice.

// defaultSetting names the last default branch that had a chain.
func defaultSetting(repository int64) string {
	return fmt.Sprint("ledger's default branch ", repository)
}

func (s *Service) rememberDefault(ctx context.Context, repository store.Repository, branch string) error {
	stored, err := s.Store.Setting(ctx, defaultSetting(repository.ID))
	if err != nil || branch != repository.DefaultBranch || stored == branch {
		return err
	}
	return s.Store.SaveSetting(ctx, defaultSetting(repository.ID), branch)
}

// inheritOrStart gives a branch its chain: the one that it had under another name, or else a new one.
func (e *extender) inheritOrStart(ctx context.Context, tip string) error {
	err := e.inherit(ctx)
	if err == nil && e.last.Sequence == 0 {
		err = e.start(ctx, tip)
	}
	if err != nil {
		return err
	}
	return e.rememberDefault(ctx, e.Repository, e.branch)
}

func (e *extender) inherit(ctx context.Context) error {
	chains, err := e.Store.Chains(ctx, e.ID)
	if err != nil || len(chains) == 0 {
		return err
	}
	branches, err := e.api.Branches(ctx)
	if err != nil {
		return err
	}
	for _, chain := range chains {
		if slices.Contains(branches, chain.Branch) {
			continue
		}
		former := *e
		former.branch = chain.Branch
		if err := former.load(ctx); err != nil {
			return err
		}
		if name, err := former.newName(ctx); err != nil {
			return err
		} else if name == e.branch {
			if err := former.rename(ctx, name); err != nil {
				return err
			}
			return e.load(ctx)
		}
	}
	return nil
}

// moveToNewName gives the chain of a branch that is gone to its new name, if it has one.
func (e *extender) moveToNewName(ctx context.Context) (moved bool, err error) {
	name, err := e.newName(ctx)
	if err != nil || name == "" {
		return false, err
	}
	if name == e.branch {
		return false, fmt.Errorf("GitHub's API still shows the branch %s, and git does not", name)
	}
	if last, err := e.Store.LastCheckpoint(ctx, e.ID, name); err != nil || last.Sequence > 0 {
		return false, err // two chains cannot be joined, so this one ends
	}
	if err := e.rename(ctx, name); err != nil {
		return false, err
	}
	return true, e.Store.Wake(ctx, store.Cause{Urgent: true}, e.Subject(store.Ledger, name))
}

// newName returns the name under which a branch that is gone lives on, or nothing. GitHub redirects one that was
// renamed there. A default branch is also renamed by hand: pushed under the new name, made the default, and deleted.
func (e *extender) newName(ctx context.Context) (string, error) {
	formerDefault, err := e.Store.Setting(ctx, defaultSetting(e.ID))
	wasDefault := formerDefault == e.branch
	if err != nil || e.last.Sequence == 0 || e.deleted && !wasDefault {
		return "", err
	}
	if err := e.confirmRepository(ctx); err != nil {
		return "", err
	}
	name, err := e.api.BranchName(ctx, e.branch)
	// GitHub redirects "master" to the default branch even if it was only deleted.
	if err != nil || name != "" && (wasDefault || e.branch != "master" || name != e.live.DefaultBranch) {
		return name, err
	}
	if !wasDefault {
		return "", nil
	}
	tip, err := e.tipOf(ctx, e.live.DefaultBranch)
	if tip == "" {
		return "", err
	}
	if held, err := e.inHistory(ctx, tip, e.last.SHA); !held {
		return "", err
	}
	return e.live.DefaultBranch, nil
}

func (e *extender) rename(ctx context.Context, name string) error {
	former := e.branch
	e.branch = name
	if err := e.appendEvent(ctx, artifacts.Checkpoint{Kind: artifacts.Renamed, FormerBranch: former}, nil); err != nil {
		return err
	}
	return e.rememberDefault(ctx, e.Repository, name)
}
