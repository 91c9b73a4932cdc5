package manifest

import (
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/text/lazy"
)

// The calls that install nothing, by the block in which they stand.
var (
	harmlessInDependencies = lazy.Regexp(`^(exclude|because|capabilities|attributes|artifact|endorseStrictVersions|reject\w*|(set|is)?([tT]ransitive|[cC]hanging)|` +
		`targetConfiguration|failOn\w+|cache\w+For|preferProjectModules|activateDependencyLocking|applyMavenExclusions|generatedPomCustomization)$`)
	harmlessInRepositories = lazy.Regexp(`^((set)?[nN]ame|credentials(\..*)?|authentication|content|mavenContent|filter|metadataSources|patternLayout)$`)
	// ownNotation matches the start of a dependency on the build itself, or on Gradle.
	ownNotation = lazy.Regexp(`^(project|rootProject|(projects|sourceSets|configurations)(\..*)?|gradleApi|gradleTestKit|gradleKotlinDsl|localGroovy)$`)
	wrapper     = lazy.Regexp(`^((project\.)?dependencies\.)?(platform|enforcedPlatform|testFixtures|variantOf|create)$`)
	// understoodCalls matches the functions that a script must not define for itself.
	understoodCalls = lazy.Regexp(`^(project|platform|enforcedPlatform|testFixtures|variantOf|kotlin|uri|file|property|findProperty|publishing|nexusPublishing|uploadArchives|exclude|because|mavenCentral|gradleApi|localGroovy)$`)
	publishes       = lazy.Regexp(`^(publishing|nexusPublishing|uploadArchives)$`)
	catalogLookup   = lazy.Regexp(`^[\w.]+\.find(Library|Bundle)\("[\w.-]+"\)\.(get|orElseThrow)\(\)$`)
	ownFolder       = lazy.Regexp(`^\$\{(rootDir|projectDir|settingsDir)(\.(path|absolutePath))?\}/`)
)

// namedRepositories holds the address of each repository that Gradle has a function for. Central and the plugin portal need no entry.
var namedRepositories = map[string]string{
	"google": "dl.google.com/dl/android/maven2", "jcenter": "jcenter.bintray.com", "mavenLocal": "~/.m2/repository",
}

// opens reads a block that declares things, or one call on what such a block stands for, as in repositories.google().
func (r *gradleReader) opens(code tokens, in block) bool {
	// The block may end a chain of calls, as in getByName("main").dependencies { }.
	if dot := len(code) - 3; dot > 0 && code[dot].is(".") && code[dot+1].is("dependencies") && code[dot+2].kind == '{' && !reachesAnywhere(code[:dot]) {
		r.descend(code[:dot], block{around: in.around, owner: in.owner})
		code, in.around = code[dot+1:], in.within(r.text(code[:dot]))
	}
	c, ok := callOf(code)
	if !ok || code[0].kind != word {
		return false
	}
	parts := strings.Split(c.name, ".")
	for i, part := range parts {
		inner := block{name: part, around: in.around, owner: in.owner}
		switch {
		case part == "ext":
			return false
		case part == "repositories" && (i == 0 && publishes.MatchString(in.name) || i > 0 && publishes.MatchString(parts[i-1])):
			inner.read = func(code tokens, _ block) bool { return !reachesAnywhere(code) } // artifacts are sent there
		case part == "repositories":
			inner.read = r.repository
		case part == "dependencies" || part == "dependencyManagement" || part == "resolutionStrategy" || in.read != nil && (part == "constraints" || part == "imports"):
			inner.read = r.dependency
		case c.name == "plugins" && (len(in.around) == 0 || in.name == "pluginManagement"):
			inner.read = r.plugin
		default:
			continue
		}
		if i < len(parts)-1 {
			member := slices.Clone(code)
			member[0].text = strings.Join(parts[i+1:], ".")
			return inner.read(member, inner)
		}
		if len(code) == 2 && c.hasBlock {
			r.statements(c.block, inner)
			return true
		}
	}
	return false
}

func reachesAnywhere(code tokens) bool {
	return reaches(code) || slices.ContainsFunc(code, func(t token) bool { return reachesAnywhere(t.inner) })
}

// artifact returns what records GROUP:NAME:VERSION as a package like the model. A catalog's libraries are empty here, since it lists them itself.
func artifact(model Package) func(*File, string, int) bool {
	return func(f *File, coordinates string, line int) bool {
		coordinates, _, _ = strings.Cut(coordinates, "@")
		parts := append(strings.Split(coordinates, ":"), "", "")
		p := model
		p.Name, p.Version, p.Line = parts[0]+":"+parts[1], strings.TrimSpace(parts[2]), line
		if !artifactName.MatchString(p.Name) {
			return coordinates == ""
		}
		p.Version, _, _ = strings.Cut(p.Version, "!!")
		if p.Version == "" && p.Role == Declared {
			p.Role = Inherited
		}
		p.Range = strings.ContainsAny(p.Version, "[]()") || strings.HasSuffix(p.Version, "+") || strings.HasPrefix(p.Version, "latest.")
		f.add(p)
		return true
	}
}

var artifactName = lazy.Regexp(`^[\w.-]+:[\w.-]+$`)

func (r *gradleReader) dependency(code tokens, in block) bool {
	c, ok := callOf(code)
	switch {
	case harmlessInDependencies.MatchString(code[0].text) && !c.mayNameArtifact():
		return !reachesAnywhere(code)
	case !ok || code.index("=", "by") > 0 && len(c.named) == 0 || code[0].is("def", "val", "var") || len(code[0].inner) > 0 && reaches(code[0].inner):
		return false
	case c.name == "dependencySet":
		return r.dependencySet(c, in)
	case c.name == "add" && len(c.positional) > 1 && !reachesAnywhere(c.positional[0]):
		c.positional = c.positional[1:]
	}
	notations, ok := r.notations(c)
	if !ok || len(c.positional)+len(c.named) == 0 {
		return false
	}
	for _, notation := range notations {
		r.template(code, in, notation, artifact(Package{Overrides: c.name == "force"}))
	}
	in.read = func(code tokens, in block) bool { return r.declaration(notations, code, in) }
	r.statements(c.block, in)
	return true
}

// notations returns the coordinates that a call's arguments give.
func (r *gradleReader) notations(c gradleCall) ([]string, bool) {
	first, _ := c.argument("", 0)
	if _, named := c.named["name"]; named || len(c.positional) > 1 && first != "" && !strings.ContainsAny(first, ":$") {
		group, _ := c.argument("group", 0)
		name, _ := c.argument("name", 1)
		version, _ := c.argument("version", 2)
		return []string{group + ":" + name + ":" + version}, c.isPlain() || !slices.ContainsFunc(c.arguments(), reachesAnywhere)
	}
	var all []string
	for _, code := range c.positional {
		inner, isCall := callOf(code)
		text, known := valueOf(code)
		switch {
		case code[0].kind == word && ownNotation.MatchString(code[0].text) && (!known || len(code) == 1) &&
			(len(code) <= 2 || len(code) == 4 && ownNotation.MatchString(code[3].text)) && !reachesAnywhere(code),
			catalogLookup.MatchString(r.text(code)):
		case known && !slices.ContainsFunc(code, func(t token) bool { return reachesAnywhere(t.inner) }):
			all = append(all, text)
		case isCall && inner.name == "kotlin" && inner.isPlain():
			module, _ := inner.argument("module", 0)
			version, _ := inner.argument("version", 1)
			all = append(all, "org.jetbrains.kotlin:kotlin-"+module+":"+version)
		case isCall && wrapper.MatchString(inner.name) && !reachesAnywhere(inner.block):
			wrapped, ok := r.notations(inner)
			if !ok {
				return nil, false
			}
			all = append(all, wrapped...)
		default:
			return nil, false
		}
	}
	return all, len(c.named) == 0
}

func (c gradleCall) arguments() []tokens {
	return slices.AppendSeq(slices.Clone(c.positional), maps.Values(c.named))
}

// mayNameArtifact reports whether a call may declare a dependency, as it would for a configuration of its name.
func (c gradleCall) mayNameArtifact() bool {
	return c.named["name"] != nil || slices.ContainsFunc(c.positional, func(code tokens) bool {
		text, _ := valueOf(code)
		return strings.ContainsAny(text, ":$") && text != "${true}" && text != "${false}"
	})
}

// isPlain reports whether a call's arguments only join literals and variables.
func (c gradleCall) isPlain() bool {
	return !slices.ContainsFunc(c.arguments(), func(code tokens) bool {
		text, _ := valueOf(code)
		return strings.Contains(text, computed)
	})
}

// declaration reads a statement in the block that follows a dependency.
func (r *gradleReader) declaration(notations []string, code tokens, in block) bool {
	c, ok := callOf(code)
	switch {
	case harmlessInDependencies.MatchString(code[0].text) && (!c.mayNameArtifact() || code[0].is("because", "exclude")):
		return !reachesAnywhere(code)
	case ok && c.name == "version" && len(code) == 2 && c.hasBlock:
		r.statements(c.block, in)
		return true
	case ok && code[0].is("strictly", "require", "prefer") && len(notations) == 1 && strings.Contains(notations[0], ":"):
		parts := strings.Split(notations[0], ":")
		version, _ := c.argument("", 0)
		r.template(code, in, parts[0]+":"+parts[1]+":"+version, artifact(Package{Role: Pin, Unlisted: true}))
		return true
	}
	r.unknown(code, in)
	return true
}

// dependencySet reads the form in which Spring's plugin gives several artifacts one version.
func (r *gradleReader) dependencySet(set gradleCall, in block) bool {
	group, _ := set.argument("group", 0)
	version, _ := set.argument("version", 1)
	if len(set.named) == 0 {
		group, version, _ = strings.Cut(group, ":")
	}
	in.read = func(code tokens, in block) bool {
		c, ok := callOf(code)
		name, _ := c.argument("", 0)
		if ok = ok && c.name == "entry" && !reachesAnywhere(code); ok {
			r.template(code, in, group+":"+name+":"+version, artifact(Package{}))
		}
		return ok
	}
	r.statements(set.block, in)
	return set.isPlain()
}

// pluginArtifact names a plugin as the repositories do.
func pluginArtifact(id string) string { return id + ":" + id + ".gradle.plugin" }

// plugin reads one request. Without a version it fetches nothing: the plugin is Gradle's own, or already on the class path.
func (r *gradleReader) plugin(code tokens, in block) bool {
	if code.index("=", "by") >= 0 || reachesAnywhere(slices.DeleteFunc(slices.Clone(code), func(t token) bool { return t.is("apply") })) {
		return false
	}
	r.define(variable{name: callsOf("eachPlugin"), source: []string{r.text(code)}})
	request := code
	if at := request.index("apply"); at > 0 {
		request = request[:at]
	}
	var version tokens
	if at := request.index("version"); at > 0 {
		request, version = request[:at], request[at+1:]
	}
	withoutDot := func(code tokens) tokens {
		return slices.DeleteFunc(slices.Clone(code), func(t token) bool { return t.is(".") })
	}
	c, ok := callOf(withoutDot(request))
	id, _ := c.argument("", 0)
	switch {
	case !ok || c.hasBlock || len(request) > 1 && !code[0].is("id", "kotlin", "alias"):
		return false
	case c.name == "kotlin":
		id = "org.jetbrains.kotlin." + id
	}
	if len(version) > 0 && version[len(version)-1].is(".") {
		version = version[:len(version)-1]
	}
	if text, _ := valueOf(version); len(version) > 0 {
		r.template(code, in, pluginArtifact(id)+":"+text, artifact(Package{Unlisted: true}))
	} else if strings.Contains(id, "${") {
		r.template(code, in, id, fetchesNothing)
	}
	return true
}

func fetchesNothing(*File, string, int) bool { return true }

func (r *gradleReader) repository(code tokens, in block) bool {
	name := code[0].text
	c, ok := callOf(code)
	url, given := c.argument("url", 0)
	if code.at(1).is("=") {
		url, given = valueOf(code[2:])
	}
	switch {
	case harmlessInRepositories.MatchString(name):
		return !reachesAnywhere(code)
	case code[0].is("url", "setUrl") && given:
		r.template(code, in, url, addRepository)
		return true
	case code[0].is("url", "setUrl", "artifactUrls", "allowInsecureProtocol", "isAllowInsecureProtocol"):
		r.unknown(code, in)
		return true
	case !ok || !c.isPlain():
		return false
	case namedRepositories[name] != "" && len(c.arguments()) == 0:
		r.literal.Registries = append(r.literal.Registries, Registry{Address: namedRepositories[name], Name: name, Line: r.lineAt(code[0].start), Public: true})
	case code[0].is("maven", "ivy") && given:
		r.template(code, in, url, addRepository)
	case !code[0].is("mavenCentral", "gradlePluginPortal", "maven", "ivy", "exclusiveContent", "forRepository") || len(c.arguments()) > 0:
		return false
	}
	r.statements(c.block, in)
	return true
}

func addRepository(f *File, url string, line int) bool {
	if !address.IsURL(url) || strings.Contains(url, "${") {
		return false
	}
	if place := registryAddress(url); place != DefaultRegistry[Maven] && place != "plugins.gradle.org/m2" {
		f.addRegistry("gradle", url, line)
	}
	return true
}

// applies reads the statements that apply a plugin or another script.
func (r *gradleReader) applies(code tokens, in block) bool {
	c, ok := callOf(code)
	if ok && lastPart(in.name) == "apply" && code[0].is("from", "plugin") && len(c.positional) == 1 {
		c.named[c.name] = c.positional[0]
	} else if !ok || lastPart(c.name) != "apply" || len(c.named) != 1 || len(c.positional) > 0 {
		return false
	}
	if id, known := valueOf(c.named["plugin"]); known {
		r.template(code, in, id, fetchesNothing)
		return true
	}
	name, _ := valueOf(c.named["from"])
	name = ownFolder.ReplaceAllString(name, "")
	if format, _ := FormatOf(name); format.Ecosystem == Maven && format.Scripted && !strings.ContainsAny(name, "$:") {
		r.literal.Includes = append(r.literal.Includes, Include{Path: name, Line: r.lineAt(code[0].start), Upward: true})
	} else {
		r.unknown(code, in)
	}
	return true
}

// includes reads what a settings script brings into the build.
func (r *gradleReader) includes(code tokens, in block) bool {
	c, ok := callOf(code)
	if at := code.index("="); at > 0 && lastPart(code[at-1].text) == "projectDir" {
		c, ok = gradleCall{name: "includeBuild", positional: []tokens{code[at+1:]}}, true
	}
	if !ok || !strings.HasPrefix(r.file, "settings.") || !c.isPlain() {
		return false
	}
	if c.name == "versionCatalogs" && ownCatalogs.MatchString(strings.Join(strings.Fields(r.text(code)), "")) {
		return true
	}
	if c.name != "include" && c.name != "includeBuild" || c.hasBlock {
		return false
	}
	for _, argument := range c.positional {
		folder, _ := valueOf(argument)
		if folder = ownFolder.ReplaceAllString(folder, ""); strings.Contains(folder, "${") && c.name == "includeBuild" {
			r.unknown(code, in)
		}
		r.literal.Members = append(r.literal.Members, path.Clean(strings.ReplaceAll(strings.TrimPrefix(folder, ":"), ":", "/")))
	}
	return true
}

// ownCatalogs matches a block that only loads catalogs from files that are read.
var ownCatalogs = lazy.Regexp(`^versionCatalogs\{((\w+|\w+\(["']\w+["']\))\{from\(?files\(["'](\.\./)*gradle/[\w-]+\.versions\.toml["']\)\)?\})*\}$`)
