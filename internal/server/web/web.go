// Package web serves the pages, the JSON API and set-up. [SetUp] is for a server
// that has no credentials yet, and [Handler] for one that has.
//
// The rules:
//
//   - A run's link opens that one run, and leads to no other, while GitHub says that
//     the repository is public or the admin has chosen [OpenLinks]. It opens nothing
//     of a repository that was removed.
//   - All else is for people who have signed in, and holds only repositories that
//     GitHub says they can read. Any other is answered as if it did not exist.
//   - Pages are made here, whole. They have no script, no inline style, and load
//     nothing from another origin.
//   - Outside text goes through a [report.Text] or through plain, and stays text.
//   - A list is paged, or is cut and says so.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
)

// Config is what the pages need.
type Config struct {
	Store *store.Store
	App   *github.App
	Log   *slog.Logger

	Mirrors *git.Mirrors // these two are lent to the doctor
	Reports *sources.Cache

	PublicURL              string
	ClientID, ClientSecret string
	RunLinks               RunLinks
}

type site struct {
	Config
	*renderer
	now func() time.Time

	oauth      github.SignIn
	sessions   cookie[session]
	signIns    cookie[signIn]
	readers    *readerCache
	visibility *visibility
	rendering  *semaphore.Weighted // runs' pages
	checkups   checkups
}

// Handler serves every route but the webhook's and those for operations.
func Handler(ctx context.Context, c Config) (http.Handler, error) { return handler(ctx, c, time.Now) }

func handler(ctx context.Context, c Config, now func() time.Time) (http.Handler, error) {
	secret, err := c.Store.Secret(ctx, "session key")
	if err != nil {
		return nil, err
	}
	public, err := url.Parse(c.PublicURL)
	if err != nil {
		return nil, errors.New("the public URL is not a web address; give the right one with --public-url")
	}
	secure := strings.HasPrefix(strings.ToLower(c.PublicURL), "https:")
	s := &site{
		Config: c, renderer: newRenderer(public.EscapedPath(), c.Log), now: now, readers: newReaderCache(c.App), visibility: newVisibility(c.App),
		checkups:  newCheckups(),
		rendering: semaphore.NewWeighted(maxRendering),
		oauth:     github.SignIn{App: c.App, ClientID: c.ClientID, ClientSecret: c.ClientSecret, CallbackURL: c.PublicURL + callbackPath},
		sessions:  newCookie[session](secret, "exitcheck-session", sessionLife, secure),
		signIns:   newCookie[signIn](secret, "exitcheck-sign-in", signInLife, secure),
	}

	router := s.router()
	router.Get("/keys", s.pageHandler(s.keys))
	router.Get("/runs/{id}", s.pageHandler(s.run))
	router.Get("/runs/{id}/artifact", s.pageHandler(s.artifact))
	router.Get(startPath, s.pageHandler(s.start))
	router.Get(startPath+"/ruleset.json", s.pageHandler(s.serveRuleset))
	router.Get("/setup/{token}", s.pageHandler(s.afterSetUp))
	router.Post("/setup/{token}", s.pageHandler(s.afterSetUp))
	router.Get("/sign-in", s.pageHandler(s.beginSignIn))
	router.Get(callbackPath, s.pageHandler(s.finishSignIn))
	router.Post("/sign-out", s.pageHandler(s.signOut))

	router.Get("/", s.pageHandler(restricted(s.signedIn, s.home)))
	router.Get("/waiting", s.pageHandler(restricted(s.signedIn, s.waiting)))
	router.Get("/orgs/{owner}", s.pageHandler(restricted(s.signedIn, s.organisation)))
	router.Get("/repos/{owner}/{name}", s.pageHandler(restricted(s.signedIn, s.runs)))
	router.Get("/repos/{owner}/{name}/checkpoints", s.pageHandler(restricted(s.signedIn, s.checkpoints)))
	router.Get("/repos/{owner}/{name}"+startPath, s.pageHandler(restricted(s.signedIn, s.checklist)))
	router.Get("/repos/{owner}/{name}/tasks/{task}", s.pageHandler(restricted(s.signedIn, s.task)))
	router.Route(apiPath, s.api)
	router.NotFound(s.pageHandler(func(http.ResponseWriter, *http.Request) error { return errNotFound }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Links have the public URL's path, which no proxy takes off for a browser that is at the listener itself.
		if public.Path != "" && strings.HasPrefix(r.URL.Path, public.Path+"/") && !router.Match(chi.NewRouteContext(), r.Method, r.URL.Path) {
			routeWithout(public.Path, router).ServeHTTP(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	}), nil
}

func (s *site) pageHandler(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := serve(w, r); {
		case errors.Is(err, errSignedOut) && s.ClientID == "":
			s.refuse(w, frame{}, errNoSignIn)
		case errors.Is(err, errSignedOut), errors.Is(err, errRunSignedOut), errors.Is(err, errRunNoSignIn):
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.refuse(w, frame{SignIn: s.signInLink(r)}, s.refusalFor(r, err))
		case err != nil:
			s.refuse(w, s.frame(r, ""), s.refusalFor(r, err))
		}
	}
}

// restricted finds out who is asking before anything is looked up, so a stranger learns nothing from the answer.
func restricted(identify func(*http.Request) (*reader, error), serve func(http.ResponseWriter, *http.Request, *reader) error) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		who, err := identify(r)
		if err != nil {
			return err
		}
		return serve(w, r, who)
	}
}
