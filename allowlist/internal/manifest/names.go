package manifest

import (
	"slices"
	"strings"
	"unicode"

	"exitcheck/text/lazy"
)

// A nameList matches the end of a path, from the start of a file's or a folder's name.
type nameList []namePattern

type namePattern struct {
	ending string // of every match, in lower case; it spares most files the expression
	whole  *lazy.Expression
}

// names takes regular expressions with no "|" outside brackets. The letters and digits at the end of each must stand for themselves.
func names(patterns ...string) (list nameList) {
	for _, pattern := range patterns {
		ending := pattern[len(strings.TrimRightFunc(pattern, isLetterOrDigit)):]
		list = append(list, namePattern{strings.ToLower(ending), lazy.Regexp(`(?s)(^|/)(` + pattern + `)$`)})
	}
	return list
}

// namesEndingIn is names for one expression with each of some extensions.
func namesEndingIn(stem string, extensions ...string) (list nameList) {
	for _, extension := range extensions {
		list = append(list, names(stem+`\.`+extension)...)
	}
	return list
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (list nameList) matches(file string) bool {
	lower := strings.ToLower(file)
	return slices.ContainsFunc(list, func(p namePattern) bool { return strings.HasSuffix(lower, p.ending) && p.whole.MatchString(file) })
}
