package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"exitcheck/contract"
)

// A matcher is how a setting reads its patterns: those that forbid also match in another letter case.
type matcher func(patterns contract.Patterns, path string) bool

var matches, guards matcher = contract.Patterns.Match, contract.Patterns.Guard

// A search looks for what the contract's patterns and paths name.
type search struct {
	*site
	say     pen
	matched int
}

func (at *site) patterns(ctx context.Context, clauses []clause) {
	s := search{site: at, say: at.about("patterns")}
	for _, layer := range at.layers {
		s.guardedBranches(layer)
	}
	for _, task := range at.tasks {
		s.requirement(ctx, task)
	}
	for _, c := range clauses {
		eachInclusion(c.Branches, func(text string, alone contract.Patterns) {
			if slices.ContainsFunc(c.on, alone.MatchName) {
				s.matched++
			} else {
				s.say.warning(c.place(text)+": branches "+quoted(text)+" matches no branch that its layer guards", `Mend the condition's "branches", or add that one to the layer's.`)
			}
		})
		if len(c.on) == 0 {
			continue
		}
		s.paths(c.place, "when", c.When, guards, c.on, "so it never makes "+c.Kind+" apply")
		s.paths(c.place, "allow", c.Allow, matches, c.on, "so it allows only new files")
		s.paths(c.place, "deny", c.Deny, guards, c.on, "so it denies only new files")
		s.paths(c.place, "paths", c.Paths, guards, c.on, "so "+c.Kind+" has nothing there to look at")
		for _, need := range c.needs {
			s.paths(func(string) string { return "evidence " + code(need.Name) }, "when", need.When, matches, c.on, "so it never makes the evidence due")
		}
		if len(c.Copies) > 0 {
			s.copies(ctx, c)
		}
		if c.Spec != "" {
			s.spec(ctx, c)
		}
	}
	if s.matched > 0 {
		s.say.ok(fmt.Sprintf("patterns and paths that name something that is there: %d", s.matched))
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

func (s *search) guardedBranches(layer contract.Layer) {
	const mend = `Mend "branches", unless the branch is still to come.`
	if !slices.ContainsFunc(s.branches, func(branch string) bool { return s.layerGuards(layer, branch) }) {
		s.say.problem(code(layer.Path)+": branches matches no branch, so this layer guards nothing", mend+" There are: "+listed(s.branches)+".")
		return
	}
	eachInclusion(layer.Branches, func(text string, alone contract.Patterns) {
		if slices.ContainsFunc(s.branches, alone.MatchName) {
			s.matched++
		} else {
			s.say.warning(code(layer.Path)+": branches "+quoted(text)+" matches no branch", mend)
		}
	})
}

func (s *search) paths(place func(near string) string, key string, patterns contract.Patterns, match matcher, branches []string, effect string) {
	eachInclusion(patterns, func(text string, alone contract.Patterns) {
		if s.anyFile(alone, match, branches) {
			s.matched++
			return
		}
		mend := "Mend the pattern, unless the files are still to come. Patterns start at the repository's root."
		if likely := s.likely(text, branches); likely != "" {
			mend = "Did you mean " + quoted(likely) + "? " + mend
		}
		s.say.warning(place(text)+": "+key+" "+quoted(text)+" matches no file, "+effect, mend)
	})
}

func (s *search) anyFile(patterns contract.Patterns, match matcher, branches []string) bool {
	for _, branch := range branches {
		for path := range s.files[branch] {
			if match(patterns, path) {
				return true
			}
		}
	}
	return false
}

// likely returns what a pattern without a match may have been meant as: the same at any depth, or a path spelled nearly alike.
func (s *search) likely(text string, branches []string) string {
	const maxTypos = 2
	var deeper contract.Pattern
	if deeper.UnmarshalText([]byte("**/"+strings.TrimPrefix(strings.TrimPrefix(text, "./"), "/"))) == nil && s.anyFile(contract.Patterns{deeper}, matches, branches) {
		return deeper.String()
	}
	want := strings.ToLower(strings.Trim(strings.TrimSuffix(text, "**"), "/"))
	depth, near := strings.Count(want, "/")+1, map[string]int{}
	for path := range s.files[branches[0]] {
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

func (s *search) requirement(ctx context.Context, task contract.Layer) {
	if task.Task.Requirement == "" {
		return
	}
	what := code(task.Path) + ": the requirement " + quoted(task.Task.Requirement)
	switch found, err := s.rehearse(ctx, contract.Layer{Level: task.Level, Task: task.Task}, s.DefaultBranch, nil); {
	case err != nil:
		s.say.failed(what, err)
	case found.Unreadable != "":
		s.say.problem(what+" cannot be read, so the task's pull requests escalate: "+code(found.Unreadable), "Commit it to the default branch, or mend the path.")
	default:
		s.matched++
	}
}

func (s *search) copies(ctx context.Context, c clause) {
	found, err := s.rehearse(ctx, c.alone(), c.on[0], nil)
	if err != nil {
		s.say.failed(c.place("copies")+": the protected files", err)
	}
	for _, target := range slices.Sorted(maps.Keys(found.Copies)) {
		if copied := found.Copies[target]; copied.Want.Exists() {
			s.matched++
		} else {
			s.say.problem(c.place("copies")+": "+quoted(copied.Source)+", the source of "+quoted(target)+", is not there", "Commit it beside the contract, on the default branch, or mend the path.")
		}
	}
}

func (s *search) spec(ctx context.Context, c clause) {
	what := c.place(c.Spec) + ": spec " + quoted(c.Spec)
	for _, branch := range c.on {
		say := s.say.on(branch)
		found, err := s.rehearse(ctx, c.alone(), branch, nil)
		if err != nil {
			say.failed(what, err)
		}
		for _, comparison := range found.Comparisons {
			why := cmp.Or(comparison.Unreadable, comparison.Unjudged)
			if why == "" {
				s.matched++
				continue
			}
			if !s.files[branch][strings.TrimLeft(strings.TrimPrefix(c.Spec, "./"), "/")].Exists() {
				why = "is not there"
			}
			say.problem(what+" "+why, "Commit a valid API description there, or mend the path. exitcheck inspect shows how one is read.")
		}
	}
}
