package ledger_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/judge/pull"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/ledger"
	"exitcheck/internal/server/store"
)

// afterLoss runs a story twice: with a backup from its start, and with no database and no key left.
func afterLoss(t *testing.T, more files, story func(s *story, restore func(meanwhile func()))) {
	t.Helper()
	for _, name := range []string{"restored", "lost"} {
		t.Run(name, func(t *testing.T) {
			s, folder := begin(t, scoped, more), t.TempDir()
			if name == "restored" {
				must(0, store.Backup(t.Context(), s.Config.DataDir, filepath.Join(folder, store.SQLiteFile)))
			}
			story(s, func(meanwhile func()) {
				s.Settle()
				s.Stop()
				s.Disrupt(githubtest.DeliveryFaults{Lose: 1})
				meanwhile()
				s.Disrupt(githubtest.DeliveryFaults{})
				must(0, s.Store.Close())
				s.Config.DataDir, s.Config.SigningKey, s.Store = folder, nil, must(store.Open(t.Context(), "", folder))
				s.Start()
				s.Until("the repository to be known", func() bool { return len(s.entries("main")) > 0 })
				s.Settle()
			})
		})
	}
}

// rejudged requires that a pull request has a verdict from the restored server, and that it is this one.
func (s *story) rejudged(pr *githubtest.Pull, state string, texts ...string) {
	s.t.Helper()
	s.Until("a new verdict", func() bool {
		_, err := s.Store.Run(s.t.Context(), pr.Check().ExternalID)
		return err == nil
	})
	s.Settle()
	if check := pr.Check(); check.State() != state {
		s.t.Errorf("want %s, got %s", state, check)
	}
	contains(s.t, pr.Check().Summary, texts...)
}

func TestARestoreKeepsAcceptedMerges(t *testing.T) {
	afterLoss(t, tasks, func(s *story, restore func(func())) {
		rebased := s.propose("src", "Task: T-1", "success")
		rebased.Push(s.edit("src"))
		rebased.WaitCheck("success")
		rebased.Merge(githubtest.Rebase, maintainer)
		waived := s.propose("docs", "", "failure")
		waived.Approve(maintainer, "Waive: it is only --> text")
		waived.WaitCheck("success")
		waived.Merge(githubtest.MergeCommit, maintainer)
		s.propose("docs", "", "failure").Merge(githubtest.Squash, maintainer)
		group := s.propose("src", "", "success").Enqueue(githubtest.Squash)
		s.Settle()
		group.Merge()
		want := []string{start, "accepted", "accepted", "waived by maintainer", bypass, "accepted"}
		before := s.chain(want...)
		second := s.propose("src", "Task: T-2", "success")

		restore(func() {})
		after := s.chain(want...)
		for i := range after[1:] {
			was, is := before[i+1].Checkpoint, after[i+1].Checkpoint
			differs := cmp.Diff(was, is, cmpopts.IgnoreFields(was, "Previous", "Run", "LostRun", "CheckRun", "RecordedAt", "Signer"))
			if differs != "" || is.LostRun != was.Run || is.CheckRun == 0 {
				s.t.Errorf("record %d rests on check run %d and %s:\n%s", is.Sequence, is.CheckRun, is.LostRun, differs)
			}
		}
		s.rejudged(second, "success")
		if audit := must(s.export().verify(s.t, ledger.Scope{})); audit.Counts() != (ledger.Counts{Records: 6, SideDoors: 1}) {
			s.t.Error(audit.Text())
		}
	})
}

func TestARestoreKeepsRejections(t *testing.T) {
	narrow := files{".github/exitcheck/tasks/T-3.yml": "version: 1\ntask: {title: Narrow}\nconditions: [scope: {allow: [src/pay/]}]\n"}
	afterLoss(t, narrow, func(s *story, restore func(func())) {
		unmarked := func(from *githubtest.Repo) *githubtest.Pull {
			pr := s.repo.Open(proposal{By: "dev", From: from, Body: "Generated with Claude Code", Files: s.edit("docs").Files})
			pr.WaitCheck("failure")
			pr.SetBody("Mine")
			return pr
		}
		same, rewritten, forked, closed := unmarked(nil), unmarked(nil), unmarked(s.repo.Fork("dev")), unmarked(nil)
		closed.Close()
		dropped := s.propose("src", "Task: T-3", "failure")
		dropped.SetBody("No task")
		human := s.repo.Open(proposal{By: "dev", Files: s.edit("docs").Files})
		s.Settle()
		stopped := dropped.Check().State()

		restore(func() {
			rewritten.ForcePush("main", s.edit("docs"))
			forked.Push(s.edit("docs"))
		})
		closed.Reopen()
		for _, pr := range []*githubtest.Pull{same, rewritten, forked, closed} {
			s.rejudged(pr, "failure", "out of scope")
		}
		s.rejudged(dropped, stopped, "T-3")
		s.rejudged(human, "success")
	})
}

func TestARestoreGivesNoAttemptBack(t *testing.T) {
	afterLoss(t, files{".github/exitcheck/tasks/T-3.yml": "version: 1\ntask: {title: Twice, max_attempts: 2}\n"}, func(s *story, restore func(func())) {
		first := s.propose("docs", "Task: T-3", "failure")
		first.Push(s.edit("docs"))
		first.WaitCheck("failure")
		first.Close()
		restore(func() {})
		third := s.repo.Open(proposal{By: agent, Body: "Task: T-3", Files: s.edit("src").Files})
		s.rejudged(third, "action_required", "attempt")
	})
}

func TestARestoreKeepsTheDraw(t *testing.T) {
	afterLoss(t, nil, func(s *story, restore func(func())) {
		pr := s.propose("src", "", "success")
		before := s.Run(pr.Check()).Situation.Draw
		restore(func() {})
		if s.rejudged(pr, "success"); s.Run(pr.Check()).Situation.Draw != before {
			s.t.Error("the pull request was drawn again")
		}
	})
}

func TestAMemoHoldsNothingThatTheContractForbids(t *testing.T) {
	s := begin(t, scoped+"  - content: {forbid: ['corp-\\w+']}\n")
	if text := s.propose("src", "Task: corp-falcon", "failure").Check().Text; strings.Contains(text, "falcon") || !strings.Contains(text, string(pull.SawClaim)) {
		t.Error(text)
	}
}

func TestMemosFitACheckRunAndHoldNoPassword(t *testing.T) {
	memo := ledger.Memo{Number: 7, Seen: []pull.Sighting{{Kind: pull.SawMark, Value: "--> https://ci:hunter2@example.com"}}}
	for i := range 5000 {
		memo.Seen = append(memo.Seen, pull.Sighting{Kind: pull.SawLabel, Value: fmt.Sprint(i, strings.Repeat("<", 500))})
	}
	text := ledger.WriteMemos([]ledger.Memo{memo, memo})
	read := ledger.ReadMemos(github.CheckRun{Text: text}, github.Pull{})
	if len(text) > github.MaxOutputBytes || strings.Count(text, "-->") != 1 || strings.Contains(text, "hunter2") || len(read) != 2 || read[1].Seen[0].Kind != pull.SawMark {
		t.Errorf("%d bytes: %.300s", len(text), text)
	}
}

func TestTheCheckAtAMergeIsToldByGitHubsTimes(t *testing.T) {
	merged := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	run := func(id int64, conclusion string, started, completed time.Duration) github.CheckRun {
		return github.CheckRun{ID: id, Conclusion: conclusion, StartedAt: merged.Add(started * time.Second), CompletedAt: merged.Add(completed * time.Second)}
	}
	for name, c := range map[string]struct {
		shown []github.CheckRun
		want  int64
	}{
		"hidden afterwards":            {[]github.CheckRun{run(2, "failure", 1, 1), run(1, "success", -9, -5)}, 1},
		"hidden within the second":     {[]github.CheckRun{run(2, "cancelled", 0, 4), run(1, "neutral", -9, 0)}, 1},
		"replaced before":              {[]github.CheckRun{run(2, "cancelled", -1, 4), run(1, "success", -9, -5)}, 0},
		"still pending, passed later":  {[]github.CheckRun{run(2, "success", -1, 1), run(1, "success", -9, -5)}, 0},
		"failed, and passed only then": {[]github.CheckRun{run(2, "success", 1, 1), run(1, "failure", -9, -5)}, 1},
	} {
		if got := ledger.CheckAtMerge(merged, c.shown).ID; got != c.want {
			t.Errorf("%s: got the check run %d, want %d", name, got, c.want)
		}
	}
}

func TestACheckRunFromBeforeMemosIsRead(t *testing.T) {
	const digest = "sha256:fd0192ab1b94fc50d8459cb74ebbfa9a778c66c881b51af1b7be59f21305c92e"
	check := github.CheckRun{ExternalID: "hn22", Conclusion: "success", Summary: "| | Condition | Result |\n|---|---|---|\n" +
		"| 🔓 | Scope | Waived by `maintainer`, because `the build needs it`: `Makefile` is out of scope |\n| ☑️ | Approval | Approved by `ana`, `bo`: it needs a person |\n\n" +
		"Task `T-1` · head `55601bd` on `main` at `11dd904` · contract at `11dd904` · [run artifact](https://exitcheck.example.com/runs/hn22) `" + digest + "`\n"}
	want := &ledger.RunMemo{
		ID: "hn22", Digest: digest, Verdict: checks.Accept, Branch: "main", Task: "T-1",
		Kind: artifacts.Waived, Reason: "the build needs it", ApprovedBy: []string{"ana", "bo"}, WaivedBy: []string{"maintainer"},
	}
	if differs := cmp.Diff(want, ledger.ReadMemos(check, github.Pull{})[0].Run, cmpopts.IgnoreUnexported(*want)); differs != "" {
		t.Error(differs)
	}
	check.Conclusion = "failure"
	if seen := ledger.ReadMemos(check, github.Pull{})[0].Seen; !slices.ContainsFunc(seen, func(s pull.Sighting) bool { return s.Kind == pull.SawMark }) {
		t.Errorf("the contract applied, and must go on applying: %+v", seen)
	}
}
