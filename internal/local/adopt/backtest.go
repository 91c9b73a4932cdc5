package adopt

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
)

// maxWorkers bounds memory: one comparison of API descriptions can take hundreds of MiB.
const maxWorkers = 8

var (
	errFirstCommit = errors.New("it is the first commit, so it has no parent to be compared with")
	errShallow     = errors.New("its parent is not in this shallow clone; run git fetch --unshallow")
)

// A Backtest judges each first-parent commit of a branch against its parent.
type Backtest struct {
	Git      *git.Local
	Contract *gate.Contract
	Branch   git.Ref
	Last     int
	Agents   bool // of those commits, judge only the ones with an agent's mark

	// Progress, if set, is given the number of commits. What it returns is
	// called once for each, from several goroutines.
	Progress func(total int) (step func())
}

// A Cost is what a contract would have done, had every layer been enforced.
type Cost struct {
	Branch   string   `json:"branch,omitempty"`
	Tip      string   `json:"tip"`
	Contract []string `json:"contract"` // its files; none if only built-in conditions were tried
	Commits  int      `json:"commits"`
	Unmarked *int     `json:"unmarked,omitempty"` // how many more were left out, if only agents' changes count
	Judged   int      `json:"judged"`
	Accepted int      `json:"accepted"` // by the conditions that were tried, warnings or not
	counts

	Conditions []conditionCost  `json:"conditions"`
	NotJudged  []unjudgedCommit `json:"not_judged"`

	rowByID map[checks.ID]int
}

// counts are numbers of changes. Each change counts once, by its most severe result.
type counts struct {
	Rejected  int `json:"rejected"`
	Escalated int `json:"escalated"`
	Warned    int `json:"warned"`
}

// A conditionCost is what one condition would have done.
type conditionCost struct {
	Kind    string         `json:"kind"`
	Name    string         `json:"name"`
	Layer   contract.Level `json:"layer"`
	Tried   bool           `json:"tried"`
	Needs   string         `json:"needs,omitempty"` // what it lacks, if it was not tried
	Applies int            `json:"applies"`         // to how many changes, after its filters
	counts
	Examples []example `json:"examples"` // every change that it counts, the most severe and then the newest first

	Estimate *estimate `json:"estimate,omitempty"`
}

// An estimate is the tests that a condition would have missed, read from the source since there are no reports.
type estimate struct {
	Changes  int       `json:"changes"`
	Tests    int       `json:"tests"`
	Examples []example `json:"examples"`

	find func(context.Context, checks.Source) ([]checks.Finding, error)
}

// An example is one change that a condition objects to.
type example struct {
	Commit   string         `json:"commit"`
	Subject  string         `json:"subject"`
	Status   checks.Status  `json:"status"`
	Finding  checks.Finding `json:"finding"` // the first of the most severe
	Findings int            `json:"findings"`

	// Stops are all the findings that reject or escalate.
	Stops []checks.Finding `json:"stops,omitempty"`
}

// An unjudgedCommit is a commit without a verdict.
type unjudgedCommit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Reason  string `json:"reason"`

	first bool // of the whole history, which is no failure
}

// bySeverity lists the statuses that count, the most severe first.
var bySeverity = []checks.Status{checks.Failed, checks.Escalated, checks.Warned}

// Run judges the commits. A broken contract is a [contract.Faults].
func (b Backtest) Run(ctx context.Context) (*Cost, error) {
	layers, conditions, err := b.Contract.Compile(ctx, "")
	if err != nil {
		return nil, err
	}
	cost := &Cost{Branch: b.Branch.Branch, Tip: b.Branch.Commit, Contract: []string{}, NotJudged: []unjudgedCommit{}, rowByID: map[checks.ID]int{}}
	for _, layer := range layers {
		if layer.Path != "" {
			cost.Contract = append(cost.Contract, layer.Path)
		}
	}
	for _, d := range conditions.Describe() {
		row := conditionCost{Kind: d.Kind, Name: d.Name, Layer: d.Level, Needs: lacks(d)}
		if d.EstimateMissing != nil {
			row.Estimate = &estimate{Examples: []example{}, find: d.EstimateMissing}
		}
		cost.addRow(d.ID(), row)
	}
	commits, err := b.Git.FirstParents(ctx, b.Branch.Commit, "", b.Last)
	if err != nil {
		return nil, err
	}

	if b.Agents {
		all := len(commits)
		if commits, err = b.byAgents(ctx, commits); err != nil {
			return nil, err
		}
		cost.Unmarked = new(all - len(commits))
	}

	step := func() {}
	if b.Progress != nil {
		step = b.Progress(len(commits))
	}
	repository := b.Git.Origin(ctx)
	results, failures := make([][]shortResult, len(commits)), make([]error, len(commits))
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	for i := 0; i < len(commits) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			results[i], failures[i] = b.judge(ctx, repository, commits[i], cost.Conditions)
			step()
			return nil
		})
	}
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}

	for i, commit := range commits {
		cost.add(commit, results[i], failures[i])
	}
	for _, row := range cost.Conditions {
		slices.SortStableFunc(row.Examples, func(a, b example) int {
			return slices.Index(bySeverity, a.Status) - slices.Index(bySeverity, b.Status)
		})
	}
	return cost, nil
}

// byAgents returns the commits that bear an agent's mark.
func (b Backtest) byAgents(ctx context.Context, commits []git.Commit) (marked []git.Commit, err error) {
	for _, commit := range commits {
		var brought []git.Commit
		if len(commit.Parents) > 1 {
			if brought, err = b.Git.Commits(ctx, commit.Parents[0], commit.ID); err != nil {
				return nil, err
			}
		}
		if len(pull.MarksOfMerged(commit, brought)) > 0 {
			marked = append(marked, commit)
		}
	}
	return marked, nil
}

// addRow adds the row of a condition.
func (c *Cost) addRow(id checks.ID, row conditionCost) {
	row.Tried, row.Examples = row.Needs == "", []example{}
	c.rowByID[id] = len(c.Conditions)
	c.Conditions = append(c.Conditions, row)
}

// lacks says what a condition needs that git's history does not hold, or nothing.
func lacks(d checks.Description) string {
	switch {
	case len(d.Needs) > 0:
		return "evidence from CI"
	case len(d.CheckRuns) > 0:
		return "check runs"
	case d.PullRequest:
		return "a pull request"
	}
	return ""
}

// A shortResult is a result with its first finding, and no other that only warns. A long history would not fit in memory otherwise.
type shortResult struct {
	checks.Result
	findings int
	missing  []checks.Finding // see estimate
}

func (b Backtest) judge(ctx context.Context, repository string, commit git.Commit, rows []conditionCost) ([]shortResult, error) {
	if cutOff, err := b.Git.IsCutOff(ctx, commit); err != nil || cutOff {
		return nil, cmp.Or(err, errShallow)
	}
	if len(commit.Parents) == 0 {
		return nil, errFirstCommit
	}
	projected, err := gate.Project(ctx, gate.Case{
		Git: &b.Git.Repo, Contract: b.Contract,
		Input: artifacts.Input{Repository: repository, Branch: b.Branch.Branch, Base: commit.Parents[0], Head: commit.ID},
	})
	if err != nil {
		return nil, err
	}
	run := projected.Conclude(checks.Situation{Now: commit.Time})
	results := make([]shortResult, len(run.Conditions))
	for i, result := range run.Conditions {
		results[i] = shortResult{Result: result, findings: len(result.Findings)}
		results[i].Findings = slices.Clone(result.Findings[:min(max(1, countStops(result.Findings)), len(result.Findings))])
		if !result.BuiltIn && rows[i].Estimate != nil && result.Status != checks.Skipped {
			source := checks.Source{Git: &b.Git.Repo, Base: commit.Parents[0], Head: commit.ID, Merged: commit.Tree}
			if results[i].missing, err = rows[i].Estimate.find(ctx, source); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// countStops counts the findings that reject or escalate. A result lists those first.
func countStops(findings []checks.Finding) (n int) {
	for n < len(findings) && (findings[n].Status == checks.Failed || findings[n].Status == checks.Escalated) {
		n++
	}
	return n
}

func (c *Cost) add(commit git.Commit, results []shortResult, failure error) {
	c.Commits++
	subject, _, _ := strings.Cut(strings.TrimSpace(commit.Message), "\n")
	subject = strings.TrimSpace(subject)
	if failure != nil {
		c.NotJudged = append(c.NotJudged, unjudgedCommit{commit.ID, subject, failure.Error(), errors.Is(failure, errFirstCommit)})
		return
	}

	c.Judged++
	var statuses []checks.Status
	for i, result := range results {
		row := c.rowOf(i, result.Result)
		if result.Status != checks.Skipped {
			row.Applies++
		}
		if e, missing := row.Estimate, result.missing; len(missing) > 0 {
			e.Changes, e.Tests = e.Changes+1, e.Tests+len(missing)
			e.Examples = append(e.Examples, example{commit.ID, subject, missing[0].Status, missing[0], len(missing), missing[:countStops(missing)]})
		}
		if status := cmp.Or(result.Would, result.Status); row.Tried && slices.Contains(bySeverity, status) {
			row.count(status)
			row.Examples = append(row.Examples, example{commit.ID, subject, status, result.Findings[0], result.findings, result.Findings[:countStops(result.Findings)]})
			statuses = append(statuses, status)
		}
	}
	c.count(statuses...)
	c.Accepted = c.Judged - c.Rejected - c.Escalated
}

// rowOf finds the row for a verdict's result. Declared conditions may share a name, so they go by
// their place. A built-in one may appear only when it has something to say, and gets its row then.
func (c *Cost) rowOf(place int, result checks.Result) *conditionCost {
	if !result.BuiltIn {
		return &c.Conditions[place]
	}
	if _, ok := c.rowByID[result.ID()]; !ok {
		c.addRow(result.ID(), conditionCost{Kind: result.Kind, Name: result.Name, Layer: result.Layer})
	}
	return &c.Conditions[c.rowByID[result.ID()]]
}

// count counts one change that has these statuses.
func (c *counts) count(statuses ...checks.Status) {
	switch {
	case slices.Contains(statuses, checks.Failed):
		c.Rejected++
	case slices.Contains(statuses, checks.Escalated):
		c.Escalated++
	case slices.Contains(statuses, checks.Warned):
		c.Warned++
	}
}

// NoneJudged reports whether there were changes to judge, and none could be.
func (c *Cost) NoneJudged() bool {
	return c.Judged == 0 && slices.ContainsFunc(c.NotJudged, func(u unjudgedCommit) bool { return !u.first })
}
