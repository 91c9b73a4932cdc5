package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"exitcheck/checks"
	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/report"
	"exitcheck/text"
	"exitcheck/text/lazy"
)

var pathspec = lazy.Regexp(`:\((?:exclude,)?glob\)[^\s'"]+`)

// checkCrossedRun reads the workflow, since no run on the branch has this evidence: only a change that touches a test does.
func (r *repository) checkCrossedRun(ctx context.Context, c condition, need checks.Need, branch string) {
	e := evidenceCheck{repository: r, say: r.about("evidence").on(branch), need: need, branch: branch}
	w, usable, err := e.workflow(ctx)
	if err != nil {
		e.say.unreadable(err, "%s", need.Name)
	}
	if !usable {
		return
	}
	say := r.about("proof").on(branch)
	all, _ := r.workflowsOn(ctx, branch) // e.workflow has read them
	w = withCalledJobs(w, all)
	ids, hidden := uploaders(w, need)
	const paste = `Run "exitcheck init --write", which adds the jobs whose names end in "-crossed" to %s. The evidence's "artifact" must name what they upload.`
	switch {
	case len(ids) == 0 && hidden:
		say.unknown("%s: no job of %s is seen to upload it, though an action, another workflow or an expression may", need.Name, need.Workflow).
			fix("Check that a pull request which changes a test has an artifact that matches %s.", report.Text(text.List(need.Artifact)))
	case len(ids) == 0:
		say.problem("%s: no job of %s uploads it, so a change to code and its tests is rejected", need.Name, need.Workflow).fix(paste, need.Workflow)
	}
	for _, id := range ids {
		checkTestPaths(say, c, sentence("the job %s of %s", id, need.Workflow), pathspecsOf(w, w.Jobs[id]))
	}
}

// withCalledJobs puts the jobs of the repository's own reusable workflows in the place of the calls.
func withCalledJobs(w workflow.Workflow, all map[string]workflowFile) workflow.Workflow {
	calls := w.Jobs
	w.Jobs = maps.Clone(calls)
	for id, call := range calls {
		for inner, job := range all[strings.TrimPrefix(call.Uses, "./"+workflow.Folder)].Jobs {
			delete(w.Jobs, id)
			w.Jobs[id+" / "+inner] = job
		}
	}
	return w
}

// uploaders returns the jobs that upload a need's artifact, and whether one may do so out of sight.
func uploaders(w workflow.Workflow, need checks.Need) (ids []string, hidden bool) {
	for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
		job := w.Jobs[id]
		hidden = hidden || job.Uses != ""
		for _, step := range job.Steps {
			hidden = hidden || strings.HasPrefix(step.Uses, "./")
			if !step.UsesAction("actions/upload-artifact") {
				continue
			}
			for _, name := range job.Expand(cmp.Or(step.With["name"], "artifact")) {
				hidden = hidden || strings.Contains(name, "${{")
				if need.Artifact.MatchName(name) {
					ids = append(ids, id)
				}
			}
		}
	}
	return slices.Compact(ids), hidden
}

// pathspecsOf returns the pathspecs in a job's scripts, and in the variables that those name.
func pathspecsOf(w workflow.Workflow, job workflow.Job) (specs []string) {
	for _, step := range job.Steps {
		env := workflow.Inputs{}
		for _, layer := range []workflow.Inputs{w.Env, job.Env, step.Env} {
			maps.Copy(env, layer)
		}
		specs = append(specs, pathspec.FindAllString(step.Run, -1)...)
		for name, value := range env {
			if strings.Contains(step.Run, name) {
				specs = append(specs, slices.DeleteFunc(strings.Fields(value), func(word string) bool { return !strings.HasPrefix(word, ":(") })...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(specs)))
}

func checkTestPaths(say reporter, c condition, job report.Text, found []string) {
	place := c.place("tests")
	wanted, err := c.Crossed.Tests.Pathspecs()
	if err != nil {
		say.problem("%s: no job can be given these test paths: %s", place, err.Error()).fix(`Rewrite "tests", and run "exitcheck init --write".`)
		return
	}
	var quoted []string
	for _, spec := range wanted {
		quoted = append(quoted, text.Code(spec))
	}
	value := report.Text(strings.Join(quoted, " "))
	lacks, adds := without(wanted, found), without(found, wanted)
	const paste = `Set the job's TEST_PATHS to: %s`
	switch {
	case len(found) == 0:
		say.unknown("%s does not show which test paths it takes from the other side", job).fix("Check that they are these: %s", value)
	case len(lacks) > 0:
		say.problem("%s has other test paths than %s, so it crosses the wrong files; it lacks %s", job, place, lacks).fix(paste, value)
	case len(adds) > 0:
		say.problem("%s has other test paths than %s, so it crosses the wrong files; it adds %s", job, place, adds).fix(paste, value)
	default:
		say.ok("%s has the contract's test paths", job)
	}
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}
