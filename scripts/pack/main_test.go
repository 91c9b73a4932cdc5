package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const linux, windows = "exitcheck_1.2.3_linux_arm64", "exitcheck_1.2.3_windows_arm64"

// packed stages two targets whose files have a mode and a time, and returns the folder of their archives.
func packed(t *testing.T, mode fs.FileMode, modified time.Time) fs.FS {
	t.Helper()
	stage, out := t.TempDir(), t.TempDir()
	for _, name := range []string{linux + "/exitcheck", linux + "/docs/a.md", windows + "/exitcheck.exe"} {
		path := filepath.Join(stage, name)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), mode), os.Chtimes(path, modified, modified)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := pack(filepath.Join(out, "sums"), []string{filepath.Join(stage, windows), filepath.Join(stage, linux)}); err != nil {
		t.Fatal(err)
	}
	return os.DirFS(out)
}

func content(t *testing.T, folder fs.FS, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestChecksumsHoldWhateverTheFilesModeAndTime(t *testing.T) {
	first, second := packed(t, 0o600, time.Unix(1e9, 0)), packed(t, 0o755, time.Unix(2e9, 0))
	var want string
	for _, name := range []string{linux + ".tar.gz", windows + ".zip"} {
		want += fmt.Sprintf("%x  %s\n", sha256.Sum256(content(t, first, name)), name)
	}
	if got := string(content(t, second, "sums")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWindowsGetsAZip(t *testing.T) {
	data := content(t, packed(t, 0o600, time.Now()), windows+".zip")
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if name := windows + "/exitcheck.exe"; string(content(t, archive, name)) != name {
		t.Errorf("%s is not what was packed", name)
	}
}
