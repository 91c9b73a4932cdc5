package checks

import (
	"context"
	"fmt"
	"slices"

	"exitcheck/contract"
)

// A Description says what a condition depends on outside the contract.
// With it, a caller can check a condition's setup without knowing its kind.
type Description struct {
	contract.Condition
	Level   contract.Level
	BuiltIn bool // no layer declares it, so it has no line in a file

	Needs       []Need
	CheckRuns   []CheckName
	PullRequest bool              // it can be decided only for a pull request
	ByPath      bool              // a changed path is enough to judge it by
	Approvers   []contract.Person // those that it names itself
	Approvals   int               // how many of them must approve
	Paths       []PathSetting
	Crossed     *CrossedRuns // if it needs them

	// CountTests, if set, returns how many tests of the source's evidence each of its patterns matches.
	CountTests func(context.Context, Source) (map[string]int, error)

	// EstimateMissing, if set, needs no evidence: it reads from the change which tests the condition would find gone or skipped.
	EstimateMissing func(context.Context, Source) ([]Finding, error)

	// FindContractFiles, if set, looks for the files that it reads from the source's Contract commit.
	// FindBranchFiles does the same for the files that it reads from the source's Base.
	FindContractFiles, FindBranchFiles FileFinder
}

// CrossedRuns are the evidence of the two runs in which CI takes the test-side paths from the other side of a change.
type CrossedRuns struct {
	OldTests, OldCode []Need
	Product, Tests    contract.Patterns // with no Product, each language's conventions hold
}

// Has reports whether a need is of one of the crossed runs.
func (c *CrossedRuns) Has(need Need) bool {
	return c != nil && slices.ContainsFunc(slices.Concat(c.OldTests, c.OldCode), func(crossed Need) bool { return crossed.Name == need.Name })
}

// A CheckName identifies a check run by its app, or a commit status by its creator.
type CheckName struct{ Name, App, Creator string }

// A PathSetting is a setting that holds patterns of paths.
type PathSetting struct {
	Key      string
	Patterns contract.Patterns
	AnyCase  bool   // the patterns also match paths in another letter case
	IfUnused string // a sentence that says what follows if a pattern matches no file
}

// A FileFinder looks for files just as a projection would, through links and references.
type FileFinder func(context.Context, Source) ([]NamedFile, error)

// A NamedFile is a file that a condition names.
type NamedFile struct {
	Near    string // the text in the condition on whose line to report it
	Problem string // a sentence that says why the file cannot be used; empty if it can
	Fix     string
}

// An ID tells a built-in condition from the others. Declared conditions may share one.
type ID struct {
	level      contract.Level
	kind, name string
}

// ID identifies the condition that is described.
func (d Description) ID() ID { return ID{d.Level, d.Kind, d.Name} }

// ID identifies the condition that gave the result.
func (r Result) ID() ID { return ID{r.Layer, r.Kind, r.Name} }

// A describer is a kind of condition that depends on more than the change and the evidence that it names.
type describer interface{ describe(*Description) }

// Describe describes the conditions in the order of a verdict's results. A verdict may
// have further built-in results, which appear only when they have something to say.
func (c *Conditions) Describe() []Description {
	var all []Description
	for _, condition := range c.list {
		all = append(all, condition.describe())
	}
	// Whatever has something to say about an empty situation is missing its pull request.
	for _, r := range c.builtInResults(inputs{}) {
		all = append(all, Description{Condition: contract.Condition{Kind: r.Kind, Name: r.Name}, Level: r.Layer, BuiltIn: true, PullRequest: true})
	}
	return all
}

func (c condition) describe() Description {
	_, declared := kinds[c.Kind]
	d := Description{Condition: c.Condition, Level: c.level, BuiltIn: !declared, Needs: c.needs}
	if kind, ok := c.rule.(describer); ok {
		kind.describe(&d)
	}
	return d
}

// ByPath returns the conditions that can judge one write from its path, before it is made. The others
// need the whole change, in which a test that leaves one file has arrived in another.
func (c *Conditions) ByPath() *Conditions {
	few := *c
	few.list = slices.DeleteFunc(slices.Clone(c.list), func(c condition) bool { return !c.describe().ByPath })
	return &few
}

// Declared returns the conditions that the layers spell out, without those that every contract has.
func (c *Conditions) Declared() *Conditions {
	few := *c
	few.list = slices.DeleteFunc(slices.Clone(c.list), func(c condition) bool { return c.describe().BuiltIn })
	return &few
}

func (s jsonRule[F]) describe(d *Description) {
	if kind, ok := s.rule.(describer); ok {
		kind.describe(d)
	}
}

// looksAt describes the usual "paths" setting, which limits the files that a condition reads.
func (d *Description) looksAt(paths contract.Patterns) {
	d.Paths = append(d.Paths, PathSetting{"paths", paths, true, fmt.Sprintf("%s has nothing there to look at", d.Kind)})
}
