package sast

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestLimitsHoldForAllTheFilesOfAReader(t *testing.T) {
	half := sarif(`"results":[{}` + strings.Repeat(",{}", maxFindings/2) + `]`)
	var reader Reader
	if _, err := reader.Read(strings.NewReader(half)); err != nil {
		t.Fatal(err)
	}
	if _, err := reader.Read(strings.NewReader(half)); !strings.Contains(fmt.Sprint(err), "limit of 300000 findings") {
		t.Errorf("got %v", err)
	}
}

// Whether such a report is read or refused, it allocates no more than this, garbage included.
func TestATwelveMegabyteReportAllocatesLittle(t *testing.T) {
	const size, most = 12_000_000, 350 << 20
	for _, shape := range []string{
		`"results":[{}|,{}|]`,
		`"results":[{"locations":[{}|,{}|]}]`,
		`"results":[{"message":{"arguments":[1|,1|]}}]`,
		`"results":[],"artifacts":[{}|,{}|]`,
		`"results":[],"tool":{"driver":{"rules":[{}|,{"id":1}|]}}`,
		`"results":[],"tool":{"extensions":[{}|,{}|]}`,
		`"results":[],"invocations":[{"toolExecutionNotifications":[{}|,{"level":"error"}|]}]`,
		`"results":[],"invocations":[{"ruleConfigurationOverrides":[{}|,{}|]}]`,
		`"results":[]|},{"results":[]|`,
	} {
		parts := strings.Split(shape, "|")
		report := strings.NewReader(sarif(parts[0] + strings.Repeat(parts[1], size/len(parts[1])) + parts[2]))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read(report)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > most || err != nil && !strings.Contains(err.Error(), "limit of") && !strings.Contains(err.Error(), "did not run") {
			t.Errorf("%s: allocated %d MiB, with the error %v", shape, used>>20, err)
		}
	}
}

func TestLinesAreFoundWithFewMarks(t *testing.T) {
	content := []byte("first\n" + strings.Repeat("\n", 5000) + strings.Repeat("x", 5000) + "\nnext\r\nlast")
	l, number := newLines(content), 0
	for line := range bytes.Lines(content) {
		if number++; !bytes.Equal(l.start(number), line[:min(len(line), maxCompared)]) {
			t.Fatalf("line %d: got %q", number, l.start(number))
		}
	}
	if l.start(0) != nil || l.start(number+1) != nil || len(l.marks) > len(content)>>10 {
		t.Errorf("got %q before the first line, %q after the last, and %d marks", l.start(0), l.start(number+1), len(l.marks))
	}
}
