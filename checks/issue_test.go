package checks_test

import (
	"context"
	"testing"

	"exitcheck/change"
	"exitcheck/checks"
)

// noChange is a repository in which nothing has changed.
type noChange struct{ checks.Git }

func (noChange) Changes(context.Context, string, string) ([]change.File, error) { return nil, nil }

func TestWhichConditionsLabelsSwitchOnAndOff(t *testing.T) {
	conditions := compiled(t, `version: 1
conditions:
  - {labels: ["!refactor"], scope: {allow: [a]}}
  - {labels: [bug, "!trivial"], scope: {allow: [b]}}
`)
	issue := func(assignedBy string, names ...string) checks.Issue {
		i := checks.Issue{AssignedBy: assignedBy}
		for _, name := range names {
			i.Labels = append(i.Labels, checks.Label{Name: name})
		}
		return i
	}
	void := func(name string) checks.Issue {
		return checks.Issue{AssignedBy: "owner", Labels: []checks.Label{{Name: name, Void: checks.Doubt{Why: "a bot added it"}}}}
	}
	closed := issue("owner", "refactor")
	closed.Closed = true
	type issues = []checks.Issue
	for name, c := range map[string]struct {
		issues        issues
		first, second bool
		want          checks.Outcome
	}{
		"no issue":                           {nil, true, false, checks.Accept},
		"assigned":                           {issues{issue("owner", "Refactor")}, false, false, checks.Accept},
		"not assigned":                       {issues{issue("", "refactor", "bug", "trivial")}, true, true, checks.Accept},
		"closed":                             {issues{closed}, true, false, checks.Accept},
		"on, and off again":                  {issues{issue("owner", "bug", "trivial")}, true, false, checks.Accept},
		"under any of several":               {issues{issue("owner", "refactor"), issue("owner", "bug")}, true, true, checks.Accept},
		"a bot's label that would lift":      {issues{void("refactor")}, true, false, checks.Accept},
		"a bot's label that would add":       {issues{void("bug")}, true, false, checks.Escalate},
		"the same, where it applies anyway":  {issues{void("bug"), issue("", "bug")}, true, true, checks.Accept},
		"unread, and a label might have one": {issues{{Unread: checks.Doubt{Why: "no permission"}}}, true, false, checks.Escalate},
	} {
		projection, err := conditions.Project(t.Context(), checks.Source{Git: noChange{}, Target: checks.Target{Issues: c.issues}})
		if err != nil {
			t.Fatal(err)
		}
		if got := conditions.Decide(projection, checks.Situation{}).Outcome; got != c.want || projection.Facts[0] != nil != c.first || projection.Facts[1] != nil != c.second {
			t.Errorf("%s: %s, with the facts %s", name, got, projection.Facts[:2])
		}
	}
}
