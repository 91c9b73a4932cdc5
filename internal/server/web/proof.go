package web

import "exitcheck/checks"

// maxSquareTests is how many tests a corner of the square names.
const maxSquareTests = 5

// A squareView draws the four runs of one proof condition.
type squareView struct {
	Name string
	Rows []squareRow
}

type squareRow struct {
	Tests   string
	Corners []cornerView
}

type cornerView struct {
	*checks.Corner // nil if the run was not made
	Title          string
	Absent         string // why it was not made
	Lists          []testList
}

type testList struct {
	Tone, Label string
	IDs         []string
	More        int
}

func listOfTests(tone, label string, tests []checks.SquareTest, total int) []testList {
	if total == 0 {
		return nil
	}
	ids := mapped(tests[:min(len(tests), maxSquareTests)], func(t checks.SquareTest) string { return t.ID })
	return []testList{{tone, label, ids, total - len(ids)}}
}

// Squares returns a view for each proof condition whose runs were read.
func (v *runView) Squares() (views []squareView) {
	for name, f := range checks.ProofsOf(v.Verdict, v.Projection) {
		if f.Head == nil {
			continue
		}
		absent := "Not needed: the change leaves the tests alone."
		if f.TestsChanged {
			absent = "Not run."
		}
		proofs := listOfTests("pass", "Proof", f.Proofs, f.Proving)
		baseline := cornerView{Corner: f.Baseline, Title: "Baseline", Absent: "None was found."}
		oldCode := cornerView{Corner: f.OldCode, Title: "Old code", Absent: absent, Lists: proofs}
		if f.OldCode == nil {
			baseline.Lists, oldCode.Lists = proofs, nil
		}
		oldTests := cornerView{Corner: f.OldTests, Title: "Old tests", Absent: absent, Lists: append(
			listOfTests("escalate", "Weakened", f.Weakened, len(f.Weakened)), listOfTests("warn", "Altered on purpose", f.Changed, len(f.Changed))...)}
		head := cornerView{Corner: f.Head, Title: "The change"}
		if f.Proving == 0 {
			head.Lists = listOfTests("fail", "No proof", f.Unproven, len(f.Unproven))
		}
		views = append(views, squareView{name, []squareRow{
			{"The base's tests", []cornerView{baseline, oldTests}},
			{"The change's tests", []cornerView{oldCode, head}},
		}})
	}
	return views
}
