package github

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const impatient = 250 * time.Millisecond

var passingFaults = map[string]http.HandlerFunc{
	"502":             reply(502, "<html>Unicorn!</html>"),
	"a hang-up":       hangUp,
	"half of a reply": halfThen(hangUp),
	"silence":         silence,
	"a stall":         halfThen(silence),
}

// warm gets the token, so that a short time-out meets only the step under test.
func (s *scripted) warm(t *testing.T) {
	t.Helper()
	succeeds(t, errorOf(s.repo.installation.Token(t.Context())))
	s.app.network.timeout = impatient
}

func TestAReadOutlastsAPassingFault(t *testing.T) {
	for name, step := range passingFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := script(t, step, fine)
			s.warm(t)
			repository, err := s.repo.Get(t.Context())
			succeeds(t, err)
			equal(t, repository.ID, 3)
		})
	}
}

func TestAReadGivesUpAfterThreeTries(t *testing.T) {
	s := script(t, saying(503, "down"))
	_, err := s.repo.Get(t.Context())
	fails(t, err, nil, "GET /repos/acme/pay: GitHub answered 503 (down)")
	equal(t, Uncertain(err), false)
	equal(t, len(s.seen()), 3)
}

func TestAWriteThatMayHaveBeenAppliedIsNotSentAgain(t *testing.T) {
	steps := map[string]http.HandlerFunc{"an empty reply": reply(201, ""), "a page of HTML": reply(200, "<html>")}
	maps.Copy(steps, passingFaults)
	for name, step := range steps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := script(t, step, fine)
			s.warm(t)
			_, err := s.repo.CreateComment(t.Context(), 7, "hello")
			fails(t, err, nil, "may have applied")
			equal(t, Uncertain(err), true)
			if len(s.seen()) > 1 {
				t.Errorf("sent %v", s.lines())
			}
		})
	}
}

func TestAWriteIsUncertainOnlyIfItSetOut(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := script(t, func(w http.ResponseWriter, r *http.Request) { cancel(); silence(w, r) })
	for _, want := range []bool{true, false} {
		err := s.repo.EditComment(ctx, 1, "hello")
		equal(t, errors.Is(err, context.Canceled), true)
		equal(t, Uncertain(err), want)
	}

	s = script(t, fine)
	s.warm(t)
	s.app.network.transport = roundTripper(func(*http.Request) (*http.Response, error) { return nil, errors.New("no route") })
	err := s.repo.EditComment(t.Context(), 1, "hello")
	fails(t, err, nil, "no route")
	equal(t, Uncertain(err), false)
}

func TestRefusals(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		saying(400, "bad header "+r.Header.Get("Authorization"))(w, r)
	}
	for words, test := range map[string]struct {
		step http.HandlerFunc
		kind error
	}{
		"404 (Not Found)":                   {saying(404, "Not Found"), ErrNotFound},
		"needs the permission checks=write": {saying(403, "Resource not accessible by integration", "X-Accepted-GitHub-Permissions", "checks=write"), ErrForbidden},
		"403 (Repository was archived)":     {saying(403, "Repository was archived", "X-RateLimit-Remaining", "12"), ErrForbidden},
		"suspended or removed":              {saying(403, "This installation has been suspended"), ErrGone},
		"Failed - body custom too long":     {reply(422, `{"message": "Failed", "errors": [{"field": "body", "code": "custom", "message": "too\nlong"}]}`), ErrInvalid},
		"Failed - in words":                 {reply(422, `{"message": "Failed", "errors": ["in words"]}`), ErrInvalid},
		"bad header Bearer [token]":         {echo, nil},
	} {
		t.Run(words, func(t *testing.T) {
			s := script(t, test.step)
			err := s.repo.EditComment(t.Context(), 1, "hello")
			fails(t, err, test.kind, words)
			equal(t, Uncertain(err), false)
			equal(t, len(s.seen()), 1)
		})
	}
}

func TestARefusedTokenIsReplacedOnce(t *testing.T) {
	s := script(t, saying(401, "Bad credentials"), fine, saying(401, "Bad credentials"))
	succeeds(t, s.repo.EditComment(t.Context(), 1, "hello"))
	again := s.seen()[1]
	equal(t, again.header.Get("Authorization"), "Bearer ghs_42_a.b-2")
	equal(t, again.body, `{"body":"hello"}`)

	fails(t, s.repo.EditComment(t.Context(), 1, "hello"), nil, "401")
	equal(t, len(s.seen()), 4)
}

func TestCallsRefusedTogetherShareANewToken(t *testing.T) {
	s := script(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Authorization"), "-1") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fine(w, r)
	})
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { equal(t, errorOf(s.repo.Get(t.Context())), nil) })
	}
	calls.Wait()
	equal(t, s.tokens.Load(), 2)
}

func TestTokensAreKeptUntilForgotten(t *testing.T) {
	s := script(t, fine)
	s.failMinting(reply(500, ""), hangUp)
	for i, want := range []string{"ghs_42_a.b-1", "ghs_42_a.b-1", "ghs_42_a.b-2"} {
		if i == 2 {
			s.app.Installation(1).ForgetToken()
		}
		token, err := s.app.Installation(1).Token(t.Context())
		succeeds(t, err)
		equal(t, token, want)
	}
}

func TestATokenFailureIsNotTheCallsAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		step  http.HandlerFunc
		kind  error
		words string
	}{
		"removed":   {saying(404, "Not Found"), ErrGone, "installation 1: the App's installation is suspended or removed"},
		"suspended": {saying(403, "This installation has been suspended"), ErrGone, "suspended or removed"},
		"wrong key": {saying(401, "A JSON web token could not be decoded"), nil, "its private key"},
		"down":      {reply(502, ""), nil, "502"},
	} {
		t.Run(name, func(t *testing.T) {
			s := script(t, fine)
			for _, call := range []func() error{
				func() error { return errorOf(s.repo.CanWrite(t.Context(), "kim")) },
				func() error { return errorOf(s.repo.WorkflowRuns(t.Context(), "ci.yml", RunFilter{})) },
				func() error { return errorOf(s.repo.File(t.Context(), "exitcheck.yml", 10)) },
				func() error { return s.repo.EditComment(t.Context(), 1, "hello") },
			} {
				s.failMinting(test.step, test.step, test.step)
				err := call()
				fails(t, err, test.kind, test.words)
				equal(t, Uncertain(err), false)
			}
			equal(t, s.lines(), nil)
		})
	}
}

func TestAWriteStaysAWriteThroughARename(t *testing.T) {
	for _, status := range []int{301, 302, 307, 308} {
		s := script(t, reply(status, "", "Location", "/api/v3/repositories/3/issues/7/comments"), reply(201, `{"id": 8}`))
		id, err := s.repo.CreateComment(t.Context(), 7, "hello")
		succeeds(t, err)
		equal(t, id, 8)
		equal(t, s.lines(), []string{"POST /repos/acme/pay/issues/7/comments", "POST /repositories/3/issues/7/comments"})
		equal(t, s.seen()[1].body, `{"body":"hello"}`)
	}
}

func TestRedirectsStayOnTheHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was called") }))
	defer other.Close()
	for status, words := range map[int]string{301: "away from GitHub's host", 302: "away from GitHub's host", 303: "303"} {
		s := script(t, reply(status, "", "Location", other.URL+"?sig=1"))
		fails(t, errorOf(s.repo.Get(t.Context())), nil, words)
		fails(t, errorOf(s.app.Registration(t.Context())), nil, words)
	}
	s := script(t, reply(301, "", "Location", "/again"))
	fails(t, errorOf(s.repo.Get(t.Context())), nil, "5 times")
}

func TestObserve(t *testing.T) {
	s := script(t, halfThen(hangUp), reply(200, "{}", "X-RateLimit-Remaining", "4999"))
	var got [][3]int
	s.app.observe = func(installation int64, status int, quota Quota) {
		got = append(got, [3]int{int(installation), status, quota.Remaining})
	}
	succeeds(t, errorOf(s.repo.Get(t.Context())))
	equal(t, got, [][3]int{{0, 201, -1}, {1, 0, -1}, {1, 200, 4999}})
}
