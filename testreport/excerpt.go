package testreport

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	maxMessage = 500
	// maxGathered leaves room for the colour codes and indentation that an excerpt drops.
	maxGathered = 4 * maxMessage
	ellipsis    = "…"
)

var (
	colourCode = regexp.MustCompile(`[\x1b␛]\[[0-9;]*[A-Za-z]`)
	// Gathering may have cut a URL before its @, so a password counts without one.
	credentials = regexp.MustCompile(`://(?:[^/\s]*@|[^/\s]*…)`)
)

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
	// The word that the gap cuts may be the rest of a password.
	end := strings.TrimLeftFunc(string(o.end), func(r rune) bool { return !unicode.IsSpace(r) })
	return string(o.start) + ellipsis + end
}

// excerpt returns at most maxMessage bytes from both ends of a text, without
// colours, indentation, empty lines or credentials.
func excerpt(text string) string {
	if strings.ContainsAny(text, "\x1b␛") {
		text = colourCode.ReplaceAllString(text, "")
	}
	text = credentials.ReplaceAllString(text, "://")
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	text = strings.Join(lines, "\n")
	if len(text) > maxMessage {
		const tail = maxMessage * 2 / 5
		text = text[:maxMessage-tail-len(ellipsis)] + ellipsis + text[len(text)-tail:]
	}
	return strings.ToValidUTF8(text, "")
}
