package trace

import (
	"fmt"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/report"
)

// Describe returns a trace as text for a terminal.
func Describe(trace *artifacts.Trace) string {
	var b strings.Builder
	line := func(format string, args ...any) {
		b.WriteString(strings.TrimRight(report.Visible(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	for i, s := range trace.Sessions {
		if i > 0 {
			line("")
		}
		line("%s, from %s", s.Agent, s.Started.Format("2006-01-02 15:04 UTC"))
		for _, field := range [][2]string{{"task", s.Task}, {"model", strings.Join(s.Models, ", ")}, {"permissions", strings.Join(s.Permissions, ", ")}} {
			if field[1] != "" {
				line("  %-11s  %s", field[0], field[1])
			}
		}
		for _, prompt := range s.Prompts {
			line("  %-11s  %s", "prompt", prompt)
		}
		if s.Omitted > 0 {
			line("  (%d calls are left out)", s.Omitted)
		}
		for _, c := range s.Calls {
			line("  %s  %-4s  %s  %s", c.At.Format("15:04:05"), c.Decision, c.Tool, strings.Join(slices.Concat(c.Programs, c.Paths), " "))
			if c.Reason != "" {
				line("                  %s", c.Reason)
			}
		}
	}
	return b.String()
}
