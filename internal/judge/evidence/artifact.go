package evidence

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/text"
)

// An artifact is what one job of CI uploaded, or what stands for it on a disk.
type artifact struct {
	name  string
	files []file
	bare  bool // it is one file, not an archive or a folder
	close func() error
}

type file struct {
	name string // with slashes, from the artifact's root
	size int64
	open func() (io.ReadCloser, error)
}

func (f file) endsIn(endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(f.name), ending) })
}

var (
	errTooManyFiles = fmt.Errorf("the evidence holds more than the limit of %d files: upload only the reports", maxFiles)
	errLongIndex    = fmt.Errorf("the evidence's list of files is longer than the limit of %d MiB: upload only the reports", maxIndex>>20)
)

// Artifacts are those of one piece of evidence. They share the limits.
type Artifacts struct {
	opened         []artifact
	files, indexed int
}

// Open adds the folder, zip or single file at a path. Its error continues the name of the evidence.
func (o *Artifacts) Open(name, path string) error {
	a, err := o.open(name, path)
	if o.opened = append(o.opened, a); err != nil {
		return fmt.Errorf("cannot be read in %s: %s", text.Code(name), text.Code(err.Error()))
	}
	return nil
}

// largest returns the bytes of their largest file once unzipped.
func (o *Artifacts) largest() (size int64) {
	for _, a := range o.opened {
		for _, f := range a.files {
			size = max(size, f.size)
		}
	}
	return size
}

// Close closes their files.
func (o *Artifacts) Close() {
	for _, a := range o.opened {
		_ = a.close() // it was only read
	}
}

// An indexReader holds a zip's list of files to maxIndex. archive/zip reads all of it at once, whatever count the zip states.
type indexReader struct {
	io.ReaderAt
	read *int // nil once the list is read
}

func (r *indexReader) ReadAt(p []byte, at int64) (int, error) {
	if r.read != nil {
		if *r.read += len(p); *r.read > maxIndex {
			return 0, errLongIndex
		}
	}
	return r.ReaderAt.ReadAt(p, at)
}

func (o *Artifacts) open(name, at string) (a artifact, err error) {
	a = artifact{name: name, close: func() error { return nil }}
	defer func() {
		if o.files += len(a.files); o.files > maxFiles {
			err = errTooManyFiles
		}
	}()
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return a, err
	case info.IsDir():
		a.files, err = filesIn(at)
		return a, err
	}

	opened, err := os.Open(at)
	if err != nil {
		return a, err
	}
	a.close = opened.Close
	source := &indexReader{opened, &o.indexed}
	archive, err := zip.NewReader(source, info.Size())
	source.read = nil
	if errors.Is(err, zip.ErrFormat) && !strings.EqualFold(filepath.Ext(at), ".zip") {
		a.bare = true
		a.files = []file{{name: path.Base(name), size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(at) }}}
		return a, nil
	}
	// Nothing is unpacked to disk, so a name that climbs out of the archive does no harm.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return a, err
	}
	for _, entry := range archive.File {
		name := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(entry.Name, `\`, "/")), "/")
		// The reader holds each entry to its stated size. __MACOSX is what the Finder adds to a zip.
		if !entry.FileInfo().IsDir() && !strings.HasPrefix(name, "__MACOSX/") {
			a.files = append(a.files, file{name: name, size: int64(min(entry.UncompressedSize64, MaxBytes+1)), open: entry.Open})
		}
	}
	slices.SortStableFunc(a.files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	return a, nil
}

func filesIn(folder string) ([]file, error) {
	var files []file
	// The separator makes the walk enter a folder that is itself a link.
	err := filepath.WalkDir(folder+string(filepath.Separator), func(at string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(folder, at)
		found := file{name: filepath.ToSlash(name), open: func() (io.ReadCloser, error) { return os.Open(at) }}
		switch info, broken := os.Stat(at); {
		case broken != nil: // a link to nothing matters only if it stands for a report
			files = append(files, found)
		case info.Mode().IsRegular():
			found.size = info.Size()
			files = append(files, found)
		}
		if len(files) > maxFiles {
			return errTooManyFiles
		}
		return err
	})
	return files, err
}
