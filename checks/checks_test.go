package checks_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"exitcheck/change"
	"exitcheck/checks"
	"exitcheck/contract"
)

func TestSettingsThatCouldNeverBeMeantAreFaults(t *testing.T) {
	for condition, want := range map[string]string{
		"scope: {}":                                   "scope limits nothing",
		"scope: {max_files: -1}":                      "whole number of 0 or more",
		"protected: {allow_new: true}":                "protected guards nothing",
		"content: {paths: src}":                       "content forbids nothing",
		"content: {forbid: '('}":                      "missing closing )",
		"dependencies: {allow: {golang: [a]}}":        "golang",
		"api: {}":                                     "api needs one of",
		"api: {spec: a.yaml, evidence: unit}":         "api needs one of",
		"sast: {}":                                    `sast needs "evidence"`,
		"sast: {evidence: unit, min_severity: grave}": "is not one of",
		"regression: {evidence: uint}":                `did you mean "unit"?`,
		"regression: {evidence: codeql}":              "only sast can read",
		"acceptance: {evidence: unit}":                "acceptance requires no test",
		"ci: {checks: []}":                            "ci awaits nothing",
		"ci: {checks: [{app: a}]}":                    `needs its "name"`,
		"shortcuts: {signals: {test_skiped: off}}":    `did you mean "test_skipped"?`,
		"shortcuts: {signals: {test_skipped: never}}": "is not one of",
		"approval: {by: [lead], count: 2}":            "2 approvals cannot come from",
		"approval: {sample: 10}":                      "not a share from 0 to 1",
		"approval: {sample: NaN}":                     "not a share from 0 to 1",
	} {
		s := newStory("evidence: {unit: {workflow: ci.yml}, codeql: {code_scanning: CodeQL}}\nconditions:\n  - " + condition)
		_, err := checks.Compile(s.layers(t)...)
		if !errors.As(err, new(contract.Faults)) || !strings.HasPrefix(err.Error(), "REQ-1.yml:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", condition, err, want)
		}
	}
}

func TestEvidenceIsNeverLookedUpBelowALayer(t *testing.T) {
	s := newStory("evidence: {unit: {workflow: easy.yml}}")
	s.organisation = "conditions: [regression: {evidence: unit}]"
	if _, err := checks.Compile(s.layers(t)...); err == nil {
		t.Error("the organisation's layer uses the repository's evidence")
	}
	s.organisation += "\nevidence: {unit: {workflow: ci.yml}}"
	if conditions, _ := s.project(t); conditions.Needs()[0].Workflow != "ci.yml" {
		t.Errorf("the repository redirects the organisation's evidence: %+v", conditions.Needs())
	}
}

func TestTheFaultsOfAHugeContractAreCut(t *testing.T) {
	var declared, unknown strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&declared, "unit-%d: {workflow: ci.yml}, ", i)
		fmt.Fprintf(&unknown, "something-else-%d, ", i)
	}
	s := newStory(fmt.Sprintf("evidence: {%s}\nconditions: [regression: {evidence: [%s]}]", &declared, &unknown))
	if _, err := checks.Compile(s.layers(t)...); err == nil || len(err.Error()) > 10_000 {
		t.Errorf("got %.200v", err)
	}
}

var errGit = errors.New("git is down")

type unlistable struct{ addedPaths }

func (unlistable) List(context.Context, string, []string, bool) (map[string]change.Entry, error) {
	return nil, errGit
}

func (unlistable) Links(context.Context, string) (map[string]change.Entry, error) { return nil, errGit }

func TestAFailureOfGitIsNoVerdict(t *testing.T) {
	for _, condition := range []string{"api: {spec: a.yaml}", "protected: {paths: a, copies: {b: c}}", "scope: {allow: a}"} {
		conditions, _ := newStory("conditions: [" + condition + "]").project(t)
		if _, err := conditions.Project(t.Context(), checks.Source{Git: unlistable{addedPaths{"a/b"}}, Base: "base"}); !errors.Is(err, errGit) {
			t.Errorf("%s: got %v", condition, err)
		}
	}
}
