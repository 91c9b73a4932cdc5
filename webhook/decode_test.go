package webhook_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"exitcheck/webhook"
)

const (
	shaA = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
	shaB = "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

	common = `{"installation": {"id": 9}, "sender": {"id": 4, "login": "Copilot", "type": "Bot"},
		"repository": {"id": 3, "name": "pay", "owner": {"login": "acme"}, "default_branch": "main"}, `
	pull = `"pull_request": {"number": 7, "head": {"sha": "` + shaA + `", "ref": "añadir"}, "base": {"ref": "main"}, "user": null}`
	push = common + `"ref": "refs/heads/a/b", "before": "` + shaA + `", "after": "` + shaB + `", "forced": true}`
)

// samples holds one small payload of each known event.
var samples = map[string]string{
	"push": push,
	"pull_request": common + `"action": "edited", ` + pull + `,
		"changes": {"base": {"ref": {"from": "side"}}, "body": {"from": ""}}}`,
	"pull_request_review": common + `"action": "edited", ` + pull + `, "changes": {"body": {"from": "of the review"}},
		"review": {"id": 5, "state": "APPROVED", "commit_id": "` + shaB + `", "body": "Waive: urgent", "user": {"id": 6, "login": "lint[bot]"}}}`,
	"check_run": common + `"action": "requested_action", "requested_action": {"identifier": "approve"},
		"check_run": {"id": 5, "head_sha": "` + shaA + `", "external_id": "run-1", "app": null}}`,
	"check_suite": common + `"action": "rerequested", "check_suite": {"head_sha": "` + shaA + shaB[:24] + `"}}`,
	"workflow_run": common + `"action": "completed",
		"workflow_run": {"id": 5, "head_sha": "` + shaA + `", "head_branch": null, "path": "acme/pay/.github/workflows/ci.yml@refs/heads/x.yml"}}`,
	"merge_group": common + `"action": "destroyed", "reason": "dequeued", "merge_group": {"head_sha": "` + shaA + `",
		"head_ref": "refs/heads/queue", "base_sha": "` + shaB + `", "base_ref": "refs/heads/release/1"}}`,
	"repository":                common + `"action": "archived"}`,
	"installation":              `{"action": "suspend", "installation": {"id": 9}}`,
	"installation_repositories": `{"action": "added", "installation": {"id": 9}, "repositories_added": [{"id": 3, "full_name": "acme/pay"}]}`,
}

func wantEvent(t *testing.T, name, body string, want webhook.Event) {
	t.Helper()
	got := serve(delivery(name, body), secret)
	got.want(t, http.StatusAccepted, "accepted")
	want.Name, want.Delivery = name, guid
	if diff := cmp.Diff([]webhook.Event{want}, got.events); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestParts(t *testing.T) {
	for name, want := range map[string]webhook.Event{
		"push": {Push: &webhook.Push{Branch: "a/b", Before: shaA, After: shaB, Forced: true}},
		"pull_request": {Action: "edited",
			Pull: &webhook.Pull{Number: 7, HeadSHA: shaA, HeadRef: "añadir", BaseRef: "main", FormerBase: "side", BodyEdited: true}},
		"pull_request_review": {Action: "edited",
			Pull:   &webhook.Pull{Number: 7, HeadSHA: shaA, HeadRef: "añadir", BaseRef: "main"},
			Review: &webhook.Review{ID: 5, State: "approved", CommitID: shaB, Body: "Waive: urgent", User: webhook.Account{Login: "lint[bot]", Bot: true}}},
		"check_run":    {Action: "requested_action", CheckRun: &webhook.CheckRun{ID: 5, HeadSHA: shaA, ExternalID: "run-1", RequestedAction: "approve"}},
		"check_suite":  {Action: "rerequested", CheckSuite: &webhook.CheckSuite{HeadSHA: shaA + shaB[:24]}},
		"workflow_run": {Action: "completed", WorkflowRun: &webhook.WorkflowRun{ID: 5, HeadSHA: shaA, File: "ci.yml"}},
		"merge_group": {Action: "destroyed",
			MergeGroup: &webhook.MergeGroup{HeadSHA: shaA, HeadRef: "refs/heads/queue", BaseSHA: shaB, BaseBranch: "release/1"}},
	} {
		t.Run(name, func(t *testing.T) {
			want.InstallationID = 9
			want.Sender = webhook.Account{Login: "Copilot", Bot: true}
			want.Repository = webhook.Repository{ID: 3, Owner: "acme", Name: "pay", DefaultBranch: "main"}
			wantEvent(t, name, samples[name], want)
		})
	}
}

func TestOneEditOfASample(t *testing.T) {
	for _, test := range []struct {
		name, from, to string
		status         int
		words          string
	}{
		{"push", `"installation": {"id": 9},`, "", 202, "accepted"},
		{"pull_request", `"name": "pay"`, `"name": "pay", "topics": {"a": "type of next year"}`, 202, "accepted"},
		{"pull_request", `"edited"`, `"an_action_of_next_year"`, 202, "accepted"},
		{"pull_request_review", `"` + shaB + `"`, "null", 202, "accepted"},
		{"push", `"repository"`, `"other"`, 400, "repository.id is missing or not positive, repository.owner.login is missing, repository.name is missing"},
		{"push", `"ref"`, `"other"`, 400, "ref is missing"},
		{"push", shaA, "main", 400, "before is not a commit id"},
		{"push", shaB, shaB + `\n`, 400, "after is not a commit id"},
		{"pull_request", `"action"`, `"other"`, 400, "action is missing"},
		{"pull_request", `"pull_request"`, `"other"`, 400, "pull_request.number is missing"},
		{"pull_request", `7`, `-7`, 400, "pull_request.number"},
		{"pull_request", `7`, `"7"`, 400, "pull_request.number has the wrong type"},
		{"pull_request", shaA, "--all", 400, "pull_request.head.sha is not a commit id"},
		{"pull_request", `"ref": "main"`, "", 400, "pull_request.base.ref is missing"},
		{"pull_request_review", `"review"`, `"other"`, 400, "review.id is missing"},
		{"pull_request_review", shaB, shaB[:7], 400, "review.commit_id is not a commit id"},
		{"check_run", shaA, strings.ToUpper(shaA), 400, "check_run.head_sha is not a commit id"},
		{"check_run", `"approve"`, "null", 400, "requested_action.identifier is missing"},
		{"check_suite", shaA, "", 400, "check_suite.head_sha is not a commit id"},
		{"workflow_run", shaA, "", 400, "workflow_run.head_sha is missing"},
		{"merge_group", shaB, "HEAD", 400, "merge_group.base_sha is not a commit id"},
		{"installation", `"id": 9`, "", 400, "installation.id is missing"},
	} {
		t.Run(test.name+" "+test.words, func(t *testing.T) {
			body := strings.Replace(samples[test.name], test.from, test.to, 1)
			serve(delivery(test.name, body), secret).want(t, test.status, test.words)
		})
	}
}

func FuzzHandler(f *testing.F) {
	for name, body := range samples {
		f.Add(name, body)
	}
	commitID := regexp.MustCompile(`^[0-9a-f]{40}([0-9a-f]{24})?$`)
	f.Fuzz(func(t *testing.T, name, body string) {
		serve(delivery(name, body), "another secret").want(t, 401, "does not match")
		got := serve(delivery(name, body), secret)
		if got.status == 200 || got.status == 400 {
			got.want(t, got.status, "")
			return
		}
		got.want(t, 202, "accepted")
		event := got.events[0]
		if event.Repository.ID <= 0 && event.InstallationID <= 0 {
			t.Errorf("accepted an event about nothing: %+v", event)
		}
		for _, id := range commitsOf(event) {
			if !commitID.MatchString(id) {
				t.Errorf("accepted %q as a commit id", id)
			}
		}
	})
}

func commitsOf(event webhook.Event) []string {
	switch event.Name {
	case "pull_request", "pull_request_review":
		return []string{event.Pull.HeadSHA}
	case "check_run":
		return []string{event.CheckRun.HeadSHA}
	case "check_suite":
		return []string{event.CheckSuite.HeadSHA}
	case "workflow_run":
		return []string{event.WorkflowRun.HeadSHA}
	case "push":
		return []string{event.Push.Before, event.Push.After}
	case "merge_group":
		return []string{event.MergeGroup.HeadSHA, event.MergeGroup.BaseSHA}
	}
	return nil
}
