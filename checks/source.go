package checks

import (
	"context"

	"exitcheck/change"
	"exitcheck/contract"
	"exitcheck/formats/coverage"
	"exitcheck/formats/mutation"
	"exitcheck/formats/testreport"
	"exitcheck/openapi"
	"exitcheck/sast"
)

// A Source is where Project finds a change and its evidence.
type Source struct {
	Git       Git
	Base      string   // the commit at the tip of the target branch
	Head      string   // the commit that is merged into it
	Merged    string   // the tree that merging the head would give
	Contract  string   // the commit that the repository's layer and tasks are read from
	Conflicts []string // the paths at which that merge conflicts
	Target    Target
	Planned   bool // the change is not made yet, so the blobs that it adds cannot be read
	Memo      *Memo

	// Evidence finds the reports for a need. An error is a fault that may pass,
	// and stops the projection; what is known to be absent belongs in the result.
	Evidence func(context.Context, Need) (head, baseline Evidence, err error)

	// CheckRun finds the newest check run, or commit status, of that name and origin on the head.
	CheckRun func(context.Context, CheckName) (CheckRun, error)

	// OpenTasks, if set, returns the layers of the tasks that are not known to be done.
	OpenTasks func(context.Context) ([]contract.Layer, error)
}

// Git reads trees and blobs. A tree is named by its own id or by a commit's.
type Git interface {
	// Changes lists the paths that differ, without following renames.
	Changes(ctx context.Context, from, to string) ([]change.File, error)
	// Edits follows renames and lines among the changed paths that keep accepts, or all if it is nil.
	Edits(ctx context.Context, from, to string, keep func(path string) bool) ([]change.Edit, error)
	// List returns entries by path, as git ls-tree does.
	List(ctx context.Context, tree string, paths []string, recursive bool) (map[string]change.Entry, error)
	// Links returns every symbolic link, by path.
	Links(ctx context.Context, tree string) (map[string]change.Entry, error)
	// Read returns blobs by id, at most limit bytes in all. It leaves out the largest of those that do not fit.
	Read(ctx context.Context, ids []string, limit int64) (map[string][]byte, error)
}

// A Target is where a change would land.
type Target struct {
	Repository string `json:"repository,omitempty"` // owner/name; unknown, it passes every filter
	Branch     string `json:"branch,omitempty"`     // likewise

	// Excused holds the layers that do not apply, each with the reason. A task follows the repository.
	Excused map[contract.Level]string `json:"excused,omitempty"`

	Issues []Issue `json:"issues,omitempty"` // those that the pull request names
}

// A Format is a kind of report.
type Format string

// The formats of evidence.
const (
	TestReports    Format = "tests"
	Scans          Format = "sarif"
	APIDescription Format = "openapi"
	Coverage       Format = "coverage"
	Mutation       Format = "mutation"
)

// A Need is one named piece of evidence, as a condition reads it.
type Need struct {
	Name   string
	Format Format
	contract.Evidence
	Baseline bool // whether the condition compares it with the baseline

	BaselineOptional bool // the condition can pass without one
}

// Evidence is what CI reported on one commit. If Pending or Missing is set, it
// continues the evidence's name to say why there is nothing to read. Lacks continues it too.
type Evidence struct {
	Pending string // it may still come
	Missing string // it will not come, or cannot be read
	Lacks   string // it can be read, but is not whole

	// Skipped is set on missing evidence if CI did not try to make it, so that its absence says nothing of the change.
	Skipped bool
	// Needless is set on a missing baseline whose commit can have had no test, so that none can be gone.
	Needless bool
	// Stale is set on the baseline of an earlier commit than CI tested, if what the evidence depends on differs between them.
	Stale bool
	// Distant is set on the baseline of a stack's base, which lacks the layers below the change.
	Distant bool
	// FailedJobs are the jobs that uploaded the head's test reports and failed, though those show no failure.
	FailedJobs []string
	// Tested is the tree whose lines the reports of coverage or mutants count, if that is not the head's.
	Tested string

	Origin      Origin
	Tests       [][]testreport.Test // one list for each report
	Reports     []ReportName        // the name of each of those, if known
	Scans       []sast.Report
	Description openapi.Description
	Coverage    []coverage.Report
	Mutation    []mutation.Report
}

// A ReportName tells the reports of one piece of evidence apart, as the legs of a matrix.
type ReportName struct {
	Artifact string `json:"artifact"`
	File     string `json:"file"`
}

// An Origin says where evidence came from.
type Origin struct {
	Commit  string            `json:"commit,omitempty"`
	URL     string            `json:"url,omitempty"`
	Run     int64             `json:"run,omitempty"`
	Attempt int               `json:"attempt,omitempty"`
	Files   map[string]string `json:"files,omitempty"` // the digest of each report, by name
}

// A CheckRun is what another app says of the head.
type CheckRun struct {
	Pending    string `json:"pending,omitempty"` // why there is no conclusion yet, continuing its name
	Missing    string `json:"missing,omitempty"` // why there will be none, likewise
	Conclusion string `json:"conclusion,omitempty"`
}
