package text

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Mask replaces the secrets in a text by "…": passwords and tokens in URLs, credentials
// that a rule knows, and whatever the forbidden expressions match.
// All text that is bound for a check, a comment, a page, a run artifact or a log passes through it.
func Mask(s string, forbidden ...*regexp.Regexp) string {
	return hide(s, secretSpans(s, likely, forbidden), ellipsis)
}

// MaskPrompt is Mask for what a person typed to an agent. Prompts often hold
// secrets and nothing is decided by them, so it also hides what only might be one.
func MaskPrompt(s string) string {
	return hide(s, append(secretSpans(s, possible, nil), randomRuns(s)...), redacted)
}

const redacted = "[redacted]"

// MaskExcept is Mask for a file that must still parse afterwards. It leaves the secrets that keep accepts.
func MaskExcept(s string, keep func(secret string) bool) string {
	return hide(s, slices.DeleteFunc(secretSpans(s, likely, nil), func(at span) bool { return keep(s[at.start:at.end]) }), ellipsis)
}

// MaskedJSON encodes a value as encoding/json does, with mask applied to each plain string.
// Strings of a named type are the program's own words, and stay.
func MaskedJSON[T any](value T, mask func(string) string, options ...json.Options) ([]byte, error) {
	masking := json.WithMarshalers(json.MarshalFunc(func(s string) ([]byte, error) {
		return json.Marshal(mask(strings.ToValidUTF8(s, "\uFFFD")))
	}))
	return json.Marshal(value, jsonv1.DefaultOptionsV1(), masking, json.JoinOptions(options...))
}

func secretSpans(s string, least confidence, forbidden []*regexp.Regexp) []span {
	var spans []span
	secrets, _ := (&Scanner{least: least}).Find("", s, nil) // it has no limit
	for _, found := range secrets {
		spans = append(spans, span{found.Start, found.End})
	}
	for _, expression := range forbidden {
		for _, at := range expression.FindAllStringIndex(s, -1) {
			if !spellsOut(expression, s[at[0]:at[1]]) {
				spans = append(spans, span{at[0], at[1]})
			}
		}
	}
	return spans
}

// spellsOut reports whether an expression itself shows every word of its match, as `console\.log`
// does. The contract is no secret, so hiding such a match would only make a message harder to read.
func spellsOut(expression *regexp.Regexp, match string) bool {
	source := strings.ToLower(expression.String())
	words := strings.FieldsFunc(strings.ToLower(match), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(source, word) })
}

// hide puts one mark in the place of each span, or of several that touch.
func hide(s string, spans []span, mark string) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for i, at := range spans {
		if i == 0 || at.start > done {
			b.WriteString(s[done:at.start] + mark)
		}
		done = max(done, at.end)
	}
	return b.String() + s[done:]
}
