package doctor

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/text"
)

// A State is the result of one check.
type State string

// The states.
const (
	OK      State = "ok"
	Warning State = "warning" // it may be meant, and is worth a look
	Problem State = "problem" // what is declared is not enforced, or cannot be met
	Unknown State = "unknown" // it could not be checked
)

// A Line is the state of one thing. All but an [OK] one say how to fix it.
type Line struct {
	Of      string `json:"of"` // "app", an owner, or owner/name
	Topic   string `json:"topic"`
	Branch  string `json:"branch,omitempty"`
	State   State  `json:"state"`
	Message string `json:"message"`
	Fix     string `json:"mend,omitempty"`

	// Failed marks an unknown that an error caused. The other unknowns are things that GitHub never tells an App.
	Failed bool `json:"failed,omitempty"`

	step StepName // of the checklist, where the topic does not tell
}

// A Report is all that was found: of the App, then of each installation and its repositories.
type Report struct {
	Lines []Line `json:"lines"`

	// OrganisationLayer says that lines may quote an organisation's layer, which not all readers of a repository may see.
	OrganisationLayer bool `json:"-"`
}

// Count returns how many lines have a state.
func (r Report) Count(state State) (n int) {
	for _, line := range r.Lines {
		if line.State == state {
			n++
		}
	}
	return n
}

// Incomplete reports whether an error kept something from being checked.
func (r Report) Incomplete() bool {
	return slices.ContainsFunc(r.Lines, func(line Line) bool { return line.Failed })
}

// Text returns the report for a terminal.
func (r Report) Text() string {
	var b strings.Builder
	for i, line := range r.Lines {
		if i == 0 || r.Lines[i-1].Of != line.Of {
			fmt.Fprintf(&b, "\n%s\n", line.Of)
		}
		if line.Branch != "" {
			line.Message = "[" + line.Branch + "] " + line.Message
		}
		fmt.Fprintf(&b, "  %-7s  %-12s  %s\n", line.State, line.Topic, line.Message)
		if line.Fix != "" {
			fmt.Fprintf(&b, "  %21s  → %s\n", "", line.Fix)
		}
	}
	fmt.Fprintf(&b, "\n%s, %s, %d unknown, %d ok\n", text.Count(r.Count(Problem), "problem"), text.Count(r.Count(Warning), "warning"), r.Count(Unknown), r.Count(OK))
	return strings.TrimPrefix(b.String(), "\n")
}
