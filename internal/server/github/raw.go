package github

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// This file is for the calls that go-github v66 lacks or misreads. Each has its reason beside it.

// A route is a path under the API's root, as segments that are not yet escaped.
type route []string

func (r route) to(segments ...string) route { return slices.Concat(r, segments) }

func (r route) String() string {
	escaped := make([]string, len(r))
	for i, segment := range r {
		escaped[i] = escape(segment)
	}
	return strings.Join(escaped, "/")
}

func decimal[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// rawCall makes a call as one of go-github's methods would, but decodes the reply into a type of the caller's.
func rawCall[T any](ctx context.Context, client *gh.Client, method string, path route, query url.Values, body any) (value T, resp *gh.Response, err error) {
	req, err := client.NewRequest(method, path.String(), body)
	if err != nil {
		return value, nil, err
	}
	req.URL.RawQuery = query.Encode()
	resp, err = client.Do(ctx, req, &value)
	return value, resp, err
}

func rawGet[T any](ctx context.Context, client *gh.Client, path route) (T, error) {
	return read(rawCall[T](ctx, client, http.MethodGet, path, nil, nil))
}

func rawPage[Page any](ctx context.Context, client *gh.Client, path route, filter url.Values, page *gh.ListOptions) (Page, *gh.Response, error) {
	query := url.Values{"per_page": {decimal(page.PerPage)}}
	if page.Page > 0 {
		query.Set("page", decimal(page.Page))
	}
	maps.Copy(query, filter)
	return rawCall[Page](ctx, client, http.MethodGet, path, query, nil)
}

// rawPages fetches the pages of a list whose pages are bare arrays.
func rawPages[T any](ctx context.Context, client *gh.Client, path route, filter url.Values) pageFunc[T] {
	return func(page *gh.ListOptions) ([]T, *gh.Response, error) {
		return rawPage[[]T](ctx, client, path, filter, page)
	}
}
