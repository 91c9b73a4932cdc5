package checks

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"exitcheck/contract"
	"exitcheck/text"
)

// Decide gives the verdict on a projection. It depends on its arguments alone.
func (c *Conditions) Decide(p Projection, s Situation) Verdict { return c.decide(inputs{p, s}, nil) }

// Redecide is Decide for a recorded verdict. Its approvals were bound to the
// findings as they were worded then, so they are held against the record's words.
func (c *Conditions) Redecide(p Projection, s Situation, recorded Verdict) Verdict {
	return c.decide(inputs{p, s}, &recorded)
}

func (c *Conditions) decide(sc inputs, recorded *Verdict) Verdict {
	results := c.pendingResults(sc)
	verdict := Verdict{Excused: c.exemptionOfAll(sc.Target), ProjectionDigest: digestOf(digestLines(results))}
	for _, r := range results {
		verdict.Conditions = append(verdict.Conditions, r.Result)
		verdict.Incomplete = verdict.Incomplete || r.incomplete
	}

	reviews := c.newApprovals(sc, cmp.Or(recorded, &verdict).Shown())
	for i, r := range results {
		verdict.Conditions[i] = reviews.apply(r)
	}
	verdict.Uncounted, verdict.RefusedBy = reviews.uncounted(), slices.Sorted(maps.Keys(reviews.refusers))
	verdict.Outcome = outcomeOf(verdict.Conditions)
	return verdict
}

// Digested returns, in order, the facts that the projection digest covers.
func (c *Conditions) Digested(p Projection, s Situation) []string {
	return digestLines(c.pendingResults(inputs{p, s}))
}

func digestLines(results []*pendingResult) []string {
	var lines []string
	for _, r := range results {
		lines = append(lines, r.digested...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func (c *Conditions) pendingResults(sc inputs) []*pendingResult {
	var results []*pendingResult
	conflicted := sc.conflicted()
	for i, condition := range c.list {
		var facts json.RawMessage
		if i < len(sc.Facts) {
			facts = sc.Facts[i]
		}
		j := assessment{summary: c.whyNotApplied(condition, sc.Projection), skipped: true}
		if j.summary == "" {
			j = condition.rule.decide(facts, sc)
			j.findings = deferMovedAside(j.findings, conflicted)
		}
		enforced := c.enforces(condition.level, sc.Target) || condition.always && (c.anyEnforces(sc.Target) || c.editsEnforcedLayer(sc.Projection))
		results = append(results, c.applySettings(condition, j, enforced, sc.Situation))
	}
	return append(results, c.builtInResults(sc)...)
}

// A pendingResult is a result before people have had their say.
type pendingResult struct {
	Result
	digested []string
	settings contract.Settings
	quorum   quorum // whose approval settles it

	incomplete bool
}

// applySettings applies the deadline, on_fail and the layer's mode to an assessment.
func (c *Conditions) applySettings(condition condition, j assessment, enforced bool, s Situation) *pendingResult {
	_, declared := kinds[condition.Kind]
	r := &pendingResult{
		Result: Result{
			Kind: condition.Kind, Name: condition.Name, Layer: condition.level, BuiltIn: !declared, Unsure: j.unsure,
			Status: Passed, Summary: j.summary, Notes: j.notes, Findings: append([]Finding{}, j.findings...),
		},
		settings: c.settings(condition.level),
		quorum:   j.quorum,

		incomplete: j.incomplete || slices.ContainsFunc(j.findings, func(f Finding) bool { return f.Status == Waiting }),
	}
	if j.skipped {
		r.Status = Skipped
	}
	if len(r.quorum.By) == 0 {
		r.quorum.By = r.settings.Approvers
	}
	for _, line := range j.digested {
		r.digested = append(r.digested, condition.Kind+": "+line)
	}

	for i := range r.Findings {
		f := &r.Findings[i]
		f.Status, f.Message = cmp.Or(f.Status, Failed), text.Mask(f.Message)
		if f.Status == Waiting && s.late() {
			f.Status, f.Reason, f.Message = Failed, NotRun, f.Message+"; the time to wait is over"
			f.Fix = cmp.Or(f.Fix, "get CI to report on this commit. It still counts when it does.")
		}
		switch {
		case condition.OnFail == "warn" && f.Status != Waiting:
			f.Status = Warned
		case condition.OnFail == "escalate" && f.Status == Failed:
			f.Status = Escalated
		}
		if f.Status != Warned && !j.circumstantial {
			r.digested = append(r.digested, fmt.Sprintf("%s: finding %q", condition.Kind, f.Subject))
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(bySeverity, a.Status)-slices.Index(bySeverity, b.Status),
			cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Message, b.Message))
	})

	if len(r.Findings) > 0 {
		r.Status, r.Summary = r.Findings[0].Status, ""
		if r.Status != Waiting {
			r.Hint = condition.Hint
		}
		if !enforced && r.Status != Warned {
			r.Status, r.Would = Warned, r.Status
		}
	}
	return r
}

func outcomeOf(results []Result) Outcome {
	for _, row := range []struct {
		Status
		Outcome
	}{{Failed, Reject}, {Waiting, Wait}, {Escalated, Escalate}} {
		if slices.ContainsFunc(results, func(r Result) bool { return r.Status == row.Status }) {
			return row.Outcome
		}
	}
	return Accept
}

// digestOf hashes a set of lines: their order and repetition do not count.
func digestOf(lines []string) string {
	return digestOfSorted(slices.Values(slices.Sorted(slices.Values(lines))))
}

func digestOfSorted(lines iter.Seq[string]) string {
	hash := sha256.New()
	var entry []byte
	var last string
	for line := range lines {
		if entry == nil || line != last {
			entry = append(append(append(strconv.AppendInt(entry[:0], int64(len(line)), 10), ':'), line...), '\n')
			hash.Write(entry)
		}
		last = line
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}
