package git

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"exitcheck/change"
	"exitcheck/text/lazy"
)

// maxCompareBytes is the size above which a file counts as binary.
const maxCompareBytes = 64 << 20

// maxCompareLines does the same for the lines of both sides together. Git takes over 40 bytes for each.
const maxCompareLines = 6_000_000

// sniffBytes is how far into a file git looks for a NUL.
const sniffBytes = 8000

// Edits returns the changes between two commits or trees with renames followed
// and lines compared, ordered by path (the new one, if there is one).
//
// Only the paths that keep accepts take part (nil for all), so a rename with one
// end outside them is a new or a removed file. A link's text is its target, and
// a submodule has none.
func (r *Repo) Edits(ctx context.Context, from, to string, keep func(path string) bool) ([]change.Edit, error) {
	return attempt(ctx, r, []string{from, to}, func() ([]change.Edit, error) {
		files, err := r.changes(ctx, from, to)
		if err != nil {
			return nil, err
		}
		if keep != nil {
			files = slices.DeleteFunc(files, func(file change.File) bool { return !keep(file.Path) })
		}
		sizes, err := r.needBlobs(ctx, blobsOf(files...))
		if err != nil {
			return nil, err
		}
		var compared int64
		for _, id := range blobsOf(files...) {
			compared += min(sizes[id], maxCompareBytes)
		}
		if err := r.account(ctx, compared); err != nil {
			return nil, err
		}
		edits, err := r.followRenames(ctx, files, sizes)
		if err != nil {
			return nil, err
		}
		if err := r.markTooManyLines(ctx, edits, sizes); err != nil {
			return nil, err
		}
		if err := r.compareLines(ctx, edits); err != nil {
			return nil, err
		}
		return edits, r.sniffUnaltered(ctx, edits)
	})
}

func (r *Repo) markTooManyLines(ctx context.Context, edits []change.Edit, sizes map[string]int64) error {
	var large []string
	for _, edit := range edits {
		if sizes[edit.Before.ID]+sizes[edit.After.ID] > maxCompareLines {
			large = append(large, blobsOf(change.File{Before: edit.Before, After: edit.After})...)
		}
	}
	lines := map[string]int{}
	err := r.eachBlob(ctx, large, maxCompareBytes, math.MaxInt64, func(id string, content []byte) { lines[id] = bytes.Count(content, []byte("\n")) })
	for i, edit := range edits {
		edits[i].Binary = edit.Before.ID != edit.After.ID && lines[edit.Before.ID]+lines[edit.After.ID] > maxCompareLines
	}
	return err
}

// compareLines sets Hunks and Binary where the contents differ. Git is shown two
// trees of plain files named by their index in edits, so it meets no other file
// and no path or mode that its output would have to be parsed for.
func (r *Repo) compareLines(ctx context.Context, edits []change.Edit) error {
	before, after := map[string]string{}, map[string]string{}
	for i, edit := range edits {
		if edit.Binary {
			continue
		}
		if hasBlob(edit.Before) {
			before[strconv.Itoa(i)] = edit.Before.ID
		}
		if hasBlob(edit.After) {
			after[strconv.Itoa(i)] = edit.After.ID
		}
	}
	if len(before)+len(after) == 0 {
		return nil
	}
	from, err := r.writeTree(change.Regular, before)
	if err != nil {
		return err
	}
	to, err := r.writeTree(change.Regular, after)
	if err != nil {
		return err
	}
	cmd := r.git("diff-tree", "--patch", "--unified=0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", from, to, "--")
	cmd.settings = []setting{{"core.bigFileThreshold", strconv.Itoa(maxCompareBytes)}}
	return cmd.stream(ctx, func(patch *bufio.Reader) error {
		return readPatch(bufio.NewReader(&boundedReader{from: patch, what: "the diff", limit: maxPatchBytes}), edits)
	})
}

var hunkLine = lazy.Regexp(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// readPatch needs only the headers: a line of content starts with + or -, so none is taken for one.
func readPatch(patch *bufio.Reader, edits []change.Edit) error {
	var edit *change.Edit
	for continued, hunks := false, 0; ; {
		line, more, err := patch.ReadLine()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case continued:
		case bytes.HasPrefix(line, []byte("diff --git ")):
			i, err := strconv.Atoi(string(line[bytes.LastIndexByte(line, '/')+1:]))
			if err != nil || i >= len(edits) {
				return fmt.Errorf("git diff-tree printed %q", line)
			}
			edit = &edits[i]
		case bytes.HasPrefix(line, []byte("Binary files ")) && edit != nil:
			edit.Binary = true
		case bytes.HasPrefix(line, []byte("@@")):
			match := hunkLine.FindSubmatch(line)
			if match == nil || edit == nil {
				return fmt.Errorf("git diff-tree printed %q", line)
			}
			if hunks++; hunks > mostHunks {
				return fmt.Errorf("%w: the diff has more than %d hunks; split the change", ErrTooLarge, mostHunks)
			}
			var hunk change.Hunk
			hunk.Old, hunk.Removed = lineRange(match[1], match[2])
			hunk.New, hunk.Added = lineRange(match[3], match[4])
			edit.Hunks = append(edit.Hunks, hunk)
		}
		continued = more
	}
}

// lineRange reads one side of a hunk's header. Git leaves out a count of 1, and
// places a gap at the line before it.
func lineRange(startDigits, countDigits []byte) (start, count int) {
	start, _ = strconv.Atoi(string(startDigits))
	if countDigits == nil {
		return start, 1
	}
	if count, _ = strconv.Atoi(string(countDigits)); count == 0 {
		start++
	}
	return start, count
}

// sniffUnaltered sets Binary on the files that only moved or changed mode, which git does not open.
func (r *Repo) sniffUnaltered(ctx context.Context, edits []change.Edit) error {
	unaltered := func(edit change.Edit) bool { return hasBlob(edit.After) && edit.Before.ID == edit.After.ID }
	var ids []string
	for _, edit := range edits {
		if unaltered(edit) {
			ids = append(ids, edit.After.ID)
		}
	}
	isText := map[string]bool{}
	err := r.eachBlob(ctx, ids, maxCompareBytes, math.MaxInt64, func(id string, content []byte) {
		isText[id] = bytes.IndexByte(content[:min(len(content), sniffBytes)], 0) < 0
	})
	for i, edit := range edits {
		if unaltered(edit) {
			edits[i].Binary = !isText[edit.After.ID]
		}
	}
	return err
}
