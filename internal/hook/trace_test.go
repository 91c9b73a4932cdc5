package hook

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"exitcheck/artifacts"
	"exitcheck/internal/git"
)

func (s *sitting) trace() *artifacts.Trace {
	s.t.Helper()
	repo, err := git.Open(s.t.Context(), s.Dir)
	if err != nil {
		s.t.Fatal(err)
	}
	defer repo.Close()
	head, err := repo.Resolve(s.t.Context(), "HEAD")
	if err != nil {
		s.t.Fatal(err)
	}
	data, err := Collect(s.t.Context(), repo, head)
	if err != nil {
		s.t.Fatal(err)
	}
	trace, err := ReadTrace(data)
	if err != nil {
		s.t.Fatal(err)
	}
	return trace
}

func TestConcurrentAndDoubledHooksRecordEachCallOnce(t *testing.T) {
	s := sit(t, payments())
	const calls = 10
	var hooks sync.WaitGroup
	for i := range 2 * calls {
		hooks.Go(func() { s.send("PreToolUse", fields{"tool_name": "Read", "tool_use_id": fmt.Sprint(i / 2)}, nil) })
	}
	hooks.Wait()
	if got := len(s.trace().Sessions[0].Calls); got != calls {
		t.Errorf("got %d calls, want %d", got, calls)
	}
}

func TestOnlyModelsThatDoTheWorkAreRecorded(t *testing.T) {
	s := sit(t, payments())
	s.send("SessionStart", fields{"model": "large[1m]"}, nil)
	s.send("PreToolUse", fields{"model": "searcher", "agent_id": "a", "tool_name": "Bash"}, fields{"command": "ls"})
	s.send("PreToolUse", fields{"model": "writer", "agent_id": "b", "tool_name": "Bash"}, fields{"command": "touch src/a.go"})
	if got := s.trace().Sessions[0].Models; !slices.Equal(got, []string{"large", "writer"}) {
		t.Errorf("got %q", got)
	}
}

func TestATraceHoldsOnlyThisBranchsSessions(t *testing.T) {
	s := sit(t, payments())
	begin := func(id string) {
		s.id = id
		s.send("UserPromptSubmit", fields{"prompt": id}, nil)
	}
	begin("asks a question")
	s.call("", "Read", fields{"file_path": "src/pay.go"})
	begin("made another branch")
	s.Git("switch", "-c", "other")
	s.writes("", "src/pay.go")
	s.Git("switch", "main")
	begin("wrote before there was a branch")
	s.writes("", "src/pay.go")
	begin("made the branch")
	s.Git("switch", "-c", "first-name")
	s.Commit("Work", files{"src/pay.go": "new\n"})
	s.runs("", "ls")
	s.Git("branch", "--move", "topic")
	begin("went on")

	var got []string
	for _, session := range s.trace().Sessions {
		got = append(got, session.Prompts...)
	}
	if slices.Sort(got); !slices.Equal(got, []string{"made the branch", "went on", "wrote before there was a branch"}) {
		t.Errorf("got %q", got)
	}
}

func TestALongSessionKeepsItsObjections(t *testing.T) {
	var r record
	r.addCall(event{}, artifacts.Call{Tool: "first", Decision: "deny"})
	for range maxRecordCalls + 9 {
		r.addCall(event{}, artifacts.Call{Tool: "Read"})
	}
	if s := r.Session; len(s.Calls) != maxRecordCalls || s.Omitted != 10 || s.Calls[0].Tool != "first" {
		t.Fatalf("got %d calls, from %q, and %d omitted", len(s.Calls), s.Calls[0].Tool, s.Omitted)
	}

	r.Session.Agent, r.Session.Prompts = "claude", slices.Repeat([]string{strings.Repeat("a ", maxPromptBytes/2)}, 20)
	data, err := encode(artifacts.Trace{Version: traceVersion, Sessions: slices.Repeat([]artifacts.Session{r.Session}, 8)})
	if err != nil {
		t.Fatal(err)
	}
	trace, err := ReadTrace(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range trace.Sessions {
		if s.Calls[0].Tool != "first" || len(s.Calls)+s.Omitted != maxRecordCalls+10 {
			t.Errorf("got %d calls, from %q, and %d omitted", len(s.Calls), s.Calls[0].Tool, s.Omitted)
		}
	}
}

func TestReadTraceRefusesWhatIsMalformed(t *testing.T) {
	holding := func(sessions string) string { return `{"version": 1, "sessions": [` + sessions + `]}` }
	for data, want := range map[string]string{
		"":                                   "malformed",
		"null":                               "version 0",
		`{"version": 1, "version": 1}`:       "malformed",
		holding(`{"agent": 1}`):              "malformed",
		holding(""):                          "no session",
		holding(`{}`):                        "names no agent",
		strings.Repeat(" ", MaxTraceBytes+1): "limit of 1 MiB",

		holding(`{"agent": "a", "omitted": 9007199254740993}`):                            "omits",
		holding(`{"agent": "a", "calls": [{"decision": "allow"}]}`):                       "decision",
		holding(strings.Repeat(`{},`, maxSessions) + "{}"):                                "limit of 100 sessions",
		holding(`{"agent": "a", "models": [` + strings.Repeat(`"",`, maxListed) + `""]}`): "limit of 50 models",
	} {
		if _, err := ReadTrace([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", data, err, want)
		}
	}
}

func TestReadTraceTidiesWhatItKeeps(t *testing.T) {
	trace, err := ReadTrace([]byte(`{"version": 1, "later": true, "sessions": [{"agent": "a\u0000\u001b", "started": "9999-12-31T23:59:59-12:00",
		"prompts": ["password=hunter2", "` + strings.Repeat("é", maxPromptBytes) + `"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	s := trace.Sessions[0]
	if s.Agent != "a" || !s.Started.IsZero() || s.Prompts[0] != "password=[redacted]" || len(s.Prompts[1]) > maxPromptBytes || !strings.HasSuffix(s.Prompts[1], "é…") {
		t.Errorf("got %q, %v and %.80q", s.Agent, s.Started, s.Prompts)
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	const secret = "s3cr3tvalue0123456789"
	if got := tidy("ab ghp_"+secret, 16); strings.Contains(got, "s3c") {
		t.Errorf("a cut left %q", got)
	}
}

func FuzzReadTrace(f *testing.F) {
	f.Add([]byte(`{"version":1,"sessions":[{"agent":"a","started":"2026-01-01T00:00:00Z","prompts":["token=x"],"calls":[{"tool":"t","decision":"ask"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if trace, err := ReadTrace(data); err == nil {
			if _, err := ReadTrace(marshal(t, trace)); err != nil {
				t.Errorf("what was read cannot be read again: %v", err)
			}
		}
	})
}
