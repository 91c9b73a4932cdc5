package allowlist

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// Limits on the search for a workspace's members.
const (
	maxMemberFolders = 5000 // listed for one workspace
	maxMemberReads   = 25   // read for one name, the likeliest first
)

// isLocal reports whether a package is built from a folder in the repository.
func (t *tree) isLocal(p manifest.Package) bool {
	return p.Source == manifest.Workspace ||
		p.Path != "" && !strings.Contains(p.Path, "node_modules/") && len(t.list(p.Path)) > 0
}

// compareLocal judges a package that is built from the repository. It is the
// project's own unless it takes the place of one from elsewhere.
func (c *comparison) compareLocal(p pair, now manifest.Package, known []manifest.Package) {
	if slices.ContainsFunc(known, func(old manifest.Package) bool {
		return c.base.isLocal(old) && (installs(old) || !installs(now) || p.after.Ecosystem != manifest.Go)
	}) {
		return
	}
	found := p.after.change(SourceChanged, now)
	found.Source = now.Source
	if p.after.Ecosystem == manifest.Go {
		project := c.goModuleFor(p.after)
		if sharedElements(project, now.Name) >= min(3, strings.Count(project, "/")+1, strings.Count(now.Name, "/")+1) {
			return
		}
		// A Go module's name says whose it is, so a copy of another's is still a dependency.
		if !slices.ContainsFunc(known, installs) && installs(now) && !sameOwner(project, now.Name) {
			found.Kind = Added
			c.changes = append(c.changes, found)
			return
		}
		if len(known) == 0 && !installs(now) {
			known = c.requiredByMembers(p.before, now.Name)
		}
	}
	external := slices.IndexFunc(known, installs)
	if external < 0 || known[external].Source == "" && c.isOwn(c.base, p.before, known[external]) {
		return
	}
	// A lock may hold a member and a registry's package of the same name side by side.
	if p.after.Generated && slices.ContainsFunc(p.after.stockOf().named(p.after.fold(now.Name)), func(o manifest.Package) bool { return o.Registry }) {
		return
	}
	c.changes = append(c.changes, found)
}

// requiredByMembers returns how the modules of a go.work required a name.
func (c *comparison) requiredByMembers(work *sheet, name string) []manifest.Package {
	var found []manifest.Package
	for _, folder := range c.head.memberFolders(c.head.parse(work.path)) {
		member := c.base.resolve(path.Join(folder, "go.mod"))
		if member.Name == name {
			return nil
		}
		if sharedElements(member.Name, name) < 3 {
			found = append(found, member.stockOf().named(name)...)
		}
	}
	return slices.DeleteFunc(found, c.base.isLocal)
}

// goModuleFor returns the name of the module nearest to a file. The base's word
// comes first, since the change could claim any name.
func (c *comparison) goModuleFor(s *sheet) string {
	for _, other := range slices.Concat(c.base.above(s.place()), c.head.above(s.place())) {
		if other.Name != "" {
			return other.Name
		}
	}
	return ""
}

func sharedElements(a, b string) int {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < min(len(first), len(second)) && first[n] == second[n] {
		n++
	}
	return n
}

// sameOwner reports whether two Go modules share a host and, where it has
// them, an account. A name without a host is nobody else's.
func sameOwner(project, name string) bool {
	host, _, _ := strings.Cut(name, "/")
	return !strings.Contains(host, ".") || sharedElements(project, name) >= min(2, max(1, strings.Count(name, "/")))
}

// isOwn reports whether a package that is asked for by name alone is a member of the workspace.
func (c *comparison) isOwn(t *tree, s *sheet, p manifest.Package) bool {
	switch {
	case s.Ecosystem == manifest.Gem:
		return slices.ContainsFunc(t.lockedAs(s, p), func(locked manifest.Package) bool { return locked.Path != "" })
	case s.Ecosystem == manifest.Cargo, s.Generated,
		s.Ecosystem == manifest.PyPI && path.Base(s.path) != manifest.Describes[manifest.PyPI],
		s.Ecosystem == manifest.PyPI && p.Unlisted, // what builds a package is fetched before any member is built
		s.Ecosystem == manifest.Go && !sameOwner(c.goModuleFor(s), p.Name):
		return false
	}
	return s.Ecosystem == manifest.Maven && c.inOwnGroup(s, p) || c.isMember(t, s, p)
}

// isMember reports whether a workspace above a manifest has a member that meets a requirement.
func (c *comparison) isMember(t *tree, s *sheet, p manifest.Package) bool {
	file := manifest.Describes[s.Ecosystem]
	for _, root := range t.above(s.place()) {
		if len(root.Members) == 0 || s.Ecosystem != manifest.Maven && !t.governs(root, s) {
			continue
		}
		if !c.budget.spend(s.path, stepsPerVersion*len(t.memberFolders(root))) {
			return false
		}
		for _, folder := range c.likeliest(t.memberFolders(root), file, p.Name) {
			member := t.parse(path.Join(folder, file))
			if s.fold(member.Name) == s.fold(p.Name) && (s.Ecosystem == manifest.Go || s.Ecosystem == manifest.PyPI || s.Ecosystem == manifest.Packagist ||
				versions.Satisfies(s.Ecosystem, p.Version, member.Version)) {
				return true
			}
		}
	}
	return false
}

// memberDeclared reports whether a lock only catches up with what a member of
// the workspace already asked for in the base.
func (c *comparison) memberDeclared(lock *sheet, p manifest.Package) bool {
	name := lock.fold(p.Name)
	if !slices.Contains(lock.Roots, p.Name) || slices.ContainsFunc(c.arrived[lock.Ecosystem].named(name), isDeclared) {
		return false
	}
	for _, root := range c.base.above(lock.place()) {
		if root.place() != lock.place() {
			break
		}
		if c.declaredIn(root, name, byName) {
			return true
		}
	}
	return false
}

// siblingDeclared reports whether, in the base, another member of a manifest's
// workspace took a name from the same registry.
func (c *comparison) siblingDeclared(s *sheet, p manifest.Package) bool {
	if s.Generated || !isDeclared(p) || !byName(p) {
		return false
	}
	return slices.ContainsFunc(c.base.above(s.place()), func(root *sheet) bool {
		return root.hasMember(s.place().folder) && c.declaredIn(root, s.fold(p.Name), func(old manifest.Package) bool {
			return old.Role == manifest.Declared && old.Source == p.Source
		})
	})
}

// declaredIn reports whether a member of a workspace in the base asks for a package that is not another member.
func (c *comparison) declaredIn(root *sheet, name string, counts func(manifest.Package) bool) bool {
	folders := c.base.memberFolders(root)
	return slices.ContainsFunc(folders[:min(len(folders), maxMemberReads)], func(folder string) bool {
		member := c.base.resolve(path.Join(folder, manifest.Describes[root.Ecosystem]))
		return slices.ContainsFunc(member.stockOf().named(name), func(old manifest.Package) bool {
			return isDeclared(old) && counts(old) && !c.isOwn(c.base, member, old)
		})
	})
}

// inOwnGroup reports whether a Maven artifact has the version of the module
// that needs it, and a group in which the base publishes.
func (c *comparison) inOwnGroup(s *sheet, p manifest.Package) bool {
	group, _, _ := strings.Cut(p.Name, ":")
	return p.Version == s.Version && p.Version != "" && slices.ContainsFunc(c.base.above(s.place()), func(other *sheet) bool {
		return strings.HasPrefix(other.Name, group+":")
	})
}

// likeliest picks the folders in which to look for a package: those named
// like it, then those whose manifest changed.
func (c *comparison) likeliest(folders []string, file, name string) []string {
	rank := func(folder string) int {
		_, changed := c.changed[path.Join(folder, file)]
		switch {
		case strings.HasSuffix(name, path.Base(folder)):
			return 0
		case strings.Contains(name, path.Base(folder)) || strings.Contains(folder, path.Base(name)):
			return 1
		case changed:
			return 2
		}
		return 3
	}
	folders = slices.Clone(folders)
	slices.SortStableFunc(folders, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return folders[:min(len(folders), maxMemberReads)]
}

// governs reports whether a lock or a workspace's root has a say over a manifest.
func (t *tree) governs(root, s *sheet) bool {
	at, folder := root.place(), s.place().folder
	if s.Ecosystem == manifest.PyPI && path.Ext(s.path) != ".toml" {
		return false // pip reads no lock
	}
	if at.folder == folder {
		return true
	}
	if s.Ecosystem == manifest.Gem {
		return root.uses(s.path)
	}
	return slices.ContainsFunc(t.above(at), func(other *sheet) bool { return other.place() == at && other.hasMember(folder) })
}

func (s *sheet) hasMember(folder string) bool {
	member := false
	for _, pattern := range s.Members {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if matched, _ := doublestar.Match(s.locate(pattern), folder); matched { // a bad pattern matches nothing
			if excludes {
				return false
			}
			member = true
		}
	}
	return member
}

// memberFolders returns the folders that a workspace's patterns match. It lists folders and reads no file.
func (t *tree) memberFolders(s *sheet) []string {
	if folders, ok := t.members[s.path]; ok {
		return folders
	}
	var folders []string
	left := maxMemberFolders
	var descend func(folder string, depth int)
	descend = func(folder string, depth int) {
		if left--; left < 0 || !t.budget.spend(s.path, len(s.Members)) {
			return
		}
		if s.hasMember(folder) {
			folders = append(folders, folder)
		}
		if depth == 0 {
			return
		}
		for _, entry := range t.list(folder) {
			if entry.IsDir() && entry.Name() != "node_modules" {
				descend(path.Join(folder, entry.Name()), depth-1)
			}
		}
	}
	for _, pattern := range s.Members {
		if strings.HasPrefix(pattern, "!") {
			continue
		}
		start, rest := doublestar.SplitPattern(s.locate(pattern))
		switch {
		case !strings.ContainsAny(rest, "*?[{"):
			descend(path.Join(start, rest), 0)
		case strings.Contains(rest, "**"):
			descend(start, -1)
		default:
			descend(start, strings.Count(rest, "/")+1)
		}
	}
	slices.Sort(folders)
	t.members[s.path] = slices.Compact(folders)
	return t.members[s.path]
}
