package evidence

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"exitcheck/checks"
)

// Each of these is small, and takes far more memory than its size tells.
func TestMemoryIsAskedForWhileAReportIsRead(t *testing.T) {
	const room = 8 << 20
	long := strings.Repeat("x", 50_000)
	for format, content := range map[checks.Format]string{
		checks.TestReports: `<testsuite name="` + long + `">` + strings.Repeat(`<testcase name="a"/>`, 200) + `</testsuite>`,
		checks.Scans:       `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"t"}},"results":[{}` + strings.Repeat(",{}", 100_000) + `]}]}`,
		checks.Coverage:    "SF:a.go\nDA:20000000,1\nend_of_record\n",
		checks.Mutation:    `{"schemaVersion":"1","files":{"a.js":{"mutants":[{"status":"Ignored"}` + strings.Repeat(`,{"status":"Ignored"}`, 60_000) + `]}}}`,
	} {
		name := filepath.Join(t.TempDir(), "report")
		var all Artifacts
		if err := errors.Join(os.WriteFile(name, []byte(content), 0o600), all.Open("report", name)); err != nil {
			t.Fatal(err)
		}
		within := func(limit Memory) Reports {
			return all.Read(checks.Need{Format: format}, Watcher{Admit: func(more Memory) error {
				if limit -= more; limit < 0 {
					return fmt.Errorf("%d bytes too many", -limit)
				}
				return nil
			}})
		}
		if got := within(room); !strings.Contains(got.Missing, "bytes too many") {
			t.Errorf("%s: it was read in too little room, or failed otherwise: %q", format, got.Missing)
		}
		if got := within(10 * room); got.Missing != "" || got.Memory <= room {
			t.Errorf("%s: it takes %d bytes; %s", format, got.Memory, got.Missing)
		}
		all.Close()
	}
}
