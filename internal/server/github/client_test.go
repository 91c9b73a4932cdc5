package github

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func items(count int) string {
	return "[" + strings.TrimSuffix(strings.Repeat(`{"id": 1},`, count), ",") + "]"
}

func next(query string) string {
	return `<https://api.example.com/repositories/3/list?` + query + `>; rel="next"`
}

func TestReadsAreAlwaysRevalidated(t *testing.T) {
	s := script(t, reply(200, `{"id": 1}`, "ETag", `W/"a"`), reply(304, ""), reply(200, `{"id": 2}`, "ETag", `"b"`), reply(304, ""), saying(404, "Not Found"))
	for _, want := range []int64{1, 1, 2, 2} {
		repository, err := s.repo.Get(t.Context())
		succeeds(t, err)
		equal(t, repository.ID, want)
	}
	fails(t, errorOf(s.repo.Get(t.Context())), ErrNotFound, "404")
	fails(t, errorOf(s.app.Installation(2).Repo("acme", "pay").Get(t.Context())), ErrNotFound, "404")
	var sent []string
	for _, request := range s.seen() {
		sent = append(sent, request.header.Get("If-None-Match"))
	}
	equal(t, sent, []string{"", `W/"a"`, `W/"a"`, `"b"`, `"b"`, ""})
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache(3 * (1000 + entryOverhead))
	put := func(url string, size int) { c.put(&cachedReply{url: url, body: make([]byte, size-len(url))}) }
	kept := func() (urls string) {
		for _, url := range slices.Backward(c.byURL.Keys()) {
			urls += url
		}
		return urls
	}
	for _, url := range []string{"a", "b", "c", "c"} {
		put(url, 1000)
	}
	c.get("a")
	put("d", 1000)
	equal(t, kept(), "dac")
	put("e", 2000)
	equal(t, kept(), "ed")
	put("d", 9000)
	equal(t, kept(), "e")
	equal(t, c.size, 2000+entryOverhead)
}

func TestListsAreReadToTheEnd(t *testing.T) {
	s := script(t,
		reply(200, items(30), "Link", next("page=2"), "ETag", `"1"`), reply(200, items(5), "ETag", `"2"`),
		reply(304, ""))
	for range 2 {
		comments, err := s.repo.Comments(t.Context(), 7)
		succeeds(t, err)
		equal(t, len(comments), 35)
	}
	equal(t, s.lines()[3], "GET /repos/acme/pay/issues/7/comments?page=2&per_page=100")
}

func TestAListThatGrowsPastAFullPage(t *testing.T) {
	s := script(t, reply(200, items(100), "ETag", `"1"`), reply(200, "[]"), reply(304, ""), reply(200, items(1)))
	for _, want := range []int{100, 101} {
		reviews, err := s.repo.Reviews(t.Context(), 7)
		succeeds(t, err)
		equal(t, len(reviews), want)
	}
}

func TestPartOfAListIsAnError(t *testing.T) {
	for words, step := range map[string]http.HandlerFunc{
		"500":                 reply(500, ""),
		"vanished":            reply(404, ""),
		"not the JSON":        reply(200, ""),
		"limit of 1000 pages": reply(200, items(1), "Link", next("page=2")),
		"limit of 256 MiB":    reply(200, "["+strings.Repeat(" ", 16<<20)+"]", "Link", next("page=2")),
	} {
		s := script(t, reply(200, items(1), "Link", next("page=2")), step)
		reviews, err := s.repo.Reviews(t.Context(), 7)
		fails(t, err, nil, words)
		equal(t, reviews, nil)
	}
}

func TestNamesStayText(t *testing.T) {
	s := script(t, reply(200, "{}"))
	ctx := t.Context()
	succeeds(t, errorOf(s.repo.BranchTip(ctx, "fix/#1 100%é?")))
	succeeds(t, errorOf(s.repo.CanWrite(ctx, "../x[bot]")))
	succeeds(t, errorOf(s.repo.WorkflowRuns(ctx, "a b.yml", RunFilter{Branch: "c++&event=push"})))
	succeeds(t, errorOf(s.repo.CheckRuns(ctx, "abc", "exitcheck (preview)", 0)))
	fails(t, errorOf(s.repo.File(ctx, "a/../../b", 1)), ErrInvalid, "..")
	fails(t, errorOf(s.repo.BranchTip(ctx, "a/../../b")), ErrNotFound, `named ".."`)
	fails(t, errorOf(s.repo.BranchTip(ctx, "")), ErrNotFound, `named ""`)
	equal(t, s.lines(), []string{
		"GET /repos/acme/pay/git/ref/heads/fix/%231%20100%25%C3%A9%3F",
		"GET /repos/acme/pay/collaborators/..%2Fx%5Bbot%5D/permission",
		"GET /repos/acme/pay/actions/workflows/a%20b.yml/runs?branch=c%2B%2B%26event%3Dpush&per_page=100",
		"GET /repos/acme/pay/commits/abc/check-runs?check_name=exitcheck+%28preview%29&filter=all&per_page=100",
	})
}

func TestAnyNameIsOneSegment(t *testing.T) {
	s := script(t, fine)
	var sent string
	s.repo.client = s.app.newClient(func(req *http.Request) (*http.Response, error) {
		sent = req.URL.String()
		return nil, ErrForbidden
	})
	names := rapid.StringOfN(rapid.RuneFrom([]rune("a./%2eF?#:;@\\ +é\n\x00")), 0, 8, -1)
	for seed := range 2000 {
		name := names.Example(seed)
		_, err := s.repo.WorkflowState(t.Context(), name)
		if name == "" || name == "." || name == ".." {
			fails(t, err, ErrNotFound, "nothing on GitHub")
			continue
		}
		fails(t, err, ErrForbidden, "GET /repos/acme/pay/actions/workflows/")
		equal(t, sent, fmt.Sprintf("%s/api/v3/repos/acme/pay/actions/workflows/%s", s.url, url.PathEscape(name)))
	}
}
