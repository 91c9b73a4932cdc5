package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// DefaultUser takes each step for which a story names nobody.
const DefaultUser = "developer"

const (
	user         = "User"
	bot          = "Bot"
	organisation = "Organization"

	webFlow = "web-flow" // commits whatever GitHub itself makes
)

// knownBots have the ids that they have on github.com.
var knownBots = map[string]int64{
	"Copilot": 198982749, "copilot-swe-agent[bot]": 198982749,
	"dependabot[bot]": 49699333, "renovate[bot]": 29139614, "github-actions[bot]": 41898282,
}

type account struct {
	id    int64
	login string
	kind  string
}

// User declares a person. Only one who owns a repository needs declaring:
// an unknown owner is taken for an organisation.
func (s *Server) User(login string) {
	defer s.edit()()
	s.account(login, user)
}

// AccountID returns the id of an account.
func (s *Server) AccountID(login string) int64 {
	defer s.edit()()
	return s.person(login).id
}

// account finds an account, or makes one of that kind.
func (s *Server) account(login, kind string) *account {
	key := strings.ToLower(login)
	if s.accounts[key] == nil {
		s.accounts[key] = &account{id: cmp.Or(knownBots[login], s.newID()), login: login, kind: kind}
	}
	return s.accounts[key]
}

func (s *Server) person(login string) *account {
	if strings.HasSuffix(login, "[bot]") || knownBots[login] != 0 {
		return s.account(login, bot)
	}
	return s.account(cmp.Or(login, DefaultUser), user)
}

func (a *account) email() string {
	if a.login == webFlow {
		return "noreply@github.com"
	}
	return fmt.Sprintf("%d+%s@users.noreply.github.com", a.id, a.login)
}

// accountByEmail is all that ties a commit to an account, so anyone can claim any.
func (s *Server) accountByEmail(email string) *account {
	login := webFlow
	if local, ok := strings.CutSuffix(email, "@users.noreply.github.com"); ok {
		_, login, _ = strings.Cut(local, "+")
	}
	if found := s.accounts[strings.ToLower(login)]; found != nil && found.email() == email {
		return found
	}
	return nil
}

func (s *Server) accountJSON(a *account) object {
	if a == nil {
		return nil
	}
	url := fmt.Sprintf("%s/user/%d", s.APIURL(), a.id)
	return object{
		"login": a.login, "id": a.id, "node_id": nodeID("U", a.id), "type": a.kind, "site_admin": false,
		"gravatar_id": "", "url": url, "html_url": s.URL + "/" + a.login,
	}.withURLs(url, "avatar", "events", "followers", "following", "gists", "organizations",
		"received_events", "repos", "starred", "subscriptions")
}

// Team is a team of an organisation.
type Team struct {
	server   *Server
	id       int64
	org      *account
	slug     string
	members  map[*account]string // "active" or "pending"
	children []*Team
}

// Team finds or makes the team "org/slug", and adds members to it.
func (s *Server) Team(name string, members ...string) *Team {
	defer s.edit()()
	team := s.team(name)
	for _, login := range members {
		team.members[s.person(login)] = "active"
	}
	return team
}

func (s *Server) team(name string) *Team {
	name = strings.TrimPrefix(name, "@")
	org, slug, ok := strings.Cut(name, "/")
	if !ok {
		s.fatalf("team %q: name it as org/slug", name)
	}
	key := strings.ToLower(name)
	if s.teams[key] == nil {
		s.teams[key] = &Team{server: s, id: s.newID(), org: s.account(org, organisation), slug: slug, members: map[*account]string{}}
	}
	return s.teams[key]
}

// Invite adds a member who has not accepted yet.
func (t *Team) Invite(login string) {
	defer t.server.edit()()
	t.members[t.server.person(login)] = "pending"
}

// Remove takes a member out of the team.
func (t *Team) Remove(login string) {
	defer t.server.edit()()
	delete(t.members, t.server.person(login))
}

// Adopt makes child a child team, whose members count as t's.
func (t *Team) Adopt(child *Team) {
	defer t.server.edit()()
	t.children = append(t.children, child)
}

func (t *Team) membership(a *account) string {
	if slices.ContainsFunc(t.children, func(child *Team) bool { return child.membership(a) == "active" }) {
		return "active"
	}
	return t.members[a]
}

func (t *Team) json() object {
	url := fmt.Sprintf("%s/organizations/%d/team/%d", t.server.APIURL(), t.org.id, t.id)
	return object{
		"id": t.id, "node_id": nodeID("T", t.id), "name": t.slug, "slug": t.slug, "description": nil,
		"type": "organization", "permission": "pull", "parent": nil,
		"url": url, "html_url": t.server.URL + "/orgs/" + t.org.login + "/teams/" + t.slug,
	}.withURLs(url, "members", "repositories")
}

func (s *Server) getTeamMembership(q *request) reply {
	team := s.teams[strings.ToLower(q.params["org"]+"/"+q.params["team_slug"])]
	if team == nil || team.org != q.token.installation.owner {
		return notFound()
	}
	state := team.membership(s.accounts[strings.ToLower(q.params["username"])])
	if state == "" {
		return notFound()
	}
	return jsonReply(http.StatusOK, object{"state": state, "role": "member", "url": s.URL + q.URL.EscapedPath()})
}
