package pull

import (
	"maps"
	"slices"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
)

// maxAttemptsListed is how many earlier attempts a run artifact lists.
const maxAttemptsListed = 50

// An Attempt is a verdict that was recorded on a head.
type Attempt struct {
	Run                string // the run's id
	Number             int
	Author, Task       string
	Head, Base, Branch string
	Preview            bool
	Verdict            checks.Outcome
	Blameless          bool // it was rejected only because CI did not run, or nobody decided in time

	Digest, ProjectionDigest string    // empty if a restore lost the run artifact
	CreatedAt, ShownAt       time.Time // ShownAt is by GitHub's clock, and zero until a check run has shown it
	SentAt                   time.Time // by the server's clock; only runs of release 348f38d have it, in place of ShownAt
}

// Counts reports whether the attempt is a final verdict under a task. A preview is not, and neither is a wait.
func (a Attempt) Counts() bool { return a.Task != "" && !a.Preview && a.Verdict != checks.Wait }

// earlierHeads returns the last matching attempt on each head that was judged before this head first was.
func (h History) earlierHeads(matches func(Attempt) bool) []Attempt {
	var heads []string
	last, reached := map[string]Attempt{}, false
	for _, a := range h.Attempts {
		if reached = reached || a.Head == h.Head; !reached {
			heads = append(heads, a.Head)
		}
		if matches(a) {
			last[a.Head] = a
		}
	}
	var attempts []Attempt
	for _, head := range distinct(heads) {
		if a, ok := last[head]; ok {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// EarlierAttempts returns the attempts that a run artifact lists. A lost run has no projection to compare, and is left out.
func (h History) EarlierAttempts() []artifacts.Attempt {
	var listed []artifacts.Attempt
	attempts := h.earlierHeads(func(a Attempt) bool { return a.Digest != "" })
	for _, a := range attempts[max(0, len(attempts)-maxAttemptsListed):] {
		listed = append(listed, artifacts.Attempt{
			PullRequest: a.Number, Head: a.Head, Outcome: a.Verdict, ProjectionDigest: a.ProjectionDigest, At: a.CreatedAt.Truncate(time.Second),
		})
	}
	return listed
}

// rejections counts the task's rejected heads by author, if the task limits its attempts.
// Dropping the task, changing the base or running CI again does not undo a rejection.
func (h History) rejections() map[string]int {
	if h.Delegation.MaxAttempts == 0 {
		return nil
	}
	byAuthor, task := map[string]int{}, h.Task.Chosen()
	for _, a := range h.earlierHeads(func(a Attempt) bool { return a.Counts() && !a.Blameless && a.Task == task }) {
		if a.Verdict == checks.Reject {
			byAuthor[a.Author]++
		}
	}
	return byAuthor
}

// mayUseAttempts reports whether an author's rejections count, whatever teams they are in.
func (h History) mayUseAttempts(author string) bool {
	return len(h.Delegation.Assignees) == 0 || author == h.Author.Login || IsAmong(author, h.Delegation.Assignees)
}

// Authors returns the logins whose teams [History.Teams] must hold: the pull request's
// author, and the authors of rejected heads who may be assigned through a team.
func (h History) Authors() []string {
	return append([]string{h.Author.Login}, slices.DeleteFunc(slices.Sorted(maps.Keys(h.rejections())), h.mayUseAttempts)...)
}

// rejectedHeads counts the attempts that the task has used. If it has assignees, nobody else can use them up.
func (h History) rejectedHeads() int {
	rejected := 0
	for author, heads := range h.rejections() {
		if h.mayUseAttempts(author) || len(h.Teams[author]) > 0 {
			rejected += heads
		}
	}
	return rejected
}
