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
	maxSubject  = 100 // bytes
)

var verbs = map[checks.Status]string{checks.Failed: "reject", checks.Escalated: "escalate", checks.Warned: "warn"}

// Text returns the cost for a terminal. No line of it starts with outside text.
func (c *Cost) Text() string {
	var b strings.Builder
	by := cmp.Or(strings.Join(c.Contract, " and "), "the built-in conditions (there is no contract)")
	fmt.Fprintf(&b, "Judged %d of %s on %s by %s, as if enforced.\n",
		c.Judged, text.Count(c.Commits, "commit"), report.Visible(cmp.Or(c.Branch, short(c.Tip))), report.Visible(by))
	fmt.Fprintf(&b, "The conditions that were tried would have rejected %d, escalated %d and accepted %d (%d with a warning).\n",
		c.Rejected, c.Escalated, c.Accepted, c.Warned)

	b.WriteString("\n  reject  escalate  warn\n")
	for _, row := range c.Conditions {
		if row.Tried {
			fmt.Fprintf(&b, "  %6d  %8d  %4d  %s\n", row.Rejected, row.Escalated, row.Warned, row.label())
		} else {
			fmt.Fprintf(&b, "  %22s  %s: needs %s; would apply to %s\n", "not tried", row.label(), row.Needs, text.Count(row.Applies, "change"))
		}
	}
	for _, row := range c.Conditions {
		row.writeExamples(&b)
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

func (row conditionCost) writeExamples(b *strings.Builder) {
	for _, status := range bySeverity {
		examples := slices.DeleteFunc(slices.Clone(row.Examples), func(e example) bool { return e.Status != status })
		if len(examples) > 0 {
			fmt.Fprintf(b, "\nWould %s: %s\n", verbs[status], row.label())
		}
		for _, e := range examples[:min(len(examples), maxExamples)] {
			fmt.Fprintf(b, "  %s  %s\n           - %s\n", short(e.Commit), headline(e.Subject), e.sentence())
		}
		if more := len(examples) - maxExamples; more > 0 {
			fmt.Fprintf(b, "  … and %d more; --format json has every one\n", more)
		}
	}
}

func (e example) sentence() string {
	f := e.Finding
	line := text.Code(f.Subject) + " " + f.Message
	if f.Path != "" && f.Path != f.Subject {
		place := f.Path
		if f.Line > 0 {
			place += fmt.Sprintf(":%d", f.Line)
		}
		line = text.Code(place) + "  " + line
	}
	if e.Findings > 1 {
		line += fmt.Sprintf(" (1 of %d findings)", e.Findings)
	}
	return report.Text(line).Plain()
}

func headline(subject string) string { return report.Visible(text.Cut(subject, maxSubject)) }

func short(commit string) string { return commit[:7] }
