package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/report"
)

// A patternCheck looks for the branches and files that the contract names.
type patternCheck struct {
	*repository
	say     reporter
	matched int
}

func (r *repository) checkPatterns(ctx context.Context) {
	p := patternCheck{repository: r, say: r.about("patterns")}
	for _, layer := range r.layers {
		p.layerBranches(layer)
	}
	for _, c := range r.conditions {
		if c.BuiltIn {
			p.namedFiles(ctx, c, c.FindContractFiles, "")
		}
	}
	for _, c := range r.conditions {
		if !c.BuiltIn {
			p.condition(ctx, c)
		}
	}
	if p.matched > 0 {
		p.say.ok("patterns and paths that name something that is there: %d", p.matched)
	}
}

func (p *patternCheck) condition(ctx context.Context, c condition) {
	eachInclusion(c.Branches, func(text string, alone contract.Patterns) {
		if slices.ContainsFunc(c.branches, alone.MatchName) {
			p.matched++
		} else {
			p.say.warning(`%s: branches "%s" matches no branch that its layer guards`, c.place(text), text).fix(`Correct the condition's "branches", or add that branch to the layer's.`)
		}
	})
	if len(c.branches) == 0 {
		return
	}
	when := checks.PathSetting{Key: "when", Patterns: c.When, AnyCase: true, IfUnused: fmt.Sprintf("it never makes %s apply", c.Kind)}
	for _, setting := range append([]checks.PathSetting{when}, c.Paths...) {
		p.paths(c.place, setting, c.branches)
	}
	for _, need := range c.Needs {
		when := checks.PathSetting{Key: "when", Patterns: need.When, IfUnused: "it never makes the evidence due"}
		p.paths(func(string) string { return "evidence " + need.Name }, when, c.branches)
	}
	p.namedFiles(ctx, c, c.FindContractFiles, "")
	for _, branch := range c.branches {
		p.namedFiles(ctx, c, c.FindBranchFiles, branch)
	}
}

// eachInclusion yields every pattern that is not an exclusion, together with the exclusions that follow it.
func eachInclusion(patterns contract.Patterns, visit func(text string, alone contract.Patterns)) {
	includes := func(p contract.Pattern) bool { return !strings.HasPrefix(p.String(), "!") }
	for i, p := range patterns {
		if includes(p) {
			visit(p.String(), append(contract.Patterns{p}, slices.DeleteFunc(slices.Clone(patterns[i+1:]), includes)...))
		}
	}
}

func (p *patternCheck) layerBranches(layer contract.Layer) {
	if !slices.ContainsFunc(p.branches, func(branch string) bool { return p.layerGuards(layer, branch) }) {
		p.say.problem("%s: branches matches no branch, so this layer guards nothing", layer.Path).fix(`Correct "branches", unless the branch is still to come. There are: %s.`, p.branches)
		return
	}
	eachInclusion(layer.Branches, func(text string, alone contract.Patterns) {
		if slices.ContainsFunc(p.branches, alone.MatchName) {
			p.matched++
		} else {
			p.say.warning(`%s: branches "%s" matches no branch`, layer.Path, text).fix(`Correct "branches", unless the branch is still to come.`)
		}
	})
}

func (p *patternCheck) paths(place func(near string) string, setting checks.PathSetting, branches []string) {
	const fix = "Correct the pattern, unless the files are still to come. Patterns start at the repository's root."
	eachInclusion(setting.Patterns, func(text string, alone contract.Patterns) {
		if p.anyFile(alone, setting.AnyCase, branches) {
			p.matched++
			return
		}
		line := p.say.warning(`%s: %s "%s" matches no file, so %s`, place(text), setting.Key, text, report.Text(setting.IfUnused))
		if suggestion := p.suggest(text, branches); suggestion != "" {
			line.fix(`Did you mean "%s"? `+fix, suggestion)
		} else {
			line.fix(fix)
		}
	})
}

func (p *patternCheck) anyFile(patterns contract.Patterns, anyCase bool, branches []string) bool {
	for _, branch := range branches {
		for path := range p.files[branch] {
			if anyCase && patterns.Guard(path) || !anyCase && patterns.Match(path) {
				return true
			}
		}
	}
	return false
}

// suggest returns what a pattern without a match may have been meant as: the same at any depth, or a path spelled nearly alike.
func (p *patternCheck) suggest(text string, branches []string) string {
	const maxTypos = 2
	var deeper contract.Pattern
	if deeper.UnmarshalText([]byte("**/"+strings.TrimPrefix(strings.TrimPrefix(text, "./"), "/"))) == nil && p.anyFile(contract.Patterns{deeper}, false, branches) {
		return deeper.String()
	}
	want := strings.ToLower(strings.Trim(strings.TrimSuffix(text, "**"), "/"))
	depth, near := strings.Count(want, "/")+1, map[string]int{}
	for path := range p.files[branches[0]] {
		segments := strings.SplitN(path, "/", depth+1)
		start := strings.Join(segments[:min(depth, len(segments))], "/")
		if _, seen := near[start]; !seen && len(start)-len(want) <= maxTypos && len(want)-len(start) <= maxTypos {
			near[start] = levenshtein.ComputeDistance(want, strings.ToLower(start))
		}
	}
	maps.DeleteFunc(near, func(start string, typos int) bool { return typos > min(maxTypos, len(want)/3) || start == text })
	if len(near) == 0 {
		return ""
	}
	return slices.MinFunc(slices.Collect(maps.Keys(near)), func(a, b string) int { return cmp.Or(near[a]-near[b], strings.Compare(a, b)) })
}

// namedFiles reports the files that a condition names and cannot use. With no branch, it looks beside the contract.
func (p *patternCheck) namedFiles(ctx context.Context, c condition, find checks.FileFinder, branch string) {
	if find == nil {
		return
	}
	say := p.say.on(branch)
	files, err := find(ctx, p.source(cmp.Or(branch, p.DefaultBranch), nil))
	if err != nil {
		say.unreadable(err, "%s: the files that %s names", c.place(""), c.Kind)
		return
	}
	for _, file := range files {
		if file.Problem == "" {
			p.matched++
		} else {
			say.problem("%s: %s", c.place(file.Near), report.Text(file.Problem)).fix("%s", report.Text(file.Fix))
		}
	}
}
