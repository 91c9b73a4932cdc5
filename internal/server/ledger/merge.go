package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

const requiredCheck = "exitcheck"

// A merge is a pull request that reached the branch, with the run that stood on its check.
type merge struct {
	pull    github.Pull
	head    string       // the commit that the check was on: the pull request's head, or its merge group's
	commits []git.Commit // that it put on the branch, oldest first

	runs     []RunMemo // on that commit, the newest first
	run      *RunMemo  // the one that stood, if any
	bypassed string    // why the check does not cover it
}

// examine looks into a merge, given the commits that could be its own, which end in its last.
func (e *extension) examine(ctx context.Context, p github.Pull, room []git.Commit) (*merge, error) {
	m, group := &merge{pull: p, head: p.HeadSHA}, &merge{pull: p, head: p.MergeCommit}
	err := e.storedRuns(ctx, group, true)
	if err == nil && len(group.runs) == 0 {
		err = errors.Join(e.storedRuns(ctx, m, false), e.standing(ctx, m, false))
	}
	// A restore that lost the head's run may have lost a merge group's too.
	if err == nil && (len(group.runs) > 0 || m.run != nil && m.run.lost()) {
		if err = e.standing(ctx, group, true); len(group.runs) > 0 {
			m = group
		}
	}
	if err == nil {
		err = e.complete(ctx, m.run)
	}
	if err != nil {
		return nil, err
	}
	if m.commits, err = e.landed(ctx, m, room); err != nil {
		return nil, err
	}
	if m.bypassed == "" {
		err = e.matchTree(ctx, m)
	}
	return m, err
}

// storedRuns finds the runs for this very pull request, head and branch.
func (e *extension) storedRuns(ctx context.Context, m *merge, group bool) error {
	runs, err := e.Store.RunsOfHead(ctx, e.ID, m.head)
	for _, r := range runs {
		if r.Number == m.pull.Number && slices.Contains(e.names, r.Branch) && !r.Preview && r.MergeGroup == group {
			m.runs = append(m.runs, RunMemo{ID: r.ID, Digest: r.Digest, Verdict: r.Verdict, At: r.CreatedAt})
		}
	}
	return err
}

// lostRuns adds those that only the check runs tell of.
func (e *extension) lostRuns(ctx context.Context, m *merge, group bool, shown []github.CheckRun) error {
	for _, check := range shown {
		for _, memo := range ReadMemos(check, m.pull) {
			if memo.Run == nil || memo.Number != m.pull.Number || !slices.Contains(e.names, memo.Run.Branch) || memo.Run.MergeGroup != group {
				continue
			}
			if _, err := e.Store.Run(ctx, memo.Run.ID); errors.Is(err, store.ErrNotFound) {
				memo.Run.checkRun = check.ID
				m.runs = append(m.runs, *memo.Run)
			} else if err != nil {
				return err
			}
		}
	}
	slices.SortStableFunc(m.runs, func(a, b RunMemo) int { return b.At.Compare(a.At) })
	return nil
}

// standing finds the run that the required check showed at the merge, by GitHub's own record and clock.
func (e *extension) standing(ctx context.Context, m *merge, group bool) error {
	m.bypassed = "it was merged before the required check had started"
	shown, err := e.api.CheckRuns(ctx, m.head, requiredCheck, e.App.ID())
	if err != nil {
		return err
	}
	shown = slices.DeleteFunc(shown, func(check github.CheckRun) bool { return check.StartedAt.After(m.pull.MergedAt) })
	if err := e.lostRuns(ctx, m, group, shown); err != nil {
		return err
	}
	for _, check := range shown {
		m.run, m.bypassed = behind(check, m.runs, m.pull.MergedAt)
		// GitHub's times have whole seconds. Within the second of the merge, any check run may be the one that stood.
		if m.bypassed == "" || check.StartedAt.Before(m.pull.MergedAt) {
			break
		}
	}
	return nil
}

// behind returns the run that a check run shows, and what keeps it from covering a merge.
func behind(check github.CheckRun, runs []RunMemo, mergedAt time.Time) (run *RunMemo, bypassed string) {
	passed := check.Conclusion == "success" || check.Conclusion == "neutral"
	id, rest, _ := strings.Cut(check.ExternalID, "/")
	at := slices.IndexFunc(runs, func(r RunMemo) bool { return r.ID == id })
	if at < 0 && passed && rest == "shared" {
		// It shows the worst verdict of several pull requests, so each that was open then had been accepted.
		at = slices.IndexFunc(runs, isAccepted)
	} else if check.Conclusion == "cancelled" { // as a pending one is once its pull request has closed
		at = slices.IndexFunc(runs, func(r RunMemo) bool { return r.Verdict == checks.Wait })
	}
	if at >= 0 {
		run = &runs[at]
	}
	const pending = "it was merged while the required check was pending"
	switch {
	case check.Conclusion == "failure":
		return run, "it was merged although the required check had failed"
	case check.Conclusion == "action_required":
		return run, "it was merged before a person had decided"
	case !passed:
		return run, pending
	case run == nil || !isAccepted(*run):
		return run, "the required check had passed, but no accepted run of this pull request and branch is on record"
	case check.CompletedAt.After(mergedAt) && at+1 < len(runs) && runs[at+1].Verdict == checks.Wait:
		return &runs[at+1], pending // a pending check run is completed in place
	case check.CompletedAt.After(mergedAt) && run.lost():
		return nil, pending // that also overwrote the memo of the run that waited
	}
	return run, ""
}

func isAccepted(r RunMemo) bool { return r.Verdict == checks.Accept }

// vouch covers the entries of a merge queue that merged on the check of a later one, which passes only once they are accepted.
func (s *search) vouch(ctx context.Context) error {
	for i := len(s.line) - 1; i > 0; i-- {
		later, m := s.merges[i], s.merges[i-1]
		if later == nil || m == nil || later.bypassed != "" || m.bypassed == "" || later.run.Ahead != checks.Accept || later.run.Base != m.head {
			continue
		}
		if at := slices.IndexFunc(m.runs, isAccepted); at >= 0 {
			m.run, m.bypassed = &m.runs[at], ""
			if err := s.complete(ctx, m.run); err != nil {
				return err
			}
		}
	}
	return nil
}

// complete adds to a stored run what only its artifact says.
func (e *extension) complete(ctx context.Context, r *RunMemo) error {
	if r == nil || r.lost() {
		return nil
	}
	stored := store.Run{ID: r.ID, Digest: r.Digest, CreatedAt: r.At}
	run, err := e.openRun(ctx, stored)
	if err == nil {
		*r = *RunMemoOf(stored, run)
	}
	return err
}

// beforeLostMerges returns the commit that a chain which was lost whole is written again from, or nothing.
func (e *extension) beforeLostMerges(ctx context.Context) (string, error) {
	number, err := e.Store.FirstLostMerge(ctx, e.ID, e.branch)
	if number == 0 {
		return "", err
	}
	p, err := e.api.Pull(ctx, number)
	if errors.Is(err, github.ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if present, err := e.has(ctx, p.MergeCommit); !present {
		return "", err
	}
	room, err := e.git.FirstParents(ctx, p.MergeCommit, "", max(p.Commits, 1))
	if err != nil {
		return "", err
	}
	slices.Reverse(room)
	m, err := e.examine(ctx, p, room)
	if err != nil || len(m.commits[0].Parents) == 0 {
		return "", err
	}
	return m.commits[0].Parents[0], nil
}

func (e *extension) openRun(ctx context.Context, r store.Run) (*artifacts.Run, error) {
	keys, err := serverKeys(ctx, e.Store)
	if err != nil {
		return nil, err
	}
	data, err := e.Store.File(ctx, r.Digest)
	if err != nil {
		return nil, fmt.Errorf("run artifact %s: %w", r.Digest, err)
	}
	return artifacts.Open(data, keys...)
}

// landed returns the commits that a merge put on the branch. GitHub names only the last, and not the method.
func (e *extension) landed(ctx context.Context, m *merge, room []git.Commit) ([]git.Commit, error) {
	from := len(room) - 1
	last := room[from]
	fastForward := last.ID == m.pull.HeadSHA
	if from == 0 || len(last.Parents) != 1 && !fastForward {
		return room[from:], nil
	}
	// A rebase makes new commits with the same authors and titles.
	base, identity := last.ID, func(c git.Commit) string { return c.Author.Email + "\x00" + title(c) }
	if fastForward {
		base, identity = e.last.SHA, func(c git.Commit) string { return c.ID }
		if m.run != nil {
			base = cmp.Or(m.run.Base, base)
		}
		if base == "" {
			return room[from:], nil
		}
	}
	for _, commit := range []string{base, m.pull.HeadSHA} {
		if present, err := e.has(ctx, commit); !present {
			return room[from:], err
		}
	}
	proposed, err := e.git.Commits(ctx, base, m.pull.HeadSHA)
	left := map[string]int{}
	for _, commit := range proposed {
		left[identity(commit)]++
	}
	for from = len(room); from > 0 && left[identity(room[from-1])] > 0; from-- {
		left[identity(room[from-1])]--
	}
	return room[min(from, len(room)-1):], err
}

// matchTree tells a base that moved after the verdict from a merge made by hand with something else in it.
func (e *extension) matchTree(ctx context.Context, m *merge) error {
	tree := m.commits[len(m.commits)-1].Tree
	if tree == m.run.Merged {
		return nil
	}
	if present, err := e.has(ctx, m.head); !present {
		return err
	}
	// An earlier commit may only look like one of the pull request's.
	for i, first := range m.commits {
		if len(first.Parents) == 0 {
			continue
		}
		merged, err := e.git.Merge(ctx, first.Parents[0], m.head)
		if err != nil && !errors.Is(err, git.ErrUnrelated) && !errors.Is(err, git.ErrTooLarge) {
			return err
		}
		if merged.Tree == tree {
			m.commits = m.commits[i:]
			return nil
		}
	}
	m.bypassed = "the required check had passed, but this is not what merging the accepted head gives"
	return nil
}

// draft returns the record of one of the merge's commits.
func (m *merge) draft(commit git.Commit) draft {
	d := draftOf(commit, artifacts.SideDoor, artifacts.Bypass, m.bypassed)
	d.PullRequest, d.Head, d.MergedBy, d.MergedAt = m.pull.Number, m.head, m.pull.MergedBy.Login, m.pull.MergedAt.UTC()
	if commit.ID != m.pull.MergeCommit {
		d.PartOf = m.pull.MergeCommit
	}
	if m.run != nil {
		if d.Task, d.TreeJudged = m.run.Task, commit.Tree == m.run.Merged; m.run.lost() {
			d.CheckRun, d.LostRun = m.run.checkRun, m.run.Digest
		} else {
			d.runID, d.Run = m.run.ID, m.run.Digest
		}
	}
	if m.bypassed == "" {
		d.Kind, d.Door, d.Reason, d.ApprovedBy, d.WaivedBy = m.run.Kind, "", m.run.Reason, m.run.ApprovedBy, m.run.WaivedBy
	}
	return d
}

// readRun returns what an accepted run says of its checkpoint: the kind, the reason and the people.
func readRun(run *artifacts.Run) (c artifacts.Checkpoint) {
	for _, result := range run.Conditions {
		switch {
		case result.Decision == nil:
		case result.Status == checks.Approved:
			c.ApprovedBy = append(c.ApprovedBy, result.Decision.By...)
		case result.Status == checks.Waived:
			c.WaivedBy, c.Reason = append(c.WaivedBy, result.Decision.By...), cmp.Or(c.Reason, result.Decision.Reason)
		}
	}
	slices.Sort(c.ApprovedBy)
	slices.Sort(c.WaivedBy)
	c.ApprovedBy, c.WaivedBy = slices.Compact(c.ApprovedBy), slices.Compact(c.WaivedBy)
	switch {
	case len(c.WaivedBy) > 0:
		c.Kind = artifacts.Waived
	case len(c.ApprovedBy) > 0:
		c.Kind = artifacts.Approved
	case run.Excused != "":
		c.Kind, c.Reason = artifacts.Outside, run.Excused
	case !enforced(run):
		c.Kind, c.Reason = artifacts.Outside, "no layer was enforced"
		if run.Verdict.Observed() {
			c.Reason += ", and one that observes would have stopped it"
		}
	default:
		c.Kind = artifacts.Accepted
	}
	return c
}

// enforced reports whether any layer both applied and could have stopped the change. A task follows the repository.
func enforced(run *artifacts.Run) bool {
	return slices.ContainsFunc(run.Contract, func(recorded artifacts.Layer) bool {
		layer, err := recorded.Parse()
		return err == nil && layer.Level != contract.Task && run.Projection.Target.Excused[layer.Level] == "" &&
			checks.Enforces(layer.Settings, run.Input.Repository)
	})
}
