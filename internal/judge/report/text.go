package report

import (
	"fmt"
	"strings"
	"unicode"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

// maxSpan bounds the bytes of outside text that are shown in one place.
const maxSpan = 700

// Text is a message in which outside text stands between backticks.
type Text string

// A Span is a stretch of a Text, safe to show once escaped for its medium.
type Span struct {
	Text string
	Code bool
}

// Spans splits the text, and makes every invisible character visible.
func (t Text) Spans() []Span {
	var spans []Span
	for i, part := range strings.Split(string(t), "`") {
		if part != "" {
			spans = append(spans, Span{Text: Visible(text.Cut(text.Mask(part), 2*maxSpan)), Code: i%2 == 1})
		}
	}
	return spans
}

// Plain returns the text without marks, on one line.
func (t Text) Plain() string {
	var b strings.Builder
	for _, span := range t.Spans() {
		b.WriteString(span.Text)
	}
	return b.String()
}

var lineBreaks = lazy.Regexp(`[ \t]*[\r\n\t][ \t\r\n]*`)

// Visible returns text on one line and without credentials, with escapes for what
// could steer a terminal or a runner of Actions, or mislead a reader.
func Visible(s string) string {
	var b strings.Builder
	for _, r := range lineBreaks.ReplaceAllString(strings.ToValidUTF8(text.Mask(s), "\uFFFD"), " ") {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return strings.ReplaceAll(b.String(), "##[", "## [")
}
