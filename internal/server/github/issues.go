package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	gh "github.com/google/go-github/v66/github"
)

// An Issue is an issue as it is now. GitHub also gives a pull request's number this form.
type Issue struct {
	Number       int
	Title, Body  string
	Labels       []string
	Author       Account
	Closed, Pull bool
	CreatedAt    time.Time
}

func toIssue(i *gh.Issue) Issue {
	i = cmp.Or(i, &gh.Issue{})
	var labels []string
	for _, label := range i.Labels {
		labels = append(labels, label.GetName())
	}
	return Issue{
		Number: i.GetNumber(), Title: i.GetTitle(), Body: i.GetBody(), Labels: labels, Author: toAccount(i.GetUser()),
		Closed: i.GetState() == "closed", Pull: i.IsPullRequest(), CreatedAt: i.GetCreatedAt().Time,
	}
}

// Issue returns an issue. One that was deleted, or moved to another repository, is [ErrNotFound].
func (r *Repo) Issue(ctx context.Context, number int) (Issue, error) {
	issue, err := read(r.client.Issues.Get(ctx, r.owner, r.name, number))
	if err == nil && issue.GetNumber() != number {
		return Issue{}, fmt.Errorf("issue %d: %w", number, ErrNotFound)
	}
	return toIssue(issue), err
}

// OpenIssues lists up to limit open issues, the most recently updated first.
func (r *Repo) OpenIssues(ctx context.Context, limit int) (issues []Issue, err error) {
	err = walk(func(page *gh.ListOptions) ([]*gh.Issue, *gh.Response, error) {
		return r.client.Issues.ListByRepo(ctx, r.owner, r.name, &gh.IssueListByRepoOptions{State: "open", Sort: "updated", ListOptions: *page})
	}, func(issue *gh.Issue) bool {
		if !issue.IsPullRequest() {
			issues = append(issues, toIssue(issue))
		}
		return len(issues) < limit
	})
	return issues, err
}

// An IssueEvent is a change to an issue besides its text.
type IssueEvent struct {
	Kind  string
	By    Account
	At    time.Time
	Value string // the label, the assignee or the former title
}

// IssueEvents lists an issue's events, the earliest first.
func (r *Repo) IssueEvents(ctx context.Context, number int) ([]IssueEvent, error) {
	return list(func(page *gh.ListOptions) ([]*gh.IssueEvent, *gh.Response, error) {
		return r.client.Issues.ListIssueEvents(ctx, r.owner, r.name, number, page)
	}, func(e *gh.IssueEvent) IssueEvent {
		return IssueEvent{
			// In this list, the actor of an assignment is the assignee.
			Kind: e.GetEvent(), By: toAccount(cmp.Or(e.GetAssigner(), e.GetActor())), At: e.GetCreatedAt().Time,
			Value: cmp.Or(e.GetLabel().GetName(), e.GetAssignee().GetLogin(), e.GetRename().GetFrom()),
		}
	})
}

// A Revision is an issue's whole text after one edit.
type Revision struct {
	By     Account
	At     time.Time
	Text   string
	Erased bool
}

// maxRevisions is what one query can return.
const maxRevisions = 100

// ErrManyRevisions means that an issue's history is too long to read.
var ErrManyRevisions = fmt.Errorf("it has been edited more than %d times", maxRevisions)

const revisionsQuery = `query IssueRevisions($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) {
    userContentEdits(first: 100) { totalCount nodes { editedAt deletedAt diff editor { __typename login } } }
  } }
}`

type revisionsReply struct {
	Issue struct {
		UserContentEdits *connection[struct {
			EditedAt, DeletedAt time.Time
			Diff                string
			Editor              actor
		}]
	}
}

// Revisions returns each text that an issue has had, the first one first. Only GraphQL has them.
func (r *Repo) Revisions(ctx context.Context, issue Issue) ([]Revision, error) {
	reply, err := query[revisionsReply](ctx, r, revisionsQuery, variables{Number: issue.Number})
	if err == nil && reply.Issue.UserContentEdits == nil {
		err = errNotJSON
	}
	if err != nil {
		return nil, fmt.Errorf("the history of issue %d: %w", issue.Number, err)
	}

	edits := reply.Issue.UserContentEdits
	if edits.TotalCount > maxRevisions {
		return nil, ErrManyRevisions
	} else if len(edits.Nodes) == 0 {
		return []Revision{{By: issue.Author, At: issue.CreatedAt, Text: issue.Body}}, nil
	}
	var revisions []Revision
	for _, edit := range slices.Backward(edits.Nodes) {
		by := Account{Login: edit.Editor.Login, Bot: edit.Editor.Type == "Bot"}
		revisions = append(revisions, Revision{By: by, At: edit.EditedAt, Text: edit.Diff, Erased: !edit.DeletedAt.IsZero()})
	}
	slices.SortStableFunc(revisions, func(a, b Revision) int { return a.At.Compare(b.At) })
	if last := &revisions[len(revisions)-1]; last.Erased { // the present text is no secret
		last.Text, last.Erased = issue.Body, false
	}
	return revisions, nil
}
