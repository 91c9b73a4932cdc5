package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	server "exitcheck/internal/judge/address"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/text"
)

const (
	// registrationLife is as long as GitHub keeps a manifest's code.
	registrationLife = time.Hour
	maxForm          = 16 << 10
	maxAddress       = 500
)

// SetUpConfig is what the set-up pages need.
type SetUpConfig struct {
	Secret []byte // from which the link is made
	Log    *slog.Logger

	PublicURL, GitHubURL     string
	PublicFixed, GitHubFixed bool // by a setting, so that the page does not ask

	// Keep stores a new App and makes the server that App. From then on these pages must no longer be served.
	Keep func(Registered) error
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
}

// choices are what the admin enters.
type choices struct{ Organisation, GitHubURL, PublicURL string }

// A registration is under way in one browser.
type registration struct {
	choices
	State string
}

var (
	errNotSetUp = &refusal{http.StatusServiceUnavailable, "Exitcheck is not set up yet", "If this server is yours, open the link that `exitcheck serve` printed when it started."}
	errStray    = &refusal{http.StatusBadRequest, "This registration did not start here",
		"It began in another browser, or over an hour ago. Open the set-up link again. If GitHub has already made an App, delete that one in its settings."}
)

// SetUp returns the pages of a server that has no credentials, and the link that opens them.
func SetUp(c SetUpConfig) (pages http.Handler, link string) {
	s := &setUp{c, newRenderer(c.PublicURL, c.Log), fmt.Sprintf("%.16x", sha256.Sum256(c.Secret))}
	router := s.router()
	router.Get("/setup/done", s.step(s.finish))
	router.Get("/setup/{token}", s.step(s.invited(s.ask)))
	router.Post("/setup/{token}", s.step(s.invited(s.confirm)))
	router.NotFound(s.step(func(http.ResponseWriter, *http.Request) error { return errNotSetUp }))
	return router, c.PublicURL + "/setup/" + s.token
}

func (s *setUp) step(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			s.refuse(w, frame{}, s.refusalFor(r, err))
		}
	}
}

func (s *setUp) invited(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !sameSecret(param(r, "token"), s.token) {
			return errNotSetUp
		}
		// A form then tells its origin, and still not the link.
		w.Header().Set("Referrer-Policy", "strict-origin")
		return serve(w, r)
	}
}

// pending is not Secure: set-up may well be done over a tunnel to the listener, and the cookie holds no credential.
func (s *setUp) pending() cookie[registration] {
	return newCookie[registration](s.Secret, "exitcheck-setup", registrationLife, false)
}

type setUpForm struct {
	choices
	AskGitHub, AskPublic bool
	Faults               []error
}

func (s *setUp) form() setUpForm {
	form := setUpForm{choices: choices{GitHubURL: s.GitHubURL}, AskGitHub: !s.GitHubFixed, AskPublic: !s.PublicFixed}
	if !form.AskPublic {
		form.PublicURL = s.PublicURL
	}
	return form
}

func (s *setUp) ask(w http.ResponseWriter, _ *http.Request) error {
	render(s.renderer, w, http.StatusOK, "setup", frame{Title: "Set up"}, s.form())
	return nil
}

// confirm shows what will be registered. Without script, only a second form can take the manifest to GitHub.
func (s *setUp) confirm(w http.ResponseWriter, r *http.Request) error {
	if r.Body = http.MaxBytesReader(w, r.Body, maxForm); r.ParseForm() != nil {
		return badRequest(fmt.Sprintf("The form cannot be read, or is past the limit of %d KiB.", maxForm>>10))
	}
	form := s.form()
	if form.Faults = form.fill(r.PostForm); len(form.Faults) > 0 {
		render(s.renderer, w, http.StatusBadRequest, "setup", frame{Title: "Set up"}, form)
		return nil
	}
	begun := registration{form.choices, rand.Text()}
	manifest, err := manifestFor(form.choices, originOf(r)+s.link("setup", "done"))
	if err != nil {
		return err
	}
	asked, err := permissions()
	if err = errors.Join(err, s.pending().set(w, begun, time.Now())); err != nil {
		return err
	}
	// The rule on forms covers redirects too, and GitHub may send the admin on to their company's sign-in.
	scheme, _, _ := strings.Cut(form.GitHubURL, ":")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy+" "+scheme+":")
	render(s.renderer, w, http.StatusOK, "register", frame{Title: "Register the App"}, struct {
		choices
		Action, Manifest, Back string
		Permissions            []permission
	}{form.choices, github.RegistrationURL(form.GitHubURL, form.Organisation, begun.State), manifest, s.link("setup", s.token), asked})
	return nil
}

// originOf returns the address at which the browser reached this server. The public one may not lead here yet.
func originOf(r *http.Request) string {
	if origin := webLink(r.Header.Get("Origin")); origin != "" {
		return origin
	}
	return "http://" + r.Host
}

var accountName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,99}$`)

// fill takes what was entered. An address that is refused is not shown again, since it may hold a password.
func (f *setUpForm) fill(entered url.Values) (faults []error) {
	f.Organisation = strings.TrimPrefix(strings.TrimSpace(entered.Get("organisation")), "@")
	if f.Organisation != "" && !accountName.MatchString(f.Organisation) {
		f.Organisation, faults = "", append(faults, errors.New("the organisation is its name in GitHub's addresses, such as acme"))
	}
	if f.AskGitHub {
		if address, err := github.WebURL(entered.Get("github")); err != nil {
			faults = append(faults, err)
		} else {
			f.GitHubURL = address
		}
	}
	if f.AskPublic {
		switch address := strings.TrimRight(strings.TrimSpace(entered.Get("public")), "/"); {
		case webLink(address) == "" || strings.ContainsAny(address, "?#"):
			faults = append(faults, errors.New("the public URL must be like https://exitcheck.example.com"))
		case server.IsLoopback(address) && !server.IsLoopback(f.GitHubURL):
			faults = append(faults, errors.New("GitHub cannot deliver to a loopback address: give the public URL of a proxy or a tunnel that leads here"))
		default:
			f.PublicURL = address
		}
	}
	if len(f.PublicURL) > maxAddress || len(f.GitHubURL) > maxAddress {
		faults = append(faults, fmt.Errorf("an address is past the limit of %d characters", maxAddress))
	}
	return faults
}

func (s *setUp) finish(w http.ResponseWriter, r *http.Request) error {
	begun, ok := s.pending().get(r, time.Now())
	if !ok || !sameSecret(r.URL.Query().Get("state"), begun.State) {
		return errStray
	}
	// The code works once, so a browser that hangs up must not end the call.
	issued, err := github.ConvertManifest(context.WithoutCancel(r.Context()), begun.GitHubURL, r.URL.Query().Get("code"))
	if errors.Is(err, github.ErrNotFound) {
		return &refusal{http.StatusBadRequest, "GitHub does not know this registration", "Its code is used, or over an hour old. Open the set-up link again."}
	} else if err != nil {
		return &refusal{http.StatusBadGateway, "GitHub did not give the App's credentials", report.Text(text.Code(err.Error()) + " Reload this page to try again.")}
	}
	if err := s.Keep(Registered{issued, begun.GitHubURL, begun.PublicURL}); err != nil {
		s.Log.ErrorContext(r.Context(), "cannot finish set-up", "app", issued.AppID, "error", err)
		return &refusal{http.StatusInternalServerError, "The App is registered, but this server cannot use it", report.Text(text.Code(err.Error()) +
			" Mend that and start the server again. If it prints a set-up link, delete the App on GitHub and register another.")}
	}
	s.pending().clear(w)
	http.Redirect(w, r, s.root+startPath, http.StatusSeeOther)
	return nil
}
