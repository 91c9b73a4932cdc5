package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"exitcheck/change"
)

// Changes returns every path that differs between two commits or trees, in byte
// order. It needs no blobs, and so detects no renames.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]change.File, error) {
	return attempt(ctx, r, []string{from, to}, func() ([]change.File, error) { return r.changes(ctx, from, to) })
}

func (r *Repo) changes(ctx context.Context, from, to string) ([]change.File, error) {
	// Given a blob, diff-tree complains but succeeds. Asking for trees makes it fail.
	return rawDiff(ctx, r.git("diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from+"^{tree}", to+"^{tree}", "--"))
}

// rawDiff reads records of the form ":MODE MODE ID ID STATUS", NUL, PATH, NUL.
func rawDiff(ctx context.Context, cmd command) ([]change.File, error) {
	var files []change.File
	pathBytes := 0
	err := cmd.stream(ctx, func(stdout *bufio.Reader) error {
		for {
			label, err := stdout.ReadString(0)
			if err == io.EOF && label == "" {
				return nil
			} else if err != nil {
				return err
			}
			path, err := stdout.ReadString(0)
			if err != nil {
				return err
			}
			fields := strings.Fields(label[1:])
			if len(fields) != 5 {
				return fmt.Errorf("git %s printed %q", cmd.args[0], label)
			}
			if pathBytes += len(path); len(files) == MaxPaths || pathBytes > maxPathBytes {
				return errTooManyPaths
			}
			files = append(files, change.File{
				Path:   path[:len(path)-1],
				Before: entryOf(fields[0], fields[2]),
				After:  entryOf(fields[1], fields[3]),
			})
		}
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

func entryOf(mode, id string) change.Entry {
	if mode == "000000" {
		return change.Entry{}
	}
	return change.Entry{Mode: change.Mode(mode), ID: id}
}

func hasBlob(e change.Entry) bool { return e.IsFile() || e.Mode == change.Symlink }

// blobsOf returns the blobs on both sides of the files.
func blobsOf(files ...change.File) []string {
	var ids []string
	for _, file := range files {
		if hasBlob(file.Before) {
			ids = append(ids, file.Before.ID)
		}
		if hasBlob(file.After) {
			ids = append(ids, file.After.ID)
		}
	}
	return ids
}
