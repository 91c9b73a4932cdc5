package manifest

import (
	"bytes"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	// These match strings too, since a string may hold the same marks.
	jsonComment   = lazy.Regexp(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)
	trailingComma = lazy.Regexp(`"(?:[^"\\]|\\.)*"|,\s*[\]}]`)
	// bunCalled finds what a package is called at the end of its key, which starts with the packages that it is nested in.
	bunCalled = lazy.Regexp(`(?:@[^/]+/)?[^/]+$`)
)

// looseJSON reads JSON that may have comments and trailing commas.
func looseJSON(text []byte) (*document.Node, error) {
	text = jsonComment.Compiled().ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return append(bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n"))), ' ')
	})
	return document.JSON(trailingComma.Compiled().ReplaceAllFunc(text, func(match []byte) []byte { return bytes.TrimPrefix(match, []byte(",")) }))
}

func (f *File) readBunLock(root *document.Node) {
	f.refuseIf(root.Get("lockfileVersion") == nil, "it has no lockfileVersion")
	f.Edges = "bun"
	for _, member := range root.Get("workspaces").Fields() {
		f.Roots = append(f.Roots, keysOf(member, npmSections...)...)
	}
	for _, entry := range root.Get("packages").Fields() {
		if len(entry.Items()) == 0 {
			entry.Fail(entry.Key + " must start with a name and a version")
			continue
		}
		f.add(bunPackage(entry))
	}
	for _, trusted := range root.Get("trustedDependencies").Items() {
		f.noteSetting("", "trustedDependencies", trusted.Text(), trusted.Line)
	}
}

// bunPackage reads ["NAME@VERSION", URL, DETAILS, HASH], where only a registry's package has the URL.
func bunPackage(entry *document.Node) Package {
	items := entry.Items()
	name, spec := splitAt(items[0].Text())
	if spec == "root:" {
		spec = "workspace:."
	}
	p := npmPackage(name, spec, entry.Line)
	if called := bunCalled.FindString(entry.Key); called != p.Name {
		p.Alias = called
	}
	var resolved, integrity string
	for i, item := range items[1:] {
		switch {
		case item.IsTable():
			p.Needs = keysOf(item, "dependencies", "optionalDependencies", "peerDependencies")
		case i == 0:
			resolved = item.Text()
		case strings.HasPrefix(item.Text(), "sha"):
			integrity = item.Text()
		}
	}
	if resolved != "" && !npmArchive.MatchString(resolved) && strings.HasSuffix(resolved, "/") {
		p.Source, p.Registry, resolved = registryAddress(resolved), true, ""
	}
	return lockedFrom(p, resolved, integrity)
}

// readBunfig reads the registries and safeguards in bunfig.toml, and none of the tokens beside them.
func (f *File) readBunfig(root *document.Node) {
	registry := func(scope string, n *document.Node) {
		if n.IsTable() {
			n = n.Get("url")
		}
		if url := n.Text(); strings.Contains(url, "$") && !strings.Contains(url, "://") {
			f.notRead("the registry "+url, n.Line)
		} else if url != "" {
			f.addRegistry(scope, url, n.Line)
		}
	}
	install := root.Get("install")
	registry("", install.Get("registry"))
	for _, scope := range install.Get("scopes").Fields() {
		registry("@"+strings.TrimPrefix(scope.Key, "@"), scope)
	}
	for _, field := range install.Fields() {
		for _, item := range field.Each() {
			switch {
			case item.IsTable() || item.IsList():
			case field.Key == "minimumReleaseAge": // in seconds, where pnpm counts minutes
				f.noteSetting("", field.Key, item.Text()+"s", item.Line)
			default:
				f.noteSetting("", field.Key, item.Text(), item.Line)
			}
		}
	}
	if scanner := install.Get("security", "scanner"); scanner != nil {
		f.guard("scanner = "+scanner.Text(), 1, scanner.Line)
	}
}
