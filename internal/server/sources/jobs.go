package sources

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"exitcheck/checks"
	"exitcheck/formats/testreport"
	"exitcheck/formats/workflow"
	"exitcheck/internal/server/github"
	"exitcheck/text/lazy"
)

// maxWorkflow is GitHub's own limit on a workflow's file, rounded up.
const maxWorkflow = 512 << 10

// A failure is what GitHub tells of a run that failed. It does not tell which job made an artifact.
type failure struct {
	Jobs     []github.Job         `json:"jobs,omitempty"`
	Uploaded map[string]time.Time `json:"uploaded,omitempty"` // the evidence's artifacts
}

func (s Reader) failureOf(ctx context.Context, need checks.Need, run github.WorkflowRun, artifacts map[string]github.Artifact) (*failure, error) {
	if need.Format != checks.TestReports {
		return &failure{}, nil
	}
	jobs, err := s.Repo.Jobs(ctx, run.ID, run.Attempt)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return nil, err
	}
	f := &failure{Jobs: jobs, Uploaded: map[string]time.Time{}}
	for name, a := range artifacts {
		f.Uploaded[name] = a.CreatedAt
	}
	return f, nil
}

// failedJobs includes those that were cancelled, as a matrix does to the other legs when one fails.
func (f *failure) failedJobs() []github.Job {
	return slices.DeleteFunc(slices.Clone(f.Jobs), func(job github.Job) bool {
		return !slices.Contains([]string{"failure", "timed_out", "cancelled"}, job.Conclusion)
	})
}

// redArtifacts returns those whose reports show a failure.
func (r runReports) redArtifacts() map[string]bool {
	red := map[string]bool{}
	for i, name := range r.Reports {
		if slices.ContainsFunc(r.Tests[i], func(t testreport.Test) bool { return t.Outcome == testreport.Failed }) {
			red[name.Artifact] = true
		}
	}
	return red
}

// mayLackShard reports whether more jobs failed than the reports account for.
func (r runReports) mayLackShard() bool {
	return r.failure != nil && (len(r.failure.Jobs) == 0 || len(r.failure.failedJobs()) > len(r.redArtifacts()))
}

// failedUploaders names the jobs that upload the test reports and failed, with no failure to show for it.
// Several runners exit 1 and write only passes. Where it is in doubt which job uploads, a job counts.
func (c *Collector) failedUploaders(ctx context.Context, need checks.Need, r runReports) ([]string, error) {
	if r.failure == nil || need.Format != checks.TestReports {
		return nil, nil
	}
	red := r.redArtifacts()
	if len(r.failure.Jobs) == 0 && len(red) == 0 {
		return []string{need.Workflow}, nil
	}
	defined, err := c.definedJobs(ctx, need.Workflow)
	var silent, others []string
	for _, job := range r.failure.failedJobs() {
		uploads, showsFailure := false, false
		for artifact := range r.failure.Uploaded {
			if r.failure.mayHaveUploaded(job, artifact, defined) {
				uploads, showsFailure = true, showsFailure || red[strings.TrimSuffix(artifact, ".zip")]
			}
		}
		if showsFailure {
			others = append(others, job.Name)
		} else if uploads {
			silent = append(silent, job.Name)
		}
	}
	// The legs of a matrix look alike, but one red report accounts for only one of them.
	if len(others) > len(red) {
		silent = append(silent, others...)
	}
	return slices.Compact(slices.Sorted(slices.Values(silent))), err
}

// mayHaveUploaded goes by the workflow's file. Where an action or another workflow uploads, it goes by which jobs were running then.
func (f *failure) mayHaveUploaded(job github.Job, artifact string, defined []definedJob) bool {
	isJob := func(d definedJob) bool { return d.name.MatchString(job.Name) }
	uploads := func(d definedJob) bool { return d.uploads != nil && d.uploads.MatchString(artifact) }
	// A name such as ${{ matrix.name }} fits every artifact, so it does not show that no other job made this one.
	names := func(d definedJob) bool { return uploads(d) && !d.uploads.MatchString("") }
	switch {
	case slices.ContainsFunc(defined, func(d definedJob) bool { return isJob(d) && names(d) }):
		return true
	case slices.ContainsFunc(defined, names) && slices.ContainsFunc(defined, isJob):
		return slices.ContainsFunc(defined, func(d definedJob) bool { return isJob(d) && (uploads(d) || d.delegates) }) && f.wasRunning(job, artifact)
	}
	return f.wasRunning(job, artifact)
}

// wasRunning reports whether a job ran when an artifact was made. If none did, the times say nothing.
func (f *failure) wasRunning(job github.Job, artifact string) bool {
	at := f.Uploaded[artifact]
	running := func(job github.Job) bool { return !at.Before(job.StartedAt) && !at.After(job.CompletedAt) }
	return running(job) || !slices.ContainsFunc(f.Jobs, running)
}

// A definedJob is a job as a workflow's file has it.
type definedJob struct {
	name      *regexp.Regexp // of its legs, as GitHub lists them
	uploads   *regexp.Regexp // the names of its artifacts, if it has any
	delegates bool           // it calls a workflow or an action of the repository, which may upload too
}

// definedJobs reads the base's workflow, since no rule is read from the head. One that cannot be read defines none.
func (c *Collector) definedJobs(ctx context.Context, file string) ([]definedJob, error) {
	return c.workflows.get(file, func() ([]definedJob, error) {
		data, err := c.workflowAt(ctx, c.Tip, file)
		return parseJobs(data), err
	})
}

func parseJobs(data []byte) (jobs []definedJob) {
	file, err := workflow.Parse(data)
	if err != nil {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(file.Jobs)) {
		job := file.Jobs[id]
		defined := definedJob{delegates: job.Uses != ""}
		var artifacts []string
		for _, step := range job.Steps {
			defined.delegates = defined.delegates || strings.HasPrefix(step.Uses, "./")
			if step.UsesAction("actions/upload-artifact") {
				artifacts = append(artifacts, withExpressions(cmp.Or(step.With["name"], "artifact")))
			}
		}
		// GitHub adds a matrix's values in brackets, and a called workflow's job after a slash.
		defined.name, err = regexp.Compile(`^` + withExpressions(cmp.Or(job.Name, id)) + `( \(.*| / .*)?$`)
		if len(artifacts) > 0 && err == nil {
			defined.uploads, err = regexp.Compile(`^(` + strings.Join(artifacts, "|") + `)$`)
		}
		if err != nil {
			return nil
		}
		jobs = append(jobs, defined)
	}
	return jobs
}

var expression = lazy.Regexp(`(?s)\$\{\{.*?\}\}`)

// withExpressions returns a pattern for a name in which each ${{ }} is any text.
func withExpressions(name string) string {
	parts := expression.Split(strings.TrimSpace(name), -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return strings.Join(parts, ".*")
}
