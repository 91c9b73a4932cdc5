package checks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// A TaskHistory is what a pull request says of its task, and what is known of that task's past.
type TaskHistory struct {
	Named   []string `json:"named,omitempty"`   // the tasks that it names and that exist
	Unknown []string `json:"unknown,omitempty"` // those that do not exist
	First   string   `json:"first,omitempty"`   // the task that it named first
	Unseen  []string `json:"unseen,omitempty"`  // the issues that it names, where only the App could read them

	Opened   time.Time `json:"opened,omitzero"`    // when the pull request was opened
	Written  time.Time `json:"written,omitzero"`   // when the task's file last changed
	Finished []string  `json:"finished,omitempty"` // those in task.after that are checkpoints
	Rejected int       `json:"rejected,omitempty"` // how many other heads were rejected under it
}

// Chosen returns the task whose conditions apply: the one named first, as long as it is still named.
func (n TaskHistory) Chosen() string {
	if len(n.Named) == 0 {
		return ""
	}
	return n.Named[max(0, slices.IndexFunc(n.Named, func(id string) bool { return strings.EqualFold(id, n.First) }))]
}

const moment = "2006-01-02 15:04 UTC"

// naming holds a pull request to one task, fixed before the work began.
func naming(n TaskHistory, judgedBy string) (j assessment) {
	doubt := func(id, message string) {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: id, Message: message})
	}
	for _, id := range n.Unknown {
		j.findings = append(j.findings, Finding{
			Subject: id, Message: "is not a task: there is no " + text.Code(".github/exitcheck/tasks/"+id+".yml") + " on the default branch",
			Fix: "name a task that exists, or ask for " + text.Code(id) + " to be written. A task whose file was deleted is revoked.",
		})
	}
	if len(n.Unseen) > 0 {
		j.notes = []string{"Only the App can read " + text.List(n.Unseen) + ". To apply an issue's conditions here, give `exitcheck check` its text with `--task-text`."}
	}
	isFirst := func(id string) bool { return strings.EqualFold(id, n.First) }
	switch {
	case len(n.Named) > 1:
		doubt(judgedBy, "is one of several tasks named: "+text.List(n.Named)+". Only its conditions were applied")
	case n.First == "" || slices.ContainsFunc(slices.Concat(n.Named, n.Unknown), isFirst):
	case judgedBy == "":
		doubt(n.First, "was this pull request's task, and is no longer named")
	default:
		doubt(n.First, "was this pull request's task, and now "+text.Code(judgedBy)+" is")
	}
	if judgedBy != "" && !n.Opened.IsZero() && n.Written.After(n.Opened) {
		doubt(judgedBy, "was written or edited after this pull request was opened, so its conditions were not fixed before the work")
	}
	return j
}

// required leaves a task that does not exist to naming, but not for the organisation: the repository could waive that.
func required(sc inputs, level contract.Level) (j assessment) {
	n := sc.Task
	for _, issue := range sc.Target.Issues {
		if why := issue.unfit(); issue.ID() == n.Chosen() && why != "" {
			j.findings = []Finding{{Subject: issue.ID(), Message: why, Fix: "name an open issue that someone with write access has written, labelled or assigned."}}
		}
	}
	if len(n.Named)+len(n.Unseen) == 0 && (len(n.Unknown) == 0 || level == contract.Organisation) {
		j.findings = []Finding{{
			Subject: "task", Message: "is required, and none is named",
			Fix: "add a line `Task: ID` to the description, for a task in `.github/exitcheck/tasks/`, or `Task: #NUMBER` for an issue.",
		}}
	}
	return j
}

// bounds holds a pull request to who may do the task, until when, after what and how often.
func bounds(layer contract.Layer, s Situation) (j assessment) {
	task, id := layer.Task, layer.TaskID()
	object := func(status Status, message, fix string) {
		j.findings = append(j.findings, Finding{Status: status, Reason: OutsideBounds, Subject: id, Message: message, Fix: fix})
	}
	if !task.Expires.IsZero() && !s.Now.Before(task.Expires) {
		object(Failed, "expired at "+task.Expires.Format(moment), "ask for the task to be renewed.")
	}
	if s.Author.Login == "" {
		if len(task.Assignees)+len(task.After)+task.MaxAttempts > 0 {
			j.summary = "checked on the pull request"
			j.notes = []string{"`assignees`, `after` and `max_attempts` need a pull request, so only the App checks them."}
		}
		return j
	}
	if len(task.Assignees) > 0 && !s.Author.among(task.Assignees) {
		object(Failed, fmt.Sprintf("is assigned to %s, not to %s", text.List(task.Assignees), text.Code(s.Author.Login)), "leave the task to its assignees.")
	}
	for _, earlier := range task.After {
		switch _, isIssue := contract.IssueNumber(earlier); {
		case slices.ContainsFunc(s.Task.Finished, func(id string) bool { return strings.EqualFold(id, earlier) }):
		case isIssue:
			object(Failed, "comes after "+text.Code(earlier)+", which is not closed yet", "wait until "+text.Code(earlier)+" is closed.")
		default:
			object(Failed, "comes after "+text.Code(earlier)+", which is not a checkpoint yet", "wait until "+text.Code(earlier)+" is accepted and merged; if there is no such task, ask for `after` to be mended.")
		}
	}
	if task.MaxAttempts > 0 && s.Task.Rejected >= task.MaxAttempts {
		object(Escalated, "has used up its "+text.Count(task.MaxAttempts, "attempt"), "")
	}
	return j
}

// requirement records, and protects, the document that says what a task is for.
type requirement struct{ path string }

type requirementFacts struct {
	Path       string `json:"path"`
	Target     string `json:"target,omitempty"` // quoted; where the path leads, if by a link
	Digest     string `json:"digest,omitempty"`
	Unreadable string `json:"unreadable,omitempty"`
}

func (q requirement) describe(d *Description) {
	d.ByPath = true
	d.FindContractFiles = func(ctx context.Context, source Source) ([]NamedFile, error) {
		facts, err := q.project(ctx, newReader(source, nil))
		file := NamedFile{Fix: "Commit it to the default branch, or correct the path."}
		if facts.Unreadable != "" {
			file.Problem = fmt.Sprintf(`the requirement "%s" cannot be read, so the task's pull requests escalate: %s`, text.Code(q.path), text.Code(facts.Unreadable))
		}
		return []NamedFile{file}, err
	}
}

func (q requirement) project(ctx context.Context, r *reader) (requirementFacts, error) {
	text, err := fs.ReadFile(r.tree(ctx, r.Contract), q.path)
	if err != nil {
		return requirementFacts{Path: q.path, Unreadable: err.Error()}, r.err()
	}
	facts := requirementFacts{Path: q.path, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(text))}
	if _, aliases, _ := r.tree(ctx, r.Contract).resolve(q.path); len(aliases) > 1 {
		facts.Target = change.Quote(aliases[len(aliases)-1])
	}
	return facts, nil
}

func (q requirement) decide(facts requirementFacts, sc inputs) assessment {
	j := assessment{summary: text.Code(q.path) + " is unchanged"}
	if facts.Unreadable != "" {
		j.findings = append(j.findings, Finding{Status: Escalated, Subject: q.path, Message: "is the task's requirement, and cannot be read: " + text.Code(facts.Unreadable)})
	}
	paths := []string{fold(q.path), fold(change.Unquote(facts.Target))}
	for _, f := range sc.Changes {
		changed := fold(f.Path)
		if slices.ContainsFunc(paths, func(path string) bool {
			return path == changed || leadsElsewhere(f.Before) && strings.HasPrefix(path, changed+"/")
		}) {
			j.findings = append(j.findings, forbiddenChange(f, "is the task's requirement", ""))
		}
	}
	return j
}
