package githubtest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
	"strconv"
)

// request is a call on its way to an answer.
type request struct {
	*http.Request
	server *Server
	body   []byte
	call   Call
	params map[string]string // of the route
	token  *token            // nil under a JWT
	repo   *Repo             // if the route names one
	pull   *Pull             // likewise
	thread *thread           // that of the pull request or the issue
}

func (q *request) query(name string) string { return q.URL.Query().Get(name) }

// wants reports whether the filter of that name is absent or has that value.
func (q *request) wants(name, value string) bool {
	asked := q.query(name)
	return asked == "" || asked == value
}

// number reads a query parameter; GitHub takes what is no number for absent.
func (q *request) number(name string) int {
	n, _ := strconv.Atoi(q.query(name))
	return n
}

// id reads a route parameter; what is no number gives 0, which names nothing.
func (q *request) id(name string) int64 {
	id, _ := strconv.ParseInt(q.params[name], 10, 64)
	return id
}

func (q *request) decode(into any) bool { return json.Unmarshal(q.body, into) == nil }

// reply is a whole answer, so that it can be checked, lost or cut short.
type reply struct {
	status int
	header http.Header
	body   []byte
}

const jsonType = "application/json; charset=utf-8"

func rawReply(contentType string, body []byte) reply {
	return reply{http.StatusOK, http.Header{"Content-Type": {contentType}}, body}
}

func jsonReply[Body object | []object](status int, body Body) reply {
	return reply{status, http.Header{"Content-Type": {jsonType}}, encode(body)}
}

func errorReply(status int, message string) reply {
	return jsonReply(status, object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)})
}

func notFound() reply              { return errorReply(http.StatusNotFound, "Not Found") }
func malformed() reply             { return errorReply(http.StatusBadRequest, "Problems parsing JSON") }
func invalid(message string) reply { return errorReply(http.StatusUnprocessableEntity, message) }
func forbidden() reply {
	return errorReply(http.StatusForbidden, "Resource not accessible by integration")
}
func suspended() reply {
	return errorReply(http.StatusForbidden, "This installation has been suspended")
}

func (r reply) withHeader(name, value string) reply {
	r.header.Set(name, value)
	return r
}

// serve logs a call, lets a fault strike it, and sends its answer.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, kind CallKind, answer func(*request) reply) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	q := &request{Request: r, server: s, body: body}
	entry, fault := s.arrive(q, kind)
	sent := fault.strike(q, func() reply { return s.safely(q, answer) })
	s.depart(entry, sent)
	if sent.status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), sent.header)
	if w.Header().Get("Date") == "" {
		w.Header().Set("Date", s.Now().Format(http.TimeFormat))
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(sent.body)))
	if fault != nil && fault.Kind == CutOff {
		sent.body = sent.body[:len(sent.body)/2]
	}
	w.WriteHeader(sent.status)
	_, _ = w.Write(sent.body) // a client that has gone is its own affair
}

// safely keeps a bug of the stand-in from passing for a fault that clients retry.
func (s *Server) safely(q *request, answer func(*request) reply) (sent reply) {
	defer func() {
		if cause := recover(); cause != nil {
			defer s.edit()()
			s.violate(q, "broke the stand-in: %v\n%s", cause, debug.Stack())
			sent = errorReply(http.StatusInternalServerError, "Server Error")
		}
	}()
	return answer(q)
}
