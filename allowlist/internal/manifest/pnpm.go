package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	pnpmSections = []string{"dependencies", "devDependencies", "optionalDependencies", "configDependencies", "packageManagerDependencies"}
	// Up to version 6 a key starts with its registry, or with a slash for the usual one.
	pnpmOldKey = lazy.Regexp(`^([^/@]*)/((?:@[^/]+/)?[^/@]+)[/@](\d[^_(/]*)(?:[_(].*)?$`)
)

func (f *File) readPnpmLock(documents *document.Node) {
	for _, lock := range documents.Items() {
		f.Edges += lock.Get("lockfileVersion").Text()
		f.readPnpmDocument(lock)
	}
	f.refuseIf(f.Edges == "", "it has no lockfileVersion")
}

func (f *File) readPnpmDocument(lock *document.Node) {
	for _, importer := range append(lock.Get("importers").Fields(), lock) {
		for _, section := range pnpmSections {
			for _, field := range importer.Get(section).Fields() {
				reference := field
				if field.IsTable() {
					reference = field.Get("version")
				}
				f.Roots = append(f.Roots, pnpmTarget(field.Key, reference.Text()))
				if folder, ok := strings.CutPrefix(reference.Text(), "link:"); ok {
					f.addUnlisted(Package{Name: field.Key, Role: Locked, Path: path.Join(importer.Key, folder), Line: field.Line})
				}
			}
		}
	}
	// Version 9 keeps what a package needs apart, once for each set of peers.
	snapshots := map[string][]string{}
	for _, snapshot := range lock.Get("snapshots").Fields() {
		key, _, _ := strings.Cut(snapshot.Key, "(")
		snapshots[key] = append(snapshots[key], pnpmNeeds(snapshot)...)
	}
	// pnpm locks its own version in a document apart. That is the tool which installs, and no dependency.
	project := lock.Get("importers", ".")
	locksItself := project.Get("packageManagerDependencies") != nil && len(lock.Get("importers").Fields()) == 1 &&
		len(keysOf(project, "dependencies", "devDependencies", "optionalDependencies", "configDependencies")) == 0
	for _, entry := range lock.Get("packages").Fields() {
		p := pnpmPackage(entry)
		p.Needs = slices.Concat(pnpmNeeds(entry), snapshots[entry.Key])
		p.Scripted = entry.Get("requiresBuild").Text() == "true"
		if locksItself && (p.Name == "pnpm" || strings.HasPrefix(p.Name, "@pnpm/")) {
			p.Role = Pin
		}
		delete(snapshots, entry.Key)
		f.add(p)
	}
	for _, snapshot := range lock.Get("snapshots").Fields() {
		if key, _, _ := strings.Cut(snapshot.Key, "("); !strings.Contains(key, "@link:") {
			if _, alone := snapshots[key]; alone {
				f.addUnlisted(lockedFrom(pnpmKey(key, snapshot.Line), "", ""))
			}
		}
	}
}

func pnpmKey(key string, line int) Package {
	if match := pnpmOldKey.FindStringSubmatch(key); match != nil {
		p := Package{Name: match[2], Version: match[3], Line: line}
		if match[1] != "" {
			p.Source, p.Registry = registryAddress(strings.ReplaceAll(match[1], "+", ":")), true
		}
		return p
	}
	key, _, _ = strings.Cut(key, "(")
	name, spec := splitAt(key)
	return npmPackage(name, spec, line)
}

func pnpmPackage(entry *document.Node) Package {
	p := pnpmKey(entry.Key, entry.Line)
	resolution := entry.Get("resolution")
	if name := entry.Get("name").Text(); name != "" {
		if name != p.Name && p.Version != "" && resolution.Get("tarball") == nil && resolution.Get("type") == nil {
			entry.Fail("the entry's key and its name field name different packages")
		}
		p.Name = name
	}
	if version := entry.Get("version").Text(); version != "" {
		p.Version, p.Written = version, ""
	}
	if repository := resolution.Get("repo").Text(); repository != "" {
		p.Source, p.Registry, p.Revision = address.Repository(repository), false, resolution.Get("commit").Text()
	}
	if folder := resolution.Get("directory").Text(); folder != "" {
		p.Source, p.Path, p.Unlisted = "", folder, true
	}
	tarball := resolution.Get("tarball").Text()
	if tarball != "" {
		p.Registry = false
	}
	return lockedFrom(p, cmp.Or(tarball, resolution.Get("url").Text()), resolution.Get("integrity").Text())
}

func pnpmNeeds(entry *document.Node) []string {
	needs := keysOf(entry, "peerDependencies")
	for _, field := range slices.Concat(entry.Get("dependencies").Fields(), entry.Get("optionalDependencies").Fields()) {
		needs = append(needs, pnpmTarget(field.Key, field.Text()))
	}
	return needs
}

// pnpmTarget returns the real name behind a reference, which for an alias is another entry's key.
func pnpmTarget(name, reference string) string {
	if match := pnpmOldKey.FindStringSubmatch(reference); match != nil && !strings.Contains(match[1], ":") {
		return match[2]
	}
	reference, _, _ = strings.Cut(reference, "(")
	if actual, rest := splitAt(reference); rest != "" && !strings.Contains(actual, ":") && !pnpmPeerSuffix.MatchString(actual) {
		return actual
	}
	return name
}

var pnpmPeerSuffix = lazy.Regexp(`^\d+\.\d+\.\d+[^_]*_`)
