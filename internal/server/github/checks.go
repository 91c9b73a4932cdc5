package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v66/github"

	"exitcheck/text/lazy"
)

// GitHub's limits on one write of a check run. A [Check] past them is [ErrInvalid].
const (
	maxAnnotations = 50
	maxActions     = 3
	MaxOutputBytes = 65535 // of Summary, and of Text
)

// A CheckRun is a check run of any App.
type CheckRun struct {
	ID                     int64
	Name                   string
	AppID                  int64
	AppSlug                string
	Status, Conclusion     string
	ExternalID, DetailsURL string
	WorkflowRun            int64 // of which it is a job, if it is one
	Title, Summary, Text   string
	StartedAt, CompletedAt time.Time
	AsOf                   time.Time // when GitHub said so, by its own clock
}

// CheckRuns lists every check run on a commit, the newest created first.
// A name that is not empty, or an appID that is not 0, narrows the list.
func (r *Repo) CheckRuns(ctx context.Context, sha, name string, appID int64) ([]CheckRun, error) {
	var latest *gh.Response
	runs, err := list(func(page *gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		reply, resp, err := r.client.Checks.ListCheckRunsForRef(ctx, r.owner, r.name, escape(sha), &gh.ListCheckRunsOptions{
			Filter: new("all"), CheckName: optional(name), AppID: optional(appID), ListOptions: *page,
		})
		latest = resp
		return cmp.Or(reply, &gh.ListCheckRunsResults{}).CheckRuns, resp, err
	}, func(run *gh.CheckRun) CheckRun { return checkRunOf(run, latest) })
	slices.SortFunc(runs, func(a, b CheckRun) int { return cmp.Compare(b.ID, a.ID) })
	return runs, err
}

func checkRunOf(run *gh.CheckRun, resp *gh.Response) CheckRun {
	asOf, _ := http.ParseTime(resp.Header.Get("Date")) // without one, it stays unknown
	return CheckRun{
		ID:          run.GetID(),
		Name:        run.GetName(),
		AppID:       run.GetApp().GetID(),
		AppSlug:     run.GetApp().GetSlug(),
		Status:      run.GetStatus(),
		Conclusion:  run.GetConclusion(),
		ExternalID:  run.GetExternalID(),
		DetailsURL:  run.GetDetailsURL(),
		WorkflowRun: workflowRunOf(run),
		Title:       run.GetOutput().GetTitle(),
		Summary:     run.GetOutput().GetSummary(),
		Text:        run.GetOutput().GetText(),
		StartedAt:   run.GetStartedAt().Time,
		CompletedAt: run.GetCompletedAt().Time,
		AsOf:        asOf,
	}
}

var jobPage = lazy.Regexp(`/runs/(\d+)/jobs?/\d+`)

func workflowRunOf(run *gh.CheckRun) (id int64) {
	if match := jobPage.FindStringSubmatch(run.GetHTMLURL()); match != nil {
		id, _ = strconv.ParseInt(match[1], 10, 64) // GitHub's ids fit
	}
	return id
}

// A Check is what to write to a check run.
type Check struct {
	Name                 string
	HeadSHA              string
	Status               string // queued, in_progress or completed
	Conclusion           string // if completed
	ExternalID           string
	DetailsURL           string
	Title, Summary, Text string
	Annotations          []Annotation
	Actions              []Action
}

// Copy returns what to write to show a check run again, without its annotations and buttons.
func (c CheckRun) Copy(sha string) Check {
	return Check{
		Name: c.Name, HeadSHA: sha, Status: c.Status, Conclusion: c.Conclusion, ExternalID: c.ExternalID, DetailsURL: c.DetailsURL,
		Title: c.Title, Summary: c.Summary, Text: c.Text,
	}
}

// An Annotation marks lines of a file. With no line it marks the first.
type Annotation struct {
	Path               string
	StartLine, EndLine int
	Level              string // notice, warning or failure
	Title, Message     string
}

// An Action is a button, shown once the check run is completed.
type Action struct {
	Label, Description, Identifier string
}

// CreateCheck adds a check run, which takes the place of any older one of its name.
func (r *Repo) CreateCheck(ctx context.Context, check Check) (CheckRun, error) {
	options := gh.CreateCheckRunOptions{
		Name:       check.Name,
		HeadSHA:    check.HeadSHA,
		Status:     optional(check.Status),
		Conclusion: optional(check.Conclusion),
		ExternalID: optional(check.ExternalID),
		DetailsURL: optional(check.DetailsURL),
		Output:     check.output(),
		Actions:    check.actions(),
	}
	return check.send(ctx, func() (*gh.CheckRun, *gh.Response, error) {
		return r.client.Checks.CreateCheckRun(ctx, r.owner, r.name, options)
	})
}

// UpdateCheck replaces a check run's state, text and actions, and adds to its
// annotations. GitHub never reopens a completed run: create another.
func (r *Repo) UpdateCheck(ctx context.Context, id int64, check Check) (CheckRun, error) {
	update := struct {
		gh.UpdateCheckRunOptions
		// go-github leaves an empty list out, and old buttons would stay.
		Actions []*gh.CheckRunAction `json:"actions"`
	}{
		gh.UpdateCheckRunOptions{
			Name:       check.Name,
			Status:     optional(check.Status),
			Conclusion: optional(check.Conclusion),
			ExternalID: optional(check.ExternalID),
			DetailsURL: optional(check.DetailsURL),
			Output:     check.output(),
		},
		check.actions(),
	}
	return check.send(ctx, func() (*gh.CheckRun, *gh.Response, error) {
		return rawCall[*gh.CheckRun](ctx, r.client, http.MethodPatch, r.route.to("check-runs", decimal(id)), nil, update)
	})
}

func (c Check) send(ctx context.Context, call func() (*gh.CheckRun, *gh.Response, error)) (CheckRun, error) {
	if err := c.validate(); err != nil {
		return CheckRun{}, err
	}
	return write(ctx, func() (CheckRun, *gh.Response, error) {
		run, resp, err := call()
		if err != nil {
			return CheckRun{}, resp, err
		}
		return checkRunOf(run, resp), resp, nil
	})
}

func (c Check) validate() error {
	switch {
	case c.Name == "":
		return fmt.Errorf("%w: a check run needs a name", ErrInvalid)
	case len(c.Annotations) > maxAnnotations:
		return fmt.Errorf("%w: %d annotations are over the limit of %d for one write", ErrInvalid, len(c.Annotations), maxAnnotations)
	case len(c.Actions) > maxActions:
		return fmt.Errorf("%w: %d actions are over the limit of %d", ErrInvalid, len(c.Actions), maxActions)
	case max(len(c.Summary), len(c.Text)) > MaxOutputBytes:
		// GitHub would cut the text in silence.
		return fmt.Errorf("%w: the summary or the text is over the limit of %d bytes", ErrInvalid, MaxOutputBytes)
	}
	return nil
}

func (c Check) output() *gh.CheckRunOutput {
	if c.Title == "" && c.Summary == "" && c.Text == "" && len(c.Annotations) == 0 {
		return nil
	}
	output := &gh.CheckRunOutput{Title: &c.Title, Summary: &c.Summary, Text: optional(c.Text)}
	for _, a := range c.Annotations {
		start := max(a.StartLine, 1)
		output.Annotations = append(output.Annotations, &gh.CheckRunAnnotation{
			Path:            &a.Path,
			StartLine:       &start,
			EndLine:         new(max(a.EndLine, start)),
			AnnotationLevel: &a.Level,
			Title:           optional(a.Title),
			Message:         &a.Message,
		})
	}
	return output
}

func (c Check) actions() []*gh.CheckRunAction {
	actions := make([]*gh.CheckRunAction, len(c.Actions))
	for i, a := range c.Actions {
		actions[i] = &gh.CheckRunAction{Label: a.Label, Description: a.Description, Identifier: a.Identifier}
	}
	return actions
}

// optional returns nil for a zero value, which go-github then leaves out.
func optional[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
