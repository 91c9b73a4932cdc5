package web

import (
	"fmt"

	"exitcheck/checks"
)

// Charts are SVG with every place given in percent, so that they fit any width with no script or inline style.
// Their labels are HTML around them, which keeps its size on a phone.

func percent(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/whole) }

// A bar is one row of a chart, with its length against the longest.
type bar[Row any] struct {
	Row    Row
	Length string
}

// maxBars bounds the rows of a chart. It shows the first.
const maxBars = 15

func barsOf[Row any](rows []Row, value func(Row) float64) excerpt[bar[Row]] {
	longest := 0.0
	for _, row := range excerptOf(rows, maxBars).Items {
		longest = max(longest, value(row))
	}
	return mappedExcerpt(rows, maxBars, func(row Row) bar[Row] {
		if longest == 0 {
			return bar[Row]{row, "0"}
		}
		return bar[Row]{row, percent(value(row), longest)}
	})
}

// A timeline has a stacked column for each day.
type timeline struct {
	Top, Middle int // of the scale
	Blocks      []block
	First, Last dayTally
}

type block struct {
	Verdict             checks.Outcome
	Count               int
	Day                 dayTally
	X, Y, Width, Height string
}

func timelineOf(days []dayTally) timeline {
	t := timeline{Top: 2, First: days[0], Last: days[len(days)-1]}
	for _, d := range days {
		t.Top = max(t.Top, d.sum()+d.sum()%2) // even, so that the middle is whole
	}
	t.Middle = t.Top / 2
	const gap = 0.12 // on each side of a column, as a share of its day
	across, up := float64(len(days)), float64(t.Top)
	for i, d := range days {
		stacked := 0
		for _, b := range []block{{Verdict: checks.Accept, Count: d.Accept}, {Verdict: checks.Escalate, Count: d.Escalate}, {Verdict: checks.Reject, Count: d.Reject}} {
			if stacked += b.Count; b.Count > 0 {
				b.Day, b.X, b.Width = d, percent(float64(i)+gap, across), percent(1-2*gap, across)
				b.Y, b.Height = percent(float64(t.Top-stacked), up), percent(float64(b.Count), up)
				t.Blocks = append(t.Blocks, b)
			}
		}
	}
	return t
}
