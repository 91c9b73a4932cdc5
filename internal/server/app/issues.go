package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const (
	maxIssuesNamed = 20

	// The search for open tasks looks through this many issues, and reads this many in full.
	maxIssuesListed, maxOpenIssueTasks = 1000, 50
)

// readIssues reads the issues that the pull request names, and adds those that are tasks to its history.
func (g *gatherer) readIssues(ctx context.Context) error {
	h := &g.history
	h.Task.Unseen = nil
	named := h.NamedIssues(g.layers, g.branch)
	for i, each := range named {
		issue := pull.IssueTask{Issue: checks.Issue{Number: each.Number}}
		if i == maxIssuesNamed {
			issue.Unread = checks.Doubt{Why: fmt.Sprintf("this pull request names more than the limit of %d issues", maxIssuesNamed), Matters: true}
			h.Issues = append(h.Issues, issue)
			break
		}
		if err := g.watches.Add(ctx, store.IssueTopic(each.Number)); err != nil {
			return err
		}
		live, err := g.api.Issue(ctx, each.Number)
		if err == nil && !live.Pull {
			issue, err = g.issueBefore(ctx, live, h.CreatedAt, h.Author.Login)
		}
		switch issue.Number = each.Number; {
		case live.Pull && each.AsTask:
			issue.Unread = checks.Doubt{Why: "it is a pull request and not an issue", Matters: true}
		case live.Pull:
			continue
		case errors.Is(err, github.ErrForbidden):
			// An installation that has yet to grant this goes on as before, unless it is asked for more.
			issue.Unread = checks.Doubt{Why: "the App has no permission to read issues", Matters: each.AsTask}
			err = g.watches.Add(ctx, store.PermissionTopic)
		case errors.Is(err, github.ErrNotFound):
			issue.Unread, err = checks.Doubt{Why: "this repository has no such issue", Matters: true}, nil
		case errors.Is(err, github.ErrManyRevisions):
			issue.Unread, err = checks.Doubt{Why: err.Error(), Matters: true}, nil
		}
		if err != nil {
			return err
		}
		h.UseIssue(each, issue)
	}
	g.contract = g.contract.WithIssues(h.Issues)
	return nil
}

// issueBefore reads an issue's history, and returns the issue as it stood when an author opened a pull request.
func (rc *repoClient) issueBefore(ctx context.Context, live github.Issue, opened time.Time, author string) (pull.IssueTask, error) {
	revisions, err := rc.api.Revisions(ctx, live)
	if err != nil {
		return pull.IssueTask{}, err
	}
	events, err := rc.api.IssueEvents(ctx, live.Number)
	if err != nil {
		return pull.IssueTask{}, err
	}
	act := func(by github.Account, at time.Time) pull.Act {
		return pull.Act{By: checks.Account{Login: by.Login, Bot: by.Bot}, At: at}
	}
	history := pull.IssueHistory{Number: live.Number, Title: live.Title, Labels: live.Labels, Closed: live.Closed}
	for _, r := range revisions {
		history.Revisions = append(history.Revisions, pull.Revision{Act: act(r.By, r.At), Text: r.Text, Erased: r.Erased})
	}
	for _, e := range events {
		if kind := pull.IssueEventKind(e.Kind); e.Value != "" || kind == pull.Reopened { // the others, such as a mention, do not bear on a task
			history.Events = append(history.Events, pull.IssueEvent{Act: act(e.By, e.At), Kind: kind, Value: e.Value})
		}
	}
	var writers []string
	for _, login := range history.People() {
		if canWrite, err := rc.api.CanWrite(ctx, login); err != nil {
			return pull.IssueTask{}, err
		} else if canWrite {
			writers = append(writers, login)
		}
	}
	return history.Before(opened, author, writers), nil
}

// endOfTime makes [repoClient.issueBefore] give an issue as it stands.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// openIssueTasks returns the layers of the open issues that may have acceptance tests.
// Leaving one out can only stop a change, so what cannot be read is left out.
func (rc *repoClient) openIssueTasks(ctx context.Context) ([]contract.Layer, error) {
	open, err := rc.api.OpenIssues(ctx, maxIssuesListed)
	if err != nil {
		return nil, unlessUnreadable(err)
	}
	open = slices.DeleteFunc(open, func(i github.Issue) bool {
		return !strings.Contains(strings.Join(contract.Blocks(i.Body), ""), "acceptance")
	})
	var layers []contract.Layer
	for _, live := range open[:min(len(open), maxOpenIssueTasks)] {
		issue, err := rc.issueBefore(ctx, live, endOfTime, "")
		if unlessUnreadable(err) != nil {
			return nil, err
		}
		if layer, err := contract.ParseIssue(live.Number, issue.Blocks); err == nil {
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

// unlessUnreadable returns an error, unless it only says that an issue cannot be read and no retry would help.
func unlessUnreadable(err error) error {
	if errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrNotFound) || errors.Is(err, github.ErrManyRevisions) {
		return nil
	}
	return err
}

// isFinished reports whether a task is done: a file's by a checkpoint, and an issue's by being closed.
func (g *gatherer) isFinished(ctx context.Context, task string) (bool, error) {
	number, isIssue := contract.IssueNumber(task)
	if !isIssue {
		if err := g.watches.Add(ctx, store.CheckpointTopic); err != nil {
			return false, err
		}
		return g.Store.Finished(ctx, g.ID, task)
	}
	if err := g.watches.Add(ctx, store.IssueTopic(number)); err != nil {
		return false, err
	}
	issue, err := g.api.Issue(ctx, number)
	if errors.Is(err, github.ErrForbidden) {
		return false, g.watches.Add(ctx, store.PermissionTopic)
	}
	return issue.Closed, unlessUnreadable(err)
}
