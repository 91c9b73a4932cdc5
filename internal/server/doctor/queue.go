package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/internal/judge/report"
)

const actionsApp = "github-actions"

// checkMergeQueue checks that CI makes, for a merge group, all the evidence and check runs that it waits for.
func (r *repository) checkMergeQueue(ctx context.Context, branch string) {
	say := r.about("merge queue").on(branch)
	for _, c := range r.conditions {
		if !slices.Contains(c.branches, branch) || len(c.Needs)+len(c.CheckRuns) == 0 {
			continue
		}
		workflows, err := r.workflowsOn(ctx, branch)
		if err != nil {
			say.unreadable(err, "the workflows")
			return
		}
		check := func(awaited report.Text, file string) {
			switch w, exists := workflows[file]; {
			case !exists || w.invalid != "":
				say.unknown("no workflow here is known to make %s, so it may not be made for merge groups", awaited).fix("Check that whatever makes it runs on the event merge_group.")
			case w.RunsOn(workflow.MergeGroup, branch):
				say.ok("%s runs for merge groups", file)
			default:
				say.problem("%s does not run for merge groups, so each waits until it is dropped", file).fix(`Add "merge_group" to its "on".`)
			}
		}
		for _, need := range c.Needs {
			name := sentence("%s", need.Name)
			if need.CodeScanning == "" {
				check(name, need.Workflow)
				continue
			}
			analyses, err := r.latestAnalyses(ctx, branch, need.CodeScanning)
			if err != nil || len(analyses) == 0 { // the line on the evidence says why
				check(name, "")
			}
			for _, analysis := range analyses {
				file, _, _ := strings.Cut(strings.TrimPrefix(analysis.AnalysisKey, workflow.Folder), ":")
				check(name, file)
			}
		}
		files := slices.Sorted(maps.Keys(workflows))
		for _, run := range c.CheckRuns {
			file := ""
			if i := slices.IndexFunc(files, func(file string) bool { return workflows[file].PostsCheck(run.Name) }); i >= 0 && run.App == actionsApp {
				file = files[i]
			}
			check(sentence(`the check "%s"`, run.Name), file)
		}
	}
}
