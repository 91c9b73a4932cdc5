package github

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Download writes an artifact to w, and checks it against its digest if it has
// one. It may fail with [ErrExpired] or, past limit bytes, a [*TooLarge].
// After any error, discard what was written.
func (r *Repo) Download(ctx context.Context, artifact Artifact, w io.Writer, limit int64) error {
	if err := r.download(ctx, artifact, w, limit); err != nil {
		return fmt.Errorf("downloading the artifact %q: %w", artifact.Name, err)
	}
	return nil
}

func (r *Repo) download(ctx context.Context, artifact Artifact, w io.Writer, limit int64) error {
	if artifact.Expired {
		return ErrExpired
	}
	if artifact.Size > limit {
		return &TooLarge{Limit: limit}
	}
	req, err := r.client.request(ctx, http.MethodGet, r.route.to("actions", "artifacts", decimal(artifact.ID), "zip"), nil, nil)
	if err != nil {
		return err
	}
	resp, err := r.installation.stream(req)
	if _, expired := refused(err, http.StatusGone); expired {
		return ErrExpired
	}
	if err != nil {
		return ofListed(err)
	}
	hash := sha256.New()
	if err := r.installation.app.wire.save(ctx, resp, io.MultiWriter(w, hash), limit); err != nil {
		return err
	}
	if got := fmt.Sprintf("sha256:%x", hash.Sum(nil)); artifact.Digest != "" && !strings.EqualFold(got, artifact.Digest) {
		return fmt.Errorf("its digest is %s, but GitHub recorded %s: if this lasts, run its workflow again", got, artifact.Digest)
	}
	return nil
}

// ofListed keeps a 404 for what GitHub has just listed from being taken to last. If it was deleted, the next listing says so.
func ofListed(err error) error {
	if r, ok := refused(err, http.StatusNotFound); ok {
		r.kind, r.mend = nil, "it is listed but not served; if this lasts, run its workflow again"
	}
	return err
}

// save writes the body of resp, or of the signed URL that it leads to, and closes it.
// That URL is itself a credential: it is sent no other, and is kept out of errors.
func (w *wire) save(ctx context.Context, resp *http.Response, to io.Writer, limit int64) error {
	for hops := 0; slices.Contains(redirects, resp.StatusCode); hops++ {
		resp.Body.Close()
		target, err := resp.Location()
		if err != nil || hops == maxRedirects || target.Scheme != "https" && target.Scheme != resp.Request.URL.Scheme {
			return errors.New("GitHub's redirect leads to no secure address")
		}
		// The digest is of the bytes as they are stored.
		req := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"Accept-Encoding": {"identity"}}}
		if resp, err = w.retrying(w.fromStorage)(req.WithContext(ctx)); err != nil {
			return err
		}
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return storageError(resp)
	}
	if resp.ContentLength > limit {
		return &TooLarge{Limit: limit}
	}
	return copyUpTo(to, resp.Body, limit)
}

func (w *wire) fromStorage(req *http.Request) (*http.Response, error) {
	resp, err := w.stream(req)
	if err == nil && resp.StatusCode >= http.StatusInternalServerError {
		resp.Body.Close()
		return nil, &fault{cause: storageError(resp), sent: true}
	}
	return resp, err
}

// storageError is none of the lasting faults: a 403 here means only that the
// signed URL's minute is over. The body is left unread, as it may quote the URL.
func storageError(resp *http.Response) error {
	return fmt.Errorf("GitHub's storage answered %d", resp.StatusCode)
}
