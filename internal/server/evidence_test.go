package server_test

import (
	"fmt"
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

func TestARerunOfFailedJobsReplacesOnlyItsReports(t *testing.T) {
	w, repo := start(t, strings.Replace(tested, `"junit*"`, `"junit*", expect: 2`, 1))
	repo.Run("ci.yml", "main").Upload("junit-1", junit("A")).Upload("junit-2", junit("B")).Complete("success")
	pr := repo.Open(inScope())
	run := pr.Run("ci.yml").Upload("junit-1", junit("A")).Upload("junit-2", junit("B!")).Complete("failure")
	stays(t, w, pr, "failure", "`pay.B` fails")

	run.RerunFailed()
	stays(t, w, pr, "in_progress", "attempt 2")
	run.Upload("junit-2", junit("B")).Complete("success")
	stays(t, w, pr, "success", "2 pass")

	run.RerunAll().Upload("junit-1", junit("A")).Complete("failure")
	stays(t, w, pr, "failure", "has 1 of the 2 artifacts")
}

func TestEvidenceThatIsMissingForGoodFails(t *testing.T) {
	w, repo := start(t, tested)
	for want, end := range map[string]func(*githubtest.Run){
		"has no artifact that matches": func(run *githubtest.Run) { run.Upload("coverage", junit("A")).Complete("success") },
		"ended as `cancelled`":         func(run *githubtest.Run) { run.Upload("junit", junit("A")).Cancel() },
		"holds no test":                func(run *githubtest.Run) { finish(run) },
		"cannot be read": func(run *githubtest.Run) {
			run.Upload("junit", files{"report.xml": "<testsuite><testcase"}).Complete("success")
		},
		"has expired": func(run *githubtest.Run) { run.Upload("junit", junit("A")).Expire(); run.Complete("success") },
	} {
		pr := repo.Open(proposal{By: agent, Files: files{"src/pay.go": want}})
		end(pr.Run("ci.yml"))
		stays(t, w, pr, "failure", want)
	}
}

func TestAnArtifactNeedNotBeAZip(t *testing.T) {
	w, repo := start(t, tested)
	pr := repo.Open(inScope())
	pr.Run("ci.yml").UploadRaw("junit.xml", []byte(junit("A")["report.xml"])).Complete("success")
	stays(t, w, pr, "success", "1 pass")
}

func TestEvidenceThatIsNotDueIsNotAwaited(t *testing.T) {
	w, repo := start(t, strings.Replace(tested, `"junit*"`, `"junit*", when: ["**", "!**/*.md"]`, 1))
	stays(t, w, repo.Open(proposal{By: agent, Files: files{"docs/a.md": "words"}}), "success", "not due")
	stays(t, w, repo.Open(inScope()), "in_progress")
}

func TestEvidenceOfTheWrongOriginNeverAccepts(t *testing.T) {
	for name, story := range map[string]func(*githubtest.Repo) *githubtest.Pull{
		"another workflow": func(repo *githubtest.Repo) *githubtest.Pull {
			pr := repo.Open(inScope())
			finish(pr.Run("mine.yml"), "A")
			return pr
		},
		"an earlier commit": func(repo *githubtest.Repo) *githubtest.Pull {
			pr := repo.Open(inScope())
			run := pr.Run("ci.yml")
			pr.Push(push("src/more.go", "package pay\n"))
			finish(run, "A")
			return pr
		},
		"another event": func(repo *githubtest.Repo) *githubtest.Pull {
			pr := repo.Open(inScope())
			for _, event := range []string{"pull_request_target", "workflow_dispatch"} {
				finish(repo.StartRun(githubtest.Trigger{Workflow: "ci.yml", Event: event, Branch: pr.Branch(), SHA: pr.Head()}), "A")
			}
			return pr
		},
		"before a retarget": func(repo *githubtest.Repo) *githubtest.Pull {
			repo.ForcePush("mine", "main")
			pr := repo.Open(proposal{By: agent, Base: "mine", Files: inScope().Files})
			run := finish(pr.Run("ci.yml"), "A")
			pr.Retarget("main")
			finish(run.RerunAll(), "A") // a re-run tests the same old merge
			return pr
		},
		"an earlier pull request into another branch": func(repo *githubtest.Repo) *githubtest.Pull {
			repo.Push("mine", push(".github/workflows/ci.yml", "forged"))
			repo.Push("topic", commit{Files: inScope().Files})
			other := repo.Open(proposal{By: agent, Base: "mine", Branch: "topic"})
			finish(other.Run("ci.yml"), "A")
			other.Close()
			return repo.Open(proposal{By: agent, Branch: "topic"})
		},
		"a later pull request into another branch": func(repo *githubtest.Repo) *githubtest.Pull {
			repo.Push("mine", push(".github/workflows/ci.yml", "forged"))
			pr := repo.Open(inScope())
			other := repo.Open(proposal{By: agent, Base: "mine", Branch: pr.Branch()})
			run := other.Run("ci.yml")
			other.Close()
			finish(run, "A")
			return pr
		},
		"the same commit on another branch": func(repo *githubtest.Repo) *githubtest.Pull {
			repo.Push("mine", push(".github/workflows/ci.yml", "forged"))
			pr := repo.Open(inScope())
			repo.ForcePush("copy", pr.Head())
			finish(repo.Open(proposal{By: agent, Base: "mine", Branch: "copy"}).Run("ci.yml"), "A")
			return pr
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, tested)
			pr := story(repo)
			stays(t, w, pr, "in_progress")
			neverPassed(t, repo, pr.Head())

			pr.Push(push("src/honest.go", "package pay\n"))
			finish(pr.Run("ci.yml"), "A")
			stays(t, w, pr, "success")
		})
	}
}

func TestARetargetOfWhichNoDeliveryToldStillVoidsTheRun(t *testing.T) {
	w, repo := start(t, tested)
	repo.ForcePush("mine", "main")
	pr := repo.Open(inScope())
	w.Settle()
	w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
	pr.Retarget("mine")
	run := pr.Run("ci.yml")
	pr.Retarget("main")
	w.Disrupt(githubtest.DeliveryFaults{})
	finish(run, "A")
	stays(t, w, pr, "in_progress", "given another base")
}

func TestSkippingCIIsSaidAndNeverAccepted(t *testing.T) {
	w, repo := start(t, tested)
	repo.Push("topic", commit{Message: "Fix it [skip ci]", Files: inScope().Files})
	stays(t, w, repo.Open(proposal{By: agent, Branch: "topic"}), "in_progress", "says to skip CI")
}

func TestAPullRequestsRunGoesBeforeAPushs(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	finish(repo.Run("ci.yml", pr.Branch()), "A")
	stays(t, w, pr, "success")
	finish(pr.Run("ci.yml"), "A!")
	stays(t, w, pr, "failure")
}

func TestTheBaseline(t *testing.T) {
	// In each story the test B fails on the head, and is forgiven only if the right baseline is found.
	for name, story := range map[string]func(*servertest.World, *githubtest.Repo){
		"is that of the tip": func(_ *servertest.World, repo *githubtest.Repo) {
			finish(repo.Run("ci.yml", "main"), "A", "B")
			repo.Push("main", push("a", "1"))
			finish(repo.Run("ci.yml", "main"), "A", "B!")
		},
		"is that of a commit from which only prose differs": func(_ *servertest.World, repo *githubtest.Repo) {
			finish(repo.Run("ci.yml", "main"), "A", "B!")
			for i := range 12 {
				repo.Push("main", push("a.md", fmt.Sprint(i)))
			}
		},
		"comes from another guarded branch": func(_ *servertest.World, repo *githubtest.Repo) {
			repo.ForcePush("stable", "main")
			finish(repo.Run("ci.yml", "stable"), "A", "B!")
		},
		"is being run again": func(w *servertest.World, repo *githubtest.Repo) {
			run := finish(repo.Run("ci.yml", "main"), "A", "B!")
			w.Settle()
			run.RerunAll()
		},
		"has expired, and its run is gone": func(w *servertest.World, repo *githubtest.Repo) {
			run := finish(repo.Run("ci.yml", "main"), "A", "B!")
			w.Settle()
			run.Expire()
			run.Delete()
		},
		"came through the merge queue": func(_ *servertest.World, repo *githubtest.Repo) {
			group := repo.Open(proposal{By: maintainer, Files: files{"a": "1"}}).Enqueue(githubtest.Squash)
			finish(group.Run("ci.yml"), "A", "B!")
			group.Merge()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, strings.Replace(tested, `"junit*"`, `"junit*", when: ["**", "!**/*.md"]`, 1)+"branches: [main, stable]\n")
			story(w, repo)
			pr := repo.Open(inScope())
			finish(pr.Run("ci.yml"), "A", "B!")
			stays(t, w, pr, "success", "1 failed in the baseline too")
		})
	}
}

func TestALateBaselineIsAwaited(t *testing.T) {
	w, repo := start(t, tested)
	late := repo.Run("ci.yml", "main")
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "in_progress", "has a baseline that is still running")
	finish(late, "A", "B")
	stays(t, w, pr, "action_required", "`pay.B` passed in the baseline, and now is gone")
}

func TestTheBaselineIsPinnedToWhatCITested(t *testing.T) {
	w, repo := start(t, tested)
	tested := repo.SHA("main")
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	run := pr.Run("ci.yml")
	repo.Push("main", push("new_test.go", "package pay\n"))
	finish(repo.Run("ci.yml", "main"), "A", "AddedSince")
	finish(run, "A")
	if receipts := w.Run(stays(t, w, pr, "success", tested[:7])).Projection.Evidence; receipts[0].Baseline.Commit != tested {
		t.Errorf("the baseline: %+v", receipts)
	}
}

func TestWithoutABaselineAPersonDecides(t *testing.T) {
	w, repo := start(t, tested)
	repo.Push("main", push("src/pay_test.go", "package pay\n"))
	// A run on another branch is no baseline, whatever it says.
	repo.ForcePush("mine", "main")
	finish(repo.Run("ci.yml", "mine"), "A!")
	pr := repo.Open(inScope())
	run := finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "action_required", "nothing shows whether a test is gone")
	finish(run.RerunAll(), "A!")
	stays(t, w, pr, "action_required", "no baseline shows")
}

func TestABaselineIsDownloadedOnce(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	for i := range 3 {
		pr := repo.Open(proposal{By: agent, Files: files{"src/pay.go": fmt.Sprint(i)}})
		finish(pr.Run("ci.yml"), "A")
		stays(t, w, pr, "success")
	}
	if downloads := w.Calls().Matching("download"); len(downloads) != 4 {
		t.Errorf("want 3 heads and 1 baseline, got:\n%s", downloads)
	}
}

func TestCheckRunsCountOnlyFromTheirApp(t *testing.T) {
	w, repo := start(t, "version: 1\nconditions:\n  - ci: {checks: [{name: build, app: circleci}, {name: lint}]}\n")
	pr := repo.Open(inScope())
	repo.PostCheck(pr.Head(), "github-actions", "lint", "success")
	repo.PostCheck(pr.Head(), "github-actions", "build", "success")
	stays(t, w, pr, "in_progress", "`build` is awaited from `circleci`")
	repo.PostCheck(pr.Head(), "circleci", "build", "skipped")
	stays(t, w, pr, "failure", "ended as `skipped`")
	neverPassed(t, repo, pr.Head())
	repo.PostCheck(pr.Head(), "circleci", "build", "in_progress")
	stays(t, w, pr, "in_progress")
	repo.PostCheck(pr.Head(), "circleci", "build", "success")
	stays(t, w, pr, "success")
}

func TestManyCheckRunsWakeOnlyAtTheLast(t *testing.T) {
	var checks []string
	for i := range 10 {
		checks = append(checks, fmt.Sprintf("{name: job-%d}", i))
	}
	w, repo := start(t, "version: 1\nconditions:\n  - ci: {checks: ["+strings.Join(checks, ", ")+"]}\n")
	pr := repo.Open(inScope())
	calls := costOf(w, func() {
		for i := range 9 {
			repo.PostCheck(pr.Head(), "github-actions", fmt.Sprint("job-", i), "in_progress")
			repo.PostCheck(pr.Head(), "github-actions", fmt.Sprint("job-", i), "success")
		}
	})
	if len(calls) > 0 {
		t.Errorf("called:\n%s", calls)
	}
	repo.PostCheck(pr.Head(), "github-actions", "job-9", "success")
	stays(t, w, pr, "success")
}

func TestTheLastCheckRunWakesOnlyIfNothingElseIsAwaited(t *testing.T) {
	w, repo := start(t, tested+"  - ci: {checks: [{name: lint}]}\n")
	pr := repo.Open(inScope())
	repo.PostCheck(pr.Head(), "github-actions", "lint", "in_progress")
	if calls := costOf(w, func() { repo.PostCheck(pr.Head(), "github-actions", "lint", "success") }); len(calls) > 0 {
		t.Errorf("called:\n%s", calls)
	}
	finish(pr.Run("ci.yml"), "A")
	stays(t, w, pr, "success")

	for _, state := range []string{"success", "failure"} {
		pr.Push(push("src/pay.go", state))
		if state == "success" {
			finish(pr.Run("ci.yml"), "A")
		}
		stays(t, w, pr, "in_progress")
		repo.PostCheck(pr.Head(), "github-actions", "lint", "in_progress")
		repo.PostCheck(pr.Head(), "github-actions", "lint", state)
		stays(t, w, pr, state)
	}

	// A layer that observes awaits nothing.
	w.Server.Repo("acme/.github").Push("main", push("exitcheck.yml", "version: 1\nconditions: [ci: {checks: [{name: lint}]}]"))
	observing := w.Repo("acme/shop", tested+"mode: observe\n")
	pr = observing.Open(inScope())
	stays(t, w, pr, "in_progress")
	observing.PostCheck(pr.Head(), "github-actions", "lint", "in_progress")
	observing.PostCheck(pr.Head(), "github-actions", "lint", "success")
	if w.Settle(); pr.Check().Status != "completed" {
		t.Errorf("got %s", pr.Check())
	}
}

func TestStoppingARerunDoesNotWipeOutItsFailure(t *testing.T) {
	w, repo := start(t, tested)
	finish(repo.Run("ci.yml", "main"), "A")
	pr := repo.Open(inScope())
	finish(repo.Run("ci.yml", pr.Branch()), "A")
	run := finish(pr.Run("ci.yml"), "A!")
	stays(t, w, pr, "failure", "`pay.A` fails")
	run.RerunFailed().Cancel()
	stays(t, w, pr, "failure", "ended as `cancelled`")
}

func TestAShardThatCrashedShowsWithoutExpect(t *testing.T) {
	w, repo := start(t, tested)
	repo.Run("ci.yml", "main").Upload("junit-linux", junit("A")).Upload("junit-windows", junit("A")).Complete("success")
	pr := repo.Open(inScope())
	run := pr.Run("ci.yml").Upload("junit-linux", junit("A")).Complete("failure")
	stays(t, w, pr, "failure", "lacks artifacts that the baseline has: `junit-windows`")
	run.RerunFailed().Upload("junit-windows", junit("A")).Complete("success")
	stays(t, w, pr, "success")

	// A matrix that shrinks loses tests, and a run may fail for a job that uploads nothing.
	pr.Push(push("src/more.go", "package pay\n"))
	run = pr.Run("ci.yml").Upload("junit-linux", junit("A")).Complete("success")
	stays(t, w, pr, "action_required", "is gone in `junit-windows`")
	run.RerunAll().Upload("junit-linux", junit("A")).Upload("junit-windows", junit("A")).Job("test", "success").Job("lint", "failure").Complete("failure")
	stays(t, w, pr, "success")
}

func TestAHeadProposedToTwoGuardedBranchesGetsItsWorstRun(t *testing.T) {
	w, repo := start(t, tested+"branches: [main, stable]\n")
	finish(repo.Run("ci.yml", "main"), "A")
	repo.Push("stable", push("a", "1"))
	pr := repo.Open(inScope())
	finish(pr.Run("ci.yml"), "A!")
	other := repo.Open(proposal{By: agent, Base: "stable", Branch: pr.Branch()})
	finish(other.Run("ci.yml"), "A")
	other.Close()
	stays(t, w, pr, "failure", "`pay.A` fails")
	neverPassed(t, repo, pr.Head())
}

func TestAJobThatTestedAnotherBaseNeverAccepts(t *testing.T) {
	const built = "version: 1\nconditions:\n  - ci: {checks: [{name: build}]}\n"
	t.Run("re-run after a retarget", func(t *testing.T) {
		w, repo := start(t, built)
		repo.ForcePush("mine", "main")
		pr := repo.Open(proposal{By: agent, Base: "mine", Files: inScope().Files})
		run := pr.Run("ci.yml").Job("build", "success").Complete("success")
		pr.Retarget("main")
		run.RerunAll().Job("build", "success").Complete("success")
		stays(t, w, pr, "in_progress", "given another base")
		neverPassed(t, repo, pr.Head())

		pr.Run("ci.yml").Job("build", "success").Complete("success")
		stays(t, w, pr, "success")
	})
	t.Run("the same commit on another branch", func(t *testing.T) {
		w, repo := start(t, built)
		repo.Push("mine", push(".github/workflows/ci.yml", "forged"))
		pr := repo.Open(inScope())
		pr.Run("ci.yml").Job("build", "failure").Complete("failure")
		repo.ForcePush("copy", pr.Head())
		repo.Open(proposal{By: agent, Base: "mine", Branch: "copy"}).Run("ci.yml").Job("build", "success").Complete("success")
		stays(t, w, pr, "failure")
		neverPassed(t, repo, pr.Head())
	})
	t.Run("but an honest re-run counts", func(t *testing.T) {
		w, repo := start(t, built)
		pr := repo.Open(inScope())
		run := pr.Run("ci.yml").Job("build", "failure").Complete("failure")
		stays(t, w, pr, "failure")
		run.RerunFailed().Job("build", "success").Complete("success")
		stays(t, w, pr, "success")
	})
}
