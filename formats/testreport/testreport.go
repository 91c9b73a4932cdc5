// Package testreport reads test reports: JUnit XML, TRX, CTRF, and the output of
// go test -json and of appa replay --json.
//
//	tests, err := testreport.Read(file)
//
// The rules:
//
//   - The content tells the format, not the file's name.
//   - Cases are counted. A total matters only if it has a failure that no case shows.
//   - There is one [Test] for each attempt, in the report's order.
//   - Whatever kept tests from running or ending is a failed, Broken entry.
//   - A report that is empty, cut off or of another format is an error. One
//     that is whole and lists no test is not: runners write such files.
//   - A report is streamed, and one past a limit is refused.
package testreport

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"exitcheck/formats/internal/stream"
)

// The limits. Those on tests and on what is kept hold for all the reports of a [Reader].
const (
	maxSuite = 64 << 10  // bytes in the name of a suite, which is looked at for each of its cases
	maxTests = 2_000_000 // attempts
	maxKept  = 512 << 20 // bytes of ids and messages, which repeat a suite's name
)

var errLongSuite = fmt.Errorf("a suite's name is longer than the limit of %d KiB", maxSuite>>10)

// An Outcome is how one attempt at a test ended.
type Outcome string

// The outcomes. An error is a failure.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped"
)

// A Test is one attempt at one test.
type Test struct {
	// ID is the class or package, a dot and the name. For a package that
	// failed by itself, it is the package alone.
	ID string `json:"id"`
	// Suite is the class or package.
	Suite string `json:"suite,omitempty"`
	// Group tells namesakes apart: the suites around the case, and its file.
	Group string `json:"group,omitempty"`
	// Host is the machine, or for Playwright the project.
	Host    string  `json:"host,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Flaky marks a pass whose case also records an earlier failure.
	Flaky bool `json:"flaky,omitempty"`
	// Broken marks a failure that may have kept other tests from running,
	// such as a failed build, a panic or a test that never ended.
	Broken bool `json:"broken,omitempty"`
	// Bystander marks a broken test that only waited, or was still running, when another ended the run.
	Bystander bool `json:"bystander,omitempty"`
	// StandsFor is set on an entry that is no test.
	StandsFor Whole `json:"stands_for,omitempty"`
	// Message is a short excerpt of why the test failed.
	Message string `json:"message,omitempty"`
	// Path and Line are as the report writes them, if it does.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Whole is what an entry stands for, if it is no test. Such an entry vanishes once its cause is mended.
type Whole string

// The wholes.
const (
	ItsSuite Whole = "suite" // the tests that have the same Suite
	AFile    Whole = "file"  // tests that did not load, and whose names are unknown
	TheRun   Whole = "run"   // no tests but those that the report lists
)

// Key is what a test is called wherever it runs. That is its id, but node --test
// leaves the suite out of that, and gives all cases one class.
func (t *Test) Key() string {
	if strings.HasPrefix(t.ID, nodeClass+".") {
		return t.ID + "\x00" + t.Suite
	}
	return t.ID
}

// AnyRan reports whether a report has a test, or a failure in the place of one.
func AnyRan(tests []Test) bool {
	return slices.ContainsFunc(tests, func(t Test) bool { return t.StandsFor == "" || t.Outcome == Failed })
}

// Read returns the tests of one report. With an error it returns none.
func Read(r io.Reader) ([]Test, error) { return new(Reader).Read(r) }

type format struct {
	fits func(*stream.Text) bool
	read func(*stream.Text, *results) error
}

// formats are tried in order. The last takes any text, and says what is wrong with it.
var formats = []format{
	{func(t *stream.Text) bool { return trxRoot.Match(t.Start()) }, readTRX},
	{isAppa, readAppa},
	{isCTRF, readCTRF},
	{func(t *stream.Text) bool { return t.First == '<' }, readJUnit},
	{func(*stream.Text) bool { return true }, readGoTest},
}

// A Reader reads reports that are held in memory together, and so share the limits.
type Reader struct{ tests, kept int }

// Read returns the tests of the next report. With an error it returns none.
func (all *Reader) Read(r io.Reader) ([]Test, error) {
	text, err := stream.Open(r, "test report")
	if err != nil {
		return nil, err
	}
	defer text.Close()
	read := formats[slices.IndexFunc(formats, func(f format) bool { return f.fits(text) })].read
	found := results{earlier: all.tests, kept: all.kept}
	if err := read(text, &found); err != nil {
		return nil, err
	}
	all.tests, all.kept = all.tests+len(found.tests), found.kept
	return found.tests, nil
}

// results gathers the tests of a report.
type results struct {
	tests   []Test
	earlier int // tests in other reports
	kept    int // bytes, with those of other reports and of what is still open
}

func (r *results) add(test Test) {
	if last := len(r.tests) - 1; last >= 0 {
		// Neighbours share their texts, so that the tag or line which each was cut from can be freed.
		before := &r.tests[last]
		share(&test.Suite, before.Suite)
		share(&test.Group, before.Group)
		share(&test.Path, before.Path)
	}
	r.tests = append(r.tests, test)
	r.kept += len(test.ID) + len(test.Suite) + len(test.Group) + len(test.Host) + len(test.Message) + len(test.Path)
}

func share(text *string, with string) {
	if *text == with {
		*text = with
	}
}

// checkLimits counts, beside the tests gathered, those that are still open.
func (r *results) checkLimits(open int) error {
	switch {
	case r.earlier+len(r.tests)+open > maxTests:
		return fmt.Errorf("the reports hold more than the limit of %d tests: split them over several pieces of evidence", maxTests)
	case r.kept > maxKept:
		return fmt.Errorf("the tests' ids and messages pass the limit of %d MiB: split the reports over several pieces of evidence", maxKept>>20)
	}
	return nil
}

const noCaseShows = "the report counts a failure that no case shows"

// failedRun stands for a failure of the whole run.
func failedRun(cause string) Test {
	return Test{ID: joinID("", ""), Outcome: Failed, Broken: true, StandsFor: TheRun, Message: cmp.Or(cause, noCaseShows)}
}

// joinID copes with a report that leaves out either part.
func joinID(suite, name string) string {
	switch {
	case suite == "" && name == "":
		return "(unnamed)"
	case suite == "" || name == "":
		return suite + name
	}
	return suite + "." + name
}
