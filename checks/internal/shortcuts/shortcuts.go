// Package shortcuts finds the ways in which a change weakens what checks it.
//
// Load the contents of each changed file that [Wants] names, and of each link,
// and pass the whole change to [Scan]. Each [Hit] names a signal from [Names].
//
// The rules:
//
//   - Only what the change adds counts. Both versions of a file are read whole,
//     and compared across all files, so moved code and renames raise nothing.
//   - Source code is compared as tokens, so layout, comments and strings raise
//     nothing. It is never parsed, so code that does not compile is still read.
//   - Settings are compared as keys and values, and scripts as commands.
//   - Time is linear in the size of the files, and memory is bounded. A file
//     that does not fit is reported as not read.
//
// All that is particular to a language is in the file named after it.
package shortcuts

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"exitcheck/change"
	"exitcheck/text"
)

// A File is an edit with its contents. Old and New are nil where the file is
// absent or [Wants] declined it. A link's content is its target.
type File struct {
	change.Edit
	Old, New []byte
}

// A Hit is one sighting of a signal.
type Hit struct {
	Signal  string `json:"signal"`
	Level   Level  `json:"level"`
	Path    string `json:"path"`           // as [change.Quote] gives it
	Line    int    `json:"line,omitempty"` // 0 for a whole file, and for what is no longer there
	Message string `json:"message"`        // continues the signal's name
}

// Wants reports whether [Scan] needs the contents of a file at this path.
func Wants(path string) bool {
	root, _ := settingsOf(path)
	return !isVendored(path) && (root != "" || languageOf(path) != nil || isScript(path) || isGitSetting(path) || strings.HasSuffix(path, ".pth"))
}

// Scan returns the hits in a change, ordered by path, line, signal and message.
// With a nil repository, the changed files are all that there is.
func Scan(files []File, repository Repository) []Hit {
	files = slices.SortedFunc(slices.Values(files), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.From, b.From))
	})
	whole := newSurvey(files)
	tooling := newComparison(files, whole, repository)
	// Sources come last, so that the tests which they read take no room from scripts.
	hits := slices.Concat(scanTree(files, whole), tooling.scanTooling(files), scanSources(files, tooling))
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Signal, b.Signal), cmp.Compare(a.Message, b.Message))
	})
	return abridge(slices.Compact(hits))
}

// maxAlike is the most hits of one signal in one file that are listed.
const maxAlike = 50

func abridge(hits []Hit) []Hit {
	type kind struct{ path, signal string }
	count, last := map[kind]int{}, map[kind]int{}
	var listed []Hit
	for _, h := range hits {
		k := kind{h.Path, h.Signal}
		if count[k]++; count[k] <= maxAlike {
			last[k], listed = len(listed), append(listed, h)
		}
	}
	for k, n := range count {
		if n > maxAlike {
			listed[last[k]].Message += fmt.Sprintf(", and %d more below", n-maxAlike)
		}
	}
	return listed
}

// path is where the file is after the change or, if it is removed, where it was.
func (f File) path() string { return cmp.Or(f.To, f.From) }

func hit(signal, path string, line int, message string) Hit {
	return Hit{signal, signals[signal].level, change.Quote(path), line, message}
}

// decode returns a file's text with "\n" for every line ending.
func decode(data []byte) string {
	if !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\ufeff")) {
		// These decoders replace what they cannot read, and never fail.
		data, _, _ = transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

// maxExcerpt is the most bytes of a file that a signal quotes.
const maxExcerpt = 64

func quote(s string) string { return text.Excerpt(s, maxExcerpt) }
