package pull

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/text"
)

// An IssueHistory is what GitHub tells of an issue, and of all that was done to it.
type IssueHistory struct {
	Number    int
	Title     string   // as it is now
	Labels    []string // likewise
	Closed    bool
	Revisions []Revision   // of its text, the first one first
	Events    []IssueEvent // the earliest first
}

// An Act says who did something, and when.
type Act struct {
	By checks.Account
	At time.Time
}

// A Revision is an issue's text after one edit.
type Revision struct {
	Act
	Text   string
	Erased bool // someone has deleted this text from the history
}

// An IssueEvent is a change to an issue besides its text.
type IssueEvent struct {
	Act
	Kind  IssueEventKind
	Value string // the label, the assignee or the former title
}

// An IssueEventKind is GitHub's name for an event.
type IssueEventKind string

// The events that bear on a task.
const (
	Labeled    IssueEventKind = "labeled"
	Unlabeled  IssueEventKind = "unlabeled"
	Assigned   IssueEventKind = "assigned"
	Unassigned IssueEventKind = "unassigned"
	Renamed    IssueEventKind = "renamed"
	Reopened   IssueEventKind = "reopened"
)

// People returns the logins of whom it matters whether they have write access.
func (i IssueHistory) People() []string {
	var logins []string
	add := func(a Act) {
		if !reviewer(a.By.Login, a.By.Bot).Bot && a.By.Login != "" {
			logins = append(logins, a.By.Login)
		}
	}
	for _, revision := range i.Revisions {
		add(revision.Act)
	}
	for _, event := range i.Events {
		add(event.Act)
	}
	return distinct(logins)
}

// An IssueTask is an issue as a run records it, with the blocks that count.
type IssueTask struct {
	checks.Issue
	Blocks []string
}

// Before returns the issue as it stood when a pull request was opened by an author.
// The writers are those of [IssueHistory.People] who have write access.
func (i IssueHistory) Before(opened time.Time, author string, writers []string) IssueTask {
	r := issueReader{IssueTask: IssueTask{Issue: checks.Issue{Number: i.Number, Title: i.Title, Closed: i.Closed}}, opened: opened, writers: writers}
	r.readText(i.Revisions)
	for _, event := range i.Events {
		r.readEvent(event, author)
	}
	r.readLabels(i.Labels)
	for _, event := range slices.Backward(i.Events) {
		if event.Kind == Renamed && event.At.After(opened) {
			r.Title = event.Value
		}
	}
	return r.IssueTask
}

type issueReader struct {
	IssueTask
	opened  time.Time
	writers []string
}

// whyNot says why an act does not count, as the end of a sentence about what was done, or nothing if it counts.
func (r *issueReader) whyNot(a Act) string {
	switch who := text.Code(cmp.Or(a.By.Login, "ghost")); {
	case reviewer(a.By.Login, a.By.Bot).Bot:
		return "by " + who + ", which is a bot"
	case !slices.Contains(r.writers, a.By.Login):
		return "by " + who + ", who has no write access"
	case a.At.After(r.opened):
		return "after this pull request was opened"
	}
	return ""
}

func (r *issueReader) noteEdit(at time.Time) {
	if at.After(r.opened) && at.After(r.Edited) {
		r.Edited = at.UTC()
	}
}

// readText takes the blocks from the last edit of them that counts. Editing the words around a block does not adopt it.
func (r *issueReader) readText(revisions []Revision) {
	var blocks []string
	known := true // whether the blocks of the revision before are
	for n, revision := range revisions {
		if r.noteEdit(revision.At); revision.At.After(r.opened) {
			continue
		}
		r.Text, r.Writers = revision.Text, distinct(append(r.Writers, cmp.Or(revision.By.Login, "ghost")))
		why, former := r.whyNot(revision.Act), blocks
		if n == 0 && why == "" {
			r.VouchedBy = revision.By.Login
		}
		blocks = contract.Blocks(revision.Text)
		switch changed := !known || !slices.Equal(blocks, former); {
		case revision.Erased:
			r.Block = checks.Doubt{Why: "a version of the text was deleted from its history", Matters: true}
		case changed && why == "":
			r.Blocks, r.BlockBy, r.Block = blocks, "", checks.Doubt{}
			if len(blocks) > 0 {
				r.BlockBy, r.VouchedBy = revision.By.Login, cmp.Or(r.VouchedBy, revision.By.Login)
			}
		case !known: // it may have removed a block, so the doubt stays
		case changed && slices.Equal(blocks, r.Blocks):
			r.Block = checks.Doubt{}
		case changed:
			r.Block = checks.Doubt{Why: "it was written or changed " + why, Matters: asksAnything(blocks)}
		}
		known = !revision.Erased
	}
}

// asksAnything reports whether blocks could stop a change.
func asksAnything(blocks []string) bool {
	layer, err := contract.ParseIssue(0, blocks)
	task := layer.Task
	return err != nil || len(layer.Conditions)+len(layer.Controls.Also)+len(layer.Controls.Instructions)+len(task.Assignees)+len(task.After)+
		task.MaxAttempts+len(task.Requirement)+len(task.Agent.Model) > 0 || !task.Expires.IsZero()
}

func (r *issueReader) readEvent(e IssueEvent, author string) {
	why := r.whyNot(e.Act)
	if why == "" && (e.Kind == Labeled || e.Kind == Assigned) {
		r.VouchedBy = cmp.Or(r.VouchedBy, e.By.Login)
	}
	at := slices.IndexFunc(r.Labels, func(l checks.Label) bool { return l.Is(e.Value) })
	counted := at >= 0 && r.Labels[at].Void.Why == ""
	switch e.Kind {
	case Renamed:
		r.noteEdit(e.At)
	case Reopened:
		// What a person gave out ended when the issue was closed. Else an agent could use one assignment for ever.
		if r.whyNot(Act{By: e.By}) != "" {
			r.VouchedBy, r.AssignedBy = "", ""
		}
	case Assigned, Unassigned:
		if !strings.EqualFold(e.Value, author) {
			return
		}
		// An issue may be given to an agent at any time.
		if r.AssignedBy = ""; e.Kind == Assigned && r.whyNot(Act{By: e.By}) == "" {
			r.AssignedBy, r.VouchedBy = e.By.Login, cmp.Or(r.VouchedBy, e.By.Login)
		}
	case Labeled:
		label := checks.Label{Name: e.Value, By: e.By.Login}
		if why != "" {
			label.Void.Why = "it was added " + why
		}
		if at < 0 {
			r.Labels = append(r.Labels, label)
		} else if !counted || why == "" {
			r.Labels[at] = label
		}
	case Unlabeled:
		// Only a removal that counts can stop a label from adding a condition. Any removal stops it from lifting one.
		if counted && why != "" {
			r.Labels[at].Removed = true
		} else if at >= 0 {
			r.Labels = slices.Delete(r.Labels, at, at+1)
		}
	}
}

// readLabels compares what the events told with the labels that the issue has now. When a label
// of the repository is renamed or deleted, its issues get no event, and the old events keep the old name.
func (r *issueReader) readLabels(present []string) {
	for i, label := range r.Labels {
		if label.Void.Why == "" && !slices.ContainsFunc(present, label.Is) {
			r.Labels[i].Removed = true
		}
	}
	for _, name := range present {
		if !slices.ContainsFunc(r.Labels, func(l checks.Label) bool { return l.Is(name) }) {
			r.Labels = append(r.Labels, checks.Label{Name: name, Void: checks.Doubt{Why: "GitHub does not say who added it, as happens when a label is renamed"}})
		}
	}
}

// A NamedIssue is an issue that a pull request names, or once did.
type NamedIssue struct {
	Number  int
	AsTask  bool // on a "Task:" line, and not only after a closing keyword
	Dropped bool
}

// NamedIssues returns the issues that bear on the pull request. A closing keyword counts only in an agent's.
func (h History) NamedIssues(layers Layers, target string) []NamedIssue {
	skipped := h.Skipped(layers, target)
	if layers.Absent || !slices.ContainsFunc(layers.Valid, func(l contract.Layer) bool {
		return skipped[l.Level] == "" && (h.isMarked(l.Agents.Exempt) || h.isIncluded(l))
	}) {
		return nil
	}
	var issues []NamedIssue
	asTask, named := h.Claims.Tasks(nil).Unknown, h.Claims.Issues()
	for _, id := range distinct(slices.Concat(named, h.Seen.Of(SawIssue))) {
		number, _ := contract.IssueNumber(id)
		issues = append(issues, NamedIssue{number, slices.Contains(asTask, id), !slices.Contains(named, id)})
	}
	return issues
}

// UseIssue adds an issue that was read to the pull request's tasks. One that it only closes is a task if it has a block.
func (h *History) UseIssue(named NamedIssue, issue IssueTask) {
	issue.Dropped = named.Dropped
	if named.Dropped && issue.BlockBy == "" && len(issue.Labels) == 0 && !issue.Block.Matters {
		return // it was a slip, or made no difference
	}
	h.Issues = append(h.Issues, issue)
	if !named.Dropped && (named.AsTask || issue.BlockBy != "") {
		h.Task.Named = append(h.Task.Named, issue.ID())
	}
}

// SettleTask makes a plain issue that the pull request closes its task, if it has no other.
// Call it last: such an issue does not bind a pull request as a named task does.
func (h *History) SettleTask() {
	if len(h.Task.Named) > 0 {
		return
	}
	open := slices.DeleteFunc(slices.Clone(h.Issues), func(i IssueTask) bool { return i.Dropped || i.Unread.Why != "" && !i.Unread.Matters })
	if len(open) > 0 {
		best := slices.IndexFunc(open, func(i IssueTask) bool { return i.VouchedBy != "" && !i.Closed })
		h.Task.Named = []string{open[max(best, 0)].ID()}
	}
}
