package github

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

const (
	maxTries     = 3
	maxRedirects = 5
)

// A roundTripper is one layer of the transport. From the outside in, a call passes
// [App.forGoGitHub], the cache, retries, redirects, credentials, the rate limit, and the network.
type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return send(req) }

// withRetries sends again after a transient error, unless that could apply a write twice.
// That takes knowing whether the request was sent, which only [network.stream] can tell.
func (n *network) withRetries(next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		return retry(req.Context(), n.pause, func() (*http.Response, error) {
			resp, err := next(req)
			if f, ok := errors.AsType[*transientError](err); ok && f.sent && req.Method != http.MethodGet {
				return nil, uncertain(err)
			}
			return resp, err
		})
	}
}

func retry[T any](ctx context.Context, pause time.Duration, try func() (T, error)) (T, error) {
	for tries := 1; ; tries++ {
		result, err := try()
		if _, transient := errors.AsType[*transientError](err); !transient || Uncertain(err) || tries == maxTries {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(pause/2 + rand.N(pause)):
			pause *= 2
		}
	}
}

var (
	// renameRedirects are how GitHub says that a repository was renamed or transferred.
	renameRedirects = []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}
	// redirects adds the status that a download uses for its signed URL.
	redirects = append([]int{http.StatusFound}, renameRedirects...)
)

// withRedirects follows redirects with these statuses. net/http would turn a
// write into a GET, whose success would pass for the write's.
func withRedirects(statuses []int, next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		for range maxRedirects {
			resp, err := next(req)
			if err != nil || !slices.Contains(statuses, resp.StatusCode) {
				return resp, err
			}
			resp.Body.Close()
			target, err := resp.Location()
			if err != nil || target.Scheme != req.URL.Scheme || target.Host != req.URL.Host {
				return nil, errors.New("redirected away from GitHub's host, where the App's credentials may not go: check the GitHub URL")
			}
			req = req.Clone(req.Context())
			req.URL = target
		}
		return nil, fmt.Errorf("redirected %d times without an end", maxRedirects)
	}
}

// withRateLimit turns each answer of 400 or more into an error, and keeps to the rate limit.
func withRateLimit(limit *rateLimit, observe func(status int, quota Quota), next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		if err := limit.check(); err != nil {
			return nil, err
		}
		resp, err := next(req)
		if err != nil {
			observe(0, quotaIn(nil))
			return nil, err
		}
		observe(resp.StatusCode, quotaIn(resp.Header))
		if resp.StatusCode < http.StatusBadRequest {
			limit.passed()
			return resp, nil
		}
		r := readStatusError(req, resp)
		switch {
		case isRateLimit(r, resp.Header):
			return nil, limit.reached(resp.Header)
		case r.status >= http.StatusInternalServerError:
			return nil, &transientError{cause: r, sent: true}
		default:
			return nil, r
		}
	}
}
