package githubtest

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// SkipCertificateCheck turns off the webhook's SSL verification. Only the setting changes.
func (s *Server) SkipCertificateCheck() {
	defer s.edit()()
	s.hook.insecure = true
}

func (s *Server) getHookConfig(*request) reply {
	if len(s.hook.urls) == 0 {
		return notFound()
	}
	config := object{"url": s.hook.urls[0], "content_type": "json", "insecure_ssl": "0"}
	if s.hook.insecure {
		config["insecure_ssl"] = "1"
	}
	if s.hook.secret != "" {
		config["secret"] = "********"
	}
	return jsonReply(http.StatusOK, config)
}

func (s *Server) listTeamMembers(q *request) reply {
	team := s.teams[strings.ToLower(q.params["org"]+"/"+q.params["team_slug"])]
	if team == nil || team.org != q.token.installation.owner {
		return notFound()
	}
	members := filter(slices.Sorted(maps.Keys(s.accounts)), func(login string) bool { return team.membership(s.accounts[login]) == "active" })
	return listReply(q, "", members, func(login string) object { return s.accountJSON(s.accounts[login]) })
}

func (s *Server) listMatchingRefs(q *request) reply {
	r := q.repo
	if len(r.refs) == 0 {
		return emptyRepo()
	}
	refs := filter(slices.Sorted(maps.Keys(r.refs)), func(ref string) bool { return strings.HasPrefix(ref, "refs/"+q.params["ref"]) })
	return jsonReply(http.StatusOK, objects(refs, func(ref string) object {
		id := r.refs[ref].id
		return object{
			"ref": ref, "node_id": "REF_" + id, "url": r.apiURL() + "/git/" + ref,
			"object": object{"type": "commit", "sha": id, "url": r.apiURL() + "/git/commits/" + id},
		}
	}))
}

// DisableWorkflow turns a workflow off, by its file's name. A story can still run it.
func (r *Repo) DisableWorkflow(file string) {
	defer r.server.edit()()
	r.settings.disabled = append(r.settings.disabled, file)
}

// getWorkflow knows only a workflow that has run.
func (s *Server) getWorkflow(q *request) reply {
	file := q.params["workflow_id"]
	return itemReply(find(q.repo.runs, func(run *Run) bool { return run.workflow.file == file }), func(run *Run) object {
		if slices.Contains(q.repo.settings.disabled, file) {
			return run.workflowJSON().with(object{"state": "disabled_manually"})
		}
		return run.workflowJSON()
	})
}
