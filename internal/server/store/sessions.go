package store

import (
	"context"
	"errors"
	"time"
)

// EndSession records that a session was signed out of, until its cookie expires. It forgets those that have.
func (s *Store) EndSession(ctx context.Context, digest string, expires time.Time) error {
	return s.Atomically(ctx, func(s *Store) error {
		return errors.Join(
			s.exec(ctx, `DELETE FROM ended_sessions WHERE expires_at < $1`, now()),
			s.exec(ctx, `INSERT INTO ended_sessions (digest, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, digest, instant(expires)))
	})
}

// SessionEnded reports whether a session was signed out of.
func (s *Store) SessionEnded(ctx context.Context, digest string) (bool, error) {
	return one(ctx, s, scalar[bool], `SELECT count(*) > 0 FROM ended_sessions WHERE digest = $1`, digest)
}
