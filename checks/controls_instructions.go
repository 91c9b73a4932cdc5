package checks

import (
	"context"
	"slices"
	"strings"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

var (
	// plainInstructions are read by agents as they stand, so they can grant nothing.
	plainInstructions = mustPatterns(`
		**/AGENTS.md **/AGENTS.override.md **/CLAUDE.md **/CLAUDE.local.md **/GEMINI.md
		**/.cursorrules .windsurfrules .github/copilot-instructions.md`)
	prose = mustPatterns(`**/*.md **/*.mdc`)

	frontMatter    = lazy.Regexp(`(?s)\A\s*---[^\n]*\n(.*?)(?:\n---[ \t]*(?:\n|\z)|\z)`)
	frontMatterKey = lazy.Regexp(`^\s*["']?([\w-]+)["']?\s*:`)

	// describingKeys say what a rule or a skill is and when it applies. Any other key may give it tools or hooks.
	describingKeys = []string{"name", "title", "description", "argument-hint", "when_to_use", "globs", "paths", "applyTo", "alwaysApply", "license", "version"}
)

// onlyInstructs reports whether a change to one of the agents' files, which they know by the given name,
// alters what they are told and not what they are allowed. A skill or a subagent can do both.
func (r *reader) onlyInstructs(ctx context.Context, f change.File, name string) bool {
	plain := plainInstructions.Match(name)
	if leadsElsewhere(f.Before) || leadsElsewhere(f.After) || !plain && !prose.Match(name) {
		return false
	}
	if r.Planned {
		return plain
	}
	sides := r.contents(ctx, []change.Edit{{Before: f.Before, After: f.After}})[0]
	return !sides.tooLarge && slices.Equal(grants(sides.old), grants(sides.new))
}

// grants returns the lines of a file's front matter that do more than describe it.
// It goes by lines, because agents also accept front matter that is not valid YAML.
func grants(file []byte) (lines []string) {
	found := frontMatter.FindStringSubmatch(strings.ReplaceAll(string(text.Decode(file)), "\r\n", "\n"))
	if found == nil {
		return nil
	}
	describing := false
	for line := range strings.SplitSeq(found[1], "\n") {
		indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "- ")
		if key := frontMatterKey.FindStringSubmatch(line); key != nil {
			describing = slices.Contains(describingKeys, key[1]) && (describing || !indented)
		} else if !indented && line != "" {
			describing = false
		}
		if !describing && line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// controlSettings joins the layers' settings for controls. Only enforced layers have a say, unless there is none.
// The paths that the other layers add are observed.
func (c *Conditions) controlSettings(target Target) (warn bool, also, observed []contract.Patterns) {
	anyEnforces, agree := c.anyEnforces(target), true
	for _, layer := range c.layers {
		var own []contract.Patterns
		if len(layer.Controls.Also) > 0 {
			own = append(own, layer.Controls.Also)
		}
		switch choice := layer.Controls.Instructions; {
		case c.exemption(layer.Level, target) != "":
		case anyEnforces && !c.enforces(layer.Level, target):
			observed = append(observed, own...)
		case layer.Level == contract.Task: // it can only tighten
			also, agree = append(also, own...), agree && choice != "escalate"
		default:
			also, warn, agree = append(also, own...), true, agree && choice == "warn"
		}
	}
	return warn && agree, also, observed
}
