package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"exitcheck/contract"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/text/lazy"
)

// A checkSource is a ruleset, or classic protection, that requires a check.
type checkSource struct {
	github.RequiredCheck
	from    report.Text
	ruleset int64 // 0 for classic protection
}

// A branchRules is all that the App can see of what protects a branch.
type branchRules struct {
	rules   []github.Rule
	classic github.Protection
	sources []checkSource
}

func (b branchRules) requiring(check string) []checkSource {
	return slices.DeleteFunc(slices.Clone(b.sources), func(d checkSource) bool { return d.Name != check })
}

func describeSources(sources []checkSource) report.Text {
	var from []string
	for _, d := range sources {
		from = append(from, string(d.from))
	}
	return report.Text(strings.Join(slices.Compact(from), " and "))
}

// A rulesCheck compares GitHub's rules with the guarded branches.
type rulesCheck struct {
	*repository
	rulesets []github.Ruleset
}

func (r *repository) checkEnforcement(ctx context.Context) {
	say := r.about("required")
	rulesets, err := r.api.Rulesets(ctx)
	if errors.Is(err, github.ErrNoRules) {
		r.unenforced(say, r.DefaultBranch, sentence("the check cannot be required: %s", err.Error()), "Move to a paid plan, or make the repository public.")
		return
	} else if err != nil {
		say.unreadable(err, "the rulesets")
		return
	}
	check := rulesCheck{r, rulesets}
	for _, branch := range r.guarded {
		b, err := check.rulesOf(ctx, branch)
		if err != nil {
			say.on(branch).unreadable(err, "the branch's rules")
		} else if check.required(branch, b) {
			check.pinned(branch, b)
			check.upToDate(ctx, branch, b)
			check.forcePush(branch, b)
			check.bypass(branch, b)
			check.autoApproval(branch, b)
		}
	}
	if r.layers != nil && !r.GuardedOnly {
		check.unguarded(ctx)
		check.futureBranches(ctx)
	}
}

func (r rulesCheck) rulesOf(ctx context.Context, branch string) (b branchRules, err error) {
	if b.rules, err = r.api.Rules(ctx, branch); err == nil && slices.Contains(r.branches, branch) {
		b.classic, err = r.api.Protection(ctx, branch)
	}
	for _, rule := range b.rules {
		for _, check := range rule.Checks {
			b.sources = append(b.sources, checkSource{check, sentence(`the ruleset "%s"`, r.ruleset(rule.Ruleset).Name), rule.Ruleset})
		}
	}
	for _, check := range b.classic.Checks {
		b.sources = append(b.sources, checkSource{RequiredCheck: check, from: "classic protection"})
	}
	return b, err
}

// ruleset returns one by its id. Of one that GitHub did not list, only that is known.
func (r rulesCheck) ruleset(id int64) github.Ruleset {
	if i := slices.IndexFunc(r.rulesets, func(r github.Ruleset) bool { return r.ID == id }); i >= 0 {
		return r.rulesets[i]
	}
	return github.Ruleset{Name: fmt.Sprint(id)}
}

func requiresCheck(ruleset github.Ruleset) bool {
	return slices.ContainsFunc(ruleset.Rules, func(rule github.Rule) bool {
		return slices.ContainsFunc(rule.Checks, func(check github.RequiredCheck) bool { return check.Name == report.RequiredCheck })
	})
}

// unenforced reports a gap in GitHub's rules, which is no problem yet where every layer only observes.
func (r *repository) unenforced(say reporter, branch string, message, fix report.Text) {
	enforced := func(layer contract.Layer) bool {
		return layer.Enforces(r.subject) && r.layerGuards(layer, branch)
	}
	if r.layers == nil || slices.ContainsFunc(r.layers, enforced) {
		say.problem("%s", message).fix("%s", fix)
	} else {
		say.warning("%s", message).fix("Before you enforce a contract here: %s", fix)
	}
}

func (r rulesCheck) required(branch string, b branchRules) bool {
	say := r.about("required").on(branch)
	if previews := b.requiring(report.PreviewCheck); len(previews) > 0 {
		say.problem(`%s requires "%s", which is never posted for a guarded branch`, describeSources(previews), report.PreviewCheck).fix(`Require "%s" in its place.`, report.RequiredCheck)
	}
	if sources := b.requiring(report.RequiredCheck); len(sources) > 0 {
		say.ok("the check is required by %s", describeSources(sources))
		return true
	}
	r.unenforced(say, branch, "the check is not required, so a rejected change can be merged", r.fixNotRequired(branch))
	return false
}

// fixNotRequired names the ruleset that is nearest to requiring the check on a branch, and only what that lacks.
func (r rulesCheck) fixNotRequired(branch string) report.Text {
	matches := func(pattern string) bool {
		return pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == r.DefaultBranch || doublestar.MatchUnvalidated(pattern, "refs/heads/"+branch)
	}
	var fewest []report.Text
	for _, ruleset := range r.rulesets {
		var steps []report.Text
		name := sentence(`the ruleset "%s"`, ruleset.Name)
		if ruleset.Inherited {
			name = sentence(`the organisation's ruleset "%s"`, ruleset.Name)
		}
		if ruleset.Enforcement != "active" {
			steps = append(steps, sentence(`Set the enforcement status of %s to Active; it is "%s".`, name, ruleset.Enforcement))
		}
		if len(ruleset.Include) == 0 {
			steps = append(steps, sentence("Add this branch to the targets of %s, which has none.", name))
		} else if !slices.ContainsFunc(ruleset.Include, matches) {
			steps = append(steps, sentence("Add this branch to the targets of %s, which has only %s.", name, ruleset.Include))
		}
		if i := slices.IndexFunc(ruleset.Exclude, matches); i >= 0 {
			steps = append(steps, sentence("Remove the exclusion %s from the targets of %s.", ruleset.Exclude[i], name))
		}
		if requiresCheck(ruleset) && len(steps) > 0 && (fewest == nil || len(steps) < len(fewest)) {
			fewest = steps
		}
	}
	if fewest == nil {
		return sentence(`Add a ruleset for this branch that requires the check "%s" from the App %s, on up-to-date branches: %s/%s/settings/rules`, report.RequiredCheck, r.slug, r.App.WebURL(), r.subject)
	}
	fix := fewest[0]
	for _, step := range fewest[1:] {
		fix += " " + step
	}
	return fix
}

func (r rulesCheck) pinned(branch string, b branchRules) {
	say, sources := r.about("pinned").on(branch), b.requiring(report.RequiredCheck)
	fix := sentence("Choose the App %s (id %d) as the check's source.", r.slug, r.App.ID())
	other := slices.IndexFunc(sources, func(d checkSource) bool { return d.AppID != 0 && d.AppID != r.App.ID() })
	switch {
	case other >= 0:
		say.problem("%s takes the check only from another App (id %d), so this one cannot pass it", sources[other].from, sources[other].AppID).fix("%s", fix)
	case slices.ContainsFunc(sources, func(d checkSource) bool { return d.AppID != 0 }):
		say.ok("only this App can pass the check")
	case !b.classic.PinsShown && slices.ContainsFunc(sources, func(d checkSource) bool { return d.ruleset == 0 }):
		say.unknown("GitHub does not show from which App classic protection takes the check").fix("Look at the branch's protection. %s", fix)
	default:
		r.unenforced(say, branch, "the check is not pinned, so any workflow or writer can pass it by posting one of that name", fix)
	}
}

func (r rulesCheck) upToDate(ctx context.Context, branch string, b branchRules) {
	const fix report.Text = `Turn on "Require branches to be up to date before merging", or "Require merge queue".`
	switch say := r.about("up to date").on(branch); {
	case slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.MergeQueue }):
		say.ok("a merge queue has each merged tree judged")
		r.checkMergeQueue(ctx, branch)
	case slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.UpToDate }):
		say.ok("a pull request must be up to date, so the judged tree is the merged one")
	case b.classic.Enabled:
		say.unknown("GitHub does not show an App whether classic protection asks for up-to-date branches or a merge queue").fix("Look at the branch's protection, or move it to a ruleset. %s", fix)
	default:
		r.unenforced(say, branch, "a pull request can be merged onto a tip that it was not judged against", fix)
	}
}

// forcePush checks that a branch cannot be moved to just any commit that has passed, which would undo later merges.
func (r rulesCheck) forcePush(branch string, b branchRules) {
	const fix report.Text = `Turn on "Block force pushes" and "Restrict deletions" in the ruleset.`
	noForce := slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.BlocksForcePush })
	// GitHub never lets the default branch be deleted.
	noDeletion := branch == r.DefaultBranch || slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.BlocksDeletion })
	switch say := r.about("force push").on(branch); {
	case noForce && noDeletion:
		say.ok("the branch cannot be force-pushed or deleted")
	case b.classic.Enabled:
		say.unknown("GitHub does not show an App whether classic protection allows force pushes or deletion").fix(`Look at the branch's protection, and leave "Allow force pushes" and "Allow deletions" off.`)
	case !noForce:
		r.unenforced(say, branch, "force pushes are allowed, so a writer can reset the branch to any commit that has passed the check", fix)
	default:
		r.unenforced(say, branch, "the branch can be deleted, so a writer can make it again at any commit that has passed the check", fix)
	}
}

var actorTypes = map[string]string{"OrganizationAdmin": "the organisation's owners", "DeployKey": "deploy keys"}

func (r rulesCheck) bypass(branch string, b branchRules) {
	const fix = "Let only people bypass it, and nobody whose token an agent holds. exitcheck audit lists the merges that bypassed the check."
	say := r.about("bypass").on(branch)
	for _, d := range b.requiring(report.RequiredCheck) {
		ruleset := r.ruleset(d.ruleset)
		var actors []string
		for _, actor := range ruleset.Bypass {
			name, ok := actorTypes[actor.Type]
			if !ok {
				name = fmt.Sprint(actor.Type, " ", actor.ID)
			}
			actors = append(actors, name+" ("+actor.Mode+")")
		}
		switch {
		case d.ruleset == 0 && !b.classic.AdminsToo:
			say.warning("administrators can bypass classic protection, and so can an agent with an administrator's token").fix(`Turn on "Do not allow bypassing the above settings".`)
		case d.ruleset != 0 && !ruleset.BypassShown:
			say.unknown("GitHub shows who can bypass %s only to those who can edit it", d.from).fix("Read the ruleset's bypass list yourself. " + fix)
		case len(actors) > 0:
			say.warning("%s can be bypassed by %s", d.from, actors).fix(fix)
		default:
			say.ok("nobody can bypass %s", d.from)
		}
	}
}

const fixUnguarded = `Take the branch out of that rule, or guard it by adding it to "branches" in the contract.`

func (r rulesCheck) unguarded(ctx context.Context) {
	say := r.about("unguarded")
	branches := slices.DeleteFunc(slices.Clone(r.branches), r.guards)
	// Lasting branches tend to have the plainest names.
	slices.SortStableFunc(branches, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if len(branches) > maxUnguarded {
		say.unknown("past the limit of %d branches, these were not checked: %s", maxUnguarded, branches[maxUnguarded:]).fix("Delete old branches, or check for yourself that no rule requires the check on these.")
		branches = branches[:maxUnguarded]
	}
	blocked := map[report.Text][]string{} // by what requires the check
	checked := 0
	for _, branch := range branches {
		b, err := r.rulesOf(ctx, branch)
		if err != nil {
			say.unreadable(err, "the rules of %s", branches[checked:])
			break
		}
		checked++
		if from := describeSources(b.requiring(report.RequiredCheck)); from != "" {
			blocked[from] = append(blocked[from], branch)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(blocked)) {
		say.problem("these branches are blocked for ever, because %s requires the check and it is posted only for guarded branches: %s", from, blocked[from]).fix(fixUnguarded)
	}
	if len(blocked) == 0 && checked > 0 {
		say.ok("the check is required on none of the other branches that were checked: %d", checked)
	}
}

var wildcards = lazy.Regexp(`(\*\*/)?\*+|~ALL`)

// futureBranches tries, for each pattern of the contract and of the rulesets, a name that no branch has yet.
func (r rulesCheck) futureBranches(ctx context.Context) {
	var patterns []string
	for _, layer := range r.layers {
		eachInclusion(layer.Branches, func(text string, _ contract.Patterns) { patterns = append(patterns, text) })
	}
	for _, ruleset := range r.rulesets {
		if ruleset.Enforcement == "active" && requiresCheck(ruleset) {
			patterns = append(patterns, ruleset.Include...)
		}
	}
	var names []string
	for _, pattern := range patterns {
		name := wildcards.ReplaceAllString(strings.TrimPrefix(pattern, "refs/heads/"), "new")
		if !strings.ContainsAny(name, `~?[{\`) && !slices.Contains(r.branches, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names[:min(len(names), maxGuarded)] {
		b, err := r.rulesOf(ctx, name)
		switch sources := b.requiring(report.RequiredCheck); {
		case err != nil:
			r.about("required").unreadable(err, "the rules for a new branch such as %s", name)
		case len(sources) > 0 && !r.guards(name):
			r.about("unguarded").warning("%s would block a new branch such as %s, which is not guarded", describeSources(sources), name).fix(fixUnguarded)
		case len(sources) == 0 && r.guards(name):
			r.about("required").warning("no ruleset would require the check on a new guarded branch such as %s", name).fix("Give the ruleset the patterns that the contract has.")
		}
	}
}
