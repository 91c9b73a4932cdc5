package github

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestPull(t *testing.T) {
	s := script(t, reply(200, `{"number": 7, "state": "closed", "draft": true, "title": "T", "body": null, "html_url": "u", "commits": 2,
		"user": {"id": 1, "login": "Copilot", "type": "Bot"}, "labels": [{"name": "ai"}],
		"head": {"sha": "abc", "ref": "fix", "repo": null, "user": {"login": "forker"}},
		"base": {"ref": "parent", "repo": {"id": 3, "name": "pay", "default_branch": "main", "private": true, "archived": true, "owner": {"login": "dev", "type": "User"}}},
		"merged_at": "2026-03-04T12:00:02Z", "merged_by": {"id": 2, "login": "dev"}, "merge_commit_sha": "def",
		"created_at": "2026-03-04T12:00:00Z", "updated_at": "2026-03-04T12:00:01Z", "closed_at": "2026-03-04T12:00:03Z"}`))
	pull, err := s.repo.Pull(t.Context(), 7)
	succeeds(t, err)
	dev := Account{ID: 2, Login: "dev"}
	equal(t, pull, Pull{
		Number: 7, Draft: true, Title: "T", URL: "u", Commits: 2,
		Author: Account{ID: 1, Login: "Copilot", Bot: true}, Labels: []string{"ai"},
		HeadSHA: "abc", HeadRef: "fix", HeadOwner: "forker", BaseRef: "parent",
		Repository: Repository{ID: 3, Owner: "dev", Name: "pay", DefaultBranch: "main", Private: true, Archived: true, OwnerIsPerson: true},
		Merged:     true, MergedAt: noon.Add(2 * time.Second), MergedBy: dev, MergeCommit: "def",
		CreatedAt: noon, UpdatedAt: noon.Add(time.Second), ClosedAt: noon.Add(3 * time.Second),
	})
}

func TestPullsFromBranchAreOnlyFromIt(t *testing.T) {
	s := script(t, reply(200, `[{"number": 1, "head": {"ref": "other"}}, {"number": 2, "head": {"ref": "a+b"}}]`))
	pulls, err := s.repo.PullsFromBranch(t.Context(), "dev", "a+b")
	succeeds(t, err)
	equal(t, pulls, []Pull{{Number: 2, HeadRef: "a+b"}})
	equal(t, s.lines(), []string{"GET /repos/acme/pay/pulls?head=dev%3Aa%2Bb&per_page=100&state=all"})
}

func TestRetargets(t *testing.T) {
	s := script(t, reply(200, `[{"event": "automatic_base_change_succeeded", "created_at": "2026-03-04T13:00:00Z"},
		{"event": "base_ref_changed", "created_at": "2026-03-04T12:00:00Z"},
		{"event": "automatic_base_change_failed", "created_at": "2026-03-04T14:00:00Z"}, {"event": "labeled"}]`))
	times, err := s.repo.Retargets(t.Context(), 7)
	succeeds(t, err)
	equal(t, times, []time.Time{noon, noon.Add(time.Hour)})
}

func TestWhoMayDecide(t *testing.T) {
	for _, test := range []struct {
		step          http.HandlerFunc
		write, member bool
	}{
		{reply(200, `{"permission": "admin", "state": "pending"}`), true, false},
		{reply(200, `{"permission": "write", "role_name": "maintain"}`), true, false},
		{reply(200, `{"permission": "read", "state": "active"}`), false, true},
		{saying(404, "nobody is not a user"), false, false},
	} {
		s := script(t, test.step)
		write, err := s.repo.CanWrite(t.Context(), "dev")
		succeeds(t, err)
		member, err := s.repo.installation.IsTeamMember(t.Context(), "acme", "dba", "dev")
		succeeds(t, err)
		equal(t, [2]bool{write, member}, [2]bool{test.write, test.member})
	}
	s := script(t, saying(403, "Resource not accessible by integration", "X-Accepted-GitHub-Permissions", "members=read"))
	fails(t, errorOf(s.repo.installation.IsTeamMember(t.Context(), "acme", "dba", "dev")), ErrForbidden, "members=read")
}

func TestFiles(t *testing.T) {
	inline := reply(200, `{"type": "file", "sha": "b1", "size": 5, "encoding": "base64", "content": "aGVs\nbG8=\n"}`)
	large := reply(200, `{"type": "file", "sha": "b1", "size": 5, "encoding": "none", "content": ""}`)
	folder := reply(200, `[{"type": "file", "name": "exitcheck.yml", "sha": "b1"}, {"type": "dir", "name": "tasks", "sha": "t1"}]`)
	for _, s := range []*scripted{script(t, inline), script(t, large, reply(200, `{"content": "aGVsbG8="}`))} {
		file, err := s.repo.File(t.Context(), "a.yml", 5)
		succeeds(t, err)
		equal(t, file, File{Data: []byte("hello"), BlobID: "b1"})
	}
	root := script(t, folder)
	entries, err := root.repo.Folder(t.Context(), "")
	succeeds(t, err)
	equal(t, root.lines(), []string{"GET /repos/acme/pay/contents/"})
	equal(t, entries, []Entry{{Name: "exitcheck.yml", BlobID: "b1"}, {Name: "tasks", BlobID: "t1"}})

	fails(t, errorOf(script(t, large).repo.File(t.Context(), "a", 4)), nil, `"a" in acme/pay: larger than the limit of 4 B`)
	fails(t, errorOf(script(t, folder).repo.File(t.Context(), "a", 5)), ErrInvalid, "it is a folder")
	fails(t, errorOf(script(t, reply(200, `{"type": "submodule"}`)).repo.File(t.Context(), "a", 5)), ErrInvalid, "submodule")
	fails(t, errorOf(script(t, inline).repo.Folder(t.Context(), "a")), ErrInvalid, "not a folder")
	fails(t, errorOf(script(t, reply(200, items(1000))).repo.Folder(t.Context(), "a")), ErrInvalid, "1000 entries")
	fails(t, errorOf(script(t, reply(409, "")).repo.BranchTip(t.Context(), "main")), ErrNotFound, "is empty")
}

func TestWritingChecks(t *testing.T) {
	s := script(t, fine)
	created, err := s.repo.CreateCheck(t.Context(), Check{
		Name: "exitcheck", HeadSHA: "abc", Status: "completed", Conclusion: "failure", ExternalID: "e", DetailsURL: "u", Title: "T", Summary: "S", Text: "X",
		Annotations: []Annotation{{Path: "a", Level: "failure", Message: "m"}, {Path: "b", StartLine: 7, Level: "warning", Title: "t", Message: "n"}},
		Actions:     []Action{{Label: "L", Description: "D", Identifier: "I"}},
	})
	succeeds(t, err)
	succeeds(t, errorOf(s.repo.UpdateCheck(t.Context(), created.ID, Check{Name: "exitcheck", HeadSHA: "abc", Status: "in_progress"})))
	equal(t, s.lines(), []string{"POST /repos/acme/pay/check-runs", "PATCH /repos/acme/pay/check-runs/3"})
	equal(t, s.seen()[0].body, `{"name":"exitcheck","head_sha":"abc","details_url":"u","external_id":"e","status":"completed","conclusion":"failure",`+
		`"output":{"title":"T","summary":"S","text":"X","annotations":[`+
		`{"path":"a","start_line":1,"end_line":1,"annotation_level":"failure","message":"m"},`+
		`{"path":"b","start_line":7,"end_line":7,"annotation_level":"warning","message":"n","title":"t"}]},`+
		`"actions":[{"label":"L","description":"D","identifier":"I"}]}`)
	equal(t, s.seen()[1].body, `{"name":"exitcheck","status":"in_progress","actions":[]}`)
}

func TestCheckLimits(t *testing.T) {
	s := script(t, fine)
	full := strings.Repeat("x", MaxOutputBytes)
	for words, check := range map[string]Check{
		"needs a name":   {},
		"limit of 50":    {Name: "n", Annotations: make([]Annotation, 51)},
		"limit of 3":     {Name: "n", Actions: make([]Action, 4)},
		"limit of 65535": {Name: "n", Text: full[1:] + "é"},
	} {
		fails(t, errorOf(s.repo.CreateCheck(t.Context(), check)), ErrInvalid, words)
		fails(t, errorOf(s.repo.UpdateCheck(t.Context(), 1, check)), ErrInvalid, words)
	}
	equal(t, s.lines(), nil)
	succeeds(t, errorOf(s.repo.UpdateCheck(t.Context(), 1, Check{Name: "n", Summary: full, Text: full, Annotations: make([]Annotation, 50), Actions: make([]Action, 3)})))
}

func TestWorkflowRuns(t *testing.T) {
	s := script(t, reply(200, `{"workflow_runs": [{"id": 9, "run_attempt": 2, "path": ".github/workflows/ci.yml@main", "event": "push",
		"status": "completed", "conclusion": "success", "head_sha": "abc", "head_branch": "main", "head_repository": {"id": 3}, "html_url": "u",
		"created_at": "2026-03-04T12:00:00Z", "updated_at": "2026-03-04T13:00:00Z"}, {"id": 8}]}`,
		"Link", next("page=2")), saying(404, "Not Found"))
	filter := RunFilter{HeadSHA: "abc", Branch: "main", Event: "push", Limit: 1}
	runs, err := s.repo.WorkflowRuns(t.Context(), "ci.yml", filter)
	succeeds(t, err)
	equal(t, runs, []WorkflowRun{{ID: 9, Attempt: 2, Path: ".github/workflows/ci.yml", Event: "push", Status: "completed", Conclusion: "success",
		HeadSHA: "abc", HeadBranch: "main", HeadRepositoryID: 3, URL: "u", CreatedAt: noon, UpdatedAt: noon.Add(time.Hour)}})
	equal(t, s.lines(), []string{
		"GET /repos/acme/pay/actions/workflows/ci.yml/runs?branch=main&event=push&head_sha=abc&per_page=1"})

	runs, err = s.repo.WorkflowRuns(t.Context(), "unknown.yml", RunFilter{})
	succeeds(t, err)
	equal(t, runs, nil)
}

func TestNoAnalysesIsNotScanningOff(t *testing.T) {
	s := script(t,
		saying(404, "no analysis found"),
		saying(403, "Code Security must be enabled for this repository to use code scanning.", "X-Accepted-GitHub-Permissions", "security_events=read"),
		saying(403, "Resource not accessible by integration", "X-Accepted-GitHub-Permissions", "security_events=read"))
	analyses, err := s.repo.Analyses(t.Context(), "refs/pull/7/merge", "CodeQL")
	succeeds(t, err)
	equal(t, analyses, nil)
	equal(t, s.lines(), []string{"GET /repos/acme/pay/code-scanning/analyses?per_page=100&ref=refs%2Fpull%2F7%2Fmerge&tool_name=CodeQL"})
	fails(t, errorOf(s.repo.Analyses(t.Context(), "main", "")), ErrScanningOff, "turn it on")
	fails(t, errorOf(s.repo.Analyses(t.Context(), "main", "")), ErrForbidden, "security_events=read")
}
