// Package git is the only code that runs git.
//
// [Open] reads a user's clone, and [Mirrors] keeps blobless copies of remote
// repositories. Both give a [Repo], which merges, compares and reads:
//
//	merge, err := repo.Merge(ctx, tip, head)
//	files, err := repo.Changes(ctx, tip, merge.Tree)
//
// The rules:
//
//   - A Repo works in an empty bare repository of its own and only borrows
//     objects. So no attribute, setting, hook, submodule, replace ref, graft or
//     merge driver can alter what it shows or make git run anything, and neither
//     can the user's settings or GIT_* variables.
//   - What a Repo writes, such as a merged tree, lasts until it is closed.
//   - Revisions are full object ids. Paths hold any bytes and are never patterns.
//   - Git never fetches behind a caller's back. A mirror asks for the blobs that
//     a call lacks in one batch, and a partial clone that lacks one is an error.
//   - A token reaches git through the environment alone, for one URL.
//
// It needs git 2.38 or newer.
package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

// Errors for [errors.Is].
var (
	ErrUnrelated = errors.New("no common history")
	ErrNoBranch  = errors.New("no such branch")
	ErrNoCommit  = errors.New("no such commit")
	errNoPath    = errors.New("no commit has changed the path")
	ErrAuth      = errors.New("the remote refused access")
	ErrCloning   = errors.New("the repository's first clone is still under way")
	ErrDiskFull  = errors.New("the disk is full")
	ErrTooLarge  = errors.New("too large")
)

// A Repo merges, compares and reads commits. It is safe for concurrent use.
type Repo struct {
	workspace
	shallow   bool
	maxPaths  pathLimit
	source    source
	keptLinks linkCache
	idle      atomic.Pointer[session]
	admit     func(ctx context.Context, bytes int64) error // if set, is asked before much is held
}

// A source is where a Repo's objects come from.
type source interface {
	// supply makes absent blobs present, or says why it cannot.
	supply(ctx context.Context, blobs []string) error
	// attempt runs work, and runs it again if it could mend what made it fail.
	attempt(ctx context.Context, work func() error) error
	// merged notes a merge, whose result has to outlive such mending.
	merged(base, head string)
}

// attempt checks the ids that work depends on, and runs it through the source.
func attempt[T any](ctx context.Context, r *Repo, ids []string, work func() (T, error)) (T, error) {
	var result T
	if err := r.format.check(ids); err != nil {
		return result, err
	}
	err := r.source.attempt(ctx, func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// An objectFormat is a repository's hash function, by git's name for it.
type objectFormat string

const (
	formatSHA1   objectFormat = "sha1"
	formatSHA256 objectFormat = "sha256"
)

// size is the length of an object id in bytes.
func (f objectFormat) size() int {
	if f == formatSHA256 {
		return 32
	}
	return 20
}

// emptyTree is the id of the tree that git knows without storing it.
func (f objectFormat) emptyTree() string { return f.id([]byte("tree 0\x00")) }

func (f objectFormat) id(object []byte) string {
	if f == formatSHA256 {
		return fmt.Sprintf("%x", sha256.Sum256(object))
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}

func (f objectFormat) isID(text string) bool {
	return len(text) == 2*f.size() && strings.Trim(text, "0123456789abcdef") == ""
}

// check keeps options and revision syntax away from git.
func (f objectFormat) check(ids []string) error {
	for _, id := range ids {
		if !f.isID(id) {
			return fmt.Errorf("%.80q is not a full %s object id", id, f)
		}
	}
	return nil
}
