package contract_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	_ "exitcheck/checks" // registers the kinds of condition
	"exitcheck/contract"
)

const sample = `version: 1
approvers: "@Acme/Leads"
evidence:
  unit: &ci {workflow: .github/workflows/ci.yml}
  scan: {<<: *ci, artifact: "scan-*", expect: 2}
conditions:
  - name: Réglé
    scope: {allow: [src/]}
`

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"clean": sample, "BOM": "\uFEFF" + sample, "UTF-16": wide, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"),
		"document marks": "---\n" + sample + "---\n",
		"JSON": `{"version":1,"approvers":["acme/leads"],"conditions":[{"name":"Réglé","scope":{"allow":["src/"]}}],` +
			`"evidence":{"unit":{"workflow":"ci.yml"},"scan":{"workflow":"ci.yml","artifact":"scan-*","expect":2}}}`,
	} {
		layer, err := contract.Parse(contract.Repository, "c.yml", []byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := fmt.Sprintln(layer.Mode, layer.AppliesTo, layer.Approvers, layer.Evidence, layer.Conditions[0].Name, layer.Conditions[0].OnFail)
		if want := "enforce agents [acme/leads] map[scan:{ci.yml [scan-*] [] 2 [] } unit:{ci.yml [unit] [] 1 [] }] Réglé reject\n"; got != want {
			t.Errorf("%s:\n got %swant %s", name, got, want)
		}
	}
}

func TestAFaultNamesItsLineAndItsMend(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]"
	for i := range 9 {
		laughs += fmt.Sprintf("\na%d: &a%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for text, want := range map[string]string{
		"aprovers: [a]":                                           `:2: unknown key "aprovers" in the contract; did you mean "approvers"?`,
		"mode: enforce\nmode: observe":                            `:3: "mode" is already set on line 2`,
		"commands: {deny: ['rm \"a']}":                            `is not a command`,
		"commands: {ask: [$EDITOR]}":                              `is not a command`,
		"mode: warn":                                              `"warn" is not one of: enforce, observe`,
		"mode:":                                                   "the value is missing",
		"require_task: maybe":                                     "neither true nor false",
		"approvers: [a@example.com]":                              "neither a GitHub login nor a team",
		"approvers: [@lead]":                                      "put quotes around",
		"branches: [*-stable]":                                    "put quotes around",
		"branches:\n  - a\n  - !b":                                ":4: YAML reads !b as a tag",
		`branches: ["!a"]`:                                        "exclusions alone match nothing",
		"branches: [../a]":                                        `has ".."`,
		`branches: ['a\b']`:                                       "has a backslash",
		"agents:\n\texempt: [a]":                                  "not tabs",
		"---\nmode: observe":                                      "a second YAML document",
		"# caf\xe9":                                               ":2: this line is not UTF-8",
		"task: {title: a}":                                        "belongs in a task's own file",
		"task: {requirement: 'https://example.com/1'}":            "not a URL",
		"enforce_in: [a]":                                         "belongs in the organisation's layer",
		"evidence: {a: {artifact: b}}":                            "say where it comes from",
		"evidence: {a: {workflow: CI}}":                           "such as ci.yml",
		"evidence: {a: {workflow: a.yml, expect: 0}}":             "whole number of 1 or more",
		"evidence: {a: {files: b, code_scanning: c}}":             "a source by itself",
		"conditions: [shortcuts]":                                 `write "- shortcuts: {}"`,
		"conditions: [{name: a}]":                                 "a condition has one kind",
		"conditions: [{scop: {}}]":                                `did you mean "scope"?`,
		"conditions: [{scope: {}, api: {}}]":                      `already of kind "scope"`,
		"conditions:\n- scope:\n  allow: [a]":                     "indent them further",
		"#" + strings.Repeat("x", contract.MaxSize):               "limit of 1 MiB",
		"a: " + strings.Repeat("[", 40) + strings.Repeat("]", 40): "limit of 32 levels",
		"a: " + strings.Repeat("[", 100_000):                      "max depth",
		"a: &a [*a]":                                              "limit of 32 levels",
		laughs:                                                    "limit of 500000 values",
	} {
		_, err := contract.Parse(contract.Repository, "c.yml", []byte("version: 1\n"+text))
		if !errors.As(err, new(contract.Faults)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %s", text, err, want)
		}
	}
}

func TestOneRunReportsEveryFault(t *testing.T) {
	_, err := contract.Parse(contract.Task, "t.yml", []byte("mode: observe\ntask:\n  expires: 01/02/2027\n  max_attempts: many\n"))
	var faults contract.Faults
	errors.As(err, &faults)
	var lines []int
	for _, fault := range faults {
		lines = append(lines, fault.Line)
	}
	if !slices.Equal(lines, []int{1, 1, 3, 4}) {
		t.Errorf("want the setting, the version, the date and the number, got:\n%v", err)
	}
}

func TestAFileAtTheLimitIsRead(t *testing.T) {
	text := "version: 1\nconditions:\n"
	const condition = "  - scope: {deny: [secrets/]}\n"
	n := (contract.MaxSize - len(text)) / len(condition)
	text += strings.Repeat(condition, n)
	layer, err := contract.Parse(contract.Repository, "c.yml", []byte(text+strings.Repeat("\n", contract.MaxSize-len(text))))
	if err != nil || len(layer.Conditions) != n {
		t.Errorf("%d of %d conditions: %v", len(layer.Conditions), n, err)
	}
}

func TestADayLastsToItsEnd(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-31":                "2027-02-01T00:00:00Z",
		"31 Jan 2027":               "2027-02-01T00:00:00Z",
		"2027-01-31 17:00":          "2027-01-31T17:00:00Z",
		"2027-01-31T17:00:00+02:00": "2027-01-31T15:00:00Z",
	} {
		layer, err := contract.Parse(contract.Task, "t.yml", []byte("version: 1\ntask:\n  expires: "+text))
		if got := layer.Task.Expires.Format(time.RFC3339); err != nil || got != want {
			t.Errorf("%s: got %s, want %s: %v", text, got, want, err)
		}
	}
}

// FuzzParse holds that what is read is read again from its Text, as a replay does.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "\uFEFF\uFEFFversion: 1", "a: &a [*a]", "version: 1\nconditions: [{hint: 'https://a:b@c', ci: {}}]",
		"version: 1\nconditions: [{<<: [{name: a}, {api: }]}]", "\xff\xfev\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		layer, err := contract.Parse(contract.Repository, "c.yml", data)
		if err != nil {
			if faults := (contract.Faults{}); !errors.As(err, &faults) || faults[0].Line < 1 {
				t.Fatalf("no place in %v", err)
			}
			return
		}
		again, err := contract.Parse(contract.Repository, "c.yml", []byte(layer.Text))
		if err != nil || again.Text != layer.Text || len(again.Conditions) != len(layer.Conditions) {
			t.Fatalf("%q is read again as %q: %v", layer.Text, again.Text, err)
		}
	})
}

func TestAContractSavedAsJSONKeepsItsEscapes(t *testing.T) {
	layer, err := contract.Parse(contract.Repository, "c.yml", []byte(`{"version": 1, "conditions": [{"name": "a\/b \ud83d\ude80 \\/", "scope": {"allow": "src\/"}}]}`))
	if err != nil || layer.Conditions[0].Name != `a/b 🚀 \/` {
		t.Errorf("%+v, %v", layer.Conditions, err)
	}
}
