package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A thread is what issues and pull requests share. So do their numbers.
type thread struct {
	Number int

	server          *Server
	id              int64
	repo            *Repo
	author          *account
	title, body     string
	labels          []string
	created, closed time.Time
	updated         time.Time
	events          []object
	comments        []*Comment
}

func (r *Repo) newThread(by, title, body string) thread {
	s := r.server
	return thread{
		Number: len(r.pulls) + len(r.issues) + 1, server: s, id: s.newID(), repo: r, author: s.person(by),
		title: title, body: body, created: s.clock.now(), updated: s.clock.now(),
	}
}

func (t *thread) open() bool { return t.closed.IsZero() }

// record adds to the issue events.
func (t *thread) record(event string, by *account, details object) {
	s := t.server
	id := s.newID()
	t.events = append(t.events, object{
		"id": id, "node_id": nodeID("E", id), "url": fmt.Sprint(t.repo.apiURL(), "/issues/events/", id),
		"event": event, "actor": s.accountJSON(by), "created_at": s.clock.now(),
		"commit_id": nil, "commit_url": nil, "performed_via_github_app": nil,
	}.with(details))
}

// Issue is an issue.
type Issue struct {
	thread
	revisions []revision // the first one first
}

type revision struct {
	by         *account
	text       string
	at, erased time.Time
}

// OpenIssue opens an issue.
func (r *Repo) OpenIssue(by, title, body string) *Issue {
	defer r.server.step()()
	i := &Issue{thread: r.newThread(by, title, body)}
	i.revisions = []revision{{by: i.author, text: body, at: i.created}}
	r.issues = append(r.issues, i)
	i.announce("opened", i.author, nil)
	return i
}

// SetBody edits the text.
func (i *Issue) SetBody(by, body string) *Issue {
	defer i.server.step()()
	former, who := i.body, i.server.person(by)
	i.body, i.revisions = body, append(i.revisions, revision{by: who, text: body, at: i.server.clock.now()})
	i.announce("edited", who, object{"changes": object{"body": object{"from": former}}})
	return i
}

// EraseRevision deletes the text of a revision, counted from 0. Who made it, and when, remains.
func (i *Issue) EraseRevision(n int) *Issue {
	defer i.server.step()()
	i.revisions[n].text, i.revisions[n].erased = "", i.server.clock.now()
	return i
}

// Label adds a label.
func (i *Issue) Label(by, name string) *Issue {
	defer i.server.step()()
	i.labels = append(i.labels, name)
	return i.happen("labeled", i.server.person(by), object{"label": i.labelJSON(name)})
}

// RenameLabel renames a label of the repository. The issues that have it get no event, and their old events keep the old name.
func (r *Repo) RenameLabel(former, name string) {
	defer r.server.step()()
	for _, t := range r.threads() {
		if at := slices.Index(t.labels, former); at >= 0 {
			t.labels[at] = name
		}
	}
}

// Assign assigns the issue. As on GitHub, the actor of the event is the assignee.
func (i *Issue) Assign(by, assignee string) *Issue {
	s := i.server
	defer s.step()()
	whom := object{"assignee": s.accountJSON(s.person(assignee))}
	i.record("assigned", s.person(assignee), object{"assigner": s.accountJSON(s.person(by))}.with(whom))
	i.announce("assigned", s.person(by), whom)
	return i
}

// Close closes the issue.
func (i *Issue) Close(by string) *Issue {
	defer i.server.step()()
	return i.close(i.server.person(by))
}

func (i *Issue) close(by *account) *Issue {
	i.closed = i.server.clock.now()
	return i.happen("closed", by, nil)
}

// Reopen reopens the issue.
func (i *Issue) Reopen(by string) *Issue {
	defer i.server.step()()
	i.closed = time.Time{}
	return i.happen("reopened", i.server.person(by), nil)
}

// Closed reports whether the issue is closed.
func (i *Issue) Closed() bool {
	defer i.server.look()()
	return !i.open()
}

func (i *Issue) happen(event string, by *account, details object) *Issue {
	i.record(event, by, details)
	i.announce(event, by, details)
	return i
}

func (i *Issue) announce(action string, by *account, details object) {
	i.updated = i.server.clock.now()
	if installed := i.repo.installation(); installed != nil && installed.permissions.allow(read("issues")) {
		i.repo.announce("issues", action, by, func() object { return object{"issue": i.issueJSON()}.with(details) })
	}
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)`)

// closeIssues closes those that a merged pull request says it does.
func (p *Pull) closeIssues(by *account) {
	for _, match := range closingKeyword.FindAllStringSubmatch(p.body, -1) {
		if i := find(p.repo.issues, func(i *Issue) bool { return strconv.Itoa(i.Number) == match[1] }); i != nil && i.open() && p.base == p.repo.defaultBranch {
			i.close(by)
		}
	}
}

func (t *thread) issueJSON() object {
	url := t.issueURL()
	whole := object{
		"id": t.id, "node_id": nodeID("I", t.id), "number": t.Number, "title": t.title, "body": orNull(t.body), "state": t.state(), "locked": false,
		"user": t.server.accountJSON(t.author), "author_association": t.repo.association(t.author), "assignee": nil, "milestone": nil,
		"assignees": []object{}, "active_lock_reason": nil, "draft": false, "reactions": reactionsJSON(url),
		"labels": objects(t.labels, t.labelJSON), "comments": len(t.comments),
		"created_at": t.created, "updated_at": t.updated, "closed_at": orNull(t.closed),
		"url": url, "html_url": fmt.Sprint(t.repo.htmlURL(), "/issues/", t.Number), "repository_url": t.repo.apiURL(),
	}.withURLs(url, "comments", "events", "labels")
	if slices.ContainsFunc(t.repo.pulls, func(p *Pull) bool { return p.Number == t.Number }) {
		whole["pull_request"] = object{"url": nil, "html_url": nil, "diff_url": nil, "patch_url": nil}
	}
	return whole
}

func (r *Repo) threads() []*thread {
	var all []*thread
	for _, p := range r.pulls {
		all = append(all, &p.thread)
	}
	for _, i := range r.issues {
		all = append(all, &i.thread)
	}
	return all
}

func (s *Server) getIssue(q *request) reply { return jsonReply(http.StatusOK, q.thread.issueJSON()) }

// listIssues lists pull requests too, as GitHub does.
func (s *Server) listIssues(q *request) reply {
	listed := filter(q.repo.threads(), func(t *thread) bool { return cmp.Or(q.query("state"), "open") == t.state() })
	slices.SortStableFunc(listed, func(a, b *thread) int { return b.updated.Compare(a.updated) })
	return listReply(q, "", listed, (*thread).issueJSON)
}

func reactionsJSON(url string) object {
	return object{"url": url + "/reactions", "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0, "heart": 0, "rocket": 0, "eyes": 0}
}
