package checks

import (
	"maps"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"exitcheck/change"
)

// A Memo remembers which files make up the API descriptions that were read, so that one which a change
// leaves alone is not read again. It goes by their contents, so one serves every repository. Nil remembers nothing.
type Memo struct {
	descriptions *lru.Cache[specKey, map[string]change.Entry]
}

type specKey struct{ path, blob string }

// NewMemo returns an empty memo.
func NewMemo() *Memo {
	const size = 256
	descriptions, _ := lru.New[specKey, map[string]change.Entry](size) // only a size below 1 is an error
	return &Memo{descriptions}
}

func keyOfSpec(in tree, spec string) specKey {
	entry, _, _ := in.resolve(spec)
	return specKey{spec, entry.ID}
}

// unchanged reports whether both trees hold a description that was read before, file for file.
func (m *Memo) unchanged(spec string, base, merged tree) bool {
	if m == nil {
		return false
	}
	files, known := m.descriptions.Get(keyOfSpec(base, spec))
	return known && holdsAll(base, files) && holdsAll(merged, files)
}

// remember keeps the files of a description that was readable, if they are the same on both sides.
func (m *Memo) remember(spec string, base, merged tree) {
	if m == nil {
		return
	}
	files := maps.Clone(base.opened.entries)
	maps.Copy(files, merged.opened.entries)
	if holdsAll(base, files) && holdsAll(merged, files) {
		m.descriptions.Add(keyOfSpec(base, spec), files)
	}
}

func holdsAll(t tree, files map[string]change.Entry) bool {
	for name, want := range files {
		if got, _, _ := t.resolve(name); got != want {
			return false
		}
	}
	return true
}

// An openedFiles notes what each name that a reader asked for led to.
type openedFiles struct {
	mu      sync.Mutex
	entries map[string]change.Entry
}

func (t tree) noting() tree {
	t.opened = &openedFiles{entries: map[string]change.Entry{}}
	return t
}

func (o *openedFiles) note(name string, entry change.Entry) {
	if o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.entries[name] = entry
	}
}
