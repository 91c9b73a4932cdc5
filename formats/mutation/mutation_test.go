package mutation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	stryker = `{"files": {"src\\a.ts": {"source": "\"mutants\"", "mutants": [
{"id": 1, "mutatorName": "Block", "replacement": "{\n  }", "status": "Timeout", "location": {"start": {"line": 2, "column": 5}, "end": {"line": 9}}},
{"status": "NoCoverage", "replacement": null, "location": {"start": {"line": 3}}},
{"status": "CompileError", "location": {"start": {"line": 4}}},
{"status": "Pending", "location": {"start": {"line": 5}}}]}, "b.ts": {"mutants": []}},
"testFiles": {"a.test.ts": {"tests": []}}, "projectRoot": "C:\\ci\\shop"}`
	pit = `<?xml version="1.0" encoding="UTF-8"?>
<mutations partial="true"><mutation detected="false" status="NO_COVERAGE"><sourceFile>Cart.java</sourceFile><mutatedClass>com.shop.Cart$Line</mutatedClass>
<lineNumber>7</lineNumber><mutator>org.pitest.MathMutator</mutator><indexes>
<index>4</index></indexes><description>Replaced addition
 with subtraction</description></mutation>
<mutation status="TIMED_OUT"><sourceFile>Main.java</sourceFile><mutatedClass>Main</mutatedClass><lineNumber>1</lineNumber></mutation></mutations>`
)

func TestFormats(t *testing.T) {
	for sample, want := range map[string]Report{
		stryker: {Stryker, "C:/ci/shop", []File{{Path: "b.ts"}, {"src/a.ts", []Mutant{
			{2, 5, Killed, "Block", "{ }"}, {Line: 3, Outcome: Survived}, {Line: 4, Outcome: Ignored}, {Line: 5, Outcome: Ignored},
		}}}, 1},
		pit: {Format: PIT, Files: []File{
			{"Main.java", []Mutant{{Line: 1, Outcome: Killed}}},
			{"com/shop/Cart.java", []Mutant{{7, 4, Survived, "MathMutator", "Replaced addition with subtraction"}}},
		}},
	} {
		for _, form := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n")} {
			got, err := Read(strings.NewReader(form))
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		}
		for end := range len(sample) {
			if _, err := Read(strings.NewReader(sample[:end])); err == nil {
				t.Errorf("a report that is cut off was read: %s", sample[:end])
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for report, want := range map[string]string{
		"":                             "the mutation report is empty",
		"Done in 3 seconds":            "not a mutation report",
		`{"runs": []}`:                 "not a mutation report",
		`{"files": {"a.py": {"n":1}}}`: "not a mutation report",
		`<coverage/>`:                  "root element is <coverage>",
		`{"files": []}`:                `wrong type at "/files"`,
		`{"files": {,}}`:               "not valid JSON",
		`{"files": {}} {"files": {}}`:  "a second mutation report",
		stryker[:100]:                  "is cut off",
		`{"files": {"a": {"mutants": [{"status": 3}]}}}`:        `wrong type at "/files/a/mutants/0/status"`,
		`{"files": {"a": {"mutants": [{}]}}}`:                   "has no status",
		`{"files": {"a": {"mutants": [{"status": "Killed"}]}}}`: "has no line",
		`<mutations><mutation status="KILLED"/></mutations>`:    "has no path",
	} {
		if got, err := Read(strings.NewReader(report)); err == nil || !strings.Contains(err.Error(), want) || got.Files != nil {
			t.Errorf("%.40q: got %v, want an error with %q", report, err, want)
		}
	}
}

func TestReportsShareTheLimits(t *testing.T) {
	for _, all := range []Reader{{entries: maxEntries - 4}, {kept: maxKept - 100}} {
		_, first := all.Read(strings.NewReader(pit))
		if _, second := all.Read(strings.NewReader(pit)); first != nil || second == nil || !strings.Contains(second.Error(), "limit of") {
			t.Errorf("%+v: got %v, and then %v", all, first, second)
		}
	}
}
