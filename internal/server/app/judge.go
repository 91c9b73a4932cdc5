package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// judge gives the result for one proposal: it gathers, lets package pull apply its rules, concludes and records.
func (rc *repoClient) judge(ctx context.Context, turn store.Lease, p proposal, found *gate.Contract, watches *store.Watches) (checkResult, error) {
	layers := pull.Layers{Valid: found.Layers(), Broken: found.Broken(), Absent: found.Absent(), DefaultBranch: rc.DefaultBranch}
	result := checkResult{proposal: p, name: report.PreviewCheck}
	if layers.Guards(p.branch) {
		result.name = report.RequiredCheck
	}
	if p.group != nil && p.group.Number == 0 {
		return result.unjudged("the ref " + p.group.Ref + " does not name a pull request"), nil
	}

	g := &gatherer{repoClient: rc, proposal: p, contract: found, layers: layers, watches: watches}
	var projected *gate.Projected
	err := g.readHistory(ctx)
	if err == nil {
		result.tasks = slices.Concat(g.history.Task.Named, g.history.Task.Unknown)
		projected, err = g.project(ctx)
	}
	if err == nil {
		err = errors.Join(g.readSituation(ctx, projected), rc.wakeGroups(ctx, turn.Cause, p))
	}
	var conditions *checks.Conditions
	if projected != nil {
		conditions = projected.Conditions
	} else {
		_, conditions, _ = g.contract.Compile(ctx, g.history.Task.Chosen()) // err already tells of a broken contract
	}
	result.stamp, result.memos = stampOf(found, result.tasks, p.pull.HeadRef), memosOf(g.history, conditions)
	if err != nil {
		return rc.withoutVerdict(result, found, err)
	}

	schedule := g.history.Schedule(projected.Draft)
	run, err := conclude(projected, g.history, schedule, g.trace)
	if err != nil {
		return result, err
	}

	if len(run.Projection.Conflicts) > 0 {
		watches.Keep(store.BranchTopic(p.branch), false)
	}
	if schedule.AwaitsMore { // awaiting one more check run, which never ends, keeps CI's last success from waking the commit
		watches.Keep(store.CheckTopic(p.head, ""), true)
	}
	if schedule.Clocks != g.history.Clocks {
		if err := rc.Store.SaveClocks(ctx, rc.ID, p.pull.Number, p.head, schedule.Clocks); err != nil {
			return result, err
		}
	}
	record, run, err := rc.record(ctx, turn, run)
	if err != nil {
		return result, err
	}
	if result.approval, err = g.weighApproval(ctx, run, conditions); err != nil {
		return result, err
	}
	if result.next = schedule.Next; result.approval.retry {
		result.next = soonest(result.next, time.Now().Add(pull.FirstPoll))
	}
	return result.withRun(record, run, rc.PublicURL), nil
}

// withoutVerdict turns an error that no retry would cure into a result. It returns any other error.
func (rc *repoClient) withoutVerdict(result checkResult, found *gate.Contract, err error) (checkResult, error) {
	faults, broken := errors.AsType[contract.Faults](err)
	_, tooLarge := errors.AsType[*github.TooLarge](err)
	switch tooLarge = tooLarge || errors.Is(err, git.ErrTooLarge); {
	case broken:
		return result.broken(rc.hideOrganisationFaults(faults)), nil
	case tooLarge && found.Absent():
		return result.unobserved(), nil
	case tooLarge, errors.Is(err, git.ErrUnrelated):
		return result.unjudged(err.Error()), nil
	}
	return result, err
}

var skipsCI = lazy.Regexp(`(?im)\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true`)

// project reads the change, and the evidence that the conditions need for it.
func (g *gatherer) project(ctx context.Context) (_ *gate.Projected, err error) {
	h, tip := g.history, g.base
	if g.isUpperLayer() {
		tip = g.branchTip // CI merges the whole stack into it, and it has the baseline
	}
	c := gate.Case{
		Git: &g.git.Repo, Contract: g.contract, Memo: g.Memo, Release: g.Release, Skipped: h.Skipped(g.layers, g.branch),
		Input: artifacts.Input{
			Repository: g.FullName(), PullRequest: h.Number, URL: g.pull.URL, MergeGroup: g.group != nil, Preview: !g.layers.Guards(g.branch),
			Branch: g.branch, Base: g.base, Head: g.head, Task: h.Task.Chosen(),
		},
		Evidence: &sources.Collector{
			Reader: g.reportReader(), Watches: g.watches,
			Pull: g.pull, Group: g.group, Head: g.head, Branch: g.branch, Tip: tip, Below: g.below, Pushed: g.pushed,
			Guards: g.layers.Guards, Retargeted: h.Seen.LastRetarget(),
			UpToDate: slices.ContainsFunc(h.Commits, func(c git.Commit) bool { return slices.Contains(c.Parents, tip) }),
			Overdue:  !h.Clocks.WaitingSince.IsZero() && time.Since(h.Clocks.WaitingSince) >= pull.FirstPoll,
			SkipsCI:  g.group == nil && len(h.Commits) > 0 && skipsCI.MatchString(h.Commits[0].Message),
		},
	}
	if !g.layers.Absent {
		c.OpenIssues = g.openIssueTasks
	}
	if len(g.contract.Tasks()) > 0 {
		if c.Finished, err = g.Store.FinishedTasks(ctx, g.ID); err != nil {
			return nil, err
		}
	}
	return gate.Project(ctx, c)
}

// conclude gives the verdict, and adds what the agent claims and what the App has observed.
func conclude(projected *gate.Projected, h pull.History, schedule pull.Schedule, trace *artifacts.Trace) (*artifacts.Run, error) {
	plain := func(s string) string { return report.Text(text.Code(s)).Plain() }
	run := projected.Conclude(schedule.Situation)
	run.Claimed = artifacts.Claimed{Title: plain(h.Title), Marks: h.Marks(), Trace: trace}
	if link := h.Claims.AgentLog(); link != "" {
		run.Claimed.Log = plain(link)
	}
	for _, commit := range h.Commits {
		run.Observed.Commits = append(run.Observed.Commits, commit.ID)
	}
	run.Observed.Attempts = h.EarlierAttempts()
	return run, run.Mask()
}

// wakeGroups has a pull request's merge groups judged whenever it is, because its description and approvals count for them too.
func (rc *repoClient) wakeGroups(ctx context.Context, cause store.Cause, p proposal) error {
	if p.group != nil {
		return nil
	}
	groups, err := rc.Store.MergeGroups(ctx, rc.ID)
	for _, group := range groups {
		if group.Number == p.pull.Number {
			err = errors.Join(err, rc.Store.Wake(ctx, cause, rc.Subject(store.Commit, group.SHA)))
		}
	}
	return err
}
