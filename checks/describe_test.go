package checks_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/checks"
	"exitcheck/contract"
)

func TestDescriptionsFollowTheVerdictsOrder(t *testing.T) {
	conditions := compiled(t, `version: 1
require_task: true
evidence: {unit: {workflow: ci.yml}}
conditions:
  - acceptance: {evidence: unit, tests: "*Login*"}
  - ci: {checks: [{name: build}]}
  - approval: {by: [ann, bo], count: 2}
  - secrets: {paths: src}
`)
	results := conditions.Decide(checks.Projection{}, checks.Situation{}).Conditions
	var got []string
	for i, d := range conditions.Describe() {
		if d.ID() != results[i].ID() || d.BuiltIn != results[i].BuiltIn {
			t.Errorf("description %d is of %s, and result %[1]d is of %[3]s", i, d.Name, results[i].Name)
		}
		got = append(got, fmt.Sprintf("%s: evidence %d, tests %t, check runs %d, paths %d, approvals %d, pull request %t",
			d.Name, len(d.Needs), d.CountTests != nil, len(d.CheckRuns), len(d.Paths), d.Approvals, d.PullRequest))
	}
	if diff := cmp.Diff([]string{
		"Acceptance tests: evidence 1, tests true, check runs 0, paths 0, approvals 0, pull request false",
		"CI: evidence 0, tests false, check runs 1, paths 0, approvals 0, pull request false",
		"Approval: evidence 0, tests false, check runs 0, paths 0, approvals 2, pull request true",
		"Secrets: evidence 0, tests false, check runs 0, paths 1, approvals 0, pull request false",
		"Controls: evidence 0, tests false, check runs 0, paths 0, approvals 0, pull request false",
		"Task required: evidence 0, tests false, check runs 0, paths 0, approvals 0, pull request true",
	}, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestWhereALayerEnforces(t *testing.T) {
	for _, test := range []struct {
		settings, repository string
		want                 bool
	}{
		{"", "acme/shop", true},
		{"mode: observe", "acme/shop", false},
		{"enforce_in: [shop]", "acme/shop", true},
		{"enforce_in: [shop]", "acme/billing", false},
		{"enforce_in: [shop]", "", true},
		{"enforce_in: [shop]\nmode: observe", "acme/shop", false},
	} {
		layer, err := contract.Parse(contract.Organisation, "exitcheck.yml", []byte("version: 1\n"+test.settings))
		if err != nil {
			t.Fatal(err)
		}
		if got := layer.Enforces(test.repository); got != test.want {
			t.Errorf("%q in %q: got %v, want %v", test.settings, test.repository, got, test.want)
		}
	}
}
