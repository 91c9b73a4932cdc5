package web_test

import (
	"net/http"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

func TestTheFourRunsOfAProofAreDrawn(t *testing.T) {
	t.Parallel()
	const contract = "version: 1\nevidence: {unit: {workflow: ci.yml}, old-tests: {workflow: ci.yml}, old-code: {workflow: ci.yml}}\n" +
		"conditions:\n  - proof: {evidence: [unit], old_tests: [old-tests], old_code: [old-code]}\n"
	report := func(cases string) githubtest.Files {
		return githubtest.Files{"junit.xml": `<testsuite><testcase classname="fee" name="adds"/>` + cases + `</testsuite>`}
	}
	const capped, rounds = `<testcase classname="fee" name="&lt;b>caps">`, `<testcase classname="fee" name="rounds">`
	const passes, fails = `</testcase>`, `<failure message="wrong"/></testcase>`
	w := world(t, openLinks)
	repo := w.Repo("acme/payments", contract, githubtest.Files{"src/fee.ts": "fee(1)\n", "src/fee.test.ts": "one\n"})
	repo.Run("ci.yml", "main").Upload("unit", report(rounds+passes)).Complete("success")
	pr := repo.Open(githubtest.Proposal{By: "agent[bot]", Files: githubtest.Files{"src/fee.ts": "fee(2)\n", "src/fee.test.ts": "two\n"}})
	pr.Run("ci.yml").Upload("unit", report(rounds+passes+capped+passes)).
		Upload("old-tests", report(rounds+fails)).Upload("old-code", report(rounds+fails+capped+fails)).Complete("success")
	w.Settle()
	visit(t, w.Config.PublicURL).get(pr.Check().DetailsURL).is(http.StatusOK).has(
		"Accepted", "Proof by 2 tests", "The base's tests On the base's code: 2 passed", "1 passed, 1 failed Behaviour altered now expects something else fee.rounds",
		"1 passed, 2 failed Proof passes only with the change fee.<b>caps fee.rounds", "On the change's code: 3 passed",
	)
}
