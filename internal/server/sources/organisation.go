package sources

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"exitcheck/contract"
	"exitcheck/internal/judge/gate"
	"exitcheck/internal/server/github"
)

// A Layer is an organisation's layer, or zero if it has none. One that is invalid has a file with faults.
type Layer struct {
	File *gate.File
	Blob string // changes whenever the layer does
}

// ReadLayer reads the layer among the root entries of the repository of that name, unless it is the known one.
func ReadLayer(ctx context.Context, repo *github.Repo, name string, root []github.Entry, known Layer) (Layer, error) {
	entries := slices.DeleteFunc(root, func(e github.Entry) bool { return !slices.Contains(gate.OrganisationFiles, e.Name) })
	if len(entries) == 0 {
		return Layer{}, nil
	}
	entry, path := entries[0], name+"/"+entries[0].Name
	broken := func(message string) (Layer, error) {
		return Layer{&gate.File{Path: path, Faults: contract.Faults{{Path: path, Line: 1, Message: message}}}, entry.BlobID + message}, nil
	}
	if len(entries) > 1 {
		return broken(fmt.Sprintf("%q also exists, and there can be only one contract; delete one of the two", entries[1].Name))
	}
	if known.File != nil && known.Blob == entry.BlobID {
		return known, nil
	}
	file, err := repo.File(ctx, entry.Name, contract.MaxSize)
	if _, tooLarge := errors.AsType[*github.TooLarge](err); tooLarge || errors.Is(err, github.ErrInvalid) {
		return broken("the contract must be a regular file of at most 1 MiB")
	}
	return Layer{&gate.File{Path: path, Data: file.Data}, file.BlobID}, err
}
