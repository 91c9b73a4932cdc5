package store

import (
	"context"

	"exitcheck/internal/judge/pull"
)

// See records sightings.
func (s *Store) See(ctx context.Context, repository int64, number int, sightings ...pull.Sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	return s.Atomically(ctx, func(s *Store) error {
		for _, sighting := range sightings {
			err := s.exec(ctx, `
				INSERT INTO sightings (repository, number, kind, value, seen_at) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (repository, number, kind, value) DO UPDATE SET seen_at = $5 WHERE sightings.seen_at > $5`,
				repository, number, sighting.Kind, indexable(sighting.Value), instant(sighting.At))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Sightings returns all that a pull request has shown.
func (s *Store) Sightings(ctx context.Context, repository int64, number int) (pull.Sightings, error) {
	return all(ctx, s, func(s *pull.Sighting) []any { return []any{&s.Kind, &s.Value, (*instant)(&s.At)} },
		`SELECT kind, value, seen_at FROM sightings WHERE repository = $1 AND number = $2 ORDER BY seen_at, kind, value`, repository, number)
}

// SaveApproval records an approval. The first account of it stands.
func (s *Store) SaveApproval(ctx context.Context, repository int64, number int, a pull.Approval) error {
	return s.exec(ctx, `
		INSERT INTO approvals (repository, number, id, login, bot, head, run, waiver, given_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT DO NOTHING`,
		repository, number, text(a.ID), text(a.Login), a.Bot, a.Head, a.Run, text(a.Waiver), instant(a.At))
}

// Approvals returns a pull request's approvals, the earliest first.
func (s *Store) Approvals(ctx context.Context, repository int64, number int) ([]pull.Approval, error) {
	return all(ctx, s, func(a *pull.Approval) []any {
		return []any{&a.ID, &a.Login, &a.Bot, &a.Head, &a.Run, &a.Waiver, (*instant)(&a.At)}
	}, `SELECT id, login, bot, head, run, waiver, given_at FROM approvals WHERE repository = $1 AND number = $2 ORDER BY given_at, id`, repository, number)
}
