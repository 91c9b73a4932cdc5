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
//   - A scan that did not run is an error. An empty list of results is not
//     clean if the tool failed, was killed, or reports an error about no file.
//   - A report is streamed, and one past a limit is refused.
//
// [New] lists the rules of matching.
package sast

import "slices"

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

// ranked holds the severities above a note, from the mildest.
var ranked = [...]Severity{Low, Medium, High, Critical}

const topRank = len(ranked)

func (s Severity) rank() int { return slices.Index(ranked[:], s) + 1 }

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

	// Advisories are the ids, such as a CVE's, that the message names, sorted
	// and separated by spaces. It is empty if the rule is itself an advisory.
	Advisories string `json:"advisories,omitempty"`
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
	// Incomplete is the cause, if a tool listed findings but failed. Those
	// findings are real and others may be missing, so such a report cannot
	// show that nothing is new.
	Incomplete string `json:"incomplete,omitempty"`
	// FileErrors are the files that a tool could not scan, though it finished.
	FileErrors []FileError `json:"file_errors,omitempty"`
	Runs       []Run       `json:"runs,omitempty"`
}

// A FileError is an error that a tool reports about one file, such as a syntax error.
type FileError struct {
	Tool    string `json:"tool"`
	Path    string `json:"path"` // as in a [Finding]
	Message string `json:"message,omitempty"`
}

// A Run counts what one run of a tool lists. Some tools list every rule that
// they loaded, some only those with a result, and some none.
type Run struct {
	Tool        string `json:"tool"`
	Rules       int    `json:"rules,omitempty"`
	UnusedRules int    `json:"unused_rules,omitempty"` // rules that no result refers to
	Results     int    `json:"results,omitempty"`      // of any kind
}
