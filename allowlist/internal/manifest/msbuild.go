package manifest

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	msbuildProperty = lazy.Regexp(`\$\(\s*([\w-]+)\s*\)`)
	msbuildName     = lazy.Regexp(`[$@%]\(\s*([\w-]+)`)
	msbuildCode     = lazy.Regexp(`[$@%]\(`)
	// toolsImport matches a file that comes with the SDK or Visual Studio.
	toolsImport = lazy.Regexp(`(?i)^\$\((MSBuild(Tools|Bin|SDKs|Extensions)Path\d*|VSToolsPath|VCTargetsPath)\)(/?(\w[\w.]*|v?\$\((MSBuildToolsVersion|VisualStudioVersion)\)))+$`)
	importAbove = lazy.Regexp(`(?i)^\$\(\[MSBuild\]::GetPathOfFileAbove\(\s*'?([\w.]+|\$\(MSBuildThisFile\))'?\s*(,\s*'?\$\(MSBuildThisFileDirectory\)/?\.\./?'?\s*)?\)\)$`)
	thisFolder  = lazy.Regexp(`(?i)^\$\(MSBuildThisFileDirectory\)/?`)
	lastFolders = lazy.Regexp(`[\w./-]*$`)
	// redirectsRestore matches the properties that bring in other settings, packages or build files.
	redirectsRestore = lazy.Regexp(`^(restore(configfile|(additionalproject)?fallbackfolders|packagespath|rootconfigdirectory)|nugetlockfilepath|` +
		`custom(before|after)\w+|directory(build|packages)(props|targets)path|msbuild\w+path\d*|vstoolspath|vctargetspath)$`)
)

// packageItems holds, for each kind of item that names a package, what it is like.
var packageItems = map[string]Package{
	"packagereference": {}, "globalpackagereference": {}, "packagedownload": {}, "dotnetclitoolreference": {},
	"packageversion": {Shared: true},
}

func msbuildNames(source string) []string {
	var names []string
	for _, match := range msbuildName.FindAllStringSubmatch(source, -1) {
		names = append(names, strings.ToLower(match[1]))
	}
	return names
}

// msbuildText writes properties as a script's variables. Functions, items and metadata are computed.
func msbuildText(text string) string {
	text = msbuildProperty.ReplaceAllStringFunc(text, func(property string) string { return "${" + msbuildNames(property)[0] + "}" })
	if msbuildCode.MatchString(text) {
		return computed
	}
	return text
}

// setting returns an attribute or a child element, either of which MSBuild takes in any letter case.
func setting(element *document.Node, name string) string { return cmp.Or(settings(element, name)...) }

func settings(element *document.Node, name string) []string {
	var values []string
	for _, n := range slices.Concat(element.Attributes(), element.Fields()) {
		if strings.EqualFold(n.Key, name) {
			values = append(values, strings.TrimSpace(n.Text()))
		}
	}
	return values
}

// sourceOf writes an element again, without its layout and comments.
func sourceOf(element *document.Node) string {
	var source strings.Builder
	source.WriteString("<" + element.Key)
	for _, attribute := range element.Attributes() {
		source.WriteString(" " + attribute.Key + `="` + attribute.Text() + `"`)
	}
	source.WriteString(">" + element.Text())
	for _, child := range element.Fields() {
		source.WriteString("<" + child.Key + ">" + child.Text())
	}
	return source.String()
}

type msbuildReader struct{ *Script }

// msbuildFile reads a project, or a file that projects import.
func msbuildFile(file string) Format {
	return Format{Ecosystem: NuGet, Scripted: true, read: func(f *File, text []byte) error {
		script := newScript(msbuildNames)
		project, err := document.XML(text)
		if err != nil && !strings.Contains(string(text), "<Project") && path.Ext(file) != ".csproj" {
			return script.alone(f) // other tools use these endings too
		} else if err != nil {
			return err
		}
		msbuildReader{script}.element(project, "", nil)
		return script.alone(f)
	}}
}

// element reads an element at any depth, since targets and choices hold groups too.
func (r msbuildReader) element(n *document.Node, parent string, conditions []string) {
	name := strings.ToLower(n.Key)
	source := append(slices.Clip(conditions), sourceOf(n))
	_, isPackage := packageItems[name]
	switch {
	case parent == "propertygroup":
		r.property(n, source)
		return
	case isPackage:
		r.packages(n, source)
		return
	case name == "projectreference":
		r.projectReference(n)
	case name == "reference" || name == "analyzer":
		// The files in a packages folder are those that packages.config lists.
		if file := cmp.Or(setting(n, "HintPath"), setting(n, "Include")); libraryFile.MatchString(file) && !restoredFile.MatchString(file) {
			r.notRead(n.Line, source...)
		}
	case name == "import" && setting(n, "Sdk") == "":
		r.imports(n, source)
	case name == "project" || name == "import":
		for sdk := range strings.SplitSeq(setting(n, "Sdk"), ";") {
			id, version, _ := strings.Cut(sdk, "/")
			r.sdk(n, id, cmp.Or(version, setting(n, "Version"), setting(n, "MinimumVersion")), source)
		}
	case name == "sdk":
		r.sdk(n, setting(n, "Name"), cmp.Or(setting(n, "Version"), setting(n, "MinimumVersion")), source)
	case parent == "itemgroup":
		r.define(variable{name: name, source: source})
	}
	for _, output := range n.Fields() {
		if strings.EqualFold(output.Key, "Output") {
			r.output(output, source)
		}
	}
	if condition := setting(n, "Condition"); condition != "" {
		conditions = append(slices.Clip(conditions), condition)
	}
	for _, child := range n.Fields() {
		r.element(child, name, conditions)
	}
}

var (
	libraryFile  = lazy.Regexp(`(?i)\.(dll|exe|winmd)$`)
	restoredFile = lazy.Regexp(`(?i)^((\.\.[\\/])*|\$\(SolutionDir\)[\\/]?)packages([\\/]\w[\w.+-]*)+$`)
)

// output reads what a task computes.
func (r msbuildReader) output(n *document.Node, task []string) {
	name := strings.ToLower(cmp.Or(setting(n, "ItemName"), setting(n, "PropertyName")))
	if _, isPackage := packageItems[name]; isPackage || strings.Contains(name, "(") || strings.HasPrefix(name, "restore") {
		r.notRead(n.Line, strings.Join(task, " ")+sourceOf(n))
	}
	r.define(variable{name: name, source: task})
}

func (r msbuildReader) property(n *document.Node, source []string) {
	name := strings.ToLower(n.Key)
	v := variable{name: name, value: msbuildText(n.Text())}
	if v.value == computed {
		v.source = source
	}
	switch {
	case name == "restoresources" || name == "restoreadditionalprojectsources":
		feeds := strings.ReplaceAll(v.value, "${"+name+"}", "")
		r.templates = append(r.templates, template{source: source, line: n.Line, text: feeds, fill: func(f *File, feeds string, line int) bool {
			for _, feed := range msbuildList(feeds) {
				if !strings.Contains(feed, "${") {
					f.addFeed(feed, line)
				}
			}
			return true
		}})
	case redirectsRestore.MatchString(name):
		r.notRead(n.Line, source...)
	case name == "restorelockedmode" || name == "restorepackageswithlockfile" || name == "nugetaudit":
		r.literal.noteSetting("", n.Key, cmp.Or(n.Text(), "unset"), n.Line)
	}
	r.define(v)
}

func msbuildList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ";") {
		if decoded, err := url.PathUnescape(item); err == nil {
			item = decoded
		}
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (r msbuildReader) packages(n *document.Node, source []string) {
	model, names := packageItems[strings.ToLower(n.Key)], setting(n, "Include")
	versions := slices.Concat(settings(n, "Version"), settings(n, "VersionOverride"))
	model.Overrides = setting(n, "VersionOverride") != ""
	if names == "" {
		model, names = Package{Role: Pin, Unlisted: true}, cmp.Or(setting(n, "Update"), "*")
	} else if len(versions) == 0 {
		model.Role, versions = Inherited, []string{""}
	}
	for _, version := range versions {
		r.templates = append(r.templates, template{source: source, line: n.Line, text: msbuildText(names) + "\n" + msbuildText(version), fill: nugetPackages(model)})
	}
}

// sdk reads an SDK. One without a version is installed with .NET, or gets its version from global.json.
func (r msbuildReader) sdk(n *document.Node, name, version string, source []string) {
	if version != "" {
		text := msbuildText(name) + "\n" + msbuildText(strings.TrimPrefix(version, "min="))
		r.templates = append(r.templates, template{source: source, line: n.Line, text: text, fill: nugetPackages(Package{Unlisted: true})})
	}
}

var nugetName = lazy.Regexp(`^[\pL\d_.-]+$`)

// nugetPackages returns what records a list of names and, on the last line, a list of versions.
func nugetPackages(model Package) func(*File, string, int) bool {
	return func(f *File, text string, line int) bool {
		end := strings.LastIndex(text, "\n")
		understood, versions := true, msbuildList(text[end+1:])
		if len(versions) == 0 {
			versions = []string{""}
		}
		for _, name := range msbuildList(text[:end]) {
			if !nugetName.MatchString(name) || len(versions) > maxAlternates {
				understood = false
				continue
			}
			for _, version := range versions {
				f.add(nugetPackage(model, name, version, line))
			}
		}
		return understood
	}
}

// projectReference notes the project's folder. If a property leads there, it is taken to be one that is read.
func (r msbuildReader) projectReference(n *document.Node) {
	for _, project := range msbuildList(setting(n, "Include")) {
		if project = thisFolder.ReplaceAllString(strings.ReplaceAll(project, `\`, "/"), ""); !strings.ContainsAny(project, "$@*") {
			r.literal.addUnlisted(Package{Path: path.Dir(project), Line: n.Line})
		}
	}
}

func (r msbuildReader) imports(n *document.Node, source []string) {
	name := thisFolder.ReplaceAllString(strings.ReplaceAll(setting(n, "Project"), `\`, "/"), "")
	if above := importAbove.FindStringSubmatch(name); above != nil && strings.HasPrefix(above[1], "$") || toolsImport.MatchString(name) || restoredFile.MatchString(name) && ScriptOf(name) == NuGet {
		return
	} else if above != nil {
		r.literal.Includes = append(r.literal.Includes, Include{Path: "../" + above[1], Line: n.Line, Upward: true})
		return
	}
	// Where a property starts the path, the likeliest file still gives its variables.
	known := lastFolders.FindString(name)
	format, _ := FormatOf(known)
	isRead := format.Ecosystem == NuGet && format.Scripted
	if isRead {
		r.literal.Includes = append(r.literal.Includes, Include{Path: strings.TrimPrefix(known, "/"), Line: n.Line, Upward: known != name, Guessed: known != name})
	}
	if !isRead || known != name || path.IsAbs(name) {
		r.notRead(n.Line, append(slices.Clip(source), fmt.Sprintf("<Import Project=%q>", name))...)
	}
}
