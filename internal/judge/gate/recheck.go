package gate

import (
	"context"
	"errors"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
)

// Recheck holds a run against a repository: its merge, its contract, and all the facts that git alone
// determines. It returns how they differ, if they do, apart from any failure to look.
func Recheck(ctx context.Context, repo *git.Repo, run *artifacts.Run) (differs, err error) {
	merge, err := repo.Merge(ctx, run.Input.Base, run.Input.Head)
	if err != nil {
		return nil, err
	}
	if len(merge.Conflicts) == 0 && merge.Tree != run.Input.Merged {
		return errors.New("merging the recorded head into the recorded base gives another tree than the recorded one"), nil
	}

	// The organisation's layer lives in another repository.
	recorded, err := run.Compile()
	if err != nil {
		return nil, err
	}
	var organisation *File
	if layers := recorded.Layers(); len(layers) > 0 && layers[0].Level == contract.Organisation {
		organisation = &File{Path: layers[0].Path, parsed: &layers[0]}
	}
	found, err := Load(ctx, repo, run.Input.ContractCommit, organisation)
	if err != nil {
		return nil, err
	}
	if len(run.Projection.Target.Issues) > 0 { // nor does git hold an issue
		found = found.withIssueLayers(slices.DeleteFunc(slices.Clone(recorded.Layers()), func(l contract.Layer) bool { return l.Path != run.Input.Task })...)
	}
	_, conditions, err := found.Compile(ctx, run.Input.Task)
	if faults := (contract.Faults{}); errors.As(err, &faults) {
		_, conditions, err = found.compileValidLayers()
	}
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(conditions.Layers(), recorded.Layers(), sameLayer) {
		return errors.New("the repository's contract at the recorded commit is not the recorded one"), nil
	}
	changes, err := repo.Changes(ctx, run.Input.Base, merge.Tree)
	if err != nil {
		return nil, err
	}
	edit, err := found.afterMerge(ctx, run.Input.Repository, merge, changes)
	if err != nil {
		return nil, err
	}
	if len(edit.faults) > 0 && len(run.Situation.Faults) == 0 {
		return errors.New("the change would break the contract, and the record does not say so"), nil
	}
	return run.Reproject(ctx, checks.Source{
		Git: cachedDiff{repo, run.Input.Base, merge.Tree, changes}, Base: run.Input.Base, Merged: merge.Tree, Conflicts: merge.Conflicts, Contract: run.Input.ContractCommit,
	})
}

// sameLayer masks both texts, since a later release may know more kinds of credentials than the one that recorded.
func sameLayer(a, b contract.Layer) bool {
	return a.Level == b.Level && a.TaskID() == b.TaskID() && (a.Text == b.Text || text.Mask(a.Text) == text.Mask(b.Text))
}
