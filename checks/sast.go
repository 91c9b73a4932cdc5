package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/sast"
	"exitcheck/text"
)

func init() { register[staticAnalysis, sastFacts]("sast", "Static analysis") }

// staticAnalysis requires that scanners find nothing new.
type staticAnalysis struct {
	Evidence    []string `key:"evidence"`
	MinSeverity string   `key:"min_severity" oneof:"medium low high critical"`

	needs []Need
}

type sastFacts struct {
	evidenceGaps
	Old int         `json:"old"` // findings at or above the severity that the baseline has too
	New []newResult `json:"new,omitempty"`

	More int `json:"more,omitempty"` // new findings that are not listed

	Unscanned  []unscanned        `json:"unscanned,omitempty"`
	Ruleless   []scanWithoutRules `json:"ruleless,omitempty"`
	FileErrors []fileError        `json:"file_errors,omitempty"`
}

// Limits on what is recorded of one piece of evidence.
const (
	maxSighted    = 2000
	maxFileErrors = 100
)

// A scanWithoutRules scan seems to have loaded no rules.
type scanWithoutRules struct {
	Evidence string `json:"evidence"`
	Tool     string `json:"tool"`
}

// A fileError is a file that a tool could not scan.
type fileError struct {
	Evidence string `json:"evidence"`
	sast.FileError
	Old bool `json:"old,omitempty"` // the change leaves the file alone, and the baseline has an error for it too
}

// unscanned are the categories of a baseline that the head's evidence lacks.
type unscanned struct {
	Evidence   string   `json:"evidence"`
	Categories []string `json:"categories"`
}

// A newResult finding is one that the baseline does not account for.
type newResult struct {
	Evidence   string        `json:"evidence"`
	Tool       string        `json:"tool"`
	Rule       string        `json:"rule"`
	Severity   sast.Severity `json:"severity"`
	Path       string        `json:"path,omitempty"`
	Line       int           `json:"line,omitempty"`
	Message    string        `json:"message,omitempty"`
	Suppressed bool          `json:"suppressed,omitempty"`
	Unsure     bool          `json:"unsure,omitempty"` // there is no whole baseline from this tool
}

func (s *staticAnalysis) prepare(d *declaration) (err error) {
	s.needs, err = d.need(s.Evidence, Scans, true)
	return err
}

func (s *staticAnalysis) project(ctx context.Context, r *reader) (sastFacts, error) {
	ready, gaps, err := r.gather(ctx, s.needs)
	facts := sastFacts{evidenceGaps: gaps}
	for _, evidence := range ready {
		head, baseline := s.combine(evidence.head.Scans), s.combine(evidence.baseline.Scans)
		if !evidence.hasBaseline() {
			baseline = sast.Report{}
		}
		if head.Incomplete != "" {
			facts.Missing[evidence.name] = "comes from a scan that did not finish: " + text.Code(head.Incomplete)
		}
		for _, tool := range baseline.Tools {
			if !hasTool(head, tool) {
				facts.Missing[evidence.name] = "has no scan by " + text.Code(tool) + ", which the baseline has"
			}
		}
		// Some tools put the time in a category's name, so only their number tells.
		if len(head.Categories) < len(baseline.Categories) {
			lost := slices.DeleteFunc(slices.Clone(baseline.Categories), func(name string) bool { return slices.Contains(head.Categories, name) })
			facts.Unscanned = append(facts.Unscanned, unscanned{evidence.name, lost})
		}

		if err := facts.compare(ctx, r, evidence, baseline, head); err != nil {
			return facts, err
		}
	}
	return facts, err
}

// compare records how one piece of evidence differs from its baseline. It follows
// findings through the diff from the baseline's commit, or the base if it names none.
func (facts *sastFacts) compare(ctx context.Context, r *reader, evidence gathered, baseline, head sast.Report) error {
	if len(head.Findings)+len(head.FileErrors) == 0 && !slices.ContainsFunc(head.Runs, sast.Run.IsEmpty) {
		return nil
	}
	from := cmp.Or(evidence.baseline.Origin.Commit, r.Base)
	edits, err := r.editsFrom(ctx, from)
	if err != nil {
		return err
	}
	for _, tool := range sast.LoadedNoRules(baseline, head, edits) {
		facts.Ruleless = append(facts.Ruleless, scanWithoutRules{evidence.name, tool})
	}
	newErrors, oldErrors := sast.NewFileErrors(baseline, head, edits)
	for i, e := range slices.Concat(newErrors, oldErrors)[:min(len(newErrors)+len(oldErrors), maxFileErrors)] {
		e.Path = change.Quote(e.Path)
		facts.FileErrors = append(facts.FileErrors, fileError{evidence.name, e, i >= len(newErrors)})
	}

	side := func(report sast.Report, tree string) sast.Side {
		return sast.Side{Findings: report.Findings, Files: r.paths(ctx, tree), Contents: func(paths []string) (map[string][]byte, error) {
			return r.files(ctx, tree, paths)
		}}
	}
	fresh, err := sast.New(side(baseline, from), side(head, r.Merged), edits)
	facts.Old += max(0, len(head.Findings)-len(fresh))
	// Each list has its own limit, so that no number of unsure findings hides one that is surely new.
	listed := map[bool][]newResult{} // by whether they are unsure
	for _, f := range fresh {
		unsure := !hasTool(baseline, f.Tool) || baseline.Incomplete != ""
		switch _, changed := r.byPath[f.Path]; {
		case unsure && f.Suppressed && !changed:
			// The change cannot have put a suppression in a file that it leaves alone.
		case len(listed[unsure]) == maxSighted:
			facts.More++
		default:
			listed[unsure] = append(listed[unsure], newResult{
				Evidence: evidence.name, Tool: f.Tool, Rule: f.Rule, Severity: f.Severity,
				Path: change.Quote(f.Path), Line: f.Line, Message: f.Message, Suppressed: f.Suppressed, Unsure: unsure,
			})
		}
	}
	facts.New = slices.Concat(facts.New, listed[false], listed[true])
	return err
}

// combine makes one report of many, with the findings that are grave enough to count.
// Matrix jobs scan the same code, so a finding counts as often as one report has it.
func (s *staticAnalysis) combine(reports []sast.Report) sast.Report {
	type place struct {
		tool, rule, path, message string
		severity                  sast.Severity
		line, others              int
		suppressed                bool
	}
	slight := func(f sast.Finding) bool { return !f.Severity.AtLeast(sast.Severity(s.MinSeverity)) }
	var all sast.Report
	most := map[place]int{}
	for _, report := range reports {
		all.Tools, all.Incomplete = append(all.Tools, report.Tools...), max(all.Incomplete, report.Incomplete)
		all.Categories = append(all.Categories, report.Categories...)
		all.Runs, all.FileErrors = append(all.Runs, report.Runs...), append(all.FileErrors, report.FileErrors...)
		if len(reports) == 1 && !slices.ContainsFunc(report.Findings, slight) {
			all.Findings = report.Findings // a copy would be a quarter of the memory
			break
		}
		all.Findings = slices.Grow(all.Findings, len(report.Findings))
		here := map[place]int{}
		for _, f := range report.Findings {
			if slight(f) {
				continue
			}
			if len(reports) > 1 {
				at := place{f.Tool, f.Rule, f.Path, f.Message, f.Severity, f.Line, len(f.Also), f.Suppressed}
				if here[at]++; here[at] <= most[at] {
					continue
				}
				most[at]++
			}
			all.Findings = append(all.Findings, f)
		}
	}
	all.Tools = slices.Compact(slices.Sorted(slices.Values(all.Tools)))
	all.Categories = slices.Compact(slices.Sorted(slices.Values(all.Categories)))
	return all
}

func hasTool(report sast.Report, tool string) bool {
	return slices.ContainsFunc(report.Tools, func(other string) bool { return strings.EqualFold(other, tool) })
}

func (s *staticAnalysis) decide(facts sastFacts, sc inputs) assessment {
	j := facts.judge()
	if j.skipped {
		return j
	}
	facts.awaitBaseline(&j, sc, len(facts.New)+len(facts.FileErrors) > 0)
	facts.judgeGaps(&j, sc)
	if facts.More > 0 {
		j.notes = append(j.notes, fmt.Sprintf("Not listed: %s.", text.Count(facts.More, "more finding")))
	}
	for _, found := range facts.New {
		if !found.Severity.AtLeast(sast.Severity(s.MinSeverity)) || facts.awaitsBaseline(found.Evidence, sc) {
			continue
		}
		f := Finding{
			Subject: found.Rule, Path: found.Path, Line: found.Line,
			Message: fmt.Sprintf("is a new %s finding of %s", found.Severity, text.Code(found.Tool)),
			Fix:     fmt.Sprintf("mend what %s reports as %s: %s", text.Code(found.Tool), text.Code(found.Rule), text.Code(found.Message)),
		}
		switch {
		case found.Unsure:
			f.Status, f.Message = Escalated, fmt.Sprintf("is a %s finding of %s, and no baseline shows whether it is new", found.Severity, text.Code(found.Tool))
		case found.Suppressed:
			f.Message += ", and suppressing it does not hide it"
		}
		j.findings = append(j.findings, f)
	}
	j.summary = "no new finding of " + s.MinSeverity + " or above"
	if facts.Old > 0 {
		j.summary += fmt.Sprintf("; %d in the baseline too", facts.Old)
	}
	return j
}

// judgeGaps reports what the scans left out.
func (facts sastFacts) judgeGaps(j *assessment, sc inputs) {
	for _, lost := range facts.Unscanned {
		j.findings = append(j.findings, Finding{
			Status: Escalated, Subject: lost.Evidence, Message: "has no scan of " + text.List(lost.Categories) + ", which the baseline has",
		})
	}
	for _, scan := range facts.Ruleless {
		j.findings = append(j.findings, Finding{
			Status: Escalated, Subject: scan.Evidence,
			Message: fmt.Sprintf("has a scan by %s that seems to have loaded no rules: it lists none, and the baseline's does", text.Code(scan.Tool)),
			Fix:     fmt.Sprintf("restore the rules of %s, or ask a person to review the scan.", text.Code(scan.Tool)),
		})
	}
	var old []string
	for _, e := range facts.FileErrors {
		switch {
		case e.Old:
			old = append(old, e.Path)
		case !facts.awaitsBaseline(e.Evidence, sc):
			j.findings = append(j.findings, Finding{
				Status: Escalated, Subject: e.Evidence,
				Message: fmt.Sprintf("has an error of %s in %s, so findings there may be missing: %s", text.Code(e.Tool), text.Code(e.Path), text.Code(e.Message)),
				Fix:     fmt.Sprintf("correct %s so that %s can scan it, or ask a person to review it.", text.Code(e.Path), text.Code(e.Tool)),
			})
		}
	}
	if len(old) > 0 {
		j.notes = append(j.notes, fmt.Sprintf("Not scanned, as in the baseline: %s.", text.List(old)))
	}
}
