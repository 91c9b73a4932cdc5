package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var testKey = sync.OnceValue(func() []byte {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
})

var noon = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// A scripted server gives out tokens, and answers other requests with its
// script's steps in turn. The last step repeats.
type scripted struct {
	app    *App
	repo   *Repo
	url    string
	clock  atomic.Int64 // seconds past noon
	tokens atomic.Int64

	mu       sync.Mutex
	minting  []http.HandlerFunc // answers to token requests, before the usual ones
	requests []seen
}

type seen struct {
	line, body string
	header     http.Header
}

func script(t *testing.T, steps ...http.HandlerFunc) *scripted {
	t.Helper()
	s := &scripted{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.next(r, steps)(w, r) }))
	t.Cleanup(server.Close)
	var err error
	if s.app, err = NewApp(Config{URL: server.URL, AppID: 42, PrivateKey: testKey()}); err != nil {
		t.Fatal(err)
	}
	s.app.network.pause, s.app.network.tokenSettles = time.Microsecond, 0
	s.app.now = func() time.Time { return noon.Add(time.Duration(s.clock.Load()) * time.Second) }
	s.url, s.repo = server.URL, s.app.Installation(1).Repo("acme", "pay")
	return s
}

func (s *scripted) next(r *http.Request, steps []http.HandlerFunc) http.HandlerFunc {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !strings.HasSuffix(r.URL.Path, "/access_tokens") {
		s.requests = append(s.requests, seen{r.Method + " " + strings.TrimPrefix(r.RequestURI, "/api/v3"), strings.TrimSpace(string(body)), r.Header})
		return steps[min(len(s.requests), len(steps))-1]
	}
	if len(s.minting) > 0 {
		step := s.minting[0]
		s.minting = s.minting[1:]
		return step
	}
	return reply(201, fmt.Sprintf(`{"token": "ghs_42_a.b-%d", "expires_at": %q}`, s.tokens.Add(1), time.Now().Add(time.Hour).Format(time.RFC3339)))
}

func (s *scripted) failMinting(steps ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.minting = steps
}

func (s *scripted) seen() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *scripted) lines() []string {
	var lines []string
	for _, request := range s.seen() {
		lines = append(lines, request.line)
	}
	return lines
}

func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func saying(status int, message string, headers ...string) http.HandlerFunc {
	return reply(status, fmt.Sprintf(`{"message": %q}`, message), headers...)
}

var (
	fine    = reply(200, `{"id": 3}`)
	hangUp  = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	silence = func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
)

// halfThen starts a reply and leaves the rest to then.
func halfThen(then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, `{"id":`)
		w.(http.Flusher).Flush()
		then(w, r)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails wants an error with these words, of this lasting kind and no other.
func fails(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
	for _, lasting := range []error{ErrNotFound, ErrForbidden, ErrInvalid, ErrGone, ErrExpired, ErrScanningOff} {
		if is := errors.Is(err, lasting); is != errors.Is(kind, lasting) {
			t.Errorf("errors.Is(%q, %q) = %v", err, lasting, is)
		}
	}
	for _, credential := range []string{"ghs_", "eyJ", "sig="} {
		if strings.Contains(err.Error(), credential) {
			t.Errorf("the error holds a credential: %v", err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
