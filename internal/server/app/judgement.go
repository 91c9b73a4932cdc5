package app

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// A judgement is one look at one proposal.
type judgement struct {
	*site
	proposal
	turn     store.Lease
	watches  *store.Watches
	contract *gate.Contract

	head, tip         string // the commits to merge
	branch, branchTip string // the target; its tip is not the base of a merge group that has others ahead
	guarded           bool

	commits    []git.Commit // that the target lacks
	claims     gate.Claims
	seen       store.Sightings
	state      store.Head
	naming     checks.Naming
	attempts   []store.Run
	trace      *artifacts.Trace
	conditions *checks.Conditions // once the contract has compiled
	next       time.Time
}

const maxTasksNamed = 1000

var skipsCI = regexp.MustCompile(`(?im)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true`)

func (j *judgement) judge(ctx context.Context) (posting, error) {
	j.guarded = j.guards(j.branch)
	p := posting{proposal: j.proposal, name: previewCheck, tip: j.tip}
	if j.guarded {
		p.name = requiredCheck
	}
	if j.group != nil && j.group.Number == 0 {
		return p.unjudged("the ref " + j.group.Ref + " does not name a pull request"), nil
	}
	var run *artifacts.Run
	err := j.recall(ctx)
	if err == nil {
		p.tasks = slices.Concat(j.naming.Named, j.naming.Unknown)
		run, err = j.run(ctx)
	}
	p.stamp = stampOf(j.contract, p.tasks, j.pull.HeadRef)

	p.memos = j.memos()
	var faults contract.Faults
	_, replyTooLarge := errors.AsType[*github.TooLarge](err)
	tooLarge := replyTooLarge || errors.Is(err, git.ErrTooLarge)
	switch {
	case errors.As(err, &faults):
		return p.broken(j.disclosed(faults)), nil
	case tooLarge && j.contract.Absent():
		return p.unobserved(), nil
	case tooLarge, errors.Is(err, git.ErrUnrelated):
		return p.unjudged(err.Error()), nil
	case err != nil:
		return p, err
	}
	if len(run.Projection.Conflicts) > 0 {
		j.watches.Keep(store.BranchTopic(j.branch), false)
	}
	record, run, err := j.record(ctx, run)
	if err != nil {
		return p, err
	}
	p.next = j.next
	return p.of(record, run, j.PublicURL), nil
}

// guards reports whether any layer guards a branch. A broken contract cannot say, so it guards them all.
// So does an absent one, or deleting it would leave a branch waiting for a required check that never comes.
func (j *judgement) guards(branch string) bool {
	return j.contract.Broken() || j.contract.Absent() || slices.ContainsFunc(j.contract.Layers(), func(l contract.Layer) bool { return guards(l, branch, j.DefaultBranch) })
}

// recall adds what the pull request shows now to all that it has shown, and works out its task.
func (j *judgement) recall(ctx context.Context) (err error) {
	j.claims = gate.Claims{Branch: j.pull.HeadRef}
	if !isUpdater(j.pull.Author.Login) {
		j.claims.Body = j.pull.Body
	}
	if j.commits, err = j.git.Commits(ctx, j.tip, j.pull.HeadSHA); err != nil {
		return err
	}
	if j.claims.Commits, err = j.unmerged(ctx, j.commits); err != nil {
		return err
	}
	if j.state, err = j.Store.Head(ctx, j.ID, j.pull.Number, j.head); err != nil {
		return err
	}
	if j.seen, err = j.Store.Sightings(ctx, j.ID, j.pull.Number); err != nil {
		return err
	}
	inherited, err := j.inherited(ctx)
	if err != nil {
		return err
	}
	if err := j.see(ctx, inherited); err != nil {
		return err
	}

	// A task that the branch's name named goes on being named once its file is deleted, and so is revoked.
	tasks := j.contract.Tasks()
	j.naming = j.claims.Naming(slices.Concat(tasks, j.seen.Of(store.SawTask)))
	if len(j.naming.Named)+len(j.naming.Unknown) > maxTasksNamed {
		return fmt.Errorf("%w: the pull request names more than %d tasks; name one", git.ErrTooLarge, maxTasksNamed)
	}
	revoked := func(id string) bool { return !slices.Contains(tasks, id) }
	j.naming.Unknown = append(j.naming.Unknown, slices.DeleteFunc(slices.Clone(j.naming.Named), func(id string) bool { return !revoked(id) })...)
	j.naming.Named = slices.DeleteFunc(j.naming.Named, revoked)

	shown := sightingsIn(j.pull.Body, j.pull.Labels, j.pull.Author.Login, j.pull.UpdatedAt)
	see := func(kind store.SightingKind, values ...string) {
		for i, value := range values {
			shown = append(shown, store.Sighting{Kind: kind, Value: value, At: j.pull.UpdatedAt.Add(time.Duration(i) * time.Microsecond)})
		}
	}
	see(store.SawTask, j.naming.Named...)
	see(store.SawClaim, j.naming.Unknown[:min(len(j.naming.Unknown), 1)]...)
	see(store.SawMark, marksOfAll(j.commits)...)
	if len(j.seen.Of(store.SawContract)) == 0 {
		see(store.SawContract, j.contract.Commit)
	}
	if err := j.see(ctx, shown); err != nil {
		return err
	}

	// A mistyped name that was put right is not a change of task, so only tasks that exist, or once did, count.
	for _, s := range j.seen {
		if id := gate.Find(tasks, s.Value); j.naming.First == "" && s.Kind == store.SawClaim {
			j.naming.First = id
		} else if j.naming.First == "" && s.Kind == store.SawTask {
			j.naming.First = s.Value
		}
	}
	return nil
}

// see records those sightings that are new, or earlier than was known.
func (j *judgement) see(ctx context.Context, shown []store.Sighting) (err error) {
	shown = slices.DeleteFunc(shown, func(s store.Sighting) bool {
		return slices.ContainsFunc(j.seen, func(was store.Sighting) bool {
			return was.Kind == s.Kind && was.Value == s.Value && !s.At.Before(was.At)
		})
	})
	if len(shown) == 0 {
		return nil
	}
	if err = j.Store.See(ctx, j.ID, j.pull.Number, shown...); err == nil {
		j.seen, err = j.Store.Sightings(ctx, j.ID, j.pull.Number)
	}
	return err
}

func (j *judgement) run(ctx context.Context) (*artifacts.Run, error) {
	excused := map[contract.Level]string{}
	for _, layer := range j.contract.Layers() {
		reason, err := j.excuse(ctx, layer)
		if err != nil {
			return nil, err
		} else if reason != "" {
			excused[layer.Level] = reason
		}
	}
	collector := &sources.Collector{
		Shelf: j.shelf(), Git: j.git, Watches: j.watches,
		Pull: j.pull, Group: j.group, Head: j.head, Branch: j.branch, Tip: j.tip, Guards: j.guards,
		Overdue: !j.state.WaitingSince.IsZero() && time.Since(j.state.WaitingSince) >= firstPoll,
		SkipsCI: j.group == nil && len(j.commits) > 0 && skipsCI.MatchString(j.commits[0].Message),
	}
	for _, s := range j.seen {
		if s.Kind == store.SawRetarget {
			collector.Retargeted = s.At
		}
	}

	projected, err := gate.Project(ctx, gate.Case{
		Git: &j.git.Repo, Contract: j.contract, Release: j.Release, Excused: excused,
		Evidence: collector.Evidence, CheckRun: collector.CheckRun,
		Finished: func(ctx context.Context, task string) (bool, error) { return j.Store.Finished(ctx, j.ID, task) },
		Input: artifacts.Input{
			Repository: j.FullName(), PullRequest: j.pull.Number, URL: j.pull.URL, MergeGroup: j.group != nil, Preview: !j.guarded,
			Branch: j.branch, Base: j.tip, Head: j.head, Task: j.naming.Chosen(),
		},
	})
	if err != nil {
		return nil, err
	}
	situation, err := j.situation(ctx, projected.Conditions, projected.Projection)
	if err != nil {
		return nil, err
	}
	run := projected.Conclude(situation)
	run.Claimed = artifacts.Claimed{Title: report.Text(text.Code(j.pull.Title)).Plain(), Marks: j.marks(), Log: j.agentLog(), Trace: j.trace}
	for _, commit := range j.commits {
		run.Observed.Commits = append(run.Observed.Commits, commit.ID)
	}
	run.Observed.Attempts = j.earlierAttempts()
	return run, run.Mask()
}
