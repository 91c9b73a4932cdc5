package manifest

import (
	"path"
	"regexp"
	"strings"
)

// A Format is one kind of manifest.
type Format struct {
	Ecosystem string
	Generated bool // a tool writes it

	read    func(text []byte) (*File, error)
	inherit func(text []byte, open Opener) (*File, error)
}

// Readable reports whether the format has a reader. The others are only recognised.
func (f Format) Readable() bool { return f.read != nil || f.inherit != nil }

// byName holds a file's name, or its folder and name.
var byName = map[string]Format{
	"go.mod":             {Ecosystem: Go, read: readGoMod},
	"go.work":            {Ecosystem: Go, read: readGoWork},
	"go.sum":             {Ecosystem: Go, read: readGoSum, Generated: true},
	"go.work.sum":        {Ecosystem: Go, read: readGoSum, Generated: true},
	"tools.mod":          {Ecosystem: Go, read: readGoMod},
	"tools.sum":          {Ecosystem: Go, read: readGoSum, Generated: true},
	"go.tool.mod":        {Ecosystem: Go, read: readGoMod},
	"go.tool.sum":        {Ecosystem: Go, read: readGoSum, Generated: true},
	"go.tools.mod":       {Ecosystem: Go, read: readGoMod},
	"go.tools.sum":       {Ecosystem: Go, read: readGoSum, Generated: true},
	"vendor/modules.txt": {Ecosystem: Go, read: readVendorList, Generated: true},

	"package.json":        {Ecosystem: NPM, read: readPackageJSON},
	"package-lock.json":   {Ecosystem: NPM, read: readPackageLock, Generated: true},
	"npm-shrinkwrap.json": {Ecosystem: NPM, read: readPackageLock, Generated: true},
	"pnpm-lock.yaml":      {Ecosystem: NPM, read: readPnpmLock, Generated: true},
	"pnpm-workspace.yaml": {Ecosystem: NPM, read: readNodeSettings},
	"yarn.lock":           {Ecosystem: NPM, read: readYarnLock, Generated: true},
	".yarnrc.yml":         {Ecosystem: NPM, read: readNodeSettings},
	".yarnrc":             {Ecosystem: NPM, read: readNpmrc},
	".npmrc":              {Ecosystem: NPM, read: readNpmrc},

	"pyproject.toml": {Ecosystem: PyPI, read: readPyproject},
	"poetry.lock":    {Ecosystem: PyPI, read: readPoetryLock, Generated: true},
	"uv.lock":        {Ecosystem: PyPI, read: readUvLock, Generated: true},
	"uv.toml":        {Ecosystem: PyPI, read: readUvSettings},
	"pip.conf":       {Ecosystem: PyPI, read: readPythonSettings},
	"pip.ini":        {Ecosystem: PyPI, read: readPythonSettings},
	"tox.ini":        {Ecosystem: PyPI, read: readPythonSettings},
	"tox.toml":       {Ecosystem: PyPI, read: readToolSettings},
	"hatch.toml":     {Ecosystem: PyPI, read: readToolSettings},
	"setup.cfg":      {Ecosystem: PyPI, read: readPythonSettings},

	"Cargo.toml":         {Ecosystem: Cargo, read: readCargoManifest},
	"Cargo.lock":         {Ecosystem: Cargo, read: readCargoLock, Generated: true},
	".cargo/config.toml": {Ecosystem: Cargo, read: readCargoSettings},
	".cargo/config":      {Ecosystem: Cargo, read: readCargoSettings},

	"pom.xml":             {Ecosystem: Maven, inherit: readPom},
	".mvn/maven.config":   {Ecosystem: Maven, read: readMavenOptions},
	".mvn/extensions.xml": {Ecosystem: Maven, read: readMavenExtensions},

	"Gemfile":        {Ecosystem: Gem, read: readGemfile},
	"gems.rb":        {Ecosystem: Gem, read: readGemfile},
	"Gemfile.lock":   {Ecosystem: Gem, read: readGemfileLock, Generated: true},
	"gems.locked":    {Ecosystem: Gem, read: readGemfileLock, Generated: true},
	".bundle/config": {Ecosystem: Gem, read: readBundlerSettings},
}

var requirementsName = regexp.MustCompile(`^requirements/[^/]+\.(txt|in|pip)$|/([^/]*[-_.])?(requirements|constraints)([-_.\d][^/]*)?\.(txt|in|pip)$|/requirements([-_.][^/]*)?\.lock$`)

// nestedRequirements matches a file further down in a requirements folder. Among documents, that is prose.
var (
	nestedRequirements = regexp.MustCompile(`(^|/)requirements/.+\.(txt|in|pip)$`)
	documents          = regexp.MustCompile(`(^|/)(docs?|documentation|specs?)/|/CMakeLists\.txt$`)
)

// unread matches the end of the path of a manifest that has no reader.
var unread = regexp.MustCompile(`(?s)(^|/)(` + strings.Join([]string{
	`[^/]+\.gradle(\.kts)?`, `[^/]*gradle\.lockfile`, `[^/]+\.versions\.toml`, `[^/]+\.sbt`, `ivy\.xml`,
	`deps\.edn`, `project\.clj`, `\.mvn/settings\.xml`,
	`[^/]+\.(cs|fs|vb)proj`, `packages\.(config|lock\.json)`, `Directory\.(Packages|Build)\.props`,
	`(?i:nuget\.config)`, `paket\.(dependencies|lock)`,
	`composer\.(json|lock)`,
	`setup\.py`, `Pipfile(\.lock)?`, `pdm\.lock`, `pylock(\.[^/]+)?\.toml`, `pixi\.(toml|lock)`,
	`environment\.ya?ml`, `conda-lock\.yml`,
	`bun\.lockb?`, `bunfig\.toml`, `deno\.(jsonc?|lock)`, `bower\.json`, `package\.(json5|yaml)`, `\.pnpmfile\.[cm]js`,
	`\.yarn/patches/[^/]+`, `releases/yarn-[^/]+\.c?js`, `patches/[^/]+[+@]\d[^/]*\.patch`,
	`Gopkg\.(toml|lock)`, `glide\.(yaml|lock)`,
	`Package\.(swift|resolved)`, `Podfile(\.lock)?`, `Cartfile(\.resolved)?`, `pubspec\.(yaml|lock)`,
	`mix\.(exs|lock)`, `rebar\.(config|lock)`, `[^/]+\.cabal`, `stack\.yaml`, `cpanfile`, `renv\.lock`,
	`conanfile\.(txt|py)`, `vcpkg\.json`, `MODULE\.bazel`, `build\.zig\.zon`,
}, "|") + `)$`)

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
	switch {
	case requirementsName.MatchString(inFolder), nestedRequirements.MatchString(file) && !documents.MatchString(file):
		return Format{Ecosystem: PyPI, read: readRequirements}, true
	case strings.HasSuffix(name, ".gemspec"):
		return Format{Ecosystem: Gem, read: readGemspec}, true
	case strings.HasSuffix(name, ".gemfile"):
		return byName["Gemfile"], true
	case strings.HasSuffix(name, ".gemfile.lock"):
		return byName["Gemfile.lock"], true
	}
	return Format{}, unread.MatchString(inFolder)
}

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
	Go: "go.mod", NPM: "package.json", PyPI: "pyproject.toml", Cargo: "Cargo.toml", Maven: "pom.xml",
}
