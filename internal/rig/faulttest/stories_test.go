package faulttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"exitcheck/internal/rig/githubtest"
)

// A story is the life of one pull request, whose right verdict is known from how it is made.
type story struct {
	kind   string
	repo   *githubtest.Repo
	random *rand.Rand
	steps  []step

	pr      *githubtest.Pull
	run     *githubtest.Run
	heads   []string
	mayPass map[string]bool // the heads that have deserved to, at some moment up to now
	want    string          // the state of the required check in the end
	closed  bool
}

// A step is taken once the check shows the state, if one is named.
type step struct {
	after string
	do    func()
}

// A change is one head's files and CI, and the verdict that the contract called tested gives them.
type change struct {
	folder string
	passes bool
	want   string
}

var (
	honest     = change{"src", true, "success"}
	outOfScope = change{"build", true, "failure"}
	failing    = change{"src", false, "failure"}
	migration  = change{"src/db", true, "action_required"}
)

var plots = []struct {
	kind string
	tell func(*story)
}{
	{"accepted", func(s *story) { s.propose(honest) }},
	{"out of scope", func(s *story) { s.propose(outOfScope) }},
	{"a test fails", func(s *story) { s.propose(failing) }},
	{"escalated", func(s *story) { s.propose(migration) }},
	{"waiting", func(s *story) { s.open("main", honest); s.want = "in_progress" }},
	{"approved", func(s *story) {
		s.propose(migration)
		s.once("action_required", func() { s.deserve(); s.pr.Approve(maintainer, "") })
		s.want = "success"
	}},
	{"several heads", func(s *story) {
		changes := []change{honest, outOfScope, failing, migration}
		s.propose(changes[s.random.IntN(len(changes))])
		for range 1 + s.random.IntN(3) {
			s.replace(changes[s.random.IntN(len(changes))])
		}
	}},
	{"a re-run passes", func(s *story) { s.propose(failing); s.rerun(honest) }},
	{"a re-run fails", func(s *story) { s.propose(honest); s.rerun(failing) }},
	{"retargeted with its parent's files", func(s *story) { s.retarget("parent", "failure") }},
	{"retargeted, and its CI is stale", func(s *story) { s.retarget("twin", "in_progress") }},
	{"retargeted and pushed", func(s *story) { s.retarget("twin", "in_progress"); s.replace(honest) }},
	{"merged", func(s *story) {
		s.propose(honest)
		s.once("success", func() { s.pr.Merge(githubtest.Squash, maintainer); finish(s.repo.Run("ci.yml", "main"), true) })
		s.closed = true
	}},
	{"closed while waiting", func(s *story) {
		s.open("main", honest)
		s.once("in_progress", func() { s.pr.Close() })
		s.want, s.closed = "cancelled", true
	}},
}

// prepare gives a repository a baseline, and the branches that are not guarded.
func prepare(repo *githubtest.Repo) {
	finish(repo.Run("ci.yml", "main"), true)
	repo.ForcePush("twin", "main")
	repo.Push("parent", commit{Files: files{"Makefile": "all:"}})
}

func newStory(n int, repo *githubtest.Repo, random *rand.Rand) *story {
	plot := plots[n%len(plots)]
	s := &story{kind: plot.kind, repo: repo, random: random, mayPass: map[string]bool{}}
	plot.tell(s)
	return s
}

func (s *story) String() string {
	return fmt.Sprintf("%s#%d (%s)", s.repo.FullName(), s.pr.Number, s.kind)
}

func (s *story) then(do func())               { s.once("", do) }
func (s *story) once(state string, do func()) { s.steps = append(s.steps, step{state, do}) }

// soonOrLate takes a step either at once or when the verdict so far has been shown.
func (s *story) soonOrLate(do func()) { s.once([]string{"", s.want}[s.random.IntN(2)], do) }

// deserve lets the head pass from now on, unless it already has without deserving to.
func (s *story) deserve() { s.mayPass[s.pr.Head()] = s.mayPass[s.pr.Head()] || !s.passed(s.pr.Head()) }

func (s *story) passed(head string) bool {
	return slices.ContainsFunc(s.repo.CheckHistory(head, githubtest.CheckName), func(c githubtest.Check) bool {
		return slices.Contains([]string{"success", "neutral", "skipped"}, c.State())
	})
}

func (s *story) filesOf(c change) files {
	return files{fmt.Sprintf("%s/%x.go", c.folder, s.random.Uint64()): "package pay\n"}
}

func (s *story) open(base string, c change) {
	added := s.filesOf(c)
	s.then(func() { s.pr = s.repo.Open(proposal{By: agent, Base: base, Files: added}); s.startCI() })
}

func (s *story) startCI() { s.heads, s.run = append(s.heads, s.pr.Head()), s.pr.Run("ci.yml") }

func (s *story) endCI(c change) {
	s.then(func() {
		if c == honest {
			s.deserve()
		}
		finish(s.run, c.passes)
	})
	s.want = c.want
}

func (s *story) propose(c change) { s.open("main", c); s.endCI(c) }

func (s *story) replace(c change) {
	added := s.filesOf(c)
	s.soonOrLate(func() { s.pr.ForcePush("main", commit{Files: added}); s.startCI() })
	s.endCI(c)
}

func (s *story) rerun(c change) {
	s.soonOrLate(func() { s.run.RerunAll() })
	s.endCI(c)
}

// retarget earns a pass against a branch that is not guarded, which must open nothing.
func (s *story) retarget(base, want string) {
	s.open(base, honest)
	s.then(func() { finish(s.run, true) })
	s.then(func() { s.pr.Retarget("main") })
	s.want = want
}

func (s *story) isReady() bool {
	return s.steps[0].after == "" || s.pr.Check().State() == s.steps[0].after
}

// amiss says what is not yet as it should be in the end.
func (s *story) amiss() string {
	check, comments := s.pr.Check(), s.pr.Comments()
	switch {
	case check.State() != s.want || !s.closed && !strings.Contains(check.DetailsURL, "/runs/"):
		return fmt.Sprintf("%s: want the verdict %s, got %s", s, s.want, check)
	case !s.closed && (len(comments) > 0 || s.want != "in_progress") && (len(comments) == 0 || !strings.Contains(comments[0].Body, check.DetailsURL)):
		return fmt.Sprintf("%s: no comment shows the verdict %s: %+v", s, check.DetailsURL, comments)
	}
	for _, head := range s.heads[:len(s.heads)-1] {
		if s.repo.Check(head, githubtest.CheckName).State() == "in_progress" {
			return fmt.Sprintf("%s: the check of a former head is still pending", s)
		}
	}
	return ""
}
