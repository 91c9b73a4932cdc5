package hook

import (
	"os"
	"path/filepath"
	"testing"

	"exitcheck/internal/judge/gate"
)

func payments() files {
	return files{
		layerFile: `
version: 1
commands: {deny: ["git push --force"], ask: ["terraform apply"]}
conditions:
  - scope: {allow: [src/, db/, api/, AGENTS.md, .github/], max_lines: 0}
    hint: Stay in src.
  - protected: {paths: [src/tests/], allow_new: true}
  - protected: {paths: [api/]}
    on_fail: escalate
  - protected: {paths: [src/soft.go]}
    on_fail: warn
  - approval: {}
    when: [db/]
  - approval: {}
  - approval: {sample: 0.5}
    when: [src/]
`,
		".gitignore": "build/\n*.log\n.claude/settings.local.json\n",
		"README.md":  "one\ntwo\nthree\n", "src/pay.go": "package src\n", "src/tests/pay_test.go": "package tests\n", "docs/a.md": "a\n",
	}
}

func TestWritesMeetTheRealConditions(t *testing.T) {
	s := sit(t, payments())
	s.writes("", "src/pay.go", "src/new/deep.go", "src/tests/new_test.go", "src/soft.go")
	s.writes("ask", "api/spec.yml", "db/1.sql", "AGENTS.md", layerFile, ".github/workflows/ci.yml")
	s.writes("deny", "README.md", "new.txt", "src/tests/pay_test.go", "CLAUDE.md", ":(top)x")
	contains(t, s.call("deny", "Edit", fields{"file_path": "README.md", "old_string": "one", "new_string": "1"}),
		"`README.md` is out of scope. Allowed: `src/`", "Hint: Stay in src.", "Escalate: <reason>")
	s.call("deny", "NotebookEdit", fields{"notebook_path": "a.ipynb", "new_source": "x"})
	s.call("deny", "Write", fields{"target": "src/pay.go"})
	s.call("", "Read", fields{"file_path": "README.md"})

	got, text := s.send("PreToolUse", fields{"tool_name": "Write", "permission_mode": "bypassPermissions"}, fields{"file_path": "db/1.sql", "content": ""})
	contains(t, got+" "+text, "deny ", "nobody can be asked")
}

func TestEverySpellingOfAPath(t *testing.T) {
	s := sit(t, payments())
	outside := t.TempDir()
	s.link("../README.md", "src/link")
	s.link("../absent.md", "src/dangling")
	s.link("../docs", "src/folder")
	s.link("loop", "src/loop")
	s.link(s.Dir, outside+"/alias")
	s.link(s.Dir, "~/"+filepath.Base(filepath.Dir(s.Dir)))
	s.link(outside, "src/away")
	s.writes("deny", s.Dir+"/README.md", "./README.md", "src/../README.md", "src//tests/./pay_test.go", "src/none/../../README.md",
		"../"+filepath.Base(s.Dir)+"/README.md", "~/"+filepath.Base(filepath.Dir(s.Dir))+"/README.md",
		"src/link", "src/dangling", "src/folder/b.md", "src/folder/../README.md", outside+"/alias/README.md", "src/tests/PAY_test.go")
	s.writes("", outside+"/notes.md", outside+"/alias/src/pay.go", "src/away/x", s.Dir+"-other/README.md", "src/loop")
	s.runs("", "rm src/link")

	s.dir = outside + "/alias/src"
	s.writes("", "pay.go")
	s.writes("deny", "../README.md", "tests/pay_test.go")
}

func TestWhatGitNeverShows(t *testing.T) {
	s := sit(t, payments())
	s.writes("", "build/out/app", "run.log", ".git/COMMIT_EDITMSG", "~/.claude/plans/plan.md", "~/.claude/projects/x/memory/MEMORY.md")
	s.writes("ask", ".claude/settings.local.json", "~/.claude/settings.json", "~/.codex/config.toml", "~/.gemini/settings.json",
		"~/.cursor/hooks.json", ".git/config", ".git/hooks/pre-push", ".git/exitcheck/sessions/x.json")
	s.runs("ask", "rm -rf .git")
	s.runs("deny", "rm -rf ..")

	s.Git("switch", "-c", "topic")
	s.Write(files{"kept.log": "x"})
	s.Git("add", "--force", "kept.log")
	s.Commit("Track a log", nil)
	s.writes("deny", "kept.log")
}

func TestRestoringStaysPossible(t *testing.T) {
	s := sit(t, payments())
	s.Git("branch", "topic")
	s.Commit("Move on", files{"docs/a.md": "b\n"})
	s.Git("switch", "topic")
	s.Commit("Stray", files{"README.md": "one\n2\nthree\n", "stray.txt": "x\n", "docs/a.md": "c\n"})

	for _, content := range []string{"one\ntwo\nthree\n", "one\r\ntwo\r\nthree\r\n"} {
		s.call("", "Write", fields{"file_path": "README.md", "content": content})
	}
	s.call("", "Write", fields{"file_path": "docs/a.md", "content": "a\n"})
	s.call("", "Write", fields{"file_path": "docs/a.md", "content": "b\n"})
	s.call("", "Edit", fields{"file_path": "README.md", "old_string": "2", "new_string": "two"})
	s.call("deny", "Edit", fields{"file_path": "README.md", "old_string": "2", "new_string": "too"})
	s.call("", "apply_patch", fields{"command": "*** Begin Patch\n*** Update File: README.md\n@@ one\n-2\n+two\n three\n*** Delete File: stray.txt\n*** End Patch"})
	s.call("deny", "apply_patch", fields{"command": "*** Begin Patch\n*** Update File: README.md\n@@\n-2\n+too\n*** End Patch"})
	s.runs("", "git restore --source=main README.md", "git show main:README.md > README.md", "rm stray.txt", "mv stray.txt src/")
}

func TestEveryFileOfAPatch(t *testing.T) {
	s := sit(t, payments())
	for body, want := range map[string]string{
		"*** Add File: src/a.go\n+*** Delete File: README.md":              "",
		"*** Update File: src/pay.go\n*** Move to: src/b.go":               "",
		"*** Add File: src/a.go\n+x\n  *** Delete File: README.md \r":      "deny",
		"*** Update File: src/pay.go\n*** Move to: pay.go":                 "deny",
		"*** Update File: src/tests/pay_test.go\n*** Move to: src/test.go": "deny",
		"*** Add File: db/1.sql\n+x":                                       "ask",
	} {
		patch := "*** Begin Patch\n" + body + "\n*** End Patch\n"
		s.call(want, "apply_patch", fields{"command": patch})
		s.runs(want, "apply_patch <<'EOF'\n"+patch+"EOF")
	}
}

func TestShellCommands(t *testing.T) {
	s := sit(t, payments())
	s.runs("", "go test ./... > out.txt; cat out.txt; rm out.txt", "cd src && sed -i s/a/b/ pay.go", "rm -rf build", "cp -r docs src/", "git push")
	s.runs("ask", "terraform apply", "git push $FLAGS", "touch build/a{1..2501}; touch build/b{1..2500}", "echo x > db/1.sql")
	s.runs("deny", "terraform apply; git push -f", "echo x >> README.md", "rm -rf src", "rm src/tests/*", "mv docs src/", "cp -r src lib", "ln -s src lib")
	s.call("deny", "Shell", fields{"command": "rm pay_test.go", "cwd": "src/tests"})
	s.call("", "PowerShell", fields{"command": `echo x > src\pay.go`})
	s.call("deny", "PowerShell", fields{"command": `echo x > src\tests\pay_test.go`})
}

func TestAnAgentThatWorksFromOutside(t *testing.T) {
	s := sit(t, payments())
	s.dir = t.TempDir()
	s.writes("", "README.md", s.Dir+"/src/pay.go")
	s.writes("deny", s.Dir+"/README.md")
	s.runs("deny", "cd "+s.Dir+" && rm README.md")

	s.options.Agent = "cursor"
	contains(t, s.raw(`{"hook_event_name": "preToolUse", "cursor_version": "1", "tool_name": "Shell", "tool_input": {"command": "git push -f"},
		"workspace_roots": `+string(marshal(t, []string{s.dir, s.Dir}))+`}`), `"permission":"deny"`)
}

func task() files {
	base := payments()
	base[".github/exitcheck/tasks/REQ-1.yml"] = `
version: 1
task: {title: Check the IBAN, requirement: src/req.md}
conditions:
  - protected: {copies: {src/iban_test.go: iban_test.txt}}
  - scope: {deny: [src/pay.go]}
`
	base[".github/exitcheck/tasks/iban_test.txt"], base["src/req.md"] = "package iban\n", "Check it.\n"
	return base
}

func TestATasksConditions(t *testing.T) {
	s := sit(t, task())
	s.writes("", "src/pay.go", "src/req.md")
	s.Git("switch", "-c", "claude/req-1-iban")
	s.writes("", "src/iban.go")
	s.writes("deny", "src/pay.go", "src/req.md", "src/iban_test.go")
	s.call("", "Write", fields{"file_path": "src/iban_test.go", "content": "package iban\n"})
	s.runs("", "cp .github/exitcheck/tasks/iban_test.txt src/iban_test.go")
	_, briefing := s.send("SessionStart", nil, nil)
	contains(t, briefing, "Task `REQ-1`: Check the IBAN. Read its requirement, `src/req.md`.", "\n- scope: {deny: [src/pay.go]}\n", "Never run: `git push --force`.")

	s.Git("switch", "-c", "topic")
	s.options.Task = "REQ-1"
	s.writes("deny", "src/pay.go")
	s.options.Task = "REQ-2"
	contains(t, s.call("deny", "Write", fields{"file_path": "src/iban.go"}), `EXITCHECK_TASK names "REQ-2"`)
	s.options.Task = ""
	s.Commit("Begin\n\nTask: REQ-1", nil)
	s.writes("deny", "src/pay.go")
}

func TestALinkedWorkingTreeHasItsOwnTask(t *testing.T) {
	s := sit(t, task())
	s.Git("worktree", "add", "--quiet", "-b", "REQ-1", ".claude/worktrees/one")
	s.writes("", ".claude/worktrees/one/src/iban.go")
	s.writes("deny", ".claude/worktrees/one/src/pay.go")
	s.dir = s.Dir + "/.claude/worktrees/one"
	s.writes("", "src/iban.go", s.Dir+"/src/pay.go")
	s.writes("deny", "src/pay.go", s.Dir+"/README.md")
}

func TestOnlyTheDefaultBranchGivesRules(t *testing.T) {
	s := sit(t, payments())
	s.Git("switch", "-c", "topic")
	s.Commit("Loosen", files{layerFile: "version: 1\n"})
	s.writes("deny", "README.md")
	s.runs("deny", "git push -f")
}

func TestAnObservingLayerStopsNothing(t *testing.T) {
	base := payments()
	base[layerFile] += "mode: observe\n"
	s := sit(t, base)
	s.writes("", "README.md", "AGENTS.md", ".git/config")
	s.runs("", "git push -f")
	s.Write(files{"README.md": "x"})
	s.stops("", "")
	contains(t, s.trace().Sessions[0].Calls[0].Reason, "only observing: Scope")

	s.options.Organisation = &gate.File{Path: "org.yml", Data: []byte("{version: 1, commands: {deny: [npm publish]}}")}
	s.runs("deny", "npm publish")
	s.runs("", "git push -f")
	s.writes("ask", "AGENTS.md")
}

func TestABrokenContractLeavesReadingAndStopping(t *testing.T) {
	for name, text := range map[string]string{
		"key": "version: 1\nconditons: []\n", "settings": "version: 1\nconditions: [scope: {}]\n", "command": "version: 1\ncommands: {deny: [\"git '\"]}\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := sit(t, files{layerFile: text})
			contains(t, s.call("deny", "Write", fields{"file_path": "a.go"}), layerFile+":")
			s.runs("deny", "git push", "echo x > a.go")
			s.runs("", "cat "+layerFile+" | head; git status")
			s.call("", "Read", fields{"file_path": layerFile})
			s.writes("ask", layerFile)
			s.writes("", "~/notes.md")
			contains(t, s.stops("block", ""), layerFile+":")
			s.stops("", "")
		})
	}
}

func TestAContractWithoutADefaultBranchFailsClosed(t *testing.T) {
	s := sit(t, payments())
	s.Git("branch", "--move", "trunk")
	contains(t, s.call("deny", "Write", fields{"file_path": "src/pay.go"}), "git remote set-head")
}

func TestSilenceWithoutAContract(t *testing.T) {
	s := sit(t, files{"README.md": "x"})
	s.Write(payments()) // not on the default branch yet
	unborn := s.At(t.TempDir())
	unborn.Git("init", "--quiet")
	unborn.Write(payments())
	for _, s.dir = range []string{s.Dir, unborn.Dir, t.TempDir()} {
		s.writes("", "AGENTS.md", ".git/config")
		s.runs("", "git push -f")
		_, briefing := s.send("SessionStart", nil, nil)
		if _, err := os.Stat(filepath.Join(s.dir, ".git", "exitcheck")); err == nil || briefing+s.stops("", "") != "" {
			t.Errorf("%s: something was said or recorded", s.dir)
		}
	}
}

func TestALinkInAProtectedFolderGuardsItsTarget(t *testing.T) {
	s := sit(t, files{layerFile: "{version: 1, conditions: [protected: {paths: [big/]}]}", "real.txt": "x"})
	s.Write(files{"big/first": ""})
	s.link("../real.txt", "big/link")
	s.Commit("Link", nil)
	s.writes("deny", "real.txt")
	s.writes("", "other.txt")
}
