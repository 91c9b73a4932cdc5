package githubtest

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-github/v66/github"
)

func (w *world) comment() int {
	return w.try("POST", repoPath+"/issues/1/comments", `{"body": "hello"}`).status
}

func TestAWriteCanFailBeLostOrComeLate(t *testing.T) {
	w := newWorld(t)
	pr := w.open("a")
	w.Inject(Fault{Kind: Fail, Calls: "POST /comments", Status: 503, Times: 1})
	equal(t, w.get(repoPath+"/issues/1/comments").status, 200)
	equal(t, w.comment(), 503)
	equal(t, len(pr.Comments()), 0)

	w.Inject(Fault{Kind: LostReply, Times: 1})
	equal(t, w.comment(), 0)
	equal(t, len(pr.Comments()), 1)

	late := w.Inject(Fault{Kind: LateWrite})
	equal(t, w.comment(), 502)
	equal(t, len(pr.Comments()), 1)
	late.Lift()
	equal(t, len(pr.Comments()), 2)
	equal(t, w.comment(), 201)
}

func TestACallCanHang(t *testing.T) {
	w := newWorld(t)
	pr := w.open("a")
	hang := w.Inject(Fault{Kind: Hang, Calls: "/comments"})
	status := make(chan int)
	go func() { status <- w.comment() }()
	hang.WaitHit()
	equal(t, len(pr.Comments()), 0)

	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		w.Wait("the second call", func() bool { return hang.Hits() == 2 })
		giveUp()
	}()
	_, _, err := w.api.Issues.ListComments(ctx, owner, name, 1, nil)
	equal(t, errors.Is(err, context.Canceled), true)
	hang.Lift()
	equal(t, <-status, 201)
}

func TestRateLimitsLookAsGoGitHubExpects(t *testing.T) {
	w := newWorld(t)
	limit := w.Inject(Fault{Kind: SecondaryLimit, Status: 429, Times: 1, For: time.Minute})
	w.get(repoPath)
	refused := w.get(repoPath)
	equal(t, refused.status, 429)
	equal(t, ok(time.ParseDuration(refused.header.Get("Retry-After")+"s")) > 30*time.Second, true)
	limit.Lift()
	equal(t, w.get(repoPath).status, 200)

	w.Inject(Fault{Kind: SecondaryLimit, For: time.Minute})
	_, _, err := w.api.Repositories.Get(t.Context(), owner, name)
	_, secondary := errors.AsType[*github.AbuseRateLimitError](err)
	equal(t, secondary, true)

	w = populate(t, New(t))
	w.Inject(Fault{Kind: PrimaryLimit, Times: 1, For: time.Minute})
	_, _, err = w.api.Repositories.Get(t.Context(), owner, name)
	_, primary := errors.AsType[*github.RateLimitError](err)
	equal(t, primary, true)
	equal(t, w.get("/installation/repositories", "Authorization", "token "+w.Install("other").Token()).status, 200)
}

func TestGitCanBreakOrBeSlow(t *testing.T) {
	w := newWorld(t)
	for kind, works := range map[FaultKind]bool{Fail: false, CutOff: false, Hang: true} {
		fault := w.Inject(Fault{Kind: kind, Calls: "git POST", For: time.Millisecond})
		_, err := tryGit(t.TempDir(), "clone", "--bare", cloneURL(w.repo, w.token))
		equal(t, err == nil, works)
		equal(t, fault.Hits() > 0, true)
		equal(t, w.get(repoPath).status, 200)
		fault.Lift()
	}
}

func TestFaultsFollowTheSeed(t *testing.T) {
	statuses := func(seed uint64) (seen []int) {
		w := populate(t, New(t, Options{Seed: seed}))
		w.Inject(Fault{Kind: Fail, Rate: 0.5})
		for range 20 {
			seen = append(seen, w.get(repoPath).status)
		}
		return seen
	}
	equal(t, statuses(1), statuses(1))
	equal(t, slices.Equal(statuses(1), statuses(2)), false)
}
