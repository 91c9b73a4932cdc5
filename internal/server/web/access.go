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
	// readerLifetime is how long the list of what a person can read is cached.
	readerLifetime = 3 * time.Minute
	// maxCachedReaders bounds the cache.
	maxCachedReaders = 2000
	// loadTimeout bounds the time that GitHub has to list a person's repositories.
	loadTimeout = 2 * time.Minute
)

// A reader is a person whom GitHub has identified by their token.
type reader struct {
	login    string
	readable []int64 // repositories, in order
}

func (r *reader) reads(repository int64) bool {
	_, found := slices.BinarySearch(r.readable, repository)
	return found
}

// readerCache asks GitHub who holds a token, and caches the answer briefly.
type readerCache struct {
	app     *github.App
	entries *lru.Cache[string, cachedReader] // by the token's digest
	loading singleflight.Group
}

type cachedReader struct {
	reader *reader // nil for a token that GitHub refuses
	at     time.Time
}

func newReaderCache(app *github.App) *readerCache {
	known, _ := lru.New[string, cachedReader](maxCachedReaders) // fails only for a size below 1
	return &readerCache{app: app, entries: known}
}

func tokenDigest(token string) string { return artifacts.Digest([]byte(token)) }

// get returns a token's holder, or errSignedOut. An expired answer is never used, even while GitHub is down.
func (rs *readerCache) get(ctx context.Context, token string, now time.Time) (*reader, error) {
	key := tokenDigest(token)
	known, ok := rs.entries.Get(key)
	if !ok || now.Sub(known.at) >= readerLifetime {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case answer := <-rs.loading.DoChan(key, func() (any, error) { return rs.load(ctx, token, now) }):
			if answer.Err != nil {
				return nil, answer.Err
			}
			known = answer.Val.(cachedReader)
		}
	}
	if known.reader == nil {
		return nil, errSignedOut
	}
	return known.reader, nil
}

// load outlives the request that began it, since others may be waiting for the same answer.
func (rs *readerCache) load(ctx context.Context, token string, now time.Time) (cachedReader, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
	defer cancel()
	answer := cachedReader{at: now}
	person, err := rs.app.Person(ctx, token)
	if err == nil {
		answer.reader = &reader{person.Login, slices.Sorted(slices.Values(person.Readable))}
	} else if !errors.Is(err, github.ErrBadToken) {
		return answer, errors.Join(errGitHubDown, err)
	}
	rs.entries.Add(tokenDigest(token), answer)
	return answer, nil
}
