package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

// Limits on what a POM inherits and on what its properties expand to.
const (
	maxPomSize   = 4 << 20 // it is read again for each profile and each module
	maxParents   = 16
	maxExpansion = 512 // bytes in one value
	maxLookups   = 64  // properties in one value
)

// A pom is a project with the properties that it has and inherits.
type pom struct {
	File
	properties map[string]string
	used       map[string]bool
}

func (f *File) readPom(text []byte) error {
	if len(text) > maxPomSize {
		return fmt.Errorf("the file is larger than the limit of %d MiB for a POM", maxPomSize>>20)
	}
	project, err := xmlWithRoot("project")(text)
	if err != nil {
		return err
	}
	parents := localParents(project, f.open)
	p := newPom(append([]*document.Node{project}, parents...))
	p.Name = p.expand("${project.groupId}:${project.artifactId}")
	p.Version = p.expand("${project.version}")
	if parent := project.Get("parent"); parent != nil && len(parents) == 0 {
		p.addUnlisted(p.artifact(parent, ""))
	}
	p.readProject(project)
	if len(parents) > 0 {
		p.readOverridden(project, parents)
	}
	p.readProfileValues(project, parents)
	p.Properties = map[string]string{}
	for _, property := range project.Get("properties").Fields() {
		if !p.used[property.Key] {
			p.Properties[property.Key] = property.Text()
		}
	}
	*f = p.File
	return project.Err()
}

func (f *File) readMavenExtensions(extensions *document.Node) {
	for _, extension := range extensions.Items() {
		f.add(new(pom).artifact(extension, ""))
	}
}

// localParents returns the chain of parents that Maven finds in the repository.
func localParents(project *document.Node, open Opener) []*document.Node {
	var parents []*document.Node
	for folder := "."; open != nil && len(parents) < maxParents; {
		wanted := project.Get("parent")
		relative := "../pom.xml"
		if given := wanted.Get("relativePath"); given != nil {
			relative = given.Text()
		}
		if wanted == nil || relative == "" {
			break
		}
		// Changes are watched only in files named pom.xml, so a parent by another name counts as external.
		folder = path.Join(folder, strings.TrimSuffix(relative, "pom.xml"))
		text, err := decode(open(path.Join(folder, "pom.xml")))
		if err != nil || len(text) > maxPomSize {
			break
		}
		if project, err = document.XML(text); err != nil {
			break
		}
		if version := wanted.Get("version").Text(); coordinate(project, "artifactId") != wanted.Get("artifactId").Text() ||
			coordinate(project, "groupId") != wanted.Get("groupId").Text() || version != "" && coordinate(project, "version") != version {
			break
		}
		parents = append(parents, project)
	}
	return parents
}

func coordinate(project *document.Node, key string) string {
	return cmp.Or(project.Get(key).Text(), project.Get("parent", key).Text())
}

func newPom(chain []*document.Node) *pom {
	p := &pom{properties: map[string]string{}, used: map[string]bool{}}
	for _, project := range slices.Backward(chain) {
		p.define(project)
	}
	for _, key := range []string{"groupId", "artifactId", "version"} {
		p.properties["project."+key] = coordinate(chain[0], key)
		p.properties["pom."+key] = coordinate(chain[0], key)
		p.properties["project.parent."+key] = chain[0].Get("parent", key).Text()
	}
	return p
}

func (p *pom) define(scope *document.Node) {
	for _, property := range scope.Get("properties").Fields() {
		p.properties[property.Key] = property.Text()
	}
}

// expand substitutes properties. Those that it does not know stay as they are.
func (p *pom) expand(text string) string {
	lookups := 0
	for previous := ""; text != previous && strings.Contains(text, "${"); {
		previous = text
		text = reference.ReplaceAllStringFunc(text, func(property string) string {
			name := property[2 : len(property)-1]
			value, ok := p.properties[name]
			if lookups++; !ok || lookups > maxLookups || len(value)+len(previous) > maxExpansion {
				return property
			}
			p.used[name] = true
			return value
		})
	}
	return text
}

// readOverridden adds what the parents declare, where this project's properties make it something else.
func (p *pom) readOverridden(project *document.Node, parents []*document.Node) {
	if len(project.Get("properties").Fields()) == 0 {
		return
	}
	theirs, ours := newPom(parents), newPom(parents)
	ours.define(project)
	for _, parent := range parents {
		theirs.readProject(parent)
		ours.readProject(parent)
	}
	p.addDifferences(&theirs.File, &ours.File)
}

// maxProfiles bounds the profiles that set properties, since the project is read again for each.
const maxProfiles = 100

// readProfileValues adds what the project declares when a profile's properties are in force.
func (p *pom) readProfileValues(project *document.Node, parents []*document.Node) {
	chain := append([]*document.Node{project}, parents...)
	read := func(profile *document.Node) *pom {
		variant := newPom(chain)
		variant.define(profile)
		for _, each := range chain {
			variant.readProject(each)
		}
		return variant
	}
	var plain *pom
	profiles := 0
	for _, profile := range project.Get("profiles").Items() {
		if plain == nil {
			plain = read(nil)
		}
		if !slices.ContainsFunc(profile.Get("properties").Fields(), func(property *document.Node) bool { return plain.used[property.Key] }) {
			continue
		}
		if profiles++; profiles > maxProfiles {
			profile.Fail(fmt.Sprintf("more than the limit of %d profiles set properties", maxProfiles))
			return
		}
		p.addDifferences(&plain.File, &read(profile).File)
	}
}

// addDifferences compares two readings of the same elements.
func (p *pom) addDifferences(plain, variant *File) {
	for i, now := range variant.Packages {
		if old := plain.Packages[i]; old.Name != now.Name || old.Version != now.Version || old.Path != now.Path {
			now.Line = 0 // it may be a parent's
			p.addUnlisted(now)
		}
	}
	had := map[Registry]bool{}
	for _, old := range plain.Registries {
		had[old] = true
	}
	for _, now := range variant.Registries {
		if !had[now] {
			now.Line = 0
			p.Registries = append(p.Registries, now)
		}
	}
}

func (p *pom) readProject(project *document.Node) {
	for _, scope := range append([]*document.Node{project}, project.Get("profiles").Items()...) {
		for _, dependency := range scope.Get("dependencies").Items() {
			artifact := p.artifact(dependency, "")
			artifact.Unlisted = scope != project
			p.add(artifact)
		}
		for _, dependency := range scope.Get("dependencyManagement", "dependencies").Items() {
			p.addShared(p.artifact(dependency, ""))
		}
		for _, extension := range scope.Get("build", "extensions").Items() {
			p.addUnlisted(p.artifact(extension, ""))
		}
		for _, plugin := range slices.Concat(scope.Get("build", "plugins").Items(), scope.Get("reporting", "plugins").Items()) {
			p.addUnlisted(p.artifact(plugin, mavenPlugins))
			p.readNested(plugin)
		}
		for _, plugin := range scope.Get("build", "pluginManagement", "plugins").Items() {
			p.addShared(p.artifact(plugin, mavenPlugins))
			p.readNested(plugin)
		}
		for _, repository := range slices.Concat(scope.Get("repositories").Items(), scope.Get("pluginRepositories").Items()) {
			// Central is there whether or not it is named.
			if url := p.expand(repository.Get("url").Text()); registryAddress(url) != DefaultRegistry[Maven] {
				p.addRegistry(repository.Get("id").Text(), url, repository.Line)
			}
		}
		for _, module := range slices.Concat(scope.Get("modules").Items(), scope.Get("subprojects").Items()) {
			folder := strings.TrimSuffix(module.Text(), "/pom.xml")
			if strings.HasSuffix(folder, ".xml") {
				p.notRead("<module>"+folder+"</module>", module.Line)
			}
			p.Members = append(p.Members, folder)
		}
	}
}

const mavenPlugins = "org.apache.maven.plugins"

func (p *pom) addShared(artifact Package) {
	artifact.Shared = artifact.Role != Inherited
	p.addUnlisted(artifact)
}

// readNested finds a plugin's own dependencies, and the artifacts that its
// configuration fetches, such as annotation processors.
func (p *pom) readNested(parent *document.Node) {
	for _, child := range parent.Fields() {
		fetched := child.Get("version") != nil || slices.Contains([]string{"dependencies", "annotationProcessorPaths", "artifactItems"}, parent.Key)
		switch {
		case fetched && child.Get("groupId") != nil && child.Get("artifactId") != nil:
			p.addUnlisted(p.artifact(child, ""))
		case mavenCoordinates.MatchString(child.Text()) || strings.HasSuffix(child.Key, "Artifact") && strings.HasPrefix(child.Text(), "${"):
			p.addUnlisted(p.coordinates(child))
		default:
			p.readNested(child)
		}
	}
}

// mavenCoordinates matches an artifact that is written in one text, as in com.google.protobuf:protoc:3.25.1:exe.
var mavenCoordinates = lazy.Regexp(`^[a-z][\w-]*(\.[\w-]+)+:[A-Za-z][\w.-]*(:[a-z][\w-]*){0,2}:(\d|\$\{)[^\s/]*$`)

func (p *pom) coordinates(element *document.Node) Package {
	parts := strings.Split(p.expand(element.Text()), ":")
	name := parts[:min(len(parts), 2)]
	artifact := Package{Name: strings.Join(name, ":"), Line: element.Line}
	// Plugins disagree on whether the version comes before the type or after it.
	for _, part := range parts[len(name):] {
		if strings.IndexAny(part, "0123456789$") == 0 {
			artifact.Version = part
			break
		}
	}
	return artifact
}

func (p *pom) artifact(element *document.Node, group string) Package {
	artifact := Package{
		Name:    p.expand(cmp.Or(element.Get("groupId").Text(), group) + ":" + element.Get("artifactId").Text()),
		Version: p.expand(element.Get("version").Text()),
		Path:    p.expand(element.Get("systemPath").Text()),
		Line:    element.Line,
	}
	if artifact.Version == "" {
		artifact.Role = Inherited
	} else {
		artifact.Range = strings.ContainsAny(artifact.Version[:1], "[(")
	}
	return artifact
}
