package doctor_test

import (
	"fmt"
	"net/http"
	"testing"

	"exitcheck/internal/rig/githubtest"
)

func rules(rulesets ...ruleset) func(*world) {
	return func(w *world) {
		for _, set := range rulesets {
			w.repo.AddRuleset(set)
		}
	}
}

func classic(protection githubtest.Protection) func(*world) {
	return func(w *world) { w.repo.Protect("main", protection) }
}

func all(steps ...func(*world)) func(*world) {
	return func(w *world) {
		for _, step := range steps {
			step(w)
		}
	}
}

func branches(names ...string) func(*world) { return func(w *world) { w.branch(names...) } }

func TestRequired(t *testing.T) {
	const notRequired = "problem|[main] the check is not required"
	other := ruleset{Name: "CI", Checks: []githubtest.Required{{Name: "build"}}}
	releases := all(with(`branches: [main, "release/*"]`), branches("release/1"))
	tellWith(t, githubtest.Options{PageSize: 2}, "required", []story{
		{"by a ruleset on a later page", rules(other, other, sound), want(`ok|[main]|the ruleset "Gate"`)},
		{"by the organisation", rules(ruleset{Name: "All", Inherited: true, Checks: pinned}), want(`ok|"All"`)},
		{"by classic protection", classic(githubtest.Protection{Checks: pinned}), want("ok|classic protection")},
		{"not at all", rules(other), want(notRequired + "|/acme/shop/settings/rules")},
		{"only evaluated", rules(ruleset{Name: "Gate", Checks: pinned, Enforcement: "evaluate"}), want(notRequired + `|Set the enforcement status of the ruleset "Gate" to Active; it is "evaluate".`)},
		{"on the wrong branch", rules(ruleset{Name: "Gate", Checks: pinned, Include: []string{"refs/heads/master"}}),
			want(notRequired + `|merged Add this branch to the targets of the ruleset "Gate", which has only refs/heads/master.`)},
		{"disabled and with no target", rules(ruleset{Name: "Gate", Checks: pinned, Enforcement: "disabled", Include: []string{}}), want(notRequired + "|to Active|which has none")},
		{"excluded by the organisation", rules(ruleset{Name: "All", Inherited: true, Checks: pinned, Exclude: []string{"refs/heads/ma*"}}),
			want(notRequired + `|merged Remove the exclusion refs/heads/ma* from the targets of the organisation's ruleset "All"`)},
		{"the nearer of two", rules(ruleset{Name: "Gate", Checks: pinned, Enforcement: "disabled"}, ruleset{Name: "Old", Checks: pinned, Enforcement: "disabled", Include: []string{}}),
			want(notRequired + `|"Gate"`)},
		{"while observing", with("mode: observe"), want("warning|Before you enforce")},
		{"while the contract is broken", with("mood: observe"), want(notRequired)},
		{"the preview", rules(ruleset{Checks: []githubtest.Required{{Name: "exitcheck (preview)"}}}), want("problem|never posted", notRequired)},
		{"on one of two", all(releases, rules(sound)), want("ok|[main]", "problem|[release/1]", "warning|release/new")},
		{"on both", all(releases, rules(ruleset{Checks: pinned, Include: []string{"~DEFAULT_BRANCH", "refs/heads/release/*"}})), want("ok", "ok|[release/1]")},
		{"where the organisation guards", func(w *world) {
			w.organisation("version: 1\nbranches: [stable]")
			w.branch("stable")
			w.repo.AddRuleset(sound)
		}, want("ok|[main]", "problem|[stable]")},
		{"on a free plan", func(w *world) { w.repo.UseFreePlan() }, want("problem|paid plan")},
		{"unreadable", func(w *world) { w.fail("/rules/branches", http.StatusForbidden) }, want("failed|[main]")},
	})
}

func TestPinned(t *testing.T) {
	elsewhere := []githubtest.Required{{Name: "exitcheck", App: 15368}}
	tell(t, "pinned", []story{
		{"to this App", rules(sound), want("ok")},
		{"in one of two rulesets", rules(ruleset{Checks: unpinned}, sound), want("ok")},
		{"to none", rules(ruleset{Checks: unpinned}), want("problem|not pinned|id 4242")},
		{"to another as well", rules(sound, ruleset{Name: "Old", Checks: elsewhere}), want(`problem|"Old"|id 15368`)},
		{"classic, to this App", classic(githubtest.Protection{Checks: pinned}), want("ok")},
		{"classic, to none", classic(githubtest.Protection{Checks: unpinned}), want("problem|not pinned")},
		{"classic, to any", classic(githubtest.Protection{Checks: []githubtest.Required{{Name: "exitcheck", App: -1}}}), want("problem|not pinned")},
		{"classic, not shown", classic(githubtest.Protection{Checks: pinned, NamesOnly: true}), want("unknown")},
	})
}

func TestUpToDate(t *testing.T) {
	loose := ruleset{Checks: pinned}
	tell(t, "up to date", []story{
		{"strict", rules(sound), want("ok|up to date")},
		{"a queue", rules(loose, ruleset{MergeQueue: true}), want("ok|merge queue")},
		{"neither", rules(loose), want("problem")},
		{"strict about no check", rules(loose, ruleset{UpToDate: true}), want("problem")},
		{"classic", classic(githubtest.Protection{Checks: pinned}), want("unknown|does not show")},
	})
}

func TestForcePush(t *testing.T) {
	open := ruleset{Checks: pinned, AllowForcePush: true, AllowDeletion: true}
	tell(t, "force push", []story{
		{"blocked", rules(sound), want("ok")},
		{"allowed", rules(open), want("problem|force pushes are allowed|Block force pushes")},
		{"blocked by another ruleset", rules(open, ruleset{Name: "History"}), want("ok")},
		{"while observing", all(with("mode: observe"), rules(open)), want("warning|Before you enforce")},
		{"deletion", all(with("branches: [main, stable]"), branches("stable"), rules(ruleset{Checks: pinned, Include: []string{"~ALL"}, AllowDeletion: true})),
			want("ok|[main]", "problem|[stable]|can be deleted")},
		{"classic", classic(githubtest.Protection{Checks: pinned}), want("unknown|does not show")},
	})
}

func TestMergeQueue(t *testing.T) {
	queue := rules(ruleset{Checks: pinned, MergeQueue: true})
	grouped := files{ciFile: "on: [pull_request, merge_group]\njobs: {test: {name: Unit}}"}
	analysed := func(w *world) { w.repo.Analyse(githubtest.Analysis{SARIF: sarif, Workflow: "ci.yml"}) }
	tell(t, "merge queue", []story{
		{"no queue", all(rules(sound), with(regression)), nil},
		{"runs", all(queue, with(regression, grouped)), want("ok|ci.yml")},
		{"does not run", all(queue, with(regression)), want("problem|merge_group")},
		{"a scan runs", all(queue, with(scanned, grouped), analysed), want("ok")},
		{"a scan does not", all(queue, with(scanned), analysed), want("problem")},
		{"a scan of unknown origin", all(queue, with(scanned)), want("unknown")},
		{"checks", all(queue, with("conditions: [ci: {checks: [name: Unit (linux), {name: Unit, app: other}]}]", grouped)), want("ok|ci.yml", `unknown|"Unit"`)},
	})
}

func TestBypass(t *testing.T) {
	tell(t, "bypass", []story{
		{"nobody", rules(sound), want("ok|nobody")},
		{"some", rules(ruleset{Checks: pinned, ShowBypass: true, Bypass: []string{"OrganizationAdmin", "Team"}}), want("warning|the organisation's owners (always), Team 1")},
		{"hidden", rules(ruleset{Checks: pinned, Bypass: []string{"Team"}}), want("unknown|only to those who can edit it")},
		{"classic, administrators", classic(githubtest.Protection{Checks: pinned}), want("warning|administrators")},
		{"classic, nobody", classic(githubtest.Protection{Checks: pinned, AdminsToo: true}), want("ok")},
	})
}

func TestUnguarded(t *testing.T) {
	everywhere := rules(ruleset{Name: "Gate", Checks: pinned, Include: []string{"~ALL"}})
	tell(t, "unguarded", []story{
		{"free", all(rules(sound), branches("develop", "feature/a#1")), want("ok|: 2")},
		{"blocked", all(everywhere, branches("develop", "feature/a#1")), want("problem|for ever|develop, feature/a#1", "warning")},
		{"blocked by classic protection", all(branches("develop"), func(w *world) { w.repo.Protect("develop", githubtest.Protection{Checks: pinned}) }), want("problem|classic protection|develop")},
		{"a new one would be", everywhere, want("warning|a new branch")},
		{"all are guarded", all(everywhere, branches("develop"), with(`branches: ["**"]`)), nil},
		{"too many", func(w *world) {
			for i := range 51 {
				w.branch(fmt.Sprintf("b%02d", i))
			}
		}, want("unknown|limit of 50|b50", "ok|: 50")},
	})
}
