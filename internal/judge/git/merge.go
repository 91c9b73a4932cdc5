package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
)

// maxMergeBases bounds the merge bases, and theirs, that are searched for blobs.
const maxMergeBases = 64

// headStart is long enough for most merges, and too short for git to take much memory.
const headStart = 50 * time.Millisecond

// A Merge is what merging two commits would give.
type Merge struct {
	Tree      string   // with conflict markers in it, if there are conflicts
	Conflicts []string // paths; empty only if the merge is clean
}

// Merge merges head into base, or returns [ErrUnrelated].
func (r *Repo) Merge(ctx context.Context, base, head string) (Merge, error) {
	return attempt(ctx, r, []string{base, head}, func() (Merge, error) {
		// Git sets no limit on the paths that it expands, so it gets only a moment until they are counted.
		counted := make(chan error, 1)
		go func() {
			_, err := r.changes(ctx, base, head)
			counted <- err
		}()
		briefly, stop := context.WithTimeout(ctx, headStart)
		defer stop()
		merge, err := r.mergeTree(briefly, base, head)
		if err := <-counted; err != nil {
			return Merge{}, err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			merge, err = r.mergeTree(ctx, base, head)
		}
		if merge, err = r.retryWithBlobs(ctx, base, head, merge, err); err == nil {
			r.source.merged(base, head)
		}
		return merge, err
	})
}

// retryWithBlobs takes the result of a try with the blobs at hand, since most merges need none. Git
// fails on one that it lacks; then come those that it should need, then all that it could.
func (r *Repo) retryWithBlobs(ctx context.Context, base, head string, merge Merge, err error) (Merge, error) {
	for _, blobsFor := range []func(context.Context, string, string) ([]string, error){r.contestedBlobs, r.differingBlobs} {
		if _, failed := errors.AsType[*failure](err); !failed || errors.Is(err, ErrDiskFull) {
			break
		}
		var blobs []string
		if blobs, err = blobsFor(ctx, base, head); err != nil {
			return Merge{}, err
		}
		if _, err = r.needBlobs(ctx, blobs); err != nil {
			return Merge{}, err
		}
		merge, err = r.mergeTree(ctx, base, head)
	}
	return merge, err
}

func (r *Repo) mergeTree(ctx context.Context, base, head string) (Merge, error) {
	output, err := r.git("merge-tree", "--write-tree", "-z", "--name-only", "--messages", base, head).output(ctx)
	if saidOnly(err, "refusing to merge unrelated histories") {
		return Merge{}, r.unrelated(base, head)
	}
	fields := records(output)
	if err != nil && (!saidNo(err) || len(fields) == 0) {
		return Merge{}, err
	}
	if len(fields) == 0 || !r.format.isID(fields[0]) {
		return Merge{}, fmt.Errorf("git merge-tree printed %.80q in place of a tree", output)
	}
	merge := Merge{Tree: fields[0]}
	if err != nil {
		merge.Conflicts = conflictsIn(fields[1:])
	}
	return merge, nil
}

// conflictsIn reads the paths in conflict, which an empty record parts from the
// messages. Some conflicts, such as a folder split in two, are in no file: then
// the paths that git's messages are about stand in, or else the root.
func conflictsIn(fields []string) []string {
	end := slices.Index(fields, "")
	if end < 0 {
		end = len(fields)
	}
	if end > 0 {
		return fields[:end]
	}
	var paths []string
	for i, field := range fields {
		// A message is a count, that many paths, its kind and its text.
		if i >= 2 && strings.HasPrefix(field, "CONFLICT") && !strings.HasPrefix(fields[i-1], "CONFLICT") {
			paths = append(paths, fields[i-1])
		}
	}
	if len(paths) == 0 {
		return []string{"."}
	}
	return distinct(paths)
}

func (r *Repo) mergeBases(ctx context.Context, a, b string) ([]string, error) {
	output, err := r.git("merge-base", "--all", a, b).output(ctx)
	if saidNo(err) {
		return nil, nil
	}
	return strings.Fields(output), err
}

// contestedBlobs returns the blobs that a merge reads where the two sides meet.
func (r *Repo) contestedBlobs(ctx context.Context, base, head string) ([]string, error) {
	bases, err := r.mergeBases(ctx, base, head)
	if err != nil {
		return nil, err
	}
	if len(bases) != 1 {
		return r.differingBlobs(ctx, base, head)
	}
	ours, err := r.changes(ctx, bases[0], base)
	if err != nil {
		return nil, err
	}
	theirs, err := r.changes(ctx, bases[0], head)
	if err != nil {
		return nil, err
	}
	return append(contested(ours, theirs), contested(theirs, ours)...), nil
}

// contested returns one side's blobs of the files that the other side changed
// too. Git also looks for where a removed file went if the other side changed it
// or added to its folder, and that takes every file that this side added.
func contested(side, other []change.File) []string {
	changed, grown := map[string]bool{}, map[string]bool{}
	for _, file := range other {
		changed[file.Path] = true
		if file.Added() {
			grown[path.Dir(file.Path)] = true
		}
	}
	inGrownFolder := func(name string) bool {
		for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if grown[dir] {
				return true
			}
		}
		return false
	}
	var needed, added []change.File
	followed := false
	for _, file := range side {
		switch {
		case changed[file.Path] || file.Removed() && inGrownFolder(file.Path):
			needed = append(needed, file)
			followed = followed || file.Removed()
		case file.Added():
			added = append(added, file)
		}
	}
	if followed {
		needed = append(needed, added...)
	}
	return blobsOf(needed...)
}

// differingBlobs returns every blob that a merge could read: those that differ
// among the two commits, their merge bases and, as git first merges several
// bases into one, the bases of those.
func (r *Repo) differingBlobs(ctx context.Context, base, head string) ([]string, error) {
	commits := []string{head}
	for level := []string{base, head}; len(level) > 1; {
		var below []string
		for i, a := range level {
			for _, b := range level[:i] {
				bases, err := r.mergeBases(ctx, a, b)
				if err != nil {
					return nil, err
				}
				below = append(below, bases...)
			}
		}
		level = distinct(below)
		if commits = append(commits, level...); len(commits) > maxMergeBases {
			return nil, fmt.Errorf("%w: %.12s and %.12s have more than %d merge bases; rebase the branch", ErrTooLarge, base, head, maxMergeBases)
		}
	}
	var blobs []string
	for _, commit := range distinct(commits) {
		files, err := r.changes(ctx, base, commit)
		if err != nil {
			return nil, err
		}
		blobs = distinct(append(blobs, blobsOf(files...)...))
	}
	return blobs, nil
}
