package store

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// maxCachedRuns is twice what one view of the charts reads.
const maxCachedRuns = 100_000

// A pullState is a pull request with the number of its runs and the time of the newest.
// A run never changes, so these show that a replica has added or pruned one.
type pullState struct {
	pullKey
	runs, newest int64
}

type pullKey struct{ repository, number int64 }

// A historyCache holds one history for each pull request, and drops those that were used least recently.
type historyCache struct {
	mu     sync.Mutex
	byPull *simplelru.LRU[pullKey, cachedHistory]
	runs   int64
}

type cachedHistory struct {
	state   pullState
	history History
}

func newHistoryCache() *historyCache {
	c := &historyCache{}
	c.byPull, _ = simplelru.NewLRU(math.MaxInt, func(_ pullKey, dropped cachedHistory) { c.runs -= dropped.state.runs }) // only a limit below 1 is an error
	return c
}

func (c *historyCache) get(state pullState) (History, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, _ := c.byPull.Get(state.pullKey)
	return cached.history, cached.state == state
}

func (c *historyCache) put(state pullState, history History) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byPull.Remove(state.pullKey)
	c.byPull.Add(state.pullKey, cachedHistory{state, history})
	for c.runs += state.runs; c.runs > maxCachedRuns; {
		c.byPull.RemoveOldest()
	}
}
