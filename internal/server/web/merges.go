package web

import (
	"fmt"
	"time"

	"exitcheck/internal/server/ledger"
)

// A share is the agents' merges that came one way, among all of some days.
type share struct {
	Name, Class  string
	Count, Total int
}

// ways are in the order of [ledger.Way].
var ways = [ledger.Ways]share{
	{Name: "No person", Class: "accept"},
	{Name: "A person only merged", Class: "wait"},
	{Name: "A person took part", Class: "escalate"},
	{Name: "Not under the contract", Class: "skipped"},
}

// Percent says 0% only of none, and 100% only of all.
func (s share) Percent() string {
	switch exact := 100 * float64(s.Count) / float64(max(s.Total, 1)); {
	case exact > 0 && exact < 1:
		return "<1%"
	case exact > 99 && exact < 100:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", exact)
	}
}

// A period is some whole days, with a share for each way.
type period struct {
	First, Last time.Time
	Shares      [ledger.Ways]share
}

// Alone returns the share that merged with no person.
func (p period) Alone() share { return p.Shares[ledger.NoPerson] }

// Name returns the days, as a person would write them.
func (p period) Name() string {
	if p.First.Equal(p.Last) {
		return p.First.Format("2 Jan")
	}
	return p.First.Format("2 Jan") + " to " + p.Last.Format("2 Jan")
}

func (p *period) add(way ledger.Way) {
	p.Shares[way].Count++
	for i := range p.Shares {
		p.Shares[i].Total++
	}
}

// mergeChart shows how agents' pull requests merged.
type mergeChart struct {
	By      string // what a column is
	Whole   period
	Periods []period
	Blocks  []block
}

// mergeChartOf has a column for each day of up to two weeks. Otherwise it has one for each week, of which the first may be short.
func mergeChartOf(merges []ledger.AgentMerge, from time.Time, days int) mergeChart {
	step, by := 1, "day"
	if days > 14 {
		step, by = 7, "week"
	}
	date := func(n int) time.Time { return from.Add(time.Duration(max(n, 0)) * day) }
	c := mergeChart{By: by, Whole: period{from, date(days - 1), ways}, Periods: make([]period, (days+step-1)/step)}
	short := len(c.Periods)*step - days
	for i := range c.Periods {
		c.Periods[i] = period{date(i*step - short), date((i+1)*step - short - 1), ways}
	}
	for _, merge := range merges {
		// GitHub's clock may be ahead of this one.
		c.Periods[(min(int(merge.At.Sub(from)/day), days-1)+short)/step].add(merge.Way)
		c.Whole.add(merge.Way)
	}
	for i, p := range c.Periods {
		c.Blocks = append(c.Blocks, column(i, len(c.Periods), p.Alone().Total, mapped(p.Shares[:], func(s share) block {
			return block{Class: s.Class, Count: s.Count, Title: fmt.Sprintf("%s, %s: %d of %d", s.Name, p.Name(), s.Count, s.Total)}
		}))...)
	}
	return c
}
