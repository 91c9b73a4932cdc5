package github

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// firstWait is for a limit that names no end. It doubles while the limit lasts.
	firstWait = time.Minute
	// GitHub's longest window is an hour, so a wait outside these bounds comes
	// from a wrong clock or a wrong header.
	shortestWait, longestWait = time.Second, time.Hour
)

// A rateLimit remembers until when one installation, or the App itself, must
// make no call. GitHub may ban an App that goes on calling.
// go-github's own handling misses every limit that comes as a 429.
type rateLimit struct {
	now func() time.Time

	mu      sync.Mutex
	until   time.Time
	backoff time.Duration // the last wait that GitHub did not name
}

// A Quota is what a reply says of the rate limit.
type Quota struct {
	Remaining int       // -1 if it does not say
	Reset     time.Time // zero if it does not say
}

func quotaIn(header http.Header) Quota {
	quota := Quota{Remaining: -1}
	if remaining, err := strconv.Atoi(header.Get("X-RateLimit-Remaining")); err == nil {
		quota.Remaining = remaining
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		quota.Reset = time.Unix(reset, 0)
	}
	return quota
}

func isRateLimit(r *statusError, header http.Header) bool {
	if r.status != http.StatusForbidden {
		return r.status == http.StatusTooManyRequests
	}
	return header.Get("Retry-After") != "" || quotaIn(header).Remaining == 0 || r.mentions("rate limit")
}

func (l *rateLimit) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now().Before(l.until) {
		return &RateLimited{Until: l.until}
	}
	return nil
}

func (l *rateLimit) passed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.now().Before(l.until) {
		l.backoff = 0
	}
}

func (l *rateLimit) reached(header http.Header) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	wait, named := requestedWait(header, now)
	if !named {
		// Requests that were under way together have met one limit, not several.
		if !now.Before(l.until) {
			l.backoff = min(max(2*l.backoff, firstWait), longestWait)
		}
		wait = max(l.backoff, firstWait)
	}
	if until := now.Add(min(max(wait, shortestWait), longestWait)); until.After(l.until) {
		l.until = until
	}
	return &RateLimited{Until: l.until}
}

func requestedWait(header http.Header, now time.Time) (time.Duration, bool) {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if quota := quotaIn(header); quota.Remaining == 0 && !quota.Reset.IsZero() {
		return quota.Reset.Sub(now), true
	}
	return 0, false
}
