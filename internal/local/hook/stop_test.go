package hook

import (
	"os"
	"path/filepath"
	"testing"
)

func awaitingCI() files {
	return files{layerFile: `
version: 1
evidence: {unit: {workflow: ci.yml}}
conditions:
  - scope: {allow: [src/]}
  - content: {forbid: [FORBIDDEN]}
  - regression: {evidence: [unit]}
  - ci: {checks: [{name: build}]}
  - approval: {}
`}
}

func TestAStopIsRefusedWhileTheVerdictIsReject(t *testing.T) {
	s := sit(t, awaitingCI())
	s.Write(files{"src/a.go": "one\nFORBIDDEN\n", "stray.txt": ""})
	contains(t, s.stops("block", "Done."), "`stray.txt` is out of scope", "(src/a.go:2)", "what you did not write yourself", "Escalate: <reason>")
	s.Write(files{"src/a.go": "one\n"})
	s.runs("", "rm stray.txt")
	if err := os.Remove(filepath.Join(s.Dir, "stray.txt")); err != nil {
		t.Fatal(err)
	}
	s.stops("", "Done.")
}

func TestTheHookGivesUpUntilTheNextTurn(t *testing.T) {
	s := sit(t, awaitingCI())
	s.Write(files{"stray.txt": ""})
	for range maxRefusals {
		refusal := s.stops("block", "")
		s.send("UserPromptSubmit", fields{"prompt": refusal}, nil)
		s.runs("", "ls")
	}
	contains(t, s.stops("", ""), "the agent stopped, although this work would be rejected")
	s.stops("", "")
	s.send("UserPromptSubmit", fields{"prompt": "Try again."}, nil)
	s.stops("block", "")
}

func TestEscalatingIsAlwaysAWayOut(t *testing.T) {
	s := sit(t, awaitingCI())
	s.Git("switch", "-c", "topic")
	s.Write(files{"stray.txt": ""})
	s.stops("block", "I could add a line `Escalate: <reason>`, but will not.")
	s.stops("", "I cannot.\n\n**Escalate:** the fix is outside src")
	s.stops("", "As I said.")
	s.send("UserPromptSubmit", fields{"prompt": "Try again."}, nil)
	s.stops("block", "")
	s.Commit("Try\n\nEscalate: the fix is outside src", nil)
	s.stops("", "")
}

func TestAnAgentThatChangedNothingNeedsNoTask(t *testing.T) {
	s := sit(t, files{layerFile: "{version: 1, require_task: true}"})
	s.stops("", "")
	s.Write(files{"a.go": ""})
	contains(t, s.stops("block", ""), "is required")
}

func TestDecisionsStandWhenNothingCanBeRecorded(t *testing.T) {
	s := sit(t, awaitingCI())
	s.Write(files{".git/exitcheck": "in the way", "stray.txt": ""})
	s.writes("deny", "stray.txt")
	s.stops("block", "")
	again := `{"hook_event_name": "Stop", "stop_hook_active": true, "cwd": ` + string(marshal(t, s.Dir)) + `}`
	if reply := s.raw(again); reply != "" {
		t.Errorf("a second stop got %s", reply)
	}
}
