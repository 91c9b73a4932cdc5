package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// CallKind says which of GitHub's services a call went to.
type CallKind string

// The kinds of call.
const (
	REST     CallKind = "rest"
	GraphQL  CallKind = "graphql"
	Git      CallKind = "git"
	Download CallKind = "download" // of an artifact, from its signed URL
)

// Call is one request that the stand-in got. One to GraphQL has the method and the path
// of the REST call that reads the same, so that a fault strikes a read whichever way it goes.
type Call struct {
	Kind         CallKind
	Method       string
	Path         string // with the query, without /api/v3
	Query        string // the body of a request to GraphQL
	Installation int64  // whose token it bore, or 0
	Status       int    // 0 until it is answered, and if it never is
	Refusal      string // the body of a 4xx
	Fault        FaultKind
}

func (c Call) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s: %d %s %s", c.Method, c.Path, c.Status, c.Fault, c.Refusal))
}

func (c Call) isWrite() bool {
	return c.Kind == REST && c.Method != http.MethodGet && !strings.HasPrefix(c.Path, "/app/")
}

func (c Call) matches(pattern string) bool {
	for word := range strings.FieldsSeq(pattern) {
		switch word {
		case string(REST), string(GraphQL), string(Git), string(Download), string(Web):
			if word != string(c.Kind) {
				return false
			}
		default:
			if word != c.Method && !strings.Contains(c.Path, word) {
				return false
			}
		}
	}
	return true
}

// Calls is a log of calls, oldest first.
type Calls []Call

// Calls returns every call so far, those still unanswered too. To see what a
// step costs, slice off those that came before it.
func (s *Server) Calls() Calls {
	defer s.look()()
	return slices.Clone(s.calls)
}

// Matching keeps the calls that fit every word of a pattern. A word is a kind
// of call, a method, or a part of the path: "git", "POST /check-runs",
// "rest acme/payments".
func (c Calls) Matching(pattern string) Calls {
	return filter(c, func(call Call) bool { return call.matches(pattern) })
}

// Writes keeps the calls that would change a repository: check runs, comments
// and review requests.
func (c Calls) Writes() Calls { return filter(c, Call.isWrite) }

func (c Calls) String() string {
	var text strings.Builder
	for _, call := range c {
		fmt.Fprintf(&text, "\n  %s", call)
	}
	return text.String()
}

// arrive logs a call before it is applied, so that whoever sees its effect
// sees it in the log too.
func (s *Server) arrive(q *request, kind CallKind) (entry int, fault *Injected) {
	defer s.edit()()
	q.call = Call{Kind: kind, Method: q.Method, Path: strings.TrimPrefix(q.URL.RequestURI(), apiPrefix)}
	if asked := (graphQuery{}); kind == GraphQL && q.decode(&asked) {
		q.call.Method, q.call.Path, q.call.Query = http.MethodGet, asked.path(), string(q.body)
	}
	caller := s.tokens[credential(q.Request)]
	if caller != nil {
		q.call.Installation = caller.installation.ID
	}
	if fault = s.drawFault(q.call, caller); fault != nil {
		q.call.Fault = fault.Kind
	}
	s.calls = append(s.calls, q.call)
	return len(s.calls) - 1, fault
}

func (s *Server) depart(entry int, sent reply) {
	defer s.edit()()
	s.calls[entry].Status = sent.status
	if sent.status/100 == 4 {
		s.calls[entry].Refusal = string(sent.body)
	}
}

// Violations returns what the App did that it never may. Each is listed once.
func (s *Server) Violations() []string {
	defer s.look()()
	return slices.Clone(s.violations)
}

func (s *Server) violate(q *request, format string, args ...any) {
	violation := fmt.Sprintf("%s %s %s", q.call.Method, q.call.Path, fmt.Sprintf(format, args...))
	if !slices.Contains(s.violations, violation) {
		s.violations = append(s.violations, violation)
	}
}
