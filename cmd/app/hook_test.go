package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

// BenchmarkHook times the whole process, in a repository of 100,000 files and on a branch with a task.
func BenchmarkHook(b *testing.B) {
	files := gittest.Files{
		".github/exitcheck.yml":             `{version: 1, commands: {deny: ["git push --force"]}, conditions: [shortcuts: {}, dependencies: {}]}`,
		".github/exitcheck/tasks/REQ-1.yml": `{version: 1, conditions: [scope: {allow: [src/]}, protected: {paths: [src/00/, "**/*_test.go"]}]}`,
		".github/exitcheck/tasks/REQ-2.yml": `{version: 1, conditions: [protected: {paths: ["src/**/*_test.go"]}]}`,
	}
	for i := range 100_000 {
		files[fmt.Sprintf("src/%02d/%02d/file%d.go", i/2500, i/50%50, i)] = "package p\n"
	}
	repo := gittest.New(b)
	repo.Import("REQ-1", gittest.Files{"src/new.go": "package p\n"}, repo.Import("main", files))
	repo.Git("switch", "--quiet", "--force", "REQ-1")

	// The test's own binary takes twice as long to start.
	binary := filepath.Join(b.TempDir(), "exitcheck")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}

	measure := func(name, event, want string, args ...string) {
		b.Run(name, func(b *testing.B) {
			var busy time.Duration
			for b.Loop() {
				cmd := exec.Command(binary, args...)
				cmd.Dir, cmd.Stdin = repo.Dir, strings.NewReader(event)
				if reply, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(reply), want) || want == "" && len(reply) > 0 {
					b.Fatalf("got %s (%v), want %q", reply, err, want)
				}
				busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			b.ReportMetric(busy.Seconds()*1000/float64(b.N), "cpu-ms/op") // git's included; a busy machine changes it less
		})
	}
	call := func(tool, input string) string {
		return fmt.Sprintf(`{"hook_event_name": "PreToolUse", "tool_name": %q, "tool_input": %s}`, tool, input)
	}
	write := call("Write", `{"file_path": "src/01/01/new.go", "content": "package p"}`)
	measure("starting alone", "", "exitcheck", "version")
	measure("command", call("Bash", `{"command": "go test ./... && git push -f"}`), "deny", "hook", "claude")
	measure("write", write, "", "hook", "claude")
	measure("denied write", call("Write", `{"file_path": "new.go", "content": "package p"}`), "deny", "hook", "claude")
	measure("start", `{"hook_event_name": "SessionStart"}`, "REQ-2", "hook", "claude", "--task", "REQ-2")
	measure("write under a pattern that spans all files", write, "", "hook", "claude", "--task", "REQ-2")
	measure("stop", `{"hook_event_name": "Stop"}`, "", "hook", "claude")
}
