// Package manifest reads the files that say what a build installs. Each reader
// turns one file into a [File], which has the same shape in every ecosystem.
// Readers report what a file says; they compare and judge nothing.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"exitcheck/allowlist/internal/address"
	"exitcheck/formats/document"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// The ecosystems that are read.
const (
	Go    = "go"
	NPM   = "npm"
	PyPI  = "pypi"
	Cargo = "cargo"
	Maven = "maven"
	Gem   = "gem"

	NuGet     = "nuget"
	Packagist = "packagist"
)

// Ecosystems lists them in order.
var Ecosystems = []string{Cargo, Gem, Go, Maven, NPM, NuGet, Packagist, PyPI}

// Workspace is the source of a package that the project builds itself, where
// the file does not name its folder.
const Workspace = "workspace"

// A Role says what a mention of a package means.
type Role int

// The roles.
const (
	Declared  Role = iota // the project asks for it
	Inherited             // likewise, with the version and source that the workspace gives
	Indirect              // said to be needed by another, without saying by which
	Locked                // installed; Needs and Roots say why
	Pin                   // a version or source that holds only if something else asks for it
	Checksum              // only a hash
)

// A Package is one mention of a package.
type Package struct {
	Name    string // the real name
	Alias   string // what the project calls it, if that differs
	Role    Role
	Version string
	Range   bool // Version is a requirement that several versions may meet
	Shared  bool // declared for a workspace's members to inherit
	Line    int
	// Overrides is set where it stands beside another version of the same package, and may take its place.
	Overrides bool

	Source   string // an address; empty where the file does not say
	Registry bool   // Source serves packages by name
	Index    string // the name of a registry that is defined elsewhere
	Origin   string // where a registry that keeps no code says that it is
	Revision string // in a repository
	Path     string // a folder or archive, relative to the file

	Scripted bool // a lock says that it runs a script on install
	Hashes   []Hash
	Needs    []string // names or aliases

	Written  string // the version to list, if it is not Version
	Unlisted bool   // judged, but not among the file's own list of dependencies
}

// requiring gives the package a range, or the one version that exact finds in the requirement.
func (p Package) requiring(requirement string, exact *regexp.Regexp) Package {
	p.Version, p.Range = requirement, true
	if match := exact.FindStringSubmatch(requirement); match != nil {
		p.Version, p.Range = match[1], false
	}
	return p
}

// A Hash is a digest of a package. Only hashes of one Kind (an algorithm, and
// a file if there are several) can be compared.
type Hash struct{ Kind, Value string }

// A Registry is a place from which a file lets packages be installed.
type Registry struct {
	Address string
	Name    string // by which packages choose it, or the scope that it serves
	Line    int
	Sole    bool // it takes the place of the public registry, and does not stand beside it
	Public  bool // it holds no private names, so it may go
}

// An Include is another file, relative to this one, that is read as part of it.
type Include struct {
	Path    string
	Pins    bool // its entries only constrain versions
	Upward  bool // the path may start in a folder further up
	Guessed bool // the path is computed, so another file may be meant
	Line    int
}

// A Statement is text that may decide what is installed, and was not understood.
type Statement struct {
	Text   string
	Line   int
	Inputs string // a digest of all that may go into it
}

// A File is what one manifest says.
type File struct {
	Name, Version string // of the package that it describes
	Packages      []Package
	Registries    []Registry
	Roots         []string // what a lock says the project itself needs
	Members       []string // patterns for the workspace's folders; ! excludes
	Includes      []Include
	Runs          []string // files of code, relative to this one, that decide what is installed
	Unread        []Statement
	Safeguards    []Safeguard
	Script        *Script // if other files may give it variables, or use its own

	// Edges names the lock's layout if, in that layout, one version of a
	// package always has the same Needs.
	Edges string
	// OpenHashes is set where a version gains hashes as files are published for it.
	OpenHashes bool
	// Properties are the values that modules inherit and that the file has no use for itself.
	Properties map[string]string

	open    Opener // for a file that inherits from others; may be nil
	refusal error
}

// An Opener returns another file, by its path from the one being read, or nil.
type Opener func(relative string) []byte

// Parse reads a file of this format. The opener may be nil.
func (f Format) Parse(data []byte, open Opener) (*File, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	if f.Scripted && len(text) > maxScriptSize {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB for a build script", maxScriptSize>>20)
	}
	file := &File{open: open}
	if err := f.read(file, text); err != nil {
		return nil, err
	}
	return file, file.checkLimits()
}

// walk returns the reader of a format that is one document.
func walk(parse func([]byte) (*document.Node, error), read func(*File, *document.Node)) func(*File, []byte) error {
	return func(f *File, text []byte) error {
		root, err := parse(text)
		if err != nil {
			return err
		}
		read(f, root)
		return cmp.Or(f.refusal, root.Err())
	}
}

// refuseIf gives the reason why a whole document is not of its format.
func (f *File) refuseIf(malformed bool, reason string) {
	if malformed {
		f.refusal = errors.New(reason)
	}
}

func decode(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	data = text.Decode(data)
	if Values(data) > MaxValues {
		return nil, fmt.Errorf("the file has more than the limit of %d lines and values", MaxValues)
	}
	return data, nil
}

var pythonSeparators = lazy.Regexp(`[-_.]+`)

// Fold returns the form in which an ecosystem compares names.
func Fold(ecosystem, name string) string {
	switch ecosystem {
	case PyPI:
		return pythonSeparators.ReplaceAllString(strings.ToLower(name), "-")
	case Cargo:
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	case NuGet, Packagist:
		return strings.ToLower(name)
	}
	return name
}

// DefaultRegistry is the address that an ecosystem uses unless told otherwise.
var DefaultRegistry = map[string]string{
	NPM: "registry.npmjs.org", PyPI: "pypi.org/simple", Cargo: "crates.io",
	Maven: "repo.maven.apache.org/maven2", Gem: "rubygems.org",
	NuGet: "api.nuget.org/v3/index.json", Packagist: "repo.packagist.org",
}

// registryAliases are other names for the default registries.
var registryAliases = map[string]string{
	"registry.yarnpkg.com":   NPM,
	"pypi.python.org/simple": PyPI, "files.pythonhosted.org": PyPI,
	"github.com/rust-lang/crates.io-index": Cargo, "index.crates.io": Cargo,
	"repo1.maven.org/maven2": Maven,
	"www.nuget.org/api/v2":   NuGet, "nuget.org/api/v2": NuGet,
	"packagist.org": Packagist,
}

func registryAddress(url string) string { return usualName(address.Of(url)) }

// usualName replaces an alias. A registry that is reached without TLS stays another place.
func usualName(place string) string {
	secure := strings.TrimPrefix(place, address.Insecure)
	if ecosystem, ok := registryAliases[secure]; ok {
		return strings.TrimSuffix(place, secure) + DefaultRegistry[ecosystem]
	}
	return place
}

// add keeps one package past the limit, for which the file is then refused.
func (f *File) add(p Package) {
	if len(f.Packages) <= maxPackages {
		f.Packages = append(f.Packages, p)
	}
}

// addUnlisted adds a package that the project declares outside its list of dependencies.
func (f *File) addUnlisted(p Package) {
	p.Unlisted = true
	f.add(p)
}

func (f *File) pin(p Package) {
	p.Role = Pin
	f.addUnlisted(p)
}

func (f *File) addRegistry(name, url string, line int) {
	if url != "" {
		f.Registries = append(f.Registries, Registry{Address: registryAddress(url), Name: name, Line: line})
	}
}

func (f *File) addSoleRegistry(url string, line int) {
	if url != "" {
		f.Registries = append(f.Registries, Registry{Address: registryAddress(url), Line: line, Sole: true})
	}
}

func (f *File) notRead(text string, line int) {
	f.Unread = append(f.Unread, Statement{Text: text, Line: line})
}
