// Package webhook turns GitHub's signed deliveries into events.
//
//	mux.Handle("POST /webhook", webhook.Handler(secrets, func(ctx context.Context, event webhook.Event) error {
//		return queue.Commit(ctx, event)
//	}))
//
// The rules:
//
//   - A delivery counts only if its X-Hub-Signature-256 matches one of the
//     secrets. An empty secret matches nothing, and SHA-1 is never tried.
//   - Nothing is parsed before the signature is verified.
//   - The answer is 401 for a missing or wrong signature, 413 for a body over
//     25 MB, and 400 for a malformed delivery.
//   - It is 202 once the event has been accepted, and 500 if it could not be,
//     so that the delivery is listed as failed and can be asked for again.
//   - A ping, or an event that [Event] does not list, is answered with 200.
//
// The signature covers neither the event's name nor its GUID, and deliveries
// come late, twice and out of order. Treat an event as a reason to look again.
package webhook

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// maxBodyMB is the size past which GitHub sends nothing.
const (
	maxBodyMB = 25
	maxBody   = maxBodyMB << 20
)

// Handler verifies each delivery and hands its event to accept, which should
// return nil only once the event is safely stored. The error of accept is not
// shown to the sender, so accept should log it.
//
// secrets is called for every delivery. To rotate the secret, return both the
// old and the new one for a while.
func Handler(secrets func() [][]byte, accept func(context.Context, Event) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			answer(w, http.StatusMethodNotAllowed, "this address takes GitHub's deliveries: send them with POST")
			return
		}
		body, err := signedBody(w, r, secrets())
		if err != nil {
			answer(w, statusOf(err), err.Error())
			return
		}
		event, wanted, err := parse(r.Header, body)
		switch {
		case err != nil:
			answer(w, http.StatusBadRequest, fmt.Sprintf("malformed delivery: %v; pass deliveries on exactly as GitHub sends them", err))
		case !wanted:
			answer(w, http.StatusOK, "the signature is valid; this event needs no work")
		case accept(r.Context(), event) != nil:
			answer(w, http.StatusInternalServerError, "the delivery could not be stored: see the server's log, then redeliver it")
		default:
			answer(w, http.StatusAccepted, "accepted")
		}
	})
}

func answer(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	fmt.Fprintln(w, message)
}

var (
	errTooLarge = fmt.Errorf("the body is over the limit of %d MB, which GitHub never exceeds: check what else posts to this address", maxBodyMB)
	errCutShort = errors.New("the body was cut short: redeliver it")
	errUnsigned = errors.New("the delivery has no X-Hub-Signature-256 of the form sha256=HEX: set a webhook secret in the App's settings")
	errNoSecret = errors.New("the server has no webhook secret, so it accepts nothing: give it the one in the App's settings")
	errMismatch = errors.New("the signature does not match: give the App and the server the same webhook secret, and let no proxy alter the body")
)

func statusOf(err error) int {
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errCutShort):
		return http.StatusBadRequest
	default:
		return http.StatusUnauthorized
	}
}

// signedBody returns the request's body if one of the secrets signed it.
// go-github's ValidatePayload reads without a limit, falls back to SHA-1, and takes an empty secret to mean "accept all".
func signedBody(w http.ResponseWriter, r *http.Request, secrets [][]byte) ([]byte, error) {
	if r.ContentLength > maxBody {
		return nil, errTooLarge
	}
	signature := r.Header.Get("X-Hub-Signature-256")
	digits, isSHA256 := strings.CutPrefix(signature, "sha256=")
	if _, err := hex.DecodeString(digits); !isSHA256 || err != nil {
		return nil, errUnsigned
	}
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret []byte) bool { return len(secret) == 0 })
	if len(secrets) == 0 {
		return nil, errNoSecret
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, errCutShort
	}
	for _, secret := range secrets {
		if gh.ValidateSignature(signature, body, secret) == nil {
			return body, nil
		}
	}
	return nil, errMismatch
}

// parse reads a delivery whose signature is verified.
func parse(header http.Header, body []byte) (event Event, wanted bool, err error) {
	name := header.Get("X-GitHub-Event")
	if name == "" {
		return Event{}, false, errors.New("the X-GitHub-Event header is missing")
	}
	switch mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type")); mediaType {
	case "application/json":
	case "application/x-www-form-urlencoded":
		form, err := url.ParseQuery(string(body))
		if err != nil || !form.Has("payload") {
			return Event{}, false, errors.New(`the Content-Type says form, but the body is not a form with the field "payload"`)
		}
		body = []byte(form.Get("payload"))
	default:
		return Event{}, false, errors.New("the Content-Type is neither application/json nor application/x-www-form-urlencoded")
	}
	event, wanted, err = decode(name, body)
	event.Delivery = header.Get("X-GitHub-Delivery")
	return event, wanted, err
}
