package github

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	gh "github.com/google/go-github/v66/github"

	"exitcheck/text"
)

// The permanent errors, for [errors.Is]. No error is more than one of them: a
// removed installation is never taken for a missing file.
var (
	ErrNotFound    = errors.New("not found")
	ErrForbidden   = errors.New("forbidden")
	ErrInvalid     = errors.New("invalid request")
	ErrGone        = errors.New("the App's installation is suspended or removed")
	ErrExpired     = errors.New("the artifact has expired: run its workflow again")
	ErrScanningOff = errors.New("code scanning is off: turn it on in the repository's settings")
)

// RateLimited is the error of a call made before a rate limit has ended.
type RateLimited struct {
	Until time.Time
}

func (e *RateLimited) Error() string {
	return "GitHub's rate limit is reached: try again at " + e.Until.UTC().Format(time.RFC3339)
}

// TooLarge is the error of a file, a download or a reply past its limit.
type TooLarge struct {
	Limit int64 // in bytes
}

func (e *TooLarge) Error() string {
	return fmt.Sprintf("larger than the limit of %s: make it smaller", humanize.IBytes(uint64(max(e.Limit, 0))))
}

var errUncertain = errors.New("GitHub may have applied it all the same")

// Uncertain reports whether err is from a write that may have been applied.
// Look for its effect before writing again.
func Uncertain(err error) bool { return errors.Is(err, errUncertain) }

func uncertain(err error) error { return fmt.Errorf("%w; %w", err, errUncertain) }

func uncertainIfWrite(req *http.Request, err error) error {
	if req.Method == http.MethodGet {
		return err
	}
	return uncertain(err)
}

// A callError says which call failed.
type callError struct {
	method, path string
	cause        error
}

func (e *callError) Error() string { return fmt.Sprintf("%s %s: %v", e.method, e.path, e.cause) }
func (e *callError) Unwrap() error { return e.cause }

func errorIn(resp *gh.Response, cause error) error {
	return &callError{resp.Request.Method, resp.Request.URL.EscapedPath(), cause}
}

// A transientError is a failure that may pass by itself: a 5xx, or no whole reply.
type transientError struct {
	cause error
	sent  bool // the request may have reached GitHub
}

func (f *transientError) Error() string { return f.cause.Error() }
func (f *transientError) Unwrap() error { return f.cause }

// A statusError is an answer with a status of 400 or more.
type statusError struct {
	status  int
	message string // GitHub's words
	fix     string
	kind    error // one of the Err values, or nil
}

func (r *statusError) Error() string {
	line := fmt.Sprintf("GitHub answered %d", r.status)
	if r.message != "" {
		line += fmt.Sprintf(" (%s)", r.message)
	}
	if r.fix != "" {
		line += ": " + r.fix
	}
	return line
}

func (r *statusError) Unwrap() error { return r.kind }

// hasStatus returns the statusError in err, if it has that status.
func hasStatus(err error, status int) (*statusError, bool) {
	r, ok := errors.AsType[*statusError](err)
	return r, ok && r.status == status
}

const (
	maxErrorBytes   = 64 << 10
	maxMessageBytes = 400
)

// readStatusError reads and closes the answer to req.
func readStatusError(req *http.Request, resp *http.Response) *statusError {
	defer resp.Body.Close()
	r := &statusError{status: resp.StatusCode, message: messageOf(req, resp)}
	switch r.status {
	case http.StatusUnauthorized:
		r.fix = "check the App's id, its private key and this machine's clock"
	case http.StatusForbidden:
		r.kind = ErrForbidden
		if r.mentions("installation") && r.mentions("suspended") {
			r.kind, r.fix = ErrGone, ErrGone.Error()
		} else if needed := resp.Header.Get("X-Accepted-GitHub-Permissions"); needed != "" {
			r.fix = fmt.Sprintf("this needs the permission %s; check that the App has it and that the installation's owner has accepted it", needed)
		}
	case http.StatusNotFound, http.StatusGone:
		r.kind = ErrNotFound
	case http.StatusUnprocessableEntity:
		r.kind = ErrInvalid
	}
	return r
}

func (r *statusError) mentions(words string) bool {
	return strings.Contains(strings.ToLower(r.message), words)
}

// messageOf returns GitHub's explanation as one short line.
func messageOf(req *http.Request, resp *http.Response) string {
	// Without the headers, go-github gives every status the same type of error.
	bare := &http.Response{StatusCode: resp.StatusCode, Body: io.NopCloser(io.LimitReader(resp.Body, maxErrorBytes))}
	err := gh.CheckResponse(bare)
	if secondary, ok := errors.AsType[*gh.AbuseRateLimitError](err); ok {
		return "secondary rate limit: " + oneLine(req, secondary.Message)
	}
	reply, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return ""
	}
	words := []string{reply.Message}
	for _, detail := range reply.Errors {
		words = append(words, "-", detail.Field, detail.Code, detail.Message)
	}
	return oneLine(req, strings.Join(words, " "))
}

func oneLine(req *http.Request, message string) string {
	// A proxy in front of GitHub may quote the request's headers.
	if _, credential, _ := strings.Cut(req.Header.Get("Authorization"), " "); credential != "" {
		message = strings.ReplaceAll(message, credential, "[token]")
	}
	return text.Cut(strings.Join(strings.Fields(message), " "), maxMessageBytes)
}
