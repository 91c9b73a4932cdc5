package web_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"exitcheck"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/storetest"
	"exitcheck/internal/server"
)

// A bare server is started with no credentials.
type bare struct {
	URL, link string // the link is empty if it found some
	stop      func()
}

// onIntranet is a listener on loopback that gives a private network's address for its own.
type onIntranet struct{ net.Listener }

func (onIntranet) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 8080} }

func intranet(listener net.Listener) net.Listener { return onIntranet{listener} }

// onlyTestServers knows no name, so a made-up public URL is never looked up or called.
var onlyTestServers = &http.Transport{DialContext: func(ctx context.Context, network, target string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(target); host != "127.0.0.1" {
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	return new(net.Dialer).DialContext(ctx, network, target)
}}

func startBare(t *testing.T, config server.Config, disguises ...func(net.Listener) net.Listener) *bare {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	b, links := &bare{URL: "http://" + listener.Addr().String()}, make(chan string, 1)
	for _, disguise := range disguises {
		listener = disguise(listener)
	}
	config.Log, config.Invite = slog.New(slog.NewTextHandler(t.Output(), nil)), func(link string) { links <- link }
	config.ProbeTransport = onlyTestServers
	config.EvidenceTimeout, config.EscalationTimeout, config.SweepInterval = time.Hour, time.Hour, time.Hour
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := server.Run(ctx, config, listener); err != nil {
			t.Errorf("the server: %v", err)
		}
	})
	b.stop = func() { cancel(); running.Wait() }
	t.Cleanup(b.stop)
	visit(t, b.URL).get("/healthz").is(http.StatusOK)
	if len(links) > 0 {
		b.link = <-links
	}
	return b
}

// toGitHub fills in the set-up page and sends the manifest. It returns the address with which GitHub sends the browser back.
func toGitHub(v *visitor, link string, entered url.Values) string {
	v.t.Helper()
	return v.register(v.post(link, entered).is(http.StatusOK).has("Register the App", "leads to this server", "statuses write"))
}

func (v *visitor) register(form page) string {
	v.t.Helper()
	return v.post(form.values("form", "action")[0], url.Values{"manifest": form.values("input", "value")}).is(http.StatusOK).links("code=")[0]
}

func TestSetUpFromNothingToARequiredCheck(t *testing.T) {
	t.Parallel()
	gh, dir := githubtest.New(t), t.TempDir()
	b := startBare(t, server.Config{DataDir: dir})
	admin := visit(t, b.URL)
	admin.post("/webhook", nil).is(http.StatusServiceUnavailable)
	admin.get("/readyz").is(http.StatusServiceUnavailable)
	for _, address := range []string{"/", "/setup", "/setup/guess", "/runs/x"} {
		admin.get(address).is(http.StatusServiceUnavailable).has("not set up yet").lacks(filepath.Base(b.link))
	}
	admin.post("/setup/guess", url.Values{"public": {b.URL}}).is(http.StatusServiceUnavailable)
	admin.get(b.link).is(http.StatusOK).has("Organisation", "Public URL", "GitHub")

	target, err := url.Parse(b.URL)
	must(t, err)
	proxy := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer proxy.Close()
	back := toGitHub(admin, b.link, url.Values{"organisation": {" acme "}, "github": {gh.URL}, "public": {proxy.URL + "/"}})

	// Only the browser that began may finish, and only with its own state.
	visit(t, b.URL).get(back).is(http.StatusBadRequest).has("did not start this registration", "open this same address", "delete that App").lacks(filepath.Base(b.link))
	admin.get(back + "x").is(http.StatusBadRequest)
	if calls := gh.Calls().Matching("conversions"); len(calls) > 0 {
		t.Fatalf("converted: %s", calls)
	}
	admin.get(strings.Replace(back, "code=", "code=x", 1)).is(http.StatusBadRequest).has("does not know this registration", "left behind", "Delete the App on GitHub", "Register another")
	outage := gh.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "conversions"})
	_, code, _ := strings.Cut(strings.Split(back, "&")[0], "code=")
	if failed := admin.get(back).is(http.StatusBadGateway).has("do not register another", "Try again"); strings.Contains(failed.text(), code) {
		t.Errorf("the page shows the code: %s", failed.text())
	}
	outage.Lift()
	next := admin.get(back).is(http.StatusOK).has("Install the App To do", "exitcheck init", "exitcheck init --write --server "+proxy.URL, "Require the check").lacks("Needs a fix")

	var want struct {
		Permissions map[string]string `yaml:"default_permissions"`
		Events      []string          `yaml:"default_events"`
	}
	must(t, yaml.Unmarshal([]byte(exitcheck.Manifest()), &want))
	got := gh.Registered()
	if !cmp.Equal(got.Permissions, want.Permissions) || !cmp.Equal(got.Events, want.Events) || got.Public || got.Owner != "acme" || got.Hook.URL != proxy.URL+"/webhook" {
		t.Errorf("registered %+v", got)
	}

	admin.get("/readyz").is(http.StatusOK)
	for _, path := range []string{"/healthz", "/readyz", "/start", "/api/v1/openapi.yaml"} {
		admin.do(http.MethodHead, path, nil).is(http.StatusOK)
	}
	admin.post("/webhook", nil).is(http.StatusUnauthorized)
	admin.get(b.link).is(http.StatusGone).has("set up already", "Go to the next steps")
	admin.get(back).is(http.StatusOK).has("Install the App")
	must(t, filepath.WalkDir(filepath.Join(dir, "app"), func(name string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(name)
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))

	repo := gh.Repo("acme/payments").Grant("read", githubtest.DefaultUser)
	repo.Push("main", githubtest.Commit{Files: files{".github/exitcheck.yml": scoped}})
	admin.get(next.links("/installations/new")[0]).has("Install the App Done", "See deliveries arrive Done")
	check := repo.Open(proposal{By: agent, Files: files{"Makefile": ""}}).WaitCheck("failure")
	if !strings.HasPrefix(check.DetailsURL, proxy.URL) {
		t.Errorf("the check links to %s", check.DetailsURL)
	}
	admin.get("/sign-in").is(http.StatusOK).has("payments")

	b.stop()
	again := startBare(t, server.Config{DataDir: dir}, intranet)
	gh.DeliverTo(again.URL + "/webhook")
	check = repo.Open(proposal{By: agent, Files: files{"src/pay.go": ""}}).WaitCheck("success")
	if again.link != "" || !strings.HasPrefix(check.DetailsURL, proxy.URL) {
		t.Errorf("the next start offers %q, and links to %s", again.link, check.DetailsURL)
	}

	again.stop()
	must(t, os.RemoveAll(filepath.Join(dir, "app")))
	third := startBare(t, server.Config{DataDir: dir})
	visit(t, third.URL).get(strings.TrimPrefix(b.link, b.URL)).is(http.StatusServiceUnavailable)
}

func TestTheSetUpFormAsksOnlyWhatIsUnknown(t *testing.T) {
	t.Parallel()
	b := startBare(t, server.Config{DataDir: t.TempDir()})
	admin := visit(t, b.URL)
	const public = "https://exitcheck.example.com"
	for want, entered := range map[string]url.Values{
		"https://github.com/settings/apps/new?state=":                            {"public": {public}},
		"https://github.com/organizations/acme/settings/apps/new?state=":         {"public": {public}, "organisation": {"@acme"}, "github": {"https://github.com/"}},
		"https://github.example.com/organizations/acme/settings/apps/new?state=": {"public": {public}, "organisation": {"acme"}, "github": {"https://github.example.com/api/v3"}},
	} {
		if got := admin.post(b.link, entered).is(http.StatusOK).values("form", "action")[0]; !strings.HasPrefix(got, want) {
			t.Errorf("want %s, got %s", want, got)
		}
	}
	for want, entered := range map[string]url.Values{
		"must be like":           {"public": {"exitcheck.example.com"}},
		"holds a user name":      {"public": {"https://admin:hunter2@exitcheck.example.com"}},
		"https twice":            {"public": {"https://" + public}},
		"comma":                  {"public": {"https://exitcheck,example.com"}},
		"ends in /webhook":       {"public": {public + "/webhook"}},
		"into a private network": {"public": {"https://exitcheck.internal"}},
		"GitHub's address has http or https twice": {"public": {public}, "github": {"https://https://github.example.com"}},
		"cannot deliver":            {"public": {"http://localhost:8080"}},
		"a loopback address":        {"public": {"http://[::1]:8080"}},
		"as it is in GitHub's":      {"public": {public}, "organisation": {"../acme"}},
		"a user name or a password": {"public": {public}, "github": {"https://admin:hunter2@github.example.com"}},
		"limit of 500":              {"public": {public + "/" + strings.Repeat("a", 500)}},
		"too long":                  {"public": {strings.Repeat("a", 20_000)}},
	} {
		admin.post(b.link, entered).is(http.StatusBadRequest).has(want).lacks("hunter2")
	}
	admin.post(b.link, url.Values{"organisation": {"Acme Inc"}}).has("such as acme.", "The public URL must be like")

	// What GitHub may well accept is only warned of.
	admin.post(b.link, url.Values{"public": {"http://exitcheck.example.com"}}).is(http.StatusOK).has("DNS does not know exitcheck.example.com", "plain HTTP", "on no organisation", "Register anyway")
	admin.post(b.link, url.Values{"public": {"https://exitcheck.internal"}, "github": {"https://github.example.com"}, "organisation": {"acme"}}).is(http.StatusOK).lacks("plain HTTP", "on no organisation")

	// A listener's address is no public one, even if it is not loopback.
	b = startBare(t, server.Config{DataDir: t.TempDir()}, intranet)
	visit(t, b.URL).get("/setup/" + filepath.Base(b.link)).has("Public URL")

	b = startBare(t, server.Config{DataDir: t.TempDir(), PublicURL: public, Credentials: server.Credentials{GitHubURL: "https://github.example.com"}})
	link, printed := strings.CutPrefix(b.link, public)
	admin = visit(t, b.URL)
	if fields := admin.get(link).values("input", "name"); !printed || len(fields) != 1 {
		t.Errorf("%s asks for %v", b.link, fields)
	}
	admin.post(link, url.Values{"public": {"https://other.example.com"}, "github": {"https://other.example.com"}}).has("github.example.com", public).lacks("other.example.com")
}

func TestReplicasShareASetUp(t *testing.T) {
	t.Parallel()
	gh, database := githubtest.New(t), storetest.Postgres(t)
	firstDir, secondDir := t.TempDir(), t.TempDir()
	first, second := startBare(t, server.Config{DataDir: firstDir, DatabaseURL: database}), startBare(t, server.Config{DataDir: secondDir, DatabaseURL: database})

	// One takes the form and the other the return, for a person's own account.
	admin := visit(t, first.URL)
	back := toGitHub(admin, strings.Replace(first.link, first.URL, second.URL, 1), url.Values{"github": {gh.URL}, "public": {first.URL}})
	admin.get(strings.Replace(back, second.URL, first.URL, 1)).is(http.StatusOK)
	if owner := gh.Registered().Owner; owner != githubtest.DefaultUser {
		t.Errorf("the owner is %s", owner)
	}

	admin.get(second.URL + "/readyz").is(http.StatusServiceUnavailable)
	admin.get(second.link).is(http.StatusServiceUnavailable).has("Another replica is set up")
	must(t, os.CopyFS(filepath.Join(secondDir, "app"), os.DirFS(filepath.Join(firstDir, "app"))))
	for ticks, deadline := time.Tick(20*time.Millisecond), time.Now().Add(time.Minute); admin.get(second.URL+"/readyz").status != http.StatusOK; {
		if (<-ticks).After(deadline) {
			t.Fatal("the second replica never went live")
		}
	}
}

func TestTheRulesetIsOneThatGitHubTakes(t *testing.T) {
	t.Parallel()
	w := world(t)
	v := visit(t, w.Config.PublicURL)
	body := []byte(v.get(v.get("/start").links("ruleset")[0]).is(http.StatusOK).body)
	var ruleset struct {
		Enforcement string
		Source      string `json:"source_type"`
		Rules       []struct {
			Parameters struct {
				Strict bool `json:"strict_required_status_checks_policy"`
				Checks []struct {
					Context string
					App     int64 `json:"integration_id"`
				} `json:"required_status_checks"`
			}
		}
	}
	must(t, json.Unmarshal(body, &ruleset))
	rule := ruleset.Rules[len(ruleset.Rules)-1].Parameters
	if ruleset.Enforcement != "active" || ruleset.Source != "Repository" || !rule.Strict || rule.Checks[0].Context != githubtest.CheckName || rule.Checks[0].App != githubtest.AppID {
		t.Errorf("got %s", body)
	}

	description, err := openapi3.NewLoader().LoadFromFile("../../../../shared/github/rest-subset.json")
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("EXITCHECK_TEST_ALL") != "1" {
		t.Skipf("GitHub's description is absent: %v", err)
	}
	must(t, err)
	var decoded map[string]any
	must(t, json.Unmarshal(body, &decoded))
	must(t, description.Paths.Value("/repos/{owner}/{repo}/rulesets").Post.RequestBody.Value.Content.Get("application/json").Schema.Value.VisitJSON(decoded))
}
