package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

func TestMeasure(t *testing.T) {
	const byAgent = "\n\nCo-authored-by: Claude <noreply@anthropic.com>"
	code := func(n string) string { return "package a\n\nfunc F() int { return " + n + " }\n" }
	test := func(condition string) string {
		return "package a\n\nimport \"testing\"\n\nfunc TestF(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Error(F())\n\t}\n}\n"
	}
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{"go.mod": "module a\n\ngo 1.22\n", "a.go": code("1"), "a_test.go": test("F() < 1")})
	repo.Commit("Tested"+byAgent, gittest.Files{"a.go": code("2"), "a_test.go": test("F() < 2")})
	repo.Commit("By a person", gittest.Files{"a.go": code("3")})
	repo.Commit("No product code"+byAgent, gittest.Files{"README.md": "A\n"})
	repo.Commit("Untested"+byAgent, gittest.Files{"a.go": code("4")})
	repo.Commit("Broken"+byAgent, gittest.Files{"a.go": code("0")})

	runs := filepath.Join(t.TempDir(), "runs")
	t.Setenv("RUNS", runs)
	o := options{cache: t.TempDir(), timeout: 5 * time.Minute}
	for range 2 {
		var out strings.Builder
		if err := measure(t.Context(), o, []string{repo.Dir, "10", `echo >>"$RUNS"; go test -vet=off -json "$@" >"$REPORT"`}, &out); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{
			"? as merged: not run: a.TestF fails on the head",
			"| All | 1 of 2 | 1 of 1 | 1 of 1 | 1 | 0 |", "Twins stopped: 2 of 2 (100.0%)", "no person: 1 of 2 (50.0%)", "test-side file: 1 of 1",
		} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("want %q in:\n%s", want, &out)
			}
		}
		// Three trees serve the two newest changes, and six the tested one with its twins.
		if made, err := os.ReadFile(runs); err != nil || len(made) != 9 {
			t.Errorf("made %d runs, want 9: %v", len(made), err)
		}
	}
}
