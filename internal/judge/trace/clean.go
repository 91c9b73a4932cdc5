package trace

import (
	"strings"
	"unicode"

	"exitcheck/text"
)

// Clean makes text fit to keep: without secrets or control characters, and at most limit bytes long.
func Clean(s string, limit int) string {
	// Secrets go before the cut, which could leave too little of one to know it by.
	const lookAhead = 4 << 10
	whole := len(s) <= limit+lookAhead
	s = text.MaskPrompt(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s[:min(len(s), limit+lookAhead)]))
	if whole && len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:min(len(s), limit-len("…"))], "") + "…"
}
