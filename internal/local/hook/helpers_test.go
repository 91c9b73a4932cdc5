package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/internal/rig/gittest"
)

type files = gittest.Files

const layerFile = ".github/exitcheck.yml"

// TestMain gives the tests a home of their own, whatever agent runs them.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": home, "CLAUDE_PROJECT_DIR": "", "GIT_CONFIG_NOSYSTEM": "1"} {
		os.Setenv(name, value)
	}
	m.Run()
}

// A sitting is Claude Code at work in a repository.
type sitting struct {
	*gittest.Repo
	t       *testing.T
	options Options
	id, dir string
}

func sit(t *testing.T, base files) *sitting {
	t.Parallel()
	return sitAlone(t, base)
}

// sitAlone is for a test that changes the environment.
func sitAlone(t *testing.T, base files) *sitting {
	repo := gittest.New(t)
	repo.Commit("Start", base)
	return &sitting{repo, t, Options{Agent: "claude", Warnings: t.Output()}, "one", repo.Dir}
}

type fields map[string]string

// send returns the decision, which is "block" for a refused stop, and all the text.
func (s *sitting) send(name string, extra fields, input fields) (decided, text string) {
	s.t.Helper()
	sent := map[string]json.RawMessage{"tool_input": marshal(s.t, input)}
	for _, each := range []fields{{"hook_event_name": name, "session_id": s.id, "cwd": s.dir}, extra} {
		for key, value := range each {
			sent[key] = marshal(s.t, value)
		}
	}
	out := s.raw(string(marshal(s.t, sent)))
	var got struct {
		Decision, Reason, SystemMessage string
		HookSpecificOutput              struct{ PermissionDecision, PermissionDecisionReason, AdditionalContext string }
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil && out != "" {
		s.t.Error(err)
	}
	inner := got.HookSpecificOutput
	return got.Decision + inner.PermissionDecision, got.Reason + got.SystemMessage + inner.PermissionDecisionReason + inner.AdditionalContext
}

func marshal[T any](t testing.TB, value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return data
}

func (s *sitting) call(want, tool string, input fields) string {
	s.t.Helper()
	got, text := s.send("PreToolUse", fields{"tool_name": tool}, input)
	if got != want || want == "" && text != "" {
		s.t.Errorf("%s %q: got %q, want %q\n%s", tool, input, got, want, text)
	}
	return text
}

func (s *sitting) writes(want string, paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		s.call(want, "Write", fields{"file_path": path, "content": "new\n"})
	}
}

func (s *sitting) runs(want string, commands ...string) {
	s.t.Helper()
	for _, command := range commands {
		s.call(want, "Bash", fields{"command": command})
	}
}

func (s *sitting) stops(want, message string) string {
	s.t.Helper()
	got, text := s.send("Stop", fields{"last_assistant_message": message}, nil)
	if got != want {
		s.t.Errorf("a stop with %q: got %q, want %q\n%s", message, got, want, text)
	}
	return text
}

func (s *sitting) link(target, name string) {
	s.t.Helper()
	if err := os.Symlink(target, within(s.Dir, filepath.FromSlash(name))); err != nil {
		s.t.Fatal(err)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func (s *sitting) raw(event string) string {
	s.t.Helper()
	var out strings.Builder
	if err := Run(s.t.Context(), s.options, strings.NewReader(event), &out); err != nil {
		s.t.Error(err)
	}
	return out.String()
}
