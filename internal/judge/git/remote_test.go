package git

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/gittest"
)

func fetchMain(t *testing.T, remote Remote) error {
	t.Helper()
	mirror := must(newMirrors(t).Open(t.Context(), 1, remote))(t)
	defer mirror.Close()
	_, err := mirror.Fetch(t.Context(), []string{"main"}, nil)
	return err
}

func holdsToken(text string) bool {
	return strings.Contains(text, token) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)))
}

func TestRefusalsAreToldFromOutagesAndEchoNoToken(t *testing.T) {
	t.Parallel()
	for status, refused := range map[int]bool{401: true, 403: true, 404: true, 500: false, 502: false} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			backend := gittest.New(t).Handler(token)
			err := fetchMain(t, remoteAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method != method {
					backend.ServeHTTP(w, r)
					return
				}
				http.Error(w, "\x1b[2J"+token+" "+r.Header.Get("Authorization"), status)
			})))
			if err == nil || errors.Is(err, ErrAuth) != refused || holdsToken(err.Error()) || strings.Contains(err.Error(), "\x1b") {
				t.Errorf("status %d to %s gave %q", status, method, err)
			}
		}
	}
}

func TestATokenIsAskedForEachFetch(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	tip := repo.Import("main", files{"a": "1"})
	current, tokenErr := token, error(nil)
	remote := Remote{repo.Serve(token), func(context.Context) (string, error) { return current, tokenErr }}
	mirror := must(newMirrors(t).Open(t.Context(), 1, remote))(t)
	defer mirror.Close()
	tipOf(t, mirror, "main")
	wanted := []string{repo.Git("rev-parse", "main:a")}

	current = "expired"
	_, err := mirror.Read(t.Context(), wanted, 1)
	fails(t, err, ErrAuth, "")
	tokenErr = errors.New("suspended")
	_, err = mirror.Read(t.Context(), wanted, 1)
	fails(t, err, tokenErr, "")
	current, tokenErr = token, nil
	equal(t, "text", contentAt(t, &mirror.Repo, tip, "a"), "1")
}

func TestATokenIsInNoFileAndOnNoCommandLine(t *testing.T) {
	t.Parallel()
	repo, mirrors := gittest.New(t), newMirrors(t)
	repo.Import("main", nil)
	backend := repo.Handler(token)
	arrived, searched := make(chan struct{}), make(chan struct{})
	mirror := openMirror(t, mirrors, 1, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			close(arrived)
			<-searched
		}
		backend.ServeHTTP(w, r)
	}))
	search := func() {
		for path := range fingerprint(t, mirrors.dir) {
			equal(t, "token in "+path, holdsToken(string(must(os.ReadFile(path))(t))), false)
		}
	}
	done := make(chan error)
	go func() {
		_, err := mirror.Fetch(t.Context(), []string{"main"}, nil)
		done <- err
	}()
	<-arrived
	search()
	close(searched)
	ok(t, <-done)
	search()
	cmd := must(mirror.fetchCommand(t.Context(), mirror.workspace, request{}))(t)
	equal(t, "token in the arguments", holdsToken(fmt.Sprint(cmd.args)), false)
}

func TestNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") })
	err := fetchMain(t, remoteAt(serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+"/info/refs?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})))
	fails(t, err, nil, "has moved")
}

func TestOnlyPlainHTTPURLsAreTaken(t *testing.T) {
	t.Parallel()
	mirrors := newMirrors(t)
	for _, url := range []string{"", "/srv/x", "ext::true", "ssh://example.com/x", "https://a:" + token + "@example.com/x", "https://example.com/x?" + token} {
		_, err := mirrors.Open(t.Context(), 1, remoteAt(url))
		if err == nil || holdsToken(err.Error()) {
			t.Errorf("%q gave %v", url, err)
		}
	}
}

func TestTheEnvironmentsProxyIsUsed(t *testing.T) {
	repo := gittest.New(t)
	repo.Import("main", nil)
	proxy := httptest.NewServer(repo.Handler(token))
	defer proxy.Close()
	t.Setenv("http_proxy", proxy.URL)
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	ok(t, fetchMain(t, remoteAt(serve(t, http.NotFound))))
}

func TestTheEnvironmentsCertificatesAreTrusted(t *testing.T) {
	repo := gittest.New(t)
	repo.Import("main", nil)
	server := httptest.NewTLSServer(repo.Handler(token))
	defer server.Close()
	remote, file := remoteAt(server.URL+"/acme/widgets.git"), filepath.Join(t.TempDir(), "ca.pem")
	ok(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("GIT_SSL_NO_VERIFY", "1")
	fails(t, fetchMain(t, remote), nil, "certificate")
	for _, name := range []string{"GIT_SSL_CAINFO", "SSL_CERT_FILE"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_SSL_CAINFO", "")
			ok(t, os.Unsetenv("GIT_SSL_CAINFO"))
			t.Setenv(name, file)
			ok(t, fetchMain(t, remote))
		})
	}
}

// serveSilence never answers. It signals when a request comes and when its client hangs up.
func serveSilence(t *testing.T) (url string, arrived, hungUp chan struct{}) {
	arrived, hungUp = make(chan struct{}), make(chan struct{})
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
		close(hungUp)
	}), arrived, hungUp
}

func TestAStalledTransferEnds(t *testing.T) {
	t.Parallel()
	url, _, _ := serveSilence(t)
	mirrors := newMirrors(t)
	mirrors.stall = time.Second
	_, err := openMirror(t, mirrors, 1, url).Fetch(t.Context(), []string{"main"}, nil)
	fails(t, err, nil, "too slow")
}

func TestCancellingEndsGitsTransport(t *testing.T) {
	t.Parallel()
	url, arrived, hungUp := serveSilence(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-arrived
		cancel()
	}()
	mirrors := newMirrors(t)
	mirrors.stall = time.Hour
	_, err := openMirror(t, mirrors, 1, url).Fetch(ctx, []string{"main"}, nil)
	fails(t, err, context.Canceled, "")
	<-hungUp
}
