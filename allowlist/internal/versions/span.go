package versions

import (
	"slices"

	"deps.dev/util/semver"
)

// A Span is one version, or the versions that meet a manifest's requirement.
type Span struct {
	ecosystem, requirement string          // the requirement is empty for one version
	lowest                 *semver.Version // that it admits
}

// SpanOf reads a version or a requirement. It reports false for one without an order, such as a tag.
func SpanOf(ecosystem, text string, isRange bool) (Span, bool) {
	s := Span{ecosystem: ecosystem}
	if !isRange {
		s.lowest = parse(ecosystem, text)
		return s, s.lowest != nil
	}
	s.requirement = text
	if admitted := s.admitted("0.0.0"); len(admitted) > 0 {
		s.lowest = slices.MinFunc(admitted, (*semver.Version).Compare)
	}
	return s, s.lowest != nil
}

// admitted returns the versions in the span that are next to a bound of its own, or to another version.
func (s Span) admitted(other string) []*semver.Version {
	if s.requirement == "" {
		return []*semver.Version{s.lowest}
	}
	if len(s.requirement) > maxLength {
		return nil
	}
	var found []*semver.Version
	admits := requirementOf(s.ecosystem, s.requirement)
	for _, version := range around(other + " " + s.requirement) {
		if v := parse(s.ecosystem, version); v != nil && admits(version) {
			found = append(found, v)
		}
	}
	return found
}

// Compare orders spans by their lowest versions.
func (s Span) Compare(other Span) int { return s.lowest.Compare(other.lowest) }

// EndsBelow reports whether all that the span admits is older than all that the other does.
func (s Span) EndsBelow(other Span) bool {
	return !slices.ContainsFunc(s.admitted(other.lowest.String()), func(v *semver.Version) bool { return v.Compare(other.lowest) >= 0 })
}

// StartsBelow reports whether the span asks for an older version than the other. One
// without a lower bound asks for the newest that it admits, as package managers take it.
func (s Span) StartsBelow(other Span) bool {
	if s.requirement != "" && s.lowest.Compare(parse(s.ecosystem, "0.0.0")) <= 0 {
		return s.EndsBelow(other)
	}
	return s.Compare(other) < 0
}
