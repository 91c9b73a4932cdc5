package manifest

import (
	"errors"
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

func xmlRoot(text []byte, name string) (*document.Node, error) {
	root, err := document.XML(text)
	if err == nil && !strings.EqualFold(root.Key, name) {
		return nil, fmt.Errorf("the root element is <%s>, not <%s>", root.Key, name)
	}
	return root, err
}

func readPackagesConfig(text []byte) (*File, error) {
	packages, err := xmlRoot(text, "packages")
	if err != nil {
		return nil, err
	}
	file := &File{}
	for _, p := range packages.Items() {
		if setting(p, "id") == "" {
			p.Fail("a package has no id")
		}
		file.add(nugetPackage(Package{}, setting(p, "id"), setting(p, "version"), p.Line))
	}
	return file, packages.Err()
}

// readNuGetConfig reads the sources and what restricts them, and none of the credentials beside them.
func readNuGetConfig(text []byte) (*File, error) {
	configuration, err := xmlRoot(text, "configuration")
	if err != nil {
		return nil, err
	}
	file := &File{}
	guard := func(text string, strength float64, line int) {
		file.Safeguards = append(file.Safeguards, Safeguard{Kind: strings.ToLower(text), Strength: strength, Text: text, Line: line})
	}
	for _, section := range configuration.Fields() {
		cleared := len(file.Registries)
		for _, entry := range section.Fields() {
			key, value := setting(entry, "key"), setting(entry, "value")
			switch strings.ToLower(section.Key + "/" + entry.Key) {
			case "packagesources/add":
				file.addFeed(value, entry.Line)
			case "packagesources/clear":
				file.Registries = file.Registries[:cleared]
				guard("<clear/> in packageSources", 1, entry.Line)
			case "packagesourcemapping/packagesource":
				guard("packageSourceMapping", 1, entry.Line)
				for _, p := range entry.Fields() {
					guard(setting(p, "pattern")+" from "+key, -1, p.Line)
				}
			case "disabledpackagesources/add":
				guard("the disabled source "+key+" = "+value, 1, entry.Line)
				file.notRead("it disables the source "+key, entry.Line)
			case "config/add", "fallbackpackagefolders/add":
				if name := strings.ToLower(key); name == "signaturevalidationmode" {
					file.noteSetting("", key, value, entry.Line)
				} else if name == "globalpackagesfolder" || name == "http_proxy" || !strings.EqualFold(section.Key, "config") {
					file.notRead(key+" = "+address.Of(value), entry.Line)
				}
			case "packagesources/remove", "packagesourcemapping/clear", "disabledpackagesources/remove":
				file.notRead(strings.TrimSpace("<"+entry.Key+"> in "+section.Key+" "+key), entry.Line)
			}
		}
	}
	return file, nil
}

func readNuGetLock(text []byte) (*File, error) {
	root, err := document.JSON(text)
	if err != nil {
		return nil, err
	}
	if root.Get("version") == nil {
		return nil, errors.New("it has no version")
	}
	file := &File{}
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
				file.Roots = append(file.Roots, p.Name)
			}
			file.add(p)
		}
	}
	return file, root.Err()
}

// readDotnetTools reads the tools in dotnet-tools.json.
func readDotnetTools(text []byte) (*File, error) {
	root, err := document.JSON(withoutJSONExtras(text))
	if err != nil {
		return nil, err
	}
	file := &File{}
	for _, tool := range root.Get("tools").Fields() {
		file.add(nugetPackage(Package{}, tool.Key, tool.Get("version").Text(), tool.Line))
	}
	return file, root.Err()
}

// readGlobalJSON reads the SDKs that are packages. Other tools have files of this name, in any shape.
func readGlobalJSON(text []byte) (*File, error) {
	file := &File{}
	root, err := document.JSON(withoutJSONExtras(text))
	if err != nil && !strings.Contains(string(text), "msbuild-sdks") {
		return file, nil
	} else if err != nil {
		return nil, err
	}
	for _, sdk := range root.Get("msbuild-sdks").Fields() {
		file.add(nugetPackage(Package{}, sdk.Key, sdk.Text(), sdk.Line))
	}
	return file, root.Err()
}
