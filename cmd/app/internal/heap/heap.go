// Package heap paces the garbage collector. It imports next to nothing, so it starts before the libraries whose set-up would cause a collection.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// Near its limit the collector works harder, so that garbage does not double what large reports take.
const commandLimit, serverLimit = 750 << 20, 1500 << 20

var limit atomic.Int64

// The first collection is put off until 64 MiB are in use. Most commands have ended by then.
func init() {
	percent, given := debug.SetGCPercent(-1), debug.SetMemoryLimit(64<<20)
	limit.Store(commandLimit)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		if os.Getenv("GOMEMLIMIT") == "" {
			given = limit.Load()
		}
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(given)
	}, struct{}{})
}

// ForServer gives the process the higher limit of a server. It must come before any work.
func ForServer() { limit.Store(serverLimit) }
