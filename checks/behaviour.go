package checks

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"unicode"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
)

// A place is a line of the merged tree, or a whole file.
type place struct {
	Path string `json:"path"` // quoted
	Line int    `json:"line,omitempty"`
}

// alteredCode returns where the product may behave differently, and whether any of its files changed at all.
// Comments, layout and declarations that nothing refers to alter nothing.
func (r *reader) alteredCode(ctx context.Context, s sides) (altered []place, touched bool, err error) {
	edits, err := r.editsFrom(ctx, r.Base)
	edits = slices.DeleteFunc(slices.Clone(edits), func(e change.Edit) bool { return !s.isProduct(e.From) && !s.isProduct(e.To) })
	own := r.forSourceCode()
	removed := map[string][]string{}
	for _, f := range own.contents(ctx, edits) {
		effect := shortcuts.Effect{Alters: true}
		if !f.tooLarge {
			effect = shortcuts.EffectOf(shortcuts.File{Edit: f.Edit, Old: f.old, New: f.new})
		}
		if effect.Alters {
			altered = append(altered, place{change.Quote(cmp.Or(f.To, f.From)), effect.Line})
		} else if len(effect.Removed) > 0 {
			removed[f.From] = effect.Removed
		}
	}
	r.fail(own.err())
	if len(altered) == 0 && len(removed) > 0 {
		altered = r.stillReferredTo(ctx, removed)
	}
	return altered, len(edits) > 0, err
}

// stillReferredTo returns the files that have lost a name which the merged tree still has, or may have in a file too large to read.
func (r *reader) stillReferredTo(ctx context.Context, removed map[string][]string) (files []place) {
	entries, err := r.Git.List(ctx, r.Merged, nil, true)
	r.fail(err)
	own := r.forSourceCode()
	for _, file := range slices.Sorted(maps.Keys(removed)) {
		names := removed[file]
		var others []change.Entry
		for path, entry := range entries {
			if entry.IsFile() && path != file && slices.ContainsFunc(names, func(name string) bool { return shortcuts.MayRefer(path, file, name) }) {
				others = append(others, entry)
			}
		}
		own.load(ctx, others...)
		if slices.ContainsFunc(others, func(e change.Entry) bool { return own.blobs[e.ID] == nil || hasWord(own.blobs[e.ID], names) }) {
			files = append(files, place{Path: change.Quote(file)})
		}
	}
	r.fail(own.err())
	return files
}

func hasWord(data []byte, words []string) bool {
	for field := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slices.ContainsFunc(words, func(word string) bool { return word == string(field) }) {
			return true
		}
	}
	return false
}

// writtenTests reads the tests in the changed files.
func (r *reader) writtenTests(ctx context.Context, s sides) ([]shortcuts.Written, error) {
	edits, err := r.editsFrom(ctx, r.Base)
	own := r.forSourceCode()
	read := func(wanted func(path string) bool) (files []shortcuts.File) {
		for _, f := range own.contents(ctx, slices.DeleteFunc(slices.Clone(edits), func(e change.Edit) bool { return !wanted(cmp.Or(e.To, e.From)) })) {
			files = append(files, shortcuts.File{Edit: f.Edit, Old: f.old, New: f.new})
		}
		return files
	}
	tests := read(func(path string) bool { return s.isTest(path) && shortcuts.Wants(path) })
	product := read(func(path string) bool { return len(tests) > 0 && s.isProduct(path) })
	r.fail(own.err())
	return shortcuts.WrittenTests(tests, product), err
}
