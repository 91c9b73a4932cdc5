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
	"exitcheck/internal/git"
	"exitcheck/internal/github"
	"exitcheck/internal/store"
)

const requiredCheck = "exitcheck"

// A merge is a pull request that reached the branch, with the run that stood on its check.
type merge struct {
	pull    github.Pull
	head    string       // the commit that the check was on: the pull request's head, or its merge group's
	commits []git.Commit // that it put on the branch, oldest first

	stood    store.Run      // zero if none did
	run      *artifacts.Run // likewise
	bypassed string         // why the check does not cover it
}

// examine looks into a merge, given the commits that could be its own, which end in its last.
func (e *extension) examine(ctx context.Context, p github.Pull, room []git.Commit) (*merge, error) {
	m := &merge{pull: p, head: p.MergeCommit}
	runs, err := e.runsOf(ctx, m, true)
	if err == nil && len(runs) == 0 {
		m.head = p.HeadSHA
		runs, err = e.runsOf(ctx, m, false)
	}
	if err == nil {
		err = e.standing(ctx, m, runs)
	}
	if err == nil && m.stood.ID != "" {
		m.run, err = e.openRun(ctx, m.stood)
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

// runsOf returns the runs for this very pull request, head and branch, the newest first.
func (e *extension) runsOf(ctx context.Context, m *merge, group bool) ([]store.Run, error) {
	runs, err := e.Store.RunsOfHead(ctx, e.ID, m.head)
	return slices.DeleteFunc(runs, func(r store.Run) bool {
		return r.Number != m.pull.Number || r.Branch != e.branch || r.Preview || r.MergeGroup != group
	}), err
}

// standing finds the run that the required check showed at the merge, by GitHub's own record and clock.
func (e *extension) standing(ctx context.Context, m *merge, runs []store.Run) error {
	m.bypassed = "it was merged before the required check had started"
	shown, err := e.api.CheckRuns(ctx, m.head, requiredCheck, e.App.ID())
	for _, check := range shown {
		if check.StartedAt.After(m.pull.MergedAt) {
			continue
		}
		m.stood, m.bypassed = behind(check, runs, m.pull.MergedAt)
		// GitHub's times have whole seconds. Within the second of the merge, any check run may be the one that stood.
		if m.bypassed == "" || check.StartedAt.Before(m.pull.MergedAt) {
			break
		}
	}
	return err
}

// behind returns the run that a check run shows, and what keeps it from covering a merge.
func behind(check github.CheckRun, runs []store.Run, mergedAt time.Time) (run store.Run, bypassed string) {
	passed := check.Conclusion == "success" || check.Conclusion == "neutral"
	id, rest, _ := strings.Cut(check.ExternalID, "/")
	at := slices.IndexFunc(runs, func(r store.Run) bool { return r.ID == id })
	if at < 0 && passed && rest == "shared" {
		// It shows the worst verdict of several pull requests, so each that was open then had been accepted.
		at = slices.IndexFunc(runs, isAccepted)
	} else if check.Conclusion == "cancelled" { // as a pending one is once its pull request has closed
		at = slices.IndexFunc(runs, func(r store.Run) bool { return r.Verdict == checks.Wait })
	}
	if at >= 0 {
		run = runs[at]
	}
	const pending = "it was merged while the required check was pending"
	switch {
	case check.Conclusion == "failure":
		return run, "it was merged although the required check had failed"
	case check.Conclusion == "action_required":
		return run, "it was merged before a person had decided"
	case !passed:
		return run, pending
	case !isAccepted(run):
		return run, "the required check had passed, but no accepted run of this pull request and branch is on record"
	case check.CompletedAt.After(mergedAt) && at+1 < len(runs) && runs[at+1].Verdict == checks.Wait:
		return runs[at+1], pending // a pending check run is completed in place
	}
	return run, ""
}

func isAccepted(r store.Run) bool { return r.Verdict == checks.Accept }

// vouch covers the entries of a merge queue that merged on the check of a later one, which passes only once they are accepted.
func (s *search) vouch(ctx context.Context) error {
	for i := len(s.line) - 1; i > 0; i-- {
		later, m := s.merges[i], s.merges[i-1]
		if later == nil || m == nil || later.bypassed != "" || m.bypassed == "" || later.run.Situation.Ahead != checks.Accept || later.run.Input.Base != m.head {
			continue
		}
		runs, err := s.runsOf(ctx, m, true)
		if at := slices.IndexFunc(runs, isAccepted); at >= 0 {
			m.stood, m.bypassed = runs[at], ""
			m.run, err = s.openRun(ctx, m.stood)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
			base = m.run.Input.Base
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
	if tree == m.run.Input.Merged {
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
		d.runID, d.Run, d.Task, d.TreeJudged = m.stood.ID, m.stood.Digest, m.run.Input.Task, commit.Tree == m.run.Input.Merged
	}
	if m.bypassed == "" {
		says := readRun(m.run)
		d.Kind, d.Door, d.Reason, d.ApprovedBy, d.WaivedBy = says.Kind, "", says.Reason, says.ApprovedBy, says.WaivedBy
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
			layer.Mode != "observe" && (layer.EnforceIn == nil || layer.EnforceIn.MatchRepository(run.Input.Repository))
	})
}
