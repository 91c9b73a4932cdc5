package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"exitcheck/artifacts"
	"exitcheck/internal/store"
)

// keys serves every key that has ever signed, in PEM, the newest first.
func (s *site) keys(w http.ResponseWriter, r *http.Request) error {
	keys, err := s.Store.PublicKeys(r.Context())
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, strings.Join(keys, ""))
	return nil
}

// linkedRun returns the run that a link names, and its artifact. The link is all the proof that is asked for.
func (s *site) linkedRun(r *http.Request) (record store.Run, artifact []byte, err error) {
	if record, err = s.Store.Run(r.Context(), param(r, "id")); err == nil {
		artifact, err = s.Store.File(r.Context(), record.Digest)
	}
	return record, artifact, err
}

func (s *site) artifact(w http.ResponseWriter, r *http.Request) error {
	record, artifact, err := s.linkedRun(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", fileName(record)))
	_, _ = w.Write(artifact)
	return nil
}

func (s *site) run(w http.ResponseWriter, r *http.Request) error {
	record, artifact, err := s.linkedRun(r)
	if err != nil {
		return err
	}
	run, err := artifacts.Open(artifact)
	if err != nil {
		return fmt.Errorf("the run artifact %s: %w", record.Digest, err)
	}
	view := viewOf(record, run)
	view.KeysURL = s.PublicURL + "/keys"
	render(s.renderer, w, http.StatusOK, "run", frame{Title: view.Summary.Title}, view)
	return nil
}
