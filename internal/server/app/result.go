package app

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// approveButton identifies the Approve button in the webhook that a press sends.
const approveButton = "approve"

// A status is a check run's conclusion, or that it has none yet.
type status string

const (
	failure   status = "failure"
	pending   status = "in_progress"
	escalated status = "action_required"
	observed  status = "neutral"
	success   status = "success"
	cancelled status = "cancelled"
)

var worstFirst = []status{failure, pending, escalated, observed, success}

// A checkResult is what the check run and the comment should show for one proposal.
type checkResult struct {
	proposal
	name    string
	id      string // the same for the same content
	status  status
	summary report.Summary
	link    report.Link
	run     *artifacts.Run // nil where there is no verdict
	memos   []ledger.Memo  // its own, and those of the results that share its check

	approval autoApproval

	stamp string
	tasks []string
	next  time.Time
}

func (p checkResult) withRun(record store.Run, run *artifacts.Run, publicURL string) checkResult {
	p.id, p.run, p.summary = record.ID, run, report.Summarise(run)
	p.memos[0].Run = ledger.RunMemoOf(record, run)
	p.link = report.Link{Digest: record.Digest, URL: publicURL + "/runs/" + record.ID}
	p.status = map[checks.Outcome]status{checks.Reject: failure, checks.Wait: pending, checks.Escalate: escalated, checks.Accept: success}[run.Outcome]
	if p.status == success && run.Verdict.Observed() {
		p.status = observed
	}
	return p
}

func (p checkResult) broken(faults contract.Faults) checkResult {
	p.id, p.status, p.summary = "broken/"+shortDigest(faults.Error()), failure, report.Broken(faults)
	return p
}

// unjudged is the result for a change that no retry would make readable.
func (p checkResult) unjudged(cause string) checkResult {
	p.id, p.status = "unjudged/"+shortDigest(cause), failure
	p.summary = report.Summary{Title: "This change cannot be judged", Lead: []report.Text{report.Text("The cause: " + text.Code(cause))}}
	return p
}

// unobserved is the result for a change that is too large to look at where no contract asks for it.
func (p checkResult) unobserved() checkResult {
	p.id, p.status = "unobserved", observed
	p.summary = report.Summary{Title: "Not read: a large change, and no contract", Lead: []report.Text{
		"This repository has no contract, so Exitcheck only observes, and leaves large changes unread. To have them judged, add `.github/exitcheck.yml`.",
	}}
	return p
}

// undecided returns the results that people have yet to decide.
func (p checkResult) undecided() []checks.Result {
	var results []checks.Result
	if p.run != nil && p.group == nil {
		for _, result := range p.run.Conditions {
			if result.Decision != nil && (result.Status == checks.Escalated || result.Decision.Overdue) {
				results = append(results, result)
			}
		}
	}
	return results
}

// on returns the result as what to write to a check.
func (p checkResult) on(c check, publicURL string) github.Check {
	check := github.Check{
		Name: c.Name, HeadSHA: c.SHA, ExternalID: p.id, Status: string(pending), DetailsURL: cmp.Or(p.link.URL, publicURL),
		Title: p.summary.Title, Summary: p.summary.Markdown(p.link),
	}
	if check.Text = ledger.WriteMemos(p.memos); p.status == pending {
		return check // annotations add up with each update, so they wait for the last
	}
	check.Status, check.Conclusion = "completed", string(p.status)
	annotations, total := p.summary.Annotations()
	for _, a := range annotations {
		level := "warning"
		if a.Failure {
			level = "failure"
		}
		check.Annotations = append(check.Annotations, github.Annotation{Path: a.Path, StartLine: a.Line, EndLine: a.Line, Level: level, Title: a.Title, Message: a.Message})
	}
	if total > len(annotations) {
		check.Text = fmt.Sprintf("%d of the %d findings that have a place are annotated.\n\n", len(annotations), total) + check.Text
	}
	if slices.ContainsFunc(p.undecided(), func(r checks.Result) bool { return r.Decision.SelfApproval }) {
		check.Actions = []github.Action{{Label: "Approve", Description: "Approve this change and these findings", Identifier: approveButton}}
	}
	return check
}

// commentMarker finds the App's comment again if its id was lost.
const commentMarker = "<!-- exitcheck -->"

func commentOf(summary report.Summary, link report.Link) string {
	return fmt.Sprintf("%s\n### %s\n\n%s", commentMarker, summary.Title, summary.Markdown(link))
}

// notice returns the result for the pull request's conversation. A new comment notifies
// people, so none is made for a wait, or for a change that there is nothing to say about.
func (p checkResult) notice() store.Notice {
	if p.approval.whyNot != "" {
		p.summary.Lead = append(slices.Clone(p.summary.Lead), report.Text("Exitcheck does not approve it, because "+p.approval.whyNot+"."))
	}
	notice := store.Notice{Body: commentOf(p.summary, p.link)}
	if p.approval.given {
		notice.Approves, notice.RunURL = p.head, p.link.URL
	}
	silent := p.status == success && (p.run.Excused != "" || report.Uncontracted(p.run)) || p.status == observed && p.run == nil
	notice.Worthy = p.status != pending && !silent
	for _, result := range p.undecided() {
		if due := p.status == escalated || p.status == failure && report.Stuck(result); !due || p.name != report.RequiredCheck {
			continue
		}
		for _, person := range result.Decision.Deciders {
			if !pull.IsAmong(p.pull.Author.Login, []contract.Person{person}) && !slices.Contains(result.Decision.By, string(person)) {
				notice.Reviewers = append(notice.Reviewers, string(person))
			}
		}
	}
	return notice
}
