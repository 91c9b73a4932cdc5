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

// A waitMeasure is over the attempts that had to wait for that party at all.
type waitMeasure struct {
	For                 string
	Attempts            int
	Median, High, Total time.Duration // High is the 90th percentile
}

// measure takes runs, the oldest first, from some whole days.
func measure(runs []store.Run, from time.Time, days int) measures {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r store.Run) bool { return r.Preview || r.MergeGroup || r.Overview.Excused })
	m := measures{Days: make([]dayTally, days)}
	for i := range m.Days {
		m.Days[i].Date = from.Add(time.Duration(i) * day)
	}
	attempts := grouped(runs, attemptOf)
	stops := map[string]int{}
	for _, history := range attempts {
		for _, same := range grouped(history, func(r store.Run) checks.Outcome { return r.Verdict }) {
			// Another replica's clock may be ahead of this one's.
			m.Days[min(int(same[0].CreatedAt.Sub(from)/day), days-1)].add(same[0].Verdict)
			m.Totals.add(same[0].Verdict)
		}
		countOnce(stops, history, func(g store.Overview) []string { return g.Stopped })
	}
	pulls := grouped(runs, func(r store.Run) pull { return attemptOf(r).pull })
	m.Attempts, m.Stops, m.Waits = len(attempts), ranked(stops), waits(attempts)
	m.Agents, m.Observed = agents(pulls), observed(pulls)
	return m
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
func countOnce(counts map[string]int, runs []store.Run, names func(store.Overview) []string) bool {
	seen := map[string]bool{}
	for _, run := range runs {
		for _, name := range names(run.Overview) {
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

func agents(pulls [][]store.Run) []agentMeasure {
	// Marks only ever add, so the last run knows best.
	agentOf := func(history []store.Run) string { return history[len(history)-1].Overview.Agent }
	list := mapped(grouped(pulls, agentOf), func(own [][]store.Run) agentMeasure {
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

func observed(pulls [][]store.Run) []observedMeasure {
	var list []observedMeasure
	for _, own := range grouped(pulls, func(history []store.Run) int64 { return history[0].Repository }) {
		m, conditions := observedMeasure{Repository: own[0][0].Repository, Pulls: len(own)}, map[string]int{}
		for _, history := range own {
			if countOnce(conditions, history, func(g store.Overview) []string { return g.Observed }) {
				m.Stopped++
			}
		}
		if m.Conditions = ranked(conditions); m.Stopped > 0 {
			list = append(list, m)
		}
	}
	slices.SortStableFunc(list, func(a, b observedMeasure) int { return b.Stopped - a.Stopped })
	return list
}

// waits charges the time between two runs on a head to whatever the first was waiting for,
// less Exitcheck's own time on the second. A wait that has not ended in a run is not counted.
func waits(attempts [][]store.Run) []waitMeasure {
	var ci, people, own []time.Duration
	for _, history := range attempts {
		var forCI, forPeople, took time.Duration
		for i, run := range history {
			took += run.Overview.Took
			if i+1 == len(history) {
				break
			}
			next := history[i+1]
			switch gap := max(next.CreatedAt.Sub(run.CreatedAt)-next.Overview.Took, 0); {
			case run.Verdict == checks.Wait:
				forCI += gap
			case run.Verdict == checks.Escalate || run.Overview.Overdue:
				forPeople += gap
			}
		}
		ci, people, own = append(ci, forCI), append(people, forPeople), append(own, took)
	}
	return []waitMeasure{waitStatistics("CI", ci), waitStatistics("People", people), waitStatistics("Exitcheck", own)}
}

func waitStatistics(party string, times []time.Duration) waitMeasure {
	times = slices.DeleteFunc(times, func(d time.Duration) bool { return d <= 0 })
	slices.Sort(times)
	m := waitMeasure{For: party, Attempts: len(times)}
	for _, d := range times {
		m.Total += d
	}
	if len(times) > 0 {
		nearestRank := func(percent int) time.Duration { return times[(len(times)*percent+99)/100-1] }
		m.Median, m.High = nearestRank(50), nearestRank(90)
	}
	return m
}
