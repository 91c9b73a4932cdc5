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
type controls struct{}

// controlsFacts record the patterns, so that a replay uses those of its day.
type controlsFacts struct {
	Paths    contract.Patterns `json:"paths"`    // in either letter case
	Anywhere contract.Patterns `json:"anywhere"` // as spelled: a page called docs/agents.md instructs nobody
	Linked   map[string]string `json:"linked,omitempty"`
}

var (
	controlPaths = mustPatterns(`
		.github/exitcheck.yml .github/exitcheck.yaml .github/exitcheck
		.github/workflows .github/actions .gitmodules
		CODEOWNERS .github/CODEOWNERS docs/CODEOWNERS
		AGENTS.md CLAUDE.md GEMINI.md .claude .claude.json .mcp.json .codex .gemini .cursor .cursorrules .agents
		.github/copilot .github/copilot-instructions.md .github/instructions .github/agents .github/prompts .github/skills .github/hooks
		.vscode/settings.json .vscode/mcp.json .vscode/tasks.json .devcontainer .devcontainer.json .husky .ripgreprc
		.openhands .devin .amazonq .kiro .aider.conf.yml .windsurf .windsurfrules .clinerules .junie`)
	controlsAnywhere = mustPatterns(`
		**/AGENTS.md **/AGENTS.override.md **/CLAUDE.md **/CLAUDE.local.md **/GEMINI.md
		**/.claude **/.codex **/.gemini **/.cursor **/.cursorrules **/.agents
		**/action.yml **/action.yaml`)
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

func (controls) project(ctx context.Context, r *reader) (facts controlsFacts, err error) {
	facts = controlsFacts{Paths: controlPaths, Anywhere: controlsAnywhere}
	if r.Target.holdsOrganisationLayer() {
		facts.Paths = slices.Concat(controlPaths, organisationLayer)
	}
	facts.Linked, err = r.linked(ctx, facts.Paths.Roots(), func(path string) bool { return facts.Paths.Guard(path) || facts.Anywhere.Match(path) })
	return facts, err
}

func (t Target) holdsOrganisationLayer() bool { return strings.HasSuffix(t.Repository, "/.github") }

// editsEnforcedLayer reports whether a change is to an organisation's layer that is rolled out to any repository.
// That seldom includes the one that holds it, where a mere warning would let an agent lift it from all the others.
func (c *Conditions) editsEnforcedLayer(p Projection) bool {
	layer := c.layer(contract.Organisation)
	return p.Target.holdsOrganisationLayer() && layer.Mode != "observe" && len(layer.EnforceIn) > 0 &&
		c.exemption(contract.Organisation, p.Target) == "" && slices.ContainsFunc(p.Changes, touches(organisationLayer))
}

func (controls) decide(facts controlsFacts, sc inputs) assessment {
	j := assessment{summary: "the gate's own inputs are untouched"}
	guarded := touches(facts.Paths)
	for _, f := range sc.Changes {
		if link := facts.Linked[change.Quote(f.Path)]; link != "" {
			j.findings = append(j.findings, forbiddenChange(f, "governs the gate or its agents: "+text.Code(link)+" is a link to it", ""))
		} else if guarded(f) || facts.Anywhere.Match(f.Path) {
			j.findings = append(j.findings, forbiddenChange(f, "governs the gate or its agents, and this change "+verb(f), ""))
		}
	}
	return j
}
