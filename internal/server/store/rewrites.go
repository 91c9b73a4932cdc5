package store

import (
	"context"
	"time"
)

// A RewriteSource says how the server knows of a rewrite.
type RewriteSource string

// The sources. Both of GitHub's may report the same rewrite, under different ids.
const (
	FromDelivery    RewriteSource = "delivery"
	FromActivityLog RewriteSource = "activity"
	FromChain       RewriteSource = "chain" // the chain has accounted for it
)

// A Rewrite is a force push to a branch, or its deletion.
type Rewrite struct {
	Source         RewriteSource
	ID             string
	Branch         string
	OldTip, NewTip string // a deletion has no new tip
	Pusher         string
	At             time.Time
}

// SaveRewrite stores a rewrite, and reports whether it is new.
func (s *Store) SaveRewrite(ctx context.Context, repository int64, r Rewrite) (isNew bool, err error) {
	err = s.Atomically(ctx, func(s *Store) error {
		isNew, err = orZero(one(ctx, s, scalar[bool], `
			INSERT INTO rewrites (repository, source, id, branch, old_tip, new_tip, pusher, happened_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT DO NOTHING RETURNING TRUE`,
			repository, r.Source, indexable(r.ID), text(r.Branch), r.OldTip, r.NewTip, text(r.Pusher), instant(r.At)))
		return err
	})
	return isNew, err
}

// Rewrites returns those of a branch from every source, the oldest first.
func (s *Store) Rewrites(ctx context.Context, repository int64, branch string) ([]Rewrite, error) {
	return all(ctx, s, func(r *Rewrite) []any {
		return []any{&r.Source, &r.ID, &r.Branch, &r.OldTip, &r.NewTip, &r.Pusher, (*instant)(&r.At)}
	}, `SELECT source, id, branch, old_tip, new_tip, pusher, happened_at FROM rewrites
		WHERE repository = $1 AND branch = $2 ORDER BY happened_at, id`, repository, text(branch))
}
