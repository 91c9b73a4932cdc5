package faulttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

var builds string // a folder that lasts as long as the tests

// binary builds exitcheck, with the race detector if the tests have it.
var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(builds, "exitcheck")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-o", path, "exitcheck/cmd/app").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building exitcheck: %w\n%s", err, out)
	}
	return path, nil
})

// exitcheck prepares a run of the binary, with none of the settings of whoever runs the tests.
func exitcheck(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	path, err := binary()
	must(t, err)
	cmd := exec.Command(path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "EXITCHECK_") })
	return cmd
}

// command runs the binary, and requires an exit status and some words.
func command(t *testing.T, status int, words string, args ...string) {
	t.Helper()
	cmd := exitcheck(t, args...)
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), words) {
		t.Fatalf("exitcheck %s: want status %d and %q, got %v:\n%s", args[0], status, words, err, out)
	}
}

// A cluster is the binary behind a load balancer: one process on SQLite, or two on PostgreSQL that share nothing else.
type cluster struct {
	*githubtest.Server
	t        *testing.T
	url      string
	replicas []*replica
	turn     atomic.Int64
	log      transcript
}

type replica struct {
	*cluster
	dataDir string
	args    []string
	cmd     *exec.Cmd // nil while it is down
	logged  chan struct{}
	serving chan struct{}
	address atomic.Pointer[url.URL]
}

func newCluster(t *testing.T, databaseURL string, options githubtest.Options, args ...string) *cluster {
	t.Helper()
	options.Patience = patience
	c := &cluster{Server: githubtest.New(t, options), t: t}
	balancer := httptest.NewUnstartedServer(c)
	c.url = "http://" + balancer.Listener.Addr().String()
	keys := t.TempDir()
	key, secret := filepath.Join(keys, "app.pem"), filepath.Join(keys, "secret")
	must(t, os.WriteFile(key, c.PrivateKey(), 0o600), os.WriteFile(secret, []byte(c.WebhookSecret()), 0o600))
	for range map[bool]int{true: 1, false: 2}[databaseURL == ""] {
		r := &replica{cluster: c, dataDir: t.TempDir()}
		r.args = append([]string{
			"serve", "--listen", "127.0.0.1:0", "--public-url", c.url, "--data-dir", r.dataDir, "--database-url", databaseURL,
			"--github-url", c.URL, "--app-id", fmt.Sprint(githubtest.AppID), "--private-key-file", key, "--webhook-secret-file", secret,
		}, args...)
		c.replicas = append(c.replicas, r)
	}
	balancer.Start()
	t.Cleanup(func() {
		for _, r := range c.replicas {
			r.kill()
		}
		balancer.Close()
		c.checkLog()
	})
	for _, r := range c.replicas {
		r.start()
	}
	for _, r := range c.replicas {
		r.await()
	}
	c.DeliverTo(c.url + "/webhook")
	return c
}

// ServeHTTP takes the replicas in turn, up or not, as a balancer does before it has noticed.
func (c *cluster) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	fail := func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	address := c.replicas[int(c.turn.Add(1))%len(c.replicas)].address.Load()
	if address == nil {
		fail(w, request, nil)
		return
	}
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ErrorHandler = fail
	proxy.ServeHTTP(w, request)
}

// repo makes a repository with a contract. The App is yet to be installed.
func (c *cluster) repo(name, contract string) *githubtest.Repo {
	repo := c.Repo(name).Grant("write", maintainer)
	repo.Push("main", commit{By: maintainer, Files: files{".github/exitcheck.yml": contract}})
	return repo
}

func (c *cluster) checkLog() {
	log := c.log.String()
	holdsNoToken(c.t, c.Server, "the log", log)
	// A panic and a data race are reported in lines that are not JSON.
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) || strings.Contains(line, `"msg":"panic"`) {
			c.t.Errorf("the server wrote: %s", strings.TrimSpace(line))
		}
	}
	if c.t.Failed() {
		name := filepath.Join(c.t.ArtifactDir(), "server.log")
		c.t.Logf("with -artifacts, the log is kept as %s (%v); it ends:\n%s", name, os.WriteFile(name, []byte(log), 0o600), log[max(0, len(log)-4000):])
	}
}

// start starts the process unless it is running, and does not wait for it.
func (r *replica) start() {
	r.t.Helper()
	if r.cmd != nil {
		return
	}
	r.cmd, r.logged, r.serving = exitcheck(r.t, r.args...), make(chan struct{}), make(chan struct{})
	stderr, err := r.cmd.StderrPipe()
	must(r.t, err, r.cmd.Start())
	go r.follow(stderr)
}

func (r *replica) follow(stderr io.Reader) {
	defer close(r.logged)
	defer r.address.Store(nil)
	for lines := bufio.NewReader(stderr); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		_, _ = r.log.Write(line) // it cannot fail
		var entry struct{ Msg, Address string }
		if json.Unmarshal(line, &entry) == nil && entry.Msg == "serving" {
			r.address.Store(&url.URL{Scheme: "http", Host: entry.Address})
			close(r.serving)
		}
	}
}

func (r *replica) await() {
	r.t.Helper()
	select {
	case <-r.serving:
	case <-r.logged:
		r.t.Fatal("the server ended before it served")
	case <-time.After(patience):
		r.t.Fatal("the server does not start")
	}
}

// wait returns the exit status, which is -1 after a signal.
func (r *replica) wait() int {
	<-r.logged
	_ = r.cmd.Wait() // the status says it all
	status := r.cmd.ProcessState.ExitCode()
	r.cmd = nil
	return status
}

// kill is kill -9.
func (r *replica) kill() {
	if r.cmd == nil {
		return
	}
	r.address.Store(nil)
	_ = r.cmd.Process.Kill() // if it has ended, its status says so
	if status := r.wait(); status != -1 {
		r.t.Errorf("the server had ended by itself, with status %d", status)
	}
}

func (r *replica) terminate() {
	r.t.Helper()
	must(r.t, r.cmd.Process.Signal(syscall.SIGTERM))
}

// until waits for something in another process.
func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for ticks, deadline := time.Tick(20*time.Millisecond), time.After(patience); !done(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
