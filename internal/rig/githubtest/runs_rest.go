package githubtest

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const maxFilteredRuns = 1000

func (r *Run) workflowURL() string {
	return fmt.Sprint(r.repo.apiURL(), "/actions/workflows/", r.workflow.id)
}

func (r *Run) workflowJSON() object {
	w := r.workflow
	return object{
		"id": w.id, "node_id": nodeID("W", w.id), "name": w.name(), "path": workflowsFolder + w.file, "state": "active",
		"created_at": w.created, "updated_at": w.created, "url": r.workflowURL(),
	}.withURLs(r.workflowURL(), "html", "badge")
}

func (r *Run) json() object {
	url, t := fmt.Sprint(r.repo.apiURL(), "/actions/runs/", r.ID), r.trigger
	actor := r.server.accountJSON(r.server.person(t.By))
	title, _, _ := strings.Cut(r.head.message, "\n")
	// These are the pull requests that match now, not the one that started the run.
	pulls := r.repo.pullsJSON(func(p *Pull) bool { return t.From == r.repo && p.branch == t.Branch })
	from := t.From
	if from.deleted {
		from = r.repo // the description allows no null here
	}
	return object{
		"id": r.ID, "node_id": nodeID("WFR", r.ID), "name": r.workflow.name(), "display_title": title, "path": t.Path,
		"workflow_id": r.workflow.id, "run_number": r.number, "run_attempt": r.attempt, "event": t.Event,
		"status": r.status, "conclusion": orNull(r.conclusion),
		"head_branch": t.Branch, "head_sha": r.head.id, "head_commit": r.head.briefJSON(), "pull_requests": pulls,
		"repository": r.repo.json(), "head_repository": from.json(), "actor": actor, "triggering_actor": actor,
		"check_suite_id": r.suiteID, "check_suite_node_id": nodeID("CS", r.suiteID), "referenced_workflows": []object{},
		"created_at": r.created, "run_started_at": r.started, "updated_at": r.updated,
		"url": url, "html_url": fmt.Sprint(r.repo.htmlURL(), "/actions/runs/", r.ID),
		"workflow_url": r.workflowURL(), "previous_attempt_url": nil,
	}.withURLs(url, "jobs", "logs", "check_suite", "artifacts", "cancel", "rerun")
}

func (q *request) run() *Run {
	id := q.id("run_id")
	return find(q.repo.runs, func(r *Run) bool { return r.ID == id })
}

func (s *Server) getRun(q *request) reply { return itemReply(q.run(), (*Run).json) }

func (s *Server) listRuns(q *request) reply { return runsReply(q, q.repo.runs) }

// listWorkflowRuns knows a workflow that has run, or is on the default branch.
func (s *Server) listWorkflowRuns(q *request) reply {
	r, name := q.repo, q.params["workflow_id"]
	w := find(r.workflows, func(w *workflow) bool { return w.file == name || w.id == q.id("workflow_id") })
	if tip := r.resolve("HEAD"); w == nil && (tip == nil || r.store.lookup(tip.tree, workflowsFolder+name) == entry{}) {
		return notFound()
	}
	return runsReply(q, filter(r.runs, func(run *Run) bool { return run.workflow == w }))
}

// StallSearch keeps later runs out of filtered lists, which come from a search index. Reports
// differ on whether a list by commit does, so it lacks the runs of pushes and has the others.
func (r *Repo) StallSearch() {
	defer r.server.edit()()
	r.unindexed = r.server.newID()
}

func runsReply(q *request, runs []*Run) reply {
	created, err := parseSpan(q.query("created"))
	if err != nil {
		return invalid("Invalid created filter: " + err.Error())
	}
	filtered := q.query("created") != ""
	runs = filter(reversed(runs), func(r *Run) bool { return created.holds(r.created) })
	for name, matches := range runFilters {
		if value := q.query(name); value != "" {
			runs, filtered = filter(runs, func(r *Run) bool { return matches(r, value) }), true
		}
	}
	if filtered {
		runs = filter(runs, func(r *Run) bool {
			return q.repo.unindexed == 0 || r.ID < q.repo.unindexed || q.query("head_sha") != "" && r.trigger.Event != "push"
		})
		runs = runs[:min(len(runs), maxFilteredRuns)]
	}
	return listReply(q, "workflow_runs", runs, func(r *Run) object {
		if q.query("exclude_pull_requests") == "true" {
			return r.json().with(object{"pull_requests": []object{}})
		}
		return r.json()
	})
}

var runFilters = map[string]func(r *Run, value string) bool{
	"head_sha":       func(r *Run, sha string) bool { return r.head.id == sha },
	"branch":         func(r *Run, branch string) bool { return r.trigger.Branch == branch },
	"event":          func(r *Run, event string) bool { return r.trigger.Event == event },
	"status":         func(r *Run, state string) bool { return r.status == state || r.conclusion == state },
	"actor":          func(r *Run, login string) bool { return r.server.person(r.trigger.By).login == login },
	"check_suite_id": func(r *Run, id string) bool { return strconv.FormatInt(r.suiteID, 10) == id },
}

// span is the times from one up to but without another. A zero end is open.
type span struct{ from, until time.Time }

func (s span) holds(t time.Time) bool {
	return !t.Before(s.from) && (s.until.IsZero() || t.Before(s.until))
}

// parseSpan reads GitHub's search syntax for dates: A, >A, >=A, <A, <=A and A..B.
func parseSpan(text string) (span, error) {
	if first, last, ok := strings.Cut(text, ".."); ok {
		start, err := parseMoment(first)
		if err != nil {
			return span{}, err
		}
		end, err := parseMoment(last)
		return span{start.from, end.until}, err
	}
	value := strings.TrimLeft(text, "<>=")
	moment, err := parseMoment(value)
	switch strings.TrimSuffix(text, value) {
	case ">":
		return span{from: moment.until}, err
	case ">=":
		return span{from: moment.from}, err
	case "<":
		return span{until: moment.from}, err
	case "<=":
		return span{until: moment.until}, err
	}
	return moment, err
}

// parseMoment reads a day, a second, or "*" for all time.
func parseMoment(text string) (span, error) {
	if text == "" || text == "*" {
		return span{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return span{day, day.AddDate(0, 0, 1)}, nil
	}
	second, err := time.Parse(time.RFC3339, text)
	return span{second, second.Add(time.Second)}, err
}
