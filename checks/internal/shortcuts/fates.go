package shortcuts

import "strings"

// A Fate is what a change does to a test of the base, as the source shows it.
type Fate struct {
	Was *Written

	// Now is the test as the head has it, perhaps under another name or in another file.
	Now       *Written
	Identical bool // its code is the same
	Skipped   bool // it ran, and now never does

	// A test that is gone may have a reason: the test that keeps its assertions, or the deleted code that it tested.
	Successor   *Written
	RetiredWith string

	Holder bool // it has subtests, and checks nothing itself
}

// Missing reports whether the test no longer runs, and has no reason.
func (f Fate) Missing() bool {
	return f.Skipped || f.Now == nil && f.Successor == nil && f.RetiredWith == "" && !f.Holder
}

// Fates follows each test that ran in the changed files. A file that does not fit has none.
// The files and the repository are those that [Scan] takes.
func Fates(files []File, repository Repository) []Fate {
	c := readSources(files, repository)
	l := c.followTests()
	written := map[*test]*Written{nil: nil}
	write := func(t *test) *Written {
		if _, known := written[t]; !known {
			written[t] = &Written{Path: t.path, Line: t.line, Name: t.name, scope: t.scope, name: reportedName(t.name)}
		}
		return written[t]
	}
	var fates []Fate
	for _, pair := range l.pairs {
		was, now := pair[0], pair[1]
		fate := Fate{Was: write(was), Now: write(now), Identical: was.body == now.body, Skipped: !now.runs()}
		// What takes another name and loses its assertions is another test.
		if was.name != now.name && isDisarmed(c.base, c.head, was, now) {
			fate.Now = nil
		}
		if was.isReported() {
			fates = append(fates, fate)
		}
	}
	for _, was := range l.base {
		if was.isReported() {
			fates = append(fates, Fate{
				Was: write(was), Successor: write(l.successors.of(was, c.head)), RetiredWith: l.deleted.retires(was),
				Holder: was.hasSubtests && len(was.expectations) == 0,
			})
		}
	}
	return fates
}

func (t *test) isReported() bool {
	return t.runs() && !strings.HasPrefix(t.name, "Benchmark") && !isFixture(t.path)
}
