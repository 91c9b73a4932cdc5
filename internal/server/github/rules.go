package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v66/github"
)

// ErrNoRules means that the owner's plan has no rulesets for this repository.
var ErrNoRules = errors.New("the owner's plan has no rulesets or branch protection for private repositories")

// A RequiredCheck is a check that must pass before a branch moves.
type RequiredCheck struct {
	Name  string
	AppID int64 // of the App that it is pinned to; 0 if anyone may post it
}

// A Rule is one rule of a ruleset. Only the kinds that have a field here are told apart.
type Rule struct {
	Ruleset    int64 // its id; 0 within a [Ruleset]
	Checks     []RequiredCheck
	UpToDate   bool // the checks must have run with the base's tip
	MergeQueue bool
	Approvals  int // how many approving reviews it requires

	BlocksForcePush, BlocksDeletion bool
}

// ruleReply stands in for go-github's rule, whose decoder fails on each type of rule that is newer than itself.
type ruleReply struct{ Rule }

func (r *ruleReply) UnmarshalJSON(data []byte) error {
	var rule struct {
		Type       string          `json:"type"`
		Ruleset    int64           `json:"ruleset_id"`
		Parameters json.RawMessage `json:"parameters"`
	}
	err := json.Unmarshal(data, &rule)
	r.Rule = Rule{Ruleset: rule.Ruleset, MergeQueue: rule.Type == "merge_queue", BlocksForcePush: rule.Type == "non_fast_forward", BlocksDeletion: rule.Type == "deletion"}
	if err == nil && rule.Type == "pull_request" && rule.Parameters != nil {
		var parameters gh.PullRequestRuleParameters
		err = json.Unmarshal(rule.Parameters, &parameters)
		r.Approvals = parameters.RequiredApprovingReviewCount
	}
	if err != nil || rule.Type != "required_status_checks" || rule.Parameters == nil {
		return err
	}
	var parameters gh.RequiredStatusChecksRuleParameters
	err = json.Unmarshal(rule.Parameters, &parameters)
	for _, check := range parameters.RequiredStatusChecks {
		r.Checks = append(r.Checks, RequiredCheck{check.Context, max(check.GetIntegrationID(), 0)})
	}
	r.UpToDate = parameters.StrictRequiredStatusChecksPolicy && len(r.Checks) > 0 // without a check, the setting has no effect
	return err
}

// Rules lists the active rules for a branch, which need not exist: those of the
// repository's rulesets and of its owner's. It may fail with [ErrNoRules].
func (r *Repo) Rules(ctx context.Context, branch string) ([]Rule, error) {
	rules, err := list(rawPages[ruleReply](ctx, r.client, r.route.to("rules", "branches", branch), nil), func(reply ruleReply) Rule { return reply.Rule })
	return rules, rulesError(err)
}

// rulesError tells a plan's limit from a missing permission. Both are a 403, and only the words differ.
func rulesError(err error) error {
	if answer, ok := hasStatus(err, http.StatusForbidden); ok && answer.mentions("upgrade to github") {
		return ErrNoRules
	}
	return err
}

// A Ruleset is a named set of rules for some branches.
type Ruleset struct {
	ID          int64
	Name        string
	Enforcement string   // active, evaluate or disabled
	Include     []string // patterns of refs, ~DEFAULT_BRANCH or ~ALL
	Exclude     []string
	Inherited   bool // from the organisation or the enterprise
	Rules       []Rule

	// GitHub shows who can bypass a ruleset only to those who can edit it.
	BypassShown bool
	Bypass      []BypassActor
}

// A BypassActor is someone whom a ruleset does not stop.
type BypassActor struct {
	Type string `json:"actor_type"` // such as Team, Integration or RepositoryRole
	ID   int64  `json:"actor_id"`
	Mode string `json:"bypass_mode"` // always, pull_request or exempt
}

// rulesetReply stands in for go-github's ruleset, which uses that decoder too.
type rulesetReply struct {
	ID          int64          `json:"id"`
	Name        string         `json:"name"`
	Target      string         `json:"target"`
	SourceType  string         `json:"source_type"`
	Enforcement string         `json:"enforcement"`
	Bypass      *[]BypassActor `json:"bypass_actors"`
	Rules       []ruleReply    `json:"rules"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
}

// Rulesets reads the rulesets for the repository's branches, its owner's too, whether
// or not they are active. It may fail with [ErrNoRules].
func (r *Repo) Rulesets(ctx context.Context) ([]Ruleset, error) {
	listed, err := list(rawPages[rulesetReply](ctx, r.client, r.route.to("rulesets"), nil), func(brief rulesetReply) rulesetReply { return brief })
	if err != nil {
		return nil, rulesError(err)
	}
	var rulesets []Ruleset
	for _, brief := range slices.DeleteFunc(listed, func(brief rulesetReply) bool { return brief.Target != "" && brief.Target != "branch" }) {
		full, err := rawGet[rulesetReply](ctx, r.client, r.route.to("rulesets", decimal(brief.ID)))
		if err != nil {
			return nil, err
		}
		ruleset := Ruleset{
			ID: full.ID, Name: full.Name, Enforcement: full.Enforcement, Inherited: full.SourceType != "" && full.SourceType != "Repository",
			Include: full.Conditions.RefName.Include, Exclude: full.Conditions.RefName.Exclude,
		}
		if ruleset.BypassShown = full.Bypass != nil; ruleset.BypassShown {
			ruleset.Bypass = *full.Bypass
		}
		for _, rule := range full.Rules {
			ruleset.Rules = append(ruleset.Rules, rule.Rule)
		}
		rulesets = append(rulesets, ruleset)
	}
	return rulesets, nil
}

// A Protection is as much of a branch's classic protection as its readers see.
// Whether it asks for up-to-date branches or a merge queue, only administrators do.
type Protection struct {
	Enabled   bool
	Checks    []RequiredCheck
	PinsShown bool // older servers give the checks' names alone
	AdminsToo bool // administrators cannot bypass the checks
}

// Protection returns the classic protection of a branch that exists.
func (r *Repo) Protection(ctx context.Context, branch string) (Protection, error) {
	// go-github v66 lacks "enabled" and "enforcement_level".
	reply, err := rawGet[struct {
		Protection struct {
			Enabled  bool `json:"enabled"`
			Required struct {
				Level    string                   `json:"enforcement_level"`
				Contexts []string                 `json:"contexts"`
				Checks   []gh.RequiredStatusCheck `json:"checks"`
			} `json:"required_status_checks"`
		} `json:"protection"`
	}](ctx, r.client, r.route.to("branches", branch))
	if err != nil {
		return Protection{}, err
	}
	required := reply.Protection.Required
	p := Protection{Enabled: reply.Protection.Enabled, PinsShown: len(required.Checks) > 0, AdminsToo: required.Level == "everyone"}
	switch {
	case required.Level == "off":
	case p.PinsShown:
		for _, check := range required.Checks {
			p.Checks = append(p.Checks, RequiredCheck{check.Context, max(check.GetAppID(), 0)}) // -1 stands for any App
		}
	default:
		for _, name := range required.Contexts {
			p.Checks = append(p.Checks, RequiredCheck{Name: name})
		}
	}
	return p, nil
}

// Branches lists the names of all branches. An empty repository has none.
func (r *Repo) Branches(ctx context.Context) (names []string, err error) {
	err = walk(func(page *gh.ListOptions) ([]*gh.Reference, *gh.Response, error) {
		page.PerPage = 0 // GitHub then sends the whole list at once
		return r.client.Git.ListMatchingRefs(ctx, r.owner, r.name, &gh.ReferenceListOptions{Ref: "heads", ListOptions: *page})
	}, func(ref *gh.Reference) bool {
		if name, ok := strings.CutPrefix(ref.GetRef(), "refs/heads/"); ok {
			names = append(names, name)
		}
		return true
	})
	if _, empty := hasStatus(err, http.StatusConflict); empty {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return names, nil
}
