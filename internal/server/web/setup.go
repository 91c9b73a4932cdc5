package web

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

const (
	maxForm  = 16 << 10
	donePath = "/setup/done"
	// codeSetting holds the digest of the code that made this server's App. It tells a repeated return from a second App's.
	codeSetting = "set-up code"
)

// SetUpConfig is what the set-up pages need.
type SetUpConfig struct {
	Secret    []byte // from which the link is made
	Store     *store.Store
	Log       *slog.Logger
	Transport http.RoundTripper // with which the server calls its own public URL; nil for the usual one

	PublicURL, GitHubURL     string
	PublicFixed, GitHubFixed bool // by a setting, so that the page does not ask

	// Keep stores a new App and makes the server that App. After an error it may be called again.
	Keep func(Registered) error
	// Ended reports whether any replica has an App by now. If this one has, it also returns its pages.
	Ended func(context.Context) (ended bool, pages http.Handler, err error)
}

// Registered is an App that set-up has registered.
type Registered struct {
	github.Credentials
	GitHubURL, PublicURL string
}

type setUp struct {
	SetUpConfig
	*renderer
	token string

	finishing sync.Mutex                    // so that the second of a double click waits for the first
	issued    map[string]github.Credentials // by code, until they are stored, since GitHub gives them once
}

var (
	errNotSetUp     = &refusal{http.StatusServiceUnavailable, "Exitcheck is not set up yet", "If this server is yours, open the link that `exitcheck serve` printed when it started."}
	errWrongLink    = &refusal{http.StatusServiceUnavailable, "Exitcheck is not set up yet", "This is not its set-up link. Copy the whole link that `exitcheck serve` printed when it last started."}
	errFormTooLong  = badRequest("The form cannot be read, or is too long. Go back, and shorten what you entered.")
	errNoDatabase   = &refusal{http.StatusServiceUnavailable, "The database does not answer", "Nothing is lost. Reload this page when it does."}
	errOtherReplica = &refusal{http.StatusServiceUnavailable, "Another replica is set up",
		"Copy the folder `app` from its data folder into this one's. If you have made a second App on GitHub since then, no server uses it, so delete it there."}
	errStray = &refusal{http.StatusBadRequest, "This browser did not start this registration",
		"GitHub has made the App, but this server does not have it yet. Within the hour, open this same address in the browser in which you filled in the form. " +
			"Otherwise delete that App on GitHub, under Settings, Developer settings, GitHub Apps, and open the set-up link again."}
)

// ownPath matches the end of a path that is for these pages. Whatever is before it belongs to a public URL that may not be known yet.
var ownPath = lazy.Regexp(`^(.*)/(?:setup|assets)/[^/]+$`)

// SetUp returns the pages of a server that has no credentials, and the link that opens them.
// Their links are all relative, so they work under any path, through a proxy or not.
func SetUp(c SetUpConfig) (pages http.Handler, link string) {
	s := &setUp{SetUpConfig: c, renderer: newRenderer(".", c.Log), token: fmt.Sprintf("%.16x", sha256.Sum256(c.Secret)), issued: map[string]github.Credentials{}}
	router := s.router()
	router.Get(donePath, func(w http.ResponseWriter, r *http.Request) {
		s.finishing.Lock()
		defer s.finishing.Unlock()
		s.step(s.finish)(w, r)
	})
	router.Get("/setup/{token}", s.step(s.invited(s.show)))
	router.Post("/setup/{token}", s.step(s.invited(s.submit)))
	router.HandleFunc(webhookPath, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Exitcheck is not set up yet, so it has no secret to check a delivery with.", http.StatusServiceUnavailable)
	})
	router.NotFound(s.step(func(http.ResponseWriter, *http.Request) error { return errNotSetUp }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(probeHeader) != "" {
			s.answerProbe(w, r)
		} else if match := ownPath.FindStringSubmatch(r.URL.Path); match != nil {
			routeWithout(match[1], router).ServeHTTP(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	}), c.PublicURL + "/setup/" + s.token
}

// step ends set-up once any replica has an App, or this one would register a second App.
func (s *setUp) step(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ended, pages, err := s.Ended(r.Context())
		switch {
		case err != nil:
			s.Log.ErrorContext(r.Context(), "cannot tell whether set-up has ended", "error", err)
			err = errNoDatabase
		case pages != nil:
			routeWithout("", pages).ServeHTTP(w, r)
		case ended:
			err = errOtherReplica
		default:
			err = serve(w, r)
		}
		if err != nil {
			s.refuse(w, frame{}, s.refusalFor(r, err))
		}
	}
}

func (s *setUp) invited(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !sameSecret(param(r, "token"), s.token) {
			return errWrongLink
		}
		// The form then tells this server its whole address, and GitHub only its origin.
		w.Header().Set("Referrer-Policy", "strict-origin-when-cross-origin")
		return serve(w, r)
	}
}

// submit only keeps the form and redirects. Every page is then a GET, to which Back and Reload can return.
func (s *setUp) submit(w http.ResponseWriter, r *http.Request) error {
	if r.Body = http.MaxBytesReader(w, r.Body, maxForm); r.ParseForm() != nil {
		return errFormTooLong
	}
	state, err := s.saveDraft(w, r)
	if err == nil {
		redirect(w, s.link(s.token)+"?check="+state)
	}
	return err
}

// redirect leaves a relative address as it is. http.Redirect would resolve it against a path that a proxy has shortened.
func redirect(w http.ResponseWriter, to string) {
	w.Header().Set("Location", to)
	w.WriteHeader(http.StatusSeeOther)
}

// show checks a draft, or else shows the form with what was last typed into it.
func (s *setUp) show(w http.ResponseWriter, r *http.Request) error {
	if state := r.URL.Query().Get("check"); state != "" {
		if d, ok := s.draft(r, state); ok {
			return s.check(w, r, d)
		}
		s.refuse(w, frame{}, &refusal{http.StatusBadRequest, "This browser does not have that form",
			"Set-up keeps the form in a cookie for a day. Allow cookies for this site, and fill it in again."}, action{"Fill in the form", s.link(s.token)})
		return nil
	}
	typed := choices{GitHubURL: s.GitHubURL}
	if d, ok := s.draft(r, r.URL.Query().Get("edit")); ok {
		typed = d.choices
	} else if drafts := s.drafts(r); len(drafts) > 0 {
		typed = drafts[0].choices
	}
	s.form(w, http.StatusOK, typed, fieldFaults{})
	return nil
}

func (s *setUp) form(w http.ResponseWriter, status int, typed choices, faults fieldFaults) {
	if s.PublicFixed {
		typed.PublicURL = s.PublicURL
	}
	render(s.renderer, w, status, "setup", frame{Title: "Set up"}, struct {
		choices
		Faults               fieldFaults
		AskGitHub, AskPublic bool
	}{typed, faults, !s.GitHubFixed, !s.PublicFixed})
}

// check shows what will be registered. Without script, only a second form can take the manifest to GitHub.
func (s *setUp) check(w http.ResponseWriter, r *http.Request, d draft) error {
	chosen, faults := s.resolve(d.choices)
	var doubt report.Text
	if faults == (fieldFaults{}) {
		var certain bool
		if doubt, certain = s.probe(r.Context(), chosen.PublicURL); certain {
			faults.PublicURL = doubt.Plain()
		}
	}
	if faults != (fieldFaults{}) {
		s.form(w, http.StatusBadRequest, d.choices, faults)
		return nil
	}
	manifest, err := manifestFor(chosen, d.Base+donePath)
	if err != nil {
		return err
	}
	asked, err := permissions()
	if err != nil {
		return err
	}
	// The rule on forms covers redirects too, and GitHub may send the admin on to their company's sign-in.
	scheme, _, _ := strings.Cut(chosen.GitHubURL, ":")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy+" "+scheme+":")
	render(s.renderer, w, http.StatusOK, "register", frame{Title: "Register the App"}, struct {
		choices
		Action, Manifest, Edit, Again string
		Permissions                   []permission
		Doubt                         report.Text
		Unencrypted, PublicFixed      bool
	}{
		chosen, github.RegistrationURL(chosen.GitHubURL, chosen.Organisation, d.state), manifest,
		s.link(s.token) + "?edit=" + d.state, s.link(s.token) + "?check=" + d.state,
		asked, doubt, address.Server(chosen.PublicURL).Unencrypted(), s.PublicFixed,
	})
	return nil
}

func (s *setUp) finish(w http.ResponseWriter, r *http.Request) error {
	code := r.URL.Query().Get("code")
	d, ok := s.draft(r, r.URL.Query().Get("state"))
	chosen, faults := s.resolve(d.choices)
	if !ok || faults != (fieldFaults{}) {
		return errStray
	}
	// The code works once, so a browser that hangs up must not end the work.
	ctx := context.WithoutCancel(r.Context())
	fail := func(status int, title, detail string, next ...action) error {
		s.refuse(w, frame{}, &refusal{status, title, report.Text(detail)}, next...)
		return nil
	}
	again := action{"Try again", s.link("done") + "?" + r.URL.RawQuery}

	issued, converted := s.issued[code]
	if !converted {
		var err error
		if issued, err = github.ConvertManifest(ctx, chosen.GitHubURL, code); errors.Is(err, github.ErrNotFound) {
			return fail(http.StatusBadRequest, "GitHub does not know this registration",
				"GitHub hands over an App's credentials once, and only within an hour of making it. The App is left behind, and keeps its name taken. Delete it, and register another.",
				action{"Delete the App on GitHub", github.AppsURL(chosen.GitHubURL, chosen.Organisation)}, action{"Register another", s.link(s.token) + "?edit=" + d.state})
		} else if err != nil {
			return fail(http.StatusBadGateway, "GitHub did not give the App's credentials",
				text.Code(err.Error())+". The App is made, so do not register another. Check that this server can reach GitHub, and try again within the hour.", again)
		}
		s.issued[code] = issued
	}
	err := s.Store.SaveSetting(ctx, codeSetting, tokenDigest(code))
	if err == nil {
		err = s.Keep(Registered{issued, chosen.GitHubURL, chosen.PublicURL})
	}
	if err != nil {
		s.Log.ErrorContext(ctx, "cannot finish set-up", "app", issued.AppID, "error", err)
		return fail(http.StatusInternalServerError, "The App is registered, but this server cannot use it yet",
			text.Code(err.Error())+". Mend that and try again, without restarting the server, which holds the App's credentials in memory. "+
				"If it restarts and prints a set-up link, the App is left behind: delete it on GitHub, and register another.", again)
	}
	delete(s.issued, code)
	for _, d := range s.drafts(r) {
		s.cookieOf(d.state).clear(w)
	}
	redirect(w, ".."+startPath)
	return nil
}

// afterSetUp answers the set-up link, and GitHub's return, once the server has an App.
func (s *site) afterSetUp(w http.ResponseWriter, r *http.Request) error {
	used, err := s.Store.Setting(r.Context(), codeSetting)
	why := &refusal{http.StatusGone, "Exitcheck is set up already", "The set-up link works only until then."}
	switch code := r.URL.Query().Get("code"); {
	case err != nil:
		return err
	case sameSecret(tokenDigest(code), used):
		redirect(w, ".."+startPath)
		return nil
	case code != "":
		why.Detail = report.Text(fmt.Sprintf("This server is App %d, and stays so. The App that you have just made is left behind, and nothing uses it. "+
			"Delete it on GitHub, under Settings, Developer settings, GitHub Apps, where each App shows its id.", s.App.ID()))
	}
	s.refuse(w, s.frame(r, ""), why, action{"Go to the next steps", s.link("start")})
	return nil
}
