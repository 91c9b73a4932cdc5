package github

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

func spareStory(t *testing.T, options githubtest.Options) story {
	t.Helper()
	s := story{hub: githubtest.New(t, options)}
	s.origin = s.hub.Repo("acme/pay")
	s.origin.Push("main", githubtest.Commit{Files: githubtest.Files{"a": ""}})
	s.installed = s.hub.Install("acme")
	s.pr = s.open("agent[bot]", "main")
	s.app = got(NewApp(Config{URL: s.hub.URL, AppID: githubtest.AppID, PrivateKey: s.hub.PrivateKey()}))(t)
	s.repo = s.app.Installation(s.installed.ID).Repo("acme", "pay")
	return s
}

func (s story) open(by, base string) *githubtest.Pull {
	return s.origin.Open(githubtest.Proposal{By: by, Base: base, Body: "a\r\nb", Labels: []string{"x"}, Files: githubtest.Files{by: base}})
}

// usesREST reports whether some reads make a call to REST.
func (s story) usesREST(reads func()) bool {
	before := len(s.hub.Calls())
	reads()
	return len(s.hub.Calls()[before:].Matching("rest GET")) > 0
}

func TestAPullRequestIsTheSameWhicheverWayItIsRead(t *testing.T) {
	s := spareStory(t, githubtest.Options{})
	closed, upper, labelled := s.open("closer", "main"), s.open("stacker", s.pr.Branch()), s.open("labeller", "main")
	closed.Close()
	s.origin.Stack(s.pr, upper)
	for n := range 100 {
		labelled.Label(strconv.Itoa(n))
	}
	bot := s.open("Copilot", "main")
	for _, c := range []struct {
		what   string
		pr     *githubtest.Pull
		byREST bool
	}{
		{"a person's", s.open("dev", "main"), false}, {"a new bot's", bot, true}, {"a known bot's", bot, false},
		{"closed", closed, true}, {"in a stack", upper, true}, {"with 101 labels", labelled, true},
	} {
		var spared Pull
		if byREST := s.usesREST(func() { spared = got(s.repo.PullToJudge(t.Context(), c.pr.Number))(t) }); byREST != c.byREST {
			t.Errorf("%s: read by REST: %t", c.what, byREST)
		}
		want := got(s.repo.Pull(t.Context(), c.pr.Number))(t)
		spared.MergeCommit, spared.Commits = want.MergeCommit, want.Commits
		equal(t, spared, want)
	}
}

func TestCheckRunsAreTheSameWhicheverWayTheyAreRead(t *testing.T) {
	s := spareStory(t, githubtest.Options{})
	s.pr.Run("ci.yml").Job("unit", "failure").Complete("failure")
	s.pr.Run("lint.yml").Complete("success")
	for _, byREST := range []bool{false, true} {
		for n := range 60 { // the second time, they are more than a page
			s.origin.PostCheck(s.pr.Head(), "buildkite", strconv.FormatBool(byREST)+strconv.Itoa(n), "in_progress")
		}
		var spared []CheckRun
		equal(t, s.usesREST(func() { spared = got(s.repo.CheckStates(t.Context(), s.pr.Head()))(t) }), byREST)
		want := got(s.repo.CheckRuns(t.Context(), s.pr.Head(), "", 0))(t)
		for _, runs := range [][]CheckRun{spared, want} {
			for i := range runs {
				r := &runs[i]
				r.Title, r.Summary, r.Text, r.DetailsURL, r.ExternalID, r.CompletedAt, r.AsOf = "", "", "", "", "", time.Time{}, time.Time{}
			}
		}
		equal(t, spared, want)
		equal(t, want[len(want)-1].WorkflowRun != 0, true)
	}
}

func TestRESTIsAskedOnlyIfThereIsSomethingToList(t *testing.T) {
	s := spareStory(t, githubtest.Options{})
	pull := got(s.repo.Pull(t.Context(), s.pr.Number))(t)
	lists := func(want int) func() {
		return func() {
			equal(t, len(got(s.repo.PullComments(t.Context(), pull.Number))(t)), want)
			equal(t, len(got(s.repo.OthersFromBranch(t.Context(), pull))(t)), want)
		}
	}
	equal(t, s.usesREST(lists(0)), false)
	s.pr.Comment("dev", "Hello")
	s.origin.ForcePush("other", "main")
	s.origin.Open(githubtest.Proposal{By: "dev", Branch: s.pr.Branch(), Base: "other"})
	equal(t, s.usesREST(lists(1)), true)
}

func TestRESTAnswersWhenGraphQLFailsOrRunsLow(t *testing.T) {
	s := spareStory(t, githubtest.Options{RateLimit: reservedPoints + 1})
	read := func() { equal(t, len(got(s.repo.PullComments(t.Context(), s.pr.Number))(t)), 0) }
	outage := s.hub.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "graphql", Status: http.StatusNotFound})
	equal(t, s.usesREST(read), true)
	outage.Lift()
	for _, byREST := range []bool{false, false, true, true} {
		equal(t, s.usesREST(read), byREST)
	}
	equal(t, s.installed.PointsSpent(), 2)
}
