package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// queue checks that all that a merge group waits for is made for one.
func (at *site) queue(ctx context.Context, branch string, clauses []clause) {
	say := at.about("merge queue").on(branch)
	for _, c := range clauses {
		if !slices.Contains(c.on, branch) || len(c.needs)+len(c.Checks) == 0 {
			continue
		}
		workflows, err := at.workflowsOn(ctx, branch)
		if err != nil {
			say.failed("the workflows", err)
			return
		}
		check := func(what, file string) {
			switch w, exists := workflows[file]; {
			case !exists || w.fault != "":
				say.unknown("no workflow here is known to make "+what+", so it may not be made for merge groups", "See that whatever makes it answers the event merge_group.")
			case w.runsOn("merge_group", branch):
				say.ok(code(file) + " runs for merge groups")
			default:
				say.problem(code(file)+" does not run for merge groups, so each waits until it is dropped", `Add "merge_group" to its "on".`)
			}
		}
		for _, need := range c.needs {
			if need.CodeScanning == "" {
				check(code(need.Name), need.Workflow)
				continue
			}
			analyses, err := trial{site: at, need: need, branch: branch}.latestAnalyses(ctx)
			if err != nil || len(analyses) == 0 { // the line on the evidence says why
				check(code(need.Name), "")
			}
			for _, analysis := range analyses {
				file, _, _ := strings.Cut(strings.TrimPrefix(analysis.AnalysisKey, workflowsFolder), ":")
				check(code(need.Name), file)
			}
		}
		for _, wanted := range c.Checks {
			file := ""
			if cmp.Or(wanted.App, actionsApp) == actionsApp {
				file = workflowWithJob(workflows, wanted.Name)
			}
			check("the check "+quoted(wanted.Name), file)
		}
	}
}

// workflowWithJob returns the file whose job posts a check run of that name, or nothing.
func workflowWithJob(workflows map[string]workflow, check string) string {
	for _, file := range slices.Sorted(maps.Keys(workflows)) {
		for id, job := range workflows[file].Jobs {
			// A matrix adds its values to the name, and a called workflow its own job's.
			if name := cmp.Or(job.Name, id); check == name || strings.HasPrefix(check, name+" (") || strings.HasPrefix(check, name+" / ") {
				return file
			}
		}
	}
	return ""
}
