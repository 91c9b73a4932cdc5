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
	"vendor/modules.txt": {Ecosystem: Go, read: readVendorList, Generated: true},
	"requirements.txt":   {},
}

// unread matches the end of the path of a manifest that has no reader.
var unread = regexp.MustCompile(`(?s)(^|/)(` + strings.Join([]string{
	`[^/]+\.gradle(\.kts)?`, `[^/]*gradle\.lockfile`, `[^/]+\.versions\.toml`, `[^/]+\.sbt`, `ivy\.xml`,
	`deps\.edn`, `project\.clj`, `\.mvn/(extensions|settings)\.xml`,
	`[^/]+\.(cs|fs|vb)proj`, `packages\.(config|lock\.json)`, `Directory\.(Packages|Build)\.props`,
	`(?i:nuget\.config)`, `paket\.(dependencies|lock)`,
	`composer\.(json|lock)`,
	`setup\.py`, `Pipfile(\.lock)?`, `pdm\.lock`, `pylock(\.[^/]+)?\.toml`, `pixi\.(toml|lock)`,
	`environment\.ya?ml`, `conda-lock\.yml`,
	`bun\.lockb?`, `bunfig\.toml`, `deno\.(jsonc?|lock)`, `bower\.json`, `package\.(json5|yaml)`, `\.pnpmfile\.[cm]js`,
	`\.yarn/patches/[^/]+`, `patches/[^/]+[+@]\d[^/]*\.patch`,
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
