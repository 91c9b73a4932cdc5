package sources

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/formats/coverage"
	"exitcheck/formats/mutation"
	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/evidence"
	"exitcheck/internal/server/github"
	"exitcheck/sast"
)

func admitAll(evidence.Memory) error { return nil }

func TestWhatIsStoredIsReadBackWhole(t *testing.T) {
	cart, none := &testreport.Place{Suite: "cart", Group: "g", Host: "h", Path: "cart_test.go"}, &testreport.Place{}
	tests := []testreport.Test{
		{ID: "cart.adds", Place: cart, Outcome: testreport.Passed},
		{ID: "cart.sums \"é\"", Place: cart, Outcome: testreport.Passed},
		{ID: "cart", Place: cart, Outcome: testreport.Passed},
		{ID: "another name", Place: cart, Outcome: testreport.Passed},
		{ID: "cart.retries", Place: cart, Outcome: testreport.Passed, Flaky: true},
		{ID: "cart.lined", Place: cart, Outcome: testreport.Passed, Line: 7},
		{ID: "cart.waits", Place: cart, Outcome: testreport.Skipped},
		{ID: "(unnamed)", Place: none, Outcome: testreport.Failed, Broken: true, Bystander: true, StandsFor: testreport.TheRun, Message: "why"},
		{ID: "cart.elsewhere", Place: none, Outcome: testreport.Passed},
	}
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, want := range []parsed{
		{Reports: evidence.Reports{Missing: "is missing"}},
		{Reports: evidence.Reports{Memory: 9, Tests: [][]testreport.Test{tests, nil, tests[1:]}, Names: []checks.ReportName{{Artifact: "a"}}}, Failure: &failure{}},
		{Failure: &failure{Jobs: []github.Job{{Name: "test"}}, Uploaded: map[string]time.Time{"a": noon}}},
		{Reports: evidence.Reports{
			Files:       map[string]string{"a": "sha256:0"},
			Scans:       []sast.Report{{Tools: []string{"t"}, Findings: []sast.Finding{{Tool: "t", Snippet: 1 << 63, Also: []sast.Place{{}}}}}},
			Coverage:    []coverage.Report{{Files: []coverage.File{{Path: "a", Lines: []coverage.State{coverage.Unlisted, coverage.Covered}}}}},
			Mutation:    []mutation.Report{{Files: []mutation.File{{Path: "a", Mutants: []mutation.Mutant{{Line: 1, Outcome: mutation.Killed}}}}}},
			Description: map[string][]byte{"api.yml": {0xff}}, Root: "api.yml",
		}},
	} {
		var stored bytes.Buffer
		var got parsed
		if err := errors.Join(want.encode(&stored), got.decode(&stored, admitAll)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNothingIsDecodedBeforeItsMemoryIsAdmitted(t *testing.T) {
	var got parsed
	refusal := errors.New("not now")
	err := got.decode(strings.NewReader(`{"memory":900,"tests":[[{"id":"a","outcome":"passed"}]]}`), func(evidence.Memory) error { return refusal })
	if !errors.Is(err, refusal) || got.Memory != 900 || got.Tests != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
