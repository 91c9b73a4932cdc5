package jobs

import (
	"sync"
	"time"
)

// A Budget follows what is left of each installation's rate limit, so that
// background work leaves the last of it to pull requests that someone is waiting for.
type Budget struct {
	mu     sync.Mutex
	levels map[int64]level
}

type level struct {
	remaining, most int
	at              time.Time
}

// Observe notes what a reply said was left.
func (b *Budget) Observe(installation int64, remaining int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.levels == nil {
		b.levels = map[int64]level{}
	}
	b.levels[installation] = level{remaining, max(remaining, b.levels[installation].most), time.Now()}
}

// spare returns until when background work should wait, or zero if it need not.
func (b *Budget) spare(installation int64) time.Time {
	const reserve, pause = 5, 5 * time.Minute // a fifth
	b.mu.Lock()
	defer b.mu.Unlock()
	if l := b.levels[installation]; l.remaining < l.most/reserve && time.Since(l.at) < pause {
		return l.at.Add(pause)
	}
	return time.Time{}
}
