package web_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
)

// A front is a proxy that serves only beneath a path, and takes that off.
type front struct {
	URL    string // with the path
	behind atomic.Pointer[url.URL]
}

func startFront(t *testing.T, prefix string) *front {
	f := &front{}
	f.URL = serve(t, http.StripPrefix(prefix, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(f.behind.Load()) }})) + prefix
	return f
}

func (f *front) leadTo(t *testing.T, b *bare) {
	target, err := url.Parse(b.URL)
	must(t, err)
	f.behind.Store(target)
}

func serve(t *testing.T, handler http.Handler) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// at resolves one of the page's links, as a browser does.
func (p page) at(link string) string {
	target, err := p.request.URL.Parse(link)
	must(p.t, err)
	return target.String()
}

func TestSetUpTriesTheAddressFirst(t *testing.T) {
	t.Parallel()
	gh, b, other := githubtest.New(t), startBare(t, server.Config{DataDir: t.TempDir()}), startBare(t, server.Config{DataDir: t.TempDir()})
	answering := func(status int) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	hangsUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	try := func(public string) page {
		return visit(t, b.URL).post(b.link, url.Values{"organisation": {"acme"}, "github": {gh.URL}, "public": {public}})
	}

	try(b.URL).is(http.StatusOK).has("leads to this server", "Register on GitHub").lacks("anyway")
	try(b.URL+"/gate").is(http.StatusBadRequest).has("would arrive here as /gate/webhook", "have your proxy remove it")
	try(other.URL).is(http.StatusBadRequest).has("another Exitcheck server")
	for public, says := range map[string]string{
		answering(http.StatusOK):                 "Something else answered, with status 200",
		answering(http.StatusServiceUnavailable): "A load balancer",
		untrusted.URL:                            "certificate is not trusted",
		hangsUp:                                  "Nothing answered",
		"https" + strings.TrimPrefix(b.URL, "http"):                                    "speaks plain HTTP",
		serve(t, http.RedirectHandler(b.URL+"/webhook", http.StatusPermanentRedirect)): "GitHub follows no redirect",
	} {
		try(public).is(http.StatusOK).has("did not reach itself", says, "Register anyway").lacks("leads to this server")
	}
}

func TestAPublicURLWithAPathWorksHoweverTheLinkIsOpened(t *testing.T) {
	t.Parallel()
	for _, setting := range []bool{true, false} {
		for _, way := range []string{"through the proxy", "through the proxy with no Referer", "at the listener", "at the listener with the path"} {
			t.Run(fmt.Sprint(way, ", as a setting: ", setting), func(t *testing.T) {
				t.Parallel()
				gh, proxy, config := githubtest.New(t), startFront(t, "/tools/gate"), server.Config{DataDir: t.TempDir()}
				if setting {
					config.PublicURL = proxy.URL
				}
				b := startBare(t, config)
				proxy.leadTo(t, b)
				base := map[string]string{"at the listener": b.URL, "at the listener with the path": b.URL + "/tools/gate"}[way]
				if base == "" {
					base = proxy.URL
				}
				link, admin := base+"/setup/"+path.Base(b.link), visit(t, base)
				styled := func(p page) page {
					t.Helper()
					admin.get(p.at(p.values("link", "href")[1])).is(http.StatusOK)
					return p
				}
				styled(admin.get(link).is(http.StatusOK))
				if admin.header.Set("Origin", strings.TrimSuffix(base, "/tools/gate")); !strings.HasSuffix(way, "Referer") {
					admin.header.Set("Referer", link)
				}
				form := styled(admin.post(link, url.Values{"organisation": {"acme"}, "github": {gh.URL}, "public": {proxy.URL}}).is(http.StatusOK))
				admin.get(form.at(form.links("edit=")[0])).is(http.StatusOK).has("Organisation")
				back := admin.register(form)
				if !strings.HasPrefix(back, base+"/setup/done?") {
					t.Fatalf("GitHub returns to %s, and not beneath %s", back, base)
				}
				start := styled(admin.get(back).is(http.StatusOK).has("Install the App"))
				admin.get(start.at(start.links("ruleset.json")[0])).is(http.StatusOK)
				admin.get(start.at(start.links("/download/darwin-arm64")[0] + "-x")).has("not built for that platform")
				admin.get(b.URL + "/tools/gate/metrics").is(http.StatusNotFound) // or a proxy's rule against /metrics would miss it
				admin.get(start.links("/installations/new")[0]).has("See deliveries arrive Done")
			})
		}
	}
}

func TestTwoTabsAndADoubleClick(t *testing.T) {
	t.Parallel()
	gh, b := githubtest.New(t), startBare(t, server.Config{DataDir: t.TempDir()})
	admin := visit(t, b.URL)
	entered := func(organisation string) url.Values {
		return url.Values{"organisation": {organisation}, "github": {gh.URL}, "public": {b.URL}}
	}
	firstForm := admin.post(b.link, entered("acme"))
	first, second := admin.register(firstForm), toGitHub(admin, b.link, entered("other"))

	holds := func(p page, want ...string) {
		t.Helper()
		if got := p.values("input", "value"); !slices.Equal(got, want) {
			t.Errorf("the form holds %q, want %q", got, want)
		}
	}
	holds(admin.get(firstForm.at(firstForm.links("edit=")[0])), "acme", b.URL, gh.URL)
	holds(admin.get(b.link), "other", b.URL, gh.URL)
	holds(admin.post(b.link, url.Values{"organisation": {"Acme Inc"}, "public": {"https://gate,example.com"}, "github": {gh.URL}}), "Acme Inc", "https://gate,example.com", gh.URL)
	visit(t, b.URL).get(firstForm.request.URL.String()).is(http.StatusBadRequest).has("Allow cookies", "Fill in the form")

	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() {
			if p := admin.get(first); p.status != http.StatusOK || p.request.URL.Path != "/start" {
				t.Errorf("a click led to %d: %s", p.status, p.text())
			}
		})
	}
	clicks.Wait()
	admin.get(second).is(http.StatusGone).has("set up already", "left behind", "Delete it")
	if owner, calls := gh.Registered().Owner, gh.Calls().Matching("conversions"); owner != "acme" || len(calls) != 1 {
		t.Errorf("the App is %s's, after %s", owner, calls)
	}
}

func TestCredentialsThatCannotBeStoredAreNotLost(t *testing.T) {
	t.Parallel()
	gh, dir := githubtest.New(t), t.TempDir()
	b := startBare(t, server.Config{DataDir: dir})
	admin := visit(t, b.URL)
	back := toGitHub(admin, b.link, url.Values{"github": {gh.URL}, "public": {b.URL}})
	must(t, os.MkdirAll(filepath.Join(dir, "app", "in the way"), 0o700))
	failed := admin.get(back).is(http.StatusInternalServerError).has("cannot use it yet", "Try again")
	must(t, os.RemoveAll(filepath.Join(dir, "app")))
	admin.get(failed.at(failed.links("code=")[0])).is(http.StatusOK).has("Install the App", "A person owns this App")
}

func TestAWrongAddressCanBeCorrected(t *testing.T) {
	t.Parallel()
	gh, dir := githubtest.New(t), t.TempDir()
	b := startBare(t, server.Config{DataDir: dir})
	wrong := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	admin := visit(t, b.URL)
	back := admin.register(admin.post(b.link, url.Values{"organisation": {"acme"}, "github": {gh.URL}, "public": {wrong}}))
	start := admin.get(back).has("See deliveries arrive Needs a fix", "did not reach the server", "--public-url", "Webhook URL "+wrong+"/webhook")
	if want := gh.URL + "/organizations/acme/settings/apps/exitcheck"; !slices.Contains(start.values("a", "href"), want) {
		t.Errorf("no link to %s", want)
	}

	b.stop()
	const right = "https://exitcheck.example.com" // which nothing calls
	b = startBare(t, server.Config{DataDir: dir, PublicURL: right})
	visit(t, b.URL).get("/start").has("not set to this server's address", "Webhook URL "+right+"/webhook").lacks(wrong)
	stored, err := server.StoredCredentials(dir, "")
	must(t, err)
	if inUse := server.AddressInUse(dir, stored); inUse != right {
		t.Errorf("the doctor would go by %s", inUse)
	}
}
