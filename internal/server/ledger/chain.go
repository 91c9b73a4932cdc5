package ledger

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"exitcheck/artifacts"
	"exitcheck/checks"
	"exitcheck/internal/server/store"
)

func (c *Chain) damaged(sequence int, format string, args ...any) {
	c.Damage = append(c.Damage, fmt.Sprintf("record %d: ", sequence)+fmt.Sprintf(format, args...))
}

// A fileSource gives a file by its digest, or store.ErrNotFound.
type fileSource func(digest string) ([]byte, error)

// check opens the records, and checks every signature, link and run.
func (c *Chain) check(keys keyring, files fileSource) error {
	c.Entries, c.runs, c.evidence = []Entry{}, map[string]bool{}, map[string]bool{}
	present, expected := map[int]bool{}, 1
	for _, record := range c.records {
		e := openEntry(expected, record, keys)
		c.Entries, expected = append(c.Entries, e), e.Sequence+1
		present[e.Sequence] = true
	}

	// Records keep the name that the branch had when they were made.
	names := []string{c.Branch}
	for _, e := range slices.Backward(c.Entries) {
		if e.Kind == artifacts.Renamed {
			names = slices.Insert(names, 0, e.FormerBranch)
		}
	}

	var before Entry
	renames := 0
	var run *artifacts.Run
	onBranch := map[string][]int{} // the entries of each commit that is on the branch
	for i, e := range c.Entries {
		if c.deleted = isDeleted(c.deleted, e.Kind); e.Kind == artifacts.Renamed {
			renames++
		}
		switch {
		case e.Damage != "":
			c.damaged(e.Sequence, "%s", e.Damage)
		case e.RepositoryID != c.repository || e.Branch != names[renames]:
			c.damaged(e.Sequence, "it belongs to another chain, that of %s %s", e.Repository, e.Branch)
		case e.Sequence > before.Sequence+1 && !present[before.Sequence+1]:
			c.damaged(before.Sequence+1, "it is missing; the next is record %d", e.Sequence)
		case e.Sequence != before.Sequence+1:
			c.damaged(e.Sequence, "it is out of order, in the place of record %d", before.Sequence+1)
		case e.Previous != before.Digest && before.Damage == "":
			c.damaged(before.Sequence, "it was replaced: the next record names another, %s", e.Previous)
		case e.Kind.IsEvent() && e.Commit != before.Commit && before.Damage == "":
			c.damaged(e.Sequence, "it says %q, which cannot bring a commit", e.Kind)
		}
		if others := acknowledge(c.Entries[:i], e); len(others) > 0 && len(c.Damage) == 0 {
			c.damaged(e.Sequence, "it acknowledges record %d, which is no earlier side door", others[0])
		}
		for _, commit := range e.Removed {
			for _, at := range onBranch[commit] {
				c.Entries[at].Gone = true
			}
			delete(onBranch, commit)
		}
		onBranch[e.Commit] = append(onBranch[e.Commit], i)

		if e.Run != before.Run { // the commits of one merge share a run
			var err error
			if run, err = c.openRun(e, keys, files); err != nil {
				return err
			}
		}
		if damage := checkAgainstRun(e.Checkpoint, run, names[:renames+1]); e.Damage == "" && damage != nil {
			c.damaged(e.Sequence, "%v", damage)
		}
		before = e
	}
	return nil
}

// openRun returns an entry's run, if it has one that is undamaged and replays.
func (c *Chain) openRun(e Entry, keys keyring, files fileSource) (run *artifacts.Run, err error) {
	if e.Run == "" {
		return nil, nil
	}
	data, damage, err := readVerified(files, e.Run)
	if err != nil {
		return nil, err
	}
	if damage == nil {
		run, damage = artifacts.Open(data, keys...)
	}
	if damage == nil {
		c.runs[e.Run], damage = true, run.Replay()
		for _, receipt := range run.Projection.Evidence {
			for _, origin := range []checks.Origin{receipt.Head, receipt.Baseline} {
				maps.Copy(c.evidence, setOf(slices.Collect(maps.Values(origin.Files))))
			}
		}
	}
	if damage != nil {
		c.damaged(e.Sequence, "its run artifact %s: %v", e.Run, damage)
		run = nil
	}
	return run, nil
}

var (
	errMissing = errors.New("it is missing")
	errAltered = errors.New("it was altered, and no longer has that digest")
)

// readVerified reads a file and checks its digest. It returns damage if the file is missing or altered, and err if it could not look.
func readVerified(files fileSource, digest string) (data []byte, damage, err error) {
	data, err = files(digest)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, errMissing, nil
	case isCorrupt(err), err == nil && artifacts.Digest(data) != digest:
		return nil, errAltered, nil
	}
	return data, nil, err
}

// checkAgainstRun returns how a record disagrees with its run. The run is nil if there is none, or if it did not open.
func checkAgainstRun(c artifacts.Checkpoint, run *artifacts.Run, branches []string) error {
	covered := c.Kind != artifacts.SideDoor && c.Kind != artifacts.Start && !c.Kind.IsEvent()
	switch {
	case (c.Kind == artifacts.Start) != (c.Sequence == 1):
		return errors.New("a chain has one start, which is its first record")
	case c.Run == "" && c.CheckRun == 0 && covered:
		return fmt.Errorf("it says %q, but names no run", c.Kind)
	case run == nil:
		return nil
	}
	if in := run.Input; in.Preview || !slices.Contains(branches, in.Branch) || in.PullRequest != c.PullRequest || in.Head != c.Head || in.Task != c.Task {
		return errors.New("its run judged another pull request, head, branch or task")
	}
	if c.TreeJudged != (c.Tree == run.Input.Merged) {
		return errors.New("it is wrong about whether the tree merged is the tree judged")
	}
	if !covered {
		return nil
	}
	if run.Outcome != checks.Accept {
		return fmt.Errorf("it says %q, but its run's verdict is %q", c.Kind, run.Outcome)
	}
	if says := checkpointOf(run); says.Kind != c.Kind || !slices.Equal(says.ApprovedBy, c.ApprovedBy) || !slices.Equal(says.WaivedBy, c.WaivedBy) {
		return fmt.Errorf("it says %q, but its run says %q", Entry{Checkpoint: c}.Description(), Entry{Checkpoint: says}.Description())
	}
	return nil
}
