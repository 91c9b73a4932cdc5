package faulttest

import (
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
)

const asks = "Escalate: I am not sure"

func merge(pr *githubtest.Pull) { pr.Merge(githubtest.Squash, maintainer) }

func TestOnlyAPassThatStoodAtTheMergeIsPutBack(t *testing.T) {
	t.Parallel()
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
			notice := w.delayCheck()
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

func TestALateVerdictDoesNotHideTheOneAtTheMerge(t *testing.T) {
	t.Parallel()
	for want, bodies := range map[string][2]string{"success": {asks, ""}, "action_required": {"", asks}} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := start(t, scoped)
			late := w.delayCheck()
			pr := w.repo.Open(proposal{By: agent, Body: bodies[0], Files: files{"src/a.go": ""}})
			late.WaitHit()
			pr.SetBody(bodies[1])
			pr.WaitCheck(want)
			merge(pr)
			w.Advance(time.Second)
			if late.Lift(); len(w.states(pr)) < 2 {
				t.Errorf("the late write never counted: %q", w.states(pr))
			}
			pr.WaitCheck(want)
		})
	}
}

func TestASlowVerdictDoesNotHideTheOneAtTheMerge(t *testing.T) {
	t.Parallel()
	for want, bodies := range map[string][2]string{"success": {"", asks}, "action_required": {asks, ""}} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := start(t, scoped)
			pr := w.repo.Open(proposal{By: agent, Body: bodies[0], Files: files{"src/a.go": ""}})
			pr.WaitCheck(want)
			w.recovers()
			slow := w.Inject(fault{Kind: githubtest.Hang, Calls: "POST /check-runs", Times: 1})
			pr.SetBody(bodies[1])
			slow.WaitHit()
			merge(pr)
			w.Advance(time.Second)
			slow.Lift()
			w.recovers()
			if states := w.states(pr); len(states) != 3 || states[2] != want {
				t.Errorf("the check showed %q", states)
			}
		})
	}
}

func TestOnlyTheLastMergeOfAHeadDecidesItsCheck(t *testing.T) {
	t.Parallel()
	w := start(t, scoped+"branches: [main, release]\n")
	w.repo.ForcePush("release", "main")
	first := w.repo.Open(proposal{By: agent, Base: "release", Files: files{"src/a.go": ""}})
	first.WaitCheck("success")
	merge(first)
	second := w.repo.Open(proposal{By: agent, Branch: first.Branch(), Body: "Escalate: this is not for main"})
	check := second.WaitCheck("action_required")
	merge(second)
	w.recovers()
	check.Rerun(maintainer)
	w.recovers()
	w.onlyShowed(second, "success", "action_required")
}

func TestAPreviewOfTheSameHeadDoesNotWithdrawAMergedPass(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	w.repo.ForcePush("dev", "main")
	pr := w.open("src/a.go")
	check := pr.WaitCheck("success")
	w.repo.Open(proposal{By: agent, Base: "dev", Branch: pr.Branch()})
	w.recovers()
	merge(pr)
	w.recovers()
	check.Rerun(maintainer)
	w.recovers()
	w.onlyShowed(pr, "success")
}

func TestAMergeUnderTheNoticeOfAFaultIsABypass(t *testing.T) {
	t.Parallel()
	w := start(t, scoped)
	pr, outage := w.openInOutage()
	verdict := w.Inject(fault{Kind: githubtest.Hang, Calls: "PATCH /check-runs", Times: 1})
	outage.Lift()
	verdict.WaitHit()
	w.Hold()
	merge(pr)
	w.Advance(time.Second)
	verdict.Lift()
	pr.WaitCheck("success")
	w.Release()
	w.recovers()
	if chain := chainHolds(t, w.Store); chain[len(chain)-1].Door != artifacts.Bypass {
		t.Errorf("the chain ends with: %s", chain[len(chain)-1].Description())
	}
}
