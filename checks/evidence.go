package checks

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// need looks up the evidence that a condition names, in its layer and then above it.
func (d *declaration) need(names []string, format Format, baseline bool) ([]Need, error) {
	if len(names) == 0 {
		return nil, d.Faultf("", `%s needs "evidence": the name of an entry under the top-level "evidence"`, d.Kind)
	}
	err := faultsAmong(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) error {
		source, ok := d.evidence[name]
		switch {
		case !ok && len(d.evidence) == 0:
			return d.Faultf(name, `evidence %q is not declared; add it under the top-level "evidence"`, name)
		case !ok:
			return d.Faultf(name, "evidence %q is not declared; %s", name, contract.Suggest(name, slices.Collect(maps.Keys(d.evidence))))
		case source.CodeScanning != "" && format != Scans:
			return d.Faultf(name, "evidence %q comes from code scanning, which only sast can read", name)
		}
		d.needs = append(d.needs, Need{Name: name, Format: format, Evidence: source, Baseline: baseline})
		return nil
	})
	return d.needs, err
}

// gathered is head evidence that was read, with its baseline.
type gathered struct {
	name           string
	head, baseline Evidence
	compared       bool // the baseline was asked for
}

func (g gathered) hasBaseline() bool { return g.baseline.Pending == "" && g.baseline.Missing == "" }

// evidenceGaps are the facts about evidence that could not be read, each by name with the reason.
type evidenceGaps struct {
	Due             int               `json:"due"`
	Pending         map[string]string `json:"pending,omitempty"`
	Missing         map[string]string `json:"missing,omitempty"`
	BaselinePending map[string]string `json:"baseline_pending,omitempty"`
	BaselineMissing map[string]string `json:"baseline_missing,omitempty"`
	Skipped         []string          `json:"skipped,omitempty"` // those of Missing that CI did not try to make

	// FailedJobs are the jobs whose failure the evidence does not account for.
	FailedJobs map[string][]string `json:"failed_jobs,omitempty"`
}

// gather returns the evidence that is due and ready, and the gaps.
func (r *reader) gather(ctx context.Context, needs []Need) ([]gathered, evidenceGaps, error) {
	var ready []gathered
	g := evidenceGaps{Pending: map[string]string{}, Missing: map[string]string{}, BaselinePending: map[string]string{}, BaselineMissing: map[string]string{}, FailedJobs: map[string][]string{}}
	for _, need := range needs {
		if len(need.When) > 0 && !slices.ContainsFunc(r.changes, func(f change.File) bool { return need.When.Match(f.Path) }) {
			continue
		}
		g.Due++
		found, err := r.find(ctx, need)
		switch {
		case err != nil:
			return nil, g, err
		case found.head.Pending != "":
			g.Pending[need.Name] = found.head.Pending
			continue
		case found.head.Missing != "":
			if g.Missing[need.Name] = found.head.Missing; found.head.Skipped {
				g.Skipped = append(g.Skipped, need.Name)
			}
			continue
		case need.Baseline && found.baseline.Pending != "":
			g.BaselinePending[need.Name] = found.baseline.Pending
		case need.Baseline && found.baseline.Missing != "":
			g.BaselineMissing[need.Name] = found.baseline.Missing
		case need.Baseline && found.baseline.Lacks != "":
			g.BaselineMissing[need.Name] = found.baseline.Lacks
		}
		if len(found.head.FailedJobs) > 0 {
			g.FailedJobs[need.Name] = found.head.FailedJobs
		}
		if found.head.Lacks != "" {
			g.Missing[need.Name] = found.head.Lacks
		}
		ready = append(ready, found)
	}
	return ready, g, nil
}

func (r *reader) find(ctx context.Context, need Need) (gathered, error) {
	// What was read with its baseline also serves a condition that needs none.
	key, err := json.Marshal(Need{Name: need.Name, Format: need.Format, Evidence: need.Evidence})
	if found, ok := r.gathered[string(key)]; ok && (found.compared || !need.Baseline) || err != nil {
		return found, err
	}
	found := gathered{name: need.Name, compared: need.Baseline, head: Evidence{Pending: "was not given"}}
	if r.Evidence != nil {
		if found.head, found.baseline, err = r.Evidence(ctx, need); err != nil {
			return found, err
		}
	}
	if need.Format == TestReports {
		found.head, found.baseline = withTests(found.head), withTests(found.baseline)
	}
	r.gathered[string(key)] = found

	if len(found.head.Origin.Files) > 0 {
		receipt := Receipt{Name: need.Name, Head: found.head.Origin, Baseline: found.baseline.Origin}
		same := func(other Receipt) bool {
			return other.Name == receipt.Name && maps.Equal(other.Head.Files, receipt.Head.Files)
		}
		if at := slices.IndexFunc(r.receipts, same); at < 0 {
			r.receipts = append(r.receipts, receipt)
		} else if need.Baseline {
			r.receipts[at] = receipt
		}
	}
	return found, nil
}

// whole reports whether all the head's evidence was read.
func (g evidenceGaps) whole() bool { return len(g.Pending)+len(g.Missing) == 0 }

// judge starts an assessment with what the gaps in the head's evidence mean.
func (g evidenceGaps) judge() assessment {
	if g.Due == 0 {
		return assessment{skipped: true, summary: "its evidence is not due for these paths"}
	}
	j := assessment{incomplete: !g.whole()}
	for name, why := range g.Pending {
		j.findings = append(j.findings, Finding{Status: Waiting, Subject: name, Message: why})
	}
	for name, why := range g.Missing {
		f := Finding{Subject: name, Message: why, Fix: "get CI to upload all of " + text.Code(name) + ". It " + why + "."}
		if slices.Contains(g.Skipped, name) {
			f.Reason = NotRun
		}
		j.findings = append(j.findings, f)
	}
	for name, jobs := range g.FailedJobs {
		for _, job := range jobs {
			j.findings = append(j.findings, Finding{
				Status: Escalated, Subject: job, Message: "failed, though its report for " + text.Code(name) + " shows no failure",
				Fix: "read the log of " + text.Code(job) + ", and make it succeed.",
			})
		}
	}
	return j
}

// awaitBaseline waits for baselines that are still running, while there is time; it notes those that are missing.
func (g evidenceGaps) awaitBaseline(j *assessment, sc inputs, matters bool) {
	for _, name := range slices.Sorted(maps.Keys(g.BaselinePending)) {
		if why := g.BaselinePending[name]; !sc.late() && matters {
			j.findings = append(j.findings, Finding{Status: Waiting, Subject: name, Message: "has a baseline that " + why})
		} else if matters {
			j.notes = append(j.notes, "No baseline for "+text.Code(name)+": it "+why+".")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.BaselineMissing)) {
		j.notes = append(j.notes, "No baseline for "+text.Code(name)+": it "+g.BaselineMissing[name]+".")
	}
}

// awaitsBaseline reports whether the baseline of that evidence can still come.
func (g evidenceGaps) awaitsBaseline(name string, sc inputs) bool {
	return g.BaselinePending[name] != "" && !sc.late()
}
