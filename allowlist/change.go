package allowlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
)

// A Kind says what a [Change] is.
type Kind string

// The kinds of change to a dependency.
const (
	Added           Kind = "added"
	Removed         Kind = "removed"
	VersionChanged  Kind = "version"
	SourceChanged   Kind = "source"
	HashChanged     Kind = "hash"               // for the same version
	HashLost        Kind = "unhashed"           // it has none of the hashes that it had; without a Name, nothing in the file has
	VendorEdited    Kind = "vendored"           // for the same version
	VendorUnchecked Kind = "vendored_unchecked" // nothing in the repository can show that it is what was published
	Downgraded      Kind = "downgraded"
	ScriptAdded     Kind = "script" // it runs on install; without a Name, it is the project's own
)

// The kinds of change to a file. They have no Name.
const (
	RegistryAdded  Kind = "registry"
	RegistryLost   Kind = "registry_lost"
	Weakened       Kind = "weakened"        // a setting that guards installs, such as the least age of a release
	Unread         Kind = "unread"          // recognised, but not read
	Unreadable     Kind = "unreadable"      // in the head
	BaseUnreadable Kind = "base_unreadable" // so the file's other changes may not be new
)

// A Change is one fact about dependencies. It holds no credentials, and comes
// back from JSON as it was.
type Change struct {
	Kind      Kind   `json:"kind"`
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name,omitempty"`
	Version   string `json:"version,omitempty"`
	Previous  string `json:"previous,omitempty"` // the versions, or the setting, that it replaces
	Source    string `json:"source,omitempty"`   // set only if the base does not get it from there
	Usual     string `json:"usual,omitempty"`    // for one without Source that is new, or new to a registry: where it comes from, if a file says
	Revision  string `json:"revision,omitempty"` // for one that comes from a repository

	Range      bool `json:"range,omitempty"`      // Version is a requirement that several versions may meet
	Settled    bool `json:"settled,omitempty"`    // another file says which version is installed
	Transitive bool `json:"transitive,omitempty"` // only other dependencies need it

	Path      string `json:"path"` // as [change.Quote] gives it
	Line      int    `json:"line,omitempty"`
	Generated bool   `json:"generated,omitempty"` // a tool writes that file
	Detail    string `json:"detail,omitempty"`    // what was not read, or why; or the script or setting
}

// needsEntry reports whether a name is new, or newly left to a registry, where anyone may hold it.
func (c Change) needsEntry() bool {
	return c.Kind == Added || c.Kind == SourceChanged && c.Source == ""
}

// Key identifies the change without its place. Changes in several files may share one.
func (c Change) Key() string {
	return fmt.Sprintf("%s %q", c.Kind, []string{c.Ecosystem, c.Name, c.Version, c.Source, c.Revision}) + c.setting()
}

// setting tells apart the changes to one file's scripts and safeguards.
func (c Change) setting() string {
	if c.Kind != Weakened && c.Kind != ScriptAdded {
		return ""
	}
	return " " + cmp.Or(c.Detail, c.Previous)
}

// inOrder makes changes fit to store, sorts them, and keeps one of each key in each file,
// so a file that is not read is reported once.
func inOrder(changes []Change) []Change {
	for i := range changes {
		c := &changes[i]
		c.Path = change.Quote(c.Path)
		// An address has no credentials left, and must stay the one that was compared.
		c.Source, c.Usual = strings.ToValidUTF8(c.Source, "\uFFFD"), strings.ToValidUTF8(c.Usual, "\uFFFD")
		for _, text := range []*string{&c.Name, &c.Version, &c.Previous, &c.Revision, &c.Detail} {
			*text = storable(*text)
		}
	}
	identity := func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Ecosystem, b.Ecosystem), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Source, b.Source),
			cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.setting(), b.setting()))
	}
	// Of two mentions, the one that is judged more strictly stays.
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(identity(a, b), falseFirst(a.Transitive, b.Transitive), falseFirst(a.Settled, b.Settled), cmp.Compare(a.Line, b.Line))
	})
	return slices.CompactFunc(changes, func(a, b Change) bool { return identity(a, b) == 0 })
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
