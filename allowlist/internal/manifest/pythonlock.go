package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/allowlist/internal/versions"
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var distributionName = lazy.Regexp(`^(.+?)-v?(\d[^-]*?)(?:-.*\.whl|(?:-.*)?\.(?:zip|tgz|tar\.\w+))$`)

// lockedEntry reads what the locks in TOML have in common.
func lockedEntry(entry *document.Node) Package {
	name := entry.Get("name").Text()
	if name == "" {
		entry.Fail("the package has no name")
	}
	return Package{Name: name, Version: entry.Get("version").Text(), Role: Locked, Line: entry.Line}
}

func (f *File) readPoetryLock(root *document.Node) {
	f.refuseIf(root.Get("metadata") == nil, "it has no [metadata] table, so it may be cut short")
	// Before lock version 2, the files were listed apart from their packages.
	apart := map[string][]*document.Node{}
	for _, field := range root.Get("metadata", "files").Fields() {
		apart[Fold(PyPI, field.Key)] = field.Items()
	}
	for _, entry := range root.Get("package").Items() {
		p := lockedEntry(entry)
		p.Name = Fold(PyPI, p.Name)
		for _, need := range entry.Get("dependencies").Fields() {
			p.Needs = append(p.Needs, need.Key)
		}
		for _, item := range slices.Concat(entry.Get("files").Items(), apart[p.Name]) {
			p.Hashes = append(p.Hashes, pythonHash(item.Get("file").Text(), item.Get("hash").Text()))
		}
		delete(apart, p.Name)
		source := entry.Get("source")
		switch url := source.Get("url").Text(); source.Get("type").Text() {
		case "git":
			p.Source, p.Revision = address.Repository(url), cmp.Or(source.Get("resolved_reference").Text(), source.Get("reference").Text())
		case "directory":
			p.Path, p.Unlisted = url, true
		case "file":
			p.Path = url
		case "url":
			p.Source, p.Revision = address.Download(url)
		default:
			p.Source, p.Registry = cmp.Or(registryAddress(url), DefaultRegistry[PyPI]), true
		}
		f.add(p)
	}
}

func (f *File) readUvLock(root *document.Node) {
	f.refuseIf(root.Get("version") == nil, "it has no version")
	for _, entry := range slices.Concat(root.Get("package").Items(), root.Get("distribution").Items()) {
		p := lockedEntry(entry)
		p.Name = Fold(PyPI, p.Name)
		for _, list := range slices.Concat([]*document.Node{entry.Get("dependencies")}, entry.Get("optional-dependencies").Fields(), entry.Get("dev-dependencies").Fields()) {
			for _, need := range list.Items() {
				p.Needs = append(p.Needs, need.Get("name").Text())
			}
		}
		p = uvSource(p, entry.Get("source"))
		if p.Unlisted {
			f.Roots = append(f.Roots, p.Needs...)
		}
		f.addWithDownloads(p, slices.Concat(entry.Get("sdist").Each(), entry.Get("wheels").Items()))
	}
}

func uvSource(p Package, source *document.Node) Package {
	for _, field := range source.Fields() {
		switch value := field.Text(); field.Key {
		case "registry":
			p.Source, p.Registry = registryAddress(value), true
		case "git":
			p.Source, p.Revision = address.Repository(value), after(value, "#")
		case "url":
			p.Source, p.Revision = address.Download(value)
		case "path":
			p.Path = value
		case "editable", "virtual", "directory":
			p.Path, p.Unlisted = value, true
		}
	}
	return p
}

// addWithDownloads adds a package and, since uv fetches the URLs in its lock
// without asking the registry, each other place that they lead to.
func (f *File) addWithDownloads(p Package, downloads []*document.Node) {
	seen := map[string]bool{p.Source: true}
	for _, download := range downloads {
		url := download.Get("url").Text()
		place, _, _ := strings.Cut(address.Of(url), "?")
		if hash := download.Get("hash").Text(); hash != "" && p.Path == "" {
			p.Hashes = append(p.Hashes, pythonHash(path.Base(place), hash))
		}
		if url == "" {
			continue
		}
		other := Package{Name: p.Name, Version: p.Version, Role: Locked, Line: download.Line}
		other.Source, other.Revision = address.Download(url)
		if match := distributionName.FindStringSubmatch(path.Base(place)); p.Registry && match != nil &&
			Fold(PyPI, match[1]) == p.Name && !versions.Differ(PyPI, match[2], p.Version) {
			// On a host that many share, only the registry's own folder is the registry.
			if strings.HasPrefix(place, strings.TrimSuffix(p.Source, "/simple")+"/") {
				continue
			}
			other.Source, other.Registry = registryAddress(hostOf(place)), true
		}
		if !seen[other.Source] {
			seen[other.Source] = true
			f.addUnlisted(other)
		}
	}
	f.add(p)
}

func hostOf(place string) string {
	secure := strings.TrimPrefix(place, address.Insecure)
	host, _, _ := strings.Cut(secure, "/")
	return strings.TrimSuffix(place, secure) + host
}
