package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server/store"
)

// A caller holds every answer to the description that the server itself serves.
type caller struct {
	*visitor
	routes routers.Router
}

func callerOf(v *visitor, token string) caller {
	v.t.Helper()
	description, err := openapi3.NewLoader().LoadFromData([]byte(v.get("/api/v1/openapi.yaml").is(http.StatusOK).body))
	must(v.t, err)
	must(v.t, description.Validate(v.t.Context()))
	// Callers must allow for new fields, but this release may send none that it does not describe.
	seal := func(schema *openapi3.SchemaRef) { schema.Value.AdditionalProperties.Has = new(false) }
	for _, schema := range description.Components.Schemas {
		seal(schema)
	}
	for _, path := range description.Paths.Map() {
		seal(path.Get.Responses.Status(http.StatusOK).Value.Content.Get("application/json").Schema)
	}
	routes, err := gorillamux.NewRouter(description)
	must(v.t, err)
	if token != "" {
		v.header.Set("Authorization", "Bearer "+token)
	}
	return caller{v, routes}
}

type writeJSON struct {
	Error       string
	ID          string
	NextCursor  string `json:"next_cursor"`
	ArtifactURL string `json:"artifact_url"`
	Digest      string `json:"artifact_digest"`
	Runs        []struct {
		ID, Repository string
		Superseded     bool
		RefusedBy      []string `json:"refused_by"`
	}
	Checkpoints []struct {
		Kind, Door, Run, Digest, Previous string
		Sequence                          int
		ReviewedBy                        []string `json:"reviewed_by"`
	}
}

func (c caller) call(path string, status int) (got writeJSON) {
	c.t.Helper()
	page := c.get("/api/v1" + path).is(status)
	route, params, err := c.routes.FindRoute(page.request)
	must(c.t, err)
	options := &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{Request: page.request, PathParams: params, Route: route, Options: options}
	if status == http.StatusOK {
		must(c.t, openapi3filter.ValidateRequest(c.t.Context(), input))
	}
	must(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Options: options, Status: page.status, Header: page.header, Body: io.NopCloser(strings.NewReader(page.body)),
	}))
	must(c.t, json.Unmarshal([]byte(page.body), &got))
	return got
}

func TestRunsArePagedWithoutGapOrRepeat(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		repo, other := w.Repo("acme/payments", scoped), w.Repo("acme/ledger", scoped)
		c := callerOf(visit(t, w.Config.PublicURL), w.PersonalToken(maintainer))
		c.call("/runs", http.StatusOK)
		plantMany(t, w, repo, 24)

		var got, want []string
		for i := 24; i > 0; i-- {
			want = append(want, fmt.Sprintf("run%03d", i))
		}
		page := c.call("/runs?limit=8", http.StatusOK)
		fresh := propose(w, other, "Comes meanwhile", "Makefile").Check()
		for pages := 1; ; pages++ {
			for _, run := range page.Runs {
				got = append(got, run.ID)
			}
			if page.NextCursor == "" {
				if pages != 3 || !slices.Equal(got, want) {
					t.Errorf("in %d pages: %v", pages, got)
				}
				break
			}
			page = c.call("/runs?limit=8&cursor="+page.NextCursor, http.StatusOK)
		}

		for query, want := range map[string]int{"": 25, "repository=acme/ledger": 1, "verdict=reject": 13, "task=T-1&branch=release%2F1": 12, "pull_request=1": 2} {
			if got := c.call("/runs?"+query, http.StatusOK).Runs; len(got) != want {
				t.Errorf("%s: want %d runs, got %v", query, want, got)
			}
		}
		run := c.call("/runs/"+idOf(fresh), http.StatusOK)
		if artifacts.Digest(w.Get(run.ArtifactURL)) != run.Digest {
			t.Errorf("%s is not the artifact %s", run.ArtifactURL, run.Digest)
		}
	})
}

func TestCheckpointsArePagedAndLinked(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", scoped)
	chain(w, repo)
	c := callerOf(signIn(t, w, w.Config.PublicURL, maintainer), "")
	first := c.call("/checkpoints?repository=acme/payments&limit=2", http.StatusOK)
	last := c.call("/checkpoints?repository=acme/payments&branch=main&limit=2&cursor="+first.NextCursor, http.StatusOK)
	records := slices.Concat(first.Checkpoints, last.Checkpoints)
	var kinds []string
	for i, record := range records {
		kinds = append(kinds, record.Kind+" "+record.Door)
		if i > 0 && records[i-1].Previous != record.Digest {
			t.Errorf("record %d is not linked", i)
		}
	}
	if !slices.Equal(kinds, []string{"side_door bypass", "side_door direct_push", "accepted ", "start "}) || last.NextCursor != "" {
		t.Errorf("got %q, then %q", kinds, last.NextCursor)
	}
	c.call("/runs/"+records[2].Run, http.StatusOK)

	must(t, w.Store.SaveCheckpoint(t.Context(), store.Checkpoint{Repository: repo.ID, Branch: "main", Sequence: 5, SHA: repo.SHA("main"), Record: []byte("{}")}))
	if got := c.call("/checkpoints?repository=acme/payments", http.StatusOK).Checkpoints[0]; got.Kind != "damaged" {
		t.Errorf("a forged record: %+v", got)
	}
	c.get("/repos/acme/payments/checkpoints").has("damaged record")
}

func TestTheAPIsRefusals(t *testing.T) {
	t.Parallel()
	w := world(t)
	id := idOf(propose(w, w.Repo("acme/payments", scoped), "Pay", "src/pay.go").Check())
	paths := []string{"/runs", "/runs/" + id, "/checkpoints?repository=acme/payments"}
	for _, token := range []string{"", "ghp_unknown", "two words", strings.Repeat("x", 2000), w.Installation("acme").Token()} {
		c := callerOf(visit(t, w.Config.PublicURL), token)
		for _, path := range paths {
			c.call(path, http.StatusUnauthorized)
		}
	}
	if calls := w.Calls().Matching("GET /user"); len(calls) != 2 {
		t.Errorf("want GitHub asked once for each token that could be one, got %s", calls)
	}
	callerOf(signIn(t, w, w.Config.PublicURL, maintainer), "ghp_unknown").call("/runs", http.StatusUnauthorized)

	outsider := callerOf(visit(t, w.Config.PublicURL), w.PersonalToken("outsider"))
	if runs := outsider.call("/runs", http.StatusOK).Runs; len(runs) > 0 {
		t.Errorf("an outsider sees %v", runs)
	}
	for _, path := range []string{"/runs?repository=acme/payments", paths[1], paths[2]} {
		outsider.call(path, http.StatusNotFound)
	}

	c := callerOf(visit(t, w.Config.PublicURL), w.PersonalToken(maintainer))
	for path, want := range map[string]string{
		"/runs?limit=101": "1 to 100", "/runs?limit=0": "1 to 100", "/runs?cursor=!": "cursor", "/runs?cursor=eCB4": "cursor", "/runs?verdict=pass": "takes accept",
		"/runs?repo=acme/payments": "repo is unknown", "/runs?task=a&task=b": "repeated", "/runs?task=%zz": "URL-encoded", "/runs?pull_request=99999999999999999999": "whole number",
		"/checkpoints?repository=acme/payments&commit=%25%25%25%25": "first four digits", "/checkpoints?repository=acme/payments&side_doors=1": "true or false",
		"/checkpoints": "Give the repository", "/runs?repository=payments": "as owner/name", "/checkpoints?repository=acme/payments&cursor=x": "cursor",
	} {
		if got := c.call(path, http.StatusBadRequest).Error; !strings.Contains(got, want) {
			t.Errorf("%s: want %q, got %q", path, want, got)
		}
	}
	for _, path := range []string{"/api/v1", "/api/v1/nothing"} {
		c.get(path).is(http.StatusNotFound).has(`{"error":`, "/api/v1/openapi.yaml")
	}
	c.post("/api/v1/runs", nil).is(http.StatusMethodNotAllowed).has(`{"error":`)

	w.Inject(githubtest.Fault{Kind: githubtest.Fail, Status: http.StatusTooManyRequests, Calls: "/user/repos"})
	callerOf(visit(t, w.Config.PublicURL), w.PersonalToken(maintainer)).call("/runs", http.StatusBadGateway)
}
