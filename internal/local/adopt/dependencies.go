package adopt

import (
	"context"
	"embed"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist"
	"exitcheck/change"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// ecosystemOf shows an ecosystem to be present even where it has no dependency yet.
var ecosystemOf = map[string]string{
	"go.mod": "go", "package.json": "npm", "pyproject.toml": "pypi", "Cargo.toml": "cargo", "pom.xml": "maven", "Gemfile": "gem",
	"build.gradle": "maven", "build.gradle.kts": "maven", "composer.json": "packagist",
}

var wildcard = lazy.Regexp(`[*?\[\]{}\\]`)

// allowed returns, by ecosystem, the entries that admit today's direct dependencies. They are
// what the gate itself would call new if every manifest were added at once.
func (s *Survey) allowed(ctx context.Context) (map[string][]string, error) {
	entries := map[string][]string{}
	var added []change.File
	for _, name := range s.paths {
		// Beside requirements.in, requirements.txt is a lock.
		stem, isText := strings.CutSuffix(name, ".txt")
		if !allowlist.Recognises(name) || isText && s.has(stem+".in") {
			continue
		}
		if _, err := s.root.Lstat(name); err != nil {
			s.unreadable(name, err)
			continue
		}
		added = append(added, change.File{Path: name, After: s.entries[name]})
		if ecosystem, ok := ecosystemOf[path.Base(name)]; ok {
			entries[ecosystem] = nil
		}
	}
	// The zero embed.FS is an empty tree.
	changes, err := allowlist.Changes(ctx, embed.FS{}, s.root.FS(), added)
	if err != nil {
		return nil, err
	}

	var unwritable []string
	for _, c := range changes {
		switch {
		case c.Kind == allowlist.Unreadable:
			s.note("%s cannot be read, so its dependencies are left out: %s", c.Path, c.Detail)
		case c.Kind == allowlist.Unread && c.Detail == "":
			s.unread = append(s.unread, path.Base(c.Path))
		case c.Kind == allowlist.Unread:
			s.partlyRead = append(s.partlyRead, path.Base(c.Path))
		case c.Generated || c.Transitive || c.Kind != allowlist.Added && c.Kind != allowlist.RegistryAdded:
		default:
			if entry, ok := entryFor(c); ok {
				entries[c.Ecosystem] = append(entries[c.Ecosystem], entry)
			} else {
				unwritable = append(unwritable, c.Name)
			}
		}
	}
	if len(unwritable) > 0 {
		s.note("No entry can name these dependencies, so they are left out: %s", text.ListUpTo(distinct(unwritable), maxNamed))
	}
	for ecosystem, list := range entries {
		entries[ecosystem] = distinct(list)
	}
	return entries, nil
}

// entryFor returns the entry that admits one dependency or registry, and no other.
func entryFor(c allowlist.Change) (entry string, ok bool) {
	entry = wildcard.ReplaceAllString(c.Name, `\$0`)
	if c.Source != "" {
		entry = strings.TrimSpace(entry + " from " + wildcard.ReplaceAllString(c.Source, `\$0`))
	}
	var list allowlist.List
	return entry, list.Add(c.Ecosystem, entry) == nil && len(list.Judge([]allowlist.Change{c}, false)) == 0
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
