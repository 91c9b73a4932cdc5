package report

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"exitcheck/checks"
	"exitcheck/text"
)

// maxInTerminal is how many findings of one condition are printed.
const maxInTerminal = 50

// Terminal returns the summary as plain text. No line of it starts with outside text.
func (s Summary) Terminal(link Link) string {
	var b strings.Builder
	b.WriteString(s.Title + "\n")
	for _, line := range s.Lead {
		b.WriteString(line.Plain() + "\n")
	}

	width := 0
	for _, row := range s.Rows {
		width = max(width, utf8.RuneCountInString(Text(row.Name).Plain()))
	}
	for i, row := range s.Rows {
		if i == 0 {
			b.WriteString("\n")
		}
		line := fmt.Sprintf("  %-8s  %-*s  %s", row.Status, width, Text(row.Name).Plain(), row.state().Plain())
		b.WriteString(strings.TrimRight(line, " ") + "\n")
		for _, f := range first(row.Findings, maxInTerminal) {
			fmt.Fprintf(&b, "            - %s\n", located(f, "  ").Plain())
		}
		if more := len(row.Findings) - maxInTerminal; more > 0 {
			fmt.Fprintf(&b, "            … and %d more, of %d in all; --format json has every one\n", more, len(row.Findings))
		}
	}

	for _, section := range s.Sections {
		if section.Heading == notStopping {
			continue // the findings above say the same
		}
		b.WriteString("\n" + section.Heading + "\n")
		items, total := section.Items(len(section.Groups), maxInTerminal)
		for i, item := range items {
			fmt.Fprintf(&b, "  %s %s\n", section.bullet(i), item.Plain())
		}
		if total > len(items) {
			fmt.Fprintf(&b, "  … and %d more, of %d in all\n", total-len(items), total)
		}
		for _, line := range section.Closing {
			b.WriteString("  " + line.Plain() + "\n")
		}
	}

	var footer []string
	for _, part := range s.Footer {
		footer = append(footer, part.Plain())
	}
	if link.Digest != "" {
		footer = append(footer, "run artifact "+link.Digest)
	}
	if len(footer) > 0 {
		b.WriteString("\n" + strings.Join(footer, " · ") + "\n")
	}
	return b.String()
}

// state is what a row says when its findings are listed beneath it.
func (r Row) state() Text {
	switch {
	case len(r.Findings) == 0:
		return Text(r.Summary)
	case r.Status == checks.Approved:
		return Text("by " + text.List(r.Decision.By))
	case waived(r.Result):
		return Text("waived by " + text.List(r.Decision.By) + ", because " + text.Code(r.Decision.Reason))
	case r.Would != "":
		return Text("only observing: would " + wouldDo[r.Would])
	}
	return ""
}
