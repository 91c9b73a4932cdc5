package github

import (
	"cmp"
	"context"
	"errors"
	"time"

	gh "github.com/google/go-github/v66/github"

	"exitcheck/formats/workflow"
)

// A RunFilter narrows a list of workflow runs. A zero field narrows nothing.
type RunFilter struct {
	HeadSHA, Branch, Event string
	Limit                  int // keep only this many of the newest
}

// A WorkflowRun is a run of GitHub Actions, at its latest attempt.
type WorkflowRun struct {
	ID                   int64
	Attempt              int
	Path                 string // such as .github/workflows/ci.yml
	Event                string
	Status, Conclusion   string
	HeadSHA, HeadBranch  string
	HeadRepositoryID     int64
	CreatedAt, UpdatedAt time.Time
	URL                  string
}

// WorkflowRuns lists the runs of the workflow with that file name, newest first.
// An unknown workflow has none. GitHub gives at most 1000 that match a filter.
func (r *Repo) WorkflowRuns(ctx context.Context, file string, filter RunFilter) ([]WorkflowRun, error) {
	options := gh.ListWorkflowRunsOptions{HeadSHA: filter.HeadSHA, Branch: filter.Branch, Event: filter.Event}
	var runs []WorkflowRun
	err := walk(func(page *gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		if filter.Limit > 0 {
			page.PerPage = min(filter.Limit, perPage)
		}
		options.ListOptions = *page
		reply, resp, err := r.client.Actions.ListWorkflowRunsByFileName(ctx, r.owner, r.name, escape(file), &options)
		return cmp.Or(reply, &gh.WorkflowRuns{}).WorkflowRuns, resp, err
	}, func(run *gh.WorkflowRun) bool {
		runs = append(runs, toRun(run))
		return len(runs) != filter.Limit
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	return runs, nil
}

func toRun(run *gh.WorkflowRun) WorkflowRun {
	return WorkflowRun{
		ID:               run.GetID(),
		Attempt:          run.GetRunAttempt(),
		Path:             workflow.PathOfRun(run.GetPath()),
		Event:            run.GetEvent(),
		Status:           run.GetStatus(),
		Conclusion:       run.GetConclusion(),
		HeadSHA:          run.GetHeadSHA(),
		HeadBranch:       run.GetHeadBranch(),
		HeadRepositoryID: run.GetHeadRepository().GetID(),
		CreatedAt:        run.GetCreatedAt().Time,
		UpdatedAt:        run.GetUpdatedAt().Time,
		URL:              run.GetHTMLURL(),
	}
}

// A Job is one job of a workflow run, or one leg of its matrix.
type Job struct {
	Name, Conclusion       string
	StartedAt, CompletedAt time.Time
}

// Jobs lists the jobs of a run's attempt, those that it took over from an earlier one included.
func (r *Repo) Jobs(ctx context.Context, runID int64, attempt int) ([]Job, error) {
	return list(func(page *gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		reply, resp, err := r.client.Actions.ListWorkflowJobsAttempt(ctx, r.owner, r.name, runID, int64(max(attempt, 1)), page)
		return cmp.Or(reply, &gh.Jobs{}).Jobs, resp, err
	}, func(job *gh.WorkflowJob) Job {
		return Job{Name: job.GetName(), Conclusion: job.GetConclusion(), StartedAt: job.GetStartedAt().Time, CompletedAt: job.GetCompletedAt().Time}
	})
}

// An Artifact is a file that a workflow run uploaded, usually a zip.
type Artifact struct {
	ID        int64
	Name      string
	Size      int64
	Digest    string // "sha256:" and hexadecimal digits; empty before upload-artifact v4
	Expired   bool
	CreatedAt time.Time
}

// artifactReply adds the digest, which go-github v66 lacks.
type artifactReply struct {
	gh.Artifact
	Digest string
}

// Artifacts lists a run's artifacts. After a re-run, two may share a name.
func (r *Repo) Artifacts(ctx context.Context, runID int64) ([]Artifact, error) {
	return list(func(page *gh.ListOptions) ([]artifactReply, *gh.Response, error) {
		reply, resp, err := rawPage[struct{ Artifacts []artifactReply }](ctx, r.client, r.route.to("actions", "runs", decimal(runID), "artifacts"), nil, page)
		return reply.Artifacts, resp, err
	}, func(a artifactReply) Artifact {
		return Artifact{
			ID:        a.GetID(),
			Name:      a.GetName(),
			Size:      a.GetSizeInBytes(),
			Digest:    a.Digest,
			Expired:   a.GetExpired(),
			CreatedAt: a.GetCreatedAt().Time,
		}
	})
}
