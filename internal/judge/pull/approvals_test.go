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

func TestAnAgentsAccountApprovesAsABot(t *testing.T) {
	for login, want := range map[string]bool{"cursoragent": true, "maintainer": false} {
		live := []pull.Review{{By: checks.Account{Login: login}, State: pull.Approved}}
		equal(t, login, openedBy("agent").Candidates("main", live, nil, nil)[0].Review.By.Bot, want)
	}
}
