package manifest

import (
	"path"
	"slices"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

// A Format is one kind of manifest.
type Format struct {
	Ecosystem string
	Generated bool // a tool writes it
	Scripted  bool // it is Gradle's or MSBuild's, and shares variables with others

	read func(f *File, text []byte) error
}

// Readable reports whether the format has a reader. The others are only recognised.
func (f Format) Readable() bool { return f.read != nil }

// byName holds a file's name, or its folder and name.
var byName = map[string]Format{
	"go.mod":             {Ecosystem: Go, read: (*File).readGoMod},
	"go.work":            {Ecosystem: Go, read: (*File).readGoWork},
	"go.sum":             {Ecosystem: Go, read: (*File).readGoSum, Generated: true},
	"go.work.sum":        {Ecosystem: Go, read: (*File).readGoSum, Generated: true},
	"tools.mod":          {Ecosystem: Go, read: (*File).readGoMod},
	"tools.sum":          {Ecosystem: Go, read: (*File).readGoSum, Generated: true},
	"vendor/modules.txt": {Ecosystem: Go, read: (*File).readVendorList, Generated: true},

	"package.json":        {Ecosystem: NPM, read: walk(document.JSON, (*File).readPackageJSON)},
	"package-lock.json":   {Ecosystem: NPM, read: walk(document.JSON, (*File).readPackageLock), Generated: true},
	"npm-shrinkwrap.json": {Ecosystem: NPM, read: walk(document.JSON, (*File).readPackageLock), Generated: true},
	"pnpm-lock.yaml":      {Ecosystem: NPM, read: walk(document.YAML, (*File).readPnpmLock), Generated: true},
	"pnpm-workspace.yaml": {Ecosystem: NPM, read: walk(document.YAML, (*File).readNodeFile)},
	"yarn.lock":           {Ecosystem: NPM, read: (*File).readYarnLock, Generated: true},
	".yarnrc.yml":         {Ecosystem: NPM, read: walk(document.YAML, (*File).readNodeFile)},
	".yarnrc":             {Ecosystem: NPM, read: (*File).readNpmrc},
	".npmrc":              {Ecosystem: NPM, read: (*File).readNpmrc},
	"bun.lock":            {Ecosystem: NPM, read: walk(looseJSON, (*File).readBunLock), Generated: true},
	"bunfig.toml":         {Ecosystem: NPM, read: walk(document.TOML, (*File).readBunfig)},

	"pyproject.toml": {Ecosystem: PyPI, read: walk(document.TOML, (*File).readPyproject)},
	"poetry.lock":    {Ecosystem: PyPI, read: walk(document.TOML, (*File).readPoetryLock), Generated: true},
	"uv.lock":        {Ecosystem: PyPI, read: walk(document.TOML, (*File).readUvLock), Generated: true},
	"uv.toml":        {Ecosystem: PyPI, read: walk(document.TOML, (*File).readUv)},
	"poetry.toml":    {Ecosystem: PyPI, read: walk(document.TOML, (*File).readPoetrySettings)},
	"pip.conf":       {Ecosystem: PyPI, read: (*File).readPythonSettings},
	"pip.ini":        {Ecosystem: PyPI, read: (*File).readPythonSettings},
	"tox.ini":        {Ecosystem: PyPI, read: (*File).readPythonSettings},
	"tox.toml":       {Ecosystem: PyPI, read: walk(document.TOML, (*File).readToolSettings)},
	"hatch.toml":     {Ecosystem: PyPI, read: walk(document.TOML, (*File).readToolSettings)},
	"setup.cfg":      {Ecosystem: PyPI, read: (*File).readPythonSettings},

	"Cargo.toml":         {Ecosystem: Cargo, read: walk(document.TOML, (*File).readCargoManifest)},
	"Cargo.lock":         {Ecosystem: Cargo, read: walk(document.TOML, (*File).readCargoLock), Generated: true},
	".cargo/config.toml": {Ecosystem: Cargo, read: walk(document.TOML, (*File).readCargoSettings)},
	".cargo/config":      {Ecosystem: Cargo, read: walk(document.TOML, (*File).readCargoSettings)},

	"pom.xml":             {Ecosystem: Maven, read: (*File).readPom},
	".mvn/maven.config":   {Ecosystem: Maven, read: (*File).readMavenOptions},
	".mvn/extensions.xml": {Ecosystem: Maven, read: walk(document.XML, (*File).readMavenExtensions)},

	"gradle.properties":         {Ecosystem: Maven, read: (*File).readGradleProperties, Scripted: true},
	"gradle-wrapper.properties": {Ecosystem: Maven, read: (*File).readGradleProperties},

	"packages.lock.json": {Ecosystem: NuGet, read: walk(document.JSON, (*File).readNuGetLock), Generated: true},
	"dotnet-tools.json":  {Ecosystem: NuGet, read: walk(looseJSON, (*File).readDotnetTools)},
	"global.json":        {Ecosystem: NuGet, read: (*File).readGlobalJSON},

	"composer.json": {Ecosystem: Packagist, read: walk(document.JSON, (*File).readComposerJSON)},
	"composer.lock": {Ecosystem: Packagist, read: walk(document.JSON, (*File).readComposerLock), Generated: true},

	"Gemfile":        {Ecosystem: Gem, read: (*File).readGemfile},
	"gems.rb":        {Ecosystem: Gem, read: (*File).readGemfile},
	"Gemfile.lock":   {Ecosystem: Gem, read: (*File).readGemfileLock, Generated: true},
	"gems.locked":    {Ecosystem: Gem, read: (*File).readGemfileLock, Generated: true},
	".bundle/config": {Ecosystem: Gem, read: (*File).readBundlerSettings},
}

var requirementsName = slices.Concat(
	namesEndingIn(`(?i)(requirements|reqs)/[^/]+`, "txt", "in", "pip"),
	namesEndingIn(`(?i)([^/]*[-_.])?(requirements|constraints|reqs)([-_.\d][^/]*)?`, "txt", "in", "pip"),
	names(`(?i)requirements([-_.][^/]*)?\.lock`),
)

// These match the other names that Bundler's and Go's files are given, as in Gemfile.next and tools.go.mod.
var (
	gemfileName = lazy.Regexp(`^Gemfile[-_.](next|local|ci|dev|test|common|shared|[a-z_-]*\d[\d._-]*)$|\.gemfile$`)
	goModName   = namesEndingIn(`(go\.[\w-]+|[^/]*\.go)`, "mod", "sum")
)

// nestedRequirements matches a file further down in a requirements folder. Among documents, that is prose.
var (
	nestedRequirements = namesEndingIn(`requirements/.+`, "txt", "in", "pip")
	documents          = lazy.Regexp(`(^|/)(docs?|documentation|specs?)/|/CMakeLists\.txt$`)
)

// These match the end of the path of a manifest that has no reader.
var (
	unread = names(
		`[^/]+\.sbt`, `build\.mill`, `ivy\.xml`, `pom[-_.][^/]+\.xml`,
		`(deps|bb|shadow-cljs)\.edn`, `project\.clj`,
		`paket\.dependencies`, `(?i)(Directory\.Build|MSBuild)\.rsp`,
		`setup\.py`, `Pipfile`, `pixi\.toml`,
		`deno\.json`, `deno\.jsonc`, `import_map\.json`, `bower\.json`, `package\.json5`, `package\.yaml`, `\.pnpmfile\.[cm]js`,
		`\.yarn/patches/[^/]+`, `releases/yarn-[^/]+\.c?js`, `patches/[^/]+[+@]\d[^/]*\.patch`,
		`Gopkg\.toml`, `glide\.yaml`, `Appraisals`,
		`Package(@swift-[\d.]+)?\.swift`, `Podfile`, `Cartfile`, `Cartfile\.private`, `pubspec(_overrides)?\.yaml`,
		`mix\.exs`, `rebar\.config`, `gleam\.toml`, `[^/]+\.cabal`, `[^/]+\.opam`, `[^/]+\.rockspec`, `cabal\.project`, `stack\.yaml`, `cpanfile`, `elm\.json`, `shard\.yml`,
		`conanfile\.txt`, `conanfile\.py`, `vcpkg\.json`, `MODULE\.bazel`, `build\.zig\.zon`,
	)
	// unreadGuards hold hashes, registries or safeguards, so to delete one is a change too.
	unreadGuards = names(
		`gradle/verification-metadata\.xml`, `\.mvn/settings\.xml`,
		`pylock(\.[^/]+)?\.toml`, `\.?pdm\.toml`, `([^/]+\.)?conda-lock\.ya?ml`, `\.condarc`, `bun\.lockb`,
		`(paket|Pipfile|pdm|pixi|deno|Gopkg|glide|Podfile|pubspec|mix|rebar|renv|conan|shard)\.lock`,
		`(Package|Cartfile)\.resolved`, `vcpkg-configuration\.json`,
	)
)

// Guards reports whether a file that is not read is a lock, or a package manager's settings.
func Guards(file string) bool { return unreadGuards.matches(file) }

// InDocuments reports whether a file is in a folder where prose is usual.
func InDocuments(file string) bool { return documents.MatchString(file) }

// markers holds the names that both manifests and other files are given, and the text that tells them apart.
var markers = []struct {
	name nameList
	text *lazy.Expression
}{
	{names(`(?i)[^/]*(env|conda)[^/]*(/[^/]+)?\.ya?ml`), lazy.Regexp(`(?m)(^|[{,]\s*)["']?dependencies["']?\s*:`)},
	{names(`(meta|recipe)\.ya?ml`), lazy.Regexp(`(?m)^requirements:`)},
	{names(`requirements\.ya?ml`), lazy.Regexp(`(?m)^(collections:|roles:|dependencies:|- src:)`)},
	{namesEndingIn(`(?i)([^/]*[-_.])?(deps|dependencies|requires)([-_.][^/]*)?`, "txt", "in"), lazy.Regexp(`(?m)^[\w.\[\],-]+ *[=<>~]= *\d`)},
	{names(`[^/]+\.nuspec`), lazy.Regexp(`(?i)<dependency\s`)},
	{names(`[^/]+\.\w*proj`), lazy.Regexp(`(?i)<(Global)?Package(Reference|Version|Download)\s|<Restore\w*Sources`)},
	{names(`gradle/[^/]+\.toml`), lazy.Regexp(`(?m)^\s*\[(libraries|plugins)\]`)},
	{names(`[^/]+\.podspec`), lazy.Regexp(`\.dependency\b`)},
	{names(`Gemfile[-_.][^/]+`), lazy.Regexp(`(?m)^\s*gem[ (]|^GEM\s*$`)},
	{names(`[^/]+\.pom`, `[^/]+[-_.]pom\.xml`), lazy.Regexp(`<artifactId>`)},
	{names(`[^/]+\.mod`), lazy.Regexp(`(?m)^require\b`)},
	{names(`(Julia)?Project\.toml`), lazy.Regexp(`(?m)^\[deps\]`)},
	{names(`DESCRIPTION`), lazy.Regexp(`(?m)^(Imports|Depends|Remotes):`)},
	{names(`WORKSPACE`, `WORKSPACE\.bazel`), lazy.Regexp(`_(archive|repository|install)\(`)},
}

// Marker returns a test of whether a file that [FormatOf] does not know by
// its name is a manifest all the same. It returns nil if no text would make it one.
func Marker(file string) func(data []byte) bool {
	for _, marker := range markers {
		if marker.name.matches(file) {
			return func(data []byte) bool {
				text, err := decode(data)
				return err != nil || marker.text.Match(text)
			}
		}
	}
	return nil
}

// FormatOf recognises a manifest by its path.
func FormatOf(file string) (Format, bool) {
	name := path.Base(file)
	inFolder := path.Base(path.Dir(file)) + "/" + name
	if format, ok := byName[inFolder]; ok {
		return format, true
	}
	if format, ok := byName[name]; ok {
		return format, true
	}
	switch lower := strings.ToLower(name); {
	case strings.HasSuffix(name, ".versions.toml"):
		return gradleCatalog(file), true
	case ScriptOf(file) == Maven:
		return gradleScript(file), true
	case ScriptOf(file) == NuGet:
		return msbuildFile(file), true
	case strings.HasSuffix(name, ".lockfile") && strings.Contains(file, "gradle"):
		return Format{Ecosystem: Maven, read: (*File).readGradleLock, Generated: true}, true
	case lower == "nuget.config":
		return Format{Ecosystem: NuGet, read: walk(xmlWithRoot("configuration"), (*File).readNuGetConfig)}, true
	case lower == "packages.config":
		return Format{Ecosystem: NuGet, read: walk(xmlWithRoot("packages"), (*File).readPackagesConfig)}, true
	case requirementsName.matches(file), nestedRequirements.matches(file) && !documents.MatchString(file):
		return Format{Ecosystem: PyPI, read: (*File).readRequirements}, true
	case strings.HasSuffix(name, ".gemspec"):
		return Format{Ecosystem: Gem, read: (*File).readGemspec}, true
	case gemfileName.MatchString(name):
		return byName["Gemfile"], true
	case gemfileName.MatchString(strings.TrimSuffix(name, ".lock")):
		return byName["Gemfile.lock"], true
	case goModName.matches(name):
		return byName["go"+path.Ext(name)], true
	}
	return Format{}, unread.matches(file) || Guards(file)
}

// BuildCode lists the folders whose code Gradle compiles for the build's own scripts to use.
var BuildCode = []string{"buildSrc", "build-logic"}

var buildCode = lazy.Regexp(`(^|/)(` + strings.Join(BuildCode, "|") + `)/(.+/)?src/main/`)

// ScriptOf returns the ecosystem of a file of Gradle or MSBuild that may set or use variables, or "".
func ScriptOf(file string) string {
	switch strings.ToLower(path.Ext(file)) {
	case ".csproj", ".fsproj", ".vbproj", ".proj", ".props", ".targets":
		return NuGet
	case ".gradle", ".kts", ".toml", ".properties":
		if gradleName.matches(file) {
			return Maven
		}
	case ".kt", ".groovy", ".java":
		if buildCode.MatchString(file) {
			return Maven
		}
	}
	return ""
}

var gradleName = names(`[^/]+\.gradle(\.kts)?`, `[^/]+\.versions\.toml`, `gradle\.properties`)

// Home returns the folder that a manifest governs.
func Home(file string) string {
	folder := path.Dir(file)
	if _, ok := byName[path.Base(folder)+"/"+path.Base(file)]; ok {
		return path.Dir(folder)
	}
	return folder
}

// Describes names the file that describes the package in a folder.
var Describes = map[string]string{
	Go: "go.mod", NPM: "package.json", PyPI: "pyproject.toml", Cargo: "Cargo.toml", Maven: "pom.xml", Packagist: "composer.json",
}
