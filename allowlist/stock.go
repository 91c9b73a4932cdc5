package allowlist

import (
	"slices"

	"exitcheck/allowlist/internal/address"
	"exitcheck/allowlist/internal/manifest"
)

// A stock is what some manifests say, by name. It may stand on others.
type stock struct {
	packages   map[string][]manifest.Package
	registries map[string]bool
	declared   []manifest.Registry
	hashed     bool // some package has a hash
	beneath    []*stock
}

func newStock(beneath ...*stock) *stock {
	return &stock{packages: map[string][]manifest.Package{}, registries: map[string]bool{}, beneath: beneath}
}

// stockOf returns what one manifest says.
func (s *sheet) stockOf() *stock {
	if s.stock == nil {
		s.stock = newStock()
		s.stock.addAbsent(s, newStock())
	}
	return s.stock
}

// addAbsent adds what a manifest has and another stock lacks.
func (k *stock) addAbsent(s *sheet, other *stock) {
	for _, p := range s.Packages {
		name := s.fold(p.Name)
		if !slices.ContainsFunc(other.packages[name], func(o manifest.Package) bool { return installs(o) == installs(p) }) {
			k.packages[name] = append(k.packages[name], p)
			k.hashed = k.hashed || len(p.Hashes) > 0
			if p.Registry {
				k.registries[p.Source] = true
			}
		}
	}
	for _, registry := range s.Registries {
		if !other.registries[registry.Address] {
			k.registries[registry.Address] = true
			k.declared = append(k.declared, registry)
		}
	}
}

func (k *stock) named(name string) []manifest.Package {
	found := slices.Clip(k.packages[name])
	for _, other := range k.beneath {
		found = append(found, other.named(name)...)
	}
	return found
}

func (k *stock) some(holds func(*stock) bool) bool {
	return holds(k) || slices.ContainsFunc(k.beneath, func(other *stock) bool { return other.some(holds) })
}

func (k *stock) usesRegistry(source string) bool {
	return k.some(func(k *stock) bool { return k.registries[source] || k.registries[address.Insecure+source] })
}

// findMoves notes what left and what entered each changed manifest, so that
// a dependency that moves between them is neither new nor removed.
func (c *comparison) findMoves() {
	c.moved, c.arrived = map[string]*stock{}, map[string]*stock{}
	c.arrivedIn = map[subject]*sheet{}
	for _, ecosystem := range manifest.Ecosystems {
		c.moved[ecosystem], c.arrived[ecosystem] = newStock(), newStock()
	}
	for _, p := range c.pairs {
		if p.after.err == nil {
			c.moved[p.before.Ecosystem].addAbsent(p.before, p.after.stockOf())
			c.arrived[p.after.Ecosystem].addAbsent(p.after, p.before.stockOf())
		}
		if !p.after.exists {
			c.deleted = append(c.deleted, p.before)
		}
		for name := range p.after.stockOf().packages {
			if key := (subject{p.after.Ecosystem, name}); c.arrivedIn[key] == nil && !p.after.Generated && len(p.before.stockOf().named(name)) == 0 {
				c.arrivedIn[key] = p.after
			}
		}
	}
}

// known returns all that was already there for a manifest.
func (c *comparison) known(p pair) *stock {
	if k, ok := c.stocks[p.after.path]; ok {
		return k
	}
	k := newStock(p.before.stockOf(), c.moved[p.after.Ecosystem])
	if !isChecksums(p.after.path) {
		for _, s := range c.base.above(p.after.place()) {
			if !inFixture(s.path) || c.base.builds(s.path) {
				k.beneath = append(k.beneath, c.base.resolve(s.path).stockOf())
			}
		}
	}
	c.stocks[p.after.path] = k
	return k
}
