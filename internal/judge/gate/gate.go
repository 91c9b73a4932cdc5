// Package gate takes a repository and evidence in, and gives a run out. It is
// the one path to a verdict, for the server and the commands alike, and knows
// neither GitHub nor the database.
package gate

import (
	"context"
	"errors"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
)

// A Case is one change to judge.
type Case struct {
	Git      *git.Repo
	Contract *Contract
	Release  string

	// Input names the commits, the branch and the task. Project fills in the rest.
	Input   artifacts.Input
	Excused map[contract.Level]string

	Evidence func(context.Context, checks.Need) (head, baseline checks.Evidence, err error)
	CheckRun func(ctx context.Context, name, app string) (checks.CheckRun, error)

	// Finished, if set, tells whether a task is known to be done.
	Finished func(ctx context.Context, task string) (bool, error)
}

// Projected is a change whose facts have all been read. Nothing that follows touches git or the network.
type Projected struct {
	Conditions *checks.Conditions
	Projection checks.Projection
	Input      artifacts.Input

	release string
	faults  contract.Faults // that merging would leave in the contract
}

// Project reads the facts about what merging the head would do. A broken contract is a [contract.Faults].
func Project(ctx context.Context, c Case) (*Projected, error) {
	merge, err := c.Git.Merge(ctx, c.Input.Base, c.Input.Head)
	if err != nil {
		return nil, err
	}
	changes, err := c.Git.Changes(ctx, c.Input.Base, merge.Tree)
	if err != nil {
		return nil, err
	}
	amendment, err := c.Contract.amend(ctx, c.Input.Repository, merge, changes)
	if err != nil {
		return nil, err
	}

	layers, conditions, err := c.Contract.Compile(ctx, c.Input.Task)
	var faults contract.Faults
	if errors.As(err, &faults) && amendment.mends(ctx, c.Input.Task) {
		c.Excused = nil
		layers, conditions, err = c.Contract.salvage()
	}
	if err != nil {
		return nil, err
	}

	if !slices.ContainsFunc(layers, func(l contract.Layer) bool { return l.Level == contract.Task }) {
		c.Input.Task = ""
	}

	projection, err := conditions.Project(ctx, checks.Source{
		Git: compared{c.Git, c.Input.Base, merge.Tree, changes}, Base: c.Input.Base, Head: c.Input.Head, Merged: merge.Tree, Conflicts: merge.Conflicts,
		Contract: c.Contract.Commit, Evidence: c.Evidence, CheckRun: c.CheckRun, OpenTasks: c.openTasks,
		Target: checks.Target{Repository: c.Input.Repository, Branch: c.Input.Branch, Excused: c.Excused},
	})
	if err != nil {
		return nil, err
	}
	if conditions, err = conditions.Disclosed(projection); err != nil {
		return nil, err
	}
	c.Input.Merged, c.Input.ChangeDigest = merge.Tree, checks.ChangeDigest(changes)
	c.Input.ContractCommit, c.Input.ContractDigest = c.Contract.Commit, conditions.Digest()
	return &Projected{Conditions: conditions, Projection: projection, Input: c.Input, release: c.Release, faults: amendment.faults}, nil
}

// Conclude gives the verdict in a situation, as a run that is ready to be signed.
func (p *Projected) Conclude(situation checks.Situation) *artifacts.Run {
	situation.Faults = p.faults
	situation = p.Conditions.MaskSituation(situation)
	run := &artifacts.Run{
		Verdict: p.Conditions.Decide(p.Projection, situation), Rules: checks.Rules, Release: p.release,
		Input: p.Input, Projection: p.Projection, Situation: situation,
	}
	for _, layer := range p.Conditions.Layers() {
		run.Contract = append(run.Contract, artifacts.Layer{Level: layer.Level, Path: layer.Path, Text: layer.Text, Digest: layer.Digest})
	}
	return run
}

// openTasks leaves out a task that does not parse: its own pull requests show that.
func (c Case) openTasks(ctx context.Context) ([]contract.Layer, error) {
	tasks := c.Contract.Tasks()
	if err := c.Contract.readAhead(ctx, tasks); err != nil {
		return nil, err
	}
	var open Contract
	for _, id := range tasks {
		if c.Finished != nil {
			if finished, err := c.Finished(ctx, id); err != nil {
				return nil, err
			} else if finished {
				continue
			}
		}
		if layer, err := c.Contract.read(ctx, contract.Task, c.Contract.named(tasksFolder+id)); !open.add(layer, err) {
			return nil, err
		}
	}
	return open.layers, nil
}

// compared is a repository that has already compared the base with the merge.
type compared struct {
	*git.Repo
	base, merged string
	changes      []change.File
}

func (c compared) Changes(ctx context.Context, from, to string) ([]change.File, error) {
	if from == c.base && to == c.merged {
		return c.changes, nil
	}
	return c.Repo.Changes(ctx, from, to)
}
