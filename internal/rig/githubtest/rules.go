package githubtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

var rulesRoutes = []*route{
	on("GET "+inRepo+"/rules/branches/{branch}", read("metadata"), (*Server).listRules),
	on("GET "+inRepo+"/rulesets", read("metadata"), (*Server).listRulesets),
	on("GET "+inRepo+"/rulesets/{ruleset_id}", read("metadata"), (*Server).getRuleset),
	on("GET "+inRepo+"/branches/{branch}", read("contents"), (*Server).getProtectedBranch),

	on("GET /app/hook/config", appOnly, (*Server).getHookConfig),
	on("GET /orgs/{org}/teams/{team_slug}/members", read("members"), (*Server).listTeamMembers),
	on("GET "+inRepo+"/git/matching-refs/{ref}", read("contents"), (*Server).listMatchingRefs),
	on("GET "+inRepo+"/actions/workflows/{workflow_id}", read("actions"), (*Server).getWorkflow),
}

// settings are what a repository's administrators have set. They hold back only an auto-merge.
type settings struct {
	rulesets    []*Ruleset
	protections map[string]Protection // by branch
	freePlan    bool
	disabled    []string // workflows, by file name
}

// Required is a required check. An App of 0 lets anyone post it.
type Required struct {
	Name string
	App  int64
}

// Ruleset is a ruleset for branches. Besides what it asks for, it holds a rule
// that go-github cannot decode.
type Ruleset struct {
	Name        string
	Include     []string // patterns of refs, or ~ALL; nil means ~DEFAULT_BRANCH
	Exclude     []string
	Enforcement string // default "active"
	Inherited   bool   // it is the organisation's

	Checks               []Required
	UpToDate, MergeQueue bool
	Approvals            int // how many approving reviews it requires

	AllowForcePush, AllowDeletion bool // GitHub's form blocks both unless told otherwise

	Bypass     []string // types of actor, such as "OrganizationAdmin"
	ShowBypass bool     // as GitHub does only for those who can edit the ruleset

	id   int64
	repo *Repo
}

// AddRuleset gives the repository a ruleset.
func (r *Repo) AddRuleset(ruleset Ruleset) {
	defer r.server.edit()()
	r.addRuleset(ruleset)
}

func (r *Repo) addRuleset(ruleset Ruleset) (id int64) {
	ruleset.id, ruleset.repo, ruleset.Enforcement = r.server.newID(), r, cmp.Or(ruleset.Enforcement, "active")
	if ruleset.Include == nil {
		ruleset.Include = []string{"~DEFAULT_BRANCH"}
	}
	r.settings.rulesets = append(r.settings.rulesets, &ruleset)
	return ruleset.id
}

// UseFreePlan makes the routes of rulesets answer 403, as for a private repository on GitHub Free.
func (r *Repo) UseFreePlan() {
	defer r.server.edit()()
	r.settings.freePlan = true
}

func upgradeNeeded() reply {
	return errorReply(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
}

func (set *Ruleset) covers(branch string) bool {
	matches := func(pattern string) bool {
		return pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == set.repo.defaultBranch || doublestar.MatchUnvalidated(pattern, heads+branch)
	}
	return slices.ContainsFunc(set.Include, matches) && !slices.ContainsFunc(set.Exclude, matches)
}

func (set *Ruleset) source() (kind, name string) {
	if set.Inherited {
		return organisation, set.repo.owner.login
	}
	return "Repository", set.repo.fullName()
}

func (set *Ruleset) rulesJSON() []object {
	rules := []object{{"type": "copilot_code_review", "parameters": object{"review_on_push": true}}}
	if len(set.Checks) > 0 || set.UpToDate {
		rules = append(rules, object{"type": "required_status_checks", "parameters": object{
			"strict_required_status_checks_policy": set.UpToDate,
			"required_status_checks": objects(set.Checks, func(check Required) object {
				if check.App == 0 {
					return object{"context": check.Name}
				}
				return object{"context": check.Name, "integration_id": check.App}
			}),
		}})
	}
	if !set.AllowForcePush {
		rules = append(rules, object{"type": "non_fast_forward"})
	}
	if !set.AllowDeletion {
		rules = append(rules, object{"type": "deletion"})
	}
	if set.Approvals > 0 {
		rules = append(rules, object{"type": "pull_request", "parameters": object{
			"required_approving_review_count": set.Approvals, "dismiss_stale_reviews_on_push": false, "require_code_owner_review": false,
			"require_last_push_approval": false, "required_review_thread_resolution": false,
		}})
	}
	if set.MergeQueue {
		rules = append(rules, object{"type": "merge_queue", "parameters": object{
			"check_response_timeout_minutes": 60, "grouping_strategy": "ALLGREEN", "merge_method": "MERGE",
			"max_entries_to_build": 5, "max_entries_to_merge": 5, "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 5,
		}})
	}
	return rules
}

func (set *Ruleset) briefJSON() object {
	kind, source := set.source()
	return object{"id": set.id, "name": set.Name, "target": "branch", "source_type": kind, "source": source, "enforcement": set.Enforcement}
}

func (set *Ruleset) json() object {
	whole := set.briefJSON().with(object{
		"rules": set.rulesJSON(), "current_user_can_bypass": "never",
		"conditions": object{"ref_name": object{"include": set.Include, "exclude": append([]string{}, set.Exclude...)}},
	})
	if set.ShowBypass {
		whole["bypass_actors"] = objects(set.Bypass, func(kind string) object {
			return object{"actor_type": kind, "actor_id": 1, "bypass_mode": "always"}
		})
	}
	return whole
}

func (s *Server) listRules(q *request) reply {
	if q.repo.settings.freePlan {
		return upgradeNeeded()
	}
	var rules []object
	for _, set := range q.repo.settings.rulesets {
		if set.Enforcement != "active" || !set.covers(q.params["branch"]) {
			continue
		}
		kind, source := set.source()
		for _, rule := range set.rulesJSON() {
			rules = append(rules, rule.with(object{"ruleset_id": set.id, "ruleset_source_type": kind, "ruleset_source": source}))
		}
	}
	return listReply(q, "", rules, func(rule object) object { return rule })
}

func (s *Server) listRulesets(q *request) reply {
	if q.repo.settings.freePlan {
		return upgradeNeeded()
	}
	return listReply(q, "", q.repo.settings.rulesets, (*Ruleset).briefJSON)
}

func (s *Server) getRuleset(q *request) reply {
	return itemReply(find(q.repo.settings.rulesets, func(set *Ruleset) bool { return set.id == q.id("ruleset_id") }), (*Ruleset).json)
}

// Protection is classic branch protection.
type Protection struct {
	Checks    []Required
	AdminsToo bool
	NamesOnly bool // the checks are shown without their Apps, as by older servers
}

// Protect gives a branch classic protection.
func (r *Repo) Protect(branch string, protection Protection) {
	defer r.server.edit()()
	if r.settings.protections == nil {
		r.settings.protections = map[string]Protection{}
	}
	r.settings.protections[branch] = protection
}

func (s *Server) getProtectedBranch(q *request) reply {
	answer, branch := s.getBranch(q), object{}
	if answer.status != http.StatusOK {
		return answer
	}
	must(json.Unmarshal(answer.body, &branch))
	return jsonReply(http.StatusOK, branch.with(q.repo.protectionJSON(q.params["branch"])))
}

// protectionJSON is the summary that a branch's readers get.
func (r *Repo) protectionJSON(branch string) object {
	p, enabled := r.settings.protections[branch]
	level := "non_admins"
	switch {
	case len(p.Checks) == 0:
		level = "off"
	case p.AdminsToo:
		level = "everyone"
	}
	names, checks := []string{}, []object{}
	for _, check := range p.Checks {
		if names = append(names, check.Name); !p.NamesOnly {
			checks = append(checks, object{"context": check.Name, "app_id": orNull(check.App)})
		}
	}
	return object{"protected": enabled, "protection": object{
		"enabled": enabled, "required_status_checks": object{"enforcement_level": level, "contexts": names, "checks": checks},
	}}
}
