package allowlist

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// goesToRegistry reports whether a package that the base took only from a
// repository, a URL or the workspace is now asked for by name, which anyone may
// hold. A Go module's name is its address, so it cannot change hands this way.
func (c *comparison) goesToRegistry(p pair, now manifest.Package, known []manifest.Package) bool {
	if p.after.Ecosystem == manifest.Go || !installs(now) || !byName(now) ||
		slices.ContainsFunc(known, func(old manifest.Package) bool { return old.Role == manifest.Locked && byName(old) }) {
		return false
	}
	elsewhere := false
	for _, old := range known {
		if !installs(old) || old.Role == manifest.Inherited {
			continue
		}
		if byName(old) && (p.after.Ecosystem != manifest.NPM || !c.isMember(c.base, p.before, old)) {
			return false
		}
		elsewhere = true
	}
	return elsewhere && (now.Source != "" || p.after.Generated || !c.isOwn(c.head, p.after, now) && !c.head.redirects(p.after, now))
}

// redirects reports whether an override above a manifest takes a name from somewhere other than a registry.
func (t *tree) redirects(s *sheet, p manifest.Package) bool {
	return slices.ContainsFunc(t.above(s.place()), func(other *sheet) bool {
		return t.governs(other, s) && slices.ContainsFunc(t.resolve(other.path).stockOf().named(s.fold(p.Name)), func(pin manifest.Package) bool {
			return pin.Role == manifest.Pin && !byName(pin) && other.path != s.path
		})
	})
}

// checkDeparted finds the members that left a workspace and are still asked
// for. Only npm and Maven look for a bare name among members, and then in a registry.
func (c *comparison) checkDeparted() {
	departed := map[string]map[string]string{} // the version of each name, by the workspace's root
	note := func(root, member *sheet) {
		if member.Name == "" {
			return
		}
		if departed[root.path] == nil {
			departed[root.path] = map[string]string{}
		}
		departed[root.path][member.Name] = member.Version
	}
	for _, p := range c.pairs {
		before, after := p.before, p.after
		if before.Ecosystem != manifest.NPM && before.Ecosystem != manifest.Maven || !before.exists || after.err != nil {
			continue
		}
		if !slices.Equal(before.Members, after.Members) {
			for _, folder := range c.base.memberFolders(before) {
				if !after.hasMember(folder) {
					note(before, c.base.parse(path.Join(folder, manifest.Describes[before.Ecosystem])))
				}
			}
		}
		if before.Name != after.Name {
			for _, root := range c.base.above(before.place()) {
				if root.hasMember(before.place().folder) {
					note(root, before)
				}
			}
		}
	}
	for _, root := range slices.Sorted(maps.Keys(departed)) {
		c.checkDependents(c.base.parse(root), departed[root])
	}
}

func (c *comparison) checkDependents(root *sheet, departed map[string]string) {
	folders := append([]string{root.place().folder}, c.base.memberFolders(root)...)
	if len(folders) > maxFollowed {
		c.unread(root.path, 0, fmt.Sprintf("a member leaves, and more than the limit of %d others may need it", maxFollowed))
		return
	}
	for _, folder := range folders {
		s := c.head.resolve(path.Join(folder, manifest.Describes[root.Ecosystem]))
		for _, p := range s.Packages {
			version, left := departed[p.Name]
			if left && p.Role == manifest.Declared && p.Source == "" && versions.Satisfies(s.Ecosystem, p.Version, version) && !c.isMember(c.head, s, p) {
				found := s.change(SourceChanged, p)
				found.Usual = c.head.registryOf(s, p)
				c.changes = append(c.changes, found)
			}
		}
	}
}
