package githubtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// spy is a test that may fail.
type spy struct {
	cleanup  func()
	failures []string
}

func (*spy) Helper()                  {}
func (*spy) Logf(string, ...any)      {}
func (s *spy) Cleanup(cleanup func()) { s.cleanup = cleanup }
func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}
func (s *spy) Fatalf(format string, args ...any) { s.Errorf(format, args...) }

// failuresOf returns how a story would have failed its test.
func failuresOf(t *testing.T, options Options, story func(*world)) string {
	var test spy
	w := populate(t, New(&test, options))
	func() {
		defer func() {
			if cause := recover(); cause != nil && len(test.failures) == 0 {
				panic(cause)
			}
		}()
		story(w)
	}()
	test.cleanup()
	return strings.Join(test.failures, "\n")
}

func TestAnUnknownRouteFailsTheTest(t *testing.T) {
	for _, call := range []string{
		"PUT /pulls/1/merge", "POST /statuses/main", "GET /pulls/1/files", "DELETE /issues/comments/1", "GET /commits/main/status",
	} {
		method, path, _ := strings.Cut(call, " ")
		contains(t, failuresOf(t, Options{}, func(w *world) { w.try(method, repoPath+path, "") }), path, "unknown route")
	}
	contains(t, failuresOf(t, Options{}, func(w *world) { w.get(w.URL + repoPath) }), "unknown route")
}

func TestACallBeyondTheManifestFailsTheTest(t *testing.T) {
	readOnly := Options{Manifest: "default_permissions: {metadata: read, pull_requests: read, contents: read}"}
	equal(t, failuresOf(t, readOnly, func(w *world) { equal(t, w.get(repoPath+"/pulls").status, 200) }), "")
	contains(t, failuresOf(t, readOnly, func(w *world) {
		w.open("a")
		equal(t, w.try("POST", repoPath+"/issues/1/comments", `{"body": "hello"}`).status, 403)
		equal(t, w.get(repoPath+"/actions/runs").status, 403)
	}), "needs pull_requests: write", "needs actions: read")

	contains(t, failuresOf(t, Options{}, func(w *world) {
		if _, err := tryGit(w.repo.Dir(), "push", cloneURL(w.repo, w.token), "main:other"); err == nil {
			t.Error("the App could push")
		}
	}), "needs contents: write")
}

func TestATokenSentToTheArtifactStoreFailsTheTest(t *testing.T) {
	contains(t, failuresOf(t, Options{}, func(w *world) {
		run := w.repo.Run("ci.yml", "main").Upload("reports", nil)
		equal(t, w.get(w.signedURL(w.artifacts(run)[0])).status, 400)
	}), "sends a token to the artifact store")
}

func TestARequestThatTheDescriptionRejectsFailsTheTest(t *testing.T) {
	needShared(t)
	contains(t, failuresOf(t, Options{}, func(w *world) {
		equal(t, w.try("POST", repoPath+"/check-runs", `{"name": "exitcheck"}`).status, 422)
		w.get(repoPath + "/pulls?state=merged")
		w.get(repoPath + "/code-scanning/analyses?commit_sha=abc")
	}), "request that GitHub's description rejects", "head_sha", `"state"`, `no parameter "commit_sha"`)
}

func TestAResponseThatTheDescriptionRejectsFailsTheTest(t *testing.T) {
	needShared(t)
	contains(t, failuresOf(t, Options{}, func(w *world) {
		w.repo.PostCheck("main", "linter", "lint", "splendid")
		w.get(repoPath + "/commits/main/check-runs")
	}), "response that GitHub's description rejects", "/check_runs/0/conclusion")
}

func TestAWaitThatRunsOutSaysWhatHappened(t *testing.T) {
	contains(t, failuresOf(t, Options{Patience: time.Millisecond}, func(w *world) {
		pr := w.open("a")
		w.postCheck(pr.Head(), `"conclusion": "failure", "output": {"title": "Rejected", "summary": "out of scope"}`)
		equal(t, w.postCheck(pr.Head(), `"status": "completed"`).status, http.StatusUnprocessableEntity)
		pr.WaitCheck("success")
	}), "to be success", "has been [failure]", "out of scope", "needs a conclusion")
}

func TestAnImpossibleStepEndsTheStory(t *testing.T) {
	for want, story := range map[string]func(*world){
		`no branch or commit "mian"`: func(w *world) { w.repo.Run("ci.yml", "mian") },
		`no path "missing"`:          func(w *world) { w.repo.Push("main", Commit{Delete: []string{"missing"}}) },
		"their own pull request":     func(w *world) { w.open("a").Approve("agent[bot]", "") },
		"is success, not in_progress": func(w *world) {
			w.repo.Run("ci.yml", "main").Complete("success").Upload("late", nil)
		},
		"conflicts with main": func(w *world) {
			pr := w.open("a")
			w.repo.Push("main", Commit{Files: Files{"a": "other\n"}})
			pr.Run("ci.yml")
		},
		`no button "approve"`: func(w *world) {
			pr := w.open("a")
			w.postCheck(pr.Head(), `"conclusion": "failure"`)
			pr.Check().Press("approve", "")
		},
	} {
		contains(t, failuresOf(t, Options{}, story), want)
	}
}

func TestStartNeedsNoTest(t *testing.T) {
	s := ok(Start(Options{}))
	w := populate(t, s)
	equal(t, w.get(repoPath).status, 200)
	w.get("/emojis")
	must(s.Close())
	equal(t, s.Violations(), []string{"GET /emojis is an unknown route"})
}
