package checks

import (
	"cmp"
	"context"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
)

// withSources shows the change to package shortcuts: the changed files, the paths of those that are too large, and the rest of the repository.
func (r *reader) withSources(ctx context.Context, read func(files []shortcuts.File, tooLarge []string, repository shortcuts.Repository)) {
	edits, err := r.editsFrom(ctx, r.Base)
	var files []shortcuts.File
	var wanted []change.Edit
	for _, edit := range edits {
		if shortcuts.Wants(edit.From) || shortcuts.Wants(edit.To) || edit.After.Mode == change.Symlink {
			wanted = append(wanted, edit)
		} else {
			files = append(files, shortcuts.File{Edit: edit})
		}
	}
	changed, unchanged := r.forSourceCode(), r.forSourceCode()
	var tooLarge []string
	for _, f := range changed.contents(ctx, wanted) {
		if f.tooLarge {
			tooLarge = append(tooLarge, change.Quote(max(f.From, f.To)))
		} else {
			files = append(files, shortcuts.File{Edit: f.Edit, Old: f.old, New: f.new})
		}
	}
	read(files, tooLarge, mergedFiles{ctx, unchanged})
	r.fail(cmp.Or(err, changed.err(), unchanged.err()))
}

// mergedFiles shows the merged tree to package shortcuts. The reader keeps any failure of git.
type mergedFiles struct {
	ctx context.Context
	r   *reader
}

func (m mergedFiles) Files() map[string]change.Entry {
	entries, err := m.r.Git.List(m.ctx, m.r.Merged, nil, true)
	m.r.fail(err)
	return entries
}

func (m mergedFiles) Read(entries []change.Entry) [][]byte {
	m.r.load(m.ctx, entries...)
	contents := make([][]byte, len(entries))
	for i, entry := range entries {
		contents[i] = m.r.blob(m.ctx, entry.ID)
	}
	return contents
}
