package gittest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
)

// Handler serves the repository at /OWNER/NAME.git, for any such path, through git
// http-backend. Like GitHub it allows filters and fetching by id. Unless token is
// empty, it must be the password of x-access-token.
func (r *Repo) Handler(token string) http.Handler {
	r.t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		r.t.Fatal(err)
	}
	backend := &cgi.Handler{
		Path:   program,
		Dir:    r.Dir,
		Args:   []string{"-c", "uploadpack.allowFilter", "-c", "uploadpack.allowAnySHA1InWant", "http-backend"},
		Env:    []string{"GIT_PROJECT_ROOT=" + r.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1"},
		Stderr: io.Discard,
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{owner}/{name}/{rest...}", func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); token != "" && (user != "x-access-token" || password != token) {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
			return
		}
		// Package cgi refuses the chunked bodies in which git sends long requests.
		body, err := io.ReadAll(request.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		inner := request.Clone(request.Context())
		inner.URL.Path = "/" + request.PathValue("rest")
		inner.Body, inner.ContentLength, inner.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(w, inner)
	})
	return mux
}

// Serve runs [Repo.Handler] on loopback until the test ends, and returns the repository's URL.
func (r *Repo) Serve(token string) string {
	r.t.Helper()
	server := httptest.NewServer(r.Handler(token))
	r.t.Cleanup(server.Close)
	return server.URL + "/acme/widgets.git"
}
