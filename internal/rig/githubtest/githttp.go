package githubtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
)

// gitEnvironment keeps the machine's git settings out of the stand-in.
var gitEnvironment = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}

var gitRoute = regexp.MustCompile(`^/([^/]+/[^/]+?)(?:\.git)?(/info/refs|/git-upload-pack|/git-receive-pack)$`)

func (s *Server) answerGit(q *request) reply {
	service, refusal := s.admitGit(q)
	if service == "" {
		return refusal
	}
	// cgi refuses a chunked body, which git sends when it wants much.
	buffered := q.Clone(q.Context())
	buffered.Body, buffered.ContentLength, buffered.TransferEncoding = io.NopCloser(bytes.NewReader(q.body)), int64(len(q.body)), nil
	buffered.URL.Path = service
	buffered.Header.Del("Authorization")
	backend := cgi.Handler{
		Path: s.gitPath, Args: []string{"http-backend"}, Dir: q.repo.dir, Stderr: io.Discard,
		Env: append([]string{
			"GIT_PROJECT_ROOT=" + q.repo.dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_PROTOCOL=" + q.Header.Get("Git-Protocol"),
		}, gitEnvironment...),
	}
	recorded := httptest.NewRecorder()
	backend.ServeHTTP(recorded, buffered)
	return reply{recorded.Code, recorded.Header(), recorded.Body.Bytes()}
}

// admitGit returns the path that http-backend is to serve, or else a refusal.
func (s *Server) admitGit(q *request) (service string, refusal reply) {
	defer s.edit()()
	refuse := func(status int, message string) (string, reply) {
		answer := rawReply("text/plain", []byte(message+"\n"))
		answer.status = status
		return "", answer.withHeader("WWW-Authenticate", `Basic realm="GitHub"`)
	}
	match := gitRoute.FindStringSubmatch(q.URL.Path)
	if match == nil {
		s.violate(q, "is an unknown route")
		return refuse(http.StatusNotFound, "Not Found")
	}
	needed := read("contents")
	if match[2] == "/git-receive-pack" || q.query("service") == "git-receive-pack" {
		needed = write("contents")
	}
	if !s.permitted(q, needed) {
		return refuse(http.StatusForbidden, "Write access to repository not granted.")
	}
	q.repo = s.names[strings.ToLower(match[1])]
	public := q.repo != nil && q.repo.public
	if public && q.Header.Get("Authorization") == "" {
		return match[2], reply{}
	}
	_, password, _ := q.BasicAuth() // git takes no other scheme
	switch t := s.tokens[password]; {
	case !t.live():
		return refuse(http.StatusUnauthorized, "Invalid username or token.")
	case !t.installation.suspended.IsZero():
		return refuse(http.StatusForbidden, "This installation has been suspended.")
	case public:
	case q.repo == nil, !t.covers(q.repo), t.tooNew(Git):
		return refuse(http.StatusNotFound, "Repository not found.")
	case !t.allows(needed):
		return refuse(http.StatusForbidden, "Access to repository not granted.")
	}
	return match[2], reply{}
}
