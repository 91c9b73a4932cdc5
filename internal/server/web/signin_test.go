package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/web"
)

func TestSigningInLeadsBackAndNowhereElse(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Repo("acme/payments", scoped)
	w.BrowseAs(maintainer)
	v := visit(t, w.Config.PublicURL)
	asked := v.get("/repos/acme/payments?verdict=reject").is(http.StatusUnauthorized)
	if got := v.get(asked.links("/sign-in")[0]).is(http.StatusOK).request.URL.RequestURI(); got != "/repos/acme/payments?verdict=reject" {
		t.Errorf("came back to %s", got)
	}
	if calls := w.Calls().Matching("payments").Matching("web"); len(calls) > 0 {
		t.Errorf("GitHub was told where the visitor was going: %s", calls)
	}

	for _, next := range []string{"https://example.com/", "//example.com", `/\example.com`, "@example.com", ".example.com", "javascript:alert(1)", "/\r\nLocation: x", "*", "/" + strings.Repeat("&", 990)} {
		step := v.stepwise()
		at := step.get("/sign-in?next=" + url.QueryEscape(next))
		for range 2 { // to GitHub, and back
			at = step.get(at.header.Get("Location"))
		}
		if to := at.is(http.StatusSeeOther).header.Get("Location"); !strings.HasPrefix(to, w.Config.PublicURL+"/") {
			t.Errorf("next=%q leads to %s", next, to)
		}
		for _, line := range step.get("/sign-in?next=" + url.QueryEscape(next)).header.Values("Set-Cookie") {
			if len(line) > 4096 {
				t.Errorf("a browser would drop a cookie of %d bytes", len(line))
			}
		}
	}
}

func TestACallbackCountsOnlyInTheBrowserThatBegan(t *testing.T) {
	t.Parallel()
	w := world(t)
	r := replicaOf(t, w)
	begin := func() (*visitor, string) {
		v := visit(t, r.URL).stepwise()
		return v, v.get(v.get("/sign-in").header.Get("Location")).header.Get("Location")
	}
	_, callback := begin()
	other, othersCallback := begin()
	visit(t, r.URL).get(callback).is(http.StatusBadRequest).has("another browser")
	other.get(callback).is(http.StatusBadRequest).has("another browser")

	// A code taken from someone else is of no use under one's own state.
	code, _, _ := strings.Cut(callback, "&state=")
	_, state, _ := strings.Cut(othersCallback, "&state=")
	other.get(code + "&state=" + state).is(http.StatusBadRequest).has("bad_verification_code")
	other.get("/").is(http.StatusUnauthorized)

	one, callback := begin()
	one.get(strings.Replace(callback, "code=", "error=", 1)).is(http.StatusBadRequest).has("authorise it")
	one, callback = begin()
	r.advance(16 * time.Minute)
	one.get(callback).is(http.StatusBadRequest).has("too long ago")

	wrong := replicaOf(t, w, func(c *web.Config) { c.ClientSecret = "mistyped" })
	visit(t, wrong.URL).get("/sign-in").is(http.StatusBadRequest).has("incorrect_client_credentials", "client secret").lacks("mistyped")
}

func TestCookiesAreSealedAndFitTheScheme(t *testing.T) {
	t.Parallel()
	w := world(t)
	for public, secure := range map[string]bool{"https://exitcheck.example.com": true, "http://exitcheck.example.com": false} {
		r := replicaOf(t, w, func(c *web.Config) { c.PublicURL = public })
		v := visit(t, r.URL).stepwise()
		v.client.Jar = nil
		began := v.get("/sign-in")
		pending, err := http.ParseSetCookie(began.header.Get("Set-Cookie"))
		must(t, err)
		callback := v.get(began.header.Get("Location")).header.Get("Location")
		v.header.Set("Cookie", pending.Name+"="+pending.Value)
		session, err := http.ParseSetCookie(v.get(strings.TrimPrefix(callback, public)).is(http.StatusSeeOther).header.Values("Set-Cookie")[1])
		must(t, err)
		for _, c := range []*http.Cookie{pending, session} {
			if !c.HttpOnly || c.SameSite != http.SameSiteLaxMode || c.Secure != secure || strings.HasPrefix(c.Name, "__Host-") != secure {
				t.Errorf("at %s: %s", public, c)
			}
		}
		for value, want := range map[string]int{
			session.Value: http.StatusOK, pending.Value: http.StatusUnauthorized, session.Value[4:]: http.StatusUnauthorized, "": http.StatusUnauthorized,
		} {
			v.header.Set("Cookie", session.Name+"="+value)
			v.get("/").is(want)
		}
	}
}

func TestASessionWorksOnEveryReplicaUntilItEnds(t *testing.T) {
	t.Parallel()
	w := world(t)
	w.Repo("acme/payments", scoped)
	other := replicaOf(t, w)
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	v.get(other.URL + "/").is(http.StatusOK).has("payments")

	copied := visit(t, w.Config.PublicURL)
	home, err := url.Parse(w.Config.PublicURL)
	must(t, err)
	copied.client.Jar.SetCookies(home, v.client.Jar.Cookies(home))

	// Another site's form comes without the cookie, and must not be answered by clearing it.
	if cleared := visit(t, w.Config.PublicURL).stepwise().post("/sign-out", nil).header.Values("Set-Cookie"); len(cleared) > 0 {
		t.Errorf("cleared %v", cleared)
	}
	v.get("/sign-out").is(http.StatusMethodNotAllowed)
	v.post("/sign-out", nil).is(http.StatusUnauthorized).has("Sign in with GitHub")
	copied.get("/").is(http.StatusUnauthorized)
	copied.get(other.URL + "/").is(http.StatusUnauthorized)
	if tokens := w.UserTokens(); len(tokens) > 0 {
		t.Errorf("%d tokens are not revoked", len(tokens))
	}

	v = signIn(t, w, other.URL, maintainer)
	other.advance(8*time.Hour - time.Minute)
	v.get("/").is(http.StatusOK)
	other.advance(time.Minute)
	v.get("/").is(http.StatusUnauthorized)
}

func TestAccessIsAskedForAgainWithinMinutes(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", scoped).Grant("read", "acme/team")
	team := w.Team("acme/team", "reader")
	r := replicaOf(t, w)
	v := signIn(t, w, r.URL, "reader")
	for range 3 {
		v.get("/repos/acme/payments").is(http.StatusOK)
	}
	if calls := w.Calls().Matching("/user/repos"); len(calls) != 1 {
		t.Errorf("asked: %s", calls)
	}

	team.Remove("reader")
	r.advance(3 * time.Minute)
	v.get("/repos/acme/payments").is(http.StatusNotFound)
	repo.Grant("read", "reader")
	r.advance(3 * time.Minute)
	v.get("/repos/acme/payments").is(http.StatusOK)

	outage := w.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "/user/repos"})
	r.advance(3 * time.Minute)
	v.get("/repos/acme/payments").is(http.StatusBadGateway).has("GitHub does not answer")
	outage.Lift()
	v.get("/repos/acme/payments").is(http.StatusOK)

	w.RevokeUserTokens()
	r.advance(3 * time.Minute)
	v.get("/repos/acme/payments").is(http.StatusUnauthorized).has("Sign in with GitHub")
}

func TestWithoutAClientARunNeedsAToken(t *testing.T) {
	t.Parallel()
	w := world(t)
	pr := propose(w, w.Repo("acme/payments", scoped), "Pay", "src/pay.go")
	v := visit(t, replicaOf(t, w, func(c *web.Config) { c.ClientID, c.ClientSecret = "", "" }).URL)
	v.get("/runs/"+idOf(pr.Check())).is(http.StatusUnauthorized).has("Bearer TOKEN", "--client-id").lacks("Sign in")
	visit(t, v.base).sends(w.PersonalToken(maintainer)).follows("/runs/"+idOf(pr.Check()), http.StatusOK)
	for _, address := range []string{"/", "/sign-in", "/repos/acme/payments"} {
		v.get(address).is(http.StatusNotImplemented).has("--client-id", "--client-secret-file")
	}
}

func TestBehindAProxyThatTakesOffAPath(t *testing.T) {
	t.Parallel()
	w := world(t)
	pr := propose(w, w.Repo("acme/payments", scoped), "Pay", "src/pay.go")
	r := replicaOf(t, w, func(c *web.Config) { c.PublicURL += "/gate" })
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	for _, address := range []string{"/", "/runs/" + idOf(pr.Check()), "/repos/acme/payments?cursor=OTk5OTk5OTk5OTk5OTk5OSB4", "/orgs/acme"} {
		page := v.get(r.URL + address).is(http.StatusOK)
		for _, link := range slices.Concat(page.values("a", "href"), page.values("link", "href"), page.values("img", "src"), page.values("form", "action")) {
			if strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "/gate/") {
				t.Errorf("%s links to %s", address, link)
			}
		}
	}
}
