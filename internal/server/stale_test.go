package server_test

import (
	"strings"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

const contractFile = ".github/exitcheck.yml"

func TestARewoundBaseIsJudgedAgain(t *testing.T) {
	for _, branch := range []string{"main", "release"} {
		for _, lost := range []bool{false, true} {
			t.Run(branch+map[bool]string{true: ", and the delivery is lost"}[lost], func(t *testing.T) {
				w, repo := start(t, scoped+"branches: [main, release]\n")
				before := repo.SHA("main")
				repo.Push(branch, push("Makefile", "all:\n"))
				p := inScope()
				p.Base = branch
				pr := repo.Open(p)
				first := stays(t, w, pr, "success")
				repo.Push(branch, push("other.txt", "x"))
				if w.Sweep(); stays(t, w, pr, "success").ID != first.ID {
					t.Error("a plain push to the base wrote the check again")
				}

				if lost {
					w.Disrupt(githubtest.DeliveryFaults{Lose: 1})
				}
				if repo.ForcePush(branch, before); lost {
					w.Sweep()
				}
				stays(t, w, pr, "failure", "`Makefile` is out of scope")
			})
		}
	}
}

func TestAPassIsWithdrawnOnceItsBranchIsNotGuarded(t *testing.T) {
	for name, unguard := range map[string]func(*githubtest.Repo, *githubtest.Pull){
		"another default branch": func(repo *githubtest.Repo, _ *githubtest.Pull) { repo.SetDefaultBranch("develop") },
		"a retarget":             func(_ *githubtest.Repo, pr *githubtest.Pull) { pr.Retarget("develop") },
		"other branches in the contract": func(repo *githubtest.Repo, _ *githubtest.Pull) {
			repo.Push("main", push(contractFile, scoped+"branches: [develop]\n"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, repo := start(t, scoped)
			repo.ForcePush("develop", repo.SHA("main"))
			pr := repo.Open(inScope())
			stays(t, w, pr, "success")
			unguard(repo, pr)
			pr.WaitCheck("cancelled", "not guarded")
			repo.WaitCheck(pr.Head(), "exitcheck (preview)", "success")

			repo.SetDefaultBranch("main")
			repo.Push("main", push(contractFile, scoped+"branches: [main, develop]\n"))
			pr.WaitCheck("success")
		})
	}
}

func TestDeletingTheContractFreesEveryBranch(t *testing.T) {
	w, repo := start(t, scoped+"branches: [main, release]\n")
	repo.ForcePush("release", repo.SHA("main"))
	pr := repo.Open(proposal{By: agent, Base: "release", Files: outOfScope})
	stays(t, w, pr, "failure")
	repo.Push("main", commit{Delete: []string{contractFile}})
	pr.WaitCheck("success", "has no contract")
	pr.Push(push("src/a", "a"))
	stays(t, w, pr, "success", "has no contract")
}

func TestALargeChangeIsLeftUnreadOnlyWithoutAContract(t *testing.T) {
	w, repo := start(t, "")
	pr := repo.Open(proposal{By: agent, Files: files{"src/big.go": strings.Repeat("// a comment\n", 700_000)}})
	stays(t, w, pr, "neutral", "Not read")
	if comments := pr.Comments(); len(comments) > 0 {
		t.Errorf("comments: %+v", comments)
	}
	repo.Push("main", push(contractFile, "version: 1\nconditions: [scope: {max_lines: 10}]\n"))
	pr.WaitCheck("failure", "Rejected")
}

func TestANewPullRequestKeepsTheOldOnesTaskAndMarks(t *testing.T) {
	w, repo := start(t, scoped)
	repo.Push("main", task("T-1", ""))
	closed := func(p proposal) *githubtest.Pull {
		pr := repo.Open(p)
		w.Settle()
		pr.Close()
		return pr
	}

	old := closed(under("T-1", files{"src/a": "a"}))
	repo.ForcePush(old.Branch(), "main", push("src/a", "rewritten"))
	again := repo.Open(proposal{By: agent, Branch: old.Branch()})
	stays(t, w, again, "action_required", "`T-1` was this pull request's task")
	again.SetBody("Task: T-1")
	stays(t, w, again, "success")

	// A merge ends the work, and so frees the branch's name.
	again.Merge(githubtest.Squash, maintainer)
	repo.ForcePush(old.Branch(), "main", push("src/next", "x"))
	stays(t, w, repo.Open(proposal{By: agent, Branch: old.Branch()}), "success")

	byHand := commit{By: maintainer, Files: outOfScope}
	repo.Push("topic", byHand)
	old = closed(proposal{By: agent, Branch: "topic"})
	repo.ForcePush("renamed", old.Head())
	stays(t, w, repo.Open(proposal{By: maintainer, Branch: "renamed"}), "failure", "is out of scope")

	// A fork's branch of the same name is other work.
	closed(proposal{By: "stranger", From: repo.Fork("stranger"), Branch: "patch-1", Body: "Task: T-1", Files: files{"src/b": "b"}})
	stays(t, w, repo.Open(proposal{By: maintainer, Branch: "patch-1", Files: files{"Makefile": "mine"}}), "success", "no mark of an agent")
}
