package web

import (
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"exitcheck/artifacts"
	"exitcheck/internal/server/github"
)

const (
	// recheck is how long GitHub's word on what a person can read is believed.
	recheck = 3 * time.Minute
	// maxRemembered bounds the tokens whose holders are remembered at once.
	maxRemembered = 2000
	// maxAsking bounds the time that GitHub has to list a person's repositories.
	maxAsking = 2 * time.Minute
)

// A reader is someone whom GitHub has vouched for.
type reader struct {
	login    string
	readable []int64 // repositories, in order
}

func (r *reader) reads(repository int64) bool {
	_, found := slices.BinarySearch(r.readable, repository)
	return found
}

// readers asks GitHub who holds a token, and remembers for a short while.
type readers struct {
	app    *github.App
	known  *lru.Cache[string, vouched] // by the token's digest
	asking singleflight.Group
}

type vouched struct {
	reader *reader // nil for a token that GitHub refuses
	at     time.Time
}

func newReaders(app *github.App) *readers {
	known, _ := lru.New[string, vouched](maxRemembered) // fails only for a size below 1
	return &readers{app: app, known: known}
}

func keyOf(token string) string { return artifacts.Digest([]byte(token)) }

// of returns a token's holder, or errSignedOut. While GitHub does not answer, what it said before is not used.
func (rs *readers) of(ctx context.Context, token string, now time.Time) (*reader, error) {
	key := keyOf(token)
	known, ok := rs.known.Get(key)
	if !ok || now.Sub(known.at) >= recheck {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case answer := <-rs.asking.DoChan(key, func() (any, error) { return rs.ask(ctx, token, now) }):
			if answer.Err != nil {
				return nil, answer.Err
			}
			known = answer.Val.(vouched)
		}
	}
	if known.reader == nil {
		return nil, errSignedOut
	}
	return known.reader, nil
}

// ask outlives the request that began it, since others may be waiting for the same answer.
func (rs *readers) ask(ctx context.Context, token string, now time.Time) (vouched, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxAsking)
	defer cancel()
	answer := vouched{at: now}
	person, err := rs.app.Person(ctx, token)
	if err == nil {
		answer.reader = &reader{person.Login, slices.Sorted(slices.Values(person.Readable))}
	} else if !errors.Is(err, github.ErrBadToken) {
		return answer, errors.Join(errUnvouched, err)
	}
	rs.known.Add(keyOf(token), answer)
	return answer, nil
}
