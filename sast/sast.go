// Package sast reads the findings of static analysis from SARIF 2.1, and tells
// which of them a change made.
//
//	report, err := sast.Read(file)
//	fresh, err := sast.New(baseline, head, edits)
//
// The rules of reading:
//
//   - A finding is a result of kind fail whose baselineState is not absent.
//   - A suppressed result is still a finding, and is marked.
//   - A tool's own severity goes before the result's level.
//   - A scan that did not run is an error. Only an empty list of results, from
//     a run that does not say it failed, is clean.
//   - A report is streamed, and one past a limit is refused.
//
// [New] lists the rules of matching.
package sast

// A Severity is how grave a finding is.
type Severity string

// The severities, from the gravest.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
	Note     Severity = "note"
)

// AtLeast reports whether s is as grave as floor, or graver.
func (s Severity) AtLeast(floor Severity) bool { return s.rank() >= floor.rank() }

const topRank = 4

func (s Severity) rank() int {
	switch s {
	case Critical:
		return topRank
	case High:
		return 3
	case Medium:
		return 2
	case Low:
		return 1
	}
	return 0
}

// A Finding is one result of a scan. It survives a round trip through JSON.
type Finding struct {
	Tool     string   `json:"tool"`
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Path has slashes, and is absolute or relative as the tool wrote it. It
	// is empty, and Line is 0, where the tool gives none.
	Path       string `json:"path,omitempty"`
	Line       int    `json:"line,omitempty"`
	Message    string `json:"message,omitempty"`
	Suppressed bool   `json:"suppressed,omitempty"`

	// Snippet and Fingerprint are digests for matching, or 0. The code itself
	// is not kept, since it may be the secret that the tool found.
	Snippet     uint64 `json:"snippet,omitempty,string"`
	Fingerprint uint64 `json:"fingerprint,omitempty,string"`
	// Also holds the result's other locations. Some tools write one result
	// for each rule, and list every occurrence in it.
	Also []Place `json:"also,omitempty"`
}

// A Place is a further location of a [Finding], with fields of the same meaning.
type Place struct {
	Path    string `json:"path,omitempty"`
	Line    int    `json:"line,omitempty"`
	Snippet uint64 `json:"snippet,omitempty,string"`
}

// A Report is what one SARIF file holds.
type Report struct {
	// Tools names each tool that ran, once.
	Tools []string `json:"tools"`
	// Categories names the parts that were scanned apart, where a run says
	// which it is: its tool, a slash, and the category of its automationDetails.
	Categories []string  `json:"categories,omitempty"`
	Findings   []Finding `json:"findings"`
	// Incomplete is the cause, if a tool listed findings but says that it
	// failed. Those findings are real and others may be missing, so such a
	// report cannot show that nothing is new.
	Incomplete string `json:"incomplete,omitempty"`
}
