package doctor

import (
	"errors"
	"fmt"
	"slices"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/text"
)

// maxListed is enough to list all of the App's permissions or events.
const maxListed = 10

// A section collects the lines about the App, an installation or a repository.
type section struct {
	subject string
	added   []*Line
}

// lines returns each line once, although several conditions may have led to it.
func (s *section) lines() (lines []Line) {
	for _, line := range s.added {
		if !slices.Contains(lines, *line) {
			lines = append(lines, *line)
		}
	}
	return lines
}

// A reporter adds lines about one topic to a section. Its methods format as [sentence] does:
//
//	say.problem("the workflow %s is disabled", file).fix("Enable it.")
type reporter struct {
	section       *section
	topic, branch string
}

func (s *section) about(topic string) reporter { return reporter{section: s, topic: topic} }

func (r reporter) on(branch string) reporter {
	r.branch = branch
	return r
}

func (r reporter) ok(format string, args ...any)            { r.add(OK, format, args) }
func (r reporter) warning(format string, args ...any) *Line { return r.add(Warning, format, args) }
func (r reporter) problem(format string, args ...any) *Line { return r.add(Problem, format, args) }
func (r reporter) unknown(format string, args ...any) *Line { return r.add(Unknown, format, args) }

// stopsNothing warns that a valid contract has no effect.
func (r reporter) stopsNothing(format string, args ...any) *Line {
	line := r.warning(format, args...)
	line.step = Enforce
	return line
}

// unreadable reports that an error kept the doctor from reading the thing that format names.
func (r reporter) unreadable(err error, format string, args ...any) {
	line := r.unknown("%s could not be read: %s", sentence(format, args...), err.Error())
	line.Failed = true
	switch _, limited := errors.AsType[*github.RateLimited](err); {
	case limited:
		line.fix("Run this again once the rate limit has ended, or name one repository.")
	case errors.Is(err, github.ErrForbidden) || errors.Is(err, github.ErrGone):
		line.fix("Give the App what app.yml asks for, and have the owner accept it.")
	default:
		line.fix("Run this again. If the error lasts, check that GitHub can be reached from here.")
	}
}

func (r reporter) add(state State, format string, args []any) *Line {
	line := &Line{Of: report.Visible(r.section.subject), Topic: r.topic, Branch: report.Visible(r.branch), State: state, Message: sentence(format, args...).Plain()}
	r.section.added = append(r.section.added, line)
	return line
}

func (l *Line) fix(format string, args ...any) { l.Fix = sentence(format, args...).Plain() }

// sentence is fmt.Sprintf, but it treats every string and list of strings as outside text, which it masks and cuts.
// To pass words of Exitcheck's own, pass a [report.Text].
func sentence(format string, args ...any) report.Text {
	marked := slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			marked[i] = text.Code(arg)
		case []string:
			marked[i] = text.ListUpTo(arg, maxListed)
		}
	}
	return report.Text(fmt.Sprintf(format, marked...))
}
