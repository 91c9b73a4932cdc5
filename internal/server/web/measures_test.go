package web

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

func TestMeasures(t *testing.T) {
	from := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	run := func(minute, number int, head string, verdict checks.Outcome, overview store.Overview) store.Run {
		overview.Took = time.Second
		return store.Run{Repository: 1, Number: number, Head: head, Verdict: verdict, Overview: overview, CreatedAt: from.Add(time.Duration(minute) * time.Minute)}
	}
	one, other := store.Overview{Agent: "one"}, store.Overview{Agent: "other"}
	preview, group := run(1500, 4, "f", checks.Accept, one), run(1500, 1, "g", checks.Accept, one)
	preview.Preview, group.MergeGroup = true, true

	got := measure([]store.Run{
		run(0, 1, "replaced", checks.Wait, one),
		run(1, 1, "a", checks.Wait, one),
		run(5, 1, "a", checks.Wait, one),
		run(11, 1, "a", checks.Reject, store.Overview{Agent: "one", Stopped: []string{"Scope", "Tests"}}),
		run(50, 1, "a", checks.Reject, store.Overview{Agent: "one", Stopped: []string{"Tests"}}), // nobody was waited for
		run(60, 1, "b", checks.Wait, one),
		run(80, 1, "b", checks.Escalate, store.Overview{Agent: "one", Stopped: []string{"Tests"}}),
		run(100, 2, "d", checks.Escalate, store.Overview{Agent: "other", Observed: []string{"API"}}),
		run(140, 1, "b", checks.Reject, store.Overview{Agent: "one", Overdue: true}),
		run(1460, 1, "b", checks.Accept, one),
		run(1470, 1, "c", checks.Accept, one), // after the first accept, so no attempt at it
		run(1480, 3, "e", checks.Accept, store.Overview{Excused: true}),
		run(1490, 2, "h", checks.Wait, other),
		preview, group,
	}, from, 2)

	const s, m = time.Second, time.Minute
	want := measures{
		Attempts: 6, Totals: tally{Accept: 2, Reject: 2, Escalate: 2},
		Days:     []dayTally{{from, tally{Reject: 2, Escalate: 2}}, {from.Add(day), tally{Accept: 2}}},
		Agents:   []agentMeasure{{Agent: "one", Pulls: 1, Accepted: 1, attempts: 2}, {Agent: "other", Pulls: 1}},
		Stops:    []counted{{"Tests", 2}, {"Scope", 1}},
		Observed: []observedMeasure{{Repository: 1, Stopped: 1, Pulls: 2, Conditions: []counted{{"API", 1}}}},
		Waits: []waitMeasure{
			{For: "CI", Attempts: 2, Median: 10*m - 2*s, High: 20*m - s, Total: 30*m - 3*s},
			{For: "People", Attempts: 1, Median: 1380*m - 2*s, High: 1380*m - 2*s, Total: 1380*m - 2*s},
			{For: "Exitcheck", Attempts: 6, Median: s, High: 4 * s, Total: 12 * s},
		},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(dayTally{}, agentMeasure{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestColumnsStackToTheirScale(t *testing.T) {
	got := timelineOf([]dayTally{{}, {tally: tally{Accept: 1, Reject: 2}}})
	places := mapped(got.Blocks, func(b block) [4]string { return [4]string{string(b.Verdict), b.X, b.Y, b.Height} })
	want := [][4]string{{"accept", "56.00%", "75.00%", "25.00%"}, {"reject", "56.00%", "25.00%", "50.00%"}}
	if diff := cmp.Diff(want, places); diff != "" || got.Top != 4 || got.Middle != 2 {
		t.Errorf("the scale is to %d; (-want +got)\n%s", got.Top, diff)
	}
}
