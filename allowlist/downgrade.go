package allowlist

import (
	"maps"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// A release is a mention of a package whose version can be put in order.
type release struct {
	manifest.Package
	span versions.Span
}

// findDowngrades records the names that a manifest takes back to an older version.
func (c *comparison) findDowngrades(p pair) {
	for _, name := range slices.Sorted(maps.Keys(p.after.stockOf().packages)) {
		was, is := p.before.stockOf().named(name), p.after.stockOf().named(name)
		// Where a lock settles a range, the lock's version is the one that is judged.
		arrived := slices.DeleteFunc(onlyIn(is, was), func(now manifest.Package) bool { return now.Range && c.head.locks(p.after, now) })
		if len(arrived) == 0 {
			continue
		}
		from, to, found := c.replacedByOlder(p.after, onlyIn(was, is), arrived)
		if !found {
			from, to, found = c.heldBack(p, name, arrived)
		}
		if found && !c.isOwn(c.head, p.after, to) {
			downgrade := p.after.change(Downgraded, to)
			downgrade.Previous = shorten(versionOf(from))
			c.changes = append(c.changes, downgrade)
		}
	}
}

// versionOf takes a repository's tag for a version. A commit's id has no dot, and no order.
func versionOf(p manifest.Package) string {
	if p.Version == "" && strings.Contains(p.Revision, ".") {
		return p.Revision
	}
	return p.Version
}

// onlyIn returns the mentions with a version that the others lack. The project's own packages are left out.
func onlyIn(mentions, others []manifest.Package) []manifest.Package {
	seen := map[string]bool{"": true}
	for _, other := range others {
		seen[versionOf(other)] = true
	}
	var found []manifest.Package
	for _, p := range mentions {
		if !seen[versionOf(p)] && p.Role != manifest.Checksum && p.Path == "" && p.Source != manifest.Workspace {
			seen[versionOf(p)], found = true, append(found, p)
		}
	}
	return found
}

// inOrderOfVersion leaves out the mentions whose versions have no order, such as "latest".
func (c *comparison) inOrderOfVersion(s *sheet, mentions []manifest.Package) []release {
	var releases []release
	for _, p := range mentions {
		if !c.budget.spend(s.path, stepsPerVersion*len(versionOf(p))) {
			return nil
		}
		if span, ok := versions.SpanOf(s.Ecosystem, versionOf(p), p.Range && p.Version != ""); ok {
			releases = append(releases, release{p, span})
		}
	}
	slices.SortStableFunc(releases, func(a, b release) int { return a.span.Compare(b.span) })
	return releases
}

// replacedByOlder finds a version that left and for which only an older one came. A lock holds
// several versions of a name, so each that left is first paired with the lowest that is no older.
func (c *comparison) replacedByOlder(s *sheet, gone, arrived []manifest.Package) (from, to manifest.Package, found bool) {
	left := c.inOrderOfVersion(s, gone)
	if len(left) == 0 {
		return from, to, false
	}
	for _, now := range c.inOrderOfVersion(s, arrived) {
		if now.span.StartsBelow(left[0].span) && isComparable(left[0].Package, now.Package) {
			to, found = now.Package, true
		} else if left = left[1:]; len(left) == 0 {
			return from, to, false
		}
	}
	return left[0].Package, to, found
}

// isComparable reports whether two mentions number their versions alike. A fork counts anew.
func isComparable(a, b manifest.Package) bool { return a.Source == b.Source || byName(a) && byName(b) }

// heldBack finds an override, or a dependency that moved here from
// another manifest, that admits no version as new as those that the base had.
func (c *comparison) heldBack(p pair, name string, arrived []manifest.Package) (from, to manifest.Package, found bool) {
	overrides := func(now manifest.Package) bool { return now.Role == manifest.Pin || now.Shared || now.Overrides }
	var had []manifest.Package
	switch {
	case slices.ContainsFunc(arrived, overrides):
		had = slices.DeleteFunc(slices.Clone(c.known(p).named(name)), func(old manifest.Package) bool { return !installs(old) })
	case len(p.before.stockOf().named(name)) == 0:
		had = c.moved[p.after.Ecosystem].named(name)
	}
	// A lock says more exactly what the base had than a range does.
	if exact := slices.DeleteFunc(slices.Clone(had), func(old manifest.Package) bool { return old.Range }); len(exact) > 0 {
		had = exact
	}
	if old := c.inOrderOfVersion(p.after, onlyIn(had, nil)); len(old) > 0 {
		for _, now := range c.inOrderOfVersion(p.after, arrived) {
			if now.span.EndsBelow(old[0].span) && isComparable(old[0].Package, now.Package) {
				return old[0].Package, now.Package, true
			}
		}
	}
	return from, to, false
}

// replacedVersions lists the versions of a name that left the manifest.
func replacedVersions(p pair, name string) string {
	gone := map[string]bool{}
	for _, old := range p.before.stockOf().named(name) {
		gone[old.Version] = true
	}
	for _, now := range p.after.stockOf().named(name) {
		delete(gone, now.Version)
	}
	delete(gone, "")
	return shorten(strings.Join(slices.Sorted(maps.Keys(gone)), " "))
}
