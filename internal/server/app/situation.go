package app

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/trace"
	"exitcheck/internal/server/store"
)

// Deliveries do the waking. These polls only bound the delay when one is lost, or when GitHub sends none.
const (
	firstPoll    = time.Minute
	longestPoll  = 10 * time.Minute
	decidedPoll  = 30 * time.Minute // an approver can lose access in silence
	lateFor      = 7 * 24 * time.Hour
	maxAttempted = 50
)

// situation gathers all else that the verdict depends on.
func (j *judgement) situation(ctx context.Context, conditions *checks.Conditions, projection checks.Projection) (checks.Situation, error) {
	s := checks.Situation{
		Now: time.Now().UTC().Truncate(time.Second), Personal: j.pull.Repository.OwnerIsPerson, Asked: j.claims.Asked(), Task: j.naming,
		Author: checks.Account{Login: j.pull.Author.Login, Bot: j.pull.Author.Bot}, Draw: j.draw(),
	}
	if s.Author.Login == "" {
		s.Author.Login = "ghost" // as GitHub calls a deleted account
	}
	var err error
	j.conditions = conditions
	if j.attempts, err = j.allAttempts(ctx); err != nil {
		return s, err
	}
	if err := errors.Join(j.taskHistory(ctx, &s), j.ahead(ctx, &s), j.wakeGroups(ctx)); err != nil {
		return s, err
	}

	verdict := conditions.Decide(projection, s)
	// A trace costs a fetch, so it is left for the verdict unless something hangs on it.
	if verdict.Excused == "" && (verdict.Outcome != checks.Wait || verdict.Has(checks.NoTrace)) {
		if s.Trace, err = j.readTrace(ctx); err != nil {
			return s, err
		}
		verdict = conditions.Decide(projection, s)
	}
	stopped := func(r checks.Result) bool { return r.Status == checks.Failed || r.Status == checks.Escalated }
	if slices.ContainsFunc(verdict.Conditions, stopped) || verdict.Outcome == checks.Wait && j.state.WaitingFor != "" && j.late() {
		if s.Reviews, err = j.reviews(ctx, conditions, checks.ChangeDigest(projection.Changes)); err != nil {
			return s, err
		}
		verdict = conditions.Decide(projection, s)
	}
	j.quietCI(verdict)
	was := j.state
	j.timeWaiting(&s, verdict)
	if !s.WaitUntil.IsZero() && !s.Now.Before(s.WaitUntil) {
		verdict = conditions.Decide(projection, s) // the end of a wait can be the start of an escalation
	}
	j.timeEscalation(&s, verdict)
	if j.state == was {
		return s, nil
	}
	return s, j.Store.SaveClocks(ctx, j.state)
}

// quietCI keeps CI's last success from waking the commit while something else is
// awaited too, since it would decide nothing. It awaits one more check, which never ends.
func (j *judgement) quietCI(verdict checks.Verdict) {
	var forCI, forMore bool
	for _, r := range verdict.Conditions {
		if r.Status == checks.Waiting {
			isCI := r.Has(checks.CheckRunPending)
			forCI, forMore = forCI || isCI, forMore || !isCI
		}
	}
	if forCI && forMore {
		j.watches.Keep(store.CheckTopic(j.head, ""), true)
	}
}

func (j *judgement) late() bool { return time.Since(j.state.WaitingSince) >= j.EvidenceTimeout }

// draw is the same for every push to a pull request, and cannot be foreseen without the key.
func (j *judgement) draw() float64 {
	for _, recovered := range j.seen.Of(store.SawDraw) {
		if draw, err := strconv.ParseFloat(recovered, 64); err == nil {
			return draw
		}
	}
	mac := hmac.New(sha256.New, j.DrawKey)
	fmt.Fprintf(mac, "%d/%d", j.ID, j.pull.Number)
	const steps = 1_000_000
	return float64(binary.BigEndian.Uint64(mac.Sum(nil))%steps) / steps
}

// taskHistory adds what is known of the task's past.
func (j *judgement) taskHistory(ctx context.Context, s *checks.Situation) error {
	id := j.naming.Chosen()
	layers, _, err := j.contract.Compile(ctx, id)
	if faults := (contract.Faults{}); id == "" || errors.As(err, &faults) {
		return nil // this change mends the contract, and is judged without its task
	} else if err != nil {
		return err
	}
	layer := layers[len(layers)-1]
	if s.Task.Written, err = j.written(ctx, layer.Path); err != nil {
		return err
	}
	s.Task.Opened = j.pull.CreatedAt.UTC()
	if s.Author.Teams, err = j.teamsOf(ctx, s.Author.Login, layer.Task.Assignees); err != nil {
		return err
	}
	if layer.Task.Expires.After(s.Now) {
		j.next = soonest(j.next, layer.Task.Expires)
	}

	for _, earlier := range layer.Task.After {
		if err := j.watches.Add(ctx, store.CheckpointTopic); err != nil {
			return err
		}
		if finished, err := j.Store.Finished(ctx, j.ID, earlier); err != nil {
			return err
		} else if finished {
			s.Task.Finished = append(s.Task.Finished, earlier)
		}
	}
	if len(s.Task.Finished) == len(layer.Task.After) {
		j.watches.Drop(store.CheckpointTopic)
	}
	if layer.Task.MaxAttempts > 0 {
		s.Task.Rejected, err = j.rejectedHeads(ctx, id, layer.Task.Assignees)
	}
	return err
}

// rejectedHeads counts a task's attempts. Where it has assignees, nobody else can use those up.
func (j *judgement) rejectedHeads(ctx context.Context, task string, assignees []contract.Person) (int, error) {
	// A rejection is not undone by dropping the task, by a retarget, or by starting CI again.
	decided := func(run store.Run) bool { return run.Task == task && !run.Preview && run.Verdict != checks.Wait }
	byAuthor := map[string]int{}
	for _, run := range j.lastRuns(decided) {
		if run.Verdict == checks.Reject && !run.Gist.Overdue {
			byAuthor[run.Gist.Author]++
		}
	}
	rejected := 0
	for author, heads := range byAuthor {
		if len(assignees) > 0 && author != j.pull.Author.Login && !isAmong(author, assignees) {
			if teams, err := j.teamsOf(ctx, author, assignees); err != nil {
				return 0, err
			} else if len(teams) == 0 {
				continue
			}
		}
		rejected += heads
	}
	return rejected, nil
}

// written returns when a task's file last changed. A commit can claim any time, so a file
// that is not as it was at the pull request's first judgement counts as written since then.
func (j *judgement) written(ctx context.Context, path string) (time.Time, error) {
	commit, err := j.git.LastChange(ctx, j.contract.Commit, path)
	first := j.seen.Of(store.SawContract)[0]
	if err != nil || first == j.contract.Commit || commit.Time.After(j.pull.CreatedAt) {
		return commit.Time, err
	}
	if _, err := j.fetch(ctx, nil, []string{first}); errors.Is(err, git.ErrNoCommit) {
		return commit.Time, nil
	} else if err != nil {
		return commit.Time, err
	}
	then, err := j.git.List(ctx, first, []string{path}, false)
	if err != nil {
		return commit.Time, err
	}
	now, err := j.git.List(ctx, j.contract.Commit, []string{path}, false)
	if then[path] != now[path] {
		return j.pull.CreatedAt.UTC().Add(time.Second), err
	}
	return commit.Time, err
}

// lastRuns returns the last run that counts on each head that was judged before this one first was.
func (j *judgement) lastRuns(counts func(store.Run) bool) []store.Run {
	var last []store.Run
	place, since := map[string]int{}, false
	for _, run := range j.attempts {
		since = since || run.Head == j.pull.HeadSHA
		if _, known := place[run.Head]; !known && !since {
			place[run.Head], last = len(last), append(last, store.Run{})
		}
		if at, known := place[run.Head]; known && counts(run) {
			last[at] = run
		}
	}
	return slices.DeleteFunc(last, func(run store.Run) bool { return run.ID == "" })
}

func (j *judgement) earlierAttempts() []artifacts.Attempt {
	var attempts []artifacts.Attempt
	runs := j.lastRuns(func(run store.Run) bool { return run.Digest != "" }) // a lost run has no projection to compare
	for _, run := range runs[max(0, len(runs)-maxAttempted):] {
		attempts = append(attempts, artifacts.Attempt{
			PullRequest: run.Number, Head: run.Head, Outcome: run.Verdict, ProjectionDigest: run.ProjectionDigest, At: run.CreatedAt.Truncate(time.Second),
		})
	}
	return attempts
}

// ahead adds the verdict on the entry that a merge group is built on, unless that is the branch itself.
func (j *judgement) ahead(ctx context.Context, s *checks.Situation) error {
	if j.group == nil {
		return nil
	}
	if merged, err := j.git.IsAncestor(ctx, j.tip, j.branchTip); err != nil || merged {
		return err
	}
	if err := j.watches.Add(ctx, store.VerdictTopic(j.tip)); err != nil {
		return err
	}
	runs, err := j.Store.RunsOfHead(ctx, j.ID, j.tip)
	s.Ahead = checks.Wait
	if at := slices.IndexFunc(runs, func(run store.Run) bool { return run.MergeGroup }); at >= 0 {
		s.Ahead = runs[at].Verdict
	}
	return err
}

// wakeGroups has a pull request's merge groups judged whenever it is, since its description and its approvals count for them too.
func (j *judgement) wakeGroups(ctx context.Context) error {
	if j.group != nil {
		return nil
	}
	groups, err := j.Store.MergeGroups(ctx, j.ID)
	for _, group := range groups {
		if group.Number == j.pull.Number {
			err = errors.Join(err, j.Store.Wake(ctx, j.turn.Cause, j.Subject(store.Commit, group.SHA)))
		}
	}
	return err
}

func (j *judgement) readTrace(ctx context.Context) (checks.Traced, error) {
	data, err := j.git.Trace(ctx, j.pull.HeadSHA, trace.MaxBytes)
	if err != nil && !errors.Is(err, git.ErrBadTrace) && !errors.Is(err, git.ErrTooLarge) {
		return checks.Traced{}, err
	}
	if err == nil && data != nil {
		j.trace, err = trace.Read(data)
	}
	if err != nil {
		return checks.Traced{Unreadable: err.Error()}, nil //nolint:nilerr // an agent's bad trace is a fact, not a fault
	}
	var traced checks.Traced
	if traced.Present = j.trace != nil; traced.Present {
		for _, session := range j.trace.Sessions {
			traced.Models = append(traced.Models, session.Models...)
		}
		traced.Models = slices.Compact(slices.Sorted(slices.Values(traced.Models)))
	}
	return traced, nil
}

// timeWaiting starts or stops the deadline for evidence, given the verdict without it, and plans the next look.
func (j *judgement) timeWaiting(s *checks.Situation, verdict checks.Verdict) {
	var awaited []string
	for _, result := range verdict.Conditions {
		for _, f := range result.Findings {
			if f.Status == checks.Waiting && verdict.Outcome == checks.Wait {
				awaited = append(awaited, f.Subject, f.Message)
			}
		}
	}
	if len(awaited) == 0 {
		j.state.WaitingFor, j.state.WaitingSince = "", time.Time{}
		return
	}
	waitingFor := shortDigest(fmt.Sprint(awaited))
	if j.state.WaitingSince.IsZero() || waitingFor != j.state.WaitingFor && j.late() {
		j.state.WaitingSince = s.Now
	}
	j.state.WaitingFor = waitingFor
	s.WaitUntil = j.state.WaitingSince.Add(j.EvidenceTimeout).Truncate(time.Second)
	j.lookAt(s.Now, s.WaitUntil)
	j.poll(s.Now, j.state.WaitingSince)
}

// timeEscalation does the same for a person's deadline.
func (j *judgement) timeEscalation(s *checks.Situation, verdict checks.Verdict) {
	if slices.ContainsFunc(verdict.Conditions, func(r checks.Result) bool { return r.Status == checks.Approved || r.Status == checks.Waived }) {
		j.lookAt(s.Now, s.Now.Add(decidedPoll))
	}
	if verdict.Outcome != checks.Escalate {
		j.state.EscalatedSince = time.Time{}
		return
	}
	if j.state.EscalatedSince.IsZero() {
		j.state.EscalatedSince = time.Now().UTC() // finer than a second, since it orders the escalations
	}
	since := j.state.EscalatedSince
	s.DecideBy = since.Add(j.EscalationTimeout).Truncate(time.Second)
	j.lookAt(s.Now, s.DecideBy)
	if verdict.Has(checks.NoTrace) && s.Now.Sub(since) < longestPoll { // GitHub tells nobody of a trace's ref
		j.poll(s.Now, since)
	}
}

func (j *judgement) lookAt(now, at time.Time) {
	if at.After(now) {
		j.next = soonest(j.next, at)
	}
}

// poll looks again after as long as has been waited, within bounds.
func (j *judgement) poll(now, since time.Time) {
	switch waited := now.Sub(since); {
	case waited < j.EvidenceTimeout:
		j.lookAt(now, now.Add(min(max(waited, firstPoll), longestPoll)))
	case waited < lateFor:
		j.lookAt(now, now.Add(waited))
	}
}
