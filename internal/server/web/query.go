package web

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
	"exitcheck/text/lazy"
)

// The sizes of a list's page.
const (
	pageSize    = 30
	maxPageSize = 100
)

var (
	verdicts     = []checks.Outcome{checks.Accept, checks.Reject, checks.Escalate, checks.Wait}
	errBadCursor = badRequest("The `cursor` is not one that this list gave. Leave it out to start from the newest.")
)

// repository finds one that the reader can read. Any other is not found.
func (s *site) repository(ctx context.Context, who *reader, fullName string) (store.Repository, error) {
	if !strings.Contains(fullName, "/") {
		return store.Repository{}, badRequest("Give the `repository`, as owner/name.")
	}
	repository, err := s.Store.RepositoryNamed(ctx, fullName)
	if err == nil && !who.reads(repository.ID) {
		return store.Repository{}, errNotFound
	}
	return repository, err
}

// A listedRun is a run in a list.
type listedRun struct {
	store.Run
	In         store.Repository
	Superseded bool
}

// listRunsOf prepares runs of some repositories for a list.
func (s *site) listRunsOf(ctx context.Context, repositories map[int64]store.Repository, runs ...store.Run) ([]listedRun, error) {
	superseded, err := s.Store.Superseded(ctx, runs...)
	return mapped(runs, func(run store.Run) listedRun { return listedRun{run, repositories[run.Repository], superseded[run.ID]} }), err
}

func only(repository store.Repository) map[int64]store.Repository {
	return map[int64]store.Repository{repository.ID: repository}
}

// repositoriesByID returns the reader's repositories.
func (s *site) repositoriesByID(ctx context.Context, who *reader) (map[int64]store.Repository, error) {
	activities, err := s.Store.Activities(ctx, who.readable)
	repositories := map[int64]store.Repository{}
	for _, activity := range activities {
		repositories[activity.ID] = activity.Repository
	}
	return repositories, err
}

// wholeNumber reads a parameter from 1 to most, or 0 if it is absent.
func wholeNumber(query url.Values, name string, most int) (int, error) {
	text := strings.TrimSpace(query.Get(name))
	if text == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, badRequest(fmt.Sprintf("`%s` takes a whole number from 1 to %d.", name, most))
	}
	return n, nil
}

// pageOfRuns returns the runs that a query asks for, and the cursor of the next page if there is one.
func (s *site) pageOfRuns(ctx context.Context, repositories map[int64]store.Repository, query url.Values, size int) (_ []listedRun, next string, err error) {
	filter := store.RunFilter{
		Repositories: slices.Collect(maps.Keys(repositories)), Verdict: checks.Outcome(query.Get("verdict")),
		Task: strings.TrimSpace(query.Get("task")), Branch: strings.TrimSpace(query.Get("branch")),
	}
	if filter.Verdict != "" && !slices.Contains(verdicts, filter.Verdict) {
		return nil, "", badRequest("`verdict` takes `accept`, `reject`, `escalate` or `wait`.")
	}
	if filter.Number, err = wholeNumber(query, "pull_request", math.MaxInt32); err != nil {
		return nil, "", err
	}
	if cursor := query.Get("cursor"); cursor != "" {
		place, err := base64.RawURLEncoding.DecodeString(cursor)
		at, id, _ := strings.Cut(string(place), " ")
		micros, notNumber := strconv.ParseInt(at, 10, 64)
		if err != nil || notNumber != nil || id == "" {
			return nil, "", errBadCursor
		}
		filter.Before = store.RunPlace{At: time.UnixMicro(micros), ID: id}
	}
	runs, err := s.Store.Runs(ctx, filter, size+1)
	if err != nil {
		return nil, "", err
	}
	if len(runs) > size {
		runs = runs[:size]
		next = base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d %s", runs[size-1].CreatedAt.UnixMicro(), runs[size-1].ID))
	}
	listed, err := s.listRunsOf(ctx, repositories, runs...)
	return listed, next, err
}

var commitPrefix = lazy.Regexp(`^(?:[0-9a-f]{4,64})?$`)

func checkpointFilter(query url.Values) (f store.CheckpointFilter, err error) {
	if f.Before, err = wholeNumber(query, "cursor", math.MaxInt32); err != nil {
		return f, errBadCursor
	}
	if f.Commit = strings.ToLower(strings.TrimSpace(query.Get("commit"))); !commitPrefix.MatchString(f.Commit) {
		return f, badRequest("`commit` takes a commit's id, or at least its first four digits.")
	}
	if !slices.Contains([]string{"", "true", "false"}, query.Get("side_doors")) {
		return f, badRequest("`side_doors` takes `true` or `false`.")
	}
	f.SideDoors = query.Get("side_doors") == "true"
	f.Number, err = wholeNumber(query, "pull_request", math.MaxInt32)
	return f, err
}

// A chainPage is a page of one branch's chain.
type chainPage struct {
	store.Chain
	Chains  []store.Chain // all of the repository's
	Filter  store.CheckpointFilter
	Entries []ledger.Entry
	Next    string
}

// pageOfChain reads the chain of the branch that a query names, or else of the default branch, or else the first.
func (s *site) pageOfChain(ctx context.Context, repository store.Repository, query url.Values, size int) (page chainPage, err error) {
	if page.Filter, err = checkpointFilter(query); err != nil {
		return page, err
	}
	if page.Chains, err = s.Store.Chains(ctx, repository.ID); err != nil {
		return page, err
	}
	place := func(branch string) int {
		return slices.IndexFunc(page.Chains, func(c store.Chain) bool { return c.Branch == branch })
	}
	switch asked := query.Get("branch"); {
	case asked != "" && place(asked) < 0:
		return page, errNotFound
	case asked != "":
		page.Chain = page.Chains[place(asked)]
	case len(page.Chains) > 0:
		page.Chain = page.Chains[max(place(repository.DefaultBranch), 0)]
	default:
		page.Branch = repository.DefaultBranch
	}
	if page.Entries, err = ledger.Page(ctx, s.Store, repository.ID, page.Branch, page.Filter, size+1); len(page.Entries) > size {
		page.Entries = page.Entries[:size]
		page.Next = strconv.Itoa(page.Entries[size-1].Sequence)
	}
	return page, err
}

// A pager links a page of a list to the first and to the next.
type pager struct{ Newest, Older string }

func (v *renderer) pagerOf(address *url.URL, next string) pager {
	var links pager
	query := address.Query()
	if query.Has("cursor") {
		query.Del("cursor")
		links.Newest = v.root + address.EscapedPath() + "?" + query.Encode()
	}
	if next != "" {
		query.Set("cursor", next)
		links.Older = v.root + address.EscapedPath() + "?" + query.Encode()
	}
	return links
}
