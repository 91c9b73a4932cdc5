package store

import (
	"context"
	"time"
)

// A SightingKind says what a sighting's value is.
type SightingKind string

// The kinds of sighting.
const (
	SawMark     SightingKind = "mark"     // of an agent
	SawLabel    SightingKind = "label"    // its name
	SawPusher   SightingKind = "pusher"   // their login
	SawClaim    SightingKind = "claim"    // a task's ID, as named
	SawTask     SightingKind = "task"     // a task's ID, named while it existed
	SawRetarget SightingKind = "retarget" // the time and the former base
	SawContract SightingKind = "contract" // the default branch's tip at the first judgement
	SawDraw     SightingKind = "draw"     // its number in the sample, as a check run tells it after a restore
	SawRequest  SightingKind = "request"  // someone who was asked for a review
)

// A Sighting is something that a pull request once showed. Sightings only ever add.
type Sighting struct {
	Kind  SightingKind
	Value string
	At    time.Time // the earliest
}

// See records sightings.
func (s *Store) See(ctx context.Context, repository int64, number int, sightings ...Sighting) error {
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

// Sightings are those of one pull request, the earliest first.
type Sightings []Sighting

// Sightings returns all that a pull request has shown.
func (s *Store) Sightings(ctx context.Context, repository int64, number int) (Sightings, error) {
	return all(ctx, s, func(s *Sighting) []any { return []any{&s.Kind, &s.Value, (*instant)(&s.At)} },
		`SELECT kind, value, seen_at FROM sightings WHERE repository = $1 AND number = $2 ORDER BY seen_at, kind, value`, repository, number)
}

// Of returns the values of one kind.
func (all Sightings) Of(kind SightingKind) []string {
	var values []string
	for _, sighting := range all {
		if sighting.Kind == kind {
			values = append(values, sighting.Value)
		}
	}
	return values
}

// An Approval is an approving review, or a press of the Approve button, as it was given.
type Approval struct {
	ID     string
	Login  string
	Bot    bool
	Head   string
	Run    string // for the button, the run that showed it
	Waiver string
	At     time.Time
}

// SaveApproval records an approval. The first account of it stands.
func (s *Store) SaveApproval(ctx context.Context, repository int64, number int, a Approval) error {
	return s.exec(ctx, `
		INSERT INTO approvals (repository, number, id, login, bot, head, run, waiver, given_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT DO NOTHING`,
		repository, number, text(a.ID), text(a.Login), a.Bot, a.Head, a.Run, text(a.Waiver), instant(a.At))
}

// Approvals returns a pull request's approvals, the earliest first.
func (s *Store) Approvals(ctx context.Context, repository int64, number int) ([]Approval, error) {
	return all(ctx, s, func(a *Approval) []any {
		return []any{&a.ID, &a.Login, &a.Bot, &a.Head, &a.Run, &a.Waiver, (*instant)(&a.At)}
	}, `SELECT id, login, bot, head, run, waiver, given_at FROM approvals WHERE repository = $1 AND number = $2 ORDER BY given_at, id`, repository, number)
}
