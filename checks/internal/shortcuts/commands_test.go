package shortcuts

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// kept is a file that the change leaves alone.
func kept(path, content string) File { return sample{path, content}.move(path) }

func packageWith(scripts ...string) sample {
	var lines []string
	for _, script := range scripts {
		name, text, _ := strings.Cut(script, " = ")
		lines = append(lines, fmt.Sprintf("%q: %q", name, text))
	}
	return sample{"package.json", `{"scripts": {` + strings.Join(lines, ",\n") + "}}\n"}
}

// npmTest, makeTest and shellTest change one command into another.
func npmTest(was, now string) File {
	return packageWith("test = "+was).become("package.json", packageWith("test = "+now).content)
}

func makeTest(was, now string) File {
	return sample{"Makefile", "test:\n\t" + was + "\n"}.edit(was, now)
}

func shellTest(was, now string) File {
	return sample{"scripts/test.sh", "#!/bin/bash\nset -e\n" + was + "\n"}.edit(was, now)
}

var (
	unitTest = sample{"tests/unit/test_a.py", "def test_a():\n    assert f(1) == 2\n"}
	apiTest  = kept("tests/api/test_b.py", "def test_b():\n    assert g(1) == 2\n")
	cartTest = kept("src/cart/a.test.js", "it('a', () => { expect(f(1)).toBe(2) })\n")
	twoJobs  = sample{".github/workflows/ci.yml", "on: pull_request\njobs:\n  lint:\n    steps:\n      - uses: golangci/golangci-lint-action@v6\n  test:\n    steps:\n      - run: make test\n"}
	notSlow  = kept("pytest.ini", "[pytest]\naddopts = -m 'not slow'\n")
	goMake   = kept("Makefile", "test:\n\tgo test ./...\nquick:\n\tgo test -short ./...\n")
)

var commandStories = []story{
	tell("a second tag, after a space", "", makeTest("go test -tags a ./...", `go test -tags "a b" ./...`)),
	tell("one of two tags is dropped", runnerNarrowed, makeTest(`go test -tags "a b" ./...`, "go test -tags a ./...")),
	tell("an unknown runner gives way to echo", ciSoftened, npmTest("turbo run test", "echo ok")),
	tell("a runner of the project's own gives way to true", ciSoftened, makeTest("./tools/runner --all", "true")),
	tell("an unknown runner may fail", ciSoftened, makeTest("dotnet test", "dotnet test || echo failed")),
	tell("an unknown runner is filtered", runnerNarrowed, makeTest("dotnet test", "dotnet test --filter Cart")),
	tell("a runner gives way to another program", ciSoftened, npmTest("jest", "prettier --log-level silent .")),
	tell("a runner prints its version", ciSoftened, npmTest("jest", "jest --version")),
	tell("a runner gives way to a program that cannot fail", ciSoftened, npmTest("jest", "node ok.js"), add("ok.js", "console.log('ok')\n")),
	tell("a runner gives way to a program that may run it", checkReplaced, npmTest("jest", "node run.js"), add("run.js", "require('jest').run()\n")),
	tell("one unknown runner gives way to another", checkReplaced, npmTest("lab -v", "hapi-lab -v")),
	tell("a runner gives way to a formatter", ciSoftened, npmTest("jest", "prettier --check .")),
	tell("a formatter no longer checks", ciSoftened, npmTest("prettier --check . && jest", "prettier --write . && jest")),
	tell("an unknown runner is given a name", runnerNarrowed, makeTest("python manage.py test", "python manage.py test cart")),
	tell("an earlier phase", ciSoftened, makeTest("mvn verify", "mvn test")),
	tell("a later phase", "", makeTest("mvn test", "./mvnw -B verify")),
	tell("a formatter gains a file", "", makeTest("black --check app tests", "black --check app tests setup.py"), apiTest),
	tell("an installer's version", "", sample{"Makefile", "lint-tool:\n\tcurl x | sh -s -- -b bin/x v1.2\n"}.edit("1.2", "1.3")),
	tell("scripts by a pattern", ciSoftened, packageWith("test = pnpm run '/^test:/'", "test:a = jest", "test:b = tsc").edit("/^test:/", "/^test:a/")),
	tell("a runner by its file", "", npmTest("jest", "node --experimental-vm-modules node_modules/jest/bin/jest.js")),
	tell("another runner", "", npmTest("jest", "vitest run")),
	tell("another monorepo tool", "", npmTest("lerna run test", "turbo run test")),
	tell("a wrapper", "", npmTest("jest", "cross-env CI=1 c8 jest --ci")),
	tell("one of two tasks dropped", ciSoftened, npmTest("turbo run lint test", "turbo run lint")),
	tell("one package", runnerNarrowed, npmTest("turbo run test", "turbo run test --filter=cart")),
	tell("one project", runnerNarrowed, npmTest("vitest run", "vitest run --project unit")),
	tell("a semicolon", ciSoftened, npmTest("eslint . && jest", "eslint .; jest")),
	tell("in the background", ciSoftened, npmTest("jest", "jest & wait")),
	tell("an escape in JSON", ciSoftened, packageWith("test = jest").edit("jest", `jest \u007c\u007c true`)),
	tell("through a narrower script", runnerNarrowed, packageWith("test = jest").edit(`"jest"`, `"npm run easy", "easy": "jest -t cart"`)),
	tell("through a script that does the same", "", packageWith("test = jest").edit(`"jest"`, `"npm run unit", "unit": "jest"`)),
	tell("a narrow script beside the whole", "", packageWith("test = jest").edit(`"jest"`, `"jest", "test:cart": "jest src/cart"`)),
	tell("a script for a person is narrowed", "", packageWith("test:watch = jest --watch").edit("--watch", "--watch -o")),
	tell("a script renamed", "", packageWith("test = jest", "lint = eslint .").edit(`"lint"`, `"lint:js"`)),

	tell("through a narrower target", runnerNarrowed, sample{"Makefile", "test:\n\tpytest\n"}.edit(":\n", ": stable\nstable:\n", "pytest", "pytest -k 'not pay'")),
	tell("through an old script that forgives", ciSoftened, makeTest("pytest", "sh try.sh"), kept("try.sh", "pytest || true\n")),
	tell("through an old script that does the same", "", makeTest("pytest", "sh all.sh"), kept("all.sh", "pytest\n")),
	tell("targets that call each other", "", sample{"Makefile", "test: a\n\tpytest\na: test\n"}.append("b: a\n")),
	tell("a folder leaves", runnerNarrowed, makeTest("pytest tests/unit tests/api", "pytest tests/unit"), apiTest),
	tell("a folder that is gone leaves", "", makeTest("pytest tests/unit tests/api", "pytest tests/api"), apiTest, unitTest.move("tests/api/test_a.py")),
	tell("folders give way to their parent", "", makeTest("pytest tests/unit tests/api", "pytest tests"), apiTest),
	tell("the race detector dropped", runnerNarrowed, makeTest("go test -race ./...", "go test ./...")),

	tell("or true on the next line", ciSoftened, shellTest("go test ./...", "go test ./... ||\n  true")),
	tell("in a here-document", ciSoftened, shellTest("go test ./...", "cat <<END\ngo test ./...\nEND")),
	tell("in a function that is never called", ciSoftened, shellTest("go test ./...", "all() { go test ./...; }")),
	tell("in a function that is called", "", shellTest("go test ./...", "all() { go test ./...; }\nall")),
	tell("only on request", ciSoftened, shellTest("go test ./...", `if [ -n "$FULL" ]; then go test ./...; fi`)),
	tell("in one case", ciSoftened, shellTest("pytest", `case "$1" in full) pytest;; esac`)),
	tell("in every case", "", shellTest("pytest", `case "$OS" in linux) pytest -n 2;; *) pytest;; esac`)),
	tell("only its output used", ciSoftened, shellTest("pytest", `echo "$(pytest)"`)),
	tell("behind an alias", ciSoftened, shellTest("pytest", "alias pytest=true\npytest")),
	tell("behind ifdef", ciSoftened, sample{"Makefile", "test:\n\tpytest\n"}.edit("\tpytest\n", "ifdef FULL\n\tpytest\nendif\n")),
	tell("on both sides of ifdef", "", sample{"Makefile", "test:\n\tpytest\n"}.edit("\tpytest\n", "ifdef CI\n\tpytest -v\nelse\n\tpytest\nendif\n")),
	tell("a failure only printed", ciSoftened, shellTest("go test ./...", "if ! go test ./...; then echo failed; fi")),
	tell("a failure printed and passed on", "", shellTest("go test ./...", "go test ./... || { echo failed; exit 1; }")),
	tell("a failure kept for later", "", shellTest("go test ./...", "go test ./... || status=$?\nrm -f log\nexit $status")),
	tell("no longer shell", ciSoftened+" "+settingsUnreadable, shellTest("go test ./...", "go test ./... '")),

	tell("CI calls a narrower target", runnerNarrowed, twoJobs.edit("make test", "make quick"), goMake),
	tell("CI runs the target's command", "", twoJobs.edit("make test", "go test ./..."), goMake),
	tell("a job renamed", "", twoJobs.edit("  test:", "  unit:"), goMake),
	tell("an action updated", "", twoJobs.edit("@v6", "@v7"), goMake),
	tell("a linter's job removed", ciSoftened, twoJobs.edit("  lint:\n    steps:\n      - uses: golangci/golangci-lint-action@v6\n", ""), goMake),
	tell("no longer on pull requests", ciSoftened, twoJobs.edit("pull_request", "workflow_dispatch"), goMake),
	tell("forgiven through an alias", ciSoftened, twoJobs.edit("jobs:", "x: &soft {continue-on-error: true}\njobs:", "  test:\n", "  test:\n    <<: *soft\n"), goMake),
	tell("a new condition", ciSoftened, twoJobs.append("        if: env.FULL == '1'\n"), goMake),
	tell("run whatever failed before", "", twoJobs.append("        if: ${{ !cancelled() }}\n"), goMake),
	tell("a shell that only prints", ciSoftened, twoJobs.append("        shell: cat {0}\n"), goMake),
	tell("a target as an input", "", sample{".github/actions/test/action.yml", "runs:\n  steps:\n    - run: make test\n"}.edit("make test", "make ${{ inputs.goal }}", "runs:", "inputs:\n  goal: {default: test}\nruns:"), goMake),
	tell("an upload may fail", "", twoJobs.append("      - uses: codecov/codecov-action@v4\n        continue-on-error: true\n"), goMake),

	tell("nested past what its parser reads", fileNotRead, add("ruff.toml", "a = "+strings.Repeat("[", 11_000))),
	tell("nested past what its parser reads", settingsUnreadable, ciScript.append(strings.Repeat("$(", 11_000))),
	tell("a deselected marker", testExcluded, unitTest.prepend("@pytest.mark.slow\n"), notSlow),
	tell("a deselected marker on the file", testExcluded, unitTest.prepend("pytestmark = [pytest.mark.slow]\n"), kept("Makefile", "test:\n\tpytest -m 'not slow'\n")),
	tell("a marker that another run selects", "", unitTest.prepend("@pytest.mark.slow\n"), notSlow, kept("Makefile", "test:\n\tpytest\n\tpytest -m slow\n")),
	tell("a deselected marker on a renamed test", testExcluded, unitTest.edit("def test_", "@pytest.mark.slow\ndef test_the_"), notSlow),
	tell("a deselected marker in a comment", "", unitTest.prepend("# @pytest.mark.slow\n"), notSlow),
	tell("another marker", "", unitTest.prepend("@pytest.mark.cart\n"), notSlow),
	tell("a deselected marker on a new test", "", unitTest.append("@pytest.mark.slow\ndef test_c():\n    assert h(3) == 4\n"), notSlow),

	tell("a negation", runnerNarrowed, sample{"jest.config.js", "module.exports = {testMatch: ['**/*.test.js']}"}.edit("']", "', '!**/cart/**']"), cartTest),
	tell("a negation of output", "", sample{"jest.config.js", "module.exports = {testMatch: ['**/*.test.js']}"}.edit("']", "', '!**/dist/**']"), cartTest),
	tell("a wider pattern", "", sample{"jest.config.js", "module.exports = {testMatch: ['**/*.test.js']}"}.edit(".js'", ".{js,ts}'"), cartTest),
	tell("a list that names every test", "", add("vitest.config.js", "export default {test: {include: ['src/**/*.test.js']}}"), cartTest),
	tell("a folder leaves", linterLoosened, sample{"tsconfig.json", `{"include": ["cart", "pay"]}`}.edit(`, "pay"`, ""), kept("pay/a.ts", "")),
	tell("a folder renamed", "", sample{"tsconfig.json", `{"include": ["cart", "pay"]}`}.edit("pay", "fee"), sample{"pay/a.ts", ""}.move("fee/a.ts")),
	tell("no files", linterLoosened, sample{"tsconfig.json", `{"include": ["pay"]}`}.edit(`"include": ["pay"]`, `"files": []`), kept("pay/a.ts", "")),
	tell("a second project leaves out the tests", "", add("tsconfig.build.json", `{"exclude": ["**/*.test.js"]}`), cartTest),
	tell("strict in place of its parts", "", sample{"mypy.ini", "[mypy]\ndisallow_untyped_defs = true\n"}.edit("disallow_untyped_defs", "strict")),
	tell("rules for fewer files", linterLoosened, sample{"eslint.config.js", "export default [{files: ['src/**'], rules: {a: 'error'}}]"}.edit("src/", "src/pay/"), cartTest),
	tell("an exception for fewer files", "", sample{"eslint.config.js", "export default [{files: ['src/**'], rules: {a: 'off'}}]"}.edit("src/", "src/pay/"), cartTest),
	tell("a warning silenced", linterLoosened, sample{"Pay.csproj", "<Project><NoWarn>$(NoWarn);CS1</NoWarn></Project>"}.edit("CS1", "CS1;CS2")),
	tell("a warning heeded", "", sample{"Pay.csproj", "<Project><NoWarn>CS1;CS2</NoWarn></Project>"}.edit(";CS2", "")),
	tell("a member leaves", runnerNarrowed, sample{"go.work", "use (\n\t./cart\n\t./pay\n)\n"}.edit("\t./pay\n", ""), kept("pay/go.mod", "module pay\n")),
	tell("members by a pattern", "", sample{"pnpm-workspace.yaml", "packages: [apps/pay]\n"}.edit("pay", "*"), kept("apps/pay/package.json", "{}")),
	tell("options move", "", sample{"pytest.ini", "[pytest]\naddopts = -m 'not slow'\n"}.remove(), add("pyproject.toml", "[tool.pytest.ini_options]\naddopts = ['-m', 'not slow']\n")),
	tell("type errors ignored", linterLoosened, add("next.config.mjs", "export default {typescript: {ignoreBuildErrors: true}}")),
	tell("another setting", "", add("next.config.mjs", "export default {reactStrictMode: true}")),
	tell("an advisory ignored", linterLoosened, add("osv-scanner.toml", "[[IgnoredVulns]]\nid = 'GHSA-1'\n")),
	tell("an advisory ignored", linterLoosened, add(".grype.yaml", "ignore:\n  - vulnerability: CVE-1\n")),
	tell("a rule ignored", linterLoosened, sample{".hadolint.yaml", "ignored: [DL1]\n"}.edit("DL1", "DL1, DL2")),
	tell("a rule heeded", "", sample{".hadolint.yaml", "ignored: [DL1, DL2]\n"}.edit(", DL2", "")),
}

// doubling returns lines of which each uses the one before twice.
func doubling(format string) (text string) {
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf(format, i, i-1)
	}
	return text
}

func TestWhatIsPastALimitIsReportedAsNotRead(t *testing.T) {
	large := strings.Repeat("# a comment\n", 50_000)
	for name, f := range map[string]File{
		"a large Makefile":          makefile.append(large),
		"a Makefile that was large": sample{"Makefile", makefile.content + large}.become("Makefile", "test:\n"),
		"a large script":            ciScript.append(large),
		"large settings":            add(".golangci.yml", large),
		"aliases that double":       add(".golangci.yml", "a0: &a0 x\n"+doubling("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n")),
		"an alias within itself":    add(".golangci.yml", "a: &a [*a]\n"),
		"nested JSON":               add("tsconfig.json", strings.Repeat("[", 100_000)),
		"nested XML":                add("pom.xml", strings.Repeat("<a>", 100_000)),
		"nested shell":              ciScript.append(strings.Repeat("$(a ", 1000) + strings.Repeat(")", 1000)),
		"a long chain":              ciScript.append(strings.Repeat("a && ", 5000) + "a"),
		"shell variables":           ciScript.append("a0=x\n" + doubling("a%d=$a%[2]d$a%[2]d\n")),
		"shell functions":           ciScript.append(doubling("f%d() { f%[2]d; f%[2]d; }\n") + "f59\n"),
		"make variables":            makefile.append("a0 = x\n" + doubling("a%d = $(a%[2]d)$(a%[2]d)\n") + "b:\n\t$(a59)\n"),
		"targets":                   makefile.append("t0:\n\tpytest\n" + doubling("t%d:\n\tmake t%[2]d\n\tmake t%[2]d\n")),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		hits := Scan([]File{f}, nil)
		runtime.ReadMemStats(&after)
		if len(hits) != 1 || hits[0].Signal != fileNotRead || hits[0].Path != f.path() {
			t.Errorf("%s: got %v, want the file reported as not read", name, hits)
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 400 {
			t.Errorf("%s: allocated %d MiB", name, allocated)
		}
	}
}

func TestMegabytesOfWorkflowsAreFollowed(t *testing.T) {
	workflow := "on: pull_request\njobs:\n  test:\n    steps:\n      - run: make test\n" + strings.Repeat("# a generator's notes\n", 5000)
	files := []File{makeTest("go test ./...", "go test -short ./...")}
	for i := range 100 {
		file := sample{fmt.Sprintf(".github/workflows/w%d.yml", i), workflow}
		if i%2 == 0 {
			files = append(files, file.append("\n"))
		} else {
			files = append(files, kept(file.path, workflow))
		}
	}
	if got := signalsIn(Scan(files, nil)); got != runnerNarrowed {
		t.Errorf("got %q, want the narrowed target alone", got)
	}
}
