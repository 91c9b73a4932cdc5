package gate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/internal/git"
)

// OrganisationFiles are the names that the organisation's layer may have, at the root of its .github repository.
var OrganisationFiles = []string{"exitcheck.yml", "exitcheck.yaml"}

// An amendment is what a change does to the contract.
type amendment struct {
	after  *Contract       // nil if it leaves the contract alone
	only   bool            // it changes nothing else
	faults contract.Faults // that it brings in, or leaves in a file that it changes
}

func (c *Contract) amend(ctx context.Context, repository string, merge git.Merge, changes []change.File) (amendment, error) {
	isOrganisation := func(name string) bool {
		return strings.HasSuffix(repository, "/.github") && slices.Contains(OrganisationFiles, name)
	}
	var touched []string
	for _, f := range changes {
		if isLayer(f.Path) || isOrganisation(f.Path) {
			touched = append(touched, f.Path)
		}
	}
	if len(touched) == 0 || len(merge.Conflicts) > 0 {
		return amendment{}, nil
	}

	organisation, err := c.organisation, error(nil)
	if slices.ContainsFunc(touched, isOrganisation) {
		if organisation, err = organisationIn(ctx, c.git, merge.Tree); err != nil {
			return amendment{}, err
		}
	}
	a := amendment{only: len(touched) == len(changes)}
	if a.after, err = Load(ctx, c.git, merge.Tree, organisation); err != nil {
		return a, err
	}

	// A change above the tasks can break any of them, by renaming the evidence that they use.
	above := slices.ContainsFunc(touched, func(name string) bool { return !strings.HasPrefix(name, tasksFolder) })
	tasks := slices.DeleteFunc(a.after.Tasks(), func(id string) bool {
		return !above && !slices.ContainsFunc(touched, func(name string) bool { return stem(name) == tasksFolder+id })
	})
	for _, task := range append(tasks, "") {
		after, err := a.after.faultsOf(ctx, task)
		if len(after) == 0 && err == nil {
			continue
		}
		before, errBefore := c.faultsOf(ctx, task)
		if err = errors.Join(err, errBefore); err != nil {
			return a, err
		}
		for _, fault := range after {
			old := !slices.Contains(touched, fault.Path) && (slices.Contains(before, fault) || c.Broken())
			if !old && !slices.Contains(a.faults, fault) {
				a.faults = append(a.faults, fault)
			}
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

// mends reports whether the change does nothing but turn a broken contract into a sound one.
func (a amendment) mends(ctx context.Context, task string) bool {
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
