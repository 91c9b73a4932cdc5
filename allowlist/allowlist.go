// Package allowlist finds what a change does to a project's dependencies, and
// judges that against a list of what is allowed.
//
// [Changes] reads two trees and returns facts, which can be stored. [List.Judge]
// needs nothing but those facts:
//
//	var list allowlist.List
//	err := list.Add("go", "golang.org/x/**")
//	changes, err := allowlist.Changes(ctx, base, head, changed)
//	objections := list.Judge(changes, false)
//
// The rules:
//
//   - A dependency is already there if, in the base, a manifest or lock in the
//     same folder or one above installs it, or the change moves it from another.
//   - A new dependency needs an entry. The project's own packages need none.
//   - A new version passes unless entries for the name have ranges and none admits it.
//   - A new source needs an entry that names it: "NAME from SOURCE", or
//     "from SOURCE" for any name. A registry needs the second form.
//   - A name that leaves a repository or the workspace for a registry needs an entry.
//   - Another hash, or other vendored code, for the same version never passes.
//   - A person must look at a downgrade, a new install script, a weaker safeguard,
//     lost hashes, a lost registry, and vendored code that cannot be checked.
//   - Removing, reordering and reformatting pass.
//   - What is recognised but cannot be judged is reported as such.
package allowlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/change"
	"exitcheck/text"
)

// A Dependency is one package that a manifest lists.
type Dependency struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	Version   string `json:"version"` // or a range, or * for any
}

// Recognises reports whether path names a manifest, be it one that is read or not.
func Recognises(path string) bool {
	_, ok := manifest.FormatOf(path)
	return ok
}

// Read lists the distinct dependencies of one manifest, in order. An alias is
// listed under its real name. The project's own packages are left out, and so
// are overrides and build tools, although [Changes] sees them.
func Read(path string, data []byte) ([]Dependency, error) {
	format, ok := manifest.FormatOf(path)
	if !ok {
		return nil, fmt.Errorf("%s: no manifest has that name", change.Quote(path))
	}
	if !format.Readable() {
		return nil, fmt.Errorf("%s: this kind of manifest is recognised but not read, so a change to it escalates", change.Quote(path))
	}
	file, err := format.Parse(data, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", change.Quote(path), reason(err))
	}
	listed := []Dependency{}
	for _, p := range file.Packages {
		if !p.Unlisted {
			listed = append(listed, Dependency{format.Ecosystem, storable(p.Name), storable(cmp.Or(p.Written, p.Version, "*"))})
		}
	}
	slices.SortFunc(listed, func(a, b Dependency) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(listed), nil
}

// storable returns text from a file without credentials, and as JSON will give it back.
func storable(s string) string { return strings.ToValidUTF8(text.Mask(s), "\uFFFD") }

// reason returns the start of a parser's error, which may quote the file.
func reason(err error) string { return shorten(err.Error()) }

func shorten(s string) string {
	const longest = 300
	first, _, _ := strings.Cut(s, "\n")
	return storable(text.Cut(first, longest))
}
