package adopt

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

const (
	all    = "regression proof coverage"
	ciFile = ".github/workflows/ci.yml"
	on     = "on: [pull_request, push]\n"
)

// jobText writes a job that checks out, and then has the steps. Lines that start with "-" are steps, and others their keys.
func jobText(id, keys string, steps ...string) string {
	text := "  " + id + ":\n" + keys
	if !strings.Contains(keys, "runs-on") {
		text += "    runs-on: ubuntu-latest\n"
	}
	text += "    steps:\n      - uses: actions/checkout@v7\n"
	for _, line := range steps {
		if !strings.HasPrefix(line, "-") {
			line = "  " + line
		}
		text += "      " + line + "\n"
	}
	return text
}

func ci(steps ...string) string { return on + "jobs:\n" + jobText("test", "", steps...) }

func script(test string) gittest.Files {
	return gittest.Files{"package.json": `{"scripts": {"test": "` + test + `", "unit": "vitest run --dir src"}}`}
}

func TestOnlyTheReportIsAdded(t *testing.T) {
	workspace := func(second string) gittest.Files {
		return gittest.Files{
			"package.json": `{"scripts": {"test": "pnpm -r test"}, "devDependencies": {"vitest": "3"}}`, "pnpm-workspace.yaml": "packages: [apps/*]",
			"apps/a/package.json": `{"name": "@x/a", "scripts": {"test": "vitest run"}}`, "apps/b/package.json": `{"scripts": {"test": "` + second + `"}}`,
		}
	}
	for name, test := range map[string]struct {
		run   string
		files gittest.Files
		kinds string
		added []string
	}{
		"Go's flags stay": {"go test -race -tags a ./... -args -b", nil, all, []string{`run: go test -json -coverpkg=./... -coverprofile="$RUNNER_TEMP/exitcheck-coverage-1.out" -race -tags a ./... -args -b | tee`, "shell: bash"}},
		"its own profile": {"cd b && go test -coverprofile c.out ./...", nil, all, []string{"go test -json -coverprofile c.out", "\nb/c.out\n"}},
		"a pipe":          {"go test ./... | grep -v a", nil, all, []string{"EXITCHECK_GO_REPORT:", "!run: go test"}},
		"make":            {"make -C b ci", gittest.Files{"b/Makefile": "GO ?= go\r\nci: lint test # all\r\ntest:\r\n\t@$(GO) test \\\r\n\t$(shell go list ./...)\r\n"}, all, []string{"EXITCHECK_GO_REPORT:"}},
		"just":            {"just test", gittest.Files{"justfile": "flags := env(\"A\", \"\")\ntest:\n    uv run pytest {{flags}}\n"}, "regression proof", []string{"PYTEST_ADDOPTS: --junitxml="}},
		"Task":            {"task ci", gittest.Files{"Taskfile.yml": "tasks: {ci: {cmds: [task: t]}, t: {cmds: [go test ./...]}}"}, all, []string{"EXITCHECK_GO_REPORT:"}},
		"mise":            {"mise run t", gittest.Files{"mise.toml": "[tasks.t]\nrun = ['go test ./...']"}, all, []string{"EXITCHECK_GO_REPORT:"}},
		"gotestsum":       {"go run gotest.tools/gotestsum@latest -- ./...", nil, "regression proof", []string{"GOTESTSUM_JSONFILE:"}},
		"pytest's marker": {`uv run --with pytest-cov pytest -m "not slow" --cov=a`, nil, all, []string{`-m "not slow" --cov=a --junitxml="$RUNNER_TEMP/exitcheck-tests-1.xml" --cov-report`}},
		"its own report":  {"pytest --junitxml=.out/a.xml", nil, "regression proof", []string{"\n.out/a.xml\ninclude-hidden-files: true", "!run: pytest"}},
		"tox":             {"python -m tox -e py313", gittest.Files{"tox.ini": "[testenv]\ncommands = pytest"}, "regression proof", []string{"TOX_OVERRIDE: testenv.pass_env+=PYTEST_ADDOPTS"}},
		"npm within npm":  {"npm test", script("eslint . && npm run unit"), "regression proof", []string{"npm test -- -- --reporter=default"}},
		"its own dashes":  {"npm run unit -- --bail 1", script(""), "regression proof", []string{"npm run unit -- --bail 1 --reporter=default"}},
		"yarn":            {"yarn test", script("jest --ci"), all, []string{"yarn test --reporters=default"}},
		"not at the end":  {"npm test", script("mocha test && eslint ."), all, []string{"EXITCHECK_MOCHA_FLAGS:", "NODE_OPTIONS: --require=", "!run: npm test"}},
		"node --test":     {"node --run test", script("c8 node --import tsx --test"), all, []string{"--test-reporter=junit", "NODE_V8_COVERAGE"}},
		"its own coverage": {
			"npx vitest run --coverage", gittest.Files{"vitest.config.ts": "coverage: {reporter: ['text'], reportsDirectory: './cov'}"},
			all, []string{"--coverage.reporter=text --coverage.reporter=lcovonly", "\ncov/lcov.info"},
		},
		"every package":       {"pnpm test", workspace("vitest"), "regression proof", []string{`pnpm test --reporter=default --reporter=junit --outputFile.junit="exitcheck-tests-1.xml"`, "apps/*/exitcheck-tests-1.xml"}},
		"one runs no tests":   {"pnpm test", workspace("tsc"), "regression proof", []string{"EXITCHECK_VITEST_FLAGS:", "!run: pnpm test"}},
		"one package":         {"pnpm --filter @x/a test", workspace("tsc"), "regression proof", []string{`pnpm --filter @x/a test --reporter=default --reporter=junit --outputFile.junit="$RUNNER_TEMP`}},
		"dotnet test":         {"dotnet test -c Release -- A=b", gittest.Files{"t/A.csproj": `<Project><!-- coverlet.collector --></Project>`}, all, []string{`dotnet test --logger "trx;LogFilePrefix=tests" --results-directory "$RUNNER_TEMP/exitcheck-results" --collect "XPlat Code Coverage" -c Release -- A=b`}},
		"dotnet's own report": {"dotnet test --logger trx --results-directory out", nil, "regression proof", []string{"out/**/*.trx", "!run: dotnet"}},
		"a few of the tests":  {"go test ./a", gittest.Files{"a/a_test.go": "", "b/b_test.go": "", "c/c_test.go": ""}, "regression", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := gittest.Files{ciFile: ci("- run: " + test.run)}
			maps.Copy(files, test.files)
			o := initialise(t, files)
			if holds(t, o.added, test.added...); o.kinds != test.kinds || len(o.workflows) != 1 {
				t.Errorf("the conditions are %q, want %q in one workflow:\n%s", o.kinds, test.kinds, o.output)
			}
		})
	}
}

func TestWhatCannotReportGetsNoConditionAndNoSecondRun(t *testing.T) {
	const goTest = "- run: go test ./..."
	job := "jobs:\n" + jobText("test", "", goTest)
	for says, text := range map[string]string{
		"cargo test writes no report":           ci("- run: cargo test"),
		"may run tests with turbo run test":     ci("- run: turbo run test"),
		"may run tests with ./build.ps1":        ci("- run: ./build.ps1"),
		"may run tests with a/b/.github/":       on + "jobs:\n  test:\n    uses: a/b/.github/workflows/go.yml@v1\n",
		"PYTEST_ADDOPTS from the workflow":      ci("- run: sudo bash -c pytest"),
		"does not run for pull requests":        "on: {push: {branches: [main]}}\n" + job,
		"does not run for every head":           "on: {pull_request: {types: [opened]}, push: }\n" + job,
		"there would be no baseline":            "on: {pull_request: , push: {branches: [next]}}\n" + job,
		"skips it for a pull request":           on + "jobs:\n" + jobText("test", "    needs: a\n", goTest) + jobText("a", "    if: contains(github.event.pull_request.labels.*.name, 'go')\n"),
		"most pull requests would lack":         ci("- run: go test -run A ./...", "if: steps.changed.outputs.a"),
		"laid out in a way that cannot be":      ci("- {run: go test ./...}"),
		"other jobs of its matrix run":          on + "jobs:\n" + jobText("test", "    strategy: {matrix: {c: [pytest, mypy]}}\n", "- run: ${{ matrix.c }}"),
		"ci.yml cannot be read, so the tests":   "on: [",
		"may hide the status of a pipe":         ci(goTest, "shell: sh"),
		"only on Windows, where the report can": on + "jobs:\n" + jobText("test", "    runs-on: windows-latest\n", "- run: go test ./... > log"),
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			o := initialise(t, gittest.Files{"go.mod": "module a", "a_test.go": "", ciFile: text})
			if holds(t, o.output, says, "!b/"+ciFile, "!upload-artifact"); o.kinds != "" {
				t.Errorf("the contract has %s", o.kinds)
			}
		})
	}
}

func TestTestsInAnotherCIGetNoSecondRun(t *testing.T) {
	o := initialise(t, gittest.Files{"go.mod": "module a", "a_test.go": "", "azure-pipelines.yml": "", ciFile: on + "jobs:\n" + jobText("copilot-setup-steps", "", "- run: ./build.sh")})
	holds(t, o.output, "No report comes from azure-pipelines.yml", "!copilot", "!upload-artifact")
}

func TestTheChoiceOfJobs(t *testing.T) {
	const (
		goTest = "- run: go test ./..."
		upload = "- uses: actions/upload-artifact@v7"
		other  = ".github/workflows/a.yml"
		matrix = "    runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [windows-latest, ubuntu-latest], go: [1, 2, 3], exclude: [{os: windows-latest, go: 1}]}}\n"
	)
	in := func(keys string, steps ...string) gittest.Files {
		return gittest.Files{ciFile: on + "jobs:\n" + jobText("test", keys, steps...)}
	}
	for name, test := range map[string]struct {
		files    gittest.Files
		evidence string
		says     []string
	}{
		"not the special one":     {gittest.Files{ciFile: on + "jobs:\n" + jobText("e2e", "", goTest) + jobText("go", "", goTest)}, "ci.yml [tests-go] 1", []string{"the job go of", "!go-2"}},
		"not the scheduled":       {gittest.Files{ciFile: "on: schedule\njobs:\n" + jobText("test", "", goTest), other: ci(goTest)}, "a.yml [tests-go] 1", nil},
		"the one with a base":     {gittest.Files{ciFile: "on: pull_request\njobs:\n" + jobText("test", "", goTest), other: ci(goTest)}, "a.yml [tests-go] 1", []string{"!No report"}},
		"a trigger is added":      {gittest.Files{ciFile: "on: pull_request\njobs:\n" + jobText("test", "", goTest)}, "ci.yml [tests-go] 1", []string{"+  pull_request:\n+  push:\n+    branches: [\"main\"]"}},
		"each part":               {gittest.Files{"a/a_test.go": "", "b/b_test.go": "", ciFile: on + "jobs:\n" + jobText("a", "", "- run: go test ./a") + jobText("b", "", "- run: go test ./b/...")}, "ci.yml [tests-go] 1", []string{"evidence: [go, go-2]"}},
		"a called workflow":       {gittest.Files{ciFile: on + "jobs:\n  a:\n    uses: ./" + other + "\n", other: "on: workflow_call\njobs:\n" + jobText("test", "", goTest)}, "ci.yml [tests-go] 1", []string{"+++ b/" + other}},
		"its own action":          {gittest.Files{ciFile: ci("- uses: ./a"), "a/action.yml": "runs: {steps: [run: go test ./...]}"}, "ci.yml [tests-go] 1", []string{"EXITCHECK_GO_REPORT: "}},
		"a matrix":                {in(matrix, goTest), "ci.yml [tests-go.*] 5", []string{"go: [1]\n+        os: [ubuntu-latest]\n+        crossed:"}},
		"but for Windows":         {in(matrix, "- run: go test ./... > log"), "ci.yml [tests-go.*] 3", []string{"runner.os != 'Windows'"}},
		"one leg of it":           {in(matrix, goTest, "if: matrix.go == 2 && runner.os == 'Linux'"), "ci.yml [tests-go.*] 1", []string{"go: [2]"}},
		"a computed matrix":       {in("    strategy: {matrix: {p: '${{ fromJSON(vars.P) }}'}}\n", goTest, "working-directory: ${{ matrix.p }}"), "ci.yml [tests-go.*] 1", []string{"raise this", "p: '${{ fromJSON(vars.P) }}'\n+        crossed:"}},
		"a path filter":           {gittest.Files{ciFile: "on: {push: , pull_request: {paths-ignore: ['**.md']}}\njobs:\n" + jobText("test", "", goTest)}, "ci.yml [tests-go] 1", []string{`when: ["**", "!**/*.md"]`}},
		"a filter of its own":     {in("    if: needs.a.outputs.code\n", goTest), "ci.yml [tests-go] 1", []string{`when: ["**/*.go"]`, "only if needs.a.outputs.code"}},
		"uploads already":         {in("", "- run: go test -json ./... > test.json", upload, "with: {name: unit, path: test.json}"), "ci.yml [unit] 1", []string{"test.json}\n+        if: ${{ !cancelled() }}", "!name: tests-go"}},
		"uploads coverage":        {in("", goTest, upload, "with: {name: tests, path: coverage.xml}"), "ci.yml [tests-go] 1", nil},
		"another repository's":    {in("", goTest, "- uses: actions/checkout@v7", "with: {repository: a/b, path: b}", "- run: pytest", "working-directory: b"), "ci.yml [tests-go] 1", []string{"!junitxml"}},
		"not the filtered one":    {gittest.Files{ciFile: ci("- run: npx jest --testPathPatterns=a") + jobText("unit", "", goTest, "- run: npx jest")}, "ci.yml [tests-go] 1", []string{"!the job test of"}},
		"not the base's tests":    {in("", goTest, "- run: |", "  git checkout ${{ github.event.pull_request.base.sha }}", "  go test ./..."), "ci.yml [tests-go] 1", []string{"!tests-2", "!EXITCHECK_GO_REPORT"}},
		"after a file's checkout": {in("", "- run: git checkout go.sum && go test ./..."), "ci.yml [tests-go] 1", nil},
		"Vitest's own root":       {gittest.Files{ciFile: ci(goTest, "- run: npx vitest run --root ui") + jobText("rust", "", "- run: cargo test")}, "ci.yml [tests-go] 1", []string{`paths: ["**/*.go", "ui/**/*.{js,`}},
		"Gradle's projects":       {gittest.Files{ciFile: ci(goTest) + jobText("a", "", "- run: ./gradlew :a:test") + jobText("b", "", "- run: ./gradlew :b:c:jvmTest :a:jar")}, "ci.yml [tests-go] 1", []string{"evidence: [go, gradle, gradle-2]"}},
		"a part has no report":    {gittest.Files{ciFile: ci(goTest) + jobText("rust", "", "- run: cargo test")}, "ci.yml [tests-go] 1", []string{`paths: ["**/*.go",`, "No report comes from the job rust"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := initialise(t, test.files)
			e := o.layer.Evidence["go"]
			if got := fmt.Sprint(e.Workflow, " ", e.Artifact, " ", e.Expect); got != test.evidence {
				t.Errorf("the evidence is %q, want %q:\n%s", got, test.evidence, o.output)
			}
			holds(t, o.output+o.contract, test.says...)
		})
	}
}

func TestTheCrossedJobIsACopy(t *testing.T) {
	const keys = "    services: {db: {image: postgres}}\n    env: {A: b}\n    defaults: {run: {working-directory: api}}\n"
	text := "# Ours.\n" + on + "jobs:\n" + jobText("test", keys, "- uses: actions/cache@v4", "- run: uv sync", "- run: ruff check", "- run: dotnet build --no-restore", "- run: uv run pytest -m 'not slow' # quick", "- run: ./deploy.sh")
	clean := initialise(t, gittest.Files{ciFile: text})
	job := clean.workflows["ci.yml"].Jobs["exitcheck-pytest-crossed"]
	var steps []string
	for _, step := range job.Steps {
		first, _, _ := strings.Cut(step.Uses+step.Run, " --junit")
		steps = append(steps, strings.TrimSpace(step.If+" "+strings.SplitN(first, "\n", 2)[0]))
	}
	holds(t, strings.Join(steps, "\n"), "!ruff", "!deploy", due+" actions/cache/restore@v4\n"+due+" uv sync\n"+due+" dotnet build --no-restore\n"+due+" uv run pytest -m 'not slow'\n")
	if job.Env["A"] != "b" || job.Defaults.Run["working-directory"] != "api" || job.Steps[1].Folder != "." {
		t.Errorf("the job has lost its settings: %+v", job)
	}
	holds(t, clean.output, "+    services: {db: {image: postgres}}", `.xml" # quick`, "- run: dotnet build --no-restore\n+        continue-on-error: true", "!uv sync\n+        continue-on-error", "--continue-on-collection-errors")
	if removed := strings.Count(clean.output, "\n-  "); removed != 1 {
		t.Errorf("the patch removes %d lines, want the test's alone:\n%s", removed, clean.output)
	}

	windows := initialise(t, gittest.Files{ciFile: "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")})
	_, hunks, _ := strings.Cut(windows.output, "@@\n")
	if windows.contract != clean.contract || windows.added != clean.added || strings.Count(hunks, "\r\n") != strings.Count(hunks, "\n")-strings.Count(hunks, "@@\n") {
		t.Errorf("a file with a BOM and CRLF gives another result:\n%q", windows.output)
	}
}

func TestScriptsThatCallThemselvesEnd(t *testing.T) {
	files := script("npm test && npm test && make")
	files[ciFile], files["Makefile"] = ci("- run: npm test"), "A = $(A) $(A)\na: a\n\tmake $(A)\n"
	holds(t, initialise(t, files).output, "may run tests with npm test")
}
