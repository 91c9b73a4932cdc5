package github

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"
)

func limitedFor(t *testing.T, s *scripted, err error, want time.Duration) {
	t.Helper()
	fails(t, err, nil, "rate limit")
	limited, ok := errors.AsType[*RateLimited](err)
	if !ok || Uncertain(err) {
		t.Fatalf("got %v, want a certain *RateLimited", err)
	}
	equal(t, limited.Until.Sub(s.app.now()), want)
}

func TestRateLimits(t *testing.T) {
	spent := func(reset time.Duration) []string {
		return []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", decimal(noon.Add(reset).Unix())}
	}
	for name, test := range map[string]struct {
		body    string
		headers []string
		wait    time.Duration
	}{
		"primary":                 {"", spent(20 * time.Minute), 20 * time.Minute},
		"Retry-After":             {"", []string{"Retry-After", "7"}, 7 * time.Second},
		"Retry-After comes first": {"", append(spent(time.Hour), "Retry-After", "7"), 7 * time.Second},
		"only the words":          {`{"message": "You have exceeded a secondary rate limit."}`, append(spent(time.Hour), "X-RateLimit-Remaining", "9"), time.Minute},
		"only the link":           {`{"documentation_url": "https://example.com/#abuse-rate-limits"}`, nil, time.Minute},
		"a reset in the past":     {"", spent(-time.Minute), time.Second},
		"a reset next week":       {"", spent(170 * time.Hour), time.Hour},
	} {
		for _, status := range []int{403, 429} {
			t.Run(fmt.Sprint(name, " as ", status), func(t *testing.T) {
				s := script(t, reply(status, test.body, test.headers...), fine)
				limitedFor(t, s, s.repo.EditComment(t.Context(), 1, "hello"), test.wait)
				limitedFor(t, s, errorOf(s.app.Installation(1).Repo("acme", "other").Get(t.Context())), test.wait)
				limitedFor(t, s, s.repo.Download(t.Context(), Artifact{ID: 1}, io.Discard, 10), test.wait)
				equal(t, len(s.seen()), 1)

				succeeds(t, errorOf(s.app.Installation(2).Repo("other", "pay").Get(t.Context())))
				succeeds(t, errorOf(s.app.Registration(t.Context())))
				succeeds(t, errorOf(s.app.Installation(1).Token(t.Context())))
				s.clock.Add(int64(test.wait.Seconds()))
				succeeds(t, errorOf(s.repo.Get(t.Context())))
			})
		}
	}
}

func TestAWaitThatIsNotNamedGrowsUntilACallPasses(t *testing.T) {
	limited := reply(429, "")
	s := script(t, limited, limited, limited, fine, limited)
	for _, minutes := range []int64{1, 2, 4, 0, 1} {
		if _, err := s.repo.Get(t.Context()); minutes == 0 {
			succeeds(t, err)
		} else {
			limitedFor(t, s, err, time.Duration(minutes)*time.Minute)
		}
		s.clock.Add(minutes * 60)
	}
}

func TestRequestsUnderWayTogetherMeetOneLimit(t *testing.T) {
	s := script(t, fine)
	limit := s.app.newRateLimit()
	for range 5 {
		limitedFor(t, s, limit.reached(http.Header{}), time.Minute)
	}
	limitedFor(t, s, limit.reached(http.Header{"Retry-After": {"1"}}), time.Minute)
}

func TestALimitOnTokensIsARateLimit(t *testing.T) {
	s := script(t, fine)
	s.failMinting(reply(429, "", "Retry-After", "30"))
	limitedFor(t, s, errorOf(s.repo.Get(t.Context())), 30*time.Second)
	limitedFor(t, s, errorOf(s.repo.installation.Token(t.Context())), 30*time.Second)
}

// go-github would refuse the second call itself, with an error of its own type.
func TestTheLastCallOfABudgetIsNoLimitYet(t *testing.T) {
	s := script(t, reply(200, "{}", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", decimal(time.Now().Add(time.Hour).Unix())))
	succeeds(t, errorOf(s.repo.Get(t.Context())))
	succeeds(t, errorOf(s.repo.Get(t.Context())))
}
