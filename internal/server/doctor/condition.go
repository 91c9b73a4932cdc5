package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"exitcheck/checks"
	"exitcheck/contract"
)

// A condition is one condition of a layer or a task, as it applies to this repository.
type condition struct {
	checks.Description
	file     string   // of its layer
	branches []string // the guarded branches where it applies
	enforced bool
}

func (c condition) canStop() bool {
	return c.enforced && !c.BuiltIn && c.OnFail != "warn" && len(c.branches) > 0
}

// addConditions adds those of a layer's conditions that are for this repository.
func (r *repository) addConditions(compiled *checks.Conditions, layer contract.Layer) {
	governing := layer
	if layer.Level == contract.Task {
		governing = r.layers[len(r.layers)-1] // a task applies where the repository's layer does
	}
	for _, d := range compiled.Describe() {
		if d.Level != layer.Level || len(d.Repositories) > 0 && !d.Repositories.MatchRepository(r.subject) {
			continue
		}
		branches := slices.DeleteFunc(slices.Clone(r.guarded), func(branch string) bool {
			return !r.layerGuards(governing, branch) || len(d.Branches) > 0 && !d.Branches.MatchName(branch)
		})
		r.conditions = append(r.conditions, condition{d, layer.Path, branches, governing.Enforces(r.subject)})
	}
}

// place returns the file and line on which the condition mentions a text.
func (c condition) place(near string) string {
	if c.BuiltIn {
		return c.file
	}
	faults, _ := errors.AsType[contract.Faults](c.Faultf(near, ""))
	return fmt.Sprintf("%s:%d", faults[0].Path, faults[0].Line)
}

// source describes a branch as it is, with no change. Each piece of evidence is its own baseline.
func (r *repository) source(branch string, evidence map[string]checks.Evidence) checks.Source {
	return checks.Source{
		Git: &r.git.Repo, Base: r.tips[branch], Merged: r.tips[branch], Contract: r.tips[r.DefaultBranch],
		Evidence: func(_ context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
			return evidence[need.Name], evidence[need.Name], nil
		},
	}
}
