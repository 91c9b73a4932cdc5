// Package sources finds evidence on GitHub: workflow artifacts, code scanning and check runs.
// Evidence is trusted for its origin alone, so each is vetted before it is read.
package sources

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
	"exitcheck/text"
)

// A Collector finds the evidence for one head on GitHub, during one judgement.
type Collector struct {
	Reader
	Watches *store.Watches

	Pull   github.Pull
	Group  *store.MergeGroup // if the head is the pull request's entry in a merge queue
	Head   string
	Branch string // the target
	Tip    string // the commit that the head, or its stack, is merged into

	Below  []github.Pull // the layers below it in a stack, the nearest first
	Pushed time.Time     // when the pull request was first seen with this head

	Guards     func(branch string) bool
	Retargeted time.Time // the last retarget that a delivery told of
	UpToDate   bool      // the head holds the tip
	Overdue    bool      // the head is old enough for CI to have started
	SkipsCI    bool      // its message asks CI not to run

	// Each list is asked for once.
	runs       listCache[string, []github.WorkflowRun]
	histories  listCache[string, []git.Commit]
	checkRuns  listCache[string, []github.CheckRun]
	statuses   listCache[string, []github.Status]
	lowerMoves listCache[string, string]
	retargets  listCache[int, []time.Time]
	workflows  listCache[string, []definedJob]
	otherPulls listCache[string, []github.Pull]
}

type listCache[K comparable, V any] map[K]V

func (m *listCache[K, V]) get(key K, load func() (V, error)) (V, error) {
	if value, ok := (*m)[key]; ok {
		return value, nil
	}
	value, err := load()
	if *m == nil {
		*m = listCache[K, V]{}
	}
	if err == nil {
		(*m)[key] = value
	}
	return value, err
}

// Evidence finds a need's reports on the head and, once those are ready, its baseline.
func (c *Collector) Evidence(ctx context.Context, need checks.Need) (head, baseline checks.Evidence, err error) {
	if need.CodeScanning != "" {
		return c.scans(ctx, need)
	}
	topic := store.WorkflowTopic(c.Head, need.Workflow)
	if err := c.Watches.Add(ctx, topic); err != nil {
		return head, baseline, err
	}
	run, refusal, err := c.headRun(ctx, need.Workflow)
	workflow := text.Code(need.Workflow)
	var found runReports
	switch {
	case err != nil:
	case run == nil:
		c.Watches.Keep(topic, true)
		if never, err := c.neverStarts(ctx, need.Workflow); err != nil || never != "" {
			return checks.Evidence{Missing: "is missing: " + workflow + never, Skipped: true}, baseline, err
		}
		why := c.whyNoRun(refusal)
		if why == "" {
			why, err = c.whyNotStarted(ctx, need.Workflow)
		}
		head.Pending = "is awaited from " + workflow + why
	case awaitsApproval(*run):
		head.Pending = "is awaited from " + workflow + ", which is awaiting approval: someone with write access must let it run"
	case run.Status != "completed":
		c.Watches.Keep(topic, true)
		head.Pending = "is awaited from " + workflow
		if run.Attempt > 1 {
			head.Pending += fmt.Sprintf(", attempt %d", run.Attempt)
		}
	case run.Conclusion == "skipped" && c.Pull.Draft:
		c.Watches.Keep(topic, true)
		head.Pending = "is awaited from " + workflow + ", which skips drafts: mark the pull request as ready"
	case !ranToEnd(*run):
		head.Missing = "is missing: the run of " + workflow + " ended as " + text.Code(run.Conclusion) + ", so run it again"
		head.Skipped = run.Conclusion == "skipped"
	default:
		if found, err = c.read(ctx, need, *run, ""); err == nil {
			found.FailedJobs, err = c.failedUploaders(ctx, need, found)
		}
		if err == nil && len(found.Coverage)+len(found.Mutation) > 0 {
			found.Tested, err = c.testedTree(ctx, *run)
		}
		head = found.Evidence
		head.Skipped = head.Missing != "" && len(head.Origin.Files) == 0 && run.Conclusion == "success" // no job failed, so the one that reports did not run
	}
	if err == nil && need.Baseline && head.Pending == "" && head.Missing == "" {
		baseline, err = c.baseline(ctx, need, *run)
		head.Lacks, baseline.Distant = found.lostShards(baseline), len(c.Below) > 0
	}
	return head, baseline, err
}

// lostShards tells of a job that failed before it uploaded its report. In a matrix, the others' tests would stand in for its own.
func (r runReports) lostShards(baseline checks.Evidence) string {
	has, had := artifactsIn(r.Evidence), artifactsIn(baseline)
	if !r.mayLackShard() || len(has) >= len(had) {
		return ""
	}
	lost := slices.DeleteFunc(had, func(name string) bool { return slices.Contains(has, name) })
	return "comes from a run that failed, and lacks artifacts that the baseline has: " + text.List(lost)
}

func artifactsIn(e checks.Evidence) []string {
	var names []string
	for file := range e.Origin.Files {
		name, _, _ := strings.Cut(strings.TrimPrefix(file, `"`), "/")
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (c *Collector) whyNoRun(refusal string) string {
	switch {
	case refusal != "" && len(c.Below) > 0:
		return ", whose run " + refusal + ". Rebase the stack, or push a commit, to start another"
	case refusal != "":
		return ", whose run " + refusal + ". Push a commit, or close and reopen the pull request, to start another"
	case c.SkipsCI:
		return ", which will not start while the last commit's message says to skip CI"
	}
	return ""
}

func awaitsApproval(run github.WorkflowRun) bool {
	return run.Conclusion == "action_required" || run.Status == "action_required" || run.Status == "waiting"
}

// ranToEnd reports whether a completed run was left to finish. One that was stopped may have uploaded only the reports that pass.
func ranToEnd(run github.WorkflowRun) bool {
	return run.Conclusion == "success" || run.Conclusion == "failure"
}
