package faulttest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

func TestMain(m *testing.M) {
	// Many of these tests wait out a lease or a write in doubt, so more run at once than there are cores.
	err := flag.Set("test.parallel", "12")
	if err == nil {
		builds, err = os.MkdirTemp("", "exitcheck-build")
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(builds)
	m.Run()
}

type (
	files    = githubtest.Files
	commit   = githubtest.Commit
	proposal = githubtest.Proposal
	fault    = githubtest.Fault
)

const (
	agent      = "agent[bot]"
	maintainer = servertest.Maintainer
	patience   = 2 * time.Minute

	scoped = "version: 1\nconditions:\n  - scope: {allow: [src/]}\n"
	tested = scoped + `  - regression: {evidence: [unit]}
  - {name: Migrations need a person, when: ["src/db/**"], approval: {by: [maintainer]}}
evidence:
  unit: {workflow: ci.yml, artifact: junit}
`
)

// A world is a server with one repository, and all that it has logged.
type world struct {
	*servertest.World
	t    *testing.T
	repo *githubtest.Repo
	log  *transcript
}

// newWorld starts a world, and at its end requires that no token was logged.
func newWorld(t *testing.T, options ...servertest.Option) *world {
	t.Helper()
	w := &world{t: t, log: &transcript{}}
	w.World = servertest.New(t, slices.Insert(options, 0, func(c *server.Config, o *githubtest.Options) {
		c.Log, o.Patience = slog.New(slog.NewJSONHandler(io.MultiWriter(w.log, t.Output()), nil)), patience
	})...)
	t.Cleanup(func() { holdsNoToken(t, w.Server, "the log", w.log.String()) })
	return w
}

// start is newWorld with a repository, and a baseline if its contract needs one.
func start(t *testing.T, contract string, options ...servertest.Option) *world {
	t.Helper()
	w := newWorld(t, options...)
	if w.repo = w.Repo("acme/payments", contract); contract == tested {
		finish(w.repo.Run("ci.yml", "main"), true)
		w.Settle()
	}
	return w
}

func on(databaseURL string) servertest.Option {
	return func(c *server.Config, _ *githubtest.Options) { c.DatabaseURL = databaseURL }
}

// open opens an agent's pull request that adds one file.
func (w *world) open(path string) *githubtest.Pull {
	return w.repo.Open(proposal{By: agent, Files: files{path: path}})
}

// chore has the server do now what it does at intervals.
func (w *world) chore(name string) {
	w.t.Helper()
	must(w.t, w.Store.Wake(w.t.Context(), store.Cause{}, store.Subject{Kind: store.Upkeep, Name: name}))
	w.Settle()
}

// recovers waits until nothing is in hand, and nothing waits to be tried again.
func (w *world) recovers() {
	w.t.Helper()
	w.Until("the server to recover", func() bool { return isAtRest(w.t, w.Store) })
}

func isAtRest(t *testing.T, db *store.Store) bool {
	backlog, err := db.Backlog(t.Context())
	return err == nil && backlog == store.Backlog{}
}

// states returns each state that the required check of a pull request's head has had.
func (w *world) states(pr *githubtest.Pull) (states []string) {
	for _, check := range w.repo.CheckHistory(pr.Head(), githubtest.CheckName) {
		states = append(states, check.State())
	}
	return slices.Compact(states)
}

func (w *world) onlyShowed(pr *githubtest.Pull, states ...string) {
	w.t.Helper()
	if got := w.states(pr); !slices.Equal(got, states) {
		w.t.Errorf("the check showed %q, want %q", got, states)
	}
}

func report(passes bool) files {
	failure := map[bool]string{false: `<failure message="wrong"/>`}[passes]
	return files{"report.xml": fmt.Sprintf(`<testsuite><testcase classname="pay" name="A">%s</testcase></testsuite>`, failure)}
}

func finish(run *githubtest.Run, passes bool) *githubtest.Run {
	return run.Upload("junit", report(passes)).Complete(map[bool]string{true: "success", false: "failure"}[passes])
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func send(t *testing.T, method, url string, header http.Header, body []byte) (status int, reply []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	must(t, err)
	request.Header, request.Close = header, true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, reply
}

func asMaintainer(gh *githubtest.Server) http.Header {
	return http.Header{"Authorization": {"Bearer " + gh.PersonalToken(maintainer)}}
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	status, _ := send(t, http.MethodGet, url, http.Header{}, nil)
	return status
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func holdsNoToken(t *testing.T, gh *githubtest.Server, place, text string) {
	t.Helper()
	for _, token := range append(gh.Tokens(), gh.WebhookSecret()) {
		if strings.Contains(text, token) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))) {
			t.Errorf("%s holds a token or the webhook's secret", place)
		}
	}
}
