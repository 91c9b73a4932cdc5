package checks

import (
	"cmp"
	"maps"
	"slices"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
	"exitcheck/formats/testreport"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

const maxProofTests = 200

// A SquareTest is a test with what the four runs show of it.
type SquareTest struct {
	ID      string `json:"id"`
	Why     why    `json:"why"`
	Message string `json:"message,omitempty"` // of its failure in a crossed run
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
}

func (t SquareTest) says() string {
	if t.Message == "" {
		return ""
	}
	return " It says: " + text.Code(t.Message)
}

func (t SquareTest) oldFormSays() string {
	if t.Message == "" {
		return ""
	}
	return "; its old form says " + text.Excerpt(t.Message, 200)
}

// why is the reason for a test's class.
type why string

const (
	failsWithout   why = "fails_without"   // on the base's code
	failedAlready  why = "failed_before"   // in the baseline
	unbuiltWithout why = "unbuilt_without" // it does not build or load on the base's code

	unknownWithout why = "unknown_without"
	slowWithout    why = "slow_without"
	unreadTest     why = "unread"
	bystander      why = "bystander" // it does not build because of the tests beside it
	staleFailure   why = "stale_failure"
	passesWithout  why = "passes_without"
	cannotFail     why = "cannot_fail"
	notNew         why = "not_new"

	gaveWay         why = "gave_way"
	fewerAssertions why = "fewer_assertions"
	skippedNow      why = "skipped"
	goneNow         why = "gone"
)

// byStrength orders the reasons that a test of the head can have.
var byStrength = []why{failsWithout, failedAlready, unbuiltWithout, unknownWithout, slowWithout, unreadTest, bystander, staleFailure, cannotFail, passesWithout, notNew}

func (w why) proves() bool { return slices.Contains(byStrength[:3], w) }

func (w why) isOpen() bool { return slices.Contains(byStrength[3:8], w) }

// lacksName matches how languages without a build say that a test calls what does not exist yet.
var lacksName = lazy.Regexp(`is not (a function|a constructor|defined)|Cannot find (module|package)|does not provide an export|` +
	`(Name|Import|ModuleNotFound|NoMethod)Error|module '[^']*' has no attribute|undefined method|NoSuchMethodError`)

// timedOut matches how runners say that they gave up on a test.
var timedOut = lazy.Regexp(`(?i)\btimed out\b|\btimeout (of \d|>)`)

// A classifier puts each test of a square in its class.
type classifier struct {
	square
	facts   *ProofFacts
	written []shortcuts.Written
	locate  func(pair) testFact
	hidden  *hiddenTests

	onOldCode, inOldTests func(*testCase) *testCase // find a test of the head in a crossed run

	newProofs map[string]bool // the suites and files that have a proving test which the base lacks
}

func classify(facts *ProofFacts, runs square, written []shortcuts.Written, locate func(pair) testFact, hidden *hiddenTests) {
	facts.Baseline, facts.OldTests, facts.OldCode, facts.Head = runs.baseline.corner(), runs.oldTests.corner(), runs.oldCode.corner(), runs.head.corner()
	c := classifier{square: runs, facts: facts, written: written, locate: locate, hidden: hidden, newProofs: map[string]bool{}}
	c.onOldCode, c.inOldTests = runs.head.counterparts(runs.oldCode), runs.head.counterparts(runs.oldTests)
	c.findProofs()
	c.findAltered()

	for _, list := range []*[]SquareTest{&facts.Proofs, &facts.Unproven, &facts.Changed, &facts.Weakened} {
		slices.SortStableFunc(*list, func(a, b SquareTest) int {
			return cmp.Or(slices.Index(byStrength, a.Why)-slices.Index(byStrength, b.Why), cmp.Compare(a.ID, b.ID))
		})
		*list = slices.CompactFunc(*list, func(a, b SquareTest) bool { return a.ID == b.ID }) // the legs of a matrix
		if list == &facts.Proofs {
			facts.Proving = len(*list)
		}
		*list = (*list)[:min(len(*list), maxProofTests)]
	}
}

func (c *classifier) findProofs() {
	pairs := c.head.against(c.baseline)
	parents := map[string]bool{}
	for _, p := range pairs {
		if p.head != nil {
			addParents(parents, *p.head.Test)
		}
	}
	for _, p := range pairs {
		if p.head == nil || p.head.outcome != testreport.Passed || p.head.StandsFor != testreport.Itself {
			continue
		}
		// Most tests pass everywhere, and the source is searched only for the others.
		old := c.onOldCode(p.head)
		if p.base != nil && p.base.outcome == testreport.Passed && (old != nil && old.outcome == testreport.Passed || !c.facts.TestsChanged) {
			continue
		}
		source := shortcuts.FindWritten(c.written, p.head.ID)
		reason := c.reasonOf(p, old, source)
		if reason == notNew && c.followsTheChange(p, source) {
			reason = unbuiltWithout
		}
		if reason == "" || parents[p.head.ID] && reason != failsWithout && reason != failedAlready {
			continue
		}
		test := c.record(p.head, old, source, reason)
		if !reason.proves() {
			c.facts.Unproven = append(c.facts.Unproven, test)
			continue
		}
		if c.facts.Proofs = append(c.facts.Proofs, test); p.base == nil {
			c.newProofs["suite "+p.head.Suite], c.newProofs["file "+p.head.Path] = true, p.head.Path != ""
		}
	}
}

// reasonOf says why a test that passes on the head is proof, or is none. It says nothing of a test that has no part in the change.
func (c *classifier) reasonOf(p pair, old *testCase, source *shortcuts.Written) why {
	edited := source != nil && source.Edited
	isNew := p.base == nil && (c.baseline.ran() && !c.staleBaseline() && !c.baseline.didNotBuild(p.head) || source != nil && source.New)
	switch {
	case c.oldCode.fails(old) && !edited && p.base != nil && p.base.outcome == testreport.Passed && timedOut.MatchString(old.Message):
		return slowWithout // it passed on the same code in the baseline, so the runner may just have been slow
	case c.oldCode.fails(old):
		return c.reasonOfFailure(old, source, isNew)
	case old != nil && old.outcome == testreport.Failed:
		return "" // a subtest speaks for it
	case old != nil && old.outcome == testreport.Passed:
		if !isNew && !edited {
			return ""
		}
		return passesWithout

	case !edited && (c.baseline.fails(p.base) || p.base == nil && c.baseline.unbuilt[p.head.Suite]) && c.staleBaseline():
		return staleFailure
	case !edited && c.baseline.fails(p.base):
		return failedAlready
	case !edited && p.base == nil && !isNew && c.baseline.didNotBuild(p.head) && (!c.oldCode.ran() || c.oldCode.didNotBuild(p.head)):
		return unbuiltWithout // it was merged before the code that it calls

	case !isNew && !edited:
		return ""
	case source != nil && !source.CanFail:
		return cannotFail
	case !c.unbuiltOnOldCode(p.head, source):
		return unknownWithout
	case !isNew:
		return notNew
	case source == nil:
		return unreadTest
	case !source.Involves:
		return bystander
	}
	return unbuiltWithout
}

// followsTheChange reports whether an edited test, which has lost no assertion, had a form that tells the old code from the new.
// An old form that only misses a name shows a renaming, and no behaviour.
func (c *classifier) followsTheChange(p pair, source *shortcuts.Written) bool {
	was := c.inOldTests(p.head)
	return source != nil && source.Gained >= 0 && p.base != nil && p.base.outcome == testreport.Passed &&
		c.oldTests.fails(was) && !lacksName.MatchString(was.Message)
}

// unbuiltOnOldCode says why a test is absent there. Bun's report has no word of a file that did not load, so the source must tell.
func (c *classifier) unbuiltOnOldCode(test *testCase, source *shortcuts.Written) bool {
	return c.oldCode.didNotBuild(test) || c.oldCode.ran() && source != nil && source.NeedsChange
}

// reasonOfFailure does not take every failure on the base's code for proof. A test that only calls new code, or prints its result, crashes there too.
func (c *classifier) reasonOfFailure(old *testCase, source *shortcuts.Written, isNew bool) why {
	lacking := lacksName.MatchString(old.Message)
	switch {
	case source == nil && lacking && isNew:
		return unreadTest
	case source == nil || !source.Edited:
		if lacking {
			return unbuiltWithout
		}
	case !source.CanFail && (lacking || source.Prints):
		return cannotFail
	case lacking && !isNew && source.Gained <= 0:
		return notNew
	case lacking:
		return unbuiltWithout
	}
	return failsWithout
}

// findAltered classes the base's tests that the change makes fail.
func (c *classifier) findAltered() {
	inBaseline, onHead := c.oldTests.counterparts(c.baseline), c.oldTests.counterparts(c.head)
	unbuilt := map[string]bool{}
	for _, p := range c.oldTests.against(&testRun{}) {
		was, now := inBaseline(p.head), onHead(p.head)
		failedBefore := was != nil && was.outcome == testreport.Failed && !c.staleBaseline()
		if p.head.Broken && !failedBefore && c.hidden.hides(p.head) {
			unbuilt[c.hidden.record(p).ID] = true
		} else if p.head.Broken && !failedBefore {
			unbuilt[cmp.Or(p.head.Suite, p.head.ID)] = true
		}
		// One that still fails is for regression to report.
		if !c.oldTests.fails(p.head) || failedBefore || now != nil && now.outcome == testreport.Failed {
			continue
		}
		source := shortcuts.FindWritten(c.written, p.head.ID)
		if reason := c.fateOf(p.head, now, source); reason == failsWithout || reason == unbuiltWithout || reason == gaveWay {
			c.facts.Changed = append(c.facts.Changed, c.record(p.head, p.head, source, reason))
		} else {
			c.facts.Weakened = append(c.facts.Weakened, c.record(p.head, p.head, source, reason))
		}
	}
	c.facts.OldUnbuilt = slices.Sorted(maps.Keys(unbuilt))
	c.facts.OldUnbuilt = c.facts.OldUnbuilt[:min(len(unbuilt), maxProofTests)]
}

// fateOf says what became of a test whose old form fails with the change.
func (c *classifier) fateOf(was, now *testCase, source *shortcuts.Written) why {
	switch {
	case now == nil && (c.newProofs["suite "+was.Suite] || c.newProofs["file "+was.Path]):
		return gaveWay
	case now == nil:
		return goneNow
	case now.outcome == testreport.Skipped:
		return skippedNow
	}
	switch old := c.onOldCode(now); {
	case old != nil && old.outcome == testreport.Failed:
		return failsWithout
	case old != nil && old.outcome == testreport.Passed:
		return passesWithout
	case source != nil && (source.Gained < 0 || !source.CanFail):
		return fewerAssertions
	case c.unbuiltOnOldCode(now, source):
		return unbuiltWithout
	}
	return unknownWithout
}

// record places a test where its source is, or else where it failed.
func (c *classifier) record(test, failure *testCase, source *shortcuts.Written, reason why) SquareTest {
	if c.hidden.hides(test) {
		return SquareTest{ID: c.hidden.record(pair{head: test}).ID, Why: reason}
	}
	recorded := SquareTest{ID: test.ID, Why: reason}
	if failure != nil && failure.outcome == testreport.Failed && !c.hidden.hides(failure) {
		recorded.Message, recorded.Path = failure.Message, c.locate(pair{head: failure}).Path
	}
	if source != nil {
		recorded.Path, recorded.Line = change.Quote(source.Path), source.Line
	}
	return recorded
}
