package allowlist

import (
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

func (c *comparison) compareHashes(p pair, now manifest.Package, known []manifest.Package) {
	steps := len(known) + len(p.after.stockOf().named(p.after.fold(now.Name)))
	if p.after.Ecosystem == manifest.PyPI {
		steps *= stepsPerVersion // its versions are parsed to be compared
	}
	switch {
	case !c.budget.spend(p.after.path, steps):
	case hashChanged(p.after, now, known):
		c.changes = append(c.changes, p.after.change(HashChanged, now))
	case hashLost(p, now):
		c.changes = append(c.changes, p.after.change(HashLost, now))
	}
}

// sameRelease takes a version for the same bytes in every registry. Elsewhere it is only a label.
func sameRelease(s *sheet, a, b manifest.Package) bool {
	return a.Revision == b.Revision && isComparable(a, b) && versions.Same(s.Ecosystem, a.Version, b.Version)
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

// hashLost reports whether a file keeps none of the hashes that it had for a release, or has none for the one that replaces it.
func hashLost(p pair, now manifest.Package) bool {
	// npm's tools move to other algorithms by themselves, and Go checks a new sum against its public log.
	if !p.before.stockOf().hashed || p.after.Ecosystem == manifest.Go || p.after.Ecosystem == manifest.NPM && len(now.Hashes) > 0 {
		return false
	}
	had := digestsOf(p.before, now)
	if name := p.after.fold(now.Name); len(had) == 0 {
		return byName(now) && p.before.hashes(name) && !p.after.hashes(name)
	}
	kept := digestsOf(p.after, now)
	for digest := range had {
		if kept[digest] {
			return false
		}
	}
	return len(kept) == 0 || len(now.Hashes) > 0
}

func (s *sheet) hashes(name string) bool {
	return slices.ContainsFunc(s.stockOf().named(name), func(p manifest.Package) bool { return len(p.Hashes) > 0 })
}

// findLostHashes records the dependencies that stay while their entries, or the whole lock, go.
// If the file has no hash left, one change stands for those that were found from the index first on.
func (c *comparison) findLostHashes(p pair, first int) {
	if !p.before.stockOf().hashed {
		return
	}
	if isChecksums(p.after.path) {
		c.findLostSums(p)
	} else if p.before.Generated || !p.after.exists {
		c.findUnlocked(p)
	}
	if p.after.stockOf().hashed {
		return
	}
	isLoss := func(found Change) bool { return found.Kind == HashLost }
	if slices.ContainsFunc(c.changes[first:], isLoss) {
		c.changes = append(c.changes[:first], slices.DeleteFunc(c.changes[first:], isLoss)...)
		c.changes = append(c.changes, p.after.change(HashLost, manifest.Package{}))
	}
}

func (c *comparison) findLostSums(p pair) {
	for _, required := range c.head.resolve(strings.TrimSuffix(p.after.path, ".sum") + ".mod").Packages {
		summed := func(s *sheet) bool {
			return slices.ContainsFunc(s.stockOf().named(required.Name), func(sum manifest.Package) bool { return sum.Version == required.Version })
		}
		if installs(required) && required.Source == "" && !summed(p.after) && (summed(p.before) || p.before.hashes(required.Name) && !p.after.hashes(required.Name)) {
			required.Line = 0
			c.changes = append(c.changes, p.after.change(HashLost, required))
		}
	}
}

func (c *comparison) findUnlocked(p pair) {
	heirs, _ := c.successors(p)
	// What a workspace's members need is not looked up, so there any other lock will do.
	if !p.after.exists && p.before.Generated && !slices.ContainsFunc(heirs, func(s *sheet) bool { return s.stockOf().hashed }) &&
		slices.ContainsFunc(heirs, func(s *sheet) bool { return s.place() == p.before.place() && len(s.Members) > 0 }) {
		c.changes = append(c.changes, p.after.change(HashLost, manifest.Package{}))
	}
	for _, s := range heirs {
		if s.Generated || s.place() != heirs[0].place() || p.after.exists && !c.head.governs(p.after, s) {
			continue
		}
		for _, needed := range s.Packages {
			name := s.fold(needed.Name)
			if isDeclared(needed) && byName(needed) && needed.Path == "" && !needed.Shared && !needed.Unlisted &&
				p.before.hashes(name) && len(p.after.stockOf().named(name)) == 0 && !c.isOwn(c.head, s, needed) &&
				!slices.ContainsFunc(heirs, func(other *sheet) bool { return other.hashes(name) }) {
				needed.Line = 0
				c.changes = append(c.changes, p.after.change(HashLost, needed))
			}
		}
	}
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
