package allowlist

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/text/lazy"
)

// copies matches a folder that may hold copies of dependencies.
var copies = lazy.Regexp(`(^|/)(vendor|node_modules|_vendor|bower_components|Pods|\.yarn/cache)/`)

func inVendor(name string) bool { return copies.MatchString(name) }

// checkVendored judges the changed files that are copies of dependencies, and returns the others.
func (c *comparison) checkVendored() []string {
	var others []string
	edited := map[string]bool{}
	for _, name := range c.paths {
		found, vendored := c.vendored(name)
		if !vendored {
			others = append(others, name)
		} else if key := cmp.Or(found.Name, found.Path) + " " + string(found.Kind); found.Kind != "" && !edited[key] {
			edited[key] = true
			c.changes = append(c.changes, found)
		}
	}
	return others
}

// vendored reports whether a file is a copy of a dependency, and what is wrong with its change, if anything.
func (c *comparison) vendored(name string) (Change, bool) {
	if !inVendor(name) {
		return Change{}, false
	}
	file := c.changed[name]
	folder := "."
	for element := range strings.SplitSeq(path.Dir(name), "/") {
		folder = path.Join(folder, element)
		rest := strings.TrimPrefix(name, folder+"/")
		list := path.Join(folder, "modules.txt")
		crate, _, _ := strings.Cut(rest, "/")
		checksums := path.Join(folder, crate, ".cargo-checksum.json")
		switch {
		case element != "vendor" && element != "node_modules" || name == list:
		case inFixture(folder + "/"):
			return Change{}, false
		case element == "node_modules":
			if file.Removed() {
				return Change{}, true
			}
			return Change{Kind: Unread, Path: folder, Detail: "installed packages are committed here"}, true
		case c.head.has(checksums) || c.base.has(checksums):
			return c.vendoredCrate(path.Join(folder, crate), name), true
		case c.head.has(list) || c.base.has(list):
			// Go vendors nothing whose first element lacks a dot, so that is another language's.
			if strings.Contains(crate, ".") && crate != rest || path.Ext(name) == ".go" {
				return c.vendoredGo(list, name, rest), true
			}
		case path.Ext(name) == ".gem" && !file.Added() && !file.Removed():
			return Change{Kind: VendorEdited, Ecosystem: manifest.Gem, Name: strings.TrimSuffix(path.Base(name), ".gem"), Path: name}, true
		case path.Ext(name) == ".go" && !file.Removed() && c.head.has(path.Join(path.Dir(folder), "go.mod")):
			return Change{Kind: Unread, Path: folder, Detail: "it has no modules.txt"}, true
		}
	}
	return c.vendoredElsewhere(name)
}

// vendoredElsewhere judges a copy that no list describes. A manifest among such copies is judged as any other.
func (c *comparison) vendoredElsewhere(name string) (Change, bool) {
	folder := name[:copies.FindStringIndex(name)[1]-1]
	if c.changed[name].Removed() || Recognises(name) || inFixture(name) || strings.HasPrefix(path.Base(name), ".git") || path.Base(name) == ".keep" {
		return Change{}, false
	}
	// Away from a manifest, these are ordinary words, as in a shop's src/vendor.
	if word := path.Base(folder); word == "vendor" || word == "Pods" {
		if _, ok := c.besideManifest[folder]; !ok {
			c.besideManifest[folder] = slices.ContainsFunc(c.head.list(path.Dir(folder)), func(entry fs.DirEntry) bool { return Recognises(entry.Name()) })
		}
		if !c.besideManifest[folder] {
			return Change{}, false
		}
	}
	return Change{Kind: VendorUnchecked, Path: folder}, true
}

// vendoredGo tells edits from what `go mod vendor` does: it writes the modules whose version moved, and adds
// or drops whole packages of the others. What it writes cannot be checked, since go.sum hashes whole modules.
func (c *comparison) vendoredGo(list, name, rest string) Change {
	file := c.changed[name]
	before, after := c.base.resolve(list), c.head.resolve(list)
	if !after.exists && file.Removed() || after.err != nil {
		return Change{}
	}
	if !before.exists || before.err != nil {
		return Change{Kind: Unread, Path: path.Dir(list), Detail: "the base has no vendored code to compare it with"}
	}
	folder := path.Dir(rest)
	old, had := vendoredModule(before, folder)
	now, has := vendoredModule(after, folder)
	edit := Change{Kind: VendorEdited, Ecosystem: manifest.Go, Name: now.Name, Version: now.Version, Path: name, Generated: true}
	wasListed, isListed := slices.Contains(old.Needs, folder), slices.Contains(now.Needs, folder)
	honest, plausible := false, false
	switch {
	case file.Removed() && (!isListed || path.Base(name) == "go.mod" || path.Base(name) == "go.sum"):
		honest = true
	case (file.Added() || file.Removed()) && strings.HasPrefix(path.Base(name), "."):
		honest = true // Go builds no such file, and .gitignore often decides whether it is here
	case !has:
		edit.Name = folder
	case now.Path != "":
		plausible = !c.head.isLocal(now)
		honest = !plausible && c.isCopy(name, path.Join(now.Path, strings.TrimPrefix(rest, now.Name)))
	case !had || old.Name != now.Name || old.Version != now.Version || old.Source != now.Source:
		required := c.head.resolve(path.Join(manifest.Home(list), "go.mod")).stockOf().named(now.Name)
		plausible = len(required) == 0 || slices.ContainsFunc(required, func(p manifest.Package) bool { return p.Version == now.Version })
	case file.Added() && !wasListed:
		// Licences and embedded files come along with a package.
		plausible = isListed || path.Ext(name) != ".go" && !slices.Equal(old.Needs, now.Needs)
	default:
		honest = file.Before.ID == file.After.ID && file.After.ID != ""
	}
	if honest {
		return Change{}
	}
	if plausible {
		edit.Kind = VendorUnchecked
	}
	return edit
}

// vendoredModule returns the module that a vendored folder belongs to.
func vendoredModule(list *sheet, folder string) (nearest manifest.Package, found bool) {
	for name := folder; name != "."; name = path.Dir(name) {
		for _, module := range list.stockOf().packages[name] {
			if slices.Contains(module.Needs, folder) {
				return module, true
			}
			if installs(module) && !found {
				nearest, found = module, true
			}
		}
	}
	return nearest, found
}

// isCopy reports whether a changed file is the same as another in the head, or gone like it.
func (c *comparison) isCopy(name, original string) bool {
	if other, ok := c.changed[original]; ok && other.After.ID != "" {
		return other.After.ID == c.changed[name].After.ID
	}
	copied, copyErr := c.head.read(name)
	source, sourceErr := c.head.read(original)
	return (copyErr == nil) == (sourceErr == nil) && bytes.Equal(copied, source)
}

func (c *comparison) vendoredCrate(folder, name string) Change {
	before, after := c.base.parse(path.Join(folder, "Cargo.toml")), c.head.parse(path.Join(folder, "Cargo.toml"))
	found := Change{Kind: VendorEdited, Ecosystem: manifest.Cargo, Name: path.Base(folder), Version: after.Version, Path: name, Generated: true}
	if !after.exists && c.changed[name].Removed() {
		return Change{}
	}
	// A crate from a repository changes without a new version; its lock entry moves instead.
	// The checksums beside a new copy come with the change, so they show nothing.
	if !before.exists || !after.exists || before.Version != after.Version || c.lockMoved(after) {
		found.Kind = VendorUnchecked
	}
	return found
}

// lockMoved reports whether the lock above a vendored crate installs it at a version or revision that it did not before.
func (c *comparison) lockMoved(crate *sheet) bool {
	for _, lock := range c.head.above(place{manifest.Cargo, path.Dir(path.Dir(crate.path))}) {
		name := crate.fold(crate.Name)
		for _, now := range lock.stockOf().named(name) {
			if lock.Generated && now.Version == crate.Version {
				return !slices.ContainsFunc(c.base.parse(lock.path).stockOf().named(name), func(old manifest.Package) bool {
					return old.Version == now.Version && old.Revision == now.Revision
				})
			}
		}
	}
	return false
}
