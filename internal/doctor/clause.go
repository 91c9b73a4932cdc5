package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

// A clause is one condition, as it applies to this repository.
type clause struct {
	contract.Condition
	mentions
	layer contract.Layer // its own, with the evidence of the layers above too
	on    []string       // the guarded branches where it applies
	needs []checks.Need
}

// mentions are the settings, of any kind of condition, that name something outside the contract.
type mentions struct {
	Allow  contract.Patterns `key:"allow"`
	Deny   contract.Patterns `key:"deny"`
	Paths  contract.Patterns `key:"paths"`
	Copies map[string]string `key:"copies"`
	Spec   string            `key:"spec"`
	By     []contract.Person `key:"by"`
	Count  int               `key:"count"`
	Checks []struct {
		Name string `key:"name"`
		App  string `key:"app"`
	} `key:"checks"`
}

// clauses lists the conditions of every layer and live task that are for this repository.
func (at *site) clauses() []clause {
	var clauses []clause
	above := map[string]contract.Evidence{}
	for _, layer := range slices.Concat(at.layers, at.tasks) {
		visible := maps.Clone(above)
		maps.Copy(visible, layer.Evidence)
		if layer.Evidence = visible; layer.Level != contract.Task {
			above = visible
		}
		for _, condition := range layer.Conditions {
			if len(condition.Repositories) > 0 && !condition.Repositories.MatchRepository(at.of) {
				continue
			}
			c := clause{Condition: condition, layer: layer, on: at.branchesOf(layer)}
			c.on = slices.DeleteFunc(c.on, func(branch string) bool { return len(c.Branches) > 0 && !c.Branches.MatchName(branch) })
			if c.Kind != "dependencies" { // whose "allow" is not of paths
				_ = contract.Decode(condition, &c.mentions) // it has compiled, so the only faults are the keys left out here
			}
			if conditions, err := checks.Compile(c.alone()); err != nil {
				at.about("contract").failed(c.place(""), err)
			} else {
				c.needs = conditions.Needs()
			}
			clauses = append(clauses, c)
		}
	}
	return clauses
}

// branchesOf returns the guarded branches where a layer applies. A task follows the repository.
func (at *site) branchesOf(layer contract.Layer) []string {
	if layer.Level == contract.Task {
		layer = at.layers[len(at.layers)-1]
	}
	return slices.DeleteFunc(slices.Clone(at.guarded), func(branch string) bool { return !at.layerGuards(layer, branch) })
}

// place returns the file and line on which the condition mentions a text.
func (c clause) place(near string) string {
	faults, _ := errors.AsType[contract.Faults](c.Faultf(near, ""))
	return code(fmt.Sprintf("%s:%d", faults[0].Path, faults[0].Line))
}

// alone returns a layer that holds only this condition, and applies it to any change.
func (c clause) alone() contract.Layer {
	c.When = nil
	return contract.Layer{Level: c.layer.Level, Path: c.layer.Path, Conditions: []contract.Condition{c.Condition}, Evidence: maps.Clone(c.layer.Evidence)}
}

// facts are those parts of a projection, as run artifacts record them, that do not depend on the change.
type facts struct {
	Unreadable  string         `json:"unreadable"` // of a requirement
	Matched     map[string]int `json:"matched"`    // of acceptance
	Comparisons []struct {
		Unreadable string `json:"unreadable"`
		Unjudged   string `json:"unjudged"`
	} `json:"comparisons"` // of api
	Copies map[string]struct {
		Source string       `json:"source"`
		Want   change.Entry `json:"want"`
	} `json:"copies"` // of protected
}

// rehearse projects an empty change to a branch, with the given evidence all due.
// So a name is looked up exactly as a judgement would, through links and references.
func (at *site) rehearse(ctx context.Context, layer contract.Layer, branch string, evidence map[string]checks.Evidence) (found facts, err error) {
	for name, source := range layer.Evidence {
		source.When = nil
		layer.Evidence[name] = source
	}
	conditions, err := checks.Compile(layer)
	if err != nil {
		return found, err
	}
	projection, err := conditions.Project(ctx, checks.Source{
		Git: &at.git.Repo, Base: at.tips[branch], Merged: at.tips[branch], Contract: at.tips[at.DefaultBranch],
		Evidence: func(_ context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
			return evidence[need.Name], evidence[need.Name], nil
		},
	})
	for _, recorded := range projection.Facts {
		err = errors.Join(err, json.Unmarshal(recorded, &found))
	}
	return found, err
}
