// Package web serves the pages, the run artifacts and the public keys.
package web

import (
	"errors"
	"log/slog"
	"net/http"

	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

// Config is what the pages need.
type Config struct {
	Store *store.Store
	App   *github.App
	Log   *slog.Logger

	PublicURL              string
	ClientID, ClientSecret string
}

type site struct {
	Config
	*renderer
}

// Handler serves every route but the webhook's and those for operations.
func Handler(c Config) http.Handler {
	s := &site{c, newRenderer(c.PublicURL, c.Log)}
	router := s.router()
	router.Get("/keys", s.page(s.keys))
	router.Get("/runs/{id}", s.page(s.run))
	router.Get("/runs/{id}/artifact", s.page(s.artifact))
	return router
}

func (s *site) page(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); errors.Is(err, store.ErrNotFound) {
			s.refuse(w, frame{}, &refusal{http.StatusNotFound, "Not found", "There is nothing at this address."})
		} else if err != nil {
			s.Log.ErrorContext(r.Context(), "cannot serve a page", "error", err)
			s.refuse(w, frame{}, &refusal{http.StatusInternalServerError, "This cannot be shown now", "Try again. The server's log says why."})
		}
	}
}
