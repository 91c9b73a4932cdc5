package web_test

import (
	"net/http"
	"testing"
	"time"

	"exitcheck/internal/rig/githubtest"
)

// CI tests the merge with the base of its day, whose lines are neither the head's nor, later, the merge's.
func TestCoverageIsFollowedFromTheTestedTreeAndDrawn(t *testing.T) {
	t.Parallel()
	const contract = "version: 1\nevidence: {cover: {workflow: ci.yml}}\nconditions:\n  - coverage: {evidence: [cover], forgive: 0}\n  - content: {forbid: ['acct_\\d+']}\n"
	const old = "one()\ntwo()\nthree()\n"
	fee := func(content string) githubtest.Files { return githubtest.Files{"src/fee.ts": content} }
	w := world(t, openLinks)
	repo := w.Repo("acme/payments", contract, fee(old))
	pr := repo.Open(githubtest.Proposal{By: "agent[bot]", Files: fee(old + "charge()\n// <b>Rare.</b>\nrefund('acct_9911')\n")})
	repo.Push("main", githubtest.Commit{Files: fee("zero()\n" + old)})
	run := pr.Run("ci.yml")
	repo.Push("main", githubtest.Commit{Files: fee("// Fees.\n\nzero()\n" + old), Date: w.Now().Add(time.Minute)})
	run.Upload("cover", githubtest.Files{"lcov.info": "SF:src/fee.ts\nDA:4,0\nDA:5,1\nDA:7,0\nend_of_record\n", "index.html": "<html>"}).Complete("success")
	w.Settle()
	visit(t, w.Config.PublicURL).get(pr.Check().DetailsURL).is(http.StatusOK).has(
		"add a test that runs line 9", "tests run 1 of 2 added lines (50%)", "7 run charge()", "8 // <b>Rare.</b>", "9 not run refund(",
	).lacks("9911", "three()")
}
