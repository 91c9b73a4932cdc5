package allowlist

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/allowlist/internal/manifest"
)

// successors returns the head's manifests that now govern what a manifest did, nearest first.
// It reports false if that project is gone, so that its registries, hashes and safeguards may go too.
func (c *comparison) successors(p pair) ([]*sheet, bool) {
	at := p.before.place()
	project := []*sheet{p.before}
	switch {
	case p.after.exists:
		return c.head.above(at), true
	case p.before.Generated || len(p.before.Packages) == 0:
		names := c.base.manifestsIn(at)
		if len(c.head.manifestsIn(at)) > 0 || len(names) <= 1 && len(c.head.list(at.folder)) > 0 {
			return c.head.above(at), true
		}
		for _, name := range names {
			project = append(project, c.base.parse(name))
		}
	}
	for _, s := range project {
		for _, old := range s.Packages {
			if heir := c.arrivedIn[subject{s.Ecosystem, s.fold(old.Name)}]; heir != nil {
				return c.head.above(heir.place()), true
			}
		}
	}
	return nil, false
}

// weakest returns the weakest safeguard of each kind, from the first manifest that has that kind.
func (c *comparison) weakest(sheets ...*sheet) map[string]manifest.Safeguard {
	found := map[string]manifest.Safeguard{}
	for _, s := range slices.Backward(sheets) {
		c.budget.steps += stepsPerVersion * len(s.Safeguards)
		for _, g := range slices.SortedStableFunc(slices.Values(s.Safeguards), func(a, b manifest.Safeguard) int { return cmp.Compare(b.Strength, a.Strength) }) {
			found[g.Kind] = g
		}
	}
	return found
}

// compareSafeguards records the settings that a manifest weakens or loses, and its new install scripts.
func (c *comparison) compareSafeguards(p pair) {
	if len(p.before.Safeguards)+len(p.after.Safeguards) == 0 {
		return
	}
	heirs, lives := c.successors(p)
	if !lives {
		return
	}
	// A new file may be one that moved, and may overrule one beside or above it.
	earlier := slices.Concat([]*sheet{p.before}, c.base.above(p.after.place()))
	if !p.before.exists {
		earlier = append(earlier, c.deleted...)
	}
	was, is := c.weakest(earlier...), c.weakest(slices.Concat([]*sheet{p.after}, heirs)...)
	own := c.weakest(p.after, p.before)
	for _, kind := range slices.Sorted(maps.Keys(own)) {
		old, now := was[kind], is[kind]
		if now.Strength >= old.Strength {
			continue
		}
		found := Change{Kind: Weakened, Ecosystem: p.after.Ecosystem, Path: p.after.path, Previous: shorten(old.Text)}
		if now == own[kind] {
			found.Line, found.Detail = now.Line, shorten(now.Text)
		}
		if now.Script {
			found.Kind = ScriptAdded
		}
		c.changes = append(c.changes, found)
	}
}

// findLostRegistries records the registries that a project stops using, so that their names fall to the public one.
func (c *comparison) findLostRegistries(p pair) {
	if len(p.before.Registries) == 0 || p.before.Generated {
		return
	}
	heirs, lives := c.successors(p)
	if !lives {
		return
	}
	// In npm a registry serves only the scope that it is set for.
	key := func(r manifest.Registry) manifest.Registry {
		if p.after.Ecosystem != manifest.NPM {
			r.Name = ""
		}
		return manifest.Registry{Name: r.Name, Address: strings.TrimPrefix(r.Address, address.Insecure)}
	}
	kept, replaced := map[manifest.Registry]bool{}, map[string]bool{}
	for _, s := range append([]*sheet{p.after}, heirs...) {
		// The index of one requirements file does not serve another.
		if _, changed := c.changed[s.path]; s.Ecosystem == manifest.PyPI && mayBeIncluded(s.path) && !changed && !p.after.uses(s.path) {
			continue
		}
		for _, r := range s.Registries {
			kept[key(r)] = true
		}
	}
	// A registry that now stands beside the public one no longer keeps its names from it.
	isSole := func(r manifest.Registry) bool { return r.Sole }
	if slices.ContainsFunc(p.before.Registries, isSole) && !slices.ContainsFunc(p.after.Registries, isSole) {
		was := key(p.before.Registries[slices.IndexFunc(p.before.Registries, isSole)])
		kept[was] = kept[was] && !slices.ContainsFunc(p.after.Registries, func(r manifest.Registry) bool { return key(r) == was })
	}
	for _, r := range p.after.Registries {
		// What takes a registry's place is judged as a new one.
		replaced[r.Name] = replaced[r.Name] || !p.before.stockOf().usesRegistry(r.Address)
	}
	for _, r := range p.before.Registries {
		if !r.Public && !kept[key(r)] && !replaced[r.Name] && key(r).Address != manifest.DefaultRegistry[p.after.Ecosystem] {
			c.changes = append(c.changes, Change{Kind: RegistryLost, Ecosystem: p.after.Ecosystem, Source: r.Address, Path: p.after.path})
		}
	}
}

// findScriptedPackages records the packages in a lock that run a script on install, and did not before.
func (c *comparison) findScriptedPackages(p pair) {
	for _, now := range p.after.Packages {
		if !now.Scripted || c.head.isLocal(now) {
			continue
		}
		// Not every layout of a lock tells, so in a new one the same version is taken to be as it was.
		known := c.known(p).named(p.after.fold(now.Name))
		if c.budget.spend(p.after.path, len(known)) && !slices.ContainsFunc(known, func(old manifest.Package) bool {
			return old.Scripted || old.Version == now.Version && old.Role == manifest.Locked && p.before.Edges != p.after.Edges
		}) {
			c.changes = append(c.changes, p.after.change(ScriptAdded, now))
		}
	}
}

// runByName holds the files that run on install just by lying beside a package's manifest.
var runByName = map[string]string{"binding.gyp": manifest.NPM, "build.rs": manifest.Cargo, "pdm_build.py": manifest.PyPI, "hatch_build.py": manifest.PyPI}

func (c *comparison) findScriptFiles(paths []string) {
	moved := map[string]bool{}
	for _, name := range paths {
		if file := c.changed[name]; file.Removed() && runByName[path.Base(name)] != "" {
			moved[file.Before.ID] = true
		}
	}
	for _, name := range paths {
		file, ecosystem := c.changed[name], runByName[path.Base(name)]
		if ecosystem != "" && file.Added() && !moved[file.After.ID] && !inFixture(name) && c.head.has(path.Join(path.Dir(name), manifest.Describes[ecosystem])) {
			c.changes = append(c.changes, Change{Kind: ScriptAdded, Ecosystem: ecosystem, Path: name, Detail: path.Base(name)})
		}
	}
}

// losesGuard reports whether a deleted file that is not read held hashes, registries or safeguards for a project that stays.
func (c *comparison) losesGuard(name string) bool {
	folder := path.Dir(name)
	if base := path.Base(folder); base == ".mvn" || base == "gradle" {
		folder = path.Dir(folder)
	}
	if !manifest.Guards(name) || inFixture(name) || len(c.head.list(folder)) == 0 {
		return false
	}
	return !slices.ContainsFunc(c.base.list(folder), func(entry fs.DirEntry) bool {
		other := path.Join(folder, entry.Name())
		format, recognised := manifest.FormatOf(other)
		return recognised && (!format.Readable() || format.Scripted) && !manifest.Guards(other) && !c.head.has(other)
	})
}
