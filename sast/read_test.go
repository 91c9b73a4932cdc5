package sast

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"exitcheck/formats/reportpath"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func sarif(runs ...string) string {
	return `{"version":"2.1.0","runs":[{` + strings.Join(runs, "},{") + `}]}`
}

func mustRead(t *testing.T, text string) Report {
	t.Helper()
	report, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestCorpus(t *testing.T) {
	const folder = "../../shared/corpus/sarif"
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err != nil {
		if os.Getenv("EXITCHECK_TEST_ALL") == "1" {
			t.Fatal(err)
		}
		t.Skip("the corpus is not beside the checkout:", err)
	}
	var expected map[string]struct {
		Tool, Note string
		Suppressed int
		BySeverity map[Severity]int `json:"by_severity"`
	}
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			report, err := Read(bytes.NewReader(text))
			if (err != nil) != strings.Contains(want.Note, "not a clean result") {
				t.Fatalf("got error %v; the note is %q", err, want.Note)
			}
			if err != nil {
				return
			}
			got, suppressed := map[Severity]int{Critical: 0, High: 0, Medium: 0, Low: 0, Note: 0}, 0
			for _, finding := range report.Findings {
				got[finding.Severity]++
				if finding.Suppressed {
					suppressed++
				}
				if finding.Rule == "" || finding.Message == "" {
					t.Errorf("no rule or no message in %+v", finding)
				}
			}
			if diff := cmp.Diff(want.BySeverity, got); diff != "" || suppressed != want.Suppressed || report.Tools[0] != want.Tool {
				t.Errorf("%v with %d suppressed\n%s", report.Tools, suppressed, diff)
			}
			if (report.Incomplete != "") != strings.Contains(want.Note, "executionSuccessful is false") {
				t.Errorf("got Incomplete %q; the note is %q", report.Incomplete, want.Note)
			}
			if fresh, err := New(Side{Findings: report.Findings}, Side{Findings: report.Findings}, nil); len(fresh) > 0 || err != nil {
				t.Errorf("against itself: %v, %v", fresh, err)
			}
		})
	}
}

func TestRuleAndSeverity(t *testing.T) {
	const rules = `"rules":[
		{"id":"loud","defaultConfiguration":{"level":"error"}},
		{"id":"scored","defaultConfiguration":{"level":"note"},"properties":{"security-severity":"9.0"}},
		{"id":"tagged","properties":{"tags":["security","LOW"]}},
		{"id":"calmed","defaultConfiguration":{"level":"error"}}]`
	const rest = `"extensions":[{},{"rules":[{"id":"packed","properties":{"security-severity":"7.0"}}]}]},
		"invocations":[{"ruleConfigurationOverrides":[{"descriptor":{"index":3},"configuration":{"level":"note"}}]}]`
	for _, c := range []struct{ tool, result, want string }{
		{"x", `"ruleId":"unlisted"`, "unlisted medium"},
		{"x", `"ruleId":"loud"`, "loud high"},
		{"x", `"ruleId":"loud/part"`, "loud/part high"},
		{"x", `"ruleIndex":0`, "loud high"},
		{"x", `"ruleId":"loud","ruleIndex":99`, "loud high"},
		{"x", `"ruleId":"other","ruleIndex":0`, "other high"},
		{"x", `"ruleId":"other","ruleIndex":3`, "other low"},
		{"x", `"ruleId":"other","rule":{"index":0,"toolComponent":{"index":1}}`, "other high"},
		{"x", `"ruleId":"calmed","ruleIndex":0`, "calmed low"},
		{"x", `"ruleId":"loud","level":"note"`, "loud low"},
		{"x", `"ruleId":"loud","level":"none"`, "loud note"},
		{"x", `"ruleId":"calmed"`, "calmed low"},
		{"x", `"ruleId":"calmed","level":"warning"`, "calmed medium"},
		{"x", `"ruleId":"scored","level":"note"`, "scored critical"},
		{"x", `"ruleId":"scored","properties":{"security-severity":3.9}`, "scored low"},
		{"x", `"ruleId":"scored","properties":{"security-severity":"4"}`, "scored medium"},
		{"x", `"ruleId":"scored","properties":{"security-severity":"HIGH"}`, "scored high"},
		{"x", `"ruleId":"loud","properties":{"security-severity":"undefined"}`, "loud high"},
		{"x", `"ruleId":"loud","properties":{"security-severity":"0.0","tags":"odd"}`, "loud high"},
		{"x", `"rule":{"index":0,"toolComponent":{"index":1}}`, "packed high"},
		{"x", `"ruleId":"packed"`, "packed high"},
		{"x", `"ruleId":"tagged","level":"error"`, "tagged high"},
		{"gosec", `"ruleId":"tagged","ruleIndex":1,"level":"error"`, "tagged low"},
		{"gosec", `"ruleId":"unlisted","ruleIndex":2,"level":"error"`, "unlisted high"},
	} {
		// The results come first, as gosec writes them.
		finding := mustRead(t, sarif(`"results":[{`+c.result+`}],"tool":{"driver":{"name":"`+c.tool+`",`+rules+`},`+rest)).Findings[0]
		if got := finding.Rule + " " + string(finding.Severity); got != c.want {
			t.Errorf("%s: got %q, want %q", c.result, got, c.want)
		}
	}
}

func TestAtLeast(t *testing.T) {
	order := []Severity{Note, Low, Medium, High, Critical}
	for i, s := range order {
		for j, floor := range order {
			if s.AtLeast(floor) != (i >= j) {
				t.Errorf("%s.AtLeast(%s) is %t", s, floor, i < j)
			}
		}
	}
}

func TestWhatCounts(t *testing.T) {
	for result, want := range map[string]string{
		`"kind":"fail"`:                        "counts",
		`"kind":"misspelt"`:                    "counts",
		`"kind":"pass"`:                        "",
		`"kind":"notApplicable"`:               "",
		`"baselineState":"absent"`:             "",
		`"baselineState":"unchanged"`:          "counts",
		`"suppressions":[]`:                    "counts",
		`"suppressions":null,"locations":null`: "counts",
		`"suppressions":[{"kind":"inSource"}]`: "suppressed",
		`"suppressions":[{"status":"accepted"},{"status":"rejected"}]`:    "suppressed",
		`"suppressions":[{"status":"underReview"},{"status":"rejected"}]`: "counts",
	} {
		var got string
		for _, finding := range mustRead(t, sarif(`"results":[{`+result+`}]`)).Findings {
			got += map[bool]string{false: "counts", true: "suppressed"}[finding.Suppressed]
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", result, got, want)
		}
	}
}

func TestPaths(t *testing.T) {
	const rest = `"artifacts":[{},{"location":{"uri":"listed.go","uriBaseId":"SRC"}}],"originalUriBaseIds":{
		"SRC":{"uri":"src/","uriBaseId":"ROOT"},"ROOT":{"uri":"file:///ci/"},"BARE":{},"LOOP":{"uriBaseId":"LOOP"}}`
	for location, want := range map[string]string{
		``:                                        "",
		`"uri":"./a/../b.go"`:                     "b.go",
		`"uri":"file:///home/ci/a.go"`:            "/home/ci/a.go",
		`"uri":"file:///C:/ci/a.cs"`:              "C:/ci/a.cs",
		`"uri":"file:///c%3A/ci/a.cs"`:            "c:/ci/a.cs",
		`"uri":"D:\\ci\\a.cs"`:                    "D:/ci/a.cs",
		`"uri":"/ci/a.go","uriBaseId":"SRC"`:      "/ci/a.go",
		`"uri":"caf%C3%A9%20au%20lait+.go"`:       "café au lait+.go",
		`"uri":"100%.go"`:                         "100%.go",
		`"uri":"a.go","uriBaseId":"%SRCROOT%"`:    "a.go",
		`"uri":"a.go","uriBaseId":"BARE"`:         "a.go",
		`"uri":"a.go","uriBaseId":"LOOP"`:         "a.go",
		`"uri":"a.go","uriBaseId":"SRC"`:          "/ci/src/a.go",
		`"index":1`:                               "/ci/src/listed.go",
		`"index":7`:                               "",
		`"uri":"images/shop.tar.gz"`:              "images/shop.tar.gz",
		`"uri":"https://bob:pw@example.com/a.go"`: "https://…@example.com/a.go",
	} {
		report := mustRead(t, sarif(`"results":[{"locations":[{"physicalLocation":{"artifactLocation":{`+location+`}}}]}],`+rest))
		if got := report.Findings[0].Path; got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

func TestMessages(t *testing.T) {
	const tool = `"tool":{"driver":{"globalMessageStrings":{"all":{"text":"shared"}},
		"rules":[{"id":"r","messageStrings":{"own":{"text":"{1} in {0} {{sic}} {2}"}}}]}}`
	for message, want := range map[string]string{
		`"text":"plain {0}","markdown":"*rich*"`:     "plain {0}",
		"\"text\":\"caf\xe9\"":                       "caf\uFFFD",
		`"markdown":"*rich*"`:                        "*rich*",
		`"text":"in {0}","arguments":["main"]`:       "in main",
		`"id":"own","arguments":["main","leak"]`:     "leak in main {sic} {2}",
		`"id":"all"`:                                 "shared",
		`"id":"lost","arguments":["a","b"]`:          "a, b",
		`"text":"` + strings.Repeat("é", 2000) + `"`: strings.Repeat("é", 998) + "…",
	} {
		report := mustRead(t, sarif(`"results":[{"ruleId":"r","message":{`+message+`}}],`+tool))
		if got := report.Findings[0].Message; got != want {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestFingerprints(t *testing.T) {
	of := func(prints string) uint64 {
		return mustRead(t, sarif(`"results":[{"partialFingerprints":{`+prints+`}}]`)).Findings[0].Fingerprint
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`"a":"1","b":2`, `"b":2,"a":"1"`, true},
		{`"a":{"n":1}`, `"a":{"n":2}`, false},
		{`"primaryLocationLineHash":"ab:1"`, `"primaryLocationLineHash":"ab:2","primaryLocationStartColumnFingerprint":"4"`, true},
		{`"matchBasedId/v1":"requires login"`, ``, true},
	} {
		if (of(c.a) == of(c.b)) != c.same {
			t.Errorf("{%s} and {%s}: want same to be %t", c.a, c.b, c.same)
		}
	}
}

var twoRuns = sarif(`"tool": {"driver": {"name": "a"}},
	"results": [{"ruleId": "r", "message": {"text": "déjà vu"}, "locations": [
		{"physicalLocation": {"artifactLocation": {"uri": "é.go"}, "region": {"startLine": 3, "snippet": {"text": " x := 1\n y"}}}},
		{"physicalLocation": {"artifactLocation": {"uri": "b.go"}}}]}]`,
	`"tool": {"driver": {"name": "b"}}, "results": []`)

func TestReadsTheSameHoweverSaved(t *testing.T) {
	want := Report{Tools: []string{"a", "b"}, Runs: []Run{{Tool: "a", Results: 1}, {Tool: "b"}}, Findings: []Finding{{
		Tool: "a", Rule: "r", Severity: Medium, Path: "é.go", Line: 3, Message: "déjà vu",
		Snippet: lineDigest([]byte("x:=1")), Also: []Place{{Path: "b.go"}},
	}}}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoRuns)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"plain":   twoRuns,
		"BOM":     "\uFEFF" + twoRuns,
		"UTF-16":  utf16,
		"CRLF":    strings.ReplaceAll(twoRuns, "\n", "\r\n"),
		"escaped": strings.NewReplacer("é", `\u00e9`, "results", `\u0072esults`).Replace(twoRuns),
		"floats":  strings.Replace(twoRuns, ": 3,", ": 3.0,", 1),
		"summary": twoRuns + "\n1 issues:\n* errcheck: 1\n",
	} {
		got, err := Read(iotest.OneByteReader(strings.NewReader(saved)))
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

const failedRun = `"tool":{"driver":{"name":"x"}},"invocations":[{"executionSuccessful":false,"toolExecutionNotifications":[
	{"level":"note","message":{"text":"starting"}},{"level":"error","message":{"text":"no memory"}}]}]`

func TestFailedScanWithFindingsIsIncomplete(t *testing.T) {
	report := mustRead(t, sarif(failedRun+`,"results":[{}]`, `"results":[]`))
	if len(report.Findings) != 1 || report.Incomplete != "x failed: no memory" {
		t.Errorf("got %+v", report)
	}
}

// endless is a text of one letter without an end.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestRefusals(t *testing.T) {
	text := strings.NewReader
	clean := sarif(`"results":[]`)
	for name, c := range map[string]struct {
		report io.Reader
		want   string
	}{
		"no bytes":          {text(" \n"), "is empty"},
		"not JSON":          {text("<html>"), "not JSON"},
		"other JSON":        {text(`{"Issues":[]}`), "not SARIF"},
		"a list":            {text(`[]`), "expected an object"},
		"version 1":         {text(`{"version":"1.0.0","runs":[{"results":[]}]}`), `the version is "1.0.0"`},
		"wrong type":        {text(sarif(`"results":[{"locations":{}}]`)), `expected an array at "/runs/0/results/0/locations"`},
		"null runs":         {text(`{"version":"2.1.0","runs":null}`), "did not run"},
		"no runs":           {text(`{"version":"2.1.0","runs":[]}`), "did not run"},
		"null results":      {text(sarif(`"results":null`)), "did not run"},
		"one run of two":    {text(sarif(`"results":[]`, ``)), "did not run"},
		"failed, yet clean": {text(sarif(failedRun + `,"results":[]`)), "no memory"},
		"results elsewhere": {text(sarif(`"results":[],"externalPropertyFileReferences":{"results":[{}]}`)), "another file"},
		"second report":     {text(clean + "\ndone\n" + clean), "a second SARIF report"},
		"failing source":    {io.MultiReader(text(clean), iotest.ErrReader(errors.New("bad zip"))), "bad zip"},
		"deep nesting":      {text(`{"x":` + strings.Repeat("[", 20_000)), "limit of 10000"},
		"long path":         {text(sarif(`"artifacts":[{"location":{"uri":"` + strings.Repeat("a/", reportpath.MaxBytes) + `"}}]`)), "limit of 8192"},
		"deep path":         {text(sarif(`"results":[{"locations":[{"physicalLocation":{"artifactLocation":{"uri":"` + strings.Repeat("a/", 300) + `"}}}]}]`)), "limit of 256 folders"},
		"name multiplied":   {text(sarif(`"tool":{"driver":{"name":"` + strings.Repeat("x", 1<<20) + `"}},"results":[{}` + strings.Repeat(",{}", 600) + `]`)), "limit of 128 MiB"},
		"endless value":     {io.MultiReader(text(`{"x":"`), endless{}), "limit of 32 MiB"},
		"endless summary":   {io.MultiReader(text(clean), endless{}), "limit of 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if report, err := Read(c.report); err == nil || !strings.Contains(err.Error(), c.want) || report.Tools != nil {
				t.Errorf("got %v and %v, want an error with %q", report, err, c.want)
			}
		})
	}
	for cut := 1; cut < strings.Index(twoRuns, "é"); cut++ {
		for _, length := range []int{cut, len(twoRuns) - cut%60 - 1} {
			if _, err := Read(text(twoRuns[:length])); !strings.Contains(fmt.Sprint(err), "cut off") {
				t.Fatalf("%q: got %v", twoRuns[:length], err)
			}
		}
	}
}

// These limits take too long to reach, so each starts at its edge.
func TestLimitsOfAWholeReport(t *testing.T) {
	for want, approach := range map[string]func(*run){
		"limit of 1 GiB":            func(r *run) { r.read = maxBytes + 1 },
		"limit of 1500000 results":  func(r *run) { r.entries = maxEntries },
		"limit of 300000 findings:": func(r *run) { r.places = maxFindings },
	} {
		r := newRun(newParser(strings.NewReader(`[{"ruleId":"r"}]`), &usage{}))
		approach(r)
		if r.array(r.readResult); !strings.Contains(fmt.Sprint(r.err), want) {
			t.Errorf("got %v, want an error with %q", r.err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(twoRuns)
	f.Add(sarif(notified(syntaxError("a.py")) + `,"tool":{"driver":{"rules":[{"id":"r"}]}},"results":[{"message":{"text":"CVE-2020-1"}}]`))
	f.Add(sarif(failedRun + `,"results":[{"rule":{"index":0},"message":{"text":"{0}","arguments":["a"]},"fingerprints":{"a":1}}]`))
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		var cached Report
		stored, err := json.Marshal(report)
		if err := errors.Join(err, json.Unmarshal(stored, &cached)); err != nil || !cmp.Equal(report, cached) {
			t.Fatalf("the cache changes the report: %v\n%s", err, cmp.Diff(report, cached))
		}
		if fresh, err := New(Side{Findings: cached.Findings}, Side{Findings: report.Findings}, nil); len(fresh) > 0 || err != nil {
			t.Fatalf("against itself: %v, %v", fresh, err)
		}
	})
}
