package shortcuts

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"exitcheck/text/lazy"
)

// A Reported is a test as a report names it.
type Reported struct {
	ID, Suite, Group string
	File             string // the name of its file without any folder, if the report has it
	Run              string // equal for the tests of one run, in which each appears once
}

// A Location is where a reported test is written.
type Location struct {
	Index int    // among the written tests
	Row   string // the rest of the id, which names a subtest or a row of a table
}

// A claim is a written test that a reported one may be.
type claim struct {
	Location
	reported  int
	before    string // the id up to the name
	end       int    // of the name in the id
	closeness int
}

// Locate finds the source of reported tests, and returns it by their index. Written tests may be nil.
// Unlike [FindWritten], it never gives one source to two namesakes, so that neither can pass for the other.
func Locate(written []*Written, reported []Reported) map[int]Location {
	index := indexByRarestWord(written)
	var claims []claim
	for r, test := range reported {
		var innermost []claim
		for _, word := range slices.Compact(slices.Sorted(slices.Values(lettersAndDigits(test.ID)))) {
			for _, w := range index[word] {
				c, fits := written[w].claim(test)
				if c.Index, c.reported = w, r; fits && len(innermost) > 0 && c.isWithin(innermost[0]) {
					innermost = nil
				}
				if fits && (len(innermost) == 0 || !innermost[0].isWithin(c)) {
					innermost = append(innermost, c)
				}
			}
		}
		claims = append(claims, innermost...)
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return b.closeness - a.closeness })

	type appearance struct {
		written int
		id, run string
	}
	found, homes, seen := map[int]Location{}, map[int]string{}, map[appearance]bool{}
	for _, c := range claims {
		test := reported[c.reported]
		home, once := "in "+c.before+"\x00"+test.File, appearance{c.Index, test.ID, test.Run}
		if _, done := found[c.reported]; !done && !seen[once] && cmp.Or(homes[c.Index], home) == home {
			found[c.reported], homes[c.Index], seen[once] = c.Location, home, true
		}
	}
	return found
}

// isWithin reports whether a claim is to a later part of the id than another, or to more of the same part.
func (c claim) isWithin(other claim) bool {
	return c.end > other.end || c.end == other.end && len(c.before) < len(other.before)
}

func lettersAndDigits(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// indexByRarestWord files each test under one word of its name, which keeps the search linear.
func indexByRarestWord(written []*Written) map[string][]int {
	words, counts := make([][]string, len(written)), map[string]int{}
	for i, w := range written {
		if w != nil && w.name != nil {
			words[i] = lettersAndDigits(placeholder.ReplaceAllString(w.Name, " "))
		}
		for _, word := range words[i] {
			counts[word]++
		}
	}
	index := map[string][]int{}
	for i := range written {
		if len(words[i]) > 0 {
			rarest := slices.MinFunc(words[i], func(a, b string) int { return counts[a] - counts[b] })
			if len(index[rarest]) < 4*maxCandidates {
				index[rarest] = append(index[rarest], i)
			}
		}
	}
	return index
}

var majorVersion = lazy.Regexp(`/v\d+$`)

// claim reports whether the id has the test's name, and nothing in the report places it elsewhere.
func (w *Written) claim(r Reported) (c claim, fits bool) {
	at := w.name.FindStringSubmatchIndex(r.ID)
	if at == nil || languageOf(r.File) != nil && r.File != path.Base(w.Path) {
		return c, false
	}
	c.before, c.end, c.Row = r.ID[:at[0]], at[2], r.ID[at[2]:]
	around := strings.ReplaceAll(c.before+" "+r.Suite+" "+r.Group, " ", "_")
	stem := strings.TrimSuffix(w.Path, path.Ext(w.Path))
	for part := range strings.SplitSeq(stem, "/") {
		if strings.Contains(around, part) {
			c.closeness++
		}
	}
	switch folder := path.Base(path.Dir(w.Path)); languageOf(w.Path) {
	case &golang:
		fits = folder == "." || path.Base(r.Suite) == folder || path.Base(majorVersion.ReplaceAllString(r.Suite, "")) == folder
	case &python:
		fits = strings.Contains(around, path.Base(stem))
	default:
		fits = true
	}
	return c, fits && (placeholder.MatchString(w.scope) || strings.Contains(around, strings.ReplaceAll(w.scope, " ", "_")))
}

// Compare orders tests by their places.
func (w *Written) Compare(other *Written) int {
	return cmp.Or(cmp.Compare(w.Path, other.Path), w.Line-other.Line, cmp.Compare(w.Name, other.Name))
}
