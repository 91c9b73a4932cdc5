package manifest

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"path"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
)

// lockedFrom makes a package a lock's entry, fetched from a URL if one is given.
func lockedFrom(p Package, resolved, integrity string) Package {
	p.Role, p.Range = Locked, false
	if resolved != "" {
		from := npmPackage(p.Name, resolved, p.Line)
		p.Source, p.Revision, p.Path = from.Source, from.Revision, from.Path
		if registry, ok := tarballRegistry(p, resolved); ok {
			p.Source, p.Registry = registry, true
		} else if from.Source == "" && from.Path == "" {
			p.Source = address.Of(resolved)
		}
	}
	// An archive made from a repository or a folder is not the same from one install to the next.
	if p.Revision == "" && p.Path == "" {
		p.Hashes = integrityHashes(integrity)
	}
	return p
}

// tarballRegistry returns the registry if a URL is where one keeps this very
// name and version. Any other URL is a source of its own, even on the same host.
func tarballRegistry(p Package, resolved string) (string, bool) {
	if !strings.HasPrefix(resolved, "http") {
		return "", false
	}
	place, _, _ := strings.Cut(address.Of(resolved), "?")
	file := "-" + p.Version + ".tgz"
	for _, layout := range []string{"/-/" + path.Base(p.Name) + file, "/-/" + p.Name + file, "/download/" + p.Name + file} {
		if registry, ok := strings.CutSuffix(place, "/"+p.Name+layout); ok {
			return usualName(registry), true
		}
	}
	// GitHub Packages ends the path with a digest.
	return strings.CutSuffix(path.Dir(place), "/download/"+p.Name+"/"+p.Version)
}

func integrityHashes(integrity string) []Hash {
	var hashes []Hash
	for word := range strings.FieldsSeq(integrity) {
		algorithm, value, _ := strings.Cut(word, "-")
		if digest, err := base64.StdEncoding.DecodeString(value); err == nil {
			value = hex.EncodeToString(digest) // as Yarn writes it after a URL
		}
		hashes = append(hashes, Hash{algorithm, value})
	}
	return hashes
}

func keysOf(entry *document.Node, sections ...string) []string {
	var keys []string
	for _, section := range sections {
		for _, field := range npmFields(entry.Get(section)) {
			keys = append(keys, field.Key)
		}
	}
	return keys
}

func (f *File) readPackageLock(root *document.Node) {
	packages, legacy := root.Get("packages"), root.Get("dependencies")
	f.refuseIf(packages == nil && legacy == nil && root.Get("lockfileVersion") == nil, "it has no lockfileVersion, packages or dependencies")
	f.Edges = "dependencies"
	if packages != nil {
		f.Edges = "packages"
	}
	for _, entry := range packages.Fields() {
		f.readInstalled(entry)
	}
	// Version 2 has both trees, and npm 6 installs from this one.
	f.readLegacyTree(legacy, packages != nil)
}

func (f *File) readInstalled(entry *document.Node) {
	const folder = "/node_modules/"
	start := strings.LastIndex("/"+entry.Key, folder)
	if start < 0 {
		f.Roots = append(f.Roots, keysOf(entry, npmSections...)...)
		return
	}
	called := entry.Key[start+len(folder)-1:]
	if entry.Get("link").Text() == "true" {
		f.addUnlisted(Package{Name: called, Role: Locked, Path: cmp.Or(entry.Get("resolved").Text(), "."), Line: entry.Line})
		return
	}
	p := npmPackage(cmp.Or(entry.Get("name").Text(), called), entry.Get("version").Text(), entry.Line)
	if p.Name != called {
		p.Alias = called
	}
	p.Scripted = entry.Get("hasInstallScript").Text() == "true"
	p.Needs = keysOf(entry, "dependencies", "optionalDependencies", "peerDependencies")
	f.add(lockedFrom(p, resolvedURL(entry), entry.Get("integrity").Text()))
}

// resolvedURL allows for the false that npm 5 wrote for bundled packages.
func resolvedURL(entry *document.Node) string {
	if resolved := entry.Get("resolved").Text(); resolved != "false" {
		return resolved
	}
	return ""
}

func (f *File) readLegacyTree(tree *document.Node, unlisted bool) {
	for _, entry := range tree.Fields() {
		p := npmPackage(entry.Key, entry.Get("version").Text(), entry.Line)
		if entry.Get("requires").IsTable() {
			p.Needs = keysOf(entry, "requires")
		}
		p.Unlisted = p.Unlisted || unlisted
		f.add(lockedFrom(p, resolvedURL(entry), entry.Get("integrity").Text()))
		f.readLegacyTree(entry.Get("dependencies"), unlisted)
	}
}
