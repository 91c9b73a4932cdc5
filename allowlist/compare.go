package allowlist

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/allowlist/internal/manifest"
	"exitcheck/change"
)

// maxMentions is how often one manifest may mention one name, which bounds the work of comparing them.
const maxMentions = 2000

// compare records the changes in one manifest.
func (c *comparison) compare(p pair) {
	before, after := p.before, p.after
	for _, mentions := range after.stockOf().packages {
		if len(mentions) > maxMentions {
			after.err = fmt.Errorf("one package is mentioned more than the limit of %d times", maxMentions)
		}
	}
	if name := path.Base(after.path); after.err != nil && after.Ecosystem == manifest.PyPI && mayBeIncluded(name) &&
		(!strings.Contains(name, "requirements") || manifest.InDocuments(after.path) && errors.Is(after.err, manifest.ErrProse)) {
		// A folder named requirements may hold prose, and so may a file of that name among documents.
		if !errors.Is(after.err, manifest.ErrProse) || len(before.Packages) > 0 || c.head.builds(after.path) {
			c.unread(after.path, 0, reason(after.err))
		}
		return
	}
	if after.err != nil {
		c.changes = append(c.changes, Change{Kind: Unreadable, Ecosystem: after.Ecosystem, Path: after.path, Detail: reason(after.err)})
		return
	}
	if before.err != nil {
		c.changes = append(c.changes, Change{Kind: BaseUnreadable, Ecosystem: after.Ecosystem, Path: after.path, Detail: reason(before.err)})
	}
	if c.changed[after.path].After.Mode == change.Symlink {
		c.unread(after.path, 0, "it is a symbolic link, so later edits to its target may go unseen")
	}
	c.compareUnread(p)
	c.compareRegistries(p)
	c.findLostRegistries(p)
	c.compareSafeguards(p)
	c.findScriptedPackages(p)
	c.findDowngrades(p)

	first := len(c.changes)
	for _, dependency := range after.Packages {
		if c.head.stopped() {
			return
		}
		c.comparePackage(p, dependency)
	}
	c.markTransitive(p, c.changes[first:])
	c.findLostHashes(p, first)

	for _, old := range before.Packages {
		name := before.fold(old.Name)
		if installs(old) && !c.base.isLocal(old) && !slices.ContainsFunc(after.stockOf().named(name), installs) &&
			!slices.ContainsFunc(c.arrived[before.Ecosystem].named(name), installs) {
			c.changes = append(c.changes, before.change(Removed, old))
		}
	}
}

// installs reports whether a mention puts the package in the build.
func installs(p manifest.Package) bool { return p.Role != manifest.Pin && p.Role != manifest.Checksum }

func byName(p manifest.Package) bool { return p.Registry || p.Source == "" }

func (s *sheet) change(kind Kind, p manifest.Package) Change {
	return Change{
		Kind: kind, Ecosystem: s.Ecosystem, Name: p.Name, Version: p.Version, Range: p.Range, Revision: p.Revision,
		Path: s.path, Line: p.Line, Generated: s.Generated,
	}
}

func (c *comparison) compareRegistries(p pair) {
	standard := manifest.DefaultRegistry[p.after.Ecosystem]
	for _, registry := range p.after.Registries {
		if p.before.stockOf().usesRegistry(registry.Address) && registry.Address != standard {
			continue
		}
		allowed := false
		if known := c.known(p); registry.Address == standard {
			// Going to the public registry is how a private name gets taken over.
			allowed = !known.declares(registry.Name, func(a string) bool { return strings.TrimPrefix(a, address.Insecure) != standard }) ||
				known.declares(registry.Name, func(a string) bool { return a == standard })
		} else {
			allowed = known.usesRegistry(registry.Address) || c.projectsBeside(p.after).usesRegistry(registry.Address)
		}
		if !allowed {
			c.changes = append(c.changes, Change{
				Kind: RegistryAdded, Ecosystem: p.after.Ecosystem, Source: registry.Address,
				Path: p.after.path, Line: registry.Line, Generated: p.after.Generated,
			})
		}
	}
}

func (k *stock) declares(name string, matches func(address string) bool) bool {
	return k.some(func(k *stock) bool {
		return slices.ContainsFunc(k.declared, func(r manifest.Registry) bool { return r.Name == name && matches(r.Address) })
	})
}

func (c *comparison) comparePackage(p pair, now manifest.Package) {
	name := p.after.fold(now.Name)
	here := p.before.stockOf().named(name)
	if slices.ContainsFunc(here, func(old manifest.Package) bool { return old.Origin != "" }) &&
		!slices.ContainsFunc(here, func(old manifest.Package) bool { return old.Origin == now.Origin }) && now.Origin != "" && now.Source == "" {
		c.unread(p.after.path, now.Line, shorten(now.Name+" is now downloaded from "+now.Origin))
	}
	same := func(old manifest.Package) bool {
		return old.Version == now.Version && old.Revision == now.Revision && installs(old) == installs(now)
	}
	if slices.ContainsFunc(here, func(old manifest.Package) bool { return same(old) && old.Source == now.Source }) {
		c.compareHashes(p, now, here)
		return
	}
	known := c.known(p).named(name)
	c.compareHashes(p, now, known)
	if now.Role == manifest.Checksum || !c.budget.spend(p.after.path, stepsPerChange+len(p.after.stockOf().named(name))) {
		return
	}
	if c.head.isLocal(now) {
		c.compareLocal(p, now, known)
		return
	}
	// A package that the project used to build itself is new when it comes from elsewhere.
	present := slices.ContainsFunc(known, func(old manifest.Package) bool { return installs(old) && !c.base.isLocal(old) })
	present = present || c.memberDeclared(p.after, now) || c.siblingDeclared(p.after, now) ||
		slices.ContainsFunc(c.projectsBeside(p.after).named(name), installs)
	if !present && now.Source == "" && c.isOwn(c.head, p.after, now) {
		return
	}
	if now.Role == manifest.Inherited && c.head.inherits(p.after, now) {
		return
	}

	found := p.after.change(VersionChanged, now)
	// Dropping the registry that a manifest chose for a name hands the name to the public one.
	if now.Source == "" && !p.after.Generated && isDeclared(now) && len(here) > 0 && !slices.ContainsFunc(here, func(old manifest.Package) bool { return !old.Registry }) {
		now.Source, now.Registry = manifest.DefaultRegistry[p.after.Ecosystem], true
	}
	if !c.isUsualSource(p, now, known) {
		found.Kind, found.Source = SourceChanged, now.Source
	}
	if len(here) == 0 {
		here = known
	}
	switch {
	case !present && installs(now):
		found.Kind = Added
		if found.Source == "" {
			found.Usual = c.head.sourceOf(p.after, now)
		}
	case found.Kind == VersionChanged && c.goesToRegistry(p, now, known):
		found.Kind, found.Usual = SourceChanged, c.head.registryOf(p.after, now)
	case found.Kind == VersionChanged && slices.ContainsFunc(here, same):
		return
	case found.Kind == VersionChanged && !installs(now) && now.Version == "":
		return
	default:
		found.Previous = replacedVersions(p, name)
	}
	found.Settled = (now.Range || now.Version == "") && c.head.locks(p.after, now)
	c.changes = append(c.changes, found)
}

// isUsualSource reports whether the base got, or would have got, the package from the same place.
func (c *comparison) isUsualSource(p pair, now manifest.Package, known []manifest.Package) bool {
	if now.Source == "" || slices.ContainsFunc(known, func(old manifest.Package) bool {
		return old.Source == now.Source || old.Source == address.Insecure+now.Source
	}) {
		return true
	}
	if !now.Registry {
		return false
	}
	standard := now.Source == manifest.DefaultRegistry[p.after.Ecosystem]
	if slices.ContainsFunc(known, func(old manifest.Package) bool { return old.Registry }) {
		// Leaving a mirror for the public registry is safe where the hash shows the same bytes.
		return standard && slices.ContainsFunc(known, func(old manifest.Package) bool {
			return slices.ContainsFunc(now.Hashes, func(h manifest.Hash) bool { return slices.Contains(old.Hashes, h) })
		})
	}
	if c.known(p).usesRegistry(now.Source) {
		return true
	}
	onlyOthers := false
	for _, old := range p.before.Packages {
		if old.Source == "" {
			return standard
		}
		onlyOthers = onlyOthers || old.Registry
	}
	return standard && !onlyOthers
}
