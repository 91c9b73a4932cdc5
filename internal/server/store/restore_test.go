package store

import (
	"testing"
	"time"

	"exitcheck/checks"
)

func TestALostAttemptIsKeptOnceForItsPullRequestAndItsTask(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		attempt := Run{ID: "lost", Repository: big, Number: 7, Head: "a", Task: "T-1", Verdict: checks.Reject, Overview: Overview{Author: "agent"}, CreatedAt: noon}
		must(t, s.SaveLostAttempt(ctx, attempt), s.SaveLostAttempt(ctx, attempt))
		equal(t, get(s.LostAttempts(ctx, big, 7, ""))(t), []Run{attempt})
		equal(t, get(s.LostAttempts(ctx, big, 8, "T-1"))(t), []Run{attempt})
		equal(t, get(s.LostAttempts(ctx, big, 8, "T-2"))(t), nil)
		equal(t, get(s.LastJudged(ctx, big))(t), time.Time{})
	})
}
