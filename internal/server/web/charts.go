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
	Class, Title        string
	Count               int
	X, Y, Width, Height string
}

// column stacks the blocks that are not empty, in one of some columns whose scale ends at top.
func column(place, columns, top int, blocks []block) (placed []block) {
	const gap = 0.12 // on each side of a column, as a share of its place
	across, up, stacked := float64(columns), float64(top), 0
	for _, b := range blocks {
		if stacked += b.Count; b.Count > 0 {
			b.X, b.Width = percent(float64(place)+gap, across), percent(1-2*gap, across)
			b.Y, b.Height = percent(float64(top-stacked), up), percent(float64(b.Count), up)
			placed = append(placed, b)
		}
	}
	return placed
}

func timelineOf(days []dayTally) timeline {
	t := timeline{Top: 2, First: days[0], Last: days[len(days)-1]}
	for _, d := range days {
		t.Top = max(t.Top, d.sum()+d.sum()%2) // even, so that the middle is whole
	}
	t.Middle = t.Top / 2
	for i, d := range days {
		of := func(verdict checks.Outcome, count int) block {
			return block{Class: string(verdict), Count: count, Title: fmt.Sprintf("%s on %s: %d", verdictLabels[verdict], d.Date.Format("2 Jan"), count)}
		}
		t.Blocks = append(t.Blocks, column(i, len(days), t.Top, []block{of(checks.Accept, d.Accept), of(checks.Escalate, d.Escalate), of(checks.Reject, d.Reject)})...)
	}
	return t
}
