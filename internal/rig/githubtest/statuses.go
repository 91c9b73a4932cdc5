package githubtest

// PostStatus has an account post a commit status, as Jenkins or CircleCI would. The state is pending, success, failure or error.
func (r *Repo) PostStatus(revision, by, name, state string) {
	s := r.server
	defer s.step()()
	on, id, now := r.mustResolve(revision), s.newID(), s.clock.now()
	status := object{"id": id, "context": name, "state": state, "description": nil, "target_url": nil, "avatar_url": nil, "created_at": now, "updated_at": now}
	r.announce("status", "", s.person(by), func() object {
		return object{"sha": on.id, "name": r.fullName(), "commit": r.commitJSON(on), "branches": []object{}}.with(status)
	})
	status.with(object{"node_id": nodeID("SC", id), "url": r.apiURL() + "/statuses/" + on.id, "creator": s.accountJSON(s.person(by))})
	r.statuses = append(r.statuses, commitStatus{on, status})
}

type commitStatus struct {
	on   *commit
	json object
}

func (s *Server) listStatuses(q *request) reply {
	on := q.repo.resolve(q.params["ref"])
	return listReply(q, "", filter(reversed(q.repo.statuses), func(c commitStatus) bool { return c.on == on }), func(c commitStatus) object { return c.json })
}
