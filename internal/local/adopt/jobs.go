package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
)

// A job runs a suite's tests: as they are and with coverage, or crossed.
type job struct {
	suite
	Crossed bool
}

func (t suite) PlainJob() job   { return job{t, false} }
func (t suite) CrossedJob() job { return job{t, true} }

// A testRun is one project's part of a job.
type testRun struct {
	runner
	project
	Cover bool
	Tests string // the script that starts the runner, once it is known
}

// Runs returns a run for each project.
func (j job) Runs() (runs []testRun) {
	for _, p := range j.Projects {
		runs = append(runs, testRun{runner: j.runner, project: p, Cover: !j.Crossed})
	}
	return runs
}

// Script returns the script of the step "Test", indented for its place.
func (r testRun) Script() (script string, err error) {
	script, err = render(r.ID, r)
	if r.Tests = script; err == nil && !r.Cover && r.Unbuilt != "" {
		script, err = render("unbuilt", r)
	}
	return indent(10, script), err
}

// Crossed returns the evidence of the run "old-code" or "old-tests".
func (t suite) Crossed(run string) evidence {
	return evidence{Name: t.ID + "-" + run, Artifact: "crossed-" + t.ID + "-" + run, Files: t.Files}
}

// Coverage returns the evidence of the lines that the tests run.
func (t suite) Coverage() evidence {
	return evidence{Name: t.ID + "-coverage", Artifact: "exitcheck-coverage-" + t.ID, Files: cmp.Or(t.coverageFiles, "**/*.xml")}
}

// CoveragePath returns where the reports of coverage are on the machine that ran the tests.
func (t suite) CoveragePath() string { return cmp.Or(t.coveragePath, coverageFolder) }

// MoreEvidence returns what proof and coverage need, and regression does not.
func (t suite) MoreEvidence() (list []evidence) {
	if t.Reported {
		list = append(list, t.Tests)
	}
	return append(list, t.Crossed("old-tests"), t.Crossed("old-code"), t.Coverage())
}

// EachNamed lists one piece of evidence of each suite.
func (p plan) EachNamed(suffix string) string {
	var names []string
	for _, t := range p.Suites {
		names = append(names, t.ID+"-"+suffix)
	}
	return strings.Join(names, ", ")
}

// contractsTests returns the test-side paths of the working tree's contract, or else the usual ones.
func (s *Survey) contractsTests(ctx context.Context) (contract.Patterns, error) {
	found, err := gate.Load(ctx, &s.repo.Repo, s.snapshot, nil)
	if err != nil {
		return nil, err
	}
	_, conditions, err := found.Compile(ctx, "")
	if _, broken := errors.AsType[contract.Faults](err); broken { // it may use the organisation's evidence, which is not here
		s.note(`The contract cannot be compiled here, so TEST_PATHS has the default "tests" of proof.`)
		return checks.UsualTests(), nil
	} else if err != nil {
		return nil, err
	}
	for _, d := range conditions.Describe() {
		if d.Crossed != nil {
			return d.Crossed.Tests, nil
		}
	}
	return checks.UsualTests(), nil
}

// testPaths returns the pathspecs of the test-side paths, a few to a line.
func testPaths(tests contract.Patterns) (string, error) {
	const width = 110
	specs, err := tests.Pathspecs()
	if err != nil {
		return "", fmt.Errorf(`the crossed jobs cannot be given the "tests" of proof: %w`, err)
	}
	var lines []string
	for _, spec := range specs {
		if strings.Contains(spec, "${{") { // within brackets
			return "", fmt.Errorf(`the "tests" of proof hold %q, which Actions would evaluate; use a wildcard there`, "${{")
		}
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(spec) < width {
			lines[last] += " " + spec
		} else {
			lines = append(lines, spec)
		}
	}
	return strings.Join(lines, "\n"), nil
}
