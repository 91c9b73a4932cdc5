package pull_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
)

func TestWhichRunAnApprovalIsBoundTo(t *testing.T) {
	h := openedBy("agent")
	h.Now = minute(60)
	h.Attempts = []pull.Attempt{
		{Run: "first", Number: 7, Head: "head", Branch: "main", ShownAt: minute(5)},
		{Run: "never shown", Number: 7, Head: "head", Branch: "main"},
		{Run: "of another pull request", Number: 8, Head: "head", Branch: "main", ShownAt: minute(6)},
		{Run: "second", Number: 7, Head: "head", Branch: "main", ShownAt: minute(20)},
		{Run: "retargeted", Number: 7, Head: "head", Branch: "release", ShownAt: minute(40)},
	}
	review := func(state pull.ReviewState, at int, body string) pull.Review {
		return pull.Review{ID: int64(at), UserID: 1, By: checks.Account{Login: "maintainer"}, State: state, Body: body, Commit: "head", SubmittedAt: minute(at)}
	}
	approves := func(at int) pull.Review { return review(pull.Approved, at, "") }
	delivered := func(r pull.Review) []pull.Approval { return []pull.Approval{r.Approval(r.SubmittedAt)} }
	waives, changes := review(pull.Approved, 10, "Waive: urgent"), review("changes_requested", 15, "")
	byOther, moved := changes, approves(10)
	byOther.UserID, moved.Commit = 2, "newer"
	button := []pull.Approval{{ID: "button", Login: "maintainer", Head: "head", Run: "first", At: minute(30)}}

	type reviews = []pull.Review
	for _, test := range []struct {
		name   string
		live   reviews
		stored []pull.Approval

		want, waiver string // the run, or some words of why it is void
		unsaved      bool
	}{
		{name: "the run that was shown then", live: reviews{approves(10)}, stored: delivered(approves(10)), want: "first"},
		{name: "as a later run appears", live: reviews{approves(20)}, stored: delivered(approves(20)), want: "first"},
		{name: "a later run", live: reviews{approves(30)}, stored: delivered(approves(30)), want: "second"},
		{name: "before any run", live: reviews{approves(2)}, stored: delivered(approves(2)), want: "before the check showed"},
		{name: "for another branch", live: reviews{approves(50)}, stored: delivered(approves(50)), want: "another branch"},
		{name: "moved by GitHub", live: reviews{moved}, stored: delivered(approves(10)), want: "first"},
		{name: "dismissed", live: reviews{review("dismissed", 10, "")}, stored: delivered(approves(10)), want: "dismissed"},
		{name: "withdrawn", live: reviews{approves(10), changes}, stored: delivered(approves(10)), want: "withdrawn"},
		{name: "someone else requests changes", live: reviews{approves(10), byOther}, stored: delivered(approves(10)), want: "first"},
		{name: "a waiver", live: reviews{waives}, stored: delivered(waives), want: "first", waiver: "urgent"},
		{name: "a waiver edited out", live: reviews{approves(10)}, stored: delivered(waives), want: "first"},
		{name: "a waiver edited in", live: reviews{waives}, stored: delivered(approves(10)), want: "first"},
		{name: "a waiver with no webhook", live: reviews{waives}, want: "missed the webhook"},
		{name: "polled", live: reviews{approves(10)}, want: "first", unsaved: true},
		{name: "polled before", live: reviews{moved}, stored: []pull.Approval{{ID: "polled 10", Head: "head", At: minute(10)}}, want: "first"},
		{name: "polled, and older than its head", live: reviews{approves(0)}, want: "before this head was first seen"},
		{name: "polled, on an unknown head", live: reviews{moved}, want: "before this head was first seen"},
		{name: "the button", stored: button, want: "first"},
		{name: "the button, and a request for changes", live: reviews{changes, review(pull.Commented, 16, "")}, stored: button, want: "requests changes"},
	} {
		all := h.Candidates("main", test.live, test.stored, map[string]time.Time{"head": noon})
		if len(all) != 1 {
			t.Errorf("%s: got %+v, want one candidate", test.name, all)
		} else if c := all[0]; !strings.Contains(cmp.Or(c.Review.Void, c.Shown.Run), test.want) || c.Review.Waiver != test.waiver || c.Unsaved != test.unsaved {
			t.Errorf("%s: got %+v, want %q", test.name, c, test.want)
		}
	}
	equal(t, "no approval", len(h.Candidates("main", reviews{changes, review("dismissed", 16, ""), review(pull.Commented, 17, "")}, nil, nil)), 0)
}

func TestAStoredTimeOfSendingIsComparedWithTheServersClock(t *testing.T) {
	h := openedBy("agent")
	h.Attempts = []pull.Attempt{
		{Run: "before", Number: 7, Head: "head", Branch: "main", SentAt: minute(9)},
		{Run: "after", Number: 7, Head: "head", Branch: "main", SentAt: minute(11)},
	}
	for name, byGitHub := range map[string]time.Time{"GitHub's clock is behind": minute(5), "GitHub's clock is ahead": minute(15)} {
		live := []pull.Review{{ID: 1, State: pull.Approved, Commit: "head", SubmittedAt: byGitHub}}
		equal(t, name, h.Candidates("main", live, []pull.Approval{{ID: "1", Head: "head", At: minute(10)}}, nil)[0].Shown.Run, "before")
	}
}

func TestAnAgentsAccountApprovesAsABot(t *testing.T) {
	for login, want := range map[string]bool{"cursoragent": true, "maintainer": false} {
		live := []pull.Review{{By: checks.Account{Login: login}, State: pull.Approved}}
		equal(t, login, openedBy("agent").Candidates("main", live, nil, nil)[0].Review.By.Bot, want)
	}
}

func TestWhichRequestsForChangesStand(t *testing.T) {
	h := openedBy("agent")
	h.Now, h.Attempts = minute(60), []pull.Attempt{{Run: "first", Number: 7, Head: "head", Branch: "main", ShownAt: minute(5)}}
	review := func(login string, state pull.ReviewState, commit string) pull.Review {
		return pull.Review{UserID: int64(len(login)), By: checks.Account{Login: login}, State: state, Commit: commit, SubmittedAt: minute(10)}
	}
	refusal := review("lead", "changes_requested", "head")
	for name, c := range map[string]struct {
		live []pull.Review
		want int
	}{
		"twice":                  {[]pull.Review{refusal, refusal}, 1},
		"and then a comment":     {[]pull.Review{refusal, review("lead", pull.Commented, "head")}, 1},
		"and another's approval": {[]pull.Review{refusal, review("deputy", pull.Approved, "head")}, 1},
		"and then an approval":   {[]pull.Review{refusal, review("lead", pull.Approved, "head")}, 0},
		"dismissed":              {[]pull.Review{review("lead", "dismissed", "head")}, 0},
		"moved by GitHub":        {[]pull.Review{review("lead", "changes_requested", "newer")}, 0},
		"an agent's":             {[]pull.Review{review("cursoragent", "changes_requested", "head")}, 0},
	} {
		equal(t, name, len(h.RequestsForChanges("main", c.live)), c.want)
	}
}

func TestPeoplesPartInAMerge(t *testing.T) {
	approval := func(login string, at int) []pull.Approval { return []pull.Approval{{Login: login, At: minute(at)}} }
	withdrawal := func(login string, at int) pull.Sightings {
		return pull.Review{By: checks.Account{Login: login}, State: "changes_requested", SubmittedAt: minute(at)}.Withdrawal(minute(at))
	}
	push := func(login string) pull.Sightings { return pull.Sightings{{Kind: pull.SawPusher, Value: login}} }
	for name, c := range map[string]struct {
		pull.Record
		approvers string
		person    bool
	}{
		"an approval":              {pull.Record{Approvals: approval("lead", 5)}, "lead", true},
		"withdrawn":                {pull.Record{Approvals: approval("lead", 5), Seen: withdrawal("lead", 6)}, "", true},
		"after a request":          {pull.Record{Approvals: approval("lead", 5), Seen: withdrawal("lead", 4)}, "lead", true},
		"and another's request":    {pull.Record{Approvals: approval("lead", 5), Seen: withdrawal("leader", 6)}, "lead", true},
		"the button":               {pull.Record{Approvals: []pull.Approval{{Login: "lead", Run: "first"}}}, "", true},
		"after the merge":          {pull.Record{Approvals: approval("lead", 11), Seen: withdrawal("deputy", 11)}, "", false},
		"the App's and an agent's": {pull.Record{Approvals: approval("exitcheck[bot]", 5), Seen: withdrawal("cursoragent", 6)}, "", false},
		"a person's push":          {pull.Record{Seen: push("lead")}, "", true},
		"the author's and a bot's": {pull.Record{Seen: append(push("owner"), push("dependabot[bot]")...)}, "", false},
	} {
		equal(t, name, strings.Join(c.Approvers(minute(10)), " "), c.approvers)
		equal(t, name, c.HadPerson("owner", minute(10)), c.person)
	}
}
