package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A graphQuery is a request to GraphQL. The stand-in knows each query by its name, and does not parse it.
type graphQuery struct {
	Query     string
	Variables struct {
		Owner, Name, Ref string
		Number           int
	}
}

func (g graphQuery) name() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(g.Query, "query "), "(")
	return name
}

func (g graphQuery) path() string {
	given := g.Variables
	return "/repos/" + given.Owner + "/" + given.Name + strings.NewReplacer("NUMBER", strconv.Itoa(given.Number), "REF", given.Ref).Replace(graphAnswers[g.name()].path)
}

// graphAnswers give the fields of the repository, or nil if what is asked for is not there.
var graphAnswers = map[string]struct {
	permission string
	path       string
	answer     func(*Repo, graphQuery) object
}{
	"IssueRevisions": {"issues", "/issues/NUMBER/revisions", (*Repo).revisionsGraph},
	"OpenPull":       {"pull_requests", "/pulls/NUMBER", (*Repo).pullGraph},
	"CheckRuns":      {"checks", "/commits/REF/check-runs", (*Repo).checkRunsGraph},
	"BranchPulls":    {"pull_requests", "/pulls?head=REF", (*Repo).branchPullsGraph},
	"CommentCount":   {"pull_requests", "/issues/NUMBER/comments", (*Repo).commentCountGraph},
}

// answerGraphQL gives errors with the status 200. Each query costs one point.
func (s *Server) answerGraphQL(q *request) reply {
	defer s.edit()()
	var asked graphQuery
	decoded := q.decode(&asked)
	known, ok := graphAnswers[asked.name()]
	if !decoded || !ok {
		s.violate(q, "is an unknown query")
		return malformed()
	}
	caller := s.tokens[credential(q.Request)]
	if !caller.live() || caller.tooNew(REST) {
		return errorReply(http.StatusUnauthorized, "Bad credentials")
	} else if !caller.installation.suspended.IsZero() {
		return suspended()
	}
	caller.known = true
	points := &caller.installation.points
	if !time.Now().Before(points.reset) {
		points.used, points.reset = 0, wholeSecondAfter(s.options.RateWindow)
	}
	answer := func(repository object, errors ...object) reply {
		body := object{"data": object{"repository": repository}}
		if len(errors) > 0 {
			body["errors"] = errors
		}
		return withBudget(jsonReply(http.StatusOK, body), s.options.RateLimit, points.used, points.reset).withHeader("X-RateLimit-Resource", "graphql")
	}
	refuse := func(kind, message string) reply { return answer(nil, object{"type": kind, "message": message}) }
	if points.used >= s.options.RateLimit {
		return refuse("RATE_LIMITED", "API rate limit exceeded.")
	}
	points.used++
	repo := s.names[strings.ToLower(asked.Variables.Owner+"/"+asked.Variables.Name)] // a former name too
	if repo == nil || !caller.covers(repo) {
		return refuse("NOT_FOUND", "Could not resolve to a Repository.")
	} else if !caller.allows(read(known.permission)) {
		return refuse("FORBIDDEN", "Resource not accessible by integration")
	}
	if fields := known.answer(repo, asked); fields != nil {
		return answer(fields)
	}
	return refuse("NOT_FOUND", "Could not resolve to a node.")
}

// page is the first page of a connection.
func page[T any](items []T, size int, node func(T) object) object {
	return object{"totalCount": len(items), "nodes": objects(items[:min(len(items), size)], node)}
}

// graph spells a bot's login as GraphQL does.
func (a *account) graph() object {
	login := strings.TrimSuffix(a.login, "[bot]")
	if a.login == "Copilot" {
		login = "copilot-swe-agent"
	}
	return object{"__typename": a.kind, "login": login, "databaseId": a.id}
}

func (r *Repo) revisionsGraph(g graphQuery) object {
	issue := find(r.issues, func(i *Issue) bool { return i.Number == g.Variables.Number })
	if issue == nil {
		return nil
	}
	edits := reversed(issue.revisions)
	if len(edits) == 1 { // the first text is listed only once there is a second
		edits = nil
	}
	return object{"issue": object{"userContentEdits": page(edits, maxPageSize, func(r revision) object {
		return object{"editedAt": r.at, "deletedAt": orNull(r.erased), "diff": orNull(r.text), "editor": object{"__typename": r.by.kind, "login": r.by.login}}
	})}}
}

func (r *Repo) pullOf(g graphQuery) *Pull {
	return find(r.pulls, func(p *Pull) bool { return p.Number == g.Variables.Number })
}

func (r *Repo) pullGraph(g graphQuery) object {
	p := r.pullOf(g)
	if p == nil {
		return nil
	}
	state := strings.ToUpper(p.state())
	if p.mergedBy != nil {
		state = "MERGED"
	}
	p.lookAtTestMerge()
	rest := r.json()
	return object{
		"databaseId": r.ID, "name": r.name, "isPrivate": rest["private"], "isArchived": rest["archived"],
		"owner": r.owner.graph(), "defaultBranchRef": object{"name": rest["default_branch"]},
		"pullRequest": object{
			"state": state, "isDraft": p.draft, "title": p.title, "body": p.body, "url": p.htmlURL(), "createdAt": p.created, "updatedAt": p.updated,
			"baseRefName": p.base, "headRefName": p.branch, "headRefOid": p.head.id, "author": p.author.graph(),
			"labels":         page(p.labels, maxPageSize, func(name string) object { return object{"name": name} }),
			"headRepository": object{"databaseId": p.headRepo.ID, "owner": p.headRepo.owner.graph()}, "stack": p.stackJSON(),
		},
	}
}

// checkRunsGraph gives each workflow run a suite of its own, as GitHub does.
func (r *Repo) checkRunsGraph(g graphQuery) object {
	const suitesAsked = 50
	on := r.resolve(g.Variables.Ref)
	if on == nil {
		return object{"object": nil}
	}
	var suites [][]*checkRun
	for _, run := range r.checkRuns[on.id] {
		at := slices.IndexFunc(suites, func(runs []*checkRun) bool { return runs[0].suite == run.suite && runs[0].jobOf == run.jobOf })
		if at < 0 {
			at, suites = len(suites), append(suites, nil)
		}
		suites[at] = append(suites[at], run)
	}
	return object{"object": object{"checkSuites": page(suites, suitesAsked, func(runs []*checkRun) object {
		suite := object{
			"app": object{"databaseId": runs[0].suite.app.id, "slug": runs[0].suite.app.slug}, "workflowRun": nil,
			"checkRuns": page(runs, maxPageSize, func(run *checkRun) object {
				return object{
					"databaseId": run.ID, "name": run.Name, "startedAt": run.started,
					"status": strings.ToUpper(run.Status), "conclusion": orNull(strings.ToUpper(run.Conclusion)),
				}
			}),
		}
		if runs[0].jobOf != nil {
			suite["workflowRun"] = object{"databaseId": runs[0].jobOf.ID}
		}
		return suite
	})}}
}

func (r *Repo) branchPullsGraph(g graphQuery) object {
	pulls := filter(r.pulls, func(p *Pull) bool { return p.branch == g.Variables.Ref })
	return object{"pullRequests": page(pulls, 1, func(p *Pull) object { return object{"number": p.Number} })}
}

func (r *Repo) commentCountGraph(g graphQuery) object {
	if p := r.pullOf(g); p != nil {
		return object{"pullRequest": object{"comments": object{"totalCount": len(p.comments)}}}
	}
	return nil
}
