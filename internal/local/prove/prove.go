// Package prove makes the four runs of the proof condition in a working tree, and judges them.
package prove

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/judge/git"
	"exitcheck/text"
)

// A Request says how to run a repository's tests.
type Request struct {
	Repo     *git.Local
	Base     git.Ref
	Dir      string // where the command runs
	Command  []string
	Report   string // the file or folder that the command writes, as an absolute path; empty for its standard output
	Progress io.Writer
}

// The names of the evidence.
const (
	headRun     = "tests"
	oldTestsRun = "old-tests"
	oldCodeRun  = "old-code"
)

const (
	proofContract = "version: 1\nevidence: {tests: {workflow: ci.yml}, old-tests: {workflow: ci.yml}, old-code: {workflow: ci.yml}}\nconditions:\n  - proof: %s\n"
	// A test that the change breaks must not go unsaid.
	regressionCondition = "  - regression: {evidence: [tests], missing: warn}\n"
)

// Prove judges what HEAD adds to the base. It leaves the working tree as it found it.
func Prove(ctx context.Context, q Request) (run *artifacts.Run, err error) {
	head, err := q.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	// The working tree holds the branch and not its merge, so the base's code is that from which it left.
	base, err := q.Repo.MergeBase(ctx, q.Base.Commit, head.Commit)
	if err != nil {
		return nil, err
	}
	settings, err := settingsAt(ctx, q.Repo, q.Base.Commit)
	if err != nil {
		return nil, err
	}
	r := &runner{Request: q, base: base, head: head.Commit, tests: settings.Tests, made: map[string]checks.Evidence{}}
	if r.changes, err = q.Repo.Changes(ctx, base, head.Commit); err != nil {
		return nil, err
	}
	if r.tree, err = q.Repo.Borrow(ctx, r.isReport); err != nil {
		return nil, err
	} else if len(r.changes) == 0 {
		return nil, fmt.Errorf("HEAD changes nothing on %s: commit the change on a branch, or name what it builds on with --base", text.Code(cmp.Or(q.Base.Branch, base)))
	}
	defer func() {
		err = errors.Join(err, r.tree.Return(ctx))
		for _, commit := range r.tree.Saved {
			fmt.Fprintf(q.Progress, "Files changed during a run, and were put back. To see how: git show %.12s\n", commit)
		}
	}()

	source := checks.Source{
		Git: &q.Repo.Repo, Base: base, Head: r.head, Merged: r.head, Contract: base, Evidence: r.evidence, Target: checks.Target{Branch: q.Base.Branch},
	}
	needed, err := checks.NeedsProof(ctx, source, settings.Paths, settings.Tests)
	if err != nil {
		return nil, err
	}
	listed, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	contractText := fmt.Sprintf(proofContract, listed)
	if needed { // only then is any test run
		if err := r.runAll(ctx); err != nil {
			return nil, err
		}
		contractText += regressionCondition
	}
	projected, err := gate.ProjectAlone(ctx, contractText, source)
	if err != nil {
		return nil, err
	}
	return projected.Conclude(checks.Situation{Now: time.Now().UTC().Truncate(time.Second)}), nil
}

type proofSettings struct {
	Evidence []string          `json:"evidence"`
	OldTests []string          `json:"old_tests"`
	OldCode  []string          `json:"old_code"`
	Paths    contract.Patterns `json:"paths,omitempty"`
	Tests    contract.Patterns `json:"tests"`
}

// settingsAt takes the paths of the contract's own proof condition, if there is one.
func settingsAt(ctx context.Context, repo *git.Local, commit string) (proofSettings, error) {
	settings := proofSettings{Evidence: []string{headRun}, OldTests: []string{oldTestsRun}, OldCode: []string{oldCodeRun}, Tests: checks.UsualTests()}
	found, err := gate.Load(ctx, &repo.Repo, commit, nil)
	if err != nil {
		return settings, err
	}
	_, conditions, err := found.Compile(ctx, "")
	if _, broken := errors.AsType[contract.Faults](err); broken { // it may use the organisation's evidence, which is not here
		return settings, nil
	} else if err != nil {
		return settings, err
	}
	for _, d := range conditions.Describe() {
		if d.Crossed != nil {
			settings.Paths, settings.Tests = d.Crossed.Product, d.Crossed.Tests
		}
	}
	return settings, nil
}
