package githubtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"
)

func (w *world) pull(p *Pull) *github.PullRequest {
	return got(w.api.PullRequests.Get(w.t.Context(), owner, name, p.Number))
}

func (w *world) numbers(path string) []int {
	return each(decoded[[]*github.PullRequest](w.get(repoPath+path).body), (*github.PullRequest).GetNumber)
}

func (w *world) events(p *Pull) []string {
	return each(got(w.api.Issues.ListIssueEvents(w.t.Context(), owner, name, p.Number, nil)), (*github.IssueEvent).GetEvent)
}

func TestWhatAPullRequestSaysOfItsBaseIsStale(t *testing.T) {
	w := newWorld(t)
	before := w.repo.SHA("main")
	pr := w.open("a")
	testMerge := w.repo.SHA("refs/pull/1/merge")
	after := w.repo.Push("main", Commit{Files: Files{"b": "theirs"}})

	equal(t, w.repo.SHA("refs/pull/1/merge"), testMerge)
	equal(t, w.pull(pr).Mergeable, nil)
	equal(t, w.pull(pr).GetMergeable(), true)
	equal(t, w.pull(pr).GetBase().GetSHA(), before)
	pr.Push(Commit{Files: Files{"b": "clash"}})
	equal(t, w.pull(pr).GetBase().GetSHA(), after)
	equal(t, w.pull(pr).GetMergeableState(), "dirty")
}

func TestListingPullRequests(t *testing.T) {
	w := newWorld(t)
	fork := w.repo.Fork("outsider")
	first, closed := w.open("a"), w.open("b")
	forked := w.repo.Open(Proposal{From: fork, Branch: "change-1", Files: Files{"c": ""}})
	w.repo.Open(Proposal{Base: first.Branch(), Files: Files{"d": ""}})
	closed.Close()
	first.Label("ai")
	fork.Delete()

	for path, want := range map[string][]int{
		"/pulls":                                    {4, 3, 1},
		"/pulls?state=closed":                       {2},
		"/pulls?base=change-1":                      {4},
		"/pulls?head=outsider:change-1":             {3},
		"/pulls?head=change-1":                      {4, 3, 1},
		"/pulls?state=all&sort=updated":             {3, 4, 2, 1},
		"/pulls?sort=updated&direction=desc":        {1, 4, 3},
		"/commits/" + first.Head() + "/pulls":       {1},
		"/commits/" + forked.Head() + "/pulls":      {},
		"/commits/" + w.repo.SHA("main") + "/pulls": {},
	} {
		t.Run(path, func(t *testing.T) { equal(t, w.numbers(path), want) })
	}
	equal(t, w.pull(forked).GetHead().Repo, nil)
}

func TestAPullRequestKeepsItsEvents(t *testing.T) {
	w := newWorld(t)
	w.listen()
	w.repo.ForcePush("lax", "main")
	pr := w.repo.Open(Proposal{Base: "lax", Labels: []string{"ai"}, Draft: true, Files: Files{"a": ""}})
	pr.Retarget("main")
	equal(t, lastHeard[github.PullRequestEvent](w, "pull_request.edited").GetChanges().GetBase().GetRef().GetFrom(), "lax")
	pr.SetBody("Task: REQ-1")
	pr.SetTitle("Better")
	pr.Unlabel("ai")
	pr.SetDraft(false)
	pr.ForcePush("main", Commit{Files: Files{"b": ""}})
	equal(t, lastHeard[github.PushEvent](w, "push").GetForced(), true)
	pr.Close()
	pr.Reopen()
	w.repo.ForcePush("main", pr.Head())

	equal(t, w.events(pr), strings.Fields("labeled base_ref_changed renamed unlabeled ready_for_review head_ref_force_pushed closed reopened merged closed"))
	equal(t, len(got(w.api.Issues.ListIssueTimeline(t.Context(), owner, name, 1, nil))), 10)
	equal(t, w.pull(pr).GetBody(), "Task: REQ-1")
}

func TestAStackedPullRequestFollowsItsMergedParent(t *testing.T) {
	w := newWorld(t)
	parent := w.open("a")
	child := w.repo.Open(Proposal{Base: parent.Branch(), Files: Files{"b": ""}})
	parent.Merge(Squash, "")
	w.repo.DeleteBranch(parent.Branch())
	equal(t, w.pull(child).GetBase().GetRef(), "main")
	w.repo.DeleteBranch(child.Branch())
	equal(t, w.events(child), []string{"automatic_base_change_succeeded", "closed"})
}

func TestGitHubRewritesReviews(t *testing.T) {
	w := newWorld(t)
	w.listen()
	pr := w.open("a")
	seen := pr.Head()
	approval := pr.Approve("maintainer", "")
	pr.RequestChanges("critic", "No")
	listed := func() []string {
		return each(got(w.api.PullRequests.ListReviews(t.Context(), owner, name, 1, nil)), func(r *github.PullRequestReview) string {
			return r.GetState() + " " + r.GetCommitID()
		})
	}
	equal(t, lastHeard[github.PullRequestReviewEvent](w, "pull_request_review").GetReview().GetState(), "changes_requested")

	w.repo.Push("main", Commit{Files: Files{"b": ""}})
	updated := pr.UpdateBranch("maintainer")
	equal(t, listed(), []string{"APPROVED " + updated, "CHANGES_REQUESTED " + seen})
	pushed := pr.Push(Commit{})
	approval.MoveToHead()
	approval.Dismiss("critic")
	equal(t, listed()[0], "DISMISSED "+pushed)
	contains(t, strings.Join(w.events(pr), " "), "review_dismissed")
}

func TestOnlyCollaboratorsCanBeAskedForAReview(t *testing.T) {
	w := newWorld(t)
	w.repo.Grant("write", "maintainer", "author", "acme/dba")
	w.Team("acme/sales", "outsider")
	pr := w.repo.Open(Proposal{By: "author", Files: Files{"a": ""}})
	for body, want := range map[string]int{
		`{"reviewers": ["maintainer"], "team_reviewers": ["dba"]}`: 201,
		`{"reviewers": ["maintainer", "author"]}`:                  422,
		`{"reviewers": ["outsider"]}`:                              422,
		`{"team_reviewers": ["sales"]}`:                            422,
	} {
		equal(t, w.try("POST", repoPath+"/pulls/1/requested_reviewers", body).status, want)
	}
	equal(t, pr.ReviewRequests(), []string{"maintainer", "acme/dba"})
	equal(t, w.events(pr), []string{"review_requested", "review_requested"})
	equal(t, len(w.pull(pr).RequestedReviewers), 1)
	pr.ReviewComment("maintainer", "Seen")
	equal(t, len(w.pull(pr).RequestedReviewers), 0)
}

func TestComments(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	pr := w.open("a")
	theirs := pr.Comment("maintainer", "first")
	ours := got(w.api.Issues.CreateComment(ctx, owner, name, 1, &github.IssueComment{Body: github.String("first")}))
	got(w.api.Issues.EditComment(ctx, owner, name, ours.GetID(), &github.IssueComment{Body: github.String("second")}))
	equal(t, pr.WaitComment("second").Edits, 1)
	theirs.Delete()
	listed := got(w.api.Issues.ListComments(ctx, owner, name, 1, nil))
	equal(t, each(listed, func(c *github.IssueComment) string { return c.GetUser().GetLogin() }), []string{AppLogin})

	for length, want := range map[int]int{maxCommentCharacters: 201, maxCommentCharacters + 1: 422} {
		equal(t, w.try("POST", repoPath+"/issues/1/comments", fmt.Sprintf(`{"body": %q}`, strings.Repeat("é", length))).status, want)
	}
	equal(t, len(w.Calls().Writes()), 4)
}

func TestMergeGroupsAreChained(t *testing.T) {
	w := newWorld(t)
	w.listen()
	first, second, third := w.open("a"), w.open("b"), w.open("c")
	front, middle := first.Enqueue(Squash), second.Enqueue(Squash)
	third.Enqueue(Squash)
	equal(t, middle.Branch(), "gh-readonly-queue/main/pr-2-"+front.Head())
	equal(t, lastHeard[github.MergeGroupEvent](w, "merge_group").GetMergeGroup().GetBaseSHA(), middle.Head())
	equal(t, w.numbers("/commits/"+middle.Head()+"/pulls"), nil)

	middle.Dequeue()
	equal(t, third.Group().Branch(), "gh-readonly-queue/main/pr-3-"+front.Head())
	w.repo.Push("main", Commit{Files: Files{"direct": ""}})
	last := third.Group()
	last.Merge()

	equal(t, w.repo.SHA("main"), last.Head())
	equal(t, git(t, w.repo.Dir(), "ls-tree", "--name-only", "main"), "README.md\na\nc\ndirect\nsrc")
	equal(t, git(t, w.repo.Dir(), "for-each-ref", "refs/heads/gh-readonly-queue"), "")
	equal(t, w.numbers("/pulls"), []int{2})
	reasons := each(w.heard("merge_group.destroyed"), func(d Delivery) string { return decoded[struct{ Reason string }](d.Body).Reason })
	equal(t, reasons, strings.Fields("dequeued invalidated invalidated invalidated merged merged"))
}
