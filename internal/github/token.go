package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// signing sends requests as the App itself, each with a fresh JWT.
func (a *App) signing(next sender) sender {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(next, a.id, a.key)
	return func(req *http.Request) (*http.Response, error) {
		return signer.RoundTrip(req.Clone(req.Context())) // it writes to the headers
	}
}

// A tokenSource keeps one installation's token. ghinstallation cannot be told
// to drop a token, so the whole keeper is replaced.
type tokenSource struct {
	newKeeper func() *ghinstallation.Transport
	keeper    atomic.Pointer[ghinstallation.Transport]
	turn      chan struct{} // a lock that, unlike the keeper's, a caller can stop waiting for
}

func (a *App) newTokenSource(installation int64, send sender) *tokenSource {
	s := &tokenSource{turn: make(chan struct{}, 1)}
	s.newKeeper = func() *ghinstallation.Transport {
		// A keeper writes to its signer, so none is shared.
		signer := ghinstallation.NewAppsTransportFromPrivateKey(send, a.id, a.key)
		signer.BaseURL = a.apiURL.String()
		return ghinstallation.NewFromAppsTransport(signer, installation)
	}
	s.forget()
	return s
}

func (s *tokenSource) forget() { s.keeper.Store(s.newKeeper()) }

func (s *tokenSource) token(ctx context.Context, keeper *ghinstallation.Transport) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	token, err := keeper.Token(ctx)
	if err != nil {
		return "", fmt.Errorf("getting a token for installation %d: %w", keeper.InstallationID(), tokenError(err))
	}
	return token, nil
}

// tokenError keeps a failure to get a token from being read as the answer to
// the call that needed it.
func tokenError(err error) error {
	if failed, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && failed.RootCause != nil {
		err = failed.RootCause
	}
	if f, ok := errors.AsType[*fault](err); ok {
		return &fault{cause: f.cause, sent: false}
	}
	if errors.Is(err, ErrNotFound) {
		return ErrGone
	}
	return err
}

// authorizing sends requests as the installation. GitHub has done nothing when
// it answers 401, so a write too is safe to send again.
func (s *tokenSource) authorizing(next sender) sender {
	sendWith := func(keeper *ghinstallation.Transport, req *http.Request) (resp *http.Response, stale bool, err error) {
		token, err := s.token(req.Context(), keeper)
		if err != nil {
			return nil, false, err
		}
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err = next(req)
		_, stale = refused(err, http.StatusUnauthorized)
		return resp, stale, err
	}
	return func(req *http.Request) (*http.Response, error) {
		keeper := s.keeper.Load()
		resp, stale, err := sendWith(keeper, req)
		if stale {
			// Calls that were refused together share one new token.
			s.keeper.CompareAndSwap(keeper, s.newKeeper())
			resp, _, err = sendWith(s.keeper.Load(), req)
		}
		return resp, err
	}
}
