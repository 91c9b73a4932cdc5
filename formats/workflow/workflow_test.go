package workflow_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/formats/workflow"
)

func parse(t *testing.T, text string) workflow.Workflow {
	t.Helper()
	w, err := workflow.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return w
}

func TestWhatAPushStarts(t *testing.T) {
	for on, want := range map[string]bool{
		`push`:                 true,
		`[pull_request, push]`: true,
		`pull_request`:         false,
		`{push: , schedule: [{cron: "0 0 * * *"}]}`:          true,
		`{pull_request: &on {branches: main}, push: *on}`:    false,
		`{push: {branches: "release/*"}}`:                    true,
		`{push: {branches: "*"}}`:                            false,
		`{push: {branches: "releases?/v[0-9]+"}}`:            true,
		`{push: {branches: ["**", "!release/**"]}}`:          false,
		`{push: {branches: ["!release/**", "release/v10"]}}`: true,
		`{push: {branches-ignore: "release/**"}}`:            false,
		`{push: {tags: "**"}}`:                               false,
	} {
		if got := parse(t, "on: "+on).RunsOn(workflow.Push, "release/v10"); got != want {
			t.Errorf("on: %s: got %v, want %v", on, got, want)
		}
	}
}

func TestMatrixSize(t *testing.T) {
	for job, want := range map[string]int{
		`{}`:                             1,
		`{strategy: {fail-fast: false}}`: 1,
		`{strategy: {matrix: {os: [a, b], go: [1, 2, 3]}}}`:      6,
		`{strategy: {matrix: {include: [{os: a}, {os: b}]}}}`:    2,
		`{strategy: {matrix: {os: [a, b], include: [{os: c}]}}}`: 0,
		`{strategy: {matrix: {os: [a, b], exclude: [{os: a}]}}}`: 0,
		`{strategy: {matrix: "${{ fromJSON(inputs.all) }}"}}`:    0,
		`{strategy: "${{ fromJSON(inputs.all) }}"}`:              0,
	} {
		if got := parse(t, "jobs: {test: "+job+"}").Jobs["test"].MatrixSize(); got != want {
			t.Errorf("%s: got %d, want %d", job, got, want)
		}
	}
}

func TestPostsCheck(t *testing.T) {
	w := parse(t, "jobs: {lint: {}, test: {name: Unit}}")
	for check, want := range map[string]bool{"lint": true, "Unit": true, "Unit (linux)": true, "Unit / inner": true, "test": false, "Units": false} {
		if got := w.PostsCheck(check); got != want {
			t.Errorf("%s: got %v, want %v", check, got, want)
		}
	}
}

func TestStepsAreReadHoweverTheFileWasSaved(t *testing.T) {
	const text = "jobs:\n  test:\n    steps:\n      - run: |\n          make\n          make test\n" +
		"      - {uses: actions/upload-artifact@v4, with: {name: unit, retention-days: 5}}\n" +
		"      - {uses: ./mine, with: \"${{ fromJSON(inputs.all) }}\"}\n"
	want := []workflow.Step{
		{Run: "make\nmake test\n"},
		{Uses: "actions/upload-artifact@v4", With: workflow.Inputs{"name": "unit", "retention-days": "5"}},
		{Uses: "./mine"},
	}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if diff := cmp.Diff(want, parse(t, saved).Jobs["test"].Steps); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
}

func TestABrokenWorkflowIsAnErrorWithItsLine(t *testing.T) {
	for _, text := range []string{"name: CI\non: {push: [main]}", "on: push\njobs: [test]"} {
		if _, err := workflow.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestFileName(t *testing.T) {
	for path, want := range map[string]bool{
		".github/workflows/ci.yml": true, ".github/workflows/ci.yaml": true,
		".github/workflows/old/ci.yml": false, ".github/workflows/ci.md": false, "docs/.github/workflows/ci.yml": false,
	} {
		if _, got := workflow.FileName(path); got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func TestPathOfRun(t *testing.T) {
	for given, want := range map[string]string{
		".github/workflows/ci.yaml":                            ".github/workflows/ci.yaml",
		"acme/pay/.github/workflows/ci.yml@refs/heads/a@b.yml": ".github/workflows/ci.yml",
		"acme/.github/.github/workflows/ci.yml@main":           ".github/workflows/ci.yml",
		".github/workflows/ci.yml@x.yml":                       ".github/workflows/ci.yml@x.yml",
		".github/workflows/a.yml@x/.github/workflows/ci.yml":   ".github/workflows/a.yml",
		"dynamic/github-code-scanning/codeql":                  "dynamic/github-code-scanning/codeql",
	} {
		if got := workflow.PathOfRun(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
