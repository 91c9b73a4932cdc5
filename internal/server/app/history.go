package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const (
	maxTasksNamed = 1000

	// maxPredecessors is enough, since each of them holds what it inherited itself.
	maxPredecessors = 10

	// maxCommitsSearched bounds the search for other pull requests' heads among a pull request's commits.
	maxCommitsSearched = 250
)

// A gatherer fills in one proposal's history from the database, GitHub and git. Package pull says what it means.
type gatherer struct {
	*repoClient
	proposal
	contract *gate.Contract
	layers   pull.Layers
	watches  *store.Watches

	history pull.History
	below   []github.Pull
	pushed  time.Time
	trace   *artifacts.Trace
}

func requestOf(p github.Pull) pull.Request {
	return pull.Request{
		Number: p.Number, Author: checks.Account{Login: cmp.Or(p.Author.Login, deletedAccount), Bot: p.Author.Bot},
		Title: p.Title, Body: p.Body, Labels: p.Labels, Head: p.HeadSHA, Branch: p.HeadRef, HeadRepository: p.HeadRepositoryID,
		Personal: p.Repository.OwnerIsPerson, Merged: p.Merged, CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt, ClosedAt: p.ClosedAt,
	}
}

// deletedAccount is the login that GitHub shows for an account that was deleted.
const deletedAccount = "ghost"

// readHistory reads what decides which layers and which task apply, and stores what the pull request shows for the first time.
func (g *gatherer) readHistory(ctx context.Context) (err error) {
	h := &g.history
	h.Request, h.Timeouts = requestOf(g.pull), pull.Timeouts{Evidence: g.EvidenceTimeout, Escalation: g.EscalationTimeout}
	h.Claims = pull.Claims{Repository: g.FullName(), Body: pull.OwnWords(h.Author.Login, h.Body), Branch: h.Branch}
	if h.Seen, err = g.Store.Sightings(ctx, g.ID, h.Number); err != nil {
		return err
	}
	h.Draw = pull.Draw(g.DrawKey, g.ID, h.Number, h.Seen)
	head, err := g.Store.Head(ctx, g.ID, h.Number, g.head)
	if h.Clocks, g.pushed = head.Clocks, head.FirstSeen; err != nil {
		return err
	}
	if err := g.readLayersBelow(ctx); err != nil {
		return err
	}
	if h.Commits, err = g.git.Commits(ctx, g.base, h.Head); err != nil {
		return err
	}
	if h.Claims.Commits, err = g.unmergedCommits(ctx); err != nil {
		return err
	}
	if err := g.inheritSightings(ctx); err != nil {
		return err
	}

	tasks := g.contract.Tasks()
	if h.Task = pull.ChooseTask(h.Claims, tasks, h.Seen); len(h.Task.Named)+len(h.Task.Unknown) > maxTasksNamed {
		return fmt.Errorf("%w: the pull request names more than %d tasks; name one", git.ErrTooLarge, maxTasksNamed)
	}
	if err := g.saveSightings(ctx, h.Shown(g.contract.Commit)); err != nil {
		return err
	}
	// Only now is it known whether this is an agent's work, and so whether its issues count.
	if err := g.lookUpAuthors(ctx); err != nil {
		return err
	}
	if err := g.readIssues(ctx); err != nil {
		return err
	}
	if err := g.saveSightings(ctx, h.Shown(g.contract.Commit)); err != nil {
		return err
	}
	h.Task.First = h.Seen.FirstTask(tasks) // it may be among the new sightings
	h.SettleTask()
	return nil
}

func (g *gatherer) saveSightings(ctx context.Context, shown pull.Sightings) (err error) {
	if shown = g.history.Seen.Missing(shown); len(shown) == 0 {
		return nil
	}
	if err = g.Store.See(ctx, g.ID, g.pull.Number, shown...); err == nil {
		g.history.Seen, err = g.Store.Sightings(ctx, g.ID, g.pull.Number)
	}
	return err
}

func (g *gatherer) inheritSightings(ctx context.Context) error {
	candidates, err := g.Store.Predecessors(ctx, storedPull(g.ID, g.pull), g.pull.HeadRepositoryID, maxPredecessors)
	if err != nil {
		return err
	}
	var inherited pull.Sightings
	lastMerged := 0
	for _, candidate := range candidates {
		if candidate.Number < lastMerged {
			continue
		}
		earlier, err := g.api.Pull(ctx, candidate.Number)
		if errors.Is(err, github.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		seen, err := g.Store.Sightings(ctx, g.ID, earlier.Number)
		if err != nil {
			return err
		}
		inherited = append(inherited, g.history.Inherited(requestOf(earlier), seen)...)
		if g.history.StartsAfter(requestOf(earlier)) {
			lastMerged = earlier.Number
		}
	}
	return g.saveSightings(ctx, inherited)
}

func (g *gatherer) lookUpAuthors(ctx context.Context) error {
	g.history.Accounts = map[string]string{}
	for {
		commit := g.history.NextAuthorToLookUp(g.layers, g.branch)
		if commit == nil {
			return nil
		}
		author, _, err := g.api.CommitPeople(ctx, commit.ID)
		if err != nil {
			return err
		}
		g.history.Accounts[commit.Author.Email] = author.Login
	}
}

// unmergedCommits leaves out the commits that another pull request has merged. After a squash or a rebase git does not
// know that, so a change stacked on it would go on naming its parent's task and repeating its call for a person.
func (g *gatherer) unmergedCommits(ctx context.Context) ([]git.Commit, error) {
	commits := g.history.Commits
	if (pull.Claims{Repository: g.FullName(), Commits: commits}).Silent(g.contract.Tasks()) {
		return commits, nil
	}
	asked, merged := map[int]bool{g.pull.Number: true}, map[string]bool{}
	for _, commit := range commits[max(0, len(commits)-maxCommitsSearched):] {
		others, err := g.Store.PullsWithHead(ctx, g.ID, commit.ID)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			if asked[other.Number] {
				continue
			}
			asked[other.Number] = true
			landed, err := g.commitsMergedBy(ctx, other.Number)
			if err != nil {
				return nil, err
			}
			for _, each := range landed {
				merged[each.ID] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(commits), func(c git.Commit) bool { return merged[c.ID] }), nil
}

// commitsMergedBy returns the original commits of a pull request that was squashed or rebased into the base.
func (g *gatherer) commitsMergedBy(ctx context.Context, number int) ([]git.Commit, error) {
	other, err := g.api.Pull(ctx, number)
	if errors.Is(err, github.ErrNotFound) || err == nil && (!other.Merged || other.MergeCommit == "") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if there, err := g.fetchCommits(ctx, other.MergeCommit, other.HeadSHA); !there {
		return nil, err
	}
	if held, err := g.git.IsAncestor(ctx, other.MergeCommit, g.base); err != nil || !held {
		return nil, err
	}
	return g.git.Commits(ctx, g.base, other.HeadSHA)
}
