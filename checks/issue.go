package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/contract"
	"exitcheck/text"
)

// An Issue is one that a pull request names, as it stood when the pull request was opened.
type Issue struct {
	Number  int      `json:"number"`
	Title   string   `json:"title,omitempty"`
	Text    string   `json:"text,omitempty"`
	Writers []string `json:"writers,omitempty"` // of the text, the author first
	Labels  []Label  `json:"labels,omitempty"`

	// BlockBy put its block there, AssignedBy assigned it to the pull request's author, and VouchedBy
	// wrote, labelled or assigned it. Each is a person with write access, or empty.
	BlockBy    string `json:"block_by,omitempty"`
	AssignedBy string `json:"assigned_by,omitempty"`
	VouchedBy  string `json:"vouched_by,omitempty"`

	Closed  bool      `json:"closed,omitempty"`
	Dropped bool      `json:"dropped,omitempty"` // the pull request named it once, and no longer does
	Edited  time.Time `json:"edited,omitzero"`   // when it was last edited, if that was after the pull request was opened

	Unread Doubt `json:"unread,omitzero"` // why nothing is known of it
	Block  Doubt `json:"block,omitzero"`  // why a block, or a change to one, was not applied
}

// A Label is a label of an issue.
type Label struct {
	Name    string `json:"name"`
	By      string `json:"by,omitempty"`
	Removed bool   `json:"removed,omitempty"` // by an outsider or a bot, too late, or from the whole repository
	Void    Doubt  `json:"void,omitzero"`     // why it does not count
	Unused  bool   `json:"unused,omitempty"`  // a condition that excludes it applies all the same
}

// Is reports whether the label has a name, in any letter case.
func (l Label) Is(name string) bool { return strings.EqualFold(l.Name, name) }

// A Doubt says why something was left out of a judgement.
type Doubt struct {
	Why     string `json:"why"`
	Matters bool   `json:"matters,omitempty"` // it would, or might, have added a condition
}

// ID returns the ID of the issue's task.
func (i Issue) ID() string { return contract.IssueID(i.Number) }

// whyNotLifting says why a label of the issue can switch no condition off, or nothing if it can.
// The agent chooses which issue it names, so the issue must have been given to this agent.
func (i Issue) whyNotLifting(label Label) string {
	switch {
	case i.Dropped:
		return "this pull request no longer names the issue"
	case i.Closed:
		return "the issue is closed"
	case label.Removed:
		return "the label has been removed or renamed"
	case i.AssignedBy == "":
		return "a person with write access has yet to assign the issue to this pull request's author"
	}
	return ""
}

// meets reports whether a condition with that filter applies under the issue.
func (i Issue) meets(filter []string) bool {
	wanted, has := false, false
	for _, entry := range filter {
		name, excludes := strings.CutPrefix(entry, "!")
		at := slices.IndexFunc(i.Labels, func(l Label) bool { return l.Void.Why == "" && l.Is(name) })
		if !excludes {
			wanted, has = true, has || at >= 0
		} else if at >= 0 && i.whyNotLifting(i.Labels[at]) == "" {
			return false
		}
	}
	return has || !wanted
}

// meetsLabels reports whether a condition with that filter applies under any of the issues.
func (t Target) meetsLabels(filter []string) bool {
	if len(t.Issues) == 0 {
		return Issue{}.meets(filter)
	}
	return slices.ContainsFunc(t.Issues, func(i Issue) bool { return i.meets(filter) })
}

// weighIssues returns the issues as a projection records them: masked, and with each doubt that matters marked.
// That must be known now, because a record leaves out an organisation's conditions that do not apply.
func (c *Conditions) weighIssues(p Projection) []Issue {
	var unapplied, unlifted []string // the labels that would switch a condition on, and off
	for _, condition := range c.list {
		filter := condition.Labels
		if condition.Labels = nil; c.whyNotApplied(condition, p) != "" {
			continue
		}
		for _, entry := range filter {
			switch name, excludes := strings.CutPrefix(entry, "!"); {
			case excludes && p.Target.meetsLabels(filter):
				unlifted = append(unlifted, name)
			case !excludes && !p.Target.meetsLabels(filter):
				unapplied = append(unapplied, name)
			}
		}
	}

	issues := slices.Clone(p.Target.Issues)
	for i := range issues {
		issue := &issues[i]
		issue.Title, issue.Text, issue.Block.Why, issue.Labels = c.Mask(issue.Title), c.Mask(issue.Text), c.Mask(issue.Block.Why), slices.Clone(issue.Labels)
		issue.Unread.Matters = issue.Unread.Matters || issue.Unread.Why != "" && len(unapplied) > 0
		for j := range issue.Labels {
			if label := &issue.Labels[j]; label.Void.Why != "" {
				label.Void.Matters = label.Void.Matters || slices.ContainsFunc(unapplied, label.Is)
				label.Name = c.Mask(label.Name)
			} else {
				label.Unused = slices.ContainsFunc(unlifted, label.Is)
			}
		}
	}
	return issues
}

// issueDoubts tells what was left out of the issues, and calls a person where that could have changed the verdict.
func issueDoubts(issues []Issue) (j assessment) {
	for _, issue := range issues {
		tell := func(d Doubt, message string) {
			switch {
			case d.Why == "":
			case d.Matters:
				j.findings = append(j.findings, Finding{Status: Escalated, Subject: issue.ID(), Message: message + d.Why})
			default:
				j.notes = append(j.notes, text.Code(issue.ID())+" "+message+d.Why+".")
			}
		}
		j.unsure = j.unsure || issue.Unread.Why != ""
		tell(issue.Unread, "was not read, because ")
		tell(issue.Block, "has a block that does not count as it stands, because ")
		for _, label := range issue.Labels {
			tell(label.Void, "has the label "+text.Code(label.Name)+", which does not count, because ")
			if label.Unused {
				why := cmp.Or(issue.whyNotLifting(label), "this pull request has also named an issue under which the condition applies")
				tell(Doubt{Why: why}, "has the label "+text.Code(label.Name)+", which does not switch a condition off, because ")
			}
		}
		switch {
		case issue.Dropped && issue.BlockBy != "":
			tell(Doubt{"its block was not applied", true}, "was this pull request's task and is no longer named, so ")
		case !issue.Dropped && !issue.Edited.IsZero():
			tell(Doubt{"its requirement was not fixed before the work", true},
				fmt.Sprintf("was written or edited at %s, after this pull request was opened, so ", issue.Edited.UTC().Format("2006-01-02 15:04:05 UTC")))
		}
	}
	return j
}

// unfit says why an issue cannot be the task that a layer requires, or nothing if it can.
func (i Issue) unfit() string {
	switch {
	case i.Unread.Why != "":
		return "" // that has called a person already
	case i.Closed:
		return "is closed, so its task is finished"
	case i.VouchedBy == "":
		return "is no task until a person with write access assigns it to this pull request's author"
	}
	return ""
}
