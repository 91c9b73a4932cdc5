package pull_test

import (
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

func verdictOf(outcome checks.Outcome, findings ...checks.Finding) checks.Verdict {
	verdict := checks.Verdict{Outcome: outcome}
	for _, f := range findings {
		verdict.Conditions = append(verdict.Conditions, checks.Result{Status: f.Status, Findings: []checks.Finding{f}})
	}
	return verdict
}

func always(verdict checks.Verdict) func(checks.Situation) checks.Verdict {
	return func(checks.Situation) checks.Verdict { return verdict }
}

var (
	awaitsTests = checks.Finding{Status: checks.Waiting, Subject: "unit", Message: "is awaited"}
	awaitsBuild = checks.Finding{Status: checks.Waiting, Reason: checks.CheckRunPending}
	lacksTrace  = checks.Finding{Status: checks.Escalated, Reason: checks.NoTrace}

	waiting    = verdictOf(checks.Wait, awaitsTests)
	escalating = verdictOf(checks.Escalate, checks.Finding{Status: checks.Escalated})
)

// waitingForTests is stored, so a release must not change it: the start of the SHA-256 of "[unit is awaited]".
const waitingForTests = "cf0b9df6892867b0"

func TestDeadlinesAndTheNextJudgement(t *testing.T) {
	const day = 24 * 60
	var none time.Time
	since := func(at int) pull.Clocks { return pull.Clocks{WaitingFor: waitingForTests, WaitingSince: minute(at)} }
	other := func(at int) pull.Clocks { return pull.Clocks{WaitingFor: "other", WaitingSince: minute(at)} }
	escalated := func(at int) pull.Clocks { return pull.Clocks{EscalatedSince: minute(at)} }
	for _, test := range []struct {
		name                      string
		verdict                   checks.Verdict
		before, after             pull.Clocks
		waitUntil, decideBy, next time.Time
	}{
		{"an accept stops the clocks", verdictOf(checks.Accept), since(-5), pull.Clocks{}, none, none, none},
		{"a rejection waits for nothing", verdictOf(checks.Reject, awaitsTests), escalated(-5), pull.Clocks{}, none, none, none},
		{"a wait starts", waiting, pull.Clocks{}, since(0), minute(60), none, minute(1)},
		{"polls slow down", waiting, since(-4), since(-4), minute(56), none, minute(4)},
		{"to one in ten minutes", waiting, since(-30), since(-30), minute(30), none, minute(10)},
		{"the deadline comes first", waiting, since(-58), since(-58), minute(2), none, minute(2)},
		{"something new does not extend a wait", waiting, other(-30), since(-30), minute(30), none, minute(10)},
		{"but starts one that is over again", waiting, other(-90), since(0), minute(60), none, minute(1)},
		{"late evidence is still sought", waiting, since(-90), since(-90), minute(-30), none, minute(90)},
		{"for a week", waiting, since(-7 * day), since(-7 * day), minute(60 - 7*day), none, none},
		{"an escalation starts", escalating, since(-5), escalated(0), none, minute(day), minute(day)},
		{"and goes on", escalating, escalated(-60), escalated(-60), none, minute(day - 60), minute(day - 60)},
		{"a trace is polled for", verdictOf(checks.Escalate, lacksTrace), escalated(-2), escalated(-2), none, minute(day - 2), minute(2)},
		{"an approver's access is polled", verdictOf(checks.Accept, checks.Finding{Status: checks.Approved}), escalated(-2), pull.Clocks{}, none, none, minute(30)},
	} {
		h := openedBy("agent")
		h.Clocks = test.before
		s := h.Schedule(always(test.verdict))
		equal(t, test.name, s.Clocks, test.after)
		equal(t, test.name, []time.Time{s.Situation.WaitUntil, s.Situation.DecideBy, s.Next}, []time.Time{test.waitUntil, test.decideBy, test.next})
	}
}

func TestTheEndOfAWaitCanStartAnEscalation(t *testing.T) {
	h := openedBy("agent")
	h.Clocks = pull.Clocks{WaitingFor: waitingForTests, WaitingSince: minute(-60)}
	s := h.Schedule(func(s checks.Situation) checks.Verdict {
		if s.WaitUntil.IsZero() {
			return waiting
		}
		return escalating
	})
	equal(t, "the deadline", s.Situation.DecideBy, noon.Add(24*time.Hour))
}

func TestATaskIsJudgedAgainWhenItExpires(t *testing.T) {
	for expires, want := range map[time.Time]time.Time{minute(5): minute(5), minute(-5): {}} {
		h := openedBy("agent")
		h.Delegation.Expires = expires
		equal(t, "next", h.Schedule(always(verdictOf(checks.Accept))).Next, want)
	}
}

func TestWhatATrialVerdictMakesWorthGathering(t *testing.T) {
	for _, test := range []struct {
		name                       string
		draft                      checks.Verdict
		waited                     int
		trace, reviews, awaitsMore bool
	}{
		{"accepted", verdictOf(checks.Accept), 0, true, false, false},
		{"no layer applies", checks.Verdict{Outcome: checks.Accept, Excused: "why"}, 0, false, false, false},
		{"rejected", verdictOf(checks.Reject, checks.Finding{Status: checks.Failed}), 0, true, true, false},
		{"waiting", waiting, 59, false, false, false},
		{"waiting too long", waiting, 60, false, true, false},
		{"waiting, and a trace is required", verdictOf(checks.Wait, awaitsTests, lacksTrace), 0, true, true, false},
		{"waiting for a check run", verdictOf(checks.Wait, awaitsBuild), 0, false, false, false},
		{"waiting for a check run and tests", verdictOf(checks.Wait, awaitsBuild, awaitsTests), 0, false, false, true},
	} {
		h := openedBy("agent")
		h.Clocks = pull.Clocks{WaitingFor: waitingForTests, WaitingSince: minute(-test.waited)}
		got := []bool{pull.NeedsTrace(test.draft), h.NeedsReviews(test.draft), h.Schedule(always(test.draft)).AwaitsMore}
		equal(t, test.name, got, []bool{test.trace, test.reviews, test.awaitsMore})
	}
}

func TestATaskThatAwaitsAnIssueIsJudgedAgainWithoutAWebhook(t *testing.T) {
	h := openedBy("agent[bot]")
	h.Delegation.After = []string{"REQ-1", "#11"}
	equal(t, "while it is open", h.Schedule(always(verdictOf(checks.Reject))).Next, minute(30))
	h.Task.Finished = []string{"#11"}
	equal(t, "once it is closed", h.Schedule(always(verdictOf(checks.Reject))).Next, time.Time{})
}
