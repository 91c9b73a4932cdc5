package manifest

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"exitcheck/formats/document"
	"exitcheck/text/lazy"
)

var (
	berryMark = lazy.Regexp(`(^|[\r\n{])\s*["']?__metadata["']?\s*:`)
	yarnField = lazy.Regexp(`^("[^"\\]*"|[^\s":]+)(?::$|:?\s+("[^"\\]*"|[^"\\]+)$)`)
)

func (f *File) readYarnLock(text []byte) error {
	if berryMark.Match(text) {
		return walk(document.YAML, (*File).readBerryLock)(f, text)
	}
	f.Edges = "classic"
	var entry *yarnEntry
	section := ""
	for i, line := range splitLines(text) {
		content := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if content == "" || content[0] == '#' {
			continue
		}
		if indent == 0 && strings.HasSuffix(content, ":") && !strings.Contains(content, `\`) {
			f.addYarnEntry(entry)
			entry = &yarnEntry{patterns: strings.TrimSuffix(content, ":"), line: i + 1, fields: map[string]string{}}
			continue
		}
		match := yarnField.FindStringSubmatch(content)
		if match == nil || entry == nil || indent != 2 && indent != 4 {
			return fmt.Errorf("line %d: expected an entry of a Yarn lock, or one of its fields", i+1)
		}
		key, value := strings.Trim(match[1], `"`), strings.Trim(match[2], `"`)
		if indent == 2 && key == "resolution" {
			return fmt.Errorf("line %d: only a lock with __metadata has resolutions", i+1)
		}
		if indent == 2 {
			section, entry.fields[key] = key, value
		} else if section == "dependencies" || section == "optionalDependencies" {
			entry.needs = append(entry.needs, key)
		}
	}
	f.addYarnEntry(entry)
	return nil
}

type yarnEntry struct {
	patterns string
	line     int
	fields   map[string]string
	needs    []string
}

// addYarnEntry adds a package for each name in the entry's key, since each is installed from its URL.
func (f *File) addYarnEntry(entry *yarnEntry) {
	if entry == nil {
		return
	}
	var packages []Package
	seen := map[string]bool{}
	for pattern := range strings.SplitSeq(entry.patterns, ",") {
		name, spec := splitAt(strings.Trim(pattern, `" `))
		p := npmPackage(name, spec, entry.line)
		if key := p.Name + " " + p.Alias; !seen[key] {
			seen[key] = true
			packages = append(packages, p)
		}
	}
	for i, p := range packages {
		p.Version, p.Written = entry.fields["version"], ""
		p = lockedFrom(p, entry.fields["resolved"], entry.fields["integrity"])
		if sum := after(entry.fields["resolved"], "#"); sum != "" && p.Registry {
			p.Hashes = append(p.Hashes, Hash{"sha1", sum})
		}
		if i < maxYarnAliases {
			p.Needs = entry.needs
		}
		f.add(p)
	}
}

// maxYarnAliases keeps the names of one entry from multiplying its needs without bound.
const maxYarnAliases = 8

func (f *File) readBerryLock(documents *document.Node) {
	for _, lock := range documents.Items() {
		// A checksum is of Yarn's own archive, whose layout the cache key names.
		cacheKey := lock.Get("__metadata", "cacheKey").Text()
		f.Edges = "berry " + lock.Get("__metadata", "version").Text()
		for _, entry := range lock.Fields() {
			if entry.Key != "__metadata" {
				f.addBerryEntry(entry, cacheKey)
			}
		}
	}
}

func (f *File) addBerryEntry(entry *document.Node, cacheKey string) {
	name, reference := splitAt(entry.Get("resolution").Text())
	if reference == "" {
		entry.Fail("the entry has no resolution")
		return
	}
	var needs []string
	for _, field := range entry.Get("dependencies").Fields() {
		needs = append(needs, field.Key, npmPackage(field.Key, field.Text(), 0).Name)
	}
	if folder, ok := strings.CutPrefix(reference, "workspace:"); ok {
		f.Roots = append(f.Roots, needs...)
		f.addUnlisted(Package{Name: name, Role: Locked, Path: folder, Line: entry.Line})
		return
	}
	reference, binding, _ := strings.Cut(reference, "::")
	parameters, _ := url.ParseQuery(binding) // Yarn too takes what it can
	p := npmPackage(name, reference, entry.Line)
	// The resolution is what gets fetched, whatever the version field says.
	if p.Version == "" {
		p.Version = entry.Get("version").Text()
	}
	if _, folder, ok := strings.Cut(parameters.Get("locator"), "@workspace:"); ok && p.Path != "" {
		p.Path = path.Join(folder, p.Path)
	}
	p.Written, p.Alias, p.Needs = "", "", needs
	p = lockedFrom(p, parameters.Get("__archiveUrl"), "")
	if checksum := entry.Get("checksum").Text(); checksum != "" && p.Path == "" && p.Revision == "" && !strings.HasPrefix(reference, "patch:") {
		if key, value, ok := strings.Cut(checksum, "/"); ok {
			cacheKey, checksum = key, value
		}
		p.Hashes = []Hash{{"yarn " + cacheKey, checksum}}
	}
	f.add(p)
}
