package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

// Limits on the text of a backtest. Its JSON has none.
const (
	maxExamples = 3   // for each condition and status
	maxFindings = 50  // for each example
	maxSubject  = 100 // bytes
)

var verbs = map[checks.Status]string{checks.Failed: "reject", checks.Escalated: "escalate", checks.Warned: "warn"}

// Text returns the cost for a terminal. No line of it starts with outside text.
func (c *Cost) Text() string {
	var b strings.Builder
	by := cmp.Or(strings.Join(c.Contract, " and "), "the built-in conditions (there is no contract)")
	fmt.Fprintf(&b, "Judged %d of %s on %s by %s, as if enforced.\n",
		c.Judged, text.Count(c.Commits, "commit"), report.Visible(cmp.Or(c.Branch, short(c.Tip))), report.Visible(by))
	if c.Unmarked != nil {
		fmt.Fprintf(&b, "Left out %s with no mark of an agent.\n", text.Count(*c.Unmarked, "commit"))
	}
	fmt.Fprintf(&b, "The conditions that were tried would have rejected %d, escalated %d and accepted %d (%d with a warning).\n",
		c.Rejected, c.Escalated, c.Accepted, c.Warned)

	b.WriteString("\n  reject  escalate  warn\n")
	for _, row := range c.Conditions {
		if row.Tried {
			fmt.Fprintf(&b, "  %6d  %8d  %4d  %s\n", row.Rejected, row.Escalated, row.Warned, row.label())
		} else {
			fmt.Fprintf(&b, "  %22s  %s: needs %s; would apply to %s\n", "not tried", row.label(), row.Needs, text.Count(row.Applies, "change"))
		}
		if e := row.Estimate; e != nil {
			fmt.Fprintf(&b, "  %22s  by the source alone, it would miss %s in %s\n", "estimate", text.Count(e.Tests, "test"), text.Count(e.Changes, "change"))
		}
	}
	for _, row := range c.Conditions {
		writeExamples(&b, "Would", row.label(), row.Examples)
		if row.Estimate != nil {
			writeExamples(&b, "Would probably", row.label(), row.Estimate.Examples)
		}
	}
	if len(c.NotJudged) > 0 {
		fmt.Fprintf(&b, "\nNot judged: %s\n", text.Count(len(c.NotJudged), "commit"))
	}
	for _, u := range c.NotJudged {
		fmt.Fprintf(&b, "  %s  %s\n           - %s\n", short(u.Commit), headline(u.Subject), report.Visible(u.Reason))
	}
	return b.String()
}

func (row conditionCost) label() string {
	if row.Layer == contract.Organisation {
		return report.Visible(row.Name) + " (organisation)"
	}
	return report.Visible(row.Name)
}

func writeExamples(b *strings.Builder, would, label string, all []example) {
	for _, status := range bySeverity {
		examples := slices.DeleteFunc(slices.Clone(all), func(e example) bool { return e.Status != status })
		if len(examples) > 0 {
			fmt.Fprintf(b, "\n%s %s: %s\n", would, verbs[status], label)
		}
		for _, e := range examples[:min(len(examples), maxExamples)] {
			e.write(b)
		}
		if more := len(examples) - maxExamples; more > 0 {
			fmt.Fprintf(b, "  … and %d more; --format json has every one\n", more)
		}
	}
}

// write gives every finding of a stop, and the first of a warning.
func (e example) write(b *strings.Builder) {
	fmt.Fprintf(b, "  %s  %s\n", short(e.Commit), headline(e.Subject))
	shown := e.Stops[:min(len(e.Stops), maxFindings)]
	if len(shown) == 0 {
		shown = []checks.Finding{e.Finding}
	}
	for _, f := range shown {
		fmt.Fprintf(b, "           - %s\n", sentence(f))
	}
	if more := len(e.Stops) - len(shown); more > 0 {
		fmt.Fprintf(b, "           … and %d more; --format json has every one\n", more)
	} else if more := e.Findings - len(shown); more > 0 {
		fmt.Fprintf(b, "           … and %s\n", text.Count(more, "more warning"))
	}
}

func sentence(f checks.Finding) string {
	line := text.Code(f.Subject) + " " + f.Message
	if f.Path != "" && f.Path != f.Subject {
		place := f.Path
		if f.Line > 0 {
			place += fmt.Sprintf(":%d", f.Line)
		}
		line = text.Code(place) + "  " + line
	}
	return report.Text(line).Plain()
}

func headline(subject string) string { return report.Visible(text.Cut(subject, maxSubject)) }

func short(commit string) string { return commit[:7] }
