package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Commit is what git records about one.
type Commit struct {
	ID, Tree          string
	Parents           []string
	Author, Committer Person
	Time              time.Time // the committer's, in UTC
	Message           string
}

// A Person is whom a commit claims as its author or committer.
type Person struct{ Name, Email string }

// MergeBase returns a best common ancestor of two commits, or [ErrUnrelated].
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return attempt(ctx, r, []string{a, b}, func() (string, error) {
		base, err := r.git("merge-base", a, b).output(ctx)
		if saidNo(err) {
			return "", r.unrelated(a, b)
		}
		return strings.TrimSpace(base), err
	})
}

func (r *Repo) unrelated(a, b string) error {
	if r.shallow {
		return fmt.Errorf("%.12s and %.12s have %w in this shallow clone: run git fetch --unshallow, or check out with fetch-depth: 0", a, b, ErrUnrelated)
	}
	return fmt.Errorf("%.12s and %.12s have %w", a, b, ErrUnrelated)
}

// IsAncestor reports whether a is b or one of its ancestors. If a is not at hand, it returns [ErrNoCommit].
func (r *Repo) IsAncestor(ctx context.Context, a, b string) (bool, error) {
	return attempt(ctx, r, []string{a, b}, func() (bool, error) {
		err := r.git("merge-base", "--is-ancestor", a, b).run(ctx)
		if saidNo(err) {
			return false, nil
		}
		if saidOnly(err, "Not a valid commit name "+a) {
			return false, fmt.Errorf("%w: %s", ErrNoCommit, a)
		}
		return err == nil, err
	})
}

// Commits returns the commits that head has and base lacks, newest first.
func (r *Repo) Commits(ctx context.Context, base, head string) ([]Commit, error) {
	return r.log(ctx, []string{base, head}, "--date-order", head, "^"+base, "--")
}

// FirstParents returns tip and its line of first parents, up to limit commits
// (0 for all). If stopAt is not empty, it and its ancestors are left out.
func (r *Repo) FirstParents(ctx context.Context, tip, stopAt string, limit int) ([]Commit, error) {
	ids, args := []string{tip}, []string{"--first-parent", tip}
	if stopAt != "" {
		ids, args = append(ids, stopAt), append(args, "^"+stopAt)
	}
	if limit > 0 {
		args = append(args, "--max-count="+strconv.Itoa(limit))
	}
	return r.log(ctx, ids, append(args, "--")...)
}

// LastChange returns the newest commit among tip's first parents that changed
// the file or folder at path, or an error if none has. It needs no blobs.
func (r *Repo) LastChange(ctx context.Context, tip, path string) (Commit, error) {
	commits, err := r.log(ctx, []string{tip}, "--first-parent", "--max-count=1", tip, "--", path)
	if err != nil {
		return Commit{}, err
	}
	if len(commits) == 0 {
		return Commit{}, fmt.Errorf("%w %q", errNoPath, path)
	}
	return commits[0], nil
}

// No field can hold a NUL: git ends a message at the first.
var commitFields = []string{"%H", "%T", "%P", "%an", "%ae", "%cn", "%ce", "%ct", "%B"}

func (r *Repo) log(ctx context.Context, ids []string, args ...string) ([]Commit, error) {
	format := "--format=" + strings.Join(commitFields, "%x00") + "%x00"
	return attempt(ctx, r, ids, func() ([]Commit, error) {
		output, err := r.git(append([]string{"rev-list", "--no-commit-header", format}, args...)...).output(ctx)
		if err != nil {
			return nil, err
		}
		if err := r.account(ctx, int64(len(output))); err != nil {
			return nil, err
		}
		var commits []Commit
		for f := range slices.Chunk(records(output), len(commitFields)) {
			id := strings.TrimPrefix(f[0], "\n")
			if len(f) < len(commitFields) || !r.format.isID(id) {
				return nil, fmt.Errorf("git rev-list printed %.80q in place of a commit", id)
			}
			seconds, _ := strconv.ParseInt(f[7], 10, 64) // git too reads a malformed date as zero
			commits = append(commits, Commit{
				ID: id, Tree: f[1], Parents: strings.Fields(f[2]),
				Author: Person{f[3], f[4]}, Committer: Person{f[5], f[6]},
				Time: time.Unix(seconds, 0).UTC(), Message: f[8],
			})
		}
		return commits, nil
	})
}
