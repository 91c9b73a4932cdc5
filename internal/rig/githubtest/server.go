package githubtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Options are the settings of a stand-in. The zero value suits most stories.
type Options struct {
	Seed       uint64        // of every draw that a fault makes
	PageSize   int           // the most items on a page, whatever the client asks for; default 100
	RateLimit  int           // calls an installation may make in RateWindow; default 5000
	RateWindow time.Duration // default one hour
	TokenLife  time.Duration // default one hour
	Lag        time.Duration // how far behind the real clock the story's clock starts
	Patience   time.Duration // how long Wait waits; default 30 seconds
	Manifest   string        // the App's manifest; default app.yml

	// FrozenConclusions makes an update of a completed check run keep its
	// conclusion. Reports of what GitHub does conflict, so a client should
	// work either way.
	FrozenConclusions bool

	// Fatal is told of an impossible step or a wait that ran out, and must not
	// return. The default panics.
	Fatal func(message string)
}

// Server is a stand-in GitHub. It is safe for concurrent use.
type Server struct {
	URL string // the value for --github-url

	options     Options
	helper      func() // testing.T.Helper, so that a failed wait names the story's line
	description *description
	manifest    manifest
	dir         string
	gitPath     string
	site        *httptest.Server
	storage     *httptest.Server // artifacts come from another origin, which must see no token
	closing     context.Context
	beginClose  context.CancelFunc
	background  sync.WaitGroup

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced whenever anything happens
	clock         clock
	random        *rand.Rand
	lastID        int64
	self          *app
	apps          map[string]*app
	accounts      map[string]*account // by lower-case login
	teams         map[string]*Team    // by lower-case "org/slug"
	repos         []*Repo
	names         map[string]*Repo // by lower-case "owner/name", former ones too
	installations []*Installation
	tokens        map[string]*token
	downloads     map[string]download
	hook          hook
	browser       browser
	faults        []*Injected
	calls         Calls
	violations    []string

	newTokenRefusals int
}

// Start starts a stand-in outside a test. The caller must Close it, and should
// look at Violations. Tests use [New].
func Start(options Options) (*Server, error) {
	return start(options, nil, func() {})
}

func start(options Options, description *description, helper func()) (*Server, error) {
	options.PageSize = cmp.Or(options.PageSize, maxPageSize)
	options.RateLimit = cmp.Or(options.RateLimit, 5000)
	options.RateWindow = cmp.Or(options.RateWindow, time.Hour)
	options.TokenLife = cmp.Or(options.TokenLife, time.Hour)
	options.Patience = cmp.Or(options.Patience, 30*time.Second)
	manifest, err := parseManifest(options.Manifest)
	if err != nil {
		return nil, err
	}
	gitPath, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("the stand-in GitHub needs git: %w", err)
	}
	dir, err := os.MkdirTemp("", "githubtest-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, helper: helper, description: description, manifest: manifest, dir: dir, gitPath: gitPath,
		changed:   make(chan struct{}),
		clock:     clock{offset: -options.Lag},
		random:    rand.New(rand.NewPCG(options.Seed, 0)),
		lastID:    1 << 32, // GitHub's ids have outgrown 32 bits
		apps:      map[string]*app{},
		accounts:  map[string]*account{},
		teams:     map[string]*Team{},
		names:     map[string]*Repo{},
		tokens:    map[string]*token{},
		downloads: map[string]download{},
		hook:      newHook(),
		browser:   newBrowser(),
	}
	s.closing, s.beginClose = context.WithCancel(context.Background())
	s.self = s.app(AppSlug)
	s.site = httptest.NewUnstartedServer(http.HandlerFunc(s.serveSite))
	s.storage = httptest.NewServer(http.HandlerFunc(s.serveStorage))
	s.URL = "http://" + s.site.Listener.Addr().String()
	s.site.Start()
	return s, nil
}

// Close stops the stand-in and deletes its repositories.
func (s *Server) Close() error {
	s.beginClose()
	s.site.Close()
	s.storage.Close()
	s.background.Wait()
	s.hook.client.CloseIdleConnections()
	return os.RemoveAll(s.dir)
}

// APIURL returns the root of the REST API, without a final slash.
func (s *Server) APIURL() string { return s.URL + apiPrefix }

func (s *Server) serveSite(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, apiPrefix+"/") {
		s.serve(w, r, REST, s.answerREST)
		return
	}
	if r.URL.Path == "/api/graphql" && r.Method == http.MethodPost {
		s.serve(w, r, GraphQL, s.answerGraphQL)
		return
	}
	if page := s.pageOf(r); page != nil {
		s.serve(w, r, Web, page)
		return
	}
	s.serve(w, r, Git, s.answerGit)
}

func (s *Server) serveStorage(w http.ResponseWriter, r *http.Request) {
	s.serve(w, r, Download, s.answerDownload)
}

// step begins one step of a story, a second after the last. The function that
// it returns ends the step and sends the deliveries that it caused.
func (s *Server) step() (end func()) {
	s.mu.Lock()
	s.clock.tick()
	return func() { s.send(s.unlock()) }
}

// edit is step for what takes no time. Deliveries go in the background,
// because the App may be the caller.
func (s *Server) edit() (end func()) {
	s.mu.Lock()
	return func() {
		if due := s.unlock(); len(due) > 0 {
			s.background.Go(func() { s.send(due) })
		}
	}
}

// look is step for what changes nothing.
func (s *Server) look() (end func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) unlock() (due []*message) {
	due, s.hook.outbox = s.hook.outbox, nil
	close(s.changed)
	s.changed = make(chan struct{})
	s.mu.Unlock()
	return due
}

func (s *Server) newID() int64 {
	s.lastID++
	return s.lastID
}

// fatalf ends a story that cannot go on.
func (s *Server) fatalf(format string, args ...any) {
	s.helper()
	message := "stand-in GitHub: " + fmt.Sprintf(format, args...)
	if s.options.Fatal != nil {
		s.options.Fatal(message)
	}
	panic(errors.New(message))
}

// must is for errors that only a broken machine gives, such as a full disk.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("stand-in GitHub: %w", err))
	}
}
