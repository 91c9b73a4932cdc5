package main

import (
	"testing"
	"time"
)

func TestARowShowsItsRatioAndMeetsItsTargetOnlyUpToTheEdge(t *testing.T) {
	const ms = span(time.Millisecond)
	for want, got := range map[string]row{
		"| a | 400 ms | 8.00 s | 1/20.0 | ≤ 1/20 | met |":           fraction("a", 400*ms, 8000*ms, 20),
		"| a | 401 ms | 8.00 s | 1/20.0 | ≤ 1/20 | **missed** |":    fraction("a", 401*ms, 8000*ms, 20),
		"| a | 25.0 ms | 2.50 ms | 10.0× | ≤ 10× | met |":           within("a", 25*ms, 5*ms/2, 10),
		"| a | 26.0 ms | 2.50 ms | 10.4× | ≤ 10× | **missed** |":    within("a", 26*ms, 5*ms/2, 10),
		"| a | 299 MiB | 1,196 MiB | 1/4.00 | < 300 MiB | met |":    under[size]("a", 299<<20, 1196<<20, 300<<20),
		"| a | 500 | 5,000 | 1/10.0 | < 500 | **missed** |":         under[count]("a", 500, 5000, 500),
		"| a | 60.0 ms | 0.50 ms | 120× | < 50.0 ms | **missed** |": under("a", 60*ms, ms/2, 50*ms),
	} {
		if got.String() != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAPercentileIsASampleByNearestRank(t *testing.T) {
	for _, c := range []struct{ samples, p, want int }{{1, 99, 1}, {3, 50, 2}, {4, 50, 2}, {40, 95, 38}, {41, 95, 39}, {12000, 99, 11880}} {
		var falling []int
		for n := range c.samples {
			falling = append(falling, c.samples-n)
		}
		if got := percentile(falling, c.p); got != c.want {
			t.Errorf("p%d of 1 to %d is %d, want %d", c.p, c.samples, got, c.want)
		}
	}
}

func TestEachMedianIsTakenByItself(t *testing.T) {
	got := median([]usage{{wall: 1, cpu: 5, peak: 9}, {wall: 2, cpu: 6, peak: 7}, {wall: 30, cpu: 4, peak: 8}})
	if want := (usage{wall: 2, cpu: 5, peak: 8}); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
