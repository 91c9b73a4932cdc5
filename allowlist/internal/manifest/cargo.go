package manifest

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
)

var cargoSections = []string{"dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"}

func (f *File) readCargoManifest(root *document.Node) {
	f.Name, f.Members = root.Get("package", "name").Text(), root.Get("workspace", "members").Texts()
	if version := root.Get("package", "version"); !version.IsTable() {
		f.Version = version.Text()
	}
	for _, script := range root.Get("package", "build").Each() {
		// A file named build.rs runs whether or not it is named here.
		if !slices.Contains([]string{"false", "build.rs"}, script.Text()) {
			f.noteScript("build = "+script.Text(), script.Line)
		}
	}
	for _, scope := range append(root.Get("target").Fields(), root) {
		for _, section := range cargoSections {
			for _, field := range scope.Get(section).Fields() {
				f.add(cargoPackage(field.Key, field))
			}
		}
	}
	for _, field := range root.Get("workspace", "dependencies").Fields() {
		p := cargoPackage(field.Key, field)
		p.Shared = true
		f.add(p)
	}
	f.readCargoPatches(root)
}

func (f *File) readCargoPatches(root *document.Node) {
	for _, registry := range root.Get("patch").Fields() {
		for _, field := range registry.Fields() {
			f.pin(cargoPackage(field.Key, field))
		}
	}
	for _, field := range root.Get("replace").Fields() {
		id := field.Key[strings.LastIndex(field.Key, "#")+1:]
		name, _, _ := strings.Cut(strings.ReplaceAll(id, "@", ":"), ":")
		f.pin(cargoPackage(name, field))
	}
}

func cargoPackage(name string, spec *document.Node) Package {
	p := Package{Name: name, Line: spec.Line}
	if !spec.IsTable() {
		p.Version, p.Range = spec.Text(), true
		return p
	}
	if actual := spec.Get("package").Text(); actual != "" {
		p.Name, p.Alias = actual, name
	}
	p.Version, p.Path, p.Index = spec.Get("version").Text(), spec.Get("path").Text(), spec.Get("registry").Text()
	if p.Index == "crates-io" || p.Path != "" {
		p.Index = "" // beside a path, a registry is only for publishing
	}
	if index := spec.Get("registry-index").Text(); index != "" {
		p.Source, p.Registry = registryAddress(index), true
	}
	if url := spec.Get("git").Text(); url != "" {
		p.Source, p.Revision, p.Path = address.Repository(url), gitRevision(spec), ""
	}
	if spec.Get("workspace").Text() == "true" {
		p.Role = Inherited
	}
	p.Range, p.Unlisted = true, p.Path != ""
	return p
}

func (f *File) readCargoLock(root *document.Node) {
	// The first layout kept checksums apart, under "checksum NAME VERSION (SOURCE)".
	apart := map[string]string{}
	for _, field := range root.Get("metadata").Fields() {
		apart[field.Key] = field.Text()
	}
	for _, entry := range slices.Concat(root.Get("root").Each(), root.Get("package").Items()) {
		p := lockedEntry(entry)
		for _, need := range entry.Get("dependencies").Texts() {
			name, _, _ := strings.Cut(need, " ")
			p.Needs = append(p.Needs, name)
		}
		source := entry.Get("source").Text()
		switch kind, url, _ := strings.Cut(source, "+"); kind {
		case "":
			p.Source, p.Unlisted = Workspace, true
			f.Roots = append(f.Roots, p.Needs...)
		case "registry", "sparse":
			p.Source, p.Registry = registryAddress(url), true
		default:
			p.Source, p.Revision = address.Repository(source), after(url, "#")
		}
		if checksum := cmp.Or(entry.Get("checksum").Text(), apart["checksum "+p.Name+" "+p.Version+" ("+source+")"]); checksum != "" {
			p.Hashes = []Hash{{"sha256", checksum}}
		}
		f.add(p)
	}
}

func (f *File) readCargoSettings(root *document.Node) {
	f.noteSettings("", root.Get("registry"))
	f.noteSettings("", root.Get("resolver"))
	for _, registry := range root.Get("registries").Fields() {
		f.noteSettings(registry.Key, registry)
		f.addRegistry(registry.Key, registry.Get("index").Text(), registry.Line)
	}
	for _, source := range root.Get("source").Fields() {
		if source.Get("replace-with") != nil {
			f.noteSettings(source.Key, source)
			continue // it is the one that is not used
		}
		for _, key := range []string{"registry", "git", "local-registry", "directory"} {
			f.addRegistry(source.Key, source.Get(key).Text(), source.Line)
		}
	}
	for _, folder := range root.Get("paths").Items() {
		f.addRegistry("paths", folder.Text(), folder.Line)
	}
	for _, include := range root.Get("include").Each() {
		f.notRead("include", include.Line)
	}
	f.readCargoPatches(root)
}
