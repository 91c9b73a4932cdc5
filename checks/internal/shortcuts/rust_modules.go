package shortcuts

import (
	"path"
	"strings"

	"exitcheck/text/lazy"
)

// A module is a declaration `mod name;`, without which Rust does not read the module's file.
type module struct {
	file       int
	path, name string
	ownFile    bool
	holdsTests bool // as far as its name and attributes tell
	restraints []restraint
}

func rustModules(o *outline) []module {
	var modules []module
	for _, i := range o.find(at("", "mod", ` \w+[;{]`)) {
		start, attributes := rustAttributes(o, i)
		m := module{file: o.file, path: o.path, name: o.keepText(o.token(i + 1)), ownFile: o.token(i+2) == ";", restraints: rustConditions(o, attributes)}
		m.holdsTests = o.testFile || strings.Contains(o.span(start, min(i+1, start+reach)), "test")
		for _, a := range attributes {
			if o.token(a) == "path" {
				m.restraints = append(m.restraints, excluded(o.tokens[a].line, "with "+quote(o.written(a, a+2))))
			}
		}
		o.keep(findingCost)
		m.restraints = o.keepRestraints(m.restraints)
		modules = append(modules, m)
	}
	return modules
}

// compareModules finds modules whose files stay, but are no longer compiled.
func compareModules(files []File, base, head []module) []Hit {
	gone := map[string]bool{}
	for _, f := range files {
		if stem, ok := strings.CutSuffix(f.From, ".rs"); ok && f.From != f.To {
			gone[path.Base(strings.TrimSuffix(stem, "/mod"))] = true
		}
	}
	type place struct {
		file int
		name string
	}
	now, count := map[place]module{}, map[string]int{}
	for _, m := range head {
		now[place{m.file, m.name}] = m
		count[m.name]++
	}
	for _, m := range base {
		count[m.name]--
	}
	var hits []Hit
	for _, was := range base {
		m, stays := now[place{was.file, was.name}]
		switch {
		case !was.ownFile || stays && !was.holdsTests:
		case stays:
			for _, r := range newRestraints(was.restraints, m.restraints) {
				hits = append(hits, hit(testExcluded, m.path, r.line, "leaves out the module "+quote(m.name)+" "+r.reason))
			}
		case count[was.name] < 0 && !gone[was.name] && files[was.file].To != "":
			hits = append(hits, hit(testExcluded, files[was.file].path(), 0, "removes "+quote("mod "+was.name)+", so any tests in its file are not compiled"))
		}
	}
	return hits
}

// cargoFinds matches the files that Cargo builds without a declaration.
var cargoFinds = lazy.Regexp(`(^|/)(tests/[^/]+|src/bin/[^/]+|main|lib|mod)\.rs$`)

// undeclaredFiles finds tests that have moved, alone or with their file, to where they need a declaration that the change does not make.
func undeclaredFiles(files []File, base, head *side) []Hit {
	declared := map[string]bool{}
	for _, m := range head.modules {
		declared[m.name+".rs"] = true
	}
	existed := map[string]bool{}
	for _, t := range base.tests {
		existed[t.name] = true
	}
	seen := sightings{}
	for _, t := range head.tests {
		f, name := files[t.file], path.Base(t.path)
		needsOne := f.From != "" && (name != path.Base(f.From) || cargoFinds.MatchString(f.From)) || f.From == "" && existed[t.name]
		if needsOne && path.Ext(name) == ".rs" && !declared[name] && !cargoFinds.MatchString(f.To) {
			seen.add(t, testExcluded, 0, "leaves out", "in a file that no `mod` declares")
		}
	}
	return seen.hits()
}
