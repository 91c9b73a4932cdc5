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
)

// An artifact is what one job of CI uploaded, or what stands for it on a disk.
type artifact struct {
	name  string
	files []file
	bare  bool // it is one file, not an archive or a folder
	close func() error
}

type file struct {
	name   string // with slashes, from the artifact's root
	size   int64
	open   func() (io.ReadCloser, error)
	digest string // once it has been read
}

func (f file) endsIn(endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(f.name), ending) })
}

var errTooManyFiles = fmt.Errorf("it holds more than the limit of %d files", maxFiles)

// openArtifact opens a folder, a zip or a single file. The caller closes it.
func openArtifact(name, at string) (artifact, error) {
	a := artifact{name: name, close: func() error { return nil }}
	info, err := os.Stat(at)
	switch {
	case err != nil:
		return a, err
	case info.IsDir():
		a.files, err = filesIn(at)
		return a, err
	}

	archive, err := zip.OpenReader(at)
	if errors.Is(err, zip.ErrFormat) && !strings.EqualFold(filepath.Ext(at), ".zip") {
		a.bare = true
		a.files = []file{{name: path.Base(name), size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(at) }}}
		return a, nil
	}
	// Nothing is unpacked to disk, so a name that climbs out of the archive does no harm.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return a, err
	}
	a.close = archive.Close
	if len(archive.File) > maxFiles {
		return a, errTooManyFiles
	}
	for _, entry := range archive.File {
		name := strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(entry.Name, `\`, "/")), "/")
		// The reader holds each entry to its stated size. __MACOSX is what the Finder adds to a zip.
		if !entry.FileInfo().IsDir() && !strings.HasPrefix(name, "__MACOSX/") {
			a.files = append(a.files, file{name: name, size: int64(min(entry.UncompressedSize64, maxBytes+1)), open: entry.Open})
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
