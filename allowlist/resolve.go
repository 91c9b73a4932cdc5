package allowlist

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/allowlist/internal/versions"
)

// resolve reads a manifest and fills in what it leaves to the files around it.
func (t *tree) resolve(name string) *sheet {
	if _, ok := t.resolved[name]; !ok {
		t.resolved[name] = t.resolveAs(name, t.onlyConstrains(t.parse(name)))
	}
	return t.resolved[name]
}

func (t *tree) resolveAs(name string, pins bool) *sheet {
	s := *t.parse(name)
	if s.Script != nil {
		t.expand(&s)
	}
	s.Packages, s.stock = slices.Clone(s.Packages), nil
	for i := range s.Packages {
		p := &s.Packages[i]
		if p.Path != "" {
			t.resolvePath(&s, p)
		}
		if p.Index != "" {
			p.Source, p.Registry = t.registryNamed(&s, p.Index), true
		}
		if pins {
			p.Role = manifest.Pin
		}
	}
	return &s
}

// resolvePath makes a path relative to the repository, so that it means the same in every manifest.
func (t *tree) resolvePath(s *sheet, p *manifest.Package) {
	p.Path = s.locate(strings.ReplaceAll(p.Path, `\`, "/"))
	p.Source = p.Path
	if !outside(p.Path) && p.Path != "." {
		p.Source = "./" + p.Path
	}
	if p.Name == "" && s.Ecosystem == manifest.Go {
		p.Name = t.parse(path.Join(p.Path, "go.mod")).Name
	}
	if p.Name == "" {
		p.Name = p.Source
	}
}

func (t *tree) registryNamed(s *sheet, name string) string {
	for _, other := range append([]*sheet{s}, t.above(s.place())...) {
		for _, registry := range other.Registries {
			if strings.EqualFold(registry.Name, name) {
				return registry.Address
			}
		}
	}
	return "registry:" + name
}

// onlyConstrains reports whether a requirements file is used with -c and never with -r.
func (t *tree) onlyConstrains(s *sheet) bool {
	if s.Ecosystem != manifest.PyPI || !s.exists || !mayBeIncluded(s.path) {
		return false
	}
	name := path.Base(s.path)
	if strings.Contains(name, "requirements") {
		return false // CI may well install it by name
	}
	constrains := strings.Contains(name, "constraints")
	for _, other := range t.above(s.place()) {
		for _, include := range other.Includes {
			if other.locate(include.Path) != s.path {
				continue
			}
			if !include.Pins {
				return false
			}
			constrains = true
		}
	}
	return constrains
}

// mayBeIncluded reports whether a file has a name that requirements files are given.
func mayBeIncluded(name string) bool {
	return slices.Contains([]string{".txt", ".in", ".pip"}, path.Ext(name)) && path.Base(name) != "CMakeLists.txt"
}

// inherits reports whether a manifest above declares the package, and is judged for it.
func (t *tree) inherits(s *sheet, p manifest.Package) bool {
	return slices.ContainsFunc(t.above(s.place()), func(other *sheet) bool { return other.shares(s.fold(p.Name)) })
}

func (s *sheet) shares(name string) bool {
	if s.shared == nil {
		s.shared = map[string]bool{}
		for _, p := range s.Packages {
			if p.Shared {
				s.shared[s.fold(cmp.Or(p.Alias, p.Name))] = true
			}
		}
	}
	return s.shared[name]
}

// lockedAs returns what the nearest lock installs for a requirement.
func (t *tree) lockedAs(s *sheet, p manifest.Package) []manifest.Package {
	for _, other := range t.above(s.place()) {
		if other.Generated && !s.Generated && t.governs(other, s) && t.budget.spend(s.path, stepsPerVersion*len(other.stockOf().named(s.fold(p.Name)))) {
			return slices.DeleteFunc(slices.Clone(other.stockOf().named(s.fold(p.Name))), func(locked manifest.Package) bool {
				return !versions.Satisfies(s.Ecosystem, p.Version, locked.Version)
			})
		}
	}
	return nil
}

func (t *tree) locks(s *sheet, p manifest.Package) bool { return len(t.lockedAs(s, p)) > 0 }

// sourceOf returns where a package comes from, as far as the files say.
func (t *tree) sourceOf(s *sheet, p manifest.Package) string {
	for _, locked := range t.lockedAs(s, p) {
		p.Source = cmp.Or(p.Source, locked.Source)
	}
	return t.registryOf(s, p)
}

// registryOf returns where a package comes from, whatever a lock says.
func (t *tree) registryOf(s *sheet, p manifest.Package) string {
	source := p.Source
	scope, _, _ := strings.Cut(p.Name, "/")
	for _, name := range []string{scope, ""} {
		for _, other := range t.above(s.place()) {
			for _, registry := range other.Registries {
				if registry.Name == name {
					source = cmp.Or(source, registry.Address)
				}
			}
		}
	}
	return cmp.Or(source, manifest.DefaultRegistry[s.Ecosystem])
}
