package web

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

func byPull(runs ...*store.MeasuredRun) []store.History {
	return grouped(runs, func(r *store.MeasuredRun) int64 { return r.Number })
}

func TestMeasures(t *testing.T) {
	from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	run := func(minute int, number int64, head string, verdict checks.Outcome, measures store.Measures) *store.MeasuredRun {
		measures.Took = time.Second
		return &store.MeasuredRun{Repository: 1, Number: number, Head: head, Verdict: verdict, Measures: measures, CreatedAt: from.Add(time.Duration(minute) * time.Minute)}
	}
	one, other := store.Measures{Agent: "one"}, store.Measures{Agent: "other"}

	got := measure(byPull(
		run(0, 1, "replaced", checks.Wait, one),
		run(1, 1, "a", checks.Wait, one),
		run(5, 1, "a", checks.Wait, one),
		run(11, 1, "a", checks.Reject, store.Measures{Agent: "one", Stopped: []string{"Scope", "Tests"}}),
		run(50, 1, "a", checks.Reject, store.Measures{Agent: "one", Stopped: []string{"Tests"}}), // nobody was waited for
		run(60, 1, "b", checks.Wait, one),
		run(80, 1, "b", checks.Escalate, store.Measures{Agent: "one", Stopped: []string{"Tests"}}),
		run(100, 2, "d", checks.Escalate, store.Measures{Agent: "other", Observed: []string{"API"}}),
		run(140, 1, "b", checks.Reject, store.Measures{Agent: "one", Overdue: true}),
		run(1460, 1, "b", checks.Accept, one),
		run(1470, 1, "c", checks.Accept, one), // after the first accept, so no attempt at it
		run(1480, 3, "e", checks.Accept, store.Measures{Excused: true}),
		run(1490, 2, "h", checks.Wait, other),
	), from, 2)

	const s, m = time.Second, time.Minute
	want := measures{
		Attempts: 6, Totals: tally{Accept: 2, Reject: 2, Escalate: 2},
		Days:     []dayTally{{from, tally{Reject: 2, Escalate: 2}}, {from.Add(day), tally{Accept: 2}}},
		Agents:   []agentMeasure{{Agent: "one", Pulls: 1, Accepted: 1, attempts: 2}, {Agent: "other", Pulls: 1}},
		Stops:    []counted{{"Tests", 2}, {"Scope", 1}},
		Observed: []observedMeasure{{Repository: 1, Stopped: 1, Pulls: 2, Conditions: []counted{{"API", 1}}}},
		Waits: []waitMeasure{
			{For: "CI", Unit: "attempt", Count: 2, Median: 10*m - 2*s, High: 20*m - s, Total: 30*m - 3*s},
			{For: "People", Unit: "pull request", Count: 2, Median: 1380*m - 2*s, High: 1390*m - s, Total: 2770*m - 3*s},
			{For: "Exitcheck", Unit: "attempt", Count: 6, Median: s, High: 4 * s, Total: 12 * s},
		},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(dayTally{}, agentMeasure{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestMeasuresFollowAPullRequestOverItsHeadsAndOutOfThePeriod(t *testing.T) {
	from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	run := func(minute int, number int64, head string, verdict checks.Outcome) *store.MeasuredRun {
		return &store.MeasuredRun{Number: number, Head: head, Verdict: verdict, CreatedAt: from.Add(time.Duration(minute) * time.Minute)}
	}
	refused := run(30, 3, "e", checks.Escalate)
	refused.RefusedBy = []string{"lead"}
	updated := []*store.MeasuredRun{
		run(-20, 1, "a", checks.Reject), run(-9, 1, "b", checks.Escalate),
		run(-2, 1, "updated", checks.Wait), run(1, 1, "updated", checks.Escalate),
	}
	got := measure(byPull(append(updated[:4:4],
		run(2, 1, "updated", checks.Accept),
		run(-50, 2, "c", checks.Escalate), run(-40, 2, "c", checks.Accept), run(5, 2, "d", checks.Accept), // settled before the period
		run(10, 3, "e", checks.Escalate), refused, run(500, 3, "f", checks.Reject),
	)...), from, 1)

	const m = time.Minute
	if diff := cmp.Diff([]agentMeasure{{Pulls: 2, Accepted: 1, attempts: 3}}, got.Agents, cmp.AllowUnexported(agentMeasure{})); diff != "" || got.Attempts != 4 {
		t.Errorf("%d attempts; (-want +got)\n%s", got.Attempts, diff)
	}
	want := []waitMeasure{{"CI", "attempt", 1, 3 * m, 3 * m, 3 * m}, {"People", "pull request", 2, 8 * m, 20 * m, 28 * m}}
	if diff := cmp.Diff(want, got.Waits[:2]); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	if since := waitingSince(mapped(updated, func(r *store.MeasuredRun) store.Run { return store.Run{Verdict: r.Verdict, CreatedAt: r.CreatedAt} }), from.Add(m)); !since.Equal(from.Add(-9 * m)) {
		t.Errorf("it has waited since %s", since)
	}
}

func TestMergesFallIntoWeeksThatEndToday(t *testing.T) {
	from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	on := func(n int, way ledger.Way) ledger.AgentMerge {
		return ledger.AgentMerge{At: from.AddDate(0, 0, n), Way: way}
	}
	chart := mergeChartOf([]ledger.AgentMerge{
		on(1, ledger.PersonMerged), on(2, ledger.NoPerson), on(23, ledger.NoPerson), on(29, ledger.NotAccepted), on(31, ledger.NoPerson),
	}, from, 30)
	got := mapped(append(chart.Periods, chart.Whole), func(p period) string { return p.Name() + ": " + p.Alone().Percent() })
	want := []string{"1 Mar to 2 Mar: 0%", "3 Mar to 9 Mar: 100%", "10 Mar to 16 Mar: 0%", "17 Mar to 23 Mar: 0%", "24 Mar to 30 Mar: 67%", "1 Mar to 30 Mar: 60%"}
	if diff := cmp.Diff(want, got); diff != "" || len(chart.Blocks) != 4 {
		t.Errorf("%d blocks; (-want +got)\n%s", len(chart.Blocks), diff)
	}
}

func TestColumnsStackToTheirScale(t *testing.T) {
	got := timelineOf([]dayTally{{}, {tally: tally{Accept: 1, Reject: 2}}})
	places := mapped(got.Blocks, func(b block) [4]string { return [4]string{b.Class, b.X, b.Y, b.Height} })
	want := [][4]string{{"accept", "56.00%", "75.00%", "25.00%"}, {"reject", "56.00%", "25.00%", "50.00%"}}
	if diff := cmp.Diff(want, places); diff != "" || got.Top != 4 || got.Middle != 2 {
		t.Errorf("the scale is to %d; (-want +got)\n%s", got.Top, diff)
	}
}
