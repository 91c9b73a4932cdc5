package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
)

// An endpoint answers a request, or returns why it cannot before it has written anything.
type endpoint func(http.ResponseWriter, *http.Request) error

// A refusal is an error whose words are meant for whoever asked.
type refusal struct {
	Status int
	Title  string
	Detail report.Text
}

func (r *refusal) Error() string { return r.Title + ". " + r.Detail.Plain() }

var (
	errNotFound   = &refusal{http.StatusNotFound, "Not found", "There is nothing at this address, or nothing that you may see."}
	errSignedOut  = &refusal{http.StatusUnauthorized, "Sign in to Exitcheck", "You will see the runs and checkpoints of the repositories that you can read on GitHub."}
	errGitHubDown = &refusal{http.StatusBadGateway, "GitHub does not answer", "Nothing is shown until it says which repositories you can read. Try again."}
	errInternal   = &refusal{http.StatusInternalServerError, "This cannot be shown now", "Try again. The server's log says why."}
)

func badRequest(detail string) *refusal {
	return &refusal{http.StatusBadRequest, "That request cannot be used", report.Text(detail)}
}

// refusalFor returns what to tell whoever asked, and logs an error that is not their fault.
func (v *renderer) refusalFor(r *http.Request, err error) *refusal {
	why, isRefusal := errors.AsType[*refusal](err)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return errNotFound
	case !isRefusal:
		why = errInternal
	}
	if (why == errInternal || why == errGitHubDown) && r.Context().Err() == nil {
		// The route and not the path, which may be a run's link.
		v.log.ErrorContext(r.Context(), "cannot answer a request", "route", chi.RouteContext(r.Context()).RoutePattern(), "error", err)
	}
	return why
}

// An action is a link that leads on from a refusal.
type action struct{ Label, URL string }

func (v *renderer) refuse(w http.ResponseWriter, around frame, why *refusal, next ...action) {
	around.Title = why.Title
	view := struct {
		*refusal
		SignIn string
		Next   []action
	}{refusal: why, Next: next}
	if why.Status == http.StatusUnauthorized {
		view.SignIn, around.SignIn = around.SignIn, ""
	}
	render(v, w, why.Status, "refusal", around, view)
}
