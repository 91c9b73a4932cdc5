package checks

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"exitcheck/change"
	"exitcheck/checks/internal/shortcuts"
)

const (
	maxRead  = 256 << 20 // bytes of a repository's files that one projection holds
	maxLines = 4_000_000 // in one side of a file that is compared line by line
)

// A reader is a Source during one projection. It reads nothing twice.
type reader struct {
	Source
	changes  []change.File
	byPath   map[string]change.File
	mask     factMask
	hidden   func() *hiddenTests
	gathered map[string]gathered
	receipts []Receipt
	edits    map[string][]change.Edit // to the merged tree, by where they start

	links       map[string]change.Entry // of the base
	overwritten map[string][]string     // see allTwins

	// A format's package may read its two sides at once.
	mu      sync.Mutex
	folders map[string]map[string]change.Entry
	blobs   map[string][]byte
	held    int64
	limit   int64 // of held

	// fault is the first failure of git. Such a failure reaches a format's package
	// as a file that cannot be read; this keeps it from becoming a verdict.
	fault error
}

func newReader(source Source, changes []change.File) *reader {
	r := &reader{
		Source: source, limit: maxRead, changes: changes, byPath: make(map[string]change.File, len(changes)),
		gathered: map[string]gathered{}, edits: map[string][]change.Edit{},
		hidden:  func() *hiddenTests { return &hiddenTests{} },
		folders: map[string]map[string]change.Entry{}, blobs: map[string][]byte{},
	}
	for _, f := range changes {
		r.byPath[f.Path] = f
	}
	return r
}

// changedEntry returns what a tree holds at a path, if the list of changes tells.
func (r *reader) changedEntry(tree, path string) change.Entry {
	switch tree {
	case r.Base:
		return r.byPath[path].Before
	case r.Merged:
		return r.byPath[path].After
	}
	return change.Entry{}
}

func (r *reader) folder(ctx context.Context, id string) map[string]change.Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.folders[id]; !ok && r.fault == nil {
		r.folders[id], r.fault = r.Git.List(ctx, id, nil, false)
	}
	return r.folders[id]
}

// load reads the blobs of entries in one batch.
func (r *reader) load(ctx context.Context, entries ...change.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted := map[string]bool{}
	for _, entry := range entries {
		if _, tried := r.blobs[entry.ID]; !tried && (entry.IsFile() || entry.Mode == change.Symlink) {
			wanted[entry.ID] = true
		}
	}
	if len(wanted) == 0 || r.fault != nil {
		return
	}
	var blobs map[string][]byte
	blobs, r.fault = r.Git.Read(ctx, slices.Sorted(maps.Keys(wanted)), r.limit-r.held)
	for id := range wanted {
		data, ok := blobs[id]
		if ok && data == nil {
			data = []byte{}
		}
		r.blobs[id], r.held = data, r.held+int64(len(data))
	}
}

// blob returns nil for a blob past the limit.
func (r *reader) blob(ctx context.Context, id string) []byte {
	r.load(ctx, change.Entry{Mode: change.Regular, ID: id})
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.blobs[id]
}

func (r *reader) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = cmp.Or(r.fault, err)
}

func (r *reader) err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fault
}

// editsFrom returns all the edits from a commit to the merged tree. The list is shared.
func (r *reader) editsFrom(ctx context.Context, commit string) ([]change.Edit, error) {
	if edits, ok := r.edits[commit]; ok {
		return edits, nil
	}
	edits, err := r.Git.Edits(ctx, commit, r.Merged, nil)
	if err == nil {
		r.edits[commit] = edits
	}
	return edits, err
}

// An edited file has both its sides in memory, unless it is too large.
type edited struct {
	change.Edit
	old, new []byte
	tooLarge bool
}

// contents reads both sides of the edits.
func (r *reader) contents(ctx context.Context, edits []change.Edit) []edited {
	var entries []change.Entry
	for _, edit := range edits {
		entries = append(entries, edit.Before, edit.After)
	}
	r.load(ctx, entries...)
	files, left := make([]edited, len(edits)), int(r.limit)
	for i, edit := range edits {
		f := edited{Edit: edit, old: r.blobs[edit.Before.ID], new: r.blobs[edit.After.ID]}
		f.tooLarge = edit.Before.IsFile() && f.old == nil || edit.After.IsFile() && f.new == nil
		// One blob at many paths is held once, but would be searched at each.
		if size := len(f.old) + len(f.new); size > left {
			f = edited{Edit: edit, tooLarge: true}
		} else {
			left -= size
		}
		files[i] = f
	}
	return files
}

// forSourceCode returns another reader of the same source, which holds no more than can be read as tokens. Its faults are its own.
func (r *reader) forSourceCode() *reader {
	own := newReader(r.Source, nil)
	own.limit = shortcuts.MaxInput
	return own
}

// paths lists every file of a tree, when first called.
func (r *reader) paths(ctx context.Context, tree string) func() ([]string, error) {
	return sync.OnceValues(func() ([]string, error) {
		entries, err := r.Git.List(ctx, tree, nil, true)
		return slices.Sorted(maps.Keys(entries)), err
	})
}

// files reads many files of a tree in one batch. It leaves out those that are absent or past the limit.
func (r *reader) files(ctx context.Context, tree string, paths []string) (map[string][]byte, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	entries, err := r.Git.List(ctx, tree, paths, false)
	r.fail(err)
	r.load(ctx, slices.Collect(maps.Values(entries))...)
	files := map[string][]byte{}
	for path, entry := range entries {
		if data := r.blobs[entry.ID]; data != nil {
			files[path] = data
		}
	}
	return files, r.err()
}
