package allowlist

import (
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
)

// resolve reads a manifest and fills in what it leaves to the files around it.
func (t *tree) resolve(name string) *sheet {
	if s, ok := t.resolved[name]; ok {
		return s
	}
	s := *t.parse(name)
	s.Packages, s.stock = slices.Clone(s.Packages), nil
	pins := t.onlyConstrains(&s)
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
	t.resolved[name] = &s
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
			if other.locate(include.Path) == s.path && !include.Pins {
				return false
			}
		}
	}
	return constrains
}

// mayBeIncluded reports whether a file has a name that requirements files are given.
func mayBeIncluded(name string) bool {
	return slices.Contains([]string{".txt", ".in", ".pip"}, path.Ext(name)) && path.Base(name) != "CMakeLists.txt"
}
