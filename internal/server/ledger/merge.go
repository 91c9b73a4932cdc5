package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/contract"
	"exitcheck/internal/judge/git"
	"exitcheck/internal/judge/report"
	"exitcheck/internal/server/github"
	"exitcheck/internal/server/store"
)

// A merge is a pull request that reached the branch, with the run that its check showed at that time.
type merge struct {
	pull    github.Pull
	head    string       // the commit that the check was on: the pull request's head, or its merge group's
	commits []git.Commit // that it put on the branch, oldest first

	runs   []RunMemo // on that commit, the newest first
	run    *RunMemo  // the one that the check showed, if any
	bypass bypass
}

// examineMerge finds a merge's run and commits. The candidates are the commits that it may have added, and end with its merge commit.
func (e *extender) examineMerge(ctx context.Context, p github.Pull, candidates []git.Commit) (*merge, error) {
	m, group := &merge{pull: p, head: p.HeadSHA}, &merge{pull: p, head: p.MergeCommit}
	err := e.addStoredRuns(ctx, group, true)
	if err == nil && len(group.runs) == 0 {
		err = errors.Join(e.addStoredRuns(ctx, m, false), e.findRunAtMerge(ctx, m, false))
	}
	// A restore that lost the head's run may have lost a merge group's too.
	if err == nil && (len(group.runs) > 0 || m.run != nil && m.run.lost()) {
		if err = e.findRunAtMerge(ctx, group, true); len(group.runs) > 0 {
			m = group
		}
	}
	if err == nil {
		err = e.fillFromArtifact(ctx, m.run)
	}
	if err != nil {
		return nil, err
	}
	if m.commits, err = e.mergedCommits(ctx, m, candidates); err != nil {
		return nil, err
	}
	if m.bypass == noBypass {
		err = e.matchTree(ctx, m)
	}
	if err == nil && m.bypass == noBypass && len(m.commits[0].Parents) > 1 {
		err = e.addLayersBelow(ctx, m)
	}
	return m, err
}

// addLayersBelow adds the people who decided on the lower layers of a stack, which share the top layer's merge commit.
func (e *extender) addLayersBelow(ctx context.Context, m *merge) error {
	weight := func(kind artifacts.Kind) int {
		return slices.Index([]artifacts.Kind{artifacts.Accepted, artifacts.Outside, artifacts.Approved, artifacts.Waived}, kind)
	}
	seen := map[string]bool{}
	for layer := m.run; layer.Ahead == checks.Accept && !layer.MergeGroup && !seen[layer.Base]; {
		seen[layer.Base] = true
		runs, err := e.Store.RunsOfHead(ctx, e.ID, layer.Base)
		at := slices.IndexFunc(runs, func(r store.Run) bool { return r.Verdict == checks.Accept && !r.Preview && !r.MergeGroup })
		if err != nil || at < 0 {
			return err
		}
		layer = &RunMemo{ID: runs[at].ID, Digest: runs[at].Digest, At: runs[at].CreatedAt}
		if err := e.fillFromArtifact(ctx, layer); err != nil {
			return err
		}
		if weight(layer.Kind) > weight(m.run.Kind) {
			m.run.Kind, m.run.Reason = layer.Kind, layer.Reason
		}
		m.run.ApprovedBy = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.run.ApprovedBy, layer.ApprovedBy))))
		m.run.WaivedBy = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.run.WaivedBy, layer.WaivedBy))))
	}
	return nil
}

// addStoredRuns adds the database's runs for the merge's pull request, head and branch.
func (e *extender) addStoredRuns(ctx context.Context, m *merge, group bool) error {
	runs, err := e.Store.RunsOfHead(ctx, e.ID, m.head)
	for _, r := range runs {
		if r.Number == m.pull.Number && slices.Contains(e.names, r.Branch) && !r.Preview && r.MergeGroup == group {
			m.runs = append(m.runs, RunMemo{ID: r.ID, Digest: r.Digest, Verdict: r.Verdict, At: r.CreatedAt})
		}
	}
	return err
}

// addLostRuns adds the runs that a restore lost, from the memos on their check runs.
func (e *extender) addLostRuns(ctx context.Context, m *merge, group bool, shown []github.CheckRun) error {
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

// findRunAtMerge finds the run that the required check showed at the merge, by GitHub's own record and clock.
func (e *extender) findRunAtMerge(ctx context.Context, m *merge, group bool) error {
	m.bypass = checkNotStarted
	shown, err := e.api.CheckRuns(ctx, m.head, report.RequiredCheck, e.App.ID())
	if err != nil {
		return err
	}
	shown = slices.DeleteFunc(shown, func(check github.CheckRun) bool { return check.StartedAt.After(m.pull.MergedAt) })
	if err := e.addLostRuns(ctx, m, group, shown); err != nil {
		return err
	}
	for _, check := range shown {
		m.run, m.bypass = runShownBy(check, m.runs, m.pull.MergedAt)
		// GitHub's times have whole seconds. Within the second of the merge, any check run may have been the current one.
		if m.bypass == noBypass || check.StartedAt.Before(m.pull.MergedAt) {
			break
		}
	}
	return nil
}

// coverQueueEntries clears the bypass of each entry of a merge queue that merged on the check of a later entry.
// That check passes only once the earlier entries are accepted.
func (s *mergeSearch) coverQueueEntries(ctx context.Context) error {
	for i := len(s.line) - 1; i > 0; i-- {
		later, m := s.merges[i], s.merges[i-1]
		if later == nil || m == nil || later.bypass != noBypass || m.bypass == noBypass || later.run.Ahead != checks.Accept || later.run.Base != m.head {
			continue
		}
		if at := slices.IndexFunc(m.runs, isAccepted); at >= 0 {
			m.run, m.bypass = &m.runs[at], noBypass
			if err := s.fillFromArtifact(ctx, m.run); err != nil {
				return err
			}
		}
	}
	return nil
}

// fillFromArtifact adds to a stored run what only its artifact says.
func (e *extender) fillFromArtifact(ctx context.Context, r *RunMemo) error {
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

// beforeLostMerges returns the commit from which to write a chain again if a restore lost all of it, or nothing.
func (e *extender) beforeLostMerges(ctx context.Context) (string, error) {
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
	if present, err := e.fetchCommit(ctx, p.MergeCommit); !present {
		return "", err
	}
	candidates, err := e.git.FirstParents(ctx, p.MergeCommit, "", max(p.Commits, 1))
	if err != nil {
		return "", err
	}
	slices.Reverse(candidates)
	m, err := e.examineMerge(ctx, p, candidates)
	if err != nil || len(m.commits[0].Parents) == 0 {
		return "", err
	}
	return m.commits[0].Parents[0], nil
}

func (e *extender) openRun(ctx context.Context, r store.Run) (*artifacts.Run, error) {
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

// mergedCommits returns the commits that a merge put on the branch. GitHub names only the last, and not the method.
func (e *extender) mergedCommits(ctx context.Context, m *merge, candidates []git.Commit) ([]git.Commit, error) {
	from := len(candidates) - 1
	last := candidates[from]
	fastForward := last.ID == m.pull.HeadSHA
	if from == 0 || len(last.Parents) != 1 && !fastForward {
		return candidates[from:], nil
	}
	// A rebase makes new commits with the same authors and titles.
	base, identity := last.ID, func(c git.Commit) string { return c.Author.Email + "\x00" + title(c) }
	if fastForward {
		base, identity = e.last.SHA, func(c git.Commit) string { return c.ID }
		if m.run != nil {
			base = cmp.Or(m.run.Base, base)
		}
		if base == "" {
			return candidates[from:], nil
		}
	}
	for _, commit := range []string{base, m.pull.HeadSHA} {
		if present, err := e.fetchCommit(ctx, commit); !present {
			return candidates[from:], err
		}
	}
	proposed, err := e.git.Commits(ctx, base, m.pull.HeadSHA)
	left := map[string]int{}
	for _, commit := range proposed {
		left[identity(commit)]++
	}
	for from = len(candidates); from > 0 && left[identity(candidates[from-1])] > 0; from-- {
		left[identity(candidates[from-1])]--
	}
	return candidates[min(from, len(candidates)-1):], err
}

// matchTree checks the merged tree. It may differ from the judged one because the base moved, but not because someone added to the merge.
func (e *extender) matchTree(ctx context.Context, m *merge) error {
	tree := m.commits[len(m.commits)-1].Tree
	if tree == m.run.Merged {
		return nil
	}
	if present, err := e.fetchCommit(ctx, m.head); !present {
		return err
	}
	// An earlier commit may only look like one of the pull request's.
	for i, first := range m.commits {
		if len(first.Parents) == 0 {
			continue
		}
		if gives, err := e.mergeGives(ctx, m, first.Parents[0], tree); err != nil || gives {
			m.commits = m.commits[i:]
			return err
		}
	}
	m.bypass = otherTreeMerged
	return nil
}

// mergeGives reports whether merging the head into a commit gives a tree. The head of an upper layer of a stack
// holds the commits of the lower layers, whose copies have just landed, so it is tried on the commits before those too.
func (e *extender) mergeGives(ctx context.Context, m *merge, onto, tree string) (bool, error) {
	var layered []git.Commit
	if m.run.Ahead != "" && !m.run.MergeGroup {
		var err error
		if layered, err = e.git.Commits(ctx, onto, m.head); err != nil {
			return false, err
		}
	}
	tips, err := e.git.FirstParents(ctx, onto, "", max(len(layered), 1))
	for _, tip := range tips {
		merged, err := e.git.Merge(ctx, tip.ID, m.head)
		if err != nil && !errors.Is(err, git.ErrUnrelated) && !errors.Is(err, git.ErrTooLarge) || merged.Tree == tree {
			return err == nil, err
		}
	}
	return false, err
}

// draft returns the record of one of the merge's commits.
func (m *merge) draft(commit git.Commit) draft {
	d := draftOf(commit, artifacts.SideDoor, artifacts.Bypass, string(m.bypass))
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
	if m.bypass == noBypass {
		d.Kind, d.Door, d.Reason, d.ApprovedBy, d.WaivedBy = m.run.Kind, "", m.run.Reason, m.run.ApprovedBy, m.run.WaivedBy
	}
	return d
}

// checkpointOf returns what an accepted run says of its checkpoint: the kind, the reason and the people.
func checkpointOf(run *artifacts.Run) (c artifacts.Checkpoint) {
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
			layer.Enforces(run.Input.Repository)
	})
}
