package allowlist

import (
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

func (c *comparison) compareHashes(p pair, now manifest.Package, known []manifest.Package) {
	switch {
	case hashChanged(p.after, now, known):
		c.changes = append(c.changes, p.after.change(HashChanged, now))
	case hashLost(p, now):
		c.changes = append(c.changes, p.after.change(HashLost, now))
	}
}

// sameRelease takes a version for the same bytes in every registry. Elsewhere it is only a label.
func sameRelease(s *sheet, a, b manifest.Package) bool {
	return a.Revision == b.Revision && (a.Source == b.Source || byName(a) && byName(b)) && versions.Same(s.Ecosystem, a.Version, b.Version)
}

func hashChanged(s *sheet, now manifest.Package, known []manifest.Package) bool {
	if len(now.Hashes) == 0 {
		return false
	}
	had, kinds := map[manifest.Hash]bool{}, map[string]bool{}
	for _, old := range known {
		if sameRelease(s, old, now) {
			for _, hash := range old.Hashes {
				had[hash], kinds[hash.Kind] = true, true
			}
		}
	}
	differs := slices.ContainsFunc(now.Hashes, func(h manifest.Hash) bool { return kinds[h.Kind] && !had[h] })
	// Trading the strongest hash for one that cannot be compared with it is a change too.
	weakened := kinds["sha512"] && !slices.ContainsFunc(now.Hashes, func(h manifest.Hash) bool { return had[h] || strings.HasPrefix(h.Kind, "yarn") })
	if !differs && !weakened {
		return false
	}
	for _, hash := range now.Hashes {
		delete(had, hash)
	}
	return !s.OpenHashes || len(had) > 0
}

// hashLost reports whether a file that still has hashes keeps none of those that it had for a release.
func hashLost(p pair, now manifest.Package) bool {
	// npm's tools move to other algorithms by themselves, and Go checks a new sum against its public log.
	if !p.after.stockOf().hashed || p.after.Ecosystem == manifest.Go || p.after.Ecosystem == manifest.NPM && len(now.Hashes) > 0 {
		return false
	}
	had := digestsOf(p.before, now)
	if len(had) == 0 {
		return false
	}
	kept := digestsOf(p.after, now)
	for digest := range had {
		if kept[digest] {
			return false
		}
	}
	return len(kept) == 0 || len(now.Hashes) > 0
}

func digestsOf(s *sheet, release manifest.Package) map[string]bool {
	digests := map[string]bool{}
	for _, p := range s.stockOf().named(s.fold(release.Name)) {
		if sameRelease(s, p, release) {
			for _, hash := range p.Hashes {
				digests[hash.Value] = true
			}
		}
	}
	return digests
}
