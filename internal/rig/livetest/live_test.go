package livetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	gh "github.com/google/go-github/v66/github"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/github"
)

// A stage is where the story plays.
type stage struct {
	url, repository string
	appID           int64
	key             []byte
	token           string // of a person who administers the repository
	pace            time.Duration
}

func TestAgainstGitHub(t *testing.T) {
	setting := func(name string) string { return os.Getenv("EXITCHECK_LIVE_" + name) }
	if setting("REPOSITORY") == "" {
		t.Skip("it writes to a repository on GitHub; to run it, set EXITCHECK_LIVE_REPOSITORY as docs/architecture.md says")
	}
	appID, errID := strconv.ParseInt(setting("APP_ID"), 10, 64)
	key, errKey := os.ReadFile(setting("KEY_FILE"))
	if err := errors.Join(errID, errKey); err != nil || setting("TOKEN") == "" {
		t.Fatalf("set EXITCHECK_LIVE_APP_ID, EXITCHECK_LIVE_KEY_FILE and EXITCHECK_LIVE_TOKEN too: %v", err)
	}
	stage{cmp.Or(setting("URL"), "https://github.com"), setting("REPOSITORY"), appID, key, setting("TOKEN"), 5 * time.Second}.play(t)
}

func TestAgainstTheStandIn(t *testing.T) {
	hub := githubtest.New(t)
	hub.Repo("acme/empty").Grant("admin", "admin")
	hub.Install("acme")
	stage{hub.URL, "acme/empty", githubtest.AppID, hub.PrivateKey(), hub.PersonalToken("admin"), 250 * time.Millisecond}.play(t)
}

const contract = `version: 1
applies_to: everyone
conditions:
  - scope: {allow: [src/, db/]}
  - {when: [db/], approval: {}}
`

func (s stage) play(t *testing.T) {
	ctx, repo, admin := t.Context(), s.asApp(t), s.asAdmin(t)
	owner, name, _ := strings.Cut(s.repository, "/")
	main := must(repo.Get(ctx))(t).DefaultBranch
	if _, err := repo.BranchTip(ctx, main); !errors.Is(err, github.ErrNotFound) {
		t.Fatalf("%s must have no commit, since the test writes to it and adds a ruleset (%v)", s.repository, err)
	}
	commit := func(branch, path, content string) string {
		options := &gh.RepositoryContentFileOptions{Message: new("Add " + path), Content: []byte(content), Branch: &branch}
		return answer(admin.Repositories.CreateFile(ctx, owner, name, path, options))(t).GetSHA()
	}
	start := commit(main, ".github/exitcheck.yml", contract)
	answer(admin.Repositories.CreateRuleset(ctx, owner, name, &gh.Ruleset{
		Name: "Exitcheck", Target: new("branch"), Enforcement: "active",
		Conditions: &gh.RulesetConditions{RefName: &gh.RulesetRefConditionParameters{Include: []string{"~DEFAULT_BRANCH"}, Exclude: []string{}}},
		Rules: []*gh.RepositoryRule{gh.NewRequiredStatusChecksRule(&gh.RequiredStatusChecksRuleParameters{
			RequiredStatusChecks: []gh.RuleRequiredStatusChecks{{Context: report.RequiredCheck, IntegrationID: &s.appID}},
		})},
	}))(t)
	s.serve(t)

	for _, step := range []struct {
		branch, path, conclusion, says string
		merge                          int
	}{
		{"rejected", "docs/a.txt", "failure", "is out of scope", http.StatusMethodNotAllowed},
		{"escalated", "db/a.sql", "action_required", "needs a person", http.StatusMethodNotAllowed},
		{"accepted", "src/a.txt", "success", "Accepted", http.StatusOK},
	} {
		answer(admin.Git.CreateRef(ctx, owner, name, &gh.Reference{Ref: new("refs/heads/" + step.branch), Object: &gh.GitObject{SHA: &start}}))(t)
		head := commit(step.branch, step.path, "text\n")
		pull := answer(admin.PullRequests.Create(ctx, owner, name, &gh.NewPullRequest{Title: &step.branch, Head: &step.branch, Base: &main}))(t)

		var shown []github.CheckRun
		s.await(t, "a verdict on "+step.branch, func() bool {
			shown = must(repo.CheckRuns(ctx, head, report.RequiredCheck, s.appID))(t)
			return len(shown) > 0 && shown[0].Status == "completed"
		})
		if check := shown[0]; check.Conclusion != step.conclusion || !strings.Contains(check.Title+check.Summary, step.says) {
			t.Fatalf("want %s with %q, got %s: %s\n%s", step.conclusion, step.says, check.Conclusion, check.Title, check.Summary)
		}
		// GitHub also answers 405 while it works out whether there is a conflict, so a refusal counts only if it names a rule.
		s.await(t, "GitHub to decide on merging "+step.branch, func() bool {
			_, reply, err := admin.PullRequests.Merge(ctx, owner, name, pull.GetNumber(), "", &gh.PullRequestOptions{MergeMethod: "squash"})
			if reply == nil || err == nil && step.merge != http.StatusOK {
				t.Fatalf("merging %s: want status %d, got %v", step.branch, step.merge, cmp.Or(err, errors.New("a merge")))
			}
			return reply.StatusCode == step.merge && (err == nil || strings.Contains(err.Error(), "rule violations"))
		})
	}
}

// serve runs a server that no webhook reaches, so that it needs no public address. Its sweeps find the pull requests.
func (s stage) serve(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	config := server.Config{
		DataDir: t.TempDir(), Release: "test", Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		EvidenceTimeout: time.Hour, EscalationTimeout: time.Hour, SweepInterval: 4 * s.pace,
		Credentials: server.Credentials{GitHubURL: s.url, AppID: s.appID, PrivateKey: s.key, Secrets: func() [][]byte { return [][]byte{[]byte(rand.Text())} }},
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Run(ctx, config, listener) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Errorf("the server: %v", err)
		}
	})
}

// asApp refuses an App that reaches any other repository, since the server would judge its pull requests too.
func (s stage) asApp(t *testing.T) *github.Repo {
	app := must(github.NewApp(github.Config{URL: s.url, AppID: s.appID, PrivateKey: s.key}))(t)
	installations := must(app.Installations(t.Context()))(t)
	if len(installations) != 1 {
		t.Fatalf("the App has %d installations; install it on %s alone", len(installations), s.repository)
	}
	installation := app.Installation(installations[0].ID)
	covered := must(installation.Repositories(t.Context()))(t)
	if len(covered) != 1 || !strings.EqualFold(covered[0].Owner+"/"+covered[0].Name, s.repository) {
		t.Fatalf("the App is installed on %d repositories; install it on %s alone", len(covered), s.repository)
	}
	return installation.Repo(covered[0].Owner, covered[0].Name)
}

func (s stage) asAdmin(t *testing.T) *gh.Client {
	client := gh.NewClient(nil).WithAuthToken(s.token)
	if s.url == "https://github.com" {
		return client
	}
	return must(client.WithEnterpriseURLs(s.url, s.url))(t)
}

func (s stage) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(s.pace) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func answer[T any](value T, _ *gh.Response, err error) func(*testing.T) T { return must(value, err) }
