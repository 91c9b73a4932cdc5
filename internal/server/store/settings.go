package store

import (
	"context"
	"crypto/rand"
)

// Setting returns a stored value, or nothing.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	return orZero(one(ctx, s, scalar[string], `SELECT value FROM settings WHERE name = $1`, name))
}

// SaveSetting stores a value.
func (s *Store) SaveSetting(ctx context.Context, name, value string) error {
	return s.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value)
}

// Secret returns a random value that is made once and that all replicas share.
func (s *Store) Secret(ctx context.Context, name string) ([]byte, error) {
	if err := s.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, name, rand.Text()+rand.Text()); err != nil {
		return nil, err
	}
	value, err := s.Setting(ctx, name)
	return []byte(value), err
}

// SavePublicKey records a signing key's public half, for ever.
func (s *Store) SavePublicKey(ctx context.Context, pem string) error {
	return s.exec(ctx, `INSERT INTO public_keys (pem, first_used) VALUES ($1, $2) ON CONFLICT DO NOTHING`, pem, now())
}

// PublicKeys returns every key that has signed, in PEM, the newest first.
func (s *Store) PublicKeys(ctx context.Context) ([]string, error) {
	return all(ctx, s, scalar[string], `SELECT pem FROM public_keys ORDER BY first_used DESC`)
}
