package hook

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/internal/local/hook/shell"
)

// Past these limits a file's content counts as unknown, and the rest of a copied folder is left to the stop.
const (
	maxContentBytes = 16 << 20
	maxCopiedFiles  = 200
)

// A write is a change that a call would make, to a path as it was written.
type write struct {
	path    string
	action  shell.Action
	content string                      // for Put
	source  string                      // for Copy
	edit    func(string) (string, bool) // for Copy, if the source's text is changed on the way
}

func writesOf(script shell.Script) (writes []write) {
	for _, w := range script.Writes {
		switch w.Action {
		case shell.Patch:
			writes = append(writes, patchWrites(w.Path, w.Source)...)
		case shell.Put:
			writes = append(writes, write{path: w.Path, action: w.Action, content: w.Source})
		default:
			writes = append(writes, write{path: w.Path, action: w.Action, source: w.Source})
		}
	}
	return writes
}

// A target is a file or a folder as a whole call would leave it.
type target struct {
	path    string // resolved
	written string
	action  shell.Action // never Copy or Patch
	content string
}

// targetsOf plays writes in order, so that a scratch file which the call removes again is no target.
func targetsOf(writes []write) []target {
	targets := map[string]target{}
	for _, w := range writes {
		for _, w := range eachFile(w) {
			t := target{written: filepath.Clean(w.path), action: w.action, content: w.content}
			if w.action == shell.Copy {
				t.action, t.content = copied(w, targets)
			}
			// The system follows a link and then "..", while a tool may tidy the path first.
			for _, path := range slices.Compact([]string{w.path, t.written}) {
				t.path = resolve(path, w.action != shell.Remove && w.action != shell.Link)
				t.supersede(targets)
			}
		}
	}
	return slices.SortedFunc(maps.Values(targets), func(a, b target) int { return strings.Compare(a.path, b.path) })
}

func (t target) supersede(targets map[string]target) {
	info, err := os.Lstat(t.path)
	if t.action == shell.Remove && (err != nil || info.IsDir()) {
		maps.DeleteFunc(targets, func(path string, _ target) bool { return holds(t.path, path) })
	}
	if err == nil || t.action != shell.Remove {
		targets[t.path] = t
	}
}

// holds reports whether a resolved path is a folder, or in it.
func holds(folder, path string) bool {
	return strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}

// eachFile turns the copy of a folder into copies of its files.
func eachFile(w write) (writes []write) {
	if info, err := os.Stat(w.source); w.action != shell.Copy || err != nil || !info.IsDir() {
		return []write{w}
	}
	_ = fs.WalkDir(os.DirFS(w.source), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() { // what cannot be listed cannot be copied either
			writes = append(writes, write{path: within(w.path, name), action: shell.Copy, source: within(w.source, name)})
		}
		if len(writes) == maxCopiedFiles {
			return fs.SkipAll
		}
		return nil
	})
	return writes
}

// copied returns what a copy or an edit leaves, given the call's earlier writes.
func copied(w write, earlier map[string]target) (shell.Action, string) {
	source := target{path: resolve(w.source, true), action: shell.Alter}
	info, err := os.Stat(source.path)
	if written, ok := earlier[source.path]; ok {
		source = written
	} else if err != nil && w.edit != nil {
		source.action = shell.Put // an edit can make a file
	} else if err == nil && info.Mode().IsRegular() && info.Size() <= maxContentBytes {
		if data, err := os.ReadFile(source.path); err == nil {
			source.action, source.content = shell.Put, string(data)
		}
	}
	known := source.action == shell.Put
	if known && w.edit != nil {
		source.content, known = w.edit(source.content)
	}
	if !known {
		return shell.Alter, ""
	}
	return shell.Put, source.content
}
