package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/web"
)

const (
	// setUpSecret names what makes the set-up link unguessable. Replicas share it, so any of them can take each step.
	setUpSecret = "set-up link"
	// credentialsPoll is how often a server that is not set up looks for credentials that were copied from a replica.
	credentialsPoll = time.Second
)

// activateOrOfferSetUp starts judging if there are credentials, and otherwise offers set-up.
func (s *server) activateOrOfferSetUp(ctx context.Context) (err error) {
	if err := s.db.LockDataFolder(); err != nil {
		return err
	}
	// This finds a missing or an old git, which is better known before an App is registered.
	if s.mirrors, err = git.NewMirrors(filepath.Join(s.DataDir, "mirrors"), s.MirrorBudget); err != nil {
		return err
	}
	if s.Credentials.AppID != 0 {
		return s.activate(ctx, s.Credentials)
	}
	if err := s.activateStored(ctx); err != nil || s.live.Load() != nil {
		return err
	}
	githubURL, err := github.WebURL(s.Credentials.GitHubURL)
	if err != nil {
		return err
	}
	secret, err := s.db.Secret(ctx, setUpSecret)
	if err != nil {
		return err
	}
	var link string
	s.setUp, link = web.SetUp(web.SetUpConfig{
		Secret: secret, Store: s.db, Log: s.Log, Transport: s.ProbeTransport,
		PublicURL: s.PublicURL, PublicFixed: s.publicFixed, GitHubURL: githubURL, GitHubFixed: s.Credentials.GitHubURL != "",
		Keep: func(app web.Registered) error {
			// GitHub gives the credentials once, so they are kept even if the server is stopping.
			if stored, err := StoredCredentials(s.DataDir, ""); err != nil || stored.AppID != app.AppID {
				if err := storeCredentials(s.DataDir, app); err != nil {
					return err
				}
			}
			return s.activateStored(ctx)
		},
		Ended: func(ctx context.Context) (bool, http.Handler, error) { return s.setUpEnded(ctx, secret) },
	})
	s.Log.WarnContext(ctx, "not set up: deliveries are refused until the App is registered through the set-up link")
	if s.Invite != nil {
		s.Invite(link)
	}
	return nil
}

// setUpEnded reports whether any replica has had an App since the link was made from secret, and returns the pages if this one has.
func (s *server) setUpEnded(ctx context.Context, secret []byte) (bool, http.Handler, error) {
	s.activating.Lock() // or this replica, halfway through, would be taken for another
	defer s.activating.Unlock()
	if live := s.live.Load(); live != nil {
		return true, live.pages, nil
	}
	current, err := s.db.Setting(ctx, setUpSecret)
	// One that has stored the App, and failed to start with it, may try again.
	_, missing := StoredCredentials(s.DataDir, "")
	return current != string(secret) && missing != nil, nil, err
}

// activateStored starts judging with the stored credentials, if there are any and it has not started yet.
func (s *server) activateStored(ctx context.Context) error {
	s.activating.Lock()
	defer s.activating.Unlock()
	if s.live.Load() != nil || s.stopping.Load() {
		return nil
	}
	stored, err := StoredCredentials(s.DataDir, s.Credentials.GitHubURL)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Old logs hold the link. It must not work again if the credentials are ever lost.
	if err := s.db.SaveSetting(ctx, setUpSecret, rand.Text()+rand.Text()); err != nil {
		return err
	}
	return s.activate(ctx, stored)
}

// waitForStop returns when it is time to stop. Meanwhile it starts judging if credentials appear in the data folder.
func (s *server) waitForStop(ctx context.Context, failed <-chan error) error {
	ticks, lastError := time.Tick(credentialsPoll), ""
	for {
		if s.live.Load() != nil {
			ticks = nil
		}
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		case <-ticks:
			// They may be half copied, so a fault is no reason to stop.
			if err := s.activateStored(ctx); err != nil && err.Error() != lastError {
				lastError = err.Error()
				s.Log.ErrorContext(ctx, "cannot go live", "error", err)
			}
		}
	}
}

// localURL returns an address at which a browser on this machine reaches the listener.
func localURL(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return fmt.Sprintf("http://127.0.0.1:%d", address.Port)
	}
	return "http://" + listener.Addr().String()
}
