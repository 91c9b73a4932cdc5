package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

const tableHead = "| Work | Exitcheck | Reference | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|\n"

// A row is one figure beside its baseline.
type row struct {
	work, figure, baseline, ratio, target string
	met                                   bool
}

func (r row) String() string {
	result := "**missed**"
	if r.met {
		result = "met"
	} else if r.target == "" {
		result = ""
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", r.work, r.figure, r.baseline, r.ratio, r.target, result)
}

// A quantity is a cost: less is better.
type quantity interface {
	span | size | count
	fmt.Stringer
}

type (
	span  time.Duration
	size  int64 // bytes
	count int64
)

func since(start time.Time) span { return span(time.Since(start)) }

func (s span) String() string {
	if d := time.Duration(s); d >= time.Second {
		return rounded(d.Seconds()) + " s"
	}
	return rounded(float64(s)/float64(time.Millisecond)) + " ms"
}

func (s size) String() string { return humanize.Comma(int64(math.Round(float64(s)/(1<<20)))) + " MiB" }

func (c count) String() string { return humanize.Comma(int64(c)) }

func rounded(n float64) string {
	switch {
	case n < 10:
		return fmt.Sprintf("%.2f", n)
	case n < 100:
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.0f", n)
}

func beside[Q quantity](work string, figure, baseline Q, target string, met bool) row {
	ratio := rounded(float64(figure)/float64(baseline)) + "×"
	if figure < baseline {
		ratio = "1/" + rounded(float64(baseline)/float64(figure))
	}
	return row{work, figure.String(), baseline.String(), ratio, target, met}
}

// fraction wants the figure to be at most one part in so many of the baseline.
func fraction[Q quantity](work string, figure, baseline, parts Q) row {
	return beside(work, figure, baseline, fmt.Sprintf("≤ 1/%d", int64(parts)), figure*parts <= baseline)
}

// within wants the figure to be at most so many times the baseline.
func within[Q quantity](work string, figure, baseline, times Q) row {
	return beside(work, figure, baseline, fmt.Sprintf("≤ %d×", int64(times)), figure <= baseline*times)
}

// under wants the figure to be below a limit, whatever the baseline.
func under[Q quantity](work string, figure, baseline, limit Q) row {
	return beside(work, figure, baseline, "< "+limit.String(), figure < limit)
}

// below is under, for a figure that has no baseline.
func below[Q quantity](work string, figure, limit Q) row {
	return row{work: work, figure: figure.String(), target: "< " + limit.String(), met: figure < limit}
}

// percentile returns the least sample that p percent of them do not exceed.
func percentile[T cmp.Ordered](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}
