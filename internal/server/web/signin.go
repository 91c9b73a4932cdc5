package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/text"
)

const (
	callbackPath = "/sign-in/callback"

	sessionLife = 8 * time.Hour // as long as GitHub's token lasts
	signInLife  = 15 * time.Minute
	maxNext     = 1000
)

// A session is kept in the browser alone, so the database holds nobody's token.
type session struct{ Login, Token string }

// A signIn is a sign-in that is under way. GitHub is not told which page it leads to, since that may be a run's link.
type signIn struct {
	State, Verifier string
	Next            []byte // as a string, JSON's escapes could make the cookie too large for a browser
}

var errNoSignIn = &refusal{http.StatusNotImplemented, "Signing in is not set up",
	"To let people sign in, the admin starts the server with `--client-id` and `--client-secret-file`."}

// frame offers to sign in and come back, or names who has.
func (s *site) frame(r *http.Request, title string) frame {
	if current, ok := s.sessions.get(r, s.now()); ok {
		return frame{Title: title, Login: current.Login}
	}
	return frame{Title: title, SignIn: s.signInLink(r)}
}

// signInLink is at the public URL, whichever name this page was reached by: GitHub returns there, and the cookie must too.
func (s *site) signInLink(r *http.Request) string {
	switch {
	case s.ClientID == "":
		return ""
	case r.Method != http.MethodGet || strings.HasPrefix(r.URL.Path, "/sign-in"):
		return s.PublicURL + "/sign-in"
	}
	return s.PublicURL + "/sign-in?" + url.Values{"next": {r.URL.RequestURI()}}.Encode()
}

func (s *site) beginSignIn(w http.ResponseWriter, r *http.Request) error {
	if s.ClientID == "" {
		return errNoSignIn
	}
	begun := signIn{State: rand.Text(), Verifier: rand.Text() + rand.Text(), Next: []byte("/")}
	// It is only ever put after the public URL, where a path cannot lead to another site.
	if next, err := url.ParseRequestURI(r.URL.Query().Get("next")); err == nil && next.Scheme == "" && strings.HasPrefix(next.Path, "/") && len(next.RequestURI()) <= maxNext {
		begun.Next = []byte(next.RequestURI())
	}
	if err := s.signIns.set(w, begun, s.now()); err != nil {
		return err
	}
	http.Redirect(w, r, s.oauth.URL(begun.State, begun.Verifier), http.StatusSeeOther)
	return nil
}

func (s *site) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	failed := func(why string) error {
		return &refusal{http.StatusBadRequest, "You are not signed in", report.Text(why)}
	}
	begun, ok := s.signIns.get(r, s.now())
	if !ok || !sameSecret(r.URL.Query().Get("state"), begun.State) {
		return failed("This sign-in began in another browser or tab, or too long ago. Sign in again.")
	}
	s.signIns.clear(w)
	code := r.URL.Query().Get("code")
	if code == "" {
		return failed("GitHub did not let the App know who you are. Sign in again, and authorise it.")
	}
	token, err := s.oauth.Token(r.Context(), code, begun.Verifier)
	if errors.Is(err, github.ErrInvalid) {
		return failed(text.Code(err.Error()) + " Sign in again. If this lasts, the admin should check the App's client secret and callback URL.")
	} else if err != nil {
		return errors.Join(errGitHubDown, err)
	}
	who, err := s.readers.get(r.Context(), token, s.now())
	if err != nil {
		return err
	}
	if err := s.sessions.set(w, session{who.login, token}, s.now()); err != nil {
		return err
	}
	http.Redirect(w, r, s.PublicURL+string(begun.Next), http.StatusSeeOther)
	return nil
}

// signOut records the session's end, so that every replica refuses a copy of the cookie, and revokes the token too.
func (s *site) signOut(w http.ResponseWriter, r *http.Request) error {
	// Another site's form comes without the cookie, and so signs nobody out.
	if current, ok := s.sessions.get(r, s.now()); ok {
		ctx := context.WithoutCancel(r.Context())
		err := s.Store.WithPriority().EndSession(ctx, tokenDigest(current.Token), s.now().Add(sessionLife))
		ctx, cancel := context.WithTimeout(ctx, briefWait)
		defer cancel()
		if err := s.oauth.Revoke(ctx, current.Token); err != nil {
			s.Log.WarnContext(ctx, "cannot revoke the token of someone who signed out", "login", current.Login, "error", err)
		}
		if err != nil {
			return err // the cookie stays, so that they can try again
		}
		s.sessions.clear(w)
	}
	http.Redirect(w, r, s.link(), http.StatusSeeOther)
	return nil
}

// signedIn returns whose session a request has, or errSignedOut.
func (s *site) signedIn(r *http.Request) (*reader, error) {
	current, ok := s.sessions.get(r, s.now())
	if !ok {
		return nil, errSignedOut
	}
	if ended, err := s.Store.SessionEnded(r.Context(), tokenDigest(current.Token)); err != nil {
		return nil, err
	} else if ended {
		return nil, errSignedOut
	}
	return s.readers.get(r.Context(), current.Token, s.now())
}
