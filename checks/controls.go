package checks

import (
	"context"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
)

// controls calls a person when a change touches the gate's own inputs.
type controls struct{ of *Conditions }

// controlsFacts record the patterns, so that a replay uses those of its day.
type controlsFacts struct {
	Paths    contract.Patterns `json:"paths"`    // in either letter case
	Anywhere contract.Patterns `json:"anywhere"` // as spelled: a page called docs/agents.md instructs nobody
	Linked   map[string]string `json:"linked,omitempty"`

	// Each layer has a list of its own, so that an exclusion in one cannot undo another.
	Also     []contract.Patterns `json:"also,omitempty"`
	Observed []contract.Patterns `json:"observed,omitempty"` // from layers that only observe

	Instructions []string `json:"instructions,omitempty"` // the quoted paths of the changes that only warn
}

var (
	gatePaths = mustPatterns(`
		.github/exitcheck.yml .github/exitcheck.yaml .github/exitcheck
		.github/workflows .github/actions .gitmodules
		CODEOWNERS .github/CODEOWNERS docs/CODEOWNERS
		.vscode/settings.json .vscode/mcp.json .vscode/tasks.json .devcontainer .devcontainer.json .husky .ripgreprc`)
	agentPaths = mustPatterns(`
		AGENTS.md CLAUDE.md GEMINI.md .claude .claude.json .mcp.json .codex .gemini .cursor .cursorrules .agents
		.github/copilot .github/copilot-instructions.md .github/instructions .github/agents .github/prompts .github/skills .github/hooks
		.openhands .devin .amazonq .kiro .aider.conf.yml .windsurf .windsurfrules .clinerules .junie`)
	controlsAnywhere = mustPatterns(`
		**/AGENTS.md **/AGENTS.override.md **/CLAUDE.md **/CLAUDE.local.md **/GEMINI.md
		**/.claude **/.codex **/.gemini **/.cursor **/.cursorrules **/.agents
		**/action.yml **/action.yaml **/appa.toml **/*.appa.toml`)
	organisationLayer = mustPatterns(`exitcheck.yml exitcheck.yaml`)
)

func mustPatterns(texts string) contract.Patterns {
	var list contract.Patterns
	for _, text := range strings.Fields(texts) {
		var p contract.Pattern
		if err := p.UnmarshalText([]byte(text)); err != nil {
			panic(err)
		}
		list = append(list, p)
	}
	return list
}

func (controls) describe(d *Description) { d.ByPath = true }

func (c controls) project(ctx context.Context, r *reader) (facts controlsFacts, err error) {
	warn, also, observed := c.of.controlSettings(r.Target)
	own := gatePaths
	if r.Target.holdsOrganisationLayer() {
		own = slices.Concat(gatePaths, organisationLayer)
	}
	facts = controlsFacts{Paths: slices.Concat(own, agentPaths), Anywhere: controlsAnywhere, Also: also, Observed: observed}
	roots := slices.Concat(facts.Paths, slices.Concat(also...)).Roots()
	strict := func(path string) bool {
		return own.Guard(path) || slices.ContainsFunc(also, func(list contract.Patterns) bool { return list.Guard(path) })
	}
	guarded := func(path string) bool { return strict(path) || agentPaths.Guard(path) || controlsAnywhere.Match(path) }
	if facts.Linked, err = r.linked(ctx, roots, guarded); err != nil || !warn {
		return facts, err
	}

	// A file can have several names through links, and the strictest decides.
	bound, err := r.linked(ctx, roots, func(path string) bool {
		return strict(path) || guarded(path) && !plainInstructions.Match(path) && !prose.Match(path)
	})
	for _, f := range r.changes {
		quoted, name := change.Quote(f.Path), f.Path
		if link := facts.Linked[quoted]; link != "" && !guarded(name) {
			name = change.Unquote(link)
		}
		if guarded(name) && !strict(f.Path) && bound[quoted] == "" && r.onlyInstructs(ctx, f, name) {
			facts.Instructions = append(facts.Instructions, quoted)
		}
	}
	return facts, err
}

func (t Target) holdsOrganisationLayer() bool { return strings.HasSuffix(t.Repository, "/.github") }

// editsEnforcedLayer reports whether a change is to an organisation's layer that is rolled out to any repository.
// That seldom includes the one that holds it, where a mere warning would let an agent lift it from all the others.
func (c *Conditions) editsEnforcedLayer(p Projection) bool {
	layer := c.layer(contract.Organisation)
	return p.Target.holdsOrganisationLayer() && !layer.Observes() && len(layer.EnforceIn) > 0 &&
		c.exemption(contract.Organisation, p.Target) == "" && slices.ContainsFunc(p.Changes, touches(organisationLayer))
}

func (controls) decide(facts controlsFacts, sc inputs) assessment {
	j := assessment{summary: "the gate's own inputs are untouched"}
	guarded, observed := touchesAny(append([]contract.Patterns{facts.Paths}, facts.Also...)), touchesAny(facts.Observed)
	warn := func(f change.File, message string) {
		finding := pathFinding(f.Path, message+", and this change "+verb(f), "")
		finding.Status = Warned
		j.findings = append(j.findings, finding)
	}
	for _, f := range sc.Changes {
		switch link := facts.Linked[change.Quote(f.Path)]; {
		case slices.Contains(facts.Instructions, change.Quote(f.Path)):
			warn(f, "instructs agents")
		case link != "":
			j.findings = append(j.findings, forbiddenChange(f, "governs the gate or its agents: "+text.Code(link)+" is a link to it", ""))
		case guarded(f) || facts.Anywhere.Match(f.Path):
			j.findings = append(j.findings, forbiddenChange(f, "governs the gate or its agents, and this change "+verb(f), ""))
		case observed(f):
			warn(f, "is under `controls` in a layer that only observes")
		}
	}
	return j
}
