// Package checks judges a change by a contract, in three steps:
//
//	conditions, err := checks.Compile(layers...)       // settings are checked
//	projection, err := conditions.Project(ctx, source) // git and evidence are read
//	verdict := conditions.Decide(projection, situation) // no clock, network or disk
//
// A [Projection] and a [Situation] are plain values that survive JSON, so anyone
// who holds them and the layers can decide again and get the same [Verdict].
//
// Each kind of condition has one file, with its settings, the facts that it
// projects, its decision, and its share of the projection digest.
//
// In messages, text that came from a repository or a report stands between
// backticks, and holds none itself.
package checks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"

	"exitcheck/contract"
	"exitcheck/text"
)

// Rules is the version of the rules that Decide applies. It rises with any
// release that would decide a recorded projection differently.
const Rules = 2

// maxFaults bounds the report on a broken contract, and the search for each fault's line and mend.
const maxFaults = 50

// Conditions are the compiled conditions of a contract.
type Conditions struct {
	layers []contract.Layer // from the top
	list   []condition      // in the order of the layers and their files; controls last

	forbidden []*regexp.Regexp // what content conditions forbid, and so no message repeats
}

type condition struct {
	contract.Condition
	level  contract.Level
	rule   rule[json.RawMessage]
	needs  []Need
	people []contract.Person

	always bool // it is enforced if any layer is
}

// inputs are what a rule may know besides its own facts.
type inputs struct {
	Projection
	Situation
}

// An assessment is what a rule makes of its facts, before on_fail, mode and people have their say.
type assessment struct {
	summary  string // in a few words, what holds
	findings []Finding
	notes    []string
	skipped  bool     // there was nothing to judge, as the summary says
	digested []string // what equivalent changes have in common, besides findings
	quorum   quorum   // whose approval it asks for, if not that of one of the layer's approvers

	// circumstantial findings are about the pull request and not its change, so they are no part of the digest.
	circumstantial bool
	incomplete     bool // some of the head's evidence was not read
	unsure         bool // a note tells of something that could not be seen
}

var levels = []contract.Level{contract.Organisation, contract.Repository, contract.Task}

// Compile checks the settings of every condition in the layers, of which there
// is at most one for each level. A broken contract gives a [contract.Faults].
func Compile(layers ...contract.Layer) (*Conditions, error) {
	c := &Conditions{layers: slices.SortedFunc(slices.Values(layers), func(a, b contract.Layer) int {
		return slices.Index(levels, a.Level) - slices.Index(levels, b.Level)
	})}
	var faults contract.Faults
	evidence := map[string]contract.Evidence{}
	for i, layer := range c.layers {
		if !slices.Contains(levels, layer.Level) || i > 0 && c.layers[i-1].Level == layer.Level {
			return nil, errors.New("checks: a contract has at most one layer for each level")
		}
		maps.Copy(evidence, layer.Evidence)
		for _, declared := range layer.Conditions {
			kind := kinds[declared.Kind]
			if declared.Withheld {
				declared.Name = kind.name
				c.list = append(c.list, condition{Condition: declared, level: layer.Level})
				continue
			}
			d := &declaration{Condition: declared, layer: layer, evidence: evidence}
			rule, err := kind.compile(d)
			if faults = append(faults, faultsIn(err)...); len(faults) >= maxFaults {
				return nil, faults[:maxFaults]
			}
			declared.Name, declared.Hint = text.Mask(cmp.Or(declared.Name, kind.name)), text.Mask(declared.Hint)
			c.list = append(c.list, condition{Condition: declared, level: layer.Level, rule: rule, needs: d.needs, people: d.people})
			c.forbidden = append(c.forbidden, d.forbidden...)
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	c.forbidden = slices.DeleteFunc(c.forbidden, func(e *regexp.Regexp) bool { return !hidesSecrets(e) })
	c.list = append(c.list, condition{
		Condition: contract.Condition{Kind: "controls", Name: "Controls", OnFail: "escalate"},
		level:     contract.Repository,
		rule:      jsonRule[controlsFacts]{controls{c}},
		always:    true,
	})
	if task := c.layer(contract.Task).Task; task.Requirement != "" {
		c.list = append(c.list, condition{
			Condition: contract.Condition{Kind: "requirement", Name: "Requirement", OnFail: "reject"},
			level:     contract.Task,
			rule:      jsonRule[requirementFacts]{requirement{task.Requirement}},
		})
	}
	return c, nil
}

// layer returns the layer at a level, or the zero Layer.
func (c *Conditions) layer(level contract.Level) contract.Layer {
	if at := slices.IndexFunc(c.layers, func(l contract.Layer) bool { return l.Level == level }); at >= 0 {
		return c.layers[at]
	}
	return contract.Layer{}
}

// settings returns the settings that govern the conditions at a level. Where a
// repository has no layer, its built-in conditions and tasks take the organisation's.
func (c *Conditions) settings(level contract.Level) contract.Settings {
	return c.layer(c.governing(level)).Settings
}

// A declaration is a condition as written, with what its names can refer to.
type declaration struct {
	contract.Condition
	layer     contract.Layer
	evidence  map[string]contract.Evidence
	needs     []Need            // the evidence that it has named
	people    []contract.Person // and the people
	forbidden []*regexp.Regexp  // the text that it forbids
}

// faultsAmong checks items in order, until they have more faults than anyone will read.
func faultsAmong[T any](items []T, check func(T) error) error {
	var faults []error
	for _, item := range items {
		if err := check(item); err != nil {
			if faults = append(faults, err); len(faults) == maxFaults {
				break
			}
		}
	}
	return errors.Join(faults...)
}

// faultsIn flattens what contract.Decode and Condition.Faultf return, joined or not.
func faultsIn(err error) contract.Faults {
	var faults contract.Faults
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			faults = append(faults, faultsIn(each)...)
		}
	} else {
		errors.As(err, &faults)
	}
	return faults
}
