package checks

import (
	"context"
	"errors"
	"maps"
	"slices"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

const proofKind = "proof"

func init() { register[proof, ProofFacts](proofKind, "Proof") }

// proof requires that a change to product code has a test that passes with it and fails without it.
type proof struct {
	Evidence []string          `key:"evidence"`
	OldTests []string          `key:"old_tests"`
	OldCode  []string          `key:"old_code"`
	Paths    contract.Patterns `key:"paths"`
	Tests    contract.Patterns `key:"tests"`
	Weakened string            `key:"weakened" oneof:"escalate warn reject"`
	Changed  string            `key:"changed" oneof:"warn escalate reject"`

	head, oldTests, oldCode []Need
}

// ProofFacts are what the four runs show of a change. Each list holds at most maxProofTests.
type ProofFacts struct {
	evidenceGaps
	Touched      bool    `json:"touched,omitempty"` // product code changed, if only in its comments
	Altered      []place `json:"altered,omitempty"`
	TestsChanged bool    `json:"tests_changed,omitempty"` // so the crossed runs are due

	Baseline *Corner `json:"baseline,omitempty"`
	OldTests *Corner `json:"old_tests,omitempty"`
	OldCode  *Corner `json:"old_code,omitempty"`
	Head     *Corner `json:"head,omitempty"`

	Proving  int          `json:"proving,omitempty"` // how many tests prove the change
	Proofs   []SquareTest `json:"proofs,omitempty"`
	Unproven []SquareTest `json:"unproven,omitempty"` // tests that the change wrote, and that prove nothing
	Changed  []SquareTest `json:"changed,omitempty"`
	Weakened []SquareTest `json:"weakened,omitempty"`

	OldUnbuilt []string `json:"old_unbuilt,omitempty"` // what of the base's tests did not build, load or end with the change
}

func (p *proof) prepare(d *declaration) error {
	if len(p.Tests) == 0 {
		p.Tests = usualTests
	}
	var errs [3]error
	_, errs[0] = d.need(p.Evidence, TestReports, true)
	p.head = slices.Clone(d.needs)
	for i, crossed := range []struct {
		names []string
		needs *[]Need
	}{{p.OldTests, &p.oldTests}, {p.OldCode, &p.oldCode}} {
		if before := len(d.needs); len(crossed.names) > 0 {
			_, errs[i+1] = d.need(crossed.names, TestReports, false)
			*crossed.needs = slices.Clone(d.needs[before:])
		}
	}
	for i, need := range d.needs {
		if slices.ContainsFunc(d.needs[:i], func(other Need) bool { return other.Name == need.Name }) {
			return d.Faultf(need.Name, "evidence %q stands for two of proof's runs; give each run evidence of its own", need.Name)
		}
	}
	return errors.Join(errs[:]...)
}

func (p *proof) describe(d *Description) {
	d.looksAt(p.Paths)
	d.Crossed = &CrossedRuns{OldTests: p.oldTests, OldCode: p.oldCode, Product: p.Paths, Tests: p.Tests}
}

func (p *proof) project(ctx context.Context, r *reader) (facts ProofFacts, err error) {
	s := sides{p.Paths, p.Tests}
	product := r.sourceFiles(ctx, s.touchesProduct)
	if facts.Altered, facts.Touched = r.alteredCode(ctx, product), len(product) > 0; len(facts.Altered) == 0 {
		return facts, nil
	}
	facts.Altered = facts.Altered[:min(len(facts.Altered), maxProofTests)]
	facts.TestsChanged = slices.ContainsFunc(r.changes, func(f change.File) bool { return s.isTest(f.Path) })
	needs := p.head
	if facts.TestsChanged {
		needs = slices.Concat(needs, p.oldCode)
		files, err := r.paths(ctx, r.Base)()
		if r.fail(err); slices.ContainsFunc(files, s.isTest) { // or else there is no old test to run
			needs = slices.Concat(needs, p.oldTests)
		}
	}
	ready, gaps, err := r.gather(ctx, needs)
	if facts.evidenceGaps = gaps; err != nil || !gaps.whole() || gaps.Due == 0 {
		return facts, err
	}
	among := func(needs []Need) []gathered {
		return slices.DeleteFunc(slices.Clone(ready), func(g gathered) bool {
			return !slices.ContainsFunc(needs, func(need Need) bool { return need.Name == g.name })
		})
	}
	runs := square{baseline: baselineOf(among(p.head)), oldTests: newTestRun(among(p.oldTests)), oldCode: newTestRun(among(p.oldCode)), head: newTestRun(among(p.head))}
	classify(&facts, runs, r.writtenTests(ctx, s, product), r.testFacts(ctx), r.hidden())
	return facts, nil
}

// NeedsProof reports whether a change may alter behaviour, so that proof with these paths would ask for test runs.
func NeedsProof(ctx context.Context, source Source, product, tests contract.Patterns) (bool, error) {
	r := newReader(source, nil)
	altered := r.alteredCode(ctx, r.sourceFiles(ctx, sides{product, tests}.touchesProduct))
	return len(altered) > 0, r.err()
}

var levelStatuses = map[string]Status{"escalate": Escalated, "warn": Warned, "reject": Failed}

func (p *proof) decide(facts ProofFacts, sc inputs) assessment {
	switch {
	case !facts.Touched:
		return assessment{summary: "none needed: no product code changes"}
	case len(facts.Altered) == 0:
		return assessment{summary: "none needed: only comments, layout or unused code change"}
	}
	j := facts.judge()
	if j.skipped || !facts.whole() {
		return j
	}
	// A baseline can supply a proof, and can show that an old test failed already.
	matters := facts.Proving == 0 || len(facts.Changed)+len(facts.Weakened) > 0
	facts.awaitBaseline(&j, sc, matters)
	if matters && slices.ContainsFunc(slices.Collect(maps.Keys(facts.BaselinePending)), func(name string) bool { return facts.awaitsBaseline(name, sc) }) {
		return j
	}

	if facts.Proving == 0 {
		j.findings = append(j.findings, facts.noProof())
	}
	for _, test := range facts.Weakened {
		j.findings = append(j.findings, Finding{
			Status: levelStatuses[p.Weakened], Subject: test.ID, Path: test.Path, Line: test.Line,
			Message: "fails with this change as the base has it, and now " + weakenings[test.Why],
			Fix:     "restore " + text.Code(test.ID) + " and make it pass. If the behaviour is meant to change, make the test assert the new behaviour." + test.says(),
		})
	}
	for _, test := range facts.Changed {
		j.digested = append(j.digested, "alters "+test.ID)
		j.findings = append(j.findings, Finding{
			Status: levelStatuses[p.Changed], Subject: test.ID, Path: test.Path, Line: test.Line,
			Message: "expects other behaviour than before" + test.oldFormSays(),
			Fix:     "keep the behaviour that " + text.Code(test.ID) + " expects on the base.",
		})
	}

	if j.summary = facts.provedBy(); len(j.findings) > 0 && facts.Proving > 0 {
		j.notes = append(j.notes, "Proof: "+j.summary+".") // findings take the summary's place
	}
	j.unsure = len(facts.OldUnbuilt) > 0 || facts.TestsChanged && len(p.oldTests) == 0
	if len(facts.OldUnbuilt) > 0 {
		j.notes = append(j.notes, "The base's tests did not build or run to their end with this change, so what they would show is unknown: "+text.List(facts.OldUnbuilt)+".")
	}
	if facts.TestsChanged && len(p.oldTests) == 0 {
		j.notes = append(j.notes, "The base's tests were not run on this change, so a weakened test would not show.")
	}
	return j
}

func (f ProofFacts) provedBy() string {
	if f.Proving == 0 {
		return ""
	}
	// The weaker proofs come last, and are named only if there is no other.
	var ids []string
	for _, test := range f.Proofs[:min(len(f.Proofs), 3)] {
		if test.Why != unbuiltWithout || f.Proofs[0].Why == unbuiltWithout {
			ids = append(ids, test.ID)
		}
	}
	names := text.ListOf(ids, f.Proving)
	if f.Proofs[0].Why == unbuiltWithout {
		return names + text.Plural(f.Proving, " passes, and does", " pass, and do") + " not build or load without the change, which is weaker proof"
	}
	return names + text.Plural(f.Proving, " fails without the change, and passes", " fail without the change, and pass") + " with it"
}

var weakenings = map[why]string{
	passesWithout:   "passes with or without it",
	fewerAssertions: "has fewer assertions",
	skippedNow:      "is skipped",
	goneNow:         "is gone",
	unknownWithout:  "has a form of which no run shows that it fails without the change",
}

// Shortfall says why a test of the change is no proof, or weaker proof. It is empty for one that proves the change in full.
func (t SquareTest) Shortfall() string { return shortfalls[t.Why] }

var shortfalls = map[why]string{
	unbuiltWithout: "does not build or load without the change, which is weaker proof",
	passesWithout:  "passes without the change too",
	cannotFail:     "has no assertion that can fail",
	notNew:         "does not build without the change, which counts only for a new test",
	unreadTest:     "does not build or load without the change, but its source could not be read to see whether it can fail",
	bystander:      "does not build or load without the change, but names nothing that the change adds",
	unknownWithout: "did not run without the change",
	slowWithout:    "only timed out without the change, though it passed on the same code in the baseline",
	staleFailure:   "failed on an earlier commit, but the commit that CI tested has no baseline",
}

// noProof rejects, unless a run left it open whether some test would have been proof.
func (f ProofFacts) noProof() Finding {
	var paths []string
	for _, altered := range f.Altered {
		paths = append(paths, altered.Path)
	}
	at := f.Altered[0]
	finding := Finding{
		Subject: at.Path, Path: at.Path, Line: at.Line, Message: "changes, but no test fails without the change and passes with it",
		Fix: "add a test of what the change does in " + text.List(paths) + ". It must assert a result that the base's code gets wrong, so that it fails there.",
	}
	for _, test := range f.Unproven[:min(len(f.Unproven), 3)] {
		finding.Fix += " " + text.Code(test.ID) + " " + test.Shortfall() + "."
	}
	if len(f.Unproven) > 0 && f.Unproven[0].Why.isOpen() {
		first := f.Unproven[0]
		finding.Status, finding.Message = Escalated, "changes, and it is unknown whether a test proves that: "+text.Code(first.ID)+" "+first.Shortfall()
	}
	return finding
}
