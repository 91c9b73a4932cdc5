// Package web serves the pages, the run artifacts and the public keys.
package web

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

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

// Handler serves every route but the webhook's and those for operations.
func Handler(c Config) http.Handler {
	router := chi.NewRouter()
	router.Get("/keys", c.keys)
	router.Get("/runs/{id}/artifact", c.artifact)
	return router
}

// keys serves every key that has ever signed, in PEM, the newest first.
func (c Config) keys(w http.ResponseWriter, r *http.Request) {
	keys, err := c.Store.PublicKeys(r.Context())
	if err != nil {
		c.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, strings.Join(keys, ""))
}

func (c Config) artifact(w http.ResponseWriter, r *http.Request) {
	run, err := c.Store.Run(r.Context(), chi.URLParam(r, "id"))
	var data []byte
	if err == nil {
		data, err = c.Store.File(r.Context(), run.Digest)
	}
	if err != nil {
		c.fail(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="run-%s.json"`, run.Head[:7]))
	_, _ = w.Write(data)
}

func (c Config) fail(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, store.ErrNotFound) {
		http.NotFound(w, r)
		return
	}
	c.Log.ErrorContext(r.Context(), "cannot serve a page", "error", err)
	http.Error(w, "The database does not answer. Try again.", http.StatusInternalServerError)
}
