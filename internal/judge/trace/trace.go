// Package trace reads and writes the record that hooks keep of an agent's sessions.
package trace

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"exitcheck/artifacts"
)

// MaxBytes is the size of the largest trace that is read, or pushed.
const MaxBytes = 1 << 20

const version = 1

// The limits within a trace.
const (
	MaxSessions    = 100
	maxCalls       = 2000 // in all sessions
	MaxListed      = 50   // models, permissions, prompts, paths or programs
	MaxNameBytes   = 200
	maxTextBytes   = 500 // a path or a reason
	MaxPromptBytes = 8 << 10
	maxOmitted     = 1 << 30
)

// Read reads a trace that an agent may have written itself. It refuses what
// is malformed or has too many sessions or models, cuts short what is merely
// long, and redacts secrets again.
func Read(data []byte) (*artifacts.Trace, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("the trace is larger than the limit of %d MiB", MaxBytes>>20)
	}
	var trace artifacts.Trace
	if err := json.Unmarshal(data, &trace); err != nil {
		return nil, fmt.Errorf("the trace is malformed: %s", Clean(err.Error(), maxTextBytes))
	}
	switch {
	case trace.Version != version:
		return nil, fmt.Errorf("the trace has version %d, and this release reads version %d", trace.Version, version)
	case len(trace.Sessions) == 0:
		return nil, errors.New("the trace holds no session")
	case len(trace.Sessions) > MaxSessions:
		return nil, fmt.Errorf("the trace holds more than the limit of %d sessions", MaxSessions)
	}
	for i, session := range trace.Sessions {
		if err := checkSession(session); err != nil {
			return nil, fmt.Errorf("session %d of the trace %w", i+1, err)
		}
	}
	trim(&trace, maxCalls, MaxPromptBytes)
	return &trace, nil
}

func checkSession(s artifacts.Session) error {
	switch {
	case Clean(s.Agent, MaxNameBytes) == "":
		return errors.New("names no agent")
	case len(s.Models) > MaxListed: // to leave one out could make a verdict better
		return fmt.Errorf("names more than the limit of %d models", MaxListed)
	case s.Omitted < 0 || s.Omitted > maxOmitted:
		return fmt.Errorf("says that it omits %d calls", s.Omitted)
	case slices.ContainsFunc(s.Calls, func(c artifacts.Call) bool { return !slices.Contains([]string{"", "deny", "ask"}, c.Decision) }):
		return errors.New(`has a decision other than "deny" and "ask"`)
	}
	return nil
}

// trim brings a trace within its limits, and keeps at most that many calls:
// those that met an objection before the others, and the newest of each.
func trim(trace *artifacts.Trace, calls, promptBytes int) {
	excess := map[bool]int{true: -calls, false: -calls} // by whether there was an objection
	for _, session := range trace.Sessions {
		excess[false] += len(session.Calls)
		for _, call := range session.Calls {
			if call.Decision != "" {
				excess[true]++
			}
		}
	}
	for i := range trace.Sessions {
		s := &trace.Sessions[i]
		s.Agent, s.Task, s.Started = Clean(s.Agent, MaxNameBytes), Clean(s.Task, MaxNameBytes), validTime(s.Started)
		s.Models, s.Permissions = cleanAll(s.Models, MaxNameBytes), cleanAll(s.Permissions, MaxNameBytes)
		s.Prompts = cleanAll(s.Prompts, promptBytes)
		var kept []artifacts.Call
		for _, call := range s.Calls {
			if objected := call.Decision != ""; excess[objected] > 0 {
				excess[objected]--
				s.Omitted = min(s.Omitted+1, maxOmitted)
			} else {
				kept = append(kept, CleanCall(call))
			}
		}
		s.Calls = kept
	}
}

// CleanCall applies Clean to every text of a call.
func CleanCall(c artifacts.Call) artifacts.Call {
	c.At, c.Tool, c.Digest, c.Reason = validTime(c.At), Clean(c.Tool, MaxNameBytes), Clean(c.Digest, MaxNameBytes), Clean(c.Reason, maxTextBytes)
	c.Paths, c.Programs = cleanAll(c.Paths, maxTextBytes), cleanAll(c.Programs, MaxNameBytes)
	return c
}

func cleanAll(texts []string, limit int) (kept []string) {
	for _, text := range texts[:min(len(texts), MaxListed)] {
		kept = append(kept, Clean(text, limit))
	}
	return kept
}

// validTime returns a time in UTC, or none for one that JSON could not hold then.
func validTime(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// Encode returns the trace of some sessions. It halves the calls and the prompts until they fit.
func Encode(sessions []artifacts.Session) ([]byte, error) {
	trace := artifacts.Trace{Version: version, Sessions: sessions}
	for calls, promptBytes := maxCalls, MaxPromptBytes; calls > 0; calls, promptBytes = calls/2, promptBytes/2 {
		trim(&trace, calls, promptBytes)
		if data, err := json.Marshal(trace); err != nil || len(data) <= MaxBytes {
			return data, err
		}
	}
	return nil, fmt.Errorf("the trace is larger than the limit of %d MiB", MaxBytes>>20)
}
