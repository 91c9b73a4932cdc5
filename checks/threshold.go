package checks

import (
	"cmp"
	"fmt"
	"path"

	"exitcheck/text"
)

// Limits on what coverage and mutation list. Their counts take in everything.
const (
	maxMeasuredFiles = 200
	maxMisses        = 200 // stretches of uncovered lines, or survivors
)

// A threshold is how much of a change its tests must reach: min percent, or all but a few.
type threshold struct{ min, forgive int }

// newThreshold checks the settings, and takes the usual value for one that is not given.
func newThreshold(d *declaration, least, forgive *int, usual threshold) (threshold, error) {
	t := threshold{*cmp.Or(least, &usual.min), *cmp.Or(forgive, &usual.forgive)}
	if t.min > 100 {
		return t, d.Faultf("min", "min: %d is more than 100 percent", t.min)
	}
	return t, nil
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

// judgeLeftOut reports the files that were not counted.
func (left leftOutFiles) judgeLeftOut(j *assessment) {
	for _, file := range left.TooLarge {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: file, Path: file, Message: "was not read, since the changed source files are too large"})
	}
	if len(left.Generated) > 0 {
		j.notes = append(j.notes, "Not counted, as new generated files: "+text.List(left.Generated)+".")
	}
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
