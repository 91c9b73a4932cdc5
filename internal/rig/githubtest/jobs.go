package githubtest

import (
	"fmt"
	"time"
)

type job struct {
	id               int64
	name, conclusion string
	started, ended   time.Time
}

func (r *Run) endJob(name, conclusion string) {
	jobs, started := r.jobs[r.attempt-1], r.started
	if len(jobs) > 0 && jobs[len(jobs)-1].ended.After(started) {
		started = jobs[len(jobs)-1].ended
	}
	r.jobs[r.attempt-1] = append(jobs, job{r.server.newID(), name, conclusion, started, r.server.clock.now()})
}

func (s *Server) listJobs(q *request) reply {
	run, attempt := q.run(), q.id("attempt_number")
	if run == nil || attempt < 1 || attempt > int64(run.attempt) {
		return notFound()
	}
	return listReply(q, "jobs", run.jobs[attempt-1], func(j job) object {
		url := fmt.Sprint(run.repo.apiURL(), "/actions/jobs/", j.id)
		return object{
			"id": j.id, "node_id": nodeID("CR", j.id), "name": j.name, "status": completed, "conclusion": j.conclusion,
			"run_id": run.ID, "run_attempt": attempt, "head_sha": run.head.id, "head_branch": run.trigger.Branch, "workflow_name": run.workflow.name(),
			"created_at": j.started, "started_at": j.started, "completed_at": j.ended, "url": url,
			"labels": []string{}, "runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil,
		}.withURLs(url, "run", "html", "check_run")
	})
}
