package web_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server/store"
)

const decided = scoped + "approvers: [maintainer]\nwaivers: [on-call]\n"

// getStuck opens a rejected pull request that asks for a person, and one that has used up its attempts.
func getStuck(w *servertest.World) (asks *githubtest.Pull) {
	repo := w.Repo("acme/payments", decided, files{
		".github/exitcheck/tasks/PAY-1.yml": "version: 1\ntask: {max_attempts: 1}\nconditions: [scope: {max_files: 1}]\n",
	}).Grant("write", "on-call")
	asks = repo.Open(proposal{By: agent, Title: "Build faster", Body: "Escalate: the fix is in the Makefile", Files: files{"Makefile": "a"}})
	spent := repo.Open(proposal{By: agent, Title: "Round fees", Body: "Task: PAY-1", Files: files{"Makefile": "b"}})
	w.Settle()
	spent.Push(githubtest.Commit{By: agent, Files: files{"src/a.go": "a"}})
	w.Settle()
	return asks
}

func TestAStuckAgentWaitsForAPerson(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		asks := getStuck(w)
		v := signIn(t, w, w.Config.PublicURL, maintainer)
		v.get("/waiting").has(
			"Build faster rejected the agent asks for a person", "the fix is in the Makefile", "needs 1 approval from maintainer", "Scope: on-call may waive it",
			"Round fees rejected out of attempts", "Scope, Task's bounds", "task PAY-1", "needs 1 approval from maintainer", "on-call may waive it")
		v.get("/").has("2 waiting for a person")
		asks.RequestChanges("on-call", "Leave the Makefile alone.")
		asks.WaitCheck("failure", "`on-call` has requested changes")
		v.get("/waiting").has("Round fees").lacks("Build faster")
	})
}

func TestARefusalIsADecision(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", decided).Grant("write", "colleague")
	pr := propose(w, repo, "Add a table", "src/db/1.sql")
	v := signIn(t, w, w.Config.PublicURL, maintainer)
	pr.RequestChanges("colleague", "I may not decide this.")
	w.Settle()
	v.get("/waiting").has("Add a table")

	pr.RequestChanges(maintainer, "No.")
	check := pr.WaitCheck("action_required", "Escalated: a person has requested changes", "`maintainer` has requested changes")
	must(t, w.Run(check).Replay())
	v.get("/waiting").has("Nothing is waiting")
	v.get("/repos/acme/payments").has("changes requested by maintainer", "Add a table superseded", "stopped by Migrations")
	runs := callerOf(v, "").call("/runs", http.StatusOK).Runs
	if !slices.Equal(runs[0].RefusedBy, []string{maintainer}) || runs[0].Superseded || !runs[1].Superseded {
		t.Errorf("the API has %+v", runs)
	}

	repo.Push("main", githubtest.Commit{By: maintainer, Files: files{"NOTES": "a"}})
	pr.UpdateBranch(agent)
	pr.WaitCheck("action_required", "a person has requested changes")
	pr.Push(githubtest.Commit{By: agent, Files: files{"src/db/1.sql": "mended"}})
	pr.WaitCheck("action_required", "needs a person")
	v.get("/waiting").has("Add a table")

	pr.RequestChanges(maintainer, "Still no.")
	w.Settle()
	w.Config.EscalationTimeout = time.Nanosecond
	restart(w)
	v.base = w.Config.PublicURL
	pr.Check().Rerun(maintainer)
	v.get("/runs/" + idOf(pr.WaitCheck("failure", "Rejected: a person has requested changes"))).lacks("nobody")
	v.get("/waiting").has("Nothing is waiting")
	pr.Approve(maintainer, "")
	pr.WaitCheck("success")
}

func TestNothingWaitsForAPersonWhileTheContractIsBroken(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		repo := w.Repo("acme/payments", scoped)
		pr := propose(w, repo, "Add a table", "src/db/1.sql")
		v := signIn(t, w, w.Config.PublicURL, maintainer)
		repo.Push("main", githubtest.Commit{By: maintainer, Files: files{".github/exitcheck.yml": "version: 1\nconditons: []\n"}})
		pr.WaitCheck("failure", "The contract is broken")
		w.Settle()
		v.get("/waiting").has("Nothing is waiting")
		repo.Push("main", githubtest.Commit{By: maintainer, Files: files{".github/exitcheck.yml": scoped}})
		pr.WaitCheck("action_required")
		w.Settle()
		v.get("/waiting").has("Add a table")
	})
}

func TestATaskIsFoundInAnyCaseAndAsAnIssue(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		repo := w.Repo("acme/payments", scoped)
		for i, task := range []string{"REQ-1", "#12", "#1"} {
			run := artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Reject}, Input: artifacts.Input{Task: task, PullRequest: 20 + i, Head: task}}
			plant(t, w, repo, fmt.Sprint("run", i), run, time.Now(), store.Overview{Title: fmt.Sprint("Change ", i)})
		}
		w.BrowseAs(maintainer)
		v := visit(t, w.Config.PublicURL)
		v.get(v.get("/repos/acme/payments/tasks/%2312").is(http.StatusUnauthorized).links("/sign-in")[0]).has("Task #12", "Change 1")
		v.get("/repos/acme/payments/tasks/req-1").has("Task REQ-1", "Change 0")
		v.get("/repos/acme/payments?task=Req-1").has("Change 0").lacks("Change 1")
		plant(t, w, repo, "other", artifacts.Run{Verdict: checks.Verdict{Outcome: checks.Reject, ProjectionDigest: "other"}, Input: artifacts.Input{Task: "#1"}}, time.Now(), store.Overview{})
		v.get("/repos/acme/payments/tasks/%231").has("2 projections", "does not decide its run as it was recorded").lacks("all groups share")

		task := v.get(v.get("/runs/run1").links("/tasks/")[0]).has("Task #12", "1 attempt").lacks("Change 2", "has a checkpoint")
		list := v.get(task.links("?task=")[0]).has("Change 1", "task #12").lacks("Change 0", "Change 2")
		must(t, w.Store.SaveCheckpoint(t.Context(), store.Checkpoint{Repository: repo.ID, Branch: "other", Sequence: 1, Task: "#12", Record: []byte("{}")}))
		v.get(list.links("/tasks/")[0]).has("Task #12 has a checkpoint")
		for query, want := range map[string]string{"%2312": "run1", "req-1": "run0"} {
			if runs := callerOf(v, "").call("/runs?task="+query, http.StatusOK).Runs; len(runs) != 1 || runs[0].ID != want {
				t.Errorf("%s: got %v", query, runs)
			}
		}
	})
}

// mergeEachWay merges pull requests 1 to 7, which become the records 2 to 8. It returns the head and the commit of the third.
func mergeEachWay(w *servertest.World, repo *githubtest.Repo) (head, commit string) {
	merge := func(pr *githubtest.Pull, by string) string {
		w.Settle()
		defer w.Settle()
		return pr.Merge(githubtest.Squash, by)
	}
	alone := propose(w, repo, "Round the fee", "src/1.go")
	alone.Approve("exitcheck[bot]", "<!-- exitcheck approves "+alone.Head()+" -->")
	merge(alone, agent)
	merge(propose(w, repo, "Name the fee", "src/2.go"), maintainer)

	reviewed := propose(w, repo, "Split the fee", "src/3.go")
	reviewed.Approve("dana", "")
	dismissed := reviewed.Approve("omar", "")
	w.Settle()
	dismissed.Dismiss(maintainer)
	head, commit = reviewed.Head(), merge(reviewed, agent)

	approved := propose(w, repo, "Add a table", "src/db/4.sql")
	approved.Approve(maintainer, "")
	merge(approved, agent)
	merge(propose(w, repo, "Speed up the build", "Makefile"), agent)
	merge(propose(w, repo, "Log the fee", "src/6.go"), agent)
	merge(repo.Open(proposal{By: maintainer, Files: files{"NOTES": "a person's"}}), maintainer)
	w.Until("eight records", func() bool {
		last, err := w.Store.LastCheckpoint(context.Background(), repo.ID, "main")
		return err == nil && last.Sequence == 8
	})
	return head, commit
}

func TestMergesAreFoundAndCounted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, w *servertest.World) {
		head, commit := mergeEachWay(w, w.Repo("acme/payments", scoped))
		c := callerOf(signIn(t, w, w.Config.PublicURL, maintainer), "")
		c.get("/orgs/acme").has("Merged with no person",
			"No person 33% 2 of 6", "A person only merged 17% 1 of 6", "A person took part 33% 2 of 6", "Not under the contract 17% 1 of 6")
		page := c.get("/repos/acme/payments/checkpoints").has("approved by maintainer", "approving review by dana").lacks("omar", "exitcheck[bot]")
		if n := strings.Count(page.text(), "approving review"); n != 1 {
			t.Errorf("%d records show reviews:\n%s", n, page.text())
		}
		for query, want := range map[string]string{
			"commit=" + strings.ToUpper(commit[:9]): "4[dana]", "commit=" + head: "4[dana]", "pull_request=1": "2[]", "side_doors=true": "6[]",
			"side_doors=true&pull_request=1": "", "side_doors=false&limit=2&cursor=4": "3[]2[]",
		} {
			var got string
			for _, record := range c.call("/checkpoints?repository=acme/payments&"+query, http.StatusOK).Checkpoints {
				got += fmt.Sprintf("%d%s", record.Sequence, record.ReviewedBy)
			}
			if got != want {
				t.Errorf("%s: want %q, got %q", query, want, got)
			}
		}
	})
}

func TestWhatNeedsPeopleInChromium(t *testing.T) {
	t.Parallel()
	w := world(t)
	b := openTab(t)
	getStuck(w)
	ledger := w.Repo("acme/ledger", scoped)
	_, commit := mergeEachWay(w, ledger)
	propose(w, ledger, "Add a table of fees", "src/db/fees.sql")
	refused := propose(w, ledger, "Drop the old table", "src/db/drop.sql")
	refused.RequestChanges(maintainer, "It is still read.")
	w.Settle()
	open := func(path string) chromedp.Action[chromedp.Void] { return chromedp.Navigate(w.Config.PublicURL + path) }
	done := b.watchPolicy()

	w.BrowseAs(maintainer)
	b.arrive(open("/waiting"), http.StatusUnauthorized)
	b.arrive(click("#sign-in"), http.StatusOK, "the agent asks for a person", "out of attempts", "Add a table of fees")
	b.inspect("stuck")
	b.arrive(click(`a[href$="/tasks/PAY-1"]`), http.StatusOK, "Facts of this group that another lacks")
	b.inspect("differences")
	b.arrive(open("/repos/acme/ledger"), http.StatusOK, "changes requested by maintainer", "stopped by Scope")
	b.inspect("causes")
	b.arrive(click(".superseded > div > a"), http.StatusOK, "This run is superseded", "(Migrations)")
	b.inspect("superseded")
	b.arrive(click(".banner a"), http.StatusOK, "Escalated: a person has requested changes")
	b.inspect("refused")
	b.arrive(open("/orgs/acme"), http.StatusOK, "Merged with no person", "2 of 6")
	b.inspect("merges")

	b.arrive(open("/repos/acme/ledger/checkpoints"), http.StatusOK, "approving review by dana")
	b.inspect("reviews")
	b.do(chromedp.SetValue(chromedp.CSS("[name=commit]"), commit[:7]))
	b.arrive(click(".filters button"), http.StatusOK, "#3 merged by")
	b.do(chromedp.SetValue(chromedp.CSS("select"), "true"))
	b.arrive(click(".filters button"), http.StatusOK, "No record of main matches")
	b.arrive(click(".empty a"), http.StatusOK, "start of the chain")
	b.do(chromedp.SetValue(chromedp.CSS("select"), "true"))
	b.arrive(click(".filters button"), http.StatusOK, "side door: bypass")
	if shown := evaluate[int](b, `document.querySelectorAll(".item").length`); shown != 1 {
		t.Errorf("the filter leaves %d records", shown)
	}
	b.inspect("side-doors")
	done()
}

func TestARunShowsItsIssueAsItStood(t *testing.T) {
	t.Parallel()
	w := world(t)
	repo := w.Repo("acme/payments", scoped)
	issue := repo.OpenIssue(maintainer, "Round fees", "Round <b>half</b> up.").Label(maintainer, "bug").Label("stranger", "urgent").Assign(maintainer, agent)
	pr := repo.Open(proposal{By: agent, Body: "Fixes #1", Files: files{"src/a.go": "a"}})
	issue.SetBody(maintainer, "Round down.")
	signIn(t, w, w.Config.PublicURL, maintainer).get("/runs/"+idOf(pr.WaitCheck("action_required"))).has(
		"#1 Round fees", "Written by maintainer", "Assigned to the author by maintainer", "Label bug by maintainer.",
		"Label urgent by stranger, which does not count", "Round <b>half</b> up.").lacks("Round down")
}
