package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// withJWT sends requests as the App itself, each with a fresh JWT.
func (a *App) withJWT(next roundTripper) roundTripper {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(next, a.id, a.key)
	return func(req *http.Request) (*http.Response, error) {
		return signer.RoundTrip(req.Clone(req.Context())) // it writes to the headers
	}
}

// A tokenSource keeps one installation's token. ghinstallation cannot be told
// to drop a token, so its whole transport is replaced.
type tokenSource struct {
	newTransport func() *ghinstallation.Transport
	transport    atomic.Pointer[ghinstallation.Transport]
	lock         chan struct{} // a lock that, unlike ghinstallation's, a caller can stop waiting for
}

func (a *App) newTokenSource(installation int64, send roundTripper) *tokenSource {
	s := &tokenSource{lock: make(chan struct{}, 1)}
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

func (s *tokenSource) token(ctx context.Context, transport *ghinstallation.Transport) (string, error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	token, err := transport.Token(ctx)
	if err != nil {
		return "", fmt.Errorf("getting a token for installation %d: %w", transport.InstallationID(), tokenError(err))
	}
	return token, nil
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
	sendWith := func(transport *ghinstallation.Transport, req *http.Request) (resp *http.Response, stale bool, err error) {
		token, err := s.token(req.Context(), transport)
		if err != nil {
			return nil, false, err
		}
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err = next(req)
		_, stale = hasStatus(err, http.StatusUnauthorized)
		return resp, stale, err
	}
	return func(req *http.Request) (*http.Response, error) {
		transport := s.transport.Load()
		resp, stale, err := sendWith(transport, req)
		if stale {
			// Calls that were refused together share one new token.
			s.transport.CompareAndSwap(transport, s.newTransport())
			resp, _, err = sendWith(s.transport.Load(), req)
		}
		return resp, err
	}
}
