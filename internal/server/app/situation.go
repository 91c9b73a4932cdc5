package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/trace"
	"exitcheck/internal/server/store"
)

// readSituation reads the rest of the history, once the change is projected.
func (g *gatherer) readSituation(ctx context.Context, projected *gate.Projected) error {
	h := &g.history
	h.Now = time.Now()
	if err := errors.Join(g.readAttempts(ctx), g.readTask(ctx, projected.Conditions), g.readRunsAhead(ctx), g.readRunsBelow(ctx)); err != nil {
		return err
	}
	// A trace costs a fetch, and reviews cost requests, so a trial verdict says whether they can matter.
	draft := projected.Draft(h.Situation())
	if pull.NeedsTrace(draft) {
		if err := g.readTrace(ctx); err != nil {
			return err
		} else if h.Trace.Present {
			draft = projected.Draft(h.Situation())
		}
	}
	if h.NeedsReviews(draft) {
		return g.readReviews(ctx, projected)
	}
	return nil
}

func attemptsOf(runs []store.Run) []pull.Attempt {
	var attempts []pull.Attempt
	for _, r := range runs {
		attempts = append(attempts, pull.Attempt{
			Run: r.ID, Number: r.Number, Author: r.Overview.Author, Task: r.Task, Head: r.Head, Base: r.Base, Branch: r.Branch,
			Preview: r.Preview, Verdict: r.Verdict, Blameless: r.Overview.Blameless || r.Overview.Overdue,
			Digest: r.Digest, ProjectionDigest: r.ProjectionDigest, CreatedAt: r.CreatedAt, ShownAt: r.ShownAt, SentAt: r.SentAt,
		})
	}
	return attempts
}

// readAttempts includes the attempts that a restore lost, and that check runs told of.
func (g *gatherer) readAttempts(ctx context.Context) error {
	h := &g.history
	stored, errStored := g.Store.Attempts(ctx, g.ID, h.Number, h.Task.Chosen())
	lost, errLost := g.Store.LostAttempts(ctx, g.ID, h.Number, h.Task.Chosen())
	h.Attempts = attemptsOf(slices.Concat(lost, stored))
	slices.SortStableFunc(h.Attempts, func(a, b pull.Attempt) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return errors.Join(errStored, errLost)
}

func (g *gatherer) readTask(ctx context.Context, conditions *checks.Conditions) (err error) {
	layers := conditions.Layers()
	layer, h := layers[len(layers)-1], &g.history
	if layer.Level != contract.Task {
		return nil // it names no task, or it repairs the contract and is judged without one
	}
	h.Delegation, h.Task.Opened, h.Teams = layer.Task, h.CreatedAt.UTC(), map[string][]contract.Person{}
	if _, isIssue := contract.IssueNumber(layer.Path); !isIssue {
		if h.Task.Written, err = g.lastWritten(ctx, layer.Path); err != nil {
			return err
		}
	}
	for _, author := range h.Authors() {
		if h.Teams[author], err = g.teamsOf(ctx, author, layer.Task.Assignees); err != nil {
			return err
		}
	}
	for _, earlier := range layer.Task.After {
		if finished, err := g.isFinished(ctx, earlier); err != nil {
			return err
		} else if finished {
			h.Task.Finished = append(h.Task.Finished, earlier)
		}
	}
	if len(h.Task.Finished) == len(layer.Task.After) {
		g.watches.Drop(store.CheckpointTopic)
	}
	return nil
}

// lastWritten returns when a task's file last changed. A commit can claim any time, so a file that
// has changed since the pull request was first judged counts as written after it was opened.
func (g *gatherer) lastWritten(ctx context.Context, path string) (time.Time, error) {
	commit, err := g.git.LastChange(ctx, g.contract.Commit, path)
	first := g.history.Seen.Of(pull.SawContract)[0]
	if err != nil || first == g.contract.Commit || commit.Time.After(g.pull.CreatedAt) {
		return commit.Time, err
	}
	if there, err := g.fetchCommits(ctx, first); !there {
		return commit.Time, err
	}
	then, errThen := g.git.List(ctx, first, []string{path}, false)
	now, errNow := g.git.List(ctx, g.contract.Commit, []string{path}, false)
	if then[path] != now[path] {
		commit.Time = g.pull.CreatedAt.UTC().Add(time.Second)
	}
	return commit.Time, errors.Join(errThen, errNow)
}

// readRunsAhead reads the runs on the entry that a merge group is built on, unless that is merged already.
func (g *gatherer) readRunsAhead(ctx context.Context) error {
	if g.group == nil {
		return nil
	}
	if merged, err := g.git.IsAncestor(ctx, g.base, g.branchTip); err != nil || merged {
		return err
	}
	if err := g.watches.Add(ctx, store.VerdictTopic(g.base)); err != nil {
		return err
	}
	runs, err := g.Store.RunsOfHead(ctx, g.ID, g.base)
	g.history.Behind, g.history.RunsAhead = true, attemptsOf(slices.DeleteFunc(runs, func(r store.Run) bool { return !r.MergeGroup }))
	return err
}

func (g *gatherer) readTrace(ctx context.Context) error {
	data, err := g.git.Trace(ctx, g.pull.HeadSHA, trace.MaxBytes)
	if err != nil && !errors.Is(err, git.ErrBadTrace) && !errors.Is(err, git.ErrTooLarge) {
		return err
	}
	if err == nil && data != nil {
		g.trace, err = trace.Read(data)
	}
	traced := &g.history.Trace
	if err != nil { // an agent's bad trace is a fact about the pull request, and no fault of the server
		traced.Unreadable = err.Error()
	} else if traced.Present = g.trace != nil; traced.Present {
		for _, session := range g.trace.Sessions {
			traced.Models = append(traced.Models, session.Models...)
		}
		traced.Models = slices.Compact(slices.Sorted(slices.Values(traced.Models)))
	}
	return nil
}
