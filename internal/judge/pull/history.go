// Package pull holds the rules about a pull request, as opposed to its change: whether an agent
// made it, which task it names, who approved what, how many attempts came before, and how long to wait.
//
// The caller gathers a [History], and plain functions turn it into a [checks.Situation]:
//
//	h := pull.History{Now: now, Claims: pull.Claims{Branch: branch, Commits: commits}}
//	h.Task = pull.ChooseTask(h.Claims, tasks, h.Seen)
//	run := projected.Conclude(h.Situation())
//
// The server fills in a whole History. A command or a hook fills in only what git knows.
// Nothing here reads a clock, a disk, a database or the network.
package pull

import (
	"slices"
	"time"

	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
)

// A Request is what GitHub says of a pull request now.
type Request struct {
	Number         int
	Author         checks.Account
	Title, Body    string
	Labels         []string
	Head, Branch   string // the commit and the branch that it proposes
	HeadRepository int64  // the repository that holds the branch
	Personal       bool   // a person owns the target repository
	Merged         bool

	CreatedAt, UpdatedAt, ClosedAt time.Time
}

// A History is all that is known of a pull request besides its change.
type History struct {
	Request // zero if there is no pull request, as on a command line
	Now     time.Time

	Commits  []git.Commit      // those that the target lacks, the newest first
	Accounts map[string]string // the login for an author's address; see [History.NextAuthorToLookUp]
	Claims   Claims
	Seen     Sightings
	Draw     float64

	Task       checks.TaskHistory // from [ChooseTask], with the dates and the finished tasks added
	Issues     []IssueTask        // see [History.UseIssue]
	Delegation contract.Delegation
	Teams      map[string][]contract.Person // the assigned teams of each of [History.Authors]
	Attempts   []Attempt                    // of this pull request and of its task, the oldest first

	// Behind says that the base is not merged yet: it is an entry of a merge queue, or a layer of a stack.
	Behind    bool
	StackedOn string    // that layer's branch
	RunsAhead []Attempt // the runs of that entry or layer, the newest first

	Trace    checks.Traced   // only if [NeedsTrace]
	Reviews  []checks.Review // only if [History.NeedsReviews]
	Refusals []checks.Review // likewise

	Clocks   Clocks
	Timeouts Timeouts
}

// Situation returns all that the verdict depends on, except for the deadlines, which [History.Schedule] adds.
func (h History) Situation() checks.Situation {
	s := checks.Situation{
		Now: h.Now.UTC().Truncate(time.Second), Author: h.Author, Personal: h.Personal, Asked: h.Claims.Asked(), Draw: h.Draw,
		Task: h.Task, Trace: h.Trace, Reviews: h.Reviews, Refusals: h.Refusals, Ahead: h.ahead(), StackedOn: h.StackedOn,
	}
	s.Author.Teams, s.Task.Rejected = h.Teams[h.Author.Login], h.rejectedHeads()
	return s
}

// NeedsTrace reports whether the agent's trace is worth a fetch, given the verdict without it.
// While a verdict waits for something else, the trace is left for later.
func NeedsTrace(draft checks.Verdict) bool {
	return draft.Excused == "" && (draft.Outcome != checks.Wait || draft.Has(checks.NoTrace))
}

// NeedsReviews reports whether a review could change the verdict, given the verdict without reviews.
// It could if something fails or escalates, or is about to fail because the time to wait is over.
func (h History) NeedsReviews(draft checks.Verdict) bool {
	return hasStatus(draft, checks.Failed, checks.Escalated) || draft.Outcome == checks.Wait && h.Clocks.WaitingFor != "" && h.waitIsOver()
}

func hasStatus(verdict checks.Verdict, statuses ...checks.Status) bool {
	return slices.ContainsFunc(verdict.Conditions, func(r checks.Result) bool { return slices.Contains(statuses, r.Status) })
}
