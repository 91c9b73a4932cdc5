package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/server/store"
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

func (s *site) artifact(w http.ResponseWriter, r *http.Request) error {
	link, err := s.followLink(r)
	if err != nil {
		return err
	}
	artifact, err := s.Store.OpenFile(r.Context(), link.Digest)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", fileName(link.Run)))
	if _, err := io.Copy(w, artifact); err != nil {
		panic(http.ErrAbortHandler) // so that half a file is not taken for the whole
	}
	return nil
}

// maxRendering is how many runs' pages are made at once. Each holds a whole artifact, and strangers can ask for them.
const maxRendering = 2

func (s *site) run(w http.ResponseWriter, r *http.Request) error {
	link, err := s.followLink(r)
	if err != nil {
		return err
	}
	if err := s.rendering.Acquire(r.Context(), 1); err != nil {
		return err
	}
	defer s.rendering.Release(1)
	run, err := s.openRun(r.Context(), link.Run)
	if err != nil {
		return err
	}
	view := viewOf(link.Run, run)
	superseded, err := s.Store.Superseded(r.Context(), link.Run)
	if err != nil {
		return err
	}
	if view.Superseded = superseded[link.ID]; link.member {
		if err := s.addRelatedRuns(r.Context(), view); err != nil {
			return err
		}
	}
	// A reader who stalls must not keep others waiting.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(10 * time.Second))
	render(s.renderer, w, http.StatusOK, "run", s.frame(r, view.Summary.Title), view)
	return nil
}

func (s *site) openRun(ctx context.Context, record store.Run) (*artifacts.Run, error) {
	artifact, err := s.Store.File(ctx, record.Digest)
	if err != nil {
		return nil, err
	}
	run, err := artifacts.Open(artifact)
	if err != nil {
		return nil, fmt.Errorf("the run artifact %s: %w", record.Digest, err)
	}
	return run, nil
}

// addRelatedRuns links a run to its repository and to the runs around it.
func (s *site) addRelatedRuns(ctx context.Context, view *runView) error {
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
