package workflow

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/text/lazy"
)

// An Event is something that starts a workflow.
type Event string

// The events whose filters are read. Other events have settings of other shapes.
const (
	PullRequest Event = "pull_request"
	Push        Event = "push"
	MergeGroup  Event = "merge_group"
)

// Triggers are the events in a workflow's "on".
type Triggers map[Event]Trigger

// A Trigger holds the filters of one event.
type Trigger struct {
	Types, Branches, Tags, Paths Filter

	BranchesIgnore Filter `yaml:"branches-ignore"`
	TagsIgnore     Filter `yaml:"tags-ignore"`
	PathsIgnore    Filter `yaml:"paths-ignore"`
}

// FiltersPaths reports whether the event starts the workflow only for changes to certain paths.
func (t Trigger) FiltersPaths() bool { return len(t.Paths)+len(t.PathsIgnore) > 0 }

// Has reports whether the event is listed, with or without filters.
func (t Triggers) Has(event Event) bool {
	_, ok := t[event]
	return ok
}

// UnmarshalYAML reads one event, a list of events, or a mapping from events to their settings.
func (t *Triggers) UnmarshalYAML(node *yaml.Node) error {
	*t = Triggers{}
	if node.Kind != yaml.MappingNode {
		var events Filter
		err := node.Decode(&events)
		for _, event := range events {
			(*t)[Event(event)] = Trigger{}
		}
		return err
	}
	var events map[Event]yaml.Node
	err := node.Decode(&events)
	for event, settings := range events {
		var trigger Trigger
		if event == PullRequest || event == Push || event == MergeGroup {
			err = errors.Join(err, settings.Decode(&trigger))
		}
		(*t)[event] = trigger
	}
	return err
}

// RunsOn reports whether an event on a branch, or for a pull request into it, starts the workflow.
func (w Workflow) RunsOn(event Event, branch string) bool {
	t, ok := w.On[event]
	if len(t.Branches)+len(t.BranchesIgnore) == 0 {
		return ok && len(t.Tags)+len(t.TagsIgnore) == 0
	}
	return (len(t.Branches) == 0 || t.Branches.Match(branch)) && !t.BranchesIgnore.Match(branch)
}

// A Filter is a list of patterns, such as ["releases/**", "!releases/**-alpha"].
type Filter []string

// UnmarshalYAML reads a list, or a single pattern.
func (f *Filter) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*f = Filter{node.Value}
		return nil
	}
	return node.Decode((*[]string)(f))
}

var filterTokens = lazy.Regexp(`\*\*|\[[^\]]*\]|\\.|.`)

// Match reports whether the last pattern that matches a name includes it.
// A glob library would misread the patterns: here "?" and "+" repeat the character before them.
func (f Filter) Match(name string) (matched bool) {
	for _, pattern := range f {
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
