package web

import (
	"context"
	"net/http"
	"slices"

	"exitcheck/checks"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/store"
)

// maxTaskRuns bounds the runs that a task's page reads. It takes the newest.
const maxTaskRuns = 2000

// maxCompared bounds the groups that a task's page compares, since it opens a run artifact for each. It takes the largest.
const maxCompared = 20

type taskView struct {
	store.Repository
	Task     string
	Finished bool
	Attempts int
	Groups   []*equivalents
	Waiting  []listedRun
	CutAt    int // the limit, if the task has more runs

	Compared       int // groups
	MixesContracts bool
}

// equivalents are attempts with one projection.
type equivalents struct {
	Digest string
	Runs   []listedRun

	Differences excerpt[report.Text] // its facts that some other group lacks
	NotCompared string               // why it has no part in the comparison
}

// An attempt is one head of one pull request.
type attempt struct {
	repository int64
	number     int
	head       string
}

func attemptOf(run store.Run) attempt { return attempt{run.Repository, run.Number, run.Head} }

func (s *site) task(w http.ResponseWriter, r *http.Request, who *reader) error {
	repository, err := s.repositoryInPath(r, who)
	if err != nil {
		return err
	}
	view := taskView{Repository: repository, Task: param(r, "task")}
	runs, err := s.Store.Runs(r.Context(), store.RunFilter{Repositories: []int64{repository.ID}, Task: view.Task}, maxTaskRuns+1)
	if err != nil {
		return err
	} else if len(runs) == 0 {
		return errNotFound
	}
	if len(runs) > maxTaskRuns {
		runs, view.CutAt = runs[:maxTaskRuns], maxTaskRuns
	}
	view.Task = runs[0].Task // in its own spelling
	if view.Finished, err = s.Store.Finished(r.Context(), repository.ID, view.Task); err != nil {
		return err
	}
	listed, err := s.listRunsOf(r.Context(), only(repository), runs...)
	if err != nil {
		return err
	}
	if view.group(listed); len(view.Groups) > 1 {
		if err := s.compare(r.Context(), &view); err != nil {
			return err
		}
	}
	render(s.renderer, w, http.StatusOK, "task", s.frame(r, "Task "+view.Task), view)
	return nil
}

// group takes the last run of each attempt. One that lacks evidence is equivalent to none.
func (v *taskView) group(newestFirst []listedRun) {
	seen, groups := map[attempt]bool{}, map[string]*equivalents{}
	for _, run := range newestFirst {
		if run.MergeGroup || seen[attemptOf(run.Run)] {
			continue
		}
		seen[attemptOf(run.Run)] = true
		if run.Verdict == checks.Wait || run.Overview.Incomplete {
			v.Waiting = append(v.Waiting, run)
			continue
		}
		group := groups[run.ProjectionDigest]
		if group == nil {
			group = &equivalents{Digest: run.ProjectionDigest}
			groups[group.Digest], v.Groups = group, append(v.Groups, group)
		}
		group.Runs = append(group.Runs, run)
	}
	v.Attempts = len(seen)
	slices.SortStableFunc(v.Groups, func(a, b *equivalents) int { return len(b.Runs) - len(a.Runs) })
}

// compare says how the groups differ, by the newest run of each.
func (s *site) compare(ctx context.Context, v *taskView) error {
	if err := s.rendering.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.rendering.Release(1)
	var comparison report.Comparison
	groups := map[string]*equivalents{}
	for i, group := range v.Groups {
		if i >= maxCompared {
			group.NotCompared = "Only the first groups are compared here. `exitcheck compare` takes any number of run artifacts."
			continue
		}
		run, err := s.openRun(ctx, group.Runs[0].Run)
		if err != nil {
			return err
		}
		if groups[group.Digest] = group; comparison.Add(group.Digest, run) != nil {
			group.NotCompared = "This group is not compared, because this release does not decide its run as it was recorded. `exitcheck verify` says why."
		}
	}
	for _, found := range comparison.Groups {
		groups[found.Runs[0].File].Differences = mappedExcerpt(found.Differences, maxFindings, func(fact string) report.Text { return report.Text(fact) })
	}
	v.Compared, v.MixesContracts = len(comparison.Groups), comparison.MixesContracts()
	return nil
}
