package allowlist

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"exitcheck/allowlist/internal/manifest"
	"exitcheck/change"
)

var errLink = errors.New("it is a symbolic link that leads to no file in the repository")

// A tree is one side of the change. It lists and reads nothing twice.
//
// It opens only what a folder's listing shows to be there, so an error is a
// fault of the machine unless it comes from a link or is [fs.ErrInvalid]. The
// first fault is kept, and ends all reading.
type tree struct {
	ctx    context.Context
	files  fs.FS
	fault  error
	budget *budget

	folders   map[string][]fs.DirEntry
	contents  map[string][]byte
	parsed    map[string]*sheet
	resolved  map[string]*sheet
	neighbour map[place][]*sheet
	children  map[place][]*sheet
	members   map[string][]string
	scripts   map[place][]string
	searched  int // folders listed by [tree.below]
}

// A place is a folder as one ecosystem sees it.
type place struct{ ecosystem, folder string }

// A sheet is a manifest in a tree. One that is absent or unreadable is empty.
type sheet struct {
	manifest.File
	manifest.Format
	path   string
	exists bool
	err    error
	stock  *stock
	shared map[string]bool // the names that it declares for a workspace's members
}

func (s *sheet) place() place { return place{s.Ecosystem, manifest.Home(s.path)} }

func (s *sheet) fold(name string) string { return manifest.Fold(s.Ecosystem, name) }

// locate returns the repository path of something that the sheet refers to.
func (s *sheet) locate(relative string) string {
	if path.IsAbs(relative) || strings.HasPrefix(relative, "~") {
		return relative
	}
	return path.Join(manifest.Home(s.path), relative)
}

func newTree(ctx context.Context, files fs.FS, work *budget) *tree {
	return &tree{
		ctx: ctx, files: files, budget: work, folders: map[string][]fs.DirEntry{}, contents: map[string][]byte{},
		parsed: map[string]*sheet{}, resolved: map[string]*sheet{}, neighbour: map[place][]*sheet{},
		children: map[place][]*sheet{}, members: map[string][]string{}, scripts: map[place][]string{},
	}
}

func (t *tree) stopped() bool {
	if t.fault == nil {
		t.fault = t.ctx.Err()
	}
	return t.fault != nil || t.budget.past != ""
}

func outside(name string) bool {
	return name == ".." || strings.HasPrefix(name, "../") || path.IsAbs(name) || strings.HasPrefix(name, "~")
}

// list returns a folder's entries. Links and submodules are not folders.
func (t *tree) list(folder string) []fs.DirEntry {
	entries, ok := t.folders[folder]
	if ok || t.stopped() {
		return entries
	}
	if entry := t.entry(folder); folder == "." || entry != nil && entry.IsDir() {
		var err error
		if entries, err = fs.ReadDir(t.files, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.fault = fmt.Errorf("list %s: %w", change.Quote(folder), err)
		}
	}
	// Git's own order puts a folder where its name and a slash would go.
	entries = slices.SortedFunc(slices.Values(entries), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	t.folders[folder] = entries
	return entries
}

func (t *tree) entry(name string) fs.DirEntry {
	if name == "." || name == ".." || path.IsAbs(name) {
		return nil
	}
	entries := t.list(path.Dir(name))
	i, ok := slices.BinarySearchFunc(entries, path.Base(name), func(e fs.DirEntry, name string) int {
		return strings.Compare(e.Name(), name)
	})
	if !ok {
		return nil
	}
	return entries[i]
}

func (t *tree) has(name string) bool {
	entry := t.entry(name)
	return entry != nil && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink)
}

// read returns a file's bytes, or why the file itself is at fault.
func (t *tree) read(name string) ([]byte, error) {
	if !t.has(name) || t.stopped() {
		return nil, fs.ErrNotExist
	}
	data, err := readAtMost(t.files, name)
	if t.budget.bytes += len(data); errors.Is(err, manifest.ErrTooLarge) {
		t.budget.bytes += manifest.MaxSize
	}
	switch {
	case !t.budget.allows(name):
		return nil, fs.ErrNotExist
	case err == nil || errors.Is(err, manifest.ErrTooLarge) || errors.Is(err, fs.ErrInvalid):
		return data, err
	case t.entry(name).Type() == fs.ModeSymlink:
		return nil, errLink
	}
	t.fault = fmt.Errorf("read %s: %w", change.Quote(name), err)
	return nil, err
}

func readAtMost(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, manifest.MaxSize+1))
	if len(data) > manifest.MaxSize {
		return nil, manifest.ErrTooLarge
	}
	return data, err
}

// parse reads a manifest by itself. A name that is not recognised is that of
// an included file, and only requirements files include others.
func (t *tree) parse(name string) *sheet {
	if s, ok := t.parsed[name]; ok {
		return s
	}
	format, _ := manifest.FormatOf(name)
	if !format.Readable() {
		format, _ = manifest.FormatOf("requirements.txt")
	}
	s := &sheet{Format: format, path: name, exists: t.has(name)}
	t.parsed[name] = s
	if !s.exists {
		return s
	}
	data, err := t.read(name)
	if s.err = err; err != nil {
		return s
	}
	file, err := format.Parse(data, func(relative string) []byte { return t.parent(s.locate(relative)) })
	t.budget.values += min(manifest.Values(data), manifest.MaxValues) // past that it was not parsed
	if s.err = err; err == nil {
		s.File = *file
		t.findUpward(s)
		t.budget.entries += file.Entries()
	}
	t.budget.allows(name)
	return s
}

// parent returns a file that many others inherit from, or nil.
func (t *tree) parent(name string) []byte {
	if _, ok := t.contents[name]; !ok {
		t.contents[name], _ = t.read(name) // its own sheet reports why it cannot be read
	}
	// Each file that inherits from it parses it again.
	if t.budget.values += manifest.Values(t.contents[name]); !t.budget.allows(name) {
		return nil
	}
	return t.contents[name]
}

// manifestsIn returns the paths of the readable manifests that govern a folder.
func (t *tree) manifestsIn(at place) []string {
	var names []string
	for _, folder := range []string{at.folder, path.Join(at.folder, ".cargo"), path.Join(at.folder, "requirements"), path.Join(at.folder, "gradle")} {
		if path.Base(folder) == "gradle" && folder != at.folder && at.ecosystem != manifest.Maven {
			continue
		}
		for _, entry := range t.list(folder) {
			name := path.Join(folder, entry.Name())
			if format, _ := manifest.FormatOf(name); format.Ecosystem == at.ecosystem && t.has(name) && !isChecksums(name) {
				names = append(names, name)
			}
		}
	}
	for _, folder := range manifest.BuildCode {
		if at.ecosystem == manifest.Maven {
			names = append(names, t.scriptsBelow(place{at.ecosystem, path.Join(at.folder, folder)})...)
		}
	}
	return names
}

func isChecksums(name string) bool { return path.Ext(name) == ".sum" }

// above returns the manifests in a folder and in those above it, nearest
// first, with the files that they include.
func (t *tree) above(at place) []*sheet {
	if sheets, ok := t.neighbour[at]; ok {
		return sheets
	}
	var sheets []*sheet
	names := t.manifestsIn(at)
	for i := 0; i < len(names) && i < maxFollowed; i++ {
		s := t.parse(names[i])
		sheets = append(sheets, s)
		for _, include := range s.Includes {
			if name := s.locate(include.Path); t.has(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if at.folder != "." {
		sheets = append(sheets, t.above(place{at.ecosystem, path.Dir(at.folder)})...)
	}
	t.neighbour[at] = sheets
	return sheets
}
