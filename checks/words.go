package checks

import (
	"fmt"
	"strings"

	"exitcheck/change"
)

const (
	maxQuoted = 600 // bytes of outside text in one message
	maxListed = 5
)

// code marks outside text in a message.
func code(text string) string {
	if text = Redact(text); len(text) > maxQuoted {
		text = strings.ToValidUTF8(text[:maxQuoted], "") + "…"
	}
	return "`" + strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "`", "'") + "`"
}

// listed names the first few items, and counts the rest.
func listed[T any](items []T) string {
	var names []string
	for _, item := range items[:min(len(items), maxListed)] {
		names = append(names, code(fmt.Sprint(item)))
	}
	if rest := len(items) - len(names); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func count(n int, noun string) string { return plural(n, noun, noun+"s") }

// about makes a finding whose subject is a path.
func about(path, message, fix string) Finding {
	quoted := change.Quote(path)
	return Finding{Subject: quoted, Path: quoted, Message: message, Fix: fix}
}
