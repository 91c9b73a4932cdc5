package server_test

import (
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
	"exitcheck/internal/rig/servertest"
)

func organisation(w *servertest.World, layer string) *githubtest.Repo {
	return w.Repo("acme/.github", "", files{"exitcheck.yml": layer})
}

func TestARepositoryCannotEscapeTheOrganisationsLayer(t *testing.T) {
	w, repo := start(t, "version: 1\nmode: observe\nbranches: [nowhere]\nwaivers: [maintainer]\nagents: {exempt: [\"agent[bot]\"]}\n")
	organisation(w, scoped)
	pr := repo.Open(proposal{By: agent, Files: outOfScope})
	stays(t, w, pr, "failure", "is out of scope")
	pr.Approve(maintainer, "Waive: it is our repository")
	stays(t, w, pr, "failure", "is not among the organisation's `waivers`")
}

func TestTheOrganisationsLayerRollsOutStepByStep(t *testing.T) {
	w, payments := start(t, "")
	docs := w.Repo("acme/docs", "")
	const layer = scoped + "  - protected: {paths: [src/]}\n    repositories: [docs]\n"
	dotGitHub := organisation(w, layer+"enforce_in: [pay*]\n")

	stays(t, w, payments.Open(inScope()), "success", "does not apply to this change")
	stays(t, w, payments.Open(proposal{By: agent, Files: outOfScope}), "failure")
	observed := docs.Open(inScope())
	stays(t, w, observed, "neutral", "Would reject")

	dotGitHub.Push("main", push("exitcheck.yml", layer))
	observed.WaitCheck("failure", "is protected")
	dotGitHub.Push("main", commit{Delete: []string{"exitcheck.yml"}})
	observed.WaitCheck("success", "has no contract")
}

func TestAnAgentCannotLiftALayerThatIsEnforcedElsewhere(t *testing.T) {
	w, _ := start(t, "")
	dotGitHub := organisation(w, scoped+"enforce_in: []\n")
	lifting := dotGitHub.Open(proposal{By: agent, Files: files{"exitcheck.yml": "version: 1\n"}})
	stays(t, w, lifting, "neutral", "Would escalate")

	dotGitHub.Push("main", push("exitcheck.yml", scoped+"enforce_in: [payments]\n"))
	lifting.ForcePush("main", push("exitcheck.yml", "version: 1\n"))
	stays(t, w, lifting, "action_required", "`exitcheck.yml` governs the gate")
	stays(t, w, dotGitHub.Open(proposal{By: agent, Files: files{"CODEOWNERS": "* @me\n"}}), "neutral")
}

func TestAbsentInvalidAndUnreachableAreThreeStates(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	repo, dotGitHub := w.Server.Repo("acme/payments"), w.Server.Repo("acme/.github")
	repo.Push("main", push(".github/exitcheck.yml", scoped))
	dotGitHub.Push("main", push("README.md", "Ours."))
	installation := w.Install("acme", repo, dotGitHub)
	pr := repo.Open(inScope())
	stays(t, w, pr, "success")

	dotGitHub.Push("main", push("exitcheck.yml", "version: 1\nmod: observe\n"))
	if check := pr.WaitCheck("failure", "The contract is broken", "acme/.github/exitcheck.yml:2"); strings.Contains(check.String(), `"mod"`) {
		t.Errorf("another repository's check quotes the organisation's layer: %s", check)
	}
	mending := dotGitHub.Open(proposal{Files: files{"exitcheck.yml": "version: 1\n"}})
	stays(t, w, mending, "action_required")
	mending.Merge(githubtest.Squash, maintainer)
	pr.WaitCheck("success")

	// To GitHub's API, a repository that the App may not see is one that does not exist.
	installation.Drop(dotGitHub)
	pr.Push(push("src/more.go", "package pay\n"))
	pr.WaitCheck("in_progress", "the organisation's layer is unreachable", "give it access again")
	neverPassed(t, repo, pr.Head())
	installation.Add(dotGitHub)
	pr.WaitCheck("success")

	outage := w.Inject(githubtest.Fault{Kind: githubtest.Fail, Calls: "acme/.github"})
	pr.Push(push("src/most.go", "package pay\n"))
	w.Wait("a second try", func() bool { return outage.Hits() > 3 })
	if check := pr.Check(); check.Conclusion != "" {
		t.Errorf("an outage became a verdict: %s", check)
	}
	outage.Lift()
	pr.WaitCheck("success")
}

func TestAMissingRepositoryIsAskedForOnceAndANewLayerCountsAtOnce(t *testing.T) {
	w, repo := start(t, scoped)
	first := repo.Open(inScope())
	stays(t, w, first, "success")
	before := len(w.Calls())
	stays(t, w, repo.Open(inScope()), "success")
	if calls := w.Calls()[before:].Matching("acme/.github"); len(calls) > 0 {
		t.Errorf("it was asked for again:%s", calls)
	}

	w.Server.Repo("acme/.github").Push("main", push("exitcheck.yml", "version: 1\nconditions: [scope: {deny: [src/]}]\n"))
	first.WaitCheck("failure")
}

func TestAPullRequestThatWouldBreakTheOrganisationsLayerFails(t *testing.T) {
	t.Parallel()
	w := servertest.New(t)
	pr := organisation(w, "version: 1\n").Open(proposal{By: maintainer, Files: files{"exitcheck.yml": "version: 1\nmod: observe\n"}})
	stays(t, w, pr, "failure", "exitcheck.yml:2", "did you mean")
}

func TestARepositoryCannotWaiveTheOrganisationsNeedForATask(t *testing.T) {
	w, repo := start(t, "version: 1\nwaivers: [maintainer]\n")
	organisation(w, "version: 1\nrequire_task: true\n")
	pr := repo.Open(under("NONE-1", inScope().Files))
	stays(t, w, pr, "failure", "is not a task")
	pr.Approve(maintainer, "Waive: we need no task")
	stays(t, w, pr, "failure", "is required", "is not among the organisation's `waivers`")
}

func TestANewNameOrDefaultBranchJudgesAgain(t *testing.T) {
	w, repo := start(t, "")
	organisation(w, scoped+"enforce_in: [billing]\n")
	repo.Push("next", push("next.txt", "x"))
	pr := repo.Open(proposal{By: agent, Files: outOfScope})
	preview := repo.Open(proposal{By: agent, Base: "next", Files: outOfScope})
	stays(t, w, pr, "neutral")

	repo.Rename("billing")
	pr.WaitCheck("failure", "is out of scope")
	w.Settle()
	repo.SetDefaultBranch("next")
	preview.WaitCheck("failure", "is out of scope")
}
