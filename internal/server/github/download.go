package github

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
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
	// go-github's DownloadArtifact takes only a 302, and does not stream.
	resp, err := r.startDownload(ctx, r.route.to("actions", "artifacts", decimal(artifact.ID), "zip"), "application/vnd.github+json")
	if _, expired := hasStatus(err, http.StatusGone); expired {
		return ErrExpired
	}
	if err != nil {
		return transientIfNotFound(err)
	}
	hash := sha256.New()
	if err := r.installation.app.network.save(ctx, resp, io.MultiWriter(w, hash), limit); err != nil {
		return err
	}
	if got := fmt.Sprintf("sha256:%x", hash.Sum(nil)); artifact.Digest != "" && !strings.EqualFold(got, artifact.Digest) && !wrapsFile(w, artifact.Digest, limit) {
		return fmt.Errorf("its digest is %s, but GitHub recorded %s: if this lasts, run its workflow again", got, artifact.Digest)
	}
	return nil
}

// wrapsFile reports whether a download is a zip of just the file with that digest. GitHub may serve an unzipped artifact in that way.
func wrapsFile(w io.Writer, digest string, limit int64) bool {
	file, isFile := w.(*os.File)
	if !isFile {
		return false
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil {
		return false
	}
	defer archive.Close()
	if len(archive.File) != 1 {
		return false
	}
	content, err := archive.File[0].Open()
	if err != nil {
		return false
	}
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(content, limit+1))
	return err == nil && strings.EqualFold(fmt.Sprintf("sha256:%x", hash.Sum(nil)), digest)
}

func (r *Repo) startDownload(ctx context.Context, path route, mediaType string) (*http.Response, error) {
	req, err := r.client.NewRequest(http.MethodGet, path.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", mediaType)
	return r.installation.stream(req.WithContext(ctx))
}

// transientIfNotFound makes a 404 worth another try, for something that GitHub has just listed.
// If it was deleted, the next listing says so.
func transientIfNotFound(err error) error {
	if r, ok := hasStatus(err, http.StatusNotFound); ok {
		r.kind, r.fix = nil, "it is listed but not served; if this lasts, run its workflow again"
	}
	return err
}

// save writes the body of resp, or of the signed URL that it leads to, and closes it.
// That URL is itself a credential: it is sent no other, and is kept out of errors.
func (n *network) save(ctx context.Context, resp *http.Response, to io.Writer, limit int64) error {
	for hops := 0; slices.Contains(redirects, resp.StatusCode); hops++ {
		resp.Body.Close()
		target, err := resp.Location()
		if err != nil || hops == maxRedirects || target.Scheme != "https" && target.Scheme != resp.Request.URL.Scheme {
			return errors.New("GitHub's redirect leads to no secure address")
		}
		// The digest is of the bytes as they are stored.
		req := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"Accept-Encoding": {"identity"}}}
		if resp, err = n.withRetries(n.fromStorage)(req.WithContext(ctx)); err != nil {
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

func (n *network) fromStorage(req *http.Request) (*http.Response, error) {
	resp, err := n.stream(req)
	if err == nil && resp.StatusCode >= http.StatusInternalServerError {
		resp.Body.Close()
		return nil, &transientError{cause: storageError(resp), sent: true}
	}
	return resp, err
}

// storageError is none of the permanent errors: a 403 here means only that the
// signed URL's minute is over. The body is left unread, as it may quote the URL.
func storageError(resp *http.Response) error {
	return fmt.Errorf("GitHub's storage answered %d", resp.StatusCode)
}
