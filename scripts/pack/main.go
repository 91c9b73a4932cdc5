// Pack archives the folders of a release, beside a file of their checksums:
//
//	pack CHECKSUMS FOLDER...
//
// It stands in for tar, zip and sha256sum, whose output and flags vary between
// systems. No time, owner or umask reaches an archive.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// epoch is the time of every file: the earliest that a zip can hold in any time zone.
var epoch = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: pack CHECKSUMS FOLDER...")
	}
	if err := pack(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal("pack: ", err)
	}
}

func pack(checksums string, folders []string) error {
	var sums []byte
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		files, err := read(folder)
		if err != nil {
			return err
		}
		name, write := filepath.Base(folder)+".tar.gz", writeTar
		if strings.Contains(name, "_windows_") {
			name, write = filepath.Base(folder)+".zip", writeZip
		}
		var archive bytes.Buffer
		if err := write(&archive, files); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(filepath.Dir(checksums), name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	return os.WriteFile(checksums, sums, 0o644)
}

// read returns a folder's files in order, each under the folder's own name.
func read(folder string) (files []file, err error) {
	parent := os.DirFS(filepath.Dir(folder))
	err = fs.WalkDir(parent, filepath.Base(folder), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f := file{name: name, mode: 0o644}
		if strings.TrimSuffix(path.Base(name), ".exe") == "exitcheck" {
			f.mode = 0o755
		}
		f.data, err = fs.ReadFile(parent, name)
		files = append(files, f)
		return err
	})
	return files, err
}

func writeTar(w io.Writer, files []file) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: epoch})
		if err == nil {
			_, err = archive.Write(f.data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(f.mode)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(f.data)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
