package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/report"
)

// Limits on the text of a backtest. Its JSON has none.
const (
	maxExamples = 3   // for each condition and status
	maxSubject  = 100 // letters
)

var verbs = map[checks.Status]string{checks.Failed: "reject", checks.Escalated: "escalate", checks.Warned: "warn"}

// Text returns the cost for a terminal. No line of it starts with outside text.
func (c *Cost) Text() string {
	var b strings.Builder
	by := cmp.Or(strings.Join(c.Contract, " and "), "the built-in conditions (there is no contract)")
	fmt.Fprintf(&b, "Judged %d of %s on %s by %s, as if enforced.\n",
		c.Judged, count(c.Commits, "commit"), report.Visible(cmp.Or(c.Branch, short(c.Tip))), report.Visible(by))
	fmt.Fprintf(&b, "The conditions that were tried would have rejected %d, escalated %d and accepted %d (%d with a warning).\n",
		c.Rejected, c.Escalated, c.Accepted, c.Warned)

	b.WriteString("\n  reject  escalate  warn\n")
	for _, row := range c.Conditions {
		if row.Tried {
			fmt.Fprintf(&b, "  %6d  %8d  %4d  %s\n", row.Rejected, row.Escalated, row.Warned, row.label())
		} else {
			fmt.Fprintf(&b, "  %22s  %s: needs %s; would apply to %s\n", "not tried", row.label(), row.Needs, count(row.Applies, "change"))
		}
	}
	for _, row := range c.Conditions {
		row.writeExamples(&b)
	}
	if len(c.NotJudged) > 0 {
		fmt.Fprintf(&b, "\nNot judged: %s\n", count(len(c.NotJudged), "commit"))
	}
	for _, u := range c.NotJudged {
		fmt.Fprintf(&b, "  %s  %s\n           - %s\n", short(u.Commit), headline(u.Subject), report.Visible(u.Reason))
	}
	return b.String()
}

func (row ConditionCost) label() string {
	if row.Layer == contract.Organisation {
		return report.Visible(row.Name) + " (organisation)"
	}
	return report.Visible(row.Name)
}

func (row ConditionCost) writeExamples(b *strings.Builder) {
	for _, status := range gravity {
		examples := slices.DeleteFunc(slices.Clone(row.Examples), func(e Example) bool { return e.Status != status })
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

func (e Example) sentence() string {
	f := e.Finding
	text := report.Code(f.Subject) + " " + f.Message
	if f.Path != "" && f.Path != f.Subject {
		place := f.Path
		if f.Line > 0 {
			place += fmt.Sprintf(":%d", f.Line)
		}
		text = report.Code(place) + "  " + text
	}
	if e.Findings > 1 {
		text += fmt.Sprintf(" (1 of %d findings)", e.Findings)
	}
	return report.Text(text).Plain()
}

func headline(subject string) string {
	if subject = report.Visible(subject); utf8.RuneCountInString(subject) > maxSubject {
		return fmt.Sprintf("%.*s…", maxSubject, subject)
	}
	return subject
}

func short(commit string) string { return commit[:7] }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
