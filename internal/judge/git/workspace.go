package git

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"exitcheck/change"
)

// A workspace is a throwaway bare repository that borrows another's objects.
type workspace struct {
	dir      string
	borrowed string // a folder of objects
	format   objectFormat
	inMirror bool
}

// create lays the repository out, or puts back what it has lost. That takes a
// fraction of the time of git init, and no template can add to it.
func (w workspace) create() error {
	folders := []string{filepath.Join(w.dir, "objects", "pack"), filepath.Join(w.dir, "refs")}
	if w.inMirror {
		folders = append(folders, w.borrowed) // an empty store has none yet
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return diskError(err)
		}
	}
	config := "[core]\nrepositoryFormatVersion = 1\nbare = true\n[extensions]\nobjectFormat = " + string(w.format) + "\n"
	return errors.Join(
		writeFile(filepath.Join(w.dir, "config"), []byte(config)),
		writeFile(filepath.Join(w.dir, "HEAD"), []byte("ref: refs/heads/unborn\n")),
	)
}

var quoteForGit = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (w workspace) git(args ...string) command {
	return command{args: args, dir: w.dir, inMirror: w.inMirror, variables: []string{
		"GIT_DIR=" + w.dir,
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + quoteForGit.Replace(w.borrowed) + `"`,
	}}
}

// writeObject stores a loose object and returns its id, without the cost of a process.
func (w workspace) writeObject(kind string, body []byte) (string, error) {
	object := append(fmt.Appendf(nil, "%s %d\x00", kind, len(body)), body...)
	id := w.format.id(object)
	var stored bytes.Buffer
	writer, err := zlib.NewWriterLevel(&stored, zlib.NoCompression)
	if err != nil {
		return "", err
	}
	if _, err := writer.Write(object); err != nil {
		return "", err
	}
	if err := writer.Close(); err != nil {
		return "", err
	}
	return id, writeFile(filepath.Join(w.dir, "objects", id[:2], id[2:]), stored.Bytes())
}

// writeTree stores a tree whose entries, given as ids by name, all have one mode.
func (w workspace) writeTree(mode change.Mode, entries map[string]string) (string, error) {
	var body []byte
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var err error
		body = fmt.Appendf(body, "%s %s\x00", strings.TrimPrefix(string(mode), "0"), name)
		if body, err = hex.AppendDecode(body, []byte(entries[name])); err != nil {
			return "", err
		}
	}
	return w.writeObject("tree", body)
}

// writeFile writes a file so that no reader, and no crash, sees half of it.
func writeFile(path string, data []byte) error {
	if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return diskError(err)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "tmp_")
	if err != nil {
		return diskError(err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return diskError(err)
}

// diskError marks an error of the file system that means ErrDiskFull.
func diskError(err error) error {
	for _, full := range diskFullErrors {
		if errors.Is(err, full) {
			return fmt.Errorf("%w; free some space: %w", ErrDiskFull, err)
		}
	}
	return err
}
