package manifest

import (
	"fmt"
	"path"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
)

// nugetPackage takes a bare version for that version. It is a minimum, but NuGet installs the lowest that fits.
func nugetPackage(p Package, name, version string, line int) Package {
	p.Name, p.Version, p.Line = name, version, line
	if exact := strings.Trim(version, "[]"); !strings.ContainsAny(exact, ",*()") {
		p.Version = exact
	} else {
		p.Range = true
	}
	return p
}

// addFeed adds a source of packages. All have one name, since NuGet may take any package from any of them.
func (f *File) addFeed(location string, line int) {
	if address.IsURL(location) {
		f.addRegistry("feed", location, line)
		return
	}
	if location = path.Clean(strings.ReplaceAll(location, `\`, "/")); !strings.HasPrefix(location, "..") && !path.IsAbs(location) {
		location = "./" + location
	}
	f.Registries = append(f.Registries, Registry{Address: location, Name: "feed", Line: line})
}

func xmlWithRoot(name string) func([]byte) (*document.Node, error) {
	return func(text []byte) (*document.Node, error) {
		root, err := document.XML(text)
		if err == nil && !strings.EqualFold(root.Key, name) {
			return nil, fmt.Errorf("the root element is <%s>, not <%s>", root.Key, name)
		}
		return root, err
	}
}

func (f *File) readPackagesConfig(packages *document.Node) {
	for _, p := range packages.Items() {
		if setting(p, "id") == "" {
			p.Fail("a package has no id")
		}
		f.add(nugetPackage(Package{}, setting(p, "id"), setting(p, "version"), p.Line))
	}
}

// readNuGetConfig reads the sources and what restricts them, and none of the credentials beside them.
func (f *File) readNuGetConfig(configuration *document.Node) {
	for _, section := range configuration.Fields() {
		cleared := len(f.Registries)
		for _, entry := range section.Fields() {
			key, value := setting(entry, "key"), setting(entry, "value")
			switch strings.ToLower(section.Key + "/" + entry.Key) {
			case "packagesources/add":
				f.addFeed(value, entry.Line)
			case "packagesources/clear":
				f.Registries = f.Registries[:cleared]
				f.guard("<clear/> in packageSources", 1, entry.Line)
			case "packagesourcemapping/packagesource":
				f.guard("packageSourceMapping", 1, entry.Line)
				for _, p := range entry.Fields() {
					f.guard(setting(p, "pattern")+" from "+key, -1, p.Line)
				}
			case "disabledpackagesources/add":
				f.guard("the disabled source "+key+" = "+value, 1, entry.Line)
				f.notRead("it disables the source "+key, entry.Line)
			case "config/add", "fallbackpackagefolders/add":
				if name := strings.ToLower(key); name == "signaturevalidationmode" {
					f.noteSetting("", key, value, entry.Line)
				} else if name == "globalpackagesfolder" || name == "http_proxy" || !strings.EqualFold(section.Key, "config") {
					f.notRead(key+" = "+address.Of(value), entry.Line)
				}
			case "packagesources/remove", "packagesourcemapping/clear", "disabledpackagesources/remove":
				f.notRead(strings.TrimSpace("<"+entry.Key+"> in "+section.Key+" "+key), entry.Line)
			}
		}
	}
}

func (f *File) readNuGetLock(root *document.Node) {
	f.refuseIf(root.Get("version") == nil, "it has no version")
	for _, framework := range root.Get("dependencies").Fields() {
		for _, entry := range framework.Fields() {
			p := Package{Name: entry.Key, Version: entry.Get("resolved").Text(), Role: Locked, Line: entry.Line, Needs: keysOf(entry, "dependencies")}
			if hash := entry.Get("contentHash").Text(); hash != "" {
				p.Hashes = []Hash{{"sha512", hash}}
			}
			kind := strings.ToLower(entry.Get("type").Text())
			if kind == "project" {
				p.Source, p.Unlisted = Workspace, true
			}
			if kind == "project" || kind == "direct" {
				f.Roots = append(f.Roots, p.Name)
			}
			f.add(p)
		}
	}
}

// readDotnetTools reads the tools in dotnet-tools.json.
func (f *File) readDotnetTools(root *document.Node) {
	for _, tool := range root.Get("tools").Fields() {
		f.add(nugetPackage(Package{}, tool.Key, tool.Get("version").Text(), tool.Line))
	}
}

// readGlobalJSON reads the SDKs that are packages. Other tools have files of this name, in any shape.
func (f *File) readGlobalJSON(text []byte) error {
	err := walk(looseJSON, func(f *File, root *document.Node) {
		for _, sdk := range root.Get("msbuild-sdks").Fields() {
			f.add(nugetPackage(Package{}, sdk.Key, sdk.Text(), sdk.Line))
		}
	})(f, text)
	if err != nil && !strings.Contains(string(text), "msbuild-sdks") {
		*f, err = File{}, nil
	}
	return err
}
