package gate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
)

// OrganisationFiles are the names that the organisation's layer may have, at the root of its .github repository.
var OrganisationFiles = []string{"exitcheck.yml", "exitcheck.yaml"}

// maxFaults is how many faults are enough to show that a change would break the contract.
const maxFaults = 50

// A contractChange is what a change does to the contract.
type contractChange struct {
	after  *Contract       // nil if it leaves the contract alone
	only   bool            // it changes nothing else
	faults contract.Faults // that it brings in, or leaves in a file that it changes
}

func (c *Contract) afterMerge(ctx context.Context, repository string, merge git.Merge, changes []change.File) (contractChange, error) {
	isOrganisation := func(name string) bool {
		return strings.HasSuffix(repository, "/.github") && slices.Contains(OrganisationFiles, name)
	}
	touched, touchedTasks := map[string]bool{}, map[string]bool{}
	above, ofOrganisation := false, false
	for _, f := range changes {
		if isLayer(f.Path) || isOrganisation(f.Path) {
			task, isTask := strings.CutPrefix(stem(f.Path), tasksFolder)
			touched[change.Quote(f.Path)], touchedTasks[task] = true, isTask
			above, ofOrganisation = above || !isTask, ofOrganisation || isOrganisation(f.Path)
		}
	}
	if len(touched) == 0 || len(merge.Conflicts) > 0 {
		return contractChange{}, nil
	}

	organisation, err := c.organisation, error(nil)
	if ofOrganisation {
		if organisation, err = organisationIn(ctx, c.git, merge.Tree); err != nil {
			return contractChange{}, err
		}
	}
	a := contractChange{only: len(touched) == len(changes)}
	if a.after, err = Load(ctx, c.git, merge.Tree, organisation); err != nil {
		return a, err
	}

	// A change above the tasks can break any of them, by renaming the evidence that they use.
	tasks := slices.DeleteFunc(a.after.Tasks(), func(id string) bool { return !above && !touchedTasks[id] })
	if err := a.after.readAhead(ctx, tasks); err != nil {
		return a, err
	}
	for _, task := range append([]string{""}, tasks...) {
		after, err := a.after.faultsOf(ctx, task)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return a, err
		} else if len(after) == 0 {
			continue
		}
		before, err := c.faultsOf(ctx, task)
		if err != nil {
			return a, err
		}
		for _, fault := range after {
			old := !touched[fault.Path] && (slices.Contains(before, fault) || c.Broken())
			if !old && !slices.Contains(a.faults, fault) {
				a.faults = append(a.faults, fault)
			}
		}
		// A fault above the tasks would be found again for each of them.
		if len(a.faults) >= maxFaults || task == "" && len(a.faults) > 0 {
			break
		}
	}
	return a, nil
}

func (c *Contract) faultsOf(ctx context.Context, task string) (contract.Faults, error) {
	var faults contract.Faults
	if _, _, err := c.Compile(ctx, task); err != nil && !errors.As(err, &faults) {
		return nil, err
	}
	return faults, nil
}

// repairs reports whether the change does nothing but turn a broken contract into a sound one.
func (a contractChange) repairs(ctx context.Context, task string) bool {
	if a.after == nil || !a.only {
		return false
	}
	_, _, err := a.after.Compile(ctx, task)
	return err == nil
}

// organisationIn reads the organisation's layer from a tree of the .github repository.
func organisationIn(ctx context.Context, repo *git.Repo, tree string) (*File, error) {
	files, err := repo.List(ctx, tree, OrganisationFiles, false)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	layer, err := (&Contract{git: repo, files: files}).read(ctx, contract.Organisation, names)
	file := &File{Path: names[0], Data: []byte(layer.Text)}
	if err != nil && !errors.As(err, &file.Faults) {
		return nil, err
	}
	return file, nil
}
