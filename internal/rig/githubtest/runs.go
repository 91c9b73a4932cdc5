package githubtest

import (
	"cmp"
	"path"
	"strings"
	"time"
)

const workflowsFolder = ".github/workflows/"

type workflow struct {
	id      int64
	file    string
	runs    int
	created time.Time
}

func (w *workflow) name() string { return strings.TrimSuffix(w.file, path.Ext(w.file)) }

// Trigger describes a workflow run in full, for those that the shorter ways
// to start one cannot make.
type Trigger struct {
	Workflow      string // the file's name, such as "ci.yml"; it need not be committed
	Event         string // default "push"
	Branch        string // head_branch; default the default branch
	SHA           string // head_sha; default the branch's tip
	From          *Repo  // head_repository, if a fork
	By            string
	Path          string // as reported, which may have a repository before it and "@ref" after
	AwaitApproval bool
}

// Run is a workflow run. No workflow is executed: the story says what it
// uploads and how it ends.
type Run struct {
	ID int64

	server     *Server
	repo       *Repo
	trigger    Trigger
	workflow   *workflow
	number     int
	suiteID    int64
	head       *commit
	tested     *commit
	attempt    int
	status     string
	conclusion string
	artifacts  []*artifact
	jobs       [][]job // by attempt

	created, started, updated time.Time
}

// StartRun starts a workflow run.
func (r *Repo) StartRun(trigger Trigger) *Run {
	defer r.server.step()()
	return r.startRun(trigger)
}

// Run starts a workflow for a push to a branch, at its tip.
func (r *Repo) Run(workflow, branch string) *Run {
	return r.StartRun(Trigger{Workflow: workflow, Branch: branch})
}

// Run starts a workflow for the event pull_request. It reports the head, but
// tests the merge with the base's present tip.
func (p *Pull) Run(workflow string) *Run { return p.run(Trigger{Workflow: workflow}) }

// RunOnLabel is Run for an event, such as a label, that does not remake the test merge.
func (p *Pull) RunOnLabel(workflow string) *Run {
	defer p.server.step()()
	return p.runOn(p.test.commit, Trigger{Workflow: workflow})
}

// RunAwaitingApproval is Run for a workflow that waits for Run.Approve.
func (p *Pull) RunAwaitingApproval(workflow string) *Run {
	return p.run(Trigger{Workflow: workflow, AwaitApproval: true})
}

func (p *Pull) run(trigger Trigger) *Run {
	defer p.server.step()()
	return p.runOn(p.mustTestMerge(), trigger)
}

func (p *Pull) runOn(tested *commit, trigger Trigger) *Run {
	trigger.Event, trigger.Branch, trigger.SHA, trigger.From, trigger.By = "pull_request", p.branch, p.head.id, p.headRepo, p.author.login
	run := p.repo.startRun(trigger)
	run.tested = tested
	return run
}

// RunTarget starts a workflow for the event pull_request_target, which reports the base's tip.
func (p *Pull) RunTarget(workflow string) *Run {
	defer p.server.step()()
	return p.repo.startRun(Trigger{
		Workflow: workflow, Event: "pull_request_target", Branch: p.branch, SHA: heads + p.base, From: p.headRepo, By: p.author.login,
	})
}

// Run starts a workflow for the event merge_group.
func (g *Group) Run(workflow string) *Run {
	return g.pull.repo.StartRun(Trigger{Workflow: workflow, Event: "merge_group", Branch: g.branch, SHA: g.head.id, By: g.pull.author.login})
}

func (r *Repo) startRun(t Trigger) *Run {
	s := r.server
	t.Event, t.Branch, t.From = cmp.Or(t.Event, "push"), cmp.Or(t.Branch, r.defaultBranch), cmp.Or(t.From, r)
	t.Path = cmp.Or(t.Path, workflowsFolder+t.Workflow)
	head := r.mustResolve(cmp.Or(t.SHA, t.Branch))
	w := find(r.workflows, func(w *workflow) bool { return w.file == t.Workflow })
	if w == nil {
		w = &workflow{id: s.newID(), file: t.Workflow, created: s.clock.now()}
		r.workflows = append(r.workflows, w)
	}
	w.runs++
	run := &Run{
		ID: s.newID(), server: s, repo: r, trigger: t, workflow: w, number: w.runs, suiteID: s.newID(),
		head: head, tested: head, attempt: 1, jobs: make([][]job, 1), created: s.clock.now(), started: s.clock.now(),
	}
	r.runs = append(r.runs, run)
	if t.AwaitApproval {
		run.move("requested", completed, "action_required")
	} else {
		run.move("requested", queued, "")
		run.move(inProgress, inProgress, "")
	}
	return run
}

// Tested returns the id of the commit that the run checked out. GitHub tells an App no such thing.
func (r *Run) Tested() string { return r.tested.id }

// Complete ends the run with a conclusion, such as "success" or "failure".
func (r *Run) Complete(conclusion string) *Run {
	defer r.server.step()()
	r.mustBe(inProgress)
	r.move(completed, completed, conclusion)
	return r
}

// Cancel ends the run as cancelled. What it has uploaded stays.
func (r *Run) Cancel() *Run { return r.Complete("cancelled") }

// Approve lets a run that awaits approval go ahead, as a new attempt.
func (r *Run) Approve() *Run {
	defer r.server.step()()
	r.mustBe("action_required")
	return r.again()
}

// RerunAll starts a new attempt. The artifacts of earlier ones vanish.
func (r *Run) RerunAll() *Run {
	defer r.server.step()()
	r.mustBe(completed)
	r.artifacts = nil
	return r.again()
}

// RerunFailed starts a new attempt. The artifacts of earlier ones stay, so two can share a name.
func (r *Run) RerunFailed() *Run {
	defer r.server.step()()
	r.mustBe(completed)
	passed := filter(r.jobs[r.attempt-1], func(j job) bool { return j.conclusion == "success" })
	r.again()
	r.jobs[r.attempt-1] = passed
	return r
}

// again sends no "requested": GitHub does not for a new attempt.
func (r *Run) again() *Run {
	r.attempt, r.jobs = r.attempt+1, append(r.jobs, nil)
	r.started = r.server.clock.now()
	r.move(inProgress, inProgress, "")
	return r
}

// Delete deletes the run and its artifacts, with no delivery.
func (r *Run) Delete() {
	defer r.server.step()()
	r.repo.runs = filter(r.repo.runs, func(other *Run) bool { return other != r })
}

func (r *Run) mustBe(state string) {
	if r.status != state && r.conclusion != state {
		r.server.fatalf("run %d of %s is %s, not %s", r.number, r.workflow.file, cmp.Or(r.conclusion, r.status), state)
	}
}

func (r *Run) move(action, status, conclusion string) {
	r.status, r.conclusion, r.updated = status, conclusion, r.server.clock.now()
	r.repo.announce("workflow_run", action, r.server.person(r.trigger.By), func() object {
		return object{"workflow_run": r.json(), "workflow": r.workflowJSON()}
	})
}
