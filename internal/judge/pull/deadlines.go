package pull

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"exitcheck/checks"
)

// Webhooks start most judgements. Polls only bound the delay when a webhook is lost, or when GitHub sends none.
const (
	FirstPoll    = time.Minute
	longestPoll  = 10 * time.Minute
	approvedPoll = 30 * time.Minute // no webhook tells that an approver has lost access
	issuePoll    = 30 * time.Minute // no sweep finds that an issue was closed
	pollingEnds  = 7 * 24 * time.Hour
)

// Timeouts say how long evidence, and a person's decision, may take.
type Timeouts struct{ Evidence, Escalation time.Duration }

// Clocks say since when a head has been waiting, and escalated. They are stored between judgements.
type Clocks struct {
	WaitingFor     string // a digest of what is awaited
	WaitingSince   time.Time
	EscalatedSince time.Time
}

// A Schedule is a situation with its deadlines, and what to keep until the next judgement.
type Schedule struct {
	Situation checks.Situation
	Clocks    Clocks
	Next      time.Time // when to judge again if no webhook comes; zero for never

	// AwaitsMore says that check runs are awaited, and something else too. So the last check run will decide nothing.
	AwaitsMore bool
}

// Schedule starts and stops the clocks. Which of them run depends on the verdict without
// deadlines, so it takes a pure function that gives the verdict in a situation.
func (h History) Schedule(decide func(checks.Situation) checks.Verdict) Schedule {
	s := Schedule{Situation: h.Situation()}
	s.judgeAt(h.Delegation.Expires)
	if slices.ContainsFunc(h.Delegation.After, func(id string) bool { return isIssue(id) && !slices.Contains(h.Task.Finished, id) }) {
		s.judgeAt(s.Situation.Now.Add(issuePoll))
	}

	draft := decide(s.Situation)
	s.AwaitsMore = awaitsMoreThanCheckRuns(draft)
	s.timeWait(h, draft)
	if until := s.Situation.WaitUntil; !until.IsZero() && !s.Situation.Now.Before(until) {
		draft = decide(s.Situation) // the end of a wait can be the start of an escalation
	}
	s.timeEscalation(h, draft)
	return s
}

func (h History) waitIsOver() bool { return h.Now.Sub(h.Clocks.WaitingSince) >= h.Timeouts.Evidence }

func (s *Schedule) timeWait(h History, draft checks.Verdict) {
	var awaited []string
	for _, result := range draft.Conditions {
		for _, f := range result.Findings {
			if f.Status == checks.Waiting && draft.Outcome == checks.Wait {
				awaited = append(awaited, f.Subject, f.Message)
			}
		}
	}
	if len(awaited) == 0 {
		return
	}
	s.Clocks.WaitingFor, s.Clocks.WaitingSince = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, awaited))), h.Clocks.WaitingSince
	// Once the time is up, something new to wait for, such as a re-run, gets the whole time again.
	if h.Clocks.WaitingSince.IsZero() || s.Clocks.WaitingFor != h.Clocks.WaitingFor && h.waitIsOver() {
		s.Clocks.WaitingSince = s.Situation.Now
	}
	s.Situation.WaitUntil = s.Clocks.WaitingSince.Add(h.Timeouts.Evidence).Truncate(time.Second)
	s.judgeAt(s.Situation.WaitUntil)
	s.poll(s.Clocks.WaitingSince, h.Timeouts)
}

func (s *Schedule) timeEscalation(h History, draft checks.Verdict) {
	if hasStatus(draft, checks.Approved, checks.Waived) {
		s.judgeAt(s.Situation.Now.Add(approvedPoll))
	}
	if draft.Outcome != checks.Escalate {
		return
	}
	since := h.Clocks.EscalatedSince
	if since.IsZero() {
		since = h.Now.UTC() // finer than a second, because it orders the escalations
	}
	s.Clocks.EscalatedSince, s.Situation.DecideBy = since, since.Add(h.Timeouts.Escalation).Truncate(time.Second)
	s.judgeAt(s.Situation.DecideBy)
	if draft.Has(checks.NoTrace) && s.Situation.Now.Sub(since) < longestPoll { // no webhook tells of a pushed trace
		s.poll(since, h.Timeouts)
	}
}

// judgeAt asks for a judgement at a future time, unless an earlier one is planned.
func (s *Schedule) judgeAt(at time.Time) {
	if at.After(s.Situation.Now) && (s.Next.IsZero() || at.Before(s.Next)) {
		s.Next = at
	}
}

// poll plans a judgement after as long again as has been waited, within bounds.
func (s *Schedule) poll(since time.Time, timeouts Timeouts) {
	switch now := s.Situation.Now; {
	case now.Sub(since) < timeouts.Evidence:
		s.judgeAt(now.Add(min(max(now.Sub(since), FirstPoll), longestPoll)))
	case now.Sub(since) < pollingEnds:
		s.judgeAt(now.Add(now.Sub(since)))
	}
}

func awaitsMoreThanCheckRuns(verdict checks.Verdict) bool {
	var checkRuns, more bool
	for _, r := range verdict.Conditions {
		if r.Status == checks.Waiting {
			isCheckRun := r.Has(checks.CheckRunPending)
			checkRuns, more = checkRuns || isCheckRun, more || !isCheckRun
		}
	}
	return checkRuns && more
}
