package pull_test

import (
	"testing"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/pull"
)

func TestChooseTask(t *testing.T) {
	for _, test := range []struct {
		name                string
		claims              pull.Claims
		seen                pull.Sightings
		said, first, chosen string
	}{
		{name: "none"},
		{"by the branch", pull.Claims{Branch: "req-14-pay"}, nil, "REQ-14", "", "REQ-14"},
		{"given", pull.Claims{Branch: "req-14-pay", Given: "req-15"}, nil, "REQ-15", "", "REQ-15"},
		{"given and unknown", pull.Claims{Branch: "req-14-pay", Given: "REQ-9"}, nil, "?REQ-9", "", ""},
		{"a second one is added", pull.Claims{Body: "Task: REQ-14, REQ-15"}, pull.Sightings{saw(pull.SawTask, "REQ-15")}, "REQ-14 REQ-15", "REQ-15", "REQ-15"},
		{"dropped", pull.Claims{}, pull.Sightings{saw(pull.SawClaim, "req-15")}, "", "REQ-15", ""},
		{"a typing error is corrected", pull.Claims{Body: "Task: REQ-14"}, pull.Sightings{saw(pull.SawClaim, "REQ-41"), saw(pull.SawTask, "REQ-14")}, "REQ-14", "REQ-14", "REQ-14"},
		{"its file was deleted", pull.Claims{Branch: "old-1-pay"}, pull.Sightings{saw(pull.SawTask, "OLD-1")}, "?OLD-1", "OLD-1", ""},
	} {
		n := pull.ChooseTask(test.claims, tasks, test.seen)
		equal(t, test.name, []string{said(n), n.First, n.Chosen()}, []string{test.said, test.first, test.chosen})
	}
}

func TestWhichRejectionsUseUpATasksAttempts(t *testing.T) {
	rejected := func(head, author string) pull.Attempt {
		return pull.Attempt{Head: head, Author: author, Task: "T-1", Verdict: checks.Reject}
	}
	later := func(task string, verdict checks.Outcome) pull.Attempt {
		return pull.Attempt{Head: "a", Author: "agent", Task: task, Verdict: verdict}
	}
	first := rejected("a", "agent")
	for _, test := range []struct {
		name      string
		assignees []contract.Person
		attempts  []pull.Attempt
		want      int
	}{
		{"each head counts once", nil, []pull.Attempt{first, first, rejected("b", "stranger")}, 2},
		{"this head and later ones do not", nil, []pull.Attempt{first, rejected("head", "agent"), rejected("b", "agent")}, 1},
		{"accepted in the end", nil, []pull.Attempt{first, later("T-1", checks.Accept)}, 0},
		{"CI runs again", nil, []pull.Attempt{first, later("T-1", checks.Wait)}, 1},
		{"the task is dropped", nil, []pull.Attempt{first, later("", checks.Accept)}, 1},
		{"a preview", nil, []pull.Attempt{{Head: "a", Task: "T-1", Verdict: checks.Reject, Preview: true}}, 0},
		{"a re-run that never reports", nil, []pull.Attempt{{Head: "a", Task: "T-1", Verdict: checks.Reject}, {Head: "a", Task: "T-1", Verdict: checks.Reject, Blameless: true}}, 1},
		{"nobody decided", nil, []pull.Attempt{{Head: "a", Task: "T-1", Verdict: checks.Reject, Blameless: true}}, 0},
		{"only assignees use them", []contract.Person{"named", "acme/team"}, []pull.Attempt{first, rejected("b", "named"), rejected("c", "member"), rejected("d", "stranger")}, 3},
	} {
		h := openedBy("agent")
		h.Task.Named, h.Attempts, h.Delegation = []string{"T-1"}, test.attempts, contract.Delegation{MaxAttempts: 3, Assignees: test.assignees}
		h.Teams = map[string][]contract.Person{"member": {"acme/team"}}
		equal(t, test.name, h.Situation().Task.Rejected, test.want)
		if test.assignees != nil {
			equal(t, "whose teams matter", h.Authors(), []string{"agent", "member", "stranger"})
		}
	}
}

func TestARunListsTheLastKeptAttemptOnEachEarlierHead(t *testing.T) {
	h := openedBy("agent")
	h.Attempts = []pull.Attempt{
		{Head: "a", Digest: "1", Verdict: checks.Wait}, {Head: "lost", Verdict: checks.Reject}, {Head: "b", Digest: "2", Verdict: checks.Escalate},
		{Head: "head", Digest: "3"}, {Head: "a", Digest: "4", Verdict: checks.Reject},
	}
	var got []string
	for _, a := range h.EarlierAttempts() {
		got = append(got, a.Head+" "+string(a.Outcome))
	}
	equal(t, "attempts", got, []string{"a reject", "b escalate"})
}

func TestWhatANewPullRequestInheritsFromAClosedOne(t *testing.T) {
	seen := pull.Sightings{saw(pull.SawTask, "T-1"), saw(pull.SawPusher, "copilot"), saw(pull.SawRequest, "reviewer")}
	sameBranch := pull.Sightings{saw(pull.SawTask, "T-1"), saw(pull.SawMark, "Copilot: an earlier pull request")}
	sameCommits := pull.Sightings{saw(pull.SawPusher, "person"), saw(pull.SawTask, "T-1"), saw(pull.SawPusher, "copilot")}
	for _, test := range []struct {
		name        string
		edit        func(*pull.Request)
		want        pull.Sightings
		startsAfter bool
	}{
		{"the same branch", func(*pull.Request) {}, sameBranch, false},
		{"the same commits", func(r *pull.Request) { r.Head, r.Branch = "kept", "other" }, sameCommits, false},
		{"the same commits, long ago", func(r *pull.Request) { r.Head, r.ClosedAt = "kept", noon.AddDate(0, -2, 0) }, sameCommits, false},
		{"the same name, long ago", func(r *pull.Request) { r.ClosedAt = noon.AddDate(0, -2, 0) }, nil, false},
		{"merged", func(r *pull.Request) { r.Merged = true }, nil, true},
		{"from a fork", func(r *pull.Request) { r.HeadRepository = 2 }, nil, false},
		{"merged from a fork", func(r *pull.Request) { r.HeadRepository, r.Merged = 2, true }, nil, false},
	} {
		h := openedBy("person")
		h.Commits = []git.Commit{{ID: "kept"}}
		earlier := h.Request
		earlier.ClosedAt = noon
		test.edit(&earlier)
		equal(t, test.name, h.Inherited(earlier, seen), test.want)
		equal(t, test.name, h.StartsAfter(earlier), test.startsAfter)
	}
}

func TestADrawIsFixedByTheKeyOrByARecoveredValue(t *testing.T) {
	draw := pull.Draw([]byte("key"), 1, 7, nil)
	if draw < 0 || draw >= 1 || draw != pull.Draw([]byte("key"), 1, 7, nil) || draw == pull.Draw([]byte("other"), 1, 7, nil) || draw == pull.Draw([]byte("key"), 1, 8, nil) {
		t.Errorf("the draw %v does not follow the key and the pull request", draw)
	}
	equal(t, "recovered", pull.Draw([]byte("key"), 1, 7, pull.Sightings{saw(pull.SawDraw, "0.25")}), 0.25)
}

func TestAMergeGroupFollowsTheEntryAheadOfIt(t *testing.T) {
	rejected, accepted := pull.Attempt{Verdict: checks.Reject}, pull.Attempt{Verdict: checks.Accept}
	for want, h := range map[checks.Outcome]pull.History{
		"":            {},
		checks.Wait:   {Behind: true},
		checks.Reject: {Behind: true, RunsAhead: []pull.Attempt{rejected, accepted}},
		checks.Accept: {Behind: true, RunsAhead: []pull.Attempt{accepted, rejected}},
	} {
		equal(t, "ahead", h.Situation().Ahead, want)
	}
}

func TestAMergeGroupsRefNamesItsBranchAndPullRequest(t *testing.T) {
	type parsed struct {
		branch string
		number int
	}
	for ref, want := range map[string]parsed{
		"refs/heads/gh-readonly-queue/release/1/pr-7-3f2a": {"release/1", 7},
		"refs/heads/gh-readonly-queue/main/other":          {},
		"refs/heads/pr-7-3f2a":                             {},
	} {
		branch, number := pull.ParseMergeGroupRef(ref)
		equal(t, ref, parsed{branch, number}, want)
	}
}
