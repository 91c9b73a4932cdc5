package doctor_test

import (
	"slices"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const whole = "ok|[main] unit is complete and readable"

func TestEvidenceFromAWorkflow(t *testing.T) {
	uploads := func(contract string, artifacts map[string]files) func(*world) {
		return func(w *world) {
			w.contract(contract)
			run := w.repo.Run("ci.yml", "main")
			for name, content := range artifacts {
				run.Upload(name, content)
			}
			run.Complete("success")
		}
	}
	then := func(steps func(*world)) func(*world) {
		return func(w *world) {
			w.contract(regression)
			steps(w)
		}
	}
	report := files{"unit.xml": junit}
	shards := func(expect string) string {
		return `evidence: {unit: {workflow: ci.yml, artifact: "unit-*", expect: ` + expect + "}}\nconditions: [regression: {evidence: unit}]"
	}
	const generated = "evidence: {api: {workflow: ci.yml}}\nconditions: [api: {evidence: api}]"
	const accepts = unitEvidence + "conditions: [acceptance: {evidence: unit, tests: '*'}]"

	tell(t, "evidence", []story{
		{"whole", then(func(w *world) { w.ci() }), want(whole)},
		{"no run", then(nothing), want("problem|no baseline")},
		{"still running", then(func(w *world) { w.repo.Run("ci.yml", "main") }), want("unknown|has not ended")},
		{"only cancelled", then(func(w *world) { w.repo.Run("ci.yml", "main").Upload("unit", report).Cancel() }), want("problem|no baseline")},
		{"of a commit that is gone", then(func(w *world) {
			before := w.repo.SHA("main")
			w.push(files{"a": ""})
			w.ci()
			w.repo.ForcePush("main", before)
		}), want("problem|no baseline")},
		{"long ago", then(func(w *world) {
			w.ci()
			w.repo.Push("main", slices.Repeat([]githubtest.Commit{{}}, 21)...)
		}), want("warning|21 commits ago", whole)},
		{"expired", then(func(w *world) { w.ci().Expire() }), want("unknown|expired")},
		{"disabled", then(func(w *world) {
			w.ci()
			w.repo.DisableWorkflow("ci.yml")
		}), want("problem|disabled_manually", whole)},
		{"the last run failed early", then(func(w *world) {
			w.ci()
			w.push(files{"a": ""})
			w.repo.Run("ci.yml", "main").Complete("failure")
		}), want("warning|that run failed")},
		{"the last run passed without it", then(func(w *world) {
			w.ci()
			w.push(files{"a": ""})
			w.repo.Run("ci.yml", "main").Complete("success")
		}), want("problem|no artifact at all")},
		{"withheld", then(func(w *world) { w.installation.Withhold("actions") }), want("failed|unit")},
		{"merged without its workflow", with("evidence: {unit: {workflow: exitcheck.yml}}\nconditions: [regression: {evidence: unit}]"),
			want(`problem|workflows/ Add the workflow.|exitcheck init --write|that is there (ci.yml)`)},
		{"merged without the workflow of two", with("evidence: {a: {workflow: exitcheck.yml}, b: {workflow: exitcheck.yml}}\nconditions: [regression: {evidence: [a, b]}]"),
			want(`problem|[main] exitcheck.yml is not in`)},
		{"another workflow", with("evidence: {unit: {workflow: ci.yaml}}\nconditions: [regression: {evidence: unit}]"), want(`problem|did you mean "ci.yml"?`)},
		{"another artifact", uploads(regression, map[string]files{"junit": report}), want("problem|The run has junit")},
		{"cut off", uploads(regression, map[string]files{"unit": {"unit.xml": junit[:30]}}), want("problem|cannot be read")},
		{"every shard", uploads(shards("2"), map[string]files{"unit-1": report, "unit-2": report}), want(whole)},
		{"a shard short", uploads(shards("2"), map[string]files{"unit-1": report}), want("problem|1 of the 2")},
		{"a shard over", uploads(shards("1"), map[string]files{"unit-1": report, "unit-2": report}), want("warning|expect: 2", whole)},
		{"a description", uploads(generated, map[string]files{"api": {"api.json": spec}}), want("ok|api is complete")},
		{"no description", uploads(generated, map[string]files{"api": {"api.json": "{}"}}), want("problem|cannot be read")},
		{"unused", with(unitEvidence), want("unknown|no condition reads it")},
		{"on each guarded branch", func(w *world) {
			w.contract("branches: [main, release]\n" + regression)
			w.ci()
			w.branch("release")
		}, want(whole, "problem|[release]")},
		{"once for many tasks", func(w *world) {
			task := "version: 1\nconditions: [regression: {evidence: unit}]"
			w.contract(regression, files{taskFile: task, ".github/exitcheck/tasks/T-2.yml": task})
			w.ci()
		}, want(whole)},
		{"no baseline needed, and no run", with(accepts), want("unknown|no run to look at")},
		{"no baseline needed", func(w *world) {
			w.contract(accepts, files{ciFile: "on: pull_request"})
			w.repo.Open(githubtest.Proposal{Files: files{"a": ""}}).Run("ci.yml").Upload("unit", report).Complete("success")
		}, want(whole)},
		{"from a merge queue", func(w *world) {
			w.contract(regression, files{ciFile: "on: [pull_request, merge_group]"})
			group := w.repo.Open(githubtest.Proposal{Files: files{"a": ""}}).Enqueue(githubtest.Squash)
			group.Run("ci.yml").Upload("unit", report).Complete("success")
			group.Merge()
		}, want(whole)},
	})
}

func TestTriggers(t *testing.T) {
	on := func(workflow string) func(*world) {
		return func(w *world) {
			w.contract(regression, files{ciFile: workflow})
			w.ci()
		}
	}
	const notForPulls = "problem|does not run for pull requests"
	tell(t, "evidence", []story{
		{"every push", on("on: push"), want(whole)},
		{"saved on Windows, among other events", on("\uFEFF\"on\":\r\n  schedule: [cron: '0 0 * * *']\r\n  pull_request:\r\n  push: {branches: 'ma[h-j]+n?'}\r\n"), want(whole)},
		{"pushes to main alone", on("on: {push: {branches: [main]}}"), want(notForPulls, whole)},
		{"pull requests into others", on("on: {push: {branches: main}, pull_request: {branches: ['**', '!m*']}}"), want(notForPulls, whole)},
		{"pull_request_target", on("on: {push: {branches: main}, pull_request_target: }"), want(notForPulls, whole)},
		{"pushes of tags alone", on("on: {pull_request: , push: {tags: v*}}"), want("problem|no new baseline", whole)},
		{"pushes elsewhere", on("on: {pull_request: , push: {branches-ignore: main}}"), want("problem|no new baseline", whole)},
		{"not every head", on("on: {pull_request: {types: [opened]}, push: }"), want("warning|synchronize", whole)},
		{"a path filter", on("on: {pull_request: {paths: [src/**]}, push: }"), want("warning|path filter", whole)},
		{"a mirrored path filter", func(w *world) {
			w.contract("evidence: {unit: {workflow: ci.yml, when: src}}\nconditions: [regression: {evidence: unit}]", files{ciFile: "on: {pull_request: {paths: [src/**]}, push: }"})
			w.ci()
		}, want(whole)},
		{"not YAML", on("on: ["), want("problem|not a valid workflow")},
	})
}

const scanned = "evidence: {scan: {code_scanning: CodeQL}}\nconditions: [sast: {evidence: scan}]\n"

func TestEvidenceFromCodeScanning(t *testing.T) {
	analysed := func(contract string, analyses ...githubtest.Analysis) func(*world) {
		return func(w *world) {
			w.contract(contract)
			for _, analysis := range analyses {
				w.repo.Analyse(analysis)
			}
		}
	}
	good, failed := githubtest.Analysis{SARIF: sarif}, githubtest.Analysis{SARIF: sarif, Error: "out of memory"}
	tell(t, "evidence", []story{
		{"analysed", analysed(scanned, good), want("ok|code scanning by CodeQL")},
		{"mended since", analysed(scanned, failed, good), want("ok")},
		{"failed", analysed(scanned, good, failed), want("problem|out of memory")},
		{"never", analysed(scanned), want("problem|no analysis")},
		{"a category short", analysed("evidence: {scan: {code_scanning: CodeQL, expect: 2}}\nconditions: [sast: {evidence: scan}]", good), want("problem|1 of the 2")},
		{"off", func(w *world) {
			w.contract(scanned)
			w.repo.DisableCodeScanning()
		}, want("problem|is off")},
		{"incomplete", func(w *world) {
			w.contract("evidence: {scan: {workflow: ci.yml}}\nconditions: [sast: {evidence: scan}]")
			w.repo.Run("ci.yml", "main").Upload("scan", files{"a.sarif": `{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}},
				"invocations": [{"executionSuccessful": false}], "results": [{"ruleId": "R1", "message": {"text": "Bad."}}]}]}`}).Complete("success")
		}, want("warning|incomplete")},
	})
}

func TestAcceptance(t *testing.T) {
	const conditions = "conditions: [{acceptance: {evidence: unit, tests: [adds, 'cart.*']}, when: src}]"
	const filtered = "evidence: {unit: {workflow: ci.yml, when: src}}\n"
	tell(t, "acceptance", []story{
		{"in the repository's layer", func(w *world) {
			w.contract(filtered + conditions)
			w.ci()
		}, want(`problem|"adds" matches no test`, `ok|"cart.*" matches 1 test`)},
		{"in a task", func(w *world) {
			w.contract(filtered, files{taskFile: "version: 1\n" + conditions})
			w.ci()
		}, want(`unknown|"adds" matches no test yet`, "ok")},
		{"without evidence", with(filtered + conditions), want("unknown|without its evidence")},
	})
}

func TestCI(t *testing.T) {
	const awaits = "conditions: [ci: {checks: [name: build]}]"
	posted := func(contract, app, name string) func(*world) {
		return func(w *world) {
			w.contract(contract)
			w.repo.PostCheck(w.repo.Open(githubtest.Proposal{Files: files{"a": ""}}).Head(), app, name, "failure")
		}
	}
	tell(t, "ci", []story{
		{"seen", posted(awaits, "github-actions", "build"), want("ok|was seen")},
		{"from an app given by name", posted("conditions: [ci: {checks: [{name: build, app: Other CI}]}]", "other-ci", "build"), want("ok")},
		{"from another app", posted(awaits, "other-ci", "build"), want(`problem|"app: other-ci"`)},
		{"by another name", posted(awaits, "github-actions", "Build"), want(`problem|did you mean "Build"?`)},
		{"perhaps not due", posted("conditions: [{ci: {checks: [name: build]}, when: src}]", "github-actions", "lint"), want("unknown|when")},
		{"nothing to look at", with(awaits), want("unknown|no recent pull request")},
		{"on a merged pull request", func(w *world) {
			w.contract(awaits)
			pr := w.repo.Open(githubtest.Proposal{Files: files{"a": ""}})
			w.repo.PostCheck(pr.Head(), "github-actions", "build", "success")
			pr.Merge(githubtest.Squash, "")
		}, want("ok")},
		{"on the tip alone", func(w *world) {
			posted(awaits, "github-actions", "lint")(w)
			w.repo.PostCheck("main", "github-actions", "build", "success")
		}, want("warning|none of the latest pull requests")},
	})
}
