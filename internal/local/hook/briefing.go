package hook

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/judge/trace"
)

// A briefing takes room in the agent's context, so it is cut short.
const (
	maxBriefed   = 20 // conditions
	maxLineBytes = 300
)

// briefing tells an agent its task and conditions.
func (p *workspace) briefing() string {
	if p.fault != nil {
		return cannotJudge(deny, p.fault).text()
	}
	lines := []string{messagePrefix + "your work is accepted only if it meets the contract on " + code(p.base.Branch) + "."}
	var conditions []string
	for _, layer := range slices.Backward(p.layers) {
		if layer.Level == contract.Task {
			lines = append(lines, taskLine(layer))
		}
		for _, line := range conditionLines(layer) {
			if !p.enforces(layer) && (layer.Level != contract.Task || p.ifEnforced(deny) == "") {
				line += " (only observed)"
			}
			conditions = append(conditions, line)
		}
	}
	lines = append(lines, conditions[:min(len(conditions), maxBriefed)]...)
	if more := len(conditions) - maxBriefed; more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	commands := map[decision][]string{}
	for _, rule := range p.rules {
		if rule.enforced {
			commands[rule.decision] = append(commands[rule.decision], code(rule.text))
		}
	}
	if len(commands[deny]) > 0 {
		lines = append(lines, "Never run: "+strings.Join(commands[deny], ", ")+".")
	}
	if len(commands[ask]) > 0 {
		lines = append(lines, "Only with a person's consent: "+strings.Join(commands[ask], ", ")+".")
	}
	withGit := len(lines) // the lines from here on have the agent write to .git
	if p.task == "" && slices.ContainsFunc(p.layers, func(l contract.Layer) bool { return l.RequireTask }) {
		lines = append(lines, "A task is required: put its ID in the branch's name, or a line `Task: ID` in a commit message.")
	}
	if slices.ContainsFunc(p.layers, func(l contract.Layer) bool { return l.RequireTrace }) {
		lines = append(lines, "A trace is required: run `exitcheck trace push` before each `git push`.")
	}
	if p.conditions != nil && slices.ContainsFunc(p.conditions.Describe(), func(d checks.Description) bool { return d.Crossed != nil }) {
		lines = append(lines, "A change to product code needs a test that fails without it. Commit, then run `exitcheck prove -- TEST COMMAND`, "+
			"such as `exitcheck prove -- go test -json ./...`. If the command writes a JUnit file, put `--report FILE` before the `--`.")
	}
	if len(lines) > withGit && adapters[p.options.Agent].sandboxed {
		lines = slices.Insert(lines, withGit, "Your sandbox may keep .git read-only. If so, do not branch, commit or push, or run `exitcheck trace push` or `exitcheck prove`: "+
			"name those steps in your last message, for the person to take.")
	}
	return strings.Join(append(lines, "Changes to the contract, workflows or agents' settings need a person. `exitcheck check` gives the verdict at any time.", escalationAdvice), "\n")
}

func taskLine(layer contract.Layer) string {
	line := "Task " + code(layer.TaskID())
	if layer.Task.Title != "" {
		line += ": " + report.Visible(trace.Clean(strings.TrimSuffix(layer.Task.Title, "."), maxLineBytes))
	}
	if layer.Task.Requirement != "" {
		line += ". Read its requirement, " + code(layer.Task.Requirement)
	}
	return line + "."
}

// conditionLines gives each condition as it is written, on one line: the contract's own words are the shortest.
func conditionLines(layer contract.Layer) (lines []string) {
	var file struct{ Conditions yaml.Node }
	if yaml.Unmarshal([]byte(layer.Text), &file) != nil || len(layer.Conditions) == 0 {
		return nil
	}
	conditions := file.Conditions.Content
	if file.Conditions.Kind != yaml.SequenceNode {
		conditions = []*yaml.Node{&file.Conditions}
	}
	for _, condition := range conditions {
		line := strings.TrimSuffix(strings.TrimPrefix(oneLine(condition), "{"), "}")
		lines = append(lines, "- "+report.Visible(trace.Clean(line, maxLineBytes)))
	}
	return lines
}

func oneLine(node *yaml.Node) string {
	if node.Alias != nil {
		return oneLine(node.Alias)
	} else if node.Kind == yaml.ScalarNode {
		return node.Value
	}
	opening, closing, between := "[", "]", []string{", ", ", "}
	if node.Kind == yaml.MappingNode {
		opening, closing, between = "{", "}", []string{", ", ": "}
	}
	text := opening
	for i, child := range node.Content {
		if len(text) > maxLineBytes {
			break
		} else if i > 0 {
			text += between[i%2]
		}
		text += oneLine(child)
	}
	return text + closing
}
