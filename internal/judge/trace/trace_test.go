package trace

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func TestReadRefusesWhatIsMalformed(t *testing.T) {
	holding := func(sessions string) string { return `{"version": 1, "sessions": [` + sessions + `]}` }
	for data, want := range map[string]string{
		"":                              "malformed",
		"null":                          "version 0",
		`{"version": 1, "version": 1}`:  "malformed",
		holding(`{"agent": 1}`):         "malformed",
		holding(""):                     "no session",
		holding(`{}`):                   "names no agent",
		strings.Repeat(" ", MaxBytes+1): "limit of 1 MiB",

		holding(`{"agent": "a", "omitted": 9007199254740993}`):                            "omits",
		holding(`{"agent": "a", "calls": [{"decision": "allow"}]}`):                       "decision",
		holding(strings.Repeat(`{},`, MaxSessions) + "{}"):                                "limit of 100 sessions",
		holding(`{"agent": "a", "models": [` + strings.Repeat(`"",`, MaxListed) + `""]}`): "limit of 50 models",
	} {
		if _, err := Read([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", data, err, want)
		}
	}
}

func TestReadCleansWhatItKeeps(t *testing.T) {
	trace, err := Read([]byte(`{"version": 1, "later": true, "sessions": [{"agent": "a\u0000\u001b", "started": "9999-12-31T23:59:59-12:00",
		"prompts": ["password=hunter2", "` + strings.Repeat("é", MaxPromptBytes) + `"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	s := trace.Sessions[0]
	if s.Agent != "a" || !s.Started.IsZero() || s.Prompts[0] != "password=[redacted]" || len(s.Prompts[1]) > MaxPromptBytes || !strings.HasSuffix(s.Prompts[1], "é…") {
		t.Errorf("got %q, %v and %.80q", s.Agent, s.Started, s.Prompts)
	}
}

func TestACutLeavesNoPartOfASecret(t *testing.T) {
	const secret = "s3cr3tvalue0123456789"
	if got := Clean("ab ghp_"+secret, 16); strings.Contains(got, "s3c") {
		t.Errorf("a cut left %q", got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"version":1,"sessions":[{"agent":"a","started":"2026-01-01T00:00:00Z","prompts":["token=x"],"calls":[{"tool":"t","decision":"ask"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if trace, err := Read(data); err == nil {
			again, _ := json.Marshal(trace)
			if _, err := Read(again); err != nil {
				t.Errorf("what was read cannot be read again: %v", err)
			}
		}
	})
}
