package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"exitcheck/text/lazy"
)

const (
	wildcards = `*?[]{}\`

	// Each group of alternatives multiplies the work of matching.
	maxAlternatives = 4
)

// A Pattern matches paths or names. It is anchored at the root, with or without
// a leading "/" or "./". "*" is any text within one segment and "**" any number
// of segments. A leading "!" makes it an exclusion.
type Pattern struct {
	text    string // as written
	exclude bool
	glob    string // anchored, in Unicode's composed form
	anyCase string // glob, with its wildcard-free segments in either letter case
	needle  string // text, in lower case, that every match contains
}

// Patterns are read in order, and the last one that matches decides.
type Patterns []Pattern

var windowsSeparator = lazy.Regexp(`\\([^*?\[\]{}!\\]|\*\*|$)`)

// UnmarshalText reads a pattern.
func (p *Pattern) UnmarshalText(text []byte) error {
	glob, exclude := strings.CutPrefix(norm.NFC.String(string(text)), "!")
	segments := slices.DeleteFunc(strings.Split(glob, "/"), func(s string) bool { return s == "" || s == "." })
	switch {
	case strings.TrimSpace(glob) == "":
		return errors.New("a pattern is empty; remove it, or write ** for everything")
	case slices.Contains(segments, ".."):
		return fmt.Errorf(`%.80q has ".."; write the path from the repository's root`, text)
	case strings.Contains(glob, `\`) && windowsSeparator.MatchString(glob):
		return fmt.Errorf(`%.80q has a backslash; separate folders with "/"`, text)
	case !doublestar.ValidatePattern(glob):
		return fmt.Errorf("%.80q has a bracket or brace that is not closed; close it, or put a backslash before it", text)
	case strings.Count(glob, "{") > maxAlternatives:
		return fmt.Errorf("%.80q has more than %d groups of alternatives; split it", text, maxAlternatives)
	case len(segments) == 0:
		segments = []string{"**"}
	}

	*p = Pattern{text: string(text), exclude: exclude, glob: strings.Join(segments, "/")}
	for i, segment := range segments {
		if strings.ContainsAny(segment, "{}") {
			break
		}
		if !strings.ContainsAny(segment, wildcards) {
			if len(segment) > len(p.needle) {
				p.needle = lower(segment)
			}
			segments[i] = eitherCase(segment)
		}
	}
	p.anyCase = strings.Join(segments, "/")
	return nil
}

// MarshalText returns the pattern as it was written.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

func (p Pattern) String() string { return p.text }

// lower goes by way of upper case, for letters such as sigma that have two small forms.
func lower(text string) string { return strings.ToLower(strings.ToUpper(text)) }

func eitherCase(segment string) string {
	var glob strings.Builder
	glob.Grow(len("[aA]") * len(segment))
	for _, r := range segment {
		if unicode.SimpleFold(r) == r {
			glob.WriteRune(r)
			continue
		}
		glob.WriteByte('[')
		glob.WriteRune(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			glob.WriteRune(other)
		}
		glob.WriteString("]")
	}
	return glob.String()
}

func (ps *Patterns) finish() error {
	if len(*ps) > 0 && !slices.ContainsFunc(*ps, func(p Pattern) bool { return !p.exclude }) {
		return errors.New(`exclusions alone match nothing; put "**" before them`)
	}
	if len(*ps) > 0 && (*ps)[0].exclude {
		return fmt.Errorf("%q excludes from the patterns before it, and there is none; move it to the end", (*ps)[0])
	}
	return nil
}

var plainBrackets = strings.NewReplacer("[", `\[`, "]", `\]`)

// matches also takes brackets as they stand, for folders such as app/[id].
func (p Pattern) matches(name, suffix string) bool {
	return doublestar.MatchUnvalidated(p.glob+suffix, name) ||
		strings.Contains(p.glob, "[") && doublestar.MatchUnvalidated(plainBrackets.Replace(p.glob)+suffix, name)
}

// last returns the last pattern that matches, unless that one is an exclusion.
func (ps Patterns) last(matches func(Pattern) bool) (Pattern, bool) {
	for _, p := range slices.Backward(ps) {
		if matches(p) {
			return p, !p.exclude
		}
	}
	return Pattern{}, false
}

// Find returns the pattern that matches a path, or a folder that it is in.
func (ps Patterns) Find(path string) (Pattern, bool) {
	path = norm.NFC.String(path)
	folded := lower(path)
	return ps.last(func(p Pattern) bool {
		return strings.Contains(folded, p.needle) && (p.matches(path, "") || p.matches(path, "/**"))
	})
}

// Match reports whether the patterns match a path, or a folder that it is in.
func (ps Patterns) Match(path string) bool {
	_, ok := ps.Find(path)
	return ok
}

// Guard is Match for patterns that forbid. A file system that ignores letter case
// takes Docs/A.md for docs/a.md, so names that are spelled out match in either case.
// Segments with wildcards do not: *Test.java must not catch Latest.java.
func (ps Patterns) Guard(path string) bool {
	if ps.Match(path) {
		return true
	}
	path = norm.NFC.String(path)
	folded := lower(path)
	_, ok := ps.last(func(p Pattern) bool {
		return strings.Contains(folded, p.needle) && (p.matches(path, "") || p.matches(path, "/**") ||
			doublestar.MatchUnvalidated(p.anyCase, path) || doublestar.MatchUnvalidated(p.anyCase+"/**", path))
	})
	return ok
}

// MatchName reports whether the patterns match the whole name of a branch or an artifact.
func (ps Patterns) MatchName(name string) bool {
	name = norm.NFC.String(name)
	_, ok := ps.last(func(p Pattern) bool { return p.matches(name, "") })
	return ok
}

// MatchRepository reports whether the patterns match "owner/name" or its name alone, in any letter case.
func (ps Patterns) MatchRepository(repository string) bool {
	repository = strings.ToLower(repository)
	name := repository[strings.LastIndex(repository, "/")+1:]
	_, ok := ps.last(func(p Pattern) bool {
		p.glob = strings.ToLower(p.glob)
		return p.matches(repository, "") || p.matches(name, "")
	})
	return ok
}

// Roots returns the part of each pattern before its first wildcard: the files
// and folders that hold every match. Patterns that start with a wildcard have none.
func (ps Patterns) Roots() []string {
	var roots []string
	for _, p := range ps {
		root := p.glob
		if at := strings.IndexAny(root, wildcards); at >= 0 {
			root = root[:max(0, strings.LastIndex(root[:at], "/"))]
		}
		if root != "" && !p.exclude && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}
