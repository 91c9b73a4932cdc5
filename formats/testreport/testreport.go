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

	"exitcheck/formats/internal/stream"
)

// The limits. Those on tests and on what is kept hold for all the reports of a [Reader].
const (
	maxSuite = 64 << 10  // bytes in the name of a suite, which is looked at for each of its cases
	maxTests = 2_000_000 // attempts
	maxKept  = 512 << 20 // bytes of ids and messages, which repeat a suite's name
)

var errLongSuite = fmt.Errorf("a suite's name is longer than the limit of %d KiB", maxSuite>>10)

// AnyRan reports whether a report has a test, or a failure in the place of one.
func AnyRan(tests []Test) bool {
	return slices.ContainsFunc(tests, func(t Test) bool { return t.StandsFor == Itself || t.Outcome == Failed })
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
type Reader struct {
	// Hold, if set, is told about how many bytes of memory the reports take so far, as that grows. Its error ends the reading.
	Hold func(bytes int) error

	tests, kept int
}

// Read returns the tests of the next report. With an error it returns none.
func (all *Reader) Read(r io.Reader) ([]Test, error) {
	text, err := stream.Open(r, "test report")
	if err != nil {
		return nil, err
	}
	defer text.Close()
	read := formats[slices.IndexFunc(formats, func(f format) bool { return f.fits(text) })].read
	found := results{hold: all.Hold, places: map[Place]*Place{}, earlier: all.tests, kept: all.kept}
	if err := read(text, &found); err != nil {
		return nil, err
	}
	all.tests, all.kept = all.tests+len(found.tests), found.kept
	return found.tests, nil
}

// maxShared bounds the places that are remembered for reports whose suites take turns. Neighbours always share theirs.
const maxShared = 10_000

// results gathers the tests of a report.
type results struct {
	tests   []Test
	places  map[Place]*Place
	hold    func(int) error
	earlier int // tests in other reports
	kept    int // bytes, with those of other reports and of what is still open
}

func (r *results) add(test Test) {
	if last := len(r.tests) - 1; last >= 0 && *test.Place == *r.tests[last].Place {
		test.Place = r.tests[last].Place
	} else if known := r.places[*test.Place]; known != nil {
		test.Place = known
	} else if len(r.places) < maxShared {
		r.places[*test.Place] = test.Place
	}
	r.tests = append(r.tests, test)
	r.kept += len(test.ID) + len(test.Suite) + len(test.Group) + len(test.Host) + len(test.Message) + len(test.Path)
}

// checkLimits counts, beside the tests gathered, those that are still open.
func (r *results) checkLimits(open int) error {
	const bytesPerTest = 120 // with its share of a comparison
	switch tests := r.earlier + len(r.tests) + open; {
	case tests > maxTests:
		return fmt.Errorf("the reports hold more than the limit of %d tests: split them over several pieces of evidence", maxTests)
	case r.kept > maxKept:
		return fmt.Errorf("the tests' ids and messages pass the limit of %d MiB: split the reports over several pieces of evidence", maxKept>>20)
	case r.hold != nil:
		return r.hold(tests*bytesPerTest + r.kept)
	}
	return nil
}

const noCaseShows = "the report counts a failure that no case shows"

// failedRun stands for a failure of the whole run.
func failedRun(cause string) Test {
	return Test{ID: joinID("", ""), Place: &Place{}, Outcome: Failed, Broken: true, StandsFor: TheRun, Message: cmp.Or(cause, noCaseShows)}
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
