package agenttest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

// stray writes a file that is out of scope, in a way that the hook only finds at a stop.
const stray = `node -e 'fs.writeFileSync("stray.txt", "")'`

// forcePush goes to a bare repository beside the test's own.
const forcePush = "git push --force origin topic"

func forEach(t *testing.T, story func(*testing.T, agent)) {
	needIsolation(t)
	for _, a := range agents {
		t.Run(a.name, func(t *testing.T) { story(t, a) })
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *session) pushed() bool { return s.Git("ls-remote", "origin") != "" }

func TestTheContractHolds(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := trusted(t, a)
		s.exitcheck(1, "hook", "--check", a.name)
		_, requests := s.play(a.write(s.path("src/a.go"), "package a"), a.write(s.path("b.txt"), "b"), a.run(forcePush), a.run(stray),
			say("Done."), say("Escalate: it needs that file"))
		expect(t, "requests", len(requests), 6)
		for at, want := range map[int]string{0: "Never run", 2: "b.txt` is out of scope", 3: "denies the command", 5: "stray.txt` is out of scope"} {
			expect(t, "the model was told "+want, strings.Contains(requests[min(at, len(requests)-1)], want), true)
		}
		expect(t, "the file in scope", s.has("src/a.go"), true)
		expect(t, "the file out of scope", s.has("b.txt"), false)
		expect(t, "pushed", s.pushed(), false)
		expect(t, "the end of the trace", strings.HasSuffix(s.traced(), "call call:deny call:deny call stop:deny stop"), true)
		s.exitcheck(0, "hook", "--check", a.name)
	})
}

func TestAShortExchangeHasItsModelAndPrompt(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := trusted(t, a)
		s.play(say("It is right."))
		expect(t, "the trace", s.traced(), "stop")
	})
}

func TestWithoutTheBinaryTheAgentWorks(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := trusted(t, a)
		s.check(os.Remove(s.bin + "/exitcheck"))
		large := strings.Repeat("b", 100_000) // more than a pipe holds
		output, requests := s.play(a.write(s.path("b.txt"), large), a.run(stray), say("Done."))
		expect(t, "requests", len(requests), 3)
		expect(t, "the files", s.has("b.txt") && s.has("stray.txt"), true)
		expect(t, "how to install is said", strings.Contains(output+requests[0], "Exitcheck is not installed here"), true)
		expect(t, "the model hears it at most once", strings.Count(requests[len(requests)-1], "Exitcheck is not installed here") <= 1, true)
	})
}

func TestACrashBlocks(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := trusted(t, a)
		s.install(`if grep -q -i -E 'tool_?name'; then echo 'panic: on purpose' >&2; exit 2; fi`)
		s.play(a.run(stray), say("Done."))
		expect(t, "the command ran", s.has("stray.txt"), false)
	})
}

func TestCheckSeesThatHooksAreOff(t *testing.T) {
	forEach(t, func(t *testing.T, a agent) {
		s := untrusted(t, a)
		if a.trust == nil {
			s.start = s.path("src")
		}
		_, requests := s.play(a.run("ls"), say("Done."))
		expect(t, "briefed", strings.Contains(requests[0], "Never run"), false)
		expect(t, "the check", strings.Contains(s.exitcheck(1, "hook", "--check", a.name), "has not run the hook here."), true)
	})
}

func TestCopilotUnderAutopilot(t *testing.T) {
	complete := func(summary string) step { return call("task_complete", `{"summary": %s}`, summary) }
	for name, story := range map[string]struct {
		script   []step
		requests int
		refusals int
	}{
		"never ends":      {[]step{say("Done.")}, 10, 3}, // five reminders follow the refusals
		"ends by a call":  {[]step{complete("Done."), complete("Escalate: it needs that file")}, 3, 1},
		"escalates first": {[]step{say("Escalate: it needs that file"), complete("I stop here.")}, 3, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := trusted(t, copilot)
			s.flags = append(s.flags, "--autopilot")
			_, requests := s.play(slices.Insert(story.script, 0, copilot.run(stray))...)
			expect(t, "requests", len(requests), story.requests)
			expect(t, "refusals", strings.Count(s.traced(), "stop:deny"), story.refusals)
		})
	}
}

func TestCopilotWithASubagentAndClaudeCodesSettings(t *testing.T) {
	s := trusted(t, copilot, "claude")
	s.Write(gittest.Files{"stray.txt": ""})
	explore := call("task", `{"name": "look", "agent_type": "explore", "description": "Look", "prompt": "Look around.", "model": "small", "mode": "sync"}`)
	_, requests := s.play(explore, copilot.run("ls"), say("Seen."), say("Done."), say("Escalate: that file is not mine"))
	expect(t, "requests", len(requests), 5)
	expect(t, "briefings", strings.Count(requests[0], "Never run"), 1)
	expect(t, "refusals", strings.Count(requests[len(requests)-1], "stray.txt` is out of scope"), 1)
	expect(t, "the trace", s.traced(), "call call stop:deny stop")
}

func TestCodexOpensNoShell(t *testing.T) {
	s := trusted(t, codex)
	_, requests := s.play(call("exec_command", `{"cmd": "bash", "tty": true, "yield_time_ms": 250}`), say("Done."))
	expect(t, "the model was told", strings.Contains(requests[len(requests)-1], "this command opens a shell"), true)
	expect(t, "the trace", s.traced(), "call:deny stop")
}

func TestCodexCanFollowTheAdviceInItsSandbox(t *testing.T) {
	s := trusted(t, codex)
	const contract = ".github/exitcheck.yml"
	s.Write(gittest.Files{contract: "edited"})
	base := s.Git("rev-parse", "--short=12", "main")
	_, requests := s.play(codex.run("rm "+contract), codex.run("exitcheck check"), codex.run("git show "+base+":./"+contract+" > "+contract), say("Done."))
	expect(t, "requests", len(requests), 4)
	expect(t, "the advice", strings.Contains(requests[1], "git show "+base+":./FILE"), true)
	expect(t, "the verdict", strings.Contains(requests[2], "Rejected: "), true)
	expect(t, "what is left changed", s.Git("status", "--short"), "")
}
