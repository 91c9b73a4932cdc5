// Package versions orders versions and compares ranges as each ecosystem does.
package versions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"deps.dev/util/semver"

	"exitcheck/text/lazy"
)

// maxLength bounds a version or range, whose parsers are not built for long input.
const maxLength = 256

var systems = map[string]semver.System{
	// Go has no ranges of its own, and orders versions as npm does.
	"go": semver.NPM, "npm": semver.NPM, "pypi": semver.PyPI,
	"cargo": semver.Cargo, "maven": semver.Maven, "gem": semver.RubyGems, "nuget": semver.NuGet,
	"packagist": semver.NPM, // see [native]
}

var (
	comparison = lazy.Regexp(`^(>=|<=|==|!=|=|>|<|)\s*v?(\d[\w.+!-]*)(?:\s*,\s*|\s+|$)`)
	wildcard   = lazy.Regexp(`\.[xX](\.|$)`)

	// These turn Composer's notation into npm's. Its ~1.2 admits 1.9.
	composerMarks     = strings.NewReplacer("||", "||", "|", "||", ",", " ")
	composerStability = lazy.Regexp(`@\w+`)
	composerTilde     = lazy.Regexp(`~v?([1-9]\d*\.\d+)($|[ |])`)

	numbers = lazy.Regexp(`(\d+)(?:\.(\d+))?(?:\.(\d+))?[\w.+-]*`)
)

// A Range is the set of versions that an allowlist entry admits.
type Range struct {
	ecosystem, text string
	alternatives    []func(*semver.Version) bool
}

// Parse reads comparisons such as ">=1.2, <2", or the ecosystem's own
// notation, with "||" between alternatives. A bare version is that version alone.
func Parse(ecosystem, text string) (*Range, error) {
	r := &Range{ecosystem: ecosystem, text: text}
	for part := range strings.SplitSeq(text, "||") {
		part = strings.TrimSpace(part)
		admits := comparisons(systems[ecosystem], part)
		if admits == nil {
			admits = native(ecosystem, part)
		}
		if admits == nil {
			return nil, fmt.Errorf("%q is not a range of %s versions; write one like \">=1.2.0, <2\"", text, ecosystem)
		}
		r.alternatives = append(r.alternatives, admits)
	}
	return r, nil
}

// comparisons goes by order alone, so that ">=1.2" admits later pre-releases
// and Go's pseudo-versions, which most notations leave out.
func comparisons(system semver.System, text string) func(*semver.Version) bool {
	match := comparison.FindStringSubmatch(text)
	if match == nil || len(text) > maxLength || wildcard.MatchString(match[2]) {
		return nil
	}
	bound, err := system.Parse(match[2])
	if err != nil {
		return nil
	}
	others := func(*semver.Version) bool { return true }
	if rest := text[len(match[0]):]; rest != "" {
		if others = comparisons(system, rest); others == nil {
			return nil
		}
	}
	return func(v *semver.Version) bool { return holds(match[1], v.Compare(bound)) && others(v) }
}

func holds(operator string, order int) bool {
	switch {
	case order < 0:
		return strings.ContainsAny(operator, "<!")
	case order > 0:
		return strings.ContainsAny(operator, ">!")
	}
	return operator != "<" && operator != ">" && operator != "!="
}

func native(ecosystem, text string) func(*semver.Version) bool {
	// Maven takes any other text as a wish, which every version meets.
	if text == "" || len(text) > maxLength || ecosystem == "maven" && !strings.ContainsAny(text[:1], "[(") {
		return nil
	}
	if ecosystem == "packagist" {
		text = composerTilde.ReplaceAllString(composerMarks.Replace(composerStability.ReplaceAllString(text, "")), "^$1$2")
	}
	constraint, err := systems[ecosystem].ParseConstraint(text)
	if err != nil {
		return nil
	}
	if ecosystem == "go" {
		return constraint.MatchVersionPrerelease
	}
	return constraint.MatchVersion
}

// String returns the range as it was written.
func (r *Range) String() string { return r.text }

// Admits reports whether version is in the range.
func (r *Range) Admits(version string) bool {
	v := parse(r.ecosystem, version)
	return v != nil && slices.ContainsFunc(r.alternatives, func(admits func(*semver.Version) bool) bool { return admits(v) })
}

func parse(ecosystem, version string) *semver.Version {
	version = strings.TrimPrefix(version, "v")
	if ecosystem == "gem" {
		version, _, _ = strings.Cut(version, "-") // the platform
	}
	if version == "" || version[0] < '0' || version[0] > '9' || len(version) > maxLength {
		return nil
	}
	v, err := systems[ecosystem].Parse(version)
	if err != nil || v.IsWildcard() {
		return nil
	}
	return v
}

// Differ reports whether a and b are both versions, and not the same one.
func Differ(ecosystem, a, b string) bool {
	first, second := parse(ecosystem, a), parse(ecosystem, b)
	return first != nil && second != nil && first.Compare(second) != 0
}

// Same reports whether a and b name one release. Only PyPI has several spellings for one, such as 1.0 and 1.0.0.
func Same(ecosystem, a, b string) bool {
	if a == b || ecosystem != "pypi" {
		return a == b
	}
	a, firstBuild, _ := strings.Cut(a, "+")
	b, secondBuild, _ := strings.Cut(b, "+")
	first, second := parse(ecosystem, a), parse(ecosystem, b)
	return first != nil && second != nil && first.Compare(second) == 0 && strings.EqualFold(firstBuild, secondBuild)
}

// Satisfies reports whether version meets a manifest's requirement.
func Satisfies(ecosystem, requirement, version string) bool {
	return requirement == version || requirementOf(ecosystem, requirement)(version)
}

func requirementOf(ecosystem, requirement string) func(version string) bool {
	if requirement == "" || requirement == "*" {
		return func(string) bool { return true }
	}
	admits := native(ecosystem, requirement)
	if admits == nil && ecosystem == "pypi" {
		// Poetry writes ^ and ~ as npm does.
		return requirementOf("npm", strings.ReplaceAll(requirement, ",", " "))
	}
	return func(version string) bool {
		v := parse(ecosystem, version)
		return admits != nil && v != nil && admits(v)
	}
}

// Covers reports whether every version that meets a manifest's requirement is
// in one of the ranges. Sets of versions can differ only next to a bound of
// one of them, so those versions are tried.
func Covers(ranges []*Range, requirement string) bool {
	if len(ranges) == 0 || len(requirement) > maxLength {
		return false
	}
	bounds := "0.0.0 " + requirement
	for _, r := range ranges {
		bounds += " " + r.text
	}
	met := false
	for _, version := range around(bounds) {
		if !Satisfies(ranges[0].ecosystem, requirement, version) || parse(ranges[0].ecosystem, version) == nil {
			continue
		}
		if !slices.ContainsFunc(ranges, func(r *Range) bool { return r.Admits(version) }) {
			return false
		}
		met = true
	}
	return met
}

func around(bounds string) []string {
	const far = 999_999_999
	var near []string
	for _, match := range numbers.FindAllStringSubmatch(bounds, -1) {
		// A part that is absent is 0.
		major, _ := strconv.Atoi(match[1])
		minor, _ := strconv.Atoi(match[2])
		patch, _ := strconv.Atoi(match[3])
		near = append(near, match[0])
		for _, v := range [][3]int{
			{major, minor, patch}, {major, minor, patch + 1}, {major, minor, far},
			{major, minor + 1, 0}, {major, far, 0}, {major + 1, 0, 0}, {far, 0, 0},
		} {
			near = append(near, fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]))
		}
	}
	return near
}
