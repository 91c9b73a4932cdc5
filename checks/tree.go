package checks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"exitcheck/change"
)

const maxLinks = 40

var (
	errOutside  = errors.New("a symbolic link leads out of the repository")
	errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxRead>>20)
)

// A tree shows a git tree as a file system, for the packages that read formats.
// It follows symbolic links that stay inside it.
type tree struct {
	ctx context.Context
	r   *reader
	id  string

	opened *openedFiles // if they are to be noted
}

func (r *reader) tree(ctx context.Context, id string) tree { return tree{ctx: ctx, r: r, id: id} }

// resolve returns the entry that a name leads to, and the paths that stand for
// it on the way: one for each link that is followed, and the real one last.
func (t tree) resolve(name string) (entry change.Entry, aliases []string, err error) {
	defer func(asked string) { t.opened.note(asked, entry) }(name)
	if entry := t.r.changedEntry(t.id, name); entry.IsFile() {
		return entry, []string{name}, nil
	}
	for range maxLinks {
		aliases = append(aliases, name)
		if name == ".." || strings.HasPrefix(name, "../") {
			return entry, aliases, errOutside
		}
		var link, rest string
		if entry, link, rest = t.walk(name); entry.Mode != change.Symlink {
			if !entry.Exists() {
				err = fs.ErrNotExist
			}
			return entry, aliases, err
		}
		target := string(t.r.blob(t.ctx, entry.ID))
		if path.IsAbs(target) {
			return entry, aliases, errOutside
		}
		name = path.Join(path.Dir(link), target, rest)
	}
	return entry, aliases, errors.New("symbolic links form a loop")
}

// walk goes down a name as far as the first link. It returns what it reached, where, and what is left of the name.
func (t tree) walk(name string) (entry change.Entry, reached, rest string) {
	entry = change.Entry{Mode: change.Folder, ID: t.id}
	for rest = strings.TrimPrefix(path.Clean("/"+name), "/"); rest != "" && entry.Mode != change.Symlink; {
		if entry.Mode != change.Folder {
			return change.Entry{}, reached, rest
		}
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		entry, reached = t.r.folder(t.ctx, entry.ID)[segment], path.Join(reached, segment)
	}
	return entry, reached, rest
}

// listAbove lists the folders that lead to some files, in one batch for each depth.
func (t tree) listAbove(names []string) {
	for depth := 1; len(names) > 1; depth++ {
		ids := map[string]string{} // by the folder's path and a slash
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			segments := strings.SplitAfterN(name, "/", depth+1)
			if len(segments) <= depth {
				return true
			}
			folder := strings.Join(segments[:depth], "")
			entry, _, _ := t.walk(folder)
			if entry.Mode == change.Folder {
				ids[folder] = entry.ID
			}
			return entry.Mode != change.Folder
		})
		if len(ids) < 2 {
			continue
		}
		entries, err := t.r.Git.List(t.ctx, t.id, slices.Sorted(maps.Keys(ids)), false)
		if err != nil {
			return // each is listed when it is needed, and a fault that lasts shows then
		}
		folders := map[string]map[string]change.Entry{}
		for name, entry := range entries {
			folder, child := path.Split(name)
			if folders[ids[folder]] == nil {
				folders[ids[folder]] = map[string]change.Entry{}
			}
			folders[ids[folder]][child] = entry
		}
		t.r.mu.Lock()
		maps.Copy(t.r.folders, folders)
		t.r.mu.Unlock()
	}
}

// Search lists a folder's whole tree at once, and loads the wanted files in one batch.
func (t tree) Search(folder string, wanted func(path string) bool, limit int) ([]string, error) {
	root, _, _ := t.walk(folder)
	t.opened.note(folder, root)
	listed, err := t.r.Git.List(t.ctx, root.ID, nil, true)
	var names []string
	var entries []change.Entry
	for name, entry := range listed {
		if name = path.Join(folder, name); entry.Mode != change.Folder && wanted(name) {
			names, entries = append(names, name), append(entries, entry)
		}
	}
	if len(names) <= limit {
		t.r.load(t.ctx, entries...)
		t.listAbove(names)
	}
	slices.Sort(names)
	return names, err
}

func (t tree) Open(name string) (fs.File, error) {
	entry, _, err := t.resolve(name)
	var data []byte
	if err == nil && entry.IsFile() {
		if data = t.r.blob(t.ctx, entry.ID); data == nil {
			err = errTooLarge
		}
	}
	if err = errors.Join(err, t.r.err()); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &treeFile{treeEntry{path.Base(name), entry, int64(len(data))}, bytes.NewReader(data)}, nil
}

// ReadFile returns the blob itself, which no caller changes. A copy would be a quarter of the memory of a large API comparison.
func (t tree) ReadFile(name string) ([]byte, error) {
	if entry, _, err := t.resolve(name); err == nil && entry.IsFile() {
		if data := t.r.blob(t.ctx, entry.ID); data != nil {
			return data, nil
		}
	}
	return fs.ReadFile(struct{ fs.FS }{t}, name) // for the error
}

func (t tree) ReadDir(name string) ([]fs.DirEntry, error) {
	entry, _, err := t.resolve(name)
	if err == nil && entry.Mode != change.Folder {
		err = errors.New("not a folder")
	}
	if err != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: err}
	}
	children := t.r.folder(t.ctx, entry.ID)
	var list []fs.DirEntry
	for _, child := range slices.Sorted(maps.Keys(children)) {
		list = append(list, fs.FileInfoToDirEntry(treeEntry{name: child, Entry: children[child]}))
	}
	return list, t.r.err()
}

// Stat gives no size, which would cost the blob.
func (t tree) Stat(name string) (fs.FileInfo, error) {
	entry, _, err := t.resolve(name)
	if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: err}
	}
	return treeEntry{name: path.Base(name), Entry: entry}, nil
}

type treeFile struct {
	treeEntry
	content io.Reader
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.treeEntry, nil }
func (f *treeFile) Close() error               { return nil }

func (f *treeFile) Read(p []byte) (int, error) {
	if !f.IsFile() {
		return 0, fmt.Errorf("%s is a folder or a submodule, not a file", f.name)
	}
	return f.content.Read(p)
}

type treeEntry struct {
	name string
	change.Entry
	size int64
}

func (e treeEntry) Name() string       { return e.name }
func (e treeEntry) Size() int64        { return e.size }
func (e treeEntry) ModTime() time.Time { return time.Time{} }
func (e treeEntry) IsDir() bool        { return e.Mode().IsDir() }
func (e treeEntry) Sys() any           { return nil }

func (e treeEntry) Mode() fs.FileMode {
	switch e.Entry.Mode {
	case change.Folder:
		return fs.ModeDir | 0o555
	case change.Symlink:
		return fs.ModeSymlink | 0o444
	case change.Submodule:
		return fs.ModeIrregular
	}
	return 0o444
}
