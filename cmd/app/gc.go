package main

import (
	"runtime"
	"runtime/debug"
)

// postponeCollection puts off the first garbage collection until 64 MiB are in use. Most commands have ended by then.
func postponeCollection() {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(64<<20)
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}, struct{}{})
}
