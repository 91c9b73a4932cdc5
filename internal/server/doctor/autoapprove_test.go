package doctor_test

import "testing"

func TestAutoApproval(t *testing.T) {
	const trusting = "auto_approve: [\"agent[bot]\"]\n"
	requiring := func(approvals int, more ...func(*world)) func(*world) {
		return func(w *world) {
			w.contract(trusting)
			w.repo.AddRuleset(ruleset{Name: "Gate", Checks: pinned, UpToDate: true, Approvals: approvals})
			for _, step := range more {
				step(w)
			}
		}
	}
	writing := func(w *world) { w.installation.Grant("contents", "write") }
	tell(t, "auto_approve", []story{
		{"it is not asked for", func(w *world) { w.repo.AddRuleset(sound) }, nil},
		{"only the check is required", requiring(0), want("ok")},
		{"a review is required", requiring(1), want("warning|cannot write code|required approvals to 0")},
		{"the App can write code", requiring(1, writing), want("ok")},
		{"two reviews are required", requiring(2, writing), want("warning|the App gives one")},
		{"the organisation lists nobody", requiring(0, func(w *world) { w.organisation("version: 1\n") }), want("warning|nothing is approved")},
	})
}

func TestLackingIssuesIsOnlyAWarning(t *testing.T) {
	tell(t, "permissions", []story{
		{"withheld", func(w *world) { w.installation.Withhold("issues") }, want("ok", "warning|issues: write|only files can be tasks")},
	})
}
