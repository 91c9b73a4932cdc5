package allowlist

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
)

// Limits on the search for unchanged manifests that lead to a changed file.
const (
	maxFoldersBeside = 25  // in one folder
	maxFoldersNearby = 100 // for one change, above the files and again beside them
)

// below returns the manifests that people write in the folders directly inside one.
func (t *tree) below(at place) []*sheet {
	if sheets, ok := t.children[at]; ok {
		return sheets
	}
	var sheets []*sheet
	limit := min(t.searched+maxFoldersBeside, maxFoldersNearby)
	for _, entry := range t.list(at.folder) {
		folder := path.Join(at.folder, entry.Name())
		if !entry.IsDir() || t.searched >= limit || strings.HasPrefix(entry.Name(), ".") || inFixture(folder+"/") || inVendor(folder+"/") {
			continue
		}
		t.searched++
		for _, name := range t.manifestsIn(place{at.ecosystem, folder}) {
			if format, _ := manifest.FormatOf(name); !format.Generated {
				sheets = append(sheets, t.parse(name))
			}
		}
	}
	t.children[at] = sheets
	return sheets
}

// chooseReferenced finds the changed files that no name marks as a manifest,
// but that a manifest above them links to, includes, runs or installs.
func (c *comparison) chooseReferenced(paths []string) {
	folders, extensions := map[string]bool{}, map[string]bool{}
	for _, name := range paths {
		file, extension := c.changed[name], path.Ext(name)
		if file.Added() || file.Removed() || c.paired[name] || extension == ".md" || languageOf(name) != "" && extension != ".cjs" {
			continue
		}
		extensions[extension] = true
		for folder := path.Dir(name); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	outermost := slices.SortedFunc(maps.Keys(folders), func(a, b string) int {
		return cmp.Or(falseFirst(a != ".", b != "."), cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	// The other ecosystems' manifests refer to no single files, so they are not read.
	refers := map[string]bool{
		manifest.PyPI: true, manifest.Gem: true, manifest.Packagist: true,
		manifest.NPM: extensions[".tgz"] || extensions[".gz"] || extensions[".tar"] || extensions[".cjs"],
	}
	seen := map[string]bool{}
	for _, folder := range outermost[:min(len(outermost), maxFoldersNearby)] {
		if inFixture(folder + "/") {
			continue
		}
		for _, entry := range c.head.list(folder) {
			name := path.Join(folder, entry.Name())
			format, recognised := manifest.FormatOf(name)
			if recognised && entry.Type() == fs.ModeSymlink {
				c.chooseLinked(name, format)
			}
			if (refers[format.Ecosystem] || format.Scripted) && !format.Generated {
				c.followReferences(name, seen)
			}
		}
	}
}

// chooseLinked compares a manifest that is a symbolic link, if what it leads to changed.
func (c *comparison) chooseLinked(name string, format manifest.Format) {
	before, _ := c.base.read(name) // its sheet reports why it cannot be read
	after, _ := c.head.read(name)
	switch {
	case bytes.Equal(before, after):
	case format.Readable():
		c.pair(name, true)
	default:
		c.unread(name, 0, "")
	}
}

// followReferences follows the references that a manifest has on both sides. New ones are judged with it.
func (c *comparison) followReferences(name string, seen map[string]bool) {
	if seen[name] || len(seen) >= maxFollowed {
		return
	}
	seen[name] = true
	s := c.head.parse(name)
	if s.Scripted {
		s = c.head.resolve(name)
	}
	for _, include := range s.Includes {
		if target := s.locate(include.Path); c.base.parse(name).uses(target) {
			if c.isEdited(target) {
				c.pair(target, true)
			}
			c.followReferences(target, seen)
		}
	}
	for _, code := range s.Runs {
		if target := s.locate(code); c.isEdited(target) && !Recognises(target) {
			c.unread(target, 0, name+" runs or reads it")
		}
	}
	for _, p := range s.Packages {
		if target := s.locate(p.Path); p.Path != "" && c.isEdited(target) && c.head.has(target) {
			c.unread(target, 0, name+" installs it")
		}
	}
}

func (c *comparison) isEdited(name string) bool {
	file, changed := c.changed[name]
	return changed && !file.Added() && !file.Removed() && file.Before.ID != file.After.ID
}
