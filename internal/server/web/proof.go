package web

import (
	"cmp"

	"exitcheck/checks"
	"exitcheck/text/lazy"
)

// maxSquareTests is how many tests a corner of the square names.
const maxSquareTests = 5

// A squareView draws the four runs of one proof condition.
type squareView struct {
	Name    string
	Proving int
	Rows    []squareRow
}

type squareRow struct {
	Tests   string
	Corners []cornerView
}

type cornerView struct {
	*checks.Corner // nil if the run was not made
	Code           string
	Absent         string // why it was not made
	Lists          []testList
}

type testList struct {
	Tone, Label, Meaning string
	Tests                []testView
	More                 int
}

type testView struct{ Name, Suite, Shortfall string }

// suiteAndName splits the ids that start with a file or a Go package, which would hide the test's own name.
var suiteAndName = lazy.Regexp(`^(\S+\.[cm]?[jt]sx?)\.(.+)$|^(\S+?)\.((?:Test|Fuzz|Example)[^.]*)$`)

// of fills the list with the first of total tests.
func (l testList) of(tests []checks.SquareTest, total int, withShortfalls bool) testList {
	for _, t := range tests[:min(len(tests), maxSquareTests)] {
		view := testView{Name: t.ID}
		if part := suiteAndName.FindStringSubmatch(t.ID); part != nil {
			view.Suite, view.Name = cmp.Or(part[1], part[3]), cmp.Or(part[2], part[4])
		}
		if withShortfalls {
			view.Shortfall = t.Shortfall()
		}
		l.Tests = append(l.Tests, view)
	}
	l.More = total - len(l.Tests)
	return l
}

// Squares returns a view for each proof condition whose runs were read.
func (v *runView) Squares() (views []squareView) {
	for name, f := range checks.ProofsOf(v.Verdict, v.Projection) {
		if f.Head == nil {
			continue
		}
		const oldCode, newCode = "the base's code", "the change's code"
		absent := "Not run: the change touches no test."
		if f.TestsChanged {
			absent = "Not run."
		}
		baseline := cornerView{Corner: f.Baseline, Code: oldCode, Absent: "No baseline was found."}
		oldTests := cornerView{Corner: f.OldTests, Code: newCode, Absent: absent}
		crossed := cornerView{Corner: f.OldCode, Code: oldCode, Absent: absent}

		switch proofs := (testList{Tone: "pass", Label: "Proof", Meaning: "passes only with the change"}).of(f.Proofs, f.Proving, true); {
		case f.Proving == 0:
			crossed.Lists = []testList{testList{Tone: "fail", Label: "No proof", Meaning: "a test must fail here"}.of(f.Unproven, len(f.Unproven), true)}
		case f.OldCode == nil:
			baseline.Lists = []testList{proofs}
		default:
			crossed.Lists = []testList{proofs}
		}
		if n := len(f.Weakened); n > 0 {
			oldTests.Lists = []testList{testList{Tone: "escalate", Label: "Weakened", Meaning: "fails here, and now checks less"}.of(f.Weakened, n, false)}
		}
		if n := len(f.Changed); n > 0 {
			oldTests.Lists = append(oldTests.Lists, testList{Tone: "warn", Label: "Behaviour altered", Meaning: "now expects something else"}.of(f.Changed, n, false))
		}
		views = append(views, squareView{name, f.Proving, []squareRow{
			{"The base's tests", []cornerView{baseline, oldTests}},
			{"The change's tests", []cornerView{crossed, {Corner: f.Head, Code: newCode}}},
		}})
	}
	return views
}
