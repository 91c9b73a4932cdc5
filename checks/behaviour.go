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

// sourceFiles reads both sides of the edits that are wanted, as far as they can be read as tokens.
func (r *reader) sourceFiles(ctx context.Context, wanted func(change.Edit) bool) []edited {
	edits, err := r.editsFrom(ctx, r.Base)
	own := r.forSourceCode()
	files := own.contents(ctx, slices.DeleteFunc(slices.Clone(edits), func(e change.Edit) bool { return !wanted(e) }))
	r.fail(cmp.Or(err, own.err()))
	return files
}

func (f edited) source() shortcuts.File { return shortcuts.File{Edit: f.Edit, Old: f.old, New: f.new} }

// alteredCode returns where the product may behave differently. Comments, layout and declarations that nothing refers to alter nothing.
func (r *reader) alteredCode(ctx context.Context, product []edited) (altered []place) {
	removed := map[string][]string{}
	for _, f := range product {
		effect := shortcuts.Effect{Alters: true}
		if !f.tooLarge {
			effect = shortcuts.EffectOf(f.source())
		}
		if effect.Alters {
			altered = append(altered, place{change.Quote(cmp.Or(f.To, f.From)), effect.Line})
		} else if len(effect.Removed) > 0 {
			removed[f.From] = effect.Removed
		}
	}
	if len(altered) == 0 && len(removed) > 0 {
		altered = r.stillReferredTo(ctx, removed)
	}
	return altered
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
func (r *reader) writtenTests(ctx context.Context, s sides, product []edited) []shortcuts.Written {
	var tests, code []shortcuts.File
	for _, f := range r.sourceFiles(ctx, func(e change.Edit) bool {
		return s.isTest(cmp.Or(e.To, e.From)) && shortcuts.Wants(cmp.Or(e.To, e.From))
	}) {
		tests = append(tests, f.source())
	}
	for _, f := range product {
		if len(tests) > 0 && s.isProduct(cmp.Or(f.To, f.From)) {
			code = append(code, f.source())
		}
	}
	return shortcuts.WrittenTests(tests, code)
}
