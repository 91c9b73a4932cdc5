package git

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"exitcheck/internal/rig/gittest"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/acme/widgets.git"
}

// serveCounting also counts the fetches, each of which starts with one GET.
func serveCounting(t *testing.T, repo *gittest.Repo) (url string, fetches *atomic.Int64) {
	backend, fetches := repo.Handler(token), new(atomic.Int64)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fetches.Add(1)
		}
		backend.ServeHTTP(w, r)
	}), fetches
}

func tipOf(t testing.TB, mirror *Mirror, branch string) string {
	t.Helper()
	return must(mirror.Fetch(t.Context(), []string{branch}, nil))(t)[branch]
}

func TestFetch(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	url, fetches := serveCounting(t, repo)
	mirror, ctx := openMirror(t, newMirrors(t), 1, url), t.Context()
	_, err := mirror.Fetch(ctx, []string{"main"}, nil)
	fails(t, err, ErrNoBranch, "main")

	root := repo.Import("main", files{"a": "1"})
	odd := repo.Import("-it's/é", files{"a": "2"}, root)
	pull := repo.Import("gone", files{"a": "3"}, root)
	repo.Git("update-ref", "-d", "refs/heads/gone")
	fetches.Store(0)
	equal(t, "tips", must(mirror.Fetch(ctx, []string{"main", "-it's/é", "main"}, []string{pull, root}))(t), map[string]string{"main": root, "-it's/é": odd})
	must(mirror.Fetch(ctx, nil, []string{pull}))(t)
	equal(t, "fetches", fetches.Load(), 1)
	equal(t, "changes", summary(t, &mirror.Repo, odd, pull), []string{"~a"})

	rewritten := repo.Import("-it's/é", files{"b": "1"}, root)
	equal(t, "tip after a forced push", tipOf(t, mirror, "-it's/é"), rewritten)

	repo.Git("tag", "refs/heads/gone", root)
	for _, branch := range []string{"gone", "", "ma*", "main:x", "main\nmain"} {
		_, err = mirror.Fetch(ctx, []string{"main", branch}, nil)
		fails(t, err, ErrNoBranch, "")
	}
	for _, id := range []string{noSuch, repo.Git("rev-parse", root+"^{tree}"), repo.Git("rev-parse", root+":a")} {
		_, err = mirror.Fetch(ctx, []string{"main"}, []string{id})
		fails(t, err, ErrNoCommit, id)
	}
}

func countPacked(t *testing.T, s *store) int {
	t.Helper()
	var ids bytes.Buffer
	for name := range s.view().Packs {
		ok(t, appendIndexed(&ids, s.packPath(name+".idx")))
	}
	return strings.Count(ids.String(), "\n")
}

func TestFetchesAreIncrementalAcrossRestartsAndRenames(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	tip := repo.Import("main", files{"a": "0"})
	for i := range 3 {
		tip = repo.Import("main", files{"a": fmt.Sprint(i + 1)}, tip)
		mirror := openMirror(t, must(NewMirrors(dir, 0))(t), 1, repo.Serve(token))
		equal(t, "tip", tipOf(t, mirror, "main"), tip)
		equal(t, "commits and trees", countPacked(t, mirror.store), 2*(i+2))
	}
}

func TestConcurrentFetchesSeeNewTipsAndPacksStayFew(t *testing.T) {
	t.Parallel()
	repo, mirrors := gittest.New(t), newMirrors(t)
	root, url := repo.Import("main", files{"a": "0"}), repo.Serve(token)
	var group sync.WaitGroup
	for worker := range 6 {
		group.Go(func() {
			t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
				branch, tip := fmt.Sprint("topic", worker), root
				for round := range 5 {
					content := fmt.Sprint(worker, round)
					tip = repo.Import(branch, files{"a": content}, tip)
					mirror := openMirror(t, mirrors, 1, url)
					equal(t, "tips", must(mirror.Fetch(t.Context(), []string{"main", branch}, nil))(t), map[string]string{"main": root, branch: tip})
					equal(t, "text", contentAt(t, &mirror.Repo, tip, "a"), content)
					mirror.Close()
				}
			})
		})
	}
	group.Wait()
	s := mirrors.stores[1].store
	equal(t, "rebuilds", s.view().epoch, 0)
	if packs := must(filepath.Glob(s.packPath("*.pack")))(t); len(packs) > maxPacks+6 {
		t.Errorf("%d packs after 60 fetches", len(packs))
	}
	equal(t, "litter", len(must(os.ReadDir(mirrors.workDir()))(t)), 0)
}

func TestALongCloneBlocksNoOtherRepository(t *testing.T) {
	t.Parallel()
	repo, mirrors := gittest.New(t), newMirrors(t)
	tip, backend := repo.Import("main", nil), repo.Handler(token)
	started, proceed := make(chan struct{}, 10), make(chan struct{})
	slow := openMirror(t, mirrors, 1, serve(t, func(w http.ResponseWriter, r *http.Request) {
		started <- struct{}{}
		<-proceed
		backend.ServeHTTP(w, r)
	}))
	done := make(chan error)
	go func() {
		_, err := slow.Fetch(t.Context(), []string{"main"}, nil)
		done <- err
	}()
	<-started
	equal(t, "tip", tipOf(t, openMirror(t, mirrors, 2, repo.Serve(token)), "main"), tip)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := slow.Fetch(cancelled, []string{"main"}, nil)
	fails(t, err, context.Canceled, "waiting for the first clone")
	mirrors.patience = 0
	_, err = slow.Fetch(t.Context(), []string{"main"}, nil)
	fails(t, err, ErrCloning, "still under way")
	close(proceed)
	ok(t, <-done)
}

func TestADamagedMirrorMendsItself(t *testing.T) {
	t.Parallel()
	eachFile := func(pattern string, change func([]byte) []byte) func(*testing.T, *Mirror) {
		return func(t *testing.T, m *Mirror) {
			for _, path := range must(filepath.Glob(filepath.Join(m.store.dir, pattern)))(t) {
				data := change(must(os.ReadFile(path))(t))
				if ok(t, os.Remove(path)); data != nil {
					ok(t, os.WriteFile(path, data, 0o600))
				}
			}
		}
	}
	scramble := func(from int) func([]byte) []byte {
		return func(data []byte) []byte {
			for i := from; i < len(data)-40; i++ {
				data[i] ^= 0x55
			}
			return data
		}
	}
	for name, damage := range map[string]func(*testing.T, *Mirror){
		"cache deleted":     func(t *testing.T, m *Mirror) { ok(t, os.RemoveAll(m.mirrors.dir)) },
		"merges deleted":    func(t *testing.T, m *Mirror) { ok(t, os.RemoveAll(filepath.Join(m.dir, "objects"))) },
		"packs deleted":     eachFile("pack/*.pack", func([]byte) []byte { return nil }),
		"packs cut short":   eachFile("pack/*.pack", func(data []byte) []byte { return data[:len(data)/2] }),
		"packs scrambled":   eachFile("pack/*.pack", scramble(14)),
		"indexes scrambled": eachFile("pack/*.idx", scramble(1032)),
		"a file for the packs": func(t *testing.T, m *Mirror) {
			ok(t, os.RemoveAll(m.store.packPath("")))
			ok(t, os.WriteFile(m.store.packPath(""), nil, 0o600))
		},
		"list scrambled": eachFile("contents.json", scramble(0)),
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", restart ", restart), func(t *testing.T) {
				t.Parallel()
				repo := gittest.New(t)
				root := repo.Import("main", files{"a": fileOf("a")})
				base, head := repo.Import("main", files{"a": fileOf("a", 1)}, root), repo.Import("topic", files{"a": fileOf("a", 20)}, root)
				mirror := mirrorOf(t, repo, base, head)
				merge := must(mirror.Merge(t.Context(), base, head))(t)
				damage(t, mirror)
				if restart {
					mirror = openMirror(t, must(NewMirrors(mirror.mirrors.dir, 0))(t), 1, mirror.remote.URL)
					must(mirror.Fetch(t.Context(), []string{"main"}, []string{head}))(t)
					merge = must(mirror.Merge(t.Context(), base, head))(t)
				}
				equal(t, "is an ancestor", must(mirror.IsAncestor(t.Context(), root, head))(t), true)
				equal(t, "edits", describe(must(mirror.Edits(t.Context(), base, merge.Tree, nil))(t)), []string{"a>a -20,1+20,1"})
			})
		}
	}
}

func TestAWrongIDOrLitterCostsNoClone(t *testing.T) {
	t.Parallel()
	repo, dir := gittest.New(t), t.TempDir()
	tip := repo.Import("main", files{"a": "1"})
	url, fetches := serveCounting(t, repo)
	tipOf(t, openMirror(t, must(NewMirrors(dir, 0))(t), 1, url), "main")
	before := fingerprint(t, filepath.Join(dir, "1.mirror"))
	repo.At(dir).Write(files{"1.mirror/pack/pack-half.pack": "PACK", "unfinished/x/packed-refs.lock": ""})

	mirrors := must(NewMirrors(dir, 0))(t)
	equal(t, "files", fingerprint(t, dir), before)
	mirror := openMirror(t, mirrors, 1, url)
	must(mirror.Fetch(t.Context(), nil, []string{tip}))(t)
	_, err := mirror.Changes(t.Context(), tip, noSuch)
	fails(t, err, nil, noSuch)
	equal(t, "fetches", fetches.Load(), 1)
}

func TestTheBudgetEvictsIdleMirrorsOldestFirst(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	size := mirrorOf(t, repo, repo.Import("main", files{"a": "1"})).store.size.Load()
	url, dir := repo.Serve(token), t.TempDir()
	onDisk := func() []string {
		names := must(filepath.Glob(filepath.Join(dir, "*"+storeSuffix)))(t)
		for i, name := range names {
			names[i] = strings.TrimSuffix(filepath.Base(name), storeSuffix)
		}
		return names
	}
	mirrors := must(NewMirrors(dir, 3*size))(t)
	tipOf(t, openMirror(t, mirrors, 1, url), "main") // the oldest, but in use
	for _, id := range []int64{2, 3, 2, 4} {
		mirror := openMirror(t, mirrors, id, url)
		tipOf(t, mirror, "main")
		mirror.Close()
	}
	equal(t, "mirrors", onDisk(), []string{"1", "2", "4"})
	must(NewMirrors(dir, size))(t)
	equal(t, "mirrors after a restart with less", onDisk(), []string{"4"})
}

func TestAFullDiskEvictsAndThenSaysSo(t *testing.T) {
	t.Parallel()
	repo, mirrors := gittest.New(t), newMirrors(t)
	repo.Import("main", nil)
	idle, busy := openMirror(t, mirrors, 1, repo.Serve(token)), openMirror(t, mirrors, 2, repo.Serve(token))
	tipOf(t, idle, "main")
	idle.Close()
	attempts := 0
	err := busy.attempt(t.Context(), func() error {
		attempts++
		return &failure{"fetch", 128, "fatal: write error: No space left on device\nfatal: index-pack failed"}
	})
	fails(t, err, ErrDiskFull, "free some space")
	equal(t, "attempts", attempts, 2)
	equal(t, "packs of the idle mirror", slices.Collect(maps.Keys(idle.store.view().Packs)), nil)
	fails(t, diskError(&os.PathError{Op: "write", Path: "x", Err: diskFullErrors[0]}), ErrDiskFull, "free some space")
}
