//go:build !linux

package git

// limitMemory does nothing: only Linux lets one process limit another.
func limitMemory(int, uint64) {}
