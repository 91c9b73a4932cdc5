package checks

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"exitcheck/contract"
	"exitcheck/text"
)

// Limits on what coverage and mutation list. Their counts take in everything.
const (
	maxMeasuredFiles = 200
	maxMisses        = 200 // stretches of uncovered lines, or survivors
)

// A threshold is how much of a change its tests must reach: min percent, or all but a few.
type threshold struct{ min, forgive int }

// measuring holds the settings of coverage and of mutation.
type measuring struct {
	Evidence []string          `key:"evidence"`
	Paths    contract.Patterns `key:"paths"`
	Min      *int              `key:"min"`
	Forgive  *int              `key:"forgive"`

	needs     []Need
	threshold threshold
}

// prepareFor checks the settings, and takes the usual value for one that is not given.
func (m *measuring) prepareFor(d *declaration, format Format, usual threshold) (err error) {
	m.needs, err = d.need(m.Evidence, format, false)
	m.threshold = threshold{*cmp.Or(m.Min, &usual.min), *cmp.Or(m.Forgive, &usual.forgive)}
	if m.threshold.min > 100 {
		return errors.Join(err, d.Faultf("min", "min: %d is more than 100 percent", m.threshold.min))
	}
	return err
}

func (m *measuring) describe(d *Description) { d.looksAt(m.Paths) }

// measuredFacts are the facts that coverage and mutation have in common.
type measuredFacts struct {
	evidenceGaps
	leftOutFiles
	Tally
	AddsCode bool `json:"adds_code,omitempty"` // if not, no evidence was read
}

// A Tally counts the lines, or the mutants, that the tests reached and did not.
type Tally struct {
	Hit    int `json:"hit"`
	Missed int `json:"missed"`
	// Unmeasured are those of Missed that no test can mend, since the reports leave them out or a tool may have written them.
	Unmeasured int `json:"unmeasured,omitempty"`
}

// Total counts both.
func (t Tally) Total() int { return t.Hit + t.Missed }

// Percent rounds down, so that what falls short never reads as enough.
func (t Tally) Percent() int { return 100 * t.Hit / max(t.Total(), 1) }

func (t *Tally) add(other Tally) {
	*t = Tally{t.Hit + other.Hit, t.Missed + other.Missed, t.Unmeasured + other.Unmeasured}
}

// measurable leaves out what the reports do not measure.
func (t Tally) measurable() Tally { return Tally{Hit: t.Hit, Missed: t.Missed - t.Unmeasured} }

// lacking returns how many more must be reached.
func (t threshold) lacking(tally Tally) int {
	return max(0, min(tally.Missed-t.forgive, (t.min*tally.Total()+99)/100-tally.Hit))
}

// assess reports the gaps in the evidence and the files that were not counted, and whether the tally can be judged.
func (facts measuredFacts) assess() (j assessment, tallied bool) {
	if facts.AddsCode {
		j = facts.judge()
	}
	for _, file := range facts.TooLarge {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: file, Path: file, Message: "was not read, since the changed source files are too large"})
	}
	if len(facts.Generated) > 0 {
		j.notes = append(j.notes, "Not counted, as new generated files: "+text.List(facts.Generated)+".")
	}
	return j, !j.skipped && facts.whole()
}

// unmeasuredFile is the finding on a file that the reports leave out, though they may have no way to hold it.
func unmeasuredFile(file string, line, lines int, why Absence) Finding {
	f := Finding{Status: Escalated, Subject: file, Path: file, Line: line, Message: "adds " + text.Count(lines, "line") + " of code, and is in no report"}
	switch why {
	case otherLanguage:
		f.Message = fmt.Sprintf("adds %s of code, and no report has any %s file", text.Count(lines, "line"), text.Code(path.Ext(file)))
		f.Fix = "add a report for that language to the condition's `evidence`, or narrow its `paths`."
	case ambiguousPath:
		f.Message = "adds " + text.Count(lines, "line") + " of code, and a path in a report could mean this file or another of its name"
		f.Fix = "make the tool write paths from the repository's root."
	default:
		f.Fix = "make the tool mutate this file, or narrow the condition's `paths`."
	}
	return f
}

// unconfirmedFile is the finding on a file that falls short, and that has only its own word for being generated.
func unconfirmedFile(file string, line int) Finding {
	return Finding{
		Status: Escalated, Subject: file, Path: file, Line: line, Message: "says that it is generated, but the base does not bear that out, so its untested code counts",
		Fix: "test this file. If a tool wrote it, first merge a change that marks it `linguist-generated` in `.gitattributes`.",
	}
}
