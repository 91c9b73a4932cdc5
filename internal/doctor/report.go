package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"exitcheck/internal/github"
	"exitcheck/internal/report"
)

// A State says how one thing stands.
type State string

// The states.
const (
	OK      State = "ok"
	Warning State = "warning" // it may be meant, and is worth a look
	Problem State = "problem" // what is declared is not enforced, or cannot be met
	Unknown State = "unknown" // it could not be looked at
)

// A Line is the state of one thing. All but an [OK] one say how to mend it.
type Line struct {
	Of      string `json:"of"` // "app", an owner, or owner/name
	Topic   string `json:"topic"`
	Branch  string `json:"branch,omitempty"`
	State   State  `json:"state"`
	Message string `json:"message"`
	Mend    string `json:"mend,omitempty"`

	// Failed marks an unknown that a fault caused, as against one that GitHub never tells an App.
	Failed bool `json:"failed,omitempty"`
}

// A Report is all that was found: of the App, then of each installation and its repositories.
type Report struct {
	Lines []Line `json:"lines"`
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

// Incomplete reports whether a fault kept something from being looked at.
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
		if line.Mend != "" {
			fmt.Fprintf(&b, "  %21s  → %s\n", "", line.Mend)
		}
	}
	fmt.Fprintf(&b, "\n%s, %s, %d unknown, %d ok\n", count(r.Count(Problem), "problem"), count(r.Count(Warning), "warning"), r.Count(Unknown), r.Count(OK))
	return strings.TrimPrefix(b.String(), "\n")
}

// A sheet gathers the lines about the App, an installation or a repository.
type sheet struct {
	of    string
	lines []Line
}

// A pen writes on a sheet about one topic. In its messages, outside text stands between backticks.
type pen struct {
	sheet         *sheet
	topic, branch string
}

func (s *sheet) about(topic string) pen { return pen{sheet: s, topic: topic} }

func (p pen) on(branch string) pen {
	p.branch = branch
	return p
}

func (p pen) ok(message string)            { p.write(Line{State: OK}, message, "") }
func (p pen) warning(message, mend string) { p.write(Line{State: Warning}, message, mend) }
func (p pen) problem(message, mend string) { p.write(Line{State: Problem}, message, mend) }
func (p pen) unknown(message, mend string) { p.write(Line{State: Unknown}, message, mend) }

// failed says that a fault kept something from being looked at.
func (p pen) failed(what string, err error) {
	mend := "Run this again; if it lasts, check that GitHub can be reached from here."
	if _, limited := errors.AsType[*github.RateLimited](err); limited {
		mend = "Run this again once the rate limit has ended, or name one repository."
	} else if errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrGone) {
		mend = "Give the App what app.yml asks for, and have the owner accept it."
	}
	p.write(Line{State: Unknown, Failed: true}, what+" could not be read: "+code(err.Error()), mend)
}

// write adds a line, unless another condition has already led to the same.
func (p pen) write(line Line, message, mend string) {
	line.Of, line.Topic, line.Branch = report.Visible(p.sheet.of), p.topic, report.Visible(p.branch)
	line.Message, line.Mend = report.Text(message).Plain(), report.Text(mend).Plain()
	if !slices.Contains(p.sheet.lines, line) {
		p.sheet.lines = append(p.sheet.lines, line)
	}
}

func code(text string) string { return report.Code(text) }

// quoted sets off outside text that could be taken for part of the sentence.
func quoted(text string) string { return `"` + code(text) + `"` }

// listed names the first few items, and counts the rest.
func listed(items []string) string {
	const maxListed = 10
	var shown []string
	for _, item := range items[:min(len(items), maxListed)] {
		shown = append(shown, code(item))
	}
	if len(items) > maxListed {
		shown = append(shown, fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return strings.Join(shown, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func short(sha string) string { return code(sha[:min(len(sha), 7)]) }

// A memo asks each question once. It keeps a failure too, which has been retried already.
type memo[K comparable, V any] map[K]func() (V, error)

func (m *memo[K, V]) get(key K, load func() (V, error)) (V, error) {
	if *m == nil {
		*m = memo[K, V]{}
	}
	if (*m)[key] == nil {
		value, err := load()
		(*m)[key] = func() (V, error) { return value, err }
	}
	return (*m)[key]()
}
