package ledger_test

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

func TestATaskWaitsForACheckpointAndAForcePushUndoesIt(t *testing.T) {
	s := begin(t, scoped, tasks)
	root := s.repo.SHA("main")
	first, second := s.propose("src", "Task: T-1", "success"), s.propose("src", "Task: T-2", "failure")
	merged := first.Merge(githubtest.Squash, maintainer)
	second.WaitCheck("success")

	s.repo.ForcePush("main", root, s.edit("docs"))
	second.WaitCheck("failure", "not a checkpoint yet")
	entries := s.chain(start, "accepted", forced, forced)
	if !entries[1].Gone || entries[0].Gone || entries[2].Commit != root || !slices.Equal(entries[2].Removed, []string{merged}) || s.finished("T-1") {
		t.Errorf("%+v", entries)
	}

	s.propose("src", "Task: T-1", "success").Merge(githubtest.Squash, maintainer)
	second.WaitCheck("success")
	s.chain(start, "accepted", forced, forced, "accepted")
}

func TestAForcePushUndoesOnlyWhatItRemoves(t *testing.T) {
	s := begin(t, scoped, tasks)
	s.propose("src", "Task: T-1", "success").Merge(githubtest.Squash, maintainer)
	s.chain(start, "accepted")
	pr := s.propose("src", "", "success")
	pr.Merge(githubtest.MergeCommit, maintainer)
	s.chain(start, "accepted", "accepted")
	s.repo.ForcePush("main", pr.Head()) // a commit that has no record
	if entries := s.chain(start, "accepted", "accepted", forced); entries[1].Gone || !entries[2].Gone || !s.finished("T-1") {
		t.Errorf("%+v", entries)
	}
}

func TestAForcePushWhileTheServerIsAwayAndItsMirrorLost(t *testing.T) {
	s := begin(t, scoped)
	root := s.repo.SHA("main")
	s.repo.Push("main", s.edit("docs"))
	s.chain(start, direct)
	s.Stop()
	s.repo.ForcePush("main", root)
	if err := os.RemoveAll(filepath.Join(s.Config.DataDir, "mirrors")); err != nil {
		t.Fatal(err)
	}
	s.Start()
	s.chain(start, direct, forced)
}

// After "git pull" and "git push" the former tip is a second parent. Nothing is lost, so it is no force push.
func TestAPushThatMergesTheBranchIntoLocalWork(t *testing.T) {
	s := begin(t, scoped, tasks)
	s.repo.Push("local", s.edit("docs"))
	s.propose("src", "Task: T-1", "success").Merge(githubtest.Squash, maintainer)
	s.chain(start, "accepted")
	s.repo.ForcePush("main", s.repo.Push("local", commit{Merge: "main"}))
	if s.chain(start, "accepted", direct, direct); !s.finished("T-1") {
		t.Error("the task's commit is still on the branch")
	}
}

func TestMergesThatNoDeliveryTellsOf(t *testing.T) {
	s := begin(t, scoped)
	queued, rebased := s.propose("src", "", "success"), s.propose("src", "", "success")
	forked := s.repo.Open(proposal{By: "visitor", Body: "Task: none", From: s.repo.Fork("visitor"), Files: s.edit("src").Files})
	rebased.Push(s.edit("src"))
	group := queued.Enqueue(githubtest.Squash)
	s.Settle()

	s.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	s.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "/commits/ /pulls", Status: 422})
	group.Merge()
	rebased.Merge(githubtest.Rebase, maintainer)
	forked.Merge(githubtest.Rebase, maintainer)
	s.wake(store.Sweep, "")
	s.chain(start, "accepted", "accepted", "accepted", bypass)
}

func TestDoubledAndLateDeliveriesAndFaultsRecordNothingTwice(t *testing.T) {
	s := begin(t, scoped)
	pulls := []*githubtest.Pull{s.propose("src", "", "success"), s.propose("src", "", "success"), s.propose("src", "", "success")}
	s.Disrupt(githubtest.DeliveryFaults{Double: 0.5, Delay: 0.5})
	s.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "GET /check-runs", Times: 3})
	for _, pr := range pulls {
		pr.Merge(githubtest.Squash, maintainer)
	}
	s.Release()
	s.Stop()
	s.Start()
	s.chain(start, "accepted", "accepted", "accepted")
	s.wake(store.Ledger, "main")
	s.chain(start, "accepted", "accepted", "accepted")
}

// relay puts a proxy between the server and GitHub. While the pointer is set, the API
// shows pull request 1 as that JSON and lists none, whatever git holds.
func (s *story) relay() *atomic.Pointer[string] {
	var shown atomic.Pointer[string]
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.URL)))
	proxy.ModifyResponse = func(response *http.Response) error {
		body := shown.Load()
		if body == nil || !strings.Contains(response.Request.URL.Path, "/pulls") {
			return nil
		}
		if !strings.HasSuffix(response.Request.URL.Path, "/pulls/1") {
			body = new("[]")
		}
		_ = response.Body.Close()
		response.StatusCode, response.Header, response.Body = http.StatusOK, http.Header{}, io.NopCloser(strings.NewReader(*body))
		return nil
	}
	front := httptest.NewServer(proxy)
	s.t.Cleanup(front.Close)
	s.Stop()
	s.Config.Credentials.GitHubURL = front.URL
	s.Start()
	return &shown
}

func TestAMergeThatTheAPIDoesNotShowYet(t *testing.T) {
	s := begin(t, scoped)
	shown := s.relay()
	pr := s.propose("src", "", "success")
	s.Hold()
	shown.Store(new(`{"number": 1, "state": "open"}`))
	pr.Merge(githubtest.Squash, maintainer)
	s.wake(store.Ledger, "main")
	if entries := s.entries("main"); len(entries) != 1 {
		t.Fatalf("it is too early to say: %+v", entries)
	}
	shown.Store(nil)
	s.chain(start, "accepted") // by its own timer: the deliveries are still held
}

// GitHub calls a pull request merged once its head is pushed to the base.
func TestAMergeMadeByHand(t *testing.T) {
	for name, c := range map[string]struct {
		push func(s *story, head string) string
		want []string
	}{
		"fast-forward": {func(s *story, head string) string { return s.repo.ForcePush("main", head) }, []string{start, "accepted", "accepted"}},
		"clean":        {func(s *story, head string) string { return s.repo.Push("main", commit{Merge: head}) }, []string{start, "accepted"}},
		"with more in it": {func(s *story, head string) string {
			return s.repo.Push("main", commit{Merge: head, Files: s.edit("docs").Files})
		}, []string{start, bypass}},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, scoped)
			shown := s.relay()
			pr := s.propose("src", "", "success")
			head := pr.Push(s.edit("src"))
			pr.WaitCheck("success")
			s.Settle()
			s.Hold()
			tip := c.push(s, head)
			shown.Store(new(fmt.Sprintf(
				`{"number": 1, "state": "closed", "merged_at": %q, "merge_commit_sha": %q, "head": {"sha": %q}, "base": {"ref": "main"}}`,
				s.Now().Format(time.RFC3339), tip, head)))
			s.wake(store.Ledger, "main")
			s.chain(c.want...)
		})
	}
}

func TestACommitThatMayBeAMergeIsWaitedForButNotForEver(t *testing.T) {
	s := begin(t, scoped)
	s.repo.Open(proposal{By: agent, Files: files{"src/pay.go": "package pay\n"}}).WaitCheck("success")
	s.repo.Push("main", s.edit("docs"))
	s.chain(start, direct) // no open pull request changes that path

	s.repo.Push("main", commit{Files: files{"src/pay.go": "package pay\n"}})
	s.Settle()
	s.Stop()
	s.Start()
	s.wake(store.Ledger, "main")
	audit := s.audit(ledger.Scope{})
	if n := audit.Counts(); n != (ledger.Counts{Records: 2, SideDoors: 1, Unchecked: 1}) {
		t.Fatalf("it is too early to say:\n%s", audit.Text())
	}
	s.outwait()
	s.chain(start, direct, direct)
}

func TestRecordsOutliveARotation(t *testing.T) {
	s := begin(t, scoped)
	old, err := artifacts.ParsePublicKeys(s.Get("/keys"))
	if err != nil {
		t.Fatal(err)
	}
	pr := s.propose("src", "", "success")
	s.Stop()
	s.Config.SigningKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	s.Start()
	pr.Merge(githubtest.Squash, maintainer)
	if entries := s.chain(start, "accepted"); entries[0].Signer == entries[1].Signer {
		t.Error("the key did not change")
	}
	contains(t, s.audit(ledger.Scope{Keys: old}).Text(), "Damaged: record 2: the signature does not hold by any trusted key")
}
