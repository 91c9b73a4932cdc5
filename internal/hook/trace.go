package hook

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"exitcheck/artifacts"
)

// MaxTraceBytes is the size of the largest trace that is read, or pushed.
const MaxTraceBytes = 1 << 20

const traceVersion = 1

// The limits within a trace.
const (
	maxSessions    = 100
	maxCalls       = 2000 // in all sessions
	maxListed      = 50   // models, permissions, prompts, paths or programs
	maxNameBytes   = 200
	maxTextBytes   = 500 // a path or a reason
	maxPromptBytes = 8 << 10
	maxOmitted     = 1 << 30
)

// ReadTrace reads a trace that an agent may have written itself. It refuses what
// is malformed or has too many sessions or models, cuts short what is merely
// long, and redacts secrets again.
func ReadTrace(data []byte) (*artifacts.Trace, error) {
	if len(data) > MaxTraceBytes {
		return nil, fmt.Errorf("the trace is larger than the limit of %d MiB", MaxTraceBytes>>20)
	}
	var trace artifacts.Trace
	if err := json.Unmarshal(data, &trace); err != nil {
		return nil, fmt.Errorf("the trace is malformed: %s", tidy(err.Error(), maxTextBytes))
	}
	switch {
	case trace.Version != traceVersion:
		return nil, fmt.Errorf("the trace has version %d, and this release reads version %d", trace.Version, traceVersion)
	case len(trace.Sessions) == 0:
		return nil, errors.New("the trace holds no session")
	case len(trace.Sessions) > maxSessions:
		return nil, fmt.Errorf("the trace holds more than the limit of %d sessions", maxSessions)
	}
	for i, session := range trace.Sessions {
		if err := checkSession(session); err != nil {
			return nil, fmt.Errorf("session %d of the trace %w", i+1, err)
		}
	}
	bound(&trace, maxCalls, maxPromptBytes)
	return &trace, nil
}

func checkSession(s artifacts.Session) error {
	switch {
	case tidy(s.Agent, maxNameBytes) == "":
		return errors.New("names no agent")
	case len(s.Models) > maxListed: // to leave one out could make a verdict better
		return fmt.Errorf("names more than the limit of %d models", maxListed)
	case s.Omitted < 0 || s.Omitted > maxOmitted:
		return fmt.Errorf("says that it omits %d calls", s.Omitted)
	case slices.ContainsFunc(s.Calls, func(c artifacts.Call) bool { return !slices.Contains([]string{"", "deny", "ask"}, c.Decision) }):
		return errors.New(`has a decision other than "deny" and "ask"`)
	}
	return nil
}

// bound brings a trace within its limits, and keeps at most that many calls:
// those that met an objection before the others, and the newest of each.
func bound(trace *artifacts.Trace, calls, promptBytes int) {
	var objections, others int
	for _, session := range trace.Sessions {
		for _, call := range session.Calls {
			if call.Decision == "" {
				others++
			} else {
				objections++
			}
		}
	}
	excess := map[bool]int{true: objections - calls, false: objections + others - calls} // by whether there was an objection
	for i := range trace.Sessions {
		s := &trace.Sessions[i]
		s.Agent, s.Task, s.Started = tidy(s.Agent, maxNameBytes), tidy(s.Task, maxNameBytes), plausible(s.Started)
		s.Models, s.Permissions = tidyAll(s.Models, maxNameBytes), tidyAll(s.Permissions, maxNameBytes)
		s.Prompts = tidyAll(s.Prompts, promptBytes)
		var kept []artifacts.Call
		for _, call := range s.Calls {
			if objected := call.Decision != ""; excess[objected] > 0 {
				excess[objected]--
				s.Omitted = min(s.Omitted+1, maxOmitted)
			} else {
				kept = append(kept, tidyCall(call))
			}
		}
		s.Calls = kept
	}
}

func tidyCall(c artifacts.Call) artifacts.Call {
	c.At, c.Tool, c.Digest, c.Reason = plausible(c.At), tidy(c.Tool, maxNameBytes), tidy(c.Digest, maxNameBytes), tidy(c.Reason, maxTextBytes)
	c.Paths, c.Programs = tidyAll(c.Paths, maxTextBytes), tidyAll(c.Programs, maxNameBytes)
	return c
}

func tidyAll(texts []string, limit int) (kept []string) {
	for _, text := range texts[:min(len(texts), maxListed)] {
		kept = append(kept, tidy(text, limit))
	}
	return kept
}

// plausible returns a time in UTC, or none for one that JSON could not hold then.
func plausible(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}
