package pull_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

var opened = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// act reads "login", or "login+" for something done after the pull request was opened.
func act(who string) pull.Act {
	login, late := strings.CutSuffix(who, "+")
	return pull.Act{By: checks.Account{Login: login, Bot: strings.HasSuffix(login, "[bot]")}, At: opened.Add(map[bool]time.Duration{true: time.Hour, false: -time.Hour}[late])}
}

func TestWhichBlockOfAnIssueCounts(t *testing.T) {
	const a, b = "version: 1\nconditions: [scope: {allow: [a]}]\n", "version: 1\nconditions: [scope: {allow: [b]}]\n"
	with := func(block string) string {
		return "Do it.\r\n\r\n```Exitcheck\r\n" + strings.ReplaceAll(block, "\n", "\r\n") + "```"
	}
	for name, c := range map[string]struct {
		edits           []string // who, and what text, in turn
		block           string
		doubted, edited bool
	}{
		"a maintainer's":                        {edits: []string{"owner", with(a)}, block: a},
		"a stranger's":                          {edits: []string{"stranger", with(a)}, doubted: true},
		"a stranger's that asks nothing":        {edits: []string{"stranger", with("version: 1\n")}},
		"a bot's, though it can write":          {edits: []string{"agent[bot]", with(a)}, doubted: true},
		"added to a stranger's issue":           {edits: []string{"stranger", "Help.", "owner", with(a), "stranger", with(a) + "\nThanks."}, block: a},
		"a typo mended beside a stranger's":     {edits: []string{"stranger", with(a), "owner", with(a) + "\nMended."}, doubted: true},
		"changed by a bot":                      {edits: []string{"owner", with(a), "agent[bot]", with(b)}, block: a, doubted: true},
		"removed by a bot, so it still applies": {edits: []string{"owner", with(a), "agent[bot]", "Nothing."}, block: a},
		"changed by a bot, and put back":        {edits: []string{"owner", with(a), "agent[bot]", with(b), "owner", with(a)}, block: a},
		"removed by a maintainer":               {edits: []string{"owner", with(a), "owner", "Nothing."}},
		"changed after the work began":          {edits: []string{"owner", with(a), "owner+", with(b)}, block: a, edited: true},
		"written after the work began":          {edits: []string{"owner+", with(a)}, edited: true},
		"in a comment or another fence":         {edits: []string{"owner", "<!--\n" + with(a) + "\n-->\n````\n" + with(b) + "\n````"}},
	} {
		var history pull.IssueHistory
		for edit := range slices.Chunk(c.edits, 2) {
			history.Revisions = append(history.Revisions, pull.Revision{Act: act(edit[0]), Text: edit[1]})
		}
		got := history.Before(opened, "agent[bot]", []string{"owner", "agent[bot]"})
		if strings.Join(got.Blocks, "") != c.block || got.Block.Matters != c.doubted || got.Edited.IsZero() == c.edited {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestWhichLabelsAndAssignmentsOfAnIssueCount(t *testing.T) {
	for events, want := range map[string]string{
		"":                                   "vouched: assigned:",
		"owner labeled x":                    "vouched:owner assigned: x",
		"stranger labeled x":                 "vouched: assigned: x(void)",
		"owner+ labeled x":                   "vouched: assigned: x(void)",
		"owner labeled x, owner unlabeled X": "vouched:owner assigned:",
		"owner labeled x, agent[bot] unlabeled x":                 "vouched:owner assigned: x(removed)",
		"owner labeled x, owner+ unlabeled x":                     "vouched:owner assigned: x(removed)",
		"stranger labeled x, owner labeled x":                     "vouched:owner assigned: x",
		"owner assigned Agent[bot]":                               "vouched:owner assigned:owner",
		"owner+ assigned agent[bot]":                              "vouched:owner assigned:owner",
		"owner assigned agent[bot], agent[bot] reopened -":        "vouched: assigned:",
		"owner assigned agent[bot], owner+ reopened -":            "vouched:owner assigned:owner",
		"stranger reopened -, owner assigned agent[bot]":          "vouched:owner assigned:owner",
		"owner assigned other":                                    "vouched:owner assigned:",
		"agent[bot] assigned agent[bot]":                          "vouched: assigned:",
		"owner assigned agent[bot], owner+ unassigned agent[bot]": "vouched:owner assigned:",
	} {
		history := pull.IssueHistory{Revisions: []pull.Revision{{Act: act("stranger")}}}
		for event := range slices.Chunk(strings.Fields(strings.ReplaceAll(events, ",", "")), 3) {
			history.Events = append(history.Events, pull.IssueEvent{Act: act(event[0]), Kind: pull.IssueEventKind(event[1]), Value: event[2]})
			if history.Labels = slices.DeleteFunc(history.Labels, checks.Label{Name: event[2]}.Is); event[1] == "labeled" {
				history.Labels = append(history.Labels, event[2])
			}
		}
		issue := history.Before(opened, "agent[bot]", []string{"owner"})
		got := fmt.Sprintf("vouched:%s assigned:%s", issue.VouchedBy, issue.AssignedBy)
		for _, label := range issue.Labels {
			got += " " + label.Name + map[bool]string{true: "(void)"}[label.Void.Why != ""] + map[bool]string{true: "(removed)"}[label.Removed]
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", events, got, want)
		}
	}
}

func TestTheIssuesThatATextNames(t *testing.T) {
	for body, want := range map[string]string{
		"Fixes #12": "#12",
		"**Closes:** #012, and RESOLVED GH-3.\r\n":     "#12 #3",
		"fixes #3\nTask: [#4](https://example.com)":    "#4 #3",
		"Fixes Acme/Shop#5, fixes other/shop#6":        "#5",
		"Fixes https://example.com/acme/shop/issues/7": "#7",
		"See #8. Prefixes #9. Fixes #10th. Fixes #0":   "",
		"<!-- Fixes #11 -->\n```\nFixes #12\n```":      "",
		"Fixes #99999999999999999999":                  "",
	} {
		if got := strings.Join(pull.Claims{Repository: "acme/shop", Body: body}.Issues(), " "); got != want {
			t.Errorf("%q names %q, want %q", body, got, want)
		}
	}
}
