package manifest

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	npmSections = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}
	npmForges   = map[string]string{"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "gist": "gist.github.com"}
	npmForgeURL = lazy.Regexp(`^https?://([^/]*@)?(github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+/?$`)
	npmArchive  = lazy.Regexp(`(?i)\.(tgz|tar\.gz|tar)$`)
	npmExact    = lazy.Regexp(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	// After "npm:", Yarn also takes a range where the others take only a name.
	yarnRange = lazy.Regexp(`^(([~^<>=*][^@]*|\d+(\.[\dxX*]+)*( [^@]*)?|\d+\.\d+\.\d+[-+][^@]*|latest)?)$`)
	// npmSelected finds the package that an override's key ends with: a>b@1, **/a/@s/b.
	npmSelected = lazy.Regexp(`(?:^|[^ @|]>|/)((?:@[^/@>]+/)?[^/@>]+)(?:@(?:[^>]|[ |]>)*|@>[^/]*)?$`)
	npmrcSource = lazy.Regexp(`^\s*["']?(?:--(?:\w+\.)?)?(?:(@[^:\s]+):)?registry(?:\[\])?["']?\s*[=\s]\s*["']?([^"'\s]+)`)
)

// splitAt divides "name@rest", where the name may start with @.
func splitAt(text string) (name, rest string) {
	if at := strings.Index(text[min(1, len(text)):], "@"); at >= 0 {
		return text[:at+1], text[at+2:]
	}
	return text, ""
}

// npmPackage reads what npm, pnpm and Yarn accept in the place of a version.
func npmPackage(name, spec string, line int) Package {
	spec = strings.TrimSpace(spec)
	p := Package{Name: name, Line: line}
	if protocol, rest, _ := strings.Cut(spec, ":"); protocol == "patch" {
		inner, _, _ := strings.Cut(rest, "#")
		if decoded, err := url.PathUnescape(inner); err == nil {
			spec = "npm:" + decoded
		}
	}
	if target, ok := strings.CutPrefix(spec, "npm:"); ok {
		actual, rest := splitAt(target)
		spec = target
		if !yarnRange.MatchString(target) {
			p.Name, spec = actual, strings.TrimPrefix(rest, "npm:")
		}
		if p.Name != name {
			p.Alias = name
		}
	}
	p.Written = spec
	location, revision, _ := strings.Cut(address.Sealed(spec), "#")
	protocol, rest, hasProtocol := strings.Cut(location, ":")
	switch {
	case hasProtocol && protocol == "workspace":
		p.Source, p.Unlisted = Workspace, true
	case hasProtocol && protocol == "catalog":
		p.Role, p.Range = Inherited, true
	case hasProtocol && (protocol == "file" || protocol == "link" || protocol == "portal"):
		p.Path, _, _ = strings.Cut(cmp.Or(rest, "."), "::")
		p.Unlisted = !npmArchive.MatchString(p.Path)
	case hasProtocol && npmForges[protocol] != "":
		p.Source, p.Revision = address.Repository(npmForges[protocol]+"/"+rest), revision
	case strings.HasPrefix(protocol, "http") && !npmForgeURL.MatchString(location) && !strings.HasSuffix(location, ".git"):
		p.Source, p.Revision = address.Download(location)
	case address.IsURL(location):
		p.Source, p.Revision = address.Repository(location), revision
	case hasProtocol && (protocol == "jsr" || protocol == "runtime") && !strings.ContainsAny(rest, "@/"):
		p.Source, p.Version, p.Range = protocol+":", rest, !npmExact.MatchString(rest)
	case hasProtocol:
		p.Source = protocol + ":" + address.Of(rest)
	case strings.HasPrefix(spec, ".") || strings.HasPrefix(spec, "/") || strings.HasPrefix(spec, "~/") || npmArchive.MatchString(spec):
		p.Path = spec
	case strings.Contains(location, "/"):
		p.Source, p.Revision = address.Repository("github.com/"+location), revision
	default:
		p.Version, p.Range = spec, !npmExact.MatchString(spec)
	}
	p.Revision = strings.TrimPrefix(p.Revision, "commit=")
	return p
}

func (f *File) readPackageJSON(root *document.Node) {
	f.Name, f.Version = root.Get("name").Text(), root.Get("version").Text()
	optional := map[string]bool{}
	for _, peer := range root.Get("peerDependenciesMeta").Fields() {
		optional[peer.Key] = peer.IsTable() && peer.Get("optional").Text() == "true"
	}
	for _, section := range npmSections {
		for _, field := range npmFields(root.Get(section)) {
			p := npmPackage(field.Key, field.Text(), field.Line)
			if section == "peerDependencies" && optional[field.Key] {
				p.Role = Pin
			}
			f.add(p)
			f.notePatch(field)
		}
	}
	workspaces := root.Get("workspaces")
	if workspaces.IsTable() {
		f.readNodeSettings(workspaces)
	} else {
		f.Members = workspaces.Texts()
	}
	f.readOverrides(root.Get("overrides"), "")
	f.readOverrides(root.Get("resolutions"), "")
	f.readCatalogs(root)
	f.notePatches(root)
	f.readInstallScripts(root)
	f.readNodeSettings(root.Get("pnpm"))
	if manager := root.Get("packageManager"); address.IsURL(after(manager.Text(), "@")) {
		name, spec := splitAt(manager.Text())
		f.pin(npmPackage(name, spec, manager.Line))
	}
}

// installScripts are the scripts that npm, pnpm or Yarn run on install, without being asked to.
var installScripts = []string{
	"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare",
	"predependencies", "dependencies", "postdependencies", "pnpm:devPreinstall",
}

var runsScript = lazy.Regexp(`\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|node --run) ([^;&|]+)`)

func (f *File) readInstallScripts(root *document.Node) {
	if scripts := root.Get("scripts"); scripts.IsTable() {
		byName := map[string]*document.Node{}
		for _, script := range scripts.Fields() {
			byName[script.Key] = script
		}
		// A script that one of them runs is run on install too.
		for queue := slices.Clone(installScripts); len(queue) > 0; queue = queue[1:] {
			script := byName[queue[0]]
			if delete(byName, queue[0]); script.IsList() || script.IsTable() || script.Text() == "" {
				continue
			}
			f.noteScript(script.Key+": "+script.Text(), script.Line)
			for _, call := range runsScript.FindAllStringSubmatch(script.Text(), -1) {
				for name := range strings.FieldsSeq(call[1]) {
					queue = append(queue, "pre"+name, name, "post"+name)
				}
			}
		}
	}
	f.noteSettings("", root)
	for _, meta := range root.Get("dependenciesMeta").Fields() {
		if meta.IsTable() && meta.Get("built").Text() == "true" {
			f.noteSetting("", "allowBuilds", meta.Key, meta.Line)
		}
	}
}

func after(text, separator string) string {
	_, rest, _ := strings.Cut(text, separator)
	return rest
}

// npmFields lets an empty list stand for an empty table, as old packages do.
func npmFields(section *document.Node) []*document.Node {
	if section.IsList() && len(section.Items()) == 0 {
		return nil
	}
	return section.Fields()
}

func (f *File) readOverrides(overrides *document.Node, parent string) {
	for _, field := range overrides.Fields() {
		name := field.Key
		if name == "." {
			name = parent
		} else if match := npmSelected.FindStringSubmatch(name); match != nil {
			name = match[1]
		}
		if field.IsTable() {
			f.readOverrides(field, name)
			continue
		}
		// $name repeats a dependency's own spec, and - removes the package.
		if spec := field.Text(); spec == "-" || strings.HasPrefix(spec, "$") || strings.HasPrefix(name, "//") {
			continue
		}
		f.notePatch(field)
		if p := npmPackage(name, field.Text(), field.Line); p.Alias != "" {
			f.addUnlisted(p)
		} else if p.Role != Inherited {
			f.pin(p)
		}
	}
}

// notePatch reports a spec that applies a patch, since what the patch does is not read.
func (f *File) notePatch(spec *document.Node) {
	if strings.HasPrefix(spec.Text(), "patch:") {
		f.notRead(spec.Text(), spec.Line)
	}
}

func (f *File) notePatches(settings *document.Node) {
	for _, patch := range settings.Get("patchedDependencies").Fields() {
		f.notRead("a patch to "+patch.Key, patch.Line)
	}
}

func (f *File) readCatalogs(settings *document.Node) {
	for _, catalog := range append(settings.Get("catalogs").Fields(), settings.Get("catalog")) {
		for _, field := range catalog.Fields() {
			p := npmPackage(field.Key, field.Text(), field.Line)
			p.Shared = true
			f.addUnlisted(p)
		}
	}
}

// readNodeFile reads pnpm-workspace.yaml and .yarnrc.yml, whose keys do not clash.
func (f *File) readNodeFile(documents *document.Node) {
	for _, settings := range documents.Items() {
		f.readNodeSettings(settings)
	}
}

func (f *File) readNodeSettings(settings *document.Node) {
	f.Members = append(f.Members, settings.Get("packages").Texts()...)
	f.readCatalogs(settings)
	f.noteSettings("", settings)
	f.readOverrides(settings.Get("overrides"), "")
	for _, extension := range settings.Get("packageExtensions").Fields() {
		for _, field := range slices.Concat(extension.Get("dependencies").Fields(), extension.Get("optionalDependencies").Fields()) {
			f.addUnlisted(npmPackage(field.Key, field.Text(), field.Line))
		}
	}
	f.notePatches(settings)
	for _, field := range settings.Get("configDependencies").Fields() {
		version, integrity, _ := strings.Cut(field.Text(), "+")
		p := npmPackage(field.Key, version, field.Line)
		p.Hashes = integrityHashes(integrity)
		f.addUnlisted(p)
	}
	for _, field := range settings.Fields() {
		switch {
		case field.Key == "registry" || field.Key == "npmRegistryServer":
			f.addRegistry("", field.Text(), field.Line)
		case field.Key == "yarnPath" || field.Key == "pnpmfile":
			f.run(field)
		case field.Key == "plugins":
			for _, plugin := range field.Each() {
				if plugin.IsTable() {
					plugin = plugin.Get("path")
				}
				f.run(plugin)
			}
		case strings.HasSuffix(field.Key, ":registry"):
			f.addRegistry(strings.TrimSuffix(field.Key, ":registry"), field.Text(), field.Line)
		}
	}
	for _, field := range settings.Get("registries").Fields() {
		f.addRegistry(strings.TrimPrefix(field.Key, "default"), field.Text(), field.Line)
	}
	for _, scope := range settings.Get("npmScopes").Fields() {
		f.addRegistry("@"+scope.Key, scope.Get("npmRegistryServer").Text(), scope.Line)
	}
}

// run notes a file of code that the package manager loads.
func (f *File) run(file *document.Node) {
	if file.Text() != "" {
		f.Runs = append(f.Runs, file.Text())
		f.notRead("it runs "+file.Text(), file.Line)
	}
}

// readNpmrc reads the registries and safeguards in .npmrc and .yarnrc, and none of the tokens beside them.
func (f *File) readNpmrc(text []byte) error {
	for i, line := range splitLines(text) {
		key, _, _ := strings.Cut(line, "=")
		if match := npmrcSource.FindStringSubmatch(line); match != nil {
			f.addRegistry(match[1], match[2], i+1)
		} else if key = strings.TrimSpace(key); npmrcIndirect.MatchString(key) {
			f.notRead(key, i+1)
		} else if match := npmrcSetting.FindStringSubmatch(line); match != nil {
			f.noteSetting("", match[1], match[2], i+1)
		}
	}
	return nil
}

var npmrcSetting = lazy.Regexp(`^\s*["']?(?:--(?:\w+\.)?)?([\w-]+(?:\[\])?)["']?\s*=?([^#;]*)`)

// npmrcIndirect matches a key that is computed, escaped or cut short by a comment, or loads other settings or code.
var npmrcIndirect = lazy.Regexp(`^(userconfig|globalconfig|pnpmfile)$|^"?yarn-path\b|^[^#;/][^/]*(\$\{|\\)|^\$\{|^[^#;/]*registry\s*[#;]`)

var lineEnd = lazy.Regexp(`\r\n|\r|\n`)

func splitLines(text []byte) []string { return lineEnd.Split(string(text), -1) }
