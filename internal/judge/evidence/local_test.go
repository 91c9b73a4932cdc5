package evidence

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/checks"
)

func TestAZipPastALimitIsRefusedByName(t *testing.T) {
	const report = `<testsuite><testcase name="a"/></testsuite>`
	for want, c := range map[string]struct {
		format checks.Format
		files  int
		size   uint64 // that each entry claims
	}{
		"limit of 1024 MiB once unzipped":        {checks.TestReports, 3, MaxBytes / 2},
		"larger than the limit":                  {checks.TestReports, 2, 1 << 63},
		"limit of 100000 files":                  {checks.TestReports, maxFiles + 1, 1},
		"limit of 64 MiB for an API description": {checks.APIDescription, 1, maxDescription + 1},
		"cannot be read":                         {checks.TestReports, 1, 1}, // it holds more than it claims
	} {
		var packed bytes.Buffer
		archive, at := zip.NewWriter(&packed), filepath.Join(t.TempDir(), "unit.zip")
		for i := range c.files {
			entry, err := archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i, ".xml"), CompressedSize64: uint64(len(report)), UncompressedSize64: c.size})
			if err == nil {
				_, err = entry.Write([]byte(report))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(archive.Close(), os.WriteFile(at, packed.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		head, _, err := Local{Head: map[string][]string{"unit": {at}}}.Evidence(t.Context(), checks.Need{Name: "unit", Format: c.format})
		if err != nil || !strings.Contains(head.Missing, want) {
			t.Errorf("got %q (%v), want %s", head.Missing, err, want)
		}
	}
}
