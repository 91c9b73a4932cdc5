// Package workflow reads a GitHub Actions workflow: what starts it, and what its jobs do.
//
//	w, err := workflow.Parse(data)
//	w.RunsOn(workflow.PullRequest, "main") // does a pull request into main start it?
//
// Expressions, such as ${{ matrix.os }}, are kept as text. A [Context] evaluates
// those whose values are known beforehand, and a [File] edits a workflow in place.
package workflow

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/text/lazy"
)

// Folder is where GitHub looks for workflows. It ignores subfolders.
const Folder = ".github/workflows/"

// FileName returns "ci.yml" for ".github/workflows/ci.yml", and false for a path that is not a workflow's.
func FileName(repositoryPath string) (name string, ok bool) {
	folder, name := path.Split(repositoryPath)
	return name, folder == Folder && (path.Ext(name) == ".yml" || path.Ext(name) == ".yaml")
}

// The file's name is matched greedily, so that a workflow named ci.yml@x.yml cannot pass for ci.yml.
var runPath = lazy.Regexp(`^(?:[^/]+/[^/]+/)??(\.github/workflows/[^/]+\.ya?ml)(?:@.*)?$`)

// PathOfRun drops the "owner/name/" and "@ref" that GitHub sometimes adds to the path in a workflow run.
func PathOfRun(reported string) string {
	if match := runPath.FindStringSubmatch(reported); match != nil {
		return match[1]
	}
	return reported
}

// A Workflow is one file in [Folder].
type Workflow struct {
	On       Triggers
	Env      Inputs
	Defaults Defaults
	Jobs     map[string]Job // by id
}

// Parse reads a workflow.
func Parse(data []byte) (Workflow, error) {
	var w Workflow
	if err := yaml.Unmarshal(data, &w); err != nil {
		return Workflow{}, err
	}
	return w, nil
}

// PostsCheck reports whether one of the jobs posts a check run of that name.
func (w Workflow) PostsCheck(check string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(w.Jobs)), func(id string) bool {
		// A matrix adds its values to the name, and a called workflow adds the name of its own job.
		name := cmp.Or(w.Jobs[id].Name, id)
		return check == name || strings.HasPrefix(check, name+" (") || strings.HasPrefix(check, name+" / ")
	})
}

// A Job is one entry of "jobs".
type Job struct {
	Name, If  string
	Needs     Filter
	Env       Inputs
	Defaults  Defaults
	Uses      string    // the workflow that it calls, in place of steps
	With      Inputs    // what it passes to that
	RunsOn    yaml.Node `yaml:"runs-on"` // a label, several, or a group
	Container yaml.Node
	Strategy  yaml.Node // a mapping, or an expression
	Steps     []Step
}

// Defaults hold the "shell" and the "working-directory" of the steps that name none.
type Defaults struct{ Run Inputs }

// A Step runs a script or uses an action.
type Step struct {
	Name, If, Uses, Run, Shell string

	Folder    string `yaml:"working-directory"`
	With, Env Inputs
}

// UsesAction reports whether the step uses any version of an action, such as "actions/checkout".
func (s Step) UsesAction(action string) bool {
	return strings.HasPrefix(strings.ToLower(s.Uses), action+"@")
}

// Inputs are what a step passes to its action, or an environment, by name.
type Inputs map[string]string

// UnmarshalYAML reads no inputs from an expression that stands for all of them.
func (in *Inputs) UnmarshalYAML(node *yaml.Node) error {
	_ = node.Decode((*map[string]string)(in)) // what is not text is left out
	return nil
}
