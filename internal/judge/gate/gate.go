// Package gate is the one path to a verdict, for the server, the commands and the hooks:
//
//	found, err := gate.Load(ctx, repo, commit, organisation)            // the contract
//	projected, err := gate.Project(ctx, gate.Case{Contract: found, …}) // reads git and evidence
//	run := projected.Conclude(situation)                                // reads nothing
//
// It knows neither GitHub nor the database.
package gate

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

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
	Input    artifacts.Input
	Skipped  map[contract.Level]string // the layers that do not apply, each with the reason
	Finished []string                  // the tasks that are known to be done
	Evidence EvidenceSource            // if nil, all evidence is pending
	Memo     *checks.Memo
	Merge    git.Merge // of the head into the base, if the caller has made it

	// OpenIssues, if set, returns the layers of the issues that are open tasks.
	OpenIssues func(context.Context) ([]contract.Layer, error)
}

// An EvidenceSource finds what CI has reported on a head. It is asked only for what the conditions
// need for this change. An error is a fault that may pass; what is known to be absent belongs in the result.
type EvidenceSource interface {
	// Evidence returns the reports for a need, and their baseline if the need has one.
	Evidence(ctx context.Context, need checks.Need) (head, baseline checks.Evidence, err error)
	// CheckRun returns the check run, or the commit status, of that name and origin.
	CheckRun(ctx context.Context, want checks.CheckName) (checks.CheckRun, error)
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
	merge, err := c.Merge, error(nil)
	if merge.Tree == "" {
		if merge, err = c.Git.Merge(ctx, c.Input.Base, c.Input.Head); err != nil {
			return nil, err
		}
	}
	changes, err := c.Git.Changes(ctx, c.Input.Base, merge.Tree)
	if err != nil {
		return nil, err
	}
	edit, err := c.Contract.afterMerge(ctx, c.Input.Repository, merge, changes)
	if err != nil {
		return nil, err
	}

	layers, conditions, err := c.Contract.Compile(ctx, c.Input.Task)
	var faults contract.Faults
	if errors.As(err, &faults) && edit.repairs(ctx, c.Input.Task) {
		c.Skipped = nil
		layers, conditions, err = c.Contract.compileValidLayers()
	}
	if err != nil {
		return nil, err
	}

	if !slices.ContainsFunc(layers, func(l contract.Layer) bool { return l.Level == contract.Task }) {
		c.Input.Task = ""
	}

	source := checks.Source{
		Git: cachedDiff{c.Git, c.Input.Base, merge.Tree, changes}, Base: c.Input.Base, Head: c.Input.Head, Merged: merge.Tree, Conflicts: merge.Conflicts,
		Contract: c.Contract.Commit, OpenTasks: c.openTasks, Memo: c.Memo,
		Target: checks.Target{Repository: c.Input.Repository, Branch: c.Input.Branch, Excused: c.Skipped, Issues: c.Contract.issues},
	}
	if c.Evidence != nil {
		source.Evidence, source.CheckRun = c.Evidence.Evidence, c.Evidence.CheckRun
	}
	projection, err := conditions.Project(ctx, source)
	if err != nil {
		return nil, err
	}
	if conditions, err = conditions.Disclosed(projection); err != nil {
		return nil, err
	}
	c.Input.Merged, c.Input.ChangeDigest = merge.Tree, checks.ChangeDigest(changes)
	c.Input.ContractCommit, c.Input.ContractDigest = c.Contract.Commit, conditions.Digest()
	return &Projected{Conditions: conditions, Projection: projection, Input: c.Input, release: c.Release, faults: edit.faults}, nil
}

// ProjectAlone is Project for a contract that a tool supplies, with only the conditions that it names, and for a source that is merged already.
func ProjectAlone(ctx context.Context, contractText string, source checks.Source) (*Projected, error) {
	layer, err := contract.Parse(contract.Repository, "", []byte(contractText))
	if err != nil {
		return nil, err
	}
	conditions, err := checks.Compile(layer)
	if err != nil {
		return nil, err
	}
	p := &Projected{Conditions: conditions.Declared()}
	p.Projection, err = p.Conditions.Project(ctx, source)
	p.Input = artifacts.Input{Branch: source.Target.Branch, Base: source.Base, Head: source.Head, ChangeDigest: checks.ChangeDigest(p.Projection.Changes)}
	return p, err
}

// Draft gives a trial verdict, which ignores faults that the change would bring into the contract.
// It tells the caller what else is worth gathering.
func (p *Projected) Draft(situation checks.Situation) checks.Verdict {
	return p.Conditions.Decide(p.Projection, situation)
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

// JudgePaths gives the verdict on a change that is not made yet, by the conditions that need only its paths.
// The trees must hold the base and the merged tree that the input names.
func JudgePaths(ctx context.Context, conditions *checks.Conditions, trees checks.Git, in artifacts.Input) (checks.Verdict, error) {
	conditions = conditions.ByPath()
	projection, err := conditions.Project(ctx, checks.Source{
		Git: trees, Planned: true, Base: in.Base, Merged: in.Merged, Contract: in.ContractCommit, Target: checks.Target{Repository: in.Repository, Branch: in.Branch},
	})
	if err != nil {
		return checks.Verdict{}, err
	}
	// Only the App draws a sample, so this draw is in none but a full one.
	return conditions.Decide(projection, checks.Situation{Draw: math.Nextafter(1, 0)}), nil
}

// openTasks leaves out a task that does not parse. That task's own pull requests show the fault.
func (c Case) openTasks(ctx context.Context) ([]contract.Layer, error) {
	finished := map[string]bool{}
	for _, id := range c.Finished {
		finished[strings.ToLower(id)] = true
	}
	tasks := slices.DeleteFunc(c.Contract.Tasks(), func(id string) bool { return finished[strings.ToLower(id)] })
	if err := c.Contract.readAhead(ctx, tasks); err != nil {
		return nil, err
	}
	var open Contract
	if c.OpenIssues != nil {
		var err error
		if open.layers, err = c.OpenIssues(ctx); err != nil {
			return nil, err
		}
	}
	for _, id := range tasks {
		if layer, err := c.Contract.read(ctx, contract.Task, c.Contract.named(tasksFolder+id)); !open.add(layer, err) {
			return nil, err
		}
	}
	return open.layers, nil
}

// A cachedDiff is a repository that does not compare the base with the merge a second time.
type cachedDiff struct {
	*git.Repo
	base, merged string
	changes      []change.File
}

func (c cachedDiff) Changes(ctx context.Context, from, to string) ([]change.File, error) {
	if from == c.base && to == c.merged {
		return c.changes, nil
	}
	return c.Repo.Changes(ctx, from, to)
}
