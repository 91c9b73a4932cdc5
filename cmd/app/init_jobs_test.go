package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"exitcheck/checks"
	"exitcheck/internal/rig/gittest"
)

// A printedJob is a job of the workflow that init writes.
type printedJob struct {
	Env   map[string]string
	Steps []struct {
		If, Uses, Run string
		MayFail       bool `yaml:"continue-on-error"`
		Env, With     map[string]string
	}
}

// play runs a job as Actions would, in a fresh clone at a commit. It adds the job's artifacts to a map of folders.
// A merge group has a base of its own. A pull request has none, and is two commits deep.
func (job printedJob) play(t *testing.T, origin *gittest.Repo, branch, groupBase, run string, artifacts map[string]string) {
	t.Helper()
	options := []string{"--branch", branch}
	base := groupBase
	if groupBase == "" {
		options, base = append(options, "--depth=2"), "HEAD^1"
	}
	clone, temp := origin.Clone(options...), t.TempDir()
	expand := strings.NewReplacer("${{ runner.temp }}", temp, "${{ matrix.crossed }}", run, "${{ github.event.merge_group.base_sha || 'HEAD^1' }}", base).Replace
	failed := false
	for _, step := range job.Steps {
		if strings.Contains(step.If, "outcome == 'failure'") && !failed {
			continue
		}
		if outputs, _ := os.ReadFile(filepath.Join(temp, "outputs")); strings.Contains(step.If, "steps.cross.outputs.due") && string(outputs) != "due=true\n" {
			continue
		}
		if strings.HasPrefix(step.Uses, "actions/upload-artifact@") {
			for pattern := range strings.FieldsSeq(expand(step.With["path"])) {
				files, _ := filepath.Glob(pattern)
				for _, file := range files {
					name := expand(step.With["name"])
					artifacts[name] = cmp.Or(artifacts[name], t.TempDir())
					if err := os.Link(file, filepath.Join(artifacts[name], filepath.Base(file))); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
		if step.Run == "" {
			continue
		}
		script := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
		script.Dir, script.Env = clone.Dir, slices.Concat(clone.Command().Env, []string{"RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + filepath.Join(temp, "outputs")})
		script.Env = append(script.Env, "GITHUB_PATH="+filepath.Join(temp, "path"))
		if folder, err := os.ReadFile(filepath.Join(temp, "path")); err == nil {
			script.Env = append(script.Env, "PATH="+strings.TrimSpace(string(folder))+string(os.PathListSeparator)+os.Getenv("PATH"))
		}
		for _, env := range []map[string]string{job.Env, step.Env} {
			for name, value := range env {
				script.Env = append(script.Env, name+"="+expand(value))
			}
		}
		output, err := script.CombinedOutput()
		if failed = failed || err != nil; err != nil && !step.MayFail {
			t.Fatalf("the job is red on %s %s: %v\n%s", branch, run, err, output)
		}
	}
}

func TestThePrintedJobsForGoMakeTheContractsEvidence(t *testing.T) {
	t.Parallel()
	t.Run("without CI", func(t *testing.T) { playJobs(t, "exitcheck.yml", "exitcheck-go", nil) })
	t.Run("in a script that vets first", func(t *testing.T) {
		playJobs(t, "ci.yml", "test", gittest.Files{
			".github/workflows/ci.yml": "on: [push, pull_request]\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v7\n      - run: bash test.sh\n",
			"test.sh":                  "set -e\ngo vet ./...\ngo test $(go list ./...) > log\ngrep '^ok' log\n",
		})
	})
}

func playJobs(t *testing.T, file, job string, files gittest.Files) {
	t.Parallel()
	for _, tool := range []string{"bash", "go", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("needs " + tool)
		}
	}
	code := func(name, body string) string {
		return "package shop\n\nfunc " + name + "(a int) int {\n" + body + "\n}\n"
	}
	test := func(name, wrong string) string {
		return "package shop\n\nimport \"testing\"\n\nfunc Test" + name + "(t *testing.T) {\n\tif " + wrong + " {\n\t\tt.Error(\"wrong\")\n\t}\n}\n"
	}
	repo := gittest.New(t)
	repo.Write(gittest.Files{"go.mod": "module example.com/shop\n\ngo 1.24\n", "fee.go": code("Fee", "\treturn a * 2"), "fee_test.go": test("Fee", "Fee(2) != 4")})
	repo.Write(files)
	if err := exec.CommandContext(t.Context(), "exitcheck", "init", "--write", "--repo", repo.Dir).Run(); err != nil {
		t.Fatal(err)
	}
	printed, err := os.ReadFile(filepath.Join(repo.Dir, ".github", "workflows", file))
	if err != nil {
		t.Fatal(err)
	}
	var workflow struct{ Jobs map[string]printedJob }
	var layer struct {
		Evidence map[string]struct{ Artifact string }
	}
	written, err := os.ReadFile(filepath.Join(repo.Dir, ".github", "exitcheck.yml"))
	if err = errors.Join(err, yaml.Unmarshal(printed, &workflow), yaml.Unmarshal(written, &layer)); err != nil {
		t.Fatal(err)
	}
	start := repo.Commit("Start", gittest.Files{".github/exitcheck.yml": strings.Replace(string(written), "mode: observe", "mode: enforce", 1)})
	baseline := map[string]string{}
	workflow.Jobs[job].play(t, repo, "main", "", "", baseline)

	fixed := code("Fee", "\treturn max(a*2, 0)")
	for name, change := range map[string]struct {
		files           gittest.Files
		queued          bool
		artifacts       int
		proof, coverage checks.Status
		says            string
	}{
		"fix": {
			gittest.Files{"fee.go": fixed, "a [b]_test.go": test("Floor", "Fee(-1) != 0")},
			true, 4, checks.Passed, checks.Passed, "fails without the change",
		},
		"feature": {
			gittest.Files{"tax.go": code("Tax", "\treturn a * 3"), "tax_test.go": test("Tax", "Tax(2) != 6")},
			false, 4, checks.Passed, checks.Passed, "weaker proof",
		},
		"weakened": {
			gittest.Files{"fee.go": code("Fee", "\treturn a * 3"), "fee_test.go": gittest.Removed, "zero_test.go": test("Zero", "Fee(0) != 0")},
			false, 4, checks.Failed, checks.Passed, "passes without the change too",
		},
		"untested": {
			gittest.Files{"far/far.go": code("Far", strings.Repeat("\ta = a*a + 1\n", 12)+"\treturn a")},
			false, 2, checks.Failed, checks.Failed, "which no test runs",
		},
	} {
		head := repo.Import(name, change.files, start)
		groupBase := ""
		if change.queued { // a queue that rebases puts several commits on the base
			groupBase = start
			repo.Import("ci-"+name, gittest.Files{"README.md": "A shop."}, head)
		} else {
			repo.Import("ci-"+name, change.files, start, head)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			artifacts := map[string]string{}
			workflow.Jobs[job].play(t, repo, "ci-"+name, groupBase, "", artifacts)
			for _, run := range []string{"old-code", "old-tests"} {
				workflow.Jobs["exitcheck-go-crossed"].play(t, repo, "ci-"+name, groupBase, run, artifacts)
			}
			args := []string{"check", "--repo", repo.Dir, "--head", name, "--baseline", "go=" + baseline["tests-go"]}
			for evidence, source := range layer.Evidence {
				if folder, ok := artifacts[source.Artifact]; ok {
					args = append(args, "--evidence", evidence+"="+folder)
				}
			}
			verdict, _ := runJSON[checks.Verdict](t, args...)
			statuses := map[string]checks.Status{}
			for _, result := range verdict.Conditions {
				statuses[result.Kind] = result.Status
			}
			if len(artifacts) != change.artifacts || statuses["proof"] != change.proof || statuses["coverage"] != change.coverage || !strings.Contains(fmt.Sprint(verdict), change.says) {
				t.Errorf("want %+v, got %d artifacts and %+v", change, len(artifacts), verdict)
			}
		})
	}
}
