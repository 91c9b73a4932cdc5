package github

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// A Pull is a pull request. It has no base commit, because the one that GitHub
// gives is neither the tip nor the merge base: see [Repo.BranchTip].
type Pull struct {
	Number      int
	Open, Draft bool
	Title, Body string
	URL         string
	Author      Account
	Labels      []string

	HeadSHA, HeadRef string
	HeadRepositoryID int64      // 0 once the fork is deleted
	HeadOwner        string     // may be empty then
	BaseRef          string     // where it lands: for a layer of a stack, the stack's base
	StackedOn        string     // the branch of the layer below, if there is one
	Repository       Repository // of the base
	Commits          int        // 0 in a list

	Merged      bool
	MergedAt    time.Time
	MergedBy    Account // zero in a list
	MergeCommit string  // until Merged, GitHub's test merge, if there is one

	CreatedAt, UpdatedAt, ClosedAt time.Time
}

// pullReply adds the stack, which go-github v66 lacks.
type pullReply struct {
	gh.PullRequest
	Stack struct{ Base struct{ Ref string } }
}

func toPull(p pullReply) Pull {
	head := p.GetHead()
	pull := Pull{
		Number: p.GetNumber(),
		Open:   p.GetState() == "open",
		Draft:  p.GetDraft(),
		Title:  p.GetTitle(),
		Body:   p.GetBody(),
		URL:    p.GetHTMLURL(),
		Author: toAccount(p.GetUser()),

		HeadSHA:          head.GetSHA(),
		HeadRef:          head.GetRef(),
		HeadRepositoryID: head.GetRepo().GetID(),
		HeadOwner:        cmp.Or(head.GetRepo().GetOwner().GetLogin(), head.GetUser().GetLogin()),
		BaseRef:          cmp.Or(p.Stack.Base.Ref, p.GetBase().GetRef()),
		Repository:       toRepository(p.GetBase().GetRepo()),
		Commits:          p.GetCommits(),

		Merged:      p.GetMerged() || p.MergedAt != nil, // a list gives only the time
		MergedAt:    p.GetMergedAt().Time,
		MergedBy:    toAccount(p.GetMergedBy()),
		MergeCommit: p.GetMergeCommitSHA(),

		CreatedAt: p.GetCreatedAt().Time,
		UpdatedAt: p.GetUpdatedAt().Time,
		ClosedAt:  p.GetClosedAt().Time,
	}
	if below := p.GetBase().GetRef(); below != pull.BaseRef {
		pull.StackedOn = below
	}
	for _, label := range p.Labels {
		pull.Labels = append(pull.Labels, label.GetName())
	}
	return pull
}

// Pull returns a pull request as it is now.
func (r *Repo) Pull(ctx context.Context, number int) (Pull, error) {
	pull, err := rawGet[pullReply](ctx, r.client, r.route.to("pulls", decimal(number)))
	if author := toAccount(pull.GetUser()); author.Bot {
		r.installation.bots.Add(author.ID, author)
	}
	return toPull(pull), err
}

// OpenPulls lists the open pull requests, newest first.
func (r *Repo) OpenPulls(ctx context.Context) ([]Pull, error) {
	return list(rawPages[pullReply](ctx, r.client, r.route.to("pulls"), url.Values{"state": {"open"}}), toPull)
}

// PullsFromBranch lists the pull requests, open or not, from a branch of owner's
// repository. Unlike [Repo.PullsOfCommit], it finds those from forks.
func (r *Repo) PullsFromBranch(ctx context.Context, owner, branch string) ([]Pull, error) {
	pulls, err := list(rawPages[pullReply](ctx, r.client, r.route.to("pulls"), url.Values{"state": {"all"}, "head": {owner + ":" + branch}}), toPull)
	// GitHub ignores a filter that it cannot read.
	return slices.DeleteFunc(pulls, func(pull Pull) bool { return pull.HeadRef != branch }), err
}

// PullsOfCommit lists the pull request that merged a commit, or else the open
// ones that hold it. It misses those from forks, and a merge queue's commits.
func (r *Repo) PullsOfCommit(ctx context.Context, sha string) ([]Pull, error) {
	return list(rawPages[pullReply](ctx, r.client, r.route.to("commits", sha, "pulls"), nil), toPull)
}

// Retargets returns the times at which a pull request was given another base,
// by someone or by GitHub when the old base was merged, oldest first.
func (r *Repo) Retargets(ctx context.Context, number int) ([]time.Time, error) {
	events, err := r.IssueEvents(ctx, number)
	if err != nil {
		return nil, err
	}
	var times []time.Time
	for _, e := range events {
		if e.Kind == "base_ref_changed" || e.Kind == "automatic_base_change_succeeded" {
			times = append(times, e.At)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times, nil
}
