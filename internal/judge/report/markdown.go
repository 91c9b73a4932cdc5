package report

import (
	"fmt"
	"strings"

	"exitcheck/checks"
	"exitcheck/text/lazy"
)

// maxMarkdown leaves room, within GitHub's 65,535 bytes, for what a comment adds.
const maxMarkdown = 60_000

// A Link leads to a stored run artifact. Either part may be empty.
type Link struct {
	Digest string
	URL    string
}

// icons stand for statuses.
var icons = map[checks.Status]string{
	checks.Passed: "✅", checks.Failed: "❌", checks.Warned: "⚠️", checks.Escalated: "✋",
	checks.Waiting: "⏳", checks.Approved: "☑️", checks.Waived: "🔓", checks.Skipped: "➖",
}

// Markdown returns all of the summary but its title. Lists are cut until it fits GitHub's limits.
func (s Summary) Markdown(link Link) string {
	for _, limits := range []struct{ lists, each int }{{200, 25}, {100, 10}, {50, 3}, {20, 1}, {5, 1}} {
		if text := s.markdown(link, limits.lists, limits.each); len(text) <= maxMarkdown {
			return text
		}
	}
	return Summary{Lead: []Text{"The findings are too long to show here. The run artifact has them all."}, Footer: s.Footer}.markdown(link, 0, 0)
}

// markdown shows at most maxList rows, groups or closing lines, and maxEach items of a group.
func (s Summary) markdown(link Link, maxList, maxEach int) string {
	var b strings.Builder
	for _, line := range s.Lead {
		b.WriteString(line.markdown() + "\n\n")
	}
	if len(s.Rows) > 0 {
		b.WriteString("| | Condition | Result |\n|---|---|---|\n")
		for _, row := range first(s.Rows, maxList) {
			fmt.Fprintf(&b, "| %s | %s | %s |\n", icons[row.Status], cell(Text(row.Name)), cell(row.Text))
		}
		if len(s.Rows) > maxList {
			fmt.Fprintf(&b, "| | … | and %d more, of %d in all |\n", len(s.Rows)-maxList, len(s.Rows))
		}
		b.WriteString("\n")
	}

	for _, section := range s.Sections {
		fmt.Fprintf(&b, "**%s**\n", section.Heading)
		items, total := section.Items(maxList, maxEach)
		for i, item := range items {
			fmt.Fprintf(&b, "%s %s\n", section.bullet(i), item.markdown())
		}
		if total > len(items) {
			fmt.Fprintf(&b, "\n… and %d more, of %d in all. The run artifact has every one.\n", total-len(items), total)
		}
		for _, line := range first(section.Closing, maxList) {
			b.WriteString("\n" + line.markdown() + "\n")
		}
		b.WriteString("\n")
	}

	var footer []string
	for _, part := range s.Footer {
		footer = append(footer, part.markdown())
	}
	switch {
	case link.URL != "":
		footer = append(footer, fmt.Sprintf("[run artifact](%s) `%s`", link.URL, link.Digest))
	case link.Digest != "":
		footer = append(footer, fmt.Sprintf("run artifact `%s`", link.Digest))
	}
	return strings.TrimSpace(b.String()+strings.Join(footer, " · ")) + "\n"
}

// Items returns at most maxEach items from each of the first maxGroups groups, and how many there are in all.
func (s Section) Items(maxGroups, maxEach int) (items []Text, total int) {
	for i, group := range s.Groups {
		if total += len(group); i < maxGroups {
			items = append(items, first(group, maxEach)...)
		}
	}
	return items, total
}

func (s Section) bullet(i int) string {
	if s.Ordered {
		return fmt.Sprintf("%d.", i+1)
	}
	return "-"
}

func first[T any](list []T, n int) []T { return list[:min(len(list), n)] }

var (
	markup = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", "&", "&amp;", "~", `\~`, "$", `\$`)

	// No escape keeps GitHub from making a mention or a reference of these; only a code span does.
	mention = lazy.Regexp(`@[\w/-]+|#\d+`)
)

func (t Text) markdown() string {
	var b strings.Builder
	code := func(text string) {
		// Two code spans that touch would read as one run of backticks, and so as none.
		if strings.HasSuffix(b.String(), "`") {
			b.WriteString(" ")
		}
		b.WriteString("`" + text + "`")
	}
	for _, span := range t.Spans() {
		if span.Code {
			code(span.Text)
			continue
		}
		at := 0
		for _, found := range mention.Compiled().FindAllStringIndex(span.Text, -1) {
			b.WriteString(markup.Replace(span.Text[at:found[0]]))
			code(span.Text[found[0]:found[1]])
			at = found[1]
		}
		b.WriteString(markup.Replace(span.Text[at:]))
	}
	return b.String()
}

// A pipe ends a table's cell even within a code span, and parsers differ on one that follows a backslash.
var pipes = strings.NewReplacer(`\|`, `\ \|`, "|", `\|`)

func cell(t Text) string { return pipes.Replace(t.markdown()) }
