package git

import "golang.org/x/sys/unix"

// limitMemory makes a process's allocations fail past a total. Packs are mapped read-only, and do not count.
func limitMemory(pid int, bytes uint64) {
	// It fails if the process has ended already, or has a lower limit.
	_ = unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil)
}
