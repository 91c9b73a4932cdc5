package web

import (
	"cmp"
	"fmt"
	"net/url"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

// maxPlain bounds the bytes of outside text that are shown in one place.
const maxPlain = 1000

// maxNamed bounds the names in one line of a list or a heading.
const maxNamed = 4

// plain is for all outside text that is not a [report.Text]. Escaping alone would leave
// credentials in it, and characters that reorder or hide what is around them.
func plain(s string) string { return text.Cut(report.Visible(s), maxPlain) }

func short(id string) string { return plain(text.Short(id)) }

func formatTime(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// formatDuration gives a duration in its largest unit or two.
func formatDuration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%d d %d h", d/day, d%day/time.Hour)
}

// statusLabel names a verdict or a condition's status, so that a page is clear without its colours and icons.
func statusLabel(state string) string {
	return cmp.Or(verdictLabels[checks.Outcome(state)], statusLabels[checks.Status(state)])
}

var (
	verdictLabels = map[checks.Outcome]string{checks.Accept: "Accepted", checks.Reject: "Rejected", checks.Escalate: "Escalated", checks.Wait: "Waiting"}
	statusLabels  = map[checks.Status]string{checks.Passed: "Holds", checks.Failed: "Fails", checks.Warned: "Warns", checks.Approved: "Approved", checks.Waived: "Waived", checks.Skipped: "Skipped"}
)

// webLink returns an outside address if it is fit to follow, or else nothing.
func webLink(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Host == "" || parsed.User != nil {
		return ""
	}
	return address
}

// An excerpt is the start of a list, and how long the whole is.
type excerpt[Item any] struct {
	Items []Item
	Total int
}

func excerptOf[Item any](list []Item, limit int) excerpt[Item] {
	return excerpt[Item]{list[:min(len(list), limit)], len(list)}
}

// few returns the first names of a list, each once: conditions of two layers often share theirs.
func few(names []string) excerpt[string] {
	same := grouped(names, func(name string) string { return name })
	return mappedExcerpt(same, maxNamed, func(copies []string) string { return copies[0] })
}

// More returns how many are left out.
func (e excerpt[Item]) More() int { return e.Total - len(e.Items) }
