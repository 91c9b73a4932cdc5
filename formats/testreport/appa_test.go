package testreport

import (
	"fmt"
	"strings"
	"testing"
)

func appaCall(line int, tool, check, outcome string) string {
	return fmt.Sprintf(`{"check":%q,"detail":null,"file":"p.appa","got":"allow","line":%d,"offers":[],"outcome":%q,"taken":null,"tool":%q}`+"\n", check, line, outcome, tool)
}

func appaSummary(failed int) string {
	return fmt.Sprintf(`{"summary":{"cannot_run":0,"failed":%d,"ok":1}}`+"\n", failed)
}

func TestAppaReplay(t *testing.T) {
	read := appaCall(1, "read", "allow", "passed")
	for report, want := range map[string]string{
		read + appaCall(5, "send", "deny", "mismatch") + appaSummary(1):           "p.appa.read expect allow passed; p.appa.send expect deny failed",
		read + appaCall(5, "read", "allow", "passed") + appaSummary(0):            "p.appa.read expect allow passed; p.appa.read expect allow #2 passed",
		appaCall(1, "read", "observe", "observed") + appaSummary(0):               "p.appa.read skipped",
		appaCall(1, "read", "allow", "cannot_run") + appaSummary(0):               "p.appa.read expect allow broken",
		read + appaCall(5, "send", "deny", "of a later release") + appaSummary(0): "p.appa.read expect allow passed; p.appa.send expect deny broken",
		read + appaSummary(1): "p.appa.read expect allow passed; (unnamed) broken",
		appaSummary(0):        "",
		"\uFEFF" + strings.ReplaceAll(read+appaSummary(0), "\n", "\r\n"):                                                                        "p.appa.read expect allow passed",
		`{"file":"p.appa","line":null,"tool":null,"check":null,"got":null,"outcome":"cannot_run","detail":"no policy"}` + "\n" + appaSummary(0): "p.appa broken",
	} {
		if got := summary(mustRead(t, report)); got != want {
			t.Errorf("%s: got %q, want %q", report, got, want)
		}
	}
	if got := mustRead(t, appaCall(5, "send", "deny", "mismatch")+appaSummary(1))[0]; got.Message != "got allow, want deny" || got.Path != "p.appa" || got.Line != 5 {
		t.Errorf("got %+v", got)
	}
	for report, want := range map[string]string{read: "cut off", read + appaSummary(0) + read: "cut off", read + "WARN slow\n" + appaSummary(0): "line 2"} {
		if _, err := Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", report, err, want)
		}
	}
}
