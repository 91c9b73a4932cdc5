package faulttest

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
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

// delayCheck has GitHub answer the next new check run with an error, and apply it when the fault is lifted.
func (w *world) delayCheck() *githubtest.Injected {
	return w.Inject(fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs", Times: 1, For: patience})
}

func TestAnApprovalDoesNotCountForAFindingThatWasStillOnItsWay(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault
		ciEnds bool
		lag    time.Duration
	}{
		"a late write":           {fault{Kind: githubtest.LateWrite, Calls: "POST /check-runs"}, true, 0},
		"a slow write":           {fault{Kind: githubtest.Hang, Calls: "POST /check-runs"}, true, 0},
		"GitHub's clock is slow": {fault{Kind: githubtest.Hang, Calls: "POST /check-runs"}, true, time.Hour},
		"a late update":          {fault{Kind: githubtest.LateWrite, Calls: "PATCH /check-runs"}, false, 0},
		"a slow update":          {fault{Kind: githubtest.Hang, Calls: "PATCH /check-runs"}, false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, tested, func(_ *server.Config, o *githubtest.Options) { o.Lag = c.lag })
			pr := w.open("src/db/1.sql")
			run := pr.Run("ci.yml")
			if pr.WaitCheck("in_progress"); c.ciEnds {
				finish(run, true)
				pr.WaitCheck("action_required")
			}
			w.recovers()
			c.Times, c.For = 1, patience
			onItsWay := w.Inject(c.fault)
			refused := w.Inject(fault{Kind: githubtest.Fail, Calls: "POST /check-runs"})
			pr.SetBody("Escalate: this drops a table")
			onItsWay.WaitHit()
			pr.Approve(maintainer, "")
			onItsWay.Lift()
			if refused.Lift(); !c.ciEnds {
				w.recovers()
				finish(run, true)
			}
			pr.WaitCheck("action_required", "drops a table")
			if w.recovers(); slices.Contains(w.states(pr), "success") {
				t.Errorf("the check showed %q", w.states(pr))
			}
			pr.Approve(maintainer, "")
			pr.WaitCheck("success")
		})
	}
}

// startAhead starts a world where every change needs an approval, and GitHub's clock is ahead of the server's.
func startAhead(t *testing.T) *world {
	t.Helper()
	w := start(t, "version: 1\nconditions: [approval: {by: [maintainer]}]")
	w.Advance(10 * time.Minute)
	return w
}

func TestAnApprovalCountsForWhatAPendingCheckWasUpdatedTo(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]bool{"answered": false, "its reply is lost": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := start(t, tested)
			pr := w.open("src/db/1.sql")
			pr.WaitCheck("in_progress")
			if w.recovers(); lost {
				w.Inject(fault{Kind: githubtest.LostReply, Calls: "PATCH /check-runs", Times: 1})
			}
			pr.SetBody("Escalate: this drops a table")
			w.recovers()
			pr.Approve(maintainer, "")
			finish(pr.Run("ci.yml"), true)
			pr.WaitCheck("success")
		})
	}
}

// approveOnLanding lets a late escalation land, and approves what it shows.
func approveOnLanding(pr *githubtest.Pull, late *githubtest.Injected) {
	late.Lift()
	pr.WaitCheck("action_required")
	pr.Approve(maintainer, "")
}

// stall returns once the next of some calls hangs.
func (w *world) stall(calls string) *githubtest.Injected {
	hang := w.Inject(fault{Kind: githubtest.Hang, Calls: calls, Times: 1})
	hang.WaitHit()
	return hang
}

func TestAnApprovalCountsForAVerdictThatGitHubShowedLate(t *testing.T) {
	t.Parallel()
	w := startAhead(t)
	late := w.delayCheck()
	refused := w.Inject(fault{Kind: githubtest.Fail, Calls: "POST /check-runs"})
	pr := w.open("src/a.go")
	late.WaitHit()
	// The verdict lands, and is approved, in the middle of a look that has just been told it is not there.
	look := w.stall("GET /reviews")
	approveOnLanding(pr, late)
	refused.Lift()
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForALateVerdictWhoseSecondWriteWasRefused(t *testing.T) {
	t.Parallel()
	w := startAhead(t)
	late := w.delayCheck()
	w.Inject(fault{Kind: githubtest.SecondaryLimit, Calls: "POST /check-runs", Times: 1})
	pr := w.open("src/a.go")
	late.WaitHit()
	look := w.stall("GET /reviews")
	approveOnLanding(pr, late)
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForAVerdictThatALateWriteHasHidden(t *testing.T) {
	t.Parallel()
	w := start(t, tested)
	w.Advance(10 * time.Minute)
	pending := w.delayCheck()
	pr := w.open("src/db/1.sql")
	pending.WaitHit()
	look := w.stall("GET /check-runs")
	verdict := w.delayCheck()
	finish(pr.Run("ci.yml"), true)
	look.Lift()
	verdict.WaitHit()
	look = w.stall("GET /check-runs")
	approveOnLanding(pr, verdict)
	pending.Lift()
	look.Lift()
	pr.WaitCheck("success")
}

func TestAnApprovalCountsForALateVerdictThatAnotherRunFollowed(t *testing.T) {
	t.Parallel()
	w := startAhead(t)
	late := w.delayCheck()
	pr := w.open("src/a.go")
	late.WaitHit()
	look := w.stall("GET /pulls/")
	w.repo.Push("main", commit{Files: files{"README.md": "A new base makes a new run."}})
	pr.SetBody("An edit makes the look urgent.")
	next := w.Inject(fault{Kind: githubtest.Hang, Calls: "GET /reviews", Times: 1})
	look.Lift()
	next.WaitHit()
	approveOnLanding(pr, late)
	next.Lift()
	pr.WaitCheck("success")
}

// openInOutage opens a pull request that cannot be read, and returns once its check says so.
func (w *world) openInOutage() (*githubtest.Pull, *githubtest.Injected) {
	outage := w.Inject(fault{Kind: githubtest.Fail, Calls: "GET /pulls/"})
	pr := w.open("src/a.go")
	pr.WaitCheck("in_progress", "cannot judge this commit yet")
	return pr, outage
}

func TestALastingFaultDoesNotHideTheVerdictThatEndedIt(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	pr, outage := w.openInOutage()
	lost := w.Inject(fault{Kind: githubtest.LostReply, Calls: "PATCH /check-runs", Times: 1})
	outage.Lift()
	lost.WaitHit()
	pr.SetBody("News ends the pause.")
	pr.WaitComment("Accepted")
	w.onlyShowed(pr, "in_progress", "success")
}
