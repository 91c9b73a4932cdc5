package allowlist

import "fmt"

// Limits on one change, both sides together. They count work and never
// time, so a change is past them on every machine or on none.
const (
	maxReadBytes = 128 << 20
	maxValues    = 6_000_000
	maxEntries   = 200_000
	maxSteps     = 50_000_000 // to hold one mention of a name against another is one step

	stepsPerChange  = 1000
	stepsPerVersion = 20
)

// A budget bounds the memory and time of one call to [Changes]. Once it is spent, all work ends.
type budget struct {
	bytes, values, entries, steps int

	past, path string // the limit that was passed, and in which file
}

// allows reports whether the work on a file may go on.
func (b *budget) allows(path string) bool {
	switch {
	case b.past != "":
		return false
	case b.bytes > maxReadBytes:
		b.past = fmt.Sprintf("%d MiB", maxReadBytes>>20)
	case b.values > maxValues:
		b.past = fmt.Sprintf("%d lines and values", maxValues)
	case b.entries > maxEntries:
		b.past = fmt.Sprintf("%d mentions of packages", maxEntries)
	case b.steps > maxSteps:
		b.past = fmt.Sprintf("%d steps to compare", maxSteps)
	}
	b.path = path
	return b.past == ""
}

func (b *budget) spend(path string, steps int) bool {
	b.steps += steps
	return b.allows(path)
}
