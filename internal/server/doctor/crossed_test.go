package doctor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/local/adopt"
	"exitcheck/internal/rig/gittest"
)

func TestCrossedRuns(t *testing.T) {
	const (
		on     = "on: [pull_request, push]\n"
		paths  = `{TEST_PATHS: ":(glob)test :(exclude,glob)test/keep"}`
		diff   = "run: git diff $TEST_PATHS"
		upload = "{uses: actions/upload-artifact@v7, with: {name: 'crossed-${{ matrix.run }}'}}"
		matrix = "strategy: {matrix: {run: [old-code, old-tests], os: [{a: b}]}}"
		sound  = on + "jobs: {crossed: {" + matrix + ", steps: [{env: " + paths + ", " + diff + "}, " + upload + "]}}"
		ok     = "ok|the job crossed of ci.yml has the contract's test paths"
		paste  = "|Set the job's TEST_PATHS to: :(glob)test :(exclude,glob)test/keep"
	)
	set := func(tests, workflow string) func(*world) {
		return func(w *world) {
			w.contract(`evidence:
  unit: {workflow: ci.yml}
  old-tests: {workflow: ci.yml, artifact: crossed-old-tests}
  old-code: {workflow: ci.yml, artifact: crossed-old-code}
conditions: [proof: {evidence: unit, old_tests: old-tests, old_code: old-code, tests: `+tests+"}]", files{ciFile: workflow})
			w.ci()
		}
	}
	edited := func(oldAndNew ...string) func(*world) {
		return set(`[test, "!test/keep"]`, strings.NewReplacer(oldAndNew...).Replace(sound))
	}
	tell(t, "proof", []story{
		{"sound", edited(), want(ok)},
		{"with a BOM and CRLF", edited("on:", "\uFEFFon:", "\n", "\r\n"), want(ok)},
		{"paths for the whole workflow", edited("env: "+paths+", ", "", "jobs:", "env: "+paths+"\njobs:"), want(ok)},
		{"paths in the script", edited(diff, `run: "git diff ':(exclude,glob)test/keep' ':(glob)test'"`), want(ok)},
		{"no job", edited(sound, on), want("problem|old-tests: no job of ci.yml uploads it|init --write", "problem|old-code")},
		{"half of it", edited("old-code, ", ""), want(ok, "problem|old-code: no job")},
		{"a called workflow", edited(sound, on+"jobs: {a: {uses: ./.github/workflows/a.yml}}"), want("unknown|crossed-old-tests", "unknown|crossed-old-code")},
		{"a computed matrix", edited(matrix, "strategy: {matrix: '${{ fromJSON(vars.RUNS) }}'}"), want("unknown|old-tests", "unknown|old-code")},
		{"a path is missing", edited(" :(exclude,glob)test/keep", ""), want("problem|lacks :(exclude,glob)test/keep" + paste)},
		{"a path too many", edited(":(glob)test ", ":(glob)test :(glob)src "), want("problem|adds :(glob)src" + paste)},
		{"a script of its own", edited(diff, "run: ./cross.sh"), want("unknown|does not show which test paths|:(glob)test")},
		{"paths that git cannot express", set(`[test, "!test/a", test/a/b]`, sound), want("problem|put the exclusions last")},
	})
	tell(t, "evidence", []story{
		{"a push needs no crossed run", edited(), want(whole)},
		{"not for pull requests", edited(on, "on: {push: {branches: main}}\n"), want("problem|unit", whole, "problem|old-tests: ci.yml does not run for pull requests", "problem|old-code")},
	})
}

func TestTheCrossedJobsOfInitAreRecognised(t *testing.T) {
	const (
		on    = "on: [pull_request, push]\n"
		job   = "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v7\n      - run: go test ${{ matrix.part }}\n"
		parts = "    strategy:\n      matrix:\n        part: [./a, ./b]\n"
	)
	initialised := func(workflows gittest.Files) func(*world) {
		dir := gittest.New(t)
		dir.Write(gittest.Files{"go.mod": "module a", "a/a_test.go": "", "b/b_test.go": ""})
		dir.Write(workflows)
		repo, err := git.Open(t.Context(), dir.Dir)
		if err != nil {
			t.Fatal(err)
		}
		defer repo.Close()
		survey, err := adopt.NewSurvey(t.Context(), repo)
		if err == nil {
			defer survey.Close()
			_, err = survey.Init(t.Context(), true)
		}
		if err != nil {
			t.Fatal(err)
		}
		read := func(name string) string {
			data, _ := os.ReadFile(filepath.Join(dir.Dir, name)) // the story fails without it
			return string(data)
		}
		written := files{}
		for name := range workflows {
			written[name] = read(name)
		}
		_, evidence, _ := strings.Cut(read(".github/exitcheck.yml"), "\nevidence:")
		return func(w *world) { w.contract("evidence:"+evidence, written) }
	}
	const ok = "ok|exitcheck-go-crossed of ci.yml has the contract's test paths"
	tell(t, "proof", []story{
		{"one job", initialised(gittest.Files{ciFile: on + job}), want(ok)},
		{"shards", initialised(gittest.Files{ciFile: on + job + parts}), want(ok)},
		{"a called workflow", initialised(gittest.Files{ciFile: on + "jobs:\n  a:\n    uses: ./.github/workflows/a.yml\n", ".github/workflows/a.yml": "on: workflow_call\n" + job}), want(ok)},
	})
}
