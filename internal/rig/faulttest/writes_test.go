package faulttest

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

func TestALostReplyDoublesNothing(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Inject(fault{Kind: githubtest.LostReply, Calls: "POST /check-runs", Times: 1})
	w.Inject(fault{Kind: githubtest.LostReply, Calls: "POST /comments", Times: 1, Status: http.StatusBadGateway})
	pr := w.open("Makefile")
	pr.WaitComment("Rejected")
	w.Until("the comment to be found", func() bool {
		p, err := w.Store.Pull(t.Context(), w.repo.ID, pr.Number)
		return err == nil && p.Comment.Digest != ""
	})
	if writes := w.Calls().Writes(); len(writes) != 2 || len(pr.Check().Annotations) != 1 {
		t.Errorf("%d annotations, after:%s", len(pr.Check().Annotations), writes)
	}
}

func TestALostReplyDoesNotCancelTheVerdictOfAMergedHead(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	pr := w.open("src/a.go")
	pr.WaitCheck("in_progress")
	w.Settle()
	w.Inject(fault{Kind: githubtest.LostReply, Calls: "PATCH /check-runs"})
	unheard := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /check-runs"})
	finish(pr.Run("ci.yml"), true)
	pr.WaitCheck("success")
	pr.Merge(githubtest.Squash, maintainer)
	unheard.Lift()
	w.recovers()
	w.onlyShowed(pr, "in_progress", "success")
}

func TestALateWriteNeverLeavesAnOlderVerdictStanding(t *testing.T) {
	t.Parallel()
	// With no delivery, only the server's own doubt can find it. With one, it may land however late.
	for name, deliveries := range map[string]githubtest.DeliveryFaults{"told": {}, "untold": {Lose: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, scoped)
			late := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1})
			pr := w.open("src/a.go")
			late.WaitHit()
			w.Inject(fault{Kind: githubtest.Fail, Calls: "/comments", Status: http.StatusUnprocessableEntity})
			pr.SetBody("Escalate: I am not sure")
			pr.WaitCheck("action_required")
			if name == "told" {
				w.Until("the doubt to end", func() bool {
					checks, err := w.Store.CheckRuns(t.Context(), w.repo.ID, pr.Head())
					return err == nil && checks[0].UnsureUntil.IsZero()
				})
			}
			w.Disrupt(deliveries)
			late.Lift()
			pr.WaitCheck("action_required")
			if states := w.states(pr); !slices.Contains(states[1:], "success") {
				t.Errorf("the late write never counted: %q", states)
			}
		})
	}
}

func TestAnApprovalDoesNotCountForAVerdictThatGitHubNeverShowed(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	refused := w.Inject(fault{Kind: githubtest.Fail, Calls: "POST /check-runs"})
	pr := w.open("src/db/1.sql")
	finish(pr.Run("ci.yml"), true)
	refused.WaitHit()
	review := pr.Approve(maintainer, "")
	refused.Lift()
	pr.WaitCheck("action_required")
	w.recovers()
	if states := w.states(pr); slices.Contains(states, "success") {
		t.Errorf("the check showed %q", states)
	}
	review.Dismiss(maintainer)
	w.Settle()
	pr.Approve(maintainer, "")
	pr.WaitCheck("success")
}

// stall returns once the next of some calls hangs.
func (w *world) stall(calls string) *githubtest.Injected {
	hang := w.Inject(fault{Kind: githubtest.Hang, Calls: calls, Times: 1})
	hang.WaitHit()
	return hang
}

// In these four, GitHub's clock is ahead. Its time of the check is then of no use, and the server needs its own.
func TestAnApprovalCountsForAVerdictThatGitHubShowedLate(t *testing.T) {
	t.Parallel()
	w := start(t, "version: 1\nconditions: [approval: {by: [maintainer]}]")
	w.Advance(10 * time.Minute)
	late := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
	refused := w.Inject(fault{Kind: githubtest.Fail, Calls: "POST /check-runs"})
	pr := w.open("src/a.go")
	late.WaitHit()
	// The verdict lands, and is approved, in the middle of a look that has just been told it is not there.
	look := w.stall("GET /reviews")
	late.Lift()
	pr.WaitCheck("action_required")
	pr.Approve(maintainer, "")
	refused.Lift()
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForALateVerdictWhoseSecondWriteWasRefused(t *testing.T) {
	t.Parallel()
	w := start(t, "version: 1\nconditions: [approval: {by: [maintainer]}]")
	w.Advance(10 * time.Minute)
	late := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
	w.Inject(fault{Kind: githubtest.SecondaryLimit, Calls: "POST /check-runs", Times: 1})
	pr := w.open("src/a.go")
	late.WaitHit()
	look := w.stall("GET /reviews")
	late.Lift()
	pr.WaitCheck("action_required")
	pr.Approve(maintainer, "")
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForAVerdictThatALateWriteHasHidden(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Advance(10 * time.Minute)
	pending := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
	pr := w.open("src/db/1.sql")
	pending.WaitHit()
	look := w.stall("GET /check-runs")
	verdict := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
	finish(pr.Run("ci.yml"), true)
	look.Lift()
	verdict.WaitHit()
	look = w.stall("GET /check-runs")
	verdict.Lift()
	pr.WaitCheck("action_required")
	pr.Approve(maintainer, "")
	pending.Lift()
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForALateVerdictThatAnotherRunFollowed(t *testing.T) {
	t.Parallel()
	w := start(t, "version: 1\nconditions: [approval: {by: [maintainer]}]")
	w.Advance(10 * time.Minute)
	late := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
	pr := w.open("src/a.go")
	late.WaitHit()
	look := w.stall("GET /pulls/")
	w.repo.Push("main", commit{Files: files{"README.md": "A new base makes a new run."}})
	pr.SetBody("An edit makes the look urgent.")
	next := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /reviews", Times: 1})
	look.Lift()
	next.WaitHit()
	late.Lift()
	pr.WaitCheck("action_required")
	pr.Approve(maintainer, "")
	next.Lift()
	pr.WaitCheck("success")
}

func TestALastingFaultDoesNotHideTheVerdictThatEndedIt(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/"})
	pr := w.open("src/a.go")
	pr.WaitCheck("in_progress", "cannot judge this commit yet")
	lost := w.Inject(fault{Kind: githubtest.LostReply, Calls: "PATCH /check-runs", Times: 1})
	outage.Lift()
	lost.WaitHit()
	pr.SetBody("News ends the pause.")
	pr.WaitComment("Accepted")
	w.onlyShowed(pr, "in_progress", "success")
}

func TestOnlyAPassThatStoodAtTheMergeIsPutBack(t *testing.T) {
	t.Parallel()
	merge := func(pr *githubtest.Pull) { pr.Merge(githubtest.Squash, maintainer) }
	for name, c := range map[string]struct {
		before, after func(*githubtest.Pull) // the notice of a fault lands
		want          string
	}{
		"merged on the pass":   {before: merge, want: "success"},
		"merged while pending": {after: merge, want: "cancelled"},
		"closed":               {before: func(pr *githubtest.Pull) { pr.Close() }, want: "cancelled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, scoped)
			pr := w.open("src/a.go")
			pr.WaitComment("Accepted")
			pass := pr.Check()
			outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/"})
			notice := w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: time.Minute})
			pr.SetBody("An edit.")
			notice.WaitHit()
			if c.before != nil {
				c.before(pr)
			}
			if notice.Lift(); c.after != nil {
				c.after(pr)
			}
			outage.Lift()
			w.recovers()
			w.onlyShowed(pr, "success", "in_progress", c.want)
			if now := pr.Check(); c.want == "success" && (now.Summary != pass.Summary || now.Text != pass.Text || now.DetailsURL != pass.DetailsURL) {
				t.Errorf("it was\n%+v\nand is\n%+v", pass, now)
			}
		})
	}
}

func TestThePassOfAMergeGroupIsPutBack(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	pr := w.open("src/a.go")
	pr.WaitComment("Accepted")
	group := pr.Enqueue(githubtest.Squash)
	pass := group.WaitCheck("success")
	w.Settle()
	outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/"})
	pass.Rerun(maintainer)
	w.Until("the group's turn to fail", func() bool { return outage.Hits() > 0 })
	w.Hold()
	group.Merge()
	group.WaitCheck("in_progress", "cannot judge this commit yet")
	w.Shuffle()
	outage.Lift()
	if now := group.WaitCheck("success"); now.DetailsURL != pass.DetailsURL {
		t.Errorf("it was %s and is %s", pass, now)
	}
}
