package adopt

import (
	"maps"
	"path"
	"slices"
	"strings"

	"exitcheck/checks"
)

var usualTests = checks.UsualTests()

// A testCondition is what one of the contract's conditions on tests is given.
type testCondition struct {
	Evidence, OldCode, OldTests []string
	Paths                       []string // the code that the evidence is about, unless that is all code
}

// Evidence returns every entry of the contract's "evidence".
func (p *plan) Evidence() (all []evidence) {
	for _, t := range p.suites {
		all = append(all, t.Tests...)
		for _, e := range []*evidence{t.OldTests, t.OldCode, t.Coverage} {
			if e != nil {
				all = append(all, *e)
			}
		}
	}
	return all
}

// Regression returns the names of the test reports.
func (p *plan) Regression() (names []string) {
	for _, t := range p.suites {
		for _, e := range t.Tests {
			names = append(names, e.Name)
		}
	}
	return names
}

// Proof returns the settings of that condition, which has no evidence if it is not to be written.
func (p *plan) Proof() testCondition {
	return p.condition("proof", func(t *suite) ([]evidence, []string) {
		if t.OldCode == nil {
			return nil, nil
		}
		return t.Tests, t.unreported
	})
}

// Coverage does the same for coverage.
func (p *plan) Coverage() testCondition {
	return p.condition("coverage", func(t *suite) ([]evidence, []string) {
		if t.Coverage == nil {
			return nil, nil
		}
		return []evidence{*t.Coverage}, slices.Concat(t.unreported, t.uncovered)
	})
}

// condition gathers evidence from the suites. Code whose tests give none could never meet it, so its paths leave that out.
func (p *plan) condition(kind string, of func(*suite) (given []evidence, exceptSources []string)) (c testCondition) {
	partial := len(p.refusals) > 0
	bySources := map[string][]testRun{}
	for _, t := range p.suites {
		given, except := of(t)
		if partial = partial || len(given) == 0 || len(except) > 0; len(given) == 0 {
			continue
		}
		for _, e := range given {
			c.Evidence = append(c.Evidence, e.Name)
		}
		if t.OldCode != nil {
			c.OldCode, c.OldTests = append(c.OldCode, t.OldCode.Name), append(c.OldTests, t.OldTests.Name)
		}
		for _, r := range t.runs() {
			if !slices.Contains(except, r.sources) {
				bySources[r.sources] = append(bySources[r.sources], r)
			}
		}
	}
	var runs []testRun
	for _, sources := range slices.Sorted(maps.Keys(bySources)) {
		own := bySources[sources]
		if p.share(own) >= most {
			runs, partial = append(runs, own...), partial || !slices.ContainsFunc(own, func(r testRun) bool { return r.folder == "." })
		} else {
			partial = true
			p.note("Less than half of the tests of %s have the evidence for %s, so the contract does not ask it of their code.", own[0].Title, kind)
		}
	}
	if len(runs) == 0 {
		return testCondition{}
	} else if partial {
		c.Paths = append(sourcePatterns(runs), "!**/*.{config,d}.*", "!**/{example,examples,scripts,vendor}/**")
	}
	return c
}

// sourcePatterns returns patterns for the source files in the runs' folders and languages.
func sourcePatterns(runs []testRun) (patterns []string) {
	for _, r := range runs {
		extensions := r.sources
		if strings.Contains(extensions, ",") {
			extensions = "{" + extensions + "}"
		}
		folder := strings.ReplaceAll(wildcard.ReplaceAllString(r.folder, `\$0`), `\`+unknown, "*")
		patterns = append(patterns, path.Join(folder, "**/*."+extensions))
	}
	return distinct(patterns)
}
