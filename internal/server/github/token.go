package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// withJWT sends requests as the App itself, each with a fresh JWT.
func (a *App) withJWT(next roundTripper) roundTripper {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(next, a.id, a.key)
	return func(req *http.Request) (*http.Response, error) {
		return signer.RoundTrip(req.Clone(req.Context())) // it writes to the headers
	}
}

// tokenSettles is how long GitHub may refuse a token because it is new. Its support advises
// trying the same token for about that long: another would be just as new, and would void every ETag.
const tokenSettles = 45 * time.Second

// A token is an installation token that has been handed out.
type token struct {
	text     string
	minted   time.Time
	accepted atomic.Bool // by the API, at least once
	replaced sync.Once
}

// A tokenSource keeps one installation's token. ghinstallation cannot be told
// to drop a token, so its whole transport is replaced.
type tokenSource struct {
	network      *network
	newTransport func() *ghinstallation.Transport
	transport    atomic.Pointer[ghinstallation.Transport]
	lock         chan struct{} // a lock that, unlike ghinstallation's, a caller can stop waiting for
	last         *token        // under that lock
}

func (a *App) newTokenSource(installation int64, send roundTripper) *tokenSource {
	s := &tokenSource{network: a.network, lock: make(chan struct{}, 1)}
	s.newTransport = func() *ghinstallation.Transport {
		// A transport writes to its signer, so none is shared.
		signer := ghinstallation.NewAppsTransportFromPrivateKey(send, a.id, a.key)
		signer.BaseURL = a.apiURL.String()
		return ghinstallation.NewFromAppsTransport(signer, installation)
	}
	s.forget()
	return s
}

func (s *tokenSource) forget() { s.transport.Store(s.newTransport()) }

// replace forgets a token that was refused. Calls that were refused together share one new token.
func (s *tokenSource) replace(refused *token) {
	refused.replaced.Do(s.forget)
}

func (s *tokenSource) token(ctx context.Context) (*token, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	transport := s.transport.Load()
	text, err := transport.Token(ctx)
	if err != nil {
		return nil, fmt.Errorf("getting a token for installation %d: %w", transport.InstallationID(), tokenError(err))
	}
	if s.last == nil || s.last.text != text {
		s.last = &token{text: text, minted: time.Now()}
	}
	return s.last, nil
}

// await pauses after a refusal, for longer each time. It reports false once the token is too old to be refused for being new.
func (t *token) await(ctx context.Context, settles time.Duration) bool {
	age := time.Since(t.minted)
	if age >= settles {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(min(max(age, settles/45), settles-age)):
		return true
	}
}

// tokenError keeps a failure to get a token from being read as the answer to
// the call that needed it.
func tokenError(err error) error {
	if failed, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && failed.RootCause != nil {
		err = failed.RootCause
	}
	if f, ok := errors.AsType[*transientError](err); ok {
		return &transientError{cause: f.cause, sent: false}
	}
	if errors.Is(err, ErrNotFound) {
		return ErrGone
	}
	return err
}

// withToken sends requests as the installation. GitHub has done nothing when
// it answers 401, so a write too is safe to send again.
func (s *tokenSource) withToken(next roundTripper) roundTripper {
	return func(req *http.Request) (*http.Response, error) {
		for replaced := false; ; {
			t, err := s.token(req.Context())
			if err != nil {
				return nil, err
			}
			try := req.Clone(req.Context())
			try.Header.Set("Authorization", "Bearer "+t.text)
			resp, err := next(try)
			if _, refused := hasStatus(err, http.StatusUnauthorized); !refused {
				if err == nil {
					t.accepted.Store(true)
				}
				return resp, err
			}
			settles := s.network.tokenSettles
			if t.accepted.Load() {
				settles /= 9 // GitHub's other servers are at most seconds behind the one that knows it
			}
			switch {
			case t.await(req.Context(), settles):
			case replaced || req.Context().Err() != nil:
				return nil, err
			default:
				s.replace(t)
				replaced = true
			}
		}
	}
}
