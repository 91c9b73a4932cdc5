package web

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"exitcheck/internal/judge/address"
	"exitcheck/internal/server/github"
	"exitcheck/text/lazy"
)

const (
	draftCookie = "exitcheck-setup-"
	// draftLife outlasts GitHub's hour, which begins only when the admin confirms there.
	draftLife = 24 * time.Hour
	maxDrafts = 8
	// maxDraft is what fits into a cookie once it is sealed.
	maxDraft = 2500
)

// choices are what the admin enters.
type choices struct{ Organisation, GitHubURL, PublicURL string }

// A draft is one filled-in form. Each has a cookie of its own, so that no tab spoils another's.
type draft struct {
	choices        // as they were typed
	Base    string // the address at which the browser reached this server, since the public one may not lead here yet
	Sent    time.Time

	state string // which names the cookie, and which GitHub sends back
}

// cookieOf is not Secure: set-up may well be done over a tunnel to the listener, and the cookie holds no credential.
func (s *setUp) cookieOf(state string) cookie[draft] {
	return newCookie[draft](s.Secret, draftCookie+state, draftLife, false)
}

// drafts returns those of a browser, the newest first.
func (s *setUp) drafts(r *http.Request) (found []draft) {
	for _, sent := range r.Cookies() {
		if state, ours := strings.CutPrefix(sent.Name, draftCookie); ours {
			if d, ok := s.cookieOf(state).get(r, time.Now()); ok {
				d.state = state
				found = append(found, d)
			}
		}
	}
	slices.SortFunc(found, func(a, b draft) int { return b.Sent.Compare(a.Sent) })
	return found
}

func (s *setUp) draft(r *http.Request, state string) (draft, bool) {
	d, ok := s.cookieOf(state).get(r, time.Now())
	d.state = state
	return d, ok
}

// userInfo matches a user name and a password in an address. They are neither kept nor shown again.
var userInfo = lazy.Regexp(`(^|//)[^/]*@`)

// saveDraft keeps a form as it was typed, and returns its state.
func (s *setUp) saveDraft(w http.ResponseWriter, r *http.Request) (string, error) {
	typed := func(field string) string {
		return userInfo.ReplaceAllString(strings.TrimSpace(r.PostForm.Get(field)), "${1}xxx@")
	}
	d := draft{choices: choices{strings.TrimSpace(r.PostForm.Get("organisation")), typed("github"), typed("public")}, Sent: time.Now()}
	d.Base = s.baseOf(r, d.choices)
	if data, _ := json.Marshal(d); len(data) > maxDraft {
		return "", errFormTooLong
	}
	earlier := s.drafts(r)
	for _, old := range earlier[min(len(earlier), maxDrafts-1):] {
		s.cookieOf(old.state).clear(w)
	}
	state := rand.Text()
	return state, s.cookieOf(state).set(w, d, d.Sent)
}

// baseOf returns what stands before "/setup/" in the browser's address bar. A proxy may have taken a path off, which only the Referer still has.
func (s *setUp) baseOf(r *http.Request, typed choices) string {
	if base, _, ok := strings.Cut(webLink(r.Referer()), "/setup/"+s.token); ok {
		return base
	}
	origin := webLink(r.Header.Get("Origin"))
	if origin == "" {
		origin = "http://" + r.Host
	}
	if chosen, _ := s.resolve(typed); strings.HasPrefix(chosen.PublicURL, origin+"/") {
		return chosen.PublicURL
	}
	return origin
}

// fieldFaults say, for each field, why it cannot be right.
type fieldFaults choices

var accountName = lazy.Regexp(`^[A-Za-z0-9][\w-]{0,99}$`)

// resolve returns what would be registered, from what was typed and from the settings.
func (s *setUp) resolve(typed choices) (chosen choices, faults fieldFaults) {
	if chosen.Organisation = strings.TrimPrefix(typed.Organisation, "@"); chosen.Organisation != "" && !accountName.MatchString(chosen.Organisation) {
		faults.Organisation = "Give the organisation's name as it is in GitHub's addresses, such as acme."
	}

	if chosen.GitHubURL = s.GitHubURL; !s.GitHubFixed {
		var err error
		if chosen.GitHubURL, err = github.WebURL(typed.GitHubURL); err != nil {
			faults.GitHubURL = "That cannot be used: " + err.Error() + "."
		} else if _, err := address.Parse(chosen.GitHubURL); err != nil {
			faults.GitHubURL = "GitHub's address " + err.Error() + "."
		}
	}

	if s.PublicFixed {
		typed.PublicURL = s.PublicURL
	}
	public, err := address.Parse(typed.PublicURL)
	switch chosen.PublicURL = string(public); {
	case err != nil:
		faults.PublicURL = "The public URL " + err.Error() + "."
	case address.IsLoopback(chosen.PublicURL) && !address.IsLoopback(chosen.GitHubURL):
		faults.PublicURL = "GitHub cannot deliver to a loopback address. Give the public URL of a proxy or a tunnel that leads here."
	case isPrivate(chosen.PublicURL) && (chosen.GitHubURL == "https://github.com" || strings.HasSuffix(chosen.GitHubURL, ".ghe.com")):
		faults.PublicURL = "GitHub cannot deliver into a private network. Give the public URL of a proxy or a tunnel that leads here."
	}
	return chosen, faults
}

// privateName matches a name that public DNS never has.
var privateName = lazy.Regexp(`^[^.]+$|\.(local|internal|lan|home\.arpa)\.?$`)

func isPrivate(public string) bool {
	parsed, err := url.Parse(public)
	if err != nil {
		return false
	}
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return ip.IsPrivate() || !ip.IsGlobalUnicast()
	}
	return privateName.MatchString(parsed.Hostname())
}
