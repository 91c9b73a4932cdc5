// Package servertest runs the real server against the stand-in GitHub, for tests.
//
//	w := servertest.New(t)
//	repo := w.Repo("acme/payments", "version: 1\nconditions: [scope: {allow: [src/]}]")
//	pr := repo.Open(githubtest.Proposal{By: "agent[bot]", Files: githubtest.Files{"README.md": "…"}})
//	pr.WaitCheck("failure", "is out of scope")
package servertest

import (
	"context"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"exitcheck/artifacts"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

// Maintainer has write access to every repository that a World makes.
const Maintainer = "maintainer"

// A World is a stand-in GitHub and a server that it delivers to.
type World struct {
	*githubtest.Server
	Config server.Config
	Store  *store.Store // the server's database

	t         testing.TB
	stop      func()
	behind    atomic.Pointer[url.URL] // the server's own address
	transport http.Transport
	installed map[string]*githubtest.Installation
}

// An Option changes how the server, or the stand-in, is set up.
type Option func(*server.Config, *githubtest.Options)

// New starts a world, which ends with the test.
func New(t testing.TB, options ...Option) *World {
	t.Helper()
	w := &World{t: t, installed: map[string]*githubtest.Installation{}, Config: server.Config{
		DataDir: t.TempDir(), Release: "test", Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		EvidenceTimeout: time.Hour, EscalationTimeout: time.Hour, SweepInterval: time.Hour,
	}}
	var standIn githubtest.Options
	for _, option := range options {
		option(&w.Config, &standIn)
	}
	w.Server = githubtest.New(t, standIn)
	secret := []byte(w.WebhookSecret())
	w.Config.Credentials = server.Credentials{
		GitHubURL: w.URL, AppID: githubtest.AppID, PrivateKey: w.PrivateKey(), Secrets: func() [][]byte { return [][]byte{secret} },
	}

	var err error
	if w.Store, err = store.Open(t.Context(), w.Config.DatabaseURL, w.Config.DataDir); err != nil {
		t.Fatal(err)
	}
	// A port that is given up may be taken by another test, so the public address is a proxy's.
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(w.behind.Load())
			r.Out.Host, r.Out.URL.RawQuery = r.In.Host, r.In.URL.RawQuery // a malformed query too
		},
		Transport: &w.transport, ErrorLog: log.New(io.Discard, "", 0),
	})
	w.Config.PublicURL = front.URL
	t.Cleanup(func() { w.Stop(); front.Close(); _ = w.Store.Close() })
	w.Start()
	return w
}

// Start starts the server. Its public address stays the same.
func (w *World) Start() {
	w.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	w.behind.Store(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func(config server.Config) {
		defer close(done)
		if err := server.Run(ctx, config, listener); err != nil {
			w.t.Errorf("the server: %v", err)
		}
	}(w.Config)
	w.stop = func() { cancel(); <-done }
	w.get("/healthz", http.Header{})
	w.DeliverTo(w.Config.PublicURL + "/webhook")
}

// Stop stops the server. Deliveries fail until it starts again.
func (w *World) Stop() {
	w.behind.Store(&url.URL{})
	w.transport.CloseIdleConnections()
	w.stop()
}

// Repo makes a repository with a contract, or none if it is empty, and any further files, and installs the App on its owner.
func (w *World) Repo(fullName, contract string, more ...githubtest.Files) *githubtest.Repo {
	w.t.Helper()
	files := githubtest.Files{"README.md": "# " + fullName + "\n"}
	if contract != "" {
		files[".github/exitcheck.yml"] = contract
	}
	for _, each := range more {
		for path, content := range each {
			files[path] = content
		}
	}
	repo := w.Server.Repo(fullName).Grant("write", Maintainer)
	repo.Push("main", githubtest.Commit{By: Maintainer, Message: "Start", Files: files})
	owner, _, _ := strings.Cut(fullName, "/")
	w.Installation(owner)
	w.Settle()
	return repo
}

// Installation returns the App's installation on an owner, installing it if need be.
func (w *World) Installation(owner string) *githubtest.Installation {
	if w.installed[owner] == nil {
		w.installed[owner] = w.Install(owner)
	}
	return w.installed[owner]
}

// Settle waits until the server has no work in hand or waiting. What it plans for later does not count.
func (w *World) Settle() {
	w.t.Helper()
	w.Until("the queue to empty", func() bool {
		backlog, err := w.Store.Backlog(w.t.Context())
		return err == nil && backlog.Waiting+backlog.Running == 0
	})
}

// Sweep has the server look for what it missed, and waits for the outcome.
func (w *World) Sweep() {
	w.t.Helper()
	if err := w.Store.Wake(w.t.Context(), store.Cause{}, store.Subject{Kind: store.Upkeep, Name: "sweep"}); err != nil {
		w.t.Fatal(err)
	}
	w.Settle()
}

// Until waits for something that gives no signal, such as a row in another process's database.
func (w *World) Until(what string, done func() bool) {
	w.t.Helper()
	for ticks, deadline := time.Tick(5*time.Millisecond), time.After(time.Minute); !done(); {
		select {
		case <-ticks:
		case <-deadline:
			w.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Get returns the body of one of the server's pages, given its path or its URL, as the
// Maintainer reads it with a token. Any status but 200 ends the test.
func (w *World) Get(path string) []byte {
	w.t.Helper()
	// The server remembers what a token can read, and there may be new repositories since the last.
	return w.get(path, http.Header{"Authorization": {"Bearer " + w.PersonalToken(Maintainer)}})
}

func (w *World) get(path string, header http.Header) []byte {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.Config.PublicURL+strings.TrimPrefix(path, w.Config.PublicURL), nil)
	if err != nil {
		w.t.Fatal(err)
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		w.t.Fatalf("GET %s: %s %v\n%s", path, response.Status, err, body)
	}
	return body
}

// Run downloads the run artifact that a check run names, and requires that it has the
// digest shown, is signed by one of the server's keys, and replays.
func (w *World) Run(check githubtest.Check) *artifacts.Run {
	w.t.Helper()
	data := w.Get(check.DetailsURL + "/artifact")
	if digest := artifacts.Digest(data); !strings.Contains(check.Summary, digest) {
		w.t.Fatalf("the check run does not show the artifact's digest, %s:\n%s", digest, check.Summary)
	}
	keys, err := artifacts.ParsePublicKeys(w.Get("/keys"))
	if err != nil {
		w.t.Fatal(err)
	}
	run, err := artifacts.Open(data, keys...)
	if err == nil {
		err = run.Replay()
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return run
}
