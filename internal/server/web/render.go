package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/go-chi/chi/v5"

	"exitcheck/internal/judge/report"
)

//go:embed templates assets openapi.yaml
var files embed.FS

// contentSecurityPolicy allows no script at all, and nothing from another origin.
const contentSecurityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"

// A renderer makes the pages of one server.
type renderer struct {
	root  string // what links start with: the public URL's path, which a proxy in front takes off
	log   *slog.Logger
	pages map[string]*template.Template
}

// A frame is what surrounds every page.
type frame struct {
	Title  string
	Login  string // of whoever is signed in
	SignIn string // the link to do so, if there is one
}

func newRenderer(root string, log *slog.Logger) *renderer {
	v := &renderer{root: root, log: log, pages: map[string]*template.Template{}}
	// What is embedded can always be read.
	style, _ := files.ReadFile("assets/style.css")
	names, _ := fs.Glob(files, "templates/pages/*.html")
	version := fmt.Sprintf("%.6x", sha256.Sum256(style))

	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"link": v.link, "version": func() string { return version },
		"plain": plain, "short": short, "formatTime": formatTime, "formatDuration": formatDuration, "statusLabel": statusLabel, "webLink": webLink,
		"text":   func(s string) report.Text { return report.Text(s) },
		"few":    few,
		"number": func(n int) string { return humanize.Comma(int64(n)) },
		"count": func(n int, noun string) string {
			return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
		},
	}).ParseFS(files, "templates/*.html"))
	for _, name := range names {
		v.pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return v
}

// link returns the path of one of this server's pages.
func (v *renderer) link(segments ...string) string {
	return v.root + "/" + strings.Join(mapped(segments, url.PathEscape), "/")
}

// router returns a router that serves the assets and gives every answer the protective headers.
func (v *renderer) router() *chi.Mux {
	router := chi.NewRouter()
	router.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			// A run's address is its secret, so no other site, cache or index may learn it.
			w.Header().Set("Referrer-Policy", "no-referrer")
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Robots-Tag", "noindex, nofollow")
			next.ServeHTTP(w, r)
		})
	})
	router.Get("/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=86400")
		http.ServeFileFS(w, r, files, "assets/"+chi.URLParam(r, "name"))
	})
	return router
}

// routeWithout has a router start afresh, on the path without a prefix.
func routeWithout(prefix string, router http.Handler) http.Handler {
	return http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, nil)))
	}))
}

// render sends a whole page or none of it.
func render[Body any](v *renderer, w http.ResponseWriter, status int, name string, around frame, body Body) {
	var page bytes.Buffer
	err := v.pages[name].ExecuteTemplate(&page, "layout", struct {
		frame
		Body Body
	}{around, body})
	if err != nil {
		v.log.Error("cannot make a page", "page", name, "error", err)
		http.Error(w, "This page cannot be shown. The server's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // fails only for a reader who has gone
}

// param returns a part of the path as it was before it was escaped.
func param(r *http.Request, name string) string {
	value := chi.URLParam(r, name)
	// chi routes by the escaped path only where it has an unusual spelling.
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}
