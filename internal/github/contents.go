package github

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// maxFolderEntries is where GitHub cuts a folder's listing, without saying so.
const maxFolderEntries = 1000

// A File is a file on the default branch.
type File struct {
	Data   []byte
	BlobID string
}

// An Entry is one name in a folder.
type Entry struct {
	Name   string
	BlobID string // for a folder, its tree's id
	Folder bool
}

// contents is a reply that describes a folder, as an array, or else one thing.
type contents struct {
	isFolder bool
	entries  []*gh.RepositoryContent
	single   gh.RepositoryContent
}

func (c *contents) UnmarshalJSON(data []byte) error {
	if c.isFolder = bytes.HasPrefix(data, []byte("[")); c.isFolder {
		return json.Unmarshal(data, &c.entries)
	}
	return json.Unmarshal(data, &c.single)
}

func (r *Repo) contents(ctx context.Context, path string) (*contents, error) {
	where := r.route.to("contents")
	if path = strings.Trim(path, "/"); path != "" && path != "." {
		return get[contents](ctx, r.client, where.to(strings.Split(path, "/")...), nil)
	}
	// The root is the one route that ends in an empty name.
	var root contents
	req, err := r.client.request(ctx, http.MethodGet, where, nil, nil)
	if err == nil {
		req.URL = req.URL.JoinPath("/")
		_, err = r.client.do(req, &root)
	}
	if err != nil {
		return nil, fmt.Errorf("GET /%s/: %w", where, err)
	}
	return &root, nil
}

// File reads a file from the default branch. One that is absent is [ErrNotFound],
// a folder is [ErrInvalid], and more than limit bytes is a [*TooLarge].
func (r *Repo) File(ctx context.Context, path string, limit int64) (File, error) {
	found, err := r.contents(ctx, path)
	if err != nil {
		return File{}, err
	}
	data, err := r.dataOf(ctx, found, limit)
	if err != nil {
		return File{}, fmt.Errorf("%q in %s/%s: %w", path, r.owner, r.name, err)
	}
	return File{Data: data, BlobID: found.single.GetSHA()}, nil
}

func (r *Repo) dataOf(ctx context.Context, found *contents, limit int64) ([]byte, error) {
	file := &found.single
	switch {
	case found.isFolder:
		return nil, fmt.Errorf("%w: it is a folder; put a file there", ErrInvalid)
	case file.GetType() != "file":
		return nil, fmt.Errorf("%w: it is of the type %q; put a file there", ErrInvalid, file.GetType())
	case int64(file.GetSize()) > limit:
		return nil, &TooLarge{Limit: limit}
	}
	var encoded string
	if file.GetEncoding() == "base64" && file.Content != nil {
		encoded = *file.Content
	} else {
		// Past 1 MB the content is left out. Asking by id cannot race with a push.
		blob, err := get[gh.Blob](ctx, r.client, r.route.to("git", "blobs", file.GetSHA()), nil)
		if err != nil {
			return nil, err
		}
		encoded = blob.GetContent()
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, fmt.Errorf("GitHub's copy cannot be decoded: %w", err)
	}
	if int64(len(data)) > limit {
		return nil, &TooLarge{Limit: limit}
	}
	return data, nil
}

// Folder lists a folder of the default branch; "" is the root. One that is
// absent is [ErrNotFound], and a file is [ErrInvalid].
func (r *Repo) Folder(ctx context.Context, path string) ([]Entry, error) {
	found, err := r.contents(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case !found.isFolder:
		return nil, fmt.Errorf("%q in %s/%s: %w: it is not a folder", path, r.owner, r.name, ErrInvalid)
	case len(found.entries) >= maxFolderEntries:
		return nil, fmt.Errorf("%q in %s/%s: %w: GitHub lists no more than %d entries of a folder; move some out",
			path, r.owner, r.name, ErrInvalid, maxFolderEntries)
	}
	var entries []Entry
	for _, entry := range found.entries {
		entries = append(entries, Entry{Name: entry.GetName(), BlobID: entry.GetSHA(), Folder: entry.GetType() == "dir"})
	}
	return entries, nil
}
