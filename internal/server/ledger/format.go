package ledger

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// Text returns the report for a terminal: every commit, then what is wrong, then the conclusion.
func (r *Report) Text() string {
	var out strings.Builder
	for _, c := range r.Chains {
		fmt.Fprintln(&out, c.heading())
		var rows strings.Builder
		table := tabwriter.NewWriter(&rows, 0, 0, 2, ' ', 0)
		for _, e := range c.Entries {
			fmt.Fprintf(table, "  %d\t%.12s\t%s\t%s\t%s\n", e.Sequence, report.Visible(e.Commit), formatTime(e.RecordedAt), report.Visible(e.Description()), report.Visible(e.detail()))
		}
		for _, commit := range c.Unrecorded {
			fmt.Fprintf(table, "  -\t%.12s\t\tno record\t\n", report.Visible(commit))
		}
		_ = table.Flush() // into memory
		for row := range strings.Lines(rows.String()) {
			fmt.Fprintln(&out, strings.TrimRight(row, " \n"))
		}
		fmt.Fprintln(&out, c.remarks())
	}
	return out.String() + r.conclusion()
}

// Summary is Text without the commits.
func (r *Report) Summary() string {
	var out strings.Builder
	for _, c := range r.Chains {
		fmt.Fprintf(&out, "%s\n%s", c.heading(), c.remarks())
	}
	return out.String() + r.conclusion()
}

func (c *Chain) heading() string {
	heading := report.Visible(c.Repository + " " + c.Branch)
	if c.Earlier {
		heading += fmt.Sprintf(" (an earlier repository of that name, with the id %d)", c.repository)
	}
	return heading
}

func (c *Chain) remarks() string {
	var out strings.Builder
	for _, damage := range c.Damage {
		fmt.Fprintln(&out, "  Damaged:", report.Visible(damage))
	}
	for _, unchecked := range c.Unchecked {
		fmt.Fprintln(&out, "  Not checked:", report.Visible(unchecked))
	}
	if !c.Compared && len(c.Unchecked) == 0 && !c.Earlier && !c.deleted {
		fmt.Fprintln(&out, "  Records lost from its end would not show: pass --repo.")
	}
	if slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.CheckRun != 0 }) {
		fmt.Fprintln(&out, "  Some records rest on GitHub's check runs, since their run artifacts were lost. Those cannot be replayed.")
	}
	if len(c.Entries) > 0 {
		fmt.Fprintln(&out, "  last record", c.Entries[len(c.Entries)-1].Digest)
	}
	return out.String()
}

func (r *Report) conclusion() string {
	n := r.Counts()
	found := text.Count(n.SideDoors, "side door")
	if n.SideDoors == 0 {
		found = "no side door"
	}
	doors := found + " in " + text.Count(n.Records, "record")
	if n.Acknowledged > 0 {
		doors += fmt.Sprintf(", %d acknowledged", n.Acknowledged)
	}
	var line string
	for _, damage := range r.Damage {
		line += "Damaged: " + report.Visible(damage) + "\n"
	}
	for _, digest := range r.NotKept {
		line += "Not in the bundle: evidence " + report.Visible(digest) + ", which the server did not keep, as happens to a report that is too large.\n"
	}
	switch {
	case n.Damage > 0:
		line += fmt.Sprintf("Damaged: %s, and %s.\n", text.Count(n.Damage, "fault"), found)
	case n.SideDoors > n.Acknowledged:
		line += fmt.Sprintf("Side doors: %s. Every signature, link and run holds.\n", doors)
	case n.Unchecked > 0:
		line += fmt.Sprintf("Incomplete: %s, but not everything could be checked.\n", doors)
	default:
		line += fmt.Sprintf("Clean: %s. Every signature, link and run holds.\n", doors)
	}
	if r.unsigned {
		line += "The bundle is of version 1, whose index is not signed, so a chain that was left out would not show.\n"
	}
	if r.exported && r.scope != "" {
		line += "The export was limited to " + report.Visible(r.scope) + ".\n"
	}
	if !r.Proven {
		line += "The keys came with the records, so the signer is unproven: pass --key.\n"
	}
	return line
}

func (e Entry) detail() string {
	var parts []string
	add := func(when bool, part string) {
		if when {
			parts = append(parts, part)
		}
	}
	add(e.PullRequest != 0, "#"+strconv.Itoa(e.PullRequest))
	add(e.Task != "", "task "+e.Task)
	add(e.MergedBy != "", "merged by "+e.MergedBy)
	add(e.Kind == artifacts.Waived && len(e.ApprovedBy) > 0, "approved by "+strings.Join(e.ApprovedBy, ", "))
	add(e.PartOf != "", fmt.Sprintf("part of %.12s", e.PartOf))
	add(e.Run != "" && e.PartOf == "" && !e.TreeJudged, "not the tree judged")
	add(e.CheckRun != 0, fmt.Sprintf("from check run %d", e.CheckRun))
	add(len(e.Acknowledges) > 0, text.Plural(len(e.Acknowledges), "record ", "records ")+formatRanges(e.Acknowledges))
	add(e.Reason != "", e.Reason)
	add(e.PushedBy != "", "pushed by "+e.PushedBy)
	add(len(e.Removed) > 0, text.Count(len(e.Removed), "commit")+" removed")
	add(e.Gone, "since removed by a force push")
	add(e.AcknowledgedIn != 0, fmt.Sprintf("acknowledged in record %d", e.AcknowledgedIn))
	return strings.Join(parts, "; ")
}

// formatRanges writes sorted numbers as "2, 4-7".
func formatRanges(numbers []int) string {
	var parts []string
	for from, i := 0, 0; i < len(numbers); i++ {
		if i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			continue
		}
		part := strconv.Itoa(numbers[from])
		if i > from {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts, from = append(parts, part), i+1
	}
	return strings.Join(parts, ", ")
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// CSV returns a row for each record. Verifying a bundle makes it again, so it must not change within a version of the bundle.
func (r *Report) CSV() []byte {
	out := bytes.NewBufferString("\uFEFF") // or Excel takes it for the system's code page
	w := csv.NewWriter(out)
	w.UseCRLF = true
	rows := [][]string{{
		"repository", "branch", "sequence", "commit", "kind", "door", "reason", "pull_request", "task", "approved_by", "waived_by",
		"merged_by", "merged_at", "tree_judged", "part_of", "removed_later", "recorded_at", "run_artifact", "record",
		"check_run", "acknowledged_in", "acknowledged_by",
	}}
	for _, c := range r.Chains {
		for _, e := range c.Entries {
			var judged string
			if e.Run != "" || e.TreeJudged {
				judged = yesNo(e.TreeJudged)
			}
			if e.Damage != "" {
				e.Kind = "damaged"
			}
			rows = append(rows, []string{
				csvCell(e.Repository), csvCell(e.Branch), strconv.Itoa(e.Sequence), csvCell(e.Commit), csvCell(string(e.Kind)), csvCell(string(e.Door)), csvCell(e.Reason),
				number(int64(e.PullRequest)), csvCell(e.Task), csvCell(strings.Join(e.ApprovedBy, " ")), csvCell(strings.Join(e.WaivedBy, " ")), csvCell(e.MergedBy), formatTime(e.MergedAt),
				judged, csvCell(e.PartOf), yesNo(e.Gone), formatTime(e.RecordedAt), csvCell(e.Run), e.Digest,
				number(e.CheckRun), number(int64(e.AcknowledgedIn)), csvCell(e.AcknowledgedBy),
			})
		}
	}
	const columnsOfVersion1 = 19
	for i := 0; r.unsigned && i < len(rows); i++ {
		rows[i] = rows[i][:columnsOfVersion1]
	}
	_ = w.WriteAll(rows) // into memory
	return out.Bytes()
}

func number(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

var (
	// A spreadsheet reads these as a formula, a number, a date or a truth value.
	notText = lazy.Regexp(`(?i)^(?:[^\pL\d]|\d+(?:e\d+)?$|\d+[^\pL\d]|\d{1,2}` + months + `[a-z]*\d{0,4}$|` + months + `[a-z]*\W*\d[\d\W]*$|(?:true|false)$)`)

	// Where the list separator is a semicolon, each one starts a cell, quoted or not.
	innerFormula = lazy.Regexp(`;([\s"]*[=+\-@])`)

	controls = lazy.Regexp(`[\p{Cc}\p{Zl}\p{Zp}]`)
)

const months = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`

// csvCell keeps text as text in a spreadsheet, with an apostrophe before whatever would be read as something else.
func csvCell(text string) string {
	text = innerFormula.ReplaceAllString(controls.ReplaceAllString(text, " "), ";'$1")
	if notText.MatchString(text) {
		return "'" + text
	}
	return text
}
