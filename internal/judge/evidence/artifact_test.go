package evidence

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These limits take too long to reach, so each starts at its edge.
func TestArtifactsShareTheLimits(t *testing.T) {
	at := filepath.Join(t.TempDir(), "reports.zip")
	out, err := os.Create(at)
	if err != nil {
		t.Fatal(err)
	}
	archive := zip.NewWriter(out)
	for range 100 {
		if _, err := archive.Create(strings.Repeat("n", 1000)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), out.Close()); err != nil {
		t.Fatal(err)
	}
	for want, all := range map[error]Artifacts{errTooManyFiles: {files: maxFiles - 150}, errLongIndex: {indexed: maxIndex - 150_000}} {
		for _, want := range []error{nil, want} {
			a, err := all.open("reports", at)
			if err = errors.Join(err, a.close()); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}
