package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

const (
	apiPath  = "/api/v1"
	maxToken = 1000 // bytes
)

var (
	errNoToken = &refusal{http.StatusUnauthorized, "Not signed in", "Send a person's GitHub token as `Authorization: Bearer TOKEN`, or sign in to the pages."}
	bearer     = lazy.Regexp(`^(?i:bearer) +([\w.-]+)$`)
)

func (s *site) api(router chi.Router) {
	router.Get("/openapi.yaml", s.apiHandler(s.serveOpenAPI))
	router.Get("/runs", s.apiHandler(restricted(s.identify, s.listRuns)))
	router.Get("/runs/{id}", s.apiHandler(restricted(s.identify, s.getRun)))
	router.Get("/checkpoints", s.apiHandler(restricted(s.identify, s.listCheckpoints)))
	router.NotFound(s.apiHandler(func(http.ResponseWriter, *http.Request) error {
		return &refusal{http.StatusNotFound, "No such route", report.Text("They are described at " + text.Code(s.PublicURL+apiPath+"/openapi.yaml") + ".")}
	}))
	router.MethodNotAllowed(s.apiHandler(func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Allow", http.MethodGet)
		return &refusal{http.StatusMethodNotAllowed, "The API only reads", "Use GET."}
	}))
}

func (s *site) apiHandler(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := serve(w, r)
		if errors.Is(err, errSignedOut) {
			err = errNoToken
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		if err != nil {
			why := s.refusalFor(r, err)
			writeJSON(w, why.Status, map[string]string{"error": why.Error()})
		}
	}
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only for a caller who has gone
}

// identify returns who is asking: by the token if one is sent, even a bad one, and otherwise by the session.
func (s *site) identify(r *http.Request) (*reader, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return s.signedIn(r)
	}
	match := bearer.FindStringSubmatch(header)
	if match == nil || len(match[1]) > maxToken {
		return nil, errSignedOut
	}
	return s.readers.get(r.Context(), match[1], s.now())
}

func (s *site) serveOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	text, err := files.ReadFile("openapi.yaml")
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = io.WriteString(w, strings.Replace(string(text), "url: "+apiPath, fmt.Sprintf("url: %q", s.PublicURL+apiPath), 1))
	return nil
}

// listQuery refuses a parameter that it does not know or cannot read: a filter that was ignored would list too much.
func listQuery(r *http.Request, filters ...string) (query url.Values, size int, err error) {
	if query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
		return nil, 0, badRequest("The query is not URL-encoded.")
	}
	filters = append(filters, "cursor", "limit")
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(filters, name) || len(query[name]) > 1 {
			return nil, 0, badRequest(fmt.Sprintf("The parameter %s is unknown or repeated; this list takes %s.", text.Code(name), strings.Join(filters, ", ")))
		}
	}
	size, err = wholeNumber(query, "limit", maxPageSize)
	return query, cmp.Or(size, pageSize), err
}

func (s *site) listRuns(w http.ResponseWriter, r *http.Request, who *reader) error {
	query, size, err := listQuery(r, "repository", "verdict", "task", "pull_request", "branch")
	if err != nil {
		return err
	}
	repositories, err := s.repositoriesByID(r.Context(), who)
	if err != nil {
		return err
	}
	if query.Has("repository") {
		repository, err := s.repository(r.Context(), who, query.Get("repository"))
		if err != nil {
			return err
		}
		repositories = only(repository)
	}
	runs, next, err := s.pageOfRuns(r.Context(), repositories, query, size)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, apiRuns{mapped(runs, s.apiRun), next})
	return nil
}

func (s *site) getRun(w http.ResponseWriter, r *http.Request, who *reader) error {
	run, err := s.Store.Run(r.Context(), param(r, "id"))
	if err != nil {
		return err
	} else if !who.reads(run.Repository) {
		return errNotFound
	}
	repository, err := s.Store.Repository(r.Context(), run.Repository)
	if err != nil {
		return err
	}
	listed, err := s.listRunsOf(r.Context(), only(repository), run)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, s.apiRun(listed[0]))
	return nil
}

func (s *site) listCheckpoints(w http.ResponseWriter, r *http.Request, who *reader) error {
	query, size, err := listQuery(r, "repository", "branch", "commit", "pull_request", "side_doors")
	if err != nil {
		return err
	}
	repository, err := s.repository(r.Context(), who, query.Get("repository"))
	if err != nil {
		return err
	}
	page, err := s.pageOfChain(r.Context(), repository, query, size)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, apiCheckpoints{
		Repository: repository.FullName(), Branch: page.Branch, Branches: mapped(page.Chains, func(c store.Chain) string { return c.Branch }),
		Checkpoints: mapped(page.Entries, apiCheckpointOf), NextCursor: page.Next,
	})
	return nil
}
