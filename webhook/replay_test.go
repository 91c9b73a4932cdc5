package webhook_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"exitcheck/webhook"
)

const realPayloads = "../../shared/github/webhooks"

func TestRealPayloads(t *testing.T) {
	files, err := os.ReadDir(realPayloads)
	if err != nil {
		if os.Getenv("EXITCHECK_TEST_ALL") == "1" {
			t.Fatal(err)
		}
		t.Skipf("GitHub's example payloads are not at hand: %v", err)
	}
	events := realEvents()
	for _, file := range files {
		stem := strings.TrimSuffix(file.Name(), ".json")
		want, listed := events[stem]
		delete(events, stem)
		t.Run(stem, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(realPayloads, file.Name()))
			if err != nil {
				t.Fatal(err)
			}
			words := strings.Split(stem, ".")
			if !listed {
				serve(delivery(words[0], string(body)), secret).want(t, http.StatusOK, "no work")
				return
			}
			if words[0] != "push" && words[0] != "status" {
				want.Action = words[1]
			}
			wantEvent(t, words[0], string(body), want)
		})
	}
	for stem := range events {
		t.Errorf("there is no payload %s", stem)
	}
}

// realEvents gives each payload's event, but for what its file's name says.
func realEvents() map[string]webhook.Event {
	const (
		head   = "ec26c3e57ca3a959ca5aad62de7213c562f8c821"
		pushed = "6113728f27ae82c7b1a177c8d03f9e96e0adf246"
		zeros  = "0000000000000000000000000000000000000000"
		body   = "This is a pretty simple change that we need to pull into master."
	)
	coder := webhook.Account{Login: "Codertocat"}
	octocat := webhook.Account{Login: "octocat"}
	hello := webhook.Repository{ID: 186853002, Owner: "Codertocat", Name: "Hello-World", DefaultBranch: "master"}
	at := func(second int) time.Time { return time.Date(2019, 5, 15, 15, 20, second, 0, time.UTC) }
	pull := func(updated int, body, label string) webhook.Event {
		return webhook.Event{InstallationID: 1, Repository: hello, Sender: coder, Pull: &webhook.Pull{
			Number: 2, HeadSHA: head, HeadRef: "changes", BaseRef: "master", Author: coder, Body: body,
			Labels: []string{"bug"}, UpdatedAt: at(updated), Label: label,
		}}
	}
	review := func(state string) webhook.Event {
		event := pull(38, "", "")
		event.Review = &webhook.Review{ID: 237895671, User: coder, State: state, CommitID: head, SubmittedAt: at(38)}
		return event
	}
	submitted := review("commented")
	submitted.Pull.Body = body
	linter := func(status, conclusion string) webhook.Event {
		return webhook.Event{Repository: hello, Sender: coder,
			CheckRun: &webhook.CheckRun{ID: 128620228, Name: "Octocoders-linter", HeadSHA: head, AppID: 29310, Status: status, Conclusion: conclusion}}
	}
	suite := func(installation int64, sender webhook.Account, sha string) webhook.Event {
		return webhook.Event{InstallationID: installation, Repository: hello, Sender: sender, CheckSuite: &webhook.CheckSuite{HeadSHA: sha, AppID: 29310}}
	}
	run := func(conclusion string) webhook.Event {
		return webhook.Event{
			Repository: webhook.Repository{ID: 300029405, Owner: "octo-org", Name: "octo-repo", DefaultBranch: "master"},
			Sender:     webhook.Account{Login: "Codertocat"},
			WorkflowRun: &webhook.WorkflowRun{ID: 289782451, File: "test.yml", Event: "repository_dispatch",
				HeadSHA: "3484a3fb816e0859fd6e1cea078d76385ff50625", HeadBranch: "master", Status: "completed", Conclusion: conclusion,
				Attempt: 1, CreatedAt: time.Date(2020, 10, 5, 16, 33, 24, 0, time.UTC), HeadRepositoryID: 300029405},
		}
	}
	installed := func(id int64, owner webhook.Account, removed ...int64) webhook.Event {
		return webhook.Event{InstallationID: id, Sender: owner, Removed: removed}
	}
	issue := func(installation int64, repository webhook.Repository, body string) webhook.Event {
		return webhook.Event{InstallationID: installation, Repository: repository, Sender: coder, Issue: &webhook.Issue{Number: 1, Body: body}}
	}
	const typo = "It looks like you accidently spelled 'commit' with two 't's."
	const gone = 1296269
	moved := webhook.Event{InstallationID: 1, Sender: coder,
		Repository: webhook.Repository{ID: 186853261, Owner: "Octocoders", Name: "Hello-World", DefaultBranch: "master"}}

	return map[string]webhook.Event{
		"issues.opened":      issue(0, hello, typo),
		"issues.edited":      issue(0, hello, typo),
		"issues.labeled":     issue(0, hello, typo),
		"issues.unlabeled":   issue(0, hello, typo),
		"issues.assigned":    issue(1, hello, typo),
		"issues.deleted":     issue(1, hello, ""),
		"issues.reopened":    issue(1, hello, ""),
		"issues.transferred": issue(0, webhook.Repository{ID: 17273051, Owner: "octo-org", Name: "octo-repo", DefaultBranch: "main"}, ""),
		"status":             {InstallationID: 1, Repository: hello, Sender: coder, Status: &webhook.Status{SHA: pushed, Context: "default", State: "success"}},

		"pull_request.opened":             pull(33, body, ""),
		"pull_request.opened.null-body":   pull(33, "", ""),
		"pull_request.reopened":           pull(33, body, ""),
		"pull_request.review_requested":   pull(33, body, ""),
		"pull_request.synchronize":        pull(33, body, ""),
		"pull_request.labeled":            pull(35, body, "bug"),
		"pull_request.unlabeled":          pull(36, body, "bug"),
		"pull_request.closed":             pull(78, body, ""),
		"pull_request.converted_to_draft": pull(78, body, ""),
		"pull_request.ready_for_review":   pull(78, body, ""),
		"pull_request_review.submitted":   submitted,
		"pull_request_review.dismissed":   review("dismissed"),

		"check_run.created":   linter("queued", ""),
		"check_run.completed": linter("completed", "success"),
		"check_run.rerequested": {InstallationID: 1, Sender: webhook.Account{Login: "octocat"},
			Repository: webhook.Repository{ID: 526, Owner: "github", Name: "hello-world", DefaultBranch: "master"},
			CheckRun:   &webhook.CheckRun{ID: 4, Name: "randscape", HeadSHA: "d6fde92930d4715a2b49857d24b940956b26d2d3", AppID: 2, Status: "completed", Conclusion: "neutral"}},
		"check_run.requested_action": {InstallationID: 690857, Sender: webhook.Account{Login: "codebytere"},
			Repository: webhook.Repository{ID: 9384267, Owner: "electron", Name: "electron", DefaultBranch: "master"},
			CheckRun: &webhook.CheckRun{ID: 1494503112, Name: "API Review", HeadSHA: "5bd5f196a46b8222fb7484f05faba41a73cf34bd",
				AppID: 25811, Status: "in_progress", RequestedAction: "lgtm|26764"}},
		"check_suite.completed":   suite(0, coder, head),
		"check_suite.requested":   suite(957387, coder, "f95f852bd8fca8fcc58a9a2d6c842781e32a215e"),
		"check_suite.rerequested": suite(957387, webhook.Account{Login: "octocoders-linter[bot]", Bot: true}, head),

		"workflow_run.requested":                  run("action_required"),
		"workflow_run.completed":                  run("success"),
		"workflow_run.completed.no-pull-requests": run("success"),

		"push":         {InstallationID: 1, Repository: hello, Sender: coder, Push: &webhook.Push{Branch: "master", Before: zeros, After: pushed}},
		"push.deleted": {InstallationID: 1, Repository: hello, Sender: coder, Push: &webhook.Push{Before: pushed, After: zeros, Deleted: true}},
		"merge_group.checks_requested": {InstallationID: 1, Sender: coder,
			Repository: webhook.Repository{ID: 17273051, Owner: "octo-org", Name: "octo-repo", DefaultBranch: "main"},
			MergeGroup: &webhook.MergeGroup{HeadSHA: "2ffea6db159f6b6c47a24e778fb9ef40cf6b1c7d", BaseSHA: "380387fbc80638b734a49e1be1c4dfec1c01b33c",
				HeadRef: "refs/heads/gh-readonly-queue/main/pr-104-929f8209d40f77f4abc622a499c93a83babdbe64", BaseBranch: "main"}},

		"installation.created":                  installed(957387, coder),
		"installation.deleted":                  installed(2, octocat, gone),
		"installation.new_permissions_accepted": installed(957387, coder),
		"installation.suspend":                  installed(16598467, coder),
		"installation.unsuspend":                installed(16598467, coder),
		"installation_repositories.added":       installed(957387, coder),
		"installation_repositories.removed":     installed(2, octocat, gone),
		"repository.renamed":                    moved,
		"repository.transferred":                moved,
	}
}
