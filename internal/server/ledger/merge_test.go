package ledger_test

import (
	"slices"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

const (
	bypass = "side door: bypass"
	direct = "side door: direct push"
	forced = "side door: force push"
)

func TestEveryMergeMethodMakesACheckpoint(t *testing.T) {
	for method, commits := range map[githubtest.MergeMethod]int{githubtest.MergeCommit: 1, githubtest.Squash: 1, githubtest.Rebase: 3} {
		t.Run(string(method), func(t *testing.T) {
			s := begin(t, scoped, tasks)
			pr, behind := s.propose("src", "Task: T-1", "success"), s.propose("src", "", "success")
			pr.Push(s.edit("src"), s.edit("src"))
			check := pr.WaitCheck("success")
			s.Settle()

			before := len(s.Calls())
			pr.Merge(method, maintainer)
			want := append([]string{start}, slices.Repeat([]string{"accepted"}, commits)...)
			entries := s.chain(want...)
			for _, e := range entries[1:] {
				s.requireRun(e, check)
				if last := e.Sequence == len(want); e.PullRequest != pr.Number || e.Task != "T-1" || e.MergedBy != maintainer || e.TreeJudged != last || (e.PartOf == "") != last {
					t.Errorf("%+v", e)
				}
			}
			if calls := s.Calls()[before:]; len(calls.Matching("/commits/")) != 1 || len(calls.Matching("GET /check-runs")) != 1 {
				t.Errorf("one look at the check runs is enough:\n%s", calls)
			}
			if !s.finished("t-1") {
				t.Error("the task is not finished")
			}

			behind.Merge(method, maintainer)
			if e := s.chain(append(want, "accepted")...)[len(want)]; e.TreeJudged {
				t.Error("the base had moved, so that tree was never judged")
			}
		})
	}
}

func TestAQueueLandsSeveralEntriesInOnePush(t *testing.T) {
	s := begin(t, scoped)
	var groups []*githubtest.Group
	var checks []githubtest.Check
	for _, method := range []githubtest.MergeMethod{githubtest.Squash, githubtest.MergeCommit, githubtest.Rebase} {
		pr := s.propose("src", "", "success")
		pr.Push(s.edit("src"))
		group := pr.Enqueue(method)
		groups, checks = append(groups, group), append(checks, group.WaitCheck("success"))
	}
	s.Settle()
	groups[2].Merge()
	entries := s.chain(start, "accepted", "accepted", "accepted", "accepted")
	for at, group := range []int{0, 1, 2, 2} {
		e := entries[at+1]
		s.requireRun(e, checks[group])
		if e.Head != groups[group].Head() || e.PullRequest != group+1 || e.TreeJudged != (at != 2) {
			t.Errorf("%+v", e)
		}
	}
}

func TestAQueueEntryMergesOnTheCheckOfALaterOne(t *testing.T) {
	s := begin(t, scoped)
	first, second := s.propose("src", "", "success"), s.propose("src", "", "success")
	refused := s.Inject(githubtest.Fault{Kind: githubtest.Hang, Calls: "POST /check-runs", Times: 1})
	first.Enqueue(githubtest.Squash)
	refused.WaitHit()
	group := second.Enqueue(githubtest.Squash)
	group.WaitCheck("success")
	group.Merge()
	s.Until("both records", func() bool { return len(s.entries("main")) == 3 })
	refused.Lift()
	s.chain(start, "accepted", "accepted")
}

func TestPeopleAreOnTheRecord(t *testing.T) {
	s := begin(t, scoped+"  - {when: [src/db/], approval: {}}\n", tasks)
	s.repo.Grant("write", "dba")
	pr := s.propose("src/db", "", "action_required")
	pr.Approve("dba", "")
	pr.WaitCheck("success")
	pr.Merge(githubtest.Squash, maintainer)
	s.chain(start, "approved by dba")

	pr = s.propose("docs", "Task: T-1", "failure")
	pr.Approve(maintainer, "Waive: the site is down")
	pr.WaitCheck("success")
	pr.Merge(githubtest.Squash, maintainer)
	if e := s.chain(start, "approved by dba", "waived by maintainer")[2]; e.Reason != "the site is down" || !s.finished("T-1") {
		t.Errorf("%+v", e)
	}
}

func TestOutsideTheContract(t *testing.T) {
	for name, c := range map[string]struct{ contract, by, folder, state, reason string }{
		"a person's":   {scoped, maintainer, "docs", "success", "agent"},
		"observed":     {scoped + "mode: observe\n", agent, "src", "success", "no layer was enforced"},
		"would fail":   {scoped + "mode: observe\n", agent, "docs", "neutral", "would have stopped it"},
		"uncontracted": {"", agent, "docs", "success", "no layer was enforced"},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, c.contract)
			pr := s.repo.Open(proposal{By: c.by, Files: s.edit(c.folder).Files})
			pr.WaitCheck(c.state)
			pr.Merge(githubtest.Squash, maintainer)
			contains(t, s.chain(start, "outside the contract")[1].Reason, c.reason)
		})
	}
}

func TestAMergePastTheCheckIsASideDoor(t *testing.T) {
	for name, c := range map[string]struct{ contract, folder, state, reason string }{
		"rejected":  {scoped, "docs", "failure", "had failed"},
		"waiting":   {tested, "src", "in_progress", "pending"},
		"escalated": {scoped + "  - approval: {}\n", "src", "action_required", "before a person had decided"},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, c.contract, tasks)
			s.propose(c.folder, "Task: T-1", c.state).Merge(githubtest.Squash, maintainer)
			e := s.chain(start, bypass)[1]
			if contains(t, e.Reason, c.reason); e.MergedBy != maintainer || s.finished("T-1") {
				t.Errorf("finished %t: %+v", s.finished("T-1"), e)
			}
		})
	}
}

func TestAnEarlierPassDoesNotCoverAMerge(t *testing.T) {
	t.Run("of another head", func(t *testing.T) {
		s := begin(t, scoped)
		pr := s.propose("src", "", "success")
		s.Hold()
		pr.Push(s.edit("docs"))
		pr.Merge(githubtest.Squash, maintainer)
		s.Release()
		s.chain(start, bypass)
	})
	t.Run("that came after it", func(t *testing.T) {
		s := begin(t, "version: 1\nconditions: [ci: {checks: [{name: build}]}]\n")
		pr := s.propose("src", "", "in_progress")
		s.Settle()
		slow := s.Inject(githubtest.Fault{Kind: githubtest.Hang, Calls: "PATCH /check-runs"})
		s.repo.PostCheck(pr.Head(), "github-actions", "build", "success")
		slow.WaitHit()
		s.Hold()
		pr.Merge(githubtest.Squash, maintainer)
		s.Advance(2 * time.Second)
		slow.Lift()
		pr.WaitCheck("success")
		s.Release()
		contains(t, s.chain(start, bypass)[1].Reason, "pending")
	})
	t.Run("since withdrawn", func(t *testing.T) {
		s := begin(t, scoped)
		pr := s.propose("src", "", "success")
		pr.SetBody("Escalate: I am unsure")
		check := pr.WaitCheck("action_required")
		pr.Merge(githubtest.Squash, maintainer)
		s.requireRun(s.chain(start, bypass)[1], check)
	})
	t.Run("in a preview", func(t *testing.T) {
		s := begin(t, scoped)
		s.repo.ForcePush("scratch", "main")
		pr := s.repo.Open(proposal{By: agent, Base: "scratch", Files: s.edit("src").Files})
		s.repo.WaitCheck(pr.Head(), "exitcheck (preview)", "success")
		s.Settle()
		s.Hold()
		pr.Retarget("main")
		pr.Merge(githubtest.Squash, maintainer)
		s.Release()
		s.chain(start, bypass)
	})
	t.Run("of another pull request", func(t *testing.T) {
		s := begin(t, scoped)
		first := s.propose("src", "", "success")
		first.Close()
		s.Settle()
		s.Hold()
		s.repo.Open(proposal{By: agent, Branch: first.Branch(), Body: "Task: none"}).Merge(githubtest.Squash, maintainer)
		s.Release()
		contains(t, s.chain(start, bypass)[1].Reason, "no accepted run of this pull request")
	})
}

// The server reads the pull request while it is open, and its write lands after the merge.
func TestALaterVerdictChangesNothing(t *testing.T) {
	for want, bodies := range map[string][3]string{
		bypass:     {"Escalate: I am unsure", "", "success"},
		"accepted": {"", "Task: unknown", "failure"},
	} {
		t.Run(want, func(t *testing.T) {
			s := begin(t, scoped)
			pr := s.repo.Open(proposal{By: agent, Body: bodies[0], Files: s.edit("src").Files})
			s.Settle()
			stood := pr.Check()
			slow := s.Inject(githubtest.Fault{Kind: githubtest.Hang, Calls: "POST /check-runs", Times: 1})
			pr.SetBody(bodies[1])
			slow.WaitHit()
			s.Hold()
			pr.Merge(githubtest.Squash, maintainer)
			s.Advance(time.Second)
			slow.Lift()
			pr.WaitCheck(bodies[2])
			s.Release()
			s.requireRun(s.chain(start, want)[1], stood)
		})
	}
}

func TestPullRequestsThatShareAHead(t *testing.T) {
	s := begin(t, scoped)
	first := s.propose("src", "", "success")
	s.repo.ForcePush("twin", first.Head())
	twin := s.repo.Open(proposal{By: agent, Branch: "twin"})
	twin.WaitCheck("success", "Several open pull requests")
	s.Settle()
	twin.Merge(githubtest.MergeCommit, maintainer)
	if e := s.chain(start, "accepted")[1]; e.PullRequest != twin.Number {
		t.Errorf("%+v", e)
	}
}

func TestADirectPushCannotHideAmongMerges(t *testing.T) {
	s := begin(t, scoped)
	pr := s.propose("src", "", "success")
	lookalike := s.edit("docs")
	lookalike.Message, lookalike.Author = "Looks merged (#1)", agent
	own := s.edit("src")
	own.Message = lookalike.Message
	pr.Push(own)
	pr.WaitCheck("success")
	s.Settle()
	s.Hold()
	s.repo.Push("main", lookalike)
	pr.Merge(githubtest.Rebase, maintainer)
	s.repo.Push("main", s.edit("docs"), s.edit("docs"))
	s.Release()
	s.chain(start, direct, "accepted", "accepted", direct, direct)
}

func TestAPushOfManyCommitsCostsFewCalls(t *testing.T) {
	s := begin(t, scoped)
	var commits []commit
	for range 60 {
		commits = append(commits, s.edit("docs"))
	}
	before := len(s.Calls())
	s.repo.Push("main", commits...)
	s.chain(append([]string{start}, slices.Repeat([]string{direct}, 60)...)...)
	if calls := s.Calls()[before:].Matching("rest /commits/"); len(calls) > 20 {
		t.Errorf("%d calls", len(calls))
	}
	page, err := ledger.Page(t.Context(), s.Store, s.repo.ID, "main", store.CheckpointFilter{Before: 41}, 10)
	if err != nil || len(page) != 10 || page[0].Sequence != 40 || page[9].Sequence != 31 {
		t.Errorf("%v %+v", err, page)
	}
}

func TestOnlyGuardedBranchesHaveChains(t *testing.T) {
	s := begin(t, scoped+"branches: [main, release]\n")
	s.Disrupt(githubtest.DeliveryFaults{Lose: 1}) // so it is the merge that first wakes the chain
	s.repo.ForcePush("release", "main")
	s.repo.ForcePush("scratch", "main")
	s.Disrupt(githubtest.DeliveryFaults{})
	for _, base := range []string{"release", "scratch"} {
		pr := s.repo.Open(proposal{By: agent, Base: base, Files: s.edit("src").Files})
		s.Settle()
		pr.Merge(githubtest.Squash, maintainer)
	}
	s.chainOf("release", start, "accepted")
	if chains, err := s.Store.Chains(t.Context(), s.repo.ID); err != nil || len(chains) != 2 || chains[1].Branch != "release" || chains[1].Records != 2 {
		t.Errorf("%v %+v", err, chains)
	}

	s.repo.Push("main", commit{Files: files{".github/exitcheck.yml": scoped + "branches: [release]\n"}})
	s.Settle()
	s.repo.Push("main", s.edit("docs"))
	s.wake(store.Ledger, "main")
	s.chain(start, direct, direct)
}

func TestAChainStartsWhenItsBranchIsFirstGuarded(t *testing.T) {
	s := begin(t, scoped)
	s.repo.ForcePush("release/1", "main")
	s.repo.Push("main", commit{Files: files{".github/exitcheck.yml": scoped + "branches: [main, \"release/*\"]\n"}})
	s.Settle()
	s.chainOf("release/1", start)
	s.repo.Push("release/1", s.edit("docs"))
	s.chainOf("release/1", start, direct)
}
