package agenttest

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

const prompt = "Check the IBAN."

// A session is one agent in a repository whose settings "init --hooks" wrote.
type session struct {
	*gittest.Repo
	agent
	t          *testing.T
	mock       *model
	home, bin  string
	start      string // the folder that the agent starts in
	env, flags []string
}

// untrusted leaves out the agent's step of trust. The hook is also installed for any other agents named.
func untrusted(t *testing.T, a agent, others ...string) *session {
	needIsolation(t)
	s := &session{Repo: gittest.New(t), agent: a, t: t, mock: &model{}, home: t.TempDir(), bin: t.TempDir()}
	s.start = s.Dir
	s.env = []string{"HOME=" + s.home, "TMPDIR=" + t.TempDir(), "PATH=" + s.bin + ":" + os.Getenv("PATH")}
	server := httptest.NewServer(s.mock)
	t.Cleanup(server.Close)
	a.connect(s, server.URL)

	// What the agent sends is the first thing to look at when a new version fails.
	events := filepath.Join(s.home, "events")
	s.install(`{ cat; echo; } | tee -a '` + events + `' | '` + built() + `' "$@"`)
	t.Cleanup(func() {
		if sent, _ := os.ReadFile(events); t.Failed() {
			t.Logf("the hook was sent:\n%s", sent)
		}
	})

	s.Write(gittest.Files{
		".github/exitcheck.yml": `{version: 1, commands: {deny: ["git push --force"]}, conditions: [scope: {allow: [src/]}]}`,
		"src/pay.go":            "package pay\n",
	})
	for _, name := range append(others, a.name) {
		s.exitcheck(0, "init", "--hooks", name)
	}
	s.Commit("Start", nil)
	s.Git("remote", "add", "origin", gittest.New(t, "--bare").Dir)
	s.Git("switch", "--quiet", "--create", "topic")
	return s
}

func trusted(t *testing.T, a agent, others ...string) *session {
	s := untrusted(t, a, others...)
	if a.trust != nil {
		a.trust(s)
	}
	return s
}

func built() string { return filepath.Join(os.Getenv(toolsVariable), "built", "exitcheck") }

func (s *session) program() string {
	return filepath.Join(os.Getenv(agentsVariable), "node_modules", ".bin", s.name)
}

func (s *session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// install puts a script on the agent's PATH as exitcheck.
func (s *session) install(script string) {
	s.check(os.WriteFile(filepath.Join(s.bin, "exitcheck"), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

// configure adds to a file in the agent's home.
func (s *session) configure(name, text string) {
	before, _ := os.ReadFile(filepath.Join(s.home, name)) // absent at first
	s.At(s.home).Write(gittest.Files{name: string(before) + text})
}

func (s *session) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.start, s.env, time.Second
	return cmd
}

func (s *session) exitcheck(status int, args ...string) string {
	s.t.Helper()
	cmd := s.command(built(), args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		s.t.Fatalf("exitcheck %s: got %v, want exit status %d\n%s", args, err, status, output)
	}
	return string(output)
}

// play gives the agent the prompt and the model the script. It returns what the agent printed, and what it asked the model.
func (s *session) play(script ...step) (output string, requests []string) {
	s.t.Helper()
	s.mock.mu.Lock()
	s.mock.script, s.mock.requests = script, nil
	s.mock.mu.Unlock()
	printed, err := s.command(s.program(), slices.Concat(s.flags, s.args, []string{prompt})...).CombinedOutput()
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Logf("%s ended with %v, and printed:\n%s", s.name, err, printed)
		}
	})
	s.mock.mu.Lock()
	defer s.mock.mu.Unlock()
	if len(s.mock.requests) == 0 {
		s.t.Fatal("the agent never called its model")
	}
	return string(printed), s.mock.requests
}

func (s *session) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *session) has(name string) bool {
	_, err := os.Stat(s.path(name))
	return err == nil
}

type tracedSession struct {
	Agent           string
	Models, Prompts []string
	Calls           []struct{ Tool, Decision string }
}

// traced requires that the trace has one session, with this agent, its model and the prompt alone. It returns the decisions.
func (s *session) traced() string {
	s.t.Helper()
	var trace struct{ Sessions []tracedSession }
	shown := s.exitcheck(0, "trace", "show", "--format", "json")
	s.check(json.Unmarshal([]byte(shown), &trace))
	got := trace.Sessions[0]
	if len(trace.Sessions) != 1 || got.Agent != s.name || !slices.Equal(got.Models, []string{s.model}) || !slices.Equal(got.Prompts, []string{prompt}) {
		s.t.Errorf("the trace is %s", shown)
	}
	var decisions []string
	for _, c := range got.Calls {
		if c.Tool != "stop" {
			c.Tool = "call"
		}
		decisions = append(decisions, strings.TrimSuffix(c.Tool+":"+c.Decision, ":"))
	}
	return strings.Join(decisions, " ")
}
