package doctor

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/checks"
)

const workflowsFolder = ".github/workflows/"

// A workflow is what starts one, and the names of its jobs.
type workflow struct {
	On   triggers
	Jobs map[string]struct{ Name string }

	fault string // why it cannot be read
}

// triggers holds a workflow's events, each with its filters.
type triggers map[string]trigger

type trigger struct {
	Types, Branches, Tags, Paths words

	BranchesIgnore words `yaml:"branches-ignore"`
	TagsIgnore     words `yaml:"tags-ignore"`
	PathsIgnore    words `yaml:"paths-ignore"`
}

// words is a list, or one word.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func (t *triggers) UnmarshalYAML(node *yaml.Node) error {
	*t = triggers{}
	if node.Kind != yaml.MappingNode {
		var events words
		err := node.Decode(&events)
		for _, event := range events {
			(*t)[event] = trigger{}
		}
		return err
	}
	var wanted struct { // other events' settings have other shapes
		PullRequest yaml.Node `yaml:"pull_request"`
		Push        yaml.Node `yaml:"push"`
		MergeGroup  yaml.Node `yaml:"merge_group"`
	}
	err := node.Decode(&wanted)
	for event, settings := range map[string]yaml.Node{"pull_request": wanted.PullRequest, "push": wanted.Push, "merge_group": wanted.MergeGroup} {
		if !settings.IsZero() {
			var filters trigger
			err = errors.Join(err, settings.Decode(&filters))
			(*t)[event] = filters
		}
	}
	return err
}

// workflowsOn returns a branch's workflows, by file name.
func (at *site) workflowsOn(ctx context.Context, branch string) (map[string]workflow, error) {
	return at.workflows.get(branch, func() (map[string]workflow, error) {
		files, err := at.readFolder(ctx, branch, workflowsFolder)
		found := map[string]workflow{}
		for name, data := range files {
			if extension := path.Ext(name); extension == ".yml" || extension == ".yaml" {
				var w workflow
				if err := yaml.Unmarshal(data, &w); err != nil {
					w.fault = err.Error()
				}
				found[name] = w
			}
		}
		return found, err
	})
}

// runsOn reports whether an event on a branch, or for a pull request into it, starts the workflow.
func (w workflow) runsOn(event, branch string) bool {
	t, ok := w.On[event]
	if len(t.Branches)+len(t.BranchesIgnore) == 0 {
		return ok && len(t.Tags)+len(t.TagsIgnore) == 0
	}
	return (len(t.Branches) == 0 || t.Branches.match(branch)) && !t.BranchesIgnore.match(branch)
}

var filterTokens = regexp.MustCompile(`\*\*|\[[^\]]*\]|\\.|.`)

// match reads the words as a filter of Actions, in which the last that matches decides.
func (w words) match(name string) (matched bool) {
	for _, pattern := range w {
		pattern, exclude := strings.CutPrefix(pattern, "!")
		expression := filterTokens.ReplaceAllStringFunc(pattern, func(token string) string {
			if token == "?" || token == "+" || len(token) > 1 && token[0] == '[' {
				return token
			}
			return cmp.Or(map[string]string{"**": ".*", "*": "[^/]*"}[token], regexp.QuoteMeta(strings.TrimPrefix(token, `\`)))
		})
		if found, _ := regexp.MatchString("^"+expression+"$", name); found { // a malformed pattern matches nothing
			matched = !exclude
		}
	}
	return matched
}

// checkTriggers says what would keep a workflow from making a need's evidence for pull requests into a branch.
func (w workflow) checkTriggers(say pen, need checks.Need, branch string) {
	what := code(need.Name) + ": " + code(need.Workflow)
	head := w.On["pull_request"]
	if !w.runsOn("pull_request", branch) {
		// No filter can be known to match the name of a future head, but one that lets any name through does.
		if head = w.On["push"]; !w.runsOn("push", "any/branch") {
			say.problem(what+" does not run for pull requests into this branch, so they wait in vain", `Add "pull_request" to its "on", with no "branches" that leaves this one out.`)
			return
		}
	}
	if len(head.Types) > 0 && (!head.Types.match("opened") || !head.Types.match("synchronize")) {
		say.warning(what+" does not run for every head of a pull request", `Add "opened" and "synchronize" to its "types".`)
	}
	if len(head.Paths)+len(head.PathsIgnore) > 0 && len(need.When) == 0 {
		say.warning(what+" has a path filter, so a pull request outside it waits in vain", `Give the evidence a "when" that mirrors the filter, or remove the filter.`)
	}
	if need.Baseline && !need.BaselineOptional && !w.runsOn("push", branch) && !w.runsOn("merge_group", branch) {
		say.problem(what+" does not run for pushes to this branch, so no new baseline is made", `Add "push" to its "on", for this branch.`)
	}
}
