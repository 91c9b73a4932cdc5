package queue

import (
	"sync"
	"time"

	"exitcheck/internal/server/github"
)

// A Budget follows what is left of each installation's rate limit, so that
// background work leaves the last of it to pull requests that someone is waiting for.
type Budget struct {
	mu     sync.Mutex
	levels map[int64]level
}

type level struct {
	remaining, most int
	until           time.Time // after which it may have risen
}

// Observe notes what a reply said was left.
func (b *Budget) Observe(installation int64, quota github.Quota) {
	const longestPause = 5 * time.Minute
	until := time.Now().Add(longestPause)
	if !quota.Reset.IsZero() && quota.Reset.Before(until) {
		until = quota.Reset
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.levels == nil {
		b.levels = map[int64]level{}
	}
	b.levels[installation] = level{quota.Remaining, max(quota.Remaining, b.levels[installation].most), until}
}

// pausedUntil returns until when background work should wait, or zero if it need not.
func (b *Budget) pausedUntil(installation int64) time.Time {
	const reserve = 5 // a fifth
	b.mu.Lock()
	defer b.mu.Unlock()
	if l := b.levels[installation]; l.remaining < l.most/reserve && time.Now().Before(l.until) {
		return l.until
	}
	return time.Time{}
}
