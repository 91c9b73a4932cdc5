package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// A run's page cuts its lists, and says so. The run artifact has them whole.
const (
	maxConditions    = 200
	maxFindings      = 25 // of one condition
	maxListed        = 100
	maxSessions      = 10
	maxContractLines = 500
)

// A runView is all that a run's page shows. Of other runs it tells only whether there is a later one,
// except to someone who may see the repository.
type runView struct {
	*artifacts.Run
	Record  store.Run
	Summary report.Summary
	Causes  []string // the names of the conditions that the summary's title counts

	Next     []sectionView // what to do about a verdict that stops the change
	Rows     excerpt[rowView]
	Sections []sectionView
	Paths    excerpt[pathView]
	Evidence excerpt[receiptView]
	Reviews  excerpt[reviewView]
	Sessions excerpt[sessionView]
	Marks    excerpt[string]
	Commits  excerpt[string]
	Attempts excerpt[attemptView] // the newest first
	Issues   []issueView
	Layers   []layerView

	File       string
	Superseded bool
	Repository *store.Repository // if the reader may see it
	Later      *store.Run        // the pull request's newest run, likewise
}

type sectionView struct {
	report.Section
	Lines excerpt[report.Text]
}

type rowView struct {
	report.Row
	Found excerpt[findingView]
}

type findingView struct {
	Place     string
	Text, Fix report.Text
}

type pathView struct{ Path, How string }

type receiptView struct {
	Name    string
	Origins []originView
}

type originView struct {
	checks.Origin
	Side    string
	Reports excerpt[string] // keys of Files
}

type reviewView struct {
	checks.Review
	Counted []string // the conditions to which it counts
	WhyNot  report.Text
}

type sessionView struct {
	artifacts.Session
	Prompts    excerpt[string]
	Calls      excerpt[artifacts.Call]
	Objections excerpt[artifacts.Call]
}

type attemptView struct {
	artifacts.Attempt
	Equivalent bool
	Run        string // its id, if the reader may see the repository
}

type layerView struct {
	artifacts.Layer
	Lines excerpt[string]
}

type issueView struct {
	checks.Issue
	Lines excerpt[string]
}

func viewOf(record store.Run, run *artifacts.Run) *runView {
	summary := report.Summarise(run)
	v := &runView{
		Run: run, Record: record, Summary: summary, Causes: causesOf(run), File: fileName(record),
		Sections: mapped(summary.Sections, sectionOf),
		Rows:     mappedExcerpt(summary.Rows, maxConditions, rowOf),
		Paths:    mappedExcerpt(run.Projection.Changes, maxListed, pathOf),
		Evidence: mappedExcerpt(run.Projection.Evidence, maxListed, receiptOf),
		Marks:    excerptOf(run.Claimed.Marks, maxFindings),
		Commits:  excerptOf(run.Observed.Commits, maxFindings),
		Layers:   mapped(run.Contract, layerOf),
		Issues:   mapped(run.Projection.Target.Issues, issueOf),
	}
	if run.Outcome != checks.Accept && len(v.Sections) > 0 {
		v.Next, v.Sections = v.Sections[:1], v.Sections[1:]
	}
	if trace := run.Claimed.Trace; trace != nil {
		v.Sessions = mappedExcerpt(trace.Sessions, maxSessions, sessionOf)
	}
	v.Reviews = mappedExcerpt(run.Situation.Reviews, maxListed, v.reviewOf)

	attempts := slices.Clone(run.Observed.Attempts)
	slices.Reverse(attempts)
	v.Attempts = mappedExcerpt(attempts, maxListed, func(a artifacts.Attempt) attemptView {
		return attemptView{Attempt: a, Equivalent: run.EquivalentTo(a)}
	})
	return v
}

func causesOf(run *artifacts.Run) (names []string) {
	counted := map[checks.Outcome]checks.Status{checks.Reject: checks.Failed, checks.Escalate: checks.Escalated, checks.Wait: checks.Waiting}
	for _, result := range run.Conditions {
		wouldStop := result.Would == checks.Failed || result.Would == checks.Escalated
		if status, stopped := counted[run.Outcome]; stopped && result.Status == status || !stopped && wouldStop {
			names = append(names, result.Name)
		}
	}
	return names
}

func fileName(record store.Run) string { return "run-" + short(record.Head) + ".json" }

func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func mappedExcerpt[From, To any](list []From, limit int, convert func(From) To) excerpt[To] {
	return excerpt[To]{mapped(excerptOf(list, limit).Items, convert), len(list)}
}

func sectionOf(section report.Section) sectionView {
	items, total := section.Items(maxConditions, maxFindings)
	return sectionView{section, excerpt[report.Text]{items, total}}
}

func rowOf(row report.Row) rowView {
	return rowView{row, mappedExcerpt(row.Findings, maxFindings, func(f checks.Finding) findingView {
		found := findingView{Text: report.Text(text.Code(f.Subject) + " " + f.Message), Fix: report.Text(f.Fix)}
		if f.Line > 0 && f.Path != "" {
			found.Place = fmt.Sprintf("%s:%d", f.Path, f.Line)
		} else if f.Path != f.Subject {
			found.Place = f.Path
		}
		return found
	})}
}

func pathOf(file change.File) pathView {
	view := pathView{change.Quote(file.Path), "changed"}
	if file.Added() {
		view.How = "added"
	} else if file.Removed() {
		view.How = "removed"
	}
	return view
}

func receiptOf(receipt checks.Receipt) receiptView {
	view := receiptView{receipt.Name, []originView{sideOf("head", receipt.Head)}}
	if receipt.Baseline.Commit != "" {
		view.Origins = append(view.Origins, sideOf("baseline", receipt.Baseline))
	}
	return view
}

func sideOf(side string, origin checks.Origin) originView {
	return originView{origin, side, excerptOf(slices.Sorted(maps.Keys(origin.Files)), maxFindings)}
}

func (v *runView) reviewOf(review checks.Review) reviewView {
	view := reviewView{Review: review, WhyNot: report.Text(review.Void)}
	bound := review.Void == "" && review.Change == v.Input.ChangeDigest && review.Contract == v.Input.ContractDigest
	for _, result := range v.Conditions {
		if bound && result.Decision != nil && slices.Contains(result.Decision.By, review.By.Login) {
			view.Counted = append(view.Counted, result.Name)
		}
	}
	for _, finding := range v.Uncounted {
		if finding.Subject == review.By.Login {
			view.WhyNot = cmp.Or(view.WhyNot, report.Text(finding.Message))
		}
	}
	return view
}

func sessionOf(session artifacts.Session) sessionView {
	objections := slices.DeleteFunc(slices.Clone(session.Calls), func(call artifacts.Call) bool { return call.Decision == "" })
	view := sessionView{session, excerptOf(session.Prompts, maxFindings), excerptOf(session.Calls, maxListed), excerptOf(objections, maxFindings)}
	view.Calls.Total += max(session.Omitted, 0)
	return view
}

func layerOf(layer artifacts.Layer) layerView { return layerView{layer, linesOf(layer.Text)} }

func issueOf(issue checks.Issue) issueView { return issueView{issue, linesOf(issue.Text)} }

func linesOf(source string) excerpt[string] {
	return excerptOf(strings.Split(strings.TrimRight(strings.ReplaceAll(source, "\r\n", "\n"), "\r\n"), "\n"), maxContractLines)
}
