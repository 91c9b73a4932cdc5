package githubtest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

func (p *Pull) apiURL() string     { return fmt.Sprint(p.repo.apiURL(), "/pulls/", p.Number) }
func (t *thread) issueURL() string { return fmt.Sprint(t.repo.apiURL(), "/issues/", t.Number) }
func (p *Pull) htmlURL() string    { return fmt.Sprint(p.repo.htmlURL(), "/pull/", p.Number) }

func (t *thread) state() string {
	if t.open() {
		return "open"
	}
	return "closed"
}

func (t *thread) labelJSON(name string) object {
	id := int64(crc32.ChecksumIEEE([]byte(name)))
	return object{
		"id": id, "node_id": nodeID("LA", id), "name": name, "color": "ededed", "default": false, "description": "",
		"url": t.repo.apiURL() + "/labels/" + url.PathEscape(name), "archived_at": nil, "archived_by": nil,
	}
}

// json is the form of lists and reviews.
func (p *Pull) json() object {
	s := p.server
	end := func(r *Repo, branch string, at *commit) object {
		return object{"label": r.owner.login + ":" + branch, "ref": branch, "sha": at.id, "user": s.accountJSON(r.owner), "repo": r.json()}
	}
	var merged time.Time
	if p.mergedBy != nil {
		merged = p.closed
	}
	var mergeSHA string
	if c := cmp.Or(p.mergeCommit, p.test.commit); c != nil {
		mergeSHA = c.id
	}
	links := object{"self": object{"href": p.apiURL()}, "html": object{"href": p.htmlURL()}, "issue": object{"href": p.issueURL()}}
	parts := []string{"comments", "commits", "statuses", "review_comments", "review_comment"}
	for _, part := range parts {
		links[part] = object{"href": p.apiURL() + "/" + part}
	}
	return object{
		"id": p.id, "node_id": nodeID("PR", p.id), "number": p.Number, "state": p.state(), "draft": p.draft,
		"title": p.title, "body": orNull(p.body), "labels": objects(p.labels, p.labelJSON),
		"user": s.accountJSON(p.author), "author_association": p.repo.association(p.author),
		"head": end(p.headRepo, p.branch, p.head), "base": end(p.repo, p.base, p.baseSnapshot),
		"created_at": p.created, "updated_at": p.updated, "closed_at": orNull(p.closed), "merged_at": orNull(merged),
		"merge_commit_sha":    orNull(mergeSHA),
		"requested_reviewers": objects(p.awaited, s.accountJSON), "requested_teams": objects(p.teams, (*Team).json),
		"locked": false, "active_lock_reason": nil, "assignee": nil, "assignees": []object{}, "milestone": nil, "auto_merge": nil, "stack": p.stackJSON(),
		"url": p.apiURL(), "html_url": p.htmlURL(), "issue_url": p.issueURL(), "_links": links,
		"diff_url": p.htmlURL() + ".diff", "patch_url": p.htmlURL() + ".patch",
	}.withURLs(p.apiURL(), parts...)
}

// fullJSON is the form of deliveries and of a single pull request. Lines are not counted.
func (p *Pull) fullJSON() object {
	files := 0
	if bases := mergeBases(p.baseSnapshot, p.head); len(bases) > 0 {
		newest := slices.MaxFunc(bases, func(a, b *commit) int {
			return cmp.Or(a.committer.when.Compare(b.committer.when), cmp.Compare(a.id, b.id))
		})
		for _, paths := range p.repo.store.diff(newest.tree, p.head.tree) {
			files += len(paths)
		}
	}
	return p.json().with(object{
		"merged": p.mergedBy != nil, "merged_by": p.server.accountJSON(p.mergedBy),
		"mergeable": nil, "rebaseable": nil, "mergeable_state": "unknown", "maintainer_can_modify": false,
		"commits": len(p.commits), "changed_files": files, "additions": 0, "deletions": 0,
		"comments": len(p.comments), "review_comments": 0,
	})
}

// briefJSON is the form of check runs and workflow runs.
func (p *Pull) briefJSON() object {
	repo := object{"id": p.repo.ID, "name": p.repo.name, "url": p.repo.apiURL()}
	return object{
		"id": p.id, "number": p.Number, "url": p.apiURL(),
		"head": object{"ref": p.branch, "sha": p.head.id, "repo": repo},
		"base": object{"ref": p.base, "sha": p.baseSnapshot.id, "repo": repo},
	}
}

// pullsJSON lists the open pull requests that match, never those from forks.
func (r *Repo) pullsJSON(matches func(*Pull) bool) []object {
	return objects(filter(r.pulls, func(p *Pull) bool { return p.open() && p.headRepo == r && matches(p) }), (*Pull).briefJSON)
}

// getPull does not know at first whether a pull request can be merged: it is
// the question that makes GitHub find out.
func (s *Server) getPull(q *request) reply {
	p := q.pull
	rendered := p.fullJSON()
	if p.lookAtTestMerge(); p.open() {
		if p.test.asked {
			state := "dirty"
			if p.test.clean {
				state = "clean"
			}
			rendered.with(object{"mergeable": p.test.clean, "rebaseable": p.test.clean, "mergeable_state": state})
		}
		p.test.asked = true
	}
	return jsonReply(http.StatusOK, rendered)
}

func (p *Pull) lookAtTestMerge() {
	if p.open() && (p.test.commit == nil || p.server.clock.now().Sub(p.test.commit.committer.when) > testMergeLife) {
		p.refreshTestMerge()
	}
}

func (s *Server) listPulls(q *request) reply {
	state, base := cmp.Or(q.query("state"), "open"), q.query("base")
	// A head without "owner:" is ignored.
	owner, branch, byHead := strings.Cut(q.query("head"), ":")
	pulls := filter(q.repo.pulls, func(p *Pull) bool {
		return (state == "all" || state == p.state()) && (base == "" || base == p.base) &&
			(!byHead || p.branch == branch && strings.EqualFold(p.headRepo.owner.login, owner))
	})
	order := cmp.Or(q.query("sort"), "created")
	if order == "updated" {
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updated.Compare(b.updated) })
	}
	if direction := q.query("direction"); direction == "desc" || direction == "" && order == "created" {
		slices.Reverse(pulls)
	}
	return listReply(q, "", pulls, (*Pull).json)
}

// listCommitPulls finds the merged pull request that brought a commit, or open
// ones that hold it. It finds none for a fork's commit or a merge group.
func (s *Server) listCommitPulls(q *request) reply {
	r := q.repo
	c := r.resolve(q.params["commit_sha"])
	if c == nil {
		return noCommit(q.params["commit_sha"])
	}
	onDefault := ancestry(r.resolve("HEAD"))[c]
	return listReply(q, "", filter(r.pulls, func(p *Pull) bool {
		listed := p.mergedBy != nil || p.open() && !onDefault
		return slices.Contains(p.landed, c) || listed && p.headRepo == r && slices.Contains(p.commits, c)
	}), (*Pull).json)
}

func (s *Server) listIssueEvents(q *request) reply {
	return listReply(q, "", q.thread.events, func(event object) object { return event })
}
