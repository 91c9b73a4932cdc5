package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"exitcheck/formats/workflow"
	"exitcheck/text/lazy"
)

// stepsByEvent lists the known events, each with the steps that decode it.
var stepsByEvent = map[string][]func(*decoder){
	"pull_request":              {(*decoder).repository, (*decoder).pull, (*decoder).pullEdits},
	"pull_request_review":       {(*decoder).repository, (*decoder).pull, (*decoder).review},
	"issues":                    {(*decoder).repository, (*decoder).issue},
	"check_run":                 {(*decoder).repository, (*decoder).checkRun},
	"check_suite":               {(*decoder).repository, (*decoder).checkSuite},
	"status":                    {(*decoder).repository, (*decoder).status},
	"workflow_run":              {(*decoder).repository, (*decoder).workflowRun},
	"push":                      {(*decoder).repository, (*decoder).push},
	"merge_group":               {(*decoder).repository, (*decoder).mergeGroup},
	"repository":                {(*decoder).repository},
	"installation":              {(*decoder).installation},
	"installation_repositories": {(*decoder).installation},
}

// A decoder fills an event from a payload, and gathers all that is wrong with it.
type decoder struct {
	payload
	event    Event
	problems []string
}

func decode(name string, body []byte) (event Event, wanted bool, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return Event{}, false, errors.New("the payload is not a JSON object")
	}
	steps, known := stepsByEvent[name]
	if !known {
		// Other events give the same keys other types, so only the syntax is checked.
		return Event{}, false, jsonError(json.Unmarshal(body, &struct{}{}))
	}
	var d decoder
	if err := json.Unmarshal(body, &d.payload); err != nil {
		return Event{}, false, jsonError(err)
	}
	d.event = Event{Name: name, Action: d.Action, InstallationID: d.Installation.ID, Sender: d.Sender.toAccount()}
	if name != "push" && name != "status" {
		d.required("action", d.Action)
	}
	for _, step := range steps {
		step(&d)
	}
	if len(d.problems) > 0 {
		return Event{}, false, fmt.Errorf("in this %s event, %s", name, strings.Join(d.problems, ", "))
	}
	return d.event, true, nil
}

// jsonError rewords an error of the JSON decoder without the names of Go types.
func jsonError(err error) error {
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type", strings.ToLower(mismatch.Field))
	}
	return fmt.Errorf("the payload's JSON cannot be read: %.200s", err.Error())
}

func (d *decoder) required(field, value string) string {
	if value == "" {
		d.problems = append(d.problems, field+" is missing")
	}
	return value
}

func (d *decoder) positive(field string, value int64) int64 {
	if value <= 0 {
		d.problems = append(d.problems, field+" is missing or not positive")
	}
	return value
}

var commitID = lazy.Regexp(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

func (d *decoder) commit(field, value string) string {
	if d.required(field, value) != "" && !commitID.MatchString(value) {
		d.problems = append(d.problems, field+" is not a commit id")
	}
	return value
}

func (d *decoder) repository() {
	d.event.Repository = Repository{
		ID:            d.positive("repository.id", d.Repository.ID),
		Owner:         d.required("repository.owner.login", d.Repository.Owner.Login),
		Name:          d.required("repository.name", d.Repository.Name),
		DefaultBranch: d.Repository.DefaultBranch,
	}
}

func (d *decoder) pull() {
	pull := d.PullRequest
	d.positive("pull_request.number", int64(pull.Number))
	d.event.Pull = &Pull{
		Number:    pull.Number,
		HeadSHA:   d.commit("pull_request.head.sha", pull.Head.SHA),
		HeadRef:   pull.Head.Ref,
		BaseRef:   d.required("pull_request.base.ref", cmp.Or(pull.Stack.Base.Ref, pull.Base.Ref)),
		Author:    pull.User.toAccount(),
		Body:      pull.Body,
		UpdatedAt: pull.UpdatedAt,
		// The pull request in a review's payload has only the time.
		Merged: pull.Merged || !pull.MergedAt.IsZero(),
	}
	for _, label := range pull.Labels {
		d.event.Pull.Labels = append(d.event.Pull.Labels, label.Name)
	}
}

// pullEdits is not run for a review, where "changes" is about the review's own body.
func (d *decoder) pullEdits() {
	pull := d.event.Pull
	pull.Label = d.Label.Name
	pull.FormerBase = d.Changes.Base.Ref.From
	if body := d.Changes.Body; body != nil {
		pull.BodyEdited, pull.FormerBody = true, body.From
	}
}

func (d *decoder) review() {
	review := d.Review
	if review.CommitID != "" {
		d.commit("review.commit_id", review.CommitID)
	}
	d.event.Review = &Review{
		ID:          d.positive("review.id", review.ID),
		User:        review.User.toAccount(),
		State:       strings.ToLower(d.required("review.state", review.State)),
		CommitID:    review.CommitID,
		SubmittedAt: review.SubmittedAt,
		Body:        review.Body,
	}
}

func (d *decoder) issue() {
	d.positive("issue.number", int64(d.Issue.Number))
	d.event.Issue = &Issue{Number: d.Issue.Number, Body: d.Issue.Body, FormerBody: cmp.Or(d.Changes.Body, &previousValue{}).From}
}

func (d *decoder) checkRun() {
	run := d.CheckRun
	if d.Action == "requested_action" {
		d.required("requested_action.identifier", d.RequestedAction.Identifier)
	}
	d.event.CheckRun = &CheckRun{
		ID:              d.positive("check_run.id", run.ID),
		Name:            run.Name,
		HeadSHA:         d.commit("check_run.head_sha", run.HeadSHA),
		AppID:           run.App.ID,
		ExternalID:      run.ExternalID,
		Status:          run.Status,
		Conclusion:      run.Conclusion,
		RequestedAction: d.RequestedAction.Identifier,
	}
}

func (d *decoder) checkSuite() {
	d.event.CheckSuite = &CheckSuite{
		HeadSHA: d.commit("check_suite.head_sha", d.CheckSuite.HeadSHA),
		AppID:   d.CheckSuite.App.ID,
	}
}

func (d *decoder) status() {
	d.event.Status = &Status{SHA: d.commit("sha", d.SHA), Context: d.Context, State: d.State}
}

func (d *decoder) workflowRun() {
	run := d.WorkflowRun
	d.event.WorkflowRun = &WorkflowRun{
		ID:         d.positive("workflow_run.id", run.ID),
		File:       workflowFile(cmp.Or(run.Path, d.Workflow.Path)),
		Event:      run.Event,
		HeadSHA:    d.commit("workflow_run.head_sha", run.HeadSHA),
		HeadBranch: run.HeadBranch,
		Status:     run.Status,

		Conclusion: run.Conclusion, Attempt: run.Attempt, CreatedAt: run.CreatedAt, HeadRepositoryID: run.HeadRepository.ID,
	}
}

func workflowFile(workflowPath string) string {
	_, file := path.Split(workflow.PathOfRun(workflowPath))
	return file
}

func (d *decoder) push() {
	d.event.Push = &Push{
		Before:  d.commit("before", d.Before),
		After:   d.commit("after", d.After),
		Forced:  d.Forced,
		Deleted: d.Deleted,
	}
	if branch, ok := strings.CutPrefix(d.required("ref", d.Ref), "refs/heads/"); ok {
		d.event.Push.Branch = branch
	}
}

func (d *decoder) mergeGroup() {
	group := d.MergeGroup
	d.event.MergeGroup = &MergeGroup{
		HeadSHA:    d.commit("merge_group.head_sha", group.HeadSHA),
		HeadRef:    d.required("merge_group.head_ref", group.HeadRef),
		BaseSHA:    d.commit("merge_group.base_sha", group.BaseSHA),
		BaseBranch: d.required("merge_group.base_ref", strings.TrimPrefix(group.BaseRef, "refs/heads/")),
	}
}

func (d *decoder) installation() {
	d.positive("installation.id", d.Installation.ID)
	removed := d.Removed
	if d.Action == "deleted" {
		removed = d.Repositories
	}
	for _, repository := range removed {
		d.event.Removed = append(d.event.Removed, repository.ID)
	}
}
