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

func TestLegs(t *testing.T) {
	for strategy, want := range map[string]string{
		`{fail-fast: false}`:                                               "-",
		`{matrix: {os: [a, b], go: [1, 2]}}`:                               "a-1 b-1 a-2 b-2",
		`{matrix: {include: [{os: a}, {os: b, go: 2}]}}`:                   "a- b-2",
		`{matrix: {os: [a, b], include: [{os: c}, {os: a, go: 1}]}}`:       "a-1 b- c-",
		`{matrix: {os: [a, b], include: [{go: 1}]}}`:                       "a-1 b-1",
		`{matrix: {os: [a, b], go: [1, 2], exclude: [{os: a, go: 2}]}}`:    "a-1 b-1 b-2",
		`{matrix: {os: [a], go: [{v: 1}, {v: 2}], exclude: [go: {v: 1}]}}`: "a-*",
		`{matrix: {os: [a], go: "${{ fromJSON(inputs.go) }}"}}`:            "a-* and more",
		`{matrix: "${{ fromJSON(inputs.all) }}"}`:                          "*-* and more",
		`"${{ fromJSON(inputs.all) }}"`:                                    "*-* and more",
	} {
		legs, complete := parse(t, "jobs: {test: {strategy: "+strategy+"}}").Jobs["test"].Legs()
		var got []string
		for _, leg := range legs {
			got = append(got, workflow.Context(leg.Value).Fill("${{ matrix.os }}-${{ matrix.go }}"))
		}
		if !complete {
			got = append(got, "and more")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", strategy, got, want)
		}
	}
}

func TestExpressions(t *testing.T) {
	context := workflow.Context(func(name string) (string, bool) {
		value, ok := map[string]string{"event": "push", "none": ""}[name]
		return value, ok
	})
	for expression, want := range map[string]string{
		"event == 'PUSH'":                        "true",
		"event != 'push' || !(none == false)":    "false",
		"none || format('py{0}''s', 3.13)":       "py3.13's",
		"event && 'a' || 'b'":                    "a",
		"!cancelled() && startsWith(event, 'p')": "true",
		"failure()":                              "false",
		"other && none":                          "",
		"other || event":                         "*",
		"other == 'a'":                           "*",
		"hashFiles('a') && event":                "*",
		"1 < 2":                                  "*",
		"(event":                                 "*",
		strings.Repeat("(", 5000):                "*",
	} {
		if got := context.Fill("${{ " + expression + " }}"); got != want {
			t.Errorf("%.40s: got %q, want %q", expression, got, want)
		}
	}
}

func TestEditsChangeNothingElse(t *testing.T) {
	splice := func(after string) func(*workflow.File) {
		return func(f *workflow.File) {
			f.Splice(strings.Index(f.Node("a").Value, after)+len(after), ` -x="it's"`, "a")
		}
	}
	for name, test := range map[string]struct {
		edit       func(*workflow.File)
		text, want string // nothing is wanted of an edit that is refused
	}{
		"plain":         {splice("é t"), "a:   é t u # t\n", "a:   é t -x=\"it's\" u # t\n"},
		"double quotes": {splice(`"q"`), `a: "t \"q\" u"` + "\n", `a: "t \"q\" -x=\"it's\" u"` + "\n"},
		"single quotes": {splice("'q'"), "a: 't ''q'''\n", "a: 't ''q'' -x=\"it''s\"'\n"},
		"a block":       {splice("t u"), "a: | # t u\n  s\n\n  t u\nb: 1\n", "a: | # t u\n  s\n\n  t u -x=\"it's\"\nb: 1\n"},
		"folded":        {splice("t u"), "a: >-\n  t\n  u\n", "a: >-\n  t\n  u -x=\"it's\"\n"},
		"an anchor":     {splice("t"), "a: &x t\nb: *x\n", ""},
		"a key": {
			func(f *workflow.File) { f.Append("k:\n  l: 1", "a", "0") },
			"a:\n- b: 1\n  c:\n  - d\n# e\n  - f\n\n# g\n- h\n", "a:\n- b: 1\n  c:\n  - d\n# e\n  - f\n  k:\n    l: 1\n\n# g\n- h\n",
		},
		"an item": {
			func(f *workflow.File) { f.Insert(1, "- k", "a"); f.Insert(0, "- j", "a") },
			"a:\n    - b: |\n        # c\n    # d\n    - e\n", "a:\n    - j\n    - b: |\n        # c\n    - k\n    # d\n    - e\n",
		},
		"no last line break": {func(f *workflow.File) { f.Append("k: 1", "a") }, "z:\na:\n  b: 1", "z:\na:\n  b: 1\n  k: 1\n"},
		"an entry":           {func(f *workflow.File) { f.Replace("a: k", "a") }, "a: >\n  b\n# c\nd: 1\n", "a: k\n# c\nd: 1\n"},
		"flow style":         {func(f *workflow.File) { f.Append("k: 1", "a") }, "a: {b: 1}\n", ""},
	} {
		for _, save := range []func(string) string{strings.Clone, func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }} {
			file, want := workflow.File{Text: save(test.text)}, test.want
			if test.edit(&file); want == "" {
				want = test.text
			}
			if file.Text != save(want) || (file.Err != nil) != (test.want == "") {
				t.Errorf("%s: got %q and %v, want %q", name, file.Text, file.Err, save(want))
			}
		}
	}
}
