package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

var errNotJSON = errors.New("the reply is not the JSON that GitHub sends: if this lasts, check the GitHub URL")

// newClient returns a client for one identity: the App, an installation or a person.
// Pass the results of its methods through [read], [write] or [list].
func (a *App) newClient(authorized roundTripper) *gh.Client {
	send := newCache(maxCacheBytes).withETags(a.network.withRetries(withRedirects(redirects, authorized)))
	client := gh.NewClient(&http.Client{Transport: a.forGoGitHub(withValidNames(send))})
	client.BaseURL, client.UserAgent = a.apiURL, "exitcheck"
	return client
}

// forGoGitHub lets only a successful reply reach go-github. Anything else becomes a [callError].
func (a *App) forGoGitHub(next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		if err := req.Context().Err(); err != nil {
			return nil, err
		}
		resp, err := next(req)
		switch {
		case err != nil:
		case resp.StatusCode >= http.StatusMultipleChoices:
			err = uncertainIfWrite(req, &statusError{status: resp.StatusCode})
		case resp.ContentLength == 0 && resp.StatusCode != http.StatusAccepted && resp.StatusCode != http.StatusNoContent:
			err = uncertainIfWrite(req, errNotJSON) // go-github would take it for an empty list
		default:
			// Given the rate limit's headers, go-github would refuse calls by rules of its own.
			resp.Header, resp.Request = http.Header{"Link": {resp.Header.Get("Link")}, "Date": {resp.Header.Get("Date")}}, req
			return resp, nil
		}
		return nil, &callError{req.Method, "/" + strings.TrimPrefix(req.URL.EscapedPath(), a.apiURL.EscapedPath()), err}
	}
}

// read returns the result of a go-github method that only reads.
func read[T any](value T, resp *gh.Response, err error) (T, error) {
	if err == nil {
		return value, nil
	}
	if call, ok := errors.AsType[*callError](err); ok {
		err = call // without the whole URL, which net/http adds
	} else if resp != nil {
		err = errorIn(resp, fmt.Errorf("%w (%w)", errNotJSON, err))
	}
	var zero T
	return zero, err
}

// write calls a go-github method that changes something.
func write[T any](ctx context.Context, call func() (T, *gh.Response, error)) (value T, err error) {
	if err := ctx.Err(); err != nil {
		return value, err
	}
	value, resp, err := call()
	if _, explained := errors.AsType[*callError](err); err == nil || explained {
		return read(value, resp, err)
	}
	// The context ended while the request was under way, or the reply cannot be decoded.
	value, err = read(value, resp, err)
	return value, uncertain(err)
}

// escape makes a name into one segment of a path. go-github puts most names into the path as they come.
func escape(name string) string {
	if name == "." || name == ".." {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// withValidNames refuses a path with a name that would lead to another endpoint, escaped or not.
func withValidNames(next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		path := req.URL.EscapedPath()
		if strings.HasSuffix(path, "/contents/") { // the root folder has no name
			path = strings.TrimSuffix(path, "/")
		}
		if err := checkNames(strings.ReplaceAll(strings.TrimPrefix(path, "/"), "%2E", ".")); err != nil {
			return nil, err
		}
		return next(req)
	}
}

func checkNames(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." {
			return fmt.Errorf("%w: nothing on GitHub is named %q", ErrNotFound, name)
		}
	}
	return nil
}
