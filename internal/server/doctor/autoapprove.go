package doctor

import (
	"slices"

	"exitcheck/contract"
	"exitcheck/internal/server/github"
)

// autoApproval says whether the App's review lets a pull request into a branch merge with no person.
// GitHub counts only the reviews of those who can write code, and the App cannot.
func (r rulesCheck) autoApproval(branch string, b branchRules) {
	layers := slices.DeleteFunc(slices.Clone(r.layers), func(l contract.Layer) bool { return !r.layerGuards(l, branch) })
	if !slices.ContainsFunc(layers, func(l contract.Layer) bool { return len(l.AutoApprove) > 0 }) {
		return
	}
	say := r.about("auto_approve").on(branch)
	silent := slices.IndexFunc(layers, func(l contract.Layer) bool { return len(l.AutoApprove) == 0 || !l.Enforces(r.subject) })
	reviewed := slices.IndexFunc(b.rules, func(rule github.Rule) bool { return rule.Approvals > 0 })
	switch {
	case silent >= 0:
		say.warning("nothing is approved, because %s only observes or has no auto_approve", layers[silent].Path).fix("Enforce every layer, and name the agent under auto_approve in each.")
	case reviewed >= 0 && !r.writesCode:
		say.warning(`the ruleset "%s" requires approvals, and GitHub does not count those of an App that cannot write code, so a person must still approve`, r.ruleset(b.rules[reviewed].Ruleset).Name).
			fix("Set its required approvals to 0, and keep the required check. Use the approval condition where you want a person.")
	case reviewed >= 0 && b.rules[reviewed].Approvals > 1:
		say.warning(`the ruleset "%s" requires %d approvals, and the App gives one`, r.ruleset(b.rules[reviewed].Ruleset).Name, b.rules[reviewed].Approvals).fix("Require fewer, or expect a person to give the rest.")
	case b.classic.Enabled:
		say.unknown("GitHub does not show an App whether classic protection requires approvals, towards which the App's would not count").fix("Look at the branch's protection, or move it to a ruleset.")
	default:
		say.ok("no rule asks for a person's review, so an approved pull request can merge by itself")
	}
}
