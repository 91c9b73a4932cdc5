package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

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
	if s.maySee(r, record.Repository) {
		if err := s.relate(r.Context(), view); err != nil {
			return err
		}
	}
	render(s.renderer, w, http.StatusOK, "run", s.frame(r, view.Summary.Title), view)
	return nil
}

// maySee does not wait long for GitHub: a run's page is whole without its answer.
func (s *site) maySee(r *http.Request, repository int64) bool {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	who, err := s.signedIn(r.WithContext(ctx))
	return err == nil && who.reads(repository)
}

// relate links a run to its repository and to the runs around it.
func (s *site) relate(ctx context.Context, view *runView) error {
	record := view.Record
	repository, err := s.Store.Repository(ctx, record.Repository)
	if err != nil {
		return err
	}
	view.Repository = &repository
	related, err := s.Store.Attempts(ctx, record.Repository, record.Number, record.Task)
	for _, other := range related { // the oldest first, so the last to match wins
		if other.CreatedAt.After(record.CreatedAt) {
			if other.Number == record.Number && !record.MergeGroup {
				view.Later = &other
			}
			continue
		}
		for i, attempt := range view.Attempts.Items {
			if attempt.PullRequest == other.Number && attempt.Head == other.Head && attempt.Outcome == other.Verdict {
				view.Attempts.Items[i].Run = other.ID
			}
		}
	}
	return err
}
