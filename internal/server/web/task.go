package web

import (
	"net/http"
	"slices"

	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

// maxTaskRuns bounds the runs that a task's page reads. It takes the newest.
const maxTaskRuns = 2000

type taskView struct {
	store.Repository
	Task     string
	Finished bool
	Attempts int
	Groups   []*equivalents
	Waiting  []listedRun
	CutAt    int // the limit, if the task has more runs
}

// equivalents are attempts with one projection.
type equivalents struct {
	Digest string
	Runs   []listedRun
}

// An attempt is one head of one pull request.
type attempt struct {
	pull pull
	head string
}

type pull struct {
	repository int64
	number     int
}

func attemptOf(run store.Run) attempt { return attempt{pull{run.Repository, run.Number}, run.Head} }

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
	if view.Finished, err = s.Store.Finished(r.Context(), repository.ID, view.Task); err != nil {
		return err
	}
	view.group(runs)
	render(s.renderer, w, http.StatusOK, "task", s.frame(r, "Task "+view.Task), view)
	return nil
}

// group takes the last run of each attempt. One that lacks evidence is equivalent to none.
func (v *taskView) group(newestFirst []store.Run) {
	seen, groups := map[attempt]bool{}, map[string]*equivalents{}
	for _, run := range newestFirst {
		if run.MergeGroup || seen[attemptOf(run)] {
			continue
		}
		seen[attemptOf(run)] = true
		if run.Verdict == checks.Wait || run.Overview.Incomplete {
			v.Waiting = append(v.Waiting, listedRun{run, v.Repository})
			continue
		}
		group := groups[run.ProjectionDigest]
		if group == nil {
			group = &equivalents{Digest: run.ProjectionDigest}
			groups[group.Digest], v.Groups = group, append(v.Groups, group)
		}
		group.Runs = append(group.Runs, listedRun{run, v.Repository})
	}
	v.Attempts = len(seen)
	slices.SortStableFunc(v.Groups, func(a, b *equivalents) int { return len(b.Runs) - len(a.Runs) })
}
