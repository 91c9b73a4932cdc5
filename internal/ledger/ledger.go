// Package ledger keeps each guarded branch's chain of checkpoints.
package ledger

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"time"

	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

// A Service extends the chains.
type Service struct {
	App     *github.App
	Store   *store.Store
	Mirrors *git.Mirrors
	Key     ed25519.PrivateKey
	Log     *slog.Logger
}

// Extend records a branch's new commits. It returns when to look again.
func (*Service) Extend(context.Context, store.Repository, string) (time.Time, error) {
	return time.Time{}, nil
}
