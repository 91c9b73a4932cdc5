// Package server puts the App together: the webhook, the queue, the workers and the pages.
package server

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"exitcheck/checks"
	"exitcheck/internal/judge/address"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/app"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/queue"
	"exitcheck/internal/server/sources"
	"exitcheck/internal/server/store"
	"exitcheck/internal/server/web"
	"exitcheck/webhook"
)

// gracePeriod is how long work that is under way may take once the server is told to stop. Container runtimes allow 30 seconds.
const gracePeriod = 20 * time.Second

// Config is the settings of "exitcheck serve".
type Config struct {
	PublicURL   string // default: the one given at set-up, or else the listener's address
	DataDir     string
	DatabaseURL string
	SigningKey  ed25519.PrivateKey // default: one kept in DataDir
	Credentials Credentials        // with no AppID: those that set-up stored in DataDir

	// Invite is called with the link to the set-up page, if there are no credentials. Whoever has it can register the App.
	Invite func(link string)
	// ProbeTransport is how set-up calls the public URL, to see whether it leads here. Nil means the usual way.
	ProbeTransport http.RoundTripper

	EvidenceTimeout, EscalationTimeout time.Duration
	SweepInterval                      time.Duration
	Retention                          time.Duration // 0: for ever
	MirrorBudget                       int64
	RunLinks                           web.RunLinks

	Executable string // what /download offers; default: the running program

	Release string
	Log     *slog.Logger
}

type server struct {
	Config
	publicFixed bool // by a setting that is no loopback address, so that set-up does not ask for another
	db          *store.Store
	mirrors     *git.Mirrors
	metrics     *metrics

	live       atomic.Pointer[running] // once there are credentials
	setUp      http.Handler            // until then
	activating sync.Mutex              // so that the queue cannot start after the server has begun to stop
	stopping   atomic.Bool
}

// running is the part of the server that needs credentials.
type running struct {
	webhook http.Handler
	queue   *queue.Queue
	pages   http.Handler
	path    string // of the public URL
}

// Run serves until ctx ends, and then lets the work that is under way finish.
func Run(ctx context.Context, config Config, listener net.Listener) error {
	defer listener.Close()
	s := &server{Config: config, publicFixed: config.PublicURL != "" && !address.IsLoopback(config.PublicURL)}
	s.PublicURL = strings.TrimRight(cmp.Or(s.PublicURL, localURL(listener)), "/")
	if err := s.open(ctx); err != nil {
		return err
	}
	defer s.db.Close()
	if err := s.activateOrOfferSetUp(ctx); err != nil {
		return err
	}

	downloads, err := openBinaries(s.Executable)
	if err != nil {
		s.Log.WarnContext(ctx, "cannot read this program's own file, so /download does not offer it", "error", err)
	}
	defer downloads.close()

	httpServer := &http.Server{
		Handler: s.routes(downloads), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(listener) }()
	s.Log.InfoContext(ctx, "serving", "address", listener.Addr().String(), "release", s.Release)

	err = s.waitForStop(ctx, failed)
	s.activating.Lock()
	s.stopping.Store(true)
	s.activating.Unlock()
	s.Log.InfoContext(ctx, "draining")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gracePeriod)
	defer cancel()
	// Deliveries are accepted to the last: they are safe in the database, and GitHub would not send them again.
	if live := s.live.Load(); live != nil {
		err = errors.Join(err, live.queue.Stop(ctx))
	}
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if httpServer.Shutdown(ctx) != nil {
		err = errors.Join(err, httpServer.Close())
	}
	return err
}

func (s *server) open(ctx context.Context) (err error) {
	if err := os.MkdirAll(s.DataDir, 0o700); err != nil {
		return fmt.Errorf("the data folder: %w", err)
	}
	if s.SigningKey == nil {
		if s.SigningKey, err = loadOrCreateKey(filepath.Join(s.DataDir, SigningKeyFile)); err != nil {
			return err
		}
	}
	if s.db, err = store.Open(ctx, s.DatabaseURL, s.DataDir); err != nil {
		return err
	}
	s.metrics = newMetrics(s.db)
	if err := ledger.PublishKey(ctx, s.db, s.SigningKey); err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// activate starts judging as the App.
func (s *server) activate(ctx context.Context, credentials Credentials) error {
	budget := &queue.Budget{}
	client, err := github.NewApp(github.Config{
		URL: credentials.GitHubURL, AppID: credentials.AppID, PrivateKey: credentials.PrivateKey,
		Observe: func(installation int64, status int, quota github.Quota) {
			if s.metrics.called(installation, status, quota.Remaining); quota.Remaining >= 0 {
				budget.Observe(installation, quota)
			}
		},
	})
	if err != nil {
		return err
	}
	publicURL := s.PublicURL
	if !s.publicFixed {
		publicURL = cmp.Or(credentials.PublicURL, publicURL)
	}
	inUse := addressInUse{credentials.AppID, publicURL}
	if !s.publicFixed && credentials.PublicURL == "" {
		inUse.PublicURL = "" // it is only the listener's
	}
	if err := saveAddressInUse(s.DataDir, inUse); err != nil {
		s.Log.WarnContext(ctx, "cannot record the public URL, so give doctor --public-url", "error", err)
	}
	pulls := &app.Service{
		App: client, Store: s.db, Mirrors: s.mirrors, Log: s.Log, Key: s.SigningKey, PublicURL: publicURL, Release: s.Release,
		EvidenceTimeout: s.EvidenceTimeout, EscalationTimeout: s.EscalationTimeout, Recorded: s.metrics.recorded,
	}
	pulls.Memo = checks.NewMemo()
	if pulls.Reports, err = sources.NewCache(s.db, filepath.Join(s.DataDir, "downloads")); err != nil {
		return err
	}
	if pulls.DrawKey, err = s.db.Secret(ctx, "draw key"); err != nil {
		return err
	}

	pages, err := web.Handler(ctx, web.Config{
		Store: s.db, App: client, Log: s.Log, Mirrors: s.mirrors, Reports: pulls.Reports,
		PublicURL: publicURL, ClientID: credentials.ClientID, ClientSecret: credentials.ClientSecret, RunLinks: s.RunLinks,
	})
	if err != nil {
		return err
	}

	public, err := url.Parse(publicURL)
	if err != nil {
		return err
	}

	worker := &queue.Worker{
		Store: s.db, App: client, Pulls: pulls, Budget: budget, Log: s.Log,
		Ledger:        &ledger.Service{App: client, Store: s.db, Mirrors: s.mirrors, Key: s.SigningKey, Log: s.Log},
		SweepInterval: s.SweepInterval, Retention: s.Retention, Ended: s.metrics.ended,
	}
	if err := worker.StartMaintenance(ctx); err != nil {
		return err
	}
	started, err := queue.Start(ctx, s.db, s.Log, worker.Work)
	if err != nil {
		return err
	}
	s.Log.InfoContext(ctx, "judging", "app", credentials.AppID, "public_url", publicURL, "checklist", publicURL+"/start")
	s.live.Store(&running{queue: started, pages: pages, path: public.Path, webhook: webhook.Handler(credentials.Secrets, func(ctx context.Context, event webhook.Event) error {
		// A sender that hangs up does not undo the delivery.
		err := pulls.Receive(context.WithoutCancel(ctx), event)
		level := slog.LevelDebug
		if err != nil {
			level = slog.LevelError
		}
		s.Log.Log(ctx, level, "delivery", "delivery", event.Delivery, "event", event.Name, "action", event.Action, "error", err)
		return err
	})})
	return nil
}

func (s *server) routes(downloads http.Handler) http.Handler {
	router := chi.NewRouter()
	router.Use(headAsGet)
	router.Handle("/webhook", s.metrics.deliveries(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if live := s.live.Load(); live != nil {
			live.webhook.ServeHTTP(w, r)
		} else {
			s.setUp.ServeHTTP(w, r)
		}
	})))
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	router.Get("/readyz", s.ready)
	router.Method(http.MethodGet, "/metrics", s.metrics.handler())
	router.Method(http.MethodGet, "/download/{platform}", downloads)
	router.Mount("/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch live := s.live.Load(); {
		case live == nil:
			s.setUp.ServeHTTP(w, r)
		case r.Method == http.MethodGet && path.Dir(r.URL.Path) == live.path+"/download":
			downloads.ServeHTTP(w, r) // a page's link, in a browser that is at the listener itself
		default:
			live.pages.ServeHTTP(w, r)
		}
	}))
	return router
}

// headAsGet is for monitors and link checkers. net/http leaves out the body, as it still has the request that came.
// chi's own GetHead does not see into a mounted handler.
func headAsGet(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			r = r.Clone(r.Context())
			r.Method = http.MethodGet
		}
		next.ServeHTTP(w, r)
	})
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	switch {
	case s.stopping.Load():
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	case s.live.Load() == nil:
		http.Error(w, "not set up", http.StatusServiceUnavailable)
	case s.db.Ping(ctx) != nil:
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ready")
	}
}
