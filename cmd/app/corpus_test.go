package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

var corpus = filepath.Join("..", "..", "..", "shared", "corpus")

// expectedIn reads what a folder of the corpus says of its files.
func expectedIn[T any](t *testing.T, folder string) T {
	t.Helper()
	var expected T
	data, err := os.ReadFile(filepath.Join(corpus, folder, "expected.json"))
	if err != nil && os.Getenv("EXITCHECK_TEST_ALL") != "1" {
		t.Skip("the corpus of real files is not beside the checkout")
	}
	if err = errors.Join(err, json.Unmarshal(data, &expected)); err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	return expected
}

// runJSON runs the command, which TestMain puts on the PATH, and returns its JSON and its exit status.
func runJSON[T any](t *testing.T, args ...string) (printed T, status int) {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "exitcheck", append(args, "--format", "json")...)
	command.Stderr = &stderr
	stdout, _ := command.Output()
	if status = command.ProcessState.ExitCode(); status == cannot && stderr.Len() > 0 {
		t.Log(stderr.String())
	} else if err := json.Unmarshal(stdout, &printed); err != nil {
		t.Fatalf("exit status %d: %v\n%s", status, err, &stderr)
	}
	return printed, status
}

func inspected(t *testing.T, folder, name, kind string, readable bool) inspection {
	t.Helper()
	found, status := runJSON[inspection](t, "inspect", filepath.Join(corpus, folder, name))
	if readable && (status != 0 || found.Kind != kind) || !readable && status != cannot {
		t.Errorf("%s: exit status %d, kind %q", name, status, found.Kind)
	}
	return found
}

func TestCorpusOfScans(t *testing.T) {
	for name, want := range expectedIn[map[string]struct {
		BySeverity map[string]int `json:"by_severity"`
		Suppressed int
		Note       string
	}](t, "sarif") {
		severities, suppressed := map[string]int{}, 0
		for _, f := range inspected(t, "sarif", name, "sarif", !strings.Contains(want.Note, "not a clean result")).Findings {
			severities[string(f.Severity)]++
			if f.Suppressed {
				suppressed++
			}
		}
		maps.DeleteFunc(want.BySeverity, func(_ string, n int) bool { return n == 0 })
		if !maps.Equal(severities, want.BySeverity) || suppressed != want.Suppressed {
			t.Errorf("%s: %v with %d suppressed, want %v with %d", name, severities, suppressed, want.BySeverity, want.Suppressed)
		}
	}
}

func TestCorpusOfTests(t *testing.T) {
	for name, want := range expectedIn[map[string]struct {
		Passed, Failed, Skipped, Unfinished int
		Note, Error                         string
	}](t, "tests") {
		got := map[string]int{}
		for _, test := range inspected(t, "tests", name, "tests", want.Error == "").Tests {
			got[test.Outcome.String()]++
		}
		// The corpus counts apart a test that never ended, or else a package that failed by itself.
		if want.Failed += want.Unfinished; want.Unfinished == 0 && strings.Contains(want.Note, "1 package(s) fail with no failed test") {
			want.Failed++
		}
		if got["passed"] != want.Passed || got["failed"] != want.Failed || got["skipped"] != want.Skipped {
			t.Errorf("%s: %v, want %+v", name, got, want)
		}
	}
}

func TestCorpusOfManifests(t *testing.T) {
	for name, want := range expectedIn[map[string]struct {
		Ecosystem string
		Count     int
		Some      []string
	}](t, "manifests") {
		var got []string
		for _, d := range inspected(t, "manifests", name, "manifest", true).Dependencies {
			if d.Ecosystem == strings.Replace(want.Ecosystem, "rubygems", "gem", 1) {
				got = append(got, d.Name+"@"+d.Version)
			}
		}
		if len(got) != want.Count || slices.ContainsFunc(want.Some, func(one string) bool { return !slices.Contains(got, one) }) {
			t.Errorf("%s: %q, want %+v", name, got, want)
		}
	}
}

func TestCorpusOfDescriptions(t *testing.T) {
	expected := expectedIn[struct {
		Documents map[string]struct{ Operations int }
		Pairs     map[string]struct{ Verdict string }
	}](t, "openapi")
	for name, want := range expected.Documents {
		if got := inspected(t, "openapi", name, "openapi", true).Operations; len(got) != want.Operations {
			t.Errorf("%s: %q, want %d", name, got, want.Operations)
		}
	}

	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{".github/exitcheck.yml": `
version: 1
evidence: {api: {workflow: ci.yml}}
conditions:
  - {api: {evidence: api}, on_fail: escalate}
  - {api: {evidence: api, permit: compatible}}`})
	for name, want := range expected.Pairs {
		pair := filepath.Join(corpus, "openapi", name)
		got, _ := runJSON[struct{ Verdict string }](t, "check", "--repo", repo.Dir,
			"--evidence", "api="+filepath.Join(pair, "head"), "--baseline", "api="+filepath.Join(pair, "base"))
		if got.Verdict != map[string]string{"same": "accept", "compatible": "escalate", "breaking": "reject"}[want.Verdict] {
			t.Errorf("%s: %s, for a pair that is %s", name, got.Verdict, want.Verdict)
		}
	}
}

func TestCorpusOfCoverage(t *testing.T) {
	type counts struct{ Files, Covered, Uncovered int }
	for name, want := range expectedIn[map[string]counts](t, "next/coverage") {
		var got counts
		for _, f := range inspected(t, "next/coverage", name, "coverage", true).Files {
			got = counts{got.Files + 1, got.Covered + f.Covered, got.Uncovered + f.Uncovered}
		}
		if filepath.Ext(name) == ".out" && got.Covered > 0 {
			got = counts{Files: got.Files} // the corpus counts no lines of a Go profile
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestCorpusOfMutants(t *testing.T) {
	type counts struct{ Killed, Survived, Ignored int }
	for name, want := range expectedIn[map[string]counts](t, "next/mutation") {
		outcomes := map[string]int{}
		for _, m := range inspected(t, "next/mutation", name, "mutation", true).Mutants {
			outcomes[string(m.Outcome)]++
		}
		if got := (counts{outcomes["killed"], outcomes["survived"], outcomes["ignored"]}); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
