package githubtest

import (
	"net/http"
	"strconv"
	"time"
)

// budget is an installation's standing with the rate limits, by the real clock.
type budget struct {
	used  int
	reset time.Time

	penalty      Fault // the limit that a fault imposed
	penaltyUntil time.Time
}

// Spent returns how much of its rate limit the installation has used in this window.
func (i *Installation) Spent() int {
	defer i.server.look()()
	return i.budget.used
}

// PointsSpent is like Spent, for GraphQL's budget.
func (i *Installation) PointsSpent() int {
	defer i.server.look()()
	return i.points.used
}

// wholeSecondAfter rounds up, so that a client that waits as told is let in.
func wholeSecondAfter(d time.Duration) time.Time {
	return time.Now().Add(d + time.Second - 1).Truncate(time.Second)
}

// spend charges a call to the installation, or refuses it.
func (i *Installation) spend(answer func() reply) reply {
	b, limit, now := &i.budget, i.server.options.RateLimit, time.Now()
	if !now.Before(b.reset) {
		b.used, b.reset = 0, wholeSecondAfter(i.server.options.RateWindow)
	}
	penalised := now.Before(b.penaltyUntil)
	switch {
	case penalised && b.penalty.Kind == SecondaryLimit:
		wait := int(b.penaltyUntil.Sub(now)/time.Second) + 1
		refusal := jsonReply(b.penalty.Status, object{
			"message":           "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		})
		return withBudget(refusal.withHeader("Retry-After", strconv.Itoa(wait)), limit, b.used, b.reset)
	case penalised:
		return exhausted(b.penalty.Status, limit, b.penaltyUntil)
	case b.used >= limit:
		return exhausted(http.StatusForbidden, limit, b.reset)
	}
	answered := answer()
	if answered.status != http.StatusNotModified {
		b.used++
	}
	return withBudget(answered, limit, b.used, b.reset)
}

func exhausted(status, limit int, reset time.Time) reply {
	refusal := errorReply(status, "API rate limit exceeded for installation.")
	// The reset is by the real clock, and a client may measure it from Date.
	return withBudget(refusal.withHeader("Date", time.Now().UTC().Format(http.TimeFormat)), limit, limit, reset)
}

func withBudget(answer reply, limit, used int, reset time.Time) reply {
	return answer.
		withHeader("X-RateLimit-Limit", strconv.Itoa(limit)).
		withHeader("X-RateLimit-Used", strconv.Itoa(used)).
		withHeader("X-RateLimit-Remaining", strconv.Itoa(limit-used)).
		withHeader("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10)).
		withHeader("X-RateLimit-Resource", "core")
}
