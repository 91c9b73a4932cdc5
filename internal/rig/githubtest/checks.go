package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Check is a check run as it was at one moment.
type Check struct {
	ID          int64
	App         string // its slug
	Name        string
	Status      string
	Conclusion  string
	Title       string
	Summary     string
	Text        string
	DetailsURL  string
	ExternalID  string
	Annotations []Annotation
	Actions     []Action

	run *checkRun
}

// Annotation is a note of a check run on some lines.
type Annotation struct {
	Path        string `json:"path"`
	StartLine   int    `json:"start_line"`
	EndLine     int    `json:"end_line"`
	StartColumn int    `json:"start_column"`
	EndColumn   int    `json:"end_column"`
	Level       string `json:"annotation_level"`
	Title       string `json:"title"`
	Message     string `json:"message"`
	RawDetails  string `json:"raw_details"`
}

// Action is a button on a check run.
type Action struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// State returns the conclusion, or until there is one the status. It is empty
// if there is no check run.
func (c Check) State() string { return cmp.Or(c.Conclusion, c.Status) }

func (c Check) String() string {
	return fmt.Sprintf("%s: %s: %s\n%s", c.Name, c.State(), c.Title, c.Summary)
}

// Check returns the App's check run that counts on a revision: the newest
// created of that name. It is zero if there is none.
func (r *Repo) Check(revision, name string) Check {
	history := r.CheckHistory(revision, name)
	if len(history) == 0 {
		return Check{}
	}
	return history[len(history)-1]
}

// CheckHistory returns every state that Check has had, oldest first: one for
// each write to the check run that counted at the time.
func (r *Repo) CheckHistory(revision, name string) []Check {
	defer r.server.look()()
	return filter(r.history[r.mustResolve(revision).id], func(c Check) bool { return c.Name == name })
}

// Checks returns all check runs on a revision, of any app, oldest first.
func (r *Repo) Checks(revision string) []Check {
	defer r.server.look()()
	var checks []Check
	for _, run := range r.checkRuns[r.mustResolve(revision).id] {
		checks = append(checks, run.Check)
	}
	return checks
}

// WaitCheck waits until Check has a state, such as "in_progress" or "success",
// and its title, summary and text between them contain all the texts.
func (r *Repo) WaitCheck(revision, name, state string, texts ...string) (found Check) {
	r.server.helper()
	r.server.wait(func() bool {
		found = r.Check(revision, name)
		return found.State() == state && containsAll(found.Title+"\n"+found.Summary+"\n"+found.Text, texts)
	}, func() string {
		var states []string
		for _, c := range r.CheckHistory(revision, name) {
			states = append(states, c.State())
		}
		return fmt.Sprintf("the check %q on %s to be %s with %q\nit has been %v, and is now\n%s", name, revision, state, texts, states, found)
	})
	return found
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// Check returns the required check of the head.
func (p *Pull) Check() Check { return p.repo.Check(p.Head(), CheckName) }

// WaitCheck is Repo.WaitCheck for the required check of the head.
func (p *Pull) WaitCheck(state string, texts ...string) Check {
	p.server.helper()
	return p.repo.WaitCheck(p.Head(), CheckName, state, texts...)
}

// WaitCheck is Repo.WaitCheck for the required check of the group's head.
func (g *Group) WaitCheck(state string, texts ...string) Check {
	g.pull.server.helper()
	return g.pull.repo.WaitCheck(g.Head(), CheckName, state, texts...)
}

// PostCheck has another app, such as "github-actions", report a state. That
// updates its unfinished check run of the name, or else creates one.
func (r *Repo) PostCheck(revision, app, name, state string) Check {
	defer r.server.step()()
	return r.postCheck(r.mustResolve(revision), r.server.app(app), name, state)
}

// Job ends one of the run's jobs with a conclusion, which shows as a new check run of "github-actions".
// Jobs take turns: this one made the uploads since the last.
func (r *Run) Job(name, conclusion string) *Run {
	defer r.server.step()()
	r.mustBe(inProgress)
	job := r.repo.newCheckRun(r.head, r.server.app("github-actions"))
	job.jobOf = r
	job.apply(checkUpdate{Name: &name, Conclusion: conclusion}, true)
	r.endJob(name, conclusion)
	return r
}

func (r *Repo) postCheck(on *commit, by *app, name, state string) Check {
	run := r.latestCheckRun(on, by, name)
	isNew := run == nil || run.Status == completed
	if isNew {
		run = r.newCheckRun(on, by)
	}
	update := checkUpdate{Name: &name, Conclusion: state}
	if state == queued || state == inProgress {
		update = checkUpdate{Name: &name, Status: state}
	}
	run.apply(update, isNew)
	return run.Check
}

// Rerun presses the check run's Re-run button. The run itself stays as it is.
func (c Check) Rerun(by string) {
	s := c.mustExist()
	defer s.step()()
	c.run.announce("rerequested", s.person(by), nil)
}

// RerunAll presses the button that re-runs the check run's whole suite.
func (c Check) RerunAll(by string) {
	s := c.mustExist()
	defer s.step()()
	c.run.suite.announce("rerequested", s.person(by))
}

// Press presses one of the check run's own buttons, even if a newer run has
// replaced it, as from a page left open.
func (c Check) Press(identifier, by string) {
	s := c.mustExist()
	defer s.step()()
	if c.Status != completed || !slices.ContainsFunc(c.Actions, func(a Action) bool { return a.Identifier == identifier }) {
		s.fatalf("the check run shows no button %q: it is %s, with the actions %v", identifier, c.State(), c.Actions)
	}
	c.run.announce("requested_action", s.person(by), object{"requested_action": object{"identifier": identifier}})
}

func (c Check) mustExist() *Server {
	if c.run == nil {
		panic("stand-in GitHub: there is no check run to press a button on; wait for one first")
	}
	return c.run.suite.repo.server
}
