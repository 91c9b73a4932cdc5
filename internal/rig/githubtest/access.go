package githubtest

import (
	"net/http"
	"slices"
	"strings"
)

// roles are in rising order.
var roles = []string{"none", "read", "triage", "write", "maintain", "admin"}

// Grant gives people, or teams named "org/slug", a role in the repository:
// none, read, triage, write, maintain or admin.
func (r *Repo) Grant(role string, to ...string) *Repo {
	defer r.server.edit()()
	if !slices.Contains(roles, role) {
		r.server.fatalf("unknown role %q: use one of %v", role, roles)
	}
	for _, name := range to {
		if strings.Contains(name, "/") {
			r.teamRoles[r.server.team(name)] = role
		} else {
			r.roles[r.server.person(name)] = role
		}
	}
	return r
}

// role is the highest that an account has been given.
func (r *Repo) role(a *account) string {
	if a == r.owner {
		return "admin"
	}
	highest := max(0, slices.Index(roles, r.roles[a]))
	for team, role := range r.teamRoles {
		if team.membership(a) == "active" {
			highest = max(highest, slices.Index(roles, role))
		}
	}
	return roles[highest]
}

func (r *Repo) association(a *account) string {
	switch {
	case a == r.owner:
		return "OWNER"
	case r.role(a) != "none":
		return "COLLABORATOR"
	}
	return "NONE"
}

func (s *Server) getPermission(q *request) reply {
	who := s.accounts[strings.ToLower(q.params["username"])]
	if who == nil {
		return errorReply(http.StatusNotFound, q.params["username"]+" is not a user")
	}
	role := q.repo.role(who)
	if role == "none" && q.repo.public {
		role = "read"
	}
	permission := role
	switch role {
	case "maintain":
		permission = "write"
	case "triage":
		permission = "read"
	case "none":
		role = ""
	}
	return jsonReply(http.StatusOK, object{
		"permission": permission, "role_name": role, "user": s.accountJSON(who).with(object{"role_name": role}),
	})
}
