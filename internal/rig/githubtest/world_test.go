package githubtest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/google/go-github/v66/github"
)

// world is a stand-in with one repository, and the clients that the App would have.
type world struct {
	*Server
	t            *testing.T
	repo         *Repo
	installation *Installation
	token        string
	api, asApp   *github.Client
}

const (
	owner, name = "acme", "payments"
	repoPath    = "/repos/acme/payments"
)

func newWorld(t *testing.T, options ...Options) *world {
	t.Parallel()
	return populate(t, New(t, options...))
}

func populate(t *testing.T, s *Server) *world {
	w := &world{Server: s, t: t, repo: s.Repo(owner + "/" + name)}
	w.repo.Push("main", Commit{Files: Files{"README.md": "one\ntwo\nthree\nfour\nfive\n", "src/pay.go": "package pay\n"}})
	w.installation = s.Install(owner)
	w.token = w.installation.Token()
	client := func(transport http.RoundTripper) *github.Client {
		return ok(github.NewClient(&http.Client{Transport: transport}).WithEnterpriseURLs(s.URL, s.URL))
	}
	w.asApp = client(ok(ghinstallation.NewAppsTransport(s.site.Client().Transport, AppID, s.PrivateKey())))
	transport := ok(ghinstallation.New(s.site.Client().Transport, AppID, w.installation.ID, s.PrivateKey()))
	transport.BaseURL = s.APIURL()
	w.api = client(transport)
	return w
}

func ok[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func got[Value any](value Value, _ *github.Response, err error) Value { return ok(value, err) }

func equal[Value any](t *testing.T, got, want Value) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if !containsAll(text, parts) {
		t.Errorf("want all of %q in:\n%s", parts, text)
	}
}

func each[Item, Value any](items []Item, value func(Item) Value) []Value {
	var values []Value
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

func (w *world) open(path string) *Pull {
	return w.repo.Open(Proposal{By: "agent[bot]", Files: Files{path: "new\n"}})
}

// try makes one bare call with the world's token and follows no redirect.
// Headers come in pairs. A call that breaks has the status 0.
func (w *world) try(method, target, body string, headers ...string) reply {
	if strings.HasPrefix(target, "/") {
		target = w.APIURL() + target
	}
	request := ok(http.NewRequestWithContext(w.t.Context(), method, target, strings.NewReader(body)))
	request.Close = true // net/http would repeat a call that breaks on a reused connection
	request.Header.Set("Authorization", "token "+w.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := w.site.Client().Transport.RoundTrip(request)
	if err != nil {
		return reply{}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{}
	}
	return reply{response.StatusCode, response.Header, content}
}

func (w *world) get(target string, headers ...string) reply {
	return w.try(http.MethodGet, target, "", headers...)
}

func decoded[Value any](body []byte) (value Value) {
	must(json.Unmarshal(body, &value))
	return value
}

// listen receives deliveries as an App would, refusing those that are badly signed.
func (w *world) listen() *httptest.Server {
	secret := []byte(w.WebhookSecret())
	receiver := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, err := github.ValidatePayload(r, secret)
		if err != nil {
			out.WriteHeader(http.StatusUnauthorized)
		} else if _, err := github.ParseWebHook(github.WebHookType(r), body); err != nil {
			w.t.Errorf("go-github cannot read %s: %v", github.WebHookType(r), err)
		}
	}))
	w.t.Cleanup(receiver.Close)
	w.DeliverTo(receiver.URL)
	return receiver
}

func (d Delivery) kind() string { return strings.TrimSuffix(d.Event+"."+d.Action, ".") }

// heard returns the deliveries whose "event.action" starts with prefix.
func (w *world) heard(prefix string) []Delivery {
	return filter(w.Deliveries(), func(d Delivery) bool { return strings.HasPrefix(d.kind(), prefix) })
}

func lastHeard[Event any](w *world, prefix string) *Event {
	heard := w.heard(prefix)
	return decoded[*Event](heard[len(heard)-1].Body)
}

func tryGit(dir string, args ...string) (string, error) {
	command := exec.Command("git", args...)
	command.Dir, command.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "GIT_TERMINAL_PROMPT=0"}, gitEnvironment...)
	output, err := command.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	output, err := tryGit(dir, args...)
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return output
}

func cloneURL(r *Repo, token string) string {
	address := ok(url.Parse(r.CloneURL()))
	address.User = url.UserPassword("x-access-token", token)
	return address.String()
}

func needShared(t *testing.T) string {
	dir, err := sharedDir()
	if err != nil && os.Getenv("EXITCHECK_TEST_ALL") == "1" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("needs GitHub's description and payloads: %v", err)
	}
	return dir
}

// hangUp is a receiver that is down.
func (w *world) hangUp() *httptest.Server {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	w.t.Cleanup(receiver.Close)
	return receiver
}
