package githubtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-github/v66/github"
)

func (w *world) postCheck(sha, fields string) reply {
	return w.try("POST", repoPath+"/check-runs", fmt.Sprintf(`{"name": "exitcheck", "head_sha": %q, %s}`, sha, fields))
}

func (w *world) patchCheck(c Check, fields string) reply {
	return w.try("PATCH", fmt.Sprint(repoPath, "/check-runs/", c.ID), "{"+fields+"}")
}

const annotation = `{"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "wrong"}`

func TestTheNewestCheckRunCountsAndNoneReopens(t *testing.T) {
	w := newWorld(t)
	pr := w.open("a")
	w.postCheck(pr.Head(), `"status": "in_progress"`)
	older := pr.Check()
	w.patchCheck(older, `"conclusion": "success"`)
	equal(t, w.patchCheck(older, `"status": "in_progress"`).status, 200)
	w.postCheck(pr.Head(), `"status": "in_progress"`)
	w.patchCheck(older, `"conclusion": "failure"`)
	foreign := w.repo.PostCheck(pr.Head(), "github-actions", CheckName, "success")

	equal(t, each(w.repo.CheckHistory(pr.Head(), CheckName), Check.State), []string{"in_progress", "success", "success", "in_progress"})
	equal(t, each(w.repo.Checks(pr.Head()), Check.State), []string{"failure", "in_progress", "success"})
	equal(t, w.patchCheck(foreign, `"conclusion": "failure"`).status, 403)
	for query, want := range map[string]int{"": 2, "filter=all": 3, "app_id=4242": 1, "check_name=other": 0, "status=completed": 1} {
		listed := decoded[*github.ListCheckRunsResults](w.get(repoPath + "/commits/" + pr.Head() + "/check-runs?" + query).body)
		equal(t, listed.GetTotal(), want)
	}
}

func TestConclusionsCanBeFrozen(t *testing.T) {
	w := newWorld(t, Options{FrozenConclusions: true})
	pr := w.open("a")
	w.postCheck(pr.Head(), `"conclusion": "success"`)
	equal(t, w.patchCheck(pr.Check(), `"conclusion": "failure"`).status, 200)
	equal(t, pr.Check().State(), "success")
}

func TestAnUpdateReplacesOutputButAppendsAnnotations(t *testing.T) {
	w := newWorld(t)
	pr := w.open("a")
	w.postCheck(pr.Head(), fmt.Sprintf(`"output": {"title": "T", "summary": "one", "text": %q, "annotations": [%s]}`, strings.Repeat("é", 40000), annotation))
	equal(t, len(pr.Check().Text), maxOutputBytes-1)
	w.patchCheck(pr.Check(), `"output": {"title": "T", "summary": "two", "annotations": [`+annotation+`]}`)

	check := pr.WaitCheck("queued", "two")
	equal(t, check.Text, "")
	equal(t, got(w.api.Checks.GetCheckRun(t.Context(), owner, name, check.ID)).GetOutput().GetAnnotationsCount(), 2)
	equal(t, len(got(w.api.Checks.ListCheckRunAnnotations(t.Context(), owner, name, check.ID, nil))), 2)
}

// These limits hold without GitHub's description too, so it is left out.
func TestLimitsOfACheckRun(t *testing.T) {
	s := ok(Start(Options{}))
	t.Cleanup(func() { must(s.Close()) })
	w := populate(t, s)
	output := func(summary string, annotations ...string) string {
		return fmt.Sprintf(`"output": {"title": "T", "summary": %q, "annotations": [%s]}`, summary, strings.Join(annotations, ","))
	}
	for fields, want := range map[string]int{
		output(strings.Repeat("x", 65535)):                                                            201,
		output(strings.Repeat("é", 32768)):                                                            422,
		output("", strings.Repeat(annotation+",", 49)+annotation):                                     201,
		output("", strings.Repeat(annotation+",", 50)+annotation):                                     422,
		output("", strings.Replace(annotation, `"start_line": 1`, `"start_line": 0`, 1)):              422,
		output("", strings.Replace(annotation, `"end_line": 1`, `"end_line": 2, "end_column": 3`, 1)): 422,
		`"actions": [{"label": "A label that is too long", "description": "d", "identifier": "i"}]`:   422,
		`"status": "completed"`:    422,
		`"conclusion": "stale"`:    422,
		`"details_url": "/runs/1"`: 422,
	} {
		if status := w.postCheck(w.repo.SHA("main"), fields).status; status != want {
			t.Errorf("%.150s: got %d, want %d", fields, status, want)
		}
	}
	equal(t, w.postCheck(strings.Repeat("1", 40), `"status": "queued"`).status, 422)
}

func TestAForksCheckNamesNoPullRequest(t *testing.T) {
	w := newWorld(t)
	w.listen()
	for from, want := range map[*Repo]int{w.repo: 1, w.repo.Fork("outsider"): 0} {
		pr := w.repo.Open(Proposal{From: from, Files: Files{"a": ""}})
		w.postCheck(pr.Head(), `"conclusion": "failure"`)
		pr.Check().Rerun("maintainer")
		run := lastHeard[github.CheckRunEvent](w, "check_run.rerequested").GetCheckRun()
		equal(t, len(run.PullRequests), want)
		equal(t, run.GetCheckSuite().HeadBranch == nil, want == 0)
		pr.Run("ci.yml")
		equal(t, len(lastHeard[github.WorkflowRunEvent](w, "workflow_run").GetWorkflowRun().PullRequests), want)
	}
}
