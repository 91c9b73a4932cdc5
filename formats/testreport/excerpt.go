package testreport

import (
	"strings"
	"unicode"

	"exitcheck/text"
	"exitcheck/text/lazy"
)

const (
	maxMessage = 500
	// maxGathered leaves room for the colour codes and indentation that an excerpt drops.
	maxGathered = 4 * maxMessage
	ellipsis    = "…"
)

var colourCode = lazy.Regexp(`[\x1b␛]\[[0-9;]*[A-Za-z]`)

// An output keeps both ends of a text of any length. Some runners give the
// cause of a failure first, and others last.
type output struct {
	start, end []byte
	gap        bool
}

func (o *output) write(text string) {
	room := min(maxGathered-len(o.start), len(text))
	o.start = append(o.start, text[:room]...)
	text = text[room:]
	if len(text) > maxGathered {
		o.end, o.gap, text = o.end[:0], true, text[len(text)-maxGathered:]
	}
	o.end = append(o.end, text...)
	if len(o.end) > 2*maxGathered {
		o.end, o.gap = append(o.end[:0], o.end[len(o.end)-maxGathered:]...), true
	}
}

func (o *output) String() string {
	if !o.gap {
		return string(o.start) + string(o.end)
	}
	// A word that the gap cuts may hold part of a password, which no mask would know.
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	return strings.TrimRightFunc(string(o.start), inWord) + ellipsis + strings.TrimLeftFunc(string(o.end), inWord)
}

func (o *output) size() int { return cap(o.start) + cap(o.end) }

// excerpt returns at most maxMessage bytes from both ends of a text, without
// colours, indentation, empty lines or credentials.
func excerpt(message string) string {
	if strings.ContainsAny(message, "\x1b␛") {
		message = colourCode.ReplaceAllString(message, "")
	}
	message = text.Mask(message)
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	message = strings.Join(lines, "\n")
	if len(message) > maxMessage {
		const tail = maxMessage * 2 / 5
		message = message[:maxMessage-tail-len(ellipsis)] + ellipsis + message[len(message)-tail:]
	}
	return strings.ToValidUTF8(message, "")
}
