package web_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/html"

	"exitcheck/internal/judge/address"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/web"
)

type (
	files    = githubtest.Files
	proposal = githubtest.Proposal
)

const (
	agent      = "Copilot"
	maintainer = servertest.Maintainer
	scoped     = "version: 1\nconditions:\n  - scope: {allow: [src/]}\n  - {name: Migrations, when: [src/db/], approval: {}}\n"
)

// world starts a server that people can sign in to.
func world(t *testing.T, options ...servertest.Option) *servertest.World {
	w := servertest.New(t, options...)
	w.Config.Credentials.ClientID, w.Config.Credentials.ClientSecret = githubtest.ClientID, githubtest.ClientSecret
	restart(w)
	return w
}

func restart(w *servertest.World) {
	w.Stop()
	w.Start()
}

// propose has an agent change one path, and returns once that is judged.
func propose(w *servertest.World, repo *githubtest.Repo, title, path string) *githubtest.Pull {
	pr := repo.Open(proposal{By: agent, Title: title, Files: files{path: title}})
	w.Settle()
	return pr
}

// A replica is more pages on a world's database, with a clock that the test moves.
type replica struct {
	URL   string
	ahead atomic.Int64
}

func (r *replica) advance(d time.Duration) { r.ahead.Add(int64(d)) }

// replicaOf serves at an address of its own, which is the public URL unless a change says otherwise.
func replicaOf(t *testing.T, w *servertest.World, changes ...func(*web.Config)) *replica {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	r := &replica{URL: "http://" + front.Listener.Addr().String()}
	app, err := github.NewApp(github.Config{URL: w.URL, AppID: githubtest.AppID, PrivateKey: w.PrivateKey()})
	must(t, err)
	config := web.Config{Store: w.Store, App: app, Log: w.Config.Log, PublicURL: r.URL, ClientID: githubtest.ClientID, ClientSecret: githubtest.ClientSecret}
	for _, change := range changes {
		change(&config)
	}
	front.Config.Handler, err = web.HandlerAt(t.Context(), config, func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) })
	must(t, err)
	front.Start()
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A visitor keeps cookies. Like a browser's, they go to every port of a host.
type visitor struct {
	t      *testing.T
	base   string
	client *http.Client
	header http.Header
}

func visit(t *testing.T, base string) *visitor {
	jar, err := cookiejar.New(nil)
	must(t, err)
	stayLocal := func(req *http.Request, _ []*http.Request) error {
		if !address.IsLoopback(req.URL.String()) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return &visitor{t, base, &http.Client{Jar: jar, CheckRedirect: stayLocal, Transport: &http.Transport{DisableKeepAlives: true}}, http.Header{}}
}

func signIn(t *testing.T, w *servertest.World, base, login string) *visitor {
	t.Helper()
	w.BrowseAs(login)
	v := visit(t, base)
	v.get("/sign-in").is(http.StatusOK).has(login, "Sign out")
	return v
}

// stepwise returns the same visitor, stopping at each redirect.
func (v *visitor) stepwise() *visitor {
	client := *v.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &visitor{v.t, v.base, &client, v.header}
}

func (v *visitor) get(address string) page { v.t.Helper(); return v.do(http.MethodGet, address, nil) }

func (v *visitor) post(address string, form url.Values) page {
	v.t.Helper()
	return v.do(http.MethodPost, address, form)
}

func (v *visitor) do(method, target string, form url.Values) page {
	v.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = v.base + target
	}
	if !address.IsLoopback(target) {
		v.t.Fatalf("%s is none of this test's servers", target)
	}
	req, err := http.NewRequestWithContext(v.t.Context(), method, target, strings.NewReader(form.Encode()))
	must(v.t, err)
	req.Header = v.header.Clone()
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := v.client.Do(req)
	must(v.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(v.t, err)
	return page{v.t, resp.Request, resp.StatusCode, resp.Header, string(body)}
}

type page struct {
	t       *testing.T
	request *http.Request // the last, after any redirects
	status  int
	header  http.Header
	body    string
}

func (p page) nodes() (list []*html.Node) {
	root, err := html.Parse(strings.NewReader(p.body))
	must(p.t, err)
	for node := range root.Descendants() {
		list = append(list, node)
	}
	return list
}

// text is what a reader sees, on one line.
func (p page) text() string {
	var b strings.Builder
	for _, node := range p.nodes() {
		if node.Type == html.TextNode {
			b.WriteString(node.Data)
		} else if node.Data != "code" && node.Data != "a" {
			b.WriteString(" ")
		}
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

// values returns an attribute of each such element that has it.
func (p page) values(element, attribute string) (list []string) {
	for _, node := range p.nodes() {
		for _, attr := range node.Attr {
			if node.Data == element && attr.Key == attribute {
				list = append(list, attr.Val)
			}
		}
	}
	return list
}

func (p page) links(containing string) (list []string) {
	for _, link := range p.values("a", "href") {
		if strings.Contains(link, containing) {
			list = append(list, link)
		}
	}
	return list
}

func (p page) is(status int) page {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: want status %d, got %d:\n%s", p.request.URL, status, p.status, p.text())
	}
	return p
}

// has requires the texts, in that order.
func (p page) has(texts ...string) page {
	p.t.Helper()
	rest := p.text()
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			p.t.Fatalf("%s: want %q, in order, of %q in:\n%s", p.request.URL, text, texts, p.text())
		}
	}
	return p
}

// lacks looks at the source, so it sees attributes too, and does not take text for markup.
func (p page) lacks(texts ...string) page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(p.body, text) {
			p.t.Errorf("%s shows %q:\n%s", p.request.URL, text, p.text())
		}
	}
	return p
}

func idOf(check githubtest.Check) string {
	return check.DetailsURL[strings.LastIndex(check.DetailsURL, "/")+1:]
}
