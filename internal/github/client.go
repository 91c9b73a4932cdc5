package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

const (
	perPage  = 100
	maxPages = 1000

	// maxListBytes bounds the pages of one list together. Anyone can add to a list of comments or of reviews.
	maxListBytes = 256 << 20
)

// A route is a path under the API's root, as segments that are not yet escaped.
// go-github's own methods put most names into the path as they come.
type route []string

func (r route) to(segments ...string) route { return slices.Concat(r, segments) }

func (r route) String() string {
	escaped := make([]string, len(r))
	for i, segment := range r {
		escaped[i] = url.PathEscape(segment)
	}
	return strings.Join(escaped, "/")
}

func decimal[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// A client makes calls with one identity: the App's, or an installation's.
type client struct {
	rest *gh.Client
}

func (a *App) newClient(authorized sender) *client {
	send := newCache(maxCacheBytes).revalidating(a.wire.retrying(following(redirects, authorized)))
	rest := gh.NewClient(&http.Client{
		Transport: sender(func(req *http.Request) (*http.Response, error) {
			resp, err := send(req)
			if err == nil {
				// Shown the budget, go-github would refuse calls by rules of its own.
				resp.Header = http.Header{"Link": {resp.Header.Get("Link")}}
			}
			return resp, err
		}),
	})
	rest.BaseURL, rest.UserAgent = a.apiURL, "exitcheck"
	return &client{rest: rest}
}

// request builds a request. Its body, unless nil, is sent as JSON.
func (c *client) request(ctx context.Context, method string, path route, query url.Values, body any) (*http.Request, error) {
	for _, segment := range path {
		// Escaping does not stop these from leading to another route.
		if segment == "" || segment == "." || segment == ".." {
			return nil, fmt.Errorf("%w: nothing on GitHub is named %q", ErrNotFound, segment)
		}
	}
	req, err := c.rest.NewRequest(method, path.String(), body)
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = query.Encode()
	return req.WithContext(ctx), nil
}

// do sends a request, and decodes the reply into result unless that is nil.
func (c *client) do(req *http.Request, result any) (*gh.Response, error) {
	ctx := req.Context()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	unsure := func(err error) error {
		if req.Method == http.MethodGet {
			return err
		}
		return uncertain(err)
	}
	resp, err := c.rest.BareDo(ctx, req)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted && result == nil {
		return resp, nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapped.Err
	}
	if err != nil {
		// The caller gave up while it was under way, or the status is one not foreseen.
		return nil, unsure(err)
	}
	defer resp.Body.Close()
	if result != nil {
		// go-github's Do would take an empty reply for an empty list.
		decoder := json.NewDecoder(resp.Body)
		if err := decoder.Decode(result); err != nil {
			return nil, unsure(fmt.Errorf("the reply is not the JSON that GitHub sends (%w): if this lasts, check the GitHub URL", err))
		}
		resp.ContentLength = decoder.InputOffset() // a reply that was compressed or cached states none
	}
	return resp, nil
}

func (c *client) call(ctx context.Context, method string, path route, query url.Values, body, result any) (resp *gh.Response, err error) {
	req, err := c.request(ctx, method, path, query, body)
	if err == nil {
		resp, err = c.do(req, result)
	}
	if err != nil {
		return nil, fmt.Errorf("%s /%s: %w", method, path, err)
	}
	return resp, nil
}

// write sends body, and decodes the reply into result unless that is nil.
func (c *client) write(ctx context.Context, method string, path route, body, result any) error {
	_, err := c.call(ctx, method, path, nil, body, result)
	return err
}

func get[T any](ctx context.Context, c *client, path route, query url.Values) (*T, error) {
	var result T
	if _, err := c.call(ctx, http.MethodGet, path, query, nil, &result); err != nil {
		return nil, err
	}
	return &result, nil
}

// errListVanished stands in for a 404 past the first page, which must not be read as "none".
var errListVanished = errors.New("the list vanished while it was being read")

// walk shows visit each page of a list, until the list ends or visit has seen
// enough. visit returns how many items the page held.
func walk[Page any](ctx context.Context, c *client, path route, filter url.Values, visit func(Page) (items int, enough bool)) error {
	query := url.Values{"per_page": {decimal(perPage)}}
	maps.Copy(query, filter)
	var read int64
	for number := 1; number <= maxPages; number++ {
		var page Page
		resp, err := c.call(ctx, http.MethodGet, path, query, nil, &page)
		if number > 1 && errors.Is(err, ErrNotFound) {
			return fmt.Errorf("GET /%s: %w", path, errListVanished)
		}
		if err != nil {
			return err
		}
		if read += resp.ContentLength; read > maxListBytes {
			return fmt.Errorf("GET /%s: the list is %w", path, &TooLarge{Limit: maxListBytes})
		}
		items, enough := visit(page)
		switch {
		case enough:
			return nil
		case resp.Cursor != "":
			query.Set("cursor", resp.Cursor)
		case resp.NextPage != 0:
			query.Set("page", decimal(resp.NextPage))
		case items == perPage && !query.Has("cursor"):
			// A full last page keeps its ETag when the list grows past it, so the
			// remembered Link header cannot be believed.
			query.Set("page", decimal(number+1))
		default:
			return nil
		}
	}
	return fmt.Errorf("GET /%s: the list is longer than the limit of %d pages", path, maxPages)
}

// listIn reads a whole list, whose items are picked out of each page.
func listIn[Page, Item, Plain any](ctx context.Context, c *client, path route, filter url.Values, pick func(Page) []Item, plain func(Item) Plain) ([]Plain, error) {
	var all []Plain
	err := walk(ctx, c, path, filter, func(page Page) (int, bool) {
		items := pick(page)
		for _, item := range items {
			all = append(all, plain(item))
		}
		return len(items), false
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// listOf reads a whole list whose pages are bare arrays.
func listOf[Item, Plain any](ctx context.Context, c *client, path route, filter url.Values, plain func(Item) Plain) ([]Plain, error) {
	return listIn(ctx, c, path, filter, func(page []Item) []Item { return page }, plain)
}

// filterOf makes a query of those parameters that have a value.
func filterOf(parameters map[string]string) url.Values {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}
