package githubtest

import (
	"cmp"
	"net/http"
	"strings"
)

// writerRoutes are what a person with a [Server.PersonalToken] can do, for a test that must also run against GitHub itself.
var writerRoutes = []*route{
	undescribed(on("PUT "+inRepo+"/contents/{path}", ownCheck, asAdmin((*Server).putFile))),
	undescribed(on("POST "+inRepo+"/git/refs", ownCheck, asAdmin((*Server).createRef))),
	undescribed(on("POST "+inRepo+"/pulls", ownCheck, asAdmin((*Server).createPull))),
	undescribed(on("PUT "+inRepo+"/pulls/{pull_number}/merge", ownCheck, asAdmin((*Server).mergePull))),
	undescribed(on("POST "+inRepo+"/rulesets", ownCheck, asAdmin((*Server).createRuleset))),
}

// A writeRequest has the fields of all those calls.
type writeRequest struct {
	Message, Branch string
	Content         []byte
	Ref, SHA        string
	Title, Body     string
	Head, Base      string
	Name            string
	Rules           []struct {
		Parameters struct {
			Checks []struct {
				Context string
				App     int64 `json:"integration_id"`
			} `json:"required_status_checks"`
		}
	}
}

func asAdmin(answer func(*Server, *request, *account, writeRequest) reply) func(*Server, *request) reply {
	return func(s *Server, q *request) reply {
		t, isPerson := s.browser.tokens[credential(q.Request)]
		if !isPerson {
			s.violate(q, "is an unknown route to the App, which must never write code")
			return forbidden()
		}
		var asked writeRequest
		switch q.repo = s.names[strings.ToLower(q.params["owner"]+"/"+q.params["repo"])]; {
		case q.repo == nil || q.repo.role(t.person) != "admin":
			return notFound()
		case !q.decode(&asked):
			return malformed()
		}
		s.clock.tick()
		return answer(s, q, t.person, asked)
	}
}

func (s *Server) putFile(q *request, by *account, asked writeRequest) reply {
	branch := cmp.Or(asked.Branch, q.repo.defaultBranch)
	made := q.repo.push(branch, q.repo.refs[heads+branch], []Commit{{By: by.login, Message: asked.Message, Files: Files{q.params["path"]: string(asked.Content)}}})
	return jsonReply(http.StatusCreated, object{"commit": object{"sha": made.id}})
}

func (s *Server) createRef(q *request, by *account, asked writeRequest) reply {
	q.repo.moveBranch(strings.TrimPrefix(asked.Ref, heads), q.repo.mustResolve(asked.SHA), by)
	return jsonReply(http.StatusCreated, object{"ref": asked.Ref})
}

func (s *Server) createPull(q *request, by *account, asked writeRequest) reply {
	return jsonReply(http.StatusCreated, q.repo.open(Proposal{By: by.login, Branch: asked.Head, Base: asked.Base, Title: asked.Title, Body: asked.Body}).fullJSON())
}

func (s *Server) mergePull(q *request, by *account, _ writeRequest) reply {
	switch p := find(q.repo.pulls, func(p *Pull) bool { return int64(p.Number) == q.id("pull_number") }); {
	case p == nil:
		return notFound()
	case !p.mayMerge():
		return errorReply(http.StatusMethodNotAllowed, "Repository rule violations found")
	default:
		return jsonReply(http.StatusOK, object{"merged": true, "sha": p.merge(Squash, by)})
	}
}

func (s *Server) createRuleset(q *request, _ *account, asked writeRequest) reply {
	set := Ruleset{Name: asked.Name}
	for _, rule := range asked.Rules {
		for _, check := range rule.Parameters.Checks {
			set.Checks = append(set.Checks, Required{check.Context, check.App})
		}
	}
	return jsonReply(http.StatusCreated, object{"id": q.repo.addRuleset(set)})
}
