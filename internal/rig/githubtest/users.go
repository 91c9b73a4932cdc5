package githubtest

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
)

// The App's credentials for signing people in, as registered with every stand-in.
const (
	ClientID     = "Iv23standin"
	ClientSecret = "stand-in-client-secret"
)

// ownCheck is for a route that takes no credential of the App's or an installation's, and checks its own.
var ownCheck = need{name: "a credential of its own"}

var userRoutes = []*route{
	on("POST /app-manifests/{code}/conversions", ownCheck, (*Server).convertManifest),
	undescribed(on("GET /user", ownCheck, asPerson((*Server).getUser))),
	undescribed(on("GET /user/repos", ownCheck, asPerson((*Server).listUserRepos))),
	undescribed(on("DELETE /applications/{client_id}/token", ownCheck, (*Server).revokeUserToken)),
}

// undescribed marks an operation that the part of GitHub's description at hand leaves out.
// What it answers with is rendered as for the operations that are held to it.
func undescribed(r *route) *route {
	r.undescribed = true
	return r
}

// userToken is a person's token.
type userToken struct {
	person *account
	ofApp  bool // got by signing in, so it reaches only where the App is installed
}

// PersonalToken returns a new personal access token, which reaches all that the person can read.
func (s *Server) PersonalToken(login string) string {
	defer s.edit()()
	return s.newUserToken("ghp_", userToken{person: s.person(login)})
}

// UserTokens returns the tokens of people that are not revoked.
func (s *Server) UserTokens() []string {
	defer s.look()()
	return slices.Sorted(maps.Keys(s.browser.tokens))
}

// RevokeUserTokens ends every person's tokens, as their expiry would.
func (s *Server) RevokeUserTokens() {
	defer s.edit()()
	clear(s.browser.tokens)
}

func (s *Server) newUserToken(prefix string, t userToken) string {
	text := prefix + rand.Text()
	s.browser.tokens[text] = t
	return text
}

func asPerson(answer func(*Server, *request, userToken) reply) func(*Server, *request) reply {
	return func(s *Server, q *request) reply {
		if t, ok := s.browser.tokens[credential(q.Request)]; ok {
			return answer(s, q, t)
		}
		if s.tokens[credential(q.Request)].live() {
			return forbidden()
		}
		return errorReply(http.StatusUnauthorized, "Bad credentials")
	}
}

func (s *Server) getUser(_ *request, t userToken) reply {
	return jsonReply(http.StatusOK, s.accountJSON(t.person))
}

func (s *Server) listUserRepos(q *request, t userToken) reply {
	reached := filter(s.repos, func(r *Repo) bool {
		return !r.deleted && r.role(t.person) != "none" && (!t.ofApp || r.public || r.installation() != nil)
	})
	return listReply(q, "", reached, func(r *Repo) object {
		atLeast := func(role string) bool { return slices.Index(roles, r.role(t.person)) >= slices.Index(roles, role) }
		return r.json().with(object{"permissions": object{"pull": true, "push": atLeast("write"), "admin": atLeast("admin")}})
	})
}

func (s *Server) revokeUserToken(q *request) reply {
	var asked struct {
		Token string `json:"access_token"`
	}
	if !q.decode(&asked) {
		return malformed()
	}
	id, secret, _ := q.BasicAuth()
	if id != ClientID || secret != ClientSecret || q.params["client_id"] != ClientID || !s.browser.tokens[asked.Token].ofApp {
		return notFound()
	}
	delete(s.browser.tokens, asked.Token)
	return reply{status: http.StatusNoContent, header: http.Header{}}
}
