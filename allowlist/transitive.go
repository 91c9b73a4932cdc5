package allowlist

import (
	"cmp"
	"path"
	"slices"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// markTransitive marks the new dependencies in a manifest that only others need.
func (c *comparison) markTransitive(p pair, changes []Change) {
	var direct, pulled map[string]bool
	for i, found := range changes {
		if !found.needsEntry() {
			continue
		}
		name := p.after.fold(found.Name)
		mentions := p.after.stockOf().named(name)
		indirect := slices.ContainsFunc(mentions, func(m manifest.Package) bool { return m.Role == manifest.Indirect })
		if slices.ContainsFunc(mentions, isDeclared) {
			continue
		}
		if direct == nil {
			direct = c.directNames(p.after)
			pulled = c.pulledIn(p, direct)
		}
		changes[i].Transitive = (indirect || pulled[name]) && !direct[name] &&
			!slices.ContainsFunc(mentions, func(m manifest.Package) bool { return m.Alias != "" && direct[m.Alias] }) &&
			!c.isImported(p.after, name)
	}
}

// markExported marks what a requirements file pins at the version that a lock beside it shows to be transitive.
func (c *comparison) markExported() {
	type locked struct{ folder, name string }
	proven := map[locked]string{}
	for _, found := range c.changes {
		if found.Ecosystem == manifest.PyPI && found.Generated && found.Transitive {
			folder := path.Dir(found.Path)
			proven[locked{folder, found.Name}] = found.Version
			proven[locked{path.Join(folder, "requirements"), found.Name}] = found.Version
		}
	}
	for i, found := range c.changes {
		version, ok := proven[locked{path.Dir(found.Path), found.Name}]
		if ok && found.Ecosystem == manifest.PyPI && found.Kind == Added && path.Ext(found.Path) == ".txt" && versions.Same(manifest.PyPI, version, found.Version) {
			c.changes[i].Transitive = true
		}
	}
}

func isDeclared(p manifest.Package) bool {
	return p.Role == manifest.Declared || p.Role == manifest.Inherited
}

// directNames returns what the project itself asks for, by the word of a lock
// and of the manifests that belong to it.
func (c *comparison) directNames(lock *sheet) map[string]bool {
	direct := map[string]bool{}
	for _, name := range lock.Roots {
		direct[lock.fold(name)] = true
	}
	sheets := []*sheet{lock}
	for _, name := range c.head.manifestsIn(lock.place()) {
		// A requirements file beside a lock is judged by itself, and is often an export of it.
		if !lock.Generated || lock.Ecosystem != manifest.PyPI || !mayBeIncluded(name) {
			sheets = append(sheets, c.head.resolve(name))
		}
	}
	for _, p := range c.pairs {
		if p.after.Ecosystem == lock.Ecosystem && lock.Ecosystem != manifest.Go && c.head.governs(lock, p.after) {
			sheets = append(sheets, p.after)
		}
	}
	for _, s := range sheets {
		for _, p := range s.Packages {
			if isDeclared(p) {
				direct[s.fold(p.Name)] = true
			}
		}
	}
	return direct
}

// pulledIn returns the names in a lock that can be reached from one that is
// direct or was already there. A new direct one is judged for itself.
func (c *comparison) pulledIn(p pair, direct map[string]bool) map[string]bool {
	lock := p.after
	calledBy := map[string][]manifest.Package{}
	var queue []manifest.Package
	for _, locked := range lock.Packages {
		name, called := lock.fold(locked.Name), lock.fold(cmp.Or(locked.Alias, locked.Name))
		calledBy[called] = append(calledBy[called], locked)
		if direct[name] || direct[called] || slices.ContainsFunc(c.known(p).named(name), installs) {
			queue = append(queue, locked)
		}
	}
	pulled := map[string]bool{}
	for i := 0; i < len(queue); i++ {
		for _, need := range credibleNeeds(p, queue[i]) {
			need = lock.fold(need)
			for _, locked := range calledBy[need] {
				pulled[lock.fold(locked.Name)] = true
				queue = append(queue, locked)
			}
			delete(calledBy, need)
		}
	}
	return pulled
}

// credibleNeeds leaves out what a package is said to need now although the
// very same version did not before.
func credibleNeeds(p pair, now manifest.Package) []string {
	if p.after.Edges == "" || p.after.Edges != p.before.Edges {
		return now.Needs
	}
	var needs []string
	unchanged := false
	for _, old := range p.before.stockOf().named(p.after.fold(now.Name)) {
		if old.Version == now.Version && old.Revision == now.Revision {
			unchanged, needs = true, append(needs, old.Needs...)
		}
	}
	if unchanged {
		return needs
	}
	return now.Needs
}
