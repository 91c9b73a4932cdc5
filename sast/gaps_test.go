package sast

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"exitcheck/change"
)

func notified(notifications ...string) string {
	return `"invocations":[{"executionSuccessful":true,"toolExecutionNotifications":[` + strings.Join(notifications, ",") + `]}]`
}

func located(path string, line int) string {
	return fmt.Sprintf(`"locations":[{"physicalLocation":{"artifactLocation":{"uri":%q},"region":{"startLine":%d}}}]`, path, line)
}

func syntaxError(path string) string {
	return `{"level":"error","message":{"text":"bad syntax"},` + located(path, 1) + `}`
}

// cached reads a report as the server has it, by way of JSON.
func cached(t *testing.T, runs ...string) (report Report) {
	t.Helper()
	stored, err := json.Marshal(mustRead(t, sarif(runs...)))
	if err := errors.Join(err, json.Unmarshal(stored, &report)); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestARunThatFindsNothingIsCleanUnlessItFailed(t *testing.T) {
	invoked := func(members string) string { return `"invocations":[{` + members + `}]` }
	const descriptors = `"tool":{"driver":{"notifications":[{"id":"grave","defaultConfiguration":{"level":"error"}},{"id":"mild"}]}},`
	const turnedOff = `"tool":{"driver":{"rules":[{"id":"a","defaultConfiguration":{"enabled":false}}]}}`
	for run, want := range map[string]string{
		invoked(`"executionSuccessful":true,"exitCode":1`):                                                                     "",
		invoked(`"executionSuccessful":true,"exitSignalName":"SUCCESS"`):                                                       "",
		invoked(`"exitCode":0,"exitSignalNumber":0,"exitSignalName":null`):                                                     "",
		notified(`{"level":"warning"}`, `{"level":"none"}`, `{}`):                                                              "",
		descriptors + notified(`{"descriptor":{"id":"mild"}}`):                                                                 "",
		descriptors + notified(`{"descriptor":{"index":0},"level":"note"}`):                                                    "",
		turnedOff + "," + invoked(`"ruleConfigurationOverrides":[{"descriptor":{"id":"a"},"configuration":{"enabled":true}}]`): "",

		invoked(`"executionSuccessful":true,"exitCode":143`):               "killed, with exit code 143",
		invoked(`"exitCode":-9`):                                           "killed, with exit code -9",
		invoked(`"exitCode":124`):                                          "killed, with exit code 124",
		invoked(`"exitCode":2`):                                            "ended with exit code 2",
		invoked(`"executionSuccessful":true,"exitSignalName":"SIGTERM"`):   "killed by SIGTERM",
		invoked(`"exitSignalNumber":9`):                                    "killed by signal 9",
		invoked(`"processStartFailureMessage":"no such file"`):             "did not start: no such file",
		notified(`{"level":"error","message":{"text":"bad rule"}}`):        "failed: bad rule",
		notified(`{"level":"error","locations":[{}]}`):                     "gives no cause",
		notified(`{"level":"error",` + located(".", 1) + `}`):              "gives no cause",
		descriptors + notified(`{"descriptor":{"index":0}}`):               "gives no cause",
		notified(`{"level":"error","message":{"text":"https://a:pw@h/"}}`): "https://…@h/",
		turnedOff: "every rule of the tool is turned off",
	} {
		_, err := Read(strings.NewReader(sarif(run + `,"results":[]`)))
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", run, err, want)
		}
	}
}

func TestAKilledRunWithFindingsIsIncomplete(t *testing.T) {
	if report := cached(t, `"invocations":[{"exitCode":137}],"results":[{}]`); !strings.Contains(report.Incomplete, "killed") {
		t.Errorf("got %+v", report)
	}
}

func TestLoadedNoRules(t *testing.T) {
	run := func(rules string, results ...string) string {
		return `"tool":{"driver":{"name":"lint","rules":[` + rules + `]}},"results":[` + strings.Join(results, ",") + `]`
	}
	found := func(path string, line int) string { return `{"ruleId":"a",` + located(path, line) + `}` }
	const a, b = `{"id":"a"}`, `{"id":"b"}`
	empty := run("")
	for name, c := range map[string]struct {
		baseline, head []string
		want           bool
	}{
		"a tool that lists all its rules lists none":  {[]string{run(a + "," + b)}, []string{empty}, true},
		"one run of two lists none":                   {[]string{run(a), run(b)}, []string{run(a), empty}, true},
		"a finding is gone from untouched code":       {[]string{run(a, found("other.go", 9))}, []string{empty}, true},
		"it still lists them":                         {[]string{run(a + "," + b)}, []string{run(a)}, false},
		"it never lists any":                          {[]string{run("", found("other.go", 9))}, []string{empty}, false},
		"the last finding was fixed":                  {[]string{run(a, found("/ci/edited.go", 9))}, []string{empty}, false},
		"an image lost its last advisory":             {[]string{run(a, found("shop:latest", 1))}, []string{empty}, false},
		"one run was empty before":                    {[]string{run(a), empty}, []string{empty, run(a)}, false},
		"one run was fixed and the other still finds": {[]string{run(a, found("edited.go", 9)), run(a, found("other.go", 9))}, []string{empty, run(a, found("other.go", 9))}, false},
	} {
		got := LoadedNoRules(cached(t, c.baseline...), cached(t, c.head...), []change.Edit{{From: "edited.go", To: "edited.go"}})
		if slices.Equal(got, []string{"lint"}) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAFileErrorIsOldOnlyIfItHidesNothingOfTheChange(t *testing.T) {
	report := func(paths ...string) Report {
		for i := range paths {
			paths[i] = syntaxError(paths[i])
		}
		return cached(t, notified(paths...)+`,"results":[]`)
	}
	fresh, old := NewFileErrors(
		report("old.py", "src/edited.py", "docs/edited.py", "a/twin.py"),
		report("old.py", "old.py", "src/edited.py", "docs/edited.py", "a/twin.py", "b/twin.py", "new.py"),
		[]change.Edit{{From: "src/edited.py", To: "src/edited.py"}})
	paths := func(list []FileError) (all string) {
		for _, e := range list {
			all += e.Path + " "
		}
		return all
	}
	if paths(fresh) != "b/twin.py new.py src/edited.py " || paths(old) != "a/twin.py docs/edited.py old.py " {
		t.Errorf("got the new errors %q and the old ones %q", paths(fresh), paths(old))
	}
}

func TestAnotherAdvisoryIsAnotherFinding(t *testing.T) {
	padding := strings.Repeat("word ", maxMessage)
	for _, c := range []struct {
		rule, before, after string
		isNew               bool
	}{
		{"audit", "zlib has CVE-2020-1001", "zlib has CVE-2020-1002", true},
		{"audit", "see https://example.com/GHSA-2222-3333-4444", "see https://example.com/GHSA-2222-3333-5555", true},
		{"audit", "RUSTSEC-2023-0001", "RUSTSEC-2023-0001 and GO-2024-1", true},
		{"audit", "SNYK-JS-A-1", "SNYK-JS-A-2", true},
		{"audit", padding + "CVE-2020-1", padding + "CVE-2020-2", true},
		{"audit", "zlib 1.2 has CVE-2020-1001", "zlib 1.3 has CVE-2020-1001", false},
		{"audit", "2 found: CVE-2020-1 and CVE-2020-2", "1 found: CVE-2020-2", false},
		{"audit", "image shop:PR-17", "image shop:PR-18", false},
		{"GHSA-2222-3333-4444", "zlib, also CVE-2020-1", "zlib, also CVE-2020-2", false},
	} {
		for _, line := range []int{1, 40} {
			side := func(message string) Side {
				return Side{Findings: cached(t, fmt.Sprintf(`"results":[{"ruleId":%q,"message":{"text":%q},%s}]`, c.rule, message, located("go.sum", line))).Findings}
			}
			if fresh, err := New(side(c.before), side(c.after), nil); (len(fresh) == 1) != c.isNew || err != nil {
				t.Errorf("%.50q to %.50q on line %d: got %d new findings, %v", c.before, c.after, line, len(fresh), err)
			}
		}
	}
}

func TestManyAdvisoriesUnderOneRuleFindTheirPartners(t *testing.T) {
	side := func(version string, first int) (s Side) {
		var results []string
		for n := first; n < 4*maxTried; n++ {
			results = append(results, fmt.Sprintf(`{"ruleId":"audit","message":{"text":"zlib %s has CVE-2020-%d"}}`, version, 1000+n))
		}
		return Side{Findings: cached(t, `"results":[`+strings.Join(results, ",")+`]`).Findings}
	}
	if fresh, err := New(side("1.2", 0), side("1.3", 2*maxTried), nil); len(fresh) > 0 || err != nil {
		t.Errorf("got %v, %v", fresh, err)
	}
}
