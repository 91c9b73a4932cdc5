package github

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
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
}

// contents returns a folder's entries, or else the one thing at a path.
func (r *Repo) contents(ctx context.Context, path string) (single *gh.RepositoryContent, entries []*gh.RepositoryContent, err error) {
	single, entries, resp, err := r.client.Repositories.GetContents(ctx, r.owner, r.name, strings.Trim(path, "/"), nil)
	if errors.Is(err, gh.ErrPathForbidden) {
		return nil, nil, fmt.Errorf("%q in %s/%s: %w: %w", path, r.owner, r.name, ErrInvalid, err)
	}
	single, err = read(single, resp, err)
	return single, entries, err
}

// File reads a file from the default branch. One that is absent is [ErrNotFound],
// a folder is [ErrInvalid], and more than limit bytes is a [*TooLarge].
func (r *Repo) File(ctx context.Context, path string, limit int64) (File, error) {
	file, _, err := r.contents(ctx, path)
	if err != nil {
		return File{}, err
	}
	data, err := r.dataOf(ctx, file, limit)
	if err != nil {
		return File{}, fmt.Errorf("%q in %s/%s: %w", path, r.owner, r.name, err)
	}
	return File{Data: data, BlobID: file.GetSHA()}, nil
}

func (r *Repo) dataOf(ctx context.Context, file *gh.RepositoryContent, limit int64) ([]byte, error) {
	switch {
	case file == nil:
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
		blob, err := read(r.client.Git.GetBlob(ctx, r.owner, r.name, escape(file.GetSHA())))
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
	single, listed, err := r.contents(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case single != nil:
		return nil, fmt.Errorf("%q in %s/%s: %w: it is not a folder", path, r.owner, r.name, ErrInvalid)
	case len(listed) >= maxFolderEntries:
		return nil, fmt.Errorf("%q in %s/%s: %w: GitHub lists no more than %d entries of a folder; move some out",
			path, r.owner, r.name, ErrInvalid, maxFolderEntries)
	}
	var entries []Entry
	for _, entry := range listed {
		entries = append(entries, Entry{Name: entry.GetName(), BlobID: entry.GetSHA()})
	}
	return entries, nil
}
