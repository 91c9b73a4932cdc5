package git

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func TestNothingIsFetchedWhileNothingIsNew(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	first := repo.Import("main", files{"a": "1"})
	repo.Import("main-2", files{"a": "other"})
	url, fetches := serveCounting(t, repo)
	mirror := openMirror(t, newMirrors(t), 1, url)
	tipOf(t, mirror, "main")
	equal(t, "tip", tipOf(t, mirror, "main"), first)
	equal(t, "trace", must(mirror.Trace(t.Context(), first, 10))(t), nil)
	equal(t, "fetches", fetches.Load(), 1)

	second := repo.Import("main", files{"a": "2"}, first)
	equal(t, "tip after a push", tipOf(t, mirror, "main"), second)
	repo.Git("update-ref", "refs/heads/main", first)
	equal(t, "tip after a rewind", tipOf(t, mirror, "main"), first)
	equal(t, "fetches", fetches.Load(), 2)
}

func TestOnlyAWholeAnswerShowsThatATraceIsAbsent(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	head, backend := repo.Import("main", nil), repo.Handler(token)
	repo.Git("update-ref", traceRefs+head, repo.Import("scratch", files{traceFile: "{}"}))
	other := packet(head + " refs/heads/main")
	for _, answer := range []string{"", "000", other, other[:20], "0002", packet("ERR busy") + "0000", "0000" + other, strings.Repeat(other, maxPeekBytes/50) + "0000"} {
		var asked atomic.Bool
		mirror := openMirror(t, newMirrors(t), 1, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if asked.Swap(true) {
				backend.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
			_, _ = w.Write([]byte(answer)) // the client may stop listening
		}))
		equal(t, "trace", string(must(mirror.Trace(t.Context(), head, 10))(t)), "{}")
	}
}
