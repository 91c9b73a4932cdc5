package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"exitcheck/formats/shell"
	"exitcheck/formats/workflow"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

// The folders of a job, as commands are followed.
const (
	workspaceFolder = "/@workspace"
	tempFolder      = "/@temp"
)

// A workflowFile is a workflow, with the edits made to it so far.
type workflowFile struct {
	workflow.Workflow
	name, original string
	file           workflow.File
}

// apply keeps an edited text, if every edit could be made.
func (w *workflowFile) apply(edited workflow.File) error {
	parsed, err := workflow.Parse([]byte(edited.Text))
	if err = cmp.Or(edited.Err, err); err == nil {
		w.Workflow, w.file = parsed, edited
	}
	return err
}

// A job is one job of a workflow, and what it is seen to do for a pull request.
type job struct {
	workflow.Job
	id       string
	in       *workflowFile
	caller   *workflowFile // whose triggers start it: the same, unless that is a reusable workflow
	callerID string

	legs     []leg  // those that run tests, or all if no runner is known
	sized    bool   // no expression adds to them
	checkout int    // the index of the step that checks the repository out, or -1
	baseline bool   // it would run for a push to the default branch too
	doubt    string // a condition on it that only a run can decide
	obstacle error

	sharedWithOthers map[int]bool // the steps that, in some leg, run and start no tests
}

// A leg is one job of a matrix.
type leg struct {
	workflow.Leg
	context  workflow.Context
	follower *follower
	windows  bool
	sites    map[int][]site // by step
}

func (j *job) String() string {
	return fmt.Sprintf("the job %s of %s", text.Name(j.id), text.Name(j.in.name))
}

func (j *job) stepsPlace(rest ...string) []string {
	return append([]string{"jobs", j.id, "steps"}, rest...)
}

// testSteps returns the indexes of the steps that run tests.
func (j *job) testSteps() (steps []int) {
	for _, l := range j.legs {
		steps = slices.AppendSeq(steps, maps.Keys(l.sites))
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

func (j *job) runs() (runs []testRun) {
	for _, i := range j.testSteps() {
		for _, l := range j.legs {
			for _, s := range l.sites[i] {
				runs = append(runs, s.runs...)
			}
		}
	}
	return runs
}

func (j *job) shell(step workflow.Step) string {
	name, _, _ := strings.Cut(cmp.Or(step.Shell, j.Defaults.Run["shell"], j.in.Defaults.Run["shell"]), " ")
	return name
}

func (j *job) folder(step workflow.Step) string {
	return cmp.Or(step.Folder, j.Defaults.Run["working-directory"], j.in.Defaults.Run["working-directory"])
}

// checkoutPath returns where the job puts the repository, as the workflow says it.
func (j *job) checkoutPath() string {
	if j.checkout < 0 {
		return ""
	}
	return j.Steps[j.checkout].With["path"]
}

// jobsOf returns the jobs that a workflow starts, with those of the repository's own workflows that it calls.
func (p *plan) jobsOf(w *workflowFile) (jobs []*job) {
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		called := p.workflows[strings.TrimPrefix(w.Jobs[id].Uses, "./"+workflow.Folder)]
		if called == nil {
			jobs = append(jobs, &job{id: id, in: w, caller: w})
			continue
		}
		for _, inner := range slices.Sorted(maps.Keys(called.Jobs)) {
			jobs = append(jobs, &job{id: inner, in: called, caller: w, callerID: id})
		}
	}
	return slices.DeleteFunc(jobs, func(j *job) bool { return strings.HasPrefix(j.id, "exitcheck-") && strings.HasSuffix(j.id, "-crossed") })
}

// notAFork matches a condition that keeps a job from running in a fork of the repository.
var notAFork = lazy.Regexp(`github\.repository(_owner)?\s*==\s*'[^']*'`)

// contextOf gives what is known of an ordinary pull request, or of a push to the default branch.
func (p *plan) contextOf(j *job, event workflow.Event, l workflow.Leg, index int) (context workflow.Context) {
	known := map[string]string{
		"github.event_name": string(event), "github.ref": "refs/pull/1/merge", "github.ref_name": "1/merge", "github.base_ref": p.branch,
		"github.event.pull_request": "true", "github.event.pull_request.head.repo.full_name": "owner/name", "github.repository": "owner/name",
		"github.event.repository.default_branch": p.branch, "github.event.action": "synchronize", "github.actor": "someone",
		"github.workspace": workspaceFolder, "runner.temp": tempFolder, "strategy.job-index": strconv.Itoa(index),
	}
	if event == workflow.Push {
		known["github.ref"], known["github.ref_name"], known["github.base_ref"] = "refs/heads/"+p.branch, p.branch, ""
		maps.DeleteFunc(known, func(name, _ string) bool { return strings.HasPrefix(name, "github.event.pull_request") })
	}
	depth := 0 // a variable may name itself
	context = func(name string) (string, bool) {
		value, ok := known[name]
		switch group, key, _ := strings.Cut(name, "."); {
		case ok || strings.HasPrefix(name, "github.event."):
			return value, true
		case name == "runner.os":
			return j.system(l), j.system(l) != ""
		case group == "env":
			value = cmp.Or(j.Env[key], j.in.Env[key], unknown)
		case group == "inputs" && j.callerID == "":
		case group == "inputs":
			value = j.caller.Jobs[j.callerID].With[key]
			if preset := j.in.file.Node("on", "workflow_call", "inputs", key, "default"); value == "" && preset != nil {
				value = preset.Value
			}
		default:
			return l.Value(name)
		}
		if depth++; depth < 4 {
			value = context.Fill(value)
		}
		depth--
		return value, !strings.Contains(value, unknown)
	}
	return context
}

// system returns the runner.os of a leg on one of GitHub's own images.
func (j *job) system(l workflow.Leg) string {
	labels := j.RunsOn.Value
	for _, label := range j.RunsOn.Content {
		labels += " " + label.Value
	}
	labels = strings.ToLower(workflow.Context(l.Value).Fill(labels))
	for _, system := range [][2]string{{"windows", "Windows"}, {"macos", "macOS"}, {"ubuntu", "Linux"}} {
		if strings.Contains(labels, system[0]) {
			return system[1]
		}
	}
	return ""
}

// allows reports whether a condition may hold. It keeps the first of which that is not certain.
func (j *job) allows(context workflow.Context, condition string) bool {
	allows, certain := context.Allows(notAFork.ReplaceAllString(condition, "true"))
	if !certain {
		j.doubt = cmp.Or(j.doubt, condition)
	}
	return allows
}

// starts reports whether a job's own condition, and those of the jobs that it needs, let it run.
func (j *job) starts(context workflow.Context, w *workflowFile, id string, seen map[string]bool) bool {
	if seen[id] {
		return true
	}
	seen[id] = true
	own := w.Jobs[id]
	skipsWithNeeds := !afterFailure.MatchString(own.If)
	return j.allows(context, own.If) && (!skipsWithNeeds || !slices.ContainsFunc(own.Needs, func(need string) bool { return !j.starts(context, w, need, seen) }))
}

var afterFailure = lazy.Regexp(`always\(\)|!\s*cancelled\(\)|success\(\)\s*\|\|\s*failure\(\)|failure\(\)\s*\|\|\s*success\(\)`)

// examine reads the job as its file now is, and finds the tests that each leg runs.
func (p *plan) examine(j *job) {
	j.Job, j.legs, j.sharedWithOthers = j.in.Jobs[j.id], nil, map[int]bool{}
	j.checkout = slices.IndexFunc(j.Steps, func(s workflow.Step) bool { return s.UsesAction("actions/checkout") && !isOthers(s) })
	starts := func(event workflow.Event) bool {
		context := p.contextOf(j, event, nil, 0)
		return j.starts(context, j.in, j.id, map[string]bool{}) && (j.callerID == "" || j.starts(context, j.caller, j.callerID, map[string]bool{}))
	}
	j.baseline = starts(workflow.Push)
	if j.doubt = ""; !starts(workflow.PullRequest) {
		j.obstacle = errors.New(`an "if" skips it for a pull request`)
	}

	legs, complete := j.Legs()
	cache := map[string][]site{}
	for index, values := range legs {
		l := leg{Leg: values, context: p.contextOf(j, workflow.PullRequest, values, index), windows: j.system(values) == "Windows", sites: map[int][]site{}}
		l.follower = &follower{Survey: p.Survey, root: resolve(workspaceFolder, l.context.Fill(j.checkoutPath()))}
		for i, step := range j.Steps {
			at := place{variables: map[string]string{"GITHUB_WORKSPACE": workspaceFolder, "RUNNER_TEMP": tempFolder}}
			at.dir = resolve(workspaceFolder, l.context.Fill(j.folder(step)))
			for _, env := range []workflow.Inputs{j.in.Env, j.Env, step.Env} {
				for name, value := range env {
					at.variables[name] = l.context.Fill(value)
				}
			}
			key := fmt.Sprint(i, l.context.Fill(step.Run), at)
			if _, ok := cache[key]; !ok && !j.inOtherRepository(l.context, at.dir) {
				cache[key] = l.follower.step(step, j.shell(step), l.context, at)
			}
			if len(cache[key]) > 0 && j.allows(l.context, step.If) {
				l.sites[i] = cache[key]
				onPush, _ := p.contextOf(j, workflow.Push, values, index).Allows(step.If)
				j.baseline = j.baseline && (onPush || len(l.sites) > 1)
			} else if runs, _ := l.context.Allows(step.If); runs && strings.Contains(step.Run, "matrix.") {
				j.sharedWithOthers[i] = true
			}
		}
		j.legs = append(j.legs, l)
	}
	if j.sized = complete; len(j.testSteps()) > 0 {
		j.legs = slices.DeleteFunc(j.legs, func(l leg) bool { return len(l.sites) == 0 })
	}
}

// step returns the commands of a step that lead to tests. A composite action of the repository counts as one command.
func (f *follower) step(step workflow.Step, shellName string, context workflow.Context, at place) []site {
	if !strings.HasPrefix(step.Uses, "./") {
		if shellName != "" && !shell.IsShell(shellName) && shellName != "pwsh" && shellName != "powershell" && shellName != "cmd" {
			return nil
		}
		return f.sites(step.Run, context, at)
	}
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []workflow.Step }
	}
	_ = yaml.Unmarshal([]byte(f.file(resolve(workspaceFolder, step.Uses), "action.yml", "action.yaml")), &action) // it then has no steps
	whole := site{text: step.Uses}
	at.via = []string{step.Uses}
	inside := workflow.Context(func(name string) (string, bool) {
		if input, ok := strings.CutPrefix(name, "inputs."); ok {
			return context.Fill(cmp.Or(step.With[input], action.Inputs[input].Default)), true
		}
		return context(name)
	})
	for _, inner := range action.Runs.Steps {
		for name, value := range inner.Env {
			at.variables[name] = inside.Fill(value)
		}
		if runs, _ := inside.Allows(inner.If); runs {
			whole.runs = append(whole.runs, f.script(inside.Fill(inner.Run), at.in(workspaceFolder, inside.Fill(inner.Folder)))...)
		}
	}
	return []site{whole}[:min(1, len(whole.runs))]
}

func isOthers(checkout workflow.Step) bool {
	return checkout.With["repository"] != "" && !strings.Contains(checkout.With["repository"], "github.")
}

// inOtherRepository reports whether a path is in another repository that the job checks out.
func (j *job) inOtherRepository(context workflow.Context, name string) bool {
	return slices.ContainsFunc(j.Steps, func(step workflow.Step) bool {
		folder := resolve(workspaceFolder, context.Fill(step.With["path"]))
		return step.UsesAction("actions/checkout") && isOthers(step) && (folder != workspaceFolder || j.checkout < 0) && strings.HasPrefix(name+"/", folder+"/")
	})
}

var (
	usualName   = lazy.Regexp(`(?i)^(ci|(unit[-_]?)?tests?|unit|build|main)(\.ya?ml)?$`)
	specialName = lazy.Regexp(`(?i)e2e|bench|perf|docs?\b|doctest|downstream|fuzz|integration|nightly|codeql|example|smoke|release|publish|deploy|canary|browser|windows|macos|\bwin\b|\bold\b|minim|stress|conformance|native|graal`)
	// testCommand matches a line that seems to run tests. The shell's own "test" stands first.
	testCommand  = lazy.Regexp(`(?m)^\s*[\w./$][^#\n"']*?[ /](?:\w+[:_-])?(?:unit)?(?:tests?|spec)(?:[:_-][\w:-]+)?(?:\.\w+)?(?: [^\n]*)?\s*$|\b(?:phpunit|ctest|ava|tox|nox|unittest)\b.*`)
	buildCommand = lazy.Regexp(`\b(make|just|task|mise|nx|turbo|lerna|bazel|cake|nuke|mage|rake|earthly|dagger|compose)\s|(^|\s)\./\w|\w\.(sh|ps1)\b`)
	checksOnly   = lazy.Regexp(`(?i)lint|typing|mypy|format|report|schema|label|stale|setup`)
	notRunning   = lazy.Regexp(`^\s*#|\b(echo|cd|mkdir|cp|mv|rm|ls|cat|git|if|install|add|lint|sync|smoke)\b|test -\w | = `)
)

// isSpecial reports whether the job's name says that it does not run the ordinary tests.
func (j *job) isSpecial() bool {
	return specialName.MatchString(j.caller.name + " " + j.callerID + " " + j.id)
}

// unknownTests returns a command, an action or a workflow that seems to run tests. With loosely, that is any that may.
func (j *job) unknownTests(loosely bool) string {
	if j.isSpecial() || checksOnly.MatchString(j.id) {
		return ""
	} else if j.Uses != "" && (loosely || strings.Contains(strings.ToLower(j.id+path.Base(j.Uses)), "test")) {
		return j.Uses
	}
	for _, step := range slices.Backward(j.Steps) { // what installs comes first
		for _, line := range slices.Backward(strings.Split(step.Run, "\n")) {
			if !notRunning.MatchString(line) && (testCommand.MatchString(line) || loosely && buildCommand.MatchString(line)) {
				return strings.TrimSpace(line)
			}
		}
		if loosely && strings.Contains(strings.ToLower(step.Name+step.Uses), "test") && !strings.Contains(step.Uses, "attest") {
			return cmp.Or(step.Uses, step.Run)
		}
	}
	return ""
}
