package adopt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/rig/gittest"
)

// An outcome is what Init made of a repository.
type outcome struct {
	output   string
	layer    contract.Layer
	allowed  map[string][]string
	specs    []string
	commands []string // of the jobs that run tests, each as "folder: command"
}

// initialise runs Init in a repository without commits, and holds the workflow to the contract.
func initialise(t *testing.T, files gittest.Files) (o outcome) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := gittest.New(t)
	dir.Write(files)
	repo, err := git.Open(t.Context(), dir.Dir)
	must(err)
	defer repo.Close()
	survey, err := NewSurvey(t.Context(), repo)
	must(err)
	defer survey.Close()
	o.output, err = survey.Init(t.Context())
	must(err)

	text, err := os.ReadFile(filepath.Join(dir.Dir, contractPath))
	must(err)
	o.layer, err = contract.Parse(contract.Repository, contractPath, text)
	must(err)
	var written struct {
		Conditions []struct {
			API          *struct{ Spec string }
			Dependencies *struct{ Allow map[string][]string }
		}
	}
	must(yaml.Unmarshal(text, &written))
	for _, c := range written.Conditions {
		if c.API != nil {
			o.specs = append(o.specs, c.API.Spec)
		} else if c.Dependencies != nil {
			o.allowed = c.Dependencies.Allow
		}
	}

	var printed struct {
		Jobs map[string]struct {
			Steps []struct {
				If, Uses, Run string
				Folder        string `yaml:"working-directory"`
				With          struct{ Name string }
			}
		}
	}
	_, workflow, _ := strings.Cut(o.output, "\nname: Exitcheck\n")
	must(yaml.Unmarshal([]byte(workflow), &printed))
	delete(printed.Jobs, "exitcheck-log")
	var uploaded []string
	for _, id := range slices.Sorted(maps.Keys(printed.Jobs)) {
		for _, st := range printed.Jobs[id].Steps {
			if st.Run != "" && !strings.HasSuffix(id, "-crossed") {
				o.commands = append(o.commands, st.Folder+": "+st.Run)
			}
			if st.With.Name == "" {
				continue
			} else if !strings.Contains(st.If, "!cancelled()") {
				t.Errorf("the job %s does not upload %s whatever happened", id, st.With.Name)
			}
			for _, run := range []string{"old-code", "old-tests"} {
				uploaded = distinct(append(uploaded, strings.ReplaceAll(st.With.Name, "${{ matrix.run }}", run)))
			}
		}
	}
	for _, artifact := range uploaded {
		var readers []string
		for name, e := range o.layer.Evidence {
			if e.Artifact.MatchName(artifact) {
				readers = append(readers, name)
			}
		}
		if len(readers) != 1 {
			t.Errorf("the artifact %s is read as %q, want as one piece of evidence", artifact, readers)
		}
	}
	if len(uploaded) != 2*len(printed.Jobs) {
		t.Errorf("%d jobs upload %q, want two artifacts of each", len(printed.Jobs), uploaded)
	}
	return o
}

func TestRunners(t *testing.T) {
	for name, test := range map[string]struct {
		files    gittest.Files
		evidence string
		commands []string // a part of each, in order
	}{
		"nothing to run": {gittest.Files{"go.mod": "module a", "testdata/a_test.go": "", "package.json": `{"devDependencies": {"jest": "1"}}`}, "", nil},
		"Go modules": {
			gittest.Files{"go.mod": "module a", "a_test.go": "", "b/go.mod": "module b", "b/c/b_test.go": "", "examples/go.mod": "module e", "examples/e_test.go": ""},
			"go", []string{"reports/1.json", "b: mkdir"},
		},
		"Jest by its script": {
			gittest.Files{"package.json": "\uFEFF" + `{"scripts": {"test": "TZ=UTC jest"}}`, "package-lock.json": "{}", "a.test.js": ""},
			"jest", []string{"jest-junit", "npm ci", "npm test -- --ci"},
		},
		"a script that does more": {
			gittest.Files{"package.json": `{"scripts": {"test": "mocha && eslint ."}}`, "yarn.lock": "", "test/a.js": ""},
			"mocha", []string{"c8@", "yarn install", "yarn run mocha --reporter xunit"},
		},
		"Node's own runner": {
			gittest.Files{"package.json": `{"scripts": {"test": "c8 node --import tsx --test"}}`, "test/a.js": ""},
			"node", []string{"c8@", "npm install", `--test-reporter=junit --test-reporter-destination=$RUNNER_TEMP/reports/1.xml"`},
		},
		"a plain script of Node's": {gittest.Files{"package.json": `{"scripts": {"test": "node run.js --tests"}}`, "test/a.js": ""}, "", nil},
		"a workspace installs once": {
			gittest.Files{
				"package.json": "{}", "pnpm-lock.yaml": "",
				"a/package.json": `{"devDependencies": {"vitest": "3", "@vitest/coverage-istanbul": "3"}}`, "a/a.spec.ts": "",
				"b/package.json": `{"scripts": {"test": "vitest run"}, "devDependencies": {"jest": "1"}}`, "b/b.spec.ts": "",
			},
			"vitest", []string{": corepack enable && pnpm install", "a: pnpm exec vitest --run", "b: pnpm add --save-dev", "b: pnpm run test --run"},
		},
		"pip": {
			gittest.Files{"pyproject.toml": "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = ['pytest']", "tests/requirements.txt": "", "tests/test_a.py": ""},
			"pytest", []string{"pip install pytest pytest-cov -r tests/requirements.txt -e '.[test]'", ": python -m pytest"},
		},
		"uv": {
			gittest.Files{"pyproject.toml": "[project]\nname = 'a'\n[dependency-groups]\ntests = ['pytest']", "uv.lock": "", "a_test.py": ""},
			"pytest", []string{"install uv", "uv run --frozen --group tests"},
		},
		"Poetry": {gittest.Files{"pyproject.toml": "", "poetry.lock": "", "test_a.py": ""}, "pytest", []string{"poetry install", "install pytest-cov", "poetry run python -m pytest"}},
		"Maven":  {gittest.Files{"pom.xml": "<project/>", "mvnw": "", "a/pom.xml": "<project/>", "a/src/test/java/A.java": ""}, "maven", []string{"\nbash mvnw"}},
		"Gradle": {gittest.Files{"app/settings.gradle.kts": "", "app/a/build.gradle.kts": "", "app/a/src/test/A.kt": ""}, "gradle", []string{"\ngradle --continue"}},
		"Rust and Ruby": {
			gittest.Files{"Cargo.toml": "", "a/Cargo.toml": "", "a/src/lib.rs": "", "Gemfile": `gem "rspec"`, "spec/a_spec.rb": ""},
			"nextest rspec", []string{"cargo llvm-cov nextest", "bundle add rspec_junit_formatter", "bundle add simplecov", "bundle exec rspec"},
		},
		"a name stays text": {
			gittest.Files{"é #'$(a)/go.mod": "module a", "é #'$(a)/a_test.go": "", "${{ b }}/go.mod": "module b", "${{ b }}/b_test.go": ""},
			"go", []string{"é #'$(a): mkdir"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := initialise(t, test.files)
			var want []string
			for id := range strings.FieldsSeq(test.evidence) {
				want = append(want, id, id+"-coverage", id+"-old-code", id+"-old-tests")
			}
			if got := slices.Sorted(maps.Keys(o.layer.Evidence)); !slices.Equal(got, want) {
				t.Errorf("the evidence is %q, want %q", got, want)
			}
			if !slices.EqualFunc(o.commands, test.commands, strings.Contains) {
				t.Errorf("the commands are %q, want them to hold %q", o.commands, test.commands)
			}
		})
	}
}

func TestAScriptsArgumentsAreNotLostInSilence(t *testing.T) {
	o := initialise(t, gittest.Files{"package.json": `{"scripts": {"test": "eslint . && jest test/jest"}}`, "test/jest/a.js": ""})
	if !strings.Contains(o.output, `the script "test": eslint . && jest test/jest`) {
		t.Errorf("no note gives the script:\n%s", o.output)
	}
}

func TestAWorkflowForSpecialTestsGivesWay(t *testing.T) {
	o := initialise(t, gittest.Files{
		"go.mod": "module a", "a_test.go": "",
		".github/workflows/e2e.yml": "on: pull_request\njobs: {a: {steps: [run: go test ./e2e]}}",
		".github/workflows/go.yml":  "on: pull_request\njobs: {a: {steps: [run: make unittest]}}",
	})
	if got := o.layer.Evidence["go"].Workflow; got != "go.yml" {
		t.Errorf("the evidence comes from %s, want go.yml", got)
	}
}

func TestAllowlist(t *testing.T) {
	o := initialise(t, gittest.Files{
		"go.mod": "module example.com/a",
		"package.json": `{"workspaces": ["own"], "dependencies": {"own": "*", "null": "1", "@a/b": "1", "*": "1", "x\"\nmode: enforce": "1",
			"alias": "npm:real@1", "fork": "git+https://user:secret@example.com/fork.git"}}`,
		"own/package.json":    `{"name": "own"}`,
		"package-lock.json":   `{"lockfileVersion": 3, "packages": {"node_modules/pulled-in": {"version": "1.0.0"}}}`,
		".npmrc":              "@a:registry=https://npm.example.com/",
		"broken/package.json": "{",
		"requirements.in":     "flask\r\n",
		"requirements.txt":    "flask==3.0\nwerkzeug==3.0\n",
		"Cargo.toml":          "[dependencies]\nserde = '1'",
		"Gemfile":             `gem "rails"`,
		"pom.xml":             "<project><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId></dependency></dependencies></project>",
		"build.sbt":           "name := 1",
		".gitignore":          "ignored/",
		"ignored/Gemfile":     `gem "ignored"`,
	})
	want := map[string][]string{
		"go": {}, "pypi": {"flask"}, "cargo": {"serde"}, "gem": {"rails"}, "maven": {"g:a"},
		"npm": {"@a/b", `\*`, "fork from example.com/fork", "from npm.example.com", "null", "real"},
	}
	if diff := cmp.Diff(want, o.allowed); diff != "" || o.layer.Mode != "observe" {
		t.Errorf("mode %s, and the allowlist differs:\n%s", o.layer.Mode, diff)
	}
	for _, note := range []string{"broken/package.json cannot be read", "escalates: build.sbt", `left out: x" mode: enforce`} {
		if !strings.Contains(o.output, note) {
			t.Errorf("no note says %q:\n%s", note, o.output)
		}
	}
}

func TestDescriptions(t *testing.T) {
	const api = `{"openapi": "3.0.3", "info": {"title": "A", "version": "1"}, "paths": {"/a": {"get": {"responses": {"200": {"description": "A"}}}}}}`
	o := initialise(t, gittest.Files{
		"docs/v1 #[a].json":       "\uFEFF" + api,
		"swagger.json":            `{"components": {"x-long": "` + strings.Repeat("x", headerSize) + `"}, ` + api[1:],
		"tests/openapi.json":      api,
		"api/openapi.yaml":        "openapi: 3.0.3\npaths: [",
		"package.json":            `{"dependencies": {"swagger": "2.0.0"}}`,
		".github/workflows/a.yml": "on: push",
	})
	if want := []string{"docs/v1 #[a].json", "swagger.json"}; !slices.Equal(o.specs, want) {
		t.Errorf("the descriptions are %q, want %q", o.specs, want)
	}
	if !strings.Contains(o.output, "api/openapi.yaml cannot be read") || strings.Contains(o.output, "package.json cannot") {
		t.Errorf("the notes should name api/openapi.yaml alone:\n%s", o.output)
	}
}

func TestExistingWorkflows(t *testing.T) {
	const (
		all    = "on: [pull_request, push, merge_group]\n"
		job    = "jobs:\n  test:\n    steps:\n      - run: go test -json ./...\n"
		upload = job + "      - uses: actions/upload-artifact@v7\n"
		always = upload + "        if: always()\n"
		shards = always + "        with: {name: 'junit-${{ matrix.os }}-${{ matrix.go }}', path: out/}\n"
	)
	for name, test := range map[string]struct{ workflow, evidence, says string }{
		"runs the tests":    {all + job, "ci.yml [tests-go] [*.json] 1", "Add the triggers and jobs below to .github/workflows/ci.yml"},
		"by a script":       {all + "jobs: {a: {steps: [run: make test]}}", "ci.yml [tests-go] [*.json] 1", "Add the triggers"},
		"by its own action": {all + "jobs: {a: {steps: [uses: ./.github/actions/run-tests]}}", "ci.yml [tests-go] [*.json] 1", "Add the triggers"},
		"uploads another project's reports": {
			all + always + "        with: {path: other/junit.xml}\n      - {uses: actions/checkout@v7, with: {repository: a/b, path: other}}",
			"ci.yml [tests-go] [*.json] 1", "no reports are uploaded yet",
		},
		"only for a tag":      {"on: {push: {tags: [v*]}}\n" + job, "exitcheck.yml [tests-go] [*.json] 1", "Save the workflow"},
		"cannot be read":      {"on: [", "exitcheck.yml [tests-go] [*.json] 1", "ci.yml cannot be read"},
		"lacks a trigger":     {"on: pull_request\n" + job, "ci.yml [tests-go] [*.json] 1", "add the trigger push"},
		"filters paths":       {"on: {pull_request: {paths-ignore: ['*.md']}}\n" + job, "ci.yml [tests-go] [*.json] 1", "path filter"},
		"uploads coverage":    {all + always + "        with: {name: tests, path: coverage.xml}", "ci.yml [tests-go] [*.json] 1", "no reports are uploaded yet"},
		"uploads reports":     {all + always + "        with: {name: unit, path: out/go-test.json}", "ci.yml [unit] [**/go-test.json] 1", "the reports that ci.yml uploads as unit"},
		"has the printed job": {all + always + "        with: {name: tests-go, path: reports/*.json}", "ci.yml [tests-go] [*.json] 1", "exitcheck-go-crossed:"},
		"only if green":       {all + upload + "        with: {path: junit.xml}", "ci.yml [artifact] [**/junit.xml] 1", "does not upload artifact whether tests pass or fail"},
		"a matrix":            {all + shards + "    strategy: {matrix: {os: [a, b], go: [1, 2, 3]}}", "ci.yml [junit-*-*] [**/*.xml] 6", "uploads as junit-*-*"},
		"an uneven matrix":    {all + shards + "    strategy: {matrix: {os: [a, b], exclude: [os: a]}}", "ci.yml [junit-*-*] [**/*.xml] 1", "uploads as junit-*-*"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := initialise(t, gittest.Files{"go.mod": "module a", "a_test.go": "", ".github/workflows/ci.yml": test.workflow})
			e := o.layer.Evidence["go"]
			if got := fmt.Sprint(e.Workflow, " ", e.Artifact, e.Files, e.Expect); got != test.evidence {
				t.Errorf("the evidence is %q, want %q", got, test.evidence)
			}
			if _, own := o.layer.Evidence["go-proof"]; own == strings.Contains(test.evidence, "[tests-go]") {
				t.Errorf("proof needs reports of its own just if another job makes those of regression: %v", o.layer.Evidence)
			}
			if !strings.Contains(o.output, test.says) {
				t.Errorf("it does not say %q:\n%s", test.says, o.output)
			}
		})
	}
}
