package githubtest

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// route is one operation, with its path as GitHub's description spells it.
type route struct {
	method, path string
	need         need
	answer       func(*Server, *request) reply
	pattern      *regexp.Regexp
	undescribed  bool
}

var (
	appOnly  = need{name: "the App's JWT"}
	anyToken = need{}
)

const inRepo = "/repos/{owner}/{repo}"

// routes are tried in order. A call that matches none is a violation.
var routes = slices.Concat(userRoutes, writerRoutes, rulesRoutes, []*route{
	on("GET /app", appOnly, (*Server).getApp),
	on("GET /app/installations", appOnly, (*Server).listInstallations),
	on("GET /app/installations/{installation_id}", appOnly, (*Server).getInstallation),
	on("POST /app/installations/{installation_id}/access_tokens", appOnly, (*Server).createToken),
	on("GET /app/hook/deliveries", appOnly, (*Server).listDeliveries),
	on("POST /app/hook/deliveries/{delivery_id}/attempts", appOnly, (*Server).redeliver),

	on("GET /installation/repositories", anyToken, (*Server).listInstallationRepos),
	on("GET /orgs/{org}/teams/{team_slug}/memberships/{username}", read("members"), (*Server).getTeamMembership),
	on("GET "+inRepo, read("metadata"), (*Server).getRepo),
	on("GET "+inRepo+"/collaborators/{username}/permission", read("metadata"), (*Server).getPermission),

	on("GET "+inRepo+"/contents/{path}", read("contents"), (*Server).getContents),
	undescribed(on("GET "+inRepo+"/activity", read("contents"), (*Server).listActivities)),
	on("GET "+inRepo+"/git/ref/{ref}", read("contents"), (*Server).getRef),
	on("GET "+inRepo+"/branches/{branch}", read("contents"), (*Server).getBranch),
	on("GET "+inRepo+"/commits/{commit_sha}/pulls", read("pull_requests"), (*Server).listCommitPulls),
	on("GET "+inRepo+"/commits/{ref}/check-runs", read("checks"), (*Server).listCheckRuns),
	on("GET "+inRepo+"/commits/{ref}/statuses", read("statuses"), (*Server).listStatuses),
	on("GET "+inRepo+"/commits/{ref}", read("contents"), (*Server).getCommit),

	on("GET "+inRepo+"/pulls", read("pull_requests"), (*Server).listPulls),
	on("GET "+inRepo+"/pulls/{pull_number}", read("pull_requests"), (*Server).getPull),
	on("GET "+inRepo+"/pulls/{pull_number}/reviews", read("pull_requests"), (*Server).listReviews),
	on("POST "+inRepo+"/pulls/{pull_number}/requested_reviewers", write("pull_requests"), (*Server).requestReviewers),
	on("POST "+inRepo+"/pulls/{pull_number}/reviews", write("pull_requests"), (*Server).createReview),
	on("PUT "+inRepo+"/pulls/{pull_number}/reviews/{review_id}/dismissals", write("pull_requests"), (*Server).dismissReview),
	on("GET "+inRepo+"/issues", read("issues"), (*Server).listIssues),
	on("GET "+inRepo+"/issues/{issue_number}", read("pull_requests"), (*Server).getIssue),
	on("GET "+inRepo+"/issues/{issue_number}/events", read("pull_requests"), (*Server).listIssueEvents),
	on("GET "+inRepo+"/issues/{issue_number}/timeline", read("pull_requests"), (*Server).listIssueEvents),
	on("GET "+inRepo+"/issues/{issue_number}/comments", read("pull_requests"), (*Server).listComments),
	on("POST "+inRepo+"/issues/{issue_number}/comments", write("pull_requests"), (*Server).createComment),
	on("PATCH "+inRepo+"/issues/comments/{comment_id}", write("pull_requests"), (*Server).updateComment),

	on("POST "+inRepo+"/check-runs", write("checks"), (*Server).createCheckRun),
	on("GET "+inRepo+"/check-runs/{check_run_id}", read("checks"), (*Server).getCheckRun),
	on("PATCH "+inRepo+"/check-runs/{check_run_id}", write("checks"), (*Server).updateCheckRun),
	on("GET "+inRepo+"/check-runs/{check_run_id}/annotations", read("checks"), (*Server).listAnnotations),

	on("GET "+inRepo+"/actions/runs", read("actions"), (*Server).listRuns),
	on("GET "+inRepo+"/actions/workflows/{workflow_id}/runs", read("actions"), (*Server).listWorkflowRuns),
	on("GET "+inRepo+"/actions/runs/{run_id}", read("actions"), (*Server).getRun),
	on("GET "+inRepo+"/actions/runs/{run_id}/attempts/{attempt_number}/jobs", read("actions"), (*Server).listJobs),
	on("GET "+inRepo+"/actions/runs/{run_id}/artifacts", read("actions"), (*Server).listArtifacts),
	on("GET "+inRepo+"/actions/artifacts/{artifact_id}/{archive_format}", read("actions"), (*Server).redirectToArtifact),

	on("GET "+inRepo+"/code-scanning/analyses", read("security_events"), (*Server).listAnalyses),
	on("GET "+inRepo+"/code-scanning/analyses/{analysis_id}", read("security_events"), (*Server).getAnalysis),
})

var (
	slashedParameter = regexp.MustCompile(`\{(path|ref|branch)\}`)
	plainParameter   = regexp.MustCompile(`\{(\w+)\}`)
	repoByID         = regexp.MustCompile(`^/repositories/(\d+)`)
	rootContents     = regexp.MustCompile(`^(/repos/[^/]+/[^/]+/contents)/?$`)
	// Operations beneath a commit that would otherwise be taken for part of a ref.
	beneathCommit = regexp.MustCompile(`^/repos/[^/]+/[^/]+/commits/.+/(status|check-suites|comments|branches-where-head)$`)
)

func on(operation string, n need, answer func(*Server, *request) reply) *route {
	method, path, _ := strings.Cut(operation, " ")
	pattern := slashedParameter.ReplaceAllString(path, `(?P<$1>.+)`)
	pattern = plainParameter.ReplaceAllString(pattern, `(?P<$1>[^/]+)`)
	return &route{method, path, n, answer, regexp.MustCompile("^" + pattern + "$"), false}
}

// openToAll reports whether a public repository answers this to any token.
func (r *route) openToAll() bool {
	return r.method == http.MethodGet && r.need.name != "security_events" && !strings.Contains(r.path, "/collaborators/")
}

// routeOf finds the route of a call and fills in its parameters.
func (s *Server) routeOf(q *request) *route {
	path := s.withRepoName(strings.TrimPrefix(q.URL.EscapedPath(), apiPrefix))
	path = rootContents.ReplaceAllString(path, "$1/%2F")
	if beneathCommit.MatchString(path) {
		return nil
	}
	for _, route := range routes {
		if route.method != q.Method || !route.pattern.MatchString(path) {
			continue
		}
		q.params = map[string]string{}
		for i, escaped := range route.pattern.FindStringSubmatch(path)[1:] {
			value, err := url.PathUnescape(escaped)
			must(err) // EscapedPath is always well formed
			q.params[route.pattern.SubexpNames()[i+1]] = value
		}
		return route
	}
	return nil
}

// withRepoName turns /repositories/ID, where redirects lead, into /repos/OWNER/NAME.
func (s *Server) withRepoName(path string) string {
	match := repoByID.FindStringSubmatch(path)
	if match == nil {
		return path
	}
	defer s.look()()
	name := "-/-"
	if r := find(s.repos, func(r *Repo) bool { return !r.deleted && strconv.FormatInt(r.ID, 10) == match[1] }); r != nil {
		name = r.fullName()
	}
	return "/repos/" + name + path[len(match[0]):]
}
