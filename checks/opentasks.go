package checks

import (
	"context"
	"slices"

	"exitcheck/contract"
	"exitcheck/formats/testreport"
)

// A taskPattern is one pattern of an open task's acceptance tests.
type taskPattern struct {
	testPattern
	task  string
	newer bool // the baseline has no test that matches
}

// tasksToMend returns, for each failure that the base has because a task is still open, that task's ID.
func (r *reader) tasksToMend(ctx context.Context, failures, all []pair) (map[*testCase]string, error) {
	mayBeOld := func(p pair) bool { return p.failedAlike() || p.head.report.evidence.baseline.Stale }
	if !slices.ContainsFunc(failures, mayBeOld) || r.OpenTasks == nil {
		return nil, nil
	}
	layers, err := r.OpenTasks(ctx)
	var patterns []taskPattern
	for _, layer := range layers {
		for _, declared := range layer.Conditions {
			var settings acceptance
			if declared.Kind != acceptanceKind || contract.Decode(declared, &settings) != nil {
				continue
			}
			for _, pattern := range settings.Tests {
				if slices.ContainsFunc(failures, func(p pair) bool { return pattern.match(p.head.ID) }) {
					known := slices.ContainsFunc(all, func(p pair) bool { return p.base != nil && pattern.match(p.base.ID) })
					patterns = append(patterns, taskPattern{pattern, layer.TaskID(), !known})
				}
			}
		}
	}

	tasks := map[*testCase]string{}
	var failed []*testCase
	for _, p := range failures {
		failed = append(failed, p.head)
		// A real test that breaks off takes others with it, which are not the task's.
		if p.head.Broken && p.head.StandsFor == testreport.Itself || p.head.StandsFor == testreport.TheRun {
			continue
		}
		for _, pattern := range patterns {
			// A stale baseline may be older than the task and its tests.
			if pattern.match(p.head.ID) && (p.failedAlike() || pattern.newer && p.head.report.evidence.baseline.Stale) {
				tasks[p.head] = pattern.task
			}
		}
	}
	parents := failedThrough(failed, func(test *testCase) bool { return tasks[test] != "" })
	for _, p := range failures {
		if cause := parents[p.head.ID]; cause != nil && !p.head.Broken {
			tasks[p.head] = tasks[cause]
		}
	}
	return tasks, err
}
