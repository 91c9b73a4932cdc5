package githubtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	apiPrefix  = "/api/v3"
	apiVersion = "2022-11-28"
)

// answerREST holds a call and its answer to GitHub's description. That is the
// slow part, so it happens outside the lock.
func (s *Server) answerREST(q *request) reply {
	refuse := func(answer reply, format string, args ...any) reply {
		defer s.edit()()
		s.violate(q, format, args...)
		return answer
	}
	route := s.routeOf(q)
	if route == nil {
		return refuse(notFound(), "is an unknown route")
	}
	if version := q.Header.Get("X-GitHub-Api-Version"); version != "" && version != apiVersion {
		return refuse(errorReply(http.StatusBadRequest, "Unsupported API version"), "asks for API version %s; the stand-in speaks %s", version, apiVersion)
	}
	if err := s.description.checkRequest(route, q); err != nil {
		return refuse(invalid("Invalid request."), "is a request that GitHub's description rejects: %v", err)
	}
	answer := s.authenticate(route, q)
	if err := s.description.checkReply(route, q, answer); err != nil {
		return refuse(answer, "got a response that GitHub's description rejects: %v", err)
	}
	return answer
}

func (s *Server) authenticate(route *route, q *request) reply {
	defer s.edit()()
	if route.need == ownCheck {
		return conditional(q, route.answer(s, q))
	}
	if route.need == appOnly {
		if err := checkJWT(q.Request); err != nil {
			return errorReply(http.StatusUnauthorized, "A JSON web token could not be decoded: "+err.Error())
		}
		return conditional(q, s.locate(route, q))
	}
	if !s.permitted(q, route.need) {
		return forbidden()
	}
	q.token = s.tokens[credential(q.Request)]
	switch {
	case !q.token.live(), q.token.tooNew(REST):
		return errorReply(http.StatusUnauthorized, "Bad credentials")
	case !q.token.installation.suspended.IsZero():
		return suspended()
	}
	q.token.known = true
	return q.token.installation.spend(func() reply { return conditional(q, s.locate(route, q)) })
}

// locate finds the repository and pull request that a call names, as far as
// its caller may see them, and hands the call to its route.
func (s *Server) locate(route *route, q *request) reply {
	if name, ok := q.params["repo"]; ok {
		fullName := q.params["owner"] + "/" + name
		q.repo = s.names[strings.ToLower(fullName)]
		switch {
		case q.repo == nil, q.token != nil && !q.token.covers(q.repo) && !q.repo.public:
			return notFound()
		case !strings.EqualFold(fullName, q.repo.fullName()):
			return s.moved(q)
		case q.token != nil && !q.token.covers(q.repo) && !route.openToAll():
			return forbidden()
		}
	}
	need, numbered := route.need, q.params["pull_number"]+q.params["issue_number"] != ""
	if numbered {
		number := int(q.id("pull_number") + q.id("issue_number"))
		q.pull = find(q.repo.pulls, func(p *Pull) bool { return p.Number == number })
		q.thread = find(q.repo.threads(), func(t *thread) bool { return t.Number == number })
		if q.pull == nil && q.params["issue_number"] != "" {
			need.name = "issues"
		}
	}
	switch {
	case q.token != nil && !q.token.allows(need):
		return forbidden()
	case numbered && (q.thread == nil || q.pull == nil && q.params["pull_number"] != ""):
		return notFound()
	}
	if q.repo != nil && q.Method != http.MethodGet {
		defer q.repo.mergeWhatIsReady()
	}
	return route.answer(s, q)
}

// moved redirects from a former name to /repositories/ID.
func (s *Server) moved(q *request) reply {
	const segmentsToName = 6 // "", api, v3, repos, owner, name
	segments := strings.Split(q.URL.EscapedPath(), "/")
	target := strings.Join(append([]string{s.APIURL(), "repositories", strconv.FormatInt(q.repo.ID, 10)}, segments[segmentsToName:]...), "/")
	if q.URL.RawQuery != "" {
		target += "?" + q.URL.RawQuery
	}
	status := http.StatusTemporaryRedirect
	if q.Method == http.MethodGet {
		status = http.StatusMovedPermanently
	}
	return jsonReply(status, object{"message": "Moved Permanently", "url": target}).withHeader("Location", target)
}

// conditional adds an ETag, which varies by token, and answers 304 to a match.
func conditional(q *request, answer reply) reply {
	if q.Method != http.MethodGet || answer.status != http.StatusOK {
		return answer
	}
	hash := sha256.New()
	hash.Write(answer.body)
	if q.token != nil {
		hash.Write([]byte(q.token.text))
	}
	if q.server.options.PageSize < maxPageSize {
		// A client looks past a full page that has not changed, but it cannot
		// tell that a page smaller than it asked for is full.
		hash.Write([]byte(answer.header.Get("Link")))
	}
	tag := fmt.Sprintf(`"%x"`, hash.Sum(nil))
	answer.header.Set("ETag", "W/"+tag)
	answer.header.Set("Cache-Control", "private, max-age=60, s-maxage=60")
	answer.header.Set("Vary", "Accept, Authorization")
	if strings.Contains(q.Header.Get("If-None-Match"), tag) {
		// The tag covers this page alone, and a 304 does not tell of others.
		answer.header.Del("Link")
		answer.status, answer.body = http.StatusNotModified, nil
	}
	return answer
}
