package manifest

import (
	"cmp"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var poetryExact = lazy.Regexp(`^\d[\w.!+-]*$`)

func (f *File) readPyproject(root *document.Node) {
	project, tool := root.Get("project"), root.Get("tool")
	f.Name = Fold(PyPI, cmp.Or(project.Get("name").Text(), tool.Get("poetry", "name").Text()))
	for _, list := range slices.Concat(
		[]*document.Node{project.Get("dependencies"), tool.Get("uv", "dev-dependencies")},
		project.Get("optional-dependencies").Fields(), root.Get("dependency-groups").Fields(), tool.Get("pdm", "dev-dependencies").Fields(),
	) {
		f.readRequirementList(list, f.exceptItself(f.add))
	}
	f.readRequirementList(root.Get("build-system", "requires"), f.addUnlisted)
	for _, environment := range tool.Get("hatch", "envs").Fields() {
		f.readRequirementList(environment.Get("dependencies"), f.exceptItself(f.addUnlisted))
		f.readRequirementList(environment.Get("extra-dependencies"), f.exceptItself(f.addUnlisted))
	}
	for _, source := range slices.Concat(tool.Get("pdm", "source").Items(), tool.Get("poetry", "source").Items()) {
		f.addRegistry(source.Get("name").Text(), source.Get("url").Text(), source.Line)
	}
	dynamic := tool.Get("setuptools", "dynamic")
	for _, list := range append(dynamic.Get("optional-dependencies").Fields(), dynamic.Get("dependencies")) {
		f.include(list.Get("file"))
	}
	hook := tool.Get("hatch", "metadata", "hooks", "requirements_txt")
	for _, list := range append(hook.Get("optional-dependencies").Fields(), hook.Get("files"), hook.Get("filename")) {
		f.include(list)
	}
	f.noteBuildScripts(root)
	f.noteSettings("", tool.Get("pdm", "resolution"))
	f.noteSettings("", tool.Get("pixi", "workspace"))
	f.readPoetry(tool.Get("poetry"))
	f.readUv(tool.Get("uv"))
	f.noteOtherTools(tool)
}

func (f *File) include(files *document.Node) {
	for _, name := range files.Each() {
		f.Includes = append(f.Includes, Include{Path: name.Text(), Line: name.Line})
	}
}

// noteBuildScripts notes the project's own code that runs when it is built, as it is for an install.
func (f *File) noteBuildScripts(root *document.Node) {
	for _, folder := range root.Get("build-system", "backend-path").Each() {
		f.noteScript("backend-path = "+folder.Text(), folder.Line)
	}
	script := root.Get("tool", "poetry", "build")
	if script.IsTable() {
		script = script.Get("script")
	}
	if script.Text() != "" {
		f.noteScript("build = "+script.Text(), script.Line)
	}
	hatch := root.Get("tool", "hatch")
	for _, scope := range append(hatch.Get("build", "targets").Fields(), hatch.Get("build"), hatch.Get("metadata")) {
		if hook := scope.Get("hooks", "custom"); hook != nil {
			f.noteScript("hooks.custom = "+cmp.Or(hook.Get("path").Text(), "hatch_build.py"), hook.Line)
		}
	}
	for _, command := range root.Get("tool", "setuptools", "cmdclass").Fields() {
		f.noteScript("cmdclass."+command.Key+" = "+command.Text(), command.Line)
	}
}

// readPoetrySettings reads poetry.toml. The repositories there are only for publishing.
func (f *File) readPoetrySettings(root *document.Node) {
	f.noteSettings("", root.Get("solver"))
	f.noteSettings("", root.Get("installer"))
}

func (f *File) readRequirementList(list *document.Node, add func(Package)) {
	for _, item := range list.Items() {
		if item.IsTable() {
			continue // it includes another group, which is read by itself
		}
		p, ok := pythonRequirement(strings.TrimPrefix(item.Text(), "-e "), item.Line)
		if !ok {
			f.notRead(item.Text(), item.Line)
		} else {
			add(p)
		}
	}
}

// exceptItself is for the lists in which a project names itself to combine its
// extras. What builds the project cannot be the project, so that comes from a registry.
func (f *File) exceptItself(add func(Package)) func(Package) {
	return func(p Package) {
		if p.Name != f.Name || p.Source != "" || p.Path != "" {
			add(p)
		}
	}
}

func (f *File) readPoetry(poetry *document.Node) {
	tables := []*document.Node{poetry.Get("dependencies"), poetry.Get("dev-dependencies"), poetry.Get("requires-plugins")}
	for _, group := range poetry.Get("group").Fields() {
		tables = append(tables, group.Get("dependencies"))
	}
	for _, table := range tables {
		for _, field := range table.Fields() {
			if field.Key == "python" {
				continue
			}
			for _, spec := range field.Each() {
				f.add(poetryPackage(Package{Name: Fold(PyPI, field.Key), Line: field.Line}, spec))
			}
		}
	}
}

func poetryPackage(p Package, spec *document.Node) Package {
	version := spec
	if spec.IsTable() {
		version = spec.Get("version")
		p = pythonSource(p, spec, "source")
	}
	p.Version = strings.TrimPrefix(strings.TrimSpace(version.Text()), "==")
	p.Range = !poetryExact.MatchString(p.Version) && p.Source == "" && p.Path == ""
	return p
}

// pythonSource reads the table with which Poetry and uv redirect a name.
func pythonSource(p Package, spec *document.Node, indexKey string) Package {
	p.Path = cmp.Or(spec.Get("path").Text(), spec.Get("file").Text())
	if p.Index = spec.Get(indexKey).Text(); strings.EqualFold(p.Index, "pypi") && indexKey == "source" {
		p.Index = "" // Poetry lets no other source take this name
	}
	if url := spec.Get("url").Text(); url != "" {
		p.Source, p.Revision = address.Download(url)
	}
	if url := spec.Get("git").Text(); url != "" {
		p.Source, p.Revision = address.Repository(url), gitRevision(spec)
	}
	if spec.Get("workspace").Text() == "true" {
		p.Source = Workspace
	}
	return p
}

func gitRevision(spec *document.Node) string {
	return cmp.Or(spec.Get("rev").Text(), spec.Get("tag").Text(), spec.Get("branch").Text())
}

func (f *File) readUv(uv *document.Node) {
	f.Members = uv.Get("workspace", "members").Texts()
	for _, pattern := range uv.Get("workspace", "exclude").Texts() {
		f.Members = append(f.Members, "!"+pattern)
	}
	for _, index := range uv.Get("index").Items() {
		f.addRegistry(index.Get("name").Text(), index.Get("url").Text(), index.Line)
		if age := index.Get("exclude-newer"); age != nil {
			f.noteSetting("", "exclude-newer-package", "the index "+index.Get("name").Text()+" "+age.Text(), age.Line)
		}
	}
	for _, settings := range []*document.Node{uv, uv.Get("pip")} {
		f.noteSettings("", settings)
		for _, url := range slices.Concat(settings.Get("index-url").Each(), settings.Get("extra-index-url").Each(), settings.Get("find-links").Each()) {
			f.addRegistry("", url.Text(), url.Line)
		}
	}
	for _, key := range []string{"override-dependencies", "constraint-dependencies", "build-constraint-dependencies"} {
		f.readRequirementList(uv.Get(key), f.pin)
	}
	for _, list := range uv.Get("extra-build-dependencies").Fields() {
		f.readRequirementList(list, f.addUnlisted)
	}

	// A source holds for the workspace's members too, so each is also a pin.
	redirected := map[string]Package{}
	var pins []Package
	for _, field := range uv.Get("sources").Fields() {
		for _, spec := range field.Each() {
			p := pythonSource(Package{Name: Fold(PyPI, field.Key), Line: field.Line}, spec, "index")
			pins = append(pins, p)
			// One with a condition leaves the registry's package in use elsewhere.
			if spec.Get("marker") == nil && spec.Get("extra") == nil && spec.Get("group") == nil {
				redirected[p.Name] = p
			}
		}
	}
	for i, p := range f.Packages {
		if to, ok := redirected[p.Name]; ok && p.Source == "" && p.Path == "" {
			p.Source, p.Revision, p.Path, p.Index = to.Source, to.Revision, to.Path, to.Index
			f.Packages[i] = p
		}
	}
	for _, p := range pins {
		f.pin(p)
	}
}
