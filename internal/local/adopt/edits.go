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
)

// maxCommand is how much of a command a note quotes.
const maxCommand = 120

// A suite is a job whose tests become evidence.
type suite struct {
	*job
	name string

	Tests             []evidence
	Coverage          *evidence
	OldCode, OldTests *evidence

	unreported, uncovered []string // the sources of the runners for which the job leaves no report, and no coverage

	dialect dialect
}

// An upload is a step that uploads an artifact.
type upload struct {
	Name, If string
	Paths    []string
}

// Hidden reports whether a path has a name that the action would leave out.
func (u upload) Hidden() bool {
	return slices.ContainsFunc(u.Paths, func(name string) bool { return strings.Contains("/"+name, "/.") })
}

// additionFor works out what one command needs in one leg. The runs of one command all get the same.
func (t *suite) additionFor(l leg, s site, number int, report, cover bool) (all addition, err error) {
	runs := s.runs
	preload := runs[0].bin != "" && len(s.reached) < len(runs)
	if len(s.reached) > 0 && s.reached[0].byFlags && !preload {
		runs = s.reached
	}
	for i, run := range runs {
		a := addition{follower: l.follower, site: s, run: run, number: number, preload: preload, env: map[string]string{}, reports: all.reports, coverage: all.coverage}
		a.hosted = t.system(l.Leg) != "" && t.Container.IsZero()
		if run.runner != runs[0].runner {
			continue
		}
		if report {
			err = run.report(&a)
		}
		switch {
		case err != nil || !cover:
		case run.cover == nil:
			err = errors.New("no flag turns that on")
		default:
			err = run.cover(&a)
		}
		if err == nil && preload && a.flags != "" {
			err = a.preloadFlags()
		}
		switch {
		case err != nil:
			return a, err
		case run.byFlags && len(s.reached) == 0 && a.flags != "":
			return a, fmt.Errorf("flags that are put after the command would not reach %s alone; end the script with %[1]s, or give it a step of its own", run.Title)
		case i > 0 && (a.flags != all.flags || !maps.Equal(a.env, all.env)):
			return a, errors.New("its runs would need different flags")
		}
		all = a
	}
	return all, nil
}

// additionInAllLegs returns what the nth command of a step needs. Every leg that runs the step must need the same.
func (t *suite) additionInAllLegs(step, n, number int, report, cover bool) (all addition, err error) {
	var reports, coverage []string
	for _, l := range t.legs {
		if n >= len(l.sites[step]) {
			continue
		}
		a, err := t.additionFor(l, l.sites[step][n], number, report, cover)
		if err != nil {
			return a, err
		} else if all.follower != nil && (a.flags != all.flags || a.site.dashes != all.site.dashes || a.site.end != all.site.end || !maps.Equal(a.env, all.env)) {
			return a, errors.New("the jobs of its matrix would need different flags")
		}
		all, reports, coverage = a, append(reports, t.uploadPaths(l, a.reports)...), append(coverage, t.uploadPaths(l, a.coverage)...)
	}
	if all.reports, all.coverage = reports, coverage; all.flags != "" && t.sharedWithOthers[step] {
		return all, errors.New("other jobs of its matrix run something else with the same command")
	}
	return all, nil
}

// uploadPaths says paths of a job as its workflow would.
func (j *job) uploadPaths(l leg, names []string) (paths []string) {
	for _, name := range names {
		if relative, ok := l.follower.inRepository(name); ok {
			name = path.Join(j.checkoutPath(), relative)
		}
		paths = append(paths, strings.TrimPrefix(strings.Replace(name, tempFolder, temp, 1), workspaceFolder+"/"))
	}
	return paths
}

// addReports edits the job so that it uploads reports of its tests, and of their coverage where it can.
func (p *plan) addReports(t *suite) error {
	file, existing := t.in.file, t.reports()
	for _, e := range existing {
		if step := t.Steps[e.step]; step.If == "" {
			file.Append("if: ${{ !cancelled() }}", t.stepsPlace(strconv.Itoa(e.step))...)
		} else if !afterFailure.MatchString(step.If) {
			p.note(`In %s, %s is not uploaded when a test fails. Give that step "if: ${{ !cancelled() }}".`, t.job, text.Name(e.Artifact))
		}
	}
	_, covered := t.coverage()
	if covered || slices.ContainsFunc(existing, func(e evidence) bool { return e.Files[0] == anyReport }) || len(t.testSteps()) == 0 {
		return t.in.apply(file)
	}

	var refusals []error
	var added []addition
	first, last, number, windows := len(t.Steps), 0, 0, true
	for _, step := range t.testSteps() {
		l := t.legs[slices.IndexFunc(t.legs, func(l leg) bool { return l.sites[step] != nil })]
		var additions []addition
		for n, s := range l.sites[step] {
			number++
			a, uncovered := t.additionInAllLegs(step, n, number, len(existing) == 0, true)
			if uncovered != nil {
				var err error
				if a, err = t.additionInAllLegs(step, n, number, len(existing) == 0, false); err != nil {
					refusals = append(refusals, fmt.Errorf("it runs %s, and %w", text.Excerpt(s.text, maxCommand), err))
					t.unreported = append(t.unreported, s.runs[0].sources)
					continue
				}
				p.note("There is no coverage from %s in %s: %s.", a.run.Title, t.job, uncovered)
				t.uncovered = append(t.uncovered, a.run.sources)
			}
			for _, r := range s.runs {
				if r.runner != a.run.runner || r.byFlags && len(s.runs) > len(s.reached) && a.flags != "" || r.ID != "go" && r.bin == "" && a.flags == "" && len(a.env) > 0 && (len(s.runs) > 1 || r.looped) {
					p.note("In %s, %s runs tests more than once, and the report may hold only one run. Give each run a step of its own.", t.job, text.Excerpt(s.text, maxCommand))
				}
			}
			additions = append(additions, a)
		}
		if len(additions) > 0 {
			windows = t.editStep(&file, step, additions) && windows
			first, last, added = min(first, step), step, append(added, additions...)
		}
	}
	if len(added) == 0 && len(existing) == 0 {
		return refusals[0]
	}
	for _, refusal := range refusals {
		p.note("A part of %s has no report: %s.", t.job, refusal)
	}
	if len(added) > 0 {
		if err := t.addSteps(&file, first, last, added, windows); err != nil {
			return err
		}
	}
	return t.in.apply(file)
}

// editStep gives a step its flags and variables. It reports whether they work on Windows too.
func (t *suite) editStep(file *workflow.File, index int, additions []addition) (windows bool) {
	step, place := t.Steps[index], t.stepsPlace(strconv.Itoa(index))
	// PowerShell takes the "--" that is meant for npm, and knows neither a pipe's status nor a script without an extension.
	needsBash := slices.ContainsFunc(additions, func(a addition) bool { return a.needsBash || a.flags != "" && a.site.dashes != "" })
	pipes := slices.ContainsFunc(additions, func(a addition) bool { return strings.Contains(a.pipe, "|") })
	inBash := shell.IsShell(t.shell(step)) || t.shell(step) == "" && !t.mayRunOnWindows()
	switch {
	case t.shell(step) == "" && step.Run != "" && (pipes || needsBash && !inBash && !strings.ContainsAny(workflow.Expression.ReplaceAllString(step.Run, ""), "$\\`")):
		file.Append("shell: bash", place...) // which has pipefail
		inBash = true
	case pipes && cmp.Or(step.Shell, t.Defaults.Run["shell"], t.in.Defaults.Run["shell"]) != "bash":
		file.Err = fmt.Errorf("the shell %s may hide the status of a pipe", text.Name(t.shell(step)))
	}

	env := map[string]string{}
	for _, a := range slices.Backward(additions) {
		inScript := strings.NewReplacer()
		if inBash {
			inScript = strings.NewReplacer(temp, "$RUNNER_TEMP") // which is right in a container too
		}
		before, after := "", a.pipe
		if a.atVerb {
			before = a.flags
		} else if a.flags != "" {
			after = a.site.dashes + a.flags
		}
		for _, edit := range []struct {
			at    int
			words string
		}{{a.site.end, after}, {a.site.verb, before}} {
			if edit.words != "" {
				file.Splice(edit.at, inScript.Replace(edit.words), append(place, "run")...)
			}
		}
		maps.Copy(env, a.env)
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value := env[name]
		if !t.Container.IsZero() && !strings.HasPrefix(value, temp) { // Actions translates a path only at the start of a value
			value = strings.ReplaceAll(value, temp, "/__w/_temp")
		}
		own, isOwn := step.Env[name]
		if separator, adds := addsTo[name]; isOwn && adds {
			file.Splice(len(strings.TrimRight(own, " \n")), separator+value, append(place, "env", name)...)
			continue
		} else if adds && cmp.Or(t.Env[name], t.in.Env[name]) != "" {
			value = "${{ env." + name + " }}" + separator + value
		}
		line, _ := yaml.Marshal(map[string]string{name: value}) // text always marshals
		switch {
		case file.Node(append(place, "env")...) == nil:
			file.Append("env:\n  "+string(line), place...)
		case !isOwn:
			file.Append(string(line), append(place, "env")...)
		case own != value:
			file.Err = fmt.Errorf("the step sets %s already", name)
		}
	}
	// On Windows, make may start go.exe and not the wrapper.
	return (inBash || !needsBash) && env["EXITCHECK_GO_REPORT"] == ""
}

// addsTo has the variables that hold a list, with what stands between its items.
var addsTo = map[string]string{"NODE_OPTIONS": " ", "PYTEST_ADDOPTS": " ", "SPEC_OPTS": " ", "TOX_OVERRIDE": ";"}

func (j *job) mayRunOnWindows() bool {
	legs, _ := j.Legs()
	return slices.ContainsFunc(legs, func(l workflow.Leg) bool { return j.system(l) == "Windows" || j.system(l) == "" && l == nil })
}

// addSteps adds what must come before the first step with tests, and the uploads after the last.
func (t *suite) addSteps(file *workflow.File, first, last int, additions []addition, windows bool) error {
	var before, after, reports, coverage []string
	for _, a := range additions {
		for _, name := range a.before {
			before = append(before, render(name, ""))
		}
		for _, name := range a.after {
			folder := t.Steps[last].Folder
			if dir := t.uploadPaths(t.legs[0], []string{a.run.dir})[0]; !strings.Contains(t.folder(t.Steps[last]), "${{") && dir != path.Clean(t.folder(t.Steps[last])) {
				folder = dir
			}
			after = append(after, render(name, folder))
		}
		reports, coverage = append(reports, a.reports...), append(coverage, a.coverage...)
	}
	// What is added runs in the legs that run tests, and only there.
	condition := "!cancelled()"
	if steps := t.testSteps(); len(steps) == 1 && !afterFailure.MatchString(t.Steps[last].If) {
		condition = both(condition, t.Steps[last].If)
	}
	if !windows && t.mayRunOnWindows() {
		if !slices.ContainsFunc(t.legs, func(l leg) bool { return !l.windows }) {
			return errors.New("it runs only on Windows, where the report cannot be added")
		}
		condition = both(condition, "runner.os != 'Windows'")
	}
	after = distinct(after)
	for _, u := range []upload{{testsArtifact, condition, distinct(reports)}, {coverageArtifact, condition, distinct(coverage)}} {
		if u.Name += t.name + t.legSuffix(); len(u.Paths) > 0 {
			after = append(after, t.dialect.of(render("upload", u)))
		}
	}
	// A file with empty lines between its steps gets those too.
	gap := ""
	if node := file.Node(t.stepsPlace(strconv.Itoa(last))...); last > 0 && node != nil && strings.TrimSpace(strings.Split(file.Text, "\n")[max(node.Line-2, 0)]) == "" {
		gap = "\n"
	}
	for _, step := range slices.Backward(after) {
		file.Insert(last+1, gap+step, t.stepsPlace()...)
	}
	for _, step := range distinct(before) {
		file.Insert(first, gap+step, t.stepsPlace()...)
	}
	return nil
}

func (j *job) legSuffix() string {
	if workflow.Get(&j.Strategy, "matrix") == nil && j.Strategy.Value == "" {
		return ""
	}
	return legNumber
}

// both joins two conditions, of which either may be empty.
func both(first, second string) string {
	var parts []string
	for _, condition := range []string{first, second} {
		condition = strings.Join(strings.Fields(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(condition), "${{"), "}}")), " ")
		if strings.Contains(condition, "||") && first != "" && second != "" {
			condition = "(" + condition + ")"
		}
		if condition != "" {
			parts = append(parts, condition)
		}
	}
	return strings.Join(parts, " && ")
}

// addTrigger has a workflow run for pushes to the default branch, which make the baseline.
func (p *plan) addTrigger(w *workflowFile) error {
	file := w.file
	push := "push:\n  branches: [" + strconv.Quote(p.branchFilter()) + "] # the baseline"
	if on := file.Node("on"); on != nil && on.Kind != yaml.MappingNode {
		var events string
		for _, event := range slices.Sorted(maps.Keys(w.On)) {
			events += string(event) + ":\n"
		}
		file.Replace("on:\n"+indent(2, events+push), "on")
	} else {
		file.Append(push, "on")
	}
	return w.apply(file)
}
