package github

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
)

// This file has the reads that every head needs, and that go through GraphQL in their plain cases.

const openPullQuery = `query OpenPull($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    databaseId name isPrivate isArchived owner { __typename login } defaultBranchRef { name }
    pullRequest(number: $number) {
      state isDraft title body url createdAt updatedAt baseRefName headRefName headRefOid
      author { __typename login ... on User { databaseId } ... on Bot { databaseId } }
      labels(first: 100) { totalCount nodes { name } }
      headRepository { databaseId owner { login } }
      stack { baseRefName }
    }
  }
}`

type actor struct {
	Type       string `json:"__typename"`
	Login      string
	DatabaseID int64
}

type openPullReply struct {
	DatabaseID            int64
	Name                  string
	IsPrivate, IsArchived bool
	Owner                 actor
	DefaultBranchRef      struct{ Name string }
	PullRequest           struct {
		State, Title, Body, URL              string
		IsDraft                              bool
		CreatedAt, UpdatedAt                 time.Time
		BaseRefName, HeadRefName, HeadRefOID string
		Author                               actor
		Labels                               connection[struct{ Name string }]
		HeadRepository                       struct {
			DatabaseID int64
			Owner      actor
		}
		Stack *struct{}
	}
}

// PullToJudge is [Repo.Pull], but may leave out an open pull request's test merge and its number of commits.
func (r *Repo) PullToJudge(ctx context.Context, number int) (Pull, error) {
	in := spareREST[openPullReply](ctx, r, openPullQuery, variables{Number: number})
	if in == nil {
		return r.Pull(ctx, number)
	}
	p := in.PullRequest
	author, known := r.installation.accountOf(p.Author)
	if !known || p.State != "OPEN" || p.Stack != nil || !p.Labels.whole() || p.HeadRepository.DatabaseID == 0 {
		return r.Pull(ctx, number)
	}
	pull := Pull{
		Number: number, Open: true, Draft: p.IsDraft, Title: p.Title, Body: p.Body, URL: p.URL, Author: author,
		HeadSHA: p.HeadRefOID, HeadRef: p.HeadRefName, HeadRepositoryID: p.HeadRepository.DatabaseID, HeadOwner: p.HeadRepository.Owner.Login,
		BaseRef: p.BaseRefName, CreatedAt: p.CreatedAt, UpdatedAt: p.UpdatedAt,
		Repository: Repository{
			ID: in.DatabaseID, Owner: in.Owner.Login, Name: in.Name, DefaultBranch: in.DefaultBranchRef.Name,
			Private: in.IsPrivate, Archived: in.IsArchived, OwnerIsPerson: in.Owner.Type == "User",
		},
	}
	for _, label := range p.Labels.Nodes {
		pull.Labels = append(pull.Labels, label.Name)
	}
	return pull, nil
}

// accountOf knows a bot only once REST has named it. GraphQL has other logins for bots, by no rule: Copilot is copilot-swe-agent there.
func (i *Installation) accountOf(a actor) (account Account, known bool) {
	if a.Type == "User" {
		return Account{ID: a.DatabaseID, Login: a.Login}, true
	}
	return i.bots.Get(a.DatabaseID)
}

const checkRunsQuery = `query CheckRuns($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { object(expression: $ref) { ... on Commit {
    checkSuites(first: 50) { totalCount nodes {
      app { databaseId slug } workflowRun { databaseId }
      checkRuns(first: 100, filterBy: {checkType: ALL}) { totalCount nodes { databaseId name status conclusion startedAt } }
    } }
  } } }
}`

type checkRunsReply struct {
	Object *struct {
		CheckSuites connection[struct {
			App struct {
				DatabaseID int64
				Slug       string
			}
			WorkflowRun struct{ DatabaseID int64 }
			CheckRuns   connection[struct {
				DatabaseID               int64
				Name, Status, Conclusion string
				StartedAt                time.Time
			}]
		}]
	}
}

// CheckStates is [Repo.CheckRuns] of all names and apps, but may leave out their texts, links and external ids, and all times but their start.
func (r *Repo) CheckStates(ctx context.Context, sha string) ([]CheckRun, error) {
	in := spareREST[checkRunsReply](ctx, r, checkRunsQuery, variables{Ref: sha})
	if in == nil || in.Object == nil || !in.Object.CheckSuites.whole() {
		return r.CheckRuns(ctx, sha, "", 0)
	}
	var runs []CheckRun
	for _, suite := range in.Object.CheckSuites.Nodes {
		// GraphQL hides a private app.
		if !suite.CheckRuns.whole() || suite.App.Slug == "" && len(suite.CheckRuns.Nodes) > 0 {
			return r.CheckRuns(ctx, sha, "", 0)
		}
		for _, run := range suite.CheckRuns.Nodes {
			runs = append(runs, CheckRun{
				ID: run.DatabaseID, Name: run.Name, AppID: suite.App.DatabaseID, AppSlug: suite.App.Slug, WorkflowRun: suite.WorkflowRun.DatabaseID,
				Status: strings.ToLower(run.Status), Conclusion: strings.ToLower(run.Conclusion), StartedAt: run.StartedAt,
			})
		}
	}
	slices.SortFunc(runs, func(a, b CheckRun) int { return cmp.Compare(b.ID, a.ID) })
	return runs, nil
}

const branchPullsQuery = `query BranchPulls($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { pullRequests(headRefName: $ref, first: 1) { totalCount nodes { number } } }
}`

// OthersFromBranch is [Repo.PullsFromBranch] for a pull request's own branch, without that pull request.
func (r *Repo) OthersFromBranch(ctx context.Context, p Pull) ([]Pull, error) {
	in := spareREST[struct {
		PullRequests connection[struct{ Number int }]
	}](ctx, r, branchPullsQuery, variables{Ref: p.HeadRef})
	if in != nil && in.PullRequests.TotalCount == 1 && in.PullRequests.whole() && in.PullRequests.Nodes[0].Number == p.Number {
		return nil, nil
	}
	pulls, err := r.PullsFromBranch(ctx, p.HeadOwner, p.HeadRef)
	return slices.DeleteFunc(pulls, func(other Pull) bool { return other.Number == p.Number }), err
}

const commentCountQuery = `query CommentCount($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { comments { totalCount } } }
}`

// PullComments is [Repo.Comments] for a pull request.
func (r *Repo) PullComments(ctx context.Context, number int) ([]Comment, error) {
	in := spareREST[struct {
		PullRequest *struct{ Comments struct{ TotalCount int } }
	}](ctx, r, commentCountQuery, variables{Number: number})
	if in != nil && in.PullRequest != nil && in.PullRequest.Comments.TotalCount == 0 {
		return nil, nil
	}
	return r.Comments(ctx, number)
}
