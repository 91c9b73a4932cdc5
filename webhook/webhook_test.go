package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"exitcheck/webhook"
)

const (
	secret = "the secret of today"
	guid   = "72d3162e-cc78-11e3-81ab-4c9367dc0958"
	form   = "application/x-www-form-urlencoded"
)

func signature(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// delivery is a request as GitHub sends it, with the headers in changes replaced.
func delivery(name, body string, changes ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-GitHub-Event", name)
	r.Header.Set("X-GitHub-Delivery", guid)
	r.Header.Set("X-Hub-Signature-256", signature(secret, body))
	for i := 0; i < len(changes); i += 2 {
		r.Header.Set(changes[i], changes[i+1])
	}
	return r
}

type outcome struct {
	status int
	answer string
	events []webhook.Event
}

func serve(r *http.Request, secrets ...string) outcome {
	var keys [][]byte
	for _, key := range secrets {
		keys = append(keys, []byte(key))
	}
	var events []webhook.Event
	recorder := httptest.NewRecorder()
	webhook.Handler(func() [][]byte { return keys }, func(_ context.Context, event webhook.Event) error {
		events = append(events, event)
		return nil
	}).ServeHTTP(recorder, r)
	return outcome{recorder.Code, recorder.Body.String(), events}
}

func (o outcome) want(t *testing.T, status int, words string) {
	t.Helper()
	if o.status != status || !strings.Contains(o.answer, words) {
		t.Errorf("got %d %q, want %d with %q", o.status, o.answer, status, words)
	}
	if accepted := len(o.events) > 0; accepted != (status == http.StatusAccepted) {
		t.Errorf("%d events were accepted with status %d", len(o.events), o.status)
	}
}

func TestSignatures(t *testing.T) {
	const header = "X-Hub-Signature-256"
	legacy := hmac.New(sha1.New, []byte(secret))
	legacy.Write([]byte(push))
	sha1Signature := fmt.Sprintf("sha1=%x", legacy.Sum(nil))
	right := signature(secret, push)
	for name, test := range map[string]struct {
		secrets []string
		headers []string
		status  int
		words   string
	}{
		"the one secret":          {[]string{secret}, nil, 202, "accepted"},
		"the old one of two":      {[]string{"new", secret}, nil, 202, "accepted"},
		"the new one of two":      {[]string{secret, "old"}, nil, 202, "accepted"},
		"beside an empty one":     {[]string{"", secret}, nil, 202, "accepted"},
		"another secret":          {[]string{"other"}, nil, 401, "the same webhook secret"},
		"another body":            {[]string{secret}, []string{header, signature(secret, push+" ")}, 401, "does not match"},
		"unsigned":                {[]string{secret}, []string{header, ""}, 401, "set a webhook secret"},
		"no secret":               {nil, nil, 401, "no webhook secret"},
		"no secret and unsigned":  {nil, []string{header, ""}, 401, "set a webhook secret"},
		"an empty secret":         {[]string{""}, []string{header, signature("", push)}, 401, "no webhook secret"},
		"the empty one of two":    {[]string{secret, ""}, []string{header, signature("", push)}, 401, "does not match"},
		"SHA-1 alone":             {[]string{secret}, []string{header, "", "X-Hub-Signature", sha1Signature}, 401, header},
		"SHA-1 in the new header": {[]string{secret}, []string{header, sha1Signature}, 401, header},
		"no prefix":               {[]string{secret}, []string{header, right[7:]}, 401, "sha256=HEX"},
		"only the prefix":         {[]string{secret}, []string{header, "sha256="}, 401, "does not match"},
		"cut short":               {[]string{secret}, []string{header, right[:len(right)-2]}, 401, "does not match"},
		"with a tail":             {[]string{secret}, []string{header, right + "zz"}, 401, "sha256=HEX"},
	} {
		t.Run(name, func(t *testing.T) {
			serve(delivery("push", push, test.headers...), test.secrets...).want(t, test.status, test.words)
		})
	}
}

// The vector's body is no JSON, so a signature that holds shows as 400.
func TestGitHubsSignatureVector(t *testing.T) {
	const key, signed = "It's a Secret to Everybody", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	serve(delivery("ping", "Hello, World!", "X-Hub-Signature-256", signed), key).want(t, 400, "not a JSON object")
	serve(delivery("ping", "Hello, World?", "X-Hub-Signature-256", signed), key).want(t, 401, "does not match")
}

func TestSecretsAreReadForEachDelivery(t *testing.T) {
	current := secret
	handler := webhook.Handler(func() [][]byte { return [][]byte{[]byte(current)} }, func(context.Context, webhook.Event) error { return nil })
	for _, want := range []int{202, 401} {
		recorder := httptest.NewRecorder()
		handler.ServeHTTP(recorder, delivery("push", push))
		if recorder.Code != want {
			t.Errorf("with the secret %q: got %d, want %d", current, recorder.Code, want)
		}
		current = "rotated"
	}
}

func TestSizeLimit(t *testing.T) {
	full := push + strings.Repeat(" ", 25<<20-len(push))
	serve(delivery("push", full), secret).want(t, 202, "accepted")

	over := delivery("push", full+" ")
	over.ContentLength = -1
	serve(over, secret).want(t, 413, "25 MB")

	announced := delivery("push", push)
	announced.ContentLength = 25<<20 + 1
	announced.Body = io.NopCloser(iotest.ErrReader(errors.New("must not be read")))
	serve(announced, secret).want(t, 413, "25 MB")
}

func TestEnvelopes(t *testing.T) {
	encoded := url.Values{"payload": {push}}.Encode()
	cut := delivery("push", push)
	cut.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	for name, test := range map[string]struct {
		request *http.Request
		status  int
		words   string
	}{
		"a form":                 {delivery("push", encoded, "Content-Type", form), 202, "accepted"},
		"a charset":              {delivery("push", push, "Content-Type", "Application/JSON; charset=utf-8"), 202, "accepted"},
		"a ping":                 {delivery("ping", `{"zen": "Be brief."}`), 200, "no work"},
		"an unknown event":       {delivery("novelty", `{"ref": 1, "action": []}`), 200, "no work"},
		"an unsigned ping":       {delivery("ping", `{}`, "X-Hub-Signature-256", ""), 401, "secret"},
		"a form signed as JSON":  {delivery("push", encoded, "Content-Type", form, "X-Hub-Signature-256", signature(secret, push)), 401, "match"},
		"JSON called a form":     {delivery("push", push, "Content-Type", form), 400, `"payload"`},
		"another type":           {delivery("push", push, "Content-Type", "text/plain"), 400, "Content-Type"},
		"no event":               {delivery("", push), 400, "X-GitHub-Event"},
		"no body":                {delivery("push", ""), 400, "not a JSON object"},
		"null":                   {delivery("push", "null"), 400, "not a JSON object"},
		"half of the JSON":       {delivery("push", push[:40]), 400, "cannot be read"},
		"more after the JSON":    {delivery("push", push+"{}"), 400, "cannot be read"},
		"an unknown, broken one": {delivery("novelty", `{"a":`), 400, "cannot be read"},
		"a dropped connection":   {cut, 400, "cut short"},
		"a browser":              {httptest.NewRequest(http.MethodGet, "/webhook", nil), 405, "POST"},
	} {
		t.Run(name, func(t *testing.T) { serve(test.request, secret).want(t, test.status, test.words) })
	}
}

func TestAnEventThatIsNotStoredIsA500(t *testing.T) {
	recorder := httptest.NewRecorder()
	webhook.Handler(func() [][]byte { return [][]byte{[]byte(secret)} }, func(context.Context, webhook.Event) error {
		return errors.New("postgres://app:password@db.example.com is down")
	}).ServeHTTP(recorder, delivery("push", push))
	if answer := recorder.Body.String(); recorder.Code != 500 || !strings.Contains(answer, "redeliver") || strings.Contains(answer, "password") {
		t.Errorf("got %d %q", recorder.Code, answer)
	}
}
