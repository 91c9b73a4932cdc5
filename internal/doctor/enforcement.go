package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"exitcheck/contract"
	"exitcheck/internal/github"
)

const (
	requiredCheck = "exitcheck"
	previewCheck  = "exitcheck (preview)"
)

// A demand is one place that requires a check.
type demand struct {
	github.RequiredCheck
	from    string
	ruleset int64 // 0 for classic protection
}

// A branchRules is all that the App can see of what protects a branch.
type branchRules struct {
	rules   []github.Rule
	classic github.Protection
	demands []demand
}

func (b branchRules) demandsFor(check string) []demand {
	return slices.DeleteFunc(slices.Clone(b.demands), func(d demand) bool { return d.Name != check })
}

func origins(demands []demand) string {
	var from []string
	for _, d := range demands {
		from = append(from, d.from)
	}
	return strings.Join(slices.Compact(from), " and ")
}

// An inspection holds GitHub's rules against the guarded branches.
type inspection struct {
	*site
	rulesets []github.Ruleset
}

func (at *site) enforcement(ctx context.Context, clauses []clause) {
	say := at.about("required")
	rulesets, err := at.api.Rulesets(ctx)
	if errors.Is(err, github.ErrNoRules) {
		at.sayUnenforced(say, at.DefaultBranch, "the check cannot be required: "+err.Error(), "Move to a paid plan, or make the repository public.")
		return
	} else if err != nil {
		say.failed("the rulesets", err)
		return
	}
	in := inspection{at, rulesets}
	for _, branch := range at.guarded {
		b, err := in.rulesOf(ctx, branch)
		if err != nil {
			say.on(branch).failed("the branch's rules", err)
		} else if in.required(branch, b) {
			in.pinned(branch, b)
			in.upToDate(ctx, branch, b, clauses)
			in.bypass(branch, b)
		}
	}
	if at.layers != nil {
		in.unguarded(ctx)
		in.futureBranches(ctx)
	}
}

func (in inspection) rulesOf(ctx context.Context, branch string) (b branchRules, err error) {
	if b.rules, err = in.api.Rules(ctx, branch); err == nil && slices.Contains(in.branches, branch) {
		b.classic, err = in.api.Protection(ctx, branch)
	}
	for _, rule := range b.rules {
		for _, check := range rule.Checks {
			b.demands = append(b.demands, demand{check, "the ruleset " + quoted(in.ruleset(rule.Ruleset).Name), rule.Ruleset})
		}
	}
	for _, check := range b.classic.Checks {
		b.demands = append(b.demands, demand{RequiredCheck: check, from: "classic protection"})
	}
	return b, err
}

// ruleset returns one by its id. Of one that GitHub did not list, only that is known.
func (in inspection) ruleset(id int64) github.Ruleset {
	if i := slices.IndexFunc(in.rulesets, func(r github.Ruleset) bool { return r.ID == id }); i >= 0 {
		return in.rulesets[i]
	}
	return github.Ruleset{Name: fmt.Sprint(id)}
}

func holdsCheck(ruleset github.Ruleset) bool {
	return slices.ContainsFunc(ruleset.Rules, func(rule github.Rule) bool {
		return slices.ContainsFunc(rule.Checks, func(check github.RequiredCheck) bool { return check.Name == requiredCheck })
	})
}

// sayUnenforced reports a gap in GitHub's rules, which is no problem yet where every layer only observes.
func (at *site) sayUnenforced(say pen, branch, message, mend string) {
	enforced := func(layer contract.Layer) bool { return at.enforces(layer) && at.layerGuards(layer, branch) }
	if at.layers == nil || slices.ContainsFunc(at.layers, enforced) {
		say.problem(message, mend)
	} else {
		say.warning(message, "Before you enforce a contract here, "+strings.ToLower(mend[:1])+mend[1:])
	}
}

func (in inspection) required(branch string, b branchRules) bool {
	say := in.about("required").on(branch)
	if previews := b.demandsFor(previewCheck); len(previews) > 0 {
		say.problem(origins(previews)+" requires "+quoted(previewCheck)+", which is never posted for a guarded branch", "Require "+quoted(requiredCheck)+" in its place.")
	}
	if demands := b.demandsFor(requiredCheck); len(demands) > 0 {
		say.ok("the check is required by " + origins(demands))
		return true
	}
	mend := "Add a ruleset for this branch that requires the check " + quoted(requiredCheck) + " from the App " + code(in.slug) + ", on up-to-date branches: " + code(in.App.WebURL()+"/"+in.of+"/settings/rules")
	for _, ruleset := range in.rulesets {
		if holdsCheck(ruleset) {
			mend = "Make the ruleset " + quoted(ruleset.Name) + " active for this branch: its enforcement is " + quoted(ruleset.Enforcement) + ", and it targets " + listed(ruleset.Include) + "."
		}
	}
	in.sayUnenforced(say, branch, "the check is not required, so a rejected change can be merged", mend)
	return false
}

func (in inspection) pinned(branch string, b branchRules) {
	say, demands := in.about("pinned").on(branch), b.demandsFor(requiredCheck)
	mend := fmt.Sprintf("Choose the App %s (id %d) as the check's source.", code(in.slug), in.App.ID())
	other := slices.IndexFunc(demands, func(d demand) bool { return d.AppID != 0 && d.AppID != in.App.ID() })
	switch {
	case other >= 0:
		say.problem(fmt.Sprintf("%s takes the check only from another App (id %d), so this one cannot pass it", demands[other].from, demands[other].AppID), mend)
	case slices.ContainsFunc(demands, func(d demand) bool { return d.AppID != 0 }):
		say.ok("only this App can pass the check")
	case !b.classic.PinsShown && slices.ContainsFunc(demands, func(d demand) bool { return d.ruleset == 0 }):
		say.unknown("GitHub does not show from which App classic protection takes the check", "Look at the branch's protection. "+mend)
	default:
		in.sayUnenforced(say, branch, "the check is not pinned, so any workflow or writer can pass it by posting one of that name", mend)
	}
}

func (in inspection) upToDate(ctx context.Context, branch string, b branchRules, clauses []clause) {
	const mend = `Turn on "Require branches to be up to date before merging", or "Require merge queue".`
	switch say := in.about("up to date").on(branch); {
	case slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.MergeQueue }):
		say.ok("a merge queue has each merged tree judged")
		in.queue(ctx, branch, clauses)
	case slices.ContainsFunc(b.rules, func(rule github.Rule) bool { return rule.UpToDate }):
		say.ok("a pull request must be up to date, so the judged tree is the merged one")
	case b.classic.Enabled:
		say.unknown("GitHub does not show an App whether classic protection asks for up-to-date branches or a merge queue", "Look at the branch's protection, or move it to a ruleset. "+mend)
	default:
		in.sayUnenforced(say, branch, "a pull request can be merged onto a tip that it was not judged against", mend)
	}
}

var actorTypes = map[string]string{"OrganizationAdmin": "the organisation's owners", "DeployKey": "deploy keys"}

func (in inspection) bypass(branch string, b branchRules) {
	const mend = "Keep that to people, and to none whose token an agent holds. exitcheck audit shows what went round the check."
	say := in.about("bypass").on(branch)
	for _, d := range b.demandsFor(requiredCheck) {
		ruleset := in.ruleset(d.ruleset)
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
			say.warning("administrators can bypass classic protection, and so can an agent with the token of one", `Turn on "Do not allow bypassing the above settings".`)
		case d.ruleset != 0 && !ruleset.BypassShown:
			say.unknown("GitHub shows who can bypass "+d.from+" only to those who can edit it", "Read the ruleset's bypass list yourself. "+mend)
		case len(actors) > 0:
			say.warning(d.from+" can be bypassed by "+listed(actors), mend)
		default:
			say.ok("nobody can bypass " + d.from)
		}
	}
}

const mendUnguarded = `Take the branch out of that rule, or guard it by adding it to "branches" in the contract.`

func (in inspection) unguarded(ctx context.Context) {
	say := in.about("unguarded")
	branches := slices.DeleteFunc(slices.Clone(in.branches), in.guards)
	// Lasting branches tend to have the plainest names.
	slices.SortStableFunc(branches, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if len(branches) > maxUnguarded {
		say.unknown(fmt.Sprintf("past the limit of %d branches, these were not looked at: %s", maxUnguarded, listed(branches[maxUnguarded:])), "Delete old branches, or see for yourself that no rule requires the check on these.")
		branches = branches[:maxUnguarded]
	}
	blocked := map[string][]string{} // by what requires the check
	looked := 0
	for _, branch := range branches {
		b, err := in.rulesOf(ctx, branch)
		if err != nil {
			say.failed("the rules of "+listed(branches[looked:]), err)
			break
		}
		looked++
		if from := origins(b.demandsFor(requiredCheck)); from != "" {
			blocked[from] = append(blocked[from], branch)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(blocked)) {
		say.problem("blocked for ever, since "+from+" requires the check and it is posted only for guarded branches: "+listed(blocked[from]), mendUnguarded)
	}
	if len(blocked) == 0 && looked > 0 {
		say.ok(fmt.Sprintf("the check is required on none of the other branches that were looked at: %d", looked))
	}
}

var wildcards = regexp.MustCompile(`(\*\*/)?\*+|~ALL`)

// futureBranches tries, for each pattern of the contract and of the rulesets, a name that no branch has yet.
func (in inspection) futureBranches(ctx context.Context) {
	var patterns []string
	for _, layer := range in.layers {
		eachInclusion(layer.Branches, func(text string, _ contract.Patterns) { patterns = append(patterns, text) })
	}
	for _, ruleset := range in.rulesets {
		if ruleset.Enforcement == "active" && holdsCheck(ruleset) {
			patterns = append(patterns, ruleset.Include...)
		}
	}
	var names []string
	for _, pattern := range patterns {
		name := wildcards.ReplaceAllString(strings.TrimPrefix(pattern, "refs/heads/"), "new")
		if !strings.ContainsAny(name, `~?[{\`) && !slices.Contains(in.branches, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names[:min(len(names), maxGuarded)] {
		b, err := in.rulesOf(ctx, name)
		switch demands := b.demandsFor(requiredCheck); {
		case err != nil:
			in.about("required").failed("the rules for a new branch such as "+code(name), err)
		case len(demands) > 0 && !in.guards(name):
			in.about("unguarded").warning(origins(demands)+" would block a new branch such as "+code(name)+", which is not guarded", mendUnguarded)
		case len(demands) == 0 && in.guards(name):
			in.about("required").warning("no ruleset would require the check on a new guarded branch such as "+code(name), "Give the ruleset the patterns that the contract has.")
		}
	}
}
