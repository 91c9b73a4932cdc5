package ledger_test

import (
	"slices"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/app"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

const (
	deleted   = "branch deleted"
	recreated = "branch made again"
	releases  = scoped + "branches: [main, \"release/*\"]\n"
)

// unseen runs a story twice. The server looks only after the steps, and their deliveries are either late or lost.
func unseen(t *testing.T, contract string, story func(s *story, away func(steps func()))) {
	t.Helper()
	t.Run("late", func(t *testing.T) {
		s := begin(t, contract, tasks)
		story(s, func(steps func()) {
			s.Settle()
			s.Hold()
			steps()
			s.Release()
			s.Settle()
			s.wake(store.Sweep, "") // the activity log reports the same again
		})
	})
	t.Run("lost", func(t *testing.T) {
		s := begin(t, contract, tasks)
		story(s, func(steps func()) {
			s.Settle()
			s.Disrupt(githubtest.DeliveryFaults{Lose: 1})
			steps()
			s.Disrupt(githubtest.DeliveryFaults{})
			must(0, s.Store.Wake(t.Context(), store.Cause{}, app.InstallationSubject(s.Installation("acme").ID)))
			s.Settle()
			s.wake(store.Sweep, "")
		})
	})
}

func TestACommitThatWasPushedAndTakenBack(t *testing.T) {
	unseen(t, scoped, func(s *story, away func(func())) {
		root := s.repo.SHA("main")
		var pushed string
		away(func() {
			pushed = s.repo.Push("main", s.edit("docs"))
			s.repo.ForcePush("main", root)
		})
		if e := s.chain(start, direct, forced); e[1].Commit != pushed || !e[1].Gone || e[2].PushedFrom != pushed || e[2].PushedBy != githubtest.DefaultUser {
			s.t.Errorf("%+v", e)
		}
		away(func() {
			s.repo.ForcePush("main", pushed)
			s.repo.ForcePush("main", root)
		})
		s.chain(start, direct, forced, direct, forced)
	})
}

func TestAMergeThatWasTakenOffAndPutBack(t *testing.T) {
	unseen(t, scoped, func(s *story, away func(func())) {
		root := s.repo.SHA("main")
		merged := s.propose("src", "Task: T-1", "success").Merge(githubtest.Squash, maintainer)
		s.chain(start, "accepted")
		away(func() {
			s.repo.ForcePush("main", root)
			s.repo.ForcePush("main", merged)
		})
		if s.chain(start, "accepted", forced, "accepted"); !s.finished("T-1") {
			s.t.Error("the task's commit is on the branch again")
		}
	})
}

func TestAForcePushThatIsReportedAfterTheChainHasMovedOn(t *testing.T) {
	s := begin(t, scoped)
	root := s.repo.SHA("main")
	s.Hold()
	pushed := s.repo.Push("main", s.edit("docs"))
	s.repo.ForcePush("main", root)
	s.repo.Push("main", s.edit("docs"))
	s.wake(store.Ledger, "main")
	s.chain(start, direct)
	s.Release()
	s.wake(store.Sweep, "")
	if e := s.chain(start, direct, forced); e[2].PushedFrom != pushed || e[1].Gone {
		t.Errorf("%+v", e)
	}
}

func TestAForcePushIsRecordedOnceHoweverOftenItIsReported(t *testing.T) {
	s := begin(t, scoped)
	root := s.repo.SHA("main")
	s.repo.Push("main", s.edit("docs"))
	s.chain(start, direct)
	s.Disrupt(githubtest.DeliveryFaults{Double: 1})
	s.Hold()
	s.repo.ForcePush("main", root)
	s.wake(store.Ledger, "main")
	s.Release()
	s.wake(store.Sweep, "")
	s.chain(start, direct, forced)
}

func TestTheChainFollowsARenamedBranch(t *testing.T) {
	for name, rename := range map[string]func(*githubtest.Repo){
		"on GitHub": func(r *githubtest.Repo) { r.RenameBranch("main", "trunk") },
		"by hand": func(r *githubtest.Repo) {
			r.ForcePush("trunk", "main")
			r.SetDefaultBranch("trunk")
			r.DeleteBranch("main")
		},
	} {
		t.Run(name, func(t *testing.T) {
			unseen(t, scoped, func(s *story, away func(func())) {
				pr := s.propose("src", "Task: T-1", "success")
				away(func() {
					pr.Merge(githubtest.Squash, maintainer)
					rename(s.repo)
					s.repo.Push("trunk", s.edit("docs"))
				})
				s.chainOf("trunk", start, "renamed from main", "accepted", direct)
				audit := must(s.export().verify(s.t, ledger.Scope{Clone: s.clone()}))
				if n := audit.Counts(); n != (ledger.Counts{Records: 4, SideDoors: 1}) || !s.finished("T-1") {
					s.t.Error(audit.Text())
				}
			})
		})
	}
}

func TestARenamedReleaseBranchAndANewOneOfItsName(t *testing.T) {
	s := begin(t, releases)
	s.repo.ForcePush("release/next", "main")
	s.chainOf("release/next", start)
	s.repo.RenameBranch("release/next", "release/2")
	s.repo.Push("release/2", s.edit("docs"))
	s.chainOf("release/2", start, "renamed from release/next", direct)
	s.repo.Push("release/next", s.edit("docs"))
	s.chainOf("release/next", start)
}

func TestAnotherDefaultBranchHasItsOwnChain(t *testing.T) {
	unseen(t, scoped, func(s *story, away func(func())) {
		s.repo.Push("develop", s.edit("docs")) // which is not guarded yet
		away(func() { s.repo.SetDefaultBranch("develop") })
		s.chainOf("develop", start)
		s.chain(start)
	})
}

func TestADeletedBranchEndsItsChainUntilItIsMadeAgain(t *testing.T) {
	unseen(t, releases, func(s *story, away func(func())) {
		s.repo.ForcePush("release/1", "main")
		s.chainOf("release/1", start)
		pr := s.repo.Open(proposal{By: agent, Base: "release/1", Files: s.edit("src").Files})
		pr.WaitCheck("success")
		var merged string
		away(func() {
			merged = pr.Merge(githubtest.Squash, maintainer)
			s.repo.DeleteBranch("release/1")
		})
		audit := s.audit(ledger.Scope{Clone: s.clone()})
		if n := audit.Counts(); n != (ledger.Counts{Records: 4}) || !slices.ContainsFunc(s.entries("release/1"), func(e ledger.Entry) bool { return e.Description() == deleted }) {
			s.t.Fatal(audit.Text())
		}
		away(func() { s.repo.ForcePush("release/1", merged, s.edit("docs")) })
		s.chainOf("release/1", start, "accepted", deleted, recreated, direct)
	})
}

func TestARepositoryThatWasMadeAgainStartsAnew(t *testing.T) {
	s := begin(t, scoped)
	s.repo.Push("main", s.edit("docs"))
	s.chain(start, direct)
	earlier := s.repo.ID
	s.repo.Delete()
	s.repo = s.Repo("acme/payments", scoped)
	s.propose("src", "", "success").Merge(githubtest.Squash, maintainer)
	s.chain(start, "accepted")
	audit := must(s.export().verify(t, ledger.Scope{Clone: s.clone()}))
	if contains(t, audit.Text(), "an earlier repository of that name"); audit.Counts() != (ledger.Counts{Records: 4, SideDoors: 1}) {
		t.Error(audit.Text())
	}

	request := ledger.Acknowledgement{Repository: "acme/payments", Records: []ledger.Span{{From: 2, To: 2}}, By: "dana", Reason: "It is gone"}
	if _, err := ledger.Acknowledge(t.Context(), s.Store, serverKey, request); err == nil {
		t.Error("the present repository has no side door")
	}
	request.RepositoryID = earlier
	must(ledger.Acknowledge(t.Context(), s.Store, serverKey, request))
	if n := s.audit(ledger.Scope{}).Counts(); n != (ledger.Counts{Records: 5, SideDoors: 1, Acknowledged: 1}) {
		t.Errorf("%+v", n)
	}
}

func TestAnAcknowledgementCoversOnlyWhatItNames(t *testing.T) {
	s := begin(t, scoped)
	s.repo.Push("main", s.edit("docs"), s.edit("docs"))
	s.chain(start, direct, direct)
	pr := s.propose("src", "", "success")
	must(ledger.Acknowledge(t.Context(), s.Store, serverKey,
		ledger.Acknowledgement{Repository: "acme/payments", Records: []ledger.Span{{From: 3, To: 3}}, By: "dana", Reason: "Reviewed"}))
	pr.Merge(githubtest.Squash, maintainer)
	s.repo.Push("main", s.edit("docs"))
	entries := s.chain(start, direct, direct, "acknowledged by dana", "accepted", direct)
	if n := s.audit(ledger.Scope{}).Counts(); n != (ledger.Counts{Records: 6, SideDoors: 3, Acknowledged: 1}) || entries[2].AcknowledgedIn != 4 {
		t.Errorf("%+v", n)
	}
}
