package github

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

// A story is a pull request on the stand-in, which holds every request to
// GitHub's description and to the App's permissions. Its pages are short, so
// that lists need several.
type story struct {
	hub       *githubtest.Server
	installed *githubtest.Installation
	origin    *githubtest.Repo
	pr        *githubtest.Pull
	app       *App
	repo      *Repo
}

func TestEveryCallOnTheStandIn(t *testing.T) {
	s := story{hub: githubtest.New(t, githubtest.Options{PageSize: 2})}
	s.origin = s.hub.Repo("acme/pay").Grant("maintain", "maintainer").Grant("write", "acme/dba")
	s.hub.Team("acme/dba", "maintainer").Invite("newcomer")
	s.origin.Push("main", githubtest.Commit{Files: githubtest.Files{"exitcheck.yml": "", "my docs/é #1.md": "hello"}})
	s.installed = s.hub.Install("acme")
	s.pr = s.origin.Open(githubtest.Proposal{By: "agent[bot]", Branch: "fix/a+b#1", Files: githubtest.Files{"iban.go": "package pay"}})
	var err error
	s.app, err = NewApp(Config{URL: s.hub.URL, AppID: githubtest.AppID, PrivateKey: s.hub.PrivateKey()})
	succeeds(t, err)
	s.repo = s.app.Installation(s.installed.ID).Repo("acme", "pay")

	t.Run("installations", s.installations)
	t.Run("contents", s.contents)
	t.Run("pulls", s.pulls)
	t.Run("people", s.people)
	t.Run("checks", s.checks)
	t.Run("artifacts", s.artifacts)
	t.Run("scanning", s.scanning)
	t.Run("deliveries", s.deliveries)
	t.Run("bad days", s.badDays)
}

// got lets a call that must succeed stand in an expression.
func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		succeeds(t, err)
		return value
	}
}

func (s story) installations(t *testing.T) {
	ctx := t.Context()
	installation := InstallationInfo{ID: s.installed.ID, Account: "acme"}
	repository := Repository{ID: s.origin.ID, Owner: "acme", Name: "pay", DefaultBranch: "main", Private: true}
	equal(t, s.app.ID(), githubtest.AppID)
	equal(t, got(s.app.Registration(ctx))(t).Slug, githubtest.AppSlug)
	equal(t, got(s.app.Installations(ctx))(t), []InstallationInfo{installation})
	equal(t, got(s.repo.installation.Repositories(ctx))(t), []Repository{repository})
	equal(t, got(s.repo.Get(ctx))(t), repository)
	equal(t, s.repo.CloneURL(), s.origin.CloneURL())
	equal(t, []string{got(s.repo.installation.Token(ctx))(t)}, s.hub.Tokens())

	spent := s.installed.Spent()
	equal(t, got(s.repo.Get(ctx))(t), repository)
	equal(t, s.installed.Spent(), spent)
}

func (s story) contents(t *testing.T) {
	ctx := t.Context()
	file := got(s.repo.File(ctx, "my docs/é #1.md", 5))(t)
	equal(t, string(file.Data), "hello")
	equal(t, got(s.repo.Folder(ctx, "my docs"))(t), []Entry{{Name: "é #1.md", BlobID: file.BlobID}})
	equal(t, len(got(s.repo.File(ctx, "exitcheck.yml", 5))(t).Data), 0)
	fails(t, errorOf(s.repo.File(ctx, "iban.go", 100)), ErrNotFound, "404")
	equal(t, got(s.repo.BranchTip(ctx, "fix/a+b#1"))(t), s.pr.Head())
	fails(t, errorOf(s.repo.BranchTip(ctx, "fix")), ErrNotFound, "404")
}

func (s story) pulls(t *testing.T) {
	ctx := t.Context()
	pull := got(s.repo.Pull(ctx, s.pr.Number))(t)
	equal(t, [3]string{pull.HeadSHA, pull.HeadOwner, pull.BaseRef}, [3]string{s.pr.Head(), "acme", "main"})
	equal(t, pull.Open && pull.Author.Bot && pull.HeadRepositoryID == s.origin.ID && pull.Commits == 1, true)
	pull.Commits, pull.MergeCommit = 0, got(s.repo.OpenPulls(ctx))(t)[0].MergeCommit
	equal(t, got(s.repo.OpenPulls(ctx))(t), []Pull{pull})
	equal(t, got(s.repo.PullsFromBranch(ctx, "acme", "fix/a+b#1"))(t), []Pull{pull})
	equal(t, got(s.repo.PullsOfCommit(ctx, s.pr.Head()))(t), []Pull{pull})

	s.origin.Push("side", githubtest.Commit{Files: githubtest.Files{"side": ""}})
	s.pr.Retarget("side")
	s.pr.Retarget("main")
	equal(t, len(got(s.repo.Retargets(ctx, s.pr.Number))(t)), 2)

	s.pr.Comment("maintainer", "one")
	s.pr.Comment("maintainer", "two")
	id := got(s.repo.CreateComment(ctx, s.pr.Number, "three"))(t)
	succeeds(t, s.repo.EditComment(ctx, id, "edited"))
	equal(t, got(s.repo.Comments(ctx, s.pr.Number))(t)[2:], []Comment{{ID: id, Body: "edited", AppID: githubtest.AppID}})
}

func (s story) people(t *testing.T) {
	ctx := t.Context()
	for login, want := range map[string]bool{"maintainer": true, "newcomer": false, "nobody": false} {
		equal(t, got(s.repo.CanWrite(ctx, login))(t), want)
		equal(t, got(s.repo.installation.IsTeamMember(ctx, "acme", "dba", login))(t), want)
	}
	head := s.pr.Push(githubtest.Commit{Author: "maintainer", Committer: "Unknown <unknown@example.com>", Files: githubtest.Files{"more": ""}})
	author, committer, err := s.repo.CommitPeople(ctx, head)
	succeeds(t, err)
	maintainer := Account{ID: s.hub.AccountID("maintainer"), Login: "maintainer"}
	equal(t, [2]Account{author, committer}, [2]Account{maintainer})

	succeeds(t, s.repo.RequestReviewers(ctx, s.pr.Number, nil, nil))
	succeeds(t, s.repo.RequestReviewers(ctx, s.pr.Number, []string{"maintainer"}, nil))
	succeeds(t, s.repo.RequestReviewers(ctx, s.pr.Number, nil, []string{"dba"}))
	equal(t, s.pr.ReviewRequests(), []string{"maintainer", "acme/dba"})
	approval := s.pr.Approve("maintainer", "Waive: urgent")
	reviews := got(s.repo.Reviews(ctx, s.pr.Number))(t)
	equal(t, reviews[0].SubmittedAt.IsZero(), false)
	equal(t, reviews, []Review{{ID: approval.ID, User: maintainer, State: "approved", CommitID: head, Body: "Waive: urgent", SubmittedAt: reviews[0].SubmittedAt}})
}

func (s story) checks(t *testing.T) {
	ctx := t.Context()
	check := Check{Name: githubtest.CheckName, HeadSHA: s.pr.Head(), Status: "in_progress", Title: "Waiting", Summary: "For CI"}
	older := got(s.repo.CreateCheck(ctx, check))(t).ID
	check.Actions = []Action{{Label: "Approve", Description: "Accept this change", Identifier: "approve"}}
	newer := got(s.repo.CreateCheck(ctx, check))(t).ID
	check.Status, check.Conclusion, check.ExternalID, check.Actions = "completed", "failure", "run-1", nil
	check.Annotations = []Annotation{{Path: "iban.go", Level: "failure", Message: "is protected"}}
	succeeds(t, errorOf(s.repo.UpdateCheck(ctx, newer, check)))
	equal(t, [2]int{len(s.pr.Check().Annotations), len(s.pr.Check().Actions)}, [2]int{1, 0})

	s.origin.PostCheck(s.pr.Head(), "github-actions", githubtest.CheckName, "success")
	equal(t, got(s.repo.CheckRuns(ctx, s.pr.Head(), "", 0))(t)[0].AppSlug, "github-actions")
	runs := got(s.repo.CheckRuns(ctx, s.pr.Head(), githubtest.CheckName, githubtest.AppID))(t)
	equal(t, []int64{int64(len(runs)), runs[0].ID, runs[1].ID, runs[0].AppID}, []int64{2, newer, older, githubtest.AppID})
	equal(t, []string{runs[0].Conclusion, runs[0].ExternalID, runs[1].Status}, []string{"failure", "run-1", "in_progress"})
}

func (s story) artifacts(t *testing.T) {
	ctx := t.Context()
	s.origin.Run("ci.yml", "main").Complete("success")
	s.origin.Run("ci.yml", "main").Complete("success")
	run := s.pr.Run("ci.yml").Upload("reports", githubtest.Files{"unit.xml": "<testsuite/>"}).Complete("success")
	newest := s.origin.Run("ci.yml", "main")
	equal(t, len(got(s.repo.WorkflowRuns(ctx, "ci.yml", RunFilter{Limit: 3}))(t)), 3)
	equal(t, got(s.repo.WorkflowRuns(ctx, "unknown.yml", RunFilter{}))(t), nil)
	head := got(s.repo.WorkflowRuns(ctx, "ci.yml", RunFilter{HeadSHA: s.pr.Head()}))(t)[0]
	equal(t, head.HeadSHA, s.pr.Head())
	equal(t, got(s.repo.WorkflowRuns(ctx, "ci.yml", RunFilter{Branch: "main", Event: "push"}))(t)[0].ID, newest.ID)

	artifact := got(s.repo.Artifacts(ctx, head.ID))(t)[0]
	equal(t, artifact.Name == "reports" && strings.HasPrefix(artifact.Digest, "sha256:") && !artifact.CreatedAt.IsZero(), true)
	var download bytes.Buffer
	succeeds(t, s.repo.Download(ctx, artifact, &download, artifact.Size))
	equal(t, got(zip.NewReader(bytes.NewReader(download.Bytes()), artifact.Size))(t).File[0].Name, "unit.xml")
	run.Expire()
	fails(t, s.repo.Download(ctx, artifact, &download, artifact.Size), ErrExpired, "expired")
	equal(t, got(s.repo.Artifacts(ctx, head.ID))(t)[0].Expired, true)
}

func (s story) scanning(t *testing.T) {
	ctx := t.Context()
	equal(t, got(s.repo.Analyses(ctx, "refs/heads/main", "CodeQL"))(t), nil)
	s.origin.Analyse(githubtest.Analysis{Category: "go", SARIF: `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "CodeQL"}}, "results": []}]}`})
	analysis := got(s.repo.Analyses(ctx, "refs/heads/main", "CodeQL"))(t)[0]
	equal(t, [2]string{analysis.CommitSHA, analysis.Category}, [2]string{s.origin.SHA("main"), "go"})
	var sarif strings.Builder
	succeeds(t, s.repo.SARIF(ctx, analysis, &sarif, 1<<20))
	equal(t, strings.Contains(sarif.String(), `"driver"`), true)
	s.origin.DisableCodeScanning()
	fails(t, errorOf(s.repo.Analyses(ctx, "refs/heads/main", "CodeQL")), ErrScanningOff, "turn it on")
}

func (s story) deliveries(t *testing.T) {
	receiver := httptest.NewServer(reply(http.StatusInternalServerError, ""))
	defer receiver.Close()
	s.hub.DeliverTo(receiver.URL)
	defer s.hub.DeliverTo()
	for _, label := range []string{"a", "b", "c"} {
		s.pr.Label(label)
	}
	failed := got(s.app.Deliveries(t.Context(), time.Time{}, 100))(t)
	equal(t, [2]int{len(failed), failed[0].StatusCode}, [2]int{3, 500})
	equal(t, got(s.app.Deliveries(t.Context(), failed[1].DeliveredAt, 100))(t), failed[:2])
	succeeds(t, s.app.Redeliver(t.Context(), failed[2].ID))
	s.hub.Wait("the redelivery", func() bool { return len(s.hub.Deliveries()) == 4 })
	equal(t, s.hub.Deliveries()[3].GUID, failed[2].GUID)
}

func (s story) badDays(t *testing.T) {
	ctx := t.Context()
	s.origin.Rename("payments")
	s.hub.ExpireTokens()
	equal(t, got(s.repo.Get(ctx))(t).Name, "payments")

	before := len(s.pr.Comments())
	got(s.repo.CreateComment(ctx, s.pr.Number, "under the former name"))(t)
	s.hub.Inject(githubtest.Fault{Kind: githubtest.LostReply, Calls: "POST /comments", Times: 1})
	equal(t, Uncertain(errorOf(s.repo.installation.Repo("acme", "payments").CreateComment(ctx, s.pr.Number, "once"))), true)
	equal(t, len(s.pr.Comments()), before+2)

	s.installed.Withhold("actions")
	s.repo.installation.ForgetToken()
	fails(t, errorOf(s.repo.WorkflowRuns(ctx, "ci.yml", RunFilter{})), ErrForbidden, "not accessible")
	s.installed.Suspend()
	fails(t, errorOf(s.repo.Get(ctx)), ErrGone, "suspended")
	s.installed.Unsuspend()
	succeeds(t, errorOf(s.repo.Get(ctx)))
	s.installed.Remove()
	fails(t, errorOf(s.repo.Get(ctx)), ErrGone, "removed")
}
