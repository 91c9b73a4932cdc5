package githubtest

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// Web is the kind of a call to one of GitHub's pages, or to OAuth.
const Web CallKind = "web"

// browser is the state of the pages that a person's browser passes through.
type browser struct {
	login      string
	grants     map[string]oauthGrant // by code
	tokens     map[string]userToken
	proposed   map[string]Registered // by code
	registered Registered
}

func newBrowser() browser {
	return browser{grants: map[string]oauthGrant{}, tokens: map[string]userToken{}, proposed: map[string]Registered{}}
}

type oauthGrant struct {
	person              *account
	redirect, challenge string
}

// Registered is a manifest that a browser posted.
type Registered struct {
	Owner string `json:"-"`

	Name        string `json:"name"`
	URL         string `json:"url"`
	RedirectURL string `json:"redirect_url"`
	SetupURL    string `json:"setup_url"`
	Public      bool   `json:"public"`
	Hook        struct {
		URL    string `json:"url"`
		Active bool   `json:"active"`
	} `json:"hook_attributes"`
	CallbackURLs []string          `json:"callback_urls"`
	Permissions  map[string]string `json:"default_permissions"`
	Events       []string          `json:"default_events"`
}

// BrowseAs says who is signed in to GitHub in every browser; at first it is [DefaultUser].
// They have already authorised the App, so signing in to it takes no click.
func (s *Server) BrowseAs(login string) {
	defer s.edit()()
	s.browser.login = login
}

// Registered returns the manifest whose code was last converted. From then on deliveries go to its hook.
func (s *Server) Registered() Registered {
	defer s.look()()
	return s.browser.registered
}

var registrationPage = regexp.MustCompile(`^POST (?:/organizations/([^/]+))?/settings/apps/new$`)

// pageOf returns the page that a request is for, or nil.
func (s *Server) pageOf(r *http.Request) func(*request) reply {
	line := r.Method + " " + r.URL.Path
	if match := registrationPage.FindStringSubmatch(line); match != nil {
		return func(q *request) reply { return s.propose(q, match[1]) }
	}
	return map[string]func(*request) reply{
		"GET /login/oauth/authorize":                         s.authorize,
		"POST /login/oauth/access_token":                     s.exchange,
		"GET /github-apps/" + AppSlug + "/installations/new": s.installInBrowser,
	}[line]
}

func withQuery(address string, query url.Values) string { return address + "?" + query.Encode() }

func redirect(to string) reply {
	return reply{status: http.StatusFound, header: http.Header{"Location": {to}}}
}

func (s *Server) propose(q *request, organisation string) reply {
	defer s.step()()
	form, _ := url.ParseQuery(string(q.body)) // what cannot be read holds no manifest
	proposed := Registered{Owner: cmp.Or(organisation, s.person(s.browser.login).login)}
	const maxName = 34
	if json.Unmarshal([]byte(form.Get("manifest")), &proposed) != nil || proposed.URL == "" || proposed.RedirectURL == "" || len(proposed.Name) > maxName {
		s.violate(q, "posts a manifest that GitHub would refuse")
		return invalid("Invalid GitHub App configuration")
	}
	code := rand.Text()
	s.browser.proposed[code] = proposed
	// GitHub pings a new App at once, before anyone has its secret.
	if proposed.Hook.Active && s.browser.registered.Owner == "" {
		s.hook.urls = []string{proposed.Hook.URL}
		s.post(message{event: "ping"}, object{"zen": "Measure twice.", "hook_id": AppID})
	}
	back := withQuery(proposed.RedirectURL, url.Values{"code": {code}, "state": {q.query("state")}})
	return rawReply("text/html; charset=utf-8", fmt.Appendf(nil,
		`<!doctype html><title>Stand-in GitHub</title><link rel="icon" href="data:,"><a id="create" href="%s">Create GitHub App for %s</a>`,
		html.EscapeString(back), html.EscapeString(proposed.Owner)))
}

func (s *Server) convertManifest(q *request) reply {
	proposed, ok := s.browser.proposed[q.params["code"]]
	if !ok {
		return notFound()
	}
	delete(s.browser.proposed, q.params["code"])
	s.browser.registered, s.manifest = proposed, manifest{proposed.Permissions, proposed.Events}
	if proposed.Hook.Active {
		s.hook.urls = []string{proposed.Hook.URL}
	}
	return jsonReply(http.StatusCreated, s.appJSON(s.self).with(object{
		"client_id": ClientID, "client_secret": ClientSecret, "webhook_secret": s.hook.secret, "pem": string(s.PrivateKey()),
	}))
}

// installInBrowser installs a registered App on all of its owner's repositories.
func (s *Server) installInBrowser(*request) reply {
	registered := s.Registered()
	if registered.Owner == "" {
		return notFound()
	}
	end := s.look()
	installation := s.installationOn(s.account(registered.Owner, organisation))
	end()
	if installation == nil {
		installation = s.Install(registered.Owner)
	}
	return redirect(withQuery(registered.SetupURL, url.Values{"installation_id": {strconv.FormatInt(installation.ID, 10)}, "setup_action": {"install"}}))
}

func (s *Server) authorize(q *request) reply {
	defer s.edit()()
	back, registered := q.query("redirect_uri"), s.browser.registered
	switch {
	case q.query("client_id") != ClientID:
		return notFound()
	case back == "" || registered.Owner != "" && !slices.Contains(registered.CallbackURLs, back):
		return invalid("The redirect_uri is not associated with this application.")
	case q.query("code_challenge") != "" && q.query("code_challenge_method") != "S256":
		return invalid("The code_challenge_method must be S256.")
	}
	code := rand.Text()
	s.browser.grants[code] = oauthGrant{s.person(s.browser.login), back, q.query("code_challenge")}
	return redirect(withQuery(back, url.Values{"code": {code}, "state": {q.query("state")}}))
}

// exchange refuses with status 200, and answers in JSON only if asked to.
func (s *Server) exchange(q *request) reply {
	defer s.edit()()
	form, _ := url.ParseQuery(string(q.body)) // what cannot be read holds no credentials
	grant, granted := s.browser.grants[form.Get("code")]
	delete(s.browser.grants, form.Get("code"))
	proof := sha256.Sum256([]byte(form.Get("code_verifier")))

	field, value := "error", ""
	switch {
	case form.Get("client_id") != ClientID || form.Get("client_secret") != ClientSecret:
		value = "incorrect_client_credentials"
	case !granted || grant.challenge != "" && grant.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		value = "bad_verification_code"
	case form.Get("redirect_uri") != grant.redirect:
		value = "redirect_uri_mismatch"
	default:
		field, value = "access_token", s.newUserToken("ghu_", userToken{person: grant.person, ofApp: true})
	}
	if q.Header.Get("Accept") != "application/json" {
		return rawReply("application/x-www-form-urlencoded", []byte(url.Values{field: {value}}.Encode()))
	}
	return jsonReply(http.StatusOK, object{field: value})
}
