// Package text prepares outside text, such as a path or a test's failure message, for people to read.
// It is the only place that quotes, counts, cuts and masks.
//
//	text.Code("go.mod")                // `go.mod`
//	text.Count(2, "file")              // 2 files
//	text.List([]string{"a.go", "b.go"}) // `a.go`, `b.go`
//
// In a message, outside text stands between backticks and holds none itself.
package text

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxQuoted = 600 // bytes of outside text in one place of a message
	maxListed = 5
	ellipsis  = "…"
)

// Code marks outside text in a message.
func Code(s string) string {
	return "`" + strings.ReplaceAll(strings.ToValidUTF8(Mask(Cut(s, maxQuoted)), "\uFFFD"), "`", "'") + "`"
}

// Excerpt quotes the start of a text, on one line and in at most limit bytes.
func Excerpt(s string, limit int) string {
	line := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(Cut(strings.TrimSpace(s), 16*limit)), " "))
	return Code(cmp.Or(Cut(line, limit), " "))
}

// Name quotes a name, which may hold anything, on one line.
func Name(s string) string { return Excerpt(s, maxQuoted) }

// List quotes the first few items, and counts the rest.
func List[T any](items []T) string { return ListUpTo(items, maxListed) }

// ListUpTo quotes at most limit items, and counts the rest.
func ListUpTo[T any](items []T, limit int) string {
	return ListOf(items[:min(len(items), limit)], len(items))
}

// ListOf quotes the items that are known of a total, and counts the rest.
func ListOf[T any](items []T, total int) string {
	var names []string
	for _, item := range items {
		names = append(names, Code(fmt.Sprint(item)))
	}
	if rest := total - len(names); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}

// Short abbreviates a commit's id to seven digits, and a digest to twelve without its prefix.
func Short(id string) string {
	if hex, ok := strings.CutPrefix(id, "sha256:"); ok {
		return fmt.Sprintf("%.12s", hex)
	}
	return fmt.Sprintf("%.7s", id)
}

// Decode returns a copy of a file without its byte order mark, and in UTF-8 if the mark says UTF-16.
func Decode(data []byte) []byte {
	decoded, _, _ := transform.Bytes(textunicode.BOMOverride(transform.Nop), data) // these decoders replace, and never fail
	return decoded
}

// Plural picks the form that goes with n.
func Plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Count returns n with a noun whose plural ends in s.
func Count(n int, noun string) string { return CountAs(n, noun, noun+"s") }

// CountAs returns n with the form that goes with it.
func CountAs(n int, one, many string) string { return fmt.Sprintf("%d %s", n, Plural(n, one, many)) }

// Cut returns at most limit bytes of s, with "…" in place of the rest.
//
// Half of a secret would get past any later mask. So Cut masks a text that it
// shortens, and drops a word that it would halve.
func Cut(s string, limit int) string {
	const lookAhead, longestWord = 4 << 10, 100
	if len(s) <= limit {
		return s
	}
	masked := Mask(s[:min(len(s), limit+lookAhead)])
	if len(masked) <= limit && len(s) <= limit+lookAhead {
		return masked
	}
	end := min(len(masked), limit-len(ellipsis))
	kept := strings.ToValidUTF8(masked[:end], "")
	if whole := strings.TrimRightFunc(kept, inWord); end < len(masked) && inWord(rune(masked[end])) && len(kept)-len(whole) <= longestWord && whole != "" {
		kept = whole
	}
	return kept + ellipsis
}

func inWord(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
}
