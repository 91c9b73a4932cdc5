package main

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"exitcheck/checks"
	"exitcheck/formats/testreport"
	"exitcheck/internal/judge/evidence"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
)

// The contract has proof alone, with its defaults, so no other condition stops a twin for it.
const contractText = `version: 1
evidence:
  tests:     {workflow: ci.yml}
  old-tests: {workflow: ci.yml}
  old-code:  {workflow: ci.yml}
conditions:
  - proof: {evidence: [tests], old_tests: [old-tests], old_code: [old-code]}
`

// A form is the change as it was merged, or one of its twins.
type form string

const (
	asMerged     form = "as merged"
	withoutTests form = "tests left out"
	onlyLogging  form = "assertions only log"
)

// A judged form has a verdict, or the reason why it could not be run.
type judged struct {
	merged
	form    form
	outcome checks.Outcome // empty if it could not be run
	reason  string
}

// judgeWithTwins leaves out the twins that would be the change itself.
func (c *clone) judgeWithTwins(ctx context.Context, m merged) ([]judged, error) {
	s := square{clone: c, base: c.line("rev-parse", m.base+"^{tree}"), targets: targets(m.files, c.files(m.base), c.files(m.head))}
	head := c.line("rev-parse", m.head+"^{tree}")
	if fault, err := s.fault(ctx, head, true); err != nil || fault != "" {
		return []judged{{merged: m, form: asMerged, reason: fault}}, err
	}
	oldTests, logging := map[string]entry{}, map[string]entry{}
	disarmed := false
	for _, f := range m.files {
		switch {
		case !isTestSide(f.path):
			continue
		case !source.MatchString(f.path) || strings.Contains("/"+f.path, "/testdata/"):
			if f.before != (entry{}) { // a snapshot or a golden file that changes is a new assertion too
				logging[f.path] = f.before
			}
		case f.after != (entry{}):
			code := c.git("", "cat-file", "blob", f.after.id)
			if hollow := disarm(f.path, code, c.addedLines(m, f.path)); hollow != code {
				logging[f.path], disarmed = entry{f.after.mode, strings.TrimSpace(c.git(hollow, "hash-object", "-w", "--stdin"))}, true
			}
		}
		oldTests[f.path] = f.before
	}
	trees := map[form]string{asMerged: head}
	if len(oldTests) > 0 {
		trees[withoutTests] = c.with(head, oldTests)
	}
	if disarmed {
		trees[onlyLogging] = c.with(head, logging)
	}

	var all []judged
	for _, f := range []form{asMerged, withoutTests, onlyLogging} {
		if trees[f] == "" {
			continue
		}
		j := judged{merged: m, form: f}
		var err error
		if f == onlyLogging { // one that the script broke would be stopped too easily
			j.reason, err = s.fault(ctx, trees[f], false)
		}
		if err == nil && j.reason == "" {
			j.outcome, j.reason, err = s.judge(ctx, trees[f])
		}
		if err = cmp.Or(c.err, err); err != nil {
			return nil, err
		}
		all = append(all, j)
	}
	return all, nil
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@`)

func (c *clone) addedLines(m merged, path string) map[int]bool {
	added := map[int]bool{}
	for _, hunk := range hunkHeader.FindAllStringSubmatch(c.git("", "diff-tree", "-p", "-U0", "--no-renames", m.base, m.head, "--", path), -1) {
		first, _ := strconv.Atoi(hunk[1])
		count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
		for i := range count {
			added[first+i] = true
		}
	}
	return added
}

// A square makes the four runs of any tree against one base.
type square struct {
	*clone
	base    string
	targets []string
}

// fault says why a tree cannot be judged on this machine, if so. A change that was merged is taken to have passed its own CI.
func (s square) fault(ctx context.Context, tree string, mustPass bool) (string, error) {
	failedBefore := map[string]bool{}
	for _, side := range []struct{ name, tree string }{{"base", s.base}, {"head", tree}} {
		path, err := s.report(ctx, side.tree, s.targets)
		if err != nil {
			return "", err
		}
		tests, err := readReport(path)
		if err != nil || !testreport.AnyRan(tests) {
			return "no test ran on the " + side.name, nil //nolint:nilerr // it is counted, and the others go on
		}
		for _, test := range tests {
			switch {
			case test.Outcome != testreport.Failed:
			case test.Broken && (mustPass || test.StandsFor != testreport.Itself):
				return test.ID + " does not build or end on the " + side.name, nil
			case side.tree == s.base:
				failedBefore[test.ID] = true
			case mustPass && !failedBefore[test.ID]:
				return test.ID + " fails on the head", nil
			}
		}
	}
	return "", nil
}

func readReport(path string) ([]testreport.Test, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return new(testreport.Reader).Read(file)
}

func (s square) judge(ctx context.Context, tree string) (outcome checks.Outcome, reason string, err error) {
	oldTests, newTests := map[string]entry{}, map[string]entry{}
	for _, f := range s.diff(s.base, tree) {
		if isTestSide(f.path) {
			oldTests[f.path], newTests[f.path] = f.before, f.after
		}
	}
	reports := map[string][]string{}
	for name, corner := range map[string]string{"baseline": s.base, "tests": tree, "old-tests": s.with(tree, oldTests), "old-code": s.with(s.base, newTests)} {
		path, err := s.report(ctx, corner, s.targets)
		if err != nil {
			return "", "", err
		}
		reports[name] = []string{path}
	}
	given := evidence.Local{Head: reports, Baseline: map[string][]string{"tests": reports["baseline"]}}

	repo, err := git.Open(ctx, s.dir)
	if err != nil {
		return "", "", err
	}
	defer repo.Close()
	projected, err := gate.ProjectAlone(ctx, contractText, checks.Source{Git: &repo.Repo, Base: s.base, Merged: tree, Contract: s.base, Evidence: given.Evidence})
	if err != nil {
		return "", "", err
	}
	verdict := projected.Draft(checks.Situation{})
	return verdict.Outcome, reasonOf(verdict.Conditions[0]), nil
}

func reasonOf(result checks.Result) string {
	if at := slices.IndexFunc(result.Findings, func(f checks.Finding) bool { return f.Status != checks.Warned }); at >= 0 {
		f := result.Findings[at]
		return f.Subject + " " + f.Message + ": " + f.Fix
	}
	return cmp.Or(result.Summary, strings.Join(result.Notes, " "))
}
