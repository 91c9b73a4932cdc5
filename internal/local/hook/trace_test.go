package hook

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/trace"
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
	read, err := trace.Read(data)
	if err != nil {
		s.t.Fatal(err)
	}
	return read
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

	r.Session.Agent, r.Session.Prompts = "claude", slices.Repeat([]string{strings.Repeat("a ", trace.MaxPromptBytes/2)}, 20)
	data, err := trace.Encode(slices.Repeat([]artifacts.Session{r.Session}, 8))
	if err != nil {
		t.Fatal(err)
	}
	read, err := trace.Read(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range read.Sessions {
		if s.Calls[0].Tool != "first" || len(s.Calls)+s.Omitted != maxRecordCalls+10 {
			t.Errorf("got %d calls, from %q, and %d omitted", len(s.Calls), s.Calls[0].Tool, s.Omitted)
		}
	}
}
