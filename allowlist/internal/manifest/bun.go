package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"exitcheck/formats/document"
)

var (
	// These match strings too, since a string may hold the same marks.
	jsonComment   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)
	trailingComma = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[\]}]`)
	// bunCalled finds what a package is called at the end of its key, which starts with the packages that it is nested in.
	bunCalled = regexp.MustCompile(`(?:@[^/]+/)?[^/]+$`)
)

// withoutJSONExtras drops comments and trailing commas, and keeps the lines.
func withoutJSONExtras(text []byte) []byte {
	text = jsonComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return append(bytes.Repeat([]byte("\n"), bytes.Count(match, []byte("\n"))), ' ')
	})
	return trailingComma.ReplaceAllFunc(text, func(match []byte) []byte { return bytes.TrimPrefix(match, []byte(",")) })
}

func readBunLock(text []byte) (*File, error) {
	root, err := document.JSON(withoutJSONExtras(text))
	if err != nil {
		return nil, err
	}
	if root.Get("lockfileVersion") == nil {
		return nil, errors.New("it has no lockfileVersion")
	}
	file := &File{Edges: "bun"}
	for _, member := range root.Get("workspaces").Fields() {
		file.Roots = append(file.Roots, keysOf(member, npmSections...)...)
	}
	for _, entry := range root.Get("packages").Fields() {
		if len(entry.Items()) == 0 {
			entry.Fail(entry.Key + " must start with a name and a version")
			continue
		}
		file.add(bunPackage(entry))
	}
	for _, trusted := range root.Get("trustedDependencies").Items() {
		file.noteSetting("", "trustedDependencies", trusted.Text(), trusted.Line)
	}
	return file, root.Err()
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
func readBunfig(text []byte) (*File, error) {
	root, err := document.TOML(text)
	if err != nil {
		return nil, err
	}
	file := &File{}
	registry := func(scope string, n *document.Node) {
		if n.IsTable() {
			n = n.Get("url")
		}
		if url := n.Text(); strings.Contains(url, "$") && !strings.Contains(url, "://") {
			file.notRead("the registry "+url, n.Line)
		} else if url != "" {
			file.addRegistry(scope, url, n.Line)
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
				file.noteSetting("", field.Key, item.Text()+"s", item.Line)
			default:
				file.noteSetting("", field.Key, item.Text(), item.Line)
			}
		}
	}
	if scanner := install.Get("security", "scanner"); scanner != nil {
		file.Safeguards = append(file.Safeguards, Safeguard{Kind: "scanner " + scanner.Text(), Strength: 1, Text: "scanner = " + scanner.Text(), Line: scanner.Line})
	}
	return file, root.Err()
}
