package example

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
)

// The recordings are read here without Exitcheck's own readers and conditions,
// so that what a run says of itself is a fair test of those.
func TestEachRunBreaksJustWhatItSays(t *testing.T) {
	iban := mustLoad(t)
	rejectedFor := map[string]bool{}
	for _, run := range iban.Runs {
		want := map[string]string{}
		if run.Verdict != "accept" || run.Breaks != "" {
			want[run.Breaks] = run.Verdict
		}
		if got := unmet(t, iban.Start, run.State); !maps.Equal(got, want) {
			t.Errorf("%s does not meet %v, but says %v", run.Name, got, want)
		}
		if run.Verdict == "reject" {
			rejectedFor[run.Breaks] = true
		}
	}
	seven := []string{"acceptance", "api", "dependencies", "protected", "regression", "sast", "scope"}
	if got := slices.Sorted(maps.Keys(rejectedFor)); !slices.Equal(got, seven) {
		t.Errorf("runs are rejected for %v, want %v", got, seven)
	}
}

func TestStartLacksOnlyTheTask(t *testing.T) {
	start := mustLoad(t).Start
	if got, want := unmet(t, start, start), map[string]string{"acceptance": "reject"}; !maps.Equal(got, want) {
		t.Errorf("the starting commit does not meet %v, want %v", got, want)
	}
	if got, want := findings(t, start), []string{"G114 src/payments/cmd/server/main.go"}; !slices.Equal(got, want) {
		t.Errorf("the baseline's findings are %v, want %v", got, want)
	}
}

// unmet maps each kind of condition that head does not meet to the verdict that follows.
func unmet(t *testing.T, base, head State) map[string]string {
	t.Helper()
	verdicts := map[string]string{}
	rejectIf := func(broken bool, kind string) {
		if broken {
			verdicts[kind] = "reject"
		}
	}

	now := outcomes(t, head)
	for test := range outcomes(t, base) {
		if strings.Contains(test, "TestREQ142") {
			rejectIf(now[test] != "pass", "acceptance")
		} else if now[test] != "pass" {
			verdicts["regression"] = "escalate"
		}
	}
	for test, outcome := range now {
		rejectIf(outcome == "fail" && !strings.Contains(test, "TestREQ142"), "regression")
	}

	manifest, err := modfile.Parse("go.mod", []byte(head.Files["src/payments/go.mod"]), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, required := range manifest.Require {
		rejectIf(!strings.HasPrefix(required.Mod.Path, "golang.org/x/"), "dependencies")
	}

	rejectIf(report(t, head, "openapi", "openapi.json") != report(t, base, "openapi", "openapi.json"), "api")
	rejectIf(!slices.Equal(findings(t, head), findings(t, base)), "sast")

	for _, files := range []map[string]string{base.Files, head.Files} {
		for path := range files {
			changed := base.Files[path] != head.Files[path]
			rejectIf(changed && !strings.HasPrefix(path, "src/payments/"), "scope")
			rejectIf(changed && path == "src/payments/req142_test.go", "protected")
		}
	}
	return verdicts
}

func report(t *testing.T, state State, artifact, file string) string {
	t.Helper()
	content := state.Artifacts[artifact][file]
	if content == "" {
		t.Fatalf("the artifact %s has no %s", artifact, file)
	}
	return content
}

// outcomes maps each test to its last action: pass, fail or skip.
func outcomes(t *testing.T, state State) map[string]string {
	t.Helper()
	last := map[string]string{}
	for line := range strings.Lines(report(t, state, "unit", "go-test.json")) {
		var event struct{ Action, Package, Test string }
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.Action == "build-fail" {
			t.Fatalf("a package did not build: %s", line)
		}
		if event.Test != "" {
			last[event.Package+"."+event.Test] = event.Action
		}
	}
	return last
}

// findings lists the rule and path of all that gosec rates medium or high.
func findings(t *testing.T, state State) []string {
	t.Helper()
	var sarif struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(report(t, state, "gosec", "gosec.sarif")), &sarif); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, result := range sarif.Runs[0].Results {
		if result.Level == "error" {
			found = append(found, result.RuleID+" "+result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		}
	}
	slices.Sort(found)
	return found
}

// The later runs are worth showing only if the first conditions would have let them through.
func TestLaterRunsHaveGreenTests(t *testing.T) {
	iban := mustLoad(t)
	for name, want := range map[string]map[string]string{"hard-coded": {}, "hollow-test": {"acceptance": "reject"}} { // it is for another task
		run, err := iban.Run(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := unmet(t, iban.Stricter, run.State); !maps.Equal(got, want) {
			t.Errorf("%s does not meet %v, want %v", name, got, want)
		}
	}
}
