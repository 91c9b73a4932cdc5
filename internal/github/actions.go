package github

import (
	"context"
	"errors"
	"regexp"
	"time"

	gh "github.com/google/go-github/v66/github"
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
	Pulls                []RunPull // open now with this head, so not always what started it; none for a fork
}

// A RunPull is a pull request that GitHub lists with a workflow run.
type RunPull struct {
	Number  int
	BaseRef string
}

// WorkflowRuns lists the runs of the workflow with that file name, newest first.
// An unknown workflow has none. GitHub gives at most 1000 that match a filter.
func (r *Repo) WorkflowRuns(ctx context.Context, file string, filter RunFilter) ([]WorkflowRun, error) {
	query := filterOf(map[string]string{"head_sha": filter.HeadSHA, "branch": filter.Branch, "event": filter.Event})
	if filter.Limit > 0 {
		query.Set("per_page", decimal(min(filter.Limit, perPage)))
	}
	var runs []WorkflowRun
	err := walk(ctx, r.client, r.route.to("actions", "workflows", file, "runs"), query, func(page gh.WorkflowRuns) (int, bool) {
		for _, run := range page.WorkflowRuns {
			if runs = append(runs, plainRun(run)); len(runs) == filter.Limit {
				return len(page.WorkflowRuns), true
			}
		}
		return len(page.WorkflowRuns), false
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	return runs, nil
}

func plainRun(run *gh.WorkflowRun) WorkflowRun {
	plain := WorkflowRun{
		ID:               run.GetID(),
		Attempt:          run.GetRunAttempt(),
		Path:             workflowPath(run.GetPath()),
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
	if run != nil {
		for _, pull := range run.PullRequests {
			plain.Pulls = append(plain.Pulls, RunPull{Number: pull.GetNumber(), BaseRef: pull.GetBase().GetRef()})
		}
	}
	return plain
}

// The file's name is matched greedily, so that a workflow named ci.yml@x.yml
// cannot pass for ci.yml.
var decoratedPath = regexp.MustCompile(`^(?:[^/]+/[^/]+/)??(\.github/workflows/[^/]+\.ya?ml)(?:@.*)?$`)

// workflowPath drops the "owner/name/" and "@ref" that GitHub sometimes adds.
func workflowPath(path string) string {
	if match := decoratedPath.FindStringSubmatch(path); match != nil {
		return match[1]
	}
	return path
}

// A Job is one job of a workflow run, or one leg of its matrix.
type Job struct {
	Name, Conclusion       string
	StartedAt, CompletedAt time.Time
}

// Jobs lists the jobs of a run's attempt, those that it took over from an earlier one included.
func (r *Repo) Jobs(ctx context.Context, runID int64, attempt int) ([]Job, error) {
	pick := func(page gh.Jobs) []*gh.WorkflowJob { return page.Jobs }
	return listIn(ctx, r.client, r.route.to("actions", "runs", decimal(runID), "attempts", decimal(max(attempt, 1)), "jobs"), nil, pick, func(job *gh.WorkflowJob) Job {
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

// artifactReply adds what go-github v66 lacks.
type artifactReply struct {
	gh.Artifact
	Digest string
}

// Artifacts lists a run's artifacts. After a re-run, two may share a name.
func (r *Repo) Artifacts(ctx context.Context, runID int64) ([]Artifact, error) {
	type page struct{ Artifacts []artifactReply }
	pick := func(p page) []artifactReply { return p.Artifacts }
	return listIn(ctx, r.client, r.route.to("actions", "runs", decimal(runID), "artifacts"), nil, pick, func(a artifactReply) Artifact {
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
