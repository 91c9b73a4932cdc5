package githubtest

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// branchLog is what GitHub remembers of a repository's branches.
type branchLog struct {
	activities []activity        // oldest first
	renamed    map[string]string // the new name, by the former
}

type activity struct {
	id       int64
	ref      string
	from, to *commit
	by       *account
	at       time.Time
}

func (r *Repo) logActivity(ref string, from, to *commit, by *account) {
	if strings.HasPrefix(ref, heads) {
		r.branchLog.activities = append(r.branchLog.activities, activity{r.server.newID(), ref, from, to, by, r.server.clock.now()})
	}
}

// kind calls the merge of a pull request a push, though GitHub tells them apart.
func (a activity) kind() string {
	switch {
	case a.from == nil:
		return "branch_creation"
	case a.to == nil:
		return "branch_deletion"
	case !ancestry(a.to)[a.from]:
		return "force_push"
	}
	return "push"
}

// listActivities pages by cursor, and like GitHub ignores a page's number.
func (s *Server) listActivities(q *request) reply {
	ref, after := q.query("ref"), int64(q.number("after"))
	listed := filter(reversed(q.repo.branchLog.activities), func(a activity) bool {
		return (ref == "" || a.ref == ref || a.ref == heads+ref) && (after == 0 || a.id < after)
	})
	page := listed[:min(len(listed), q.pageSize())]
	answer := jsonReply(http.StatusOK, objects(page, func(a activity) object {
		return object{
			"id": a.id, "node_id": nodeID("PSH", a.id), "ref": a.ref, "before": a.from.sha(), "after": a.to.sha(),
			"timestamp": a.at, "activity_type": a.kind(), "actor": s.accountJSON(a.by),
		}
	}))
	if len(page) < len(listed) {
		answer.header.Set("Link", q.link("next", "after", strconv.FormatInt(page[len(page)-1].id, 10)))
	}
	return answer
}

// RenameBranch renames a branch as GitHub's own button does. The former name redirects, and open pull
// requests into it are retargeted. No push is delivered or logged, since GitHub promises neither.
func (r *Repo) RenameBranch(former, name string) {
	defer r.server.step()()
	r.setRef(heads+name, r.mustResolve(heads+former))
	r.setRef(heads+former, nil)
	if r.branchLog.renamed == nil {
		r.branchLog.renamed = map[string]string{}
	}
	r.branchLog.renamed[former] = name
	if r.defaultBranch == former {
		r.setDefaultBranch(name)
	}
	for _, p := range slices.Clone(r.openPulls()) {
		if p.base == former {
			p.retarget(name, "automatic_base_change_succeeded", r.server.person(DefaultUser))
		}
	}
}

// branchGone answers for a branch that does not exist.
func (r *Repo) branchGone(branch string) reply {
	name, renamed := r.branchLog.renamed[branch]
	if !renamed {
		return errorReply(http.StatusNotFound, "Branch not found")
	}
	moved := r.apiURL() + "/branches/" + url.PathEscape(name)
	answer := jsonReply(http.StatusMovedPermanently, object{"message": "Moved Permanently", "url": moved})
	answer.header.Set("Location", moved)
	return answer
}
