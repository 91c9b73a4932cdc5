package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	queued     = "queued"
	inProgress = "in_progress"
	completed  = "completed"
)

type checkRun struct {
	Check
	suite          *suite
	started, ended time.Time
	jobOf          *Run // if Actions made it
}

type suiteKey struct {
	commit *commit
	app    *app
}

// suite is the check runs of one app on one commit.
type suite struct {
	suiteKey
	id      int64
	repo    *Repo
	branch  string // empty for a fork's commit
	before  *commit
	created time.Time
}

func (r *Repo) suite(on *commit, of *app) *suite {
	key := suiteKey{on, of}
	if r.suites[key] == nil {
		made := &suite{suiteKey: key, id: r.server.newID(), repo: r, created: r.server.clock.now()}
		for ref, tip := range r.refs {
			if branch, ok := strings.CutPrefix(ref, heads); ok && tip == on {
				made.branch = max(made.branch, branch) // any will do, but always the same
			}
		}
		r.suites[key] = made
	}
	return r.suites[key]
}

// requestSuite asks the App for checks on a commit that is pushed for the first time.
func (r *Repo) requestSuite(branch string, before, on *commit, by *account) {
	if r.suites[suiteKey{on, r.server.self}] != nil || strings.HasSuffix(on.message, "skip-checks: true") {
		return
	}
	made := r.suite(on, r.server.self)
	made.branch, made.before = branch, before
	made.announce("requested", by)
}

func (r *Repo) newCheckRun(on *commit, by *app) *checkRun {
	run := &checkRun{suite: r.suite(on, by), started: r.server.clock.now()}
	run.Check = Check{ID: r.server.newID(), App: by.slug, Status: queued, run: run}
	r.checkRuns[on.id] = append(r.checkRuns[on.id], run)
	return run
}

func (r *Repo) latestCheckRun(on *commit, by *app, name string) *checkRun {
	return find(r.checkRuns[on.id], func(run *checkRun) bool { return run.suite.app == by && run.Name == name })
}

func (run *checkRun) htmlURL() string {
	if run.jobOf != nil {
		return fmt.Sprint(run.suite.repo.htmlURL(), "/actions/runs/", run.jobOf.ID, "/job/", run.ID)
	}
	return fmt.Sprint(run.suite.repo.htmlURL(), "/runs/", run.ID)
}

// counts reports whether no run of its app and name was created after it.
func (run *checkRun) counts() bool {
	return run.suite.repo.latestCheckRun(run.suite.commit, run.suite.app, run.Name) == run
}

func (run *checkRun) apply(update checkUpdate, isNew bool) {
	r, s := run.suite.repo, run.suite.repo.server
	if update.Name != nil {
		run.Name = *update.Name
	}
	run.DetailsURL, run.ExternalID = cmp.Or(update.DetailsURL, run.DetailsURL), cmp.Or(update.ExternalID, run.ExternalID)
	run.started = cmp.Or(update.StartedAt.UTC().Truncate(time.Second), run.started)
	if update.Actions != nil {
		run.Actions = update.Actions
	}
	if output := update.Output; output != nil {
		run.Title, run.Summary = cmp.Or(output.Title, run.Title), *output.Summary
		run.Text = strings.ToValidUTF8(output.Text[:min(len(output.Text), maxOutputBytes)], "")
		run.Annotations = slices.Concat(run.Annotations, output.Annotations)
	}
	wasCompleted := run.Status == completed
	switch {
	case wasCompleted && (update.Conclusion == "" || s.options.FrozenConclusions):
		// It cannot be reopened, and the caller is not told so.
	case update.Conclusion != "":
		run.Status, run.Conclusion = completed, update.Conclusion
		run.ended = cmp.Or(update.CompletedAt.UTC().Truncate(time.Second), s.clock.now())
	default:
		run.Status = cmp.Or(update.Status, run.Status)
	}

	if sha := run.suite.commit.id; run.suite.app == s.self && run.counts() {
		r.history[sha] = append(r.history[sha], run.Check)
	}
	if isNew {
		run.announce("created", run.suite.app.bot, nil)
	}
	if run.Status == completed && !wasCompleted {
		run.announce(completed, run.suite.app.bot, nil)
		if status, _ := run.suite.state(); status == completed {
			run.suite.announce(completed, run.suite.app.bot)
		}
	}
}

// conclusions are those that an app may give, worst first.
var conclusions = []string{"action_required", "cancelled", "timed_out", "failure", "success", "neutral", "skipped"}

func (s *suite) latest() []*checkRun {
	return filter(s.repo.checkRuns[s.commit.id], func(run *checkRun) bool { return run.suite == s && run.counts() })
}

func (s *suite) state() (status, conclusion string) {
	runs := s.latest()
	switch {
	case len(runs) == 0:
		return queued, ""
	case slices.ContainsFunc(runs, func(run *checkRun) bool { return run.Status != completed }):
		return inProgress, ""
	}
	return completed, slices.MinFunc(runs, func(a, b *checkRun) int {
		return slices.Index(conclusions, a.Conclusion) - slices.Index(conclusions, b.Conclusion)
	}).Conclusion
}

func (s *suite) pullsJSON() []object {
	return s.repo.pullsJSON(func(p *Pull) bool { return p.head == s.commit })
}

func (s *suite) json() object {
	status, conclusion := s.state()
	return object{
		"id": s.id, "node_id": nodeID("CS", s.id), "url": fmt.Sprint(s.repo.apiURL(), "/check-suites/", s.id),
		"head_branch": orNull(s.branch), "head_sha": s.commit.id, "before": s.before.sha(), "after": s.commit.id,
		"status": status, "conclusion": orNull(conclusion), "pull_requests": s.pullsJSON(),
		"app": s.repo.server.appJSON(s.app), "created_at": s.created, "updated_at": s.created,
	}
}

func (s *suite) announce(action string, by *account) {
	s.repo.announce("check_suite", action, by, func() object {
		return object{"check_suite": s.json().with(object{
			"head_commit": s.commit.briefJSON(), "latest_check_runs_count": len(s.latest()),
			"check_runs_url": fmt.Sprint(s.repo.apiURL(), "/check-suites/", s.id, "/check-runs"),
		})}
	})
}

func (run *checkRun) json() object {
	r := run.suite.repo
	url := fmt.Sprint(r.apiURL(), "/check-runs/", run.ID)
	return object{
		"id": run.ID, "node_id": nodeID("CR", run.ID), "name": run.Name, "head_sha": run.suite.commit.id,
		"status": run.Status, "conclusion": orNull(run.Conclusion), "started_at": run.started, "completed_at": orNull(run.ended),
		"external_id": run.ExternalID, "details_url": cmp.Or(run.DetailsURL, "https://example.com"),
		"url": url, "html_url": run.htmlURL(),
		"app": r.server.appJSON(run.suite.app), "check_suite": object{"id": run.suite.id}, "pull_requests": run.suite.pullsJSON(),
		"output": object{
			"title": orNull(run.Title), "summary": orNull(run.Summary), "text": orNull(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": url + "/annotations",
		},
	}
}

func (run *checkRun) announce(action string, by *account, details object) {
	run.suite.repo.announce("check_run", action, by, func() object {
		return object{"check_run": run.json().with(object{"check_suite": run.suite.json()})}.with(details)
	})
}
