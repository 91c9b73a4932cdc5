// Package report words a verdict: as Markdown for a check run or a comment, as
// text for a terminal, and as workflow commands for GitHub Actions.
//
// All of them show one [Summary]: the verdict in its title, what to do next, and
// detail last. A reviewer reads the table; an agent can repair its work from the
// text alone. Whatever came from a pull request stays text in each medium.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/text"
)

const moment = "2006-01-02 15:04 UTC"

// A Summary is a verdict in words.
type Summary struct {
	Title    string // holds no outside text
	Lead     []Text
	Rows     []Row
	Sections []Section
	Footer   []Text
}

// A Row is one condition.
type Row struct {
	checks.Result
	Text Text // its result in one line
}

// A Section is a list under a heading.
type Section struct {
	Heading string
	Ordered bool
	Groups  [][]Text // one for each condition, so that cutting the list leaves some of each
	Closing []Text
}

// Summarise words a run.
func Summarise(run *artifacts.Run) Summary {
	s := Summary{Rows: rows(run.Conditions), Lead: lead(run), Footer: footer(run)}
	if run.Excused != "" && run.Outcome == checks.Accept {
		s.Rows = nil
	}
	s.Title = title(run, s.Rows)
	for _, section := range []Section{toPass(run), toDecide(run), awaited(run), warnings(run), notes(run)} {
		if len(section.Groups) > 0 {
			s.Sections = append(s.Sections, section)
		}
	}
	return s
}

var rowOrder = []checks.Status{
	checks.Failed, checks.Escalated, checks.Waiting, checks.Waived, checks.Approved, checks.Warned, checks.Passed, checks.Skipped,
}

// rows leaves out built-in conditions with nothing to say, unless there is no other.
func rows(results []checks.Result) []Row {
	declared := slices.ContainsFunc(results, func(r checks.Result) bool { return !r.BuiltIn })
	var list []Row
	for _, result := range results {
		if !declared || !result.BuiltIn || len(result.Findings) > 0 {
			list = append(list, Row{result, resultText(result)})
		}
	}
	slices.SortStableFunc(list, func(a, b Row) int { return slices.Index(rowOrder, a.Status) - slices.Index(rowOrder, b.Status) })
	return list
}

var wouldDo = map[checks.Status]string{checks.Failed: "reject", checks.Escalated: "escalate", checks.Waiting: "wait"}

func resultText(result checks.Result) Text {
	if len(result.Findings) == 0 {
		return Text(result.Summary)
	}
	line := sentence(result.Findings[0])
	if more := len(result.Findings) - 1; more > 0 {
		line += Text(fmt.Sprintf(" (and %d more)", more))
	}
	switch {
	case result.Status == checks.Approved:
		return "Approved by " + Text(text.List(result.Decision.By)) + ": " + line
	case waived(result):
		return Text("Waived by "+text.List(result.Decision.By)+", because "+text.Code(result.Decision.Reason)+": ") + line
	case result.Would != "":
		return Text("Would "+wouldDo[result.Would]+": ") + line
	}
	return line
}

func sentence(f checks.Finding) Text { return Text(text.Code(f.Subject) + " " + f.Message) }

func place(f checks.Finding) string {
	if f.Line > 0 && f.Path != "" {
		return fmt.Sprintf("%s:%d", f.Path, f.Line)
	}
	return f.Path
}

// located is a finding's sentence after its place, without naming a path twice.
func located(f checks.Finding, separator Text) Text {
	switch f.Path {
	case "":
	case f.Subject:
		f.Subject = place(f)
	default:
		return Text(text.Code(place(f))) + separator + sentence(f)
	}
	return sentence(f)
}

// waived also holds for a result that still waits for other evidence.
func waived(r checks.Result) bool { return r.Decision != nil && r.Decision.Reason != "" }

func overdue(r checks.Result) bool { return r.Decision != nil && r.Decision.Overdue }

func title(run *artifacts.Run, rows []Row) string {
	n, would, late := map[checks.Status]int{}, map[checks.Status]int{}, 0
	for _, row := range rows {
		n[row.Status]++
		would[row.Would]++
		if overdue(row.Result) {
			late++
		}
	}
	stopping, unheard := would[checks.Failed]+would[checks.Escalated], would[checks.Waiting]
	total := len(rows) - n[checks.Skipped]
	some := func(k int, one, many string) string {
		return fmt.Sprintf("%d of %d %s %s", k, total, text.Plural(total, "condition", "conditions"), text.Plural(cmp.Or(k, total), one, many))
	}
	switch refused := len(run.RefusedBy) > 0; {
	case run.Outcome == checks.Escalate && refused:
		return "Escalated: a person has requested changes"
	case run.Outcome == checks.Reject && late == n[checks.Failed] && refused:
		return "Rejected: a person has requested changes"
	case run.Outcome == checks.Reject && late == n[checks.Failed]:
		return "Rejected: nobody decided in time"
	case run.Outcome == checks.Reject:
		return "Rejected: " + some(n[checks.Failed], "fails", "fail")
	case run.Outcome == checks.Wait && len(run.Projection.Conflicts) > 0:
		return "Waiting: the head has a merge conflict with the base"
	case run.Outcome == checks.Wait:
		return "Waiting: " + some(n[checks.Waiting], "awaits evidence", "await evidence")
	case run.Outcome == checks.Escalate && run.Situation.Asked != "":
		return "Escalated: the agent asks for a person"
	case run.Outcome == checks.Escalate:
		return "Escalated: " + some(n[checks.Escalated], "needs a person", "need a person")
	case run.Excused != "":
		return "Accepted: the contract does not apply"
	case stopping > 0:
		return "Accepted, only observing: " + some(stopping, "would have stopped it", "would have stopped it")
	case unheard > 0:
		return "Accepted, only observing: " + some(unheard, "still awaits evidence", "still await evidence")
	case total == 0:
		return "Accepted: no condition concerns this change"
	}
	accepted := "Accepted: " + some(n[checks.Passed], "holds", "hold")
	for _, status := range []checks.Status{checks.Approved, checks.Waived} {
		if n[status] > 0 {
			accepted += fmt.Sprintf(", %d %s", n[status], status)
		}
	}
	if n[checks.Warned] > 0 {
		accepted += fmt.Sprintf(", %d %s", n[checks.Warned], text.Plural(n[checks.Warned], "warns", "warn"))
	}
	return accepted
}

func lead(run *artifacts.Run) []Text {
	var lines []Text
	if by := run.RefusedBy; len(by) > 0 {
		lines = append(lines, Text(fmt.Sprintf("%s %s requested changes, so the next step is the author's: do what the review asks, and push.",
			text.List(by), text.Plural(len(by), "has", "have"))))
	}
	if run.Situation.Asked != "" && run.Excused == "" {
		lines = append(lines, Text("The agent asks for a person: "+text.Code(run.Situation.Asked)))
	}
	if run.Input.Preview {
		lines = append(lines, Text("This is a preview: "+text.Code(run.Input.Branch)+" is not a guarded branch, so it cannot satisfy the required check."))
	}
	if run.Excused != "" && run.Outcome == checks.Accept {
		lines = append(lines, Text("No layer of the contract applies: "+run.Excused+"."))
	}
	if Uncontracted(run) {
		lines = append(lines, "This repository has no contract, so Exitcheck only observes. To set conditions, add `.github/exitcheck.yml` to the default branch, "+
			"starting from `{version: 1, conditions: [scope: {allow: [src/]}]}`.")
	}
	return lines
}

// Uncontracted reports whether a run was made in a repository with no contract in any layer.
func Uncontracted(run *artifacts.Run) bool {
	return slices.ContainsFunc(run.Contract, func(l artifacts.Layer) bool {
		return l.Level == contract.Repository && l.Path == "" && strings.Contains(l.Text, "mode: observe")
	})
}

func footer(run *artifacts.Run) []Text {
	var parts []Text
	if run.Input.Task != "" {
		parts = append(parts, Text("Task "+text.Code(run.Input.Task)))
	}
	parts = append(parts, Text("head "+text.Code(text.Short(run.Input.Head))+" on "+text.Code(cmp.Or(run.Situation.StackedOn, run.Input.Branch, "base"))+" at "+text.Code(text.Short(run.Input.Base))))
	if run.Input.ContractCommit != "" {
		parts = append(parts, Text("contract at "+text.Code(text.Short(run.Input.ContractCommit))))
	}
	return parts
}
