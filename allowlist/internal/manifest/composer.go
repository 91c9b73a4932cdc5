package manifest

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	composerExact = lazy.Regexp(`^=?=?v?(\d+(\.\d+){0,3}(-(?i:alpha|beta|rc|p|patch)[.\d]*)?)$`)
	// composerEvent matches the scripts that run on install or update, without being asked to.
	composerEvent = lazy.Regexp(`^(init|command|(pre|post)-((install|update)-cmd|autoload-dump|package-(install|update|uninstall)|operations-exec|pool-create|file-download|command-run))$`)
	// commitArchive matches a download that a commit's id fixes, whatever its repository is called.
	commitArchive = lazy.Regexp(`^https://(?:api\.|codeload\.)?github\.com/(?:repos/)?([^/]+/[^/]+)/(?:zipball|legacy\.zip|archive)/([0-9a-f]{40})(?:\.zip)?$`)
)

// composerNeeds leaves out PHP, its extensions and the other parts of the platform, whose names have no vendor.
func composerNeeds(entry *document.Node, sections ...string) []*document.Node {
	var needs []*document.Node
	for _, section := range sections {
		needs = append(needs, npmFields(entry.Get(section))...)
	}
	return slices.DeleteFunc(needs, func(need *document.Node) bool { return !strings.Contains(need.Key, "/") })
}

func (f *File) readComposerJSON(root *document.Node) {
	f.Name, f.Version = root.Get("name").Text(), root.Get("version").Text()
	for _, need := range composerNeeds(root, "require", "require-dev") {
		// An alias follows what is installed, as in "dev-main#abc as 1.0".
		wanted, _, _ := strings.Cut(strings.TrimSpace(need.Text()), " as ")
		version, revision, _ := strings.Cut(wanted, "#")
		f.add(Package{Name: need.Key, Line: need.Line, Revision: revision, Written: need.Text()}.requiring(version, composerExact.Compiled()))
	}
	for _, repository := range within(root.Get("repositories")) {
		f.readComposerRepository(repository)
	}
	f.readComposerScripts(npmFields(root.Get("scripts")))
	f.readComposerSettings(root)
}

func (f *File) readComposerRepository(repository *document.Node) {
	if repository.IsTable() && repository.Get("type") == nil && len(repository.Fields()) == 1 {
		repository = repository.Fields()[0]
	}
	if !repository.IsTable() {
		f.Safeguards = append(f.Safeguards, Safeguard{Kind: "no packagist", Strength: 1, Text: repository.Key + " = " + repository.Text(), Line: repository.Line})
		return
	}
	kind, url := repository.Get("type").Text(), repository.Get("url").Text()
	switch {
	case kind == "path" && !strings.HasPrefix(url, "/"):
		f.Members = append(f.Members, url)
	case kind == "package":
		for _, entry := range repository.Get("package").Each() {
			p := composerPackage(entry)
			p.Source, p.Registry = p.Origin, false
			f.pin(p)
		}
	case kind == "artifact" || !address.IsURL(url):
		f.notRead("the repository "+url, repository.Line)
	case kind == "composer":
		f.addRegistry("repository", url, repository.Line)
	default:
		// A version control repository serves whatever name its own composer.json claims.
		f.Registries = append(f.Registries, Registry{Address: address.Repository(url), Name: "repository", Line: repository.Line})
	}
}

func (f *File) readComposerScripts(scripts []*document.Node) {
	byName := map[string]*document.Node{}
	var queue []string
	for _, script := range scripts {
		if byName[script.Key] = script; composerEvent.MatchString(script.Key) {
			queue = append(queue, script.Key)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		script := byName[queue[0]]
		delete(byName, queue[0])
		for _, command := range within(script) {
			text := command.Text()
			if script.IsTable() { // as Symfony writes its auto-scripts
				text += " " + command.Key
			}
			f.noteScript(script.Key+": "+text, command.Line)
			// A script that it runs is run on install too.
			for name := range strings.FieldsSeq(text) {
				if strings.HasPrefix(name, "@") || strings.Contains(text, "composer ") {
					queue = append(queue, strings.TrimPrefix(name, "@"))
				}
			}
		}
	}
}

func (f *File) readComposerSettings(root *document.Node) {
	for _, field := range npmFields(root.Get("config")) {
		switch {
		case field.Key == "allow-plugins" && field.IsTable():
			f.noteExemptions(field.Key, field)
		case field.Key == "allow-plugins" && !field.IsList() && field.Text() != "false", field.Key == "secure-http", field.Key == "disable-tls":
			f.noteSetting("", field.Key, field.Text(), field.Line)
		case field.Key == "lock":
			f.noteSetting("", "lockfile", field.Text(), field.Line)
		}
	}
	// Well-known plugins take patches and more requirements from these.
	for _, field := range npmFields(root.Get("extra")) {
		if field.Key == "patches" || field.Key == "patches-file" || field.Key == "merge-plugin" {
			values := leaves(field)
			f.Runs = append(f.Runs, values...)
			f.Unread = append(f.Unread, Statement{Text: "extra." + field.Key, Line: field.Line, Inputs: digestOf(values)})
		}
	}
}

// within returns the values of a table or a list, or else the node alone.
func within(n *document.Node) []*document.Node {
	if n.IsTable() {
		return n.Fields()
	}
	return n.Each()
}

func leaves(n *document.Node) []string {
	if !n.IsTable() && !n.IsList() {
		return []string{n.Text()}
	}
	var values []string
	for _, child := range within(n) {
		values = append(values, leaves(child)...)
	}
	return values
}

// composerPackage reads a package with the places that it is fetched from. Packagist
// keeps no code and few hashes, so for a release those places serve as its hashes.
func composerPackage(entry *document.Node) Package {
	written := entry.Get("version").Text()
	p := Package{Name: entry.Get("name").Text(), Version: strings.TrimPrefix(written, "v"), Line: entry.Line, Scripted: entry.Get("type").Text() == "composer-plugin"}
	if p.Name == "" {
		entry.Fail("a package has no name")
	}
	for _, need := range composerNeeds(entry, "require") {
		p.Needs = append(p.Needs, need.Key)
	}
	dist, source := entry.Get("dist"), entry.Get("source")
	url, commit := dist.Get("url").Text(), cmp.Or(source.Get("reference").Text(), dist.Get("reference").Text())
	if dist.Get("type").Text() == "path" {
		p.Path, p.Unlisted = cmp.Or(url, "."), true
		return p
	}
	download := address.Of(url)
	if archive := commitArchive.FindStringSubmatch(url); archive != nil {
		p.Origin, download = strings.ToLower("github.com/"+archive[1]), archive[2]
	} else if url != "" {
		// Other hosts put the version in the path, and name the project in its first two parts.
		parts := strings.SplitN(strings.TrimPrefix(download, address.Insecure), "/", 4)
		p.Origin = strings.Join(parts[:max(1, len(parts)-1)], "/")
	}
	if repository := address.Repository(source.Get("url").Text()); repository != "" && repository != p.Origin {
		p.Origin = strings.TrimSuffix(repository+"+"+p.Origin, "+")
	}
	if strings.HasPrefix(written, "dev-") || strings.HasSuffix(written, "-dev") {
		p.Revision = cmp.Or(commit, download) // a branch moves
	}
	for _, hash := range []Hash{{"commit", commit}, {"download", download}, {"sha1", dist.Get("shasum").Text()}} {
		if hash.Value != "" {
			p.Hashes = append(p.Hashes, hash)
		}
	}
	return p
}

func (f *File) readComposerLock(root *document.Node) {
	f.refuseIf(root.Get("packages") == nil, "it has no packages")
	standsFor := map[string][]string{} // the packages that meet a need for another name
	for _, entry := range slices.Concat(root.Get("packages").Items(), root.Get("packages-dev").Items()) {
		p := composerPackage(entry)
		p.Role = Locked
		for _, other := range composerNeeds(entry, "provide", "replace") {
			standsFor[other.Key] = append(standsFor[other.Key], p.Name)
		}
		f.add(p)
	}
	for i, p := range f.Packages {
		for _, need := range slices.Compact(slices.Sorted(slices.Values(p.Needs))) {
			if providers := standsFor[need]; len(providers) == 1 {
				f.Packages[i].Needs = append(f.Packages[i].Needs, providers[0])
			}
		}
	}
}
