package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
	"exitcheck/internal/server"
	"exitcheck/internal/server/store"
)

const migrations = `version: 1
waivers: [officer]
conditions:
  - name: Migrations need a person
    when: [db/]
    approval: {by: ["@acme/dba"]}
  - protected: {paths: [LICENSE]}
`

const schema = "create table payments (\n  id int\n);\n\n\n\n-- end\n"

// escalated opens a pull request that waits for the team dba, whose one member is "dba".
func escalated(t *testing.T) (*servertest.World, *githubtest.Repo, *githubtest.Pull) {
	t.Helper()
	w, repo := start(t, migrations)
	w.Team("acme/dba", "dba")
	repo.Grant("write", "acme/dba", "officer").Push("main", push("db/schema.sql", schema))
	pr := repo.Open(proposal{By: agent, Files: files{"db/schema.sql": strings.Replace(schema, "int", "bigint", 1)}})
	stays(t, w, pr, "action_required", "needs 1 approval from `acme/dba`")
	return w, repo, pr
}

func TestAnApproverSettlesAnEscalation(t *testing.T) {
	w, _, pr := escalated(t)
	stays(t, w, pr, "action_required", "It covers the change `sha256:", "if nobody has decided by")
	pr.Push(push("db/more.sql", "select 1;\n"))
	stays(t, w, pr, "action_required")
	if asked := pr.ReviewRequests(); !slices.Equal(asked, []string{"acme/dba"}) {
		t.Errorf("want the team asked once, got %v", asked)
	}

	pr.Approve("dba", "")
	pr.ReviewComment("dba", "A later remark changes nothing.")
	run := w.Run(stays(t, w, pr, "success", "Approved by `dba`"))
	if reviews := run.Situation.Reviews; len(reviews) != 1 || reviews[0].Change != run.Input.ChangeDigest {
		t.Errorf("the record of the approval: %+v", reviews)
	}
}

func TestApprovalsThatDoNotCount(t *testing.T) {
	for want, story := range map[string]func(*servertest.World, *githubtest.Repo, *githubtest.Pull){
		"is not among those who decide": func(_ *servertest.World, _ *githubtest.Repo, pr *githubtest.Pull) { pr.Approve(maintainer, "") },
		"is a bot": func(w *servertest.World, _ *githubtest.Repo, pr *githubtest.Pull) {
			w.Team("acme/dba", "reviewer[bot]")
			pr.Approve("reviewer[bot]", "")
		},
		"`cursoragent` is a bot": func(w *servertest.World, _ *githubtest.Repo, pr *githubtest.Pull) {
			w.Team("acme/dba", "cursoragent") // to GitHub, a person
			pr.Approve("cursoragent", "")
		},
		"has no write access": func(_ *servertest.World, repo *githubtest.Repo, pr *githubtest.Pull) {
			repo.Grant("read", "acme/dba")
			pr.Approve("dba", "")
		},
		"pushed the commit": func(w *servertest.World, _ *githubtest.Repo, pr *githubtest.Pull) {
			pr.Push(commit{By: "dba", Author: agent, Committer: agent, Files: files{"db/more.sql": "drop table payments;\n"}})
			w.Settle()
			pr.Approve("dba", "")
		},
		"before the check showed anything": func(w *servertest.World, _ *githubtest.Repo, pr *githubtest.Pull) {
			hang := w.Inject(githubtest.Fault{Kind: githubtest.Hang, Calls: "git"})
			pr.Push(push("db/more.sql", "drop table payments;\n"))
			pr.Approve("dba", "")
			hang.Lift()
		},
	} {
		t.Run(want, func(t *testing.T) {
			w, repo, pr := escalated(t)
			story(w, repo, pr)
			stays(t, w, pr, "action_required", "does not count", want)
			neverPassed(t, repo, pr.Head())
		})
	}
}

func TestWhatVoidsAnApproval(t *testing.T) {
	type story func(*githubtest.Repo, *githubtest.Pull, *githubtest.Review)
	for name, c := range map[string]struct {
		want string
		story
	}{
		"other code": {"approved other code", func(_ *githubtest.Repo, pr *githubtest.Pull, _ *githubtest.Review) {
			pr.Push(push("db/more.sql", "drop table payments;\n"))
		}},
		"GitHub moves the review to other code": {"approved other code", func(_ *githubtest.Repo, pr *githubtest.Pull, review *githubtest.Review) {
			pr.Push(push("db/more.sql", "drop table payments;\n"))
			review.MoveToHead()
			pr.SetBody("Look again.")
		}},
		"other code in a merge from the base": {"approved other code", func(repo *githubtest.Repo, pr *githubtest.Pull, _ *githubtest.Review) {
			repo.Push("main", push("a.txt", "a"))
			pr.Push(commit{Merge: "main", Files: files{"db/schema.sql": "drop table payments;\n"}})
		}},
		"a new finding": {"before the check showed all of these findings", func(_ *githubtest.Repo, pr *githubtest.Pull, _ *githubtest.Review) {
			pr.SetBody("Escalate: the migration loses data")
		}},
		"a changed contract": {"a contract that has changed", func(repo *githubtest.Repo, _ *githubtest.Pull, _ *githubtest.Review) {
			repo.Push("main", push(".github/exitcheck.yml", migrations+"  - scope: {max_files: 9}\n"))
		}},
		"a dismissal": {"dismissed", func(_ *githubtest.Repo, _ *githubtest.Pull, review *githubtest.Review) { review.Dismiss(maintainer) }},
		"a request for changes": {"withdrawn", func(_ *githubtest.Repo, pr *githubtest.Pull, _ *githubtest.Review) {
			pr.RequestChanges("dba", "On second thoughts, no.")
		}},
		"lost access": {"has no write access", func(repo *githubtest.Repo, pr *githubtest.Pull, _ *githubtest.Review) {
			repo.Grant("read", "acme/dba")
			pr.Check().Rerun(agent)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo, pr := escalated(t)
			review := pr.Approve("dba", "")
			stays(t, w, pr, "success")
			c.story(repo, pr, review)
			pr.WaitCheck("action_required", c.want)
			stays(t, w, pr, "action_required", c.want)
		})
	}
}

func TestACleanUpdateFromTheBaseKeepsAnApproval(t *testing.T) {
	w, repo, pr := escalated(t)
	pr.Approve("dba", "")
	stays(t, w, pr, "success")

	repo.Push("main", push("other.txt", "x"))
	pr.UpdateBranch("dba")
	stays(t, w, pr, "success", "Approved by `dba`")

	repo.Push("main", push("db/schema.sql", strings.Replace(schema, "-- end", "-- the end", 1)))
	pr.UpdateBranch(agent)
	stays(t, w, pr, "success", "Approved by `dba`")
}

func TestAnApprovalDoesNotCoverWhatTheBaseHasLost(t *testing.T) {
	w, repo, pr := escalated(t)
	before, unseen := repo.SHA("main"), pr.Head()
	pr.Push(push("db/more.sql", "select 1;\n"))
	w.Settle()
	repo.ForcePush("main", unseen)
	pr.Check().Rerun(agent)
	w.Settle()
	pr.Approve("dba", "")
	stays(t, w, pr, "success")

	repo.ForcePush("main", before)
	pr.Check().Rerun(agent)
	stays(t, w, pr, "action_required", "approved other code")
}

func TestAWaiverCountsOnlyAsItWasDelivered(t *testing.T) {
	w, repo, _ := escalated(t)
	pr := repo.Open(proposal{By: agent, Files: files{"LICENSE": "none"}})
	stays(t, w, pr, "failure")
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	plain := pr.Approve("officer", "Looks fine.")
	w.Disrupt(githubtest.DeliveryFaults{})
	plain.SetBody(agent, "Waive: written in by someone else")
	stays(t, w, pr, "failure", "Exitcheck missed the webhook")
	neverPassed(t, repo, pr.Head())

	// A poll may come before the delivery.
	w.Hold()
	pr.Approve("officer", "Waive: the release is blocked")
	repository, err := w.Store.Repository(t.Context(), repo.ID)
	if err == nil {
		err = w.Store.Wake(t.Context(), store.Cause{Urgent: true}, repository.Subject(store.Commit, pr.Head()))
	}
	if err != nil {
		t.Fatal(err)
	}
	stays(t, w, pr, "failure")
	w.Release()
	stays(t, w, pr, "success", "because `the release is blocked`")
}

func TestARequestForChangesOutweighsTheButton(t *testing.T) {
	w, repo := start(t, "version: 1\nself_approval: true\nconditions: [approval: {}]\n")
	pr := repo.Open(inScope())
	stays(t, w, pr, "action_required").Press("approve", maintainer)
	stays(t, w, pr, "success")
	review := pr.RequestChanges(maintainer, "On second thoughts, no.")
	pr.ReviewComment(maintainer, "See above.")
	stays(t, w, pr, "action_required", "has a review that requests changes")
	review.Dismiss(maintainer)
	stays(t, w, pr, "success")
}

func TestAReviewFoundByPolling(t *testing.T) {
	w, _, pr := escalated(t)
	unheard := func(step func()) {
		w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
		step()
		w.Disrupt(githubtest.DeliveryFaults{})
	}
	var review *githubtest.Review
	unheard(func() {
		review = pr.Approve("dba", "")
		pr.Push(push("db/more.sql", "drop table payments;\n"))
		review.MoveToHead()
	})
	pr.SetBody("Look again.")
	stays(t, w, pr, "action_required", "GitHub can move a review")

	unheard(func() { pr.Approve("dba", "") })
	pr.SetBody("Look once more.")
	stays(t, w, pr, "success", "Approved by `dba`")
}

func TestOnlyAWaiverLiftsARejection(t *testing.T) {
	w, repo, _ := escalated(t)
	pr := repo.Open(proposal{By: agent, Files: files{"LICENSE": "none"}})
	stays(t, w, pr, "failure")
	plain := pr.Approve("officer", "Looks fine.")
	stays(t, w, pr, "failure", "an approval never lifts a rejection")
	plain.SetBody(agent, "Waive: written in by someone else")
	pr.Approve(maintainer, "Waive: I say so")
	stays(t, w, pr, "failure", "is not among the repository's `waivers`")
	neverPassed(t, repo, pr.Head())

	pr.Approve("officer", "An emergency.\r\nWaive: the release is blocked")
	run := w.Run(stays(t, w, pr, "success", "Waived by `officer`, because `the release is blocked`"))
	if result := run.Conditions[1]; result.Status != "waived" || result.Decision.Reason != "the release is blocked" {
		t.Errorf("the record: %+v", result)
	}
	pr.Push(push("LICENSE", "still none"))
	stays(t, w, pr, "failure", "approved other code")
}

func TestAnEscalationThatNobodyAnswersFailsAndCanStillBeAnswered(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config, _ *githubtest.Options) { c.EscalationTimeout = 2 * time.Second })
	pr := w.Repo("acme/payments", "version: 1\nconditions: [approval: {}]\n").Open(inScope())
	pr.WaitCheck("failure", "nobody decided in time", "an approval still counts")
	pr.Approve(maintainer, "")
	stays(t, w, pr, "success")
}

func TestAnEscalationThatEndsAWaitHasADeadlineToo(t *testing.T) {
	t.Parallel()
	w := servertest.New(t, func(c *server.Config, _ *githubtest.Options) {
		c.EvidenceTimeout, c.EscalationTimeout = time.Second, 2*time.Second
	})
	noCI := w.Repo("acme/payments", tested+"    on_fail: escalate\n").Open(inScope())
	repo := w.Repo("acme/billing", tested)
	repo.Run("ci.yml", "main")
	noBaseline := repo.Open(inScope())
	finish(noBaseline.Run("ci.yml"), "A!", "B")

	for _, pr := range []*githubtest.Pull{noCI, noBaseline} {
		pr.WaitCheck("failure", "nobody decided in time")
		pr.Approve(maintainer, "")
		pr.WaitCheck("success")
	}
}

func TestALoneMaintainerApprovesWithTheButton(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	w.User("solo")
	const contract = "version: 1\nconditions: [approval: {}]\n"
	p := proposal{By: "solo", Branch: "claude/pay", Files: inScope().Files}
	pr := w.Repo("solo/tool", contract).Grant("admin", "solo").Open(p)
	first := stays(t, w, pr, "action_required", "Approve button")
	first.Press("approve", "passer-by")
	stays(t, w, pr, "action_required", "has no write access")

	pr.Push(push("src/more.go", "package pay\n"))
	first.Press("approve", "solo") // on a page left open
	stays(t, w, pr, "action_required")
	pr.Check().Press("approve", "solo")
	stays(t, w, pr, "success", "Approved by `solo`")

	inOrganisation := w.Repo("acme/payments", contract).Grant("admin", "solo").Open(p)
	if check := stays(t, w, inOrganisation, "action_required"); len(check.Actions) > 0 {
		t.Errorf("an organisation gets the button only by asking: %+v", check.Actions)
	}
}

func TestASampleIsDrawnOncePerPullRequest(t *testing.T) {
	w, repo := start(t, "version: 1\nconditions: [approval: {sample: 0.5}]\n")
	// The draw's key is fixed here, so that the test is the same each time.
	w.Stop()
	if err := w.Store.SaveSetting(t.Context(), "draw key", "seed"); err != nil {
		t.Fatal(err)
	}
	w.Start()
	states := map[string]int{}
	for i := range 8 {
		pr := repo.Open(proposal{By: agent, Files: files{"a": fmt.Sprint(i)}})
		w.Settle()
		drawn := pr.Check().State()
		pr.Push(push("b", "again"))
		states[stays(t, w, pr, drawn).State()]++
	}
	if states["success"] == 0 || states["action_required"] == 0 || len(states) != 2 {
		t.Errorf("want some in the sample and some not, got %v", states)
	}
}

func TestAnAgentMayStopHonestly(t *testing.T) {
	w, repo := start(t, scoped)
	pr := repo.Open(inScope())
	pr.Push(commit{Message: "Try\n\nEscalate: the spec contradicts @everyone's tests", Files: files{"src/b.go": "package pay\n"}})
	check := stays(t, w, pr, "action_required")
	if !strings.HasPrefix(check.Summary, "The agent asks for a person: `the spec contradicts @everyone's tests`") {
		t.Errorf("the reason does not lead:\n%s", check.Summary)
	}
	unmarked := repo.Open(proposal{By: maintainer, Body: "Escalate: I cannot do it", Files: files{"src/c.go": "package pay\n"}})
	stays(t, w, unmarked, "action_required")

	pr.Approve(maintainer, "")
	stays(t, w, pr, "success")
}

func TestPeopleHearOfAStuckAgentThoughItsChangeIsRejected(t *testing.T) {
	w, repo := start(t, scoped+"  - approval: {by: [dba]}\napprovers: [maintainer]\nwaivers: [on-call]\n")
	repo.Grant("write", "dba", "on-call").Push("main", task("A-1", "max_attempts: 1"))
	for body, getStuck := range map[string]func(*githubtest.Pull){
		"Task: A-1": func(pr *githubtest.Pull) { pr.Push(push("again.md", "")) },
		"No task.":  func(pr *githubtest.Pull) { pr.SetBody("Escalate: it cannot be done in src/") },
	} {
		pr := repo.Open(proposal{By: agent, Body: body, Files: outOfScope})
		stays(t, w, pr, "failure", "add a line `Escalate:")
		if asked := pr.ReviewRequests(); len(asked) > 0 {
			t.Errorf("asked %q about a plain rejection", asked)
		}
		getStuck(pr)
		stays(t, w, pr, "failure", "Scope: `on-call` may waive it")
		pr.Approve(maintainer, "")
		stays(t, w, pr, "failure", "nor their approval lifts a rejection")
		if asked := pr.ReviewRequests(); len(asked) != 1 || asked[0] != maintainer {
			t.Errorf("asked %q, want the approver once", asked)
		}
	}
}

func TestAWaiverOfWhatCannotBeWaivedIsAnswered(t *testing.T) {
	w, repo := start(t, "version: 1\nwaivers: [maintainer]\n")
	pr := repo.Open(proposal{By: agent, Files: files{".github/exitcheck.yml": "version: 1\nconditons: []\n"}})
	stays(t, w, pr, "failure", "would break the contract")
	pr.Approve(maintainer, "Waive: it is urgent")
	stays(t, w, pr, "failure", "nobody can approve or waive `Contract`")
}
