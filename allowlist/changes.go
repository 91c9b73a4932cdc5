package allowlist

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/change"
	"exitcheck/text/lazy"
)

// maxFollowed is how many manifests that did not change are read because changed ones lead to them.
const maxFollowed = 500

var fixtureFolder = lazy.Regexp(`(?i)(^|/)(test[-_]?data|(test[-_]?)?fixtures?|__(test)?fixtures__|src/test/resources|src/it|[^/]*\{\{[^/]*)/`)

func inFixture(name string) bool { return fixtureFolder.MatchString(name) }

// A comparison holds the work of one call to [Changes].
type comparison struct {
	base, head *tree
	budget     *budget
	changed    map[string]change.File
	paths      []string // of the changed files, in order

	pairs          []pair
	paired         map[string]bool
	required       map[string]bool // constraints files that are also compared as requirements
	followed       int
	moved          map[string]*stock  // by ecosystem: what left a changed manifest
	arrived        map[string]*stock  // and what came into one
	arrivedIn      map[subject]*sheet // the first manifest, of those that people write, that a name came into
	deleted        []*sheet
	besideManifest map[string]bool   // by folder
	stocks         map[string]*stock // by manifest
	projects       map[place]*stock  // by the root of their build
	imported       map[string]map[string][]string

	changes []Change
}

// A pair is a manifest before and after.
type pair struct{ before, after *sheet }

// Reads returns the changed paths whose contents [Changes] is likely to want.
// It may also read a few manifests beside and above them.
func Reads(changed []change.File) []string {
	var wanted []string
	locked := map[string]bool{}
	for _, file := range changed {
		format, _ := manifest.FormatOf(file.Path)
		if format.Readable() && !inFixture(file.Path) && (!inVendor(file.Path) || format.Generated) {
			wanted = append(wanted, file.Path)
			locked[format.Ecosystem] = true
		}
	}
	for _, file := range changed {
		if file.After.IsFile() && locked[languageOf(file.Path)] {
			wanted = append(wanted, file.Path)
		}
	}
	slices.Sort(wanted)
	return wanted
}

// Changes returns what the changed files do to the dependencies, in a fixed
// order. A manifest that cannot be read is a Change; the error is for a tree
// that cannot be read, or a context that ends. A tree refuses one file, such as
// a huge one, with an error that wraps [fs.ErrInvalid].
func Changes(ctx context.Context, base, head fs.FS, changed []change.File) ([]Change, error) {
	work := new(budget)
	c := &comparison{
		base: newTree(ctx, base, work), head: newTree(ctx, head, work), budget: work, changed: map[string]change.File{},
		paired: map[string]bool{}, required: map[string]bool{}, besideManifest: map[string]bool{},
		stocks: map[string]*stock{}, projects: map[place]*stock{}, imported: map[string]map[string][]string{},
	}
	for _, file := range changed {
		c.changed[file.Path] = file
	}
	c.paths = slices.Sorted(maps.Keys(c.changed))

	var own []string
	c.step(func() { own = c.checkVendored() })
	c.step(func() { c.findScriptFiles(own) })
	c.step(func() { c.choose(own) })
	c.step(c.findMoves)
	for _, p := range c.pairs {
		c.step(func() { c.compare(p) })
	}
	c.step(c.checkDeparted)
	if work.past != "" {
		c.unread(work.path, 0, "the change's manifests together pass the limit of "+work.past)
	}
	c.markExported()
	if err := cmp.Or(c.base.fault, c.head.fault, ctx.Err()); err != nil {
		return nil, err
	}
	return inOrder(c.changes), nil
}

// step drops what a part of the work found if the budget ran out in it, since that rests on files that were not read.
func (c *comparison) step(work func()) {
	first := len(c.changes)
	if c.budget.past == "" {
		work()
	}
	if c.budget.past != "" {
		c.changes = c.changes[:first]
	}
}

// choose finds the manifests to compare: those that changed, where a build
// reads them, and those that the change brings into a build.
func (c *comparison) choose(paths []string) {
	for _, name := range paths {
		file := c.changed[name]
		format, recognised := manifest.FormatOf(name)
		switch {
		case !recognised && c.isMarkedManifest(name) && !c.head.builds(name):
			c.unread(name, 0, "")
		case recognised && file.Removed() && c.losesGuard(name):
			c.unread(name, 0, "it is deleted, and may have held hashes or registries")
		case format.Readable() && !inFixture(name):
			c.pair(name, true)
		case format.Readable() || !recognised && mayBeIncluded(name) && !inFixture(name):
			if before := c.base.builds(name); before || c.head.builds(name) {
				c.pair(name, before)
			}
		case recognised && !file.Removed() && (file.Before.ID != file.After.ID || file.After.ID == ""):
			if !inFixture(name) && !c.head.isPlainModule(name) || c.head.builds(name) {
				c.unread(name, 0, "")
			}
		case mayBeIncluded(name) && c.head.builds(name):
			c.pair(name, c.base.builds(name))
		}
	}
	c.chooseReferenced(paths)
	for i := 0; i < len(c.pairs); i++ { //nolint:intrange // following a pair adds more
		c.follow(c.pairs[i])
	}
}

// isMarkedManifest reports whether a file's text shows it to be a manifest, where its name leaves that open.
func (c *comparison) isMarkedManifest(name string) bool {
	file, holdsMarker := c.changed[name], manifest.Marker(name)
	if holdsMarker == nil || file.Removed() || file.Before.ID == file.After.ID && file.After.ID != "" || inFixture(name) || !c.head.has(name) {
		return false
	}
	data, err := c.head.read(name)
	return err != nil || holdsMarker(data)
}

var packaging = lazy.Regexp(`setuptools|distutils|skbuild|install_requires`)

// isPlainModule tells a module that happens to be named setup.py from a script that builds a package.
func (t *tree) isPlainModule(name string) bool {
	folder := path.Dir(name)
	if path.Base(name) != "setup.py" || folder == "." || !t.has(path.Join(folder, "__init__.py")) {
		return false
	}
	text, err := t.read(name)
	return err == nil && !packaging.Match(text)
}

// pair adds a manifest to those compared. One that no build read before is new.
func (c *comparison) pair(name string, builtBefore bool) {
	if c.paired[name] {
		return
	}
	c.paired[name] = true
	after := c.head.resolve(name)
	before := &sheet{Format: after.Format, path: name}
	if builtBefore {
		before = c.base.resolve(name)
	}
	c.pairs = append(c.pairs, pair{before, after})
}

func (c *comparison) unread(name string, line int, detail string) {
	c.changes = append(c.changes, Change{Kind: Unread, Path: name, Line: line, Detail: detail})
}

// follow adds the manifests that a changed one leads to.
func (c *comparison) follow(p pair) {
	reach := func(name string, builtBefore bool) {
		if c.paired[name] || !c.head.has(name) {
			return
		}
		if c.followed++; c.followed > maxFollowed {
			c.unread(p.after.path, 0, fmt.Sprintf("it leads to more than the limit of %d other manifests", maxFollowed))
			return
		}
		c.pair(name, builtBefore)
	}
	c.followIncludes(p, reach)
	c.followVariables(p)
	for _, folder := range c.fixturesUsed(p) {
		for _, entry := range c.head.list(folder) {
			name := path.Join(folder, entry.Name())
			format, recognised := manifest.FormatOf(name)
			_, changed := c.changed[name]
			before := p.before.uses(name) || recognised && c.base.builds(name)
			switch {
			case !recognised || before && !changed:
			case !format.Readable():
				c.unread(name, 0, "")
			case format.Ecosystem == p.after.Ecosystem:
				reach(name, before)
			}
		}
	}
	// A module's dependencies may take their versions, even their names, from its parent.
	if _, changed := c.changed[p.after.path]; p.before.exists && (!changed || !maps.Equal(p.before.Properties, p.after.Properties)) && p.after.Ecosystem == manifest.Maven {
		for _, folder := range c.head.memberFolders(p.after) {
			reach(path.Join(folder, "pom.xml"), true)
		}
	}
}

func (c *comparison) followIncludes(p pair, reach func(name string, builtBefore bool)) {
	had := map[manifest.Include]bool{}
	for _, include := range p.before.Includes {
		had[manifest.Include{Path: p.before.locate(include.Path), Pins: include.Pins}] = true
	}
	for _, include := range p.after.Includes {
		name := p.after.locate(include.Path)
		_, changed := c.changed[name]
		if had[manifest.Include{Path: name, Pins: include.Pins}] {
			if changed {
				reach(name, true)
			}
			continue
		}
		if p.after.Scripted && !c.head.has(name) && !include.Guessed {
			c.unread(p.after.path, include.Line, "it includes "+include.Path+", which is not in the repository")
		} else if !p.after.Scripted && (!c.head.has(name) || !mayBeIncluded(name)) {
			c.unread(p.after.path, include.Line, "it includes "+include.Path+", which is not a .txt, .in or .pip file in the repository")
		}
		if !include.Pins && c.head.onlyConstrains(c.head.parse(name)) && !c.required[name] {
			// The files around it take it for constraints, but this one installs it.
			c.required[name] = true
			c.pairs = append(c.pairs, pair{c.base.resolve(name), c.head.resolveAs(name, false)})
		}
		format, _ := manifest.FormatOf(name)
		reach(name, format.Readable() && !inFixture(name) || c.base.builds(name))
	}
}

// fixturesUsed returns the fixture folders that a manifest makes part of its build.
func (c *comparison) fixturesUsed(p pair) []string {
	var folders []string
	for _, dependency := range p.after.Packages {
		if dependency.Path != "" {
			folders = append(folders, dependency.Path)
		}
	}
	if !slices.Equal(p.before.Members, p.after.Members) {
		folders = append(folders, c.head.memberFolders(p.after)...)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return !inFixture(folder + "/") })
}

// builds reports whether a manifest outside the fixtures, in a folder above
// or beside, leads to a file, directly or by way of fixtures.
func (t *tree) builds(name string) bool {
	if !t.has(name) {
		return false
	}
	format, _ := manifest.FormatOf(name)
	ecosystem := cmp.Or(format.Ecosystem, manifest.PyPI)
	folder := path.Dir(name)
	for inFixture(folder + "/") {
		folder = path.Dir(folder)
	}
	sheets := slices.Concat(t.above(place{ecosystem, folder}), t.below(place{ecosystem, folder}), t.below(place{ecosystem, path.Dir(folder)}))
	seen := map[string]bool{}
	for i := 0; i < len(sheets) && i < maxFollowed; i++ {
		s := sheets[i]
		if s.uses(name) {
			return true
		}
		for _, p := range s.Packages {
			if p.Path == "" {
				continue
			}
			if next := path.Join(s.locate(p.Path), manifest.Describes[ecosystem]); inFixture(next) && !seen[next] {
				seen[next] = true
				sheets = append(sheets, t.parse(next))
			}
		}
	}
	return false
}

// uses reports whether the manifest includes a file, or builds the package that the file belongs to.
func (s *sheet) uses(name string) bool {
	if slices.ContainsFunc(s.Includes, func(i manifest.Include) bool { return s.locate(i.Path) == name }) {
		return true
	}
	if !Recognises(name) {
		return false
	}
	folder := manifest.Home(name)
	return s.hasMember(folder) || slices.ContainsFunc(s.Packages, func(p manifest.Package) bool {
		// Only a resolved package has a Source beside its Path.
		return p.Path != "" && (p.Source != "" && p.Path == folder || p.Source == "" && s.locate(strings.ReplaceAll(p.Path, `\`, "/")) == folder)
	})
}
