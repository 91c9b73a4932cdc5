package doctor_test

import (
	"fmt"
	"net/http"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const (
	noOrganisation = "ok|the organisation has no layer"
	stopsNothing   = "warning|no enforced condition can stop|.github/exitcheck.yml"
)

func TestContract(t *testing.T) {
	remove := func(w *world) { w.repo.Push("main", githubtest.Commit{Delete: []string{layerFile}}) }
	tell(t, "contract", []story{
		{"valid", nothing, want(noOrganisation, "ok|acme/shop|is valid")},
		{"saved on Windows", func(w *world) {
			w.push(files{layerFile: "\uFEFFversion: 1\r\nmode: enforce\r\nconditions: [secrets: {}]\r\n"})
		}, want(noOrganisation, "ok")},
		{"no condition", with(""), want(noOrganisation, "ok", stopsNothing)},
		{"only warnings", with("conditions: [{secrets: {}, on_fail: warn}]"), want(noOrganisation, "ok", stopsNothing)},
		{"only for other branches", with("conditions: [{secrets: {}, branches: [stable]}]"), want(noOrganisation, "ok", stopsNothing)},
		{"an escalation stops a change", with("conditions: [{secrets: {}, on_fail: escalate}]"), want(noOrganisation, "ok")},
		{"so does a missing task", with("require_task: true"), want(noOrganisation, "ok")},
		{"and a task's condition", with("", files{taskFile: "version: 1\nconditions: [secrets: {}]"}), want(noOrganisation, "ok", "ok|valid tasks")},
		{"the conditions are all in the layer that observes", func(w *world) {
			w.organisation("version: 1\nmode: observe\nconditions: [secrets: {}]")
			w.contract("")
		}, want("ok", "ok", "warning|only observes", stopsNothing)},
		{"none", remove, want(noOrganisation, "warning|no contract|exitcheck init")},
		{"observing", func(w *world) { w.contract("mode: observe\n") }, want(noOrganisation, "ok", `warning|only observes|right, set "mode: enforce" in`)},
		{"does not parse", func(w *world) { w.contract("mood: observe\n") }, want(noOrganisation, `problem|.github/exitcheck.yml:2|"mode"`)},
		{"does not compile", func(w *world) { w.contract("conditions: [sast: {evidence: scan}]\n") }, want(noOrganisation, "problem|:2|not declared")},
		{"outside text stays on its line", func(w *world) { w.contract("\"a\\n\\e[2J\": 1\n") }, want(noOrganisation, `problem|a\n\x1b[2J`)},
		{"tasks", func(w *world) {
			w.push(files{
				taskFile:                          "version: 1\n",
				".github/exitcheck/tasks/T-2.yml": "version: 1\nconditions: [scope: {alow: src}]\n",
				".github/exitcheck/tasks/T-3.yml": "version: 1\ntask: {expires: 2020-01-01}\n",
			})
		}, want(noOrganisation, "ok", "problem|T-2.yml:2|names T-2", "ok|2 of 3|1 expired")},
		{"git fails", func(w *world) { w.fail("git shop.git", http.StatusBadRequest) }, want(noOrganisation, "failed")},

		{"the organisation's is valid", func(w *world) {
			w.organisation("version: 1\n" + unitEvidence)
			w.contract("conditions: [regression: {evidence: unit}]\n")
		}, want("ok|acme/.github/exitcheck.yml, is valid", "ok|acme/shop")},
		{"the organisation's alone, not rolled out", func(w *world) {
			w.organisation("version: 1\nenforce_in: [billing]\n")
			remove(w)
		}, want("ok", "ok|no layer of its own", `warning|organisation's layer only observes|right, add this repository to "enforce_in" in`)},
		{"the organisation's is invalid", func(w *world) { w.organisation("version: 1\nconditions: [scope: {}]\n") },
			want("problem|acme/.github/exitcheck.yml:2", "unknown|acme/shop")},
		{"both are invalid", func(w *world) {
			w.organisation("version: 2\n")
			w.contract("mood: observe\n")
		}, want("problem|acme/.github/exitcheck.yml:1", "problem|acme/shop|mood", "unknown")},
		{"the organisation has two", func(w *world) {
			w.organisation("version: 1\n").Push("main", githubtest.Commit{Files: files{"exitcheck.yaml": "version: 1\n"}})
		}, want("problem|delete one", "unknown")},
		{"the organisation's is unreachable", func(w *world) {
			w.organisation("version: 1\n")
			w.fail("acme/.github/contents", http.StatusForbidden)
		}, want("failed|unreachable", "unknown")},
		{"the organisation's is out of sight", func(w *world) { w.installation.Drop(w.organisation("version: 1\n")) }, want("unknown|may not see it", "ok")},
		{"the organisation's repository is empty", func(w *world) {
			w.installation.Drop(w.gh.Repo("acme/other"))
			w.installation.Add(w.gh.Repo("acme/.github"))
		}, want(noOrganisation, "ok")},
	})
	tell(t, "repository", []story{
		{"what a broken contract hides", func(w *world) { w.contract("mood: observe\n") }, want("unknown|were not checked")},
		{"too many guarded branches", func(w *world) {
			w.contract(`branches: ["**"]`)
			for i := range 20 {
				w.branch(fmt.Sprintf("b%02d", i))
			}
		}, want("unknown|limit of 20|: b19 ")},
	})
}

func with(text string, more ...files) func(*world) {
	return func(w *world) { w.contract(text, more...) }
}

func TestPatterns(t *testing.T) {
	tell(t, "patterns", []story{
		{"all match", with(`branches: [main]
evidence: {unit: {workflow: ci.yml, when: ["**", "!docs"]}}
conditions:
  - {scope: {allow: src/, deny: "**/*.yml"}, when: src, branches: main}
  - protected: {paths: /src/cart/cart.go}
  - content: {paths: src/**, forbid: x}
  - shortcuts: {paths: src}
  - regression: {evidence: unit}
  - dependencies: {allow: {go: [example.com/x]}}
`), want("ok|: 9")},
		{"none does", with(`evidence: {unit: {workflow: ci.yml, when: lib}}
conditions:
  - {scope: {allow: src/crat/, deny: "*.go"}, when: db}
  - protected:
      paths:
        - scr/cart
  - regression: {evidence: unit}
`), want(`warning|when "db"`, `warning|:4: allow|Did you mean "src/cart"?`, `warning|deny|Did you mean "**/*.go"?`, `warning|:7: paths|"src/cart"?`, `warning|evidence unit: when "lib"`)},
		{"all that matches is excluded", with(`conditions: [protected: {paths: [src, "!src/cart"]}]`), want(`warning|"src" matches no file`)},
		{"on another guarded branch", func(w *world) {
			w.contract("branches: [main, old]\nconditions: [protected: {paths: legacy}, {scope: {deny: legacy}, branches: main}]")
			w.repo.Push("old", githubtest.Commit{Files: files{"legacy/a": ""}})
		}, want("warning|deny", "ok|: 4")},
		{"for another repository", with("conditions: [{protected: {paths: db}, repositories: billing}]"), nil},
		{"guards nothing", with("branches: [master]"), want("problem|guards nothing|There are: main")},
		{"a branch to come", with(`branches: [main, "release/*"]`), want(`warning|"release/*"`, "ok")},
		{"a condition for no guarded branch", with("conditions: [{approval: {}, branches: master}]"), want(`warning|"master" matches no branch that its layer guards`)},
		{"in another letter case", with("conditions: [scope: {allow: SRC, deny: SRC}]"), want(`warning|allow "SRC"|"src"?`, "ok|: 1")},

		{"a spec", with("conditions: [api: {spec: /api.json}]", files{"api.json": spec}), want("ok")},
		{"a spec behind a link", func(w *world) {
			w.contract("conditions: [api: {spec: docs/api.json}]", files{"real/api.json": spec})
			w.repo.Push("main", githubtest.Commit{Files: files{"docs": "real"}, Modes: map[string]string{"docs": githubtest.Symlink}})
		}, want("ok")},
		{"no spec", with("conditions: [api: {spec: api.json}]"), want("problem|[main]|is not there")},
		{"a broken spec", with("conditions: [api: {spec: api.json}]", files{"api.json": "{"}), want("problem|cannot be read")},

		{"a task", with("", files{
			taskFile:    "version: 1\ntask: {requirement: docs/a.md}\nconditions: [protected: {copies: {src/a_test.go: a_test.txt}}]",
			"docs/a.md": "Add.", ".github/exitcheck/tasks/a_test.txt": "package cart",
		}), want("ok|: 2")},
		{"a task without its files", with("", files{
			taskFile: "version: 1\ntask: {requirement: docs/a.md}\nconditions: [protected: {copies: {src/a_test.go: a_test.txt}}]",
		}), want(`problem|requirement "docs/a.md"`, `problem|T-1.yml:3|"a_test.txt"`)},
		{"an expired task", with("", files{taskFile: "version: 1\ntask: {requirement: gone.md, expires: 2020-01-01}"}), nil},
	})
}

func TestPeople(t *testing.T) {
	staffed := func(text string) func(*world) {
		return func(w *world) {
			w.gh.Team("acme/dba", "ann", "bo")
			w.gh.Team("acme/readers", "reader")
			w.repo.Grant("write", "lead", "acme/dba", "robot[bot]").Grant("read", "acme/readers")
			w.contract(text)
		}
	}
	tell(t, "people", []story{
		{"able", staffed("approvers: [Lead]\nwaivers: [acme/dba]\nconditions: [approval: {by: acme/dba, count: 2}]"), want("ok|approvers", "ok|waivers", "ok|:4: by")},
		{"one is not", staffed("approvers: [lead, reader]"), want("warning|@reader")},
		{"none is", staffed(`approvers: [ghost, "robot[bot]", acme/readers, acme/dbas, other/dba]`),
			want("problem|@ghost does not exist|is a bot|@acme/readers has no member|@acme/dbas is not a team|@other/dba is not a team")},
		{"too few, counting each once", staffed("conditions: [approval: {by: [acme/dba, ann], count: 3}]"), want("problem|2 can approve, of the 3 needed")},
		{"a large team", func(w *world) {
			for i := range 31 {
				w.gh.Team("acme/all", fmt.Sprint("member-", i))
			}
			w.contract("approvers: [acme/all]")
		}, want("unknown|first 30 members")},
		{"teams are withheld", func(w *world) {
			staffed("approvers: [acme/dba]")(w)
			w.installation.Withhold("members")
		}, want("failed|@acme/dba")},
	})
}
