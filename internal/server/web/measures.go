package web

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

const day = 24 * time.Hour

// measures sum up the runs of some days. They leave out previews, merge groups,
// and pull requests to which no layer applies.
type measures struct {
	Attempts int
	Totals   tally
	Days     []dayTally
	Agents   []agentMeasure
	Stops    []counted
	Observed []observedMeasure
	Waits    []waitMeasure
}

// A tally counts attempts. One that was escalated and then accepted counts under both.
type tally struct{ Accept, Reject, Escalate int }

func (t *tally) add(verdict checks.Outcome) {
	switch verdict {
	case checks.Accept:
		t.Accept++
	case checks.Reject:
		t.Reject++
	case checks.Escalate:
		t.Escalate++
	}
}

func (t tally) sum() int { return t.Accept + t.Reject + t.Escalate }

type dayTally struct {
	Date time.Time
	tally
}

type agentMeasure struct {
	Agent           string
	Pulls, Accepted int
	attempts        int // of the accepted, up to the first that was
}

// Mean returns the attempts that an accepted pull request took.
func (a agentMeasure) Mean() float64 { return float64(a.attempts) / float64(max(a.Accepted, 1)) }

type counted struct {
	Name  string
	Count int
}

type observedMeasure struct {
	Repository     int64
	Stopped, Pulls int
	Conditions     []counted // of pull requests
}

// A waitMeasure is over the attempts or pull requests that had to wait for that party at all.
type waitMeasure struct {
	For, Unit           string
	Count               int
	Median, High, Total time.Duration // High is the 90th percentile
}

// measure takes the histories of the pull requests that had a run in some whole days.
func measure(histories []store.History, from time.Time, days int) measures {
	var pulls []store.History
	for _, history := range histories {
		if history = slices.DeleteFunc(slices.Clone(history), func(r *store.MeasuredRun) bool { return r.Excused }); len(history) > 0 {
			pulls = append(pulls, history)
		}
	}
	m := measures{Days: make([]dayTally, days)}
	for i := range m.Days {
		m.Days[i].Date = from.Add(time.Duration(i) * day)
	}
	earlier := func(r *store.MeasuredRun) bool { return r.CreatedAt.Before(from) }
	var everyAttempt []store.History
	for _, history := range pulls {
		everyAttempt = append(everyAttempt, grouped(history, func(r *store.MeasuredRun) string { return r.Head })...)
	}
	attempts := since(everyAttempt, from)
	stops := map[string]int{}
	for _, history := range attempts {
		for i, run := range history {
			if slices.IndexFunc(history, func(r *store.MeasuredRun) bool { return r.Verdict == run.Verdict }) == i {
				// Another replica's clock may be ahead of this one's.
				m.Days[min(int(run.CreatedAt.Sub(from)/day), days-1)].add(run.Verdict)
				m.Totals.add(run.Verdict)
			}
		}
		countOnce(stops, history, func(g store.Measures) []string { return g.Stopped })
	}
	m.Attempts, m.Stops, m.Waits = len(attempts), ranked(stops), waits(pulls, everyAttempt, from)
	m.Observed = observed(since(pulls, from))
	m.Agents = agents(slices.DeleteFunc(pulls, func(history store.History) bool {
		return earlier(history[len(history)-1]) || slices.ContainsFunc(history, func(r *store.MeasuredRun) bool { return r.Verdict == checks.Accept && earlier(r) })
	}))
	return m
}

// since cuts the earlier runs off each history, and leaves out those that have no other.
func since(histories []store.History, from time.Time) (later []store.History) {
	for _, history := range histories {
		if at := slices.IndexFunc(history, func(r *store.MeasuredRun) bool { return !r.CreatedAt.Before(from) }); at >= 0 {
			later = append(later, history[at:])
		}
	}
	return later
}

// grouped keeps the order, of the groups and within each.
func grouped[Item any, Key comparable](list []Item, keyOf func(Item) Key) [][]Item {
	var groups [][]Item
	places := map[Key]int{}
	for _, item := range list {
		at, ok := places[keyOf(item)]
		if !ok {
			at, places[keyOf(item)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// countOnce counts each name that any of the runs has, and reports whether there was one.
func countOnce(counts map[string]int, runs store.History, names func(store.Measures) []string) bool {
	seen := map[string]bool{}
	for _, run := range runs {
		for _, name := range names(run.Measures) {
			if !seen[name] {
				seen[name] = true
				counts[name]++
			}
		}
	}
	return len(seen) > 0
}

func ranked(counts map[string]int) []counted {
	list := mapped(slices.Sorted(maps.Keys(counts)), func(name string) counted { return counted{name, counts[name]} })
	slices.SortStableFunc(list, func(a, b counted) int { return b.Count - a.Count })
	return list
}

func agents(pulls []store.History) []agentMeasure {
	// Marks only ever add, so the last run knows best.
	agentOf := func(history store.History) string { return history[len(history)-1].Agent }
	list := mapped(grouped(pulls, agentOf), func(own []store.History) agentMeasure {
		m := agentMeasure{Agent: agentOf(own[0]), Pulls: len(own)}
		for _, history := range own {
			judged := map[string]bool{} // a head that was replaced while it waited was never judged
			for _, run := range history {
				if run.Verdict != checks.Wait {
					judged[run.Head] = true
				}
				if run.Verdict == checks.Accept {
					m.Accepted, m.attempts = m.Accepted+1, m.attempts+len(judged)
					break
				}
			}
		}
		return m
	})
	slices.SortFunc(list, func(a, b agentMeasure) int { return cmp.Or(b.Pulls-a.Pulls, cmp.Compare(a.Agent, b.Agent)) })
	return list
}

func observed(pulls []store.History) []observedMeasure {
	var list []observedMeasure
	for _, own := range grouped(pulls, func(history store.History) int64 { return history[0].Repository }) {
		m, conditions := observedMeasure{Repository: own[0][0].Repository, Pulls: len(own)}, map[string]int{}
		for _, history := range own {
			if countOnce(conditions, history, func(g store.Measures) []string { return g.Observed }) {
				m.Stopped++
			}
		}
		if m.Conditions = ranked(conditions); m.Stopped > 0 {
			list = append(list, m)
		}
	}
	slices.SortFunc(list, func(a, b observedMeasure) int {
		return cmp.Or(b.Stopped-a.Stopped, cmp.Compare(a.Repository, b.Repository))
	})
	return list
}

// waits charges the time between two runs to whatever the first was waiting for, less Exitcheck's own time on
// the second. It counts each wait that ended since a time, whole. A wait for people goes on from head to head.
func waits(pulls, attempts []store.History, from time.Time) []waitMeasure {
	waited := func(awaits func(*store.MeasuredRun) bool) func(store.History) time.Duration {
		return func(history store.History) (total time.Duration) {
			var wait time.Duration
			for i, next := range history[1:] {
				if awaits(history[i]) {
					wait += max(next.CreatedAt.Sub(history[i].CreatedAt)-next.Took, 0)
				}
				if !next.CreatedAt.Before(from) {
					total, wait = total+wait, 0
				} else if !awaits(next) && next.Verdict != checks.Wait {
					wait = 0
				}
			}
			return total
		}
	}
	took := func(history store.History) (total time.Duration) {
		for _, run := range history {
			if !run.CreatedAt.Before(from) {
				total += run.Took
			}
		}
		return total
	}
	return []waitMeasure{
		waitStatistics("CI", "attempt", mapped(attempts, waited(func(r *store.MeasuredRun) bool { return r.Verdict == checks.Wait }))),
		waitStatistics("People", "pull request", mapped(pulls, waited((*store.MeasuredRun).AwaitsPerson))),
		waitStatistics("Exitcheck", "attempt", mapped(attempts, took)),
	}
}

func waitStatistics(party, unit string, times []time.Duration) waitMeasure {
	times = slices.DeleteFunc(times, func(d time.Duration) bool { return d <= 0 })
	slices.Sort(times)
	m := waitMeasure{For: party, Unit: unit, Count: len(times)}
	for _, d := range times {
		m.Total += d
	}
	if len(times) > 0 {
		nearestRank := func(percent int) time.Duration { return times[(len(times)*percent+99)/100-1] }
		m.Median, m.High = nearestRank(50), nearestRank(90)
	}
	return m
}
