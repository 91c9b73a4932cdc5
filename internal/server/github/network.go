package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

const (
	// requestTimeout bounds a whole request, and each silence in a download.
	// GitHub itself gives up after ten seconds.
	requestTimeout = 30 * time.Second
	// retryPause comes before the second try, and twice over before the third.
	retryPause = 200 * time.Millisecond
	// maxReplyBytes holds a page of pull requests that all have the longest body.
	maxReplyBytes = 64 << 20
	// idleConnections is about how many workers call GitHub at once.
	idleConnections = 32
)

// A network sends single requests as they are, and adds no credential.
type network struct {
	transport http.RoundTripper
	timeout   time.Duration
	pause     time.Duration

	tokenSettles time.Duration
}

func newNetwork() *network {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     time.Minute,
		// Without pings, a dead HTTP/2 connection would swallow every retry.
		HTTP2: &http.HTTP2Config{SendPingTimeout: requestTimeout / 2},
	}
	return &network{transport: transport, timeout: requestTimeout, pause: retryPause, tokenSettles: tokenSettles}
}

func (n *network) timedOut() error { return fmt.Errorf("timed out after %v", n.timeout) }

// buffered reads the reply to its end, so that one cut short can be asked for again.
func (n *network) buffered(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(req.Context(), n.timeout, n.timedOut())
	defer cancel()
	resp, err := n.stream(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var body bytes.Buffer
	if err := copyUpTo(&body, resp.Body, maxReplyBytes); err != nil {
		return nil, err
	}
	content := bytes.TrimSpace(body.Bytes())
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(content)), int64(len(content))
	return resp, nil
}

// stream returns as soon as the headers are in. It leaves req fit to be sent again.
func (n *network) stream(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	var connected atomic.Bool
	req = req.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			cancel(nil)
			return nil, err
		}
	}
	watchdog := time.AfterFunc(n.timeout, func() { cancel(n.timedOut()) })
	resp, err := n.transport.RoundTrip(req)
	watchdog.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, &transientError{cause: fmt.Errorf("no reply: %w", causeOf(ctx, err)), sent: connected.Load()}
	}
	resp.Body = &watchedBody{body: resp.Body, ctx: ctx, cancel: cancel, watchdog: watchdog, timeout: n.timeout}
	return resp, nil
}

func causeOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// A watchedBody gives up on a read that stalls. Time between reads does not count.
// net/http can only limit a whole request, which would cut off a large download.
type watchedBody struct {
	body     io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	timeout  time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.timeout)
	n, err := b.body.Read(p)
	b.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = &transientError{cause: fmt.Errorf("the reply was cut short: %w", causeOf(b.ctx, err)), sent: true}
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}

// copyUpTo copies all of r, but never writes more than limit bytes.
func copyUpTo(w io.Writer, r io.Reader, limit int64) error {
	if _, err := io.Copy(w, io.LimitReader(r, limit)); err != nil {
		return err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	if more > 0 {
		return &TooLarge{Limit: limit}
	}
	return err
}
